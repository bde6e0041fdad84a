//! Finds the config in a file: the file itself, a ConfigMap, an `OpenTelemetryCollector` resource,
//! or the values of the Collector's Helm chart.

use std::collections::BTreeMap;

use byoo_input::{Diagnostic, Diagnostics, Source};
use serde_json::{Value, json};

use crate::tree::{entries, flag, strings, text, type_of};

/// A config, with what its wrapper adds.
#[derive(Default)]
pub struct Unwrapped {
    /// What a message calls it.
    place: String,
    pub tree: Value,
    /// The variables to which the wrapper gives a literal value.
    pub variables: BTreeMap<String, String>,
    pub not_checked: Vec<String>,
}

pub fn unwrap(source: &Source) -> Result<Unwrapped, Diagnostics> {
    let mut found = Vec::new();
    for document in documents(source)? {
        search(&document, &mut found)?;
    }
    let name = source.name();
    if found.len() > 1 {
        let places: Vec<_> = found.iter().map(|config| &*config.place).collect();
        let message =
            format!("{name} holds {} Collector configs: {}", found.len(), places.join(", "));
        return Err(Diagnostic::new(message)
            .with_help("give the one to test a file of its own")
            .into());
    }
    found.pop().ok_or_else(|| {
        let help =
            "give a config, or a ConfigMap, an OpenTelemetryCollector or Helm values with one";
        Diagnostic::new(format!("{name} holds no Collector config")).with_help(help).into()
    })
}

/// A manifest often has several documents.
fn documents(source: &Source) -> Result<Vec<Value>, Diagnostics> {
    byoo_input::parse(source).map(|only| vec![only]).or_else(|mistakes| {
        let options = serde_saphyr::options! { strict_booleans: true, with_snippet: false };
        let all = serde_saphyr::from_multiple_with_options::<Value>(source.text(), options);
        all.ok().filter(|all| all.len() > 1).ok_or(mistakes)
    })
}

fn is_config(tree: &Value) -> bool {
    tree["service"].get("pipelines").is_some()
        || ["receivers", "exporters"].iter().any(|section| tree.get(section).is_some())
}

/// The tree of a config that may be written as a string.
fn embedded(place: &str, value: &Value) -> Result<Value, Diagnostics> {
    value
        .as_str()
        .map_or_else(|| Ok(value.clone()), |text| byoo_input::parse(&Source::new(place, text)))
}

fn search(document: &Value, found: &mut Vec<Unwrapped>) -> Result<(), Diagnostics> {
    let name = document["metadata"]["name"].as_str().unwrap_or_default();
    match document["kind"].as_str() {
        Some("ConfigMap") => {
            let mentions_pipelines = |text: &str| text.contains("pipelines");
            for (key, value) in entries(&document["data"]) {
                if value.as_str().is_some_and(mentions_pipelines) {
                    let place = format!("`{key}` of the ConfigMap `{name}`");
                    let tree = embedded(&place, value)?;
                    found.extend(is_config(&tree).then(|| Unwrapped {
                        place,
                        tree,
                        ..Unwrapped::default()
                    }));
                }
            }
        }
        Some("OpenTelemetryCollector") => {
            let place = format!("the OpenTelemetryCollector `{name}`");
            let mut tree = embedded(&place, &document["spec"]["config"])?;
            listen_everywhere(&mut tree);
            let variables = literal_variables(&document["spec"]["env"]);
            found.push(Unwrapped { place, tree, variables, ..Unwrapped::default() });
        }
        Some("List") => {
            for item in document["items"].as_array().into_iter().flatten() {
                search(item, found)?;
            }
        }
        Some(_) => {}
        None if is_config(document) => {
            let place = "a config".into();
            found.push(Unwrapped { place, tree: document.clone(), ..Unwrapped::default() });
        }
        None => {
            // A chart that depends on the Collector's has its values under a key.
            let nested = entries(document)
                .filter(|(key, _)| key.contains("collector") || key.contains("otel"));
            found.extend(of_helm_values(document));
            found.extend(nested.filter_map(|(key, values)| {
                Some(Unwrapped {
                    place: format!("the Helm values under `{key}`"),
                    ..of_helm_values(values)?
                })
            }));
        }
    }
    Ok(())
}

