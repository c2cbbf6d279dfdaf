//! Answers one request.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::extract;
use axum::response::Response;
use futures_util::stream;
use serde_json::{Value, json};
use tokio::time::{Instant, timeout_at};

use super::fault::Effect;
use super::store::{Kind, Store, Write, api_version, key_of};
use super::{Request, Shared, discovery};

pub(super) async fn handle(extract::State(shared): extract::State<Arc<Shared>>, call: extract::Request) -> Response {
    let (head, body) = call.into_parts();
    let request = Request::parse(head, &axum::body::to_bytes(body, usize::MAX).await.unwrap_or_default());
    let fault = {
        let mut state = shared.state();
        state.requests.push(request.clone());
        if state.admitted.as_ref().is_some_and(|users| !users.iter().any(|user| user == request.user())) {
            return respond(401, &status(401, &request));
        }
        state.faults.iter_mut().find_map(|fault| fault.strikes(&request).then(|| fault.clone()))
    };
    let Some(fault) = fault else {
        return answer(&shared, &request).unwrap_or_else(|code| respond(code, &status(code, &request)));
    };
    match fault.effect {
        Effect::Status(code) => {
            let mut response = respond(code, &status(code, &request));
            if let Some(seconds) = fault.retry_after {
                response.headers_mut().insert("retry-after", seconds.into());
            }
            response
        }
        Effect::WatchError(code) => {
            let mut failure = status(code, &request);
            failure["details"] = json!({"retryAfterSeconds": fault.retry_after.unwrap_or(0)});
            Response::new(event("ERROR", &failure).into())
        }
        Effect::Cut => Response::new(Body::from_stream(stream::iter([Err::<String, _>(io::Error::other("cut"))]))),
        Effect::Hang => std::future::pending().await,
    }
}

fn respond(code: u16, body: &Value) -> Response {
    Response::builder().status(code).header("content-type", "application/json").body(body.to_string().into()).unwrap()
}

fn status(code: u16, request: &Request) -> Value {
    let reason = match code {
        401 => "Unauthorized",
        403 => "Forbidden",
        404 => "NotFound",
        409 => "Conflict",
        410 => "Expired",
        429 => "TooManyRequests",
        _ => "InternalError",
    };
    let message = format!("cannot {} {}: {reason}", request.verb, request.resource);
    json!({"apiVersion": "v1", "kind": "Status", "status": "Failure", "code": code, "reason": reason, "message": message})
}

fn event(name: &str, object: &Value) -> String {
    format!("{}\n", json!({"type": name, "object": object}))
}

/// An error is an HTTP status.
fn answer(shared: &Arc<Shared>, request: &Request) -> Result<Response, u16> {
    let body = match request.verb {
        "version" => json!({
            "major": "1", "minor": "34", "gitVersion": "v1.34.0", "gitCommit": "", "gitTreeState": "",
            "buildDate": "", "goVersion": "", "compiler": "", "platform": "",
        }),
        "discover" => discovery::document(&shared.state(), request).ok_or(404_u16)?,
        "watch" => return Watch::open(shared, request),
        // A pod's log is what the test has put in its `log` field.
        "get" if request.path.ends_with("/log") => {
            let pod = shared.update(|state| act_on_object(&mut state.store, request))?;
            return Ok(Response::new(pod["log"].as_str().unwrap_or_default().to_owned().into()));
        }
        "list" => list(&shared.state().store, request)?,
        _ => shared.update(|state| act_on_object(&mut state.store, request))?,
    };
    Ok(respond(if request.verb == "create" { 201 } else { 200 }, &body))
}

fn requested_kind(store: &Store, request: &Request) -> Result<Kind, u16> {
    let is_requested = |kind: &Kind| {
        kind.group == request.group && kind.plural == request.resource && kind.versions.contains(&request.version)
    };
    store.kinds().into_iter().find(is_requested).ok_or(404)
}

fn in_requested_version(object: &Value, request: &Request) -> Value {
    let mut object = object.clone();
    object["apiVersion"] = json!(api_version(&request.group, &request.version));
    object
}

/// A continue token holds the first page's revision and the last object's key.
fn list(store: &Store, request: &Request) -> Result<Value, u16> {
    let kind = requested_kind(store, request)?;
    let (revision, after) = match request.parameter("continue").split('/').collect::<Vec<_>>()[..] {
        [revision, namespace, name] => (revision.parse().unwrap(), Some((namespace.to_owned(), name.to_owned()))),
        _ => (store.revision, None),
    };
    if revision < store.compacted {
        return Err(410);
    }
    let mut rest = store.objects(&kind).filter(|object| Some(key_of(object)) > after && request.selects(object));
    let limit = request.parameter("limit").parse().unwrap_or(usize::MAX);
    let items: Vec<_> = rest.by_ref().take(limit).map(|object| in_requested_version(object, request)).collect();
    let mut metadata = json!({"resourceVersion": revision.to_string()});
    if rest.next().is_some() {
        let (namespace, name) = key_of(items.last().unwrap());
        metadata["continue"] = json!(format!("{revision}/{namespace}/{name}"));
    }
    let api_version = api_version(&request.group, &request.version);
    Ok(json!({"apiVersion": api_version, "kind": format!("{}List", kind.name), "metadata": metadata, "items": items}))
}

