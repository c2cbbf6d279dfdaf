//! A status that is too long in coming to an outcome, or in being written at all.

use std::time::Duration;

use super::outcomes::RUNNING_OVER_ENDED;
use super::readiness::UNREADY_OVER_READY;
use crate::derive::custom::parsed::ParsedStatus;
use crate::derive::custom::statement::{Role, Statement};
use crate::derive::tree::assessment::Assessment;
use crate::lint::finding::Class;
use crate::lint::rule::{Allowance, Check, Hit, Rule, Tree};
use crate::lint::rules::custom::{fields, parts};
use crate::lint::rules::{claims, links};
use crate::mapping::conventions::asks_for_pause;
use crate::mapping::vocabulary::{self, Meaning};
use crate::model::definition::DefinedVersion;
use crate::model::kind::Kind;
use crate::model::state::State;
use crate::snapshot::{Id, Lead};

const LONG_OPERATION: Duration = Duration::from_secs(2 * 60 * 60);

pub(crate) static STUCK: Rule = rule! {
    id: "stuck-in-progress",
    class: Class::Misleading,
    kinds: &[Kind::Custom],
    // An operator may set a service up for long after its pods are ready.
    grace: Some(Duration::from_secs(20 * 60)),
    allows: Allowance::TimeToFinish,
    explained_by: &[
        &claims::UNSUPPORTED,
        &claims::EXPECTATION_UNMET,
        &NEVER_WRITTEN,
        &RUNNING_OVER_ENDED,
        &UNREADY_OVER_READY,
        &links::BLAMES_WELL_OBJECT,
        &fields::DISAGREE,
        &parts::SUMMARY_DISAGREES,
    ],
    check: Check::Tree(|tree| tree.read(stuck)),
    means: "A status has said for far too long that something is being created, changed or reconciled, and \
            nothing under it explains that.",
    matters: "Whoever waits for it waits for ever, and nobody is told of a failure.",
    causes: "A controller that was interrupted and does not resume, or that returns on an error without reporting \
             it.",
    action: "Give every operation a deadline, and report its failure in the status.",
    silent: "A job that is running; a message that says what it waits for, or how far it is; a dependent that is \
             unwell or at work; a paused object. Upgrades, moves of data and whatever runs outside the cluster get two \
             hours.",
    upstream: "The Deployment controller gives a rollout progressDeadlineSeconds, in \
               pkg/controller/deployment/progress.go.",
    links: &[k8s!("pkg/controller/deployment/progress.go")],
};

fn stuck(parsed: &ParsedStatus<'_>, tree: &Tree<'_>) -> Option<Hit> {
    let statement = parsed
        .deciding()
        .filter(|it| it.state == State::Progressing && !matches!(it.role, Role::Aspect | Role::Detail))?;
    let is_overdue = match statement.meaning {
        Meaning::Starting => true,
        Meaning::Changing => !parsed.runs_to_completion,
        // What waits, and says what for, may rightly wait for long.
        Meaning::Waiting => {
            statement.message.is_empty()
                && [statement.reason.as_str(), &statement.value].contains(&"Pending")
                && !parsed.runs_to_completion
        }
        _ => false,
    };
    let is_explained = |it: &Assessment| !it.is_well() && !it.has_ended() && it.state() != State::Unknown;
    // Built-in kinds such as a claim wait for their first user, and their controllers say so in Events.
    let is_built_in = !parsed.custom.group().contains('.');
    // A spec can ask for a rollout in steps, with pauses of any length.
    let may_be_pausing = parsed.is_suspended() || asks_for_pause(&parsed.custom.spec.to_value());
    if !is_overdue || is_built_in || may_be_pausing || says_what_it_waits_for(statement) {
        return None;
    }
    let assessment = tree.assessment();
    let is_absent = |lead: &Lead<'_>| lead.reference().is_some() && lead.targets().are_absent();
    if assessment.dependents.iter().chain(&assessment.related).any(is_explained)
        || tree.dependents.leads().iter().any(is_absent)
    {
        return None;
    }
    let since = tree.cx.object.status_changed().max(parsed.custom.last_edit());
    let word = if statement.reason.is_empty() { String::new() } else { format!(" ({})", statement.reason) };
    let message = format!(
        "{}{word} but should be an outcome by now: finish the operation, or report why it cannot",
        statement.clause()
    );
    let hit = Hit::new(&statement.path, &statement.value, "an outcome", message).since_known(since);
    // Time alone is weak. That all it runs is up, or that another field says it works, is a second sign.
    let has_second_sign = assessment.dependents.iter().any(|it| it.facts.ready > 0)
        || parsed.statements.iter().any(|it| it.is_healthy() && it.role != Role::Aspect);
    let is_long = !has_second_sign || (statement.meaning == Meaning::Changing && is_long_operation(statement));
    Some(Hit { grace: is_long.then_some(LONG_OPERATION), ..hit })
}

