//! What the test suite, the end-to-end tests and the demo share.
#![allow(dead_code, unused_imports, reason = "each of them uses a part")]

pub mod api_server;
pub mod edit;
pub mod mapped_kinds;
pub mod server;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde_json::Value;
use ureq::tls::{Certificate, ClientCert, PemItem, RootCerts, TlsConfig};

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

pub fn eventually<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(120);
    loop {
        if let Some(result) = attempt() {
            return result;
        }
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(200));
    }
}

pub fn until(what: &str, mut holds: impl FnMut() -> bool) {
    eventually(what, || holds().then_some(()));
}

pub fn certificates(pem: &[u8]) -> Vec<Certificate<'static>> {
    let items = ureq::tls::parse_pem(pem).flatten();
    items.filter_map(|item| if let PemItem::Certificate(it) = item { Some(it) } else { None }).collect()
}

pub fn provider() -> std::sync::Arc<rustls::crypto::CryptoProvider> {
    #[allow(deprecated, reason = "the provider that the server uses")]
    rustls::crypto::ring::default_provider().into()
}

/// An HTTP client that trusts only `ca`, ignores proxies, and returns error statuses as responses.
pub fn client(ca: &[u8]) -> ureq::Agent {
    client_as(ca, None)
}

pub fn client_as(ca: &[u8], identity: Option<ClientCert>) -> ureq::Agent {
    let tls = TlsConfig::builder()
        .unversioned_rustls_crypto_provider(provider())
        .root_certs(RootCerts::new_with_certs(&certificates(ca)))
        .client_cert(identity)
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
