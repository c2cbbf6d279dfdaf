//! Follows the Events of the objects that hold a wait up.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use tokio::task::JoinHandle;

use crate::cluster::events::EventQuery;
use crate::cluster::{Client, Failure};
use crate::derive::wait::Decision;
use crate::live::events::{append_answer, ask_all, distinct_queries};
use crate::monitor::wait::TargetStatus;

/// Each takes a connection. The others are asked about once, at the end.
const MAX_WATCHES: usize = 8;

#[derive(Default)]
struct Heard {
    answers: HashMap<EventQuery, String>,
    failure: Option<Failure>,
}

pub(super) struct EventWatcher {
    client: Client,
    heard: Rc<RefCell<Heard>>,
    watches: HashMap<EventQuery, JoinHandle<()>>,
}

impl EventWatcher {
    pub fn new(client: Client) -> Self {
        Self { client, heard: Rc::default(), watches: HashMap::new() }
    }

    /// Why Events could not be read, if that has happened.
    pub fn failure(&self) -> Option<Failure> {
        self.heard.borrow().failure.clone()
    }

    /// Watches the Events of the present causes, and of no others.
    pub fn follow(&mut self, statuses: &[TargetStatus]) {
        let mut wanted = queries(statuses);
        wanted.truncate(MAX_WATCHES);
        for (_, watch) in self.watches.extract_if(|query, _| !wanted.contains(query)) {
            watch.abort();
        }
        if self.failure().is_some() {
            return;
        }
        for query in wanted {
            if !self.watches.contains_key(&query) {
                let watch = tokio::task::spawn_local(listen(self.client.clone(), query.clone(), self.heard.clone()));
                self.watches.insert(query, watch);
            }
        }
    }

    /// Asks once about every cause, since the result must not depend on how far the watches have got.
    pub async fn catch_up(&self, statuses: &[TargetStatus]) {
        let (answers, failure) = ask_all(&self.client, queries(statuses)).await;
        let mut heard = self.heard.borrow_mut();
        heard.answers.extend(answers);
        heard.failure = heard.failure.take().or(failure);
    }

    pub fn explain(&self, statuses: &mut [TargetStatus]) {
        for status in statuses {
            append_answer(&mut status.item.assessment, &self.heard.borrow().answers);
        }
    }
}

fn queries(statuses: &[TargetStatus]) -> Vec<EventQuery> {
    let holding_up = statuses.iter().filter(|status| status.decision != Decision::Pass);
    distinct_queries(holding_up.map(|status| &status.item.assessment))
}

async fn listen(client: Client, query: EventQuery, heard: Rc<RefCell<Heard>>) {
    let remember = |answer: Option<String>| {
        let answers = &mut heard.borrow_mut().answers;
        match answer {
            Some(answer) => answers.insert(query.clone(), answer),
            None => answers.remove(&query),
        };
    };
    let failure = query.follow(&client, remember).await;
    heard.borrow_mut().failure = Some(failure);
}