fn act_on_object(store: &mut Store, request: &Request) -> Result<Value, u16> {
    let kind = requested_kind(store, request)?;
    let name = request.name.clone().unwrap_or_else(|| key_of(&request.body).1);
    let stored = store.get(&kind, &(request.namespace.clone().unwrap_or_default(), name)).cloned();
    let mut written = match (request.verb, stored) {
        ("create", None) => request.body.clone(),
        ("create", Some(_)) => return Err(409),
        (_, None) => return Err(404),
        ("get", Some(stored)) => return Ok(in_requested_version(&stored, request)),
        ("delete", Some(stored)) => {
            store.remove(&kind, &stored);
            return Ok(stored);
        }
        (_, Some(stored)) if !meets_preconditions(&request.body, &stored) => return Err(409),
        ("patch", Some(mut stored)) => {
            merge(&mut stored, &request.body);
            stored
        }
        (_, Some(_)) => request.body.clone(),
    };
    if let Some(namespace) = &request.namespace {
        written["metadata"]["namespace"] = json!(namespace);
    }
    Ok(store.put(&kind, written))
}

fn meets_preconditions(body: &Value, stored: &Value) -> bool {
    let agrees = |field| body["metadata"][field].is_null() || body["metadata"][field] == stored["metadata"][field];
    agrees("uid") && agrees("resourceVersion")
}

/// A JSON merge patch.
fn merge(target: &mut Value, patch: &Value) {
    let Some(fields) = patch.as_object() else { return *target = patch.clone() };
    if !target.is_object() {
        *target = json!({});
    }
    for (key, value) in fields {
        if value.is_null() {
            target.as_object_mut().unwrap().remove(key);
        } else {
            merge(&mut target[key], value);
        }
    }
}

struct Watch {
    shared: Arc<Shared>,
    request: Request,
    kind: Kind,
    /// Everything up to here has been sent.
    revision: usize,
    cuts: usize,
    stalls: usize,
    bookmarks: usize,
    deadline: Instant,
}

impl Watch {
    fn open(shared: &Arc<Shared>, request: &Request) -> Result<Response, u16> {
        let state = shared.state();
        let kind = requested_kind(&state.store, request)?;
        let revision = request.parameter("resourceVersion").parse().expect("a watch starts from a list's version");
        if revision < state.store.compacted {
            return Ok(Response::new(event("ERROR", &status(410, request)).into()));
        }
        let watch = Self {
            shared: shared.clone(),
            request: request.clone(),
            kind,
            revision,
            cuts: state.cuts.len(),
            stalls: state.stalls,
            bookmarks: state.bookmarks,
            deadline: Instant::now() + Duration::from_secs(request.parameter("timeoutSeconds").parse().unwrap_or(600)),
        };
        let chunks = stream::unfold(watch, async |mut watch| Some((watch.next_chunk().await?, watch)));
        Ok(Response::new(Body::from_stream(chunks)))
    }

    async fn next_chunk(&mut self) -> Option<io::Result<String>> {
        let mut wake = self.shared.wake.subscribe();
        loop {
            match self.unsent() {
                Ok(lines) if lines.is_empty() => {}
                chunk => return Some(chunk),
            }
            requested_kind(&self.shared.state().store, &self.request).ok()?;
            timeout_at(self.deadline, wake.changed()).await.ok()?.ok()?;
        }
    }

    fn unsent(&mut self) -> io::Result<String> {
        let state = self.shared.state();
        if state.cuts[self.cuts..].iter().any(|resource| self.request.is("watch", resource)) {
            return Err(io::Error::other("cut"));
        }
        if self.stalls < state.stalls {
            return Ok(String::new());
        }
        let mut lines: String = state.store.writes_after(self.revision).iter().filter_map(|it| self.line(it)).collect();
        self.revision = state.store.revision;
        if self.bookmarks < state.bookmarks {
            self.bookmarks = state.bookmarks;
            let bookmark = json!({"kind": self.kind.name, "metadata": {"resourceVersion": self.revision.to_string()}});
            lines += &event("BOOKMARK", &in_requested_version(&bookmark, &self.request));
        }
        Ok(lines)
    }

    /// An object that leaves the selection is deleted from it.
    fn line(&self, write: &Write) -> Option<String> {
        if write.kind_id != self.kind.id() {
            return None;
        }
        let [old, new] = [&write.old, &write.new].map(|side| side.as_ref().filter(|it| self.request.selects(it)));
        let (name, object) = match (old, new) {
            (None, None) => return None,
            (None, Some(new)) => ("ADDED", new),
            (Some(_), Some(new)) => ("MODIFIED", new),
            (Some(old), None) => ("DELETED", write.new.as_ref().unwrap_or(old)),
        };
        Some(event(name, &in_requested_version(object, &self.request)))
    }
}
