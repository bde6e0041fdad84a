//! The load under which a case is measured.

use std::num::NonZeroU32;

use byoo_input::{Located, Span};
use byoo_scenario::{Case, Check};

/// Changes to the load that a case's file asks for.
#[derive(Debug, Clone, Copy, Default)]
pub struct Load {
    /// Items of each signal that the case generates.
    pub items: Option<NonZeroU32>,
    /// Items per second.
    pub rate: Option<Rate>,
}

/// How fast items are offered.
#[derive(Debug, Clone, Copy)]
pub enum Rate {
    /// On a schedule, whatever the subject does.
    PerSecond(NonZeroU32),
    /// As fast as they are delivered.
    Highest,
}

impl Load {
    /// `case` with this load, and measured whether or not it asks to be.
    pub fn applied_to(self, case: &Case) -> Case {
        let mut case = case.clone();
        let send = &mut case.scenario.workload.send;
        // A count, or no schedule, makes a soak an ordinary case.
        if send.lasts.is_some()
            && (self.items.is_some() || matches!(self.rate, Some(Rate::Highest)))
        {
            let count = send.counts().next();
            (send.items, send.lasts) = (count, None);
        }
        if let Some(items) = self.items {
            let counts = [&mut send.logs, &mut send.spans, &mut send.points, &mut send.items];
            counts.into_iter().flatten().for_each(|count| count.value = items.get());
        }
        match self.rate {
            Some(Rate::PerSecond(rate)) => send.rate = Some(rate),
            Some(Rate::Highest) => send.rate = None,
            None => {}
        }
        if !case.scenario.expect.iter().any(|check| matches!(check.value, Check::Performance(_))) {
            let check = Check::Performance(Box::default());
            case.scenario.expect.push(Located { value: check, span: Span::default() });
        }
        case
    }
}
