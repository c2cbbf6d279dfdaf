//! Takes a chunk apart into records, and tells what each is.

use std::path::Path;
use std::sync::Arc;

use serde_json::value::RawValue;

use super::chunks::{self, Chunk, Shape};
use super::documents::{self, Broken};
use super::exports::{self, Entry};
use super::kindless::{self, Identity};
use super::order::Order;
use super::outline::Outline;
use super::place::InputError;
use super::records::{Record, RecordKind, Watched};
use super::remarks::Remark;
use super::{mistakes, pasted, rancher};
use crate::lint::fragment;
use crate::model::TypeMeta;
use crate::model::kind::NAMED;
use crate::protocol::admission::Form;
use crate::text::json::{self, FieldError};
use crate::text::path::FieldPath;

/// Lists hold lists in practice, but never many levels of them.
const MAX_LIST_DEPTH: usize = 8;

pub(super) enum Part<'a> {
    Record(RecordKind, Record<'a>),
    AuditEvent(Record<'a>, Order),
    Remark(Remark),
    Error(InputError),
}

type Sink<'a> = dyn FnMut(Part<'_>) + 'a;

/// `kind` is the one that the user gave for objects without.
pub(super) fn split(file: &Arc<Path>, chunk: &Chunk, kind: Option<&TypeMeta>, sink: &mut Sink<'_>) {
    Splitter { file, kind, is_from_rancher: rancher::is_bundled(file), sink }.chunk(chunk);
}

/// What the lists and watch events around a value say of it.
#[derive(Clone, Copy)]
struct Context<'a> {
    implied: &'a TypeMeta,
    watched: Option<Watched>,
    depth: usize,
}

impl<'a> Context<'a> {
    fn new(implied: &'a TypeMeta) -> Self {
        Self { implied, watched: None, depth: 0 }
    }

    fn deeper(self) -> Self {
        Self { depth: self.depth + 1, ..self }
    }
}

struct Splitter<'a, 'sink> {
    file: &'a Arc<Path>,
    kind: Option<&'a TypeMeta>,
    is_from_rancher: bool,
    sink: &'a mut Sink<'sink>,
}

