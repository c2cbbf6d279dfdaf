//! Opens a file or stdin, and turns its bytes into text.

use std::io::{self, Cursor, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

const GZIP: &[u8] = b"\x1f\x8b";
const OTHER_COMPRESSORS: [(&[u8], &str); 4] =
    [(b"\xfd7zX", "xz -dc"), (b"\x28\xb5\x2f\xfd", "zstd -dc"), (b"BZh9", "bzip2 -dc"), (b"PK\x03\x04", "unzip -p")];
const MAGIC_BYTES: usize = 4;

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

/// The first bytes of a stream, and the stream as if they had not been read. A failure is left for its reader to meet.
pub(super) fn peek(mut stream: Stream<'_>, length: usize) -> (Vec<u8>, Stream<'_>) {
    let mut head = Vec::with_capacity(length);
    if let Err(error) = stream.by_ref().take(length as u64).read_to_end(&mut head) {
        stream = Box::new(Failing(Some(error)));
    }
    (head.clone(), Box::new(Cursor::new(head).chain(stream)))
}

struct Failing(Option<io::Error>);

impl Read for Failing {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        self.0.take().map_or(Ok(0), Err)
    }
}

/// The content of a stream, and whether it was gzipped.
pub(super) fn decompress(stream: Stream<'_>) -> io::Result<(Stream<'_>, bool)> {
    let (magic, stream) = peek(stream, MAGIC_BYTES);
    if let Some((_, tool)) = OTHER_COMPRESSORS.iter().find(|(start, _)| magic.starts_with(start)) {
        return Err(io::Error::other(format!("it is compressed, and not with gzip; pipe `{tool}` of it to `-`")));
    }
    Ok(if magic.starts_with(GZIP) { (Box::new(MultiGzDecoder::new(stream)), true) } else { (stream, false) })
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
