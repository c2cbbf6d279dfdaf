//! Reads one large YAML document, handing on the items of a List or sequence as they come. Indentation tells them apart.

use std::io::Read;

use super::chunk::{Halt, RECORD_BYTES, Shape, Sink};
use super::kyaml_list;
use super::window::Window;
use crate::model::TypeMeta;
use crate::text::yaml;

/// What can follow the items. The first starts the next List of a joined file.
const LIST_KEYS: [&[u8]; 3] = [b"apiVersion:", b"kind:", b"metadata:"];

/// Items are handed on once there are `batch_bytes` of them.
pub(super) fn read(window: &mut Window<impl Read>, batch_bytes: usize, sink: &mut Sink<'_>) -> Result<(), Halt> {
    let mut at = 0;
    let mut has_content = false;
    while let Some(line) = line_at(window, at)? {
        if is_marker(line) && has_content {
            break;
        }
        let is_first = !has_content && !is_blank(line);
        if is_first && dash_column(line).is_some() {
            window.skip(at);
            return items(window, &TypeMeta::default(), batch_bytes, sink);
        }
        has_content |= is_first;
        let length = line.len();
        if line.trim_ascii_end() == kyaml_list::FIRST_ITEM {
            // What came before is a mapping that lacks only its closing brace.
            let own = type_of(&[&window.bytes()[..at], b"}"].concat());
            if own.kind.is_empty() || own.kind.ends_with("List") {
                window.skip(at + length - "\n".len());
                return kyaml_list::read_items(window, &own.of_items(), batch_bytes, sink);
            }
        } else if line.strip_prefix(b"items:").is_some_and(is_blank) {
            let mut own = type_of(&window.bytes()[..at]);
            if own.kind.is_empty() || own.kind.ends_with("List") {
                window.skip(at + length);
                if own.kind.is_empty() {
                    own.kind = kind_after_items(window).unwrap_or_default();
                }
                return items(window, &own.of_items(), batch_bytes, sink);
            }
        }
        at += length;
    }
    sink(Ok(window.take(at, Shape::Documents, &TypeMeta::default()))).ok_or(Halt::Unwanted)
}

/// kubectl prints a list's kind after its items. That is looked for only if they name none, as in a PodList.
fn kind_after_items(window: &mut Window<impl Read>) -> Option<String> {
    let (mut at, mut column) = (0, None);
    loop {
        let line = line_at(window, at).ok()??;
        if line.starts_with(b"kind:") {
            return Some(type_of(line).kind);
        }
        column = column.or(dash_column(line));
        let item_key = column.and_then(|column| line.get(column + "- ".len()..)).unwrap_or_default();
        if item_key.starts_with(b"kind:") || is_marker(line) || line.starts_with(LIST_KEYS[0]) {
            return None;
        }
        at += line.len();
    }
}

fn type_of(head: &[u8]) -> TypeMeta {
    let document = yaml::documents(&String::from_utf8_lossy(head)).into_iter().flatten().next();
    document.and_then(|document| serde_json::from_str(&document.json).ok()).unwrap_or_default()
}

/// The line that starts at `at`, with its ending.
pub(super) fn line_at(window: &mut Window<impl Read>, at: usize) -> Result<Option<&[u8]>, Halt> {
    let mut searched = at;
    let end = loop {
        if searched > RECORD_BYTES {
            return Err(Halt::too_large(window.line_at(0)));
        }
        if let Some(newline) = memchr::memchr(b'\n', &window.bytes()[searched..]) {
            break searched + newline + 1;
        }
        searched = window.bytes().len();
        if !window.fill() {
            break searched;
        }
    };
    Ok(Some(&window.bytes()[at..end]).filter(|line| !line.is_empty()))
}

fn indent(line: &[u8]) -> usize {
    line.iter().take_while(|byte| **byte == b' ').count()
}

/// Where the dash stands, on a line that starts an item of a sequence.
fn dash_column(line: &[u8]) -> Option<usize> {
    let column = indent(line);
    matches!(line[column..], [b'-', b' ' | b'\r' | b'\n', ..]).then_some(column)
}

fn items(
    window: &mut Window<impl Read>,
    implied: &TypeMeta,
    batch_bytes: usize,
    sink: &mut Sink<'_>,
) -> Result<(), Halt> {
    let shape = if batch_bytes == 0 { Shape::Items } else { Shape::YamlItems };
    let (mut at, mut column) = (0, None);
    loop {
        let line = line_at(window, at)?.unwrap_or_default();
        let (length, dash) = (line.len(), dash_column(line));
        // A stray line counts as part of the item before it, and breaks only that.
        let is_next = dash.is_some() && column.is_none_or(|column| dash == Some(column));
        let is_after = is_marker(line) || LIST_KEYS.iter().any(|key| line.starts_with(key));
        let is_inside = !is_next && !is_after && (column.is_some() || is_blank(line));
        if length > 0 && is_inside {
            at += length;
            continue;
        }
        if column.is_some() && (at >= batch_bytes || !is_next) {
            sink(Ok(window.take(std::mem::take(&mut at), shape, implied))).ok_or(Halt::Unwanted)?;
        }
        if !is_next {
            break;
        }
        (column, at) = (dash, at + length);
    }
    // What is left holds the list's kind and metadata. It is read as a List too, in case it holds a mistake.
    while let Some(line) = line_at(window, at)?.filter(|line| !is_marker(line) && !line.starts_with(LIST_KEYS[0])) {
        at += line.len();
    }
    sink(Ok(window.take(at, Shape::Items, &TypeMeta::new("", "v1", "List")))).ok_or(Halt::Unwanted)
}

pub(super) fn is_marker(line: &[u8]) -> bool {
    line.strip_prefix(b"---").and_then(<[u8]>::first).is_some_and(u8::is_ascii_whitespace)
}

/// Whether `bytes` hold nothing but comments, directives and markers.
pub(super) fn is_blank(bytes: &[u8]) -> bool {
    bytes
        .split(|byte| *byte == b'\n')
        .map(<[u8]>::trim_ascii)
        .all(|line| matches!(line, [] | [b'#' | b'%', ..] | b"---" | b"..."))
}
