//! Several accounts at one address, told apart by their paths and headers.

use std::io;
use std::sync::Arc;
use std::time::SystemTime;

use axum::Router;
use byoo_contract::SecretValue;
use http::request::Parts;
use rustls::ServerConfig;
use tower::ServiceExt;

use super::account::Account;
use super::intake::{Batch, Request};
use crate::gateway::{Admission, Site};

/// `later` gets the requests that it would take, and `first` the connections and all else.
pub(super) struct SharedSite {
    pub first: Arc<dyn Site>,
    pub later: Arc<Account>,
}

impl SharedSite {
    fn is_for_later(&self, parts: &Parts) -> bool {
        let request =
            Request { parts, host: None, base: &self.later.address.path, now: SystemTime::now() };
        let (intake, no_secret) = (&self.later.intake, SecretValue::Text(String::new()));
        intake.route(&request).is_ok() && intake.admits(&request, &Batch::default(), &no_secret)
    }
}

impl Site for SharedSite {
    fn router(self: Arc<Self>) -> Router {
        Router::new().fallback(async move |request: axum::extract::Request| {
            let (parts, body) = request.into_parts();
            let site =
                if self.is_for_later(&parts) { self.later.clone() } else { self.first.clone() };
            site.router().oneshot(http::Request::from_parts(parts, body)).await
        })
    }

    fn admit(&self, host: &str) -> Option<Admission> {
        self.first.admit(host)
    }

    fn tls(&self, admission: Admission) -> Option<Arc<ServerConfig>> {
        self.first.tls(admission)
    }

    fn handshake_failed(&self, admission: Admission, error: &io::Error) {
        self.first.handshake_failed(admission, error);
    }
}
