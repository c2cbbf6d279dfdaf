//! Prometheus metrics. Every label comes from a bounded set, never from an object.

use std::time::Duration;

use prometheus_client::collector::Collector;
use prometheus_client::encoding::{DescriptorEncoder, EncodeLabelSet, EncodeMetric, text};
use prometheus_client::metrics::counter::{ConstCounter, Counter};
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::metrics::info::Info;
use prometheus_client::registry::{Metric, Registry};
use tracing_appender::non_blocking::ErrorCounter;

use crate::admission::{Outcome, Verdict};

const SECONDS: [f64; 10] = [0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.05, 0.25, 1.0];

#[derive(Clone, Debug, PartialEq, Eq, Hash, EncodeLabelSet)]
struct ReviewLabels {
    kind: String,
    outcome: &'static str,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, EncodeLabelSet)]
struct FindingLabels {
    rule: &'static str,
    class: &'static str,
    kind: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, EncodeLabelSet)]
struct RuleLabels {
    rule: &'static str,
}

pub(super) struct Metrics {
    registry: Registry,
    reviews: Family<ReviewLabels, Counter>,
    findings: Family<FindingLabels, Counter>,
    rule_panics: Family<RuleLabels, Counter>,
    bad_requests: Counter,
    duration: Histogram,
}

fn registered<M: Metric + Clone>(registry: &mut Registry, name: &str, help: &str, metric: M) -> M {
    registry.register(format!("statuslint_{name}"), help, metric.clone());
    metric
}

impl Metrics {
    pub fn new(dropped_logs: Option<ErrorCounter>) -> Self {
        let mut registry = Registry::default();
        registry.register(
            "statuslint_build",
            "The running version",
            Info::new([("version", env!("CARGO_PKG_VERSION"))]),
        );
        if let Some(counter) = dropped_logs {
            registry.register_collector(Box::new(DroppedLogs(counter)));
        }
        let r = &mut registry;
        Self {
            reviews: registered(r, "reviews", "Reviews answered", Family::default()),
            findings: registered(r, "findings", "Confirmed findings in reviews", Family::default()),
            rule_panics: registered(r, "rule_panics", "Panics in a rule, each one a bug", Family::default()),
            bad_requests: registered(r, "bad_requests", "Bodies without a readable uid", Counter::default()),
            duration: registered(
                r,
                "review_duration_seconds",
                "Time from a whole body to its response",
                Histogram::new(SECONDS),
            ),
            registry,
        }
    }

    pub fn record(&self, verdict: &Verdict, took: Duration) {
        let outcome = match &verdict.outcome {
            Outcome::Judged(judgement) if judgement.refusals().next().is_some() => "denied",
            Outcome::Judged(_) => "judged",
            Outcome::Skipped => "skipped",
            Outcome::UnknownKind => "unknown_kind",
            Outcome::Unreadable(_) => "unreadable",
            Outcome::Shed(_) => "shed",
            Outcome::Panicked => "panicked",
        };
        self.reviews.get_or_create(&ReviewLabels { kind: verdict.kind.clone(), outcome }).inc();
        self.duration.observe(took.as_secs_f64());
        let Outcome::Judged(judgement) = &verdict.outcome else { return };
        for finding in &judgement.report.findings {
            let labels =
                FindingLabels { rule: finding.rule, class: finding.class.as_str(), kind: verdict.kind.clone() };
            self.findings.get_or_create(&labels).inc();
        }
        for &rule in &judgement.report.failed_rules {
            self.rule_panics.get_or_create(&RuleLabels { rule }).inc();
        }
    }

    pub fn record_bad_request(&self) {
        self.bad_requests.inc();
    }

    pub fn encode(&self) -> String {
        let mut page = String::new();
        text::encode(&mut page, &self.registry).expect("writing to a String cannot fail");
        page
    }
}

#[derive(Debug)]
struct DroppedLogs(ErrorCounter);

impl Collector for DroppedLogs {
    fn encode(&self, mut encoder: DescriptorEncoder<'_>) -> std::fmt::Result {
        let counter = ConstCounter::new(self.0.dropped_lines() as u64);
        let help = "Log lines dropped because stderr could not keep up.";
        counter.encode(encoder.encode_descriptor("statuslint_log_lines_dropped", help, None, counter.metric_type())?)
    }
}
