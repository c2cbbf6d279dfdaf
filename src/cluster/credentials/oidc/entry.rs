//! A user's entry in a kubeconfig file, which is read and written beside kubectl.

use std::fs::{self, File, TryLockError};
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, anyhow, bail, ensure};

use super::edit::{settings_of, with_tokens};
use super::{Settings, Tokens};
use crate::files;

/// How long to wait for kubectl's lock, which is held only while the file is written.
const WRITE_TIMEOUT: Duration = Duration::from_secs(5);
/// How long to wait for another process's refresh.
const TURN_TIMEOUT: Duration = Duration::from_secs(60);
/// A kubeconfig holds the certificates of every cluster that it names.
const MAX_KUBECONFIG_BYTES: usize = 64 << 20;
const POLL_INTERVAL: Duration = Duration::from_millis(50);

#[derive(derive_more::Display)]
#[display("the user {name:?} in {}", file.display())]
pub(in crate::cluster) struct UserEntry {
    pub file: PathBuf,
    pub name: String,
}

impl UserEntry {
    /// Keeps other statuslint processes from refreshing until the result is dropped. They share one ID token, so they
    /// would all refresh at the same moment.
    ///
    /// This is the system's lock, which ends with the process, and it is on the folder, since the file is replaced.
    /// kubectl's lock file will not do: one that Ctrl-C left behind would stop kubectl from ever saving.
    pub(super) fn await_turn(&self) -> anyhow::Result<Option<File>> {
        let file = fs::canonicalize(&self.file).ok();
        let Some(folder) = file.and_then(|file| File::open(file.parent()?).ok()) else { return Ok(None) };
        let deadline = Instant::now() + TURN_TIMEOUT;
        // On a file system without locks, refreshes race as those of kubectl do.
        while let Err(TryLockError::WouldBlock) = folder.try_lock() {
            ensure!(Instant::now() < deadline, "another process is still refreshing {self}");
            std::thread::sleep(POLL_INTERVAL);
        }
        Ok(Some(folder))
    }

    pub(super) fn read(&self) -> anyhow::Result<Settings> {
        settings_of(&self.text()?, &self.name).with_context(|| format!("{self} no longer has an OIDC login"))
    }

    /// Does all that saving does, but writes the text back unchanged. Permissions alone would not tell: a file that is
    /// mounted by itself can be written and cannot be replaced.
    pub(super) fn rehearse_save(&self) -> anyhow::Result<()> {
        let _lock = LockFile::create(&self.file)?;
        let text = self.text()?;
        self.edit(&text, &Tokens { id: "id".to_owned(), refresh: "refresh".to_owned() })?;
        self.write(&text)
    }

    pub(super) fn save(&self, tokens: &Tokens) -> anyhow::Result<()> {
        let _lock = LockFile::create(&self.file)?;
        self.write(&self.edit(&self.text()?, tokens)?)
    }

    fn text(&self) -> anyhow::Result<String> {
        let file = self.file.display();
        ensure!(self.file.is_file(), "{file} is not a regular file, so new tokens cannot be saved to it");
        files::read_text(&self.file, MAX_KUBECONFIG_BYTES).map_err(|cause| anyhow!("{file}: {cause}"))
    }

    fn edit(&self, text: &str, tokens: &Tokens) -> anyhow::Result<String> {
        with_tokens(text, &self.name, tokens).with_context(|| format!("the tokens of {self} cannot be edited in place"))
    }

    fn write(&self, text: &str) -> anyhow::Result<()> {
        files::replace(&self.file, text.as_bytes()).with_context(|| format!("cannot replace {}", self.file.display()))
    }
}

/// kubectl's lock on a kubeconfig: a file beside it, which exists for as long as the lock is held.
struct LockFile(PathBuf);

impl LockFile {
    fn create(kubeconfig: &Path) -> anyhow::Result<Self> {
        let path = kubeconfig.with_added_extension("lock");
        let deadline = Instant::now() + WRITE_TIMEOUT;
        loop {
            match File::options().write(true).create_new(true).mode(0o600).open(&path) {
                Ok(_) => return Ok(Self(path)),
                Err(error) if error.kind() != io::ErrorKind::AlreadyExists => {
                    bail!("cannot create {}: {error}", path.display())
                }
                Err(_) if Instant::now() < deadline => std::thread::sleep(POLL_INTERVAL),
                Err(_) => bail!("{} exists; remove it if no kubectl is running", path.display()),
            }
        }
    }
}

impl Drop for LockFile {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.0);
    }
}
