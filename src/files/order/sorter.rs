//! An external merge sort: what does not fit in memory goes to a temporary file in sorted runs, which are then merged.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::rc::Rc;

use borsh::{BorshDeserialize, BorshSerialize};

/// Some bytes, and what they are sorted by: the fields in their order, of which no two entries share the second.
#[derive(PartialEq, Eq, PartialOrd, Ord, BorshSerialize, BorshDeserialize)]
pub(super) struct Entry {
    pub nanosecond: i128,
    pub arrival: u64,
    /// Which file it came from.
    pub file: usize,
    pub bytes: Vec<u8>,
}

pub(super) struct Sorter {
    max_bytes: usize,
    held: Vec<Entry>,
    held_bytes: usize,
    /// It has no name, so no other user can open it, and it goes when the process does.
    file: Option<Rc<File>>,
    /// Where each run lies in the file.
    runs: Vec<Range<u64>>,
}

type Run = Box<dyn Iterator<Item = io::Result<Entry>>>;

impl Sorter {
    /// A sorter that keeps up to `max_bytes` in memory.
    pub fn new(max_bytes: usize) -> Self {
        Self { max_bytes, held: Vec::new(), held_bytes: 0, file: None, runs: Vec::new() }
    }

    pub fn push(&mut self, entry: Entry) -> io::Result<()> {
        self.held_bytes += size_of::<Entry>() + entry.bytes.capacity();
        self.held.push(entry);
        if self.held_bytes > self.max_bytes { self.write_run() } else { Ok(()) }
    }

    fn write_run(&mut self) -> io::Result<()> {
        let mut file: &File = match &mut self.file {
            Some(file) => file,
            none => none.insert(Rc::new(tempfile::tempfile()?)),
        };
        let start = file.stream_position()?;
        self.held.sort_unstable();
        let mut writer = BufWriter::new(file);
        for entry in &self.held {
            entry.serialize(&mut writer)?;
        }
        writer.flush()?;
        self.runs.push(start..file.stream_position()?);
        self.held.clear();
        self.held_bytes = 0;
        Ok(())
    }

    pub fn finish(mut self) -> Sorted {
        self.held.sort_unstable();
        let mut runs: Vec<Run> = vec![Box::new(self.held.into_iter().map(Ok))];
        if let Some(file) = self.file {
            runs.extend(self.runs.into_iter().map(|range| read_run(Section { file: file.clone(), range })));
        }
        Sorted { heads: BinaryHeap::new(), unread: Vec::from_iter(0..runs.len()), runs }
    }
}

fn read_run(section: Section) -> Run {
    let mut reader = BufReader::new(section);
    Box::new(std::iter::from_fn(move || match reader.fill_buf() {
        Ok([]) => None,
        Ok(_) => Some(Entry::deserialize_reader(&mut reader)),
        Err(error) => Some(Err(error)),
    }))
}

/// What is left to read of one run. All runs share one descriptor, so their number meets no limit on open files.
struct Section {
    file: Rc<File>,
    range: Range<u64>,
}

impl Read for Section {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut file: &File = &self.file;
        file.seek(SeekFrom::Start(self.range.start))?;
        let length = file.take(self.range.end - self.range.start).read(buffer)?;
        self.range.start += length as u64;
        Ok(length)
    }
}

/// The entries in order. A run that cannot be read gives one error, and ends there.
pub(super) struct Sorted {
    runs: Vec<Run>,
    /// The next entry of each run, with the run's index.
    heads: BinaryHeap<Reverse<(Entry, usize)>>,
    /// The runs whose next entry is yet to be put among `heads`.
    unread: Vec<usize>,
}

impl Iterator for Sorted {
    type Item = io::Result<Entry>;

    fn next(&mut self) -> Option<Self::Item> {
        while let Some(run) = self.unread.pop() {
            match self.runs[run].next() {
                Some(Ok(entry)) => self.heads.push(Reverse((entry, run))),
                Some(Err(error)) => return Some(Err(error)),
                None => {}
            }
        }
        let Reverse((entry, run)) = self.heads.pop()?;
        self.unread.push(run);
        Some(Ok(entry))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_order_is_the_same_however_much_memory_there_is() {
        let mut rng = fastrand::Rng::with_seed(1);
        let entries: Vec<_> = (0..2000).map(|_| (rng.i128(-50..50), vec![rng.u8(..); rng.usize(..300)])).collect();
        let mut expected = entries.clone();
        expected.sort_by_key(|(nanosecond, _)| *nanosecond);
        for max_bytes in [0, 30_000, usize::MAX] {
            let mut sorter = Sorter::new(max_bytes);
            for (arrival, (nanosecond, bytes)) in (0..).zip(entries.clone()) {
                sorter.push(Entry { nanosecond, arrival, file: 0, bytes }).expect("room on disk");
                assert!(sorter.held.iter().map(|entry| entry.bytes.len()).sum::<usize>() <= max_bytes);
            }
            let sorted = sorter.finish().map(|entry| entry.expect("readable"));
            assert_eq!(Vec::from_iter(sorted.map(|entry| (entry.nanosecond, entry.bytes))), expected);
        }
    }
}
