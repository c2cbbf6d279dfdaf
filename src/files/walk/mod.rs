//! Finds the texts under the paths that were given: in files, folders, dumps and archives.

mod archive;
mod collected;
mod layouts;
mod left_out;
mod sniff;

use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use walkdir::{DirEntry, WalkDir};

use self::archive::{Budget, Limits, Member};
use self::collected::{Content, examine};
use self::left_out::{LeftOut, Reason};
use super::place::InputError;
use super::stream::{self, Head, Stream};
use crate::model::TypeMeta;
use crate::model::version::KubeVersion;
use crate::text::json;

pub(super) struct Text<'a> {
    pub name: &'a Path,
    pub stream: Stream<'a>,
    /// The type of objects that name none, where the path tells.
    pub implied: Option<TypeMeta>,
    pub is_in_dump: bool,
}

pub(super) enum Found<'a> {
    /// The texts of a dump follow.
    Dump,
    /// The Kubernetes version that the dump states.
    Version(KubeVersion),
    Text(Text<'a>),
    Error(InputError),
    Note(String),
}

/// Gives `None` to stop the walk, as the walker's methods then do.
type Visit<'a> = dyn FnMut(Found<'_>) -> Option<()> + 'a;

pub(super) fn walk(paths: &[PathBuf], visit: &mut Visit<'_>) -> Option<()> {
    let mut walker = Walker { visit, left_out: LeftOut::default(), reported: 0, takes_audit_logs: false };
    for path in paths {
        walker.path(path)?;
    }
    walker.left_out.note().map_or(Some(()), |note| (walker.visit)(Found::Note(note)))
}

struct Walker<'a, 'visit> {
    visit: &'a mut Visit<'visit>,
    left_out: LeftOut,
    /// How many texts and errors `visit` was given.
    reported: usize,
    /// Whether the audit logs within dumps are input.
    takes_audit_logs: bool,
}

impl Walker<'_, '_> {
    fn text(&mut self, text: Text<'_>) -> Option<()> {
        self.reported += 1;
        (self.visit)(Found::Text(text))
    }

    fn fail(&mut self, path: &Path, cause: &str) -> Option<()> {
        self.reported += 1;
        (self.visit)(Found::Error(InputError::new(path, None, cause)))
    }

    fn fail_to_list(&mut self, folder: &Path, error: &walkdir::Error) -> Option<()> {
        self.fail(error.path().unwrap_or(folder), &error.to_string())
    }

    fn leave_out(&mut self, reason: Reason, file: &Path) -> Option<()> {
        self.left_out.add(reason, file);
        Some(())
    }

    fn path(&mut self, path: &Path) -> Option<()> {
        let reported_before = self.reported;
        let left_out_before = self.left_out.clone();
        self.search(path)?;
        if self.reported > reported_before {
            return Some(());
        }
        if self.left_out.count(Reason::AuditLog) == left_out_before.count(Reason::AuditLog) {
            return self.fail(path, "holds no file of Kubernetes JSON or YAML");
        }
        // It is a dump of audit logs alone, as `gather_audit_logs` makes. Only its end could show that.
        if stream::is_stdin(path) || !(path.is_file() || path.is_dir()) {
            return self.fail(path, "is a dump of audit logs alone, which cannot be read from a pipe; name its file");
        }
        self.left_out = left_out_before;
        self.takes_audit_logs = true;
        self.search(path)?;
        self.takes_audit_logs = false;
        Some(())
    }

    fn search(&mut self, path: &Path) -> Option<()> {
        if stream::is_stdin(path) || !path.is_dir() {
            self.file(path)
        } else if layouts::is_part_of_dump(path) {
            self.dump(path)
        } else {
            self.folder(path)
        }
    }

    /// A file that is input whatever it holds.
    fn file(&mut self, path: &Path) -> Option<()> {
        let budget = Budget::new(Limits::default());
        let content = match stream::open(path).and_then(|file| stream::decompress(budget.count_packed(file))) {
            Ok((content, _)) => content,
            Err(error) => return self.fail(path, &stream::unreadable(&error)),
        };
        match archive::recognise(content) {
            (true, tar) => self.archive(path, tar, &budget),
            (false, text) => {
                self.text(Text { name: path, stream: stream::decode(text), implied: None, is_in_dump: false })
            }
        }
    }

