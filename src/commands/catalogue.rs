//! `statuslint rules` and `statuslint explain`.

use std::time::Duration;

use serde::Serialize;

use super::options::Format;
use crate::lint::config::Config;
use crate::lint::finding::Class;
use crate::lint::finding::Mode;
use crate::lint::linter::Linter;
use crate::lint::rule::Rule;
use crate::lint::rules;
use crate::model::kind::Kind;
use crate::output::terminal::Exit;
use crate::output::terminal::{self, BOLD, PLAIN, cell, style_of, wrapped};
use crate::text::duration;

#[derive(clap::Args)]
pub(super) struct ListArgs {
    /// How to print the list
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Format,
}

#[derive(clap::Args)]
pub(super) struct ExplainArgs {
    /// A rule id, as `statuslint rules` lists them
    rule: String,
}

/// A rule as the config leaves it.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    id: &'static str,
    class: Class,
    kinds: Vec<&'static str>,
    enabled: bool,
    mode: Mode,
    #[serde(skip_serializing_if = "Option::is_none")]
    grace_seconds: Option<u64>,
    summary: &'static str,
}

#[derive(Serialize)]
struct Listing {
    rules: Vec<Entry>,
}

impl Entry {
    fn new(rule: &Rule, linter: &Linter) -> Self {
        Self {
            id: rule.id,
            class: rule.class,
            kinds: rule.kinds().collect(),
            enabled: linter.config.is_enabled(rule),
            mode: linter.config.mode_in(rule, None),
            grace_seconds: linter.grace_of(rule).map(|grace| grace.as_secs()),
            summary: rule.doc.means,
        }
    }

    fn grace(&self) -> String {
        self.grace_seconds.map_or("none".to_owned(), |seconds| duration::display(Duration::from_secs(seconds)))
    }
}

pub(super) fn list(args: &ListArgs, config: Config) -> anyhow::Result<Exit> {
    let linter = Linter::new(config);
    let rules: Vec<_> = rules::rules().iter().map(|rule| Entry::new(rule, &linter)).collect();
    let row = |entry: &Entry| {
        let kinds = match entry.kinds[..] {
            [only] => only.to_owned(),
            ref all if all.len() == Kind::ALL.len() => "all".to_owned(),
            ref some => format!("{} kinds", some.len()),
        };
        let mode = if entry.enabled { format!("{:?}", entry.mode).to_lowercase() } else { "off".to_owned() };
        let rest = [&kinds, &mode, &entry.grace(), entry.summary].map(|text| cell(text, PLAIN));
        [cell(entry.id, PLAIN), cell(entry.class, style_of(entry.class))].into_iter().chain(rest).collect()
    };
    match args.output {
        Format::Json => terminal::json(&Listing { rules })?,
        Format::Text => terminal::print(|out| {
            terminal::table(
                out,
                &["RULE", "CLASS", "KIND", "MODE", "GRACE", "MEANING"],
                rules.iter().map(row).collect(),
            )
        })?,
    }
    Ok(Exit::Clean)
}

pub(super) fn explain(args: &ExplainArgs, config: Config) -> anyhow::Result<Exit> {
    let rule = rules::find(&args.rule).map_err(anyhow::Error::msg)?;
    let (entry, doc, style) = (Entry::new(rule, &Linter::new(config)), &rule.doc, style_of(rule.class));
    terminal::print(|out| {
        writeln!(out, "{BOLD}{}{BOLD:#}{}", entry.id, if entry.enabled { "" } else { " (turned off in the config)" })?;
        writeln!(
            out,
            "  class  {style}{}{style:#}\n  kinds  {}\n  grace  {}",
            entry.class,
            entry.kinds.join(", "),
            entry.grace()
        )?;
        [
            ("What it means", doc.means),
            ("Why it matters", doc.matters),
            ("Usual causes", doc.causes),
            ("What to do", doc.action),
            ("Stays silent on", doc.silent),
            ("Upstream logic", doc.upstream),
        ]
        .into_iter()
        .try_for_each(|(heading, text)| writeln!(out, "\n{BOLD}{heading}{BOLD:#}\n  {}", wrapped(text, 2)))?;
        doc.links.iter().try_for_each(|link| writeln!(out, "  {link}"))
    })?;
    Ok(Exit::Clean)
}
