//! The `lightstep` step: the operator's own tracing backend, which the agent's spans go to.

use std::sync::Arc;

use byoo_contract::{Provider, SecretValue};
use byoo_input::Span;
use byoo_mocks::vendors::{Record, Refusal, Sink, Vendor, VendorOptions};
use byoo_record::{Finding, Outcome};
use byoo_wire::otlp::value::text;
use byoo_wire::otlp::{Body, Item};
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::stage::{Stage, Trouble};

/// What to do with a Lightstep project.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Lightstep {
    /// Opens a project.
    Open {
        /// `host:port`.
        endpoint: String,
        /// The access token that it takes.
        token: String,
    },
    /// Waits for a span in the project that was opened last.
    Receives {
        /// The span's name.
        span: String,
        /// Its `service.name`.
        service: String,
    },
}

/// An open project.
pub struct Project {
    spans: Arc<Spans>,
    _vendor: Vendor,
}

#[derive(Default)]
struct Spans(Mutex<Vec<Record>>);

impl Sink for Spans {
    fn stored(&self, records: Vec<Record>) {
        self.0.lock().extend(records);
    }

    fn refused(&self, _: Vec<Record>, _: &Refusal) {}
}

impl Spans {
    fn has(&self, name: &str, service: &str) -> bool {
        self.0.lock().iter().any(|record| {
            let Record::Otlp(Item { origin, body: Body::Span(span) }) = record else {
                return false;
            };
            let service = byoo_wire::otlp::value::attribute("service.name", text(service));
            span.name == name && origin.resource.attributes.contains(&service)
        })
    }
}

impl Lightstep {
    pub async fn take(&self, stage: &mut Stage<'_>, place: Span) -> Result<(), Trouble> {
        match self {
            Self::Open { endpoint, token } => {
                let (secret, spans) =
                    (SecretValue::Text(token.clone()), Arc::new(Spans::default()));
                stage.secrets.add(&secret);
                let (secret, endpoint) = (Some(secret), Some(endpoint.clone()));
                let options = VendorOptions {
                    provider: Provider::ServiceNow,
                    secret,
                    endpoint,
                    ..VendorOptions::default()
                };
                let vendor = Vendor::open(options, &stage.gateway, spans.clone())?;
                stage.lightstep.push(Project { spans, _vendor: vendor });
            }
            Self::Receives { span, service } => {
                if !stage
                    .wait_until(|it| {
                        it.lightstep.last().is_some_and(|it| it.spans.has(span, service))
                    })
                    .await
                {
                    let finding = Finding::new(
                        Outcome::NoSpan,
                        format!("Lightstep got no span `{span}` from `{service}`"),
                    );
                    stage.findings.push(finding.at(stage.case.source.excerpt(place)));
                }
            }
        }
        Ok(())
    }
}
