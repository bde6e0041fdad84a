//! The curve P-521, which Go's TLS has and ring lacks.

use std::sync::{Arc, LazyLock};

use p521::ecdh::EphemeralSecret;
use p521::ecdsa::signature::Signer as _;
use p521::ecdsa::signature::hazmat::PrehashVerifier;
use p521::ecdsa::{self, Signature, VerifyingKey};
use p521::elliptic_curve::Generate;
use p521::pkcs8::DecodePrivateKey;
use p521::{PublicKey, Sec1Point, SecretKey};
use rustls::crypto::{
    ActiveKeyExchange, CryptoProvider, SharedSecret, SupportedKxGroup, WebPkiSupportedAlgorithms,
};
use rustls::pki_types::{
    AlgorithmIdentifier, InvalidSignature, PrivateKeyDer, SignatureVerificationAlgorithm,
    SubjectPublicKeyInfoDer, alg_id,
};
use rustls::sign::{Signer, SigningKey, public_key_to_spki};
use rustls::{Error, NamedGroup, PeerMisbehaved, SignatureAlgorithm, SignatureScheme};
use sha2::{Digest, Sha256, Sha384, Sha512};

const SCHEME: SignatureScheme = SignatureScheme::ECDSA_NISTP521_SHA512;

/// `provider` with the curve as its last choice, for signatures and for key exchange.
pub fn add_to(mut provider: CryptoProvider) -> CryptoProvider {
    // rustls wants these tables to live for ever, so they are made once.
    static ALGORITHMS: LazyLock<WebPkiSupportedAlgorithms> = LazyLock::new(|| {
        let usual = super::provider::provider().signature_verification_algorithms;
        let all: [&dyn SignatureVerificationAlgorithm; 3] =
            [&Ecdsa::Sha256, &Ecdsa::Sha384, &Ecdsa::Sha512];
        // Under TLS 1.2 a scheme names only the hash. TLS 1.3 uses the first of each list alone.
        let with_curve = |&(scheme, algorithms): &(_, &'static [_])| {
            let added: &[_] = match scheme {
                SignatureScheme::ECDSA_NISTP256_SHA256 => &all[..1],
                SignatureScheme::ECDSA_NISTP384_SHA384 => &all[1..2],
                _ => &[],
            };
            (scheme, &*[algorithms, added].concat().leak())
        };
        let mapping =
            usual.mapping.iter().map(with_curve).chain([(SCHEME, &*all[2..].to_vec().leak())]);
        WebPkiSupportedAlgorithms {
            all: [usual.all, &all].concat().leak(),
            mapping: mapping.collect::<Vec<_>>().leak(),
        }
    });
    provider.signature_verification_algorithms = *ALGORITHMS;
    provider.kx_groups.push(&Group);
    provider
}

/// `der` as a key to sign with, if it is on this curve.
pub fn signing_key(der: &PrivateKeyDer<'_>) -> Option<Arc<dyn SigningKey>> {
    let der = der.secret_der();
    let key = SecretKey::from_pkcs8_der(der).ok().or_else(|| SecretKey::from_sec1_der(der).ok())?;
    Some(Arc::new(Key(key)))
}

/// Verifies signatures over one hash. `openssl` uses SHA-256 whatever the curve.
#[derive(Debug)]
enum Ecdsa {
    Sha256,
    Sha384,
    Sha512,
}

impl SignatureVerificationAlgorithm for Ecdsa {
    fn verify_signature(
        &self,
        key: &[u8],
        message: &[u8],
        signature: &[u8],
    ) -> Result<(), InvalidSignature> {
        let hash = match self {
            Self::Sha256 => Sha256::digest(message).to_vec(),
            Self::Sha384 => Sha384::digest(message).to_vec(),
            Self::Sha512 => Sha512::digest(message).to_vec(),
        };
        // The library refuses a hash that is much shorter than the curve. Zeros keep its value.
        let hash = [vec![0; 64 - hash.len()], hash].concat();
        let verify = || {
            VerifyingKey::from_sec1_bytes(key)?
                .verify_prehash(&hash, &Signature::from_der(signature)?)
        };
        verify().map_err(|_| InvalidSignature)
    }

    fn public_key_alg_id(&self) -> AlgorithmIdentifier {
        alg_id::ECDSA_P521
    }

    fn signature_alg_id(&self) -> AlgorithmIdentifier {
        match self {
            Self::Sha256 => alg_id::ECDSA_SHA256,
            Self::Sha384 => alg_id::ECDSA_SHA384,
            Self::Sha512 => alg_id::ECDSA_SHA512,
        }
    }
}

/// Its debug form does not show the key.
#[derive(Debug, Clone)]
struct Key(SecretKey);

impl SigningKey for Key {
    fn choose_scheme(&self, offered: &[SignatureScheme]) -> Option<Box<dyn Signer>> {
        offered.contains(&SCHEME).then(|| Box::new(self.clone()) as _)
    }

    fn public_key(&self) -> Option<SubjectPublicKeyInfoDer<'_>> {
        Some(public_key_to_spki(&alg_id::ECDSA_P521, Sec1Point::from(self.0.public_key())))
    }

    fn algorithm(&self) -> SignatureAlgorithm {
        SignatureAlgorithm::ECDSA
    }
}

impl Signer for Key {
    fn sign(&self, message: &[u8]) -> Result<Vec<u8>, Error> {
        let signed: Result<Signature, _> = ecdsa::SigningKey::from(&self.0).try_sign(message);
        let signature = signed.map_err(|error| Error::General(error.to_string()))?;
        Ok(signature.to_der().as_bytes().into())
    }

    fn scheme(&self) -> SignatureScheme {
        SCHEME
    }
}

/// Under TLS 1.2 a server uses a certificate only if the client offers its curve as a group.
#[derive(Debug)]
struct Group;

struct KeyExchange {
    secret: EphemeralSecret,
    public: Sec1Point,
}

impl SupportedKxGroup for Group {
    fn start(&self) -> Result<Box<dyn ActiveKeyExchange>, Error> {
        let secret = EphemeralSecret::try_generate().map_err(|_| Error::FailedToGetRandomBytes)?;
        Ok(Box::new(KeyExchange { public: secret.public_key().into(), secret }))
    }

    fn name(&self) -> NamedGroup {
        NamedGroup::secp521r1
    }
}

impl ActiveKeyExchange for KeyExchange {
    fn complete(self: Box<Self>, peer: &[u8]) -> Result<SharedSecret, Error> {
        let peer = PublicKey::from_sec1_bytes(peer).map_err(|_| PeerMisbehaved::InvalidKeyShare)?;
        Ok(self.secret.diffie_hellman(&peer).raw_secret_bytes()[..].into())
    }

    fn pub_key(&self) -> &[u8] {
        self.public.as_bytes()
    }

    fn group(&self) -> NamedGroup {
        NamedGroup::secp521r1
    }
}
