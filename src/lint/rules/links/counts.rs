//! A status's counters against the pods that its selector selects.

use std::time::Duration;

use crate::derive::custom::parsed::ParsedStatus;
use crate::derive::recount::readiness_since;
use crate::lint::finding::Class;
use crate::lint::rule::{Check, Hit, Rule, Tree};
use crate::lint::rules::counters::{NEGATIVE, ORDER};
use crate::mapping::MappedPath;
use crate::model::condition::Truth;
use crate::model::kind::Kind;
use crate::model::object::{Object, View};
use crate::model::pod::{Pod, READY};
use crate::snapshot::Lead;
use crate::text::display::counted;

pub(crate) static DISAGREES_WITH_SELECTED: Rule = rule! {
    id: "count-disagrees-with-selected",
    class: Class::Misleading,
    kinds: &[Kind::Custom],
    // A disruption budget leaves out a pod that it has let go for two minutes.
    grace: Some(Duration::from_secs(5 * 60)),
    explained_by: &[&NEGATIVE, &ORDER],
    check: Check::Tree(|tree| tree.read(disagrees)),
    means: "A counter of pods is not borne out by the pods that the object's selector selects.",
    matters: "A disruption budget then blocks a drain or lets too many pods go, and dashboards show the wrong number.",
    causes: "A controller that is down, or does not watch the readiness of the pods that it selects.",
    action: "Check that the controller runs. In the controller, count afresh whenever a selected pod changes.",
    silent: "Links whose mapping has no `counts`; selected pods that the object says it does not count; a counter \
             above the pods at hand, unless all pods are.",
    upstream: "countHealthyPods in pkg/controller/disruption/disruption.go counts the selected pods that are ready.",
    links: &[k8s!("pkg/controller/disruption/disruption.go")],
};

fn disagrees(parsed: &ParsedStatus<'_>, tree: &Tree<'_>) -> Option<Hit> {
    if !parsed.is_in_force() || parsed.is_unreported() || tree.dependents.may_run_elsewhere() {
        return None;
    }
    tree.dependents.leads().iter().find_map(|lead| recount(lead, parsed, tree.cx.object))
}

fn recount(lead: &Lead<'_>, parsed: &ParsedStatus<'_>, object: &Object) -> Option<Hit> {
    let counts = lead.row()?.counts.as_ref()?;
    let targets = lead.targets();
    let pods = Vec::from_iter(targets.found.iter().filter_map(Pod::of).filter(|pod| !pod.phase().is_terminal()));
    let count =
        |holds: &dyn Fn(&Pod) -> bool| i64::try_from(pods.iter().filter(|pod| holds(pod)).count()).unwrap_or(i64::MAX);
    let is_ready = |pod: &Pod| pod.conditions.status(READY) == Truth::True;
    // Go leaves a zero out.
    let read = |path: &MappedPath| parsed.custom.get(path).map_or(Some(0), |value| value.as_i64());
    let hit = |path: &MappedPath, reported: i64, derived: i64, why: String| {
        Hit::should_be(path.name(), &**path, reported, derived, why).resting_on([&**path])
    };

    let selected = count(&|_| true);
    let all = counts.all.as_ref().and_then(|path| Some((path, read(path)?)));
    if let Some((path, reported)) = all.filter(|(_, reported)| *reported > selected && targets.is_complete) {
        // A pod that is gone leaves no timestamp.
        return Some(
            hit(path, reported, selected, format!("it selects {}", counted(selected, "pod"))).since_known(None),
        );
    }
    let path = counts.ready.as_ref()?;
    let reported = read(path)?;
    // Those that it does not count may be the ready ones, and a pod that is going may be counted either way.
    let uncounted = all.map_or(0, |(_, reported)| (selected - reported).max(0));
    let least = count(&|pod| is_ready(pod) && !pod.is_deleting()) - uncounted;
    let most = count(&is_ready);
    let derived = match reported {
        _ if reported < least => least,
        _ if reported > most && targets.is_complete => most,
        _ => return None,
    };
    let since = targets.found.iter().filter_map(readiness_since).max().filter(|_| reported <= selected);
    let why = format!("{most} of the {} that it selects are ready", counted(selected, "pod"));
    Some(hit(path, reported, derived, why).since_both(since, object))
}
