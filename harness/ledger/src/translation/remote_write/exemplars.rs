//! A point's exemplars, on the series that each belongs to.

use byoo_wire::otlp::proto::{Exemplar, exemplar};
use byoo_wire::otlp::{MetricPoint, Point, value};

use crate::translation::expected::Translation;
use crate::translation::limitations::remote_write::EXEMPLARS;
use crate::translation::pattern::{Want, Wants, wants};
use crate::translation::reading::{self, MILLISECOND, SECOND, pairs};

/// The most characters in the names and values of an exemplar's labels.
const MOST_CHARACTERS: usize = 128;

/// The `exemplars` of the sample whose name has `suffix`, and whose bucket ends at `bound`.
pub fn of_series(
    whole: &MetricPoint,
    suffix: &str,
    bound: Option<f64>,
    out: &mut Translation,
) -> Want {
    let (all, bounds): (&[Exemplar], &[f64]) = match &whole.point {
        Point::Sum(number) if whole.metric.monotonic => (&number.exemplars, &[]),
        Point::Histogram(data) if suffix == "_bucket" => (&data.exemplars, &data.explicit_bounds),
        Point::ExponentialHistogram(data) => (&data.exemplars, &[]),
        Point::Gauge(number) | Point::Sum(number) if !number.exemplars.is_empty() => {
            out.note(EXEMPLARS);
            return Want::Anything;
        }
        _ => return Want::Nothing,
    };
    if all.is_empty() {
        return Want::Nothing;
    }
    // On the wire an exemplar belongs to a series. Only a recent one is sure to be stored with this
    // sample and not with an earlier one.
    let time = whole.point.time_unix_nano();
    let is_here = |exemplar: &&Exemplar| {
        let own = bounds.iter().copied().find(|&edge| number(exemplar) <= edge);
        time.checked_sub(exemplar.time_unix_nano).is_some_and(|age| age < SECOND / 2)
            && bound.is_none_or(|bound| own.unwrap_or(f64::INFINITY) == bound)
    };
    let here: Vec<_> = all.iter().filter(is_here).map(|exemplar| want(exemplar, out)).collect();
    if here.is_empty() { Want::Anything } else { Want::Includes(here) }
}

fn number(exemplar: &Exemplar) -> f64 {
    match exemplar.value {
        Some(exemplar::Value::AsDouble(number)) => number,
        Some(exemplar::Value::AsInt(number)) => number as f64,
        None => 0.0,
    }
}

fn want(exemplar: &Exemplar, out: &mut Translation) -> Want {
    let (mut labels, mut characters) = (Wants::new(), 0);
    for (key, id) in [("trace_id", &exemplar.trace_id), ("span_id", &exemplar.span_id)] {
        if let Some(id) = reading::id(id) {
            characters += key.len() + id.len();
            labels.insert(key.into(), Want::is(id));
        }
    }
    let attributes = || pairs(&exemplar.filtered_attributes);
    let length =
        |(key, value): (&str, _)| key.chars().count() + value::to_text(value).chars().count();
    if characters + attributes().map(length).sum::<usize>() > MOST_CHARACTERS {
        out.note(EXEMPLARS);
    } else {
        labels.extend(attributes().map(|(key, value)| (key.to_owned().into(), Want::text(value))));
    }
    Want::Object(wants([
        ("labels", Want::Object(labels)),
        ("value", Want::number(number(exemplar))),
        ("timestamp", Want::is(exemplar.time_unix_nano / MILLISECOND)),
    ]))
}
