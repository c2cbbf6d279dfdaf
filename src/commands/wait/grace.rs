//! How long each fault has been seen to last.
//!
//! The objects' own timestamps do not count: the fix for an old fault may have been applied a second ago.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use super::standing::Standing;
use crate::derive::wait::{Decision, Fault};
use crate::snapshot::Id;

/// Enough for the controller to take back a missed deadline that a new write has made void.
const DEADLINE_HOLD: Duration = Duration::from_secs(3);
/// A crash loop shows as one only between its runs, and a pull error only between attempts.
const LONGEST_LULL: Duration = Duration::from_secs(60);

struct Sightings {
    first: Instant,
    last: Instant,
}

pub(super) struct Clocks {
    /// `None` if only what is final fails.
    grace: Option<Duration>,
    faults: HashMap<(Fault, Id), Sightings>,
}

impl Clocks {
    pub fn new(grace: Option<Duration>) -> Self {
        Self { grace, faults: HashMap::new() }
    }

    /// Turns each fault that has outlasted its grace into a failure. With `is_last_look`, nothing is held back.
    pub fn advance(&mut self, standings: &mut [Standing], now: Instant, is_last_look: bool) {
        let Some(grace) = self.grace else { return };
        for standing in standings {
            let Decision::FailAfterGrace(fault, culprit) = standing.decision else { continue };
            let period = match fault {
                Fault::Deadline if is_last_look => Duration::ZERO,
                Fault::Deadline => DEADLINE_HOLD.min(grace),
                _ => grace,
            };
            let seen = self.faults.entry((fault, culprit)).or_insert(Sightings { first: now, last: now });
            seen.last = now;
            if now - seen.first >= period {
                standing.decision = Decision::Fail;
            } else {
                standing.grace = Some(period);
            }
        }
        self.faults.retain(|(fault, _), seen| match fault {
            Fault::CrashLoop | Fault::Image => now - seen.last <= LONGEST_LULL,
            Fault::Start | Fault::Deadline | Fault::Stalled => seen.last == now,
        });
    }
}
