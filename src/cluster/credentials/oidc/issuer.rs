//! Trades a refresh token for new tokens at an OpenID Connect issuer. Errors never quote what was sent or received.

use std::time::Duration;

use anyhow::{Context, anyhow, bail, ensure};
use http_body_util::{BodyExt, Limited};
use hyper::body::Bytes;
use hyper::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE};
use hyper::{Request, Response, Uri};
use kube::client::Body;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::{CLIENT_ID, ISSUER_URL, Settings, Tokens};
use crate::cluster::credentials::credential::basic;
use crate::cluster::credentials::stored::Content;
use crate::cluster::failure::root_cause;
use crate::cluster::{CONNECT_TIMEOUT, kubeconfig, proxy, runtime};

/// For one request. It is long, since an answer that is given up on may hold the only refresh token that still works.
const TIMEOUT: Duration = Duration::from_secs(30);
const MAX_BYTES: usize = 1 << 20;
/// The error codes of RFC 6749, section 5.2. Any other text of an issuer could repeat a token.
const ERROR_CODES: [&str; 6] = [
    "invalid_request",
    "invalid_client",
    "invalid_grant",
    "unauthorized_client",
    "unsupported_grant_type",
    "invalid_scope",
];

#[derive(Deserialize)]
struct Metadata {
    token_endpoint: String,
}

#[derive(Deserialize)]
struct Grant {
    id_token: Option<String>,
    refresh_token: Option<String>,
}

#[derive(Deserialize)]
struct Refusal {
    error: String,
}

/// The two places where an issuer may want the client's id and secret.
#[derive(Clone, Copy)]
enum ClientAuthentication {
    Header,
    Form,
}

struct Issuer<'a> {
    settings: &'a Settings,
    /// In DER. `None` stands for the system's.
    authorities: Option<Vec<Vec<u8>>>,
}

/// Blocks, and so must not be called from a task.
pub(super) fn refresh(settings: &Settings, refresh_token: &str) -> anyhow::Result<Tokens> {
    let url = settings.require(ISSUER_URL)?;
    let exchange = async {
        let issuer = Issuer::new(settings)?;
        issuer.exchange(&issuer.token_endpoint(url).await?, refresh_token).await
    };
    let grant = runtime().block_on(exchange).context("cannot refresh the OIDC login")?;
    let successor = grant.refresh_token.filter(|token| !token.is_empty());
    Ok(Tokens {
        id: grant.id_token.unwrap_or_default(),
        refresh: successor.unwrap_or_else(|| refresh_token.to_owned()),
    })
}

impl<'a> Issuer<'a> {
    fn new(settings: &'a Settings) -> anyhow::Result<Self> {
        const NOUN: &str = "idp-certificate-authority";
        let authorities = match Content::of(settings.get("idp-certificate-authority-data"), settings.get(NOUN), NOUN)? {
            Some(content) => Some(kubeconfig::certificates(&content.read()?, NOUN)?),
            None => None,
        };
        Ok(Self { settings, authorities })
    }

    async fn token_endpoint(&self, issuer_url: &str) -> anyhow::Result<String> {
        let url = format!("{}/.well-known/openid-configuration", issuer_url.trim_end_matches('/'));
        let request = Request::get(url).body(Body::empty()).map_err(|_| anyhow!("{ISSUER_URL} is not a URL"))?;
        let response = self.send(request).await?;
        ensure!(response.status().is_success(), "the issuer's discovery gives HTTP {}", response.status());
        Ok(parse::<Metadata>(&response)?.token_endpoint)
    }

    async fn exchange(&self, endpoint: &str, refresh_token: &str) -> anyhow::Result<Grant> {
        let mut response =
            self.send(self.token_request(endpoint, refresh_token, ClientAuthentication::Header)?).await?;
        if !response.status().is_success() {
            response = self.send(self.token_request(endpoint, refresh_token, ClientAuthentication::Form)?).await?;
        }
        if response.status().is_success() {
            return parse(&response);
        }
        match parse::<Refusal>(&response) {
            Ok(Refusal { error }) if ERROR_CODES.contains(&error.as_str()) => {
                bail!("the issuer refuses it with {error}; log in again")
            }
            _ => bail!("the issuer answers HTTP {}", response.status()),
        }
    }

    fn token_request(
        &self,
        endpoint: &str,
        refresh_token: &str,
        authentication: ClientAuthentication,
    ) -> anyhow::Result<Request<Body>> {
        let id = self.settings.require(CLIENT_ID)?;
        let secret = self.settings.get("client-secret");
        let mut request = Request::post(endpoint).header(CONTENT_TYPE, "application/x-www-form-urlencoded");
        let mut form = form_urlencoded::Serializer::new(String::new());
        form.append_pair("grant_type", "refresh_token").append_pair("refresh_token", refresh_token);
        match authentication {
            ClientAuthentication::Header => {
                request = request.header(AUTHORIZATION, basic(&escaped(id), &escaped(secret.unwrap_or_default())));
            }
            ClientAuthentication::Form => {
                form.append_pair("client_id", id).extend_pairs(secret.map(|secret| ("client_secret", secret)));
            }
        }
        request.body(form.finish().into_bytes().into()).map_err(|_| anyhow!("the issuer's token endpoint is not a URL"))
    }

    async fn send(&self, mut request: Request<Body>) -> anyhow::Result<Response<Bytes>> {
        let transport = self.transport(request.uri())?;
        let host = request.uri().host().unwrap_or_default().to_owned();
        request.headers_mut().insert(ACCEPT, "application/json".parse()?);
        let round_trip = async {
            let (head, body) = kube::Client::try_from(transport)?.send(request).await?.into_parts();
            let body = Limited::new(body, MAX_BYTES).collect().await.map_err(kube::Error::Service)?;
            Ok::<_, kube::Error>(Response::from_parts(head, body.to_bytes()))
        };
        match tokio::time::timeout(TIMEOUT, round_trip).await {
            Ok(response) => response.map_err(|error| anyhow!("cannot reach {host}: {}", root_cause(&error))),
            Err(_) => bail!("{host} did not answer in time"),
        }
    }

    /// The settings of a client for the host of `url`. kube's client brings proxies and the system's certificates.
    fn transport(&self, url: &Uri) -> anyhow::Result<kube::Config> {
        let (Some(scheme @ ("http" | "https")), Some(authority)) = (url.scheme_str(), url.authority()) else {
            bail!("the issuer's address must start with https:// or http://")
        };
        let mut transport = kube::Config::new(format!("{scheme}://{authority}").parse()?);
        transport.root_cert = if scheme == "http" { Some(Vec::new()) } else { self.authorities.clone() };
        transport.proxy_url = proxy::choose(url, None)?;
        transport.connect_timeout = Some(CONNECT_TIMEOUT);
        transport.default_retry = false;
        Ok(transport)
    }
}

fn parse<T: DeserializeOwned>(response: &Response<Bytes>) -> anyhow::Result<T> {
    serde_json::from_slice(response.body()).map_err(|_| anyhow!("the issuer's answer is unreadable"))
}

/// OAuth has a client's id and secret escaped before they go into the header.
fn escaped(text: &str) -> String {
    form_urlencoded::byte_serialize(text.as_bytes()).collect()
}
