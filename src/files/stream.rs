//! Opens a file or stdin, and turns its bytes into text.

use std::io::{self, Cursor, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::compression::{self, Compression};

pub(super) type Stream<'a> = Box<dyn Read + 'a>;

pub(super) fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

pub(super) fn unreadable(error: &io::Error) -> String {
    format!("cannot read: {error}")
}

pub(super) fn open(path: &Path) -> io::Result<Stream<'static>> {
    Ok(if is_stdin(path) { Box::new(io::stdin()) } else { Box::new(std::fs::File::open(path)?) })
}

/// The first bytes of a stream.
pub(super) struct Head {
    pub bytes: Vec<u8>,
    /// Whether reading failed within them, so that they may not tell what the stream holds.
    pub is_damaged: bool,
}

impl Head {
    /// Also returns the stream as if they had not been read. A failure is left for its reader to meet.
    pub fn of(mut stream: Stream<'_>, length: usize) -> (Self, Stream<'_>) {
        let mut head = Self { bytes: Vec::with_capacity(length), is_damaged: false };
        if let Err(error) = stream.by_ref().take(length as u64).read_to_end(&mut head.bytes) {
            head.is_damaged = true;
            stream = failing(error);
        }
        let whole = Cursor::new(head.bytes.clone()).chain(stream);
        (head, Box::new(whole))
    }
}

/// A stream that gives this error, and then ends.
pub(super) fn failing(error: io::Error) -> Stream<'static> {
    Box::new(Failing(Some(error)))
}

struct Failing(Option<io::Error>);

impl Read for Failing {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        self.0.take().map_or(Ok(0), Err)
    }
}

/// The content of a stream, and whether it was compressed.
pub(super) fn decompress(stream: Stream<'_>) -> io::Result<(Stream<'_>, bool)> {
    let (magic, stream) = Head::of(stream, compression::MAGIC_BYTES);
    match Compression::recognise(&magic.bytes)? {
        Some(compression) => Ok((compression.decoder(stream)?, true)),
        None => Ok((stream, false)),
    }
}

/// UTF-8, from whatever a byte order mark names.
pub(super) fn decode(stream: Stream<'_>) -> Stream<'_> {
    Box::new(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(stream))
}

/// A file of at most `max_bytes`, whole.
pub(crate) fn read_text(path: &Path, max_bytes: usize) -> Result<String, String> {
    let (stream, _) = open(path).and_then(decompress).map_err(|error| unreadable(&error))?;
    let mut bytes = Vec::new();
    decode(stream).take(max_bytes as u64 + 1).read_to_end(&mut bytes).map_err(|error| unreadable(&error))?;
    if bytes.len() > max_bytes {
        return Err(format!("is larger than {} MiB", max_bytes >> 20));
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
