//! Where in the input something stands.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use serde::Serialize;

use crate::text::display::clipped;
use crate::text::json;
use crate::text::path::FieldPath;

#[derive(Clone, Serialize)]
pub(crate) struct Source {
    pub file: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
}

impl Source {
    pub(super) fn new(file: &Path, line: Option<usize>) -> Self {
        Self { file: file.display().to_string(), line }
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&clipped(if self.file == "-" { "<stdin>" } else { &self.file }, 4096))?;
        self.line.map_or(Ok(()), |line| write!(f, ":{line}"))
    }
}

/// Something that could not be read. From a cluster it has no source.
#[derive(Clone, Serialize)]
pub(crate) struct InputError {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<Source>,
    pub message: String,
}

impl InputError {
    pub(super) fn new(file: &Path, line: Option<usize>, message: &str) -> Self {
        Self::at(Some(Source::new(file, line)), message)
    }

    pub fn at(source: Option<Source>, message: &str) -> Self {
        Self { source, message: clipped(message, 512) }
    }
}

impl fmt::Display for InputError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.source.iter().try_for_each(|source| write!(f, "{source}: "))?;
        f.write_str(&self.message)
    }
}

/// Enough of a record to find the line of a field of its status, after the rest has been dropped.
pub(crate) struct Place {
    pub(super) file: Arc<Path>,
    pub(super) line: usize,
    /// The text of the status, which starts on `line`. Empty if it ends there too.
    pub(super) status: Box<str>,
}

impl Place {
    /// The same place in less memory. Every field is then taken to be on its first line.
    pub fn without_text(self) -> Self {
        Self { status: Box::default(), ..self }
    }

    pub fn source(&self) -> Source {
        Source::new(&self.file, Some(self.line))
    }

    /// `path` is a finding's, and starts with `status`.
    pub fn source_of(&self, path: &str) -> Source {
        let inside = path.strip_prefix("status.").and_then(|rest| rest.parse::<FieldPath>().ok()).unwrap_or_default();
        Source::new(&self.file, Some(self.line + json::lines_before(json::locate(&self.status, &inside), &self.status)))
    }
}
