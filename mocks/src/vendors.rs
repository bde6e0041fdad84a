//! Strict mocks of the nine providers' intakes.
//!
//! A [`Vendor`] is one tenant's account at one provider: an endpoint, a credential, and the
//! provider's own rules for what it takes and how it refuses. Whatever it decodes goes to a
//! [`Sink`].

mod account;
mod address;
mod configured;
mod credentials;
mod decode;
mod exchange;
mod fault;
mod intake;
mod providers;
mod record;
mod reply;
mod schedule;
mod serve;
mod shared;

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::SystemTime;

use byoo_contract::{Provider, SecretError, SecretValue, Signal, named_enum};
use bytes::Bytes;
pub use configured::Configured;
pub use exchange::Exchange;
pub use fault::{BadCertificate, Effect, Fault};
pub use providers::GrafanaLimit;
pub use record::{Native, NativeKind, OtlpRequest, Record, Refusal, Sink};
pub use schedule::FaultHandle;
use tokio::net::TcpListener;

use self::account::Account;
use self::address::Address;
use self::intake::Batch;
use self::shared::SharedSite;
use crate::gateway::{Gateway, Listener, Site};
use crate::pki::{Authority, PkiError};

/// Which account to open.
#[derive(Debug, Clone)]
pub struct VendorOptions {
    /// Whose intake to imitate.
    pub provider: Provider,
    /// Goes into the host name, so that two accounts can share a gateway.
    pub name: String,
    /// The signals that the tenant registers. Empty means all that the provider takes. Another
    /// signal that arrives is stored all the same, as it would be by the vendor.
    pub signals: Vec<Signal>,
    /// Which form of credential to issue, where the provider has several.
    pub variant: Variant,
    /// A credential to accept in place of a new one.
    pub secret: Option<SecretValue>,
    /// An endpoint to answer at in place of one made from `name`.
    pub endpoint: Option<String>,
    /// The time that age limits go by, in place of the present.
    pub clock: Option<SystemTime>,
    /// How a user's config calls it, where that is not as the provider would have it.
    pub configured: Option<Configured>,
}

impl Default for VendorOptions {
    fn default() -> Self {
        Self {
            provider: Provider::OtelCollector,
            name: "tenant".into(),
            signals: Vec::new(),
            variant: Variant::default(),
            secret: None,
            endpoint: None,
            clock: None,
            configured: None,
        }
    }
}

named_enum! {
    /// A form of credential. A provider that lacks the form issues its usual one.
    #[derive(Default)]
    pub enum Variant {
        /// The provider's usual one. For remote write and KRATOS, a client certificate.
        #[default]
        Usual = "usual",
        /// A SERVICENOW token that starts with `otel_`.
        OtelToken = "otel-token",
        /// A private authority and no client certificate, for remote write.
        CaOnly = "ca-only",
        /// A client certificate and a private authority, for remote write and KRATOS traces.
        CertificateAndCa = "certificate-and-ca",
    }
}

