//! Starts the webhook, sends it four reviews from a real cluster over verified TLS, and replays them: `make demo`.
#![allow(clippy::print_stdout, clippy::unwrap_used, reason = "it narrates, and a failure should stop it")]

#[path = "../tests/support/mod.rs"]
mod support;

use std::process::Command;

use support::server::Launch;

/// The moment at which the reviews were recorded, and the cluster's version.
const AS_RECORDED: [&str; 4] = ["--now", "2026-12-25T09:46:45Z", "--kube-version", "1.34"];

fn main() {
    let binary = std::fs::canonicalize(std::env::args().nth(1).expect("usage: demo PATH_TO_STATUSLINT")).unwrap();
    let run = |args: &[&str]| {
        println!("\n$ statuslint {}", args.join(" "));
        let status = Command::new(&binary).args(args).current_dir(support::project("tests/data/cases")).status();
        assert!(status.unwrap().success());
    };

    let certificates = tempfile::tempdir().unwrap();
    run(&["certs", "--out", certificates.path().to_str().unwrap()]);
    let server = Launch::new(&binary).certificates(certificates.path()).args(&AS_RECORDED).start();
    println!("\nThe webhook is up at https://{}/validate, and this client trusts only that ca.crt.", server.address);
    println!("Each review is a `kubectl label` on an object that has been in its state for almost six minutes.");

    for (name, _) in support::FOUNDING_CASES {
        let response = server.review(support::case(&format!("{name}.review")).to_string());
        println!("\nPOST {name}.review.json -> allowed: {}", response["allowed"]);
        for warning in response["warnings"].as_array().expect("each case gives a warning") {
            println!("Warning: {}", warning.as_str().unwrap());
        }
    }

    let reviews = support::FOUNDING_CASES.map(|(name, _)| format!("{name}.review.json"));
    run(&[&["replay"], &reviews.each_ref().map(String::as_str)[..]].concat());
    run(&["get", "-f", "init-failed.json"]);
}
