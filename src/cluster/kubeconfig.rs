//! Finds the cluster and the credentials as kubectl does.

use std::collections::HashMap;
use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, anyhow, bail, ensure};
use hyper::Uri;
use kube::config::{AuthInfo, Cluster, Context, ExecAuthCluster, Kubeconfig, KubeconfigError};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;

use super::credentials::{Source, UserEntry};
use super::{CONNECT_TIMEOUT, Config, proxy};

/// kubectl's flags for connecting. Each outranks the kubeconfig.
#[derive(Default)]
pub(crate) struct Overrides<'a> {
    pub kubeconfig: Option<&'a Path>,
    pub context: Option<&'a str>,
    pub server: Option<&'a str>,
    pub token: Option<&'a str>,
    pub as_user: Option<&'a str>,
    pub as_groups: &'a [String],
    pub skip_tls_verify: Option<bool>,
}

/// The kubeconfig files, merged. The first file to set a name wins.
#[derive(Default)]
struct Merged {
    kubeconfig: Kubeconfig,
    /// For each user's name, the file that holds it.
    user_files: HashMap<String, PathBuf>,
}

impl Merged {
    fn with_file(mut self, path: &Path) -> anyhow::Result<Self> {
        let next = read(path)?;
        for user in &next.auth_infos {
            self.user_files.entry(user.name.clone()).or_insert_with(|| path.to_owned());
        }
        self.kubeconfig = self.kubeconfig.merge(next).with_context(|| path.display().to_string())?;
        Ok(self)
    }
}

/// A cluster and a user, before the flags about users are applied.
struct Selection {
    config: kube::Config,
    user_entry: Option<UserEntry>,
}

/// From the given file, else `KUBECONFIG`, else `~/.kube/config`. Only with none of them is it the pod's own cluster.
pub(crate) fn configure(overrides: &Overrides<'_>) -> anyhow::Result<Config> {
    let Selection { mut config, user_entry } = match load(overrides)? {
        Some(merged) => from_kubeconfig(&merged, overrides)?,
        None if overrides.server.is_some() || overrides.context.is_some() => {
            from_kubeconfig(&Merged::default(), overrides)?
        }
        None if is_in_pod() => from_service_account()?,
        None => bail!("no cluster is configured: give --kubeconfig or --server, or set KUBECONFIG"),
    };
    // Credentials are never sent in the clear.
    let source = if is_plain_http(&config) {
        Source::default()
    } else {
        Source::of(&config.auth_info, user_entry, overrides.token)?
    };
    config.auth_info = impersonation(config.auth_info, overrides)?;
    if let Some(skip) = overrides.skip_tls_verify {
        config.accept_invalid_certs = skip;
    }
    if config.accept_invalid_certs || is_plain_http(&config) {
        // Otherwise kube loads the system's certificates, and fails in an image that has none.
        config.root_cert.get_or_insert_default();
    }
    config.connect_timeout = Some(CONNECT_TIMEOUT);
    // Each caller knows best whether and when to try again.
    config.default_retry = false;
    Ok(Config::new(config, source))
}

/// Whether this is a pod that was pointed at some other cluster than its own, rightly or not.
pub(crate) fn is_pod_with_kubeconfig() -> bool {
    is_in_pod() && !matches!(load(&Overrides::default()), Ok(None))
}

fn is_in_pod() -> bool {
    env::var_os("KUBERNETES_SERVICE_HOST").is_some_and(|host| !host.is_empty())
}

fn is_plain_http(config: &kube::Config) -> bool {
    config.cluster_url.scheme_str() == Some("http")
}

fn load(overrides: &Overrides<'_>) -> anyhow::Result<Option<Merged>> {
    if let Some(path) = overrides.kubeconfig {
        return Merged::default().with_file(path).map(Some);
    }
    let list = env::var_os("KUBECONFIG").unwrap_or_default();
    let listed: Vec<PathBuf> = env::split_paths(&list).filter(|path| !path.as_os_str().is_empty()).collect();
    if listed.is_empty() {
        let Some(home) = env::home_dir() else { return Ok(None) };
        let default = merge_existing(&[home.join(".kube/config")])?;
        return Ok(default.filter(|merged| !merged.kubeconfig.clusters.is_empty()));
    }
    let merged = merge_existing(&listed)?;
    ensure!(
        merged.is_some() || overrides.server.is_some(),
        "no cluster is configured: KUBECONFIG names no file that exists"
    );
    Ok(merged)
}

