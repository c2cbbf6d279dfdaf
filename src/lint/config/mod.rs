//! The config file: what it holds, and what that means for one finding.

mod error;
mod exemption;
mod profile;
mod values;

use std::collections::BTreeMap;
#[cfg(feature = "cli")]
use std::collections::BTreeSet;
use std::time::Duration;

use serde::Deserialize;

pub use self::error::ConfigError;
pub(crate) use self::exemption::Coverage;
use self::exemption::Exemption;
use self::values::{FormatVersion, Pattern, RuleId};
use crate::lint::finding::Mode;
use crate::lint::rule::Rule;
use crate::mapping::{self, Mapping, Mappings, warnings};
use crate::model::object::Object;
use crate::model::time::Time;
#[cfg(feature = "cli")]
use crate::snapshot::Labels;
use crate::text::duration::Period;
use crate::text::json::{self, FieldError};
use crate::text::path::FieldPath;
use crate::text::yaml;

/// Which rules run where, and what is known of custom kinds. The default runs every rule everywhere.
#[derive(Clone, Debug, Default)]
pub struct Config {
    mode: Mode,
    rules: BTreeMap<RuleId, RuleSettings>,
    namespaces: BTreeMap<Pattern, NamespaceSettings>,
    pub(super) exemptions: Vec<Exemption>,
    control_plane_users: Vec<Pattern>,
    pub(crate) mappings: Mappings,
    warnings: Vec<ConfigError>,
}

/// The statuslint config file.
#[derive(Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema), schemars(title = "statuslint config"))]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct ConfigFile {
    /// The version of this format.
    #[serde(rename = "version")]
    _version: FormatVersion,
    /// The mode where neither the rule nor the namespace has one. Defaults to `warn`.
    mode: Option<Mode>,
    /// Settings by rule id.
    rules: Option<BTreeMap<RuleId, RuleSettings>>,
    /// Settings by namespace; `*` matches any text.
    namespaces: Option<BTreeMap<Pattern, NamespaceSettings>>,
    /// Findings to drop.
    exemptions: Option<Vec<Exemption>>,
    /// More users to treat as nodes or the control plane: never denied, and their edits are not judged.
    control_plane_users: Option<Vec<Pattern>>,
    /// What the status of custom kinds promises. A mapping replaces a shipped one for the same kind.
    mappings: Option<Vec<Mapping>>,
    /// False leaves out the mappings that ship with statuslint, so that only the conventions and your own apply.
    shipped_mappings: Option<bool>,
}

#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
struct RuleSettings {
    /// False turns the rule off.
    enabled: Option<bool>,
    /// Replaces the grace period of a rule that has one.
    grace: Option<Period>,
    /// Where the namespace has a mode too, the milder one holds.
    mode: Option<Mode>,
}

#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
struct NamespaceSettings {
    /// Where the rule or another matching entry has a mode too, the mildest holds.
    mode: Mode,
}

impl Config {
    /// Reads the text of a config file.
    ///
    /// # Errors
    /// On anything unknown or invalid, with its line and, for a name, the nearest match.
    pub fn from_yaml(text: &str) -> Result<Self, ConfigError> {
        let mut documents = yaml::documents(text.trim_start_matches('\u{feff}')).into_iter();
        let document =
            documents.next().ok_or_else(|| ConfigError::new(1, "the file is empty; start it with `version: 1`"))??;
        if let Some(second) = documents.next() {
            return Err(ConfigError::new(second?.line, "a config is one YAML document, but another starts here"));
        }
        let file = json::decode_tracked::<ConfigFile>(&document.json).and_then(ConfigFile::validated);
        let file = file.map_err(|error| ConfigError::at_field(&error, &document))?;
        let mut mappings = file.mappings.unwrap_or_default();
        mapping::locate(&mut mappings, mapping::CONFIG_FILE, &document, &FieldPath::key("mappings"));
        let mut warnings = Vec::new();
        for (index, mapping) in mappings.iter().enumerate() {
            for (key, cause) in warnings::at_load(mapping) {
                let path = format!("mappings[{index}].{key}").parse().unwrap_or_default();
                warnings.push(ConfigError::at_field(&FieldError { path, cause }, &document));
            }
        }
        Ok(Self {
            warnings,
            mode: file.mode.unwrap_or_default(),
            rules: file.rules.unwrap_or_default(),
            namespaces: file.namespaces.unwrap_or_default(),
            exemptions: file.exemptions.unwrap_or_default(),
            control_plane_users: file.control_plane_users.unwrap_or_default(),
            mappings: Mappings::new(mappings, file.shipped_mappings.unwrap_or(true)),
        })
    }