/// Whether its message tells more than that something is going on.
fn says_what_it_waits_for(statement: &Statement) -> bool {
    const SIGNS: [&str; 9] =
        ["waiting", "awaiting", "wait", "until", "lacks", "missing", "remaining", "pending", "done"];
    let words = vocabulary::words(&statement.message);
    let is_number = |word: &str| word.parse::<u64>().is_ok();
    let has_fraction = words.windows(3).any(|three| is_number(&three[0]) && three[1] == "of" && is_number(&three[2]))
        || statement.message.split(' ').filter_map(|word| word.split_once('/')).any(|(done, _)| is_number(done))
        || statement.message.contains('%');
    has_fraction || (words.len() > 2 && words.iter().any(|word| SIGNS.contains(&word.as_str())))
}

/// Moving data or replacing nodes, unlike a reconcile, can go on with nothing to report.
fn is_long_operation(statement: &Statement) -> bool {
    const STEMS: [&str; 8] = ["upgrad", "updat", "migrat", "rebalanc", "restor", "resiz", "sync", "backing"];
    let said = [&statement.name, &statement.value, &statement.reason].map(|text| text.to_lowercase());
    said.iter().any(|text| STEMS.iter().any(|stem| text.contains(stem)))
}

pub(crate) static NEVER_WRITTEN: Rule = rule! {
    id: "status-never-written",
    class: Class::Misleading,
    kinds: &[Kind::Custom],
    // Some operators report only after their first full pass.
    grace: Some(Duration::from_secs(5 * 60)),
    check: Check::Tree(|tree| tree.read(never_written)),
    means: "An object has no status, only the defaults or an empty phase, long after its controller has acted on it.",
    matters: "Nothing can tell whether it works: kstatus takes it for ready, and `kubectl wait` runs out.",
    causes: "A controller that fails, or returns, before its status write; one that lacks the right to write the \
             status.",
    action: "Write the status on every path out of a reconcile, and look in the log for a refused write.",
    silent: "An object that owns no workload, unless a mapping says that a status is owed; a kind whose CRD \
             has no status subresource; a paused object. If no object of a kind has a status, only the oldest is reported.",
    upstream: "kstatus in kubernetes-sigs/cli-utils, which Helm and Flux wait with, reads only the object itself, \
               and so believes it.",
    links: &["https://github.com/kubernetes-sigs/cli-utils/blob/v0.37.2/pkg/kstatus/status/generic.go"],
};

fn never_written(parsed: &ParsedStatus<'_>, tree: &Tree<'_>) -> Option<Hit> {
    let (custom, schema) = (parsed.custom, parsed.schema);
    // A CRD without the subresource may be of a release that wrote none yet.
    let may_lack_one =
        |definition: &DefinedVersion| definition.rules_out_status() || !definition.has_status_subresource();
    let owes_none = parsed.only_has_to_exist() || schema.definition.is_some_and(may_lack_one);
    let has_empty_phase = custom.status["phase"] == "" && parsed.deciding().is_none();
    if !(parsed.is_unreported() || has_empty_phase) || owes_none || parsed.pause_request().is_some() {
        return None;
    }
    // What holds for a whole kind is said once, of its oldest object.
    let of_kind = tree.dependents.snapshot.census.kind_without_status(custom).filter(|(count, _)| *count > 1);
    if of_kind.is_some_and(|(_, oldest)| oldest != Id::of(custom)) {
        return None;
    }
    let (why, since) = if schema.mapping.is_some_and(|mapping| mapping.unreported.is_some()) {
        // A manifest has no creation time, and is owed nothing yet.
        ("a controller should have taken it up by now".to_owned(), custom.meta.creation_timestamp?)
    } else {
        let is_at_work = |it: &&Assessment| it.facts.wanted > 0 || it.object.is(Kind::Job);
        let workload = tree.assessed_dependents().iter().find(is_at_work)?;
        // Zeros are the truth about a workload that has no pod ready.
        if parsed.decision.is_some()
            || (custom.status.as_object().is_some_and(|it| !it.is_empty()) && !workload.is_well())
        {
            return None;
        }
        (format!("its controller has made {}", workload.mention()), workload.facts.created?)
    };
    let why = match of_kind {
        Some((count, _)) => format!("{why}. None of the {count} objects of this kind has one"),
        None => why,
    };
    let reported = if custom.has_status { "blank" } else { "absent" };
    let name = if parsed.is_unreported() { "status" } else { "status.phase" };
    Some(Hit::should_be(name, name, reported, "written", why).since(Some(since)))
}