    fn folder(&mut self, folder: &Path) -> Option<()> {
        let mut entries =
            WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_shown);
        while let Some(entry) = entries.next() {
            match entry {
                Ok(entry) if entry.file_type().is_dir() && layouts::is_dump(entry.path()) => {
                    entries.skip_current_dir();
                    self.dump(entry.path())?;
                }
                Ok(entry) if !entry.file_type().is_file() || entry.file_name() == "logs.txt" => {}
                Ok(entry) if is_loose_input(entry.path()) => self.file(entry.path())?,
                Ok(entry) => self.leave_out(Reason::NotData, entry.path())?,
                Err(error) => self.fail_to_list(folder, &error)?,
            }
        }
        Some(())
    }

    /// Links are not followed: a dump comes from someone else, and its own links only repeat its logs.
    fn dump(&mut self, folder: &Path) -> Option<()> {
        (self.visit)(Found::Dump)?;
        for entry in WalkDir::new(folder).min_depth(1).sort_by_file_name().into_iter().filter_entry(is_shown) {
            match entry {
                Ok(entry) if entry.file_type().is_dir() => {}
                Ok(entry) if entry.file_type().is_file() => {
                    let open = || Ok(stream::decompress(stream::open(entry.path())?)?.0);
                    self.collected_file(entry.path(), examine(entry.path(), open, true), true)?;
                }
                Ok(entry) => self.leave_out(Reason::Link, entry.path())?,
                Err(error) => self.fail_to_list(folder, &error)?,
            }
        }
        Some(())
    }

    fn archive(&mut self, path: &Path, tar: Stream<'_>, budget: &Rc<Budget>) -> Option<()> {
        let path = if stream::is_stdin(path) { Path::new("<stdin>") } else { path };
        let (mut dump, mut is_wanted) = (None, Some(()));
        let read = archive::for_each(tar, budget, &mut |name, member| {
            // `join` would drop the archive's name before an absolute path.
            let source = PathBuf::from(format!("{}/{}", path.display(), name.display()));
            is_wanted = match member {
                Member::Link => self.leave_out(Reason::Link, &source),
                Member::Outside => self.leave_out(Reason::Outside, &source),
                Member::File(_) if name.iter().any(is_hidden) => Some(()),
                Member::File(content) => self.member(name, &source, || decompress_member(content, budget), &mut dump),
            };
            is_wanted
        });
        match read {
            Ok(()) => is_wanted,
            Err(error) => self.fail(path, &format!("{}; the rest of it was not read", stream::unreadable(&error))),
        }
    }

    /// `dump` is the folder of the one that is being read. Members come in any order, so only their paths tell.
    fn member<'a>(
        &mut self,
        name: &Path,
        source: &Path,
        open: impl FnOnce() -> io::Result<Stream<'a>>,
        dump: &mut Option<PathBuf>,
    ) -> Option<()> {
        let is_in_current = dump.as_ref().is_some_and(|current| name.starts_with(current));
        let mut folder = layouts::dump_of(name);
        let content = examine(source, open, is_in_current || folder.is_some());
        if is_in_current {
            return self.collected_file(source, content, true);
        }
        if matches!(content, Content::Version(_)) {
            folder = layouts::dump_of_statement(name);
        }
        if let Some(folder) = folder {
            // A collector may keep a folder of the same layout further down, which can come first.
            let was_inside = dump.as_ref().is_some_and(|current| current.starts_with(folder));
            if !was_inside {
                (self.visit)(Found::Dump)?;
            }
            *dump = Some(folder.to_owned());
            return self.collected_file(source, content, true);
        }
        let reported_before = self.reported;
        self.collected_file(source, content, false)?;
        if self.reported > reported_before {
            *dump = None;
        }
        Some(())
    }

    /// A file of a dump or an archive.
    fn collected_file(&mut self, name: &Path, content: Content<'_>, is_in_dump: bool) -> Option<()> {
        match content {
            Content::Objects { stream, implied } => self.text(Text { name, stream, implied, is_in_dump }),
            // It tells of hours, and the dump of one moment.
            Content::AuditLog(_) if is_in_dump && !self.takes_audit_logs => self.leave_out(Reason::AuditLog, name),
            Content::AuditLog(stream) => self.text(Text { name, stream, implied: None, is_in_dump }),
            Content::Version(version) => (self.visit)(Found::Version(version)),
            Content::Archive => self.leave_out(Reason::InnerArchive, name),
            Content::Other => self.leave_out(Reason::NotData, name),
        }
    }
}

fn decompress_member<'a>(content: Stream<'a>, budget: &Rc<Budget>) -> io::Result<Stream<'a>> {
    let (content, was_compressed) = stream::decompress(content)?;
    Ok(if was_compressed { budget.count_unpacked(content) } else { content })
}

fn is_hidden(name: &std::ffi::OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".")
}

fn is_shown(entry: &DirEntry) -> bool {
    entry.depth() == 0 || !is_hidden(entry.file_name())
}

/// A file named as JSON or YAML is input even if it is broken. Any other must look the part.
fn is_loose_input(path: &Path) -> bool {
    if sniff::is_named_as_data(path) || sniff::is_named_as_archive(path) {
        return true;
    }
    let content = stream::open(path).and_then(stream::decompress).map(|(content, _)| content);
    let (head, _) = Head::of(stream::decode(content.unwrap_or_else(|error| stream::failing(error))), sniff::HEAD_BYTES);
    // Without one server's log, those of the others would give false findings.
    let is_lost_log = head.is_damaged && sniff::is_surely_named_as_audit_log(path);
    is_lost_log || sniff::resembles_data(&json::lossy(&head.bytes))
}
