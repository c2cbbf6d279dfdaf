//! How a rule is declared, what it may look at, and what it returns.

use std::cell::OnceCell;
use std::fmt;
use std::time::Duration;

pub(crate) use super::hit::{Hit, Onset, or_absent};
use crate::derive::custom::parsed::ParsedStatus;
use crate::derive::recount::miscounts::Miscounts;
use crate::derive::tree::AssessContext;
use crate::derive::tree::assessment::Assessment;
use crate::lint::finding::Class;
use crate::mapping::{DependentsPolicy, Mapping};
use crate::model::kind::{Kind, is_kubernetes_group};
use crate::model::link::Relation;
use crate::model::object::{Object, View};
use crate::model::time::Time;
use crate::model::version::KubeVersion;
use crate::snapshot::Dependents;
use crate::snapshot::history::History;

/// The grace period of a rule that has no reason for another.
pub(crate) const USUAL_GRACE: Option<Duration> = Some(Duration::from_secs(60));

/// One entry of the catalogue; see [`rules`](crate::rules).
pub struct Rule {
    pub(crate) id: &'static str,
    pub(crate) class: Class,
    pub(crate) kinds: &'static [Kind],
    pub(crate) grace: Option<Duration>,
    pub(crate) allows: Allowance,
    pub(crate) reports: Reports,
    /// Rules for faults that this one's would be a consequence of. It stays quiet while one of them fires.
    pub(crate) explained_by: &'static [&'static Rule],
    pub(crate) check: Check,
    pub(crate) doc: Explanation,
}

/// What a rule's grace period is time for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Allowance {
    /// For a controller to notice a change, and report it.
    TimeToReact,
    /// For the work itself, which takes no less under test.
    TimeToFinish,
}

/// How many findings a rule's hits on one object make.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reports {
    /// The first hit stands for all.
    Once,
    /// Each hit is a fault of its own.
    EachField,
}