    /// What loads but is most likely a mistake, such as a misspelt path in a mapping.
    pub fn warnings(&self) -> &[ConfigError] {
        &self.warnings
    }

    #[cfg(feature = "cli")]
    pub(crate) fn same_mappings(&self, other: &Self) -> bool {
        self.mappings == other.mappings
    }

    fn settings(&self, rule: &Rule) -> Option<&RuleSettings> {
        self.rules.get(&RuleId(rule.id))
    }

    pub(crate) fn is_enabled(&self, rule: &Rule) -> bool {
        self.settings(rule).and_then(|settings| settings.enabled).unwrap_or(true)
    }

    pub(crate) fn grace_of(&self, rule: &Rule) -> Option<Duration> {
        Some(self.settings(rule)?.grace?.0)
    }

    /// Whether `controlPlaneUsers` matches `user`. It is not part of the library's API.
    #[doc(hidden)]
    pub fn names_as_control_plane(&self, user: &str) -> bool {
        self.control_plane_users.iter().any(|pattern| pattern.matches(user))
    }

    /// Whether namespaces have to be fetched for the exemptions to work.
    #[cfg(feature = "cli")]
    pub(crate) fn reads_namespace_labels(&self) -> bool {
        self.exemptions.iter().any(Exemption::reads_namespace_labels)
    }

    /// The positions of the exemptions whose `namespaceLabels` these satisfy.
    #[cfg(feature = "cli")]
    pub(crate) fn exemptions_selecting(&self, labels: &Labels) -> BTreeSet<usize> {
        let numbered = self.exemptions.iter().enumerate();
        numbered.filter(|(_, exemption)| exemption.selects_namespace(labels)).map(|(index, _)| index).collect()
    }

    /// A warning for each exemption that no longer holds at `now`.
    pub(crate) fn expired_exemptions(&self, now: Option<Time>) -> Vec<String> {
        let mut warnings = Vec::new();
        for (index, exemption) in self.exemptions.iter().enumerate() {
            let Some(expiry) = exemption.expired_at(now) else { continue };
            let reason = exemption.reason().map(|reason| format!(" ({reason})")).unwrap_or_default();
            warnings.push(format!("exemptions[{index}] expired: it held until {expiry}{reason}"));
        }
        warnings
    }

    pub(crate) fn mode_in(&self, rule: &Rule, namespace: Option<&str>) -> Mode {
        let matching = self.namespaces.iter().filter(|(name, _)| namespace.is_some_and(|it| name.matches(it)));
        let modes = matching.map(|(_, settings)| settings.mode).chain(self.settings(rule).and_then(|it| it.mode));
        modes.min().unwrap_or(self.mode)
    }
}

/// Whether the object's `statuslint/ignore` annotation names the rule, or all of them.
pub(crate) fn is_ignored(rule: &Rule, object: &Object) -> bool {
    let annotation = &object.header().meta.annotations.ignore;
    annotation.split(',').any(|entry| [rule.id, "true", "all"].contains(&entry.trim()))
}

impl ConfigFile {
    /// Refuses settings that would otherwise do nothing, or far too much, in silence.
    fn validated(self) -> Result<Self, FieldError> {
        let invalid = |path: String, cause: &str| {
            Err(FieldError { path: path.parse().unwrap_or_default(), cause: cause.to_owned() })
        };
        for (id, settings) in self.rules.iter().flatten() {
            if settings.grace.is_some() && crate::lint::rules::find(id.0).is_ok_and(|rule| rule.grace.is_none()) {
                return invalid(
                    format!("rules.{}.grace", id.0),
                    "this rule has no grace period: its state is never normal",
                );
            }
        }
        for (index, exemption) in self.exemptions.iter().flatten().enumerate() {
            if let Err(cause) = exemption.validate() {
                return invalid(format!("exemptions[{index}]"), cause);
            }
        }
        let mappings = self.mappings.as_deref().unwrap_or_default();
        for (index, mapping) in mappings.iter().enumerate() {
            if let Err((key, cause)) = mapping.validate() {
                return invalid(format!("mappings[{index}].{key}"), cause);
            }
            if let Some(kind) = mappings[..index].iter().find_map(|earlier| mapping.overlap(earlier)) {
                return invalid(
                    format!("mappings[{index}].kinds"),
                    &format!("{kind} is already mapped; merge the two"),
                );
            }
        }
        Ok(self)
    }
}
