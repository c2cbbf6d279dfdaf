//! A custom resource's counters against what it owns. What it counts is unknown, so a counter stands if any unit that
//! fits its total bears it out.

use std::ops::RangeInclusive;
use std::time::Duration;

use super::outcomes::RUNNING_OVER_ENDED;
use super::progress::NEVER_WRITTEN;
use super::readiness::{READY_OVER_UNREADY, UNREADY_OVER_READY, settled_since};
use crate::derive::custom::counts::Count;
use crate::derive::custom::parsed::ParsedStatus;
use crate::derive::tree::assessment::{Assessment, DependentRole};
use crate::derive::tree::custom::has_lost_its_workloads;
use crate::derive::tree::replica_groups;
use crate::lint::finding::Class;
use crate::lint::rule::{Check, Hit, Rule, Tree};
use crate::lint::rules::counters::{NEGATIVE, ORDER};
use crate::lint::rules::custom::fields;
use crate::mapping::vocabulary;
use crate::model::kind::Kind;
use crate::model::state::State;

pub(crate) static UNSUPPORTED: Rule = rule! {
    id: "count-unsupported-by-dependents",
    class: Class::Misleading,
    kinds: &[Kind::Custom],
    // Many operators poll once a minute.
    grace: Some(Duration::from_secs(2 * 60)),
    explained_by: &[
        &NEGATIVE,
        &ORDER,
        &READY_OVER_UNREADY,
        &UNREADY_OVER_READY,
        &RUNNING_OVER_ENDED,
        &NEVER_WRITTEN,
        &fields::DISAGREE,
    ],
    check: Check::Tree(|tree| tree.read(unsupported)),
    means: "A custom resource has long counted more or fewer replicas, or finished Jobs, than what it owns bears \
            out.",
    matters: "Autoscalers, rollout checks and dashboards act on capacity or progress that is not there.",
    causes: "An operator that does not watch what it owns, or that stops counting once it is done.",
    action: "Count afresh on every reconcile, and reconcile whenever a dependent changes.",
    silent: "A count that fits any one workload, their sum, the pods, or the custom resources of one kind; a low \
             count that a condition explains; a paused object, or one that is behind its spec.",
    upstream: "calculateStatus in pkg/controller/deployment/sync.go sums the ReplicaSets on every pass, and \
               operators follow it.",
    links: &[k8s!("pkg/controller/deployment/sync.go")],
};

fn unsupported(parsed: &ParsedStatus<'_>, tree: &Tree<'_>) -> Vec<Hit> {
    if !parsed.is_in_force() || !parsed.needs_dependents() || tree.dependents.has_unknown() {
        return Vec::new();
    }
    if parsed.counts.serving().is_some_and(|serving| counts_something_else(serving, parsed)) {
        return Vec::new();
    }
    if let Some(serving) =
        parsed.counts.serving().filter(|it| it.value > 0 && has_lost_its_workloads(parsed, tree.dependents))
    {
        return vec![miscount(serving, 0, "it has no pods").since_known(None)];
    }
    let dependents = tree.assessed_dependents();
    let hits = replica_counts(parsed, dependents, tree.dependents.is_complete(Kind::Pod))
        .into_iter()
        .chain(task_counts(parsed, dependents))
        .chain(component_counts(parsed, dependents));
    hits.map(|hit| hit.since_both(settled_since(dependents), tree.cx.object)).collect()
}

/// Whether its name gives a unit that need not be a pod, as `componentsReady` does.
fn counts_something_else(count: &Count, parsed: &ParsedStatus<'_>) -> bool {
    let has_unit = vocabulary::words(count.name()).len() > 1;
    let is_mapped = parsed.schema.mapping.is_some_and(|mapping| mapping.counters.is_some());
    has_unit && !is_mapped && !vocabulary::names_workloads(count.name())
}

fn miscount(count: &Count, derived: i64, why: impl std::fmt::Display) -> Hit {
    Hit::should_be(count.name(), &count.path, count.value, derived, why)
}

/// One way to count the dependents.
struct Unit {
    /// `StatefulSet db`, or `its pods`.
    name: String,
    /// From the smaller to the larger of how many are wanted and how many exist.
    total: RangeInclusive<i64>,
    /// From available to ready.
    serving: RangeInclusive<i64>,
    updated: Option<i64>,
    /// False for loose pods and resources, of which a file may hold only some.
    is_whole: bool,
}

fn count(dependents: &[&Assessment], holds: impl Fn(&Assessment) -> bool) -> i64 {
    dependents.iter().filter(|it| holds(it)).count().try_into().unwrap_or(i64::MAX)
}

