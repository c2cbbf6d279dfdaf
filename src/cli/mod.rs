//! The command line: one file for each command.

mod catalogue;
mod certs;
mod findings_text;
mod get;
mod options;
mod output;
mod replay;
mod serve;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::anyhow;
use clap::{Parser, Subcommand};

use crate::config::{Config, ConfigFile};
use crate::replay::records::read_text;

/// Notices when a Kubernetes workload's status contradicts itself or misleads.
#[derive(Parser)]
#[command(
    name = "statuslint",
    version,
    after_help = "Exit codes: 0 clean, 1 findings, 2 bad usage or unreadable input."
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
    /// Run the admission webhook
    Serve(serve::Args),
    /// Write a CA and a serving certificate: ca.crt, tls.crt, tls.key
    Certs(certs::Args),
    /// List the rules
    Rules(catalogue::ListArgs),
    /// Describe one rule in full
    Explain(catalogue::ExplainArgs),
    /// Print the JSON Schema of the config file
    Schema,
}

#[derive(Clone, Copy)]
enum Exit {
    Clean = 0,
    Findings = 1,
    Trouble = 2,
}

/// Parses the arguments, runs the command and returns its exit code.
pub fn run() -> ExitCode {
    let exit = dispatch(Cli::parse()).unwrap_or_else(|error| {
        output::complain(format_args!("{error:#}"));
        Exit::Trouble
    });
    ExitCode::from(exit as u8)
}

fn dispatch(cli: Cli) -> anyhow::Result<Exit> {
    let config = cli.config.as_deref().map(load_config).transpose()?.unwrap_or_default();
    match cli.command {
        Command::Replay(args) => replay::run(&args, config),
        Command::Get(args) => get::run(&args, config),
        Command::Serve(args) => serve::run(args, config),
        Command::Certs(args) => certs::run(&args),
        Command::Rules(args) => catalogue::list(&args, config),
        Command::Explain(args) => catalogue::explain(&args, config),
        Command::Schema => output::json(&schemars::schema_for!(ConfigFile)).map(|()| Exit::Clean),
    }
}

fn load_config(path: &Path) -> anyhow::Result<Config> {
    let text = read_text(path).map_err(|cause| anyhow!("{}: {cause}", path.display()))?;
    Config::from_yaml(&text).map_err(|error| anyhow!("{}:{}: {}", path.display(), error.line, error.message))
}
