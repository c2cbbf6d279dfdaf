//! The server's limits.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::sync::Arc;
use std::time::Duration;

use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, ClientConnection, RootCertStore, StreamOwned};
use serde_json::{Value, json};

use crate::admission::{RULE, faulty_pod, faulty_write};
use crate::fixtures::{base, edited};
use crate::harness::{BINARY, status_write, warned};
use crate::support::server::{Launch, Server};
use crate::support::{provider, until};

const START: &str = r#"{"request":{"uid":"review-1","padding":""#;

fn socket(address: &str) -> TcpStream {
    let socket = TcpStream::connect(address).unwrap();
    socket.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
    socket
}

/// A connection on which `text` has been sent.
fn send(server: &Server, text: &str) -> impl Read + Write + use<> {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(PemObject::pem_slice_iter(&server.ca).flatten());
    let config = ClientConfig::builder_with_provider(provider()).with_safe_default_protocol_versions().unwrap();
    let config = config.with_root_certificates(roots).with_no_client_auth();
    let connection = ClientConnection::new(Arc::new(config), "localhost".try_into().unwrap()).unwrap();
    let mut stream = StreamOwned::new(connection, socket(&server.address));
    stream.write_all(text.as_bytes()).unwrap();
    stream
}

fn head(length: usize) -> String {
    format!("POST /validate HTTP/1.1\r\nHost: a\r\nConnection: close\r\nContent-Length: {length}\r\n\r\n")
}

/// Everything up to the server's hanging up, which it must do.
fn rest(mut stream: impl Read) -> String {
    let mut bytes = Vec::new();
    let error = stream.read_to_end(&mut bytes).err();
    assert_ne!(error.map(|it| it.kind()), Some(std::io::ErrorKind::WouldBlock), "the server kept the connection");
    String::from_utf8_lossy(&bytes).into_owned()
}

fn assert_healthy(server: &Server) {
    assert_eq!(warned(&server.review(faulty_write("operator").to_string())), [RULE]);
    assert_eq!([server.probe("/healthz").0, server.probe("/readyz").0], [200, 200]);
}

#[test]
fn slow_handshakes_heads_and_bodies_are_ended_and_hold_up_nobody() {
    let server = Launch::new(BINARY).start();
    let handshake = socket(&server.address);
    let slow_head = send(&server, "POST /validate HTTP/1.1\r\nHost:");
    let slow_body = send(&server, &(head(1000) + START));
    assert_healthy(&server);
    assert_eq!([rest(handshake), rest(slow_head)], ["", ""]);
    let answer = rest(slow_body);
    assert!(answer.contains(r#""allowed":true"#) && answer.contains("did not arrive whole"), "{answer}");
    assert!(rest(send(&server, &format!("GET / HTTP/1.1\r\nA: {}", "x".repeat(33 << 10)))).starts_with("HTTP/1.1 431"));
}

#[test]
fn with_too_many_bytes_in_flight_large_reviews_are_admitted_unjudged_and_small_ones_judged() {
    let server = Launch::new(BINARY).start();
    let held: Vec<_> = (0..3).map(|_| send(&server, &(head(16 << 20) + START + &"x".repeat(13 << 20)))).collect();
    let mut answer = server.post((START.to_owned() + &"x".repeat(12 << 20)).as_bytes());
    assert_eq!((answer.status().as_u16(), answer.headers().get("retry-after")), (200, None));
    assert!(
        answer
            .body_mut()
            .read_to_string()
            .unwrap()
            .contains(r#""allowed":true,"auditAnnotations":{"error":"not judged"#)
    );
    assert_healthy(&server);
    drop(held);
    until("all four to be counted", || {
        server.metric(r#"statuslint_reviews_total{kind="other",outcome="shed"}"#) == Some(4.0)
    });
}

#[test]
fn idle_connections_make_room_for_new_ones() {
    let server = Launch::new(BINARY).start();
    // The probes' listener has the lower bound, which fits in any limit on open files.
    let mut idle: Vec<_> = (0..200).map(|_| socket(&server.metrics_address)).collect();
    assert_healthy(&server);
    assert!(server.metric("statuslint_connections_evicted_total").unwrap() >= 72.0);
    assert_eq!(rest(idle.remove(0)), "");
}

#[test]
fn thousands_of_containers_and_conditions_are_judged_and_millions_are_not() {
    let server = Launch::new(BINARY).start();
    let many = |count, one: &dyn Fn(usize) -> Value| Value::from_iter((0..count).map(one));
    let grown = |pod: Value| {
        let status = pod["status"]["containerStatuses"][0].clone();
        edited(
            pod,
            [
                ("spec.containers", many(5000, &|index| json!({"name": format!("c{index}")}))),
                (
                    "status.containerStatuses",
                    many(5000, &|index| edited(status.clone(), [("name", json!(format!("c{index}")))])),
                ),
                ("status.conditions", many(10_000, &|index| json!({"type": format!("T{index}"), "status": "True"}))),
            ],
        )
    };
    assert_eq!(
        warned(&server.review(status_write("operator", &grown(base("ready-pod")), &grown(faulty_pod())).to_string())),
        [RULE]
    );

    let swarm =
        format!(r#"{START}","object":{{"status":{{"containerStatuses":[{}{{}}]}}}}}}}}"#, "{},".repeat(1_000_000));
    let response = server.review(swarm);
    assert!(
        response["allowed"] == true
            && response["auditAnnotations"]["error"].as_str().unwrap().contains("more than 25,000"),
        "{response}"
    );
}
