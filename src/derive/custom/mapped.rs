//! What a mapping makes of a status.

use super::statement::{Role, Statement, explanation};
use crate::derive::replicas::Tally;
use crate::mapping::conventions::read_part;
use crate::mapping::vocabulary::{self, Meaning};
use crate::mapping::{CounterPaths, MappedPath, Mapping, Scope, StateCase};
use crate::model::custom::Custom;
use crate::model::state::State;
use crate::model::time::Time;
use crate::text::path::Step;

/// The entry of `states` that applies.
pub(crate) struct Decision {
    pub statement: Statement,
    /// What makes the entry apply, in words.
    pub clause: String,
    pub is_final: bool,
}

pub(super) fn decide(custom: &Custom, mapping: &Mapping) -> Option<Decision> {
    let scope = Scope::of(custom, None);
    mapping.states.iter().find_map(|case| {
        let (state, path) = applies(case, scope)?;
        let statement = statement(case, state, path, scope);
        let clause = match (&case.says, &case.when) {
            (Some(sentence), _) => sentence.clone(),
            (None, Some(test)) if test.paths().len() > 1 || path.read(scope).is_none() => {
                test.account(scope).join(", and ")
            }
            (None, _) => statement.clause(),
        };
        Some(Decision { is_final: case.is_final(&statement.value), statement, clause })
    })
}

/// The line of the entry that decides.
#[cfg(feature = "cli")]
pub(super) fn deciding_line(custom: &Custom, mapping: &Mapping) -> Option<usize> {
    let index = mapping.states.iter().position(|case| applies(case, Scope::of(custom, None)).is_some())?;
    mapping.state_lines.get(index).copied()
}

/// The words that the tables of a mapping explain, whether or not they decide.
pub(super) fn words(custom: &Custom, mapping: &Mapping) -> Vec<Statement> {
    let scope = Scope::of(custom, None);
    let tables = mapping.states.iter().filter(|case| case.field.is_some());
    tables.filter_map(|case| applies(case, scope).map(|(state, path)| statement(case, state, path, scope))).collect()
}

fn applies<'a>(case: &'a StateCase, scope: Scope<'_>) -> Option<(State, &'a MappedPath)> {
    if let (Some(test), Some(state)) = (&case.when, case.state) {
        return (test.holds(scope) == Some(true)).then(|| (state, test.subject(scope)));
    }
    let field = case.field.as_ref()?;
    field.read(scope)?;
    let word = field.text(scope);
    let (state, _) = case.words.iter().find(|(_, words)| words.contains(&word))?;
    Some((*state, field))
}

fn statement(case: &StateCase, state: State, path: &MappedPath, scope: Scope<'_>) -> Statement {
    let condition = match &path.0[..] {
        [_, Step::Key(list), Step::Entry { value, .. }, ..] if list == "conditions" => {
            scope.custom.conditions.get(value)
        }
        _ => None,
    };
    let (text, value) = (path.to_string(), path.text(scope));
    let is_status = condition.is_some() && text.ends_with(".status");
    let name = path.name();
    let own_message = case.message.as_ref().and_then(|path| path.read(scope)?.as_str());
    let message =
        own_message.or(condition.map(|it| it.message.as_str())).unwrap_or_else(|| explanation(&scope.custom.status));
    let reason = condition.map(|it| it.reason.to_string()).unwrap_or_default();
    let usual = vocabulary::meaning(if is_status && value == "True" {
        &name
    } else if is_status {
        &reason
    } else {
        &value
    });
    Statement {
        role: if condition.is_some() { Role::Summary } else { Role::Word },
        meaning: meaning_of(state, usual),
        state,
        path: text,
        name,
        value,
        reason,
        message: read_part(message).to_owned(),
        since: condition.and_then(|it| it.last_transition_time).filter(Time::is_real),
        is_condition: is_status,
    }
}

/// The mapping gives the state; the usual meaning of the word adds the shade, where the two agree.
fn meaning_of(state: State, usual: Option<Meaning>) -> Meaning {
    match (state, usual) {
        (State::Ready, Some(meaning @ (Meaning::Established | Meaning::Running))) => meaning,
        (State::Ready, Some(meaning)) if meaning.is_progress() => Meaning::Established,
        (State::Ready, _) => Meaning::Healthy,
        (State::Succeeded, _) => Meaning::Succeeded,
        (State::Failed, _) => Meaning::Failed,
        (State::NotReady, _) => Meaning::Unwell,
        (State::Suspended, Some(Meaning::Stopped)) => Meaning::Stopped,
        (State::Suspended, _) => Meaning::Paused,
        (_, Some(meaning)) if meaning.is_progress() || meaning == Meaning::Running => meaning,
        // Nothing says that it should be over soon.
        _ => Meaning::Waiting,
    }
}

/// Fails with the path of a counter that is not a number.
pub(super) fn tally<'a>(custom: &Custom, paths: &'a CounterPaths, observed: bool) -> Result<Tally, &'a MappedPath> {
    let read = |path: &'a MappedPath| match custom.get(path) {
        None => Ok(i32::from(path.is_in_spec())),
        Some(value) => value.as_i64().and_then(|number| number.try_into().ok()).ok_or(path),
    };
    let (desired, created, ready) = (read(&paths.desired)?, read(&paths.created)?, read(&paths.ready)?);
    Ok(Tally {
        noun: "replicas",
        observed,
        desired,
        created,
        ready,
        available: paths.available.as_ref().map_or(Ok(ready), read)?,
        updated: paths.updated.as_ref().map_or(Ok(created), read)?,
        update_target: paths.update_target.as_ref().map_or(Ok(desired), read)?,
        min_ready_seconds: 0,
    })
}
