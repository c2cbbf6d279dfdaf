//! Streams the members of a tar archive, within limits. Nothing is written to disk.

use std::cell::Cell;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;

use crate::files::stream::{Head, Stream};

const MAGIC: &[u8] = b"ustar";
const MAGIC_OFFSET: usize = 257;
/// Of what stands between two members. The `tar` crate reads a long name whole, whatever its length.
const HEADER_BYTES: u64 = 1 << 20;

#[derive(Clone, Copy)]
pub(super) struct Limits {
    members: usize,
    /// Unpacked, compressed members included.
    total_bytes: u64,
    /// Up to here the ratio does not count: a log that repeats one line shrinks as well as a bomb does.
    free_bytes: u64,
    ratio: u64,
}

impl Default for Limits {
    fn default() -> Self {
        let free_bytes = if cfg!(fuzzing) { 1 << 20 } else { 4 << 30 };
        Self { members: 1_000_000, total_bytes: 64 << 30, free_bytes, ratio: 100 }
    }
}

/// Whether a stream is a tar archive, and the stream.
pub(super) fn recognise(stream: Stream<'_>) -> (bool, Stream<'_>) {
    let (start, stream) = Head::of(stream, 1);
    // A short record on a pipe must not wait for more.
    if matches!(start.bytes[..], [b'{' | b'[']) {
        return (false, stream);
    }
    let (head, stream) = Head::of(stream, MAGIC_OFFSET + MAGIC.len() + 1);
    let after_magic = head.bytes.get(MAGIC_OFFSET..).and_then(|rest| rest.strip_prefix(MAGIC));
    (matches!(after_magic, Some([0 | b' '])) && head.bytes.contains(&0), stream)
}

/// How far an archive has expanded.
pub(super) struct Budget {
    limits: Limits,
    packed: Cell<u64>,
    unpacked: Cell<u64>,
    /// In the tar stream.
    position: Cell<u64>,
    /// Where the next member must have started.
    next_member: Cell<u64>,
}

impl Budget {
    pub fn new(limits: Limits) -> Rc<Self> {
        let next_member = Cell::new(HEADER_BYTES);
        Rc::new(Self { limits, packed: Cell::new(0), unpacked: Cell::new(0), position: Cell::new(0), next_member })
    }

    /// Counts the bytes of the file as it is stored.
    pub fn count_packed<'a>(self: &Rc<Self>, stream: Stream<'a>) -> Stream<'a> {
        self.meter(stream, |budget, length| {
            budget.packed.update(|packed| packed + length);
            Ok(())
        })
    }

    /// Counts what a compressed member expands to.
    pub fn count_unpacked<'a>(self: &Rc<Self>, stream: Stream<'a>) -> Stream<'a> {
        self.meter(stream, Self::expand)
    }

    fn meter<'a>(self: &Rc<Self>, stream: Stream<'a>, count: fn(&Self, u64) -> io::Result<()>) -> Stream<'a> {
        Box::new(Metered { stream, budget: self.clone(), count })
    }

    fn advance(&self, length: u64) -> io::Result<()> {
        self.position.update(|position| position + length);
        if self.position.get() > self.next_member.get() {
            return Err(io::Error::other(format!("a member's header is larger than {} MiB", HEADER_BYTES >> 20)));
        }
        self.expand(length)
    }

    fn expand(&self, length: u64) -> io::Result<()> {
        self.unpacked.update(|unpacked| unpacked + length);
        let (unpacked, Limits { free_bytes, ratio, .. }) = (self.unpacked.get(), self.limits);
        if unpacked > free_bytes && unpacked / ratio > self.packed.get() {
            return Err(io::Error::other(format!("the archive expands to more than {ratio} times its size")));
        }
        self.check_total(0)
    }

    fn check_total(&self, announced: u64) -> io::Result<()> {
        let total = self.limits.total_bytes;
        if self.unpacked.get().saturating_add(announced) > total {
            return Err(io::Error::other(format!("the archive expands to more than {} GiB", total >> 30)));
        }
        Ok(())
    }
}

struct Metered<'a> {
    stream: Stream<'a>,
    budget: Rc<Budget>,
    count: fn(&Budget, u64) -> io::Result<()>,
}

impl Read for Metered<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.stream.read(buffer)?;
        (self.count)(&self.budget, length as u64)?;
        Ok(length)
    }
}

