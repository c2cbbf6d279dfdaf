//! `statuslint scan`.

use std::path::PathBuf;

use anyhow::ensure;

use super::options::{Gate, Judging, clock};
use super::selection::{Allowed, Selection};
use crate::cluster::installed_config::{self, Location};
use crate::lint::config::Config;
use crate::lint::linter::TraceOptions;
use crate::live::survey::{Goal, Survey};
use crate::output::report;
use crate::output::terminal::{self, Exit};
use crate::replay;
use crate::replay::results::{Notice, Summary};

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// For people
    Text,
    /// Findings and a summary
    Json,
    /// JUnit XML, for a CI server
    Junit,
    /// For the summary of a CI job
    Markdown,
}

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    selection: Selection,
    /// How to print the results
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Format,
    #[command(flatten)]
    gate: Gate,
    /// Let these objects pass
    #[arg(long, value_name = "WHICH")]
    allow: Option<Allowed>,
    /// Use the config of the statuslint that is installed in the cluster [default: look in every namespace]
    #[arg(long, value_name = "NAMESPACE[/CONFIGMAP]", num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = "*")]
    installed_config: Option<Location>,
    #[arg(from_global)]
    config: Option<PathBuf>,
    #[command(flatten)]
    judging: Judging,
}

pub(super) fn run(args: &Args, config: Config) -> anyhow::Result<Exit> {
    let format = match args.output {
        Format::Text => report::Format::Text,
        Format::Json => report::Format::Json,
        Format::Junit => report::Format::Junit,
        Format::Markdown => report::Format::Markdown,
    };
    let on_error = |error: &anyhow::Error| report::print_failure(format, error);
    let mut options = args.gate.options(format).inspect_err(on_error)?;
    let config = choose_config(args, config).inspect_err(on_error)?;
    // The lists are of different moments. As of the first, whatever happened between them is too young to count.
    let now = args.judging.time().unwrap_or_else(clock);
    options.run.expired.extend(config.expired_exemptions(Some(now)));
    let survey = survey(args, config, options.run.trace_options()).inspect_err(on_error)?;
    options.run.note_extent(&survey.snapshot, &survey.chosen, survey.extent());
    let (exit, _) = report::print(options, |listener| {
        survey.errors.into_iter().map(Notice::Error).try_for_each(&mut *listener)?;
        let summary = replay::judge_listed(&survey.linter, &survey.snapshot, &survey.chosen, now, listener)?;
        Ok(Summary { unread: survey.unread, ..summary })
    })?;
    Ok(exit)
}

fn choose_config(args: &Args, given: Config) -> anyhow::Result<Config> {
    let Some(location) = &args.installed_config else { return Ok(given) };
    ensure!(args.config.is_none(), "give --config or --installed-config, not both");
    let (name, text) = installed_config::fetch(&args.selection.cluster.configure()?, location)?;
    terminal::note(format_args!("using the config in {name}"));
    super::parse_config(format_args!("{name}, {}", installed_config::KEY), &text)
}

fn survey(args: &Args, config: Config, trace: TraceOptions) -> anyhow::Result<Survey> {
    let (access, request) = args.selection.configure()?;
    let goal = Goal::Verdict { allows_unseen: args.allow == Some(Allowed::Unseen) };
    let linter = |version| args.judging.linter_for(config, version).with_trace(trace);
    Survey::take(&access, request, goal, linter)
}
