//! The compression formats that are read, told by their first bytes.

use std::io::{self, Read};

use flate2::read::MultiGzDecoder;
use liblzma::read::XzDecoder;

pub(super) const MAGIC_BYTES: usize = 4;
/// The largest window that a file may ask its decoder to keep, as a power of two: 128 MiB. The highest levels of xz and
/// zstd stay within it.
const WINDOW_LOG: u32 = 27;
/// What the xz decoder may take: the window, and its own state.
const XZ_BYTES: u64 = (1 << WINDOW_LOG) + (1 << 20);

#[derive(Clone, Copy)]
pub(super) enum Compression {
    Gzip,
    Xz,
    Zstd,
}

impl Compression {
    /// `None` for what is not compressed, and an error for a format that is not read.
    pub fn recognise(magic: &[u8]) -> io::Result<Option<Self>> {
        match magic {
            [0x1f, 0x8b, ..] => Ok(Some(Self::Gzip)),
            b"\xfd7zX" => Ok(Some(Self::Xz)),
            // The second is a skippable frame, which pzstd starts with.
            [0x28, 0xb5, 0x2f, 0xfd] | [0x50..=0x5f, 0x2a, 0x4d, 0x18] => Ok(Some(Self::Zstd)),
            [b'B', b'Z', b'h', b'1'..=b'9'] => {
                Err(io::Error::other("it is compressed with bzip2; pipe `bzip2 -dc` of it to `-`"))
            }
            b"PK\x03\x04" => Err(io::Error::other("it is a zip archive; unpack it and give the folder")),
            _ => Ok(None),
        }
    }

    /// A reader of the content. It reads on through files that were joined with `cat`.
    pub fn decoder<'a>(self, compressed: impl Read + 'a) -> io::Result<Box<dyn Read + 'a>> {
        let content: Box<dyn Read + 'a> = match self {
            Self::Gzip => Box::new(MultiGzDecoder::new(compressed)),
            Self::Xz => {
                let state = liblzma::stream::Stream::new_stream_decoder(XZ_BYTES, liblzma::stream::CONCATENATED)?;
                Box::new(XzDecoder::new_stream(compressed, state))
            }
            Self::Zstd => {
                let mut decoder = zstd::Decoder::new(compressed)?;
                decoder.window_log_max(WINDOW_LOG)?;
                Box::new(decoder)
            }
        };
        Ok(Box::new(Decoder { compression: self, content }))
    }

    fn name(self) -> &'static str {
        match self {
            Self::Gzip => "gzip",
            Self::Xz => "xz",
            Self::Zstd => "zstd",
        }
    }
}

/// A library's decoder, with its errors worded alike for every format.
struct Decoder<'a> {
    compression: Compression,
    content: Box<dyn Read + 'a>,
}

impl Read for Decoder<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.content.read(buffer).map_err(|error| {
            let name = self.compression.name();
            let cause = match error.kind() {
                io::ErrorKind::UnexpectedEof => format!("the {name} data is cut short"),
                _ => format!("{name}: {error}"),
            };
            io::Error::new(error.kind(), cause)
        })
    }
}
