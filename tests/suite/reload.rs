//! Files that change under a running server, and client certificates.

use std::os::unix::fs::symlink;
use std::path::Path;

use ureq::tls::{ClientCert, PrivateKey};

use crate::admission::{RULE, faulty_write};
use crate::harness::{BINARY, Scratch, run, warned};
use crate::support::server::{Launch, Server};
use crate::support::{certificates, client_as};

fn answers(server: &Server, ca: &[u8], identity: Option<ClientCert>) -> bool {
    client_as(ca, identity)
        .post(format!("https://{}/validate", server.address))
        .send(faulty_write("operator").to_string())
        .is_ok()
}

#[test]
fn a_swapped_certificate_is_served_and_a_bad_pair_is_not() {
    let scratch = Scratch::new();
    let [first, second, _] = ["a", "b", "mixed"].map(|name| {
        run(&["certs", "--out", &scratch.path(name)]);
        std::fs::read(scratch.path(&format!("{name}/ca.crt"))).unwrap()
    });
    std::fs::copy(scratch.path("a/tls.key"), scratch.path("mixed/tls.key")).unwrap();
    // As a kubelet updates a mounted Secret.
    let mount = |folder: &str| {
        symlink(folder, scratch.path("next")).unwrap();
        std::fs::rename(scratch.path("next"), scratch.path("data")).unwrap();
    };
    mount("a");
    let server = Launch::new(BINARY).certificates(Path::new(&scratch.path("data"))).start();
    let trusted = || [&first, &second].map(|ca| answers(&server, ca, None));
    let failed = || server.metric(r#"statuslint_reload_failed{file="certificate"}"#);

    mount("mixed");
    assert!(server.await_log("keeping the last good certificate")["error"].as_str().unwrap().contains("does not fit"));
    assert_eq!((trusted(), failed()), ([true, false], Some(1.0)));
    mount("b");
    server.await_log("reloaded the certificate");
    assert_eq!((trusted(), failed()), ([false, true], Some(0.0)));
}

#[test]
fn a_changed_config_applies_and_a_bad_one_is_explained() {
    let scratch = Scratch::new();
    let server = Launch::new(BINARY).args(&["--config", &scratch.file("config.yaml", "version: 1")]).start();
    let warns = || warned(&server.review(faulty_write("operator").to_string())) == [RULE];
    assert!(warns());
    scratch.file("config.yaml", "version: 1\nmode: audit");
    server.await_log("reloaded the config");
    assert!(!warns());
    scratch.file("config.yaml", "version: 1\nmode: wran");
    let error = server.await_log("keeping the last good config")["error"].take();
    assert!(error.as_str().unwrap().contains("config.yaml:2: mode: unknown value `wran`") && !warns(), "{error}");
}

#[test]
fn with_a_client_ca_only_the_named_clients_are_heard() {
    use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
    let authority = || {
        let mut params = CertificateParams::default();
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap()
    };
    let identity = |name: &str, issuer: &CertifiedIssuer<'_, KeyPair>| {
        let (mut params, key) = (CertificateParams::default(), KeyPair::generate().unwrap());
        params.distinguished_name.push(DnType::CommonName, name);
        let chain = certificates(params.signed_by(&key, issuer).unwrap().pem().as_bytes());
        Some(ClientCert::new_with_certs(&chain, PrivateKey::from_pem(key.serialize_pem().as_bytes()).unwrap()))
    };
    let (scratch, ours, theirs) = (Scratch::new(), authority(), authority());
    let server = Launch::new(BINARY)
        .args(&["--client-ca", &scratch.file("ca.crt", ours.pem()), "--client-name", "kube-apiserver"])
        .start();

    let callers =
        [identity("kube-apiserver", &ours), identity("a-pod", &ours), identity("kube-apiserver", &theirs), None];
    assert_eq!(callers.map(|caller| answers(&server, &server.ca, caller)), [true, false, false, false]);
    assert_eq!(server.probe("/readyz").0, 200);
}
