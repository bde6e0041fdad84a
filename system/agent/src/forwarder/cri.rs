//! The container runtime's log format: `<time> <stdout|stderr> <P|F> <text>`.

use jiff::Timestamp;

/// The most bytes in a line. A longer one is cut into lines of about this size, so that a program
/// which never ends its line cannot exhaust the forwarder's memory.
/// Limit: a container's log line. Past it: it is forwarded in several records.
pub const LONGEST_LINE: usize = 2 << 20;

/// A line as the container wrote it.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Line {
    pub unix_nanos: u64,
    pub text: String,
}

/// Rejoins the lines that the runtime split. The two streams' parts may interleave.
#[derive(Default)]
pub(super) struct Joiner([Option<(u64, Vec<u8>)>; 2]);

impl Joiner {
    /// Takes one entry without its newline, and returns the line that it completes, unless empty.
    pub fn push(&mut self, entry: &[u8]) -> Option<Line> {
        let Some((unix_nanos, stream, is_partial, text)) = parse(entry) else {
            return line(Timestamp::now().as_nanosecond() as u64, entry);
        };
        let (_, joined) = self.0[stream].get_or_insert((unix_nanos, Vec::new()));
        joined.extend(text);
        if is_partial && joined.len() < LONGEST_LINE {
            return None;
        }
        self.0[stream].take().and_then(|(started, joined)| line(started, &joined))
    }
}

fn line(unix_nanos: u64, text: &[u8]) -> Option<Line> {
    (!text.is_empty()).then(|| Line { unix_nanos, text: String::from_utf8_lossy(text).into() })
}

fn parse(entry: &[u8]) -> Option<(u64, usize, bool, &[u8])> {
    let mut fields = entry.splitn(4, |&byte| byte == b' ');
    let time: Timestamp = str::from_utf8(fields.next()?).ok()?.parse().ok()?;
    let stream = fields.next()?;
    let stream = [b"stdout", b"stderr"].iter().position(|name| name[..] == *stream)?;
    let is_partial = fields.next()?.starts_with(b"P");
    Some((
        time.as_nanosecond().try_into().ok()?,
        stream,
        is_partial,
        fields.next().unwrap_or_default(),
    ))
}
