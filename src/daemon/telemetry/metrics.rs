//! The Prometheus registry. Labels come from bounded sets, and hold no free text.

use prometheus_client::collector::Collector;
use prometheus_client::encoding::{DescriptorEncoder, EncodeLabelSet, EncodeMetric, LabelSetEncoder, text};
use prometheus_client::metrics::counter::{ConstCounter, Counter};
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::info::Info;
use prometheus_client::registry::{self, Metric};
use tracing_appender::non_blocking::ErrorCounter;

use crate::lint::finding::Finding;
use crate::lint::linter::Linter;
use crate::model::header::group_of;

/// Counters by the value of one label, whose name is the first of the pair.
pub(crate) type Counters = Family<[(&'static str, &'static str); 1], Counter>;

pub(crate) fn count_outcome(counters: &Counters, outcome: &'static str) {
    counters.get_or_create(&[("outcome", outcome)]).inc();
}

pub(crate) fn count_rule_panic(counters: &Counters, rule: &'static str) {
    counters.get_or_create(&[("rule", rule)]).inc();
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct FindingLabels {
    rule: &'static str,
    class: &'static str,
    kind: String,
    /// Only in the watcher, with `--state-metrics`.
    pub namespace: Option<String>,
}

impl FindingLabels {
    pub fn of(finding: &Finding, linter: &Linter) -> Self {
        let kind = linter.kind_label(group_of(&finding.object.api_version), &finding.object.kind);
        Self { rule: finding.rule, class: finding.class.as_str(), kind: kind.to_owned(), namespace: None }
    }
}

impl EncodeLabelSet for FindingLabels {
    fn encode(&self, encoder: &mut LabelSetEncoder<'_>) -> std::fmt::Result {
        let mut labels = vec![("rule", self.rule), ("class", self.class), ("kind", &self.kind)];
        labels.extend(self.namespace.as_deref().map(|namespace| ("namespace", namespace)));
        labels.encode(encoder)
    }
}

pub(crate) struct Registry {
    all: registry::Registry,
    pub rule_panics: Counters,
}

impl Default for Registry {
    fn default() -> Self {
        let mut all = registry::Registry::with_prefix("statuslint");
        let rule_panics = Counters::default();
        all.register("build", "The running version", Info::new([("version", env!("CARGO_PKG_VERSION"))]));
        all.register("rule_panics", "Panics in a rule, each one a bug", rule_panics.clone());
        Self { all, rule_panics }
    }
}

impl Registry {
    pub fn add<M: Metric + Clone + Default>(&mut self, name: &str, help: &str) -> M {
        self.add_made(name, help, M::default())
    }

    pub fn add_made<M: Metric + Clone>(&mut self, name: &str, help: &str, metric: M) -> M {
        self.all.register(name, help, metric.clone());
        metric
    }

    pub fn add_collector(&mut self, collector: impl Collector) {
        self.all.register_collector(Box::new(collector));
    }

    pub fn encode(&self) -> String {
        let mut page = String::new();
        text::encode(&mut page, &self.all).expect("writing to a String cannot fail");
        page
    }
}

#[derive(Debug)]
pub(super) struct DroppedLogs(pub ErrorCounter);

impl Collector for DroppedLogs {
    fn encode(&self, mut encoder: DescriptorEncoder<'_>) -> std::fmt::Result {
        let counter = ConstCounter::new(self.0.dropped_lines() as u64);
        let help = "Log lines dropped because stderr could not keep up.";
        counter.encode(encoder.encode_descriptor("log_lines_dropped", help, None, counter.metric_type())?)
    }
}
