//! The collector's own log, on stderr, in the Collector's two layouts.

use std::fmt;
use std::io::Write;

use serde::Deserialize;
use serde_json::{Map, Value};
use tracing::field::{Field, Visit};
use tracing::{Event, Subscriber};
use tracing_subscriber::Layer;
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::layer::{Context, SubscriberExt};

#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Settings {
    level: Level,
    encoding: Layout,
    /// Adds the place in the source to each line.
    development: bool,
    initial_fields: Map<String, Value>,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Level {
    Debug,
    #[default]
    Info,
    Warn,
    Error,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Layout {
    #[default]
    Console,
    Json,
}

impl Settings {
    /// Makes this the process's log, unless it has one.
    pub fn install(&self) {
        let level = match self.level {
            Level::Debug => LevelFilter::DEBUG,
            Level::Info => LevelFilter::INFO,
            Level::Warn => LevelFilter::WARN,
            Level::Error => LevelFilter::ERROR,
        };
        // Libraries stay silent: their debug lines can hold headers.
        let ours = Targets::new().with_target(env!("CARGO_CRATE_NAME"), level);
        let subscriber = tracing_subscriber::registry().with(self.clone()).with(ours);
        tracing::subscriber::set_global_default(subscriber).ok();
    }
}

impl<S: Subscriber> Layer<S> for Settings {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        let mut fields = Fields(self.initial_fields.clone());
        event.record(&mut fields);
        let Fields(mut fields) = fields;
        let about = event.metadata();
        if let (true, Some(file), Some(line)) = (self.development, about.file(), about.line()) {
            fields.insert("caller".into(), format!("{file}:{line}").into());
        }
        let time = format!("{:.3}", jiff::Timestamp::now());
        let level = about.level().as_str().to_lowercase();
        let message = fields.shift_remove("message").unwrap_or_default();
        let line = match self.encoding {
            Layout::Console => {
                let message = message.as_str().unwrap_or_default();
                format!("{time}\t{level}\t{message}\t{}\n", Value::Object(fields))
            }
            Layout::Json => {
                let head = [("level", level.into()), ("ts", time.into()), ("msg", message)];
                let head = head.into_iter().map(|(key, value)| (key.to_owned(), value));
                format!("{}\n", head.chain(fields).collect::<Value>())
            }
        };
        std::io::stderr().write_all(line.as_bytes()).ok();
    }
}

struct Fields(Map<String, Value>);

impl Visit for Fields {
    fn record_u64(&mut self, field: &Field, value: u64) {
        self.0.insert(field.name().into(), value.into());
    }

    fn record_str(&mut self, field: &Field, value: &str) {
        self.0.insert(field.name().into(), value.into());
    }

    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        self.record_str(field, &format!("{value:?}"));
    }
}
