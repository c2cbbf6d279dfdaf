//! One fuzz target for each decoder, chosen by the variable DECODER. The decoders are private to the crate, so its
//! modules are compiled in here.
#![no_main]
#![allow(dead_code, unused_imports, unexpected_cfgs)]

use std::sync::LazyLock;

use crate::derive::derive;
use crate::engine::Linter;
use crate::replay::Told;

#[path = "../../src"]
mod product {
    pub mod admission;
    pub mod audit;
    pub mod config;
    pub mod derive;
    pub mod engine;
    pub mod finding;
    pub mod fragment;
    pub mod history;
    pub mod input;
    pub mod inventory;
    pub mod mapping;
    pub mod model;
    pub mod render;
    pub mod replay;
    pub mod rule;
    pub mod rules;
    pub mod state;
    pub mod syntax;
    pub mod version;
}
use product::*;

static LINTER: LazyLock<Linter> = LazyLock::new(Linter::default);
static DECODER: LazyLock<String> = LazyLock::new(|| std::env::var("DECODER").expect("set DECODER"));

// libFuzzer's panic hook aborts, so a panic that the engine would catch is found too.
libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = syntax::json::lossy(bytes);
    match DECODER.as_str() {
        "review" => review(&text),
        "audit" => audit_log(&text),
        "config" => drop(config::Config::from_yaml(&text)),
        "file" => file(bytes),
        other => panic!("no decoder is called {other}"),
    }
});

fn review(text: &str) {
    let reviewer = admission::Reviewer { linter: &LINTER, now: None, open: None };
    let Ok(verdict) = reviewer.review(text, admission::Form::Whole) else { return };
    let answer: serde_json::Value = serde_json::from_str(&verdict.response()).unwrap();
    assert!(answer["response"]["allowed"] == true && answer["response"]["uid"] == *verdict.identity.uid);
    for warning in answer["response"]["warnings"].as_array().into_iter().flatten().filter_map(|it| it.as_str()) {
        assert!(warning.len() <= 256 && !warning.contains(char::is_control));
    }
    let object = syntax::json::find(text, &"request.object".parse().unwrap());
    if let Some(Ok(object)) = object.map(model::object::Object::from_json) {
        assert_eq!(derive(&model::packed::Packed::of(&object).unpack()).state, derive(&object).state);
        derive::pod::shown::shown(&object, version::KubeVersion::NEWEST);
    }
}

fn audit_log(text: &str) {
    let mut trail = audit::Trail::default();
    let events = text.lines().filter_map(|line| audit::Event::read(line).ok());
    let held = events.filter_map(|event| trail.push(event, ()).is_none().then_some(())).count();
    assert_eq!(std::iter::from_fn(|| trail.release(&LINTER, None, |()| true)).count(), held);
}

fn file(bytes: &[u8]) {
    let path = std::env::temp_dir().join(format!("statuslint-fuzz-{}", std::process::id()));
    std::fs::write(&path, bytes).unwrap();
    let clock = || std::time::UNIX_EPOCH.into();
    let settings = replay::Settings { linter: LINTER.clone(), now: None, clock, wants_responses: true };
    replay::replay(settings, vec![path], None, &mut |told| {
        if let Told::Error(error) = told {
            assert!(!error.to_string().contains(char::is_control));
        }
        Ok(())
    })
    .unwrap();
}