/// Why an account could not be opened.
#[derive(Debug, thiserror::Error)]
pub enum VendorError {
    /// The given endpoint is of no use.
    #[error("`{0}` is not an endpoint with a host name")]
    Endpoint(String),
    /// The given secret does not fit the provider.
    #[error(transparent)]
    Secret(#[from] SecretError),
    /// Something else on the gateway has this host and port.
    #[error("the gateway already answers for {0}")]
    Taken(String),
    /// A certificate could not be made.
    #[error(transparent)]
    Pki(#[from] PkiError),
    /// The address could not be listened on.
    #[error("cannot listen on {address}: {source}")]
    Listen {
        /// That address.
        address: SocketAddr,
        /// The system's reason.
        source: std::io::Error,
    },
}

/// One account at a mock provider.
pub struct Vendor {
    account: Arc<Account>,
    endpoint: String,
    listener: Option<Listener>,
}

impl Vendor {
    /// Opens an account under production-shaped host names that `gateway` answers for.
    pub fn open(
        options: VendorOptions,
        gateway: &Gateway,
        sink: Arc<dyn Sink>,
    ) -> Result<Self, VendorError> {
        let intake = providers::intake(&options);
        let endpoint = options.endpoint.clone();
        let endpoint = endpoint.unwrap_or_else(|| intake.endpoint(&address::label(&options.name)));
        let mut address = Address::parse(&endpoint, intake.host_prefixes())?;
        let taken =
            address.hosts.iter().find_map(|host| Some((host, gateway.site(host, address.port)?)));
        let first = match taken {
            Some((host, _)) if options.configured.is_none() => {
                return Err(VendorError::Taken(format!("{host}:{}", address.port)));
            }
            taken => taken.map(|(_, site)| site),
        };
        // A config may set the `Host` header too.
        address.checks_host = options.configured.is_none();
        let account = Account::new(options, intake, address, gateway.authority().clone(), sink)?;
        let site: Arc<dyn Site> = match first {
            Some(first) => Arc::new(SharedSite { first, later: account.clone() }),
            None => account.clone(),
        };
        for host in &account.address.hosts {
            gateway.add(host, account.address.port, site.clone());
        }
        Ok(Self { account, endpoint, listener: None })
    }

    /// Opens an account on a socket of its own, for all the provider's hosts at once. It speaks
    /// TLS, under `authority`, to clients that start it, and demands it only if the credential
    /// is a certificate.
    pub async fn listen(
        options: VendorOptions,
        address: SocketAddr,
        authority: Arc<Authority>,
        sink: Arc<dyn Sink>,
    ) -> Result<Self, VendorError> {
        let failed = |source| VendorError::Listen { address, source };
        let socket = TcpListener::bind(address).await.map_err(failed)?;
        let bound = socket.local_addr().map_err(failed)?;
        let intake = providers::intake(&options);
        let usual = options.endpoint.clone().unwrap_or_else(|| intake.endpoint("tenant"));
        let address = Address::parse(&usual, intake.host_prefixes())?.on_socket(bound);
        let account = Account::new(options, intake, address, authority, sink)?;
        let scheme = if account.credentials.is_tls() { "https" } else { "http" };
        let endpoint = format!("{scheme}://{bound}{}", account.address.path);
        let listener = Listener::of_site(socket, "", account.clone());
        Ok(Self { account, endpoint, listener: Some(listener.map_err(failed)?) })
    }

    /// Whose intake this is.
    pub fn provider(&self) -> Provider {
        self.account.provider
    }

    /// What the tenant registers as the endpoint.
    pub fn endpoint(&self) -> &str {
        &self.endpoint
    }

    /// Where it listens, if it has a socket of its own.
    pub fn socket(&self) -> Option<SocketAddr> {
        self.listener.as_ref().map(Listener::address)
    }

    /// The newest credential.
    pub fn secret(&self) -> SecretValue {
        self.account.credentials.newest()
    }

    /// A credential of the right shape that does not work.
    pub fn wrong_secret(&self) -> SecretValue {
        self.account.credentials.wrong()
    }

    /// Issues a new credential. Older ones work until they are revoked.
    pub fn rotate_secret(&self) -> Result<SecretValue, VendorError> {
        Ok(self.account.credentials.rotate(self.account.intake.as_ref())?)
    }

    /// Refuses `secret` from now on.
    pub fn revoke(&self, secret: &SecretValue) {
        self.account.credentials.revoke(secret);
    }

    /// Adds a fault. Only requests that carry telemetry count towards it or suffer from it.
    pub fn inject(&self, fault: Fault) -> FaultHandle {
        self.account.faults.add(fault)
    }

    /// Every exchange so far, oldest first.
    pub fn exchanges(&self) -> Vec<Exchange> {
        let _no_request_in_flight = self.account.serving.write();
        self.account.exchanges.lock().clone()
    }
}

/// Whether `provider`'s protocol has a sender try again after `status`.
pub fn is_retryable(provider: Provider, status: u16) -> bool {
    providers::intake(&VendorOptions { provider, ..VendorOptions::default() }).is_retryable(status)
}

/// Gives `sink` what `provider` would store of one request to an endpoint with the path `base`. It
/// needs no socket, and checks neither the credential nor the order of samples.
pub fn store_in(
    provider: Provider,
    signal: Signal,
    base: &str,
    request: http::Request<Bytes>,
    sink: &dyn Sink,
) {
    let options = VendorOptions { provider, signals: vec![signal], ..VendorOptions::default() };
    let (intake, (parts, body)) = (providers::intake(&options), request.into_parts());
    let request = intake::Request { parts: &parts, host: None, base, now: SystemTime::now() };
    let Ok(route) = intake.route(&request) else { return };
    match decode::decode(&*intake, &request, &route, &body).batch {
        Batch { violation: Some(_), .. } => {}
        Batch { undecoded: Some(request), .. } => sink.stored_otlp(&request),
        batch => sink.stored(batch.kept().cloned().collect()),
    }
}
