//! How the config's mappings bear on what is watched.

use serde_json::json;

use super::*;
use crate::harness::Scratch;
use crate::support::api_server::crd;

/// `more` holds further keys of the mapping.
fn config(more: &str) -> String {
    let inequality = "status.deep.down[0].below.used <= spec.deep.down.below.size";
    format!(
        "version: 1\nmappings:\n- group: example.com\n  kinds: [Widget]\n  inequalities: ['{inequality}']\n  {more}\n"
    )
}

/// Its status is bulky enough to be cut down to what a mapping reads.
fn overfull_widget(name: &str) -> Value {
    json!({
        "apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"name": name, "generation": 1},
        "spec": {"deep": {"down": {"below": {"size": 1}}}},
        "status": {"deep": {"down": [{"below": {"used": 2}, "log": "x".repeat(5000)}]}},
    })
}

#[test]
fn a_new_mapping_has_custom_kinds_listed_again_for_the_fields_that_it_reads() {
    let (api, scratch) = (ApiServer::start(), Scratch::new());
    api.apply(&crd("example.com", "Widget"));
    api.apply(&overfull_widget("overfull"));
    let watcher = watch_until_synced(&api, &["--config", &scratch.file("config.yaml", "version: 1")]);
    await_requests(&api, "watch", "widgets", 1);
    scratch.file("config.yaml", "version: 1\nmode: warn");
    watcher.await_log("reloaded the config");
    scratch.file("config.yaml", config(""));
    await_event(&api, "overfull");
    assert_eq!(["widgets", "pods"].map(|resource| requests(&api, "list", resource).len()), [2, 1]);
}

#[test]
fn a_kind_is_read_in_the_version_that_its_mapping_fits() {
    let (api, scratch) = (ApiServer::start(), Scratch::new());
    let mut definition = crd("example.com", "Widget");
    let stored = definition["spec"]["versions"][0].take();
    definition["spec"]["versions"] = json!([stored, {"name": "v2", "served": true, "schema": stored["schema"]}]);
    api.apply(&definition);
    api.apply(&overfull_widget("overfull"));
    let _watcher = watch(&api, &["--config", &scratch.file("config.yaml", config("versions: [v2]"))]);
    assert_eq!(await_event(&api, "overfull")["regarding"]["apiVersion"], "example.com/v2");
}

#[test]
fn a_path_that_no_object_has_gets_one_warning() {
    let (api, scratch) = (ApiServer::start(), Scratch::new());
    api.apply(&crd("example.com", "Widget"));
    for index in 0..20 {
        api.apply(&overfull_widget(&format!("widget-{index}")));
    }
    let watcher = watch(&api, &["--config", &scratch.file("config.yaml", config("").replace(".used", ".usde"))]);
    let warning = sole_warning(&watcher, "a mapping may be misspelt");
    assert!(warning["doubt"].as_str().unwrap().contains("below.usde"), "{warning}");
}
