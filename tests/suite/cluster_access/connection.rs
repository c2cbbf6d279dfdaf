//! Wherever kubectl connects, so does statuslint. Every server and proxy here listens on loopback.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::mpsc::{self, Receiver};

use serde_json::{Value, json};

use super::{assert_connects, assert_refuses, kubeconfig_for, run_with};
use crate::harness::{BINARY, Output, Scratch};
use crate::support::api_server::ApiServer;
use crate::support::server::Launch;

fn last_header(api: &ApiServer, name: &str) -> Vec<String> {
    let request = api.requests("list", "pods").pop().unwrap();
    request.headers.get_all(name).iter().map(|value| value.to_str().unwrap().to_owned()).collect()
}

/// Tunnels every CONNECT to `target`, whatever it asks for, and reports what it asked for.
fn proxy_to(target: SocketAddr) -> (String, Receiver<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    let (sender, asked) = mpsc::channel();
    std::thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            let lines = BufReader::new(&client).lines().map_while(Result::ok);
            let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            let _ = sender.send(head.join("\n"));
            let _ = client.write_all(b"HTTP/1.1 200 OK\r\n\r\n");
            let server = TcpStream::connect(target).unwrap();
            for (mut from, mut to) in [(client.try_clone().unwrap(), server.try_clone().unwrap()), (server, client)] {
                std::thread::spawn(move || {
                    let _ = io::copy(&mut from, &mut to);
                    to.shutdown(std::net::Shutdown::Both)
                });
            }
        }
    });
    (address, asked)
}

/// A pod whose own cluster is `api`.
fn run_in_pod(api: &ApiServer, variable: (&str, &str), args: &[&str]) -> Output {
    let port = api.address.port().to_string();
    run_with(&[("KUBERNETES_SERVICE_HOST", "127.0.0.1"), ("KUBERNETES_SERVICE_PORT", &port), variable], args)
}