/// A rule's logic, by what it needs. The linter runs the checks that an observation can feed.
#[derive(Clone, Copy)]
pub(crate) enum Check {
    /// One status, even a pasted one whose spec has to be guessed.
    Status(fn(&Context<'_>) -> Vec<Hit>),
    /// One whole object.
    State(fn(&Context<'_>) -> Vec<Hit>),
    /// One whole object, even while it is being deleted. No other check is made of such an object, unless it is a pod.
    Deleting(fn(&Context<'_>) -> Vec<Hit>),
    /// Two versions that follow each other.
    Step(fn(&Step<'_>) -> Vec<Hit>),
    /// The object among the others.
    Tree(fn(&Tree<'_>) -> Vec<Hit>),
    /// The digest of its recent writes.
    History(fn(&History, &Context<'_>) -> Option<Hit>),
}

impl Check {
    /// Nothing, if `cx` lacks what the check needs.
    pub fn run(self, cx: &Context<'_>) -> Vec<Hit> {
        let hits = match self {
            Self::Status(check) | Self::State(check) | Self::Deleting(check) => Some(check(cx)),
            Self::Step(check) => cx.old.map(|old| check(&Step { old, cx })),
            Self::Tree(check) => cx.tree().map(|tree| check(&tree)),
            Self::History(check) => cx.history.map(|history| Vec::from_iter(check(history, cx))),
        };
        hits.unwrap_or_default()
    }
}

/// The write that turns `old` into the context's object.
pub(crate) struct Step<'a> {
    pub old: &'a Object,
    pub cx: &'a Context<'a>,
}

impl<'a> Step<'a> {
    /// Runs a check of the old and the new version, as views of one kind.
    pub fn judge<T: View + 'a, Hits: IntoIterator<Item = Hit>>(
        &self,
        check: fn(&'a T, &'a T, &Context<'a>) -> Hits,
    ) -> Vec<Hit> {
        match (T::of(self.old), T::of(self.cx.object)) {
            (Some(old), Some(new)) => check(old, new, self.cx).into_iter().collect(),
            _ => Vec::new(),
        }
    }
}

/// The context's object among the others.
pub(crate) struct Tree<'a> {
    pub cx: &'a Context<'a>,
    pub dependents: &'a Dependents<'a>,
    assess_context: AssessContext<'a>,
}

impl<'a> Tree<'a> {
    /// The same one that `get` prints.
    pub fn assessment(&self) -> &'a Assessment {
        self.cx.assessment.get_or_init(|| self.assess_context.assess(self.cx.object, self.dependents))
    }

    /// The [`Assessment::dependents`]. Where there are none, this spares assessing all that the object links to.
    pub fn assessed_dependents(&self) -> &'a [Assessment] {
        if self.dependents.all().is_empty() { &[] } else { &self.assessment().dependents }
    }

    pub fn dependents_of<'b>(&self, other: &'b Object) -> Dependents<'b>
    where
        'a: 'b,
    {
        Dependents::new(self.assess_context.snapshot, self.assess_context.mappings, other)
    }

    pub fn miscounts(&self) -> &'a Miscounts {
        self.cx.miscounts.get_or_init(|| Miscounts::of(self.cx.object, self.dependents, self.cx.now))
    }

    /// Whether the mapping of one of its owners says that what lies below may rightly be unready.
    pub fn is_excused_by_owner(&self) -> bool {
        let owners = self.assess_context.snapshot.targets(self.cx.object, Relation::PARENTS);
        owners
            .filter_map(|owner| self.assess_context.mappings.find(&owner))
            .any(|it| it.dependents != DependentsPolicy::Needed)
    }

    /// Runs a check of a custom resource against what it owns.
    pub fn read<Hits: IntoIterator<Item = Hit>>(&self, check: fn(&ParsedStatus<'_>, &Self) -> Hits) -> Vec<Hit> {
        self.cx.parsed.into_iter().flat_map(|parsed| check(parsed, self)).collect()
    }
}

/// A rule in words, as `statuslint explain` prints it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Explanation {
    /// What a finding means, in one sentence.
    pub means: &'static str,
    /// Why it matters.
    pub matters: &'static str,
    /// The usual causes.
    pub causes: &'static str,
    /// What to do.
    pub action: &'static str,
    /// The legitimate shapes on which the rule stays silent.
    pub silent: &'static str,
    /// The upstream logic that it rests on. Paths are in kubernetes/kubernetes unless a project is named.
    pub upstream: &'static str,
    /// Where to read that logic, at a tag.
    pub links: &'static [&'static str],
}

impl Rule {
    /// The stable name, such as `pod-terminal-but-ready`.
    pub fn id(&self) -> &'static str {
        self.id
    }

    /// The class of its findings.
    pub fn class(&self) -> Class {
        self.class
    }

    /// The kinds that it judges; `custom` stands for custom resources.
    pub fn kinds(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.kinds.iter().map(|kind| kind.name())
    }

    /// How long the state is normal for by default, if it ever is.
    pub fn grace(&self) -> Option<Duration> {
        self.grace
    }

    /// Whether it needs other objects, which only [`Linter::check_all`](crate::Linter::check_all) gives it.
    pub fn is_relational(&self) -> bool {
        matches!(self.check, Check::Tree(_))
    }

    /// Whether it needs a series of writes, which only [`Linter::check_writes`](crate::Linter::check_writes) gives it.
    pub fn needs_history(&self) -> bool {
        matches!(self.check, Check::History(_))
    }

    /// The rule in words.
    pub fn explanation(&self) -> &Explanation {
        &self.doc
    }
}

impl fmt::Debug for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Rule").field("id", &self.id).finish_non_exhaustive()
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub object: &'a Object,
    /// The version that this write replaces.
    pub old: Option<&'a Object>,
    /// True for a status as its writer sends it; false for a stored one, whose spec may have moved on.
    pub is_write: bool,
    pub now: Option<Time>,
    pub version: KubeVersion,
    pub mapping: Option<&'a Mapping>,
    /// For a custom resource.
    pub parsed: Option<&'a ParsedStatus<'a>>,
    /// Who wrote the status, if that is known.
    pub writer: Option<&'a str>,
    pub dependents: Option<&'a Dependents<'a>>,
    pub history: Option<&'a History>,
    pub(super) assess_context: Option<AssessContext<'a>>,
    pub(super) assessment: &'a OnceCell<Assessment>,
    pub(super) miscounts: &'a OnceCell<Miscounts>,
}

impl<'a> Context<'a> {
    /// Runs a check of the object alone.
    pub fn judge<T: View + 'a, Hits: IntoIterator<Item = Hit>>(&self, check: fn(&'a T, &Self) -> Hits) -> Vec<Hit> {
        match T::of(self.object) {
            Some(view) => check(view, self).into_iter().collect(),
            None => Vec::new(),
        }
    }

    /// Runs a check of a custom resource alone.
    pub fn read<Hits: IntoIterator<Item = Hit>>(&self, check: fn(&ParsedStatus<'_>, &Self) -> Hits) -> Vec<Hit> {
        match self.parsed {
            Some(parsed) => check(parsed, self).into_iter().collect(),
            None => Vec::new(),
        }
    }

    /// The object among the others, where those are known.
    pub fn tree(&'a self) -> Option<Tree<'a>> {
        Some(Tree { cx: self, dependents: self.dependents?, assess_context: self.assess_context? })
    }

    /// Whether the object's kind is held to the API conventions: Kubernetes' own kinds are, and a custom kind if its
    /// mapping `vouches` for the field in question.
    pub fn keeps_conventions(&self, vouches: impl Fn(&Mapping) -> bool) -> bool {
        let is_custom =
            self.object.known_kind() == Some(Kind::Custom) && !is_kubernetes_group(self.object.header().group());
        !is_custom || self.mapping.is_some_and(vouches)
    }

    pub fn old<T: View>(&self) -> Option<&'a T> {
        self.old.and_then(T::of)
    }

    /// Whether the status may be compared with the spec. `current` is what the observed generation says, if there is
    /// one. Without, only a write or a spec that was never edited can be trusted.
    pub fn status_describes_spec(&self, current: Option<bool>) -> bool {
        current.unwrap_or(self.is_write || self.object.header().is_unedited())
    }
}
