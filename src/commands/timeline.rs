//! `statuslint timeline`.

use std::path::PathBuf;

use super::options::{ClusterArgs, Format, Judging};
use crate::cluster::cache::Filter;
use crate::cluster::{self, selection};
use crate::lint::config::Config;
use crate::live::follow;
use crate::monitor::timeline::Timelines;
use crate::output::terminal::{self, Exit};
use crate::output::timeline::{self, Detail};
use crate::replay::{self, Goal, Target};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The object, such as deploy/web or rayservices.ray.io/infer
    #[arg(value_name = "TYPE/NAME")]
    target: Target,
    /// Audit logs, watch streams or AdmissionReviews: files or folders as for `replay`; `-` for stdin
    #[arg(short = 'f', long = "filename", value_name = "PATH", required_unless_present = "follow")]
    #[arg(conflicts_with_all = ["follow", "ClusterArgs"])]
    paths: Vec<PathBuf>,
    /// Watch a live cluster from now until Ctrl-C, with read access only
    #[arg(long, conflicts_with = "now")]
    follow: bool,
    /// The namespace [default: with -f, the only one that has such an object; else that of the context]
    #[arg(short, long, value_name = "NAME")]
    namespace: Option<String>,
    /// Show every write to every dependent, and every field, in place of a summary
    #[arg(long)]
    all: bool,
    /// How to print the results
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Format,
    #[command(flatten)]
    judging: Judging,
    #[command(flatten)]
    cluster: ClusterArgs,
}

impl Args {
    fn detail(&self) -> Detail {
        if self.all { Detail::All } else { Detail::Summary }
    }
}

pub(super) fn run(args: &Args, config: Config) -> anyhow::Result<Exit> {
    if args.follow {
        let access = args.cluster.configure()?;
        let namespace = args.namespace.as_deref().unwrap_or(&access.default_namespace);
        let target =
            selection::Target::new(&args.target.word, Some(namespace), Filter::Name(args.target.name.clone()))?;
        let detail = matches!(args.output, Format::Text).then(|| args.detail());
        cluster::block_on(follow::run(&access, target, |version| args.judging.linter_for(config, version), detail))?;
        return Ok(Exit::Clean);
    }
    let settings = args.judging.replay_settings(args.judging.linter(config), Goal::Timelines, false);
    let target = args.target.clone();
    let namespace = args.namespace.clone();
    let focused = Timelines::focused_on(move |object| target.matches(namespace.as_deref(), object));
    let (timelines, errors) = replay::record(settings, args.paths.clone(), focused, terminal::note)?;
    terminal::complain_of_all(&errors);
    let timeline = args.target.find(args.namespace.as_deref(), &timelines)?;
    match args.output {
        Format::Json => terminal::json(&timeline)?,
        Format::Text => terminal::print(|out| timeline::write(out, &timeline, args.detail()))?,
    }
    Ok(if errors.is_empty() { Exit::Clean } else { Exit::Trouble })
}