/// `None` if no file exists.
fn merge_existing(paths: &[PathBuf]) -> anyhow::Result<Option<Merged>> {
    let mut merged: Option<Merged> = None;
    for path in paths.iter().filter(|path| path.exists()) {
        merged = Some(merged.unwrap_or_default().with_file(path)?);
    }
    Ok(merged)
}

fn read(path: &Path) -> anyhow::Result<Kubeconfig> {
    let file = path.display();
    match Kubeconfig::read_from(path) {
        Ok(mut kubeconfig) => {
            // kubectl writes an empty one for none, which must not hide that of a later file.
            kubeconfig.current_context.take_if(|name| name.is_empty());
            drop_empty_paths(&mut kubeconfig, path);
            Ok(kubeconfig)
        }
        // The parser's message can quote a line with a token in it.
        Err(KubeconfigError::Parse(_)) => {
            bail!("{file}: the kubeconfig is not valid; `kubectl config view` shows where")
        }
        Err(KubeconfigError::ReadConfig(cause, _)) => bail!("{file}: cannot read the kubeconfig: {cause}"),
        Err(other) => bail!("{file}: {other}"),
    }
}

/// To kubectl an empty path is none, but kube resolves it to the folder of `file`.
fn drop_empty_paths(kubeconfig: &mut Kubeconfig, file: &Path) {
    let folder = file.with_file_name("");
    let clusters = kubeconfig.clusters.iter_mut().filter_map(|named| named.cluster.as_mut());
    let users = kubeconfig.auth_infos.iter_mut().filter_map(|named| named.auth_info.as_mut());
    let cluster_paths = clusters.map(|cluster| &mut cluster.certificate_authority);
    let user_paths = users.flat_map(|user| [&mut user.token_file, &mut user.client_certificate, &mut user.client_key]);
    for path in cluster_paths.chain(user_paths) {
        path.take_if(|path| Path::new(path) == folder);
    }
}

fn from_service_account() -> anyhow::Result<Selection> {
    let config = kube::Config::incluster()
        .map_err(|error| anyhow!("no cluster is configured: the pod's service account is unusable: {error}"))?;
    Ok(Selection { config, user_entry: None })
}

/// kube's own conversion is of no use here: it fails on values of `NO_PROXY` that kubectl takes, such as `a,b,`.
fn from_kubeconfig(merged: &Merged, overrides: &Overrides<'_>) -> anyhow::Result<Selection> {
    let kubeconfig = &merged.kubeconfig;
    let context = context(kubeconfig, overrides)?;
    let cluster = cluster(kubeconfig, &context, overrides)?;
    let Some(server) = &cluster.server else {
        bail!("the kubeconfig gives no server for the cluster {:?}", context.cluster)
    };
    let mut config = kube::Config::new(server_url(server)?);
    if let Some(namespace) = context.namespace.as_ref().filter(|namespace| !namespace.is_empty()) {
        config.default_namespace.clone_from(namespace);
    }
    config.accept_invalid_certs = cluster.insecure_skip_tls_verify.unwrap_or(false);
    config.tls_server_name.clone_from(&cluster.tls_server_name);
    config.proxy_url = proxy::choose(&config.cluster_url, cluster.proxy_url.as_deref())?;

    // This form has the CA loaded, from the kubeconfig or from the file that it names.
    let loaded = ExecAuthCluster::try_from(&cluster).map_err(|error| anyhow!("{error}"))?;
    if let Some(pem) = &loaded.certificate_authority_data {
        config.root_cert = Some(certificates(pem, "certificate authority")?);
    }
    config.auth_info = user(kubeconfig, &context);
    if let Some(plugin) = &mut config.auth_info.exec
        && plugin.provide_cluster_info
    {
        plugin.cluster = Some(loaded);
    }
    let user_entry =
        context.user.and_then(|name| Some(UserEntry { file: merged.user_files.get(&name)?.clone(), name }));
    Ok(Selection { config, user_entry })
}

