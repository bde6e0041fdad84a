//! The names under which a provider's queries find a metric or a label.

use byoo_contract::Provider;

use super::query::Language;
use crate::inventory::Metric;

/// The suffix that a Prometheus-compatible backend may add for each OTLP unit.
const UNITS: [(&str, &str); 21] = [
    ("d", "days"),
    ("h", "hours"),
    ("min", "minutes"),
    ("s", "seconds"),
    ("ms", "milliseconds"),
    ("us", "microseconds"),
    ("ns", "nanoseconds"),
    ("By", "bytes"),
    ("KiBy", "kibibytes"),
    ("MiBy", "mebibytes"),
    ("GiBy", "gibibytes"),
    ("KBy", "kilobytes"),
    ("MBy", "megabytes"),
    ("GBy", "gigabytes"),
    ("m", "meters"),
    ("V", "volts"),
    ("J", "joules"),
    ("W", "watts"),
    ("Cel", "celsius"),
    ("Hz", "hertz"),
    ("%", "percent"),
];

/// What the queries on a provider's metrics are written in.
pub fn language_of(provider: Provider) -> Language {
    match provider {
        Provider::Datadog => Language::Datadog,
        Provider::AzureMonitor => Language::Kql,
        Provider::GrafanaCloud
        | Provider::Kratos
        | Provider::KratosThanos
        | Provider::OtelCollector
        | Provider::Prometheus => Language::PromQl,
        Provider::ServiceNow | Provider::Splunk => Language::Other,
    }
}

fn underscored(name: &str) -> String {
    name.replace(|letter: char| !letter.is_ascii_alphanumeric() && letter != ':', "_")
}

/// Each spelling of a label. Two labels' spellings correspond by position.
pub fn labels(language: Language, key: &str) -> Vec<String> {
    if language != Language::PromQl {
        return vec![key.into()];
    }
    let promoted = match key {
        "service.name" | "service.namespace" => "job".into(),
        "service.instance.id" => "instance".into(),
        _ => underscored(key),
    };
    vec![underscored(key), promoted, key.into()]
}

/// Each spelling of the series of `metric`, were it called `name`. A backend that takes OTLP may
/// keep the dots, and may add the unit and `_total`. Spellings correspond by position.
pub fn names(language: Language, name: &str, metric: &Metric) -> Vec<String> {
    if language != Language::PromQl {
        return vec![name.into()];
    }
    let has = |kind: &str| metric.types.iter().any(|own| own.trim_start_matches("delta ") == kind);
    let suffixes: &[_] = match () {
        () if has("histogram") => &["_bucket", "_sum", "_count"],
        () if has("summary") || has("exponential histogram") => &["", "_sum", "_count"],
        () if has("counter") => &["", "_total"],
        () => &[""],
    };
    let plain = underscored(name);
    let stem = if has("counter") { plain.trim_end_matches("_total") } else { &plain };
    let with_unit = match metric.units.first().and_then(|unit| unit_suffix(unit, has("gauge"))) {
        Some(unit) if !format!("_{stem}_").contains(&format!("_{unit}_")) => {
            format!("{stem}_{unit}")
        }
        _ => plain.clone(),
    };
    let series = |name: &str| -> Vec<_> {
        let spell = |suffix: &&str| {
            if *suffix == "_total" && name.ends_with(suffix) {
                name.into()
            } else {
                format!("{name}{suffix}")
            }
        };
        suffixes.iter().map(spell).collect()
    };
    [series(&plain), series(&with_unit), series(name)].concat()
}

fn unit_suffix(unit: &str, is_gauge: bool) -> Option<String> {
    let word = |unit: &str| match UNITS.iter().find(|(symbol, _)| *symbol == unit) {
        Some((_, word)) => Some((*word).to_owned()),
        None if unit == "1" => is_gauge.then(|| "ratio".into()),
        // A unit in braces is only an annotation.
        None => (!unit.contains('{')).then(|| underscored(unit)),
    };
    let Some((amount, per)) = unit.split_once('/') else { return word(unit) };
    let per = word(per).map(|per| format!("per_{}", per.trim_end_matches('s')));
    Some([word(amount), per].into_iter().flatten().collect::<Vec<_>>().join("_"))
        .filter(|suffix| !suffix.is_empty())
}
