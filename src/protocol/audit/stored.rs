//! The binary form of those fields of an event that borsh does not know. Events take it while they wait to be merged.

use std::io::{self, Read, Write};

use borsh::{BorshDeserialize, BorshSerialize};
use jiff::Timestamp;

use super::event::Skip;
use crate::model::object::{Body, Object};

pub(super) fn write_time(time: &Option<Timestamp>, writer: &mut impl Write) -> io::Result<()> {
    time.map(Timestamp::as_nanosecond).serialize(writer)
}

pub(super) fn read_time(reader: &mut impl Read) -> io::Result<Option<Timestamp>> {
    let nanoseconds = Option::<i128>::deserialize_reader(reader)?;
    nanoseconds.map(Timestamp::from_nanosecond).transpose().map_err(io::Error::other)
}

pub(super) fn write_result(result: &Result<Object, Skip>, writer: &mut impl Write) -> io::Result<()> {
    result.as_ref().map(Object::body).serialize(writer)
}

pub(super) fn read_result(reader: &mut impl Read) -> io::Result<Result<Object, Skip>> {
    Ok(Result::<Body, Skip>::deserialize_reader(reader)?.map(Object::new))
}
