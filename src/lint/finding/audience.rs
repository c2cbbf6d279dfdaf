//! Who will read a finding, and so how much it may quote.

use super::Finding;
use crate::derive::tree::assessment::Cause;
use crate::text::secrets::HIDDEN;

/// A longer value is no word or number of a status.
const WORD_BYTES: usize = 40;

/// The readers of a finding that rests on objects which we fetched.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Audience {
    /// The person whose credentials or files the objects came from.
    User,
    /// Whoever can read Events, annotations, reports or our log, or gets an answer from the webhook. They may have no
    /// right to what our account has read.
    Cluster,
}

impl Audience {
    /// `message`, with the object that explains the fault as a second sentence.
    pub fn explained(self, message: &str, cause: Option<&Cause>) -> String {
        match (cause, self) {
            (None, _) => message.to_owned(),
            (Some(cause), Self::User) => format!("{message}. {}", cause.sentence()),
            (Some(cause), Self::Cluster) => format!("{message}. {}", kind_and_reason(cause)),
        }
    }
}

/// `Cause: Pod (CrashLoopBackOff)`, with nothing else that the object says.
fn kind_and_reason(cause: &Cause) -> String {
    let is_one_word = is_plain(&cause.status) && !cause.status.contains(' ');
    let reason = if is_one_word { cause.status.clone() } else { cause.state.to_string() };
    match cause.count {
        1 => format!("Cause: {} ({reason})", cause.object.kind),
        count => format!("Cause: {count} of kind {} ({reason})", cause.object.kind),
    }
}

fn is_plain(value: &str) -> bool {
    value.len() <= WORD_BYTES && value.chars().all(|character| character.is_ascii_alphanumeric() || character == ' ')
}

/// A finding on a cluster-scoped object, in no words but those of its rule. Its Event lies in `default`, whose readers
/// need not be allowed to read the object, nor to know the names of what it owns in other namespaces.
pub(crate) fn without_quotes(mut finding: Finding, meaning: &str, cause: Option<&Cause>) -> Finding {
    for value in [&mut finding.reported, &mut finding.derived] {
        if !is_plain(value) {
            *value = HIDDEN.to_owned();
        }
    }
    let Finding { path, reported, derived, .. } = &finding;
    let message = format!("{path} is {reported} but should be {derived}. {}", meaning.trim_end_matches('.'));
    finding.message = Audience::Cluster.explained(&message, cause);
    finding
}
