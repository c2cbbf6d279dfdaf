//! The single statements of a status: each condition, and each word such as a phase.

use foldhash::HashMap;
use serde_json::Value;

use crate::derive::Derived;
use crate::derive::reason::Reason;
use crate::mapping::conventions::{EXPLANATIONS, WORD_FIELDS, read_part};
use crate::mapping::vocabulary::{self, Meaning};
use crate::model::condition::{Condition, Conditions, Truth};
use crate::model::state::State;
use crate::model::time::Time;
use crate::text::diff::is_elided;
use crate::text::display::clipped;

pub(super) const MESSAGE_BYTES: usize = 512;

/// Conditions that speak for the whole object, the most telling first.
const SUMMARIES: [&str; 9] =
    ["Ready", "Available", "Healthy", "Programmed", "Established", "Accepted", "Admitted", "Synced", "Reconciled"];
/// Conditions that are bad news for the whole object when True, even beside Ready.
const TROUBLES: [&str; 12] = [
    "InvalidSpec",
    "Stalled",
    "Failed",
    "Failure",
    "Denied",
    "Degraded",
    "Error",
    "Errored",
    "NotReady",
    "Unhealthy",
    "ReconcileError",
    "ReconcileFailed",
];
/// Conditions that are bad news when False: the spec has not been applied.
const APPLIED: [&str; 4] = ["Synced", "Reconciled", "ReconcileSuccess", "ReconcileSucceeded"];
const OUTCOMES: [&str; 4] = ["Succeeded", "Complete", "Completed", "Finished"];
const ACTIVITIES: [&str; 2] = ["Reconciling", "Progressing"];
/// Reasons and phases with which an object says that it is not ready, and not what stands in its way.
const BARE_DENIALS: [&str; 3] = ["NotReady", "NotYetAvailable", "Running"];
const WORD_FIELD_ENDINGS: [&str; 4] = ["Phase", "State", "Status", "Health"];
/// Fields that start so are about the past or the future.
const OTHER_TIMES: [&str; 7] = ["last", "prev", "desired", "target", "next", "old", "requested"];

/// What a statement is about.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Role {
    /// The condition that speaks for the whole object, such as Ready.
    Summary,
    /// A word for the whole object, such as its phase.
    Word,
    /// A condition that says how it ended.
    Outcome,
    /// A condition that overrules the summary: Degraded, Paused, Reconciling and their like.
    Override,
    /// A condition about one aspect, such as `HeadPodReady`.
    Aspect,
    /// A word about one aspect, such as `jobStatus`.
    Detail,
}

/// One condition, or one word such as a phase, with what it means.
#[derive(Clone, Debug)]
pub(crate) struct Statement {
    pub role: Role,
    pub meaning: Meaning,
    pub state: State,
    pub path: String,
    /// The field or condition, as a sentence names it, and what it holds.
    pub name: String,
    pub value: String,
    pub reason: String,
    pub message: String,
    pub since: Option<Time>,
    pub is_condition: bool,
}

impl Statement {
    /// The statement as a clause, such as `Ready is True`.
    pub fn clause(&self) -> String {
        format!("{} is {}", self.name, self.value)
    }

    /// The state that it stands for, explained by `clause` and its own message.
    pub fn verdict(&self, clause: &str) -> Derived {
        let is_one_word = self.value.chars().all(char::is_alphabetic)
            && !["true", "false", "set", "absent"].contains(&self.value.as_str());
        let own_word = if !self.reason.is_empty() {
            Some(self.reason.as_str())
        } else if !self.is_condition && is_one_word && !self.value.is_empty() {
            Some(self.value.as_str())
        } else {
            None
        };
        let names_no_obstacle = match own_word {
            Some(word) => BARE_DENIALS.contains(&word),
            None => self.state == State::NotReady,
        };
        let reason = if names_no_obstacle { Reason::Unready } else { Reason::Other };
        let word = own_word.map_or_else(|| self.state.to_string(), str::to_owned);
        let detail = if self.message.is_empty() {
            String::new()
        } else {
            format!(": {}", clipped(&self.message, MESSAGE_BYTES))
        };
        Derived::new(self.state, word, format!("{clause}{detail}")).because(reason)
    }

