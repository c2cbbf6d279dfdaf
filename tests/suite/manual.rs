//! The examples in the manual are true, and its links lead somewhere.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::harness::{BINARY, run};
use crate::support::{case_path, project};

fn read(path: &Path) -> String {
    std::fs::read_to_string(path).unwrap()
}

/// The README, the changelog, the page of the benchmarks, and every page in `docs/`.
fn pages() -> Vec<PathBuf> {
    let mut pages = vec![project("README.md"), project("CHANGELOG.md"), project("benches/README.md")];
    pages.extend(std::fs::read_dir(project("docs")).unwrap().map(|entry| entry.unwrap().path()));
    pages.retain(|path| is_markdown(path));
    pages.sort();
    pages
}

fn is_markdown(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "md")
}

/// The contents of a page's fenced code blocks in one language.
fn code_blocks(page: &Path, language: &str) -> Vec<String> {
    let opening = format!("{language}\n");
    let text = read(page);
    let blocks = text.split("```").skip(1).step_by(2);
    blocks.filter_map(|block| block.strip_prefix(&opening)).map(str::to_owned).collect()
}

/// A page without its fenced code blocks.
fn prose(page: &Path) -> String {
    read(page).split("```").step_by(2).collect()
}

/// A command in a `console` block, and the output that the page shows for it.
struct Example {
    command: String,
    output: String,
}

impl Example {
    /// Whether it is a statuslint command that needs no cluster.
    fn is_offline(&self) -> bool {
        let words: Vec<_> = self.command.split_whitespace().collect();
        match words.as_slice() {
            ["statuslint", "replay" | "rules" | "explain", ..] => true,
            ["statuslint", "get" | "timeline", rest @ ..] => rest.contains(&"-f"),
            _ => false,
        }
    }

    /// What it prints to stdout when it is run from the checkout.
    fn run(&self) -> String {
        let output = Command::new(BINARY)
            .args(self.command.split_whitespace().skip(1))
            .current_dir(project(""))
            .env_remove("CLICOLOR_FORCE")
            .env_remove("COLUMNS")
            .output()
            .unwrap();
        assert!(matches!(output.status.code(), Some(0 | 1)), "{}: {output:?}", self.command);
        String::from_utf8(output.stdout).unwrap()
    }
}

/// Whether the lines that a page shows are those that were printed. A line of `...` stands for any number of lines.
fn lines_match(shown: &[&str], printed: &[&str]) -> bool {
    match shown {
        [] => printed.is_empty(),
        ["...", rest @ ..] => (0..=printed.len()).any(|skipped| lines_match(rest, &printed[skipped..])),
        [line, rest @ ..] => printed.first() == Some(line) && lines_match(rest, &printed[1..]),
    }
}

fn examples(page: &Path) -> Vec<Example> {
    let mut examples = Vec::new();
    for block in code_blocks(page, "console") {
        for text in format!("\n{block}").split("\n$ ").skip(1) {
            let (command, output) = text.split_once('\n').unwrap_or((text, ""));
            examples.push(Example { command: command.to_owned(), output: output.trim_end().to_owned() });
        }
    }
    examples
}

/// The targets of a page's links, apart from URLs.
fn relative_links(page: &Path) -> Vec<String> {
    let text = prose(page);
    let targets = text.split("](").skip(1).filter_map(|rest| rest.split(')').next());
    targets.filter(|target| !target.contains("://")).map(str::to_owned).collect()
}

/// The anchors that GitHub gives to the headings of a page.
fn anchors(page: &Path) -> Vec<String> {
    let mut anchors = Vec::new();
    for heading in prose(page).lines().filter(|line| line.starts_with('#')) {
        let mut title = heading.trim_start_matches('#').trim().to_lowercase();
        title.retain(|letter| letter.is_alphanumeric() || matches!(letter, ' ' | '-' | '_'));
        anchors.push(title.replace(' ', "-"));
    }
    anchors
}

/// Whether a relative link on `page` leads to a file, and to a heading if it names one.
fn resolves(page: &Path, link: &str) -> bool {
    let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
    let target = if file.is_empty() { page.to_owned() } else { page.parent().unwrap().join(file) };
    if !target.exists() {
        return false;
    }
    anchor.is_empty() || (is_markdown(&target) && anchors(&target).iter().any(|heading| heading == anchor))
}

#[test]
fn the_readme_shows_a_real_warning() {
    let response = run(&["replay", &case_path("init-failed.review"), "-o", "review"]).json();
    assert!(read(&project("README.md")).contains(response["response"]["warnings"][0].as_str().unwrap()));
}

#[test]
fn every_config_in_the_manual_is_valid() {
    let mut configs: Vec<_> = pages().iter().flat_map(|page| code_blocks(page, "yaml")).collect();
    configs.retain(|block| block.starts_with("version:"));
    assert!(configs.contains(&read(&project("docs/examples/config.yaml"))), "the example file differs from the page");
    for config in configs {
        assert_eq!(statuslint::Config::from_yaml(&config).err(), None, "{config}");
    }
}

#[test]
fn every_example_that_needs_no_cluster_prints_what_the_manual_shows() {
    let mut checked = 0;
    for page in pages() {
        for example in examples(&page).into_iter().filter(Example::is_offline) {
            let printed = example.run();
            let shown_lines: Vec<_> = example.output.lines().collect();
            let printed_lines: Vec<_> = printed.lines().collect();
            assert!(
                lines_match(&shown_lines, &printed_lines),
                "{}: `{}` prints:\n{printed}",
                page.display(),
                example.command
            );
            checked += 1;
        }
    }
    assert!(checked > 0);
}

#[test]
fn every_relative_link_in_the_manual_resolves() {
    let mut checked = 0;
    let mut broken = Vec::new();
    for page in pages() {
        for link in relative_links(&page) {
            checked += 1;
            if !resolves(&page, &link) {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert!(checked > 0);
    assert!(broken.is_empty(), "broken links:\n{}", broken.join("\n"));
}
