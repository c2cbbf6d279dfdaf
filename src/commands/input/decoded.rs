//! The part of reading a record that needs no other record, and so runs on any core.

use super::moments::Saved;
use super::settings::{Goal, Settings};
use crate::files::records::{Record, RecordKind, Watched};
use crate::files::{InputError, Place};
use crate::lint::finding::Report;
use crate::model::TypeMeta;
use crate::model::object::Object;
use crate::model::time::Time;
use crate::output::results::{Notice, Origin};
use crate::protocol::admission::{Form, Outcome, Reviewer};
use crate::snapshot::Id;
use crate::text::json::{self, FieldError};
use crate::text::path::FieldPath;

pub(super) enum Decoded {
    Reviewed(Reviewed),
    Saved(Box<Saved>),
    Watched { event: Watched, object: Box<Object>, place: Place, time: Option<Time> },
}

/// A review is an attempt that may yet be refused, so it is judged alone, as the webhook judges it.
#[derive(Default)]
pub(super) struct Reviewed {
    pub notices: Vec<Notice>,
    /// The object, if there was something to judge.
    pub judged: Option<Id>,
    pub is_unreadable: bool,
    pub newest: Option<Time>,
}

impl Decoded {
    pub fn of(kind: RecordKind, record: &Record<'_>, settings: &Settings) -> Result<Self, InputError> {
        let watched = |event, object: Object| {
            let time = if record.is_from_stdin() && settings.now.is_none() {
                Some((settings.clock)())
            } else {
                object.newest_timestamp()
            };
            Self::Watched { event, object: Box::new(object), place: record.place(&[]), time }
        };
        Ok(match kind {
            RecordKind::Review(form) if settings.goal == Goal::States => match reviewed_object(record, form)? {
                Some(object) => {
                    Self::Saved(Box::new(Saved { is_version: true, ..Saved::new(object, record, settings) }))
                }
                None => Self::Reviewed(Reviewed::default()),
            },
            RecordKind::Review(form) => Self::Reviewed(review(record, form, settings)?),
            RecordKind::Object => Self::Saved(Box::new(Saved::new(record.object()?, record, settings))),
            RecordKind::WatchEvent(event) => watched(event, record.object()?),
        })
    }
}

fn review(record: &Record<'_>, form: Form, settings: &Settings) -> Result<Reviewed, InputError> {
    let reviewer = Reviewer { linter: &settings.linter, now: settings.now, open: None };
    let verdict = reviewer.review(record.json, form).map_err(|error| record.error(&error))?;
    let mut reviewed = Reviewed::default();
    if settings.goal == Goal::Responses {
        reviewed.notices.push(Notice::Response(verdict.response()));
    }
    match verdict.outcome {
        Outcome::Judged(judgement) => {
            (reviewed.judged, reviewed.newest) = (Some(judgement.object), judgement.newest);
            if judgement.report != Report::default() {
                let (key, origin) =
                    if judgement.is_write { ("object", Origin::Write) } else { ("oldObject", Origin::Edit) };
                let place = if form == Form::Whole { record.place(&["request", key]) } else { record.place(&[key]) };
                reviewed.notices.extend(Notice::of(judgement.report, origin, Some(&place)));
            }
        }
        Outcome::Unreadable(error) if !record.is_valid_json => return Err(record.error(&error)),
        Outcome::Unreadable(error) => {
            reviewed.notices.push(Notice::Error(record.error(&error)));
            reviewed.is_unreadable = true;
        }
        _ => {}
    }
    Ok(reviewed)
}

/// The newest object that a review holds.
fn reviewed_object(record: &Record<'_>, form: Form) -> Result<Option<Object>, InputError> {
    if !record.is_valid_json {
        json::decode::<serde::de::IgnoredAny>(record.json).map_err(|error| record.error(&error))?;
    }
    for key in ["object", "oldObject"] {
        let place = if form == Form::Whole { FieldPath::key(key).under("request") } else { FieldPath::key(key) };
        if let Some(text) = json::find(record.json, &place).filter(|text| *text != "null") {
            let inside = |error: FieldError| FieldError { path: FieldPath([place.0, error.path.0].concat()), ..error };
            return Object::decode(text, &TypeMeta::default()).map(Some).map_err(|error| record.error(&inside(error)));
        }
    }
    Ok(None)
}
