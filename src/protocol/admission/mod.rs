//! An AdmissionReview in, a verdict out. The server and replay both come through here.

mod attempt;
mod envelope;
mod response;
pub(crate) mod user;

use serde::de::IgnoredAny;

pub(crate) use self::attempt::{Attempt, Version};
pub(crate) use self::envelope::{Form, Identity};
use self::envelope::{Operation, Request};
use crate::lint::config;
use crate::lint::finding::{Class, Finding, Mode, Report};
use crate::lint::linter::{Input, Linter, Write};
use crate::lint::rule::Rule;
use crate::lint::rules;
use crate::model::Draft;
use crate::model::custom::Custom;
use crate::model::kind::Kind;
use crate::model::object::{Object, View};
use crate::model::time::Time;
use crate::snapshot::Namespaces;
use crate::text::json::FieldError;

/// What became of one review.
pub(crate) struct Verdict {
    pub identity: Identity,
    /// The kind, from a bounded set: a built-in one, a mapped one, `custom` or `other`.
    pub kind: String,
    pub outcome: Outcome,
}

pub(crate) enum Outcome {
    Judged(Judgement),
    /// There was nothing to judge, as in an edit by the control plane.
    Skipped,
    UnknownKind,
    Unreadable(FieldError),
    /// The server did not look: the body was too large, or too many bytes were in flight.
    Shed(&'static str),
    Panicked,
}

pub(crate) struct Judgement {
    pub report: Report,
    /// Whether the request writes the status, so that `object` was judged and not `oldObject`.
    pub is_write: bool,
    pub is_dry_run: bool,
    may_deny: bool,
    /// The newest timestamp that the review holds, if the time was not given.
    pub newest: Option<Time>,
    /// The object that was judged.
    pub object: Box<Object>,
}

impl Judgement {
    /// The findings for which the write is refused.
    pub fn refusals(&self) -> impl Iterator<Item = &Finding> {
        let findings = self.report.findings.iter();
        findings.filter(|finding| self.may_deny && finding.mode == Mode::Deny && finding.class == Class::Contradiction)
    }
}

impl Verdict {
    /// A verdict on a review that was not, or not fully, read.
    pub fn unjudged(identity: Identity, outcome: Outcome) -> Self {
        Self { identity, kind: "other".to_owned(), outcome }
    }
}

/// What a watcher in the same process knows, and a review does not show.
pub(crate) trait WatcherView {
    /// The findings that it holds open for the object with this uid.
    fn findings(&self, uid: &str) -> Vec<Finding>;
    fn namespaces(&self) -> &Namespaces;
}

pub(crate) struct Reviewer<'a> {
    pub linter: &'a Linter,
    /// Without it, a review is judged as of the newest timestamp in it.
    pub now: Option<Time>,
    pub watcher: Option<&'a dyn WatcherView>,
}

