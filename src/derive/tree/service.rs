//! A Service, given the pods that it selects. Its own status says nothing of them.

use std::collections::BTreeSet;

use super::assessment::{Assessment, Cause};
use super::overrule;
use crate::derive::reason::Reason;
use crate::model::custom::Custom;
use crate::model::endpoints::Endpoints;
use crate::model::kind::{GroupKind, Kind};
use crate::model::link::{Relation, Selection, Target};
use crate::model::object::{Object, View};
use crate::model::pod::{Phase, Pod};
use crate::model::selector::Selector;
use crate::model::state::State;
use crate::snapshot::{Dependents, Id, Snapshot, Targets};
use crate::text::display::counted;

/// How many sets of labels are compared with a selector that matches none.
const MAX_SAMPLES: usize = 500;
/// Labels that are less alike than this, from 0 to 1, are no misspelling of each other.
const MIN_LIKENESS: f64 = 0.3;

/// What a Service's selector leads to.
struct Backends<'a> {
    service: &'a Custom,
    selection: &'a Selection<'a>,
    pods: &'a Targets,
    /// How many endpoints of its slices are ready, if any slice is at hand.
    ready_endpoints: Option<usize>,
    dependents: &'a Dependents<'a>,
}

pub(super) fn weigh(assessment: &mut Assessment, service: &Custom, dependents: &Dependents<'_>) {
    let Some((selection, pods)) = selected(dependents, Kind::Pod.group_kind()) else { return };
    if service.is_deleting() || service.spec["type"] == "ExternalName" {
        return;
    }
    let slices = selected(dependents, Kind::EndpointSlice.group_kind()).map_or(&[][..], |(_, slices)| &slices.found);
    let entries = slices.iter().filter_map(Endpoints::of).flat_map(|slice| &slice.entries);
    let ready_endpoints = (!slices.is_empty()).then(|| entries.filter(|entry| entry.is_ready).count());
    let backends = Backends { service, selection, pods, ready_endpoints, dependents };

    let related = assessment.related.clone();
    let live = Vec::from_iter(related.iter().filter(|it| it.object.is(Kind::Pod) && is_live(it)));
    let serving = backends.serving(&live);
    let has_unseen_pods = !pods.is_complete || dependents.may_run_elsewhere();
    let trusts_endpoints = has_unseen_pods || backends.publishes_unready_pods();
    if !serving.is_empty() {
        backends.weigh_serving(assessment, &serving, live.len());
    } else if let Some(ready) = ready_endpoints.filter(|ready| *ready > 0 && trusts_endpoints) {
        assessment.facts.ready = ready.try_into().unwrap_or(i64::MAX);
        confirm(assessment, "Serving", format!("it has {}", counted(ready, "ready endpoint")));
    } else if let Some(cause) = Cause::among(live.iter().copied()) {
        let message = match live.len() {
            1 => "the one pod that it selects is not ready".to_owned(),
            count => format!("none of the {count} pods that it selects is ready"),
        };
        blame(assessment, message, cause);
    } else {
        backends.weigh_without_pods(assessment, &related, has_unseen_pods);
    }
}

/// Whether a selected pod could come to serve.
pub(super) fn is_live(pod: &Assessment) -> bool {
    !pod.has_ended() && pod.state() != State::Terminating
}

fn selected<'a>(dependents: &'a Dependents<'_>, kind: GroupKind<'_>) -> Option<(&'a Selection<'a>, &'a Targets)> {
    dependents.leads().iter().find_map(|lead| match &lead.target {
        Target::Selected(selection) if selection.kind == kind => Some((selection, lead.targets())),
        _ => None,
    })
}

/// Says why a Service is well. One that waits for its load balancer goes on saying that.
fn confirm(assessment: &mut Assessment, status: &str, message: String) {
    if assessment.state() == State::Ready {
        (assessment.derived.status, assessment.derived.message) = (status.to_owned(), message);
    }
}

fn blame(assessment: &mut Assessment, message: String, cause: Cause) {
    let state =
        if matches!(cause.state, State::NotReady | State::Failed) { State::NotReady } else { State::Progressing };
    overrule(assessment, state, message, Some(cause));
    assessment.facts.unwell_by = Some(Relation::Selects);
}

fn fault(assessment: &mut Assessment, status: &str, message: String) {
    overrule(assessment, State::NotReady, message, None);
    (assessment.derived.status, assessment.derived.reason) = (status.to_owned(), Reason::Other);
    assessment.facts.unwell_by = Some(Relation::Selects);
}

impl<'a> Backends<'a> {
    fn publishes_unready_pods(&self) -> bool {
        self.service.spec["publishNotReadyAddresses"] == true
    }

