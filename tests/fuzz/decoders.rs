//! One fuzz target for each decoder, chosen by the variable DECODER. The decoders are private to the crate, so its
//! modules are compiled in here.
#![no_main]
#![allow(dead_code, unused_imports, unexpected_cfgs)]

#[path = "../../src/derive/mod.rs"]
mod derive;
#[path = "../../src/files/mod.rs"]
mod files;
#[path = "../../src/lint/mod.rs"]
mod lint;
#[path = "../../src/mapping/mod.rs"]
mod mapping;
#[path = "../../src/model/mod.rs"]
mod model;
#[path = "../../src/monitor/mod.rs"]
mod monitor;
#[path = "../../src/protocol/mod.rs"]
mod protocol;
#[path = "../../src/snapshot/mod.rs"]
mod snapshot;
#[path = "../../src/text/mod.rs"]
mod text;

use std::sync::{Arc, LazyLock};

use crate::derive::derive;
use crate::files::Item;
use crate::files::records::{Record, RecordKind};
use crate::lint::config::Config;
use crate::lint::linter::Linter;
use crate::model::object::Object;
use crate::model::packed::Packed;
use crate::model::version::KubeVersion;
use crate::protocol::admission::{Form, Reviewer};
use crate::protocol::audit;
use crate::text::json;

static LINTER: LazyLock<Linter> = LazyLock::new(Linter::default);
static DECODER: LazyLock<String> = LazyLock::new(|| std::env::var("DECODER").expect("set DECODER"));

// libFuzzer's panic hook aborts, so a panic that the linter would catch is found too.
libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = json::lossy(bytes);
    match DECODER.as_str() {
        "review" => review(&text),
        "audit" => audit_log(&text),
        "config" => drop(Config::from_yaml(&text)),
        // These differ in their seeds.
        "file" | "export" => file(bytes),
        "archive" => file(&with_checksums(bytes)),
        other => panic!("no decoder is called {other}"),
    }
});

fn review(text: &str) {
    let reviewer = Reviewer { linter: &LINTER, now: None, watcher: None };
    let Ok(verdict) = reviewer.review(text, Form::Whole) else { return };
    let answer: serde_json::Value = serde_json::from_str(&verdict.response()).unwrap();
    assert!(answer["response"]["allowed"] == true && answer["response"]["uid"] == *verdict.identity.uid);
    for warning in answer["response"]["warnings"].as_array().into_iter().flatten().filter_map(|it| it.as_str()) {
        assert!(warning.len() <= 256 && !warning.contains(char::is_control));
    }
    let object = json::find(text, &"request.object".parse().unwrap());
    if let Some(Ok(object)) = object.map(Object::from_json) {
        assert_eq!(derive(&Packed::of(&object).unpack()).state, derive(&object).state);
        derive::pod::shown::shown(&object, KubeVersion::NEWEST);
    }
}

fn audit_log(text: &str) {
    let mut buffer = audit::ReorderBuffer::default();
    let mut held = 0;
    for event in text.lines().filter_map(|line| audit::Event::read(line).ok()) {
        held += usize::from(buffer.push(event, ()).is_ok());
    }
    let mut log = audit::AuditLog::default();
    let mut recording = monitor::Recording::new(Arc::new(LINTER.clone()), 1 << 20);
    while let Some(event) = buffer.release(|()| true) {
        recording.advance(event.time);
        log.apply(event, &mut recording, &LINTER.config);
        held -= 1;
    }
    recording.finish(None);
    assert_eq!(held, 0);
}

fn file(bytes: &[u8]) {
    let path = std::env::temp_dir().join(format!("statuslint-fuzz-{}", std::process::id()));
    std::fs::write(&path, bytes).unwrap();
    for item in files::read(vec![path], None, record) {
        match item {
            Item::Error(error) => assert!(!error.to_string().contains(char::is_control)),
            Item::Note(note) => assert!(!note.contains(char::is_control)),
            _ => {}
        }
    }
}

fn record(kind: RecordKind, record: &Record<'_>) -> Result<(), files::InputError> {
    json::decode::<serde::de::IgnoredAny>(record.json).expect("a record is valid JSON");
    record.place(&[]).source_of("status.phase");
    match kind {
        RecordKind::Review(_) => review(record.json),
        RecordKind::Object | RecordKind::WatchEvent(_) => drop(derive(&record.object()?)),
    }
    Ok(())
}

/// Without this nearly every change to a header would end at its checksum.
fn with_checksums(tar: &[u8]) -> Vec<u8> {
    let mut bytes = tar.to_vec();
    for block in bytes.chunks_exact_mut(512).filter(|block| block[257..].starts_with(b"ustar")) {
        let mut header = tar::Header::from_byte_slice(block).clone();
        header.set_cksum();
        block.copy_from_slice(header.as_bytes());
    }
    bytes
}
