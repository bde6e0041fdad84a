//! The state of one account, and how it takes connections.

use std::io;
use std::sync::Arc;
use std::time::{Instant, SystemTime};

use axum::Router;
use byoo_contract::{Provider, Signal};
use parking_lot::{Mutex, RwLock};
use rustls::ServerConfig;

use super::address::Address;
use super::intake::Intake;
use super::keyring::Keyring;
use super::schedule::{Arrival, Schedule};
use super::{BadCertificate, Effect, Exchange, Refusal, Sink, VendorError, VendorOptions, serve};
use crate::gateway::{Admission, Site};
use crate::pki::{Authority, PkiError};

pub(super) struct Account {
    pub provider: Provider,
    pub intake: Box<dyn Intake>,
    pub address: Address,
    pub keyring: Arc<Keyring>,
    pub faults: Schedule,
    pub exchanges: Mutex<Vec<Exchange>>,
    /// Shared from before the sink hears of a request until that request is logged, so that
    /// whoever has seen its records can wait for its exchange.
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
        if let Some(secret) = &options.secret {
            options.provider.secret_shape(signals).check(secret)?;
        }
        let only_signal = if let [only] = signals { Some(*only) } else { None };
        let keyring = Arc::new(Keyring::new(intake.as_ref(), options.secret, authority)?);
        let identity = keyring.authority.server(&address.hosts)?;
        Ok(Arc::new(Self {
            provider: options.provider,
            tls: identity.server_config(keyring.client_verifier())?,
            intake,
            address,
            keyring,
            faults: Schedule::default(),
            exchanges: Mutex::default(),
            serving: RwLock::default(),
            sink,
            clock: options.clock,
            only_signal,
        }))
    }

    /// Something that comes to `host` now, with `signal` if it is a request.
    pub fn arrival(&self, host: &str, signal: Option<Signal>) -> Arrival {
        let connection_signal = self.intake.signal_of(host).or(self.only_signal);
        Arrival { signal, connection_signal, now: Instant::now() }
    }

    pub fn log(&self, exchange: Exchange) {
        self.sink.exchanged(&exchange);
        self.exchanges.lock().push(exchange);
    }

    /// Logs a connection that ended before any request.
    fn turned_away(&self, signal: Option<Signal>, fault: Option<Effect>, reason: String) {
        let refusal = Some(Refusal { reason, retryable: true });
        self.log(Exchange { refusal, ..Exchange::new(signal, fault) });
    }

    fn flawed_tls(&self, flaw: BadCertificate) -> Result<Arc<ServerConfig>, PkiError> {
        let identity = self.keyring.authority.bad_server(&self.address.hosts, flaw)?;
        identity.server_config(self.keyring.client_verifier())
    }
}

impl Site for Account {
    fn router(self: Arc<Self>) -> Router {
        Router::new().fallback(serve::handle).with_state(self)
    }

    fn admit(&self, host: &str) -> Option<Admission> {
        let arrival = self.arrival(host, None);
        match self.faults.on_connection(arrival, !self.intake.has_housekeeping()) {
            Some(Effect::Certificate(flaw)) => Some(Admission { bad_certificate: Some(flaw) }),
            Some(effect) => {
                let reason = "connection refused".into();
                self.turned_away(arrival.connection_signal, Some(effect), reason);
                None
            }
            None => Some(Admission::default()),
        }
    }

    fn tls(&self, admission: Admission) -> Option<Arc<ServerConfig>> {
        match admission.bad_certificate {
            Some(flaw) => self.flawed_tls(flaw).ok(),
            None => Some(self.tls.clone()),
        }
    }

    fn handshake_failed(&self, admission: Admission, error: &io::Error) {
        let fault = admission.bad_certificate.map(Effect::Certificate);
        self.turned_away(self.only_signal, fault, format!("TLS handshake failed: {error}"));
    }
}
