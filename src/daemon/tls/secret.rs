//! Keeps self-made certificates in a Secret that the replicas share, and their CAs in the webhook's `caBundle`.
//!
//! Every replica does the same. Each write is a compare-and-swap, and a replica serves only what it has read back.

use std::time::{Duration, SystemTime};

use anyhow::ensure;
use k8s_openapi::ByteString;
use k8s_openapi::api::admissionregistration::v1::ValidatingWebhookConfiguration;
use k8s_openapi::api::core::v1::Secret;
use kube::api::{Api, ObjectMeta, Patch, PatchParams, PostParams};
use serde_json::json;

use super::renewal::{Lifetimes, Material};
use super::{Acceptor, Pair};
use crate::cluster::objects::FIELD_MANAGER;
use crate::cluster::{Client, Failure, within};
use crate::daemon::telemetry::logs::LastError;

const PERIOD: Duration = Duration::from_secs(5);
const RETRY: Duration = Duration::from_secs(1);
const TIMEOUT: Duration = Duration::from_secs(10);
const KEYS: [&str; 4] = ["ca.crt", "ca.key", "tls.crt", "tls.key"];

pub(crate) struct Settings {
    pub namespace: String,
    pub name: String,
    pub hosts: Vec<String>,
    /// The ValidatingWebhookConfiguration whose `caBundle` is ours to keep.
    pub webhook: Option<String>,
    pub lifetimes: Lifetimes,
}

struct Keeper {
    secrets: Api<Secret>,
    webhooks: Api<ValidatingWebhookConfiguration>,
    settings: Settings,
    acceptor: Acceptor,
    /// What the Secret held last, to put back if it is deleted or emptied.
    last: Material,
}

pub(crate) async fn keep(client: Client, settings: Settings, acceptor: Acceptor) {
    let period = PERIOD.min(settings.lifetimes.leaf / 20).max(RETRY);
    let (secrets, webhooks) = (Api::namespaced(client.clone(), &settings.namespace), Api::all(client));
    let mut keeper = Keeper { secrets, webhooks, settings, acceptor, last: Material::default() };
    let mut last_error = LastError::default();
    loop {
        let outcome = keeper.pass().await;
        match &outcome {
            Ok(()) => last_error.clear(),
            // Another replica was quicker.
            Err(error) if error.downcast_ref().is_some_and(|it: &Failure| it.is(Failure::CONFLICT)) => {}
            Err(error) if last_error.has_changed(error) => tracing::warn!(%error, "cannot look after the certificates"),
            Err(_) => {}
        }
        tokio::time::sleep(if keeper.acceptor.is_ready() { period } else { RETRY }).await;
    }
}

fn read(secret: &Secret) -> Material {
    let [bundle, ca_key, certificate, key] = KEYS.map(|key| {
        let value = secret.data.as_ref().and_then(|data| data.get(key));
        value.map(|bytes| String::from_utf8_lossy(&bytes.0).into_owned()).unwrap_or_default()
    });
    Material { bundle, ca_key, leaf: Pair { certificate, key } }
}

/// The bundle of each webhook, with its name.
fn bundles(configuration: &ValidatingWebhookConfiguration) -> impl Iterator<Item = (&str, &str)> {
    configuration.webhooks.iter().flatten().map(|webhook| {
        let bundle = webhook.client_config.ca_bundle.as_ref().and_then(|bytes| str::from_utf8(&bytes.0).ok());
        (webhook.name.as_str(), bundle.unwrap_or_default())
    })
}