/// Workloads by their own counters, which is what an operator reads.
fn sum_of(name: String, workloads: &[&Assessment]) -> Unit {
    let sum = |read: fn(&crate::derive::replicas::Replicas) -> i32| {
        workloads.iter().filter_map(|it| it.derived.replicas.as_ref()).map(|it| i64::from(read(it))).sum::<i64>()
    };
    let (desired, created) = (sum(|it| it.desired), sum(|it| it.created));
    let has_revisions = workloads.iter().any(|it| it.facts.role == DependentRole::Revision);
    let truly_ready = workloads.iter().map(|it| it.facts.ready).sum::<i64>();
    Unit {
        name,
        total: desired.min(created)..=desired.max(created),
        serving: sum(|it| it.available).min(truly_ready)..=sum(|it| it.ready),
        updated: (!has_revisions).then(|| sum(|it| it.updated)),
        is_whole: true,
    }
}

/// Each as one replica.
fn one_each(name: String, members: &[&Assessment], is_whole: bool) -> Unit {
    let is_going = |it: &Assessment| it.state() == State::Terminating;
    let is_sound = |it: &Assessment| it.state() == State::Ready && !it.facts.is_degraded;
    let may_count = |it: &Assessment| {
        it.state() == State::Ready || it.claimed == State::Ready || it.facts.ready > 0 || is_going(it)
    };
    Unit {
        name,
        total: count(members, |it| !is_going(it) && !it.has_ended())..=count(members, |_| true),
        serving: count(members, is_sound)..=count(members, may_count),
        updated: None,
        is_whole,
    }
}

fn units(dependents: &[Assessment], has_all_pods: bool) -> Vec<Unit> {
    let with = |holds: fn(&Assessment) -> bool| Vec::from_iter(dependents.iter().filter(|it| holds(it)));
    let workloads = with(|it| it.derived.replicas.is_some() && it.facts.role != DependentRole::RunOnce);
    let mut units = Vec::new();
    if workloads.len() > 1 {
        units.push(sum_of("its workloads".to_owned(), &workloads));
        for same_kind in workloads.chunk_by(|a, b| a.object.group_kind() == b.object.group_kind()) {
            let name = format!("its {}s", same_kind[0].object.kind);
            units.push(sum_of(name.clone(), same_kind));
            units
                .extend((same_kind[0].facts.role != DependentRole::Revision).then(|| one_each(name, same_kind, false)));
        }
    }
    units.extend(workloads.iter().map(|it| sum_of(it.mention(), &[it])));
    for pods in [with(|it| it.facts.role == DependentRole::LongRunningPod), with(|it| it.object.is(Kind::Pod))] {
        units.extend((!pods.is_empty()).then(|| one_each("its pods".to_owned(), &pods, has_all_pods)));
    }
    for same_kind in with(|it| it.facts.role == DependentRole::CustomResource)
        .chunk_by(|a, b| a.object.group_kind() == b.object.group_kind())
    {
        units.push(one_each(format!("its {}s", same_kind[0].object.kind), same_kind, false));
    }
    units
}

fn replica_counts(parsed: &ParsedStatus<'_>, dependents: &[Assessment], has_all_pods: bool) -> Option<Hit> {
    let (counts, units) = (&parsed.counts, units(dependents, has_all_pods));
    let size = counts.total.as_ref().or(counts.desired.as_ref());
    let fitting: Vec<_> =
        units.iter().filter(|unit| size.is_some_and(|size| unit.total.contains(&size.value))).collect();
    // `readyWorkerReplicas` counts some of the pods, and which cannot be told.
    let is_partial = counts.serving().is_some_and(|it| vocabulary::words(it.name()).len() > 2)
        && parsed.schema.mapping.is_none_or(|it| it.counters.is_none());
    let Some(first) = fitting.first().filter(|_| !is_partial) else { return without_unit(parsed, &units, is_partial) };

    // An operator may ask more of a replica than its pod's readiness, and then says so.
    let has_own_reason = parsed
        .deciding()
        .is_some_and(|it| !it.meaning.is_good() && !vocabulary::blames_workloads(&it.reason, &parsed.custom.kind));
    // Some kinds call a pod available as soon as it runs.
    let available =
        counts.available.as_ref().filter(|it| counts.ready.as_ref().is_none_or(|ready| it.value <= ready.value));
    for counter in counts.ready.iter().chain(available) {
        let is_borne_out = |unit: &&Unit| {
            unit.serving.contains(&counter.value) || (has_own_reason && counter.value < *unit.serving.start())
        };
        // With minReadySeconds in its spec, available can only mean what it does for a workload.
        let is_strict =
            counter.name() == "availableReplicas" && parsed.custom.spec["minReadySeconds"].as_i64() > Some(0);
        if is_strict && fitting.iter().all(|unit| unit.is_whole && counter.value > *unit.serving.start()) {
            let available = *first.serving.start();
            let why = format_args!("{available} have been ready for spec.minReadySeconds in {}", first.name);
            return Some(miscount(counter, available, why));
        }
        if !fitting.iter().any(is_borne_out) {
            let ready = *first.serving.end();
            let derived = counter.value.clamp(*first.serving.start().min(&ready), ready);
            return Some(miscount(
                counter,
                derived,
                format_args!("{ready} of {} are ready in {}", first.total.end(), first.name),
            ));
        }
    }
    let (counter, updated) = (counts.updated.as_ref()?, first.updated?);
    let is_borne_out = fitting.iter().any(|unit| unit.updated.is_none_or(|updated| updated == counter.value));
    (!is_borne_out && !has_own_reason)
        .then(|| miscount(counter, updated, format_args!("{updated} are updated in {}", first.name)))
}

