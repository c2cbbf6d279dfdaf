//! From paths to records, by content. Files are read as streams and decoded on every core; results keep their order.
//!
//! `walk` finds the texts, `chunks` cuts each into pieces, and workers take those apart into `records`.

mod chunks;
mod documents;
mod exports;
mod item;
mod mistakes;
mod order;
mod outline;
mod pasted;
mod place;
pub(crate) mod records;
mod replace;
mod splitter;
mod stream;
mod walk;

use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use self::chunks::{Chunk, Chunks};
pub(crate) use self::item::Item;
use self::order::{Decoded, OldestFirst};
pub(crate) use self::place::{InputError, Place, Source};
use self::records::Record;
pub(crate) use self::replace::{Access, Staged, replace};
use self::splitter::Part;
pub(crate) use self::stream::read_text;
use self::walk::{Found, Text};
use crate::model::TypeMeta;

/// How long a pipe must be silent for the reader to hear of it.
const IDLE: Duration = Duration::from_millis(200);
/// More would only wait for the one thread that reads, and hold memory.
const MOST_WORKERS: usize = 16;

type Batch<T> = Vec<Decoded<T>>;

struct Job<T> {
    file: Arc<Path>,
    chunk: Chunk,
    done: SyncSender<Batch<T>>,
}

/// Every record under `paths`, after `work` has made something of it. `kind` is for objects that name none.
///
/// The threads are not joined: one may be waiting on stdin when the reader of our output has gone.
pub(crate) fn read<T: Send + 'static>(
    paths: Vec<PathBuf>,
    kind: Option<TypeMeta>,
    work: impl Fn(&Record<'_>) -> Result<T, InputError> + Send + Sync + 'static,
) -> impl Iterator<Item = Item<T>> {
    let worker_count = std::thread::available_parallelism().map_or(1, NonZero::get).min(MOST_WORKERS);
    let (jobs, queue) = mpsc::channel();
    let (tickets, tickets_in_order) = mpsc::sync_channel(4 * worker_count);
    let worker = Arc::new(Worker { queue: Mutex::new(queue), work, kind });
    for worker in std::iter::repeat_n(worker, worker_count) {
        std::thread::spawn(move || worker.run());
    }
    let feeder = Feeder { jobs, tickets };
    // A slow disk must not change what is made of a file.
    let is_live = paths.iter().any(|path| !path.is_file() && !path.is_dir());
    std::thread::spawn(move || walk::walk(&paths, &mut |found| feeder.feed(found)));
    OldestFirst::new(std::iter::from_fn(move || next_batch(&tickets_in_order, is_live)).flatten())
}

fn next_batch<T>(tickets: &Receiver<Receiver<Batch<T>>>, is_live: bool) -> Option<Batch<T>> {
    match tickets.recv_timeout(if is_live { IDLE } else { Duration::MAX }) {
        Ok(ticket) => Some(ticket.recv().expect("a worker panicked, which is a bug in statuslint")),
        Err(RecvTimeoutError::Timeout) => Some(vec![Decoded::Item(Item::Idle)]),
        Err(RecvTimeoutError::Disconnected) => None,
    }
}

struct Worker<T, Work> {
    queue: Mutex<Receiver<Job<T>>>,
    work: Work,
    kind: Option<TypeMeta>,
}

impl<T, Work: Fn(&Record<'_>) -> Result<T, InputError>> Worker<T, Work> {
    fn run(&self) {
        while let Some(Job { file, chunk, done }) = self.next_job() {
            let batch = self.decode_unchecked(&file, &chunk).unwrap_or_else(|| self.decode(&file, &chunk));
            let _ = done.send(batch);
        }
    }

    fn next_job(&self) -> Option<Job<T>> {
        self.queue.lock().ok()?.recv().ok()
    }

    /// `None` unless every line is a sound review or audit event.
    fn decode_unchecked(&self, file: &Arc<Path>, chunk: &Chunk) -> Option<Batch<T>> {
        let mut batch = Vec::new();
        for record in splitter::unchecked_lines(file, chunk)? {
            batch.push(Decoded::Item(Item::Record((self.work)(&record).ok()?)));
        }
        Some(batch)
    }

    fn decode(&self, file: &Arc<Path>, chunk: &Chunk) -> Batch<T> {
        let mut batch = Vec::new();
        splitter::split(file, chunk, self.kind.as_ref(), &mut |part| batch.push(self.decode_part(file, part)));
        batch
    }

    fn decode_part(&self, file: &Arc<Path>, part: Part<'_>) -> Decoded<T> {
        match part {
            Part::Record(record) => Decoded::Item((self.work)(&record).map_or_else(Item::Error, Item::Record)),
            Part::Unordered(record, time) => match (self.work)(&record) {
                Ok(event) => Decoded::Unordered { event, time, bytes: record.json.len(), file: file.clone() },
                Err(error) => Decoded::Item(Item::Error(error)),
            },
            Part::OtherLogEntry => Decoded::OtherLogEntry,
            Part::Error(error) => Decoded::Item(Item::Error(error)),
        }
    }
}

/// Hands out jobs, each with a ticket that is redeemed in order. Its methods give `None` once nobody is listening.
struct Feeder<T> {
    jobs: mpsc::Sender<Job<T>>,
    tickets: SyncSender<Receiver<Batch<T>>>,
}

impl<T> Feeder<T> {
    fn ticket(&self) -> Option<SyncSender<Batch<T>>> {
        let (done, ticket) = mpsc::sync_channel(1);
        self.tickets.send(ticket).ok().map(|()| done)
    }

    fn send(&self, item: Item<T>) -> Option<()> {
        self.ticket()?.send(vec![Decoded::Item(item)]).ok()
    }

    fn feed(&self, found: Found<'_>) -> Option<()> {
        match found {
            Found::Dump => self.send(Item::Dump),
            Found::Text(text) => self.feed_text(text),
            Found::Error(error) => self.send(Item::Error(error)),
            Found::Note(note) => self.send(Item::Note(note)),
        }
    }

    fn feed_text(&self, text: Text<'_>) -> Option<()> {
        let file: Arc<Path> = text.name.into();
        let mut chunks = Chunks::new(text.stream);
        if !text.is_in_dump {
            self.send(if chunks.is_cluster_info_dump() { Item::Dump } else { Item::File })?;
        }
        chunks.for_each(&mut |chunk| match chunk {
            Ok(mut chunk) => {
                if let Some(implied) = &text.implied
                    && chunk.implied.kind.is_empty()
                {
                    chunk.implied = implied.clone();
                }
                self.jobs.send(Job { file: file.clone(), chunk, done: self.ticket()? }).ok()
            }
            Err((line, cause)) => self.send(Item::Error(InputError::new(&file, line, &cause))),
        })
    }
}
