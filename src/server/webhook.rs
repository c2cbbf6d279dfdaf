//! Answers a review, whatever is wrong with it, and records what happened.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, PoisonError, RwLock};
use std::time::{Instant, SystemTime};

use tracing_appender::non_blocking::ErrorCounter;

use super::logs;
use super::metrics::Metrics;
use crate::admission::{self, Identity, Outcome, Verdict};
use crate::engine::Linter;
use crate::model::time::Time;
use crate::syntax::text::clipped;
use crate::version::KubeVersion;

pub(crate) struct Webhook {
    linter: RwLock<Arc<Linter>>,
    /// Stands in for the clock.
    now: Option<Time>,
    pub(super) metrics: Metrics,
}

impl Webhook {
    pub fn new(linter: Linter, now: Option<Time>, dropped_logs: Option<ErrorCounter>) -> Self {
        Self { linter: RwLock::new(Arc::new(linter)), now, metrics: Metrics::new(dropped_logs) }
    }

    pub fn set_kube_version(&self, version: KubeVersion) {
        let updated = Arc::new(Linter::clone(&self.linter()).with_kube_version(version));
        *self.linter.write().unwrap_or_else(PoisonError::into_inner) = updated;
    }

    fn linter(&self) -> Arc<Linter> {
        self.linter.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// The response to `body`, or a complaint if it has no readable uid. `cut` says why the body is not whole.
    pub(super) fn answer(&self, body: &[u8], cut: Option<&'static str>) -> Result<String, String> {
        let started = Instant::now();
        let unjudged = |outcome, why: &str| {
            let verdict = Verdict::unjudged(Identity::salvage(body).ok_or(why)?, outcome);
            Ok::<_, String>((verdict.response(), verdict))
        };
        let judge = || {
            let now = self.now.unwrap_or_else(|| SystemTime::now().into());
            let verdict = admission::review(&self.linter(), &String::from_utf8_lossy(body), Some(now));
            verdict.map(|verdict| (verdict.response(), verdict)).map_err(|error| error.to_string())
        };
        let answered = match cut {
            Some(why) => unjudged(Outcome::Shed(why), why),
            None => catch_unwind(AssertUnwindSafe(judge))
                .unwrap_or_else(|_| unjudged(Outcome::Panicked, "statuslint panicked")),
        };
        match answered {
            Ok((response, verdict)) => {
                logs::verdict(&verdict);
                self.metrics.record(&verdict, started.elapsed());
                Ok(response)
            }
            Err(why) => {
                let why = clipped(&why, 256);
                tracing::warn!(error = why, "refused a body that is not an AdmissionReview with a uid");
                self.metrics.record_bad_request();
                Err(format!("not an AdmissionReview with a uid: {why}"))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::model::kind::Kind;
    use crate::rule::Rule;
    use crate::rules::pod::phase::INVALID;

    static BROKEN: Rule = Rule { id: "broken", kinds: &[Kind::Pod], check: |_| panic!("on purpose"), ..Rule::BASE };
    static RULES: [&Rule; 2] = [&BROKEN, &INVALID];

    #[test]
    fn a_panicking_rule_is_counted_and_spares_the_write_and_the_other_rules() {
        let mut linter = Linter::default();
        linter.rules = &RULES;
        let webhook = Webhook::new(linter, None, None);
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
        assert!(webhook.metrics.encode().contains("statuslint_rule_panics_total{rule=\"broken\"} 1"));
    }
}
