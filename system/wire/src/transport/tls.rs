//! Whom a client trusts, and the certificate that it presents.

use std::fmt;
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, Error, InconsistentKeys, RootCertStore,
    SignatureScheme,
};
use x509_cert::der::Decode;
use x509_cert::der::oid::db::rfc5280::{ANY_EXTENDED_KEY_USAGE, ID_KP_SERVER_AUTH};
use x509_cert::ext::pkix::ExtendedKeyUsage;
use x509_cert::{Certificate, TbsCertificate};

use super::error::TransportError;
use super::p521;
use super::provider::provider;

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

impl Identity {
    /// rustls's own loader would parse the certificate, and refuse one of version 1.
    fn load(&self) -> Result<CertifiedKey, TransportError> {
        let chain = certificates(&self.certificate_pem, "client certificate")?;
        let der = PrivateKeyDer::from_pem_slice(without_bom(&self.key_pem));
        let der = der.map_err(|_| TransportError::Pem("client key"))?;
        let key = p521::signing_key(&der)
            .map_or_else(|| provider().key_provider.load_private_key(der), Ok)?;
        let holds = |public: &[u8]| chain[0].windows(public.len()).any(|part| part == public);
        if key.public_key().is_some_and(|public| !holds(&public)) {
            return Err(Error::from(InconsistentKeys::KeyMismatch).into());
        }
        Ok(CertifiedKey::new(chain, key))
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
        roots.add_parsable_certificates(authorities.iter().cloned());
        let name = self.server_name.clone().map(ServerName::try_from).transpose();
        let builder = ClientConfig::builder_with_provider(Arc::new(p521::add_to(provider())))
            .with_safe_default_protocol_versions()?;
        let verifier = Verifier {
            trusted: (!self.skip_verify).then_some(roots),
            authorities,
            name: name.map_err(|_| TransportError::Endpoint)?,
            algorithms: builder.crypto_provider().signature_verification_algorithms,
        };
        let builder = builder.dangerous().with_custom_certificate_verifier(Arc::new(verifier));
        let mut config = match &self.identity {
            None => builder.with_no_client_auth(),
            Some(identity) => builder
                .with_client_cert_resolver(Arc::new(SingleCertAndKey::from(identity.load()?))),
        };
        config.alpn_protocols = protocols.iter().map(|protocol| protocol.to_vec()).collect();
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

/// rustls's own checks, with what Go adds: another name to expect, no check at all, or trust in a
/// server's own certificate.
#[derive(Debug)]
struct Verifier {
    trusted: Option<RootCertStore>,
    authorities: Vec<CertificateDer<'static>>,
    name: Option<ServerName<'static>>,
    algorithms: WebPkiSupportedAlgorithms,
}

impl Verifier {
    /// Whether a trusted authority has the name of this certificate's issuer.
    fn issued(&self, leaf: &TbsCertificate) -> bool {
        let mut all = self.authorities.iter().filter_map(|der| Certificate::from_der(der).ok());
        all.any(|authority| authority.tbs_certificate().subject() == leaf.issuer())
    }
}

/// Checks a certificate that is itself trusted. It needs no issuer, and may be an authority's.
fn check_alone(leaf: &TbsCertificate, now: UnixTime) -> Result<(), CertificateError> {
    let (validity, now) = (leaf.validity(), now.as_secs());
    let usage = leaf.get_extension().map_err(|_| CertificateError::BadEncoding)?;
    let serves = |(_, ExtendedKeyUsage(purposes))| {
        purposes.contains(&ID_KP_SERVER_AUTH) || purposes.contains(&ANY_EXTENDED_KEY_USAGE)
    };
    if now < validity.not_before.to_unix_duration().as_secs() {
        Err(CertificateError::NotValidYet)
    } else if now > validity.not_after.to_unix_duration().as_secs() {
        Err(CertificateError::Expired)
    } else if usage.is_none_or(serves) {
        Ok(())
    } else {
        Err(CertificateError::InvalidPurpose)
    }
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
            let parsed =
                ParsedCertificate::try_from(leaf).map_err(|_| CertificateError::BadEncoding)?;
            let fields = Certificate::from_der(leaf).ok();
            match fields.as_ref().map(Certificate::tbs_certificate) {
                Some(fields) if self.authorities.contains(leaf) => check_alone(fields, now)?,
                Some(fields) if fields.subject() == fields.issuer() && !self.issued(fields) => {
                    return Err(CertificateError::UnknownIssuer.into());
                }
                _ => verify_server_cert_signed_by_trust_anchor(
                    &parsed,
                    roots,
                    intermediates,
                    now,
                    self.algorithms.all,
                )?,
            }
            verify_server_name(&parsed, self.name.as_ref().unwrap_or(host))?;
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

#[cfg(test)]
mod tests {
    use rcgen::{BasicConstraints, CertificateParams, ExtendedKeyUsagePurpose, IsCa, KeyPair};

    use super::*;

    /// As `openssl req -x509` makes it.
    fn self_signed(edit: fn(&mut CertificateParams)) -> CertificateDer<'static> {
        let mut params = CertificateParams::new(["a.test".into()]).unwrap();
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        edit(&mut params);
        params.self_signed(&KeyPair::generate().unwrap()).unwrap().into()
    }

    fn accepts(trusted: &CertificateDer<'static>, shown: &CertificateDer<'_>, host: &str) -> bool {
        let mut roots = RootCertStore::empty();
        roots.add(trusted.clone()).unwrap();
        let verifier = Verifier {
            trusted: Some(roots),
            authorities: vec![trusted.clone()],
            name: None,
            algorithms: provider().signature_verification_algorithms,
        };
        verifier
            .verify_server_cert(shown, &[], &host.try_into().unwrap(), &[], UnixTime::now())
            .is_ok()
    }

    #[test]
    fn a_trusted_certificate_serves_only_its_own_name_time_and_purpose() {
        let sound = self_signed(|_| {});
        assert!(accepts(&sound, &sound, "a.test"));
        assert!(!accepts(&sound, &sound, "b.test"));
        assert!(!accepts(&sound, &self_signed(|_| {}), "a.test"));
        for flawed in [
            self_signed(|params| params.not_after = rcgen::date_time_ymd(2001, 1, 1)),
            self_signed(|params| params.not_before = rcgen::date_time_ymd(4001, 1, 1)),
            self_signed(|params| {
                params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ClientAuth];
            }),
        ] {
            assert!(!accepts(&flawed, &flawed, "a.test"));
        }
    }
}
