//! A function's or task's definition, from a JSON file and from flags.

use std::path::PathBuf;

use byoo_api::parse_json;
use byoo_contract::typo::resembles;
use byoo_input::{Diagnostic, Source};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use uuid::Uuid;

use crate::cli::exit::Failure;

const TELEMETRIES: &str = "telemetries";
const SLOTS: [&str; 3] = ["logsTelemetryId", "metricsTelemetryId", "tracesTelemetryId"];

/// The flags that `function create` and `task create` share.
#[derive(clap::Args)]
pub struct DefinitionArgs {
    /// The request's body as JSON; flags win over it
    #[arg(long, value_name = "FILE")]
    input_file: Option<PathBuf>,
    /// Its name
    #[arg(long)]
    name: Option<String>,
    /// Its container image
    #[arg(long)]
    image: Option<String>,
    /// Its Helm chart
    #[arg(long, value_name = "URL")]
    helm_chart: Option<String>,
    /// The endpoint for its logs
    #[arg(long, value_name = "ID")]
    logs_telemetry_id: Option<Uuid>,
    /// The endpoint for its metrics
    #[arg(long, value_name = "ID")]
    metrics_telemetry_id: Option<Uuid>,
    /// The endpoint for its traces
    #[arg(long, value_name = "ID")]
    traces_telemetry_id: Option<Uuid>,
}

impl DefinitionArgs {
    /// The body to send, which is a valid `T`. Keys that only the real API knows stay in it.
    /// `more` holds the command's own flags, each with its place in the body.
    pub fn body<T: DeserializeOwned>(
        self,
        more: &[(&[&str], Option<String>)],
    ) -> Result<Value, Failure> {
        let mut body = Value::from(Map::new());
        if let Some(path) = &self.input_file {
            let file = Source::read(path, Source::YAML_LIMIT)?;
            body = parse_json(file.text().as_bytes())
                .map_err(|why| Failure::bad_input(format!("{}: {why}", file.name())))?;
            refuse_typos(&body)?;
        }
        let id = |id: Option<Uuid>| id.map(|id| id.to_string());
        let shared: [(&[&str], _); 6] = [
            (&["name"], self.name),
            (&["containerImage"], self.image),
            (&["helmChart"], self.helm_chart),
            (&[TELEMETRIES, SLOTS[0]], id(self.logs_telemetry_id)),
            (&[TELEMETRIES, SLOTS[1]], id(self.metrics_telemetry_id)),
            (&[TELEMETRIES, SLOTS[2]], id(self.traces_telemetry_id)),
        ];
        for (place, value) in shared.iter().chain(more) {
            if let Some(value) = value {
                byoo_subject::overlay::set(&mut body, place, value.as_str().into());
            }
        }
        parse_json::<T>(body.to_string().as_bytes())?;
        Ok(body)
    }
}

/// The API ignores keys that it does not know, so a typo would create a workload that exports nothing.
fn refuse_typos(body: &Value) -> Result<(), Diagnostic> {
    let keys = |value: &Value| {
        value.as_object().into_iter().flat_map(Map::keys).cloned().collect::<Vec<_>>()
    };
    let is_typo = |key: &&String| {
        *key != TELEMETRIES
            && (key.to_lowercase().contains("telemetr") || resembles(key, TELEMETRIES))
    };
    if let Some(key) = keys(body).iter().find(is_typo) {
        return Err(Diagnostic::unknown("key", key, &[TELEMETRIES]));
    }
    let unknown = keys(&body[TELEMETRIES]).into_iter().find(|key| !SLOTS.contains(&key.as_str()));
    unknown.map_or(Ok(()), |key| Err(Diagnostic::unknown("key", &key, &SLOTS)))
}
