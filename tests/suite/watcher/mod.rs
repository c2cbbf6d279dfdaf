//! The watcher and the cluster client, against a scripted API server.

mod budget;
mod events;
mod kinds;
mod lease;
mod lists;
mod mappings;
mod objects;
mod repeats;
mod states;
mod unreadable;
mod watches;

use std::time::Duration;

use serde_json::Value;

use crate::harness::BINARY;
use crate::support::api_server::{ApiServer, Request};
use crate::support::server::{Launch, Server};
use crate::support::{eventually, until};

/// `statuslint watch`, with a grace of one second.
fn launch(api: &ApiServer, args: &[&str]) -> Launch {
    Launch::of(BINARY, "watch").args(&["--kubeconfig", &api.kubeconfig(), "--grace", "1s"]).args(args)
}

fn watch(api: &ApiServer, args: &[&str]) -> Server {
    launch(api, args).start()
}

fn watch_until_synced(api: &ApiServer, args: &[&str]) -> Server {
    let watcher = watch(api, args);
    until("the first sync", || watcher.probe("/readyz").0 == 200);
    watcher
}

fn await_metric(watcher: &Server, series: &str, value: u32) {
    let series = format!("statuslint_{series}");
    until(&format!("{series} to be {value}"), || watcher.metric(&series) == Some(value.into()));
}

fn await_failing(watcher: &Server, operation: &str, is_failing: bool) {
    await_metric(watcher, &format!(r#"watch_failing{{operation="{operation}"}}"#), is_failing.into());
}

fn await_event(api: &ApiServer, name: &str) -> Value {
    let is_about_it = |event: &Value| event["regarding"]["name"] == name;
    eventually(&format!("an Event about {name}"), || api.objects("events").into_iter().find(is_about_it))
}

/// Leaves out the heartbeat, which lists one name.
fn requests(api: &ApiServer, verb: &str, resource: &str) -> Vec<Request> {
    let mut requests = api.requests(verb, resource);
    requests.retain(|request| request.parameter("fieldSelector").is_empty());
    requests
}

fn await_requests(api: &ApiServer, verb: &str, resource: &str, count: usize) -> Vec<Request> {
    until(&format!("{count} requests to {verb} {resource}"), || requests(api, verb, resource).len() >= count);
    requests(api, verb, resource)
}

/// Load can only lengthen a gap.
fn assert_gaps_of_at_least(requests: &[Request], milliseconds: &[u64]) {
    let gaps: Vec<_> = requests.windows(2).map(|pair| pair[1].at - pair[0].at).collect();
    assert!(gaps.len() >= milliseconds.len(), "{gaps:?}");
    assert!(gaps.iter().zip(milliseconds).all(|(gap, least)| *gap >= Duration::from_millis(*least)), "{gaps:?}");
}

/// The one line so far whose message starts like this, which must be a warning.
fn sole_warning(watcher: &Server, start: &str) -> Value {
    until(start, || !watcher.logged(start).is_empty());
    let mut lines = watcher.logged(start);
    assert!(lines.len() == 1 && lines[0]["level"] == "WARN", "{lines:#?}");
    lines.remove(0)
}