impl<'a> Splitter<'a, '_> {
    fn chunk(&mut self, chunk: &Chunk) {
        // As in the server, a stray byte in some message does not cost the record.
        let text = json::lossy(&chunk.text);
        if chunk.shape == Shape::LogLines {
            return self.log_lines(&text, chunk.line);
        }
        // One pass is enough for a sound piece of a large list.
        if chunk.shape == Shape::YamlItems
            && text.is_ascii()
            && let Ok(Some(items)) = documents::from_yaml(&text, chunk.line - 1)
        {
            return self.document(&items.json, items.line, chunk);
        }
        for document in documents::split(&pasted::strip_decoration(&text)) {
            match document {
                Ok(document) => self.document(&document.json, line_in(chunk, document.line), chunk),
                Err(broken) => self.broken(&broken, chunk),
            }
        }
    }

    fn document(&mut self, json: &str, line: usize, chunk: &Chunk) {
        let context = Context::new(&chunk.implied);
        if self.is_from_rancher {
            self.value(&rancher::restore_empty_values(json), line, context);
        } else {
            self.value(json, line, context);
        }
    }

    fn broken(&mut self, broken: &Broken<'_>, chunk: &Chunk) {
        let pieces = match chunk.shape {
            Shape::Items => None,
            _ => chunks::salvage(broken.text, line_in(chunk, broken.line)),
        };
        let Some(pieces) = pieces else { return self.fail(line_in(chunk, broken.error.line), &broken.error.cause) };
        for piece in pieces {
            match piece {
                Ok(piece) if piece.implied.kind.is_empty() => {
                    self.chunk(&Chunk { implied: chunk.implied.clone(), ..piece });
                }
                Ok(piece) => self.chunk(&piece),
                Err((line, cause)) => (self.sink)(Part::Error(InputError::new(self.file, line, &cause))),
            }
        }
    }

    fn fail(&mut self, line: usize, cause: &str) {
        (self.sink)(Part::Error(InputError::new(self.file, Some(line), cause)));
    }

    fn record<'r>(&self, json: &'r str, line: usize, implied: &'r TypeMeta) -> Record<'r>
    where
        'a: 'r,
    {
        Record { json, implied, is_kind_guessed: false, file: self.file, line }
    }

    fn emit(&mut self, kind: RecordKind, json: &str, line: usize, implied: &TypeMeta) {
        let record = self.record(json, line, implied);
        (self.sink)(Part::Record(kind, record));
    }

    fn emit_audit_event(&mut self, json: &str, line: usize, order: Order) {
        let implied = TypeMeta::default();
        let record = self.record(json, line, &implied);
        (self.sink)(Part::AuditEvent(record, order));
    }

    fn value(&mut self, text: &str, line: usize, context: Context<'_>) {
        match text.as_bytes().first() {
            _ if context.depth > MAX_LIST_DEPTH => self.fail(line, "lists are nested too deeply"),
            Some(b'[') => self.list(text, line, context.deeper()),
            Some(b'{') => self.object(text, line, context),
            _ => self.fail(line, &mistakes::unrecognised("is no Kubernetes object, review or audit event")),
        }
    }

    fn object(&mut self, text: &str, line: usize, context: Context<'_>) {
        let outline = Outline::of(text);
        if outline.is_request {
            return self.emit(RecordKind::Review(Form::BareRequest), text, line, context.implied);
        }
        if let Some(items) = outline.items
            && (outline.own.kind.is_empty() || outline.own.kind.ends_with("List"))
        {
            let of_items = outline.own.of_items();
            let is_inherited = of_items.kind.is_empty() && !context.implied.kind.ends_with("List");
            let implied = if is_inherited { context.implied } else { &of_items };
            return self.list(items, line + json::lines_before(items, text), Context { implied, ..context.deeper() });
        }
        let own = if outline.own.kind.is_empty() { context.implied } else { &outline.own };
        let kind = match own.kind.as_str() {
            "" => return self.without_kind(text, line, &outline, context),
            list if list.ends_with("List") && outline.status.is_none() => return,
            "Status" if own.api_version == "v1" => return self.fail(line, &describe_reply(text)),
            "AdmissionReview" => RecordKind::Review(Form::Whole),
            "Event" if own.api_version.starts_with("audit.k8s.io/") => {
                return self.emit_audit_event(text, line, Order::AsLogged);
            }
            _ => context.watched.map_or(RecordKind::Object, RecordKind::WatchEvent),
        };
        // Excerpts often keep the kind and drop the version.
        if !own.is_whole()
            && !context.implied.is_whole()
            && let Some(named) = NAMED.iter().find(|named| named.kind.name() == own.kind)
        {
            return self.emit(kind, text, line, &named.type_meta());
        }
        self.emit(kind, text, line, context.implied);
    }

    fn without_kind(&mut self, text: &str, line: usize, outline: &Outline<'_>, context: Context<'_>) {
        let line_of = |part: &str| line + json::lines_before(part, text);
        let has_status = outline.has_status_keys || outline.status.is_some_and(|status| status.starts_with('{'));
        if let Some(object) = outline.object
            && !outline.event_type.is_empty()
        {
            let watched = match outline.event_type.as_str() {
                "BOOKMARK" => return,
                "MODIFIED" => Watched::Modified,
                "DELETED" => Watched::Deleted,
                _ => Watched::Added,
            };
            self.value(object, line_of(object), Context { watched: Some(watched), ..context.deeper() });
        } else if outline.has_request {
            self.emit(RecordKind::Review(Form::Whole), text, line, context.implied);
        } else if outline.has_audit_id {
            self.emit_audit_event(text, line, Order::AsLogged);
        } else if context.depth > 0 && self.kind.is_none() && outline.has_name() {
            self.item_without_kind(text, line, outline);
        } else if has_status {
            self.excerpt(text, line, outline);
        } else if let Some(entries) = outline.entries {
            self.list(entries, line_of(entries), context.deeper());
        } else if let Some(entry) = exports::read(text) {
            self.log_entry(entry, line);
        } else {
            self.excerpt(text, line, outline);
        }
    }

    /// An item of a list that names no kind either, as Go clients save them.
    fn item_without_kind(&mut self, text: &str, line: usize, outline: &Outline<'_>) {
        let remark = |message: &str| InputError::new(self.file, Some(line), message);
        let status = outline.status.and_then(|status| serde_json::from_str(status).ok()).unwrap_or_default();
        match kindless::identify(self.file, &status) {
            Identity::Named(kind) => self.emit(RecordKind::Object, text, line, &kind),
            Identity::Guessed(kind) => self.emit_guessed(text, line, &kind),
            Identity::NothingToJudge => {
                let note = remark("left out the items that have no kind and no status to judge");
                (self.sink)(Part::Remark(Remark::Note(note)));
            }
            Identity::Unclear(cause) => {
                let error = remark(&format!("{cause}; no such item of this file was read"));
                (self.sink)(Part::Remark(Remark::Error(error)));
            }
        }
    }

    fn emit_guessed(&mut self, json: &str, line: usize, guessed: &TypeMeta) {
        let record = Record { is_kind_guessed: true, ..self.record(json, line, guessed) };
        (self.sink)(Part::Record(RecordKind::Object, record));
    }

    /// An object without a kind, or the inside of a status.
    fn excerpt(&mut self, text: &str, line: usize, outline: &Outline<'_>) {
        let wrapped;
        let (json, status) = match outline.status {
            None if outline.has_status_keys => {
                wrapped = format!("{{\"status\":{text}}}");
                (wrapped.as_str(), Some(text))
            }
            Some(status) if status.starts_with('{') => (text, Some(status)),
            _ => (text, None),
        };
        let guess = status.map(|status| fragment::guess_kind(&serde_json::from_str(status).unwrap_or_default()));
        match (self.kind, guess) {
            (Some(given), Some(Ok(evident))) if fragment::contradicts(given, &evident) => {
                self.fail(line, &format!("--kind is {}, but this is the status of a {}", given.kind, evident.kind));
            }
            (Some(given), _) => self.emit(RecordKind::Object, json, line, given),
            (None, Some(Ok(guessed))) => self.emit_guessed(json, line, &guessed),
            (None, Some(Err(cause))) => self.fail(line, &cause),
            (None, None) => self.fail(line, &mistakes::unrecognised("kind: missing, and it has no status")),
        }
    }

    fn list(&mut self, text: &str, mut line: usize, context: Context<'_>) {
        let Ok(items) = serde_json::from_str::<Vec<&RawValue>>(text) else {
            return self.fail(line, "items: expected a list");
        };
        let mut rest = text;
        for item in items {
            line += json::lines_before(item.get(), rest);
            rest = &rest[json::offset_of(item.get(), rest)..];
            self.value(item.get(), line, context);
        }
    }

    fn log_lines(&mut self, text: &str, first_line: usize) {
        for (index, line) in text.lines().enumerate() {
            if !line.trim().is_empty() {
                self.log_entry(exports::read_line(line), first_line + index);
            }
        }
    }

    fn log_entry(&mut self, entry: Result<Entry, FieldError>, line: usize) {
        match entry {
            Ok(Entry::Event { json, order }) => self.emit_audit_event(&json, line, order),
            Ok(Entry::Other) => (self.sink)(Part::Remark(Remark::OtherLogEntry)),
            Ok(Entry::Cell) => {}
            Err(error) => self.fail(line, &error.to_string()),
        }
    }
}

/// The line of the file, for a line of the chunk.
fn line_in(chunk: &Chunk, line: usize) -> usize {
    chunk.line + line.saturating_sub(1)
}

fn describe_reply(status: &str) -> String {
    let field = |key| json::find(status, &FieldPath::key(key)).unwrap_or("absent");
    format!("is an API server's reply, not an object: code {}, message {}", field("code"), field("message"))
}
