//! Everything that the status of a custom resource says, read once for the derivation and for all rules.

use super::counts::Counts;
use super::mapped::{self, Decision};
use super::parts::{self, Part};
use super::statement::{Reader, Role, Statement, deciding};
use crate::derive::freshness::Freshness;
use crate::mapping::conventions::is_blank;
use crate::mapping::vocabulary::{self, Meaning};
use crate::mapping::{DependentsPolicy, KindSchema, Mapping, Scope};
use crate::model::batch::COMPLETE;
use crate::model::condition::{Condition, Conditions};
use crate::model::custom::{Custom, time_of};
use crate::model::kind::Kind;
use crate::model::object::Object;
use crate::model::state::State;
use crate::model::time::Time;
use crate::snapshot::Dependents;
use crate::text::diff::is_elided;
use crate::text::path::{FieldPath, Step};

pub(crate) const PAUSE_FIELDS: [&str; 5] = ["suspend", "suspended", "paused", "pause", "hibernate"];
const START_FIELDS: [&str; 3] = ["startTime", "startedAt", "startTimestamp"];
const END_FIELDS: [&str; 7] =
    ["completionTime", "completionTimestamp", "completedAt", "finishedAt", "finishTime", "endTime", "stoppedAt"];
const EXPIRY_FIELDS: [&str; 7] =
    ["notAfter", "expiresAt", "expiry", "expiryTime", "expirationTime", "expirationTimestamp", "validUntil"];
const ERROR_FIELDS: [&str; 6] =
    ["error", "errorMessage", "errorDescription", "errMsg", "failureMessage", "failureReason"];
const PRINTED_STATES: [&str; 5] = ["ready", "status", "state", "phase", "health"];

/// The statements, counters and parts of one custom resource's status.
pub(crate) struct ParsedStatus<'a> {
    pub custom: &'a Custom,
    pub schema: KindSchema<'a>,
    pub statements: Vec<Statement>,
    /// What the mapping makes of it.
    pub decision: Option<Decision>,
    pub counts: Counts,
    pub parts: Vec<Part<'a>>,
    pub runs_to_completion: bool,
    /// The freshness of the statement that decides the state.
    pub freshness: Freshness,
}

impl<'a> ParsedStatus<'a> {
    pub fn of(custom: &'a Custom, schema: KindSchema<'a>) -> Self {
        let runs_to_completion =
            vocabulary::names_one_off(&custom.kind) || (has_run_times(custom) && !has_readiness(custom));
        Self::read(custom, schema, runs_to_completion)
    }

    /// As [`ParsedStatus::of`], where what it owns can show that it runs to completion too.
    pub fn among(custom: &'a Custom, schema: KindSchema<'a>, dependents: &Dependents<'_>) -> Self {
        let parsed = Self::of(custom, schema);
        let is_run_word =
            |it: &Statement| it.role == Role::Word && matches!(it.meaning, Meaning::Running | Meaning::Succeeded);
        let may_be_run = !parsed.runs_to_completion
            && parsed.decision.is_none()
            && !has_readiness(custom)
            && custom.spec.get("schedule").is_none()
            && parsed.deciding().is_some_and(is_run_word);
        if may_be_run && owns_only_unsuccessful_jobs(dependents) { Self::read(custom, schema, true) } else { parsed }
    }

    fn read(custom: &'a Custom, schema: KindSchema<'a>, runs_to_completion: bool) -> Self {
        let list_keys =
            |list: &str| schema.definition.and_then(|it| it.status_field(list)).map_or(&[][..], |it| &it.list_keys);
        let mut parsed = Self {
            custom,
            schema,
            statements: statements(custom, schema, runs_to_completion),
            decision: schema.mapping.and_then(|mapping| mapped::decide(custom, mapping)),
            counts: Counts::of(custom, schema),
            parts: parts::of(custom, runs_to_completion, list_keys),
            runs_to_completion,
            freshness: Freshness::of_status(custom, schema),
        };
        if parsed.only_has_to_exist() {
            (parsed.statements, parsed.parts) = Default::default();
        }
        if let Some(decision) = &parsed.decision {
            parsed.statements.retain(|statement| statement.path != decision.statement.path);
            parsed.statements.insert(0, decision.statement.clone());
        }
        parsed.freshness = parsed.freshness_of_summary().or(parsed.freshness).or(parsed.freshness_of_details());
        parsed
    }

