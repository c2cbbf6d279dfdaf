//! A scripted API server on loopback: it stores what a test gives it, fails as told, and remembers each request.
//!
//! ```ignore
//! let api = ApiServer::start();
//! api.apply(&pod);
//! api.inject(Fault::status(429).retry_after(1).on("list", "pods").times(2));
//! run(&["scan", "--kubeconfig", &api.kubeconfig()]);
//! assert_eq!(api.requests("list", "pods").len(), 3);
//! ```

mod discovery;
mod fault;
mod handler;
mod request;
mod store;
mod tls;

use std::net::SocketAddr;
use std::sync::{Arc, Mutex, MutexGuard};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use tokio::sync::watch;

pub use self::fault::Fault;
pub use self::request::Request;
use self::store::Store;
pub use self::tls::Authority;

pub struct ApiServer {
    pub address: SocketAddr,
    shared: Arc<Shared>,
    folder: tempfile::TempDir,
    /// Present if it serves HTTPS.
    authority: Option<Authority>,
    /// Dropping it closes every connection.
    _runtime: tokio::runtime::Runtime,
}

struct Shared {
    state: Mutex<State>,
    /// Wakes the open watches.
    wake: watch::Sender<()>,
}

#[derive(Default)]
struct State {
    store: Store,
    faults: Vec<Fault>,
    requests: Vec<Request>,
    /// The users who do not get 401. `None` stands for all.
    admitted: Option<Vec<String>>,
    is_discovery_legacy: bool,
    /// For each time that open watches were cut, of which resource.
    cuts: Vec<String>,
    stalls: usize,
    /// How often open watches were asked for a bookmark.
    bookmarks: usize,
}

impl Shared {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    fn update<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let result = change(&mut self.state());
        self.wake.send_replace(());
        result
    }
}

impl ApiServer {
    /// Serves the usual built-in kinds as Kubernetes 1.34, and holds the namespace `default`.
    pub fn start() -> Self {
        Self::start_under(None)
    }

    /// The same over HTTPS, without which a client sends no credentials.
    pub fn start_tls() -> Self {
        Self::start_under(Some(Authority::generate()))
    }

    fn start_under(authority: Option<Authority>) -> Self {
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let address = listener.local_addr().unwrap();
        let shared = Arc::new(Shared { state: Mutex::default(), wake: watch::Sender::new(()) });
        let router = axum::Router::new().fallback(handler::handle).with_state(shared.clone());
        if let Some(authority) = &authority {
            runtime.spawn(authority.serve(listener, router));
        } else {
            runtime.spawn(axum::serve(listener, router).into_future());
        }
        let server = Self { address, shared, folder: tempfile::tempdir().unwrap(), authority, _runtime: runtime };
        server.add_namespace("default");
        server
    }

    pub fn url(&self) -> String {
        let scheme = if self.authority.is_some() { "https" } else { "http" };
        format!("{scheme}://{}", self.address)
    }

    /// The authority behind its own certificate, and behind those that it takes from clients.
    pub fn authority(&self) -> &Authority {
        self.authority.as_ref().expect("a server with TLS")
    }

    /// Its entry under a kubeconfig's `clusters`.
    pub fn cluster(&self) -> Value {
        let mut cluster = json!({"server": self.url()});
        if let Some(authority) = &self.authority {
            cluster["certificate-authority-data"] = json!(BASE64_STANDARD.encode(authority.pem()));
        }
        cluster
    }

    /// From now on, a request by any other [`Request::user`] gets 401.
    pub fn admit_only(&self, users: &[&str]) {
        self.shared.state().admitted = Some(users.iter().map(|&user| user.to_owned()).collect());
    }

    /// Writes a kubeconfig for this server, and returns its path.
    pub fn kubeconfig(&self) -> String {
        let config = json!({
            "apiVersion": "v1", "kind": "Config", "current-context": "scripted",
            "contexts": [{"name": "scripted", "context": {"cluster": "scripted", "user": "tester"}}],
            "clusters": [{"name": "scripted", "cluster": self.cluster()}],
            "users": [{"name": "tester", "user": {"token": "scripted-token"}}],
        });
        let path = self.folder.path().join("kubeconfig");
        if !path.exists() {
            std::fs::write(&path, config.to_string()).unwrap();
        }
        path.display().to_string()
    }

    pub fn add_namespace(&self, name: &str) {
        self.apply(&json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}}));
    }

    /// Creates or replaces an object, and returns it as stored. Its namespace comes with it, and a CRD's kind is served.
    pub fn apply(&self, object: &Value) -> Value {
        if let Some(namespace) = object["metadata"]["namespace"].as_str()
            && self.get("namespaces", "", namespace).is_none()
        {
            self.add_namespace(namespace);
        }
        self.shared.update(|state| {
            let kind = state.store.kind_of(object);
            state.store.put(&kind, object.clone())
        })
    }

    pub fn delete(&self, object: &Value) {
        self.shared.update(|state| {
            let kind = state.store.kind_of(object);
            state.store.remove(&kind, object);
        });
    }

    /// `resource` is a plural, such as `pods`. An object of the whole cluster has the namespace `""`.
    pub fn get(&self, resource: &str, namespace: &str, name: &str) -> Option<Value> {
        self.objects(resource).into_iter().find(|object| store::key_of(object) == (namespace.into(), name.into()))
    }

    pub fn objects(&self, resource: &str) -> Vec<Value> {
        let state = self.shared.state();
        let kinds = state.store.kinds().into_iter().filter(|kind| kind.plural == resource);
        kinds.flat_map(|kind| state.store.objects(&kind).cloned().collect::<Vec<_>>()).collect()
    }

    /// Requests that come from now on meet the first fault that fits them.
    pub fn inject(&self, fault: Fault) {
        self.shared.state().faults.push(fault);
    }

    pub fn clear_faults(&self) {
        self.shared.state().faults.clear();
    }

    /// Breaks the connections of the watches that are open on `resource`, or on any for `*`.
    pub fn cut_watches(&self, resource: &str) {
        self.shared.update(|state| state.cuts.push(resource.to_owned()));
    }

    /// Silences the watches that are open, and leaves their connections open.
    pub fn stall_watches(&self) {
        self.shared.state().stalls += 1;
    }

    /// Sends a bookmark down every open watch.
    pub fn send_bookmarks(&self) {
        self.shared.update(|state| state.bookmarks += 1);
    }

    /// Forgets history, so that a new watch from any version handed out so far gets 410.
    pub fn compact(&self) {
        self.shared.state().store.compact();
    }

    /// Answers discovery as servers did before it was aggregated.
    pub fn use_legacy_discovery(&self) {
        self.shared.state().is_discovery_legacy = true;
    }

    /// The requests so far with this verb and resource. Either may be `*`. See [`Request`] for the verbs.
    pub fn requests(&self, verb: &str, resource: &str) -> Vec<Request> {
        self.shared.state().requests.iter().filter(|request| request.is(verb, resource)).cloned().collect()
    }
}

/// A namespaced CRD with one version, `v1`, a schema that has a status, and a status subresource.
pub fn crd(group: &str, kind: &str) -> Value {
    let plural = format!("{}s", kind.to_lowercase());
    let open = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{plural}.{group}")},
        "spec": {
            "group": group, "scope": "Namespaced", "names": {"kind": kind, "plural": plural},
            "versions": [{
                "name": "v1", "served": true, "storage": true, "subresources": {"status": {}},
                "schema": {"openAPIV3Schema": {"type": "object", "properties": {"spec": open, "status": open}}},
            }],
        },
        "status": {"conditions": [{"type": "Established", "status": "True"}]},
    })
}
