//! A single review, audit event or object, with its place in the input.

use std::path::Path;
use std::sync::Arc;

use super::place::{InputError, Place};
use super::stream;
use crate::model::TypeMeta;
use crate::model::object::Object;
use crate::protocol::admission::Form;
use crate::text::json::{self, FieldError};
use crate::text::path::FieldPath;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Watched {
    Added,
    Modified,
    Deleted,
}

/// What a record is, if it is no audit event. Those are decoded here, since they may have to be put in order.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum RecordKind {
    Review(Form),
    Object,
    WatchEvent(Watched),
}

pub(crate) struct Record<'a> {
    pub json: &'a str,
    /// The type of an object that names none.
    pub(super) implied: &'a TypeMeta,
    /// Whether that type rests on the look of the status.
    pub is_kind_guessed: bool,
    pub(super) file: &'a Arc<Path>,
    pub(super) line: usize,
}

impl Record<'_> {
    pub fn is_from_stdin(&self) -> bool {
        stream::is_stdin(self.file)
    }

    pub fn object(&self) -> Result<Object, InputError> {
        Object::decode(self.json, self.implied).map_err(|error| self.error(&error))
    }

    pub fn error(&self, error: &FieldError) -> InputError {
        let line = self.line + json::lines_before(json::locate(self.json, &error.path), self.json);
        InputError::new(self.file, Some(line), &error.to_string())
    }

    /// `within` leads from the record to an object.
    pub fn place(&self, within: &[&str]) -> Place {
        let status = if memchr::memchr(b'\n', self.json.as_bytes()).is_some() {
            let path = within.iter().rev().fold(FieldPath::key("status"), |path, key| path.under(key));
            json::locate(self.json, &path)
        } else {
            &self.json[..0]
        };
        Place {
            file: self.file.clone(),
            line: self.line + json::lines_before(status, self.json),
            status: status.into(),
        }
    }
}
