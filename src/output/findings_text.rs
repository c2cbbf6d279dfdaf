//! Findings for people, laid out like a compiler's diagnostics.

use std::io::{self, Write};
use std::time::Duration;

use anstyle::Style;

use super::baseline::Entry;
use super::tally::Tally;
use super::terminal::{BLUE, BOLD, GREEN, PLAIN, RED, style_of, wrapped};
use crate::files::InputError;
use crate::lint::finding::{Grace, Silenced, Silencer, SilencerKind};
use crate::lint::rules;
use crate::lint::summary::SilencedCounts;
use crate::replay::results::{Located, Origin, Summary};
use crate::text::display::counted;
use crate::text::duration;

/// Where the values of a diagnostic start.
const INDENT: usize = 12;

#[derive(Default)]
pub(crate) struct Totals {
    pub contradictions: usize,
    pub misleading: usize,
    pub unconfirmed: usize,
    pub errors: usize,
    pub responses: usize,
    pub first_rule: Option<&'static str>,
    /// `None` if the output was cut short.
    pub summary: Option<Summary>,
}

impl Totals {
    pub fn findings(&self) -> usize {
        self.contradictions + self.misleading
    }
}

/// What is listed once the confirmed findings have been.
#[derive(Default)]
pub(crate) struct Closing {
    pub unconfirmed: Vec<Located>,
    pub errors: Vec<InputError>,
    pub tally: Tally,
    /// `None` unless they were asked for.
    pub silenced: Option<Vec<Silenced>>,
    /// `None` without a baseline.
    pub gone: Option<Vec<Entry>>,
}

pub(crate) fn diagnostic(out: &mut dyn Write, Located { finding, source, origin }: &Located) -> io::Result<()> {
    let (label, style) = match finding.grace {
        Some(_) => (format!("unconfirmed {}", finding.class), BLUE),
        None => (finding.class.to_string(), style_of(finding.class)),
    };
    writeln!(out, "{style}{label}[{}]{style:#}{BOLD}: {}{BOLD:#}", finding.rule, finding.object)?;
    source.iter().try_for_each(|source| writeln!(out, "  {BLUE}-->{BLUE:#} {source}"))?;
    let matters = rules::find(finding.rule).ok().map(|rule| rule.doc.matters);
    let rows = [
        ("field", Some(finding.path.clone()), PLAIN),
        ("reported", Some(finding.reported.clone()), RED),
        ("derived", Some(finding.derived.clone()), GREEN),
        ("why", Some(wrapped(&finding.message, INDENT)), PLAIN),
        ("since", finding.since.filter(|_| finding.grace.is_none()).map(|since| since.to_string()), PLAIN),
        ("writer", finding.writer.clone(), PLAIN),
        ("impact", matters.filter(|_| finding.grace.is_none()).map(|text| wrapped(text, INDENT)), PLAIN),
        ("settle", finding.grace.map(|grace| wrapped(&how_to_settle(grace, *origin), INDENT)), PLAIN),
    ];
    write_rows(out, rows)
}

pub(crate) fn silenced(out: &mut dyn Write, Silenced { finding, silenced_by }: &Silenced) -> io::Result<()> {
    writeln!(out, "{BLUE}silenced {}[{}]{BLUE:#}{BOLD}: {}{BOLD:#}", finding.class, finding.rule, finding.object)?;
    let rows = [
        ("field", Some(finding.path.clone()), PLAIN),
        ("why", Some(wrapped(&finding.message, INDENT)), PLAIN),
        ("by", Some(silencer(silenced_by)), PLAIN),
        ("reason", silenced_by.reason.as_ref().map(|reason| wrapped(reason, INDENT)), PLAIN),
    ];
    write_rows(out, rows)
}

pub(crate) fn silencer(Silencer { kind, name, .. }: &Silencer) -> String {
    match kind {
        SilencerKind::Exemption => format!("{name} of the config"),
        SilencerKind::Annotation => format!("the statuslint/ignore annotation of {name}"),
        SilencerKind::Baseline => format!("the baseline {name}"),
    }
}

fn write_rows<const N: usize>(out: &mut dyn Write, rows: [(&str, Option<String>, Style); N]) -> io::Result<()> {
    for (name, value, style) in rows {
        if let Some(value) = value {
            writeln!(out, "  {BLUE}{name:<8}{BLUE:#}  {style}{value}{style:#}")?;
        }
    }
    writeln!(out)
}

