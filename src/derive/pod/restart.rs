//! Whether the kubelet starts a container again. Follows `ContainerShouldRestart` in pkg/api/v1/pod/util.go.

use crate::model::container::{Container, Exit, RestartPolicy, Role};
use crate::model::pod::Pod;

/// Whether `container` runs again after `exit`, as long as the pod lives.
pub(crate) fn restarts_after(pod: &Pod, container: Container<'_>, exit: &Exit) -> bool {
    let code = exit.exit_code;
    let by_rule = container.spec.restart_policy_rules.iter().any(|rule| {
        let listed = rule.exit_codes.values.contains(&code);
        rule.exit_codes.operator == if listed { "In" } else { "NotIn" }
    });
    let by_policy = match container.spec.restart_policy.unwrap_or(pod.spec.restart_policy) {
        // An init container that succeeded is done, whatever the pod's policy.
        RestartPolicy::Always => container.role != Role::Init || code != 0,
        // A container that a probe killed is restarted even after exit 0, and then it is waiting.
        RestartPolicy::OnFailure => code != 0 || container.waiting().is_some(),
        RestartPolicy::Never | RestartPolicy::Other => false,
    };
    container.role != Role::Ephemeral && (by_rule || by_policy || exit.reason == Exit::RESTARTING_ALL)
}

/// How the container ended, if it will not run again.
pub(crate) fn final_exit<'a>(pod: &Pod, container: Container<'a>) -> Option<&'a Exit> {
    container.exit().filter(|exit| !restarts_after(pod, container, exit))
}

/// Whether one container's exit can send all of them, init containers included, back to the start.
pub(crate) fn can_restart_all(pod: &Pod) -> bool {
    pod.containers().flat_map(|it| &it.spec.restart_policy_rules).any(|rule| rule.action == "RestartAllContainers")
}

pub(crate) fn is_restarting_all(pod: &Pod) -> bool {
    pod.conditions.is_true("AllContainersRestarting")
        || pod.containers().any(|it| it.exit().is_some_and(|exit| exit.reason == Exit::RESTARTING_ALL))
}
