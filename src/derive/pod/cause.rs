//! Why a container is down, in words that settle the question. Siblings with the same fault get the same words.

use crate::derive::reason::Reason;
use crate::model::container::{Container, Exit, Waiting};
use crate::model::pod::Pod;
use crate::text::secrets::redacted;

/// The most that is quoted of a message.
const QUOTE_BYTES: usize = 160;
const UID_BYTES: usize = 36;
/// What a registry or a kubelet says when it is only busy.
const SIGNS_OF_LOAD: [&str; 4] =
    ["toomanyrequests", "Too Many Requests", "pull QPS exceeded", "cache: timed out waiting for the condition"];

/// The reason for waiting, unless it is an ordinary step on the way to running.
pub(super) fn obstacle(waiting: &Waiting) -> Option<&str> {
    let ordinary =
        matches!(waiting.reason.as_str(), "" | "ContainerCreating" | "PodInitializing" | Exit::RESTARTING_ALL);
    (!ordinary).then_some(&waiting.reason)
}

/// What the kubelet's reason and message for a waiting container come down to.
pub(super) fn reason_for(waiting: &Waiting) -> Reason {
    let message = waiting.message.as_deref().unwrap_or_default();
    let is_busy = SIGNS_OF_LOAD.iter().any(|sign| message.contains(sign));
    match waiting.reason.as_str() {
        "InvalidImageName" => Reason::InvalidImageName,
        "ErrImagePull" | "ImagePullBackOff" | "CreateContainerConfigError" if is_busy => Reason::Throttled,
        "ImagePullBackOff" if pull_error(message).is_none_or(str::is_empty) => Reason::UnexplainedPullBackOff,
        "ErrImagePull"
        | "ImagePullBackOff"
        | "ErrImageNeverPull"
        | "ImageInspectError"
        | "SignatureValidationFailed" => Reason::ImageUnavailable,
        "CreateContainerConfigError" | "CreateContainerError" => Reason::CannotCreateContainer,
        "RunContainerError" | "PostStartHookError" => Reason::CannotRunContainer,
        "CrashLoopBackOff" => Reason::CrashLoop,
        _ => Reason::Other,
    }
}

pub(super) fn failure_word(exit: &Exit) -> &str {
    if matches!(exit.reason.as_str(), "" | "Completed" | "Unknown") { "Error" } else { &exit.reason }
}

/// `exited 1: no such table`, with the termination message if there is one.
pub(super) fn ended(pod: &Pod, exit: &Exit) -> String {
    with_detail(exit.to_string(), pod, exit.message.as_deref())
}

/// `exited 1 and will be restarted: no such table`.
pub(super) fn restarting(pod: &Pod, exit: &Exit) -> String {
    with_detail(format!("{exit} and will be restarted"), pod, exit.message.as_deref())
}

/// What keeps a container waiting, such as `cannot start: secret "db" not found`.
pub(super) fn blocked(pod: &Pod, container: Container<'_>, waiting: &Waiting) -> String {
    let message = waiting.message.as_deref();
    let image = waiting.image.as_ref().map_or("its image".to_owned(), |name| format!("image {name}"));
    match (waiting.reason.as_str(), container.exit()) {
        ("ErrImagePull" | "ImagePullBackOff" | "RegistryUnavailable" | "SignatureValidationFailed", _) => {
            with_detail(format!("cannot pull {image}"), pod, message.and_then(pull_error))
        }
        ("InvalidImageName" | "ImageInspectError", _) => with_detail(format!("cannot use {image}"), pod, message),
        ("ErrImageNeverPull", _) => format!("needs {image}, which its node lacks, and imagePullPolicy is Never"),
        // The kubelet's message holds the hook's command line and output.
        ("PostStartHookError", _) => "was stopped because its postStart hook failed".to_owned(),
        // The message tells only how long the pause is, and in which pod.
        ("CrashLoopBackOff", None) => "waits to be restarted".to_owned(),
        ("CrashLoopBackOff" | "RunContainerError", Some(exit)) => restarting(pod, exit),
        (_, Some(exit)) if message.is_none() => restarting(pod, exit),
        _ => with_detail("cannot start".to_owned(), pod, message),
    }
}

/// The registry's answer. During back-off, older kubelets name only the image.
fn pull_error(message: &str) -> Option<&str> {
    if !message.starts_with("Back-off pulling image") {
        return Some(message);
    }
    let (_, error) = message.split_once("\": ")?;
    Some(error.strip_prefix("ErrImagePull: ").unwrap_or(error))
}

fn with_detail(summary: String, pod: &Pod, detail: Option<&str>) -> String {
    match detail.map(|detail| quoted(pod, detail)) {
        Some(detail) if !detail.is_empty() => format!("{summary}: {detail}"),
        _ => summary,
    }
}

/// A message from a node or a program, on one short line and without the pod's identity.
fn quoted(pod: &Pod, message: &str) -> String {
    // A runtime that refuses a variable may quote its value.
    if message.contains("OCI runtime") && message.contains("environment variable") {
        return "the runtime refused one of its environment variables".to_owned();
    }
    let mut line = redacted(message).split_whitespace().collect::<Vec<_>>().join(" ");
    let (name, namespace, uid) = (&pod.meta.name, &pod.meta.namespace, &pod.meta.uid);
    if uid.len() == UID_BYTES {
        for identity in [format!("{name}_{namespace}({uid})"), format!("{name}_{namespace}_{uid}"), uid.clone()] {
            line = line.replace(&identity, "<pod>");
        }
    }
    ending(&line)
}

/// Wrapped errors and logs both have the cause last, so a long line loses its start: whole clauses, if that is enough.
fn ending(line: &str) -> String {
    if line.len() <= QUOTE_BYTES {
        return line.to_owned();
    }
    let tail = &line[line.ceil_char_boundary(line.len() - QUOTE_BYTES)..];
    match tail.split_once(": ") {
        Some((_, clauses)) if clauses.len() >= QUOTE_BYTES / 4 => clauses.to_owned(),
        _ => format!("...{tail}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_kubelets_message_tells_a_busy_registry_from_a_missing_image() {
        let uncached = "failed to sync secret cache: timed out waiting for the condition";
        for (reason, message, expected) in [
            ("ErrImagePull", "429 Too Many Requests", Reason::Throttled),
            ("ErrImagePull", "not found", Reason::ImageUnavailable),
            ("ImagePullBackOff", r#"Back-off pulling image "web""#, Reason::UnexplainedPullBackOff),
            ("ImagePullBackOff", r#"Back-off pulling image "web": not found"#, Reason::ImageUnavailable),
            ("CreateContainerConfigError", uncached, Reason::Throttled),
            ("CreateContainerConfigError", r#"secret "db" not found"#, Reason::CannotCreateContainer),
        ] {
            let json = serde_json::json!({"reason": reason, "message": message}).to_string();
            assert_eq!(reason_for(&serde_json::from_str(&json).unwrap()), expected, "{message}");
        }
    }
}
