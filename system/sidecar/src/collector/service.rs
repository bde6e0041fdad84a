//! A running collector: starting it, renewing its credentials and draining it.

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use byoo_contract::Signal;
use futures::future::join_all;
use indexmap::IndexMap;
use parking_lot::Mutex;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

use super::Error;
use super::plan::Plan;
use crate::Batch;
use crate::config::ConfigError;
use crate::extensions::Extension;
use crate::outputs::{Output, Sink};
use crate::pipeline::{Consumer, Fanout, Intake, Memory};
use crate::processors::batch::Batcher;
use crate::queue::{Queue, Surroundings, outcome_counters};
use crate::server::serve;
use crate::telemetry::{Counter, Meter};

/// How long the last replies to senders, and then the collector's own spans, may delay the exit.
const LAST_REPLIES: Duration = Duration::from_millis(500);

pub struct Service {
    around: Surroundings,
    pipelines: Fanout,
    queues: IndexMap<(String, Signal), Arc<Queue>>,
    queue_tasks: Mutex<Vec<JoinHandle<()>>>,
    receiver_tasks: Mutex<Vec<JoinHandle<()>>>,
}

impl Service {
    /// Starts from the exporters backwards, so that health answers only when all is ready.
    pub fn start(plan: Plan) -> Result<Self, Error> {
        let (meter, memory, draining) = (plan.meter, Memory::default(), CancellationToken::new());
        let tracer = plan.telemetry.start(&meter)?;
        let mut service = Self {
            around: Surroundings { memory, meter, tracer, draining },
            pipelines: Fanout::default(),
            queues: IndexMap::new(),
            queue_tasks: Mutex::default(),
            receiver_tasks: Mutex::default(),
        };
        let mut outputs = IndexMap::new();
        for (key, output) in plan.outputs {
            outputs.insert(key.clone(), service.start_output(key, output)?);
        }

        let Surroundings { memory, meter, draining, .. } = &service.around;
        let mut routes = BTreeMap::<String, BTreeMap<Signal, Fanout>>::new();
        for pipeline in plan.pipelines {
            let signal = pipeline.signal;
            let ends = pipeline.exporters.into_iter().map(|id| outputs[&(id, signal)].clone());
            let mut first: Arc<dyn Consumer> = Arc::new(Fanout(ends.collect()));
            for (id, stage) in pipeline.stages.into_iter().rev() {
                first = stage.link(signal, first, memory, &meter.with("processor", id));
            }
            for id in pipeline.receivers {
                routes.entry(id).or_default().entry(signal).or_default().0.push(first.clone());
            }
            service.pipelines.0.push(first);
        }
        for (id, receiver) in plan.receivers {
            let pipelines = routes.remove(&id).unwrap_or_default();
            let meter = meter.with("receiver", id);
            let intake = Intake::new(pipelines, memory.clone(), meter, draining.clone());
            service
                .receiver_tasks
                .lock()
                .push(tokio::spawn(receiver.start(intake, draining.clone())?));
        }
        for extension in plan.extensions.values() {
            if let Extension::Health(health) = extension {
                serve_until_exit(&health.endpoint, health.router(draining.clone()))?;
            }
        }
        Ok(service)
    }

    fn start_output(
        &mut self,
        (id, signal): (String, Signal),
        output: Output,
    ) -> Result<Arc<dyn Consumer>, Error> {
        match output {
            Output::Local(sink) => {
                if let Some((endpoint, router)) = sink.server() {
                    serve_until_exit(&endpoint, router)?;
                }
                let [sent, failed] =
                    outcome_counters(&self.around.meter.with("exporter", id), signal);
                Ok(Arc::new(Counted { sink, sent, failed }))
            }
            Output::Queued(queued) => {
                let batch = queued.shared.batch;
                let started = Queue::start(&id, signal, *queued, &self.around);
                let (queue, task) =
                    started.map_err(|error| error.within(&id).within("exporters"))?;
                self.queues.insert((id, signal), queue.clone());
                self.queue_tasks.lock().push(task);
                Ok(match batch {
                    None => queue,
                    // The Collector has no metrics for this batcher either.
                    Some(it) => {
                        Batcher::new(signal, it, queue, &self.around.memory, &Meter::default())
                    }
                })
            }
        }
    }

    /// Gives each exporter the address and credentials that `plan` has for it. One that cannot
    /// use them keeps its old ones, and does not hold the others back.
    pub fn renew(&self, plan: Plan) -> Result<(), ConfigError> {
        let mut outcome = Ok(());
        for (key, output) in plan.outputs {
            if let (Some(queue), Output::Queued(queued)) = (self.queues.get(&key), output) {
                let renewed = queue.renew(*queued);
                outcome =
                    outcome.and(renewed.map_err(|error| error.within(key.0).within("exporters")));
            }
        }
        outcome
    }

    /// Stops taking telemetry and sends what is held, giving up when `give_up` completes.
    pub async fn stop(&self, give_up: impl Future) {
        tracing::info!("Starting shutdown");
        self.around.draining.cancel();
        self.pipelines.flush();
        self.queues.values().for_each(|queue| queue.close());

        let tasks = std::mem::take(&mut *self.queue_tasks.lock());
        let aborts: Vec<_> = tasks.iter().map(JoinHandle::abort_handle).collect();
        let mut drained = join_all(tasks);
        tokio::select! {
            _ = &mut drained => {}
            _ = give_up => {
                aborts.iter().for_each(tokio::task::AbortHandle::abort);
                drained.await;
            }
        }
        let receivers = join_all(std::mem::take(&mut *self.receiver_tasks.lock()));
        let replies = tokio::time::timeout(LAST_REPLIES, receivers);
        let (_, ()) = tokio::join!(replies, self.around.tracer.flush(LAST_REPLIES));
        tracing::info!("Shutdown complete");
    }
}

fn serve_until_exit(endpoint: &str, router: axum::Router) -> io::Result<()> {
    tokio::spawn(serve(endpoint, router, CancellationToken::new())?);
    Ok(())
}

/// A sink, with the counts that a queue would keep.
struct Counted {
    sink: Box<dyn Sink>,
    sent: Counter,
    failed: Counter,
}

impl Consumer for Counted {
    fn consume(&self, batch: Batch) {
        let failed = self.sink.take(&batch);
        self.failed.add(failed);
        self.sent.add(batch.items - failed);
    }
}