    /// Whether it is a failure that its controller marks as final.
    pub fn is_terminal(&self) -> bool {
        self.is_condition && self.state == State::Failed && names_terminal_failure(&self.name)
    }

    /// Whether it says in as many words that the object works, as `Ready=True` does and `Created` does not.
    pub fn is_healthy(&self) -> bool {
        self.state == State::Ready && self.meaning == Meaning::Healthy
    }
}

/// Reads the statements of a status, or of one of its parts.
pub(super) struct Reader<'a> {
    pub root: &'a str,
    pub status: &'a Value,
    pub conditions: &'a Conditions,
    pub runs_to_completion: bool,
    /// A condition that the CRD prints as the object's readiness, or that is named after its kind.
    pub printed_summary: Option<&'a str>,
}

impl Reader<'_> {
    pub fn statements(&self) -> Vec<Statement> {
        let mut statements = self.words();
        if self.conditions.0.is_empty() {
            return statements;
        }
        let has_status = |name: &&str| self.conditions.get(name).is_some_and(|it| it.status != Truth::Absent);
        let summary = SUMMARIES[..2].iter().copied().chain(self.printed_summary).chain(SUMMARIES).find(has_status);
        statements
            .extend(newest_of_each_type(self.conditions).filter_map(|condition| self.condition(condition, summary)));
        statements
    }

    fn condition(&self, condition: &Condition, summary: Option<&str>) -> Option<Statement> {
        let (role, meaning) = self.classify(condition, summary)?;
        // Accepted is not ready, but a kind that has nothing more to say is as ready as it gets.
        let state = meaning.state(self.runs_to_completion && role != Role::Summary);
        Some(Statement {
            role,
            meaning,
            state,
            path: format!("{}.conditions[type={}].status", self.root, condition.name),
            name: condition.name.to_string(),
            value: condition.status.to_string(),
            reason: condition.reason.to_string(),
            message: read_part(&condition.message).to_owned(),
            since: condition.last_transition_time.filter(Time::is_real),
            is_condition: true,
        })
    }

    fn classify(&self, condition: &Condition, summary: Option<&str>) -> Option<(Role, Meaning)> {
        let (name, is_true) = (condition.name.as_str(), condition.is_true());
        let of_type = vocabulary::meaning_of_type(name);
        if condition.status == Truth::Absent {
            return None;
        }
        if is_true && names_terminal_failure(name) {
            return Some((Role::Override, Meaning::Failed));
        }
        if Some(name) == summary && condition.is_false() && self.is_fatal(name) {
            return Some((Role::Summary, Meaning::Failed));
        }
        if Some(name) == summary {
            return Some((
                Role::Summary,
                if is_true { of_type.unwrap_or(Meaning::Healthy) } else { shortfall(condition) },
            ));
        }
        if OUTCOMES.contains(&name) {
            return outcome(condition, summary.is_none());
        }
        if ACTIVITIES.contains(&name) {
            return activity(condition).map(|meaning| (Role::Override, meaning));
        }
        if is_true && vocabulary::names_rollout(name) {
            return Some((Role::Override, Meaning::Changing));
        }
        // Operators built with Ansible say this while they reconcile, and give the reason Successful afterwards.
        if is_true && name == "Running" && condition.reason == name && !self.runs_to_completion {
            return Some((Role::Aspect, Meaning::Changing));
        }
        if APPLIED.contains(&name) && condition.is_false() {
            return Some((Role::Override, shortfall(condition)));
        }
        match of_type? {
            meaning if meaning.is_good() && is_true => Some((Role::Aspect, meaning)),
            // A job that no longer runs, or a service that is idle, is not unwell.
            Meaning::Running => None,
            _ if name == "Active" && summary.is_some() => None,
            meaning if meaning.is_good() => Some((Role::Aspect, shortfall(condition))),
            _ if !is_true => None,
            meaning if TROUBLES.contains(&name) => Some((Role::Override, meaning)),
            meaning @ (Meaning::Paused | Meaning::Stopped) => Some((Role::Override, meaning)),
            // One failed backup does not end a database.
            Meaning::Failed => Some((Role::Aspect, Meaning::Unwell)),
            meaning => Some((Role::Aspect, meaning)),
        }
    }

    /// Whether the condition has the severity that stands for a failure which waiting does not mend.
    fn is_fatal(&self, name: &str) -> bool {
        let mut entries = self.status["conditions"].as_array().into_iter().flatten();
        entries.any(|entry| entry["type"] == name && (entry["severity"] == "Error" || entry["severity"] == "Fatal"))
    }

    fn words(&self) -> Vec<Statement> {
        let mut statements = Vec::new();
        for (key, value) in self.status.as_object().into_iter().flatten() {
            let is_main = WORD_FIELDS.contains(&key.as_str());
            let is_detail = WORD_FIELD_ENDINGS.iter().any(|ending| key.ends_with(ending))
                && (key.starts_with("lastOperation") || !OTHER_TIMES.iter().any(|start| key.starts_with(start)));
            let role = if is_main { Role::Word } else { Role::Detail };
            match value {
                Value::String(_) if is_main || is_detail => statements.extend(self.word(key, role, self.status, value)),
                Value::Object(_) if is_main || (is_detail && key.ends_with("State")) => {
                    for inner in WORD_FIELDS {
                        statements.extend(self.word(&format!("{key}.{inner}"), role, value, &value[inner]));
                    }
                }
                Value::Bool(_) | Value::String(_)
                    if ["ready", "healthy", "available", "readyToUse"].contains(&key.as_str()) =>
                {
                    statements.extend(self.word(key, Role::Word, self.status, value));
                }
                _ => {}
            }
        }
        statements
    }

    /// `beside` holds the field, and perhaps its explanation.
    pub fn word(&self, key: &str, role: Role, beside: &Value, value: &Value) -> Option<Statement> {
        let text = match value {
            Value::String(text) if !is_elided(value) => read_part(text).to_owned(),
            Value::Bool(flag) => flag.to_string(),
            _ => return None,
        };
        let message = explanation(beside);
        let meaning = match text.to_ascii_lowercase().as_str() {
            "true" => Meaning::Healthy,
            "false" => Meaning::Unwell,
            "unknown" if key.starts_with("health") => Meaning::Waiting,
            _ => vocabulary::meaning(&text)?,
        };
        // Some controllers name the last step that they took, and say beside it that it went well.
        let is_done =
            meaning.is_progress() && !message.contains(' ') && vocabulary::meaning(message) == Some(Meaning::Succeeded);
        // Others call their resting state reconciling, and keep a flag for whether it works.
        let is_at_rest = text.eq_ignore_ascii_case("reconciling") && beside["ready"] == true;
        let meaning = if is_done || is_at_rest { Meaning::Established } else { meaning };
        Some(Statement {
            role,
            meaning,
            state: meaning.state(self.runs_to_completion),
            path: format!("{}.{key}", self.root),
            name: key.to_owned(),
            value: text,
            reason: String::new(),
            message: message.to_owned(),
            since: None,
            is_condition: false,
        })
    }
}

