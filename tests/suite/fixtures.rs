//! Loads tests/fixtures: base objects, and for each rule the edits that make it fire or nearly so.

use std::collections::BTreeMap;
use std::sync::LazyLock;
use std::time::{Duration, SystemTime};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use statuslint::{Linter, Report, Rule, Snapshot};

use crate::harness::{object, time};
use crate::support::{edit, project};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RuleCases {
    pub fires: Vec<Case>,
    pub silent: Vec<Case>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    pub about: String,
    base: String,
    /// Makes the case a status write, whose old object is the base with these edits.
    before: Option<BTreeMap<String, Value>>,
    #[serde(default)]
    set: BTreeMap<String, Value>,
    /// Other objects that it is judged among.
    with: Option<Vec<Relative>>,
    /// Whether there is nothing but those.
    #[serde(default)]
    complete: bool,
    /// Makes the case a series of status writes, each on top of the one before.
    writes: Option<Writes>,
    /// The field that the finding must name.
    pub path: Option<String>,
    /// The rule has a grace period, which this case must not wait for.
    #[serde(default)]
    pub at_once: bool,
    /// For a near miss, another rule that it rightly sets off.
    pub instead: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Writes {
    /// How many there are. The lists below repeat, and `$time` in them is the time of the write.
    count: u32,
    seconds_apart: u64,
    #[serde(default)]
    by: Vec<String>,
    set: Vec<BTreeMap<String, Value>>,
}

impl Writes {
    fn judge(&self, mut version: Value, start: SystemTime) -> Report {
        let mut versions = vec![(object(&version), "system:operator", start)];
        for (index, edits) in (0..self.count).zip(self.set.iter().cycle()) {
            let at = start + Duration::from_secs(self.seconds_apart) * (index + 1);
            let stamp = json!(k8s_openapi::jiff::Timestamp::try_from(at).unwrap().to_string());
            for (path, value) in edits {
                edit::set(&mut version, path, if value == "$time" { stamp.clone() } else { value.clone() });
            }
            let writer = self.by.iter().cycle().nth(index as usize).map_or("system:operator", String::as_str);
            versions.push((object(&version), writer, at));
        }
        Linter::default().check_writes(versions.iter().map(|(object, writer, at)| (object, *writer, *at)))
    }
}

/// Unless it is a Node or is only `linked`, the case's object is its controller.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Relative {
    base: String,
    /// One object for each.
    names: Vec<String>,
    #[serde(default)]
    linked: bool,
    #[serde(default)]
    set: BTreeMap<String, Value>,
}

pub fn yaml<T: DeserializeOwned>(path: &str) -> T {
    let text = std::fs::read_to_string(project(path)).unwrap_or_else(|error| panic!("{path}: {error}"));
    let mut options = serde_saphyr::Options::default();
    options.strict_booleans = true;
    serde_saphyr::from_str_with_options(&text, options).unwrap_or_else(|error| panic!("{path}: {error}"))
}

pub static BASES: LazyLock<BTreeMap<String, Value>> = LazyLock::new(|| yaml("tests/fixtures/bases.yaml"));

pub fn base(name: &str) -> Value {
    BASES[name].clone()
}

pub fn edited<'a>(mut object: Value, edits: impl IntoIterator<Item = (&'a str, Value)>) -> Value {
    edits.into_iter().for_each(|(path, value)| edit::set(&mut object, path, value));
    object
}

pub fn cases_of(rule: &Rule) -> RuleCases {
    yaml(&format!("tests/fixtures/rules/{}.yaml", rule.id()))
}

impl Case {
    /// The old object, if the case is a write, and the new.
    pub fn objects(&self) -> (Option<Value>, Value) {
        let apply = |object, edits: &BTreeMap<String, Value>| {
            edited(object, edits.iter().map(|(path, value)| (path.as_str(), value.clone())))
        };
        let old = self.before.as_ref().map(|edits| apply(base(&self.base), edits));
        (old.clone(), apply(old.unwrap_or_else(|| base(&self.base)), &self.set))
    }

    pub fn relatives(&self, owner: &Value) -> Vec<Value> {
        let meta = &owner["metadata"];
        let reference = json!([{"apiVersion": owner["apiVersion"], "kind": owner["kind"], "name": meta["name"], "uid": meta["uid"], "controller": true}]);
        let build = |relative: &Relative, name: &String| {
            let owners = if relative.base == "node" || relative.linked { Value::Null } else { reference.clone() };
            let identity =
                [("metadata.name", json!(name)), ("metadata.uid", json!(name)), ("metadata.ownerReferences", owners)];
            let edits = relative.set.iter().map(|(path, value)| (path.as_str(), value.clone()));
            edited(base(&relative.base), identity.into_iter().chain(edits))
        };
        self.with
            .iter()
            .flatten()
            .flat_map(|relative| relative.names.iter().map(|name| build(relative, name)))
            .collect()
    }

    pub fn judge(&self, now: &str) -> Report {
        if let Some(writes) = &self.writes {
            return writes.judge(self.objects().1, time(now));
        }
        match self.objects() {
            (None, new) if self.with.is_some() => {
                let snapshot = Snapshot::from_iter(self.relatives(&new).iter().chain([&new]).map(object));
                let snapshot = if self.complete { snapshot.complete() } else { snapshot };
                Linter::default().check_in(&snapshot, &object(&new), time(now))
            }
            (Some(old), new) => Linter::default().check_write(&object(&old), &object(&new), time(now)),
            (None, new) => Linter::default().check(&object(&new), time(now)),
        }
    }
}
