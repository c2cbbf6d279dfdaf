//! How long each fault has been seen to last.
//!
//! The objects' own timestamps do not count: the fix for an old fault may have been applied a second ago.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use crate::derive::wait::{Decision, Fault};
use crate::model::time::Time;
use crate::monitor::wait::TargetStatus;
use crate::snapshot::Id;

/// Enough for the controller to take back a missed deadline that a new write has made void.
const DEADLINE_HOLD: Duration = Duration::from_secs(3);
/// A crash loop shows as one only between its runs, and a pull error only between attempts.
const MAX_GAP: Duration = Duration::from_secs(60);
/// The kubelet tries a mount again only after pauses that grow to two minutes, so a fix shows that late. Without a new
/// failure near the end of the grace period, the period is taken this many times.
const UNCONFIRMED_MOUNT_PERIODS: u32 = 3;

struct Span {
    first: Instant,
    last: Instant,
    /// The time of the newest Event that reports the fault, and when that Event was first heard of.
    report: Option<Time>,
    reported: Instant,
}

pub(super) struct Clocks {
    /// `None` if only what is final fails.
    grace: Option<Duration>,
    faults: HashMap<(Fault, Id), Span>,
}

impl Clocks {
    pub fn new(grace: Option<Duration>) -> Self {
        Self { grace, faults: HashMap::new() }
    }

    /// Turns each fault that has outlasted its grace into a failure. With `is_last_look`, nothing is held back.
    pub fn advance(&mut self, statuses: &mut [TargetStatus], now: Instant, is_last_look: bool) {
        let Some(grace) = self.grace else { return };
        for status in statuses {
            let Decision::FailAfterGrace(fault, culprit) = status.decision else { continue };
            let report = status.answer.as_ref().and_then(|answer| answer.last_seen);
            let seen =
                self.faults.entry((fault, culprit)).or_insert(Span { first: now, last: now, report, reported: now });
            seen.last = now;
            if seen.report != report {
                (seen.report, seen.reported) = (report, now);
            }
            let is_confirmed = seen.reported - seen.first >= grace / 4 * 3;
            let period = match fault {
                Fault::Deadline if is_last_look => Duration::ZERO,
                Fault::Deadline => DEADLINE_HOLD.min(grace),
                Fault::Mount if !is_confirmed && now - seen.first >= grace => {
                    grace.saturating_mul(UNCONFIRMED_MOUNT_PERIODS)
                }
                _ => grace,
            };
            if now - seen.first >= period {
                status.decision = Decision::Fail;
            } else {
                status.grace = Some(period);
            }
        }
        self.faults.retain(|(fault, _), seen| match fault {
            Fault::CrashLoop | Fault::Image => now - seen.last <= MAX_GAP,
            _ => seen.last == now,
        });
    }
}