fn names_terminal_failure(condition_type: &str) -> bool {
    ["Terminal", "TerminalError", "TerminalFailure"].iter().any(|ending| condition_type.ends_with(ending))
}

/// Some kinds append their conditions to a log.
fn newest_of_each_type(conditions: &Conditions) -> impl Iterator<Item = &Condition> {
    let mut newest = HashMap::default();
    for (index, condition) in conditions.iter().enumerate() {
        let rank = (condition.last_transition_time, index);
        let known = newest.entry(condition.name.as_str()).or_insert(rank);
        *known = rank.max(*known);
    }
    let is_newest = move |(index, condition): &(usize, &Condition)| newest[condition.name.as_str()].1 == *index;
    conditions.iter().enumerate().filter(is_newest).map(|(_, condition)| condition)
}

pub(super) fn explanation(beside: &Value) -> &str {
    let fields = EXPLANATIONS.iter().map(|key| &beside[key]).filter(|value| !is_elided(value));
    read_part(fields.filter_map(Value::as_str).find(|text| !text.is_empty()).unwrap_or_default())
}

/// What it means that a good condition is not True. Its reason tells waiting from trouble.
fn shortfall(condition: &Condition) -> Meaning {
    match (vocabulary::meaning(&condition.reason), &condition.status) {
        (Some(meaning @ (Meaning::Paused | Meaning::Stopped)), _) => meaning,
        (Some(meaning), _) if meaning.is_progress() => meaning,
        (Some(meaning), _) if meaning.is_bad() => Meaning::Unwell,
        (_, Truth::Unknown) => Meaning::Changing,
        _ => Meaning::Unwell,
    }
}

