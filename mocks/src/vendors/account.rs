//! The state of one account, and how it takes connections.

use std::io;
use std::sync::Arc;
use std::time::{Instant, SystemTime};

use axum::Router;
use byoo_contract::{Provider, Signal};
use parking_lot::{Mutex, RwLock};
use rustls::ServerConfig;

use super::address::Address;
use super::credentials::Credentials;
use super::intake::Intake;
use super::schedule::{Arrival, Schedule};
use super::{BadCertificate, Effect, Exchange, Refusal, Sink, VendorError, VendorOptions, serve};
use crate::gateway::{Admission, Site};
use crate::pki::{Authority, PkiError};

pub(super) struct Account {
    pub provider: Provider,
    pub intake: Box<dyn Intake>,
    pub address: Address,
    pub credentials: Arc<Credentials>,
    pub faults: Schedule,
    pub exchanges: Mutex<Vec<Exchange>>,
    /// Read-locked from before the sink gets a request's records until its exchange is logged, so
    /// that a reader who has seen the records also finds the exchange.
    pub serving: RwLock<()>,
    pub sink: Arc<dyn Sink>,
    pub clock: Option<SystemTime>,
    only_signal: Option<Signal>,
    tls: Arc<ServerConfig>,
}

impl Account {
    pub fn new(
        options: VendorOptions,
        intake: Box<dyn Intake>,
        address: Address,
        authority: Arc<Authority>,
        sink: Arc<dyn Sink>,
    ) -> Result<Arc<Self>, VendorError> {
        let signals = super::providers::signals(&options);
        let configured = options.configured.as_ref();
        if let Some(secret) = options.secret.as_ref().filter(|_| configured.is_none()) {
            options.provider.secret_shape(signals).check(secret)?;
        }
        let only_signal = if let [only] = signals { Some(*only) } else { None };
        let credentials = Arc::new(Credentials::new(intake.as_ref(), options.secret, authority)?);
        let mut names = address.hosts.clone();
        names.extend(configured.and_then(|configured| configured.server_name.clone()));
        let identity = credentials.authority.server(&names)?;
        Ok(Arc::new(Self {
            provider: options.provider,
            tls: identity.server_config(credentials.client_verifier())?,
            intake,
            address,
            credentials,
            faults: Schedule::default(),
            exchanges: Mutex::default(),
            serving: RwLock::default(),
            sink,
            clock: options.clock,
            only_signal,
        }))
    }

    /// A connection or request to `host` at this moment. A request has a `signal`.
    pub fn arrival(&self, host: &str, signal: Option<Signal>) -> Arrival {
        let connection_signal = self.intake.signal_of(host).or(self.only_signal);
        Arrival { signal, connection_signal, now: Instant::now() }
    }

    pub fn log(&self, exchange: Exchange) {
        self.sink.exchanged(&exchange);
        self.exchanges.lock().push(exchange);
    }

    /// Logs a connection that ended before any request.
    fn log_failed_connection(&self, signal: Option<Signal>, fault: Option<Effect>, reason: String) {
        let refusal = Some(Refusal { reason, retryable: true });
        self.log(Exchange { refusal, ..Exchange::new(signal, fault) });
    }

    fn bad_tls(&self, defect: BadCertificate) -> Result<Arc<ServerConfig>, PkiError> {
        let identity = self.credentials.authority.bad_server(&self.address.hosts, defect)?;
        identity.server_config(self.credentials.client_verifier())
    }
}

impl Site for Account {
    fn router(self: Arc<Self>) -> Router {
        Router::new().fallback(serve::handle).with_state(self)
    }

    fn admit(&self, host: &str) -> Option<Admission> {
        let arrival = self.arrival(host, None);
        match self.faults.on_connection(arrival, !self.intake.has_housekeeping()) {
            Some(Effect::Certificate(defect)) => Some(Admission { bad_certificate: Some(defect) }),
            Some(effect) => {
                let reason = "connection refused".into();
                self.log_failed_connection(arrival.connection_signal, Some(effect), reason);
                None
            }
            None => Some(Admission::default()),
        }
    }

    fn tls(&self, admission: Admission) -> Option<Arc<ServerConfig>> {
        match admission.bad_certificate {
            Some(defect) => self.bad_tls(defect).ok(),
            None => Some(self.tls.clone()),
        }
    }

    fn handshake_failed(&self, admission: Admission, error: &io::Error) {
        let fault = admission.bad_certificate.map(Effect::Certificate);
        self.log_failed_connection(
            self.only_signal,
            fault,
            format!("TLS handshake failed: {error}"),
        );
    }
}
