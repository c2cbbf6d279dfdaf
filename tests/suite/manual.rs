//! The examples in the manual are true.

use crate::harness::run;
use crate::support::{case_path, project};

fn page(path: &str) -> String {
    std::fs::read_to_string(project(path)).unwrap()
}

#[test]
fn the_readme_shows_a_real_warning() {
    let response = run(&["replay", &case_path("init-failed.review"), "-o", "review"]).json();
    assert!(page("README.md").contains(response["response"]["warnings"][0].as_str().unwrap()));
}

#[test]
fn every_config_in_the_manual_is_valid() {
    let pages = page("docs/configuration.md") + &page("docs/custom-resources.md");
    let blocks = pages.split("```").filter_map(|block| block.strip_prefix("yaml\n"));
    let configs: Vec<_> = blocks.filter(|block| block.starts_with("version:")).collect();
    assert!(!configs.is_empty());
    for config in configs {
        assert_eq!(statuslint::Config::from_yaml(config).err(), None, "{config}");
    }
}