    /// Several writers keep conditions at generations of their own, so only the one that decides is asked.
    fn freshness_of_summary(&self) -> Freshness {
        let asked = self.deciding().into_iter().chain(self.with_role(Role::Summary));
        let conditions = asked.filter(|it| it.is_condition).filter_map(|it| self.custom.conditions.get(&it.name));
        let answers = conditions.map(|condition| Freshness::of_condition(condition, self.custom, self.schema));
        let stated: Vec<_> = answers.filter(|answer| *answer != Freshness::Unstated).collect();
        stated.iter().find(|answer| answer.is_current()).or(stated.first()).copied().unwrap_or(Freshness::Unstated)
    }

    /// For a status with no generation for the whole: its newest condition, or else its oldest part.
    fn freshness_of_details(&self) -> Freshness {
        let of_newest = |conditions: &Conditions| {
            let newest = conditions.iter().max_by_key(|condition| condition.observed_generation)?;
            Some(Freshness::of_condition(newest, self.custom, self.schema))
        };
        if self.with_role(Role::Summary).any(|summary| summary.is_condition) {
            return Freshness::Unstated;
        }
        let mut of_parts = self.parts.iter().filter_map(|part| of_newest(&part.conditions));
        let answer = of_newest(&self.custom.conditions).or_else(|| of_parts.find(|answer| answer.is_behind()));
        answer.unwrap_or(Freshness::Unstated)
    }

    /// The statement that decides the state.
    pub fn deciding(&self) -> Option<&Statement> {
        match &self.decision {
            Some(decision) => Some(&decision.statement),
            None => deciding(&self.statements),
        }
    }

    pub fn with_role(&self, role: Role) -> impl Iterator<Item = &Statement> {
        self.statements.iter().filter(move |statement| statement.role == role)
    }

    /// Whether the state must wait for the controller to report on the present spec.
    pub fn is_behind(&self) -> bool {
        self.freshness.is_behind() && !self.schema.mapping.is_some_and(|mapping| mapping.generation_lags)
    }

    /// What asks for a pause, as a sentence names it.
    pub fn pause_request(&self) -> Option<String> {
        let field = PAUSE_FIELDS.iter().find(|key| self.custom.spec[key] == true);
        let annotation = self.custom.meta.annotations.pause_in(self.custom.group());
        field.map(|key| format!("spec.{key} is true")).or(annotation.map(|key| format!("it has the annotation {key}")))
    }

    pub fn is_suspended(&self) -> bool {
        self.pause_request().is_some() || self.deciding().is_some_and(|statement| statement.state == State::Suspended)
    }

    /// Whether its statements are meant to hold now: it is not paused, and not known to describe an older spec.
    pub fn is_in_force(&self) -> bool {
        !self.is_suspended() && !self.is_behind()
    }

    pub fn needs_dependents(&self) -> bool {
        self.schema.mapping.is_none_or(|mapping| mapping.dependents == DependentsPolicy::Needed)
    }

    /// The statements that tell a reader that the object works, the most telling first.
    pub fn ready_claims(&self) -> impl Iterator<Item = &Statement> {
        // Where a mapping says otherwise, its Ready condition means something else.
        let is_overruled = self.decision.as_ref().is_some_and(|decision| decision.statement.state != State::Ready);
        let is_claim = move |statement: &&Statement| match statement.role {
            _ if statement.path.starts_with("spec.") => false,
            Role::Summary => statement.state == State::Ready && statement.meaning == Meaning::Healthy && !is_overruled,
            Role::Word if statement.state == State::Succeeded => !self.runs_to_completion,
            Role::Word => statement.state == State::Ready && statement.meaning != Meaning::Established,
            Role::Aspect => statement.state == State::Ready && vocabulary::vouches_for_workloads(&statement.name),
            _ => false,
        };
        let claims = move || self.statements.iter().filter(is_claim);
        claims().filter(|it| it.role == Role::Summary).chain(claims().filter(|it| it.role != Role::Summary))
    }

