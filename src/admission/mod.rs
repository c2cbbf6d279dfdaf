//! An AdmissionReview in, a verdict out. The server and replay both come through here.

mod envelope;
mod response;
pub(crate) mod user;

use serde_json::value::RawValue;

pub(crate) use self::envelope::Identity;
use self::envelope::{Operation, Request};
use crate::config::{self, Mode};
use crate::engine::{Case, Linter, Occasion};
use crate::finding::{Class, Finding, Report};
use crate::mapping;
use crate::model::custom::Custom;
use crate::model::kind::Kind;
use crate::model::object::{Object, View};
use crate::model::time::Time;
use crate::rules;
use crate::syntax::json::FieldError;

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
    /// The newest timestamp that the review holds.
    pub newest: Option<Time>,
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

/// Judges a review as of `now`, or else of the newest timestamp in it. Fails only if it has no readable uid.
pub(crate) fn review(linter: &Linter, json: &str, now: Option<Time>) -> Result<Verdict, FieldError> {
    let (identity, request) = match envelope::read(json) {
        Ok(parts) => parts,
        Err(error) => {
            let Some(identity) = Identity::salvage(json.as_bytes()) else { return Err(error) };
            return Ok(Verdict::unjudged(identity, Outcome::Unreadable(error)));
        }
    };
    let gvk = &request.kind;
    let Some(kind) = Kind::of(&gvk.group, &gvk.kind) else {
        let is_scale = request.sub_resource == "scale";
        return Ok(Verdict::unjudged(identity, if is_scale { Outcome::Skipped } else { Outcome::UnknownKind }));
    };
    let is_mapped = mapping::find_kind(&linter.config.mappings, &gvk.group, &gvk.kind).is_some();
    let outcome = match judge(linter, &request, kind, now) {
        Ok(judgement) => judgement.map_or(Outcome::Skipped, Outcome::Judged),
        Err(error) => Outcome::Unreadable(error.under("request")),
    };
    Ok(Verdict { identity, kind: if is_mapped { &gvk.kind } else { kind.name() }.to_owned(), outcome })
}

fn judge(
    linter: &Linter,
    request: &Request<'_>,
    kind: Kind,
    now: Option<Time>,
) -> Result<Option<Judgement>, FieldError> {
    let is_control_plane = request.user_info.is_control_plane(&linter.config);
    let is_write = match (request.operation, request.sub_resource.as_str()) {
        (Operation::Create, "") | (Operation::Update, "status") => true,
        (Operation::Update | Operation::Delete, "" | "resize" | "ephemeralcontainers") => false,
        _ => return Ok(None),
    };
    // A custom kind may carry its status in the main write, which only its objects can tell.
    if !is_write && is_control_plane && kind != Kind::Custom {
        return Ok(None);
    }
    let implied = request.kind.type_meta();
    let decode = |key: &str, raw: Option<&RawValue>| {
        raw.map(|raw| Object::decode(raw.get(), &implied).map_err(|error| error.under(key))).transpose()
    };
    let (new, old) = (decode("object", request.object)?, decode("oldObject", request.old_object)?);
    let is_write = is_write || old.as_ref().zip(new.as_ref()).is_some_and(|(old, new)| changes_custom_status(old, new));

    let (key, object, occasion) = if is_write {
        ("object", &new, Occasion::Write { old: old.as_ref(), user: request.user_info.name(), at: None })
    } else {
        // The new object pairs a new spec with the old status, which would look wrong after any ordinary edit.
        ("oldObject", &old, Occasion::Stored)
    };
    let object = object.as_ref().ok_or_else(|| FieldError::new(key, "missing, though this operation has one"))?;
    let is_status_request = request.sub_resource == "status";
    if !(is_status_request || object.header().has_status) || (!is_write && is_control_plane) {
        return Ok(None);
    }
    let newest = old.iter().chain(&new).filter_map(Object::newest_timestamp).max();
    let mut report = linter.judge(Case { object, occasion, now: now.or(newest) });
    if let Some(edited) = new.as_ref().filter(|_| !is_write) {
        // The edit that adds the ignore annotation should not be the last one to be warned.
        report.findings.retain(|finding| !rules::find(finding.rule).is_ok_and(|rule| config::is_ignored(rule, edited)));
    }
    Ok(Some(Judgement {
        report,
        is_write,
        is_dry_run: request.dry_run == Some(true),
        may_deny: is_write && !is_control_plane,
        newest,
    }))
}

/// With a status subresource the API server resets the status in a main write, so a change means that there is none.
pub(crate) fn changes_custom_status(old: &Object, new: &Object) -> bool {
    Custom::of(old).zip(Custom::of(new)).is_some_and(|(old, new)| !old.has_same_status(new))
}
