//! When items that never arrived were last seen.

use std::time::{Duration, Instant};

use byoo_contract::Signal;
use roaring::RoaringBitmap as Ids;

/// Items that a vendor turns away this close together count as one attempt.
const ONE_ATTEMPT: Duration = Duration::from_millis(2);

/// Each time that a vendor turned items away, oldest first.
#[derive(Default)]
pub struct Attempts(Vec<(Instant, Ids)>);

impl Attempts {
    pub fn add(&mut self, id: u32, now: Instant) {
        match self.0.last_mut() {
            Some((began, ids)) if now - *began < ONE_ATTEMPT => drop(ids.insert(id)),
            earlier => {
                earlier.map(|(_, ids)| ids.optimize());
                self.0.push((now, Ids::from([id])));
            }
        }
    }

    pub fn first_loss(&self, signal: Signal, lost: &Ids) -> FirstLoss {
        let (mut unseen, mut abandoned) = (lost.clone(), None);
        for (last, ids) in self.0.iter().rev() {
            if let Some(id) = (ids & &unseen).min() {
                unseen -= ids;
                abandoned = Some((id, *last));
            }
        }
        let abandoned = abandoned.and_then(|(id, last)| {
            let (first, _) = self.0.iter().find(|(_, ids)| ids.contains(id))?;
            Some(*first..last)
        });
        // An exporter that splits a batch stops at the first part that fails, and drops them all.
        let mut runs = unseen.iter();
        let starts = std::iter::from_fn(|| runs.next_range()).map(|run| *run.start());
        let mut apart = starts.filter(|&id| id == 0 || !lost.contains(id - 1));
        FirstLoss { signal, abandoned, never_sent: apart.next() }
    }
}

/// The first items of one signal that were acknowledged, and did not arrive.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FirstLoss {
    /// Their signal.
    pub signal: Signal,
    /// From the first to the last attempt at the request that was given up first.
    pub abandoned: Option<std::ops::Range<Instant>>,
    /// The first id that the vendor never saw, and that was no part of such a request.
    pub never_sent: Option<u32>,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_is_lost_at_its_last_attempt_and_the_rest_of_its_batch_with_it() {
        let (began, mut attempts) = (Instant::now(), Attempts::default());
        let at = |second| began + Duration::from_secs(second);
        for (second, ids) in [(0, 0..5), (1, 10..15), (2, 20..25), (7, 20..25), (9, 10..15)] {
            ids.for_each(|id| attempts.add(id, at(second)));
        }
        let first = attempts.first_loss(Signal::Logs, &(10..30).chain(40..50).collect());
        assert_eq!((first.abandoned, first.never_sent), (Some(at(2)..at(7)), Some(40)));
    }
}
