//! What the chart accepts. `make e2e` asks Helm itself.

mod generated;

use serde_json::{Value, json};
use statuslint::Config;

use crate::admission::RULE;
use crate::fixtures::yaml;

#[test]
fn the_chart_refuses_a_version_for_a_custom_resource() {
    let schema = jsonschema::validator_for(&generated::values_schema()).unwrap();
    let mut values = json!({"customResources": [{"group": "example.com", "resource": "widgets"}]});
    assert!(schema.is_valid(&values));
    values["customResources"][0]["version"] = json!("v1");
    assert!(!schema.is_valid(&values));
}

#[test]
fn a_mapping_names_one_plural_resource_for_each_kind() {
    for (resources, complaint) in [
        (json!(["apples", "cherries"]), None),
        (json!(["apples"]), Some("one resource for each")),
        (json!(["apples", "*"]), Some("spec.names.plural")),
        (json!(["apples", "cherries/status"]), Some("spec.names.plural")),
    ] {
        let mapping = json!({"group": "a.example", "kinds": ["Apple", "Cherry"], "resources": resources});
        let loaded = Config::from_yaml(&json!({"version": 1, "mappings": [mapping]}).to_string());
        match complaint {
            None => assert!(loaded.is_ok()),
            Some(complaint) => assert!(loaded.is_err_and(|error| error.to_string().contains(complaint)), "{resources}"),
        }
    }
}

#[test]
fn the_chart_accepts_a_config_exactly_when_the_binary_does() {
    let schema = jsonschema::validator_for(&generated::values_schema()).unwrap();
    let with_grace = |grace: Value| json!({"version": 1, "rules": {"statefulset-created-not-ready": {"grace": grace}}});
    let with_inequality =
        |text: &str| json!({"version": 1, "mappings": [{"group": "a.b", "kinds": ["K"], "inequalities": [text]}]});
    for (config, is_valid) in [
        (yaml("deploy/config.example.yaml"), true),
        (yaml("tests/fixtures/config-v1.yaml"), true),
        (json!({"version": 1, "mode": null, "rules": {RULE: {"enabled": null}}, "exemptions": null}), true),
        (with_grace(json!(0)), true),
        (with_inequality("status.a <= status.b\n"), true),
        (with_inequality(" status.a\t<= status.b"), true),
        (with_grace(json!(60)), false),
        (with_inequality("a<b"), false),
        (json!({"version": 2}), false),
        (json!({"version": 1, "mode": "block"}), false),
        (json!({"version": 1, "rules": {"no-such-rule": {}}}), false),
        (json!({"version": 1, "exemptions": [{"namespace": ["a"]}]}), false),
    ] {
        let by_chart = schema.is_valid(&json!({"config": config}));
        let by_binary = Config::from_yaml(&config.to_string()).is_ok();
        assert_eq!((by_chart, by_binary), (is_valid, is_valid), "{config}");
    }
}