impl Reviewer<'_> {
    /// Fails only if the review has no readable uid.
    pub fn review(&self, json: &str, form: Form) -> Result<Verdict, FieldError> {
        let error = match envelope::read(json, form) {
            Ok((identity, request)) => {
                let (label, kind) = self.classify(&request);
                let outcome = match kind.map(|kind| self.judge(request, kind)) {
                    None => Outcome::UnknownKind,
                    Some(Ok(judgement)) => judgement.map_or(Outcome::Skipped, Outcome::Judged),
                    Some(Err(error)) => Outcome::Unreadable(form.place(error)),
                };
                return Ok(Verdict { identity, kind: label, outcome });
            }
            Err(error) => error,
        };
        if let Ok((identity, request)) = envelope::read::<IgnoredAny>(json, form) {
            let (label, kind) = self.classify(&request);
            let outcome = if kind.is_some() { Outcome::Unreadable(error) } else { Outcome::UnknownKind };
            return Ok(Verdict { identity, kind: label, outcome });
        }
        match Identity::salvage(json.as_bytes()) {
            Some(identity) => Ok(Verdict::unjudged(identity, Outcome::Unreadable(error))),
            None => Err(error),
        }
    }

    /// The label for metrics, and what the request is about if that can be judged.
    fn classify<O>(&self, request: &Request<O>) -> (String, Option<Target>) {
        let gvk = &request.kind;
        match Kind::of(&gvk.group, &gvk.kind) {
            _ if request.sub_resource == "scale" => ("other".to_owned(), Some(Target::Scale)),
            Some(kind) => (self.linter.kind_label(&gvk.group, &gvk.kind).to_owned(), Some(Target::Workload(kind))),
            None => ("other".to_owned(), None),
        }
    }

    fn judge(&self, request: Request<Draft<'_>>, target: Target) -> Result<Option<Judgement>, FieldError> {
        let is_control_plane = request.user_info.is_control_plane(&self.linter.config);
        let is_write = match (request.operation, request.sub_resource.as_str()) {
            (Operation::Create, "") | (Operation::Update, "status") => true,
            (Operation::Update | Operation::Delete, "" | "resize" | "ephemeralcontainers") => false,
            (Operation::Update, "scale") if self.watcher.is_some() => false,
            _ => return Ok(None),
        };
        // A custom kind may carry its status in the main write, which only its objects can tell.
        if !is_write && is_control_plane && target != Target::Workload(Kind::Custom) {
            return Ok(None);
        }
        let implied = request.kind.type_meta();
        let finish = |key: &str, draft: Option<Draft<'_>>| {
            draft.map(|draft| draft.finish(&implied).map_err(|error| error.under(key))).transpose()
        };
        let (new, old) = (finish("object", request.object)?, finish("oldObject", request.old_object)?);
        let is_write =
            is_write || old.as_ref().zip(new.as_ref()).is_some_and(|(old, new)| changes_custom_status(old, new));

        // In an edit, the new object pairs a new spec with the old status, which would always look wrong.
        let (key, object) = if is_write { ("object", &new) } else { ("oldObject", &old) };
        let object = object.as_ref().ok_or_else(|| FieldError::new(key, "missing, though this operation has one"))?;
        let is_status_request = request.sub_resource == "status";
        // The watcher may hold it against a custom resource that it has no status.
        let may_be_open = !is_write && self.watcher.is_some() && target == Target::Workload(Kind::Custom);
        if !(is_status_request || object.header().has_status || may_be_open) || (!is_write && is_control_plane) {
            return Ok(None);
        }
        let newest = match self.now {
            Some(_) => None,
            None => old.iter().chain(&new).filter_map(Object::newest_timestamp).max(),
        };
        let now = self.now.or(newest);
        let write = Write { old: old.as_ref(), at: None };
        let input = if is_write {
            Input::written(object, write, request.user_info.name(), now)
        } else {
            Input::stored(object, now)
        };
        let mut report = self.linter.judge(Input { namespaces: self.watcher.map(WatcherView::namespaces), ..input });
        if let Some(watcher) = self.watcher.filter(|_| !is_write) {
            // A Scale carries the uid of its workload.
            add_open(&mut report, watcher.findings(&object.header().meta.uid));
        }
        if let Some(edited) = new.as_ref().filter(|_| !is_write) {
            // The edit that adds the ignore annotation should not be the last one to be warned.
            report.findings.retain(|it| !rules::find(it.rule).is_ok_and(|rule| config::is_ignored(rule, edited)));
        }
        let judged = if is_write { new } else { old };
        Ok(judged.map(|object| Judgement {
            report,
            is_write,
            is_dry_run: request.dry_run == Some(true),
            may_deny: is_write && !is_control_plane,
            newest,
            object: Box::new(object),
        }))
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Target {
    Workload(Kind),
    Scale,
}

/// Adds what only the watcher can know, and drops the consequences of that.
fn add_open(report: &mut Report, mut open: Vec<Finding>) {
    open.retain(|theirs| report.findings.iter().all(|own| own.rule != theirs.rule));
    let is_explained = |rule: &Rule| rule.explained_by.iter().any(|cause| open.iter().any(|it| it.rule == cause.id));
    report.findings.retain(|own| !rules::find(own.rule).is_ok_and(is_explained));
    report.findings.extend(open);
    report.findings.sort_by_key(|finding| finding.class);
}

/// With a status subresource the API server resets the status in a main write, so a change means that there is none.
fn changes_custom_status(old: &Object, new: &Object) -> bool {
    Custom::of(old).zip(Custom::of(new)).is_some_and(|(old, new)| old.status != new.status)
}
