//! Which kinds are watched.

use std::collections::BTreeSet;
use std::process::Command;

use serde_json::json;

use super::objects::{faulty_custom, faulty_pod, pod_owned_by};
use super::*;
use crate::harness::run;
use crate::support::api_server::{Fault, crd};

/// Eight workloads, nodes, CRDs, three companions, slices and storage classes; then the built-in kinds that have a shipped mapping.
const ALWAYS_WATCHED: u32 = 15 + 3;

fn await_kinds(watcher: &Server, state: &str, count: u32) {
    await_metric(watcher, &format!(r#"watch_kinds{{state="{state}"}}"#), count);
}

fn forbid_crds(api: &ApiServer) {
    api.inject(Fault::status(403).on("*", "customresourcedefinitions"));
}

#[test]
fn a_custom_kind_is_watched_unasked_for_as_long_as_its_crd_exists() {
    let api = ApiServer::start();
    let watcher = watch_until_synced(&api, &[]);
    for resource in ["horizontalpodautoscalers", "poddisruptionbudgets", "persistentvolumeclaims"] {
        await_requests(&api, "watch", resource, 1);
    }
    for name in ["first", "second"] {
        let definition = api.apply(&crd("example.com", "Widget"));
        api.apply(&faulty_custom("example.com", "Widget", name));
        await_event(&api, name);
        await_kinds(&watcher, "watched", ALWAYS_WATCHED + 1);
        api.delete(&definition);
        await_kinds(&watcher, "watched", ALWAYS_WATCHED);
        await_metric(&watcher, "watch_objects", 0);
    }
}

#[test]
fn a_status_in_the_schema_is_enough_and_a_kind_without_any_is_left_alone() {
    let api = ApiServer::start();
    let [mut plain, mut statusless] = ["Widget", "Setting"].map(|kind| crd("example.com", kind));
    plain["spec"]["versions"][0]["subresources"].take();
    statusless["spec"]["versions"][0]["subresources"].take();
    statusless["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["status"].take();
    api.apply(&statusless);
    api.apply(&plain);
    api.apply(&faulty_custom("example.com", "Widget", "plain"));
    let _watcher = watch(&api, &[]);
    await_event(&api, "plain");
    assert_eq!(api.requests("*", "settings").len(), 0);
}

#[test]
fn a_kind_is_read_in_its_storage_version_even_if_it_is_named_and_another_is_preferred() {
    let api = ApiServer::start();
    let stored_as = |storage: &str| {
        let mut definition = crd("example.com", "Widget");
        let template = definition["spec"]["versions"][0].take();
        let version =
            |name| json!({"name": name, "served": true, "storage": name == storage, "schema": template["schema"]});
        definition["spec"]["versions"] = json!([version("v2"), version("v1")]);
        definition
    };
    let versions = || api.requests("*", "widgets").into_iter().map(|request| request.version).collect::<BTreeSet<_>>();
    api.apply(&stored_as("v1"));
    let _watcher = watch(&api, &["--resource", "widgets.example.com"]);
    await_requests(&api, "watch", "widgets", 1);
    assert_eq!(Vec::from_iter(versions()), ["v1"]);
    api.apply(&stored_as("v2"));
    until("the new storage version", || versions().contains("v2"));
}

#[test]
fn a_custom_kind_that_cannot_be_listed_holds_up_nothing_else() {
    let api = ApiServer::start();
    for index in 0..6 {
        api.apply(&crd("example.com", &format!("Hanging{index}")));
        api.inject(Fault::hang().on("list", &format!("hanging{index}s")));
    }
    api.apply(&crd("example.com", "Widget"));
    api.apply(&faulty_custom("example.com", "Widget", "widget"));
    api.apply(&faulty_pod("shop", "pod"));
    let watcher = watch_until_synced(&api, &[]);
    await_event(&api, "pod");
    await_event(&api, "widget");
    assert_eq!(watcher.metric(r#"statuslint_watch_synced{resource="other"}"#), Some(0.0));
}

#[test]
fn forbidden_kinds_are_named_once_with_the_values_that_grant_them() {
    let api = ApiServer::start();
    for (group, kind) in [("a.example", "Apple"), ("a.example", "Apricot"), ("b.example", "Banana")] {
        api.apply(&crd(group, kind));
        api.inject(Fault::status(403).on("*", &format!("{}s", kind.to_lowercase())));
    }
    api.apply(&crd("c.example", "Cherry"));
    api.inject(Fault::status(403).on("*", "persistentvolumeclaims"));
    let watcher = watch_until_synced(&api, &[]);
    await_kinds(&watcher, "forbidden", 4);
    let warning = sole_warning(&watcher, "forbidden");
    assert_eq!(warning["resources"], "apples.a.example,apricots.a.example,bananas.b.example,persistentvolumeclaims");
    assert_eq!(
        warning["chart_values"],
        "--set 'watcher.readResources={apples.a.example,apricots.a.example,bananas.b.example}'"
    );
    assert_eq!(warning["hint"], "--set replaces the list, so add the kinds that it holds already");
    await_failing(&watcher, "list", false);
}

#[test]
fn two_hundred_crds_cost_one_list_each_and_no_series() {
    let api = ApiServer::start();
    for index in 0..200 {
        api.apply(&crd(&format!("g{}.example", index / 4), &format!("Kind{index}")));
    }
    let watcher = watch(&api, &[]);
    await_kinds(&watcher, "watched", ALWAYS_WATCHED + 200);
    await_metric(&watcher, r#"watch_synced{resource="other"}"#, 1);
    let lists = requests(&api, "list", "*");
    assert_eq!(lists.iter().filter(|list| list.resource.starts_with("kind")).count(), 200);
    assert!(api.requests("discover", "*").iter().all(|request| request.version.is_empty()));
    let series = watcher.probe("/metrics").1.matches("statuslint_watch_synced{").count();
    assert_eq!(series, ALWAYS_WATCHED as usize + 1);
}

#[test]
fn watches_leave_most_descriptors_to_reviews_and_named_kinds_go_first() {
    let api = ApiServer::start();
    for index in 0..30 {
        api.apply(&crd("example.com", &format!("Kind{index}")));
    }
    api.apply(&crd("example.com", "Widget"));
    let mut launch = launch(&api, &["--resource", "widgets.example.com"]);
    let unlimited = std::mem::replace(&mut launch.command, Command::new("sh"));
    launch.command.args(["-c", r#"ulimit -n 128 && exec "$@""#, "sh", BINARY]).args(unlimited.get_args());
    let watcher = launch.start();
    await_kinds(&watcher, "watched", 128 / 4);
    await_kinds(&watcher, "dropped", ALWAYS_WATCHED + 31 - 128 / 4);
    await_metric(&watcher, r#"watch_synced{resource="widgets.example.com"}"#, 1);
    sole_warning(&watcher, "too many kinds");
}

#[test]
fn without_the_right_to_read_crds_owners_are_found_by_discovery_however_many_kinds_were_made_up() {
    let api = ApiServer::start();
    forbid_crds(&api);
    api.use_legacy_discovery();
    api.apply(&crd("example.com", "Widget"));
    api.apply(&crd("example.com", "Gadget"));
    api.apply(&pod_owned_by("junk", "example.com", (0..2000).map(|index| format!("Nothing{index}"))));
    let _watcher = watch_until_synced(&api, &[]);
    api.apply(&faulty_custom("example.com", "Widget", "owner"));
    api.apply(&pod_owned_by("web", "example.com", ["Widget".to_owned()]));
    await_event(&api, "owner");
    assert_eq!(api.requests("*", "gadgets").len(), 0);
}

#[test]
fn discovery_that_fails_whole_or_for_a_wanted_group_gets_one_warning() {
    for (failing, said) in [("", "cannot discover"), ("example.com", "API group example.com")] {
        let api = ApiServer::start();
        forbid_crds(&api);
        api.apply(&crd("example.com", "Widget"));
        api.apply(&faulty_custom("example.com", "Widget", "widget"));
        api.inject(Fault::status(503).on("discover", failing));
        let watcher = watch(&api, &["--resource", "widgets.example.com"]);
        await_failing(&watcher, "discovery", true);
        let attempts: Vec<_> = api.requests("discover", "").into_iter().filter(|it| it.path == "/apis").collect();
        assert_gaps_of_at_least(&attempts, &[1000, 2000]);
        api.clear_faults();
        await_event(&api, "widget");
        await_failing(&watcher, "discovery", false);
        assert!(sole_warning(&watcher, "cannot discover")["error"].as_str().unwrap().contains(said));
    }
}

#[test]
fn any_served_kind_can_be_named_but_secrets_are_never_read() {
    let api = ApiServer::start();
    let watcher = watch(&api, &["--resource", "svc", "--resource", "secrets"]);
    await_metric(&watcher, r#"watch_synced{resource="services"}"#, 1);
    assert_eq!(run(&["get", "secrets", "--kubeconfig", &api.kubeconfig()]).code, 2);
    assert_eq!(api.requests("*", "secrets").len(), 0);
}
