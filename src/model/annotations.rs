//! The few annotations that are read. The others are dropped unread: the last applied configuration holds environment
//! values.

use std::fmt;

use borsh::{BorshDeserialize, BorshSerialize};
use serde::de::{Deserialize, Deserializer, IgnoredAny, MapAccess, Visitor};

use super::scalar::{Scalar, Text};

/// Parts of the names of annotations that tell a controller to leave an object alone.
const PAUSE_WORDS: [&str; 5] = ["pause", "suspend", "hibernat", "skip-reconcil", "stop"];
/// These are about something else than the object's controller, or record a pause that is over.
const OTHER_WORDS: [&str; 5] = ["before", "last", "time", "schedule", "hook"];

#[derive(Clone, Default, PartialEq, serde::Serialize, BorshSerialize, BorshDeserialize)]
pub(crate) struct Annotations {
    pub ignore: Scalar,
    /// Why rules are ignored, in the words of whoever did it.
    pub ignore_reason: Option<Scalar>,
    pub findings: Option<Scalar>,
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
    let name = key.rsplit('/').next().unwrap_or(key);
    PAUSE_WORDS.iter().any(|word| name.contains(word)) && !OTHER_WORDS.iter().any(|word| name.contains(word))
}

/// As in `kustomize.toolkit.fluxcd.io/reconcile: disabled`.
fn is_reconcile_switch(key: &str) -> bool {
    key.contains("/reconcil")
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
