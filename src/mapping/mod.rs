//! What a kind without rules of its own promises: by convention, by its CRD, and by a mapping.

mod comparison;
pub(crate) mod conventions;
pub(crate) mod links;
mod predicate;
#[cfg(feature = "cli")]
pub(crate) mod pruning;
mod table;
#[cfg(feature = "cli")]
mod usage;
pub(crate) mod vocabulary;
pub(crate) mod warnings;

use std::cmp::Reverse;
use std::sync::LazyLock;

pub(crate) use self::comparison::{Comparison, MappedPath, Scope};
pub(crate) use self::predicate::Predicate;
pub(crate) use self::table::{Claim, CounterPaths, DependentsPolicy, Mapping, StateCase};
#[cfg(feature = "cli")]
pub(crate) use self::usage::Usage;
use crate::model::custom::Custom;
use crate::model::definition::DefinedVersion;
use crate::model::header::Header;
use crate::model::object::{Object, View};
use crate::text::json;
use crate::text::path::{FieldPath, Step};
use crate::text::yaml::{self, Document};

/// What stands for the file of a mapping that the user wrote.
pub(crate) const CONFIG_FILE: &str = "the config";

/// The name and text of each file in `shipped/`; see build.rs.
const SHIPPED_FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/shipped.rs"));

/// Each file is parsed when its group first comes up, so that a short command pays only for what it meets.
static SHIPPED: LazyLock<Vec<ShippedFile>> =
    LazyLock::new(|| SHIPPED_FILES.iter().map(|&(name, text)| ShippedFile::new(name, text)).collect());

struct ShippedFile {
    name: &'static str,
    text: &'static str,
    groups: Vec<&'static str>,
    /// Whether it says something of objects of other groups.
    is_general: bool,
    mappings: std::sync::OnceLock<Vec<Mapping>>,
}

impl ShippedFile {
    fn new(name: &'static str, text: &'static str) -> Self {
        let values = text.lines().filter_map(|line| line.strip_prefix("- group:")?.split_whitespace().next());
        let groups = values.map(|value| value.trim_matches(['"', '\''])).collect();
        let is_general = ["\n  propagates:", "\n  templateHashLabel:"].iter().any(|key| text.contains(key));
        Self { name, text, groups, is_general, mappings: std::sync::OnceLock::new() }
    }

    fn mappings(&self) -> &[Mapping] {
        self.mappings.get_or_init(|| self.parse().expect("a test loads every shipped file"))
    }

    fn parse(&self) -> Result<Vec<Mapping>, String> {
        let document = yaml::documents(self.text).into_iter().next().ok_or("is empty")?;
        let document = document.map_err(|error| format!("line {}: {}", error.line, error.cause))?;
        let mut mappings: Vec<Mapping> = json::decode_tracked(&document.json).map_err(|error| error.to_string())?;
        locate(&mut mappings, self.name, &document, &FieldPath::default());
        Ok(mappings)
    }
}

/// Records where each of `mappings`, which stand at `list` in `document`, was written.
pub(crate) fn locate(mappings: &mut [Mapping], file: &'static str, document: &Document, list: &FieldPath) {
    let entries = |text| serde_json::from_str::<Vec<&serde_json::value::RawValue>>(text).unwrap_or_default();
    let states = FieldPath(vec![Step::Key("states".to_owned())]);
    for (mapping, text) in mappings.iter_mut().zip(entries(json::locate(&document.json, list))) {
        let cases = entries(json::locate(text.get(), &states));
        mapping.file = file;
        mapping.state_lines =
            cases.iter().map(|it| document.line + json::lines_before(it.get(), &document.json)).collect();
    }
}

/// The mappings in force.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Mappings {
    own: Vec<Mapping>,
    uses_shipped: bool,
}

impl Default for Mappings {
    fn default() -> Self {
        Self::new(Vec::new(), true)
    }
}

impl Mappings {
    pub fn new(own: Vec<Mapping>, uses_shipped: bool) -> Self {
        Self { own, uses_shipped }
    }

    /// The user's own come first, since one of those replaces a shipped one.
    fn of_group(&self, group: &str) -> impl Iterator<Item = &Mapping> {
        self.in_files(move |file| file.groups.iter().any(|pattern| table::is_in_group(pattern, group)))
    }

    fn in_files(&self, is_relevant: impl Fn(&ShippedFile) -> bool) -> impl Iterator<Item = &Mapping> {
        let files = SHIPPED.iter().filter(move |file| self.uses_shipped && is_relevant(file));
        self.own.iter().chain(files.flat_map(ShippedFile::mappings))
    }

    /// Whether its labels say that it is handed on to other clusters, where its pods run.
    pub fn is_propagated(&self, header: &Header) -> bool {
        let bears_any = |keys: &[String]| keys.iter().any(|key| header.label(key).is_some());
        let mut propagations = self.in_files(|file| file.is_general).filter_map(|it| it.propagates.as_ref());
        propagations.any(|propagation| bears_any(&propagation.labels) && !bears_any(&propagation.unless))
    }

    /// `Kind.group` of the custom kind whose ReplicaSets end in `hash`, if one of these labels says so.
    pub fn maker_of_hash(&self, header: &Header, hash: &str) -> Option<String> {
        let has_hash =
            |it: &&Mapping| it.template_hash_label.as_ref().is_some_and(|key| header.label(key) == Some(hash));
        let mapping = self.in_files(|file| file.is_general).find(has_hash)?;
        Some(format!("{}.{}", mapping.kinds.first()?, mapping.group))
    }

    pub fn find(&self, object: &Object) -> Option<&Mapping> {
        let custom = Custom::of(object)?;
        let fitting = self.of_group(custom.group()).filter(|mapping| mapping.fits(custom));
        fitting.min_by_key(|mapping| (mapping.file != CONFIG_FILE, mapping.is_pattern(), Reverse(mapping.group.len())))
    }

    /// The mappings of a kind, in any version.
    #[cfg(feature = "cli")]
    pub fn of_kind<'a>(&'a self, group: &'a str, kind: &'a str) -> impl Iterator<Item = &'a Mapping> {
        self.of_group(group).filter(move |mapping| mapping.covers(group, kind))
    }

    /// Whether a mapping names this very kind.
    #[cfg(feature = "cli")]
    pub fn covers(&self, group: &str, kind: &str) -> bool {
        self.of_kind(group, kind).any(|mapping| !mapping.is_pattern())
    }

    #[cfg(feature = "cli")]
    pub fn all(&self) -> impl Iterator<Item = &Mapping> {
        self.in_files(|_| true)
    }
}

/// What is declared of one object's kind and version.
#[derive(Clone, Copy, Default)]
pub(crate) struct KindSchema<'a> {
    pub mapping: Option<&'a Mapping>,
    pub definition: Option<&'a DefinedVersion>,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_shipped_file_is_valid_beyond_doubt_and_no_two_overlap() {
        let mut earlier: Vec<Mapping> = Vec::new();
        for file in SHIPPED.iter() {
            let mappings = file.parse().unwrap_or_else(|error| panic!("{}: {error}", file.name));
            let groups: Vec<_> = mappings.iter().map(|mapping| &mapping.group).collect();
            assert_eq!(groups, file.groups, "{}: start each mapping with `- group:`", file.name);
            for mapping in mappings {
                assert_eq!((mapping.validate(), warnings::at_load(&mapping)), (Ok(()), vec![]), "{}", file.name);
                assert_eq!(earlier.iter().find_map(|other| mapping.overlap(other)), None, "{}", file.name);
                earlier.push(mapping);
            }
        }
        assert!(!earlier.is_empty());
    }
}
