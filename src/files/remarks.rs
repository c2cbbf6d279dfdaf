//! What would be said again and again, of each item of a list or each entry of an export, is said once.

use std::collections::HashSet;

use super::item::Item;
use super::order::Arrival;
use super::place::InputError;
use crate::text::display::counted;

/// What a worker makes of a part of a text.
pub(super) enum Decoded<T> {
    Arrival(Arrival<T>),
    Remark(Remark),
}

impl<T> From<Item<T>> for Decoded<T> {
    fn from(item: Item<T>) -> Self {
        Self::Arrival(Arrival::InOrder(item))
    }
}

pub(super) enum Remark {
    /// An entry of an export that is no audit event.
    OtherLogEntry,
    /// An item of a list was left out, as the others of its file are likely to be.
    Note(InputError),
    /// An item of a list cannot be read, for a cause that the others of its file are likely to share.
    Error(InputError),
}

/// Passes on what the workers made, without the repeated remarks.
pub(super) struct Remarks<I> {
    decoded: I,
    /// The files and messages so far.
    said: HashSet<(Option<String>, String)>,
    other_entries: usize,
}

impl<I> Remarks<I> {
    pub fn new(decoded: I) -> Self {
        Self { decoded, said: HashSet::new(), other_entries: 0 }
    }

    fn is_new(&mut self, remark: &InputError) -> bool {
        let file = remark.source.as_ref().map(|source| source.file.clone());
        self.said.insert((file, remark.message.clone()))
    }

    fn note_other_entries<T>(&mut self) -> Option<Item<T>> {
        match std::mem::take(&mut self.other_entries) {
            0 => None,
            count => Some(Item::Note(format!("left out {} of logs other than the audit log", counted(count, "line")))),
        }
    }
}

impl<T, I: Iterator<Item = Decoded<T>>> Iterator for Remarks<I> {
    type Item = Arrival<T>;

    fn next(&mut self) -> Option<Arrival<T>> {
        while let Some(decoded) = self.decoded.next() {
            match decoded {
                Decoded::Arrival(arrival) => return Some(arrival),
                Decoded::Remark(Remark::OtherLogEntry) => self.other_entries += 1,
                Decoded::Remark(Remark::Note(note)) if self.is_new(&note) => {
                    return Some(Arrival::InOrder(Item::Note(note.to_string())));
                }
                Decoded::Remark(Remark::Error(error)) if self.is_new(&error) => {
                    return Some(Arrival::InOrder(Item::Error(error)));
                }
                Decoded::Remark(_) => {}
            }
        }
        self.note_other_entries().map(Arrival::InOrder)
    }
}
