//! Structured logs on stderr, written by a thread of their own so that a full pipe never stalls a review.

use tracing::Level;
use tracing_appender::non_blocking::{ErrorCounter, NonBlockingBuilder, WorkerGuard};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::admission::{Outcome, Verdict};
use crate::syntax::text::clipped;

const QUEUED_LINES: usize = 4096;

#[derive(Clone, Copy, clap::ValueEnum)]
pub(crate) enum Format {
    /// One JSON object per line
    Json,
    /// One line of key=value pairs
    Text,
}

/// Returns a guard that flushes the queue when dropped, and a count of the lines that did not fit in it.
pub(crate) fn start(format: Format, level: Level) -> (WorkerGuard, ErrorCounter) {
    let (writer, guard) =
        NonBlockingBuilder::default().lossy(true).buffered_lines_limit(QUEUED_LINES).finish(std::io::stderr());
    let dropped = writer.error_counter();
    let lines = tracing_subscriber::fmt::layer().with_writer(writer).with_target(false);
    let lines = match format {
        Format::Json => lines.json().flatten_event(true).boxed(),
        Format::Text => lines.boxed(),
    };
    // Only our own events: a dependency's could hold headers or credentials.
    tracing_subscriber::registry().with(lines).with(Targets::new().with_target(env!("CARGO_CRATE_NAME"), level)).init();
    // The default hook writes to stderr directly, and its message can quote the object.
    std::panic::set_hook(Box::new(|panic| {
        tracing::error!(location = panic.location().map(ToString::to_string), "panicked")
    }));
    (guard, dropped)
}

pub(super) fn verdict(verdict: &Verdict) {
    let review = || clipped(&verdict.identity.uid, 64);
    if let Some(problem) = verdict.outcome.problem() {
        tracing::warn!(review = review(), kind = verdict.kind, error = problem, "could not judge a review in full");
    }
    let Outcome::Judged(judgement) = &verdict.outcome else {
        return tracing::debug!(review = review(), kind = verdict.kind, "review not judged");
    };
    tracing::debug!(
        review = review(),
        kind = verdict.kind,
        findings = judgement.report.findings.len(),
        "review judged"
    );
    let denied = judgement.refusals().next().is_some();
    for finding in &judgement.report.findings {
        tracing::info!(
            rule = finding.rule,
            class = finding.class.as_str(),
            object = finding.object.to_string(),
            path = finding.path,
            reported = finding.reported,
            derived = finding.derived,
            why = finding.message,
            writer = finding.writer,
            review = review(),
            dry_run = judgement.is_dry_run,
            denied,
            "finding"
        );
    }
}
