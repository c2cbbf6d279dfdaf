//! The folders of `src` import one way, and the core is pure.

use std::path::{Path, PathBuf};

use crate::support::project;

/// A folder may import only from those before it.
const CORE: [&str; 8] = ["text", "model", "mapping", "snapshot", "derive", "lint", "monitor", "protocol"];
const EDGES: [&str; 7] = ["files", "replay", "cluster", "output", "daemon", "live", "commands"];
const IMPURE: [&str; 13] = [
    "std::fs",
    "Socket",
    "Tcp",
    "std::env",
    "std::process",
    "std::thread",
    "tokio",
    "kube::",
    "tracing::",
    "async fn",
    "::now()",
    "println!",
    "stdin()",
];

/// Each file under `folder`, without its comments and its unit tests.
fn code(folder: &Path) -> Vec<(PathBuf, String)> {
    let mut files = Vec::new();
    for path in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            files.extend(code(&path));
        } else if path.extension().is_some_and(|it| it == "rs") && !path.ends_with("tests.rs") {
            let text = std::fs::read_to_string(&path).unwrap();
            let product = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
            let lines: Vec<_> = product.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
            files.push((path, lines.join("\n")));
        }
    }
    files
}

/// The first name of each path that starts at the crate's root, by `crate::` or by enough `super::`.
fn imports<'a>(file: &Path, text: &'a str) -> Vec<&'a str> {
    let depth = file.strip_prefix(project("src")).unwrap().components().count() - usize::from(file.ends_with("mod.rs"));
    let roots = ["crate::".to_owned(), "super::".repeat(depth)];
    let paths = roots.iter().flat_map(|root| text.split(root.as_str()).skip(1));
    paths.map(|path| path.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap()).collect()
}

#[test]
fn a_folder_imports_only_from_those_before_it() {
    let order = [CORE.as_slice(), &EDGES].concat();
    for (index, folder) in order.iter().enumerate() {
        for (file, text) in code(&project("src").join(folder)) {
            for import in imports(&file, &text) {
                assert!(order[..=index].contains(&import), "{} imports `{import}`", file.display());
            }
        }
    }
}

#[test]
fn every_folder_has_a_place_in_the_order() {
    for entry in std::fs::read_dir(project("src")).unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        assert!(
            [CORE.as_slice(), &EDGES, &["api.rs", "lib.rs", "main.rs"]].concat().contains(&name.as_str()),
            "{name}"
        );
    }
}

#[test]
fn commands_are_flat_and_neither_they_nor_the_output_read_the_snapshot() {
    for (file, text) in ["commands", "output"].into_iter().flat_map(|folder| code(&project("src").join(folder))) {
        assert!(!imports(&file, &text).contains(&"snapshot"), "{}", file.display());
        assert!(!file.parent().unwrap().parent().unwrap().ends_with("commands"), "{}", file.display());
    }
}

#[test]
fn the_core_holds_no_lock() {
    for (file, text) in CORE.iter().flat_map(|folder| code(&project("src").join(folder))) {
        assert!(!text.contains("Mutex") && !text.contains("RwLock"), "{}", file.display());
    }
}

#[test]
fn the_core_does_no_io_and_reads_no_clock() {
    for (file, text) in CORE.iter().flat_map(|folder| code(&project("src").join(folder))) {
        assert_eq!(IMPURE.iter().find(|name| text.contains(**name)), None, "{}", file.display());
    }
}

#[test]
fn no_dead_code_is_allowed() {
    for (file, text) in code(&project("src")) {
        assert!(!text.contains("dead_code"), "{}", file.display());
    }
}

/// A module of `lint` may import only from those before it.
const LINT: [&str; 9] = ["hit", "finding", "rule", "rules", "config", "linter", "summary", "fragment", "render"];

#[test]
fn a_module_of_lint_imports_only_from_those_before_it() {
    let folder = project("src/lint");
    for (file, text) in code(&folder) {
        let path = file.strip_prefix(&folder).unwrap().with_extension("");
        let module = path.iter().next().unwrap();
        if module == "mod" {
            continue;
        }
        let position = LINT.iter().position(|name| module == *name);
        let position = position.unwrap_or_else(|| panic!("{} has no place in the order", file.display()));
        let depth = path.iter().count() - usize::from(path.ends_with("mod"));
        for root in ["crate::lint::".to_owned(), "super::".repeat(depth)] {
            for rest in text.split(&root).skip(1) {
                let import = rest.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap();
                assert!(LINT[..=position].contains(&import), "{} imports `{import}`", file.display());
            }
        }
    }
}
