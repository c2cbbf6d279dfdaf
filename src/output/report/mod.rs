//! Prints what `replay` and `scan` find, as they find it.

mod cases;

use std::io::{self, Write};
use std::path::PathBuf;

use serde::Serialize;

use super::baseline::Baseline;
use super::findings_text::{self, Closing, Totals};
use super::junit::Case;
use super::markdown;
use super::terminal::{self, Exit};
use crate::files::InputError;
use crate::lint::finding::{Class, Silenced};
use crate::lint::summary::RunSummary;
use crate::replay::results::{Listener, Located, Notice, Summary};
use crate::text::display::{counted, printable_json};

/// How many errors, and how many unconfirmed findings, are kept to be listed at the end. The rest are counted.
const MAX_LISTED: usize = 1000;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(crate) enum Format {
    /// For people
    Text,
    /// Findings and a summary
    Json,
    /// JUnit XML, for a CI server
    Junit,
    /// For the summary of a CI job
    Markdown,
    /// The response that `serve` would send to each review, one per line
    Review,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub(crate) enum FailOn {
    Contradiction,
    Misleading,
    Never,
}

impl FailOn {
    pub fn includes(self, class: Class) -> bool {
        match self {
            Self::Contradiction => class == Class::Contradiction,
            Self::Misleading => true,
            Self::Never => false,
        }
    }

    fn is_met_by(self, totals: &Totals) -> bool {
        let counts = [(Class::Contradiction, totals.contradictions), (Class::Misleading, totals.misleading)];
        counts.into_iter().any(|(class, count)| count > 0 && self.includes(class))
    }
}

/// How to report one run.
pub(crate) struct Options {
    pub format: Format,
    pub fail_on: FailOn,
    pub run: RunSummary,
    pub baseline: Option<Baseline>,
    /// Where to write a baseline that holds this run's findings too.
    pub write_baseline: Option<PathBuf>,
}

struct Printer<'a> {
    out: &'a mut dyn Write,
    format: Format,
    fail_on: FailOn,
    run: RunSummary,
    baseline: &'a mut Baseline,
    has_read_baseline: bool,
    totals: &'a mut Totals,
    closing: Closing,
    /// JUnit's counts come before its cases.
    cases: Vec<Case>,
}

