//! What is truly unwell: one entry for each top owner, worst first.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::io::{self, Write};
use std::time::Duration;

use serde::Serialize;

use super::listing::{Item, Listing};
use super::table::style_of;
use super::terminal::{self, Cell, PLAIN, cell};
use crate::derive::tree::assessment::{Assessment, Cause, Duty};
use crate::files::InputError;
use crate::model::header::group_of;
use crate::model::state::State;
use crate::model::subject::Subject;
use crate::snapshot::Id;
use crate::text::display::counted;
use crate::text::duration;

/// Starting or stopping for longer than this is a problem, though nothing says why. It is a Deployment's default
/// progress deadline.
const TIMEOUT: Duration = Duration::from_secs(10 * 60);
/// Owner references can be made to go on for ever.
const MAX_ANCESTORS: usize = 16;

pub(crate) struct Problems {
    pub items: Vec<Item>,
    /// The top owner of each item that has one, which is well itself.
    owners: HashMap<Id, Subject>,
    summary: Summary,
    errors: Vec<InputError>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Problem<'a> {
    #[serde(flatten)]
    item: &'a Item,
    #[serde(skip_serializing_if = "Option::is_none")]
    owner: Option<&'a Subject>,
    #[serde(skip_serializing_if = "Option::is_none")]
    age_seconds: Option<u64>,
}

#[derive(Serialize)]
struct Json<'a> {
    items: Vec<Problem<'a>>,
    summary: &'a Summary,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    errors: &'a [InputError],
}

#[derive(Serialize)]
struct Summary {
    /// Objects with a status.
    checked: usize,
    /// Those of them whose status names no state, so that they may be unwell unseen.
    unknown: usize,
}

impl Problems {
    pub fn among(Listing { items, errors }: Listing) -> Self {
        // Of several dumps, the last one counts.
        let mut by_id: HashMap<Id, Item> = items.into_iter().map(|item| (item.id(), item)).collect();
        let unknown = by_id.values().filter(|item| item.assessment.state() == State::Unknown && !is_unwell(item));
        let summary = Summary { checked: by_id.len(), unknown: unknown.count() };

        let mut unwell: Vec<&Item> = by_id.values().filter(|item| is_unwell(item)).collect();
        unwell.sort_by(|a, b| rank(a).cmp(&rank(b)));
        let last_runs = last_runs(&by_id);
        let (mut chosen, mut tops, mut owners) = (Vec::new(), HashSet::new(), HashMap::new());
        for item in unwell {
            let ancestors = ancestors(item, &by_id);
            let is_spoken_for = ancestors.iter().any(|ancestor| is_unwell(ancestor));
            let matters = ancestors.first().is_none_or(|owner| matters_under(item, owner, &last_runs));
            let top = ancestors.last().copied();
            if !is_spoken_for && matters && tops.insert(top.unwrap_or(item).id()) {
                chosen.push(item.id());
                owners.extend(top.map(|top| (item.id(), top.assessment.object.clone())));
            }
        }

        let items = chosen.iter().filter_map(|id| by_id.remove(id)).collect();
        Self { items, owners, summary, errors }
    }

    fn entries(&self) -> impl Iterator<Item = Problem<'_>> {
        self.items.iter().map(|item| Problem {
            item,
            owner: self.owners.get(&item.id()),
            age_seconds: age(item).map(|age| age.as_secs()),
        })
    }

    pub fn json(&self) -> impl Serialize {
        Json { items: self.entries().collect(), summary: &self.summary, errors: &self.errors }
    }

    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        if !self.items.is_empty() {
            let headings = ["OBJECT", "STATE", "CLAIMED", "STATUS", "FOR", "CAUSE"];
            terminal::table(out, &headings, self.entries().map(row).collect())?;
            writeln!(out)?;
        }
        let objects = counted(self.summary.checked, "object");
        match (self.items.len(), self.summary.checked) {
            (_, 0) => write!(out, "Found nothing to look at.")?,
            (0, _) => write!(out, "Nothing is unwell among {objects}.")?,
            (problems, _) => write!(out, "{} among {objects}.", counted(problems, "problem"))?,
        }
        if self.summary.unknown > 0 {
            write!(out, " The status of {} names no state.", self.summary.unknown)?;
        }
        if !self.errors.is_empty() {
            write!(out, " Not everything could be read, so there may be more.")?;
        }
        writeln!(out)
    }
}

fn is_unwell(item: &Item) -> bool {
    let assessment = &item.assessment;
    let has_obstacle = assessment.cause.as_ref().is_some_and(Cause::is_obstacle);
    let is_overdue = age(item).is_some_and(|age| age > TIMEOUT);
    match assessment.state() {
        State::Ready | State::Succeeded => false,
        State::Failed | State::NotReady => true,
        State::Suspended => has_obstacle,
        State::Unknown => {
            has_obstacle || (item.shown.is_some() && assessment.derived.status != "NoStatus") || is_node(item)
        }
        State::Terminating => has_obstacle || is_overdue,
        State::Progressing => has_obstacle || (is_overdue && should_settle(item)),
    }
}

