//! Where a snapshot keeps its objects: packed, or whole for as long as it has room to spare.

use foldhash::HashMap;

use super::id::Id;
use crate::model::object::Object;
use crate::model::packed::Packed;

/// Each object is in one of the two maps.
#[derive(Default)]
pub(super) struct Store {
    packed: HashMap<Id, Packed>,
    /// Each with its size.
    whole: HashMap<Id, (Object, usize)>,
    whole_bytes: usize,
    /// When the whole objects outgrow this, all of them are packed.
    pub room_for_whole: usize,
}

impl Store {
    pub fn put(&mut self, id: Id, object: &Object) {
        if self.room_for_whole == 0 {
            return self.put_packed(id, Packed::of(object));
        }
        self.remove(id);
        let size = Packed::size_of(object);
        self.whole.insert(id, (object.clone(), size));
        self.whole_bytes += size;
        if self.whole_bytes > self.room_for_whole {
            self.packed.extend(self.whole.drain().map(|(id, (object, _))| (id, Packed::of(&object))));
            self.whole_bytes = 0;
        }
    }

    pub fn put_packed(&mut self, id: Id, packed: Packed) {
        self.remove_whole(id);
        self.packed.insert(id, packed);
    }

    pub fn remove(&mut self, id: Id) {
        self.remove_whole(id);
        self.packed.remove(&id);
    }

    fn remove_whole(&mut self, id: Id) {
        self.whole_bytes -= self.whole.remove(&id).map_or(0, |(_, size)| size);
    }

    pub fn get(&self, id: Id) -> Option<Object> {
        match self.whole.get(&id) {
            Some((object, _)) => Some(object.clone()),
            None => self.packed.get(&id).map(Packed::unpack),
        }
    }

    pub fn contains(&self, id: Id) -> bool {
        self.whole.contains_key(&id) || self.packed.contains_key(&id)
    }
}

#[cfg(feature = "cli")]
impl Store {
    /// As [`Packed::size`].
    pub fn size(&self, id: Id) -> Option<usize> {
        self.whole.get(&id).map(|(_, size)| *size).or_else(|| self.packed.get(&id).map(Packed::size))
    }

    pub fn packed(&self, id: Id) -> Option<Packed> {
        self.whole.get(&id).map(|(object, _)| Packed::of(object)).or_else(|| self.packed.get(&id).cloned())
    }

    /// In no order.
    pub fn objects(&self) -> impl Iterator<Item = Object> {
        self.whole.values().map(|(object, _)| object.clone()).chain(self.packed.values().map(Packed::unpack))
    }
}

#[cfg(all(test, feature = "cli"))]
mod tests {
    use super::*;

    #[test]
    fn the_room_for_whole_objects_changes_nothing_that_is_read_back() {
        let mut shelves = [0, 2_000, usize::MAX].map(|room_for_whole| Store { room_for_whole, ..Store::default() });
        let mut random = fastrand::Rng::with_seed(1);
        for step in 0..1_000 {
            let (name, version) = (random.u8(..30), "v".repeat(step % 50));
            let metadata = format!(r#"{{"name": "{name}", "resourceVersion": "{version}"}}"#);
            let pod = Object::from_json(&format!(r#"{{"apiVersion": "v1", "kind": "Pod", "metadata": {metadata}}}"#))
                .unwrap();
            let (id, is_removal) = (Id::of(pod.header()), random.u8(..4) == 0);
            let before = (shelves[0].packed(id), shelves[0].size(id), shelves[0].objects().count());
            for shelf in &mut shelves {
                assert!((shelf.get(id).as_ref().map(Packed::of), shelf.size(id), shelf.objects().count()) == before);
                if is_removal {
                    shelf.remove(id)
                } else {
                    shelf.put(id, &pod)
                }
                assert_eq!(shelf.contains(id), !is_removal);
                assert!(shelf.whole_bytes <= shelf.room_for_whole);
            }
        }
    }
}
