//! Tells what a file of a dump or an archive is. Most are logs or other tools' output, so it must plainly be
//! Kubernetes data.

use std::io;
use std::path::Path;

use super::{layouts, sniff};
use crate::files::stream::{self, Head, Stream};
use crate::files::{kindless, version};
use crate::model::TypeMeta;
use crate::model::version::KubeVersion;
use crate::text::json;

pub(super) enum Content<'a> {
    Objects {
        stream: Stream<'a>,
        /// The type of those that name none, where the path tells.
        implied: Option<TypeMeta>,
    },
    AuditLog(Stream<'a>),
    /// A dump's statement of its Kubernetes version.
    Version(KubeVersion),
    Archive,
    Other,
}

/// `open` gives the file's content, decompressed. Most of a dump's files are told by their names, and never opened.
pub(super) fn examine<'a>(name: &Path, open: impl FnOnce() -> io::Result<Stream<'a>>, is_in_dump: bool) -> Content<'a> {
    if sniff::is_named_as_archive(name) {
        return Content::Archive;
    }
    let is_named_as_data = sniff::is_named_as_data(name);
    let is_named_as_audit_log = sniff::is_named_as_audit_log(name);
    if is_in_dump && !is_named_as_data && !is_named_as_audit_log {
        return Content::Other;
    }
    let content = open().unwrap_or_else(|error| stream::failing(error));
    let (head, stream) = Head::of(stream::decode(content), sniff::HEAD_BYTES);
    let text = json::lossy(&head.bytes);
    if let Some(version) = version::stated_in(name, &text) {
        return Content::Version(version);
    }
    let implied = layouts::implied_type(name, &text);
    if implied.is_some() || (is_named_as_data && holds_objects(name, &text, is_in_dump)) {
        return Content::Objects { stream, implied };
    }
    let is_audit_log = if is_named_as_data || is_named_as_audit_log {
        sniff::is_audit_log(&text)
    } else {
        sniff::starts_with_audit_event(&text)
    };
    // A damaged file may give too little to tell by. Its reader reports the damage.
    if is_audit_log || (head.is_damaged && sniff::is_surely_named_as_audit_log(name)) {
        Content::AuditLog(stream)
    } else if head.is_damaged && is_named_as_data {
        Content::Objects { stream, implied }
    } else {
        Content::Other
    }
}

fn holds_objects(name: &Path, head: &str, is_in_dump: bool) -> bool {
    if sniff::starts_with_object(head) {
        return true;
    }
    // A dump's collectors save lists of any kind, so one that names none must be in a file that does.
    (!is_in_dump || kindless::kind_of_file(name).is_some()) && sniff::starts_with_kindless_list(head)
}
