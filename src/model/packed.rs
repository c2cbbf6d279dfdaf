//! Objects at rest: one allocation each, at a tenth of the size of their JSON. The bytes never leave the process.

use std::borrow::Cow;
use std::sync::{Arc, LazyLock};

use lz4_flex::block::{compress_prepend_size_with_dict, decompress_size_prepended_with_dict, uncompressed_size};

use super::object::{Body, Object};

/// What most pods have in common, and so most of a cluster. One object is too short to repeat any of it.
static TYPICAL_POD: LazyLock<Vec<u8>> =
    LazyLock::new(|| serialize(&Object::from_json(include_str!("typical_pod.json")).expect("it is a pod")));
/// A base is unpacked with each of its siblings, and may outlive its own object.
const MAX_BASE_BYTES: usize = 16 << 10;

#[derive(Clone)]
pub(crate) struct Packed {
    bytes: Arc<[u8]>,
    /// The bytes of a sibling, which has no base itself. What the two share is only there.
    base: Option<Arc<[u8]>>,
}

impl Packed {
    pub fn of(object: &Object) -> Self {
        Self::against(object, None)
    }

    /// Packs only what `sibling` lacks. The pods of one workload share their labels, owner and spec, so this takes
    /// three tenths off the watcher's memory.
    pub fn beside(object: &Object, sibling: &Self) -> Self {
        let base = sibling.base.as_ref().unwrap_or(&sibling.bytes);
        Self::against(object, (unpacked_size(base) <= MAX_BASE_BYTES).then(|| base.clone()))
    }

    fn against(object: &Object, base: Option<Arc<[u8]>>) -> Self {
        let bytes = compress_prepend_size_with_dict(&serialize(object), &dictionary(base.as_deref()));
        // Copied, not shrunk in place, which would leave a hole in the heap after every object.
        Self { bytes: bytes.as_slice().into(), base }
    }

    pub fn unpack(&self) -> Object {
        Object::new(borsh::from_slice::<Body>(&self.serialized()).expect("`serialize` wrote these"))
    }

    fn serialized(&self) -> Vec<u8> {
        decompress(&self.bytes, &dictionary(self.base.as_deref()))
    }

    /// Before compression, so that a budget also covers the indexes, and objects that compress well but unpack large.
    pub fn size(&self) -> usize {
        unpacked_size(&self.bytes)
    }
}

impl PartialEq for Packed {
    fn eq(&self, other: &Self) -> bool {
        self.serialized() == other.serialized()
    }
}

fn serialize(object: &Object) -> Vec<u8> {
    borsh::to_vec(object.body()).expect("the model holds nothing that cannot be written")
}

fn dictionary(base: Option<&[u8]>) -> Cow<'static, [u8]> {
    match base {
        Some(base) => [TYPICAL_POD.as_slice(), &decompress(base, &TYPICAL_POD)].concat().into(),
        None => TYPICAL_POD.as_slice().into(),
    }
}

fn decompress(bytes: &[u8], dictionary: &[u8]) -> Vec<u8> {
    decompress_size_prepended_with_dict(bytes, dictionary).expect("they were compressed with this dictionary")
}

fn unpacked_size(bytes: &[u8]) -> usize {
    uncompressed_size(bytes).map_or(0, |(size, _)| size)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn pod(name: &str, labels: usize) -> Object {
        let labels = serde_json::Map::from_iter((0..labels).map(|at| (format!("{:x}", at * 7_919_993), json!("v"))));
        let metadata = json!({"name": name, "labels": labels});
        Object::from_resource(&json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata})).unwrap()
    }

    #[test]
    fn siblings_share_one_base_and_come_back_whole_when_its_object_is_gone() {
        let first = Packed::of(&pod("a", 30));
        let second = Packed::beside(&pod("b", 30), &first);
        let third = Packed::beside(&pod("c", 31), &second);
        assert!(third.bytes.len() < first.bytes.len() / 2);
        assert!(Arc::ptr_eq(third.base.as_ref().unwrap(), &first.bytes));
        drop((first, second));
        assert_eq!(serialize(&third.unpack()), serialize(&pod("c", 31)));
        assert!(third == Packed::of(&pod("c", 31)) && third != Packed::of(&pod("c", 30)));
    }

    #[test]
    fn a_large_sibling_is_not_kept_alive() {
        assert!(Packed::beside(&pod("b", 0), &Packed::of(&pod("a", 2000))).base.is_none());
    }
}
