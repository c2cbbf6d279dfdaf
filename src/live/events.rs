//! Adds what only Events know to assessments.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use futures_util::{StreamExt, stream};

use crate::cluster::events::{EventQuery, EventTopic};
use crate::cluster::{self, Client, Failure};
use crate::derive::tree::assessment::Assessment;
use crate::monitor::listing::Item;
use crate::output::terminal;

/// Each costs a request, which the API server answers by reading all Events of the namespace.
const MAX_QUERIES: usize = 50;
const MAX_AT_ONCE: usize = 8;
/// Events are an extra, and must not hold up the result.
const TIMEOUT: Duration = Duration::from_secs(5);

/// Appends what only Events know to the message of each unwell item's cause, or of the item if it has no cause.
/// The items' `dependents` get the same.
///
/// Only the Events of those objects are fetched, the first items' first. If they cannot be, one note says so.
pub(crate) fn add_events(access: &cluster::Config, items: &mut [Item]) -> anyhow::Result<()> {
    let mut assessments = Vec::new();
    collect(items, &mut assessments);
    let queries = distinct_queries(assessments.iter().map(|assessment| &**assessment));
    if queries.is_empty() {
        return Ok(());
    }
    if queries.len() > MAX_QUERIES {
        terminal::note(format_args!("read the Events of {MAX_QUERIES} of {} causes", queries.len()));
    }
    let (answers, failure) =
        cluster::block_on(async { anyhow::Ok(ask_all(&cluster::connect(access)?, queries).await) })?;
    if let Some(failure) = failure {
        terminal::note(unread(&failure));
    }
    for assessment in assessments {
        append_answer(assessment, &answers);
    }
    Ok(())
}

fn collect<'a>(items: &'a mut [Item], assessments: &mut Vec<&'a mut Assessment>) {
    for item in items {
        assessments.push(&mut item.assessment);
        collect(&mut item.dependents, assessments);
    }
}

/// What to ask about the object that keeps this one from being well.
fn query(assessment: &Assessment) -> Option<EventQuery> {
    if assessment.is_well() {
        return None;
    }
    let cause = assessment.as_cause();
    EventQuery::new(&cause.object, EventTopic::about(&cause)?)
}

pub(crate) fn distinct_queries<'a>(assessments: impl Iterator<Item = &'a Assessment>) -> Vec<EventQuery> {
    let mut seen = HashSet::new();
    assessments.filter_map(query).filter(|query| seen.insert(query.clone())).collect()
}

/// The answers that there are, and the first failure.
pub(crate) async fn ask_all(
    client: &Client,
    queries: Vec<EventQuery>,
) -> (HashMap<EventQuery, String>, Option<Failure>) {
    let (mut answers, mut first_failure) = (HashMap::new(), None);
    let asking = stream::iter(queries).take(MAX_QUERIES).map(async |query| (query.ask(client).await, query));
    let mut replies = asking.buffer_unordered(MAX_AT_ONCE);
    let read_all = async {
        while let Some((reply, query)) = replies.next().await {
            match reply {
                Ok(Some(answer)) => drop(answers.insert(query, answer)),
                Ok(None) => {}
                Err(failure) => drop(first_failure.get_or_insert(failure)),
            }
        }
    };
    let timeout = tokio::time::timeout(TIMEOUT, read_all).await.err().map(|_| Failure::timeout());
    (answers, first_failure.or(timeout))
}

pub(crate) fn append_answer(assessment: &mut Assessment, answers: &HashMap<EventQuery, String>) {
    let Some(answer) = query(assessment).and_then(|query| answers.get(&query)) else { return };
    let message = match &mut assessment.cause {
        Some(cause) => &mut cause.message,
        None => &mut assessment.derived.message,
    };
    *message += &format!("; Event {answer}");
}

/// The note for Events that could not be read.
pub(crate) fn unread(failure: &Failure) -> String {
    let loss = "so causes such as a failed mount or a probe's output are left out";
    if failure.is(Failure::FORBIDDEN) {
        format!("forbidden to read Events, {loss}")
    } else {
        format!("cannot read Events, {loss}: {failure}")
    }
}
