//! Tests against a real etcd and kube-apiserver. `make e2e` puts those on PATH and runs this.
#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

#[path = "../support/mod.rs"]
mod support;

mod adoption;
mod audit;
mod certificates;
mod cluster;
mod install;
mod objects;
mod open_reports;
mod registration;
mod release;
mod rights;
mod scan;
mod tables;
mod test_run;
mod timeline;
mod wait;
mod watcher;
mod webhook;
