//! The one way from files to the monitor, for `replay`, `get -f` and `timeline -f`. A scan tells its results
//! in the same form.

mod decoded;
mod listed;
mod reader;
mod recordings;
pub(crate) mod results;
mod saved;
mod settings;
mod target;

use std::collections::HashMap;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

pub(crate) use self::listed::judge_listed;
use self::reader::Reader;
use self::results::{Listener, Notice, Summary};
pub(crate) use self::settings::{Goal, Settings};
pub(crate) use self::target::Target;
use crate::derive::events::Topic;
use crate::files::InputError;
use crate::model::TypeMeta;
use crate::model::event::Event;
use crate::monitor::listing::Item;
use crate::monitor::timeline::Timelines;
use crate::snapshot::Id;
use crate::text::display::counted;

/// Tells `listener` what there is to tell, in input order and as early as that allows. Fails when `listener` does.
/// `kind` is that of objects which name none.
pub(crate) fn read(
    settings: Settings,
    paths: Vec<PathBuf>,
    kind: Option<TypeMeta>,
    listener: &mut Listener<'_>,
) -> io::Result<Summary> {
    let settings = Arc::new(settings);
    let mut listener = |notice| match &notice {
        Notice::Finding(located) if !settings.includes(located.finding.object.group_kind().group) => Ok(()),
        _ => listener(notice),
    };
    let mut reader = Reader::new(&settings, &mut listener);
    reader.read(paths, kind)?;
    Ok(reader.summary)
}

/// For [`Goal::States`]: the objects that have a state, explained by the Events among them, and what could not be read.
pub(crate) fn assess(
    settings: Settings,
    paths: Vec<PathBuf>,
    kind: Option<TypeMeta>,
    note: impl Fn(String),
) -> io::Result<(Vec<Item>, Vec<InputError>)> {
    let mut items = Vec::new();
    let mut errors = Vec::new();
    let mut without_status = 0;
    let mut events: HashMap<Id, Vec<Event>> = HashMap::new();
    let summary = read(settings, paths, kind, &mut |notice| {
        match notice {
            Notice::Assessed(item) if item.has_state => items.push(*item),
            Notice::Assessed(_) => without_status += 1,
            Notice::Event(event) if Topic::is_of_use(&event) => {
                events.entry(Id::of_subject(&event.regarding)).or_default().push(*event)
            }
            Notice::Error(error) => errors.push(error),
            Notice::Note(text) => note(text),
            _ => {}
        }
        Ok(())
    })?;
    for item in &mut items {
        item.explain(&|question| question.answer(events.get(&Id::of_subject(&question.object))?));
    }
    without_status += summary.without_status;
    if items.is_empty() && errors.is_empty() {
        let message = "the input holds no workload with a status; try `kubectl get pods -o json | statuslint get -f -`";
        errors.push(InputError::at(None, message));
    } else if without_status > 0 {
        note(format!("left out {} without a status", counted(without_status, "object")));
    }
    Ok((items, errors))
}

/// For [`Goal::Timelines`]: `timelines` with all that the input shows, and what could not be read.
pub(crate) fn record(
    settings: Settings,
    paths: Vec<PathBuf>,
    timelines: Timelines,
    note: impl Fn(String),
) -> io::Result<(Timelines, Vec<InputError>)> {
    let settings = Arc::new(settings);
    let mut errors = Vec::new();
    let mut listener = |notice| {
        match notice {
            Notice::Error(error) => errors.push(error),
            Notice::Note(text) => note(text),
            _ => {}
        }
        Ok(())
    };
    let mut reader = Reader::new(&settings, &mut listener);
    reader.recordings.keep_timelines(timelines);
    reader.read(paths, None)?;
    Ok((reader.recordings.take_timelines(), errors))
}
