//! Whom a client trusts, and the certificate that it presents.

use std::fmt;
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};

use super::{TransportError, provider};

/// A client's TLS settings.
#[derive(Debug, Clone, Default)]
pub struct Tls {
    /// The only authorities to trust. Without any, the system's, or those in `SSL_CERT_FILE`.
    pub roots_pem: Option<Vec<u8>>,
    /// Without `roots_pem`, trusts no authority at all.
    pub no_system_roots: bool,
    /// The certificate to present.
    pub identity: Option<Identity>,
    /// The name that the server's certificate must hold, if not the host's.
    pub server_name: Option<String>,
    /// Accepts any certificate.
    pub skip_verify: bool,
}

/// A client certificate and its key.
#[derive(Clone)]
pub struct Identity {
    /// The certificate, then any intermediates.
    pub certificate_pem: Vec<u8>,
    /// The private key.
    pub key_pem: Vec<u8>,
}

impl fmt::Debug for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Identity").finish_non_exhaustive()
    }
}

impl Tls {
    /// The settings as rustls takes them, offering these application protocols.
    pub fn client_config(&self, protocols: &[&[u8]]) -> Result<ClientConfig, TransportError> {
        let mut roots = RootCertStore::empty();
        let authorities = match &self.roots_pem {
            Some(pem) => certificates(pem, "CA certificate")?,
            None if self.skip_verify || self.no_system_roots => Vec::new(),
            None => rustls_native_certs::load_native_certs().certs,
        };
        roots.add_parsable_certificates(authorities);
        let name = self.server_name.clone().map(ServerName::try_from).transpose();
        let builder = ClientConfig::builder_with_provider(Arc::new(provider()))
            .with_safe_default_protocol_versions()?;
        let verifier = Verifier {
            trusted: (!self.skip_verify).then_some(roots),
            name: name.map_err(|_| TransportError::Endpoint)?,
            algorithms: builder.crypto_provider().signature_verification_algorithms,
        };
        let builder = builder.dangerous().with_custom_certificate_verifier(Arc::new(verifier));
        let mut config = match &self.identity {
            None => builder.with_no_client_auth(),
            Some(Identity { certificate_pem, key_pem }) => builder.with_client_auth_cert(
                certificates(certificate_pem, "client certificate")?,
                PrivateKeyDer::from_pem_slice(without_bom(key_pem))
                    .map_err(|_| TransportError::Pem("client key"))?,
            )?,
        };
        config.alpn_protocols = protocols.iter().map(|it| it.to_vec()).collect();
        Ok(config)
    }
}

fn without_bom(pem: &[u8]) -> &[u8] {
    pem.strip_prefix("\u{feff}".as_bytes()).unwrap_or(pem)
}

fn certificates(
    pem: &[u8],
    what: &'static str,
) -> Result<Vec<CertificateDer<'static>>, TransportError> {
    let all: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(without_bom(pem)).collect();
    all.ok().filter(|all| !all.is_empty()).ok_or(TransportError::Pem(what))
}

/// rustls's own checks, with Go's two settings: another name to expect, or no check at all.
#[derive(Debug)]
struct Verifier {
    trusted: Option<RootCertStore>,
    name: Option<ServerName<'static>>,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        leaf: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        host: &ServerName<'_>,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        if let Some(roots) = &self.trusted {
            let leaf = ParsedCertificate::try_from(leaf)?;
            let algorithms = self.algorithms.all;
            verify_server_cert_signed_by_trust_anchor(
                &leaf,
                roots,
                intermediates,
                now,
                algorithms,
            )?;
            verify_server_name(&leaf, self.name.as_ref().unwrap_or(host))?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
