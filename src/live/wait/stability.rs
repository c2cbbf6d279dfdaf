//! How long weak evidence has stood.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use crate::derive::wait::Decision;
use crate::monitor::wait::TargetStatus;
use crate::text::duration;

pub(super) struct Stability {
    period: Duration,
    /// When each doubt that still stands is over. `None` before the first look.
    ends: Option<HashMap<u64, Instant>>,
}

impl Stability {
    pub fn new(period: Duration) -> Self {
        Self { period, ends: None }
    }

    /// Holds back each target that would pass on evidence which has not stood for the period.
    ///
    /// Timestamps date only what is there at the first look. What arises later is timed here, since clocks differ.
    pub fn advance(&mut self, statuses: &mut [TargetStatus], now: Instant) {
        let mut ends = HashMap::new();
        for status in statuses {
            for doubt in &status.doubts {
                let end = match &self.ends {
                    None => super::after(now, self.period.saturating_sub(doubt.age)),
                    Some(known) => known.get(&doubt.key).copied().unwrap_or(super::after(now, self.period)),
                };
                ends.insert(doubt.key, end);
                if end > now && status.decision == Decision::Pass {
                    status.decision = Decision::Wait;
                    status.remarks.push(format!(
                        "{}, so it must stay ready for {}",
                        doubt.why,
                        duration::display(self.period)
                    ));
                }
            }
        }
        self.ends = Some(ends);
    }
}
