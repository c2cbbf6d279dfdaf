//! Observed generations against the generation, and over time.

use std::time::Duration;

use crate::derive::custom::parsed::ParsedStatus;
use crate::derive::custom::statement::{Role, Statement};
use crate::derive::freshness::Freshness;
use crate::lint::finding::Class;
use crate::lint::rule::{Check, Context, Hit, Rule, USUAL_GRACE};
use crate::model::condition::Conditions;
use crate::model::header::Header;
use crate::model::kind::Kind;

pub(crate) static AHEAD: Rule = rule! {
    id: "observed-generation-ahead",
    class: Class::Contradiction,
    kinds: Kind::ALL,
    check: Check::Status(|cx| cx.judge(ahead)),
    means: "The status, or one of its conditions, claims to have observed a generation that does not exist yet.",
    matters: "After the next edit, `kubectl rollout status` and GitOps tools take the old status for the new one; \
              those that test for equality wait for ever.",
    causes: "A status copied from another object or cluster, as by a federation layer or a restore from backup.",
    action: "Write the generation of the object that the status is written to.",
    silent: "An observed generation that lags or is a string (Argo Rollouts once stored a hash); an object without \
             a generation; a kind mapped with `foreignGenerations`. It is only misleading where no mapping holds \
             the kind to the convention.",
    upstream: "Controllers copy metadata.generation of the object they read, as in calculateStatus of \
               pkg/controller/deployment/sync.go. The API server does not check it.",
    links: &[k8s!("pkg/controller/deployment/sync.go")],
};

fn ahead(header: &Header, cx: &Context<'_>) -> Vec<Hit> {
    let Some(generation) = header.meta.generation.filter(|generation| *generation > 0) else { return Vec::new() };
    if cx.mapping.is_some_and(|mapping| mapping.foreign_generations) {
        return Vec::new();
    }
    let hit = |name: String, path: String, observed| {
        Hit::should_be(name, path, observed, format_args!("at most {generation}"), "that is metadata.generation")
    };
    let is_ahead = |observed: &i64| *observed > generation;
    let top = header.observed_generation.filter(|observed| is_ahead(observed) && has_own_generation(cx));
    let top = top.map(|it| hit("observedGeneration".to_owned(), "status.observedGeneration".to_owned(), it));
    let top = top.map(|hit| hit.promised_if(cx.keeps_conventions(|_| true)));
    let conditions = header.conditions.iter().filter_map(|it| {
        let observed = it.observed_generation.filter(is_ahead)?;
        let hit = hit(format!("the observedGeneration of {}", it.name), it.path("observedGeneration"), observed);
        Some(hit.promised_if(cx.keeps_conventions(|mapping| mapping.vouches_for(&it.name))))
    });
    top.into_iter().chain(conditions).collect()
}

pub(crate) static REGRESSED: Rule = rule! {
    id: "observed-generation-regressed",
    class: Class::Misleading,
    kinds: Kind::ALL.split_at(1).1,
    check: Check::Step(|step| step.judge(regressed)),
    means: "A write lowers status.observedGeneration.",
    matters: "The status now describes an older spec than it did, and a finished rollout looks unfinished.",
    causes: "A controller with a stale cache, as just after a failover; two instances running at once.",
    action: "If it repeats, check the controller's leader election.",
    silent: "The repair of a value that was ahead of the generation; pods, whose status has several writers.",
    upstream: "updateReplicaSetStatus in pkg/controller/replicaset/replica_set_utils.go puts a computed status on \
               a newer object after a conflict, so this is possible and not a contradiction.",
    links: &[k8s!("pkg/controller/replicaset/replica_set_utils.go")],
};

/// Where a mapping names another field, `status.observedGeneration` may be a copy from some other object.
fn has_own_generation(cx: &Context<'_>) -> bool {
    let path = cx.mapping.and_then(|mapping| mapping.observed_generation.as_ref());
    let is_foreign = cx.mapping.is_some_and(|mapping| mapping.foreign_generations);
    !is_foreign && path.is_none_or(|path| path.to_string() == "status.observedGeneration")
}

fn regressed(old: &Header, new: &Header, cx: &Context<'_>) -> Option<Hit> {
    let (was, is) = (old.observed_generation?, new.observed_generation?);
    (is < was && was <= new.meta.generation? && has_own_generation(cx)).then(|| {
        Hit::field("observedGeneration", is, format_args!("at least {was}"), "that one had been observed already")
    })
}

