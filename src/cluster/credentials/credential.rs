//! What a request proves its user with. These types have no `Debug`, and their errors never quote them.

use std::time::SystemTime;

use anyhow::{anyhow, bail, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use hyper::Uri;
use hyper::header::HeaderValue;
use kube::client::{ConfigExt, RustlsTlsError};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;

const OLD_CLIENT_CERTIFICATE: &str = "the client certificate is X.509 version 1, and only version 3 is supported; \
    have it signed again with an extension such as extendedKeyUsage=clientAuth, or use a token, \
    or run `kubectl proxy` and give its address as --server";

#[derive(Default)]
pub(in crate::cluster) struct Credential {
    pub authorization: Option<HeaderValue>,
    pub identity: Option<Identity>,
    /// When to fetch it again. This is the wall clock, which also runs while a laptop sleeps.
    pub(super) expiry: Option<SystemTime>,
}

impl Credential {
    /// Whether an API server would see no difference.
    pub fn is_same_as(&self, other: &Self) -> bool {
        self.authorization == other.authorization && self.identity == other.identity
    }

    pub(super) fn has_expired(&self) -> bool {
        self.expiry.is_some_and(|expiry| expiry <= SystemTime::now())
    }

    pub(super) fn expire_by(&mut self, latest: SystemTime) {
        self.expiry = Some(self.expiry.map_or(latest, |expiry| expiry.min(latest)));
    }
}

/// A client certificate and its key, in PEM.
#[derive(Clone, PartialEq)]
pub(in crate::cluster) struct Identity {
    certificate: Vec<u8>,
    key: Vec<u8>,
}

impl Identity {
    /// Refuses a pair that TLS could not use.
    pub(super) fn new(certificate: Vec<u8>, key: Vec<u8>) -> anyhow::Result<Self> {
        let identity = Self { certificate, key };
        let mut trial = kube::Config::new(Uri::default());
        trial.root_cert = Some(Vec::new());
        identity.install(&mut trial);
        match trial.rustls_client_config() {
            Ok(_) => Ok(identity),
            Err(kube::Error::RustlsTls(RustlsTlsError::InvalidPrivateKey(cause))) => {
                // rustls passes this on from its parser as text only.
                ensure!(!cause.to_string().contains("UnsupportedCertVersion"), OLD_CLIENT_CERTIFICATE);
                bail!("the client certificate cannot be used with its key: {cause}")
            }
            // The parser's message can quote a line of the key.
            Err(_) => bail!("the client certificate or its key is not in PEM"),
        }
    }

    pub fn install(&self, transport: &mut kube::Config) {
        transport.auth_info.client_certificate_data = Some(BASE64_STANDARD.encode(&self.certificate));
        transport.auth_info.client_key_data = Some(BASE64_STANDARD.encode(&self.key).into());
    }

    pub(super) fn not_after(&self) -> Option<SystemTime> {
        let der = CertificateDer::from_pem_slice(&self.certificate).ok()?;
        let (_, certificate) = x509_parser::parse_x509_certificate(&der).ok()?;
        Some(certificate.validity().not_after.to_datetime().into())
    }
}

/// The Authorization header for a token, which may have space around it. `origin` names it in an error.
pub(super) fn bearer(text: &str, origin: &str) -> anyhow::Result<HeaderValue> {
    let token = text.trim();
    let header = HeaderValue::try_from(format!("Bearer {token}")).ok().filter(|_| !token.is_empty());
    header.map(sensitive).ok_or_else(|| anyhow!("{origin} is not a token on one line"))
}

/// The Authorization header for a name and a password.
pub(super) fn basic(name: &str, password: &str) -> HeaderValue {
    let encoded = BASE64_STANDARD.encode(format!("{name}:{password}"));
    sensitive(HeaderValue::try_from(format!("Basic {encoded}")).expect("base64 fits a header"))
}

fn sensitive(mut header: HeaderValue) -> HeaderValue {
    header.set_sensitive(true);
    header
}
