//! The flags that choose objects in a cluster, as those of `kubectl get` do.

use super::options::ClusterArgs;
use crate::cluster;
use crate::cluster::selection::Request;

#[derive(clap::Args)]
pub(super) struct Selection {
    /// Which objects, as for kubectl get: `pods`, `deploy,sts`, `deploy/web job/migrate`, `pod web-0 web-1`
    #[arg(value_name = "TYPE[/NAME]")]
    words: Vec<String>,
    /// The namespace [default: that of the context]
    #[arg(short, long, value_name = "NAME")]
    pub namespace: Option<String>,
    /// Every namespace
    #[arg(short = 'A', long)]
    all_namespaces: bool,
    /// A label selector, such as app=web
    #[arg(short = 'l', long, value_name = "SELECTOR")]
    pub selector: Option<String>,
    #[command(flatten)]
    pub cluster: ClusterArgs,
}

impl Selection {
    pub fn namespace<'a>(&'a self, access: &'a cluster::Config) -> &'a str {
        self.namespace.as_deref().unwrap_or(&access.default_namespace)
    }

    /// The cluster, and what to ask of it. A mistake in the words is told even where no cluster is configured.
    pub fn configure(&self) -> anyhow::Result<(cluster::Config, Request)> {
        let access = self.cluster.configure();
        let request = self.request(access.as_ref().map_or("default", |access| self.namespace(access)))?;
        Ok((access?, request))
    }

    pub fn request(&self, namespace: &str) -> anyhow::Result<Request> {
        let namespace = (!self.all_namespaces).then_some(namespace);
        Request::parse(&self.words, namespace, self.selector.as_deref().filter(|selector| !selector.is_empty()))
    }
}

/// What a command that gives a verdict may let pass.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(super) enum Allowed {
    /// Objects whose dependents cannot be read, which are then taken at their own word
    Unseen,
}
