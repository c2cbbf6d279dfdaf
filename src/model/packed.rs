//! Objects at rest: one allocation each, at a tenth of the size of their JSON. The bytes never leave the process.

use std::sync::Arc;

use lz4_flex::block::{compress_prepend_size_with_dict, decompress_size_prepended_with_dict};

use super::object::{Body, Object};

/// Words that most workloads hold, each after its length as borsh writes it. One object is too short to repeat them.
const DICTIONARY: &[u8] = b"\x07\0\0\0apps/v1\x0a\0\0\0ReplicaSet\x0a\0\0\0Deployment\x0b\0\0\0StatefulSet\
    \x11\0\0\0pod-template-hash\x18\0\0\0controller-revision-hash\x16\0\0\0app.kubernetes.io/name\
    \x17\0\0\0kube-controller-manager\x07\0\0\0kubelet\x06\0\0\0status\
    \x19\0\0\0PodReadyToStartContainers\x0b\0\0\0Initialized\x0f\0\0\0ContainersReady\x0c\0\0\0PodScheduled\
    \x09\0\0\0Burstable\x0a\0\0\0BestEffort\x0a\0\0\0Guaranteed\x0d\0\0\0containerd://\x01\0\0\0\0\0\0\0\0";

#[derive(Clone, PartialEq)]
pub(crate) struct Packed(Arc<[u8]>);

impl Packed {
    pub fn of(object: &Object) -> Self {
        let bytes = borsh::to_vec(object.body()).expect("the model holds nothing that cannot be written");
        // Copied, not shrunk in place, which would leave a hole in the heap after every object.
        Self(compress_prepend_size_with_dict(&bytes, DICTIONARY).as_slice().into())
    }

    pub fn unpack(&self) -> Object {
        let bytes = decompress_size_prepended_with_dict(&self.0, DICTIONARY).expect("`Packed::of` compressed these");
        Object::new(borsh::from_slice::<Body>(&bytes).expect("`Packed::of` wrote these"))
    }

    /// Before compression, so that a budget also covers the indexes, and objects that compress well but unpack large.
    #[cfg(feature = "cli")]
    pub fn size(&self) -> usize {
        lz4_flex::block::uncompressed_size(&self.0).map_or(0, |(size, _)| size)
    }
}