    /// The statement that tells a reader that the work is still going on.
    pub fn live_claim(&self) -> Option<&Statement> {
        let is_live =
            |statement: &&Statement| statement.state == State::Progressing && !statement.path.starts_with("spec.");
        let running = self.statements.iter().filter(is_live).find(|statement| statement.meaning == Meaning::Running);
        running.or(self.deciding().filter(is_live))
    }

    pub fn start(&self) -> Option<Time> {
        time_field(self.custom, &START_FIELDS).map(|(_, time)| time)
    }

    /// The field that says when the present run ended.
    pub fn end(&self) -> Option<(&'static str, Time)> {
        time_field(self.custom, &END_FIELDS).filter(|(_, end)| self.start().is_none_or(|start| start <= *end))
    }

    pub fn expiry(&self) -> Option<(&'static str, Time)> {
        expiry(self.custom)
    }

    /// The statement that it has ended for good.
    pub fn outcome(&self) -> Option<&Statement> {
        let statement = self.deciding()?;
        // An edit may have mended a service. What runs once stays as it ended.
        let may_be_mended = self.is_behind() || self.predates_edit();
        if statement.state == State::Failed && may_be_mended && !self.runs_to_completion {
            return None;
        }
        if self.decision.as_ref().is_some_and(|decision| decision.is_final) {
            return Some(statement);
        }
        if self.decision.is_none() && statement.is_terminal() {
            return Some(statement);
        }
        let is_mapped = self.schema.mapping.is_some_and(|mapping| !mapping.states.is_empty());
        let has_ended = match statement.state {
            State::Succeeded => self.runs_to_completion,
            // Where a mapping knows the states and does not call this one final, a retry may follow.
            State::Failed | State::NotReady => !is_mapped && self.runs_to_completion && self.end().is_some(),
            _ => false,
        };
        has_ended.then_some(statement)
    }

    /// Whether the controller has yet to write anything: the status is absent, or as the CRD's defaults leave it.
    pub fn is_unreported(&self) -> bool {
        match self.schema.mapping.and_then(|mapping| mapping.unreported.as_ref()) {
            Some(test) => test.holds(Scope::of(self.custom, None)) == Some(true),
            None => is_blank(&self.custom.status),
        }
    }

    /// Whether its kind has no state to reach, as a piece of configuration has none.
    pub fn only_has_to_exist(&self) -> bool {
        self.decision.is_none() && self.schema.mapping.is_some_and(|mapping| mapping.ready_if_exists)
    }

    /// Whether a verdict may rest on the statement. Where a mapping decides, a word that it does not read is a guess,
    /// and overrules nothing. The API conventions promise what Ready means.
    pub fn may_rest_on(&self, statement: &Statement) -> bool {
        let is_mapped = |mapping: &Mapping| mapping.paths().iter().any(|(_, path)| path.to_string() == statement.path);
        self.decision.is_none() || statement.name == "Ready" || self.schema.mapping.is_some_and(is_mapped)
    }

    /// Whether both a condition and the phase say degraded. The kind then has such a state on purpose, in which it
    /// may well be ready.
    pub fn is_degraded_by_design(&self) -> bool {
        self.custom.conditions.if_true("Degraded").is_some()
            && self.with_role(Role::Word).any(|word| word.value.eq_ignore_ascii_case("degraded"))
    }

    /// Whether it has been scaled to zero, and runs nothing any more.
    pub fn is_emptied(&self) -> bool {
        let Counts { desired, total, .. } = &self.counts;
        let is_wanted_empty = desired.as_ref().is_some_and(|count| count.value == 0 && count.path.starts_with("spec."));
        is_wanted_empty && total.iter().chain(self.counts.serving()).all(|count| count.value == 0)
    }

    /// Whether it says that it has been left switched off, as a replaced revision has.
    pub fn is_inactive(&self) -> bool {
        self.deciding().is_some_and(|it| [&it.value, &it.reason].iter().any(|word| word.starts_with("Inactive")))
    }

    /// The field that holds an error, and its text.
    pub fn error(&self) -> Option<(&'static str, &str)> {
        ERROR_FIELDS.iter().find_map(|key| {
            let value = &self.custom.status[key];
            Some((*key, value.as_str().filter(|text| !text.trim().is_empty() && !is_elided(value))?))
        })
    }

