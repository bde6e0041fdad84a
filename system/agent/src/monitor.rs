//! What the agent and the operator each show of themselves: logs, metrics and health.
//!
//! Many clusters run in one process, so none of this is global.

use std::collections::{BTreeMap, VecDeque};

use byoo_wire::exposition::{Kind, Writer};
use jiff::Timestamp;
use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::Cluster;
use crate::merge::merge_patch;

/// How many of the latest log lines are kept.
const LOG_LINES: usize = 1000;

pub(crate) struct Monitor {
    component: &'static str,
    labels: [(&'static str, String); 4],
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    log: VecDeque<Value>,
    events: BTreeMap<&'static str, u64>,
    /// Each part that has been checked, with its error if it has one.
    health: BTreeMap<&'static str, Option<String>>,
}

impl Monitor {
    pub fn new(component: &'static str, cluster: &Cluster) -> Self {
        let labels = [
            ("nvca_nca_id", cluster.nca_id.clone()),
            ("nvca_cluster_name", cluster.name.clone()),
            ("nvca_cluster_group", cluster.group.clone()),
            ("nvca_version", env!("CARGO_PKG_VERSION").into()),
        ];
        Self { component, labels, state: Mutex::default() }
    }

    /// Counts and logs an event. It is a warning if `fields` has an `error`.
    pub fn event(&self, name: &'static str, fields: &Value) {
        let level = if fields.get("error").is_some() { "warning" } else { "info" };
        let mut line = json!({ "time": Timestamp::now(), "level": level, "component": self.component, "msg": name });
        merge_patch(&mut line, fields);
        tracing::debug!(%line);
        let mut state = self.state.lock();
        *state.events.entry(name).or_default() += 1;
        if state.log.len() == LOG_LINES {
            state.log.pop_front();
        }
        state.log.push_back(line);
    }

    /// Records the latest check of a part, and logs it if the result is new.
    pub fn set_health(&self, part: &'static str, error: Option<String>) {
        if self.state.lock().health.get(part) != Some(&error) {
            match &error {
                Some(error) => self.event("CheckFailed", &json!({ "check": part, "error": error })),
                None => self.event("CheckPassed", &json!({ "check": part })),
            }
        }
        self.state.lock().health.insert(part, error);
    }

    /// Whether a part passed its latest check, if it has had one.
    pub fn is_healthy(&self, part: &str) -> Option<bool> {
        self.state.lock().health.get(part).map(Option::is_none)
    }

    /// The body of `/healthz`. A failing part does not stop workloads, so the whole stays healthy.
    pub fn health(&self) -> Value {
        let describe = |(part, error): (&&str, &Option<String>)| match error {
            Some(error) => ((*part).to_owned(), json!({ "status": "unhealthy", "error": error })),
            None => ((*part).to_owned(), json!({ "status": "healthy" })),
        };
        let components: serde_json::Map<_, _> =
            self.state.lock().health.iter().map(describe).collect();
        json!({ "status": "healthy", "components": components })
    }

    /// The log, one JSON object to a line.
    pub fn log(&self) -> String {
        self.state.lock().log.iter().map(|line| line.to_string() + "\n").collect()
    }

    pub fn write_events(&self, writer: &mut Writer) {
        writer.family("nvca_events_total", Kind::Counter, "Events handled.");
        for (&event, &count) in &self.state.lock().events {
            writer.sample(
                "nvca_events_total",
                self.labels(("nvca_event_name", event)),
                count as f64,
            );
        }
    }

    /// The cluster's labels and one more.
    pub fn labels<'a>(
        &'a self,
        own: (&'a str, &'a str),
    ) -> impl Iterator<Item = (&'a str, &'a str)> {
        std::iter::once(own).chain(self.labels.iter().map(|(name, value)| (*name, value.as_str())))
    }
}
