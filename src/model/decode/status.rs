//! Reads a status once, into two places: what every kind has goes to the header, and the rest to the kind's own type.

use std::fmt;
use std::marker::PhantomData;

use serde::de::value::{MapAccessDeserializer, StrDeserializer};
use serde::de::{Deserialize, DeserializeSeed, MapAccess, Visitor};

use crate::model::header::Header;
use crate::model::scalar::Text;

pub(super) struct SplitStatus<'h, Status> {
    header: &'h mut Header,
    own: PhantomData<Status>,
}

impl<'h, Status> SplitStatus<'h, Status> {
    pub fn new(header: &'h mut Header) -> Self {
        Self { header, own: PhantomData }
    }
}

impl<'de, Status: Deserialize<'de>> Visitor<'de> for SplitStatus<'_, Status> {
    type Value = Status;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Status, A::Error> {
        Status::deserialize(MapAccessDeserializer::new(OwnFields { header: self.header, map }))
    }
}

struct OwnFields<'h, A> {
    header: &'h mut Header,
    map: A,
}

impl<'de, A: MapAccess<'de>> MapAccess<'de> for OwnFields<'_, A> {
    type Error = A::Error;

    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>, A::Error> {
        while let Some(Text(key)) = self.map.next_key()? {
            match &*key {
                "conditions" => self.header.conditions = self.map.next_value::<Option<_>>()?.unwrap_or_default(),
                "observedGeneration" => self.header.observed_generation = self.map.next_value()?,
                own => return seed.deserialize(StrDeserializer::new(own)).map(Some),
            }
        }
        Ok(None)
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, A::Error> {
        self.map.next_value_seed(seed)
    }
}
