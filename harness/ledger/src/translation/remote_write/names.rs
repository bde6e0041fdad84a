//! OpenTelemetry's rules for Prometheus names.

use byoo_wire::otlp::{MetricPoint, Point};

#[rustfmt::skip]
const UNITS: &[(&str, &str)] = &[
    ("d", "days"), ("h", "hours"), ("min", "minutes"), ("s", "seconds"), ("ms", "milliseconds"),
    ("us", "microseconds"), ("ns", "nanoseconds"), ("By", "bytes"), ("KiBy", "kibibytes"),
    ("MiBy", "mebibytes"), ("GiBy", "gibibytes"), ("TiBy", "tibibytes"), ("KBy", "kilobytes"),
    ("MBy", "megabytes"), ("GBy", "gigabytes"), ("TBy", "terabytes"), ("m", "meters"),
    ("V", "volts"), ("A", "amperes"), ("J", "joules"), ("W", "watts"), ("g", "grams"),
    ("Cel", "celsius"), ("Hz", "hertz"), ("%", "percent"), ("1", ""),
];

#[rustfmt::skip]
const PERIODS: &[(&str, &str)] = &[
    ("s", "second"), ("m", "minute"), ("h", "hour"), ("d", "day"), ("w", "week"), ("mo", "month"),
    ("y", "year"),
];

pub fn label(key: &str) -> String {
    let prefix = if key.starts_with(|c: char| c.is_ascii_digit()) { "key_" } else { "" };
    prefix
        .chars()
        .chain(key.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }))
        .collect()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric() && c != ':').filter(|word| !word.is_empty())
}

/// A unit spelled out. An annotation in braces is no unit.
fn unit_name(unit: &str, table: &[(&str, &str)]) -> Option<String> {
    let unit = unit.trim();
    let known = table.iter().find(|(short, _)| *short == unit).map_or(unit, |(_, long)| long);
    let spelled = words(known).collect::<Vec<_>>().join("_");
    (!spelled.is_empty() && !unit.contains(['{', '}'])).then_some(spelled)
}

pub fn metric(MetricPoint { metric, point }: &MetricPoint) -> String {
    let (unit, period) = metric.unit.split_once('/').unwrap_or((&metric.unit, ""));
    let units =
        [unit_name(unit, UNITS), unit_name(period, PERIODS).map(|period| format!("per_{period}"))];
    let mut name: Vec<_> = words(&metric.name).collect();
    for unit in units.iter().flatten() {
        if !name.contains(&unit.as_str()) {
            name.push(unit);
        }
    }
    let ending = match point {
        Point::Sum(_) if metric.monotonic => Some("total"),
        Point::Gauge(_) | Point::Sum(_) if metric.unit == "1" => Some("ratio"),
        _ => None,
    };
    name.retain(|&word| Some(word) != ending);
    name.extend(ending);
    let name = name.join("_");
    if name.starts_with(|c: char| c.is_ascii_digit()) { format!("_{name}") } else { name }
}