pub(crate) static CONDITION_STALE: Rule = rule! {
    id: "condition-generation-stale",
    class: Class::Misleading,
    kinds: &[Kind::Custom],
    grace: USUAL_GRACE,
    check: Check::Status(|cx| cx.read(condition_stale)),
    means: "The condition that speaks for the object, such as Ready, describes an older spec, and nothing says why.",
    matters: "Tools that check only the top-level observedGeneration take the old readiness for the new spec's.",
    causes: "A controller that updates a condition only when its status changes.",
    action: "Set the condition's observedGeneration on every reconcile, or make it Unknown until it is checked.",
    silent: "A status that is behind as a whole; a paused object; a condition without the field; a current condition that reports trouble.",
    upstream: "checkGeneration in kubernetes-sigs/cli-utils, pkg/kstatus/status/generic.go, reads only the top field.",
    links: &["https://github.com/kubernetes-sigs/cli-utils/blob/v0.37.2/pkg/kstatus/status/generic.go"],
};

fn condition_stale(parsed: &ParsedStatus<'_>, _: &Context<'_>) -> Option<Hit> {
    let (custom, schema) = (parsed.custom, parsed.schema);
    let of_status = Freshness::of_status(custom, schema);
    if of_status.is_behind() || parsed.is_suspended() {
        return None;
    }
    let stale = |root: &str, conditions: &Conditions, name: &str| {
        let condition = conditions.get(name)?;
        let Freshness::Behind { observed, generation } = Freshness::of_condition(condition, custom, schema) else {
            return None;
        };
        // A condition that is up to date, and not well, says why this one is not.
        let is_reason = |other: &Statement| {
            !other.meaning.is_good()
                && conditions
                    .get(&other.name)
                    .is_some_and(|it| Freshness::of_condition(it, custom, schema).is_current())
        };
        if parsed.statements.iter().any(is_reason) {
            return None;
        }
        let (subject, why) =
            (format!("the observedGeneration of {name}"), format!("{name} is {} for an older spec", condition.status));
        let hit = Hit::should_be(
            subject,
            format!("{root}.conditions[type={name}].observedGeneration"),
            observed,
            generation,
            why,
        );
        // Without a current status to date it by, it has been stale only since the edit.
        Some(if of_status.is_current() { hit } else { hit.since_known(custom.last_edit()) })
    };
    if let Some(summary) = parsed.with_role(Role::Summary).find(|summary| summary.is_condition) {
        return stale("status", &custom.conditions, &summary.name);
    }
    parsed.parts.iter().find_map(|part| stale(&part.path, &part.conditions, &part.statement.as_ref()?.name))
}

pub(crate) static LEFT_BEHIND: Rule = rule! {
    id: "observed-generation-stale",
    class: Class::Misleading,
    kinds: &[Kind::Custom],
    // A busy operator can take a while to get round to an edit.
    grace: Some(Duration::from_secs(2 * 60)),
    explained_by: &[&REGRESSED],
    check: Check::State(|cx| cx.read(left_behind)),
    means: "status.observedGeneration has stayed behind the spec, and the status gives no reason.",
    matters: "GitOps tools and `kubectl wait` take the object for still changing, for ever, or trust an old status.",
    causes: "A controller that skips the write when nothing else changed, that is down, or that ignores the object.",
    action: "Write the generation at the end of every reconcile, and count a change of it as a change of the status.",
    silent: "A paused or finished object; a condition that reports trouble or work in progress; a status never written.",
    upstream: "checkGeneration in kubernetes-sigs/cli-utils, pkg/kstatus/status/generic.go.",
    links: &["https://github.com/kubernetes-sigs/cli-utils/blob/v0.37.2/pkg/kstatus/status/generic.go"],
};

fn left_behind(parsed: &ParsedStatus<'_>, _: &Context<'_>) -> Option<Hit> {
    let Freshness::Behind { observed, generation } = Freshness::of_status(parsed.custom, parsed.schema) else {
        return None;
    };
    let edit = parsed.custom.last_edit();
    let is_reason = |statement: &Statement| {
        let is_recent = statement.since.zip(edit).is_none_or(|(since, edit)| since >= edit);
        statement.role != Role::Detail && !statement.meaning.is_good() && (is_recent || statement.role != Role::Aspect)
    };
    // What is down for a suspension that nobody asks for any more explains nothing.
    let has_trouble = !parsed.is_suspended() && parsed.statements.iter().any(is_reason);
    let has_reason = parsed.pause_request().is_some() || parsed.outcome().is_some() || has_trouble;
    // Without a status subresource, no write shows that the spec has changed at all.
    if observed <= 0 || has_reason || parsed.custom.lacks_status_manager() {
        return None;
    }
    let path = parsed.schema.mapping.and_then(|mapping| mapping.observed_generation.as_ref());
    let path = path.map_or("status.observedGeneration".to_owned(), |path| path.to_string());
    Some(
        Hit::should_be(
            "observedGeneration",
            path,
            observed,
            generation,
            "the spec was edited, and the controller has neither caught up nor said why",
        )
        .since_known(edit),
    )
}
