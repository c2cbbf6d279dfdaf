//! `statuslint get`.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use super::live::{Selection, add_events};
use super::options::{Format, KindArg, Now, clock, parse_now};
use crate::lint::config::Config;
use crate::lint::linter::Linter;
use crate::mapping::Usage;
use crate::model::link::Relation;
use crate::model::object::Object;
use crate::model::time::Time;
use crate::model::version::KubeVersion;
use crate::output::listing::{Item, Listing};
use crate::output::problems::Problems;
use crate::output::terminal::{self, Exit};
use crate::output::{table, tree};
use crate::replay::{self, Goal, Settings};
use crate::snapshot::{Id, Snapshot};

/// A LeaderWorkerSet's workers are four levels down. Owner references can be made to go on for ever.
const DEEPEST: usize = 12;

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
    /// Show only what is truly unwell: one row for each top owner, with its cause and age, worst first
    #[arg(long, conflicts_with = "explain")]
    problems: bool,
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
    let listing = if args.paths.is_empty() { from_cluster(args, config)? } else { from_files(args, config)? };
    terminal::complain_of_all(&listing.errors);
    let exit = if listing.errors.is_empty() { Exit::Clean } else { Exit::Trouble };
    if args.problems {
        show_problems(args, Problems::among(listing))?;
    } else {
        show_all(args, listing)?;
    }
    Ok(exit)
}

fn show_problems(args: &Args, mut problems: Problems) -> anyhow::Result<()> {
    if args.paths.is_empty() {
        add_events(&args.selection, &mut problems.items)?;
    }
    match args.output {
        Format::Json => terminal::json(&problems.json()),
        Format::Text => terminal::print(|out| problems.write(out)),
    }
}

fn show_all(args: &Args, mut listing: Listing) -> anyhow::Result<()> {
    if args.selection.is_single() {
        add_events(&args.selection, &mut listing.items)?;
    }
    match (args.output, &listing.items[..]) {
        (Format::Json, _) => terminal::json(&listing)?,
        (Format::Text, []) => {}
        (Format::Text, [root]) if args.selection.is_single() => {
            terminal::print(|out| tree::write(out, root, args.explain))?
        }
        (Format::Text, items) => terminal::print(|out| table::write(out, items, args.explain))?,
    }
    Ok(())
}

fn from_cluster(args: &Args, config: Config) -> anyhow::Result<Listing> {
    let now = args.now.map_or_else(clock, Now::time);
    // To say that nothing is unwell takes as close a look as to say that nothing is wrong.
    let survey =
        if args.problems { args.selection.survey_to_judge(&config)? } else { args.selection.survey(&config, true)? };
    let linter = Arc::new(Linter::new(config).with_kube_version(args.kube_version.unwrap_or(survey.version)));
    if survey.chosen.is_empty() && survey.errors.is_empty() {
        terminal::note(format_args!("no objects found in {}", survey.place));
    }
    let snapshot = &survey.snapshot;
    let mut items = Vec::new();
    let mut usage = Usage::default();
    for object in survey.chosen.iter().filter_map(|id| snapshot.get(*id)) {
        usage.add(Usage::of(&object, &linter.config.mappings));
        items.push(if args.selection.is_single() && !args.problems {
            Tree { snapshot, linter: &linter, usage: &mut usage, now, seen: HashSet::from([Id::of(object.header())]) }
                .item(&object, 0)
        } else {
            Item::among(&object, snapshot, &linter, Some(now))
        });
    }
    if args.problems {
        items.retain(|item| item.has_state);
    }
    usage.take_warnings(1).iter().for_each(terminal::note);
    Ok(Listing { items, errors: survey.errors })
}

fn from_files(args: &Args, config: Config) -> anyhow::Result<Listing> {
    let linter = Arc::new(Linter::new(config).with_kube_version(args.kube_version.unwrap_or_default()));
    let settings = Settings {
        linter,
        kube_version: args.kube_version,
        goal: Goal::States,
        now: args.now.map(Now::time),
        clock,
        is_complete: args.complete,
    };
    let (items, errors) = replay::assess(settings, args.paths.clone(), args.kind.kind.clone(), terminal::note)?;
    Ok(Listing { items, errors })
}

/// One object, with everything below it.
struct Tree<'a> {
    snapshot: &'a Snapshot,
    linter: &'a Linter,
    usage: &'a mut Usage,
    now: Time,
    seen: HashSet<Id>,
}

impl Tree<'_> {
    fn item(&mut self, object: &Object, depth: usize) -> Item {
        let (id, snapshot) = (Id::of(object.header()), self.snapshot);
        let mut below = if depth < DEEPEST { snapshot.sources(object.header(), Relation::TREE) } else { Vec::new() };
        // What is tied to it only by a label comes last, and only if it has not turned up under its owner by then.
        below.sort_by_key(|dependent| !snapshot.target_ids(dependent, Relation::OWNERS).contains(&id));
        let mut dependents = Vec::new();
        for dependent in &below {
            if self.seen.insert(Id::of(dependent.header())) {
                self.usage.add(Usage::of(dependent, &self.linter.config.mappings));
                dependents.push(self.item(dependent, depth + 1));
            }
        }
        let findings = self.linter.judge_stored(object, snapshot, Some(self.now)).unwrap_or_default().findings;
        Item { dependents, findings, ..Item::among(object, snapshot, self.linter, Some(self.now)) }
    }
}
