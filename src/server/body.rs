//! Reads request bodies within a bound for each, and one for all together.

use std::time::Duration;

use axum::body::Body;
use http_body_util::BodyExt;
use tokio::sync::{Semaphore, SemaphorePermit};

/// A review holds two objects, each up to 3 MiB as sent and larger as JSON.
const MOST_BYTES: usize = 16 << 20;
const MOST_BYTES_IN_FLIGHT: usize = 64 << 20;
/// Always kept, whatever the bounds: the API server puts the uid in the first hundred bytes or so.
const HEAD_BYTES: usize = 4096;
/// The longest timeout that a webhook can be registered with.
const READ_TIMEOUT: Duration = Duration::from_secs(30);

pub(super) struct Budget(Semaphore);

pub(super) struct Received<'a> {
    pub bytes: Vec<u8>,
    /// Why `bytes` is only the start of the body, if it is.
    pub cut: Option<&'static str>,
    share: Option<SemaphorePermit<'a>>,
}

impl Budget {
    pub fn new() -> Self {
        Self(Semaphore::new(MOST_BYTES_IN_FLIGHT))
    }

    pub async fn receive(&self, mut body: Body) -> Received<'_> {
        let mut received = Received { bytes: Vec::new(), cut: None, share: None };
        // The rest of a cut body is still read, so that the connection stays usable.
        let read = async {
            while let Some(frame) = body.frame().await {
                if let Some(chunk) = frame.ok()?.data_ref() {
                    received.push(chunk, &self.0);
                }
            }
            Some(())
        };
        if !matches!(tokio::time::timeout(READ_TIMEOUT, read).await, Ok(Some(()))) {
            received.cut.get_or_insert("the body did not arrive whole");
        }
        received
    }
}

impl<'a> Received<'a> {
    fn push(&mut self, chunk: &[u8], budget: &'a Semaphore) {
        if self.cut.is_none() {
            self.cut = self.reserve(chunk.len(), budget).err();
        }
        if self.cut.is_none() {
            self.bytes.extend_from_slice(chunk);
        } else {
            self.bytes.extend_from_slice(&chunk[..chunk.len().min(HEAD_BYTES.saturating_sub(self.bytes.len()))]);
            self.bytes.truncate(HEAD_BYTES);
            self.bytes.shrink_to(HEAD_BYTES);
            self.share = None;
        }
    }

    fn reserve(&mut self, bytes: usize, budget: &'a Semaphore) -> Result<(), &'static str> {
        let bytes = u32::try_from(bytes)
            .ok()
            .filter(|_| self.bytes.len() + bytes <= MOST_BYTES)
            .ok_or("the body is larger than 16 MiB")?;
        let more = budget.try_acquire_many(bytes).map_err(|_| "too many bytes are in flight")?;
        match &mut self.share {
            Some(share) => share.merge(more),
            None => self.share = Some(more),
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn sheds_while_the_budget_is_spent_and_recovers_after() {
        let budget = Budget(Semaphore::new(10_000));
        let body = || Body::from(vec![b'x'; 6000]);
        let first = budget.receive(body()).await;
        let second = budget.receive(body()).await;
        assert_eq!((first.cut, first.bytes.len()), (None, 6000));
        assert_eq!((second.cut, second.bytes.len()), (Some("too many bytes are in flight"), HEAD_BYTES));
        drop(first);
        assert_eq!(budget.receive(body()).await.cut, None);
    }
}