#[test]
fn in_a_pod_an_unusable_kubeconfig_is_an_error_for_every_command() {
    let (api, scratch) = (ApiServer::start(), Scratch::new());
    let broken = "users: [{token: hunter2\n";
    scratch.file("home/.kube/config", broken);
    for (name, value, said) in [
        ("KUBECONFIG", scratch.path("absent"), "KUBECONFIG names no file that exists"),
        ("KUBECONFIG", scratch.file("broken", broken), "the kubeconfig is not valid"),
        ("KUBECONFIG", scratch.file("empty", ""), "no current context"),
        ("KUBECONFIG", scratch.file("dangling", "current-context: gone"), r#"no context named "gone""#),
        ("HOME", scratch.path("home"), "the kubeconfig is not valid"),
    ] {
        for command in [
            &["scan"][..],
            &["get", "pods"],
            &["watch", "--metrics-listen", "127.0.0.1:0"],
            &["serve", "--listen", "127.0.0.1:0", "--metrics-listen", "127.0.0.1:0"],
        ] {
            assert_refuses(&run_in_pod(&api, (name, &value), command), said);
        }
    }
}

#[test]
fn a_list_of_kubeconfigs_is_merged_and_may_name_missing_files() {
    let (api, scratch) = (ApiServer::start(), Scratch::new());
    let blank = scratch.file("blank", "current-context: \"\"\nclusters: null\n");
    let later = scratch.file("later", "current-context: outranked\n");
    let list = format!("{}::{blank}:{}:{later}", scratch.path("absent"), api.kubeconfig());
    assert_connects(&run_with(&[("KUBECONFIG", &list)], &["get", "pods"]));
    assert_refuses(&run_with(&[], &["scan", "--kubeconfig", &scratch.path("absent")]), "cannot read the kubeconfig");
}

#[test]
fn flags_outrank_the_kubeconfig_and_need_none() {
    let (api, other) = (ApiServer::start_tls(), ApiServer::start_tls());
    let flags = [
        "get",
        "pods",
        "--insecure-skip-tls-verify",
        "--token",
        "mine",
        "--as",
        "jo",
        "--as-group",
        "dev",
        "--as-group",
        "ops",
    ];
    let (url, own, others) = (api.url(), api.kubeconfig(), other.kubeconfig());
    for place in [&["--kubeconfig", &own][..], &["--server", &url], &["--kubeconfig", &others, "--server", &url]] {
        assert_connects(&run_with(&[], &[&flags, place].concat()));
        assert_eq!(last_header(&api, "authorization"), ["Bearer mine"]);
        assert_eq!(last_header(&api, "impersonate-user"), ["jo"]);
        assert_eq!(last_header(&api, "impersonate-group"), ["dev", "ops"]);
    }
    assert!(other.requests("*", "*").is_empty());

    let plain = ApiServer::start();
    assert_connects(&run_with(&[], &["get", "pods", "--kubeconfig", &others, "--server", &plain.url()]));
    assert!(last_header(&plain, "authorization").is_empty(), "the kubeconfig's token was sent in the clear");
    assert_refuses(&run_with(&[], &["scan", "--server", &url, "--as-group", "dev"]), "add --as");
}

#[test]
fn a_servers_certificate_is_checked_unless_told_otherwise() {
    // The webhook stands in for a TLS server: an answer of any kind shows that the handshake went through.
    let (server, scratch) = (Launch::new(BINARY).start(), Scratch::new());
    let url = format!("https://{}", server.address);
    let stranger = rcgen::generate_simple_self_signed(["stranger".to_owned()]).unwrap().cert.pem();
    let config_trusting = |name: &str, ca: &[u8]| {
        let cluster = json!({"server": url, "certificate-authority": scratch.file(&format!("{name}.crt"), ca)});
        scratch.file(name, kubeconfig_for(&cluster, &json!({})))
    };
    let (right, wrong) = (config_trusting("right", &server.ca), config_trusting("wrong", stranger.as_bytes()));
    for (args, is_reached) in [
        (&["--kubeconfig", &right][..], true),
        (&["--kubeconfig", &wrong], false),
        (&["--kubeconfig", &wrong, "--insecure-skip-tls-verify=false"], false),
        (&["--kubeconfig", &wrong, "--insecure-skip-tls-verify"], true),
        (&["--server", &server.address], false),
        (&["--server", &server.address, "--insecure-skip-tls-verify"], true),
    ] {
        let output = run_with(&[], &[&["scan"], args].concat());
        assert_refuses(&output, if is_reached { "HTTP 404" } else { "cannot reach the API server" });
    }
}

#[test]
fn a_proxy_is_used_exactly_when_kubectl_would() {
    let (api, scratch) = (ApiServer::start(), Scratch::new());
    let (proxy, asked) = proxy_to(api.address);
    let port = api.address.port();
    let is_proxied = |cluster: Value, no_proxy: &str| {
        let path = scratch.file("kubeconfig", kubeconfig_for(&cluster, &json!({})));
        let environment = [("HTTPS_PROXY", proxy.as_str()), ("http_proxy", &proxy), ("NO_PROXY", no_proxy)];
        assert_connects(&run_with(&environment, &["get", "pods", "--kubeconfig", &path]));
        asked.try_iter().count() > 0
    };
    assert!(!is_proxied(json!({"server": api.url()}), ""));
    assert!(is_proxied(json!({"server": api.url(), "proxy-url": format!("http://{proxy}")}), "*"));
    // This address leads to loopback too, but is not exempt as such.
    let server = format!("http://0.0.0.0:{port}");
    for (no_proxy, expected) in [
        ("", true),
        ("example.com,0.0.0.0:1,", true),
        (&format!(",example.com, 0.0.0.0:{port}"), false),
        ("192.0.2.0/24,0.0.0.0/8,", false),
    ] {
        assert_eq!(is_proxied(json!({"server": server}), no_proxy), expected, "{no_proxy}");
    }

    let secure = ["scan", "--insecure-skip-tls-verify", "--server", &format!("https://0.0.0.0:{port}")];
    run_with(&[("HTTPS_PROXY", &proxy)], &secure);
    assert!(asked.try_recv().unwrap().starts_with(&format!("CONNECT 0.0.0.0:{port} ")));
    let unsupported = format!("ftp://jo:hunter2@{proxy}");
    assert_refuses(&run_with(&[("HTTPS_PROXY", &unsupported)], &secure), "HTTPS_PROXY must start with");
}
