//! `statuslint replay`.

use std::path::PathBuf;

use super::options::{Gate, Judging, KindArg};
use crate::files::InputError;
use crate::lint::config::Config;
use crate::output::report::{self, Format};
use crate::output::terminal::{self, Exit};
use crate::replay::results::Notice;
use crate::replay::{self, Goal, Settings};

const NOTHING_TO_JUDGE: &str = "the input holds nothing to judge: no workload with a status, and no status write; \
    try `kubectl get pods,deploy,sts,ds,jobs -A -o json | statuslint replay -`";

#[derive(clap::Args)]
pub(super) struct Args {
    /// Files or folders of JSON, JSON Lines or YAML, plain or as gzip, xz or zstd; `-` for stdin
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// How to print the results
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Format,
    #[command(flatten)]
    gate: Gate,
    /// Saved objects hold every dependent and audit logs every write, so that what is absent does not exist
    #[arg(long)]
    complete: bool,
    /// Report only on kinds of this API group, and fail unless the input has one of its statuses; can be repeated
    #[arg(long = "group", value_name = "API_GROUP")]
    groups: Vec<String>,
    #[command(flatten)]
    kind: KindArg,
    #[command(flatten)]
    judging: Judging,
}

pub(super) fn run(args: Args, config: Config) -> anyhow::Result<Exit> {
    let wants_responses = args.output == Format::Review;
    let goal = if wants_responses { Goal::Responses } else { Goal::Findings };
    let options = args.gate.options(args.output).inspect_err(|error| report::print_failure(args.output, error))?;
    // These outlast the exit code, and must not pass for the result of a clean run.
    let leaves_file = matches!(args.output, Format::Junit | Format::Markdown) || options.write_baseline.is_some();
    let linter = args.judging.linter(config).with_trace(options.run.trace_options());
    let settings = Settings { groups: args.groups, ..args.judging.replay_settings(linter, goal, args.complete) };
    let (exit, totals) = report::print(options, |listener| {
        let summary = replay::read(settings, args.paths, args.kind.kind, listener)?;
        if summary.checked == 0 && leaves_file {
            listener(Notice::Error(InputError::at(None, NOTHING_TO_JUDGE)))?;
        }
        Ok(summary)
    })?;
    let Some(summary) = totals.summary.as_ref().filter(|_| totals.errors == 0 && totals.responses == 0) else {
        return Ok(exit);
    };
    if summary.checked == 0 {
        terminal::complain(NOTHING_TO_JUDGE);
    } else if wants_responses {
        terminal::complain("the input holds no AdmissionReview to answer; leave out `-o review` to judge it");
    } else {
        return Ok(exit);
    }
    Ok(Exit::Trouble)
}
