//! The Initialized condition against its derivation.

use super::phase::RUNNING_WITH_UNSTARTED;
use super::startup::RAN_BEFORE_INIT;
use super::transitions::LEFT_TERMINAL_PHASE;
use crate::derive::pod::conditions::initialized;
use crate::lint::finding::Class;
use crate::lint::rule::{Check, Context, Hit, Rule};
use crate::model::condition::Truth;
use crate::model::kind::Kind;
use crate::model::pod::{INITIALIZED, Pod};
use crate::model::version::KubeVersion;

/// From here on a kubelet may keep Initialized True while init containers run again.
const KEEPS_INITIALIZED: KubeVersion = KubeVersion::v1(35);

pub(crate) static INITIALIZED_MISMATCH: Rule = rule! {
    id: "pod-initialized-mismatch",
    class: Class::Contradiction,
    kinds: &[Kind::Pod],
    explained_by: &[&RAN_BEFORE_INIT, &RUNNING_WITH_UNSTARTED, &LEFT_TERMINAL_PHASE],
    check: Check::Status(|cx| cx.judge(initialized_mismatch)),
    means: "Initialized is False after initialization, or True before it.",
    matters: "kubectl decides by this condition whether to count the app containers, and scripts wait on it.",
    causes: "A writer that sets the condition once and never again.",
    action: "Make it True once every init container has succeeded or any app runs, and not before.",
    silent: "Whatever only a sidecar's `started` flag would decide; False while app and sidecar both back off; \
             finished pods. From 1.35, True kept from an earlier initialization.",
    upstream: "GeneratePodInitializedCondition in pkg/kubelet/status/generate.go.",
    links: &[k8s!("pkg/kubelet/status/generate.go")],
};

fn initialized_mismatch(pod: &Pod, cx: &Context<'_>) -> Option<Hit> {
    if !pod.phase().is_live() {
        return None;
    }
    let condition = pod.conditions.get(INITIALIZED)?;
    // The usual case needs no evidence put into words.
    if condition.is_true() && pod.apps().any(|app| app.is_running()) {
        return None;
    }
    let (derived, why) = initialized(pod)?;
    let was_true = cx.old::<Pod>().is_none_or(|old| old.conditions.is_true(INITIALIZED));
    let may_be_kept = !derived && was_true && cx.version >= KEEPS_INITIALIZED;
    if may_be_kept || condition.status != Truth::from(!derived) {
        return None;
    }
    Some(Hit::condition(condition, Truth::from(derived), why))
}