fn how_to_settle(grace: Grace, origin: Origin) -> String {
    let seconds = |seconds| duration::display(Duration::from_secs(seconds));
    let age = grace.age_seconds.map_or("of unknown age".to_owned(), |age| format!("known to be {} old", seconds(age)));
    let advice = match (origin, grace.age_seconds) {
        (Origin::Saved, Some(_)) => "if it is still so, judge it with --now now",
        (Origin::Saved, None) => {
            "save it and its pods with kubectl get --show-managed-fields, and judge them with --now now"
        }
        (Origin::Recording, _) => "the recording ends there; if it stayed so, say until when with --now",
        (Origin::Cluster, Some(_)) => "scan again later",
        (Origin::Cluster, None) => "no timestamp tells, but statuslint watch would",
        (Origin::Write | Origin::Edit, _) => {
            "to see whether it lasted, pipe the object from kubectl get --show-managed-fields"
        }
    };
    format!("normal for {}, and {age}; {advice}", seconds(grace.period_seconds))
}

/// What is unconfirmed, silenced or gone, and the summary.
pub(crate) fn ending(out: &mut dyn Write, closing: &Closing, totals: &Totals) -> io::Result<()> {
    let unconfirmed = &closing.unconfirmed;
    if !unconfirmed.is_empty() {
        writeln!(out, "{BOLD}Unconfirmed: normal for a while, and not known to have lasted longer{BOLD:#}\n")?;
    }
    unconfirmed.iter().try_for_each(|located| diagnostic(out, located))?;

    if totals.unconfirmed > unconfirmed.len() {
        writeln!(out, "... and {} more\n", totals.unconfirmed - unconfirmed.len())?;
    }

    for finding in closing.silenced.iter().flatten() {
        silenced(out, finding)?;
    }
    if let Some(gone) = closing.gone.as_ref().filter(|gone| !gone.is_empty()) {
        writeln!(out, "{BOLD}Gone since the baseline; --write-baseline drops them{BOLD:#}")?;
        for entry in gone {
            writeln!(out, "  {GREEN}gone[{}]{GREEN:#}: {entry}", entry.rule)?;
        }
        writeln!(out)?;
    }
    closing.tally.write(out)?;
    summary(out, closing, totals)
}

pub(crate) fn summary(out: &mut dyn Write, closing: &Closing, totals: &Totals) -> io::Result<()> {
    let silenced = totals.summary.as_ref().map(|summary| summary.silenced).unwrap_or_default();
    let (checked, skipped) = totals.summary.as_ref().map_or((0, 0), |it| (it.checked, it.skipped));
    let mut verdict = match totals.findings() {
        _ if checked == 0 => "nothing was judged".to_owned(),
        0 if closing.gone.is_some() => "no new findings".to_owned(),
        0 => "no findings".to_owned(),
        _ => format!("{}, {} misleading", counted(totals.contradictions, "contradiction"), totals.misleading),
    };
    if totals.unconfirmed > 0 {
        verdict += &format!(", {} unconfirmed", totals.unconfirmed);
    }
    if let Some(gone) = closing.gone.as_ref().filter(|gone| !gone.is_empty()) {
        verdict += &format!(", {} gone", gone.len());
    }
    write!(out, "{BOLD}{verdict}{BOLD:#} ({} checked, {skipped} skipped", counted(checked, "record"))?;
    if totals.errors > 0 {
        write!(out, ", {RED}{}{RED:#}", counted(totals.errors, "error"))?;
    }
    writeln!(out, ")")?;
    if !silenced.is_zero() {
        let hint = if closing.silenced.is_some() { "" } else { "; --show-silenced lists them" };
        writeln!(out, "Silenced: {}{hint}", by_silencer(silenced))?;
    }
    let causes =
        totals.summary.iter().flat_map(|it| &it.skipped_events).map(|(cause, count)| format!("{count} {cause}"));
    let causes = Vec::from_iter(causes).join(", ");
    if !causes.is_empty() {
        writeln!(out, "Skipped audit events: {}", causes.replace('_', " "))?;
    }
    totals.first_rule.iter().try_for_each(|rule| writeln!(out, "For causes and what to do: statuslint explain {rule}"))
}

fn by_silencer(SilencedCounts { exemption, annotation, baseline }: SilencedCounts) -> String {
    let counts = [(exemption, "exemptions"), (annotation, "annotations"), (baseline, "the baseline")];
    let parts = counts.iter().filter(|(count, _)| *count > 0).map(|(count, means)| format!("{count} by {means}"));
    Vec::from_iter(parts).join(", ")
}
