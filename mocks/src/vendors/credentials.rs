//! An account's credentials, and the check of client certificates against them.

use std::collections::BTreeMap;
use std::sync::Arc;

use byoo_contract::SecretValue;
use parking_lot::RwLock;
use rustls::client::danger::HandshakeSignatureValid;
use rustls::crypto::{self, WebPkiSupportedAlgorithms};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, UnixTime};
use rustls::server::danger::{ClientCertVerified, ClientCertVerifier};
use rustls::{CertificateError, DigitallySignedStruct, DistinguishedName, SignatureScheme};

use super::intake::{Certificates, Intake};
use crate::pki::{Authority, PkiError};

pub(super) struct Credentials {
    certificates: Certificates,
    /// Signs the server's and the clients' certificates.
    pub authority: Arc<Authority>,
    /// Oldest first, and never empty.
    keys: RwLock<Vec<Credential>>,
    wrong: SecretValue,
    algorithms: WebPkiSupportedAlgorithms,
}

struct Credential {
    secret: SecretValue,
    certificate: Option<CertificateDer<'static>>,
    revoked: bool,
}

impl Credential {
    fn new(secret: SecretValue) -> Self {
        let pem = secret.field("clientCert");
        let certificate = pem.and_then(|pem| CertificateDer::from_pem_slice(pem.as_bytes()).ok());
        Self { secret, certificate, revoked: false }
    }
}

impl Credentials {
    pub fn new(
        intake: &dyn Intake,
        given: Option<SecretValue>,
        public: Arc<Authority>,
    ) -> Result<Self, PkiError> {
        let mut certificates = intake.certificates();
        if let Some(given) = &given {
            // The key of a tenant's own `caFile` is not ours to sign with.
            let client = given.field("clientCert").is_some();
            certificates = Certificates { client, private_authority: false };
        }
        let private = certificates.private_authority;
        let authority = if private { Arc::new(Authority::new()?) } else { public };
        let secret = given.map_or_else(|| issue(intake, certificates, &authority), Ok)?;
        let wrong = if private && !certificates.client {
            issue(intake, certificates, &Authority::new()?)?
        } else {
            issue(intake, certificates, &authority)?
        };
        let algorithms = byoo_wire::transport::provider().signature_verification_algorithms;
        let keys = RwLock::new(vec![Credential::new(secret)]);
        Ok(Self { certificates, authority, keys, wrong, algorithms })
    }

    /// Whether the credential means nothing without TLS.
    pub fn is_tls(&self) -> bool {
        self.certificates.client || self.certificates.private_authority
    }

    pub fn client_verifier(self: &Arc<Self>) -> Option<Arc<dyn ClientCertVerifier>> {
        self.certificates.client.then(|| self.clone() as _)
    }

    pub fn newest(&self) -> SecretValue {
        self.keys.read().last().expect("there is always a credential").secret.clone()
    }

    pub fn wrong(&self) -> SecretValue {
        self.wrong.clone()
    }

    pub fn rotate(&self, intake: &dyn Intake) -> Result<SecretValue, PkiError> {
        let secret = issue(intake, self.certificates, &self.authority)?;
        self.keys.write().push(Credential::new(secret.clone()));
        Ok(secret)
    }

    pub fn revoke(&self, secret: &SecretValue) {
        // A lone `caFile` rotates to itself, and its newer copy stays valid.
        if let Some(key) =
            self.keys.write().iter_mut().find(|key| !key.revoked && key.secret == *secret)
        {
            key.revoked = true;
        }
    }

    /// Whether one valid credential has this certificate and also passes `shown`.
    pub fn admits(
        &self,
        certificate: Option<&CertificateDer<'static>>,
        shown: impl Fn(&SecretValue) -> bool,
    ) -> bool {
        let certified = |key: &Credential| {
            !self.certificates.client
                || certificate.is_some() && key.certificate.as_ref() == certificate
        };
        self.keys.read().iter().any(|key| !key.revoked && certified(key) && shown(&key.secret))
    }
}

fn issue(
    intake: &dyn Intake,
    certificates: Certificates,
    authority: &Authority,
) -> Result<SecretValue, PkiError> {
    let mut fields: BTreeMap<_, _> = match intake.issue() {
        SecretValue::Fields(fields) => fields,
        text @ SecretValue::Text(_) => return Ok(text),
    };
    if certificates.client {
        let identity = authority.client("tenant")?;
        fields.insert("clientCert".into(), identity.certificate_pem());
        fields.insert("clientKey".into(), identity.key_pem());
    }
    if certificates.private_authority {
        fields.insert("caFile".into(), authority.ca_pem());
    }
    Ok(SecretValue::Fields(fields))
}

impl std::fmt::Debug for Credentials {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Credentials").finish_non_exhaustive()
    }
}

/// Accepts the certificates of this account alone. A revoked one is refused over HTTP, so that
/// open and new connections are treated alike.
impl ClientCertVerifier for Credentials {
    fn root_hint_subjects(&self) -> &[DistinguishedName] {
        &[]
    }

    fn verify_client_cert(
        &self,
        end_entity: &CertificateDer<'_>,
        _intermediates: &[CertificateDer<'_>],
        _now: UnixTime,
    ) -> Result<ClientCertVerified, rustls::Error> {
        if self.keys.read().iter().any(|key| key.certificate.as_ref() == Some(end_entity)) {
            return Ok(ClientCertVerified::assertion());
        }
        Err(CertificateError::UnknownIssuer.into())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
