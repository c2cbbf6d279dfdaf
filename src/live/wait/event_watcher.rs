//! Follows the Events of the objects that hold a wait up.

use std::cell::{Ref, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use tokio::task::JoinHandle;

use crate::cluster::Client;
use crate::cluster::events::{EventQuery, Heard, in_order};
use crate::derive::events::{Answer, Question};
use crate::derive::wait::Decision;
use crate::monitor::wait::TargetStatus;

/// Each takes a connection. The others are asked about once, at the end.
const MAX_WATCHES: usize = 16;

pub(super) struct EventWatcher {
    client: Client,
    heard: Rc<RefCell<Heard>>,
    watches: HashMap<Question, JoinHandle<()>>,
}

impl EventWatcher {
    pub fn new(client: Client) -> Self {
        Self { client, heard: Rc::default(), watches: HashMap::new() }
    }

    pub fn heard(&self) -> Ref<'_, Heard> {
        self.heard.borrow()
    }

    /// Watches the Events of the present causes, and of no others.
    pub fn follow(&mut self, statuses: &[TargetStatus]) {
        let mut wanted = questions(statuses);
        wanted.truncate(MAX_WATCHES);
        for (question, watch) in self.watches.extract_if(|question, _| !wanted.contains(question)) {
            watch.abort();
            self.heard.borrow_mut().answers.remove(&question);
        }
        if self.heard().failure.is_some() {
            return;
        }
        for question in wanted {
            if !self.watches.contains_key(&question) {
                let watch = tokio::task::spawn_local(listen(self.client.clone(), question.clone(), self.heard.clone()));
                self.watches.insert(question, watch);
            }
        }
    }

    /// Asks once about every cause that has no answer yet, since the result must not depend on how far the watches have
    /// got.
    pub async fn catch_up(&self, statuses: &mut [TargetStatus]) {
        let unanswered = questions(statuses.iter().filter(|status| status.answer.is_none()));
        let latest = Heard::ask(&self.client, &unanswered).await;
        for status in statuses.iter_mut().filter(|status| status.answer.is_none()) {
            if let Some(answer) = status.question.as_ref().and_then(|question| latest.answers.get(question)) {
                answer.apply(&mut status.item.assessment);
            }
        }
        let failure = &mut self.heard.borrow_mut().failure;
        *failure = failure.take().or(latest.failure);
    }
}

fn questions<'a>(statuses: impl IntoIterator<Item = &'a TargetStatus>) -> Vec<Question> {
    let holding_up = statuses.into_iter().filter(|status| status.decision != Decision::Pass);
    in_order(holding_up.filter_map(|status| status.question.clone()))
}

async fn listen(client: Client, question: Question, heard: Rc<RefCell<Heard>>) {
    let Some(query) = EventQuery::of(&question) else { return };
    let remember = |answer: Option<Answer>| {
        let answers = &mut heard.borrow_mut().answers;
        match answer {
            Some(answer) => answers.insert(question.clone(), answer),
            None => answers.remove(&question),
        };
    };
    let failure = query.follow(&client, remember).await;
    heard.borrow_mut().failure = Some(failure);
}
