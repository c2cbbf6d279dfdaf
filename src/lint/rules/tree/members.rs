//! The members that a status names, against the pods of those names and against its own counter.

use std::time::Duration;

use super::custom_counts;
use super::readiness::READY_OVER_UNREADY;
use crate::derive::custom::parsed::ParsedStatus;
use crate::derive::tree::assessment::Assessment;
use crate::lint::finding::Class;
use crate::lint::rule::{Check, Hit, Rule, Tree};
use crate::lint::rules::claims;
use crate::lint::rules::custom::fields;
use crate::mapping::conventions::name_lists;
use crate::mapping::vocabulary::{self, Meaning};
use crate::model::kind::Kind;
use crate::model::state::State;
use crate::text::display::counted;

/// The last words of the fields that name the member which leads the others.
const LEADERS: [&str; 3] = ["primary", "leader", "master"];

pub(crate) static DISAGREES_WITH_POD: Rule = rule! {
    id: "member-disagrees-with-pod",
    class: Class::Misleading,
    kinds: &[Kind::Custom],
    // A member that restarts is often given a few minutes before it is replaced.
    grace: Some(Duration::from_secs(5 * 60)),
    explained_by: &[
        &claims::UNSUPPORTED,
        &claims::EXPECTATION_UNMET,
        &fields::DISAGREE,
        &READY_OVER_UNREADY,
        &custom_counts::UNSUPPORTED,
    ],
    check: Check::Tree(|tree| tree.read(disagrees)),
    means: "A status has long named a member as working or leading whose pod is broken or gone, or lists more or fewer \
            ready members than it counts.",
    matters: "Clients are sent to a member that cannot answer, and a lost replica goes unnoticed.",
    causes: "An operator that adds members to a list and never takes them off, or does not watch its pods.",
    action: "Build the list and its counter together from the pods, on every reconcile.",
    silent: "Names that are not those of its pods; a pod that is merely unready, as a standby may be; a paused object, \
             or one that is behind its spec.",
    upstream: "podToEndpoint in staging/src/k8s.io/endpointslice/utils.go reads each pod's readiness afresh.",
    links: &[k8s!("staging/src/k8s.io/endpointslice/utils.go")],
};

/// A name that the status gives as that of a working member.
struct Member<'a> {
    name: &'a str,
    path: String,
    /// What the status calls it, such as `ready` or `primary`.
    called: &'a str,
}

fn disagrees(parsed: &ParsedStatus<'_>, tree: &Tree<'_>) -> Option<Hit> {
    if !parsed.is_in_force() || !parsed.needs_dependents() || parsed.runs_to_completion || parsed.is_emptied() {
        return None;
    }
    let members = working_members(parsed);
    if members.is_empty() || tree.dependents.has_unknown() {
        return None;
    }
    let pods = Vec::from_iter(tree.assessment().all().into_iter().filter(|it| it.object.is(Kind::Pod)));
    members.iter().find_map(|member| belied(member, &pods, tree)).or_else(|| miscounted(parsed, &pods))
}

fn says_working(text: &str) -> bool {
    matches!(vocabulary::meaning(text), Some(Meaning::Healthy | Meaning::Running))
        || text.eq_ignore_ascii_case("active")
}

/// The lists of the names of working members, each with its path and key.
fn working_lists<'a>(parsed: &ParsedStatus<'a>) -> Vec<(String, &'a str, Vec<&'a str>)> {
    let mut lists = Vec::new();
    for (field, value) in parsed.custom.status.as_object().into_iter().flatten() {
        for (key, names) in name_lists(field, value).into_iter().filter(|(key, _)| says_working(key)) {
            let path = if value.is_array() { format!("status.{field}") } else { format!("status.{field}.{key}") };
            lists.push((path, key, names.iter().filter_map(|name| name.as_str()).collect()));
        }
    }
    lists
}

