//! Asks the API server for the Events of one object.

use std::pin::pin;
use std::time::Duration;

use futures_util::StreamExt;
use k8s_openapi::api::core::v1;
use kube::api::{ListParams, WatchParams};
use kube::core::{ListMeta, Request};
use kube::{Api, Resource};

use crate::cluster::{Client, Failure, timely};
use crate::derive::events::{Answer, Question};
use crate::model::event::Event;
use crate::model::null_as_default;

/// A probe that fails every second must not cost a list each time.
const PAUSE: Duration = Duration::from_secs(1);
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(5);

#[derive(serde::Deserialize)]
struct EventList {
    metadata: ListMeta,
    #[serde(deserialize_with = "null_as_default")]
    items: Vec<Event>,
}

/// The request for the answer to a question. Events are found by uid, since a name is reused.
pub(crate) struct EventQuery<'a> {
    question: &'a Question,
    namespace: &'a str,
    selector: String,
}

impl<'a> EventQuery<'a> {
    /// `None` for an object of the whole cluster, whose Events may lie in any namespace.
    pub fn of(question: &'a Question) -> Option<Self> {
        let selector = format!("involvedObject.uid={}", question.object.uid.as_ref()?);
        Some(Self { question, namespace: question.object.namespace.as_ref()?, selector })
    }

    /// Asks once.
    pub async fn ask(&self, client: &Client) -> Result<Option<Answer>, Failure> {
        Ok(self.list(client).await?.0)
    }

    /// Tells `on_answer` the answer now and after each change. Returns only when the API server refuses.
    pub async fn follow(&self, client: &Client, mut on_answer: impl FnMut(Option<Answer>)) -> Failure {
        loop {
            let changed = match self.list(client).await {
                Ok((answer, version)) => {
                    on_answer(answer);
                    self.await_change(client, &version).await
                }
                Err(failure) => Err(failure),
            };
            match changed {
                Ok(()) => tokio::time::sleep(PAUSE).await,
                Err(failure) if failure.is_refusal() && !failure.is(Failure::GONE) => return failure,
                Err(_) => tokio::time::sleep(PAUSE_AFTER_FAILURE).await,
            }
        }
    }

    /// The answer, and the version to watch from.
    async fn list(&self, client: &Client) -> Result<(Option<Answer>, String), Failure> {
        let path = v1::Event::url_path(&(), Some(self.namespace));
        let request = Request::new(path).list(&ListParams::default().fields(&self.selector));
        let events: EventList =
            timely(async { client.request(request.map_err(kube::Error::BuildRequest)?).await }).await?;
        Ok((self.question.answer(&events.items), events.metadata.resource_version.unwrap_or_default()))
    }

    async fn await_change(&self, client: &Client, version: &str) -> Result<(), Failure> {
        let params = WatchParams::default().fields(&self.selector).disable_bookmarks();
        let api = Api::<v1::Event>::namespaced(client.clone(), self.namespace);
        pin!(timely(api.watch(&params, version)).await?).next().await;
        Ok(())
    }
}
