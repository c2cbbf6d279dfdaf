//! Reads request bodies within a bound for each, and one for all together.

use std::time::Duration;

use axum::body::{Body, Bytes, HttpBody};
use http_body_util::BodyExt;
use tokio::time::Instant;

use super::pool::{Full, Pool, Share};
use crate::text::bulk::{HARMLESS_BYTES, is_harmless};

/// Always kept, whatever the bounds: the API server puts the uid in the first hundred bytes or so.
const HEAD_BYTES: usize = 4096;
/// Ten times the shipped webhook timeout. Waiting for room does not count.
const READ_TIMEOUT: Duration = Duration::from_secs(10);
/// A body is charged, and counts as making progress, once for each step of this size. A trickle thus counts as a stall,
/// and cannot hide among the bodies that wait for room.
const STEP_BYTES: usize = 32 << 10;

/// Why only the start of a body was kept.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Cut {
    TooLarge,
    Overloaded,
    Unfinished,
}

#[derive(Clone, Copy)]
pub(super) struct Limits {
    /// For one body.
    pub max_bytes: usize,
    /// For all small bodies together, and again for all large ones.
    pub pool_bytes: usize,
    /// How long a body may wait for room, in all.
    pub max_wait: Duration,
    /// After this long without progress, a body gives way to any that waits. It must be less than `max_wait`.
    pub stall: Duration,
}

/// The memory of one route. Large bodies have a pool of their own, so that they cannot crowd out the status writes.
pub(super) struct Budget {
    limits: Limits,
    small: Pool,
    large: Pool,
}

pub(super) struct Received<'a> {
    /// The body, if it came in one piece, as most do.
    whole: Option<Bytes>,
    bytes: Vec<u8>,
    pub cut: Option<Cut>,
    share: Option<Share<'a>>,
}

/// A body that is still arriving.
struct Reader<'a> {
    budget: &'a Budget,
    received: Received<'a>,
    announced: usize,
    wait_left: Duration,
    stalls_at: Instant,
    expires_at: Instant,
    /// The size at the last step.
    charged: usize,
}

impl Budget {
    pub fn new(limits: Limits) -> Self {
        Self { limits, small: Pool::new(limits.pool_bytes), large: Pool::new(limits.pool_bytes) }
    }

    pub async fn receive(&self, body: Body) -> Received<'_> {
        let announced = body.size_hint().lower().try_into().unwrap_or(usize::MAX);
        let cut = (announced > self.limits.max_bytes).then_some(Cut::TooLarge);
        let mut reader = Reader {
            budget: self,
            received: Received { whole: None, bytes: Vec::new(), cut, share: None },
            announced,
            wait_left: self.limits.max_wait,
            stalls_at: Instant::now() + self.limits.stall,
            expires_at: Instant::now() + READ_TIMEOUT,
            charged: 0,
        };
        reader.read(body).await;
        reader.received
    }
}

impl Reader<'_> {
    /// The rest of a cut body is still read: a client that is still sending would not see the answer.
    async fn read(&mut self, mut body: Body) {
        loop {
            let frame = tokio::select! {
                biased;
                frame = tokio::time::timeout_at(self.expires_at, body.frame()) => frame,
                () = self.stalled_in_the_way() => {
                    self.received.cut_short(Cut::Unfinished);
                    continue;
                }
            };
            let frame = match frame {
                Ok(Some(Ok(frame))) => frame,
                Ok(None) => return,
                Ok(Some(Err(_))) | Err(_) => return self.received.cut_short(Cut::Unfinished),
            };
            match frame.into_data() {
                Ok(all) if all.len() == self.announced && (1..=HARMLESS_BYTES).contains(&self.announced) => {
                    self.received.whole = Some(all);
                    return;
                }
                Ok(chunk) => self.push(&chunk).await,
                Err(_trailers) => {}
            }
        }
    }

    async fn stalled_in_the_way(&self) {
        let Some(share) = &self.received.share else { return std::future::pending().await };
        tokio::time::sleep_until(self.stalls_at).await;
        share.wanted_by_others().await;
    }

    async fn push(&mut self, chunk: &[u8]) {
        if self.received.cut.is_none()
            && let Err(cut) = self.make_room(self.received.bytes.len() + chunk.len()).await
        {
            self.received.cut_short(cut);
        }
        let kept = match self.received.cut {
            None => chunk.len(),
            Some(_) => chunk.len().min(HEAD_BYTES.saturating_sub(self.received.bytes.len())),
        };
        self.received.bytes.extend_from_slice(&chunk[..kept]);
    }

    async fn make_room(&mut self, size: usize) -> Result<(), Cut> {
        if size > self.budget.limits.max_bytes {
            return Err(Cut::TooLarge);
        }
        if size < self.charged + STEP_BYTES {
            return Ok(());
        }
        let pool = if size.max(self.announced) > HARMLESS_BYTES { &self.budget.large } else { &self.budget.small };
        // A body of unannounced length may outgrow the pool that it began in.
        self.received.share.take_if(|share| !share.is_of(pool));
        let share = self.received.share.get_or_insert_with(|| pool.empty_share());

        let began = Instant::now();
        let grown = share.grow_to(size, self.wait_left).await;
        let waited = began.elapsed();
        self.wait_left = self.wait_left.saturating_sub(waited);
        self.charged = size;
        self.stalls_at = Instant::now() + self.budget.limits.stall;
        self.expires_at += waited;
        grown.map_err(|Full| Cut::Overloaded)
    }
}