/// A Job may run for days, and a claim may wait for its first pod for ever.
fn should_settle(item: &Item) -> bool {
    let Assessment { object, derived, facts, .. } = &item.assessment;
    if item.shown.is_some() {
        return derived.status != "Running";
    }
    derived.replicas.is_some() || (group_of(&object.api_version).contains('.') && facts.duty != Duty::Task)
}

fn is_node(item: &Item) -> bool {
    item.assessment.object.kind == "Node" && item.assessment.object.api_version == "v1"
}

/// Nearest first. A node owns its static pods only in name.
fn ancestors<'a>(item: &'a Item, by_id: &'a HashMap<Id, Item>) -> Vec<&'a Item> {
    let mut line = vec![item];
    while line.len() <= MAX_ANCESTORS {
        let mut owners = line[line.len() - 1].owners().iter().filter_map(|id| by_id.get(id));
        let Some(owner) = owners.find(|owner| !is_node(owner)) else { break };
        // In a circle of owners nobody is on top, and so each speaks for itself.
        if line.iter().any(|known| known.id() == owner.id()) {
            return Vec::new();
        }
        line.push(owner);
    }
    line.split_off(1)
}

/// The newest Job that has ended, of each owner.
fn last_runs(by_id: &HashMap<Id, Item>) -> HashSet<Id> {
    let mut runs: Vec<&Item> =
        by_id.values().filter(|item| item.assessment.object.kind == "Job" && item.assessment.has_ended()).collect();
    runs.sort_by_key(|&run| (run.assessment.facts.created, &run.assessment.object.name));
    let by_owner: HashMap<_, _> = runs.iter().map(|run| (run.owners(), run.id())).collect();
    by_owner.into_values().collect()
}

/// Whether something unwell is worth telling of although its owner is well.
fn matters_under(item: &Item, owner: &Item, last_runs: &HashSet<Id>) -> bool {
    let derived = &owner.assessment.derived;
    match item.assessment.state() {
        // Failed pods and earlier runs are kept as history.
        State::Failed if item.assessment.facts.duty == Duty::Task || item.shown.is_some() => {
            last_runs.contains(&item.id()) && owner.assessment.state() != State::Succeeded
        }
        State::Terminating => true,
        // The state of a built-in workload has taken its pods into account.
        _ => derived.replicas.is_none() && derived.job.is_none(),
    }
}

fn age(item: &Item) -> Option<Duration> {
    let basis = item.basis.as_ref()?;
    let since = match item.assessment.state() {
        State::Terminating => basis.deletion,
        _ => item.assessment.since,
    };
    Some(basis.now?.since(since?))
}

/// Nodes come first, since they explain the rest. Within a state, owners come before lone pods, what is wholly
/// down before what is partly up, and what hides its trouble before what admits it.
fn rank(item: &Item) -> impl Ord {
    let assessment = &item.assessment;
    let by_state = [State::Failed, State::NotReady, State::Unknown, State::Progressing];
    let severity = by_state.iter().position(|state| *state == assessment.state()).unwrap_or(by_state.len());
    let (is_partly_up, is_hidden) = (assessment.facts.ready > 0, assessment.claimed == State::Ready);
    let is_pod = item.shown.is_some();
    let name = (&assessment.object.namespace, &assessment.object.name, &assessment.object.kind);
    (!is_node(item), severity, is_pod, is_partly_up, !is_hidden, Reverse(age(item)), name)
}

fn row(Problem { item, owner, age_seconds }: Problem<'_>) -> Vec<Cell> {
    let Assessment { object, derived, claimed, cause, .. } = &item.assessment;
    let name = match owner {
        Some(owner) => format!("{object} (of {} {})", owner.kind, owner.name),
        None => object.to_string(),
    };
    let (status, why) = match cause {
        Some(cause) if cause.object.kind == "Node" => {
            (&cause.status, format!("Node {}: {}", cause.object.name, cause.message))
        }
        Some(cause) if cause.is_obstacle() && derived.state != State::Failed => (&cause.status, cause.sentence()),
        Some(cause) => (&derived.status, cause.sentence()),
        None => (&derived.status, item.why()),
    };
    let age = age_seconds.map_or("?".to_owned(), rounded);
    let style = style_of(derived.state);
    vec![
        cell(name, PLAIN),
        cell(derived.state, style),
        cell(claimed, PLAIN),
        cell(status, style),
        cell(age, PLAIN),
        cell(why, PLAIN),
    ]
}

fn rounded(seconds: u64) -> String {
    const HOUR: u64 = 60 * 60;
    const DAY: u64 = 24 * HOUR;
    match seconds {
        ..HOUR => duration::display(Duration::from_secs(seconds)),
        HOUR..DAY => duration::display(Duration::from_secs(seconds - seconds % 60)),
        _ => format!("{}d{}h", seconds / DAY, seconds % DAY / HOUR),
    }
}
