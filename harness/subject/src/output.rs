//! What a child process prints.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe::Receiver;

use crate::secrets::Secrets;

/// A subject in debug mode prints all that it carries, so only the end is kept.
/// Limit: a subject's log. Past it: the start is dropped, once searched for credentials.
const MOST_BYTES: usize = 8 << 20;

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