impl Received<'_> {
    pub fn bytes(&self) -> &[u8] {
        self.whole.as_deref().unwrap_or(&self.bytes)
    }

    pub fn is_large(&self) -> bool {
        !is_harmless(self.bytes())
    }

    /// Keeps only the head. The first cause stands.
    pub fn cut_short(&mut self, cut: Cut) {
        self.bytes.truncate(HEAD_BYTES);
        self.bytes.shrink_to(HEAD_BYTES);
        self.share = None;
        self.cut.get_or_insert(cut);
    }
}

#[cfg(test)]
mod tests {
    use std::convert::Infallible;

    use futures_util::future::{join, join_all};
    use futures_util::{StreamExt, stream};
    use tokio::time::sleep;

    use super::*;

    const MIB: usize = 1 << 20;
    const LIMITS: Limits = Limits {
        max_bytes: 8 * MIB,
        pool_bytes: 4 * MIB,
        max_wait: Duration::from_secs(25),
        stall: Duration::from_secs(1),
    };

    /// Chunks of these sizes, each after a pause.
    fn paced(pause: Duration, sizes: impl Iterator<Item = usize> + Send + 'static) -> Body {
        Body::from_stream(stream::iter(sizes).then(move |size| async move {
            sleep(pause).await;
            Ok::<_, Infallible>(vec![b'x'; size])
        }))
    }

    fn brisk(mebibytes: usize) -> Body {
        paced(Duration::from_millis(1), std::iter::repeat_n(MIB / 4, 4 * mebibytes))
    }

    fn trickling_after(bytes: usize) -> Body {
        paced(Duration::from_millis(100), std::iter::once(bytes).chain(std::iter::repeat(1)))
    }

    #[tokio::test(start_paused = true)]
    async fn large_bodies_are_shed_while_whole_ones_hold_their_pool_and_small_ones_are_not() {
        let budget = Budget::new(LIMITS);
        let first = budget.receive(brisk(8)).await;
        let second = budget.receive(brisk(1)).await;
        assert_eq!((first.cut, first.bytes.len()), (None, 8 * MIB));
        assert_eq!((second.cut, second.bytes.len()), (Some(Cut::Overloaded), HEAD_BYTES));
        assert_eq!(budget.receive(paced(Duration::ZERO, [HARMLESS_BYTES].into_iter())).await.cut, None);
        drop(first);
        assert_eq!(budget.receive(brisk(1)).await.cut, None);
        assert_eq!(budget.receive(brisk(9)).await.cut, Some(Cut::TooLarge));
    }

    #[tokio::test(start_paused = true)]
    async fn bodies_that_arrive_side_by_side_take_turns() {
        let budget = Budget::new(LIMITS);
        let receive_and_judge = async || {
            let received = budget.receive(brisk(5)).await;
            // Together they take longer than any may spend sending.
            sleep(READ_TIMEOUT / 5).await;
            (received.cut, received.bytes.len())
        };
        assert_eq!(join_all((0..10).map(|_| receive_and_judge())).await, [(None, 5 * MIB); 10]);
    }

    #[tokio::test(start_paused = true)]
    async fn trickling_bodies_give_way_to_one_that_waits() {
        for size in [HARMLESS_BYTES - 1000, 2 * MIB] {
            let budget = Budget::new(LIMITS);
            let enough_to_fill_the_pool = LIMITS.pool_bytes / size + 2;
            let tricklers = join_all((0..enough_to_fill_the_pool).map(|_| budget.receive(trickling_after(size))));
            let honest = async {
                sleep(Duration::from_millis(500)).await;
                let received = budget.receive(paced(Duration::ZERO, [size].into_iter()));
                tokio::time::timeout(2 * LIMITS.stall, received).await.map(|received| received.cut)
            };
            assert_eq!(join(tricklers, honest).await.1, Ok(None));
        }
    }

    #[tokio::test(start_paused = true)]
    async fn a_slow_body_that_is_in_nobodys_way_is_read_whole() {
        let budget = Budget::new(LIMITS);
        let received = budget.receive(paced(2 * LIMITS.stall, [MIB; 3].into_iter())).await;
        assert_eq!((received.cut, received.bytes.len()), (None, 3 * MIB));
    }
}
