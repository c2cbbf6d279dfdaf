//! `statuslint certs`.

use std::os::unix::fs::PermissionsExt;

use x509_parser::extensions::GeneralName;
use x509_parser::pem::parse_x509_pem;

use crate::harness::{Scratch, run};

#[test]
fn writes_a_ca_and_a_leaf_with_the_right_names_dates_and_modes() {
    let scratch = Scratch::new();
    let args = [
        "certs",
        "--out",
        &scratch.path("out"),
        "--host",
        "statuslint.statuslint.svc",
        "--host",
        "192.0.2.1",
        "--days",
        "10",
    ];
    assert_eq!(run(&args).code, 0);

    let mode = |name: &str| std::fs::metadata(scratch.path(name)).unwrap().permissions().mode() & 0o777;
    assert_eq!(["out/ca.crt", "out/tls.crt", "out/tls.key"].map(mode), [0o644, 0o644, 0o600]);
    assert_eq!(std::fs::read_dir(scratch.path("out")).unwrap().count(), 3);

    let pems = ["out/ca.crt", "out/tls.crt"]
        .map(|name| parse_x509_pem(&std::fs::read(scratch.path(name)).unwrap()).unwrap().1);
    let [ca, leaf] = pems.each_ref().map(|pem| pem.parse_x509().unwrap());
    assert_eq!((ca.is_ca(), leaf.is_ca(), leaf.issuer()), (true, false, ca.subject()));
    assert_eq!([&ca, &leaf].map(|it| it.public_key().parsed().unwrap().key_size()), [256, 256]);
    assert!(leaf.extended_key_usage().unwrap().unwrap().value.server_auth);
    let names = &leaf.subject_alternative_name().unwrap().unwrap().value.general_names;
    for name in [
        GeneralName::DNSName("statuslint.statuslint.svc"),
        GeneralName::DNSName("localhost"),
        GeneralName::IPAddress(&[192, 0, 2, 1]),
        GeneralName::IPAddress(&[127, 0, 0, 1]),
    ] {
        assert!(names.contains(&name), "{name}");
    }
    for validity in [ca.validity(), leaf.validity()] {
        assert!(validity.is_valid());
        assert_eq!(validity.not_after.timestamp() - validity.not_before.timestamp(), (10 * 24 + 1) * 3600);
    }
}

#[test]
fn replaces_a_key_only_when_told_to() {
    let scratch = Scratch::new();
    let (key, out) = (scratch.file("tls.key", "precious"), scratch.path(""));
    let refused = run(&["certs", "--out", &out]);
    assert!(refused.code == 2 && refused.stderr.contains("--force"), "{}", refused.stderr);
    assert_eq!(std::fs::read_to_string(&key).unwrap(), "precious");

    assert_eq!(run(&["certs", "--out", &out, "--force"]).code, 0);
    assert_eq!(std::fs::metadata(&key).unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn refuses_a_host_that_no_client_could_match() {
    let scratch = Scratch::new();
    for host in ["https://example.com", "example.com:8443", ""] {
        assert_eq!(run(&["certs", "--out", &scratch.path("out"), "--host", host]).code, 2, "{host}");
    }
}
