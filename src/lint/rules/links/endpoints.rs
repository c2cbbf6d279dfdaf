//! The endpoints of a Service against the readiness of its pods.

use std::collections::HashSet;
use std::time::Duration;

use crate::derive::recount::readiness_since;
use crate::lint::finding::Class;
use crate::lint::rule::{Check, Hit, Rule, Tree};
use crate::model::condition::Truth;
use crate::model::custom::Custom;
use crate::model::endpoints::{Endpoint, Endpoints};
use crate::model::header::Certainty;
use crate::model::kind::{GroupKind, Kind};
use crate::model::link::{Relation, Target};
use crate::model::object::{Object, View};
use crate::model::pod::{Pod, READY};
use crate::model::time::Time;
use crate::snapshot::{Id, Lead};

/// An Endpoints object is cut off at this many addresses.
const MAX_ADDRESSES: usize = 1000;

pub(crate) static DISAGREE_WITH_PODS: Rule = rule! {
    id: "endpoints-disagree-with-pods",
    class: Class::Contradiction,
    kinds: &[Kind::EndpointSlice, Kind::Endpoints],
    // Endpoints follow their pods within seconds, and within a minute when the controller is throttled.
    grace: Some(Duration::from_secs(2 * 60)),
    check: Check::Tree(|tree| Vec::from_iter(disagree(tree))),
    means: "A Service's endpoints have long called a pod ready that is not or is gone, or left out one that is ready.",
    matters: "Requests go to a pod that cannot answer, or a healthy pod gets none.",
    causes: "A controller manager that is down or throttled, or that took a stale copy of the endpoints for current.",
    action: "Check the controller manager. Any change to the Service, such as a label, has its endpoints written anew.",
    silent: "A Service that is out of sight, has no selector or publishes unready addresses; slices of other \
             controllers; pods that are being deleted. A pod that is left out takes all slices of the Service at hand.",
    upstream: "podToEndpoint in staging/src/k8s.io/endpointslice/utils.go takes `ready` from the pod's Ready condition.",
    links: &[k8s!("staging/src/k8s.io/endpointslice/utils.go"), k8s!("pkg/controller/endpoint/endpoints_controller.go")],
};

fn disagree(tree: &Tree<'_>) -> Option<Hit> {
    let endpoints = Endpoints::of(tree.cx.object).filter(|endpoints| endpoints.is_kept_by_kubernetes())?;
    let leads = tree.dependents.leads();
    let to_service = leads.iter().find(|lead| lead.reference().is_some_and(|it| it.kind == GroupKind::SERVICE))?;
    let service = to_service.targets().found.first();
    let spec = &service.and_then(Custom::of).filter(|service| !service.is_deleting())?.spec;
    let has_selector = spec["selector"].as_object().is_some_and(|selector| !selector.is_empty());
    if !has_selector || spec["type"] == "ExternalName" || spec["publishNotReadyAddresses"] == true {
        return None;
    }
    // The leads are in the order of the entries, less those that repeat a pod.
    let mut to_pods =
        leads.iter().filter(|lead| lead.reference().is_some_and(|it| it.kind == Kind::Pod.group_kind())).peekable();
    let misstated = endpoints.entries.iter().filter_map(|entry| {
        misstated(endpoints, entry, to_pods.next_if(|lead| lead.reference() == endpoints.pod(entry))?)
    });
    let (hit, since) =
        misstated.min_by_key(|(_, since)| (since.is_none(), *since)).or_else(|| left_out(endpoints, service?, tree))?;
    let last_write = endpoints.last_edit().max(service?.header().last_edit());
    Some(hit.since_known(since.map(|since| last_write.map_or(since, |written| since.max(written)))))
}

/// A hit, with since when the pod has been as it is.
fn misstated(endpoints: &Endpoints, entry: &Endpoint, lead: &Lead<'_>) -> Option<(Hit, Option<Time>)> {
    let word = |is_ready| if is_ready { "ready" } else { "unready" };
    let hit = |why: &str| {
        let name = format_args!("the endpoint of pod {}", entry.pod);
        Hit::should_be(name, endpoints.path(entry), word(entry.is_ready), word(!entry.is_ready), why)
    };
    let Some(object) = lead.targets().found.first() else {
        return (entry.is_ready && lead.targets().are_absent()).then(|| (hit("the pod is gone"), None));
    };
    let pod = Pod::of(object).filter(|pod| !pod.is_deleting())?;
    let is_ready = pod.conditions.get(READY)?.is_true();
    (is_ready != entry.is_ready).then(|| (hit(&format!("the pod is {}", word(is_ready))), readiness_since(object)))
}

/// A ready pod that the Service selects and that has no endpoint. Of several slices, the first answers for it.
fn left_out(endpoints: &Endpoints, service: &Object, tree: &Tree<'_>) -> Option<(Hit, Option<Time>)> {
    let of_service = tree.dependents_of(service);
    let selected = |kind: Kind| {
        let selects = |lead: &&Lead<'_>| matches!(&lead.target, Target::Selected(it) if it.kind == kind.group_kind());
        of_service.leads().iter().filter(|lead| lead.relation == Relation::Selects).find(selects).map(Lead::targets)
    };
    let mut listed: HashSet<&str> = endpoints.entries.iter().map(|entry| entry.pod.as_str()).collect();
    if endpoints.is_slice() {
        let slices = selected(Kind::EndpointSlice).filter(|slices| slices.is_complete)?;
        let slices =
            Vec::from_iter(slices.found.iter().filter_map(Endpoints::of).filter(|it| it.is_kept_by_kubernetes()));
        if Id::of(slices.first()?) != Id::of(endpoints) {
            return None;
        }
        listed.extend(slices.into_iter().flat_map(|slice| &slice.entries).map(|entry| entry.pod.as_str()));
    } else if endpoints.entries.len() >= MAX_ADDRESSES {
        return None;
    }
    let spec = &Custom::of(service)?.spec;
    let is_due = |object: &&Object| {
        Pod::of(object).is_some_and(|pod| {
            let serves = |port: &serde_json::Value| port["targetPort"].as_str().is_none_or(|name| pod.has_port(name));
            pod.conditions.status(READY) == Truth::True
                && pod.observed.certainty == Certainty::Known
                && !pod.is_deleting()
                && !pod.phase().is_terminal()
                // A pod on the host's network may have no address of the Service's family.
                && !pod.spec.host_network
                && spec["ports"].as_array().is_none_or(|ports| ports.iter().any(serves))
        })
    };
    let missing = selected(Kind::Pod)?.found.iter().filter(is_due).filter(|pod| !listed.contains(pod.name()));
    let pod = missing.min_by_key(|pod| (readiness_since(pod).is_none(), readiness_since(pod)))?;
    let name = format_args!("the endpoint of pod {}", pod.name());
    let hit = Hit::should_be(name, endpoints.list_path(), "absent", "ready", "the Service selects it, and it is ready");
    Some((hit, readiness_since(pod)))
}
