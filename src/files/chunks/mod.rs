//! Cuts a stream into chunks of whole documents without parsing them, and a List too large for one chunk into its items.

mod chunk;
mod json_list;
mod kyaml_list;
mod window;
mod yaml_list;

use std::io::Read;

use memchr::memmem;
use serde::de::IgnoredAny;

use self::chunk::{CHUNK_BYTES, Halt, Problem, RECORD_BYTES, Sink};
pub(super) use self::chunk::{Chunk, Shape};
use self::window::Window;
use self::yaml_list::{is_blank, is_marker};
use super::{exports, mistakes, stream};
use crate::model::TypeMeta;

/// A document that has not ended by now is taken apart if it is a List. Below this, YAML aliases work across items.
const LIST_BYTES: usize = 8 * CHUNK_BYTES;
/// YAML takes longer to decode, so less of it outweighs a hand-over.
const YAML_ITEMS_BYTES: usize = CHUNK_BYTES / 4;
/// How far to look for the next record after one that cannot be read.
const SKIPPED_BYTES: usize = 1 << 30;
const HEAD_BYTES: usize = 1024;

pub(super) struct Chunks<R> {
    window: Window<R>,
    /// How much of a YAML list goes into one chunk.
    yaml_items_bytes: usize,
}

impl<R: Read> Chunks<R> {
    pub fn new(stream: R) -> Self {
        let mut chunks = Self { window: Window::new(stream, 1), yaml_items_bytes: YAML_ITEMS_BYTES };
        // A record on a pipe must not wait for the next, but other text can.
        while !chunks.starts_as_json() && chunks.head().len() < HEAD_BYTES && chunks.window.fill() {}
        chunks
    }

    fn head(&self) -> &[u8] {
        let bytes = self.window.bytes();
        &bytes[..bytes.len().min(HEAD_BYTES)]
    }

    fn starts_as_json(&self) -> bool {
        matches!(self.window.bytes().trim_ascii_start().first(), Some(b'{' | b'['))
    }

