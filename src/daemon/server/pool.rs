//! Memory for bodies that are in flight.
//!
//! A body is charged for what has arrived, never for what its sender announces. When the pool is spent, bodies wait,
//! and those whose senders have stalled give way.

use std::time::Duration;

use tokio::sync::{Semaphore, SemaphorePermit, watch};

pub(super) struct Pool {
    bytes: Semaphore,
    /// One body at a time may grow past the pool. Otherwise half-read bodies could all wait for each other.
    overdraft: Semaphore,
    /// How many bodies wait for room.
    waiting: watch::Sender<usize>,
}

/// What one body holds of a pool, until it is dropped.
pub(super) struct Share<'a> {
    pool: &'a Pool,
    bytes: Option<SemaphorePermit<'a>>,
    overdraft: Option<SemaphorePermit<'a>>,
}

/// No room came free in time.
pub(super) struct Full;

/// Counts a body as waiting, also if its request is cancelled.
struct Waiter<'a>(&'a watch::Sender<usize>);

impl<'a> Waiter<'a> {
    fn join(waiting: &'a watch::Sender<usize>) -> Self {
        waiting.send_modify(|count| *count += 1);
        Self(waiting)
    }
}

impl Drop for Waiter<'_> {
    fn drop(&mut self) {
        self.0.send_modify(|count| *count -= 1);
    }
}

impl Pool {
    pub fn new(bytes: usize) -> Self {
        Self { bytes: Semaphore::new(bytes), overdraft: Semaphore::new(1), waiting: watch::Sender::new(0) }
    }

    pub fn empty_share(&self) -> Share<'_> {
        Share { pool: self, bytes: None, overdraft: None }
    }
}

impl<'a> Share<'a> {
    pub fn is_of(&self, pool: &Pool) -> bool {
        std::ptr::eq(self.pool, pool)
    }

    /// Makes the share cover `size` bytes, waiting no longer than `max_wait` for room.
    pub async fn grow_to(&mut self, size: usize, max_wait: Duration) -> Result<(), Full> {
        if self.overdraft.is_some() {
            return Ok(());
        }
        let pool = self.pool;
        let held = self.bytes.as_ref().map_or(0, SemaphorePermit::num_permits);
        let more = u32::try_from(size.saturating_sub(held)).map_err(|_| Full)?;
        if let Ok(permit) = pool.bytes.try_acquire_many(more) {
            self.add(permit);
            return Ok(());
        }
        let _waiter = Waiter::join(&pool.waiting);
        tokio::select! {
            biased;
            Ok(permit) = pool.bytes.acquire_many(more) => self.add(permit),
            Ok(permit) = pool.overdraft.acquire() => self.overdraft = Some(permit),
            () = tokio::time::sleep(max_wait) => return Err(Full),
        }
        Ok(())
    }

    fn add(&mut self, permit: SemaphorePermit<'a>) {
        match &mut self.bytes {
            Some(held) => held.merge(permit),
            None => self.bytes = Some(permit),
        }
    }

    /// Completes when another body waits for room.
    pub async fn wanted_by_others(&self) {
        // The sender lives as long as the pool, so this cannot fail.
        let _ = self.pool.waiting.subscribe().wait_for(|count| *count > 0).await;
    }
}