/// Prints what `judge` tells its listener.
pub(crate) fn print(
    options: Options,
    judge: impl FnOnce(&mut Listener<'_>) -> io::Result<Summary>,
) -> anyhow::Result<(Exit, Totals)> {
    let Options { format, fail_on, run, baseline, write_baseline } = options;
    let has_read_baseline = baseline.is_some();
    let mut baseline = baseline.unwrap_or_default();
    let mut totals = Totals::default();
    let write = |out: &mut dyn Write| {
        let mut printer = Printer {
            out,
            format,
            fail_on,
            run,
            baseline: &mut baseline,
            has_read_baseline,
            totals: &mut totals,
            closing: Closing::default(),
            cases: Vec::new(),
        };
        let summary = judge(&mut |notice| printer.take_despite_closed_pipe(notice))?;
        printer.finish(summary)
    };
    if format == Format::Text {
        terminal::print(write)?
    } else {
        terminal::print_raw(write)?
    }
    if let Some(path) = write_baseline {
        let is_whole = totals.errors == 0 && totals.summary.is_some();
        anyhow::ensure!(is_whole, "{} was not written, since not everything was judged", path.display());
        let entries = baseline.write(&path)?;
        terminal::note(format_args!("wrote {} to {}", counted(entries, "accepted finding"), path.display()));
    }
    let exit = if totals.errors > 0 {
        Exit::Trouble
    } else if fail_on.is_met_by(&totals) {
        Exit::Findings
    } else if totals.summary.is_none() {
        Exit::Signal(rustix::process::Signal::PIPE.as_raw())
    } else {
        Exit::Clean
    };
    Ok((exit, totals))
}

/// For a run that could not begin. A CI server shows only what is in the report, so that needs the error too.
pub(crate) fn print_failure(format: Format, error: &anyhow::Error) {
    let error = InputError::at(None, &format!("{error:#}"));
    // The error that is about to go to stderr matters more than one in writing this.
    let _ = match format {
        Format::Junit => terminal::print_raw(|out| cases::write_error(out, &error)),
        Format::Markdown => terminal::print_raw(|out| markdown::errors(out, &[error])),
        Format::Text | Format::Json | Format::Review => Ok(()),
    };
}

/// `value` as pretty JSON whose lines after the first are indented by `indent`.
fn nested(value: &impl Serialize, indent: &str) -> io::Result<String> {
    Ok(printable_json(serde_json::to_string_pretty(value)?).replace('\n', &format!("\n{indent}")))
}

impl Printer<'_> {
    /// When the reader of the output has gone, as with `| head`, the exit code must still tell of the whole input. So
    /// the judging goes on until the run has failed, or until a stream, which may never end, pauses.
    fn take_despite_closed_pipe(&mut self, notice: Notice) -> io::Result<()> {
        let is_pause = matches!(notice, Notice::Idle);
        let taken = self.take(notice);
        let is_closed = taken.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::BrokenPipe);
        if is_closed && !is_pause && !self.fail_on.is_met_by(self.totals) { Ok(()) } else { taken }
    }

    fn take(&mut self, notice: Notice) -> io::Result<()> {
        match notice {
            Notice::Finding(located) => {
                if located.finding.grace.is_some() {
                    self.unconfirmed(*located);
                } else if let Some(silenced_by) = self.baseline.check(&located.finding) {
                    self.run.add_silenced(Silenced { finding: located.finding, silenced_by });
                } else {
                    return self.confirmed(&located);
                }
            }
            Notice::Response(line) => {
                self.totals.responses += 1;
                return writeln!(self.out, "{line}");
            }
            Notice::Error(error) => {
                if self.totals.errors < terminal::MAX_COMPLAINTS {
                    terminal::complain(&error);
                }
                self.totals.errors += 1;
                if self.closing.errors.len() < MAX_LISTED {
                    self.closing.errors.push(error);
                }
            }
            Notice::Trace(trace) => self.run.add(*trace),
            Notice::Assessed(_) | Notice::Event(_) => {}
            Notice::Note(note) => terminal::note(note),
            Notice::Idle => return self.out.flush(),
        }
        Ok(())
    }

    fn unconfirmed(&mut self, located: Located) {
        self.totals.first_rule.get_or_insert(located.finding.rule);
        self.totals.unconfirmed += 1;
        if self.closing.unconfirmed.len() < MAX_LISTED {
            self.closing.unconfirmed.push(located);
        }
    }

    fn confirmed(&mut self, located: &Located) -> io::Result<()> {
        let is_first = self.totals.findings() == 0;
        if is_first {
            self.totals.first_rule = Some(located.finding.rule);
        }
        self.closing.tally.add(&located.finding);
        match located.finding.class {
            Class::Contradiction => self.totals.contradictions += 1,
            Class::Misleading => self.totals.misleading += 1,
        }
        match self.format {
            Format::Text => findings_text::diagnostic(self.out, located),
            Format::Json => {
                write!(
                    self.out,
                    "{}\n    {}",
                    if is_first { "{\n  \"findings\": [" } else { "," },
                    nested(located, "    ")?
                )
            }
            Format::Junit => {
                self.cases.push(cases::of_finding(located, self.fail_on)?);
                Ok(())
            }
            Format::Markdown => {
                if is_first {
                    markdown::headings(self.out, &["Object", "Finding", "Field", "Why", "Where"])?;
                }
                let Located { finding, source, .. } = located;
                let source = source.as_ref().map(ToString::to_string).unwrap_or_default();
                let rule = format!("{} ({})", finding.rule, finding.class);
                markdown::row(self.out, &[&finding.object, &rule, &finding.path, &finding.message, &source])
            }
            Format::Review => Ok(()),
        }
    }

    fn finish(mut self, mut summary: Summary) -> io::Result<()> {
        terminal::count_unshown(self.totals.errors);
        self.run.expired.iter().for_each(terminal::warn);
        summary.unconfirmed_omitted = self.totals.unconfirmed - self.closing.unconfirmed.len();
        summary.silenced = self.run.silenced_counts;
        self.totals.summary = Some(summary);
        self.closing.silenced = self.run.take_silenced();
        if self.has_read_baseline {
            // What could not be read may hold any finding.
            let gone = if self.totals.errors == 0 { self.baseline.take_gone(&self.run) } else { Vec::new() };
            self.closing.gone = Some(gone);
        }
        match self.format {
            Format::Text => findings_text::ending(self.out, &self.closing, self.totals),
            Format::Json => self.end_json(),
            Format::Junit => cases::write(self.out, self.cases, &self.closing, self.totals),
            Format::Markdown => self.end_markdown(),
            Format::Review => Ok(()),
        }
    }

    fn end_markdown(&mut self) -> io::Result<()> {
        let summary = terminal::plain(|out| findings_text::summary(out, &self.closing, self.totals))?;
        for (index, line) in summary.lines().enumerate() {
            let lead = if index == 0 { "**statuslint:** " } else { "" };
            writeln!(self.out, "\n{lead}{}", markdown::escaped(line))?;
        }
        for Silenced { finding, silenced_by } in self.closing.silenced.iter().flatten() {
            let silenced = format!("{finding}, by {}", findings_text::silencer(silenced_by));
            writeln!(self.out, "\nSilenced: {}", markdown::escaped(silenced))?;
        }
        markdown::errors(self.out, &self.closing.errors)?;
        writeln!(self.out)
    }

    fn end_json(&mut self) -> io::Result<()> {
        let Closing { unconfirmed, errors, silenced, gone, .. } = &self.closing;
        write!(self.out, "{}", if self.totals.findings() == 0 { "{\n  \"findings\": []" } else { "\n  ]" })?;
        write_member(self.out, "unconfirmed", unconfirmed)?;
        if let Some(silenced) = silenced {
            write_member(self.out, "silenced", silenced)?;
        }
        if let Some(gone) = gone {
            write_member(self.out, "gone", gone)?;
        }
        write_member(self.out, "summary", &self.totals.summary)?;
        if !errors.is_empty() {
            write_member(self.out, "errors", errors)?;
        }
        writeln!(self.out, "\n}}")
    }
}

/// A further member of the top-level JSON object.
fn write_member(out: &mut dyn Write, key: &str, value: &impl Serialize) -> io::Result<()> {
    write!(out, ",\n  \"{key}\": {}", nested(value, "  ")?)
}
