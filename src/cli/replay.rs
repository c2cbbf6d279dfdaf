//! `statuslint replay`.

use std::path::PathBuf;

use super::options::{Judging, Now, clock};
use super::{Exit, findings_text, output};
use crate::config::Config;
use crate::finding::Class;
use crate::replay::replay;
use crate::syntax::text::{clipped, counted};

#[derive(clap::Args)]
pub(super) struct Args {
    /// Files or folders of JSON, JSON Lines or YAML; `-` for stdin
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// How to print the results
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Format,
    /// The mildest class of confirmed finding that gives exit code 1
    #[arg(long, value_name = "CLASS", default_value = "contradiction")]
    fail_on: FailOn,
    #[command(flatten)]
    judging: Judging,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// For people
    Text,
    /// Findings and a summary
    Json,
    /// The response that `serve` would send to each review, one per line
    Review,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum FailOn {
    Contradiction,
    Misleading,
    Never,
}

impl FailOn {
    fn is_met_by(self, class: Class) -> bool {
        match self {
            Self::Contradiction => class == Class::Contradiction,
            Self::Misleading => true,
            Self::Never => false,
        }
    }
}

pub(super) fn run(args: &Args, config: Config) -> anyhow::Result<Exit> {
    let clock = clock();
    let now = args.judging.now.map(|now| if let Now::At(time) = now { time } else { clock });
    let results = replay(&args.judging.linter(config), &args.paths, now, clock);

    output::complain_of(&results.errors);
    if results.summary.bodiless > 0 {
        let writes = counted(results.summary.bodiless, "status write");
        output::note(format_args!(
            "skipped {writes} logged without a responseObject; audit them at level RequestResponse"
        ));
    }
    if !results.summary.foreign_kinds.is_empty() {
        let kinds = Vec::from_iter(results.summary.foreign_kinds.iter().map(String::as_str)).join(", ");
        output::note(format_args!("skipped kinds that have no rules: {}", clipped(&kinds, 512)));
    }
    match args.output {
        Format::Text => output::print(|out| findings_text::write(out, &results))?,
        Format::Json => output::json(&results)?,
        Format::Review if results.responses.is_empty() => output::note("the input holds no AdmissionReview to answer"),
        Format::Review => {
            output::print_raw(|out| results.responses.iter().try_for_each(|line| writeln!(out, "{line}")))?
        }
    }
    Ok(if !results.errors.is_empty() {
        Exit::Trouble
    } else if results.findings.iter().any(|located| args.fail_on.is_met_by(located.finding.class)) {
        Exit::Findings
    } else {
        Exit::Clean
    })
}
