//! Why a request got no reply.

use std::error::Error;
use std::io;

use rustls::{AlertDescription, CertificateError};

/// The step at which a connection failed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ConnectFailure {
    /// No connection was made.
    Unreachable,
    /// The server does not speak TLS.
    NotTls,
    /// Its certificate is expired, or from no trusted authority.
    Untrusted,
    /// Its certificate is for another name.
    WrongName,
    /// Its certificate has a form that this client cannot verify, though Go may.
    Unverifiable,
    /// It could not agree on a handshake, for lack of a cipher suite or of a client certificate.
    NoAgreement,
    /// It broke off the handshake for another reason.
    Alert,
    /// Its reply is not HTTP.
    NotHttp,
    /// The connection was made, and then lost.
    Closed,
}

impl ConnectFailure {
    /// Classifies an error of an HTTP or gRPC client.
    pub fn of(error: &(dyn Error + 'static)) -> Self {
        // `io::Error::source` skips the error that it wraps.
        let causes =
            std::iter::successors(Some(error), |&cause| match cause.downcast_ref::<io::Error>() {
                Some(wrapper) => wrapper.get_ref().map(|inner| inner as _),
                None => cause.source(),
            });
        let mut found = Self::Closed;
        for cause in causes {
            if let Some(tls) = cause.downcast_ref() {
                return Self::of_tls(tls);
            } else if cause.downcast_ref().is_some_and(hyper::Error::is_parse) {
                return Self::NotHttp;
            } else if cause.downcast_ref().is_some_and(reqwest::Error::is_connect)
                || cause.is::<tonic::ConnectError>()
            {
                found = Self::Unreachable;
            }
        }
        found
    }

    fn of_tls(error: &rustls::Error) -> Self {
        match error {
            rustls::Error::InvalidCertificate(flaw) => match flaw {
                CertificateError::NotValidForName
                | CertificateError::NotValidForNameContext { .. } => Self::WrongName,
                CertificateError::Other(_)
                | CertificateError::UnsupportedSignatureAlgorithmForPublicKeyContext { .. } => {
                    Self::Unverifiable
                }
                _ => Self::Untrusted,
            },
            rustls::Error::InvalidMessage(_) => Self::NotTls,
            rustls::Error::AlertReceived(
                AlertDescription::HandshakeFailure | AlertDescription::InsufficientSecurity,
            ) => Self::NoAgreement,
            _ => Self::Alert,
        }
    }
}
