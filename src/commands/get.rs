//! `statuslint get`.

use std::path::PathBuf;
use std::sync::Arc;

use super::options::{KindArg, Now, clock, parse_now};
use super::selection::{Allowed, Selection};
use crate::cluster;
use crate::lint::config::Config;
use crate::lint::linter::Linter;
use crate::live::problems;
use crate::live::survey::{Goal, Survey};
use crate::model::version::KubeVersion;
use crate::monitor::problems::Problems;
use crate::output::problems::{Report, Updates};
use crate::output::table::Listing;
use crate::output::terminal::{self, Exit};
use crate::output::{table, tree};
use crate::replay::{self, Settings};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    /// For the summary of a CI job
    Markdown,
}

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    selection: Selection,
    /// In place of a cluster: files or folders as for `replay`; `-` for stdin
    #[arg(short = 'f', long = "filename", value_name = "PATH")]
    #[arg(conflicts_with_all = ["words", "namespace", "all_namespaces", "selector", "ClusterArgs"])]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    kind: KindArg,
    /// Saved objects hold every dependent and audit logs every write, so that what is absent does not exist
    #[arg(long, requires = "paths")]
    complete: bool,
    /// Show only what is truly unwell: each root cause once, with its age and what it affects, worst first
    #[arg(long, conflicts_with = "explain")]
    problems: bool,
    /// With --problems, exit 1 if there is one
    #[arg(long, requires = "problems")]
    exit_code: bool,
    /// With --problems, go on and show how they come and go
    #[arg(short, long, requires = "problems", conflicts_with_all = ["paths", "exit_code", "now"])]
    watch: bool,
    /// With --problems, let these objects pass
    #[arg(long, value_name = "WHICH", requires = "problems", conflicts_with = "paths")]
    allow: Option<Allowed>,
    /// Say which line of a mapping, or which convention, decided the state of each custom resource
    #[arg(long)]
    explain: bool,
    /// How to print the results
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Format,
    /// The time to assess at: RFC 3339, or `now` [default: as for `replay`]
    #[arg(long, value_name = "TIME", value_parser = parse_now)]
    now: Option<Now>,
    /// The Kubernetes version whose rows to show, such as 1.34 [default: the cluster's or the dump's, else the newest known]
    #[arg(long, value_name = "VERSION")]
    kube_version: Option<KubeVersion>,
}

pub(super) fn run(args: &Args, config: Config) -> anyhow::Result<Exit> {
    if args.watch {
        anyhow::ensure!(args.output != Format::Markdown, "--watch prints text or JSON");
        let (access, request) = args.selection.configure()?;
        let updates = Updates::new(args.output == Format::Json);
        cluster::block_on(problems::watch(&access, request, args.verdict(), args.linter(config), updates))?;
        return Ok(Exit::Clean);
    }
    let (listing, is_tree) =
        if args.paths.is_empty() { from_cluster(args, config)? } else { (from_files(args, config)?, false) };
    terminal::complain_of_all(&listing.errors);
    if args.problems {
        return print_problems(args, listing);
    }
    match (args.output, &listing.items[..]) {
        (Format::Json, _) => terminal::json(&listing)?,
        (Format::Markdown, _) => terminal::print_raw(|out| table::write_markdown(out, &listing))?,
        (Format::Text, []) => {}
        (Format::Text, [root]) if is_tree => terminal::print(|out| tree::write(out, root, args.explain))?,
        (Format::Text, items) => terminal::print(|out| table::write(out, items, args.explain))?,
    }
    Ok(if listing.errors.is_empty() { Exit::Clean } else { Exit::Trouble })
}

fn print_problems(args: &Args, Listing { items, unread, errors }: Listing) -> anyhow::Result<Exit> {
    let report = Report { problems: Problems::among(items), unread, errors };
    match args.output {
        Format::Json => terminal::json(&report)?,
        Format::Markdown => terminal::print_raw(|out| report.write_markdown(out))?,
        Format::Text => terminal::print(|out| report.write_text(out))?,
    }
    Ok(if !report.errors.is_empty() {
        Exit::Trouble
    } else if args.exit_code && !report.problems.items.is_empty() {
        Exit::Findings
    } else {
        Exit::Clean
    })
}

impl Args {
    /// To say that nothing is unwell takes as close a look as to say that nothing is wrong.
    fn verdict(&self) -> Goal {
        Goal::Verdict { allows_unseen: self.allow == Some(Allowed::Unseen) }
    }

    fn linter(&self, config: Config) -> impl FnOnce(KubeVersion) -> Linter {
        |version| Linter::new(config).with_kube_version(self.kube_version.unwrap_or(version))
    }
}

/// The objects, and whether they are one with everything under it.
fn from_cluster(args: &Args, config: Config) -> anyhow::Result<(Listing, bool)> {
    let now = args.now.map_or_else(clock, Now::time);
    let (access, request) = args.selection.configure()?;
    let goal = match (args.problems, request.is_single()) {
        (true, _) => args.verdict(),
        (false, true) => Goal::Tree,
        (false, false) => Goal::List,
    };
    let survey = Survey::take(&access, request, goal, args.linter(config))?;
    if survey.chosen.is_empty() && survey.errors.is_empty() {
        terminal::note(format_args!("no objects found in {}", survey.request.place()));
    }
    let items = survey.items(&access, goal, now)?;
    Ok((Listing { items, unread: survey.unread, errors: survey.errors }, goal == Goal::Tree))
}

fn from_files(args: &Args, config: Config) -> anyhow::Result<Listing> {
    let linter = Arc::new(Linter::new(config).with_kube_version(args.kube_version.unwrap_or_default()));
    let settings = Settings {
        groups: Vec::new(),
        linter,
        kube_version: args.kube_version,
        goal: replay::Goal::States,
        now: args.now.map(Now::time),
        is_complete: args.complete,
    };
    let (items, errors) = replay::assess(settings, args.paths.clone(), args.kind.kind.clone(), terminal::note)?;
    Ok(Listing { items, errors, unread: Vec::new() })
}
