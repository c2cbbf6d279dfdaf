//! What to wait for, from manifests.

use std::path::PathBuf;

use anyhow::{bail, ensure};

use crate::cluster::cache::Filter;
use crate::cluster::selection::{Request, Target};
use crate::files::records::{Record, RecordKind};
use crate::files::{self, InputError, Item};
use crate::model::object::Object;
use crate::output::terminal;
use crate::text::display::counted;

const NO_MANIFEST: &str = "is a review or an event, and not a manifest";

/// The objects that `paths` name. `namespace` is that of those which name none.
pub(crate) fn read(paths: &[PathBuf], namespace: &str) -> anyhow::Result<Request> {
    let (mut request, mut errors, mut secrets) = (Request::default(), Vec::new(), 0_usize);
    for item in files::read(paths.to_vec(), None, named_object) {
        match item {
            Item::Record(object) if object.kind() == "Secret" && object.header().group().is_empty() => secrets += 1,
            Item::Record(object) => {
                let word = format!("{}.{}", object.kind(), object.header().group());
                let name = Filter::Name(object.name().to_owned());
                request.add(Target::new(&word, object.namespace().or(Some(namespace)), name)?);
            }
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
    ensure!(!request.targets.is_empty(), "the input names no object to wait for");
    Ok(request)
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
