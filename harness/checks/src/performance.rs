//! The `performance` check.

use byoo_contract::Period;
use byoo_record::{Finding, Measurement, Outcome};
use byoo_scenario::check::{GrowthLimit, Performance};

/// One figure, and the scenario's limit on it.
struct Figure {
    unit: &'static str,
    value: f64,
    limit: Option<f64>,
    /// Whether a slow harness makes it look worse.
    depends_on_harness: bool,
}

pub fn judge(check: &Performance, measured: Option<&Measurement>) -> Vec<Finding> {
    let Some(measured) = measured else { return vec![Finding::not_measured()] };
    let count = |limit: Option<u64>| limit.map(|count| count as f64);
    let millis = |limit: Option<Period>| limit.map(|period| period.0.as_secs_f64() * 1000.0);
    let cost = |unit, value, limit| Figure { unit, value, limit, depends_on_harness: false };
    let speed = |unit, value, limit| Figure { unit, value, limit, depends_on_harness: true };
    let (latency, memory) = (measured.latency_ms, check.max_peak_memory.map(|size| size.0));
    let per_cpu_second = count(check.min_items_per_cpu_second);
    let floors = [
        speed("items per second", measured.items_per_second, count(check.min_items_per_second)),
        cost("items per CPU-second", measured.items_per_cpu_second, per_cpu_second),
    ];
    let wire_bytes = count(check.max_wire_bytes_per_item);
    let ceilings = [
        speed("ms of median latency", latency.p50, millis(check.max_p50_latency)),
        speed("ms of p99 latency", latency.p99, millis(check.max_p99_latency)),
        speed("bytes of peak memory", measured.peak_memory_bytes as f64, count(memory)),
        cost("bytes sent per item", measured.wire_bytes_per_item, wire_bytes),
        cost("ms to start", measured.start_up_ms, millis(check.max_start_up)),
    ];
    let too_low = floors.iter().filter(|floor| floor.limit.is_some_and(|min| floor.value < min));
    let too_high = ceilings.iter().filter(|top| top.limit.is_some_and(|max| top.value > max));
    let finding = |Figure { unit, value, limit, depends_on_harness }: &Figure| {
        let message = format!("{value:.0} {unit}, where the limit is {:.0}", limit.unwrap_or(0.0));
        if *depends_on_harness && measured.harness_was_the_limit {
            Finding::new(Outcome::HarnessLimited, message + ", but the harness was the limit")
        } else {
            Finding::new(Outcome::Performance, message)
        }
        .of_kind(*unit)
    };
    let growth = check.max_memory_growth.and_then(|limit| judge_growth(limit, measured));
    too_low.chain(too_high).map(finding).chain(growth).collect()
}

/// The limit is met or missed only if the whole confidence interval says so.
fn judge_growth(limit: GrowthLimit, measured: &Measurement) -> Option<Finding> {
    let (limit, kind) = (limit.bytes_per_minute, "memory growth");
    let Some(growth) = measured.memory_growth_bytes_per_minute else {
        let message = "memory growth is unknown: the soak was too short, or the subject restarted";
        return Some(Finding::new(Outcome::NotMeasured, message).of_kind(kind));
    };
    let mebibytes = limit / f64::from(1 << 20);
    let message = format!("memory grows by {growth}, where the limit is {mebibytes:.2}");
    if growth.high <= limit {
        None
    } else if growth.low > limit {
        Some(Finding::new(Outcome::Performance, message).of_kind(kind))
    } else {
        Some(Finding::new(Outcome::TooNoisy, message + "; soak for longer").of_kind(kind))
    }
}
