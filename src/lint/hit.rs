//! What a rule saw, before the linter decides whether it is a finding.

use std::fmt::Display;
use std::time::Duration;

use crate::derive::tree::assessment::Cause;
use crate::model::condition::Condition;
use crate::model::object::Object;
use crate::model::time::Time;

/// How to tell the age of a state that has a grace period.
#[derive(Clone, Copy)]
pub(crate) enum Onset {
    /// It has lasted at least since the status last changed.
    LastChange,
    At(Time),
    /// As `At`, and believed even by a watcher that saw it come and go, as a crash loop does.
    Proven(Time),
    /// Only watching can tell.
    Unknown,
    /// No correct writer passes through this state, so its age does not matter.
    Irrelevant,
}

/// The message must state both `reported` and `derived`, since a warning holds nothing else.
pub(crate) struct Hit {
    pub path: String,
    pub reported: String,
    pub derived: String,
    pub message: String,
    pub onset: Onset,
    /// In place of the rule's own period, for a case that is plain sooner.
    pub grace: Option<Duration>,
    /// The other fields that it rests on, if it rests on no more. A fault elsewhere then does not explain it.
    pub evidence: Option<Vec<String>>,
    /// The other object that explains it. It is kept apart from the message, since not every reader may see its words.
    pub cause: Option<Cause>,
    /// False if the object's kind never promised what it breaks. The finding is then at most misleading.
    pub is_promised: bool,
}

impl Hit {
    pub fn new(path: impl Display, reported: impl Display, derived: impl Display, message: impl Into<String>) -> Self {
        Self {
            path: path.to_string(),
            reported: reported.to_string(),
            derived: derived.to_string(),
            message: message.into(),
            onset: Onset::LastChange,
            grace: None,
            evidence: None,
            cause: None,
            is_promised: true,
        }
    }

    /// A hit that reads `NAME is REPORTED but should be DERIVED: WHY`.
    pub fn should_be(
        name: impl Display,
        path: impl Display,
        reported: impl Display,
        derived: impl Display,
        why: impl Display,
    ) -> Self {
        Self::new(path, &reported, &derived, format!("{name} is {reported} but should be {derived}: {why}"))
    }

    /// [`Hit::should_be`] for a field directly under `status`.
    pub fn field(name: &str, reported: impl Display, derived: impl Display, why: impl Display) -> Self {
        Self::should_be(name, format_args!("status.{name}"), reported, derived, why)
    }

    /// [`Hit::should_be`] for the status of a condition.
    pub fn condition(condition: &Condition, derived: impl Display, why: impl Display) -> Self {
        Self::should_be(&condition.name, condition.path("status"), &condition.status, derived, why)
    }

    pub fn since(self, time: Option<Time>) -> Self {
        Self { onset: time.map_or(Onset::LastChange, Onset::At), ..self }
    }

    pub fn proven_since(self, time: Time) -> Self {
        Self { onset: Onset::Proven(time), ..self }
    }

    /// As [`Hit::since`], for a state that the status's own timestamps cannot date.
    pub fn since_known(self, time: Option<Time>) -> Self {
        Self { onset: time.map_or(Onset::Unknown, Onset::At), ..self }
    }

    pub fn resting_on<Path: Display>(self, paths: impl IntoIterator<Item = Path>) -> Self {
        Self { evidence: Some(paths.into_iter().map(|path| path.to_string()).collect()), ..self }
    }

    pub fn caused_by(self, cause: Option<Cause>) -> Self {
        Self { cause, ..self }
    }

    pub fn promised_if(self, is_promised: bool) -> Self {
        Self { is_promised, ..self }
    }

    /// Whether this could be a consequence of the fault at `cause`.
    pub fn may_follow_from(&self, cause: &Self) -> bool {
        let touches =
            |path: &String| overlap(path, &cause.path) || cause.evidence.iter().flatten().any(|it| overlap(path, it));
        match (&self.evidence, container_of(&self.path), container_of(&cause.path)) {
            (Some(evidence), ..) => touches(&self.path) || evidence.iter().any(touches),
            (None, Some(own), Some(other)) => own == other || own.split('[').next() != other.split('[').next(),
            (None, ..) => true,
        }
    }

    /// For a disagreement between `object` and relatives that have been as they are since `theirs`.
    pub fn since_both(self, theirs: Option<Time>, object: &Object) -> Self {
        Self { onset: theirs.and(theirs.max(object.status_changed())).map_or(Onset::Unknown, Onset::At), ..self }
    }

    pub fn without_grace_if(self, certain: bool) -> Self {
        if certain { Self { onset: Onset::Irrelevant, ..self } } else { self }
    }
}

fn overlap(a: &str, b: &str) -> bool {
    let is_under = |inner: &str, outer: &str| {
        inner.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
    };
    is_under(a, b) || is_under(b, a)
}

/// `status.containerStatuses[1` for any field of that container.
fn container_of(path: &str) -> Option<&str> {
    path.split_once(']').map(|(entry, _)| entry).filter(|entry| entry.contains("ontainerStatuses["))
}

/// How a hit shows a field that may be unset.
pub(crate) fn or_absent(value: Option<impl Display>) -> String {
    value.map_or("absent".to_owned(), |value| value.to_string())
}
