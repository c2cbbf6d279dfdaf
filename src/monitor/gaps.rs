//! What a command could not load from its cluster, so that no result passes on it in silence.

use std::collections::BTreeMap;

use serde::Serialize;

/// A kind, or an API group, that could not be read.
#[derive(Clone, Serialize)]
pub(crate) struct Unread {
    pub resource: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub namespace: Option<String>,
    pub reason: String,
    #[serde(skip)]
    pub is_forbidden: bool,
}

#[derive(Default)]
pub(crate) struct Gaps {
    /// Why something that was asked for is missing.
    pub errors: Vec<String>,
    /// What is wrong with each object that was asked for, or is evidence, and could not be decoded.
    pub unreadable: Vec<String>,
    /// The kinds that a verdict rests on.
    pub unseen: Vec<Unread>,
    /// The other kinds.
    pub unread: Vec<Unread>,
    pub notes: Vec<String>,
    /// The rights that the command needs, in words.
    pub verbs: &'static str,
}

impl Gaps {
    /// Settles what the unseen kinds mean: an error, unless the objects are to be taken at their own word.
    pub fn weigh_unseen(&mut self, is_allowed: bool) {
        if !is_allowed {
            let advice = "or pass --allow unseen to take the objects' own word";
            let sentences = self.sentences(&self.unseen).into_iter();
            self.errors.extend(sentences.map(|(sentence, is_forbidden)| {
                let remedy =
                    if is_forbidden { format!("grant {} on them", self.verbs) } else { "try again".to_owned() };
                format!("{sentence}; the verdict rests on them, so {remedy}, {advice}")
            }));
            self.notes.extend(self.sentences(&self.unread).into_iter().map(left_out));
            self.unread.append(&mut self.unseen);
        } else {
            self.unread.splice(..0, std::mem::take(&mut self.unseen));
            self.notes.extend(self.sentences(&self.unread).into_iter().map(left_out));
        }
    }

    /// One sentence for all kinds that share a cause, each with whether that is a lack of rights.
    fn sentences(&self, kinds: &[Unread]) -> Vec<(String, bool)> {
        let mut by_cause: BTreeMap<_, Vec<&str>> = BTreeMap::new();
        for Unread { resource, namespace, reason, is_forbidden } in kinds {
            let cause = if *is_forbidden { Ok(namespace) } else { Err(reason) };
            by_cause.entry(cause).or_default().push(resource);
        }
        let sentence = |(cause, mut names): (Result<&Option<String>, &String>, Vec<&str>)| {
            names.sort_unstable();
            names.dedup();
            let names = names.join(", ");
            match cause {
                Ok(Some(namespace)) => (format!("forbidden to {} {names} in namespace {namespace}", self.verbs), true),
                Ok(None) => (format!("forbidden to {} {names} in the whole cluster", self.verbs), true),
                Err(reason) => (format!("cannot read {names}: {reason}"), false),
            }
        };
        by_cause.into_iter().map(sentence).collect()
    }
}

fn left_out((sentence, _): (String, bool)) -> String {
    format!("{sentence}; checks that need them were skipped")
}
