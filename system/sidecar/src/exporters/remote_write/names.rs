//! OpenTelemetry's names in Prometheus' classic character set.

use std::borrow::Cow;

use byoo_wire::otlp::proto::AggregationTemporality::Cumulative;

use crate::exporters::translate::{Kind, Metric};

/// The metric's name with its unit and type as suffixes, or `None` if nothing of it is left.
pub fn metric_name(metric: &Metric<'_>) -> Option<String> {
    let mut words: Vec<Cow<'_, str>> = split(metric.name).map(Cow::from).collect();
    let (unit, per) = metric.unit.split_once('/').unwrap_or((metric.unit, ""));
    let per = spell(per, period).map(|period| format!("per_{period}"));
    for suffix in [spell(unit, unit_word), per].into_iter().flatten() {
        if !words.iter().any(|word| *word == suffix) {
            words.push(suffix.into());
        }
    }
    let ending = match metric.kind {
        Kind::Sum if metric.monotonic && metric.temporality == Cumulative => Some("total"),
        Kind::Gauge if metric.unit == "1" => Some("ratio"),
        _ => None,
    };
    if let Some(ending) = ending {
        words.retain(|word| word != ending);
        words.push(ending.into());
    }
    let name = words.join("_");
    let first = name.chars().next()?;
    Some(if first.is_ascii_digit() { format!("_{name}") } else { name })
}

fn split(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != ':')
        .filter(|word| !word.is_empty())
}

/// One side of a unit, in words. An annotation such as `{request}` has none.
fn spell(unit: &str, word: fn(&str) -> &str) -> Option<String> {
    let words = split(word(unit.trim())).collect::<Vec<_>>().join("_");
    (!words.is_empty() && !unit.contains(['{', '}'])).then_some(words)
}

fn unit_word(unit: &str) -> &str {
    match unit {
        "1" => "",
        "%" => "percent",
        "ns" => "nanoseconds",
        "us" => "microseconds",
        "ms" => "milliseconds",
        "s" => "seconds",
        "min" => "minutes",
        "h" => "hours",
        "d" => "days",
        "By" => "bytes",
        "KBy" => "kilobytes",
        "MBy" => "megabytes",
        "GBy" => "gigabytes",
        "TBy" => "terabytes",
        "KiBy" => "kibibytes",
        "MiBy" => "mebibytes",
        "GiBy" => "gibibytes",
        "TiBy" => "tibibytes",
        "A" => "amperes",
        "Cel" => "celsius",
        "g" => "grams",
        "Hz" => "hertz",
        "J" => "joules",
        "m" => "meters",
        "V" => "volts",
        "W" => "watts",
        other => other,
    }
}

fn period(unit: &str) -> &str {
    match unit {
        "s" => "second",
        "m" => "minute",
        "h" => "hour",
        "d" => "day",
        "w" => "week",
        "mo" => "month",
        "y" => "year",
        other => other,
    }
}

/// The label for an attribute's key, or `None` if it has no letter or digit.
pub fn label_name(key: &str) -> Option<String> {
    let prefix = if key.starts_with(|letter: char| letter.is_ascii_digit()) { "key_" } else { "" };
    let valid = key.chars().map(|letter| if letter.is_ascii_alphanumeric() { letter } else { '_' });
    Some(prefix.chars().chain(valid).collect())
        .filter(|name: &String| name.contains(|letter| letter != '_'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn units_and_types_become_suffixes_once() {
        for (name, unit, kind, expected) in [
            ("gpu.memory..used", "By", Kind::Gauge, Some("gpu_memory_used_bytes")),
            ("gpu.utilization", "1", Kind::Gauge, Some("gpu_utilization_ratio")),
            ("total.sent.bytes", "By", Kind::Sum, Some("sent_bytes_total")),
            ("9.lives", "{life}/s", Kind::Gauge, Some("_9_lives_per_second")),
            ("模型", "", Kind::Gauge, None),
        ] {
            let mut metric = Metric::default();
            (metric.name, metric.unit, metric.kind) = (name, unit, kind);
            (metric.monotonic, metric.temporality) = (true, Cumulative);
            assert_eq!(metric_name(&metric).as_deref(), expected);
        }
    }

    #[test]
    fn a_label_needs_a_letter_or_digit() {
        assert_eq!(label_name("9 é.x").as_deref(), Some("key_9___x"));
        assert_eq!(label_name("._"), None);
    }
}
