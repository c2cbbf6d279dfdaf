//! Writes that go round in circles.

use std::time::Duration;

use crate::derive::reason::Reason;
use crate::lint::finding::Class;
use crate::lint::rule::{Check, Context, Hit, Rule};
use crate::mapping::vocabulary::{self, Meaning};
use crate::model::condition::split_path;
use crate::model::kind::Kind;
use crate::snapshot::history::{History, Oscillation, Restamps, Run};
use crate::text::diff::ChangeKind;
use crate::text::display::counted;
use crate::text::duration;

/// Three rounds. A node that comes and goes once or twice is no fight.
const FIGHT_TURNS: u32 = 6;
/// No timer explains a change of order, or a transition time that moves without a transition.
const POINTLESS_WRITES: u32 = 8;
/// A watch that was cut may have missed a transition or two.
const RESTAMPS: u32 = 3;
/// The conditions and fields that people look at.
const MOST_READ: [&str; 4] = ["Ready", "Available", "phase", "state"];
const FLAPS: u32 = 8;
/// A retry that backs off exponentially cannot keep this rate up for so many writes, and a heartbeat is slower.
const RAPID_WRITES: u32 = 24;
const RAPID_INTERVAL: Duration = Duration::from_secs(4);

fn is_rapid(run: &Run) -> bool {
    run.writes >= RAPID_WRITES && run.interval() <= RAPID_INTERVAL
}

/// `24 times in 46s (31 a minute)`.
fn rate(run: &Run) -> String {
    let seconds = run.duration().as_secs().max(1);
    let per_minute = u64::from(run.writes.saturating_sub(1)) * 60 / seconds;
    let pace = if per_minute >= 2 {
        format!("{per_minute} a minute")
    } else {
        format!("every {}", duration::display(run.interval()))
    };
    format!("{} times in {} ({pace})", run.writes, duration::display(Duration::from_secs(seconds)))
}

/// `Ready` for that condition or its status, and otherwise the path without `status.`.
fn name(path: &str) -> &str {
    match split_path(path) {
        Some((condition, "" | "status")) => condition,
        _ => path.strip_prefix("status.").unwrap_or(path),
    }
}

/// `False and True`, in an order that stays the same from write to write.
fn both_values(field: &Oscillation) -> String {
    let [present, previous] = &field.values;
    if field.is_secret {
        return "two hidden values".to_owned();
    }
    format!("{} and {}", present.min(previous), present.max(previous))
}

/// Whether it passes through work in progress, as every periodic reconcile and every retry does.
fn is_passing(field: &Oscillation) -> bool {
    let is_progress = |text: &str| text == "Unknown" || vocabulary::meaning(text).is_some_and(Meaning::is_progress);
    let last_key = field.path.rsplit('.').next().unwrap_or_default();
    field.values.iter().chain(&field.reasons).any(|it| is_progress(it))
        || is_progress(name(&field.path))
        || is_progress(last_key)
        || field.values.iter().any(|value| value == "absent" || value == "empty")
}

fn is_measurement(field: &Oscillation) -> bool {
    field.values.iter().any(|value| value.starts_with(|c: char| c.is_ascii_digit()))
}

/// The condition that people look at comes first.
fn by_importance(history: &History) -> Vec<&Oscillation> {
    let mut fields: Vec<_> = history.oscillations.iter().collect();
    fields.sort_by_key(|field| !MOST_READ.contains(&name(&field.path)));
    fields
}

pub(crate) static WRITERS_FIGHT: Rule = rule! {
    id: "status-writers-fight",
    class: Class::Misleading,
    kinds: Kind::ALL,
    check: Check::History(writers_fight),
    means: "Two writers keep undoing each other's change to one field of a status.",
    matters: "The status says whatever was written last, and both writers and the API server are kept busy.",
    causes: "Two installs of one operator; two controllers that each rewrite a shared list in their own order.",
    action: "Remove one of them, or have each change only its own entries and keep their order.",
    silent: "Writers that each change a field or entry of their own; a hand-over that is not undone at once; \
             fewer than three rounds.",
    upstream: "Server-side apply, in staging/src/k8s.io/apimachinery/pkg/util/managedfields, gives each field one \
               manager and calls a second a conflict.",
    links: &[k8s!("staging/src/k8s.io/apimachinery/pkg/util/managedfields/fieldmanager.go")],
};

fn writers_fight(history: &History, _: &Context<'_>) -> Option<Hit> {
    let is_fight = |field: &&Oscillation| {
        field.run.turns >= FIGHT_TURNS && (!is_passing(field) || field.run.interval() <= RAPID_INTERVAL)
    };
    let (path, run, what) = match by_importance(history).into_iter().find(is_fight) {
        Some(field) => (&field.path, &field.run, format!("switched it between {}", both_values(field))),
        None => {
            let idle =
                history.idle.as_ref().filter(|idle| idle.kind == ChangeKind::Order && idle.run.turns >= FIGHT_TURNS)?;
            (&idle.path, &idle.run, "reordered it".to_owned())
        }
    };
    let [Some(last), Some(other)] = &run.writers else { return None };
    let (first, second) = (last.min(other), last.max(other));
    let message = format!(
        "{} has two writers who undo each other; leave it to one writer. {first} and {second} {what} {}",
        name(path),
        rate(run)
    );
    Some(Hit::new(path, "two writers", "one writer", message).since(Some(run.first)))
}

