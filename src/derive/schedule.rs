//! How many runs a CronJob's schedule asks for.

use std::time::Duration;

use croner::Cron;
use croner::parser::CronParser;

use crate::model::batch::CronJob;
use crate::model::time::Time;

const HOUR: Duration = Duration::from_secs(60 * 60);
/// Time zones lie between 12 hours behind UTC and 14 ahead.
const HOURS_BEHIND: u32 = 12;
const HOURS_AHEAD: u32 = 14;

pub(super) struct Schedule {
    cron: Cron,
    names_time_zone: bool,
}

impl Schedule {
    /// `None` for a schedule that is no cron expression, such as `@every 5m`.
    pub fn of(cron_job: &CronJob) -> Option<Self> {
        // Kubernetes takes `5/10` for `5-59/10`.
        let cron = CronParser::builder().sloppy_ranges(true).build().parse(&cron_job.spec.schedule).ok()?;
        Some(Self { cron, names_time_zone: !cron_job.spec.time_zone.is_empty() })
    }

    /// Whether at least `count` runs were due after `start` and up to `end`. It must be so in every time zone, since the
    /// controller's own is not recorded.
    pub fn has_runs(&self, count: usize, start: Time, end: Time) -> bool {
        let in_zone = |hours: u32| {
            let local = |time: Time| time.minus(HOUR * HOURS_BEHIND).plus(HOUR * hours).civil();
            let Some((start, end)) = local(start).zip(local(end)) else { return false };
            self.cron.iter_after(start).take(count).take_while(|run| *run <= end).count() == count
        };
        (0..=HOURS_BEHIND + HOURS_AHEAD).all(in_zone)
    }

    /// When the first run after `start` was due, for a controller that runs in UTC, as nearly all do.
    pub fn first_run_after(&self, start: Time) -> Option<Time> {
        let run = self.cron.iter_after(start.civil()?).next().filter(|_| !self.names_time_zone)?;
        jiff::tz::Offset::UTC.to_timestamp(run).ok().map(Time::from)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn has_runs(schedule: &str, count: usize, start: &str, end: &str) -> bool {
        let mut cron_job = CronJob::default();
        cron_job.spec.schedule = schedule.to_owned();
        let time = |text: &str| format!("2025-06-{text}:00Z").parse().unwrap();
        Schedule::of(&cron_job).is_some_and(|schedule| schedule.has_runs(count, time(start), time(end)))
    }

    #[test]
    fn a_run_is_due_only_if_it_is_in_every_time_zone() {
        assert!(has_runs("* * * * *", 3, "10T12:00", "10T12:03"));
        assert!(!has_runs("* * * * *", 4, "10T12:00", "10T12:03"));
        assert!(has_runs("5/10 * * * *", 2, "10T12:00", "10T12:15"));
        assert!(!has_runs("0 2 * * *", 1, "10T01:00", "10T23:00"));
        assert!(has_runs("@daily", 1, "10T01:00", "11T01:05"));
        // The 14th is a Saturday.
        assert!(!has_runs("0 9 * * MON-FRI", 1, "13T09:00", "15T20:00"));
        assert!(!has_runs("0 0 30 2 *", 1, "01T00:00", "30T00:00"));
        assert!(!has_runs("@every 1m", 1, "01T00:00", "30T00:00"));
    }
}
