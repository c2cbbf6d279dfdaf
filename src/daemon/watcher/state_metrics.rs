//! The series for the true states of objects, and for problems.

use std::collections::{BTreeMap, HashMap};
use std::fmt;

use compact_str::{CompactString, ToCompactString};
use prometheus_client::collector::Collector;
use prometheus_client::encoding::{DescriptorEncoder, EncodeMetric};
use prometheus_client::metrics::MetricType;
use prometheus_client::metrics::gauge::ConstGauge;

use crate::daemon::shared::Shared;
use crate::derive::tree::assessment::Assessment;
use crate::model::kind::GroupKind;
use crate::model::state::State;
use crate::model::time::Time;
use crate::monitor::listing::Item;
use crate::monitor::problems::Choice;
use crate::snapshot::Id;

/// For each metric that has a namespace or a name among its labels.
pub(super) const MAX_SERIES: usize = 10_000;
/// Anything longer is no reason code.
const MAX_REASON_BYTES: usize = 64;

/// The values of the series, as of one sweep.
#[derive(Default)]
pub(super) struct States {
    objects: BTreeMap<Class, usize>,
    /// Sorted by id.
    problems: Vec<ProblemSeries>,
    /// `None` unless problems are asked for.
    omitted: Option<usize>,
}

/// The objects that are counted together.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Class {
    group: CompactString,
    kind: CompactString,
    namespace: Option<CompactString>,
    state: State,
}

struct ProblemSeries {
    id: Id,
    class: Class,
    name: CompactString,
    claimed: State,
    reason: CompactString,
    since: Time,
}

impl Class {
    fn of(assessment: &Assessment, has_namespace: bool) -> Self {
        let GroupKind { group, kind } = assessment.object.group_kind();
        let namespace = has_namespace.then(|| assessment.object.namespace.as_deref().unwrap_or_default().into());
        Self { group: group.into(), kind: kind.into(), namespace, state: assessment.state() }
    }

    fn labels(&self) -> Vec<(&'static str, CompactString)> {
        let mut labels = vec![("group", self.group.clone()), ("kind", self.kind.clone())];
        labels.extend(self.namespace.clone().map(|namespace| ("namespace", namespace)));
        labels
    }
}

impl States {
    /// Past the limit, further namespaces are counted under the empty name.
    pub fn count(&mut self, assessment: &Assessment, by_namespace: bool) {
        let mut class = Class::of(assessment, by_namespace);
        if by_namespace && self.objects.len() >= MAX_SERIES && !self.objects.contains_key(&class) {
            class.namespace = Some(CompactString::default());
        }
        *self.objects.entry(class).or_default() += 1;
    }

    /// Returns the problems that get a series, in the order for [`States::add_problem`]. They come worst first, and past
    /// the limit each namespace keeps its worst, so that none crowds out another.
    pub fn admit(&mut self, problems: Vec<Choice>) -> Vec<Id> {
        self.omitted = Some(problems.len().saturating_sub(MAX_SERIES));
        let mut taken: HashMap<CompactString, usize> = HashMap::new();
        let mut in_turn = Vec::new();
        for Choice { listed, namespace, .. } in problems {
            let place = taken.entry(namespace).or_default();
            in_turn.push((*place, listed));
            *place += 1;
        }
        in_turn.sort_by_key(|(place, _)| *place);
        let mut admitted = Vec::from_iter(in_turn.into_iter().take(MAX_SERIES).map(|(_, id)| id));
        admitted.sort_unstable();
        self.problems.reserve_exact(admitted.len());
        admitted
    }

    /// A problem is no younger than it was in `before`, and one that no timestamp dates begins when it is first seen.
    pub fn add_problem(&mut self, item: &Item, before: &Self, now: Time) {
        let (id, assessment) = (item.id(), &item.assessment);
        let known = before.problems.binary_search_by_key(&id, |series| series.id).map(|at| before.problems[at].since);
        self.problems.push(ProblemSeries {
            id,
            class: Class::of(assessment, true),
            name: assessment.object.name.as_str().into(),
            claimed: assessment.claimed,
            reason: if is_code(item.word()) { item.word().into() } else { assessment.state().to_compact_string() },
            since: assessment.since.into_iter().chain(known).fold(now, Time::min),
        });
    }
}

