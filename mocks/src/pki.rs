//! Certificates made for one run.

use std::sync::Arc;

use byoo_contract::named_enum;
use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType, ExtendedKeyUsagePurpose, IsCa,
    KeyPair, KeyUsagePurpose,
};
use rustls::ServerConfig;
use rustls::pki_types::PrivatePkcs8KeyDer;
use rustls::server::danger::ClientCertVerifier;

/// Why a certificate could not be made or used.
#[derive(Debug, thiserror::Error)]
pub enum PkiError {
    /// Making a key or a certificate failed.
    #[error("cannot make a certificate: {0}")]
    Issue(#[from] rcgen::Error),
    /// TLS would not take it.
    #[error("cannot set up TLS: {0}")]
    Tls(#[from] rustls::Error),
}

named_enum! {
    /// What is wrong with a server's certificate.
    pub enum BadCertificate {
        /// It has run out.
        Expired = "expired",
        /// An unknown authority signed it.
        Untrusted = "untrusted",
    }
}

/// A certificate authority whose key never leaves memory.
pub struct Authority {
    issuer: CertifiedIssuer<'static, KeyPair>,
}

/// A certificate and its private key.
pub struct Identity {
    certificate: rcgen::Certificate,
    key: KeyPair,
}

impl Authority {
    /// Makes a new authority.
    pub fn new() -> Result<Self, PkiError> {
        // Verifiers look an issuer up by name, so each authority has its own.
        let name = format!("byoo test authority {}", uuid::Uuid::new_v4().simple());
        let mut params = CertificateParams::default();
        params.distinguished_name.push(DnType::CommonName, name);
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params.key_usages = vec![KeyUsagePurpose::KeyCertSign, KeyUsagePurpose::DigitalSignature];
        Ok(Self { issuer: CertifiedIssuer::self_signed(params, KeyPair::generate()?)? })
    }

    /// The authority's certificate, for `SSL_CERT_FILE` or a `caFile`.
    pub fn ca_pem(&self) -> String {
        self.issuer.pem()
    }

    /// Issues a server's certificate for these host names or IP addresses.
    pub fn server(&self, hosts: &[String]) -> Result<Identity, PkiError> {
        self.issue(CertificateParams::new(hosts)?, "server", ExtendedKeyUsagePurpose::ServerAuth)
    }

    /// Issues a server's certificate that a client which trusts this authority must refuse.
    pub fn bad_server(&self, hosts: &[String], flaw: BadCertificate) -> Result<Identity, PkiError> {
        match flaw {
            BadCertificate::Untrusted => Self::new()?.server(hosts),
            BadCertificate::Expired => {
                let mut params = CertificateParams::new(hosts)?;
                params.not_after = rcgen::date_time_ymd(2020, 1, 1);
                self.issue(params, "server", ExtendedKeyUsagePurpose::ServerAuth)
            }
        }
    }

    /// Issues a client's certificate.
    pub fn client(&self, name: &str) -> Result<Identity, PkiError> {
        self.issue(CertificateParams::default(), name, ExtendedKeyUsagePurpose::ClientAuth)
    }

    fn issue(
        &self,
        mut params: CertificateParams,
        name: &str,
        usage: ExtendedKeyUsagePurpose,
    ) -> Result<Identity, PkiError> {
        params.distinguished_name.push(DnType::CommonName, name);
        params.extended_key_usages = vec![usage];
        params.use_authority_key_identifier_extension = true;
        let key = KeyPair::generate()?;
        Ok(Identity { certificate: params.signed_by(&key, &self.issuer)?, key })
    }
}

impl Identity {
    /// The certificate as PEM text.
    pub fn certificate_pem(&self) -> String {
        self.certificate.pem()
    }

    /// The private key as PEM text.
    pub fn key_pem(&self) -> String {
        self.key.serialize_pem()
    }

    /// Serves HTTP/1.1 and HTTP/2 under this identity, asking for a client's certificate only
    /// if there is a verifier.
    pub fn server_config(
        &self,
        clients: Option<Arc<dyn ClientCertVerifier>>,
    ) -> Result<Arc<ServerConfig>, PkiError> {
        let provider = Arc::new(byoo_wire::transport::provider());
        let builder =
            ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions()?;
        let builder = match clients {
            Some(verifier) => builder.with_client_cert_verifier(verifier),
            None => builder.with_no_client_auth(),
        };
        let key = PrivatePkcs8KeyDer::from(self.key.serialize_der());
        let mut config =
            builder.with_single_cert(vec![self.certificate.der().clone()], key.into())?;
        config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
        // A resumed session would skip the certificates that a scenario has just changed.
        config.session_storage = Arc::new(rustls::server::NoServerSessionStorage {});
        config.send_tls13_tickets = 0;
        Ok(Arc::new(config))
    }
}