    /// `kubectl cluster-info dump` starts with a NodeList and an EventList. Other commands print a plain `List`.
    pub fn is_cluster_info_dump(&mut self) -> bool {
        let start: Vec<u8> = self.head().iter().copied().filter(|byte| !byte.is_ascii_whitespace()).collect();
        if start.starts_with(br#"{"kind":"NodeList""#) {
            self.find(br#""kind": "EventList""#).is_some()
        } else if start.starts_with(b"apiVersion:v1items:-metadata:") {
            self.find(b"\nkind: NodeList").is_some() && self.find(b"\nkind: EventList").is_some()
        } else if start.starts_with(br#"---{kind:"NodeList""#) {
            self.find(br#"kind: "EventList""#).is_some()
        } else {
            false
        }
    }

    /// Where `needle` first stands, reading ahead by up to half of what a record may take.
    fn find(&mut self, needle: &[u8]) -> Option<usize> {
        let mut searched = 0;
        loop {
            let bytes = self.window.bytes();
            if let Some(at) = memmem::find(&bytes[searched..], needle) {
                return Some(searched + at);
            }
            searched = bytes.len().saturating_sub(needle.len());
            if searched > RECORD_BYTES / 2 || !self.window.fill() {
                return None;
            }
        }
    }

    pub fn for_each(mut self, sink: &mut Sink<'_>) -> Option<()> {
        if !self.starts_as_json()
            && let Some(mistake) = mistakes::recognise(self.head())
        {
            return sink(Err((None, mistake)));
        }
        let mut is_empty = true;
        loop {
            if !(self.window.is_done() && is_blank(self.window.bytes())) {
                is_empty = false;
                if exports::starts_with_time(self.head()) { self.cut_lines(sink)? } else { self.cut_documents(sink)? }
            }
            if !self.window.skip_log() {
                break;
            }
        }
        match self.window.error() {
            Some(error) => sink(Err((None, stream::unreadable(error)))),
            None if is_empty => sink(Err((None, mistakes::empty()))),
            None => Some(()),
        }
    }

    fn cut_documents(&mut self, sink: &mut Sink<'_>) -> Option<()> {
        let mut searched = 0;
        loop {
            let bytes = self.window.bytes();
            // Reading ahead may have left more in the window than one worker should be given.
            let bytes = &bytes[..bytes.len().min(LIST_BYTES + CHUNK_BYTES)];
            let is_last = self.window.is_done() && bytes.len() <= LIST_BYTES;
            let end = if is_last { Some(bytes.len()) } else { last_boundary(bytes, searched) };
            searched = 0;
            match end {
                Some(0) => return Some(()),
                Some(end) => sink(Ok(self.window.take(end, Shape::Documents, &TypeMeta::default())))?,
                None if bytes.len() > LIST_BYTES => self.large_document(sink)?,
                None => {
                    searched = bytes.len();
                    self.window.fill();
                }
            }
        }
    }

    fn cut_lines(&mut self, sink: &mut Sink<'_>) -> Option<()> {
        let mut searched = 0;
        loop {
            let bytes = self.window.bytes();
            let last_line_end = memchr::memrchr(b'\n', &bytes[searched..]).map(|newline| searched + newline + 1);
            let end = if self.window.is_done() { Some(bytes.len()) } else { last_line_end };
            searched = 0;
            match end {
                Some(0) => return Some(()),
                Some(end) => sink(Ok(self.window.take(end, Shape::LogLines, &TypeMeta::default())))?,
                None if bytes.len() > RECORD_BYTES => {
                    let (line, size) = (self.window.line_at(0), RECORD_BYTES >> 20);
                    self.window.abandon();
                    return sink(Err((
                        Some(line),
                        format!("the line is longer than {size} MiB; the rest was not read"),
                    )));
                }
                None => {
                    searched = bytes.len();
                    self.window.fill();
                }
            }
        }
    }

    fn large_document(&mut self, sink: &mut Sink<'_>) -> Option<()> {
        let read = if self.starts_as_json() {
            json_list::read(&mut self.window, sink)
        } else {
            yaml_list::read(&mut self.window, self.yaml_items_bytes, sink)
        };
        match read {
            Ok(()) => Some(()),
            Err(Halt::Unwanted) => None,
            Err(Halt::Bad(line, cause)) => {
                sink(Err((Some(line), cause)))?;
                self.skip_to_next_document(sink)
            }
        }
    }

    fn skip_to_next_document(&mut self, sink: &mut Sink<'_>) -> Option<()> {
        let mut skipped = 0;
        loop {
            let bytes = self.window.bytes();
            let next = [b"\n{".as_slice(), b"\n---"].iter().filter_map(|start| memmem::find(bytes, start)).min();
            let length = next.map_or(bytes.len().saturating_sub("\n--".len()), |newline| newline + 1);
            self.window.skip(length);
            skipped += length;
            if next.is_some() {
                return Some(());
            }
            if skipped > SKIPPED_BYTES {
                self.window.abandon();
                return sink(Err((None, "no other record starts within 1 GiB; the rest was not read".to_owned())));
            }
            if !self.window.fill() {
                self.window.skip(self.window.bytes().len());
                return Some(());
            }
        }
    }
}

/// The pieces of a broken document that starts on `line`, if it is a list: its other items may be sound.
pub(super) fn salvage(text: &str, line: usize) -> Option<Vec<Result<Chunk, Problem>>> {
    let mut chunks = Chunks { window: Window::new(text.as_bytes(), line), yaml_items_bytes: 0 };
    while chunks.window.fill() {}
    let mut pieces = Vec::new();
    chunks.large_document(&mut |piece| {
        pieces.push(piece);
        Some(())
    });
    pieces.iter().flatten().any(|chunk| chunk.shape == Shape::Items).then_some(pieces)
}

/// Where the last document that is known to be whole ends. The first `searched` bytes hold no boundary.
fn last_boundary(bytes: &[u8], searched: usize) -> Option<usize> {
    let from = searched.saturating_sub("\n--- ".len());
    // A closing brace before an opening one stands inside no document, of JSON or of YAML.
    let starts_document = |&at: &usize| match bytes.get(at) {
        Some(b'{') => bytes[..at].trim_ascii_end().ends_with(b"}"),
        _ => is_marker(&bytes[at..]) && !is_blank(&bytes[..at]),
    };
    let last = memchr::memrchr_iter(b'\n', &bytes[from..]).map(|newline| from + newline + 1).find(starts_document);
    let rest = &bytes[last.unwrap_or(0)..];
    let is_whole = rest.ends_with(b"\n")
        && rest.trim_ascii_end().ends_with(b"}")
        && serde_json::from_slice::<IgnoredAny>(rest).is_ok();
    if is_whole { Some(bytes.len()) } else { last }
}