pub(crate) static HOT_LOOP: Rule = rule! {
    id: "status-hot-loop",
    class: Class::Misleading,
    kinds: Kind::ALL,
    explained_by: &[&WRITERS_FIGHT],
    check: Check::History(hot_loop),
    means: "A status is written again and again with nothing changed but timestamps or order.",
    matters: "Each write wakes every watcher, the writer included, and loads the API server and etcd. A \
              transition time that moves hides how long a state has lasted.",
    causes: "A timestamp set on every pass; a list built from a map, in random order.",
    action: "Sort lists, move lastTransitionTime only when the status changes, and skip the write if nothing else \
             differs.",
    silent: "Heartbeats more than four seconds apart; writes in which any value changes; retries that back off.",
    upstream: "SetStatusCondition in kubernetes/apimachinery, pkg/api/meta/conditions.go, moves the time only on \
               a transition, and tells whether anything changed.",
    links: &["https://github.com/kubernetes/apimachinery/blob/v0.34.0/pkg/api/meta/conditions.go"],
};

fn hot_loop(history: &History, _: &Context<'_>) -> Option<Hit> {
    let idle = history.idle.as_ref()?;
    let is_pointless = idle.kind == ChangeKind::Order || idle.path.ends_with(".lastTransitionTime");
    let is_loop = is_rapid(&idle.run) || (is_pointless && idle.run.writes >= POINTLESS_WRITES);
    if !is_loop {
        return None;
    }
    let (reported, derived, others) = match idle.kind {
        ChangeKind::Order => ("reordered", "kept in one order", "order"),
        _ => ("rewritten", "left alone", "timestamps"),
    };
    let message = format!(
        "{} is {reported} on every pass but should be {derived}. Only {others} changed, {}",
        name(&idle.path),
        rate(&idle.run)
    );
    Some(Hit::new(&idle.path, reported, derived, message).since(Some(idle.run.first)))
}

pub(crate) static TRANSITION_TIME_MOVES: Rule = rule! {
    id: "transition-time-moves",
    class: Class::Misleading,
    kinds: &[Kind::Custom],
    explained_by: &[&HOT_LOOP, &WRITERS_FIGHT],
    check: Check::History(transition_time_moves),
    means: "A condition's lastTransitionTime keeps moving, though its status, reason and message stay the same.",
    matters: "Nobody can tell how long a state has lasted, and an alert on its age never fires.",
    causes: "A controller that builds its conditions anew on every pass.",
    action: "Set conditions with meta.SetStatusCondition, which keeps the time unless the status changes.",
    silent: "Fewer than three such writes, however far apart; a write that changes the reason or the message too.",
    upstream: "SetStatusCondition in kubernetes/apimachinery, pkg/api/meta/conditions.go, moves the time only on a \
               transition.",
    links: &["https://github.com/kubernetes/apimachinery/blob/v0.34.0/pkg/api/meta/conditions.go"],
};

fn transition_time_moves(history: &History, _: &Context<'_>) -> Option<Hit> {
    history.restamps.iter().find(|it| it.groundless >= RESTAMPS)?;
    // A controller that does this to one condition does it to all, and people look at the summary.
    let rank = |it: &&Restamps| (!MOST_READ.contains(&it.condition.as_str()), it.groundless < RESTAMPS);
    let Restamps { run, condition, .. } = history.restamps.iter().min_by_key(rank)?;
    let message = format!(
        "the time of {condition} is moved but should be kept. Its status stayed the same for {}",
        counted(run.writes, "such write")
    );
    let path = format!("status.conditions[type={condition}].lastTransitionTime");
    Some(Hit::new(path, "moved", "kept", message).since(Some(run.first)))
}

pub(crate) static FLAPPING: Rule = rule! {
    id: "status-flapping",
    class: Class::Misleading,
    kinds: Kind::ALL,
    explained_by: &[&WRITERS_FIGHT],
    check: Check::History(flapping),
    means: "A condition or field keeps going back and forth, with no change of the spec or of what the object \
            owns.",
    matters: "Waits pass and fail by chance, alerts come and go, and no age can be trusted.",
    causes: "A reconcile that resets the field first and sets it later; two code paths, or two installs with one \
             field manager, that disagree.",
    action: "Compute the whole status in memory, and write it once at the end of a reconcile.",
    silent: "Periodic passes through Unknown or Reconciling; measurements; fields that follow pods which come and \
             go; the counters and containers of built-in kinds.",
    upstream: "SetStatusCondition in kubernetes/apimachinery, pkg/api/meta/conditions.go, records a transition \
               for each change of status, which readers take for a real one.",
    links: &["https://github.com/kubernetes/apimachinery/blob/v0.34.0/pkg/api/meta/conditions.go"],
};

fn flapping(history: &History, cx: &Context<'_>) -> Option<Hit> {
    let is_flapping = |field: &&Oscillation| match (is_measurement(field), is_passing(field)) {
        (true, _) => field.is_toggle && is_rapid(&field.run),
        (false, true) => is_rapid(&field.run),
        (false, false) => field.run.writes >= FLAPS,
    };
    let field = by_importance(history).into_iter().find(is_flapping)?;
    if !is_rapid(&field.run) && follows_dependents(&field.run, cx) {
        return None;
    }
    let message = format!(
        "{} is flapping but should be steady. It went between {} {}",
        name(&field.path),
        both_values(field),
        rate(&field.run)
    );
    Some(Hit::new(&field.path, "flapping", "steady", message).since(Some(field.run.first)))
}

/// A status that mirrors a crash loop is only telling the truth.
fn follows_dependents(run: &Run, cx: &Context<'_>) -> bool {
    let Some(tree) = cx.tree() else { return false };
    let assessment = tree.assessment();
    let mut below = assessment.dependents.iter().chain(&assessment.related).flat_map(|dependent| dependent.all());
    below.any(|it| it.since.is_some_and(|since| since > run.first) || it.derived.reason == Reason::CrashLoop)
}
