//! The few annotations that are read. The others are dropped unread: the last applied configuration holds environment
//! values.

use std::fmt;

use borsh::{BorshDeserialize, BorshSerialize};
use serde::de::{Deserialize, Deserializer, IgnoredAny, MapAccess, Visitor};

use super::scalar::{Scalar, Text};

/// The words with which the name of an annotation tells a controller to leave an object alone.
const PAUSE_WORDS: [&str; 9] =
    ["pause", "paused", "suspend", "suspended", "hibernate", "hibernation", "stop", "stopped", "skip"];
/// What such a name may say beside that. Any other word makes it a setting that only mentions a pause.
const PAUSED_THINGS: [&str; 7] =
    ["reconcile", "reconciliation", "reconciling", "resource", "replicas", "operator", "controller"];

#[derive(Clone, Default, PartialEq, serde::Serialize, BorshSerialize, BorshDeserialize)]
pub(crate) struct Annotations {
    pub ignore: Scalar,
    /// Why rules are ignored, in the words of whoever did it.
    pub ignore_reason: Option<Scalar>,
    pub findings: Option<Scalar>,
    /// Whether `wait` is to leave the object out.
    pub skips_wait: bool,
    /// On a mirror pod, the uid of its static pod.
    pub mirror: Option<Scalar>,
    /// On a ReplicaSet, its Deployment's revision.
    pub revision: Option<i64>,
    /// On a DaemonSet, the generation of its template, which its newest pods carry as a label.
    pub template_generation: Option<i64>,
    /// The key of an annotation that asks for a pause.
    pub pause: Option<String>,
}

fn may_pause(key: &str) -> bool {
    // Without a domain, the first word says whose it is.
    let name = key.split_once('/').or(key.split_once('-')).map_or(key, |(_, name)| name);
    let is_pause = |word: &str| PAUSE_WORDS.iter().any(|known| word.eq_ignore_ascii_case(known));
    let words = || name.split(['-', '_']);
    name != "skip" && words().any(is_pause) && words().all(|word| is_pause(word) || PAUSED_THINGS.contains(&word))
}

/// As in `example.com/reconcile: disabled`.
fn is_reconcile_switch(key: &str) -> bool {
    key.contains("/reconcil")
}

impl Annotations {
    /// The key of the annotation that pauses an object of this API group. A switch of another project's stops only
    /// that project, as when a GitOps tool is told not to apply the object.
    pub fn pause_in(&self, group: &str) -> Option<&str> {
        let key = self.pause.as_deref().filter(|_| group.contains('.'))?;
        let is_own = key.split_once('/').is_some_and(|(domain, _)| group.ends_with(domain));
        (may_pause(key) || is_own).then_some(key)
    }
}

impl<'de> Deserialize<'de> for Annotations {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(AnnotationsVisitor)
    }
}

struct AnnotationsVisitor;

impl<'de> Visitor<'de> for AnnotationsVisitor {
    type Value = Annotations;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Annotations, A::Error> {
        let mut read = Annotations::default();
        while let Some(Text(key)) = map.next_key()? {
            match &*key {
                "statuslint/ignore" => read.ignore = map.next_value()?,
                "statuslint/ignore-reason" => read.ignore_reason = map.next_value()?,
                "statuslint/findings" => read.findings = map.next_value()?,
                "statuslint/skip-wait" => read.skips_wait = map.next_value::<Scalar>()?.eq_ignore_ascii_case("true"),
                "kubernetes.io/config.mirror" => read.mirror = map.next_value()?,
                "deployment.kubernetes.io/revision" => read.revision = map.next_value::<Scalar>()?.parse().ok(),
                "deprecated.daemonset.template.generation" => {
                    read.template_generation = map.next_value::<Scalar>()?.parse().ok();
                }
                other if may_pause(other) => {
                    let value: Scalar = map.next_value()?;
                    if !["false", "off", "no", "disabled"].iter().any(|word| value.eq_ignore_ascii_case(word)) {
                        read.pause = Some(key.into_owned());
                    }
                }
                other if is_reconcile_switch(other) => {
                    if map.next_value::<Scalar>()?.eq_ignore_ascii_case("disabled") {
                        read.pause = Some(key.into_owned());
                    }
                }
                _ => drop(map.next_value::<IgnoredAny>()?),
            }
        }
        Ok(read)
    }
}