/// A name and password in the address are left out. They would not be sent, and errors show the address.
fn server_url(server: &str) -> anyhow::Result<Uri> {
    let text = if server.contains("://") { server.to_owned() } else { format!("https://{server}") };
    let url: Uri = text.parse().map_err(|error| anyhow!("the server's address is not valid: {error}"))?;
    ensure!(
        matches!(url.scheme_str(), Some("http" | "https")),
        "the server's address must start with https:// or http://"
    );
    let mut parts = url.into_parts();
    if let Some((_, host)) = parts.authority.as_ref().and_then(|authority| authority.as_str().rsplit_once('@')) {
        parts.authority = Some(host.parse()?);
    }
    Ok(Uri::from_parts(parts)?)
}

fn context(kubeconfig: &Kubeconfig, overrides: &Overrides<'_>) -> anyhow::Result<Context> {
    let Some(name) = overrides.context.or(kubeconfig.current_context.as_deref()) else {
        ensure!(overrides.server.is_some(), "no cluster is configured: the kubeconfig has no current context");
        return Ok(Context::default());
    };
    let named = kubeconfig.contexts.iter().find(|named| named.name == name);
    named.and_then(|named| named.context.clone()).ok_or_else(|| anyhow!("the kubeconfig has no context named {name:?}"))
}

fn cluster(kubeconfig: &Kubeconfig, context: &Context, overrides: &Overrides<'_>) -> anyhow::Result<Cluster> {
    let named = kubeconfig.clusters.iter().find(|named| named.name == context.cluster);
    ensure!(named.is_some() || overrides.server.is_some(), "the kubeconfig has no cluster named {:?}", context.cluster);
    let mut cluster = named.and_then(|named| named.cluster.clone()).unwrap_or_default();
    if let Some(server) = overrides.server {
        cluster.server = Some(server.to_owned());
        cluster.tls_server_name = None;
    }
    if overrides.skip_tls_verify == Some(true) {
        cluster.insecure_skip_tls_verify = Some(true);
        cluster.certificate_authority = None;
        cluster.certificate_authority_data = None;
    }
    Ok(cluster)
}

/// A user that is missing is anonymous, as for kubectl.
fn user(kubeconfig: &Kubeconfig, context: &Context) -> AuthInfo {
    let named = kubeconfig.auth_infos.iter().find(|named| Some(&named.name) == context.user.as_ref());
    named.and_then(|named| named.auth_info.clone()).unwrap_or_default()
}

/// In DER. `noun` names the setting in an error.
pub(super) fn certificates(pem: &[u8], noun: &str) -> anyhow::Result<Vec<Vec<u8>>> {
    let parsed: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(pem).collect();
    match parsed {
        Ok(all) if !all.is_empty() => Ok(all.iter().map(|certificate| certificate.to_vec()).collect()),
        _ => bail!("the kubeconfig's {noun} is not a certificate in PEM"),
    }
}

/// The part of `user` that says whom to act as, without the credentials.
fn impersonation(user: AuthInfo, overrides: &Overrides<'_>) -> anyhow::Result<AuthInfo> {
    let mut acting = AuthInfo {
        impersonate: overrides.as_user.map(str::to_owned).or(user.impersonate),
        impersonate_uid: user.impersonate_uid,
        impersonate_groups: user.impersonate_groups,
        impersonate_user_extra: user.impersonate_user_extra,
        ..AuthInfo::default()
    };
    if !overrides.as_groups.is_empty() {
        ensure!(acting.impersonate.is_some(), "--as-group needs a user to act as; add --as");
        acting.impersonate_groups = Some(overrides.as_groups.to_vec());
    }
    Ok(acting)
}