fn working_members<'a>(parsed: &'a ParsedStatus<'_>) -> Vec<Member<'a>> {
    let mut members = Vec::new();
    for part in &parsed.parts {
        let Some(statement) = part.statement.as_ref().filter(|it| it.is_healthy() || says_working(&it.value)) else {
            continue;
        };
        let named =
            ["podName", "pod"].iter().find_map(|key| part.fields[key].as_str()).or(part.key.map(|(_, name)| name));
        // An entry of a map is named by its key.
        let name = named.or(part.path.rsplit('.').next()).unwrap_or_default();
        members.push(Member { name, path: statement.path.clone(), called: &statement.value });
    }
    for (path, called, names) in working_lists(parsed) {
        members.extend(names.into_iter().map(|name| Member { name, path: path.clone(), called }));
    }
    let is_in_service = parsed.deciding().is_some_and(|statement| statement.state == State::Ready);
    for (key, value) in parsed.custom.status.as_object().into_iter().flatten().filter(|_| is_in_service) {
        let words = vocabulary::words(key);
        let names_leader = words.iter().any(|word| LEADERS.contains(&word.as_str()))
            && words.iter().all(|word| {
                LEADERS.contains(&word.as_str()) || ["current", "pod", "name", "node"].contains(&word.as_str())
            });
        if let Some(name) = value.as_str().filter(|_| names_leader) {
            members.push(Member { name, path: format!("status.{key}"), called: key });
        }
    }
    members
}

fn belied(member: &Member<'_>, pods: &[&Assessment], tree: &Tree<'_>) -> Option<Hit> {
    let Member { name, path, called } = member;
    let hit = |why: &str| {
        let derived = format!("not {called}");
        let message = format!("member {name} is called {called} but should not be: its pod {why}");
        Hit::new(path, called, derived, message).resting_on([path])
    };
    match pods.iter().find(|pod| pod.object.name == *name) {
        Some(pod) => {
            let cause = pod.as_cause();
            let is_broken = cause.is_obstacle() && matches!(pod.state(), State::NotReady | State::Failed);
            is_broken.then(|| hit("is not ready").since_known(pod.since).caused_by(Some(cause)))
        }
        None => {
            let stem = |name: &'_ str| name.rsplit_once('-').map(|(stem, _)| stem.to_owned());
            let is_named_like_pod = stem(name).is_some() && pods.iter().any(|pod| stem(&pod.object.name) == stem(name));
            // The pod that has gone leaves no time, and its workload's status has changed since.
            let since = super::readiness::settled_since(tree.assessed_dependents());
            (is_named_like_pod && lacks_no_pod(pods, tree)).then(|| hit("is gone").since_both(since, tree.cx.object))
        }
    }
}

/// Whether all its pods are at hand: they were listed, or they are as many as its workloads have made.
fn lacks_no_pod(pods: &[&Assessment], tree: &Tree<'_>) -> bool {
    let workloads = tree.assessed_dependents().iter().filter_map(|it| it.derived.replicas.as_ref());
    let created: i64 = workloads.map(|replicas| i64::from(replicas.created)).sum();
    tree.dependents.is_complete(Kind::Pod) || usize::try_from(created) == Ok(pods.len())
}

/// A list of ready pods against the counter of them.
fn miscounted(parsed: &ParsedStatus<'_>, pods: &[&Assessment]) -> Option<Hit> {
    let counter = parsed.counts.ready.as_ref()?;
    let [(path, _, names)] = &working_lists(parsed)[..] else { return None };
    let ready = pods.iter().filter(|pod| pod.state() == State::Ready).count();
    let are_pods = names.iter().any(|name| pods.iter().any(|pod| pod.object.name == *name));
    // Where the pods bear the counter out, it is the list that is wrong.
    (are_pods && usize::try_from(counter.value) == Ok(ready) && names.len() != ready).then(|| {
        let name = path.trim_start_matches("status.");
        let why = format_args!("that is {}", counter.name());
        Hit::should_be(name, path, counted(names.len(), "name"), counted(ready, "name"), why)
            .resting_on([path, &counter.path])
    })
}
