//! A container's id at rest. Its 64 random digits do not compress, so two go into each byte.

use std::io;

use borsh::{BorshDeserialize, BorshSerialize};

const DIGITS: usize = 64;
type Number = [u8; DIGITS / 2];

/// `containerd://`, and the number after it.
fn split(id: &str) -> Option<(&str, Number)> {
    let (runtime, digits) = id.split_at_checked(id.len().checked_sub(DIGITS)?)?;
    let mut number = Number::default();
    base16ct::lower::decode(digits, &mut number).ok()?;
    Some((runtime, number))
}

pub(super) fn pack<W: io::Write>(id: &str, writer: &mut W) -> io::Result<()> {
    match split(id) {
        Some((runtime, number)) => (runtime, Some(number)).serialize(writer),
        None => (id, None::<Number>).serialize(writer),
    }
}

pub(super) fn unpack<R: io::Read>(reader: &mut R) -> io::Result<String> {
    match <(String, Option<Number>)>::deserialize_reader(reader)? {
        (runtime, Some(number)) => Ok(runtime + &base16ct::lower::encode_string(&number)),
        (id, None) => Ok(id),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn packed(id: &str) -> Vec<u8> {
        let mut bytes = Vec::new();
        pack(id, &mut bytes).unwrap();
        bytes
    }

    #[test]
    fn any_id_comes_back_as_it_was_and_a_usual_one_is_shorter_meanwhile() {
        let usual = format!("containerd://{}", "0123456789abcdef".repeat(4));
        assert!(packed(&usual).len() < usual.len() - 20);
        for id in [&usual, &usual.to_uppercase(), &usual[13..], &usual[14..], "", &format!("é{}", &usual[14..])] {
            assert_eq!(unpack(&mut packed(id).as_slice()).unwrap(), id);
        }
    }
}
