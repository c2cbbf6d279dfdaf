//! Follows the Events of the objects that hold a wait up.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use tokio::task::JoinHandle;

use super::standing::Standing;
use crate::cluster::events::Inquiry;
use crate::cluster::{Client, Failure};
use crate::commands::live::events::{append_answer, ask_all, distinct_inquiries};
use crate::derive::wait::Decision;

/// Each takes a connection. The others are asked about once, at the end.
const MAX_WATCHES: usize = 8;

#[derive(Default)]
struct Heard {
    answers: HashMap<Inquiry, String>,
    failure: Option<Failure>,
}

pub(super) struct Explainer {
    client: Client,
    heard: Rc<RefCell<Heard>>,
    watches: HashMap<Inquiry, JoinHandle<()>>,
}

impl Explainer {
    pub fn new(client: Client) -> Self {
        Self { client, heard: Rc::default(), watches: HashMap::new() }
    }

    /// Why Events could not be read, if that has happened.
    pub fn failure(&self) -> Option<Failure> {
        self.heard.borrow().failure.clone()
    }

    /// Watches the Events of the present causes, and of no others.
    pub fn follow(&mut self, standings: &[Standing]) {
        let mut wanted = inquiries(standings);
        wanted.truncate(MAX_WATCHES);
        for (_, watch) in self.watches.extract_if(|inquiry, _| !wanted.contains(inquiry)) {
            watch.abort();
        }
        if self.failure().is_some() {
            return;
        }
        for inquiry in wanted {
            if !self.watches.contains_key(&inquiry) {
                let watch = tokio::task::spawn_local(listen(self.client.clone(), inquiry.clone(), self.heard.clone()));
                self.watches.insert(inquiry, watch);
            }
        }
    }

    /// Asks once about every cause, since the result must not depend on how far the watches have got.
    pub async fn catch_up(&self, standings: &[Standing]) {
        let (answers, failure) = ask_all(&self.client, inquiries(standings)).await;
        let mut heard = self.heard.borrow_mut();
        heard.answers.extend(answers);
        heard.failure = heard.failure.take().or(failure);
    }

    pub fn explain(&self, standings: &mut [Standing]) {
        for standing in standings {
            append_answer(&mut standing.item.assessment, &self.heard.borrow().answers);
        }
    }
}

fn inquiries(standings: &[Standing]) -> Vec<Inquiry> {
    let holding_up = standings.iter().filter(|standing| standing.decision != Decision::Pass);
    distinct_inquiries(holding_up.map(|standing| &standing.item.assessment))
}

async fn listen(client: Client, inquiry: Inquiry, heard: Rc<RefCell<Heard>>) {
    let remember = |answer: Option<String>| {
        let answers = &mut heard.borrow_mut().answers;
        match answer {
            Some(answer) => answers.insert(inquiry.clone(), answer),
            None => answers.remove(&inquiry),
        };
    };
    let failure = inquiry.follow(&client, remember).await;
    heard.borrow_mut().failure = Some(failure);
}
