//! Finds input files and reads them as text.

use std::io::Read;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

const EXTENSIONS: [&str; 6] = ["json", "jsonl", "ndjson", "yaml", "yml", "log"];
const COMPRESSED: [(&[u8], &str); 3] = [(b"\x1f\x8b", "gzip"), (b"\xfd7zXZ", "xz"), (b"\x28\xb5\x2f\xfd", "zstd")];

/// A file that cannot be read, and why.
pub(super) type Failure = (PathBuf, String);

pub(super) fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

/// `path` itself, or the input files below it by name. Hidden ones are left out.
pub(super) fn expand(path: &Path) -> Vec<Result<PathBuf, Failure>> {
    if is_stdin(path) || !path.is_dir() {
        return vec![Ok(path.to_owned())];
    }
    let is_input =
        |file: &Path| file.extension().is_some_and(|it| EXTENSIONS.iter().any(|known| it.eq_ignore_ascii_case(known)));
    let walk = WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter();
    let found: Vec<_> = walk
        .filter_entry(|entry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b"."))
        .filter_map(|entry| match entry {
            Ok(entry) => (entry.file_type().is_file() && is_input(entry.path())).then(|| Ok(entry.into_path())),
            Err(error) => Some(Err((error.path().unwrap_or(path).to_owned(), error.to_string()))),
        })
        .collect();
    if found.is_empty() {
        return vec![Err((path.to_owned(), format!("holds no file that ends in .{}", EXTENSIONS.join(", ."))))];
    }
    found
}

pub(crate) fn read_text(path: &Path) -> Result<String, String> {
    let mut bytes = Vec::new();
    let read = if is_stdin(path) {
        std::io::stdin().read_to_end(&mut bytes)
    } else {
        std::fs::File::open(path).and_then(|mut file| file.read_to_end(&mut bytes))
    };
    read.map_err(|error| format!("cannot read: {error}"))?;
    if let Some((_, tool)) = COMPRESSED.iter().find(|(magic, _)| bytes.starts_with(magic)) {
        return Err(format!("is compressed; pipe `{tool} -dc` of it to `-`"));
    }
    // Windows PowerShell saves redirected output as UTF-16.
    let utf16 = |units: &[u8], unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(&units.as_chunks().0.iter().map(|pair| unit(*pair)).collect::<Vec<_>>())
    };
    Ok(match bytes.as_slice() {
        [0xff, 0xfe, units @ ..] => utf16(units, u16::from_le_bytes),
        [0xfe, 0xff, units @ ..] => utf16(units, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, rest @ ..] => String::from_utf8_lossy(rest).into_owned(),
        // As in the server, a stray byte in some message does not cost the record.
        _ => String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()),
    })
}
