//! The workload's own Prometheus page.

use std::sync::Arc;

use axum::Router;
use axum::routing::get;
use byoo_ledger::{Changes, ExposedTracker};
use byoo_mocks::workloads::{EXPOSED_HOST, EXPOSED_PORT, Exposed};

use super::Stage;
use super::traffic::now_seconds;
use crate::scenario::Exposes;

impl Stage<'_> {
    /// Has the gateway answer for the page, if the workload has one.
    pub(super) fn expose(&self, changes: &Changes) -> Option<Arc<ExposedTracker>> {
        let &Exposes { series, pages } = self.case.scenario.workload.exposes.as_deref()?;
        let exposed = Exposed::new(series, pages, self.seed, now_seconds());
        let book = Arc::new(ExposedTracker::new(exposed, changes, self.ledger.progress().clone()));
        self.ledger.add_tracker(book.clone());
        let pages = book.clone();
        let router = Router::new().route("/metrics", get(async move || pages.next_page()));
        self.gateway.route(EXPOSED_HOST, EXPOSED_PORT, router);
        Some(book)
    }
}
