//! A request as the API server understands it.

use std::collections::HashMap;
use std::time::Instant;

use axum::http::HeaderMap;
use axum::http::request::Parts;
use serde_json::Value;

use super::tls::ClientName;

#[derive(Clone, Debug)]
pub struct Request {
    pub at: Instant,
    /// `get`, `list`, `watch`, `create`, `update`, `patch` or `delete`; else `version` or `discover`.
    pub verb: &'static str,
    /// A plural, such as `pods`. For `discover`, the group, or `""` for /api and /apis themselves.
    pub resource: String,
    pub group: String,
    pub version: String,
    pub namespace: Option<String>,
    pub name: Option<String>,
    pub path: String,
    pub query: HashMap<String, String>,
    pub headers: HeaderMap,
    pub body: Value,
    client_name: Option<String>,
}

impl Request {
    pub(super) fn parse(head: Parts, body: &[u8]) -> Self {
        let pairs = head.uri.query().unwrap_or_default().split('&').filter_map(|pair| pair.split_once('='));
        let query: HashMap<_, _> = pairs.map(|(key, value)| (key.to_owned(), unescape(value))).collect();
        let segments: Vec<_> = head.uri.path().split('/').filter(|segment| !segment.is_empty()).collect();
        let (group, version, rest) = match segments[..] {
            ["api", version, ref rest @ ..] => ("", version, rest),
            ["apis", group, version, ref rest @ ..] => (group, version, rest),
            _ => ("", "", &[][..]),
        };
        let (namespace, rest) = match rest {
            ["namespaces", namespace, rest @ ..] if !rest.is_empty() => (Some(unescape(namespace)), rest),
            _ => (None, rest),
        };
        let verb = match head.method.as_str() {
            _ if segments == ["version"] => "version",
            _ if rest.is_empty() => "discover",
            "POST" => "create",
            "PUT" => "update",
            "PATCH" => "patch",
            "DELETE" => "delete",
            _ if rest.len() > 1 => "get",
            _ if query.contains_key("watch") => "watch",
            _ => "list",
        };
        Self {
            at: Instant::now(),
            verb,
            resource: (*rest.first().unwrap_or(&group)).to_owned(),
            group: group.to_owned(),
            version: version.to_owned(),
            namespace,
            name: rest.get(1).map(|name| unescape(name)),
            path: head.uri.path().to_owned(),
            query,
            headers: head.headers,
            body: serde_json::from_slice(body).unwrap_or_default(),
            client_name: head.extensions.get::<ClientName>().and_then(|name| name.0.clone()),
        }
    }

    /// The name in its client certificate, else its bearer token, else `""`.
    pub fn user(&self) -> &str {
        self.client_name.as_deref().or(self.header("authorization").strip_prefix("Bearer ")).unwrap_or_default()
    }

    pub(super) fn is(&self, verb: &str, resource: &str) -> bool {
        ["*", self.verb].contains(&verb) && ["*", &self.resource].contains(&resource)
    }

    /// A query parameter, or `""`.
    pub fn parameter(&self, name: &str) -> &str {
        self.query.get(name).map_or("", String::as_str)
    }

    /// A header, or `""`.
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    /// Whether the object is within the namespace and the selectors. Those know `a=b`, `a!=b`, `a` and `!a`.
    pub(super) fn selects(&self, object: &Value) -> bool {
        let label = |key: &str| object["metadata"]["labels"][key].as_str();
        let field = |path: &str| path.split('.').fold(object, |value, key| &value[key]).as_str();
        self.namespace.as_deref().is_none_or(|namespace| object["metadata"]["namespace"] == namespace)
            && satisfies(self.parameter("labelSelector"), label)
            && satisfies(self.parameter("fieldSelector"), field)
    }
}

fn satisfies<'a>(selector: &str, value_of: impl Fn(&str) -> Option<&'a str>) -> bool {
    selector.split(',').filter(|term| !term.is_empty()).all(|term| {
        if let Some((key, value)) = term.split_once("!=") {
            value_of(key) != Some(value)
        } else if let Some((key, value)) = term.split_once('=') {
            value_of(key) == Some(value.trim_start_matches('='))
        } else if let Some(key) = term.strip_prefix('!') {
            value_of(key).is_none()
        } else {
            value_of(term).is_some()
        }
    })
}

/// Names and selectors are ASCII.
fn unescape(text: &str) -> String {
    let text = text.replace('+', " ");
    let mut pieces = text.split('%');
    let mut plain = pieces.next().unwrap().to_owned();
    for piece in pieces {
        plain.push(u8::from_str_radix(&piece[..2], 16).unwrap().into());
        plain.push_str(&piece[2..]);
    }
    plain
}
