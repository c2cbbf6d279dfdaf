//! Hands on the items of a large List in KYAML, the flow style that `kubectl get -o kyaml` prints. Its layout is fixed,
//! so whole lines tell the items apart.

use std::io::Read;
use std::ops::Range;

use super::chunk::{Halt, Shape, Sink};
use super::window::Window;
use super::yaml_list::{is_marker, line_at};
use crate::model::TypeMeta;

pub(super) const FIRST_ITEM: &[u8] = b"  items: [{";
const NEXT_ITEM: &[u8] = b"  }, {";
const END_OF_ITEMS: &[u8] = b"  }],";
const END_OF_LIST: &[u8] = b"}";

/// `window` starts at the end of the line that opens the first item. Items are handed on once there are `batch_bytes`.
pub(super) fn read_items(
    window: &mut Window<impl Read>,
    implied: &TypeMeta,
    batch_bytes: usize,
    sink: &mut Sink<'_>,
) -> Result<(), Halt> {
    let shape = if batch_bytes == 0 { Shape::Items } else { Shape::YamlItems };
    let mut at = 0;
    // The line that ends the last whole item, if that has not been handed on.
    let mut last_end = None;
    loop {
        let Some(line) = line_at(window, at)?.filter(|line| !is_marker(line)) else {
            if let Some(end) = last_end {
                hand_on(window, end, shape, implied, sink)?;
            }
            return Err(cut_short(window));
        };
        let is_last = line.trim_ascii_end() == END_OF_ITEMS;
        let ends_item = is_last || line.trim_ascii_end() == NEXT_ITEM;
        let span = at..at + line.trim_ascii_end().len();
        at += line.len();
        if is_last {
            hand_on(window, span, shape, implied, sink)?;
            return skip_rest(window);
        }
        if ends_item && at >= batch_bytes {
            hand_on(window, span, shape, implied, sink)?;
            at = 0;
            last_end = None;
        } else if ends_item {
            last_end = Some(span);
        }
    }
}

/// Hands on the items up to the line `end` as a list of their own, and moves to the end of that line.
fn hand_on(
    window: &mut Window<impl Read>,
    end: Range<usize>,
    shape: Shape,
    implied: &TypeMeta,
    sink: &mut Sink<'_>,
) -> Result<(), Halt> {
    let mut chunk = window.take(end.start, shape, implied);
    window.skip(end.len());
    // In the same layout, so that a piece with a broken item can be taken apart again.
    chunk.text = [b"---\n{\n", FIRST_ITEM, &chunk.text, END_OF_ITEMS, b"\n", END_OF_LIST].concat();
    chunk.line = chunk.line.saturating_sub(2).max(1);
    sink(Ok(chunk)).ok_or(Halt::Unwanted)
}

/// Moves past the list's kind and metadata, and its closing brace.
fn skip_rest(window: &mut Window<impl Read>) -> Result<(), Halt> {
    while let Some(line) = line_at(window, 0)?.filter(|line| !is_marker(line)) {
        let is_end = line.trim_ascii_end() == END_OF_LIST;
        let length = line.len();
        window.skip(length);
        if is_end {
            return Ok(());
        }
    }
    Err(cut_short(window))
}

fn cut_short(window: &Window<impl Read>) -> Halt {
    Halt::Bad(window.line_at(0), "the list is cut short after this line".to_owned())
}
