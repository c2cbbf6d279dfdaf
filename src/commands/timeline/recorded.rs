//! Timelines from files. Whatever they hold is played as one recording.

use std::sync::Arc;

use super::Args;
use crate::commands::input::{Goal, Recordings, Settings};
use crate::commands::options::clock;
use crate::files::records::{Record, RecordKind, Watched};
use crate::files::{self, InputError, Item, Place};
use crate::lint::config::Config;
use crate::model::object::Object;
use crate::model::packed::Packed;
use crate::model::{TypeMeta, views};
use crate::monitor::EventKind;
use crate::monitor::timeline::Timelines;
use crate::output::results::Summary;
use crate::output::terminal;
use crate::protocol::admission::Form;
use crate::protocol::audit::Skip;
use crate::text::display::counted;
use crate::text::json;
use crate::text::path::FieldPath;

enum Played {
    Watched(Watched, Box<Object>, Place),
    /// From a dump, or from `kubectl get --watch` without events.
    Saved(Box<Object>, Place),
    Reviewed(Box<Review>),
}

struct Review {
    request: Request,
    old: Option<Object>,
    new: Option<Object>,
}

views! {
    struct Request {
        operation: String,
        sub_resource: String,
        dry_run: bool,
        user_info: UserInfo,
    }

    struct UserInfo {
        username: Option<String>,
    }
}

pub(super) fn read(args: &Args, config: Config) -> (Timelines, Vec<InputError>) {
    let linter = Arc::new(args.judging.linter(config));
    let settings = Settings {
        linter,
        kube_version: args.judging.kube_version,
        goal: Goal::States,
        now: args.judging.time(),
        clock,
        is_complete: false,
    };
    let (target, namespace) = (args.target.clone(), args.namespace.clone());
    let mut recordings = Recordings::new(&settings);
    recordings.keep_timelines(Timelines::focused_on(move |object| target.matches(namespace.as_deref(), object)));

    let (mut errors, mut summary, mut has_reviews) = (Vec::new(), Summary::default(), false);
    // A dump that was named after a log shows how that ended, so it waits while the log's events are held back.
    let mut is_log_held = false;
    let mut after_log = Vec::new();
    for item in files::read(args.paths.clone(), None, decode) {
        match item {
            Item::Audited(event, place) => recordings.audit_event(event, place, &mut summary),
            Item::Holding => is_log_held = true,
            Item::Record(Played::Saved(object, place)) if is_log_held => after_log.push((Packed::of(&object), place)),
            Item::Record(played) => {
                has_reviews |= matches!(played, Played::Reviewed(_));
                play(played, &mut recordings, &mut summary);
            }
            Item::Error(error) => errors.push(error),
            Item::Note(note) => terminal::note(note),
            _ => {}
        }
    }
    for (object, place) in after_log {
        play(Played::Saved(Box::new(object.unpack()), place), &mut recordings, &mut summary);
    }
    recordings.release(true, &mut summary);
    recordings.conclude(settings.now);

    if let Some(note) = recordings.restart_note() {
        terminal::note(note);
    }
    if has_reviews {
        terminal::note("reviews are attempts: some may have been refused, and their times are the objects' own");
    }
    if let Some(&count) = summary.skipped_events.get(Skip::Level.as_str()) {
        let writes = counted(count, "status write");
        terminal::note(format_args!("cannot show {writes} logged without a responseObject; {}", Skip::LEVEL_ADVICE));
    }
    (recordings.take_timelines(), errors)
}

fn decode(kind: RecordKind, record: &Record<'_>) -> Result<Played, InputError> {
    let place = record.place(&[]);
    Ok(match kind {
        RecordKind::WatchEvent(event) => Played::Watched(event, Box::new(record.object()?), place),
        RecordKind::Object => Played::Saved(Box::new(record.object()?), place),
        RecordKind::Review(form) => {
            Played::Reviewed(Box::new(read_review(record.json, form).map_err(|error| record.error(&error))?))
        }
    })
}

fn read_review(text: &str, form: Form) -> Result<Review, json::FieldError> {
    let (request, prefix) = match form {
        Form::Whole => (json::find(text, &FieldPath::key("request")).unwrap_or(text), Some("request")),
        _ => (text, None),
    };
    let locate = |error: json::FieldError| match prefix {
        Some(key) => error.under(key),
        None => error,
    };
    let object = |key: &str| match json::find(request, &FieldPath::key(key)) {
        None | Some("null") => Ok(None),
        Some(text) => Object::decode(text, &TypeMeta::default()).map(Some).map_err(|error| locate(error.under(key))),
    };
    Ok(Review { request: json::decode(request).map_err(locate)?, old: object("oldObject")?, new: object("object")? })
}

fn play(played: Played, recordings: &mut Recordings<'_>, summary: &mut Summary) {
    recordings.release(true, summary);
    match played {
        Played::Watched(event, object, place) => {
            let time = object.newest_timestamp();
            recordings.watch_event(event, *object, place, time, summary);
        }
        Played::Saved(object, place) => {
            let event = if recordings.holds(&object) { Watched::Modified } else { Watched::Added };
            let time = object.newest_timestamp();
            recordings.watch_event(event, *object, place, time, summary);
        }
        Played::Reviewed(review) => play_review(*review, recordings),
    }
}

fn play_review(Review { request, old, new }: Review, recordings: &mut Recordings<'_>) {
    if request.dry_run {
        return;
    }
    let user = request.user_info.username;
    let event_kind = match (request.operation.as_str(), request.sub_resource.as_str()) {
        ("CREATE", _) => EventKind::Created,
        (_, "status") => EventKind::StatusWritten,
        _ => EventKind::Changed,
    };
    match (old, new) {
        // A pod lingers after its delete, until its kubelet deletes it again.
        (Some(old), None) if is_last_delete(&old) => recordings.attempt(old, EventKind::Deleted, user),
        (old, new) => {
            // What was stored shows the writes that no webhook heard of, and undoes those that were refused.
            if let Some(old) = old {
                recordings.attempt(old, EventKind::Listed, None);
            }
            if let Some(new) = new {
                recordings.attempt(new, event_kind, user);
            }
        }
    }
}

fn is_last_delete(object: &Object) -> bool {
    let header = object.header();
    header.meta.finalizers.is_empty() && (object.kind() != "Pod" || header.is_deleting())
}
