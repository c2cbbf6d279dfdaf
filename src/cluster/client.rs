//! A client that signs each request with the user's present credentials.

use std::sync::{Arc, Mutex, PoisonError};

use hyper::header::AUTHORIZATION;
use hyper::{Request, Response, StatusCode, Uri};
use kube::Client;
use kube::client::Body;
use tower::BoxError;

use super::credentials::{Credential, Credentials, Identity, Source};
use super::{Failure, runtime};

/// How to reach a cluster, and as whom. Its clones share their credentials.
#[derive(Clone)]
pub(crate) struct Config {
    pub cluster_url: Uri,
    pub default_namespace: String,
    /// kube's settings. They hold no credentials, which kube would neither renew nor save as kubectl does.
    transport: kube::Config,
    credentials: Arc<Credentials>,
}

impl Config {
    pub(super) fn new(transport: kube::Config, source: Source) -> Self {
        Self {
            cluster_url: transport.cluster_url.clone(),
            default_namespace: transport.default_namespace.clone(),
            transport,
            credentials: Credentials::new(source),
        }
    }
}

/// Must be called on a runtime. It blocks until there are credentials, so that no request's timeout runs while the user
/// logs in.
pub(crate) fn connect(config: &Config) -> Result<Client, Failure> {
    let fetch = || runtime().block_on(config.credentials.get(None));
    let credential = std::thread::scope(|scope| scope.spawn(fetch).join()).expect("waiting does not panic")?;
    let pool = Mutex::new(Pool::new(&config.transport, &credential)?);
    let signer = Arc::new(Signer { config: config.clone(), pool });
    let service = tower::service_fn(move |request| signer.clone().send(request));
    Ok(Client::new(service, config.default_namespace.clone()))
}

/// Connections that present one client certificate, or none.
struct Pool {
    identity: Option<Identity>,
    client: Client,
}

impl Pool {
    fn new(transport: &kube::Config, credential: &Credential) -> kube::Result<Self> {
        let mut transport = transport.clone();
        if let Some(identity) = &credential.identity {
            identity.install(&mut transport);
        }
        Ok(Self { identity: credential.identity.clone(), client: Client::try_from(transport)? })
    }
}

struct Signer {
    config: Config,
    pool: Mutex<Pool>,
}

impl Signer {
    /// After a 401, the request is sent once more if other credentials can be had. It was not acted on, so this is safe
    /// for a write too.
    async fn send(self: Arc<Self>, request: Request<Body>) -> Result<Response<Body>, BoxError> {
        let (head, body) = request.into_parts();
        let body = body.collect_bytes().await?;
        let copy = || Request::from_parts(head.clone(), Body::from(body.clone()));

        let credential = self.config.credentials.get(None).await?;
        let response = self.send_with(&credential, copy()).await?;
        if response.status() != StatusCode::UNAUTHORIZED {
            return Ok(response);
        }
        if self.config.cluster_url.scheme_str() == Some("http") {
            return Err(Failure::unauthorized("credentials are sent only to an https:// server").into());
        }
        match self.config.credentials.get(Some(&credential)).await {
            Ok(renewed) if renewed.is_same_as(&credential) => Ok(response),
            Ok(renewed) => Ok(self.send_with(&renewed, copy()).await?),
            Err(failure) => Err(Failure::unauthorized(&failure.to_string()).into()),
        }
    }

    async fn send_with(&self, credential: &Credential, mut request: Request<Body>) -> kube::Result<Response<Body>> {
        if let Some(authorization) = &credential.authorization {
            request.headers_mut().insert(AUTHORIZATION, authorization.clone());
        }
        let response = self.client_for(credential)?.send(request).await?;
        if response.status() != StatusCode::UNAUTHORIZED {
            self.config.credentials.confirm(credential);
        }
        Ok(response)
    }

    /// A connection keeps the certificate that it began with, so a new one needs a new pool. Open watches run on.
    fn client_for(&self, credential: &Credential) -> kube::Result<Client> {
        let mut pool = self.pool.lock().unwrap_or_else(PoisonError::into_inner);
        if pool.identity != credential.identity {
            *pool = Pool::new(&self.config.transport, credential)?;
        }
        Ok(pool.client.clone())
    }
}
