//! The undo history: a private folder of records, and the journals of changes under way.

use std::fs::{self, File};
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};

use super::record::{self, Head};
use super::transaction::{self, Change, Rewrite, WriteError};
use super::{disk, guard, io_failure, private};
use crate::failure::{Code, Failure, Result};
use crate::text::words::listed;
use crate::text::{Digest, Edits};

const MOST_ENTRIES: usize = 1000;
const MOST_BYTES: u64 = 256 << 20;

/// A folder with the entries, a `pending` folder of journals, and the lock on both.
pub(super) struct Store {
    pub folder: PathBuf,
    pub is_temporary: bool,
}

impl Store {
    /// An agent's sandbox often makes the home folder read-only, so there is a second place.
    pub fn all() -> impl Iterator<Item = Store> {
        let home = private::in_home("history").map(|folder| Store { folder, is_temporary: false });
        home.into_iter().chain([Store { folder: private::in_temp("history"), is_temporary: true }])
    }

    /// The first store that can be written, with the lock `name` in it held.
    pub fn locked(name: &str) -> io::Result<(Store, File)> {
        let mut first_error = None;
        for store in Self::all() {
            match private::make_folder(&store.folder).and_then(|()| private::lock(&store.folder.join(name))) {
                Ok(lock) => return Ok((store, lock)),
                Err(error) if error.kind() == io::ErrorKind::TimedOut => return Err(error),
                Err(error) => first_error = first_error.or(Some(error)),
            }
        }
        Err(first_error.expect("there is always a store to try"))
    }

    pub fn lock(&self) -> io::Result<File> {
        private::lock(&self.folder.join(Self::LOCK))
    }

    pub const LOCK: &str = "lock";

    pub fn journals(&self) -> PathBuf {
        self.folder.join("pending")
    }

    /// Ends a change that has reached all its files: `journal` becomes its entry, whose path this returns.
    pub fn conclude(&self, journal: &Path, head: &Head) -> io::Result<PathBuf> {
        if let Some(undone) = &head.undoes {
            let undone = self.folder.join(undone);
            fs::rename(journal, &undone)?;
            return fs::remove_file(&undone).map(|()| undone);
        }
        let size = fs::metadata(journal)?.len();
        let entry = self.folder.join(format!("{:017}-{}-{size}.undo", head.time, head.id));
        fs::rename(journal, &entry)?;
        // Listing the folder costs as much as a small edit, so small edits do it now and then.
        if size > 64 << 10 || fastrand::u8(..32) == 0 {
            self.prune();
        }
        Ok(entry)
    }

    fn entry_paths(&self) -> Vec<PathBuf> {
        let mut paths = private::entries(&self.folder);
        paths.retain(|path| path.extension().is_some_and(|extension| extension == "undo"));
        paths
    }

    fn prune(&self) {
        let mut paths = self.entry_paths();
        paths.sort_unstable_by(|a, b| b.as_os_str().cmp(a.as_os_str()));
        let mut total = 0;
        for (newer, path) in paths.iter().enumerate() {
            total += path
                .file_stem()
                .and_then(|stem| stem.to_str()?.rsplit('-').next()?.parse::<u64>().ok())
                .unwrap_or(0);
            if newer > 0 && (newer >= MOST_ENTRIES || total > MOST_BYTES) {
                let _ = fs::remove_file(path);
            }
        }
    }
}

/// Serialises the processes that keep overtaking each other on `path`.
pub fn take_turn(path: &Path) -> Option<File> {
    let stripe = &Digest::of(path.as_os_str().as_encoded_bytes()).to_string()[..1];
    Store::locked(&format!("turn-{stripe}")).ok().map(|(_, lock)| lock)
}

pub struct Entry {
    path: PathBuf,
    head: Head,
}

