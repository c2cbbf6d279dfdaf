//! Turns paths into records: single reviews, audit events and objects, each with its place.

use std::borrow::Cow;
use std::fmt;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

pub(crate) use super::files::read_text;
use super::{documents, files};
use crate::model::TypeMeta;
use crate::syntax::json::{self, FieldError};
use crate::syntax::path::FieldPath;
use crate::syntax::text::clipped;

/// Lists hold lists in practice, but never many levels of them.
const DEEPEST_LIST: usize = 8;

#[derive(Clone, Serialize)]
pub(crate) struct Source {
    pub file: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&clipped(if self.file == "-" { "<stdin>" } else { &self.file }, 4096))?;
        self.line.map_or(Ok(()), |line| write!(f, ":{line}"))
    }
}

#[derive(Serialize)]
pub(crate) struct InputError {
    pub source: Source,
    pub message: String,
}

impl InputError {
    fn new(file: &Path, line: Option<usize>, message: &str) -> Self {
        Self { source: Source { file: file.display().to_string(), line }, message: clipped(message, 512) }
    }
}

#[derive(Clone)]
pub(crate) enum RecordKind {
    Review,
    AuditEvent,
    /// With the type that its list implies.
    Object(TypeMeta),
}

pub(crate) struct Record<'a> {
    pub kind: RecordKind,
    pub json: Cow<'a, str>,
    pub is_from_stdin: bool,
    /// Its position among all records.
    pub order: usize,
    file: Rc<Path>,
    line: usize,
}

impl Record<'_> {
    fn line_of(&self, path: &FieldPath) -> usize {
        self.line + json::lines_before(json::locate(&self.json, path), &self.json)
    }

    pub fn source_of(&self, path: &FieldPath) -> Source {
        Source { file: self.file.display().to_string(), line: Some(self.line_of(path)) }
    }

    pub fn error(&self, error: &FieldError) -> InputError {
        InputError::new(&self.file, Some(self.line_of(&error.path)), &error.to_string())
    }

    pub fn to_owned(&self) -> Record<'static> {
        Record { kind: self.kind.clone(), json: self.json.to_string().into(), file: self.file.clone(), ..*self }
    }
}

pub(crate) type Sink<'a> = dyn FnMut(Result<Record<'_>, InputError>) + 'a;

/// Hands every record under `paths` to `sink`, and an error for everything that cannot be read.
pub(crate) fn read(paths: &[PathBuf], sink: &mut Sink<'_>) {
    let mut count = 0;
    for found in paths.iter().flat_map(|path| files::expand(path)) {
        match found.and_then(|path| read_text(&path).map(|text| (path.clone(), text)).map_err(|cause| (path, cause))) {
            Ok((path, text)) => Reader { file: path.into(), count: &mut count, sink }.text(&text),
            Err((path, cause)) => sink(Err(InputError::new(&path, None, &cause))),
        }
    }
}

/// Enough of a document to tell what it is.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Outline<'a> {
    api_version: Option<String>,
    kind: Option<String>,
    #[serde(borrow)]
    items: Option<&'a RawValue>,
    /// With `type`, an event of `kubectl get --watch --output-watch-events`.
    #[serde(borrow)]
    object: Option<&'a RawValue>,
    #[serde(borrow, rename = "type")]
    event_type: Option<&'a RawValue>,
    #[serde(borrow)]
    request: Option<&'a RawValue>,
}

struct Reader<'a, 'sink> {
    file: Rc<Path>,
    count: &'a mut usize,
    sink: &'a mut Sink<'sink>,
}

impl Reader<'_, '_> {
    fn fail(&mut self, line: Option<usize>, cause: &str) {
        (self.sink)(Err(InputError::new(&self.file, line, cause)));
    }

    fn text(&mut self, text: &str) {
        let documents = documents::split(text);
        if documents.is_empty() {
            // Most often a kubectl that failed at the other end of a pipe.
            self.fail(None, "is empty");
        }
        for document in documents {
            match document {
                Ok(document) => self.value(&document.json, document.line, &TypeMeta::default(), 0),
                Err(error) => self.fail(Some(error.line), &error.cause),
            }
        }
    }

    fn value(&mut self, text: &str, line: usize, implied: &TypeMeta, depth: usize) {
        if depth > DEEPEST_LIST {
            return self.fail(Some(line), "lists are nested too deeply");
        }
        if text.starts_with('[') {
            return self.list(text, line, implied, depth);
        }
        if !text.starts_with('{') {
            return self.fail(Some(line), "expected a Kubernetes object, a review or an audit event, as JSON or YAML");
        }
        let outline: Outline<'_> = match json::decode(text) {
            Ok(outline) => outline,
            Err(error) => return self.fail(Some(line), &error.to_string()),
        };
        let api_version = outline.api_version.unwrap_or_else(|| implied.api_version.clone());
        let kind = outline.kind.unwrap_or_else(|| implied.kind.clone());
        let line_of = |part: &RawValue| line + json::lines_before(part.get(), text);
        let kind = match (kind.as_str(), outline.items, outline.object.filter(|_| outline.event_type.is_some())) {
            ("List", None, _) => return,
            (list, Some(items), _) if list.ends_with("List") => {
                // The API server leaves the type out of the items of a PodList.
                let kind = list.trim_end_matches("List").to_owned();
                let api_version = if kind.is_empty() { String::new() } else { api_version };
                return self.list(items.get(), line_of(items), &TypeMeta { api_version, kind }, depth);
            }
            ("", _, Some(object)) => return self.value(object.get(), line_of(object), implied, depth + 1),
            ("Status", ..) if api_version == "v1" => {
                let field = |key| json::find(text, &FieldPath::key(key)).unwrap_or("absent");
                let cause = format!(
                    "is an API server's reply, not an object: code {}, message {}",
                    field("code"),
                    field("message")
                );
                return self.fail(Some(line), &cause);
            }
            ("AdmissionReview", ..) => RecordKind::Review,
            ("", ..) if outline.request.is_some() => RecordKind::Review,
            ("Event", ..) if api_version.starts_with("audit.k8s.io/") => RecordKind::AuditEvent,
            _ => RecordKind::Object(implied.clone()),
        };
        *self.count += 1;
        let is_from_stdin = files::is_stdin(&self.file);
        (self.sink)(Ok(Record {
            kind,
            json: text.into(),
            is_from_stdin,
            order: *self.count,
            file: self.file.clone(),
            line,
        }));
    }

    fn list(&mut self, text: &str, mut line: usize, implied: &TypeMeta, depth: usize) {
        let Ok(items) = serde_json::from_str::<Vec<&RawValue>>(text) else {
            return self.fail(Some(line), "items: expected a list");
        };
        let mut rest = text;
        for item in items {
            line += json::lines_before(item.get(), rest);
            rest = &rest[json::offset_of(item.get(), rest)..];
            self.value(item.get(), line, implied, depth + 1);
        }
    }
}
