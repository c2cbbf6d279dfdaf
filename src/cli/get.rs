//! `statuslint get`.

use std::io::{self, Write};
use std::path::PathBuf;

use serde::Serialize;

use super::Exit;
use super::options::Format;
use super::output::{self, Cell, GREEN, PLAIN, RED, YELLOW, cell};
use crate::config::Config;
use crate::derive::Derived;
use crate::derive::pod::shown::{Shown, shown};
use crate::engine::Linter;
use crate::finding::Subject;
use crate::model::TypeMeta;
use crate::model::object::Object;
use crate::replay::records::{self, InputError, Record, RecordKind};
use crate::state::State;
use crate::syntax::json::{self, FieldError};
use crate::syntax::path::FieldPath;
use crate::version::KubeVersion;

#[derive(clap::Args)]
#[command(after_help = "For a live cluster: kubectl get pods -o json | statuslint get -f -")]
pub(super) struct Args {
    /// Files or folders of objects, Lists or reviews, as JSON, JSON Lines or YAML; `-` for stdin
    #[arg(short = 'f', long = "filename", required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// How to print the results
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Format,
    /// The Kubernetes version whose rows to show, such as 1.34 [default: the newest known]
    #[arg(long, value_name = "VERSION")]
    kube_version: Option<KubeVersion>,
}

#[derive(Serialize)]
struct Item {
    #[serde(flatten)]
    subject: Subject,
    #[serde(flatten)]
    derived: Derived,
    #[serde(skip_serializing_if = "Option::is_none")]
    shown: Option<Shown>,
}

#[derive(Default, Serialize)]
struct Listing {
    items: Vec<Item>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    errors: Vec<InputError>,
}

pub(super) fn run(args: &Args, config: Config) -> anyhow::Result<Exit> {
    let linter = Linter::new(config);
    let mut listing = Listing::default();
    records::read(&args.paths, &mut |record| match record
        .and_then(|it| object_in(&it).map_err(|error| it.error(&error)))
    {
        Ok(object) => listing.items.extend(object.map(|object| Item {
            subject: Subject::of(&object),
            derived: linter.derive(&object),
            shown: shown(&object, args.kube_version.unwrap_or_default()),
        })),
        Err(error) => listing.errors.push(error),
    });

    output::complain_of(&listing.errors);
    match args.output {
        Format::Json => output::json(&listing)?,
        Format::Text if listing.items.is_empty() => output::note("no objects to show"),
        Format::Text => output::print(|out| write_table(out, &listing.items))?,
    }
    Ok(if listing.errors.is_empty() { Exit::Clean } else { Exit::Trouble })
}

/// The record itself, or the newest object that a review or audit event holds.
fn object_in(record: &Record<'_>) -> Result<Option<Object>, FieldError> {
    let places: &[&str] = match &record.kind {
        RecordKind::Object(implied) => return Object::decode(&record.json, implied).map(Some),
        RecordKind::Review => &["request.object", "request.oldObject"],
        RecordKind::AuditEvent => &["responseObject"],
    };
    for place in places.iter().filter_map(|place| place.parse::<FieldPath>().ok()) {
        if let Some(text) = json::find(&record.json, &place).filter(|text| *text != "null") {
            let inside = |error: FieldError| FieldError { path: FieldPath([place.0, error.path.0].concat()), ..error };
            return Object::decode(text, &TypeMeta::default()).map(Some).map_err(inside);
        }
    }
    Ok(None)
}

fn write_table(out: &mut dyn Write, items: &[Item]) -> io::Result<()> {
    let rows = items.iter().flat_map(|item| [object_row(item)].into_iter().chain(container_rows(&item.derived)));
    output::table(out, &["OBJECT", "READY", "SHOWN", "RESTARTS", "STATE", "STATUS", "WHY"], rows.collect())
}

fn object_row(Item { subject, derived, shown }: &Item) -> Vec<Cell> {
    let columns = match (shown, &derived.replicas) {
        (Some(shown), _) => [shown.ready.clone(), shown.status.clone(), shown.restarts.to_string()],
        (None, Some(replicas)) => [format!("{}/{}", replicas.ready, replicas.desired), "-".to_owned(), "-".to_owned()],
        (None, None) => ["-", "-", "-"].map(str::to_owned),
    };
    let style = match derived.state {
        State::Ready | State::Succeeded => GREEN,
        State::Failed => RED,
        State::NotReady | State::Unknown => YELLOW,
        State::Progressing | State::Suspended | State::Terminating => PLAIN,
    };
    let verdict = [cell(derived.state, style), cell(&derived.status, style), cell(&derived.message, PLAIN)];
    [cell(subject, PLAIN)].into_iter().chain(columns.map(|text| cell(text, PLAIN))).chain(verdict).collect()
}

/// The containers of a pod in trouble, where one row does not tell the whole story.
fn container_rows(derived: &Derived) -> impl Iterator<Item = Vec<Cell>> {
    let is_worth_it =
        derived.containers.len() > 1 && matches!(derived.state, State::NotReady | State::Failed | State::Unknown);
    derived.containers.iter().filter(move |_| is_worth_it).map(|it| {
        let name = format!("  {} {}", format!("{:?}", it.role).to_lowercase(), it.name);
        [&name, "", "", &it.restarts.to_string(), "", &it.status, &it.message].map(|text| cell(text, PLAIN)).into()
    })
}