pub(super) enum Member<'a> {
    File(Stream<'a>),
    /// Or a device, a pipe or a sparse file.
    Link,
    /// Its path is absolute or holds `..`.
    Outside,
}

/// Gives `visit` each member but folders, until it returns `None`.
pub(super) fn for_each(
    tar: Stream<'_>,
    budget: &Rc<Budget>,
    visit: &mut dyn FnMut(&Path, Member<'_>) -> Option<()>,
) -> io::Result<()> {
    let mut archive = tar::Archive::new(budget.meter(tar, Budget::advance));
    for (index, entry) in archive.entries()?.enumerate() {
        if index == budget.limits.members {
            return Err(io::Error::other(format!("the archive has more than {index} members")));
        }
        let entry = entry?;
        let kind = entry.header().entry_type();
        let stored_bytes = if kind.is_gnu_sparse() { entry.header().entry_size()? } else { entry.size() };
        budget.check_total(stored_bytes)?;
        budget.next_member.set(budget.position.get() + stored_bytes + HEADER_BYTES);

        let name = PathBuf::from(String::from_utf8_lossy(&entry.path_bytes()).into_owned());
        let name: PathBuf = name.components().filter(|part| *part != Component::CurDir).collect();
        let member = if kind.is_dir() || kind.is_pax_global_extensions() {
            continue;
        } else if !name.components().all(|part| matches!(part, Component::Normal(_))) {
            Member::Outside
        } else if kind.is_file() {
            Member::File(Box::new(entry))
        } else {
            Member::Link
        };
        if visit(&name, member).is_none() {
            return Ok(());
        }
    }
    check_end(archive.into_inner(), budget)
}

/// Reads on to the compressor's checksum. An archive ends in blocks of zeros, of which the first has been read.
fn check_end(rest: Stream<'_>, budget: &Budget) -> io::Result<()> {
    budget.next_member.set(u64::MAX);
    let mut padding = Vec::new();
    rest.take(HEADER_BYTES).read_to_end(&mut padding)?;
    if padding.is_empty() {
        Err(io::Error::other("the archive is cut short"))
    } else if padding.iter().any(|byte| *byte != 0) {
        Err(io::Error::other("data follows the end of the archive"))
    } else {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use flate2::Compression;
    use flate2::write::GzEncoder;

    use super::*;
    use crate::files::stream;

    fn gzip(bytes: &[u8]) -> Vec<u8> {
        let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
        encoder.write_all(bytes).expect("in memory");
        encoder.finish().expect("in memory")
    }

    /// Reads an archive of three members with this content.
    fn read(content: &[u8], limits: Limits) -> Result<(), String> {
        let mut builder = tar::Builder::new(Vec::new());
        for name in ["a", "b", "c"] {
            let mut header = tar::Header::new_gnu();
            header.set_size(content.len() as u64);
            builder.append_data(&mut header, name, content).expect("in memory");
        }
        let packed = gzip(&builder.into_inner().expect("in memory"));
        let budget = Budget::new(limits);
        let (tar, _) = stream::decompress(budget.count_packed(Box::new(&packed[..]))).expect("gzip");
        let mut drain = |_: &Path, member: Member<'_>| {
            if let Member::File(content) = member
                && let Ok((content, true)) = stream::decompress(content)
            {
                let _ = io::copy(&mut budget.count_unpacked(content), &mut io::sink());
            }
            Some(())
        };
        for_each(tar, &budget, &mut drain).map_err(|error| error.to_string())
    }

    #[test]
    fn expansion_is_limited_at_both_layers() {
        let zeros = vec![0; 200_000];
        let strict = Limits { free_bytes: 100_000, ..Limits::default() };
        for content in [zeros.clone(), gzip(&zeros)] {
            assert_eq!(read(&content, Limits::default()), Ok(()));
            assert_eq!(read(&content, strict), Err("the archive expands to more than 100 times its size".to_owned()));
        }
    }

    #[test]
    fn members_are_limited() {
        assert_eq!(read(b"", Limits { members: 3, ..Limits::default() }), Ok(()));
        let refused = read(b"", Limits { members: 2, ..Limits::default() });
        assert_eq!(refused, Err("the archive has more than 2 members".to_owned()));
    }
}
