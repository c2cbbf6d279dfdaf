//! What to wait for, from the command line or from manifests.

use std::path::PathBuf;

use anyhow::{anyhow, bail, ensure};

use super::Args;
use crate::cluster::resource::{Resource, ResourceName};
use crate::commands::live::choice::Choices;
use crate::commands::live::{check_namespace, kinds};
use crate::files::records::{Record, RecordKind};
use crate::files::{self, InputError, Item};
use crate::model::object::Object;
use crate::output::terminal;
use crate::text::display::counted;

const NO_MANIFEST: &str = "is a review or an event, and not a manifest";

/// One object by its name, or a set of objects of one type.
#[derive(Clone, PartialEq)]
pub(super) struct Target {
    /// The type, as kubectl takes it.
    pub word: String,
    /// `None` is every namespace.
    pub namespace: Option<String>,
    pub name: Option<String>,
    pub labels: Option<String>,
}

pub(super) fn read(args: &Args, default_namespace: &str) -> anyhow::Result<Vec<Target>> {
    let namespace = args.namespace.as_deref().unwrap_or(default_namespace);
    let given = if args.paths.is_empty() { from_words(args, namespace)? } else { from_files(&args.paths, namespace)? };
    let mut targets = Vec::new();
    for target in given {
        target.namespace.as_deref().map_or(Ok(()), check_namespace)?;
        target.word.parse::<ResourceName>().map_err(|_| anyhow!("{:?} is not the name of a type", target.word))?;
        if !targets.contains(&target) {
            targets.push(target);
        }
    }
    Ok(targets)
}

fn from_words(args: &Args, namespace: &str) -> anyhow::Result<Vec<Target>> {
    let choices = Choices::parse(&args.words)?;
    ensure!(args.selector.as_deref() != Some(""), "the selector is empty");
    if choices.has_names() {
        ensure!(args.selector.is_none(), "give names or a selector, not both");
        ensure!(!args.all_namespaces, "a name needs its namespace; use -n in place of -A");
    }
    let target = |word: String, name: Option<&str>| Target {
        word,
        namespace: if args.all_namespaces { None } else { Some(namespace.to_owned()) },
        name: name.map(str::to_owned),
        labels: args.selector.clone(),
    };
    let mut targets = Vec::new();
    if choices.is_everything {
        targets.extend(Resource::workloads().map(|workload| target(workload.to_string(), None)));
    }
    for choice in &choices.typed {
        kinds::refuse_secrets(choice.word)?;
        targets.push(target(choice.word.to_owned(), choice.name));
    }
    Ok(targets)
}

fn from_files(paths: &[PathBuf], namespace: &str) -> anyhow::Result<Vec<Target>> {
    let (mut targets, mut errors, mut secrets) = (Vec::new(), Vec::new(), 0_usize);
    for item in files::read(paths.to_vec(), None, named_object) {
        match item {
            Item::Record(object) if object.kind() == "Secret" && object.header().group().is_empty() => secrets += 1,
            Item::Record(object) => targets.push(Target {
                word: format!("{}.{}", object.kind(), object.header().group()),
                namespace: Some(object.namespace().unwrap_or(namespace).to_owned()),
                name: Some(object.name().to_owned()),
                labels: None,
            }),
            Item::Audited(_, place) => errors.push(InputError::at(Some(place.source()), NO_MANIFEST)),
            Item::Error(error) => errors.push(error),
            Item::Note(note) => terminal::note(note),
            Item::File | Item::Dump | Item::Version(_) | Item::Holding | Item::Idle => {}
        }
    }
    if !errors.is_empty() {
        terminal::complain_of_all(&errors);
        bail!("waited for nothing, since the manifests could not all be read");
    }
    if secrets > 0 {
        terminal::note(format_args!("left out {}, which statuslint never reads", counted(secrets, "Secret")));
    }
    ensure!(!targets.is_empty(), "the input names no object to wait for");
    Ok(targets)
}

fn named_object(kind: RecordKind, record: &Record<'_>) -> Result<Object, InputError> {
    let refusal = |cause: &str| InputError::at(Some(record.place(&[]).source()), cause);
    if kind != RecordKind::Object {
        return Err(refusal(NO_MANIFEST));
    }
    let object = record.object()?;
    if object.header().meta.name.is_empty() {
        return Err(refusal("metadata.name: missing; for generated names, pipe in `kubectl create -o json`"));
    }
    Ok(object)
}
