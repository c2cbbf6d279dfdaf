//! An OIDC login is refreshed as by kubectl, and is left as good as it was found.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use serde_json::json;

use super::issuer::{Issuer, id_token};
use super::{Cluster, assert_connects, assert_refuses, run_with};
use crate::harness::{Output, pipe};

fn get_pods(kubeconfig: &str) -> Output {
    run_with(&[("KUBECONFIG", kubeconfig)], &["get", "pods"])
}

fn text(path: &str) -> String {
    fs::read_to_string(path).unwrap()
}

/// The text of a kubeconfig as it must be after the first refresh.
fn refreshed(before: &str) -> String {
    before.replace(&id_token(0), &id_token(1)).replace("hunter2-0", "hunter2-1")
}

#[test]
fn new_tokens_are_saved_to_the_file_that_holds_the_user_and_nothing_else_changes() {
    let (cluster, issuer) = (Cluster::start(), Issuer::start());
    let scratch = &cluster.scratch;
    let first = scratch.file("first", "users: [{name: other, user: {token: x}}]\n");
    let before = format!("# Mine.\nusers:\n- name: u # Me.\n  user: {}\nunknown: [1, no]\n", issuer.user());
    let holder = scratch.file("dotfiles/login", &before);
    fs::set_permissions(&holder, Permissions::from_mode(0o640)).unwrap();
    let link = scratch.path("link");
    symlink(&holder, &link).unwrap();
    let outranked = cluster.sign_in(&issuer.user());
    let untouched = [text(&first), text(&outranked)];

    for _ in 0..2 {
        assert_connects(&get_pods(&format!("{first}:{link}:{outranked}")));
    }

    assert_eq!(cluster.users(), [id_token(1)]);
    assert_eq!(text(&holder), refreshed(&before));
    assert_eq!([text(&first), text(&outranked)], untouched);
    assert_eq!(fs::metadata(&holder).unwrap().permissions().mode() & 0o777, 0o640);
    assert!(Path::new(&link).is_symlink() && !Path::new(&format!("{link}.lock")).exists());
}

#[test]
fn commands_that_start_together_refresh_once() {
    let (cluster, issuer) = (Cluster::start(), Issuer::start());
    let path = cluster.sign_in(&issuer.user());
    std::thread::scope(|scope| {
        for _ in 0..6 {
            scope.spawn(|| assert_connects(&get_pods(&path)));
        }
    });
    let script = issuer.script();
    assert_eq!([script.refreshes, script.reuses], [1, 0]);
}

#[test]
fn a_watcher_takes_up_another_processes_refresh_and_makes_its_own() {
    let (cluster, issuer) = (Cluster::start(), Issuer::start());
    let path = cluster.sign_in(&issuer.user());
    let _watcher = cluster.watcher(&path);
    cluster.await_watch_by(&id_token(1));

    cluster.api.admit_only(&[&id_token(2)]);
    assert_connects(&get_pods(&path));
    cluster.api.cut_watches("*");
    cluster.await_watch_by(&id_token(2));

    cluster.api.admit_only(&[&id_token(3)]);
    cluster.api.cut_watches("*");
    cluster.await_watch_by(&id_token(3));
    assert!(text(&path).contains("\"hunter2-3\""));
    assert_eq!(issuer.script().reuses, 0);
}

#[test]
fn no_refresh_token_is_spent_unless_the_next_can_be_saved() {
    let (cluster, issuer) = (Cluster::start(), Issuer::start());
    let path = cluster.sign_in(&issuer.user());
    let before = text(&path);
    let from_pipe = |kubeconfig: &str| pipe(&["get", "pods", "--kubeconfig", "/dev/stdin"], kubeconfig);
    assert_refuses(&from_pipe(&before), "not a regular file");

    let lock = cluster.scratch.file("kubeconfig.lock", "");
    assert_refuses(&get_pods(&path), "kubeconfig.lock exists");
    assert!(Path::new(&lock).exists());
    assert_eq!(text(&path), before);

    // An ID token that is still valid needs no saving.
    assert_connects(&from_pipe(&refreshed(&before)));
    let script = issuer.script();
    assert_eq!([script.refreshes, script.reuses], [0, 0]);
}

#[test]
fn a_new_refresh_token_is_saved_even_without_an_id_token() {
    let (cluster, issuer) = (Cluster::start(), Issuer::start());
    issuer.script().omits_id_token = true;
    let path = cluster.sign_in(&issuer.user());
    assert_refuses(&get_pods(&path), "gave no ID token");
    issuer.script().omits_id_token = false;
    assert_connects(&get_pods(&path));
    assert_eq!(cluster.users(), [id_token(2)]);
}

#[test]
fn a_refusal_is_explained_and_changes_nothing() {
    let (cluster, issuer) = (Cluster::start(), Issuer::start());
    issuer.script().refreshes = 7;
    let path = cluster.sign_in(&issuer.user());
    let before = text(&path);
    assert_refuses(&get_pods(&path), "invalid_grant; log in again");
    assert_eq!(text(&path), before);
}

#[test]
fn the_client_secret_goes_in_the_form_if_the_issuer_wants_it_there() {
    let (cluster, issuer) = (Cluster::start(), Issuer::start());
    issuer.script().wants_secret_in_form = true;
    assert_connects(&cluster.get_as(&issuer.user()));
}

#[test]
fn the_issuer_is_trusted_by_its_own_authority_only() {
    let (cluster, issuer) = (Cluster::start(), Issuer::start());
    let trusting = |pem: String| {
        let mut user = issuer.user();
        let settings = &mut user["auth-provider"]["config"];
        settings["idp-certificate-authority-data"] = json!("");
        settings["idp-certificate-authority"] = json!(cluster.scratch.file("idp.crt", pem));
        user
    };
    assert_refuses(&cluster.get_as(&trusting(cluster.api.authority().pem())), "invalid peer certificate");
    assert_eq!(issuer.script().refreshes, 0);
    assert_connects(&cluster.get_as(&trusting(issuer.authority.pem())));
}
