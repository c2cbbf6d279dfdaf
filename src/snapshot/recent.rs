//! The objects that were last written, unpacked. Each write has its owner and Services judged again, which read all the
//! pods beside it. Not unpacking those takes three tenths off the replay of an audit log.

use std::num::NonZero;

use lru::LruCache;

use super::id::Id;
use crate::model::object::Object;

const MAX_OBJECTS: NonZero<usize> = NonZero::new(4096).expect("not zero");
/// In the terms of `Packed::size`. It bounds the whole.
const MAX_OBJECT_BYTES: usize = 4096;

/// By default it keeps nothing.
#[derive(Default)]
pub(super) struct Recent(Option<LruCache<Id, Object, foldhash::fast::RandomState>>);

impl Recent {
    pub fn enabled() -> Self {
        Self(Some(LruCache::with_hasher(MAX_OBJECTS, Default::default())))
    }

    pub fn insert(&mut self, id: Id, object: &Object, bytes: usize) {
        match &mut self.0 {
            Some(objects) if bytes <= MAX_OBJECT_BYTES => drop(objects.put(id, object.clone())),
            _ => self.remove(id),
        }
    }

    pub fn remove(&mut self, id: Id) {
        if let Some(objects) = &mut self.0 {
            objects.pop(&id);
        }
    }

    pub fn get(&self, id: Id) -> Option<&Object> {
        self.0.as_ref()?.peek(&id)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_that_is_too_large_does_not_leave_the_one_before_it() {
        let pod = Object::from_json(r#"{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a"}}"#).unwrap();
        let (id, mut recent) = (Id::of(pod.header()), Recent::enabled());
        recent.insert(id, &pod, MAX_OBJECT_BYTES);
        assert!(recent.get(id).is_some());
        recent.insert(id, &pod, MAX_OBJECT_BYTES + 1);
        assert!(recent.get(id).is_none());
    }
}