/// Whether it is a word such as `CrashLoopBackOff`. Operators also put sentences and addresses where a reason belongs.
fn is_code(word: &str) -> bool {
    (1..=MAX_REASON_BYTES).contains(&word.len()) && word.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// Encodes the last sweep at each scrape, so that a series goes when its object or problem does.
pub(super) struct StateCollector(pub Shared<States>);

impl fmt::Debug for StateCollector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("StateCollector")
    }
}

impl Collector for StateCollector {
    fn encode(&self, mut encoder: DescriptorEncoder<'_>) -> fmt::Result {
        let states = self.0.load_full();
        let mut family =
            encoder.encode_descriptor("objects", "Objects by their true state.", None, MetricType::Gauge)?;
        for (class, count) in &states.objects {
            let mut labels = class.labels();
            labels.push(("state", class.state.to_compact_string()));
            ConstGauge::new(*count as u64).encode(family.encode_family(&borrowed(&labels))?)?;
        }
        let Some(omitted) = states.omitted else { return Ok(()) };

        let help = "When each problem of `statuslint get --problems` began.";
        let mut family = encoder.encode_descriptor("problem_since_timestamp_seconds", help, None, MetricType::Gauge)?;
        for ProblemSeries { class, name, claimed, reason, since, .. } in &states.problems {
            let mut labels = class.labels();
            labels.extend([("name", name.clone()), ("state", class.state.to_compact_string())]);
            labels.extend([("claimed", claimed.to_compact_string()), ("reason", reason.clone())]);
            let seconds = since.since(std::time::UNIX_EPOCH.into()).as_secs();
            ConstGauge::new(seconds).encode(family.encode_family(&borrowed(&labels))?)?;
        }
        let help = "Problems that get no series, at the limit.";
        ConstGauge::new(omitted as u64).encode(encoder.encode_descriptor(
            "problems_omitted",
            help,
            None,
            MetricType::Gauge,
        )?)
    }
}

fn borrowed<'a>(labels: &'a [(&'static str, CompactString)]) -> Vec<(&'static str, &'a str)> {
    labels.iter().map(|(key, value)| (*key, value.as_str())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lint::linter::Linter;
    use crate::model::object::Object;
    use crate::monitor::problems::Sieve;
    use crate::snapshot::Snapshot;

    fn failed_pod(namespace: &str, name: usize) -> Item {
        let metadata = serde_json::json!({"namespace": namespace, "name": name.to_string()});
        let pod =
            serde_json::json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "status": {"phase": "Failed"}});
        static LINTER: std::sync::LazyLock<Linter> = std::sync::LazyLock::new(Linter::default);
        Item::among(&Object::from_resource(&pod).unwrap(), &Snapshot::default(), &LINTER, None)
    }

    #[test]
    fn series_are_bounded_and_one_namespace_does_not_crowd_out_another() {
        let mut states = States::default();
        for number in 0..MAX_SERIES + 5 {
            states.count(&failed_pod(&format!("team-{number}"), 0).assessment, true);
        }
        assert_eq!((states.objects.len(), states.objects.values().sum()), (MAX_SERIES + 1, MAX_SERIES + 5));

        let pods = (0..MAX_SERIES + 5).map(|number| failed_pod("a", number)).chain([failed_pod("z", 0)]);
        let mut sieve = Sieve::default();
        pods.for_each(|pod| sieve.add(&pod));
        let admitted = states.admit(sieve.choose(|_| None));
        assert_eq!((admitted.len(), states.omitted), (MAX_SERIES, Some(6)));
        assert!(admitted.contains(&failed_pod("z", 0).id()));
    }
}
