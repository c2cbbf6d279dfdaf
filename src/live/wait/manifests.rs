//! What to wait for, from manifests.

use std::path::PathBuf;

use anyhow::{anyhow, bail, ensure};

use crate::cluster::cache::Filter;
use crate::cluster::selection::{Request, Target};
use crate::files::records::{Record, RecordKind};
use crate::files::{self, InputError, Item};
use crate::model::TypeMeta;
use crate::model::object::Object;
use crate::output::terminal;
use crate::text::display::counted;
use crate::text::yaml::{self, Keys};

const NO_MANIFEST: &str = "is a review or an event, and not a manifest";

/// The objects that some manifests name.
#[derive(Default)]
pub(crate) struct Manifests {
    pub request: Request,
    secrets: usize,
}

impl From<Request> for Manifests {
    fn from(request: Request) -> Self {
        Self { request, secrets: 0 }
    }
}

impl Manifests {
    /// `namespace` is that of the objects which name none.
    pub fn read(paths: &[PathBuf], namespace: &str) -> anyhow::Result<Self> {
        let (mut manifests, mut errors) = (Self::default(), Vec::new());
        for item in files::read(paths.to_vec(), None, named_object) {
            match item {
                Item::Record(object) => manifests.add(&object, namespace)?,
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
        ensure!(!manifests.request.targets.is_empty(), "the input names no object to wait for");
        Ok(manifests)
    }

    /// From YAML that the API server has accepted, and that must not be written to a file, since it may hold Secrets.
    pub(super) fn of_texts(texts: &[&str], namespace: &str) -> anyhow::Result<Self> {
        let mut manifests = Self::default();
        for (lines_before, text) in texts.iter().flat_map(|text| yaml::split(text)) {
            let converted = yaml::convert(text, lines_before, Keys::LastCounts);
            let Some(document) = converted.map_err(|error| anyhow!("line {}: {}", error.line, error.cause))? else {
                continue;
            };
            let whole: serde_json::Value = serde_json::from_str(&document.json)?;
            for entry in whole["items"].as_array().map_or(std::slice::from_ref(&whole), Vec::as_slice) {
                let identity = serde_json::json!({"apiVersion": entry["apiVersion"], "kind": entry["kind"], "metadata": entry["metadata"]});
                let object = Object::decode(&identity.to_string(), &TypeMeta::default());
                let object = object.map_err(|error| anyhow!("line {}: {error}", document.line))?;
                // The name that the API server gave to one with a `generateName` is recorded nowhere.
                if !object.header().meta.name.is_empty() {
                    manifests.add(&object, namespace)?;
                }
            }
        }
        Ok(manifests)
    }

    fn add(&mut self, object: &Object, namespace: &str) -> anyhow::Result<()> {
        let header = object.header();
        if object.kind() == "Secret" && header.group().is_empty() {
            self.secrets += 1;
            return Ok(());
        }
        let word = format!("{}.{}", object.kind(), header.group());
        let target =
            Target::new(&word, object.namespace().or(Some(namespace)), Filter::Name(object.name().to_owned()))?;
        if header.meta.annotations.skips_wait {
            self.request.annotated.push(target.clone());
        }
        self.request.add(target);
        Ok(())
    }

    /// The note on the Secrets among them, if there are any.
    pub fn note(&self) -> Option<String> {
        (self.secrets > 0)
            .then(|| format!("left out {}, which statuslint never reads", counted(self.secrets, "Secret")))
    }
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