/// The changes that touched a file below the resolved `root`, newest first.
pub fn entries(root: &Path) -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    for path in Store::all().flat_map(|store| store.entry_paths()) {
        match Entry::open(path.clone()) {
            Ok(entry) if entry.head.files.iter().any(|file| file.starts_with(root)) => entries.push(entry),
            Err(error) if error.kind() == io::ErrorKind::Unsupported => {
                return Err(
                    Code::Io.because(format!("Cannot read {}: {error}. Upgrade redline.", path.display()))
                );
            }
            _ => {}
        }
    }
    entries.sort_by_key(|entry| std::cmp::Reverse(entry.head.time));
    Ok(entries)
}

/// One file of an undo that is ready to run.
pub struct Reverting {
    pub path: PathBuf,
    pub name: String,
    pub text: String,
    pub edits: Edits,
    pub removes: bool,
    format: super::format::Format,
}

impl Entry {
    pub(super) fn open(path: PathBuf) -> io::Result<Self> {
        Ok(Self { head: record::read_head(&mut BufReader::new(File::open(&path)?))?, path })
    }

    pub fn id(&self) -> &str {
        &self.head.id
    }

    pub fn summary(&self) -> &str {
        &self.head.summary
    }

    pub fn time(&self) -> std::time::SystemTime {
        std::time::UNIX_EPOCH + std::time::Duration::from_micros(self.head.time)
    }

    pub fn buffers(&self) -> &[PathBuf] {
        &self.head.buffers
    }

    /// What undoing would do, or `conflict` where a file has changed since. Names are from `root`.
    pub fn prepare(&self, root: &Path) -> Result<Vec<Reverting>> {
        let unreadable = |error: io::Error| io_failure("read the history entry", self.path.display(), &error);
        let mut reader = BufReader::new(File::open(&self.path).map_err(unreadable)?);
        let reversals = record::read_head(&mut reader)
            .and_then(|head| record::read_reversals(&mut reader, &head))
            .map_err(unreadable)?;
        let (mut files, mut changed) = (Vec::new(), Vec::new());
        for (path, reversal) in self.head.files.iter().zip(reversals) {
            let name = guard::name_in(root, path);
            let bytes = if guard::resolve(path).is_ok_and(|real| real == *path) {
                disk::read_bytes(path, &name)?
            } else {
                None
            };
            match bytes.map_or(Ok(None), |bytes| reversal.undo(bytes)).map_err(unreadable)? {
                Some((text, edits)) => {
                    let format = reversal.format().map_err(unreadable)?;
                    files.push(Reverting {
                        path: path.clone(),
                        name,
                        text,
                        edits,
                        removes: !reversal.existed,
                        format,
                    });
                }
                None => changed.push(name),
            }
        }
        if changed.is_empty() { Ok(files) } else { Err(later_work(&listed(&changed, changed.len()))) }
    }

    /// Reverts all the files or none, and drops the entry.
    pub fn undo(&self, files: &[Reverting]) -> Result<()> {
        let rewrites = files.iter().map(|file| Rewrite {
            path: &file.path,
            name: &file.name,
            format: file.format,
            old: Some(&file.text),
            edits: &file.edits,
            removes: file.removes,
        });
        let change = Change {
            rewrites: rewrites.collect(),
            summary: self.summary(),
            buffers: Vec::new(),
            undoes: Some(&self.path),
        };
        match transaction::commit(&change) {
            Ok(_) => {}
            Err(WriteError::Stale(name)) => return Err(later_work(&name)),
            Err(WriteError::Failed(failure)) => return Err(failure),
        }
        // The entry may lie in the other store. A folder that has other files by now stays.
        let _ = fs::remove_file(&self.path);
        self.head.folders.iter().rev().for_each(|folder| drop(fs::remove_dir(folder)));
        Ok(())
    }
}

fn later_work(names: &str) -> Failure {
    Code::Conflict.because(format!(
        "{names} changed after this edit, and undoing it would lose that work, so nothing changed. Revert the later work first, or pick another id from `redline undo --list`."
    ))
}
