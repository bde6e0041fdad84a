//! A limit on how fast memory may grow.

use std::time::Duration;

use byoo_contract::Period;
use bytesize::ByteSize;
use serde::Deserialize;

/// Bytes in a length of time, such as `1 MiB/min` or `100 MB/2h`.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct GrowthLimit {
    /// The limit.
    pub bytes_per_minute: f64,
}

impl TryFrom<String> for GrowthLimit {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let read = || {
            let (size, time) = text.split_once('/')?;
            let (size, time) = (size.trim().parse::<ByteSize>().ok()?, time.trim().to_lowercase());
            let Period(time) = time.parse().or_else(|_| format!("1{time}").parse()).ok()?;
            let minutes = time.div_duration_f64(Duration::from_mins(1));
            (minutes > 0.0).then(|| Self { bytes_per_minute: size.0 as f64 / minutes })
        };
        read().ok_or_else(|| format!("`{text}` is not a rate of growth such as `1 MiB/min`"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_limit_is_a_size_over_any_length_of_time() {
        let read = |text: &str| GrowthLimit::try_from(text.to_owned()).ok();
        for text in ["1 MiB/min", "1mib / Minute", "60 MiB/h", "10MiB/10m", "512 KiB/30s"] {
            assert_eq!(read(text), Some(GrowthLimit { bytes_per_minute: 1_048_576.0 }), "{text}");
        }
        for text in ["1 MiB", "1 MiB/", "/min", "1 MiB/0", "-1 MiB/min"] {
            assert_eq!(read(text), None, "{text}");
        }
    }
}
