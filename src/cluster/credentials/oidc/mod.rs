//! The `oidc` auth-provider: an ID token in the kubeconfig, and a refresh token to get the next one with.
//!
//! Many issuers take a refresh token only once, and end the login if they see it twice. So the kubeconfig, which kubectl
//! and other processes share, has the last word on the tokens, and none is spent unless its successor can be saved.

mod edit;
mod entry;
mod issuer;

use std::collections::HashMap;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use anyhow::{Context, ensure};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use kube::config::AuthProviderConfig;
use serde::Deserialize;

pub(in crate::cluster) use self::entry::UserEntry;
use super::credential::{Credential, bearer};
use super::stored::non_empty;

const ISSUER_URL: &str = "idp-issuer-url";
const CLIENT_ID: &str = "client-id";
const ID_TOKEN: &str = "id-token";
const REFRESH_TOKEN: &str = "refresh-token";
/// How long before its expiry an ID token is replaced. It is the same for kubectl.
const EXPIRY_MARGIN: Duration = Duration::from_secs(10);

/// The provider's `config`.
struct Settings(HashMap<String, String>);

impl Settings {
    fn get(&self, key: &str) -> Option<&str> {
        non_empty(self.0.get(key).map(String::as_str))
    }

    fn require(&self, key: &str) -> anyhow::Result<&str> {
        self.get(key).with_context(|| format!("the kubeconfig's oidc auth-provider has no {key}"))
    }

    fn is_same_client(&self, other: &Self) -> bool {
        [ISSUER_URL, CLIENT_ID].iter().all(|key| self.get(key) == other.get(key))
    }
}

/// What a refresh leaves to be saved.
struct Tokens {
    /// Empty if the issuer gave none.
    id: String,
    refresh: String,
}

pub(super) struct Login {
    settings: Settings,
    entry: UserEntry,
    /// The only copy of tokens that could not be saved after all.
    unsaved: Option<Tokens>,
}

impl Login {
    pub fn new(provider: &AuthProviderConfig, entry: UserEntry) -> Self {
        Self { settings: Settings(provider.config.clone()), entry, unsaved: None }
    }

    pub fn fetch(&mut self, rejected: Option<&Credential>) -> anyhow::Result<Credential> {
        self.save()?;
        if let Some(credential) = self.usable_credential(rejected) {
            return Ok(credential);
        }
        let _turn = self.entry.await_turn()?;
        self.reload()?;
        if let Some(credential) = self.usable_credential(rejected) {
            return Ok(credential);
        }
        self.refresh()?;
        self.credential().context("the OIDC issuer gave no ID token; log in again with the scope openid")
    }

    fn usable_credential(&self, rejected: Option<&Credential>) -> Option<Credential> {
        let credential = self.credential()?;
        let is_rejected = rejected.is_some_and(|rejected| rejected.authorization == credential.authorization);
        (!is_rejected && !credential.has_expired()).then_some(credential)
    }

    fn credential(&self) -> Option<Credential> {
        let token = self.settings.get(ID_TOKEN)?;
        let authorization = bearer(token, ID_TOKEN).ok()?;
        Some(Credential { authorization: Some(authorization), identity: None, expiry: Some(renewal_time(token)?) })
    }

    /// Takes up the tokens of another process's refresh, or of a new login.
    fn reload(&mut self) -> anyhow::Result<()> {
        let saved = self.entry.read().context("the OIDC login is not refreshed")?;
        ensure!(saved.is_same_client(&self.settings), "{} now has another OIDC issuer or client", self.entry);
        self.settings = saved;
        Ok(())
    }

    fn refresh(&mut self) -> anyhow::Result<()> {
        let refresh_token = self.settings.require(REFRESH_TOKEN).context("the ID token is no longer valid")?;
        self.entry.rehearse_save().context(
            "the OIDC login is not refreshed, since its new tokens could not be saved and kubectl would be logged out",
        )?;
        let tokens = issuer::refresh(&self.settings, refresh_token)?;
        self.settings.0.insert(ID_TOKEN.to_owned(), tokens.id.clone());
        self.settings.0.insert(REFRESH_TOKEN.to_owned(), tokens.refresh.clone());
        self.unsaved = Some(tokens);
        self.save()
    }

    fn save(&mut self) -> anyhow::Result<()> {
        if let Some(tokens) = &self.unsaved {
            self.entry.save(tokens).context("the new OIDC tokens are not saved, so you may have to log in again")?;
        }
        self.unsaved = None;
        Ok(())
    }
}

/// When to replace a JSON Web Token. Its signature is for the API server to check.
fn renewal_time(token: &str) -> Option<SystemTime> {
    #[derive(Deserialize)]
    struct Claims {
        exp: f64,
    }
    let payload = BASE64_URL_SAFE_NO_PAD.decode(token.split('.').nth(1)?.trim_end_matches('=')).ok()?;
    let claims: Claims = serde_json::from_slice(&payload).ok()?;
    UNIX_EPOCH.checked_add(Duration::try_from_secs_f64(claims.exp).ok()?.saturating_sub(EXPIRY_MARGIN))
}
