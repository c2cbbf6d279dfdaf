//! The part of reading a record that needs no other record, and so runs on any core.

use std::time::SystemTime;

use super::results::{Notice, Origin};
use super::saved::Saved;
use super::settings::{Goal, Settings};
use crate::files::records::{Record, RecordKind, Watched};
use crate::files::{InputError, Place};
use crate::lint::finding::Report;
use crate::mapping::Usage;
use crate::model::header::Header;
use crate::model::object::Object;
use crate::model::time::Time;
use crate::protocol::admission::{Attempt, Form, Outcome, Reviewer, Version};
use crate::snapshot::Id;

/// A record, read as the goal needs it.
pub(super) enum Decoded {
    Reviewed(Reviewed),
    Saved(Box<Saved>),
    /// A watch event, with the time that it is taken to have come at.
    Watched(Watched, Box<Object>, Place, Option<Time>),
    /// For a timeline: an object from a dump, or from `kubectl get --watch` without events.
    Seen(Box<Object>, Place),
    /// For a timeline: the versions that a review shows.
    Attempted(Vec<Version>),
}

/// The result of one review. Its request may yet be refused, so it is judged alone, as the webhook judges it.
#[derive(Default)]
pub(super) struct Reviewed {
    pub notices: Vec<Notice>,
    /// The object, if there was something to judge.
    pub judged: Option<Id>,
    /// Its header, if groups were asked for.
    pub header: Option<Box<Header>>,
    pub is_unreadable: bool,
    pub newest: Option<Time>,
    pub mapping_usage: Usage,
}

impl Decoded {
    pub fn of(kind: RecordKind, record: &Record<'_>, settings: &Settings) -> Result<Self, InputError> {
        let located = |error| record.error(&error);
        Ok(match (kind, settings.goal) {
            (RecordKind::Review(form), Goal::Findings | Goal::Responses) => {
                Self::Reviewed(review(record, form, settings)?)
            }
            (RecordKind::Review(form), goal) => match Attempt::read(record.json, form).map_err(located)? {
                Some(attempt) if goal == Goal::Timelines => Self::Attempted(attempt.versions().map_err(located)?),
                Some(attempt) if let Some(object) = attempt.newest_object().map_err(located)? => {
                    Self::Saved(Box::new(Saved { is_version: true, ..Saved::new(object, record, settings) }))
                }
                _ => Self::Reviewed(Reviewed::default()),
            },
            (RecordKind::Object, Goal::Timelines) => Self::Seen(Box::new(record.object()?), record.place(&[])),
            (RecordKind::Object, _) => Self::Saved(Box::new(Saved::new(record.object()?, record, settings))),
            (RecordKind::WatchEvent(event), goal) => {
                let object = record.object()?;
                let is_live = record.is_from_stdin() && settings.now.is_none() && goal != Goal::Timelines;
                let time = if is_live { Some(SystemTime::now().into()) } else { object.newest_timestamp() };
                Self::Watched(event, Box::new(object), record.place(&[]), time)
            }
        })
    }
}

fn review(record: &Record<'_>, form: Form, settings: &Settings) -> Result<Reviewed, InputError> {
    let reviewer = Reviewer { linter: &settings.linter, now: settings.now, watcher: None };
    let verdict = reviewer.review(record.json, form).map_err(|error| record.error(&error))?;
    let mut reviewed = Reviewed::default();
    if settings.goal == Goal::Responses {
        reviewed.notices.push(Notice::Response(verdict.response()));
    }
    match verdict.outcome {
        Outcome::Judged(judgement) => {
            reviewed.judged = Some(Id::of(judgement.object.header()));
            reviewed.header = (!settings.groups.is_empty()).then(|| Box::new(judgement.object.header().clone()));
            reviewed.mapping_usage = Usage::of(&judgement.object, &settings.linter.config.mappings);
            reviewed.newest = judgement.newest;
            if judgement.report != Report::default() {
                let (key, origin) =
                    if judgement.is_write { ("object", Origin::Write) } else { ("oldObject", Origin::Edit) };
                let place = if form == Form::Whole { record.place(&["request", key]) } else { record.place(&[key]) };
                reviewed.notices.extend(Notice::of(judgement.report, origin, Some(&place)));
            }
        }
        Outcome::Unreadable(error) => {
            reviewed.notices.push(Notice::Error(record.error(&error)));
            reviewed.is_unreadable = true;
        }
        _ => {}
    }
    Ok(reviewed)
}
