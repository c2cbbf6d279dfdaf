//! Every test that needs no cluster, in one binary so that it links once.
#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

#[path = "../support/mod.rs"]
mod support;

mod admission;
mod adoption;
mod audit;
mod certs;
mod cluster_access;
mod config;
mod dating;
mod derivation;
mod evidence;
mod fixtures;
mod fragments;
mod generated;
mod harness;
mod input;
mod layout;
mod library;
mod links;
mod manual;
mod mappings;
mod markdown;
mod mutation;
mod open_reports;
mod operators;
mod outputs;
mod overload;
mod privacy;
mod problems;
mod pruning;
mod recorded;
mod released;
mod reload;
mod replay;
mod robustness;
mod rules;
mod shapes;
mod sources;
mod test_run;
mod timeline;
mod wait;
mod watcher;
mod webhook;
