//! The command line: flags in and an exit code out. There is one file for each command, and one for each set of flags
//! that several share.

mod catalogue;
mod certs;
mod daemon;
mod get;
mod options;
mod replay;
mod scan;
mod selection;
mod serve;
mod serving_certificate;
mod test_run;
mod timeline;
mod wait;
mod watch;

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::files;
use crate::lint::config::{Config, ConfigFile};
use crate::output::terminal::{self, Exit};

/// Notices when a Kubernetes workload's status contradicts itself or misleads.
#[derive(Parser)]
#[command(
    name = "statuslint",
    version,
    after_help = "Exit codes: 0 clean, 1 findings, 2 bad usage, unreadable input or an unreachable cluster.\n`wait` gives 1 for a failure and 3 for a timeout."
)]
struct Cli {
    /// The YAML config file: rules, modes, exemptions and mappings
    #[arg(long, global = true, value_name = "FILE", display_order = 100)]
    config: Option<PathBuf>,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Judge reviews, audit logs and objects from files, as the webhook would
    Replay(replay::Args),
    /// Show what kubectl prints beside what is true
    Get(get::Args),
    /// Judge a live cluster once, with read access only
    Scan(scan::Args),
    /// Block until objects are truly ready or done, or cannot become so
    Wait(wait::Args),
    /// Show the history of an object and its dependents: when, who, what changed, and what it meant
    Timeline(timeline::Args),
    /// Run the admission webhook and the audit backend
    Serve(Box<serve::Args>),
    /// Follow a cluster and report findings as Events and metrics, off the write path
    Watch(watch::Args),
    /// Write a CA and a serving certificate: ca.crt, tls.crt, tls.key
    Certs(certs::Args),
    /// List the rules
    Rules(catalogue::ListArgs),
    /// Describe one rule in full
    Explain(catalogue::ExplainArgs),
    /// Print the JSON Schema of the config file
    Schema,
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

/// Parses the arguments, runs the command and returns its exit code.
pub fn run() -> ExitCode {
    let is_plugin = std::env::args_os().next().is_some_and(|it| Path::new(&it).ends_with("kubectl-statuslint"));
    let command = Cli::command().bin_name(if is_plugin { "kubectl statuslint" } else { "statuslint" });
    let cli = Cli::from_arg_matches(&command.get_matches()).unwrap_or_else(|error| error.exit());
    let exit = dispatch(cli).unwrap_or_else(|error| {
        terminal::complain(format_args!("{error:#}"));
        Exit::Trouble
    });
    ExitCode::from(exit.code())
}

fn dispatch(cli: Cli) -> anyhow::Result<Exit> {
    let config = cli.config.as_deref().map(load_config).transpose()?.unwrap_or_default();
    match cli.command {
        Command::Replay(args) => replay::run(args, config),
        Command::Get(args) => get::run(&args, config),
        Command::Scan(args) => scan::run(&args, config),
        Command::Wait(args) => wait::run(&args, config),
        Command::Timeline(args) => timeline::run(&args, config),
        Command::Serve(args) => serve::run(*args, config, cli.config),
        Command::Watch(args) => watch::run(&args, config, cli.config),
        Command::Certs(args) => certs::run(&args),
        Command::Rules(args) => catalogue::list(&args, config),
        Command::Explain(args) => catalogue::explain(&args, config),
        Command::Schema => terminal::json(&schemars::schema_for!(ConfigFile)).map(|()| Exit::Clean),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "statuslint", &mut script);
            terminal::print_raw(|out| out.write_all(&script)).map(|()| Exit::Clean)
        }
    }
}

fn load_config(path: &Path) -> anyhow::Result<Config> {
    parse_config(path.display(), &files::config::read(path)?)
}

/// Warnings go to stderr.
fn parse_config(origin: impl Display, text: &str) -> anyhow::Result<Config> {
    let config = files::config::parse(&origin, text)?;
    for warning in config.warnings() {
        terminal::warn(format_args!("{origin}:{}: {}", warning.line, warning.message));
    }
    Ok(config)
}
