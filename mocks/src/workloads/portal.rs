//! The Omniverse DGX Cloud Portal's session metrics, recorded with the OpenTelemetry SDK.

use byoo_wire::otlp::Item;
use fake::Fake;
use fake::faker::internet::en::Username;
use opentelemetry::KeyValue;
use opentelemetry::metrics::MeterProvider;
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::error::OTelSdkError;
use opentelemetry_sdk::metrics::{Instrument, SdkMeterProvider, Stream};
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};

use super::recorder::Recorder;
use crate::cluster::{Demand, Session};

/// Runs the sessions of [`Demand::new`], and returns one export of the four `sessions.*` metrics.
pub fn stream_sessions(sessions: u32, seed: u64) -> Result<Vec<Item>, OTelSdkError> {
    let resource = Resource::builder_empty().with_service_name("web-streaming-backend").build();
    let recorder = Recorder::new(&resource);
    // Each session is a series, and past its limit the SDK would fold the rest into one.
    let room = sessions as usize + 1;
    let metrics = SdkMeterProvider::builder()
        .with_resource(resource)
        .with_view(move |_: &Instrument| {
            Stream::builder().with_cardinality_limit(room).build().ok()
        })
        .with_periodic_exporter(recorder.clone())
        .build();
    let meter = metrics.meter("portal");
    let active = meter.i64_up_down_counter("sessions.active.count").build();
    let started = meter.u64_counter("sessions.start.count").build();
    let ended = meter.u64_counter("sessions.end.count").build();
    let duration = meter.f64_histogram("sessions.duration").with_unit("s").build();

    let rng = &mut SmallRng::seed_from_u64(seed);
    let [function, version] = [uuid(rng), uuid(rng)];
    for Session { app, length } in Demand::new(0, sessions, seed).sessions {
        let attributes = [
            KeyValue::new("session.id", uuid(rng)),
            KeyValue::new("session.username", Username().fake_with_rng::<String, _>(rng)),
            KeyValue::new("session.user", uuid(rng)),
            KeyValue::new("session.app", app),
            KeyValue::new("nvcf.function_id", function.clone()),
            KeyValue::new("nvcf.function_version_id", version.clone()),
            KeyValue::new("session.duration.seconds", length.unwrap_or_default().as_secs() as i64),
        ];
        started.add(1, &attributes);
        active.add(1, &attributes);
        if let Some(length) = length {
            ended.add(1, &attributes);
            active.add(-1, &attributes);
            duration.record(length.as_secs_f64(), &attributes);
        }
    }
    metrics.shutdown()?;
    Ok(recorder.into_items())
}

fn uuid(rng: &mut SmallRng) -> String {
    uuid::Builder::from_random_bytes(rng.random()).into_uuid().to_string()
}
