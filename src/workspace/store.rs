//! The private folder that holds the undo history, and the journals of changes under way.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::lock::{self, Opened};
use super::record::Head;
use super::{busy, disk, private};

const MOST_ENTRIES: usize = 1000;
const MOST_BYTES: u64 = 256 << 20;
/// No change takes this long, as none waits for a person once it has a journal.
const LONGEST_CHANGE: Duration = Duration::from_secs(600);

/// A folder with the records, a `pending` folder of journals, and the lock on both.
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
    ///
    /// Where no store has locks, a write goes on without one, as each file is still checked at its own rename.
    pub fn locked(name: &str) -> io::Result<(Store, File)> {
        let (mut first_error, mut without_locks) = (None, None);
        for store in Self::all() {
            let open = |()| lock::open(&store.folder.join(name), lock::PATIENCE);
            match private::make_folder(&store.folder).and_then(open) {
                Ok(Opened { file, is_locked: true }) => return Ok((store, file)),
                Ok(Opened { file, .. }) => without_locks = without_locks.or(Some((store, file))),
                Err(error) if error.kind() == io::ErrorKind::TimedOut => return Err(error),
                Err(error) => first_error = first_error.or(Some(error)),
            }
        }
        without_locks.ok_or_else(|| first_error.expect("there is always a store to try"))
    }

    pub fn lock(&self) -> io::Result<File> {
        lock::open(&self.folder.join(Self::LOCK), lock::PATIENCE).map(|opened| opened.file)
    }

    pub const LOCK: &str = "lock";

    pub fn journals(&self) -> PathBuf {
        self.folder.join("pending")
    }

    /// Call it with the store's lock held. The journal's own lock tells `recovery` that its writer is alive.
    pub fn start_journal(&self, head: &Head) -> io::Result<(PathBuf, File)> {
        let path = self.journals().join(&head.id);
        private::make_folder(&self.journals())?;
        lock::open(&path, lock::PATIENCE).map(|journal| (path, journal.file))
    }

    /// Where the holder of the lock writes a record that needs no journal.
    pub fn unfinished_record(&self) -> PathBuf {
        self.folder.join("record.new")
    }

    /// The journals whose writers have died. On a disk with no locks, only a journal's age tells that.
    pub fn abandoned_journals(&self) -> impl Iterator<Item = PathBuf> + use<> {
        private::entries(&self.journals()).into_iter().filter(|journal| {
            let is_old = || disk::age(journal).is_some_and(|age| age > LONGEST_CHANGE);
            lock::is_locked(journal).map_or_else(is_old, |is_locked| !is_locked)
        })
    }

    /// Ends a change that has reached all its files: `journal` becomes a record in the history, whose path this returns.
    pub fn conclude(&self, journal: &Path, head: &Head) -> io::Result<PathBuf> {
        // Format 1 kept no record of an undo.
        if let Some(undone) = &head.undoes {
            let undone = self.folder.join(undone);
            busy::rename(journal, &undone)?;
            return fs::remove_file(&undone).map(|()| undone);
        }
        let size = fs::metadata(journal)?.len();
        let entry = self.folder.join(format!("{:017}-{}-{size}.undo", head.time, head.id));
        busy::rename(journal, &entry)?;
        // Listing the folder costs as much as a small edit, so small edits do it now and then.
        if size > 64 << 10 || fastrand::u8(..32) == 0 {
            self.prune();
        }
        Ok(entry)
    }

    pub fn record_paths(&self) -> Vec<PathBuf> {
        let mut paths = private::entries(&self.folder);
        paths.retain(|path| path.extension().is_some_and(|extension| extension == "undo"));
        paths
    }

    fn prune(&self) {
        let mut paths = self.record_paths();
        paths.sort_unstable_by(|a, b| b.as_os_str().cmp(a.as_os_str()));
        let number =
            |path: &Path, index| path.file_stem()?.to_str()?.split('-').nth(index)?.parse::<u64>().ok();
        let mut total = 0;
        // The records of one change have the same time, and go together.
        for (newer, records) in paths.chunk_by(|a, b| number(a, 0) == number(b, 0)).enumerate() {
            total += records.iter().filter_map(|path| number(path, 2)).sum::<u64>();
            if newer > 0 && (newer >= MOST_ENTRIES || total > MOST_BYTES) {
                records.iter().for_each(|path| drop(fs::remove_file(path)));
            }
        }
    }
}
