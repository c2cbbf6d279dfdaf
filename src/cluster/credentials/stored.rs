//! Credentials that a kubeconfig holds or names. Files are rotated under a running process, so they are read again.

use std::fs;
use std::path::Path;
use std::time::{Duration, SystemTime};

use anyhow::{Context, anyhow, bail};
use base64::prelude::{BASE64_STANDARD, Engine};
use hyper::header::HeaderValue;
use kube::config::AuthInfo;
use secrecy::ExposeSecret;

use super::credential::{Credential, Identity, bearer};

const REREAD_INTERVAL: Duration = Duration::from_secs(60);

/// The bytes behind a pair of settings such as `client-key-data` and `client-key`.
pub(super) enum Content {
    Fixed(Vec<u8>),
    File { path: String, noun: &'static str },
}

impl Content {
    /// The data, which is in base64, outranks the file. `noun` names them in an error.
    pub fn of(data: Option<&str>, path: Option<&str>, noun: &'static str) -> anyhow::Result<Option<Self>> {
        if let Some(data) = non_empty(data) {
            let unwrapped: String = data.split_whitespace().collect();
            let bytes = BASE64_STANDARD.decode(unwrapped).map_err(|_| anyhow!("the {noun}'s data is not in base64"))?;
            return Ok(Some(Self::Fixed(bytes)));
        }
        non_empty(path).map(|path| Self::of_file(path, noun)).transpose()
    }

    fn of_file(path: &str, noun: &'static str) -> anyhow::Result<Self> {
        let file = Self::File { path: path.to_owned(), noun };
        // A pipe can be read only once.
        let is_pipe = Path::new(path).metadata().is_ok_and(|metadata| !metadata.is_file());
        Ok(if is_pipe { Self::Fixed(file.read()?) } else { file })
    }

    pub fn read(&self) -> anyhow::Result<Vec<u8>> {
        match self {
            Self::Fixed(bytes) => Ok(bytes.clone()),
            Self::File { path, noun } => fs::read(path).with_context(|| format!("{path}: cannot read the {noun} file")),
        }
    }
}

/// A token in a file. While the file is missing or half written, the last good token is used.
pub(super) struct TokenFile {
    path: String,
    content: Content,
    last_good: HeaderValue,
}

impl TokenFile {
    /// `inline` is the kubeconfig's own `token`, which stands in until the file can be read.
    pub fn open(path: &str, inline: Option<HeaderValue>) -> anyhow::Result<Self> {
        let content = Content::of_file(path, "token")?;
        let last_good = read_token(&content, path).or_else(|error| inline.ok_or(error))?;
        Ok(Self { path: path.to_owned(), content, last_good })
    }

    pub fn fetch(&mut self) -> Credential {
        if let Ok(token) = read_token(&self.content, &self.path) {
            self.last_good = token;
        }
        let expiry = Some(SystemTime::now() + REREAD_INTERVAL);
        Credential { authorization: Some(self.last_good.clone()), identity: None, expiry }
    }
}

fn read_token(content: &Content, path: &str) -> anyhow::Result<HeaderValue> {
    bearer(&String::from_utf8_lossy(&content.read()?), path)
}

/// The kubeconfig's client certificate. While only one of its two files has been rotated, the last good pair is used.
pub(super) struct ClientCertificate {
    certificate: Content,
    key: Content,
    last_good: Identity,
}

impl ClientCertificate {
    pub fn of(user: &AuthInfo) -> anyhow::Result<Option<Self>> {
        let certificate_data = user.client_certificate_data.as_deref();
        let certificate = Content::of(certificate_data, user.client_certificate.as_deref(), "client certificate")?;
        let Some(certificate) = certificate else { return Ok(None) };
        let key_data = user.client_key_data.as_ref().map(ExposeSecret::expose_secret);
        let Some(key) = Content::of(key_data, user.client_key.as_deref(), "client key")? else {
            bail!("the kubeconfig gives a client certificate without its key")
        };
        let last_good = read_identity(&certificate, &key)?;
        Ok(Some(Self { certificate, key, last_good }))
    }

    pub fn add_to(&mut self, credential: &mut Credential) {
        if let Ok(identity) = read_identity(&self.certificate, &self.key) {
            self.last_good = identity;
        }
        credential.identity = Some(self.last_good.clone());
        credential.expire_by(SystemTime::now() + REREAD_INTERVAL);
    }
}

fn read_identity(certificate: &Content, key: &Content) -> anyhow::Result<Identity> {
    Identity::new(certificate.read()?, key.read()?)
}

/// A setting's value. To kubectl, an empty one is the same as none.
pub(super) fn non_empty(value: Option<&str>) -> Option<&str> {
    value.filter(|value| !value.is_empty())
}
