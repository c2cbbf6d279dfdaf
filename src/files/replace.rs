//! Writes a file whole or not at all: the new content goes to a temporary file beside it, which then takes its name.

use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

/// Who may read a file that is written.
#[derive(Clone, Copy)]
pub(crate) enum Access {
    /// Whoever could read the old file. For a new file, the umask decides.
    Unchanged,
    /// Those whom this mode names.
    Mode(u32),
}

/// New content that is on disk, and has not yet taken the place of the old. Dropping it leaves the old file.
pub(crate) struct Staged {
    temporary: NamedTempFile,
    target: PathBuf,
}

/// Replaces the content of `path`. A symbolic link stays a link, and a failure leaves the old file whole.
pub(crate) fn replace(path: &Path, contents: &[u8]) -> io::Result<()> {
    let is_pipe_or_device = fs::metadata(path).is_ok_and(|existing| !existing.is_file());
    if is_pipe_or_device {
        return fs::write(path, contents);
    }
    Staged::new(path, contents, Access::Unchanged)?.commit()
}

impl Staged {
    pub fn new(path: &Path, contents: &[u8], access: Access) -> io::Result<Self> {
        let existing = writable_file(path)?;
        let target = link_target(path);
        let folder = target.parent().unwrap_or(&target);
        // The old file may be private, so the new one is until it has been given the same permissions.
        let initial_mode = match (access, &existing) {
            (Access::Unchanged, None) => 0o666,
            _ => 0o600,
        };
        let mut temporary =
            tempfile::Builder::new().permissions(Permissions::from_mode(initial_mode)).tempfile_in(folder)?;
        temporary.write_all(contents)?;

        let file = temporary.as_file();
        if let Some(existing) = &existing {
            // Only root can give a file away, and only root's rewriting it would lock its owner out.
            let _ = fchown(file, Some(existing.uid()), Some(existing.gid()));
        }
        match (access, existing) {
            (Access::Mode(mode), _) => file.set_permissions(Permissions::from_mode(mode))?,
            (Access::Unchanged, Some(existing)) => file.set_permissions(existing.permissions())?,
            (Access::Unchanged, None) => {}
        }
        file.sync_all()?;
        Ok(Self { temporary, target })
    }

    pub fn commit(self) -> io::Result<()> {
        self.temporary.persist(self.target)?;
        Ok(())
    }
}

/// The metadata of the file at `path`, if there is one. It is opened to write, since a rename would not respect that it
/// is read-only. This also refuses a circle of links.
fn writable_file(path: &Path) -> io::Result<Option<Metadata>> {
    match File::options().write(true).open(path) {
        Ok(file) => file.metadata().map(Some),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error),
    }
}

/// The path at the end of a chain of symbolic links. Unlike `canonicalize`, it need not exist.
fn link_target(path: &Path) -> PathBuf {
    let mut target = path.to_owned();
    while let Ok(next) = fs::read_link(&target) {
        target.pop();
        target.push(next);
    }
    target
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn a_link_stays_a_link_and_its_file_keeps_its_mode() {
        let folder = tempfile::tempdir().expect("a folder");
        let [file, link] = ["file", "link"].map(|name| folder.path().join(name));
        symlink("file", &link).expect("a link");

        replace(&link, b"first").expect("a dangling link is followed");
        fs::set_permissions(&file, Permissions::from_mode(0o640)).expect("a mode");
        replace(&link, b"second").expect("a link is followed");

        assert!(link.is_symlink());
        assert_eq!(fs::read(&file).expect("the file"), b"second");
        assert_eq!(fs::metadata(&file).expect("the file").mode() & 0o777, 0o640);
    }

    #[test]
    fn content_that_is_not_committed_leaves_no_trace() {
        let folder = tempfile::tempdir().expect("a folder");
        let file = folder.path().join("file");
        fs::write(&file, "old").expect("a file");

        drop(Staged::new(&file, b"new", Access::Unchanged).expect("staged content"));

        assert_eq!(fs::read(&file).expect("the file"), b"old");
        assert_eq!(fs::read_dir(folder.path()).expect("the folder").count(), 1);
    }

    #[test]
    fn a_circle_of_links_is_an_error() {
        let folder = tempfile::tempdir().expect("a folder");
        let link = folder.path().join("link");
        symlink("link", &link).expect("a link");
        assert!(replace(&link, b"text").is_err());
    }
}
