//! The outcome of every item, once a ledger is closed.

use std::collections::BTreeMap;

use byoo_contract::{Signal, named_enum};
use byoo_mocks::workloads::Traffic;
use byoo_record::{Counts, Finding, NotCarried, Outcome};
use byoo_wire::otlp::{Body, Item, value};
use roaring::RoaringBitmap;

named_enum! {
    /// What became of an item that was not simply delivered.
    pub enum ItemOutcome {
        /// The subject refused it.
        Refused = "refused",
        /// The subject gave no clear reply.
        Indeterminate = "indeterminate",
        /// The subject acknowledged it, and the vendor never stored it.
        Lost = "lost",
        /// The vendor stored it more than once.
        Duplicated = "duplicated",
        /// The vendor stored something else.
        Altered = "altered",
        /// The vendor refused it for good.
        Rejected = "rejected",
        /// The vendor stored something that was not sent to it.
        Unexpected = "unexpected",
    }
}

/// The outcome of every item in a case.
#[derive(Debug, Clone, Default)]
pub struct LedgerSummary {
    /// The totals of the workload's items, by signal.
    pub by_signal: BTreeMap<Signal, Counts>,
    /// The totals of all items, scraped and forwarded ones too.
    pub counts: Counts,
    /// The items that were not simply delivered.
    pub groups: Vec<Group>,
    /// What the providers' formats could not hold.
    pub not_carried: Vec<NotCarried>,
}

impl LedgerSummary {
    /// Takes `ids` out of the groups with `outcome` at one endpoint, and says how many there were.
    pub fn excuse(
        &mut self,
        (endpoint, signal): &(String, Signal),
        outcome: ItemOutcome,
        ids: &RoaringBitmap,
    ) -> u64 {
        let mut excused = 0;
        self.groups.retain_mut(|group| {
            if (group.endpoint.as_ref(), group.signal, group.outcome)
                == (Some(endpoint), *signal, outcome)
            {
                let count = group.ids.intersection_len(ids);
                if count > 0 {
                    group.example = None;
                }
                group.ids -= ids;
                group.count -= count;
                excused += count;
            }
            group.count > 0
        });
        for counts in [&mut self.counts, self.by_signal.entry(*signal).or_default()] {
            let count = outcome.count_mut(counts);
            *count = count.saturating_sub(excused);
        }
        excused
    }

    /// Adds a group and counts it, unless it is empty.
    pub fn add(&mut self, group: Group) {
        *group.outcome.count_mut(&mut self.counts) += group.count;
        self.groups.extend((group.count > 0).then_some(group));
    }
}

/// Items of one kind that had the same outcome for the same reason.
#[derive(Debug, Clone)]
pub struct Group {
    /// Their outcome.
    pub outcome: ItemOutcome,
    /// Their signal.
    pub signal: Signal,
    /// Their endpoint, where a case has a ledger for each.
    pub endpoint: Option<String>,
    /// Their kind.
    pub kind: String,
    /// The fields that differ, if they were altered.
    pub field: Option<String>,
    /// How many there are.
    pub count: u64,
    /// Their ids, if they have any.
    pub ids: RoaringBitmap,
    /// Where they were last seen.
    pub last_hop: String,
    /// Why they went no further, if whoever stopped them said.
    pub cause: Option<String>,
    /// One of them, in full.
    pub example: Option<String>,
}

impl Group {
    /// An empty group.
    pub fn new(outcome: ItemOutcome, signal: Signal, kind: &str) -> Self {
        let (kind, (field, count, ids, last_hop, example)) = (kind.into(), Default::default());
        Self {
            outcome,
            signal,
            endpoint: None,
            kind,
            field,
            count,
            ids,
            last_hop,
            cause: None,
            example,
        }
    }

    /// The group with these items, which were last seen at `last_hop`.
    #[must_use]
    pub fn holding(self, ids: RoaringBitmap, last_hop: &str) -> Self {
        Self { count: ids.len(), ids, last_hop: last_hop.into(), ..self }
    }

