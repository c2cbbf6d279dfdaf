//! Where `serve` gets its certificate from: files, a Secret that it keeps itself, or thin air.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};

use super::watch::namespaced;
use crate::cluster;
use crate::daemon::process::Daemon;
use crate::daemon::server::Stage;
use crate::daemon::tls::{self, Acceptor, Lifetimes, Pair, parse_host, secret};
use crate::text::duration;

const DEVELOPMENT_DAYS: u16 = 30;
/// A third of it must be time enough for every replica and API server to notice a change.
const MIN_LIFETIME: Duration = Duration::from_secs(15);
const MAX_LIFETIME: Duration = Duration::from_secs(100 * 365 * 24 * 60 * 60);

#[derive(clap::Args)]
#[command(next_help_heading = "Certificates")]
pub(super) struct Certificates {
    /// The PEM certificate chain, read again when it changes [default: a development certificate, made at start]
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The PEM private key
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// Make and renew the certificates, and share them with other replicas through this Secret
    #[arg(long, value_name = "[NAMESPACE/]NAME", conflicts_with = "tls_cert", requires = "tls_hosts")]
    tls_secret: Option<String>,
    /// With --tls-secret, a name that the API server calls; for a Service, NAME.NAMESPACE.svc
    #[arg(long = "tls-host", value_name = "NAME", requires = "tls_secret", value_parser = parse_host)]
    tls_hosts: Vec<String>,
    /// With --tls-secret, the ValidatingWebhookConfiguration whose caBundle to keep up to date
    #[arg(long, value_name = "NAME", requires = "tls_secret")]
    webhook_config: Option<String>,
    /// With --tls-secret, how long a serving certificate is valid
    #[arg(long, value_name = "DURATION", default_value = "365d", value_parser = duration::parse)]
    cert_lifetime: Duration,
    /// With --tls-secret, how long a CA is valid
    #[arg(long, value_name = "DURATION", default_value = "3650d", value_parser = duration::parse)]
    ca_lifetime: Duration,
    /// Accept only clients with a certificate from one of the CAs in this PEM file
    #[arg(long, value_name = "FILE")]
    client_ca: Option<PathBuf>,
    /// With --client-ca, accept only certificates with this common name or DNS name
    #[arg(long = "client-name", value_name = "NAME", requires = "client_ca")]
    client_names: Vec<String>,
}

impl Certificates {
    pub fn needs_cluster(&self) -> bool {
        self.tls_secret.is_some()
    }

    pub fn start(self, daemon: &mut Daemon, access: Option<&cluster::Config>) -> anyhow::Result<Acceptor> {
        let acceptor = Acceptor::new(self.client_names, &mut daemon.registry);
        if let Some(path) = self.client_ca {
            let (acceptor, context) = (acceptor.clone(), format!("cannot use --client-ca {}", path.display()));
            daemon
                .reloader
                .follow("client CA", [path], move |[pem]| acceptor.set_client_ca(pem).context(context.clone()))?;
        }
        if let Some((chain, key)) = self.tls_cert.zip(self.tls_key) {
            let context = format!("cannot serve with --tls-cert {} and --tls-key {}", chain.display(), key.display());
            let acceptor = acceptor.clone();
            let apply = move |[certificate, key]: [&str; 2]| {
                acceptor.set_pair(&Pair { certificate: certificate.to_owned(), key: key.to_owned() }).map(drop)
            };
            daemon.reloader.follow("certificate", [chain, key], apply).context(context)?;
        } else if let Some((secret, access)) = self.tls_secret.zip(access) {
            let lifetimes = Lifetimes { leaf: self.cert_lifetime, ca: self.ca_lifetime };
            ensure!(lifetimes.leaf >= MIN_LIFETIME, "--cert-lifetime must be at least 15s");
            ensure!(
                lifetimes.leaf <= lifetimes.ca / 3 && lifetimes.ca <= MAX_LIFETIME,
                "--ca-lifetime must be at least three times --cert-lifetime, and at most 100 years"
            );
            let (namespace, name) = namespaced(&secret, access);
            let settings =
                secret::Settings { namespace, name, hosts: self.tls_hosts, webhook: self.webhook_config, lifetimes };
            // A replica that is being uninstalled must not put the Secret back.
            let (stop, acceptor) = (daemon.reaching(Stage::Draining), acceptor.clone());
            cluster::in_background(access, async move |client| {
                tokio::select! {
                    () = secret::keep(client, settings, acceptor) => {}
                    () = stop => {}
                }
            });
        } else {
            let bundle = tls::Bundle::generate(&tls::LOCAL_HOSTS.map(str::to_owned), DEVELOPMENT_DAYS)?;
            tracing::warn!(
                ca_bundle = BASE64_STANDARD.encode(&bundle.ca),
                "no --tls-cert given: using a development certificate for localhost that changes at every start"
            );
            acceptor.set_pair(&bundle.leaf)?;
        }
        Ok(acceptor)
    }
}