impl Keeper {
    async fn pass(&mut self) -> anyhow::Result<()> {
        // Read before the Secret, so that its resource version refuses a bundle older than the one it has.
        let configuration = match &self.settings.webhook {
            Some(name) => within(TIMEOUT, self.webhooks.get_opt(name)).await,
            None => Ok(None),
        };
        let secret = within(TIMEOUT, self.secrets.get_opt(&self.settings.name)).await?;
        let stored = secret.as_ref().map(read).unwrap_or_default();
        if stored.ca_key.is_empty() && !stored.leaf.certificate.is_empty() {
            self.serve(&stored)?;
            anyhow::bail!(
                "the Secret holds a certificate but no ca.key, so it is someone else's and is served as it is"
            );
        }

        let trusted = match &configuration {
            Ok(found) => found.as_ref().and_then(|found| bundles(found).next()).map(|(_, bundle)| bundle),
            Err(_) => Some(""),
        };
        let base = if stored == Material::default() { &self.last } else { &stored };
        let mut wanted = base.renewed(&self.settings.hosts, self.settings.lifetimes, trusted, SystemTime::now())?;
        let mut written = Ok(());
        if wanted != stored {
            written = self.store(secret, &wanted).await;
            match &written {
                Ok(()) => tracing::info!(new_ca = wanted.ca_key != base.ca_key, "wrote the certificate Secret"),
                // What is stored may have months left.
                Err(_) if stored.leaf_expiry(&self.settings.hosts).is_some() => wanted = stored,
                Err(_) => return written,
            }
        }
        let injected = match configuration {
            Ok(Some(configuration)) => self.inject(&configuration, &wanted.bundle).await,
            other => other.map(drop),
        };
        self.serve(&wanted)?;
        wanted.signer().iter().for_each(|(ca, _)| self.acceptor.export_expiry("ca", &ca.certificate));
        self.last = wanted;
        written.and(injected.map_err(Into::into))
    }

    fn serve(&self, material: &Material) -> anyhow::Result<()> {
        if self.acceptor.set_pair(&material.leaf)? {
            tracing::info!("serving a new certificate");
        }
        Ok(())
    }

    async fn store(&self, secret: Option<Secret>, material: &Material) -> anyhow::Result<()> {
        let (name, exists) = (&self.settings.name, secret.is_some());
        let metadata = ObjectMeta { name: Some(name.clone()), ..ObjectMeta::default() };
        let mut secret = secret.unwrap_or(Secret { metadata, ..Secret::default() });
        ensure!(secret.immutable != Some(true), "the Secret is immutable");
        let values = [&material.bundle, &material.ca_key, &material.leaf.certificate, &material.leaf.key];
        let entries =
            KEYS.into_iter().zip(values).map(|(key, value)| (key.to_owned(), ByteString(value.clone().into())));
        secret.data.get_or_insert_default().extend(entries);
        let params = PostParams { field_manager: Some(FIELD_MANAGER.to_owned()), ..PostParams::default() };
        if exists {
            within(TIMEOUT, self.secrets.replace(name, &params, &secret)).await?;
        } else {
            within(TIMEOUT, self.secrets.create(&params, &secret)).await?;
        }
        Ok(())
    }

    /// Touches no other field: some platforms rewrite those, and would do so again after each of our writes.
    async fn inject(&self, configuration: &ValidatingWebhookConfiguration, bundle: &str) -> Result<(), Failure> {
        let stale = bundles(configuration).filter(|(_, it)| *it != bundle);
        let entry = |(name, _)| json!({"name": name, "clientConfig": {"caBundle": ByteString(bundle.into())}});
        let webhooks: Vec<_> = stale.map(entry).collect();
        if webhooks.is_empty() {
            return Ok(());
        }
        let ObjectMeta { name, resource_version, .. } = &configuration.metadata;
        let patch = Patch::Strategic(json!({"metadata": {"resourceVersion": resource_version}, "webhooks": webhooks}));
        let params = PatchParams { field_manager: Some(FIELD_MANAGER.to_owned()), ..PatchParams::default() };
        within(TIMEOUT, self.webhooks.patch(name.as_deref().unwrap_or_default(), &params, &patch)).await?;
        tracing::info!("set the webhook's caBundle");
        Ok(())
    }
}
