//! Fetches what only Events know of some objects.

mod query;

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use futures_util::{StreamExt, stream};

pub(crate) use self::query::EventQuery;
use super::{Client, Failure};
use crate::derive::events::{Answer, Question};
use crate::monitor::listing::Item;

/// Each costs a request, which the API server answers by reading all Events of the namespace.
pub(crate) const MAX_QUERIES: usize = 50;
const MAX_AT_ONCE: usize = 8;
/// Events are an extra, and must not hold up the result.
const TIMEOUT: Duration = Duration::from_secs(5);

/// What the Events of some objects said.
#[derive(Default)]
pub(crate) struct Heard {
    pub answers: HashMap<Question, Answer>,
    /// Why some could not be read.
    pub failure: Option<Failure>,
    /// How many questions were beyond the limit.
    unasked: usize,
}

impl Heard {
    /// Fetches the Events of the objects in question, and of no others.
    pub async fn ask(client: &Client, questions: &[Question]) -> Self {
        let queries =
            Vec::from_iter(questions.iter().filter_map(|question| Some((question, EventQuery::of(question)?))));
        let mut heard = Self { unasked: queries.len().saturating_sub(MAX_QUERIES), ..Self::default() };
        let asking =
            stream::iter(queries).take(MAX_QUERIES).map(async |(question, query)| (question, query.ask(client).await));
        let mut replies = asking.buffer_unordered(MAX_AT_ONCE);
        let read_all = async {
            while let Some((question, reply)) = replies.next().await {
                match reply {
                    Ok(answer) => heard.answers.extend(answer.map(|answer| (question.clone(), answer))),
                    Err(failure) => drop(heard.failure.get_or_insert(failure)),
                }
            }
        };
        if tokio::time::timeout(TIMEOUT, read_all).await.is_err() {
            heard.failure.get_or_insert(Failure::timeout());
        }
        heard
    }

    pub fn explain(&self, items: &mut [Item]) {
        for item in items {
            item.explain(&|question| self.answers.get(question).cloned());
        }
    }

    /// What the reader should know of the Events that were not read.
    pub fn notes(&self) -> Vec<String> {
        let mut notes = Vec::from_iter(self.failure.as_ref().map(unread));
        if self.unasked > 0 {
            notes.push(format!("read the Events of {MAX_QUERIES} of {} causes", MAX_QUERIES + self.unasked));
        }
        notes
    }
}

/// Each question once, and first those whose answers can change a state.
pub(crate) fn in_order(questions: impl IntoIterator<Item = Question>) -> Vec<Question> {
    let mut seen = HashSet::new();
    let mut distinct = Vec::from_iter(questions.into_iter().filter(|question| seen.insert(question.clone())));
    distinct.sort_by_key(|question| question.topic);
    distinct
}

/// The note for Events that could not be read.
fn unread(failure: &Failure) -> String {
    let loss = "so causes such as a refused create, a failed mount or a probe's output are left out";
    if failure.is(Failure::FORBIDDEN) {
        format!("forbidden to read Events, {loss}; that takes list, and for a wait watch")
    } else {
        format!("cannot read Events, {loss}: {failure}")
    }
}