    /// The pods that it sends traffic to.
    fn serving(&self, live: &[&Assessment]) -> Vec<&'a Pod> {
        let ids = |is_wanted: fn(&Assessment) -> bool| {
            BTreeSet::from_iter(live.iter().filter(|pod| is_wanted(pod)).map(|pod| Id::of_subject(&pod.object)))
        };
        let (all, ready) = (ids(|_| true), ids(|pod| pod.state() == State::Ready));
        let serves = |pod: &&Pod| {
            let is_published = self.publishes_unready_pods() && *pod.phase() == Phase::Running;
            if is_published { &all } else { &ready }.contains(&Id::of(pod))
        };
        self.pods.found.iter().filter_map(Pod::of).filter(serves).collect()
    }

    fn weigh_serving(&self, assessment: &mut Assessment, serving: &[&Pod], selected: usize) {
        let ports = self.service.spec["ports"].as_array().map_or(&[][..], Vec::as_slice);
        let names = ports.iter().filter_map(|port| port["targetPort"].as_str());
        let is_missing = |name: &&str| name.parse::<u16>().is_err() && !serving.iter().any(|pod| pod.has_port(name));
        let missing = Vec::from_iter(names.filter(is_missing));
        let complaint = format!("no pod that it selects has a port named {}", missing.join(" or "));
        // A headless Service gives out addresses, whatever its ports.
        if !missing.is_empty() && missing.len() == ports.len() && self.service.spec["clusterIP"] != "None" {
            return fault(assessment, "PortNotFound", complaint + &port_names(serving[0]));
        }
        if self.ready_endpoints == Some(0) {
            let message = "pods that it selects are ready, and it has no ready endpoint yet".to_owned();
            return overrule(assessment, State::Progressing, message, None);
        }
        assessment.facts.ready = serving.len().try_into().unwrap_or(i64::MAX);
        let remark = if missing.is_empty() { String::new() } else { format!(", but {complaint}") };
        confirm(assessment, "Serving", format!("it reaches {} of {}{remark}", serving.len(), counted(selected, "pod")));
    }

    fn weigh_without_pods(&self, assessment: &mut Assessment, related: &[Assessment], has_unseen_pods: bool) {
        let Some((_, makers)) = selected(self.dependents, GroupKind::POD_TEMPLATE) else { return };
        let ids = BTreeSet::from_iter(makers.found.iter().map(|maker| Id::of(maker.header())));
        let workloads = Vec::from_iter(related.iter().filter(|it| ids.contains(&Id::of_subject(&it.object))));
        let unwell = workloads.iter().copied().filter(|it| it.state().is_trouble() && !it.has_ended());
        let has_pods_elsewhere = workloads.iter().any(|it| it.derived.replicas.as_ref().is_some_and(|it| it.ready > 0));
        if let Some(cause) = Cause::among(unwell) {
            blame(assessment, "the workload that it selects has no pod".to_owned(), cause);
        } else if let Some(Assessment { object, .. }) = workloads.first().filter(|_| !has_pods_elsewhere) {
            let message = format!("it selects {} {}, which is meant to have no pods now", object.kind, object.name);
            confirm(assessment, "Idle", message);
        } else if has_unseen_pods || has_pods_elsewhere || !makers.is_complete {
            assessment.dependents_out_of_sight = true;
        } else if self.is_spare() {
            confirm(assessment, "Idle", "it selects no pod now, which is up to its operator".to_owned());
        } else {
            let nearest = nearest_labels(self.dependents.snapshot, self.selection).unwrap_or_default();
            fault(
                assessment,
                "SelectorMatchesNothing",
                format!("its selector {} matches no pod{nearest}", self.selection.selector),
            );
        }
    }

    /// Whether an operator keeps it for pods that need not exist, such as the replicas of a single database.
    fn is_spare(&self) -> bool {
        let is_operators = self.service.meta.owner_references.iter().any(|owner| !owner.group_kind().is_workload());
        is_operators || self.selection.selector.equalities().any(|(key, _)| self.is_role_label(key))
    }

    /// Whether pods get this label while they run, and match the rest of the selector.
    fn is_role_label(&self, key: &str) -> bool {
        let rest = self.selection.selector.equalities().filter(|(other, _)| *other != key);
        let selector = Selector::of_labels(rest.map(|(key, value)| (key.to_owned(), value.to_owned())));
        let snapshot = self.dependents.snapshot;
        let select = |kind| snapshot.select(&Selection { kind, selector: selector.clone(), ..*self.selection }).found;
        let sets_it = |maker: &Object| maker.template_labels().iter().any(|(set, _)| *set == key);
        let is_given_one = |pod: &Object| pod.header().has_controller() && pod.header().label(key).is_some();
        let is_pod_name = key == "statefulset.kubernetes.io/pod-name";
        (is_pod_name || !selector.selects_everything())
            && select(Kind::Pod.group_kind()).iter().any(is_given_one)
            && !select(GroupKind::POD_TEMPLATE).iter().any(sets_it)
    }
}

/// `; it has http and metrics`.
fn port_names(pod: &Pod) -> String {
    let ports = pod.spec.containers.iter().flat_map(|container| &container.ports);
    let names = Vec::from_iter(ports.map(|port| port.name.as_str()).filter(|name| !name.is_empty()));
    if names.is_empty() { String::new() } else { format!("; pod {} has {}", pod.meta.name, names.join(" and ")) }
}

/// `; the nearest labels are app=web, of pod web-0`.
fn nearest_labels(snapshot: &Snapshot, selection: &Selection<'_>) -> Option<String> {
    let compare = |pod: Object| {
        let mut labels = BTreeSet::new();
        let mut total = 0.0;
        for (key, value) in selection.selector.equalities() {
            let likeness = |(other_key, other): &(&str, &str)| {
                let alike = strsim::normalized_damerau_levenshtein;
                alike(key, other_key) * (1.0 + alike(value, other)) / 2.0
            };
            let own = pod.header().meta.labels.iter().map(|(key, value)| (key.as_str(), &**value));
            if let Some(best) =
                own.max_by(|a, b| likeness(a).total_cmp(&likeness(b))).filter(|it| likeness(it) > MIN_LIKENESS)
            {
                total += likeness(&best);
                labels.insert(format!("{}={}", best.0, best.1));
            }
        }
        (!labels.is_empty()).then(|| (total, Vec::from_iter(labels).join(","), pod.name().to_owned()))
    };
    let samples = snapshot.label_samples(selection.kind, selection.namespace).take(MAX_SAMPLES);
    let (_, labels, pod) = samples.filter_map(compare).max_by(|a, b| a.0.total_cmp(&b.0).then(b.2.cmp(&a.2)))?;
    Some(format!("; the nearest labels are {labels}, of pod {pod}"))
}
