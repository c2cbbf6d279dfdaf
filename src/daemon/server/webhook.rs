//! Answers a review, whatever is wrong with it, and records what happened.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant, SystemTime};

use prometheus_client::encoding::EncodeLabelSet;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::histogram::Histogram;

use super::body::Cut;
use crate::daemon::shared::Shared;
use crate::daemon::telemetry::logs::{Throttle, log_finding};
use crate::daemon::telemetry::metrics::{Counters, FindingLabels, Registry, count_rule_panic};
use crate::daemon::watcher::OpenFindings;
use crate::lint::linter::Linter;
use crate::model::time::Time;
use crate::protocol::admission::{Form, Identity, Outcome, Reviewer, Verdict, WatcherView};
use crate::text::display::clipped;
use crate::text::{bulk, json};

/// A review holds two objects, each up to 3 MiB as sent and larger as JSON.
pub(super) const MAX_BYTES: usize = 16 << 20;
const SECONDS: [f64; 10] = [0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.05, 0.25, 1.0];

#[derive(Clone, Debug, PartialEq, Eq, Hash, EncodeLabelSet)]
struct ReviewLabels {
    kind: String,
    outcome: &'static str,
}

pub(crate) struct Webhook {
    linter: Shared<Linter>,
    /// Stands in for the clock.
    now: Option<Time>,
    watcher: Option<Shared<OpenFindings>>,
    reviews: Family<ReviewLabels, Counter>,
    findings: Family<FindingLabels, Counter>,
    rule_panics: Counters,
    bad_requests: Counter,
    duration: Histogram,
}

impl Webhook {
    pub fn new(
        linter: Shared<Linter>,
        now: Option<Time>,
        watcher: Option<Shared<OpenFindings>>,
        registry: &mut Registry,
    ) -> Self {
        let duration = Histogram::new(SECONDS);
        Self {
            linter,
            now,
            watcher,
            reviews: registry.add("reviews", "Reviews answered"),
            findings: registry.add("findings", "Confirmed findings in reviews"),
            rule_panics: registry.rule_panics.clone(),
            bad_requests: registry.add("bad_requests", "Bodies without a readable uid"),
            duration: registry.add_made("review_duration_seconds", "Time from a whole body to its response", duration),
        }
    }

    /// The response to `body`, or a complaint if it has no readable uid.
    pub(super) fn answer(&self, body: &[u8], cut: Option<Cut>) -> Result<String, String> {
        static REFUSALS: Throttle = Throttle::new(Duration::from_secs(1));
        let (started, linter) = (Instant::now(), self.linter.load_full());
        let unjudged = |outcome, why: &str| {
            let verdict = Verdict::unjudged(Identity::salvage(body).ok_or(why)?, outcome);
            Ok::<_, String>((verdict.response(), verdict))
        };
        let judge = || {
            let text = json::lossy(body);
            if let Err(why) = cut.map_or_else(|| bulk::check(&text), |cut| Err(explain(cut))) {
                return unjudged(Outcome::Shed(why), why);
            }
            let now = Some(self.now.unwrap_or_else(|| SystemTime::now().into()));
            let published = self.watcher.as_ref().map(|watcher| watcher.load_full());
            let watcher = published.as_deref().map(|published| published as &dyn WatcherView);
            let verdict = Reviewer { linter: &linter, now, watcher }.review(&text, Form::Whole);
            verdict.map(|verdict| (verdict.response(), verdict)).map_err(|error| error.to_string())
        };
        match catch_unwind(AssertUnwindSafe(judge))
            .unwrap_or_else(|_| unjudged(Outcome::Panicked, "statuslint panicked"))
        {
            Ok((response, verdict)) => {
                log(&verdict);
                self.count(verdict, &linter);
                self.duration.observe(started.elapsed().as_secs_f64());
                Ok(response)
            }
            Err(why) => {
                let why = clipped(&why, 256);
                if REFUSALS.allows() {
                    tracing::warn!(error = why, "refused a body that is not an AdmissionReview with a uid");
                }
                self.bad_requests.inc();
                Err(format!("not an AdmissionReview with a uid: {why}"))
            }
        }
    }

    fn count(&self, verdict: Verdict, linter: &Linter) {
        let outcome = match &verdict.outcome {
            Outcome::Judged(judgement) if judgement.refusals().next().is_some() => "denied",
            Outcome::Judged(_) => "judged",
            Outcome::Skipped => "skipped",
            Outcome::UnknownKind => "unknown_kind",
            Outcome::Unreadable(_) => "unreadable",
            Outcome::Shed(_) => "shed",
            Outcome::Panicked => "panicked",
        };
        self.reviews.get_or_create(&ReviewLabels { kind: verdict.kind, outcome }).inc();
        let Outcome::Judged(judgement) = &verdict.outcome else { return };
        for finding in &judgement.report.findings {
            self.findings.get_or_create(&FindingLabels::of(finding, linter)).inc();
        }
        for rule in &judgement.report.failed_rules {
            count_rule_panic(&self.rule_panics, rule);
        }
    }
}

fn explain(cut: Cut) -> &'static str {
    match cut {
        Cut::TooLarge => "the body is larger than 16 MiB",
        Cut::Overloaded => "too many bytes are in flight",
        Cut::Unfinished => "the body did not arrive whole",
    }
}

fn log(verdict: &Verdict) {
    static PROBLEMS: Throttle = Throttle::new(Duration::from_secs(1));
    let review = || clipped(&verdict.identity.uid, 64);
    if let Some(problem) = verdict.outcome.problem()
        && PROBLEMS.allows()
    {
        tracing::warn!(review = review(), kind = verdict.kind, error = problem, "could not judge a review in full");
    }
    let Outcome::Judged(judgement) = &verdict.outcome else {
        return tracing::debug!(review = review(), kind = verdict.kind, "review not judged");
    };
    let findings = &judgement.report.findings;
    tracing::debug!(review = review(), kind = verdict.kind, findings = findings.len(), "review judged");
    let denied = judgement.refusals().next().is_some();
    for finding in findings {
        log_finding!(INFO, finding, review = review(), dry_run = judgement.is_dry_run, denied, "finding");
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::lint::rule::{Check, Explanation, Rule};
    use crate::lint::rules::pod::phase::INVALID;

    static BROKEN: Rule = Rule {
        id: "broken",
        check: Check::Status(|_| panic!("on purpose")),
        doc: Explanation { ..INVALID.doc },
        ..INVALID
    };
    static RULES: [&Rule; 2] = [&BROKEN, &INVALID];

    #[test]
    fn a_panicking_rule_is_counted_and_spares_the_write_and_the_other_rules() {
        let mut linter = Linter::default();
        linter.rules = &RULES;
        let mut registry = Registry::default();
        let webhook = Webhook::new(crate::daemon::shared::shared(linter), None, None, &mut registry);
        let review = json!({"request": {
            "uid": "u1", "kind": {"version": "v1", "kind": "Pod"}, "operation": "UPDATE", "subResource": "status",
            "object": {"status": {"phase": "Banana"}},
        }});

        let answer: Value =
            serde_json::from_str(&webhook.answer(review.to_string().as_bytes(), None).unwrap()).unwrap();

        let response = &answer["response"];
        assert_eq!((&response["uid"], &response["allowed"]), (&json!("u1"), &json!(true)));
        assert!(response["warnings"][0].as_str().unwrap().contains("pod-phase-invalid"));
        assert!(response["auditAnnotations"]["error"].as_str().unwrap().ends_with("broken"));
        assert!(registry.encode().contains("statuslint_rule_panics_total{rule=\"broken\"} 1"));
    }
}
