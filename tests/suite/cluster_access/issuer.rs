//! An OpenID Connect issuer on loopback that takes each refresh token once: `hunter2-0`, then `hunter2-1`, and so on.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};

use axum::Router;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::routing::{get, post};
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use serde_json::{Value, json};

use crate::support::api_server::Authority;

pub struct Issuer {
    pub url: String,
    pub authority: Authority,
    script: Arc<Mutex<Script>>,
    _runtime: tokio::runtime::Runtime,
}

#[derive(Default)]
pub struct Script {
    pub refreshes: usize,
    /// How often a refresh token other than the newest was sent.
    pub reuses: usize,
    pub wants_secret_in_form: bool,
    pub omits_id_token: bool,
}

/// The ID token of the nth refresh. That of the login, the 0th, has expired.
pub fn id_token(refresh: usize) -> String {
    let expiry = if refresh == 0 { 1 } else { 1_u64 << 33 };
    format!("e30.{}.hunter2-{refresh}", BASE64_URL_SAFE_NO_PAD.encode(json!({"exp": expiry}).to_string()))
}

impl Issuer {
    pub fn start() -> Self {
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("https://{}/realm", listener.local_addr().unwrap());
        let metadata = json!({"token_endpoint": format!("{url}/token")}).to_string();
        let script = Arc::default();
        let router = Router::new()
            .route("/realm/.well-known/openid-configuration", get(metadata))
            .route("/realm/token", post(grant))
            .with_state(Arc::clone(&script));
        let authority = Authority::generate();
        runtime.spawn(authority.serve(listener, router));
        Self { url, authority, script, _runtime: runtime }
    }

    pub fn script(&self) -> MutexGuard<'_, Script> {
        self.script.lock().unwrap()
    }

    /// A kubeconfig's user, as the login left it.
    pub fn user(&self) -> Value {
        json!({"auth-provider": {"name": "oidc", "config": {
            "idp-issuer-url": self.url, "client-id": "cli", "client-secret": "a&b",
            "idp-certificate-authority-data": BASE64_STANDARD.encode(self.authority.pem()),
            "id-token": id_token(0), "refresh-token": "hunter2-0",
        }}})
    }
}

async fn grant(State(script): State<Arc<Mutex<Script>>>, headers: HeaderMap, body: String) -> (StatusCode, String) {
    let form: HashMap<String, String> = form_urlencoded::parse(body.as_bytes()).into_owned().collect();
    let refuse = |code: &str| (StatusCode::BAD_REQUEST, json!({"error": code, "error_description": body}).to_string());
    let mut script = script.lock().unwrap();
    let is_client_known = if script.wants_secret_in_form {
        form.get("client_secret").is_some_and(|secret| secret == "a&b") && form["client_id"] == "cli"
    } else {
        let expected = format!("Basic {}", BASE64_STANDARD.encode("cli:a%26b"));
        headers.get("authorization").is_some_and(|header| *header == expected)
    };
    if form["refresh_token"] != format!("hunter2-{}", script.refreshes) {
        script.reuses += 1;
        return refuse("invalid_grant");
    }
    if !is_client_known || form["grant_type"] != "refresh_token" {
        return refuse("invalid_client");
    }
    script.refreshes += 1;
    let id_token = (!script.omits_id_token).then(|| id_token(script.refreshes));
    (
        StatusCode::OK,
        json!({"id_token": id_token, "refresh_token": format!("hunter2-{}", script.refreshes)}).to_string(),
    )
}
