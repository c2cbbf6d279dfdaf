//! Converts any YAML document, by way of a tree in which aliases, merges and tags have been resolved.

use std::collections::HashSet;
use std::fmt;

use serde::de::{Deserialize, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json::Value;
use serde_saphyr::{Budget, DuplicateKeyPolicy, NonFiniteFloatPolicy, Options, Spanned, UserMessageFormatter};

use super::writer::{Document, Writer};

pub(crate) struct SyntaxError {
    pub line: usize,
    pub cause: String,
}

/// Which keys a mapping may hold twice.
#[derive(Clone, Copy)]
pub(crate) enum Keys {
    Unique,
    /// Any but the names of fields. Redaction makes addresses and host names alike, and the last of them counts. A field
    /// that comes twice means that two objects have run together, of which one would be lost.
    #[cfg(feature = "cli")]
    MayBeRedacted,
    /// Any, as Helm allows in what its templates print.
    #[cfg(feature = "cli")]
    LastCounts,
}

impl Keys {
    fn refuse_repeated_fields(self) -> bool {
        match self {
            #[cfg(feature = "cli")]
            Self::LastCounts => false,
            _ => true,
        }
    }
}

/// `None` for an empty document.
pub(crate) fn convert(yaml: &str, lines_before: usize, keys: Keys) -> Result<Option<Document>, SyntaxError> {
    match serde_saphyr::from_str_with_options::<Option<Spanned<Node>>>(yaml, options(keys)) {
        Ok(Some(root)) => {
            if let Some(field) = repeated_field(&root.value).filter(|_| keys.refuse_repeated_fields()) {
                let cause = format!("duplicate mapping key: {}", field.value);
                return Err(SyntaxError { line: lines_before + line_of(field), cause });
            }
            let mut writer = Writer::new(line_of(&root), yaml.len());
            write(&root.value, &mut writer);
            Ok(Some(writer.finish(lines_before)))
        }
        Ok(None) => Ok(None),
        Err(error) => {
            let message = error.without_snippet().render_with_formatter(&UserMessageFormatter);
            let line = error.location().map_or(1, |location| location.line() as usize);
            Err(SyntaxError { line: lines_before + line, cause: explain(&message).to_owned() })
        }
    }
}

/// The parser's message without its position, or plain words for one of its limits.
fn explain(message: &str) -> &str {
    let lower = message.to_lowercase();
    let is_limit = lower.contains("limit") || lower.contains("too large");
    if is_limit && ["alias", "anchor", "merge"].iter().any(|word| lower.contains(word)) {
        "the document has too many YAML aliases, or they expand to more than a million values"
    } else if is_limit && (lower.contains("depth") || lower.contains("recursion")) {
        "the document is nested more than 64 levels deep"
    } else {
        message.rsplit_once(" at line ").map_or(message, |(cause, _)| cause)
    }
}

/// The default size limits are too small for a cluster dump. Limits on depth and alias expansion stay.
fn options(keys: Keys) -> Options {
    let mut budget = Budget::default();
    budget.max_events = usize::MAX;
    budget.max_nodes = usize::MAX;
    budget.max_total_scalar_bytes = usize::MAX;
    budget.enforce_alias_anchor_ratio = false;
    let mut options = Options::default();
    options.budget = Some(budget);
    options.strict_booleans = true;
    options.duplicate_keys = match keys {
        Keys::Unique => DuplicateKeyPolicy::Error,
        #[cfg(feature = "cli")]
        Keys::MayBeRedacted | Keys::LastCounts => DuplicateKeyPolicy::PassThrough,
    };
    // kubectl leaves a commit hash like 12345e678 unquoted.
    options.non_finite_float_policy = NonFiniteFloatPolicy::AsString;
    // A snippet could show an environment value.
    options.with_snippet = false;
    options
}

fn line_of<T>(spanned: &Spanned<T>) -> usize {
    spanned.referenced.line() as usize
}

enum Node {
    Scalar(Value),
    List(Vec<Spanned<Node>>),
    Map(Vec<(Spanned<String>, Node)>),
}

/// The first key that repeats the name of a field in its mapping.
fn repeated_field(node: &Node) -> Option<&Spanned<String>> {
    match node {
        Node::Scalar(_) => None,
        Node::List(items) => items.iter().find_map(|item| repeated_field(&item.value)),
        Node::Map(entries) => {
            let mut names = HashSet::new();
            entries.iter().find_map(|(key, value)| {
                if is_field_name(&key.value) && !names.insert(&key.value) { Some(key) } else { repeated_field(value) }
            })
        }
    }
}

/// Whether a key is in camel case, as the API's fields are.
fn is_field_name(key: &str) -> bool {
    key.starts_with(|first: char| first.is_ascii_lowercase()) && key.bytes().all(|byte| byte.is_ascii_alphanumeric())
}

fn write(node: &Node, writer: &mut Writer) {
    match node {
        Node::Scalar(value) => writer.raw(&value.to_string()),
        Node::List(items) => {
            writer.raw("[");
            for item in items {
                writer.begin_entry(line_of(item));
                write(&item.value, writer);
            }
            writer.raw("]");
        }
        Node::Map(entries) => {
            writer.raw("{");
            for (key, value) in entries {
                writer.key(&key.value, line_of(key));
                write(value, writer);
            }
            writer.raw("}");
        }
    }
}

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(NodeVisitor)
    }
}

struct NodeVisitor;

macro_rules! visit_scalars {
    ($($method:ident: $type:ty),*) => {$(
        fn $method<E>(self, value: $type) -> Result<Node, E> {
            Ok(Node::Scalar(value.into()))
        }
    )*};
}

impl<'de> Visitor<'de> for NodeVisitor {
    type Value = Node;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value that JSON can hold")
    }

    visit_scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64, visit_str: &str);

    fn visit_u128<E: Error>(self, value: u128) -> Result<Node, E> {
        self.visit_str(&value.to_string())
    }

    fn visit_i128<E: Error>(self, value: i128) -> Result<Node, E> {
        self.visit_str(&value.to_string())
    }

    fn visit_unit<E>(self) -> Result<Node, E> {
        Ok(Node::Scalar(Value::Null))
    }

    fn visit_none<E>(self) -> Result<Node, E> {
        Ok(Node::Scalar(Value::Null))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Node, A::Error> {
        std::iter::from_fn(|| list.next_element().transpose()).collect::<Result<_, _>>().map(Node::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Node, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect::<Result<_, _>>().map(Node::Map)
    }
}
