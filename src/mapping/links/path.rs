//! A path that may go through every entry of lists, such as `spec.rules[].backendRefs[]`.

use serde::Deserialize;
use serde_json::Value;

use crate::mapping::MappedPath;
use crate::model::custom::Custom;
use crate::text::path::FieldPath;

/// A path into the spec or status, in which `[]` stands for every entry of a list.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema), schemars(with = "String", extend("pattern" = r"^(spec|status)\.")))]
#[serde(try_from = "String")]
pub(crate) struct ListPath {
    text: String,
    /// The part before the first `[]`.
    pub start: MappedPath,
    /// The part after each `[]`.
    within_entries: Vec<FieldPath>,
}

/// A value that a path leads to.
#[derive(Clone, Copy)]
pub(super) struct Found<'a> {
    pub value: &'a Value,
    /// The entry of the last list on the way.
    pub item: Option<&'a Value>,
}

impl TryFrom<String> for ListPath {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let mut parts = text.split("[]");
        let start = MappedPath::try_from(parts.next().unwrap_or_default().to_owned())?;
        let within_entry = |part: &str| match part.strip_prefix('.') {
            Some(path) => path.parse(),
            None if part.is_empty() => Ok(FieldPath::default()),
            None => Err(format!("`{text}` needs a dot after `[]`")),
        };
        let within_entries = parts.map(within_entry).collect::<Result<_, _>>()?;
        Ok(Self { text, start, within_entries })
    }
}

impl ListPath {
    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn goes_through_list(&self) -> bool {
        !self.within_entries.is_empty()
    }

    pub(super) fn read<'a>(&self, custom: &'a Custom) -> Vec<Found<'a>> {
        let mut found = Vec::from_iter(custom.get(&self.start).map(|value| Found { value, item: None }));
        for path in &self.within_entries {
            let entries = found.iter().filter_map(|list| list.value.as_array()).flatten();
            found = entries.filter_map(|entry| Some(Found { value: path.find(entry)?, item: Some(entry) })).collect();
        }
        found
    }
}
