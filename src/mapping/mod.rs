//! What a kind without rules of its own promises: by convention, by its CRD, and by a mapping.

mod comparison;
pub(crate) mod conventions;
mod predicate;
#[cfg(feature = "cli")]
pub(crate) mod pruning;
mod table;
#[cfg(feature = "cli")]
mod usage;
pub(crate) mod vocabulary;
pub(crate) mod warnings;

use std::sync::LazyLock;

pub(crate) use self::comparison::{Comparison, MappedPath, Scope};
pub(crate) use self::predicate::Predicate;
pub(crate) use self::table::{Claim, CounterPaths, DependentsPolicy, Mapping, StateCase};
#[cfg(feature = "cli")]
pub(crate) use self::usage::Usage;
use crate::model::custom::Custom;
use crate::model::definition::DefinedVersion;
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
    mappings: std::sync::OnceLock<Vec<Mapping>>,
}

impl ShippedFile {
    fn new(name: &'static str, text: &'static str) -> Self {
        let values = text.lines().filter_map(|line| line.strip_prefix("- group:")?.split_whitespace().next());
        let groups = values.map(|value| value.trim_matches(['"', '\''])).collect();
        Self { name, text, groups, mappings: std::sync::OnceLock::new() }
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
        let files = SHIPPED.iter().filter(move |file| self.uses_shipped && file.groups.contains(&group));
        self.own.iter().chain(files.flat_map(ShippedFile::mappings))
    }

    pub fn find(&self, object: &Object) -> Option<&Mapping> {
        let custom = Custom::of(object)?;
        self.of_group(custom.group()).find(|mapping| mapping.fits(custom))
    }

    #[cfg(feature = "cli")]
    pub fn covers(&self, group: &str, kind: &str) -> bool {
        self.of_group(group).any(|mapping| mapping.covers(group, kind))
    }

    #[cfg(feature = "cli")]
    pub fn all(&self) -> impl Iterator<Item = &Mapping> {
        self.own.iter().chain(SHIPPED.iter().filter(|_| self.uses_shipped).flat_map(ShippedFile::mappings))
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
