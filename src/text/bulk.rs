//! Tells whether a large JSON text is safe to decode. Decoded, `{}` can take a hundred times its two bytes.

use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};

/// Within both of these no text can cost much. A pod's review has a few hundred braces.
pub(crate) const HARMLESS_BYTES: usize = 256 << 10;
const HARMLESS_BRACES: usize = 8_000;
const MAX_LIST_LENGTH: usize = 25_000;
/// Objects with content, and list entries. The review of a pod with 5,000 containers has less than half as many.
const MAX_OBJECTS: usize = 300_000;
const MAX_VALUES: usize = 1_500_000;

pub(crate) fn is_harmless(json: &[u8]) -> bool {
    json.len() <= HARMLESS_BYTES
        && (json.len() < 2 * HARMLESS_BRACES || memchr::memchr_iter(b'{', json).count() <= HARMLESS_BRACES)
}

/// Fails if `json` holds too much.
pub(crate) fn check(json: &str) -> Result<(), &'static str> {
    let mut count = Count::default();
    if is_harmless(json.as_bytes()) {
        return Ok(());
    }
    match (&mut count).deserialize(&mut serde_json::Deserializer::from_str(json)) {
        Err(_) if count.longest_list > MAX_LIST_LENGTH => Err("it holds a list of more than 25,000 entries"),
        Err(_) if count.objects > MAX_OBJECTS => Err("it holds more than 300,000 JSON objects and list entries"),
        Err(_) if count.values > MAX_VALUES => Err("it holds more than 1,500,000 JSON values"),
        // The decoder skips what it does not read, so it could get past what has stopped the count.
        Err(_) => Err("it is large, and is broken or nested more than 128 levels deep"),
        Ok(()) => Ok(()),
    }
}

#[derive(Default)]
struct Count {
    objects: usize,
    values: usize,
    longest_list: usize,
}

impl<'de> DeserializeSeed<'de> for &mut Count {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        self.values += 1;
        if self.objects > MAX_OBJECTS || self.values > MAX_VALUES || self.longest_list > MAX_LIST_LENGTH {
            return Err(D::Error::custom("too much"));
        }
        deserializer.deserialize_any(self)
    }
}

macro_rules! accept {
    ($($method:ident: $type:ty),*) => {$(
        fn $method<E>(self, _: $type) -> Result<(), E> {
            Ok(())
        }
    )*};
}

impl<'de> Visitor<'de> for &mut Count {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any value")
    }

    accept!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64, visit_str: &str);

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        let mut length = 0;
        while list.next_element_seed(&mut *self)?.is_some() {
            length += 1;
            self.longest_list = self.longest_list.max(length);
            self.objects += 1;
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        let mut is_empty = true;
        while map.next_key::<IgnoredAny>()?.is_some() {
            is_empty = false;
            map.next_value_seed(&mut *self)?;
        }
        // Empty ones are the leaves of managedFields, and cost nothing outside a list.
        self.objects += usize::from(!is_empty);
        Ok(())
    }
}
