//! Reads a review without going twice through what `oldObject` repeats of `object`.
//!
//! In a status write the two have the same spec and mostly the same `fieldsV1`, which are two thirds of a pod. So `object`
//! is read first, and the review is then read from a copy that lacks it and has `{}` for each repetition. Parts are found
//! by their text, so the result counts only if the parser met them where they were taken to be.

use std::sync::LazyLock;

use memchr::memmem::Finder;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::envelope::{self, Form, Identity, Request};
use crate::model::Draft;
use crate::text::json::{self, offset_of};

const OLD_OBJECT: &str = r#","oldObject":"#;
static OBJECT: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new(r#","object":"#));
static FIELD_SET: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new(r#""fieldsV1":"#));
static SPEC: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new(r#""spec":"#));
static STATUS: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new(r#""status":"#));

/// The texts that the drafts are read from.
#[derive(Default)]
pub(super) struct Copies {
    object: String,
    review: String,
}

/// What [`envelope::read`] gives, or `None` unless the review is sound and laid out as an API server sends an update.
pub(super) fn read<'a>(review: &str, form: Form, copies: &'a mut Copies) -> Option<(Identity, Request<Draft<'a>>)> {
    let (envelope, objects) = split_after(&OBJECT, review)?;
    if !envelope.contains(r#""operation":"UPDATE""#) {
        return None;
    }

    let mut field_sets = Vec::new();
    copies.object.reserve(objects.len());
    let rest = cut_field_sets(objects, &mut field_sets, &mut copies.object)?;
    copies.object.push_str(rest);
    let (new, old_text) = read_new(&copies.object)?;

    let copy = &mut copies.review;
    copy.reserve(envelope.len() + "null".len() + OLD_OBJECT.len() + old_text.len());
    copy.extend([envelope, "null", OLD_OBJECT]);
    let first_key = copy.len() + r#"{""#.len();
    let rest = cut_field_sets(old_text, &mut field_sets, copy)?;
    let spec_cut = cut_spec(rest, new.spec_text(&copies.object), copy);

    let (identity, mut request) = envelope::read::<Draft<'_>>(copy, form).ok()?;
    let old = request.old_object.as_mut()?;
    old.first_key().filter(|key| offset_of(key, copy) == first_key)?;
    if let Some(cut) = spec_cut {
        old.spec_text(copy).filter(|spec| offset_of(spec, copy) == cut)?;
        old.copy_spec(&new)?;
    }
    request.object = Some(new);
    Some((identity, request))
}

/// The object that `objects` starts with, and the text from the old one on.
fn read_new(objects: &str) -> Option<(Draft<'_>, &str)> {
    let mut json = serde_json::Deserializer::from_str(objects);
    let new = Draft::deserialize(&mut json).ok()?;
    let end = json.into_iter::<IgnoredAny>().byte_offset();
    Some((new, objects[end..].strip_prefix(OLD_OBJECT)?))
}

/// Copies `text`, with `{}` for its first spec if that is the `known` one. Gives the place of that cut.
fn cut_spec(text: &str, known: Option<&str>, copy: &mut String) -> Option<usize> {
    if let Some((before, after)) = split_after(&SPEC, text)
        && let Some(rest) = known.and_then(|spec| after.strip_prefix(spec))
    {
        let cut = copy.len() + before.len();
        copy.extend([before, "{}", rest]);
        return Some(cut);
    }
    copy.push_str(text);
    None
}

fn split_after<'t>(needle: &Finder<'_>, text: &'t str) -> Option<(&'t str, &'t str)> {
    needle.find(text.as_bytes()).map(|start| text.split_at(start + needle.needle().len()))
}

/// Copies the start of an object with `{}` for each `fieldsV1`, and gives the rest. `None` if one is broken.
///
/// One that equals the `known` one in its place is not scanned again. Those in a spec or status are left, as data.
fn cut_field_sets<'t>(object: &'t str, known: &mut Vec<&'t str>, copy: &mut String) -> Option<&'t str> {
    let (mut rest, mut place) = (object, 0);
    while let Some((before, after)) = split_after(&FIELD_SET, rest) {
        if [&SPEC, &STATUS].iter().any(|key| key.find(before.as_bytes()).is_some()) {
            break;
        }
        let set = match known.get(place) {
            Some(set) if after.starts_with(set) => set,
            _ => json::leading_value(after).filter(|set| set.starts_with('{'))?,
        };
        if place == known.len() {
            known.push(set);
        }
        copy.extend([before, "{}"]);
        (rest, place) = (&after[set.len()..], place + 1);
    }
    Some(rest)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::TypeMeta;
    use crate::model::packed::Packed;

    const SAMPLE: &str = include_str!("../../../benches/data/pod-status.review.json");

    fn versions(request: Request<Draft<'_>>) -> [Option<Packed>; 2] {
        [request.object, request.old_object].map(|draft| Some(Packed::of(&draft?.finish(&TypeMeta::default()).ok()?)))
    }

    /// The length of the copy, if one was read. It fails if the versions differ from those of a plain reading.
    fn abridged_length(review: &str) -> Option<usize> {
        let mut copies = Copies::default();
        let abridged = versions(read(review, Form::Whole, &mut copies)?.1);
        let (_, plain) = envelope::read(review, Form::Whole).expect(review);
        assert!(abridged == versions(plain), "{review}");
        Some(copies.review.len())
    }

    fn update(new: &str, old: &str) -> String {
        let head = r#"{"apiVersion":"example.com/v1","kind":"Widget","#;
        format!(
            r#"{{"request":{{"uid":"u","kind":{{}},"operation":"UPDATE","object":{head}{new}}},"oldObject":{head}{old}}}}}}}"#
        )
    }

    #[test]
    fn a_kubelets_write_is_read_without_its_repetitions() {
        assert!(abridged_length(SAMPLE).unwrap() < SAMPLE.len() / 3);
    }

    #[test]
    fn what_only_looks_like_a_repetition_is_kept() {
        let new = r#""metadata":{"managedFields":[{"fieldsV1":{"f:a":{}}}]},"spec":{"size":1},"status":{}"#;
        assert!(abridged_length(&update(new, new)).is_some());
        assert!(abridged_length(&update(new, r#""spec":{"size":2},"status":{}"#)).is_some());
        assert!(abridged_length(&update(new, r#""status":{"fieldsV1":{"f:a":{}}}"#)).is_some());
        for old in [
            r#""status":{"spec":{"size":1},"a":1}"#,
            r#""metadata":{"managedFields":[{"fieldsV1":{"f:a":}}]},"status":{}"#,
            r#""spec":{"size":1},"spec":{"size":2},"status":{}"#,
            r#""spec":{"size":1},"status":{},"spe\u0063":{"size":2}"#,
            r#""spec":{"size":1},"status":{"#,
        ] {
            assert_eq!(abridged_length(&update(new, old)), None, "{old}");
        }
    }

    #[test]
    fn a_review_with_pieces_moved_about_reads_the_same_either_way() {
        let (mut random, mut abridged) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..500 {
            let mut members: Vec<_> = SAMPLE.split_inclusive(',').collect();
            let (from, to) = (random.usize(..members.len()), random.usize(..members.len()));
            if random.bool() {
                members.insert(to, members[from])
            } else {
                members.swap(from, to)
            }
            abridged += usize::from(abridged_length(&members.concat()).is_some());
        }
        assert!(abridged > 50, "{abridged}");
    }
}
