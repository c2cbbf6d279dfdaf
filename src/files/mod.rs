//! From paths to records, by content. Files are read as streams and decoded on every core; results keep their order,
//! except for the audit events that `order` sorts by time.
//!
//! `walk` finds the texts, `chunks` cuts each into pieces, and workers take those apart into `records`.

mod chunks;
mod compression;
pub(crate) mod config;
mod documents;
mod exports;
mod item;
mod kindless;
mod mistakes;
mod order;
mod outline;
mod pasted;
mod place;
mod rancher;
pub(crate) mod records;
mod remarks;
mod replace;
mod splitter;
mod stream;
pub(crate) mod version;
mod walk;

use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use self::chunks::{Chunk, Chunks};
pub(crate) use self::item::Item;
use self::order::{Arrival, OldestFirst, Order, PackedEvent};
pub(crate) use self::place::{InputError, Place, Source};
use self::records::{Record, RecordKind};
use self::remarks::{Decoded, Remarks};
pub(crate) use self::replace::{Access, Staged, replace};
use self::splitter::Part;
pub(crate) use self::stream::read_text;
use self::walk::{Found, Text};
use crate::model::TypeMeta;
use crate::protocol::audit::Event;

/// How long a pipe must be silent for the reader to hear of it.
const IDLE: Duration = Duration::from_millis(200);
/// More would only wait for the one thread that reads, and hold memory.
const MAX_WORKERS: usize = 16;

type Batch<T> = Vec<Decoded<T>>;

struct Job<T> {
    file: Arc<Path>,
    /// Whether the file is the only input, so that no other log's events can belong between its own.
    is_alone: bool,
    chunk: Chunk,
    done: SyncSender<Batch<T>>,
}

/// Every record under `paths`, after `work` has made something of it. `kind` is for objects that name none.
///
/// The threads are not joined: one may be waiting on stdin when the reader of our output has gone.
pub(crate) fn read<T: Send + 'static>(
    paths: Vec<PathBuf>,
    kind: Option<TypeMeta>,
    work: impl Fn(RecordKind, &Record<'_>) -> Result<T, InputError> + Send + Sync + 'static,
) -> impl Iterator<Item = Item<T>> {
    let worker_count = std::thread::available_parallelism().map_or(1, NonZero::get).min(MAX_WORKERS);
    let (jobs, queue) = mpsc::channel();
    let (tickets, tickets_in_order) = mpsc::sync_channel(4 * worker_count);
    let worker = Arc::new(Worker { queue: Mutex::new(queue), work, kind });
    for worker in std::iter::repeat_n(worker, worker_count) {
        std::thread::spawn(move || worker.run());
    }
    let feeder = Feeder { jobs, tickets, paths: paths.clone() };
    // A slow disk must not change what is made of a file.
    let is_live = paths.iter().any(|path| !path.is_file() && !path.is_dir());
    std::thread::spawn(move || walk::walk(&paths, &mut |found| feeder.feed(found)));
    OldestFirst::new(Remarks::new(std::iter::from_fn(move || next_batch(&tickets_in_order, is_live)).flatten()))
}

fn next_batch<T>(tickets: &Receiver<Receiver<Batch<T>>>, is_live: bool) -> Option<Batch<T>> {
    match tickets.recv_timeout(if is_live { IDLE } else { Duration::MAX }) {
        Ok(ticket) => Some(ticket.recv().expect("a worker panicked, which is a bug in statuslint")),
        Err(RecvTimeoutError::Timeout) => Some(vec![Item::Idle.into()]),
        Err(RecvTimeoutError::Disconnected) => None,
    }
}

struct Worker<T, Work> {
    queue: Mutex<Receiver<Job<T>>>,
    work: Work,
    kind: Option<TypeMeta>,
}

impl<T, Work: Fn(RecordKind, &Record<'_>) -> Result<T, InputError>> Worker<T, Work> {
    fn run(&self) {
        while let Some(job) = self.next_job() {
            let _ = job.done.send(self.decode(&job));
        }
    }

    fn next_job(&self) -> Option<Job<T>> {
        self.queue.lock().ok()?.recv().ok()
    }

    fn decode(&self, job: &Job<T>) -> Batch<T> {
        let mut batch = Vec::new();
        splitter::split(&job.file, &job.chunk, self.kind.as_ref(), &mut |part| {
            batch.push(self.decode_part(part, job).unwrap_or_else(|error| Item::Error(error).into()));
        });
        batch
    }

    fn decode_part(&self, part: Part<'_>, job: &Job<T>) -> Result<Decoded<T>, InputError> {
        match part {
            Part::Record(kind, record) => Ok(Item::Record((self.work)(kind, &record)?).into()),
            Part::AuditEvent(record, Order::AsLogged) if !job.is_alone => decode_event(&record, Order::Any),
            Part::AuditEvent(record, order) => decode_event(&record, order),
            Part::Remark(remark) => Ok(Decoded::Remark(remark)),
            Part::Error(error) => Err(error),
        }
    }
}

fn decode_event<T>(record: &Record<'_>, order: Order) -> Result<Decoded<T>, InputError> {
    let event = Event::read(record.json).map_err(|error| record.error(&error))?;
    let place = record.place(&["responseObject"]);
    Ok(match (order, event.written_at()) {
        (Order::Any, Some(time)) => Decoded::Arrival(Arrival::Unordered(PackedEvent::new(time, &event, place))),
        _ => Item::Audited(event, place).into(),
    })
}

/// Hands out jobs, each with a ticket that is redeemed in order. Its methods give `None` once nobody is listening.
struct Feeder<T> {
    jobs: mpsc::Sender<Job<T>>,
    tickets: SyncSender<Receiver<Batch<T>>>,
    /// The paths that were given.
    paths: Vec<PathBuf>,
}

impl<T> Feeder<T> {
    fn ticket(&self) -> Option<SyncSender<Batch<T>>> {
        let (done, ticket) = mpsc::sync_channel(1);
        self.tickets.send(ticket).ok().map(|()| done)
    }

    fn send(&self, item: Item<T>) -> Option<()> {
        self.ticket()?.send(vec![item.into()]).ok()
    }

    fn feed(&self, found: Found<'_>) -> Option<()> {
        match found {
            Found::Dump => self.send(Item::Dump),
            Found::Version(version) => self.send(Item::Version(version)),
            Found::Text(text) => self.feed_text(text),
            Found::Error(error) => self.send(Item::Error(error)),
            Found::Note(note) => self.send(Item::Note(note)),
        }
    }

    fn feed_text(&self, text: Text<'_>) -> Option<()> {
        let file: Arc<Path> = text.name.into();
        let is_alone = self.paths == [text.name];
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
                self.jobs.send(Job { file: file.clone(), is_alone, chunk, done: self.ticket()? }).ok()
            }
            Err((line, cause)) => self.send(Item::Error(InputError::new(&file, line, &cause))),
        })
    }
}
