//! The baseline as a file: YAML with one finding a line, sorted, so that a diff shows just what came and went.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, anyhow, ensure};
use serde::{Deserialize, Serialize};

use super::Key;
use crate::files::{self, read_text};
use crate::lint::config::ConfigError;
use crate::lint::finding::Workload;
use crate::text::display::printable_json;
use crate::text::json::{self, FieldError};
use crate::text::yaml;

const VERSION: i64 = 1;
/// Room for about two million entries. It holds for reading and writing alike.
const MAX_BYTES: usize = 256 << 20;
const HEADING: &str = "# Findings that statuslint accepts with --baseline. An entry may be given a \"reason\".";

/// Each accepted finding, with the reason that someone has given for it.
pub(super) type Accepted = BTreeMap<Key, Option<String>>;

/// Read first, since a newer format may have any other keys.
#[derive(Deserialize)]
struct Versioned {
    version: i64,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(rename = "version")]
    _version: i64,
    /// Blank once its last line has been deleted. It must be there, or any config would pass for a baseline.
    #[serde(deserialize_with = "Option::deserialize")]
    findings: Option<Vec<Entry>>,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Entry {
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub namespace: String,
    pub workload: String,
    pub kind: String,
    pub rule: String,
    pub path: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

impl Entry {
    pub(super) fn new(key: &Key, reason: &Option<String>) -> Self {
        let Key { workload: Workload { namespace, name, kind }, rule, path } = key.clone();
        Self { namespace, workload: name, kind, rule, path, reason: reason.clone() }
    }
}

pub(super) fn read(path: &Path) -> anyhow::Result<Accepted> {
    let text = read_text(path, MAX_BYTES).map_err(|cause| anyhow!("{}: {cause}", path.display()))?;
    parse(&text).map_err(|error| anyhow!("{}:{}: {}", path.display(), error.line, error.message))
}

fn parse(text: &str) -> Result<Accepted, ConfigError> {
    let mut documents = yaml::documents(text).into_iter();
    let document =
        documents.next().ok_or_else(|| ConfigError::new(1, "empty; --write-baseline makes a baseline"))??;
    if let Some(second) = documents.next() {
        return Err(ConfigError::new(second?.line, "a baseline is one YAML document, but another starts here"));
    }
    let located = |error: FieldError| ConfigError::at_field(&error, &document);
    let Versioned { version } = json::decode(&document.json).map_err(located)?;
    if version != VERSION {
        let cause = format!("this release reads baselines of version {VERSION}, not {version}");
        return Err(located(FieldError::new("version", &cause)));
    }
    let file: File = json::decode_tracked(&document.json).map_err(located)?;
    let mut accepted = Accepted::new();
    for (index, entry) in file.findings.into_iter().flatten().enumerate() {
        let Entry { namespace, workload, kind, rule, path, reason } = entry;
        if !workload.contains('/') {
            let path = format!("findings[{index}].workload").parse().unwrap_or_default();
            return Err(located(FieldError { path, cause: "not a kind and name like Deployment/web".to_owned() }));
        }
        accepted.insert(Key { workload: Workload { namespace, name: workload, kind }, rule, path }, reason);
    }
    Ok(accepted)
}

pub(super) fn write(path: &Path, accepted: &Accepted) -> anyhow::Result<()> {
    let text = text_of(accepted)?;
    ensure!(text.len() <= MAX_BYTES, "{} was not written: it would exceed {} MiB", path.display(), MAX_BYTES >> 20);
    files::replace(path, text.as_bytes()).with_context(|| format!("cannot write {}", path.display()))
}

fn text_of(accepted: &Accepted) -> serde_json::Result<String> {
    let mut text = format!("{HEADING}\nversion: {VERSION}\nfindings:\n");
    for (key, reason) in accepted {
        text += &format!("- {}\n", printable_json(serde_json::to_string(&Entry::new(key, reason))?));
    }
    Ok(text)
}
