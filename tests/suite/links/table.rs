//! `links` in a mapping of the user's own.

use serde_json::{Value, json};
use statuslint::{Config, Linter, Relation, State};

use super::{assess_with, made, pod, set, told, under};
use crate::fixtures::edited;
use crate::harness::{NOON, Scratch, pipe};

fn config(group: &str, links: &str) -> String {
    format!("version: 1\nmappings:\n- group: '{group}'\n  kinds: [Widget]\n  links: [{links}]\n")
}

fn linter(links: &str) -> Linter {
    Linter::new(Config::from_yaml(&config("example.com", links)).unwrap())
}

fn broken_set() -> [Value; 2] {
    let set = edited(set("db", 1, 0), [("metadata.labels", json!({"part-of": "shop.w"}))]);
    [under(&set, pod("crashing-pod", "db-0")), set]
}

#[test]
fn each_way_of_linking_leads_to_the_cause_from_a_file_as_in_the_library() {
    let ballast = "x".repeat(3000);
    let spec = json!({
        "db": "shop/db", "selector": {"matchLabels": {"part-of": "shop.w"}},
        "tiers": [{"note": ballast, "refs": [{"name": "db"}, {"name": "retired", "off": true}]}],
    });
    let inventory = json!([{"id": "shop_db_apps_StatefulSet", "note": ballast}, {"id": "shop_key__Secret"}]);
    let objects =
        [[made("widget", "w", [("spec", spec), ("status.inventory", inventory)])].as_slice(), &broken_set()].concat();
    let input: String = objects.iter().map(|object| format!("{object}\n")).collect();
    for link in [
        "{relation: requires, kinds: [StatefulSet.apps], name: spec.db}",
        "{relation: requires, kinds: [StatefulSet.apps], reference: 'spec.tiers[].refs[]', where: item.name != retired}",
        "{relation: manages, inventory: 'status.inventory[].id'}",
        "{relation: manages, kinds: [StatefulSet.apps], selector: spec.selector, promises: ready}",
        "{relation: manages, kinds: [StatefulSet.apps], labels: {part-of: $namespace.$name}, namespace: any}",
    ] {
        let told = told(&assess_with(&linter(link), &objects));
        assert!(told.starts_with("NotReady CrashLoopBackOff") && told.contains("Pod db-0"), "{link}: {told}");
        let scratch = Scratch::new();
        let config = scratch.file("config.yaml", config("*.com", link));
        let listing =
            pipe(&["get", "-f", "-", "--complete", "-o", "json", "--now", NOON, "--config", &config], &input).json();
        assert_eq!(listing["items"][0]["cause"]["name"], "db-0", "{link}");
    }
}

#[test]
fn what_is_elsewhere_or_optional_is_unknown_and_not_absent() {
    let widget = made("widget", "w", [("spec", json!({"db": "db", "remote": true}))]);
    let link =
        |more: &str| linter(&format!("{{relation: requires, kinds: [StatefulSet.apps], name: spec.db, {more}}}"));
    assert_eq!(assess_with(&link("optional: false"), std::slice::from_ref(&widget)).state(), State::NotReady);
    assert_eq!(assess_with(&link("optional: true"), std::slice::from_ref(&widget)).state(), State::Ready);
    let remote = assess_with(&link("elsewhere: spec.remote == true"), &[[widget].as_slice(), &broken_set()].concat());
    assert_eq!((remote.state(), remote.dependents_out_of_sight), (State::Ready, true));
}

#[test]
fn links_may_go_in_circles_and_the_library_tells_how_each_object_is_tied() {
    let widget = |name: &str, next: &[&str]| made("widget", name, [("spec.next", json!(next))]);
    let objects = [widget("a", &["a", "b"]), widget("b", &["a", "absent"])];
    let assessment =
        assess_with(&linter("{relation: requires, kinds: [Widget.example.com], name: 'spec.next[]'}"), &objects);
    assert!(told(&assessment).contains("Widget absent, which it requires, does not exist"), "{}", told(&assessment));
    let [only] = &assessment.related[..] else { panic!("{:?}", assessment.related) };
    let via = only.via.as_ref().unwrap();
    assert_eq!((only.object.name.as_str(), via.relation, via.field.as_str()), ("b", Relation::Requires, "spec.next[]"));
}

#[test]
fn a_link_that_could_never_apply_is_refused_with_its_place() {
    for (link, cause) in [
        ("{relation: needs, kinds: [Service]}", "exactly one of"),
        ("{relation: needs, kinds: [Secret], name: spec.key}", "never read"),
        ("{relation: needs, kinds: [Deployment], name: spec.app}", "lacks its group"),
        ("{relation: needs, kinds: [services], name: spec.app}", "Kind.group"),
        ("{relation: manages, selector: spec.selector}", "at least one"),
        ("{relation: ownedBy, kinds: [Service], name: spec.app}", "manages"),
        ("{relation: needs, kinds: [Service], name: 'spec.list[]name'}", "a dot after"),
        ("{relation: needs, kinds: [Service], name: spec.app, where: item.a == b}", "`where` needs"),
    ] {
        let error = Config::from_yaml(&config("example.com", link)).unwrap_err().to_string();
        assert!(error.contains(cause) && error.contains("links[0]"), "{link}: {error}");
    }
}