fn literal_variables(list: &Value) -> BTreeMap<String, String> {
    let pair = |variable: &Value| Some((text(&variable["name"])?, text(&variable["value"])?));
    // Kubernetes fills in `$(NAME)` from variables that only the cluster has.
    let all = list.as_array().into_iter().flatten().filter_map(pair);
    all.filter(|(_, value)| !value.contains("$(")).collect()
}

/// The operator gives this address to a receiver that has none.
fn listen_everywhere(tree: &mut Value) {
    let receivers = tree.get_mut("receivers").and_then(Value::as_object_mut).into_iter().flatten();
    for (_, receiver) in receivers.filter(|(id, _)| type_of(id) == "otlp") {
        for (protocol, port) in [("grpc", 4317), ("http", 4318)] {
            if let Some(settings) = receiver.pointer_mut(&format!("/protocols/{protocol}"))
                && (settings.is_null() || settings.is_object())
                && settings["endpoint"].is_null()
            {
                settings["endpoint"] = format!("0.0.0.0:{port}").into();
            }
        }
    }
}

fn of_helm_values(values: &Value) -> Option<Unwrapped> {
    let mut not_checked = Vec::new();
    let tree = if is_config(&values["alternateConfig"]) {
        values["alternateConfig"].clone()
    } else if is_config(&values["config"]) {
        not_checked.push("the Helm chart's default receivers other than `otlp`".into());
        over_chart_defaults(&values["config"])
    } else {
        return None;
    };
    let presets =
        entries(&values["presets"]).filter(|(_, preset)| flag(&preset["enabled"]) == Some(true));
    not_checked
        .extend(presets.map(|(name, _)| format!("what the Helm chart's preset `{name}` adds")));
    let variables = literal_variables(&values["extraEnvs"]);
    Some(Unwrapped { place: "Helm values".into(), tree, variables, not_checked })
}

/// The chart merges `config` into one of its own.
fn over_chart_defaults(config: &Value) -> Value {
    let on = |port: u16| json!({ "endpoint": format!("${{env:MY_POD_IP}}:{port}") });
    let pipeline = json!({
        "receivers": ["otlp"], "processors": ["memory_limiter", "batch"], "exporters": ["debug"],
    });
    let limits =
        json!({ "check_interval": "5s", "limit_percentage": 80, "spike_limit_percentage": 25 });
    let mut tree = json!({
        "receivers": { "otlp": { "protocols": { "grpc": on(4317), "http": on(4318) } } },
        "processors": { "batch": {}, "memory_limiter": limits },
        "exporters": { "debug": {} },
        "extensions": { "health_check": on(13133) },
        "service": {
            "extensions": ["health_check"],
            "pipelines": { "logs": pipeline, "metrics": pipeline, "traces": pipeline },
        },
    });
    let own_page = json!({ "job_name": "opentelemetry-collector", "static_configs": [{ "targets": ["${env:MY_POD_IP}:8888"] }] });
    let on_request = [
        ("jaeger", json!({ "protocols": { "grpc": on(14250) } })),
        ("prometheus", json!({ "config": { "scrape_configs": [own_page] } })),
        ("zipkin", on(9411)),
    ];
    for (id, receiver) in on_request {
        let mut pipelines = entries(&config["service"]["pipelines"]);
        if pipelines.any(|(_, pipeline)| strings(&pipeline["receivers"]).any(|used| used == id)) {
            tree["receivers"][id] = receiver;
        }
    }
    merge(&mut tree, config);
    tree
}

/// As Helm does: null removes a default, and stays where there is none.
fn merge(defaults: &mut Value, values: &Value) {
    let (Value::Object(merged), Value::Object(values)) = (&mut *defaults, values) else {
        return defaults.clone_from(values);
    };
    for (key, value) in values {
        if value.is_null() && merged.contains_key(key) {
            merged.shift_remove(key);
        } else {
            merge(merged.entry(key).or_insert(Value::Null), value);
        }
    }
}
