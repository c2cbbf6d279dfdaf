//! What the test suite, the end-to-end tests and the demo share.
#![allow(dead_code, reason = "each of them uses a part")]

pub mod edit;
pub mod server;

use std::path::{Path, PathBuf};

use serde_json::Value;

pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn case_path(name: &str) -> String {
    project("tests/data/cases").join(format!("{name}.json")).display().to_string()
}

pub fn case(name: &str) -> Value {
    serde_json::from_str(&std::fs::read_to_string(case_path(name)).unwrap()).unwrap()
}

/// Each founding case with the rule that it must raise.
pub const FOUNDING_CASES: [(&str, &str); 4] = [
    ("completed-beside-running", "pod-completed-container-blocks-readiness"),
    ("completed-beside-unready", "pod-shown-completed-but-not-succeeded"),
    ("init-failed", "pod-failed-but-shown-initializing"),
    ("statefulset-created-not-ready", "statefulset-created-not-ready"),
];

/// An HTTP client that trusts only `ca`, ignores proxies, and returns error statuses as responses.
pub fn client(ca: &[u8]) -> ureq::Agent {
    use ureq::tls::{Certificate, RootCerts, TlsConfig};
    #[allow(deprecated, reason = "the provider that the server uses")]
    let provider = rustls::crypto::ring::default_provider();
    let tls = TlsConfig::builder()
        .unversioned_rustls_crypto_provider(provider.into())
        .root_certs(RootCerts::new_with_certs(&[Certificate::from_pem(ca).unwrap()]))
        .build();
    let timeout = Some(std::time::Duration::from_secs(60));
    ureq::Agent::config_builder()
        .tls_config(tls)
        .proxy(None)
        .http_status_as_error(false)
        .timeout_global(timeout)
        .build()
        .into()
}
