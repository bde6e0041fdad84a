//! The cryptography behind TLS.

/// Makes ring the process's TLS provider. Any call after the first does nothing.
pub fn install_crypto_provider() {
    provider().install_default().ok();
}

/// The cryptography that every client and server here starts from.
#[expect(deprecated, reason = "ring has no post-quantum key exchange, but needs only a C compiler")]
pub fn provider() -> rustls::crypto::CryptoProvider {
    rustls::crypto::ring::default_provider()
}
