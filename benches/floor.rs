//! The least that a webhook can do: read a review over TLS, and allow it. `floor PORT CERTIFICATE KEY`.

use std::sync::Arc;

use axum::body::Bytes;
use axum::http::StatusCode;
use axum::response::IntoResponse;
use axum::routing::post;
use hyper_util::rt::TokioIo;
use hyper_util::service::TowerToHyperService;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};

/// The request's uid is the first in a review.
async fn allow(review: Bytes) -> ([(&'static str, &'static str); 1], String) {
    let after_key = memchr::memmem::find(&review, b"\"uid\"").map_or(&[][..], |at| &review[at + "\"uid\"".len()..]);
    let uid = String::from_utf8_lossy(after_key.split(|byte| *byte == b'"').nth(1).unwrap_or_default());
    let response = format!(r#"{{"uid":"{uid}","allowed":true}}"#);
    (
        [("content-type", "application/json")],
        format!(r#"{{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","response":{response}}}"#),
    )
}

/// The least that one can do which reads the JSON: skip over all of it.
async fn scan(review: Bytes) -> Result<impl IntoResponse, StatusCode> {
    let text = str::from_utf8(&review).map_err(|_| StatusCode::BAD_REQUEST)?;
    serde_json::from_str::<serde::de::IgnoredAny>(text).map_err(|_| StatusCode::BAD_REQUEST)?;
    Ok(allow(review).await)
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let [_, port, certificate, key] = &std::env::args().collect::<Vec<_>>()[..] else {
        anyhow::bail!("usage: floor PORT CERTIFICATE KEY");
    };
    #[allow(deprecated, reason = "the provider that the server uses")]
    let provider = rustls::crypto::ring::default_provider();
    let config = rustls::ServerConfig::builder_with_provider(provider.into())
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_single_cert(vec![CertificateDer::from_pem_file(certificate)?], PrivateKeyDer::from_pem_file(key)?)?;
    let tls = tokio_rustls::TlsAcceptor::from(Arc::new(config));
    let router = axum::Router::new().route("/validate", post(allow)).route("/scan", post(scan));
    let listener = tokio::net::TcpListener::bind(("127.0.0.1", port.parse()?)).await?;
    loop {
        let (stream, _) = listener.accept().await?;
        stream.set_nodelay(true)?;
        let (handshake, service) = (tls.accept(stream), TowerToHyperService::new(router.clone()));
        tokio::spawn(async move {
            let stream = TokioIo::new(handshake.await?);
            anyhow::Ok(hyper::server::conn::http1::Builder::new().serve_connection(stream, service).await?)
        });
    }
}