    /// Whether the spec was edited after the status was last written, on a kind that names no generation.
    pub fn predates_edit(&self) -> bool {
        let times = self.custom.status_written().zip(self.custom.last_edit());
        self.freshness == Freshness::Unstated
            && !self.custom.is_unedited()
            && times.is_some_and(|(written, edited)| written < edited)
    }

    /// Whether its spec asks for pods.
    pub fn has_pod_template(&self) -> bool {
        self.custom.spec["template"]["spec"].get("containers").is_some()
    }
}

pub(crate) fn has_run_times(custom: &Custom) -> bool {
    START_FIELDS.iter().chain(&END_FIELDS).any(|key| custom.status.get(key).is_some())
}

fn has_readiness(custom: &Custom) -> bool {
    ["Ready", "Available"].iter().any(|name| custom.conditions.get(name).is_some())
}

/// A Job that succeeded may have been the setup of a service that runs elsewhere.
fn owns_only_unsuccessful_jobs(dependents: &Dependents<'_>) -> bool {
    let is_work =
        |it: &&Object| it.known_kind().is_some_and(|kind| kind != Kind::Custom || it.header().group().contains('.'));
    let mut work = dependents.all().iter().filter(is_work).peekable();
    let is_complete = |job: &Object| job.header().conditions.get(COMPLETE).is_some_and(Condition::is_true);
    work.peek().is_some() && work.all(|it| it.known_kind() == Some(Kind::Job) && !is_complete(it))
}

fn time_field(custom: &Custom, keys: &[&'static str]) -> Option<(&'static str, Time)> {
    keys.iter().find_map(|key| Some((*key, time_of(&custom.status[key])?)))
}

/// The field that says until when the object is good.
pub(crate) fn expiry(custom: &Custom) -> Option<(&'static str, Time)> {
    time_field(custom, &EXPIRY_FIELDS)
}

fn statements(custom: &Custom, schema: KindSchema<'_>, runs_to_completion: bool) -> Vec<Statement> {
    let columns = schema.definition.iter().flat_map(|definition| &definition.additional_printer_columns);
    let printed = columns.filter(|column| PRINTED_STATES.contains(&column.name.to_lowercase().as_str()));
    let named_after_kind = || {
        let mut types = custom.conditions.iter().map(|condition| condition.name.as_str());
        types.find(|name| matches!(name.strip_prefix(custom.kind.as_str()), Some("Ready" | "IsReady")))
    };
    let printed_summary =
        printed.clone().find_map(|column| printed_condition(&column.json_path)).or_else(named_after_kind);
    let reader = Reader {
        root: "status",
        status: &custom.status,
        conditions: &custom.conditions,
        runs_to_completion,
        printed_summary,
    };
    let mut statements = reader.statements();
    for key in printed.filter_map(|column| column.json_path.strip_prefix(".status.")) {
        let Ok(path) = key.parse::<FieldPath>() else { continue };
        let is_new =
            path.0.iter().all(|step| matches!(step, Step::Key(_))) && statements.iter().all(|it| it.name != key);
        if let Some(value) = path.find(&custom.status).filter(|_| is_new) {
            statements.extend(reader.word(key, Role::Detail, &custom.status, value));
        }
    }
    for statement in statements.iter_mut().filter(|it| it.role == Role::Detail && names_whole(&it.name, &custom.kind)) {
        statement.role = Role::Word;
    }
    for word in schema.mapping.iter().flat_map(|mapping| mapped::words(custom, mapping)) {
        statements.retain(|statement| statement.path != word.path);
        statements.push(word);
    }
    statements
}

/// Whether a field such as `clusterStatus` is named after the object itself, and not after a part of it.
fn names_whole(key: &str, kind: &str) -> bool {
    let [subject, _] = &vocabulary::words(key)[..] else { return false };
    subject == "overall" || vocabulary::words(kind).last() == Some(subject)
}

/// The type in `.status.conditions[?(@.type=="Up")].status`.
fn printed_condition(json_path: &str) -> Option<&str> {
    let filter = json_path.strip_prefix(".status.conditions[?(@.type")?.strip_suffix(")].status")?;
    Some(filter.trim_matches([' ', '=', '"', '\'']))
}
