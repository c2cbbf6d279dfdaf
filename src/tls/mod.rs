//! Serving certificates.

mod generate;

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, ensure};
use rustls::ServerConfig;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};

pub(crate) use self::generate::{Bundle, LOCAL_HOSTS};

/// Reads a PEM certificate chain and its key.
pub(crate) fn from_files(chain: &Path, key: &Path) -> anyhow::Result<ServerConfig> {
    let read =
        |flag: &str, path: &Path| std::fs::read(path).with_context(|| format!("cannot read {flag} {}", path.display()));
    from_pem(&read("--tls-cert", chain)?, &read("--tls-key", key)?)
        .with_context(|| format!("cannot serve with --tls-cert {} and --tls-key {}", chain.display(), key.display()))
}

pub(crate) fn from_pem(chain: &[u8], key: &[u8]) -> anyhow::Result<ServerConfig> {
    // The PEM errors are dropped because they can quote a line of the key.
    let chain: Vec<_> = CertificateDer::pem_slice_iter(chain).collect::<Result<_, _>>().unwrap_or_default();
    ensure!(!chain.is_empty(), "the certificate file holds no valid PEM certificate");
    let key = PrivateKeyDer::from_pem_slice(key).ok().context("the key file holds no unencrypted PEM private key")?;
    #[allow(
        deprecated,
        reason = "ring has no post-quantum key exchange, but builds far faster, and kube and rcgen use it"
    )]
    let provider = rustls::crypto::ring::default_provider();
    let mut config = ServerConfig::builder_with_provider(Arc::new(provider))
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_single_cert(chain, key)
        .context("the key does not fit the certificate")?;
    // The API server speaks nothing else to a Service.
    config.alpn_protocols = vec![b"http/1.1".to_vec()];
    Ok(config)
}