/// As a summary, Succeeded is Unknown while it runs and False once it has failed.
fn outcome(condition: &Condition, is_summary: bool) -> Option<(Role, Meaning)> {
    if condition.is_true() {
        let has_failed = vocabulary::meaning(&condition.reason).is_some_and(Meaning::is_bad);
        return Some((Role::Outcome, if has_failed { Meaning::Failed } else { Meaning::Succeeded }));
    }
    if !is_summary {
        return None;
    }
    Some(match shortfall(condition) {
        Meaning::Unwell if condition.name == "Succeeded" && condition.is_false() => (Role::Outcome, Meaning::Failed),
        Meaning::Unwell => (Role::Aspect, Meaning::Changing),
        other => (Role::Aspect, other),
    })
}

/// As on a Deployment, Progressing may stay True after a rollout, and turn False when one has failed.
fn activity(condition: &Condition) -> Option<Meaning> {
    let of_reason = vocabulary::meaning(&condition.reason);
    if condition.is_true() {
        let is_over = matches!(of_reason, Some(Meaning::Succeeded | Meaning::Healthy));
        // A retry is no progress: the summary says what failed.
        let is_retry = condition.reason.ends_with("Retry");
        return (!is_over && !is_retry).then_some(Meaning::Changing);
    }
    match (condition.name.as_str(), &condition.status) {
        ("Progressing", _) if of_reason == Some(Meaning::Failed) => Some(Meaning::Failed),
        ("Progressing", Truth::Unknown) => Some(Meaning::Waiting),
        _ => None,
    }
}

/// The statement that decides the state. Bad news outranks good, so that nothing is Ready against other evidence.
pub(super) fn deciding(statements: &[Statement]) -> Option<&Statement> {
    let speaks_for_whole = |statement: &Statement| !matches!(statement.role, Role::Aspect | Role::Detail);
    let has_summary = statements.iter().any(|it| matches!(it.role, Role::Summary | Role::Word | Role::Outcome));
    let candidates = || statements.iter().filter(|statement| !has_summary || speaks_for_whole(statement));
    let is_in_service = candidates()
        .any(|it| it.role != Role::Outcome && it.state != State::Succeeded && it.role != Role::Summary)
        && candidates().any(|it| it.role == Role::Word);
    let rank = |statement: &&Statement| {
        let by_state = match statement.state {
            State::Failed => 0,
            // Beside a phase that says otherwise, Completed is about one rollout.
            State::Succeeded if statement.role == Role::Outcome && is_in_service => 8,
            State::Succeeded if matches!(statement.role, Role::Outcome | Role::Word) && !has_trouble(statements) => 1,
            State::Suspended => 2,
            State::NotReady if is_specific(statement) => 3,
            State::Progressing if statement.meaning.is_progress() => 4,
            State::NotReady => 5,
            State::Ready if statement.is_healthy() => 6,
            State::Progressing => 7,
            _ => 8,
        };
        (by_state, statement.role != Role::Summary, statement.role != Role::Word)
    };
    candidates().min_by_key(rank)
}

fn has_trouble(statements: &[Statement]) -> bool {
    statements
        .iter()
        .any(|it| it.role != Role::Aspect && it.role != Role::Detail && it.state == State::NotReady && is_specific(it))
}

/// Whether it names trouble. A bare `Ready=False` is also what starting looks like.
pub(super) fn is_specific(statement: &Statement) -> bool {
    let is_bare_flag = !statement.is_condition && statement.value.eq_ignore_ascii_case("false");
    let is_denial = statement.is_condition && statement.value != "True";
    let names_trouble = vocabulary::words(&statement.reason).iter().any(|word| {
        !["unavailable", "unready", "notready"].contains(&word.as_str())
            && vocabulary::meaning(word).is_some_and(Meaning::is_bad)
    });
    !is_bare_flag && (!is_denial || names_trouble)
}
