//! Which of a user's ways to sign in is taken, in kubectl's order.

use anyhow::bail;
use hyper::header::HeaderValue;
use kube::config::AuthInfo;
use secrecy::ExposeSecret;

use super::credential::{Credential, basic, bearer};
use super::oidc::{Login, UserEntry};
use super::plugin::Plugin;
use super::stored::{ClientCertificate, TokenFile, non_empty};

/// Where credentials come from. The default is anonymous.
#[derive(Default)]
pub(in crate::cluster) struct Source {
    method: Option<Method>,
    certificate: Option<ClientCertificate>,
}

enum Method {
    Fixed(HeaderValue),
    TokenFile(TokenFile),
    Oidc(Login),
    Plugin(Box<Plugin>),
}

impl Source {
    /// `entry` is where `user` is written down, and `token_flag` is `--token`.
    pub fn of(user: &AuthInfo, entry: Option<UserEntry>, token_flag: Option<&str>) -> anyhow::Result<Self> {
        let certificate = ClientCertificate::of(user)?;
        let method = match non_empty(token_flag) {
            Some(token) => Some(Method::Fixed(bearer(token, "--token")?)),
            None => Method::of(user, entry, certificate.is_some())?,
        };
        Ok(Self { method, certificate })
    }

    /// Whether a fetch that is cut short can lose the user's login.
    pub(super) fn must_finish_fetches(&self) -> bool {
        matches!(self.method, Some(Method::Oidc(_)))
    }

    /// Blocks. Errors are safe to log.
    pub(super) fn fetch(&mut self, rejected: Option<&Credential>) -> anyhow::Result<Credential> {
        let mut credential = match &mut self.method {
            None => Credential::default(),
            Some(Method::Fixed(header)) => Credential { authorization: Some(header.clone()), ..Credential::default() },
            Some(Method::TokenFile(file)) => file.fetch(),
            Some(Method::Oidc(login)) => login.fetch(rejected)?,
            Some(Method::Plugin(plugin)) => plugin.run()?,
        };
        if let Some(certificate) = &mut self.certificate {
            certificate.add_to(&mut credential);
        }
        Ok(credential)
    }
}

impl Method {
    fn of(user: &AuthInfo, entry: Option<UserEntry>, has_certificate: bool) -> anyhow::Result<Option<Self>> {
        let inline_token = non_empty(user.token.as_ref().map(ExposeSecret::expose_secret));
        let inline_token = inline_token.map(|token| bearer(token, "the kubeconfig's token")).transpose()?;
        if let Some(path) = non_empty(user.token_file.as_deref()) {
            return Ok(Some(Self::TokenFile(TokenFile::open(path, inline_token)?)));
        }
        if let Some(token) = inline_token {
            return Ok(Some(Self::Fixed(token)));
        }
        if let Some(name) = non_empty(user.username.as_deref()) {
            let password = user.password.as_ref().map_or("", ExposeSecret::expose_secret);
            return Ok(Some(Self::Fixed(basic(name, password))));
        }
        if let (Some(provider), Some(entry)) = (&user.auth_provider, entry) {
            if provider.name != "oidc" {
                bail!(
                    "the auth-provider {:?} is not supported; use its credential plugin, as kubectl does",
                    provider.name
                );
            }
            return Ok(Some(Self::Oidc(Login::new(provider, entry))));
        }
        match &user.exec {
            Some(exec) if !has_certificate => Ok(Some(Self::Plugin(Box::new(Plugin::new(exec)?)))),
            _ => Ok(None),
        }
    }
}
