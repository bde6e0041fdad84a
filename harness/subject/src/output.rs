//! What a child process prints.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe::Receiver;

use crate::secrets::Secrets;

/// A subject in debug mode prints all that it carries, so only the end is kept.
const MOST_BYTES: usize = 8 << 20;

const TAIL_LINES: usize = 12;

/// The end of a child's standard output and error, as one stream.
#[derive(Clone, Default)]
pub struct Output(Arc<Mutex<VecDeque<u8>>>);

impl Output {
    /// Reads until every process that holds the pipe has closed it. All of the output is
    /// searched for `secrets`, whether or not it is kept.
    pub async fn collect(self, mut pipe: Receiver, secrets: Secrets) {
        let (mut chunk, mut recent) = (vec![0; 16 << 10], Vec::new());
        while let Ok(size @ 1..) = pipe.read(&mut chunk).await {
            recent.extend(&chunk[..size]);
            let overlap = secrets.watch_output(&recent);
            recent.drain(..recent.len().saturating_sub(overlap));
            let mut kept = self.0.lock();
            kept.extend(&chunk[..size]);
            let excess = kept.len().saturating_sub(MOST_BYTES);
            kept.drain(..excess);
        }
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(self.0.lock().make_contiguous()).into_owned()
    }
}

/// The last lines of a log, without the stack trace that a Collector prints under each error.
pub fn log_tail(log: &str) -> impl Iterator<Item = &str> {
    let (mut lines, mut tail) = (log.lines().rev(), Vec::new());
    while let Some(line) = lines.next().filter(|_| tail.len() < TAIL_LINES) {
        if line.starts_with('\t') && line.contains(".go:") {
            // The line above names the frame's function.
            lines.next();
        } else {
            tail.push(line);
        }
    }
    tail.into_iter().rev()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tail_skips_stack_frames() {
        let log = "started\nerror\tdropping data\nmain.send\n\tqueue/send.go:57\nstopped";
        assert_eq!(
            log_tail(log).collect::<Vec<_>>(),
            ["started", "error\tdropping data", "stopped"]
        );
        assert_eq!(log_tail(&"line\n".repeat(50)).count(), TAIL_LINES);
    }
}
