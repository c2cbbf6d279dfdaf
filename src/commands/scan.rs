//! `statuslint scan`.

use std::path::PathBuf;

use anyhow::ensure;
use k8s_openapi::api::core::v1::Namespace;
use kube::Api;

use super::installed_config::{self, Location};
use super::live::{Selection, Survey};
use super::options::{Gate, Judging, clock};
use crate::cluster::{self, timely};
use crate::lint::config::Config;
use crate::lint::summary::{Extent, RunSummary};
use crate::model::object::Object;
use crate::output::report;
use crate::output::terminal::{self, Exit};
use crate::replay;
use crate::replay::results::Notice;

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// For people
    Text,
    /// Findings and a summary
    Json,
    /// JUnit XML, for a CI server
    Junit,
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
    };
    let on_error = |error: &anyhow::Error| report::print_failure(format, error);
    let mut options = args.gate.options(format).inspect_err(on_error)?;
    let config = choose_config(args, config).inspect_err(on_error)?;
    // The lists are of different moments. As of the first, whatever happened between them is too young to count.
    let now = args.judging.time().unwrap_or_else(clock);
    let survey = survey(&args.selection, &config, &mut options.run).inspect_err(on_error)?;
    options.run.expired.extend(config.expired_exemptions(Some(now)));

    let linter = args.judging.linter(config).with_kube_version(args.judging.kube_version.unwrap_or(survey.version));
    let linter = linter.with_trace(options.run.trace_options());
    let (exit, _) = report::print(options, |listener| {
        survey.errors.into_iter().map(Notice::Error).try_for_each(&mut *listener)?;
        replay::judge_listed(&linter, &survey.snapshot, &survey.chosen, now, listener)
    })?;
    Ok(exit)
}

fn choose_config(args: &Args, given: Config) -> anyhow::Result<Config> {
    let Some(location) = &args.installed_config else { return Ok(given) };
    ensure!(args.config.is_none(), "give --config or --installed-config, not both");
    installed_config::fetch(&args.selection.cluster.configure()?, location)
}

fn survey(selection: &Selection, config: &Config, run: &mut RunSummary) -> anyhow::Result<Survey> {
    let mut survey = selection.survey_to_judge(config)?;
    let access = selection.cluster.configure()?;
    let scope = selection.scope(&access.default_namespace)?;
    // A scan of every namespace has listed them.
    if let Some(name) = scope.namespace
        && config.reads_namespace_labels()
    {
        match cluster::runtime().block_on(get_namespace(&access, name)) {
            Ok(namespace) => survey.snapshot.insert(&namespace),
            Err(error) => terminal::warn(format_args!(
                "cannot get namespace {name}, so no exemption by namespaceLabels applies: {error}"
            )),
        }
    }
    let extent = if selection.words.is_empty() && scope.labels.is_none() {
        scope.namespace.map_or(Extent::Cluster, Extent::Namespace)
    } else {
        Extent::Selection
    };
    run.note_extent(&survey.snapshot, &survey.chosen, extent);
    Ok(survey)
}

/// By a get rather than a list, which a Role in that namespace can allow.
async fn get_namespace(access: &cluster::Config, name: &str) -> anyhow::Result<Object> {
    let namespace = timely(Api::<Namespace>::all(cluster::connect(access)?).get(name)).await?;
    Ok(Object::from_resource(&namespace)?)
}
