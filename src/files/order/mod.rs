//! Puts in order of time the audit events that do not come so: those of several logs, and those that a cloud's query
//! returned. They are handed on when all input has been read, and everything else as it comes.
//!
//! Any of the logs may hold the oldest event, and the members of an archive can be read only one after the other. So the
//! events are sorted, and the logs are not read side by side.

mod sorter;

use std::io;
use std::path::Path;
use std::sync::Arc;

use jiff::Timestamp;
use lz4_flex::block::{compress_prepend_size, decompress_size_prepended};

use self::sorter::{Entry, Sorted, Sorter};
use super::item::Item;
use super::place::{InputError, Place};
use crate::protocol::audit::Event;

/// How much of the packed events is kept in memory. The rest waits in a temporary file.
const HELD_BYTES: usize = 32 << 20;

/// The order in which a text holds its audit events.
#[derive(Clone, Copy)]
pub(crate) enum Order {
    AsLogged,
    /// Newest first, or none.
    Any,
}

/// An item, or an audit event whose turn is not yet known.
pub(super) enum Arrival<T> {
    InOrder(Item<T>),
    Unordered(PackedEvent),
}

/// An audit event and its place, as they wait.
pub(super) struct PackedEvent {
    time: Timestamp,
    file: Arc<Path>,
    bytes: Vec<u8>,
}

impl PackedEvent {
    pub fn new(time: Timestamp, event: &Event, place: Place) -> Self {
        let bytes =
            borsh::to_vec(&(event, place.line, &place.status)).expect("the model holds nothing that cannot be written");
        // The copy drops the room that the compressor left unused.
        Self { time, file: place.file, bytes: compress_prepend_size(&bytes).as_slice().to_vec() }
    }
}

pub(super) struct OldestFirst<I> {
    arrivals: I,
    stage: Stage,
    /// The files that the held events came from.
    files: Vec<Arc<Path>>,
    held: u64,
}

enum Stage {
    Reading(Sorter),
    Releasing(Sorted),
    /// The events could not all be kept. Judging some would be judging a partial log, which gives false findings.
    Abandoned,
}

impl<I> OldestFirst<I> {
    pub fn new(arrivals: I) -> Self {
        Self { arrivals, stage: Stage::Reading(Sorter::new(HELD_BYTES)), files: Vec::new(), held: 0 }
    }

    /// Gives what the reader should hear of it, if anything.
    fn hold<T>(&mut self, PackedEvent { time, file, bytes }: PackedEvent) -> Option<Item<T>> {
        let Stage::Reading(sorter) = &mut self.stage else { return None };
        if self.files.last() != Some(&file) {
            self.files.push(file);
        }
        self.held += 1;
        let entry = Entry { nanosecond: time.as_nanosecond(), arrival: self.held, file: self.files.len() - 1, bytes };
        match sorter.push(entry) {
            Ok(()) => (self.held == 1).then_some(Item::Holding),
            Err(error) => Some(self.abandon(&error)),
        }
    }

    fn unpack<T>(&self, entry: &Entry) -> io::Result<Item<T>> {
        let bytes = decompress_size_prepended(&entry.bytes).map_err(io::Error::other)?;
        let (event, line, status) = borsh::from_slice(&bytes)?;
        Ok(Item::Audited(event, Place { file: self.files[entry.file].clone(), line, status }))
    }

    fn abandon<T>(&mut self, error: &io::Error) -> Item<T> {
        self.stage = Stage::Abandoned;
        let message = format!(
            "the audit events were not judged, since putting them in order takes a temporary file in {}: {error}; set \
             TMPDIR to a folder with room",
            std::env::temp_dir().display()
        );
        Item::Error(InputError::at(None, &message))
    }
}

impl<T, I: Iterator<Item = Arrival<T>>> Iterator for OldestFirst<I> {
    type Item = Item<T>;

    fn next(&mut self) -> Option<Item<T>> {
        loop {
            if let Stage::Releasing(sorted) = &mut self.stage {
                let item = sorted.next()?.and_then(|entry| self.unpack(&entry));
                return Some(item.unwrap_or_else(|error| self.abandon(&error)));
            }
            match self.arrivals.next() {
                Some(Arrival::InOrder(item)) => return Some(item),
                Some(Arrival::Unordered(event)) => {
                    if let Some(item) = self.hold(event) {
                        return Some(item);
                    }
                }
                None => {
                    let Stage::Reading(sorter) = std::mem::replace(&mut self.stage, Stage::Abandoned) else {
                        return None;
                    };
                    self.stage = Stage::Releasing(sorter.finish());
                }
            }
        }
    }
}
