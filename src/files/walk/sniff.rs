//! Tells by its name and its first bytes whether a file that nobody named is Kubernetes data.

use std::path::Path;

use crate::files::outline::Outline;

pub(super) const HEAD_BYTES: usize = 64 << 10;
const EXTENSIONS: [&str; 6] = ["json", "jsonl", "ndjson", "yaml", "yml", "kyaml"];
const ARCHIVE_ENDINGS: [&str; 8] = [".tar", ".tar.gz", ".tgz", ".tar.xz", ".txz", ".tar.zst", ".tar.zstd", ".tzst"];

fn name_of(file: &Path) -> String {
    file.file_name().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// Named as JSON or YAML, and not as an editor's backup.
pub(super) fn is_named_as_data(file: &Path) -> bool {
    let name = name_of(file);
    name.split('.').skip(1).any(|suffix| EXTENSIONS.contains(&suffix)) && !name.ends_with(['~', '#'])
}

pub(super) fn is_named_as_archive(file: &Path) -> bool {
    let name = name_of(file);
    ARCHIVE_ENDINGS.iter().any(|ending| name.ends_with(ending))
}

pub(super) fn is_named_as_audit_log(file: &Path) -> bool {
    name_of(file).contains("audit")
}

/// For a file whose content cannot be read to confirm it.
pub(super) fn is_surely_named_as_audit_log(file: &Path) -> bool {
    is_named_as_audit_log(file) && name_of(file).contains(".log")
}

/// For a loose file, which may be an excerpt or have been pasted.
pub(super) fn resembles_data(head: &str) -> bool {
    let has_key = |key: &str| has_key_anywhere(head, key);
    let has_data = (has_key("apiVersion") && has_key("kind"))
        || ["containerStatuses", "conditions", "userInfo"].into_iter().any(has_key)
        || is_audit_log(head);
    // A README may quote a manifest, but starts with prose. The first line of a rotated log may be cut.
    let Some(first) = head.lines().map(str::trim).find(|line| !is_aside(line)) else { return false };
    has_data && (first.starts_with(['{', '[']) || first.ends_with('}') || starts_with_key(first))
}

fn has_key_anywhere(head: &str, key: &str) -> bool {
    let yaml_key = format!("{key}:");
    head.contains(&format!("\"{key}\""))
        || head.lines().any(|line| line.trim_start_matches([' ', '-']).starts_with(&yaml_key))
}

fn is_aside(line: &str) -> bool {
    line.is_empty() || line.starts_with(['#', '%', '`', '$']) || line.starts_with("---")
}

fn starts_with_key(line: &str) -> bool {
    line.trim_start_matches("- ").split_once(':').is_some_and(|(key, _)| !key.contains(' '))
}

/// Plain, or as a cloud exports it.
pub(super) fn is_audit_log(head: &str) -> bool {
    ["\"auditID\"", "\\\"auditID\\\"", "\"AuditId\"", "\"protoPayload\""].iter().any(|key| head.contains(key))
}

/// For a file whose name says nothing. The API server's own log mentions audit IDs too.
pub(super) fn starts_with_audit_event(head: &str) -> bool {
    let outline = Outline::of(head);
    outline.own.is_whole() && outline.is_audit_event()
}

/// Whether it is a list of objects as Go's typed clients save one: neither it nor they name a kind.
pub(super) fn starts_with_kindless_list(head: &str) -> bool {
    let start = without_asides(head).trim_start_matches(['{', '[', '-', '"', ' ', '\t', '\r', '\n']);
    let has_key = |key: &str| has_key_anywhere(head, key);
    let is_list = has_key("items") || without_asides(head).starts_with(['[', '-']);
    let has_objects = has_key("metadata") && ["uid", "creationTimestamp", "status"].into_iter().any(has_key);
    is_list && has_objects && (start.starts_with("metadata") || start.starts_with("items"))
}

/// The text from its first line that is no comment or marker.
fn without_asides(head: &str) -> &str {
    let asides = head.split_inclusive('\n').take_while(|line| is_aside(line.trim()));
    head[asides.map(str::len).sum()..].trim_start()
}

/// For a file that a tool wrote: whether its outermost value is an object or a list of them. Other output often
/// mentions an object further in.
pub(super) fn starts_with_object(head: &str) -> bool {
    // What sorts before `kind`, such as a ConfigMap's data, can be longer than the head.
    let is_partial = head.len() >= HEAD_BYTES;
    let first = without_asides(head).trim_start_matches('[').trim_start();
    let first_key = first.strip_prefix('{').map(str::trim_start);
    // KYAML has braces too, but leaves its keys unquoted.
    if first_key.is_some_and(|key| key.starts_with('"')) {
        let outline = Outline::of(first);
        // Of the answers to discovery, only some name their kind.
        if outline.is_audit_event() || outline.own.kind == "APIResourceList" {
            return false;
        }
        let (has_version, has_kind) = (!outline.own.api_version.is_empty(), !outline.own.kind.is_empty());
        let is_watch_event = outline.object.is_some() && !outline.event_type.is_empty();
        return is_watch_event
            || outline.own.kind.ends_with("List")
            || (has_version && (has_kind || is_partial || first.contains("\"items\"")));
    }
    let margin = if first_key.is_some() || first.starts_with("- ") { 2 } else { 0 };
    let has_key = |key| head.lines().filter_map(|line| line.get(margin..)).any(|line| line.starts_with(key));
    // A bundle's version.yaml has a kind too, and nothing else of an object.
    let is_object = has_key("kind:") && ["metadata:", "status:", "request:"].into_iter().any(has_key);
    has_key("apiVersion:") && (is_object || has_key("items:") || is_partial)
}
