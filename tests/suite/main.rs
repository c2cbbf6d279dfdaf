//! Every test that needs no cluster, in one binary so that it links once.
#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

#[path = "../support/mod.rs"]
mod support;

mod admission;
mod certs;
mod config;
mod derivation;
mod fixtures;
mod generated;
mod harness;
mod manual;
mod mutation;
mod recorded;
mod replay;
mod robustness;
mod rules;
mod webhook;
