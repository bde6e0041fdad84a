//! The progress bar of a soak, under that of the run.

use byoo_runner::{Runner, SoakStatus};
use bytesize::ByteSize;
use indexmap::IndexMap;
use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};
use parking_lot::Mutex;

/// Draws a bar under `run` for each soak of these runners, while it sends.
pub fn show_soaks<'a>(run: &ProgressBar, runners: impl IntoIterator<Item = &'a Runner>) {
    let all = MultiProgress::new();
    all.add(run.clone());
    for runner in runners {
        let (all, bars) = (all.clone(), Mutex::new(IndexMap::new()));
        runner.observe_soaks(move |SoakStatus { case, elapsed, planned, totals, memory_bytes }| {
            let mut bars = bars.lock();
            if elapsed >= planned {
                return drop(bars.swap_remove(case));
            }
            let bar = bars.entry(case.to_owned()).or_insert_with(|| all.add(new_bar()));
            bar.set_length(planned.as_millis() as u64);
            bar.set_position(elapsed.as_millis() as u64);
            let (left, memory) =
                (planned.saturating_sub(elapsed).as_secs(), ByteSize(memory_bytes));
            let (minutes, seconds, stored) = (left / 60, left % 60, totals.stored);
            bar.set_message(format!(
                "{minutes}:{seconds:02} left, {stored} stored, {memory}; {case}"
            ));
        });
    }
}

fn new_bar() -> ProgressBar {
    let style = ProgressStyle::with_template("{percent:>3}% {bar:30} {wide_msg}");
    let style = style.unwrap_or_else(|_| ProgressStyle::default_bar());
    ProgressBar::hidden().with_style(style).with_finish(ProgressFinish::AndClear)
}