/// What can be said when no unit fits the total, or there is none.
fn without_unit(parsed: &ParsedStatus<'_>, units: &[Unit], is_partial: bool) -> Option<Hit> {
    let largest =
        units.iter().max_by_key(|unit| unit.total.end()).filter(|_| units.iter().all(|unit| unit.is_whole))?;
    let is_only_one = units.iter().all(|unit| unit.total == largest.total);
    if let Some(total) = parsed.counts.total.as_ref().filter(|it| is_only_one && !is_partial && it.name() == "replicas")
    {
        let exists = *largest.total.end();
        // It may count groups of pods.
        let counts_groups = total.value > 0
            && exists % total.value == 0
            && parsed.counts.desired.as_ref().is_some_and(|it| it.value == total.value);
        return (!counts_groups)
            .then(|| miscount(total, exists, format_args!("there are {exists} in {}", largest.name)));
    }
    let serving = parsed.counts.ready.as_ref()?;
    let most = *largest.serving.end();
    let are_all_ready = units.iter().all(|unit| unit.serving.start() == unit.total.end()) && most > 0;
    let is_forgotten = serving.value == 0 && are_all_ready && is_only_one && !is_partial;
    (serving.value > most && is_only_one || is_forgotten)
        .then(|| miscount(serving, most, format_args!("{most} are ready in {}", largest.name)))
}

/// The counter of a component that names its workload, as in `agent: {daemonSetName: agent, ready: 4}`.
fn component_counts(parsed: &ParsedStatus<'_>, dependents: &[Assessment]) -> Option<Hit> {
    let fields = parsed.custom.status.as_object()?.iter().map(|(key, fields)| (format!("status.{key}"), fields));
    let mut components = fields.chain(parsed.parts.iter().map(|part| (part.path.clone(), part.fields)));
    components.find_map(|(path, fields)| {
        let key = ["readyReplicas", "ready", "numberReady"].into_iter().find(|key| fields[key].is_i64())?;
        let counter = Count { path: format!("{path}.{key}"), value: fields[key].as_i64()? };
        let is_name_key = |key: &str| key == "name" || (key.ends_with("Name") && vocabulary::names_workloads(key));
        let name = fields.as_object()?.iter().find(|(key, _)| is_name_key(key))?.1.as_str()?;
        let workload =
            dependents.iter().find(|it| it.facts.role == DependentRole::Workload && it.object.name == name)?;
        let serving = sum_of(workload.mention(), &[workload]).serving;
        let why = format!("{} are ready in {}", serving.end(), workload.mention());
        (!serving.contains(&counter.value)).then(|| miscount(&counter, *serving.end(), why))
    })
}

/// Counters of Jobs or pods that run once, directly in the status or summed over one list of parts.
fn task_counts(parsed: &ParsedStatus<'_>, dependents: &[Assessment]) -> Option<Hit> {
    let tasks = replica_groups::tasks(dependents);
    let is_one_off = parsed.runs_to_completion
        || parsed.outcome().is_some()
        || parsed.deciding().is_some_and(|statement| statement.state == State::Succeeded);
    if tasks.is_empty() || !is_one_off {
        return None;
    }
    let counter = |key: &str| {
        if let Some(value) = parsed.custom.status[key].as_i64() {
            return Some((Count { path: format!("status.{key}"), value }, value));
        }
        let counting = || parsed.parts.iter().filter(|part| part.fields[key].is_i64());
        let first = counting().max_by_key(|part| part.count(key))?;
        let sum =
            counting().filter(|part| part.list == first.list).map(|part| part.count(key)).fold(0, i64::saturating_add);
        Some((Count { path: format!("{}.{key}", first.path), value: first.count(key) }, sum))
    };
    let have_all_ended = dependents.iter().all(|it| it.has_ended() || it.facts.role == DependentRole::None);
    if let Some((live, _)) =
        ["active", "running", "ready"].into_iter().filter_map(counter).find(|(_, sum)| *sum > 0 && have_all_ended)
    {
        return Some(miscount(&live, 0, "all its Jobs and pods have ended"));
    }
    // A Job that only submits the work can succeed although the work fails.
    let has_failed = parsed.deciding().is_some_and(|statement| statement.state == State::Failed);
    let (succeeded, sum) = counter("succeeded").filter(|_| !has_failed)?;
    let least = count(&tasks, |task| task.state() == State::Succeeded);
    (sum < least).then(|| {
        miscount(&succeeded, succeeded.value + least - sum, format_args!("{least} of its Jobs and pods have succeeded"))
    })
}
