//! Metric points as Metric envelopes, one each.

use super::envelope::{Envelopes, LONGEST_NAME};
use crate::exporters::translate::{Kind, Metric, Packer, cut, json};

pub fn translate<'a>(metric: &Metric<'a>, envelopes: &mut Envelopes<'a>, packer: &mut Packer) {
    for point in metric.points() {
        // Kind 0 is one measurement, and 1 an aggregate, which has no room for buckets.
        let (kind, value, count) = match metric.kind {
            Kind::Gauge | Kind::Sum => (0, point.value, 1),
            _ => (1, point.sum.unwrap_or_default(), point.count),
        };
        let (min, max) = (point.min.unwrap_or_default(), point.max.unwrap_or_default());
        let numbers = [("value", value), ("min", min), ("max", max)];
        if point.stale {
            packer.fail("Azure Monitor has no stale marker");
            continue;
        }
        if numbers.iter().any(|(_, number)| !number.is_finite()) {
            packer.fail("Azure Monitor takes only finite values");
            continue;
        }
        let data = |out: &mut Vec<u8>| {
            json::raw(out, r#""metrics":[{"#);
            json::text_member(out, "name", cut(metric.name, LONGEST_NAME));
            for (key, number) in [("kind", kind), ("count", count)] {
                json::member(out, key, |out| json::integer(out, number));
            }
            for (key, number) in numbers {
                json::member(out, key, |out| json::double(out, number));
            }
            json::raw(out, r#""stdDev":0}],"#);
        };
        packer.push(1, |out| {
            let heading = ("Metric", point.time);
            envelopes.write(
                out,
                heading,
                |_| {},
                data,
                |properties| properties.add_all(&point.attributes),
            );
        });
    }
}