    /// How many items it has, with their noun.
    pub fn describe_items(&self) -> String {
        let noun = match self.signal {
            Signal::Logs => "log record",
            Signal::Metrics => "point",
            Signal::Traces => "span",
        };
        let plural = if self.count == 1 { "" } else { "s" };
        format!("{} {noun}{plural}", self.count)
    }

    /// The group as a failure.
    pub fn finding(&self) -> Finding {
        let at = self.endpoint.iter().flat_map(|name| [" at `", name, "`"]).collect::<String>();
        let message = format!("{} {} ({}){at}", self.describe_items(), self.outcome, self.kind);
        Finding {
            items: Some(self.count),
            field: self.field.clone(),
            ids: (!self.ids.is_empty()).then(|| ranges(&self.ids)),
            last_hop: Some(self.last_hop.clone()),
            cause: self.cause.clone(),
            example: self.example.clone(),
            ..Finding::new(self.outcome.into(), message).of_kind(&self.kind)
        }
    }
}

impl From<ItemOutcome> for Outcome {
    fn from(outcome: ItemOutcome) -> Self {
        match outcome {
            ItemOutcome::Refused => Self::Refused,
            ItemOutcome::Indeterminate => Self::Indeterminate,
            ItemOutcome::Lost => Self::Lost,
            ItemOutcome::Duplicated => Self::Duplicated,
            ItemOutcome::Altered => Self::Altered,
            ItemOutcome::Rejected => Self::Rejected,
            ItemOutcome::Unexpected => Self::Unexpected,
        }
    }
}

impl ItemOutcome {
    /// How many items had this outcome.
    pub fn count(self, mut counts: Counts) -> u64 {
        *self.count_mut(&mut counts)
    }

    pub(super) fn count_mut(self, counts: &mut Counts) -> &mut u64 {
        match self {
            Self::Refused => &mut counts.refused,
            Self::Indeterminate => &mut counts.indeterminate,
            Self::Lost => &mut counts.lost,
            Self::Duplicated => &mut counts.duplicated,
            Self::Altered => &mut counts.altered,
            Self::Rejected => &mut counts.rejected,
            Self::Unexpected => &mut counts.unexpected,
        }
    }
}

/// What a reader would know an item by.
pub(crate) fn content(item: Item) -> String {
    match item.body {
        Body::Log(log) => {
            let body = value::to_text(value::of(log.body.as_ref()));
            format!("{} {body}", log.severity_text).split_whitespace().collect::<Vec<_>>().join(" ")
        }
        Body::Span(span) => span.name,
        Body::Point(point) => point.metric.name.clone(),
    }
}

/// The line and content of the first of `ids` that are a user's own items, if any are.
pub fn name_samples(traffic: &dyn Traffic, ids: &RoaringBitmap) -> Option<String> {
    const NAMED: usize = 3;
    let name =
        |id| Some(format!("{}: {}", traffic.source_line(id)?, clip(&content(traffic.item(id)))));
    traffic.source_line(ids.max()?)?;
    Some(ids.iter().filter_map(name).take(NAMED).collect::<Vec<_>>().join("\n"))
}

/// Ids as `3, 10-19`, cut short after the first few ranges.
pub fn ranges(ids: &RoaringBitmap) -> String {
    const SHOWN: usize = 12;
    let mut rest = ids.iter();
    let mut shown: Vec<_> = std::iter::from_fn(|| rest.next_range())
        .take(SHOWN)
        .map(|range| match range.into_inner() {
            (first, last) if first == last => first.to_string(),
            (first, last) => format!("{first}-{last}"),
        })
        .collect();
    if rest.len() > 0 {
        shown.push(format!("and {} more", rest.len()));
    }
    shown.join(", ")
}

/// Shortens text for a report.
pub fn clip(text: &str) -> String {
    const LONGEST: usize = 600;
    match text.len() {
        ..=LONGEST => text.into(),
        bytes => format!("{}… ({bytes} bytes)", &text[..text.floor_char_boundary(LONGEST)]),
    }
}
