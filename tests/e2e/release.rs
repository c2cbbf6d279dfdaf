//! What `make release` packs, made from the binary under test.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::{Command, Output};

use serde_json::Value;

use crate::support::{case_path, project};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const URL: &str = "https://downloads.example.com/statuslint";

/// Runs a program in `folder`, whose `bin` comes first on PATH.
fn run(folder: &Path, words: &[&str]) -> Output {
    let path = format!("{}:{}", folder.join("bin").display(), std::env::var("PATH").unwrap());
    Command::new(words[0]).args(&words[1..]).current_dir(folder).env("PATH", path).output().unwrap()
}

/// As `run`, for a program that must succeed. Returns its output.
fn succeeds(folder: &Path, words: &[&str]) -> String {
    let output = run(folder, words);
    assert!(output.status.success(), "{words:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn script(name: &str) -> String {
    project("deploy/release").join(name).display().to_string()
}

fn krew_platforms(folder: &Path) -> Vec<Value> {
    let manifest: Value = serde_saphyr::from_str(&fs::read_to_string(folder.join("krew.yaml")).unwrap()).unwrap();
    assert_eq!(manifest["spec"]["version"], format!("v{VERSION}"));
    manifest["spec"]["platforms"].as_array().unwrap().clone()
}

/// The name of a platform's archive, once its checksum is seen to be the one in the manifest.
fn verified_archive(folder: &Path, platform: &Value) -> String {
    let archive = platform["uri"].as_str().unwrap().strip_prefix(&format!("{URL}/")).unwrap();
    let digest = platform["sha256"].as_str().unwrap();
    assert_eq!(succeeds(folder, &["sha256sum", archive]), format!("{digest}  {archive}\n"));
    archive.to_owned()
}

/// Takes the steps of krew: unpacks the archive, copies the files that the manifest names, and links its `bin`.
fn install_as_krew_does(folder: &Path, archive: &str, platform: &Value) {
    let listing = succeeds(folder, &["tar", "-tvzf", archive]);
    assert!(listing.lines().all(|entry| entry.starts_with(['-', 'd'])), "krew refuses links: {listing}");
    succeeds(folder, &["tar", "-xzf", archive]);
    succeeds(folder, &["mkdir", "store", "bin"]);
    for file in platform["files"].as_array().unwrap() {
        let target = format!("store/{}", file["to"].as_str().unwrap());
        succeeds(folder, &["cp", file["from"].as_str().unwrap(), &target]);
    }
    let binary = folder.join("store").join(platform["bin"].as_str().unwrap());
    symlink(binary, folder.join("bin/kubectl-statuslint")).unwrap();
}

#[test]
fn a_release_verifies_unpacks_and_runs_as_a_kubectl_plugin() {
    let temporary = tempfile::tempdir().unwrap();
    let folder = temporary.path();
    let image = format!("localhost/statuslint:{VERSION}");
    // Debug information would double the time that gzip takes.
    succeeds(folder, &["strip", "-o", "built", env!("CARGO_BIN_EXE_statuslint")]);
    succeeds(folder, &[&script("package.sh"), "built", &image, "."]);
    succeeds(folder, &[&script("index.sh"), ".", URL]);

    let [platform] = &krew_platforms(folder)[..] else { panic!("one platform was packed") };
    let archive = verified_archive(folder, platform);
    let name = archive.strip_suffix(".tar.gz").unwrap();
    let (chart, image_archive) = (format!("statuslint-{VERSION}.tgz"), format!("{name}-image.tar"));
    let verified = succeeds(folder, &["sha256sum", "--check", "--strict", "SHA256SUMS"]);
    for file in [&archive, &chart, &image_archive, "krew.yaml"] {
        assert!(verified.contains(&format!("{file}: OK")), "{verified}");
    }

    install_as_krew_does(folder, &archive, platform);
    let case = case_path("init-failed");
    let findings = succeeds(folder, &[&format!("{}/{name}/statuslint", folder.display()), "replay", &case]);
    assert!(findings.contains("pod-failed-but-shown-initializing"), "{findings}");
    assert_eq!(succeeds(folder, &["kubectl", "statuslint", "replay", &case]), findings);
    assert!(succeeds(folder, &["kubectl", "statuslint", "--help"]).contains("Usage: kubectl statuslint"));

    let completions = folder.join(name).join("completions");
    for file in ["statuslint.bash", "_statuslint", "statuslint.fish"] {
        assert!(fs::read_to_string(completions.join(file)).unwrap().contains("stable-for"), "{file}");
    }
    succeeds(folder, &["cp", &format!("{name}/completions/kubectl_complete-statuslint"), "bin"]);
    let offered = succeeds(folder, &["kubectl", "__complete", "statuslint", "wait", "--stab"]);
    assert_eq!(offered, "--stable-for\n:0\n");

    // Whatever installs statuslint asks for the image that was packed.
    assert!(succeeds(folder, &["tar", "-xOf", &image_archive, "manifest.json"]).contains(&format!("\"{image}\"")));
    assert!(succeeds(folder, &["helm", "template", &chart]).contains(&format!("image: \"{image}\"")));
    assert!(fs::read_to_string(project("deploy/integrations/gate-job.yaml")).unwrap().contains(&image));
}

#[test]
fn the_archives_of_several_machines_get_one_manifest_if_they_are_of_one_version() {
    let temporary = tempfile::tempdir().unwrap();
    let folder = temporary.path();
    let refusal = |url: &str| {
        let output = run(folder, &[&script("index.sh"), ".", url]);
        assert_eq!(output.status.code(), Some(2));
        String::from_utf8(output.stderr).unwrap()
    };
    assert!(refusal(URL).contains("holds no archive"));

    let names = ["darwin-amd64", "darwin-arm64", "linux-amd64", "linux-arm64"];
    for name in names {
        fs::write(folder.join(format!("statuslint-{VERSION}-{name}.tar.gz")), name).unwrap();
    }
    succeeds(folder, &[&script("index.sh"), ".", &format!("{URL}/")]);
    let platforms = krew_platforms(folder);
    assert_eq!(platforms.len(), names.len());
    for (platform, name) in platforms.iter().zip(names) {
        let labels = &platform["selector"]["matchLabels"];
        assert_eq!(format!("{}-{}", labels["os"].as_str().unwrap(), labels["arch"].as_str().unwrap()), name);
        assert_eq!(fs::read_to_string(folder.join(verified_archive(folder, platform))).unwrap(), name);
    }

    assert!(refusal("downloads.example.com").contains("is not an http or https URL"));
    fs::write(folder.join("statuslint-0.0.1-linux-amd64.tar.gz"), "").unwrap();
    assert!(refusal(URL).contains("holds both"));
}
