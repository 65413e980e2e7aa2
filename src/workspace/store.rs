//! The private folder that holds the undo history, and the journals of changes under way.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use super::private;
use super::record::Head;

const MOST_ENTRIES: usize = 1000;
const MOST_BYTES: u64 = 256 << 20;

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

    /// Call it with the store's lock held. The journal's own lock tells `recovery` that its writer is alive.
    pub fn start_journal(&self, head: &Head) -> io::Result<(PathBuf, File)> {
        let path = self.journals().join(&head.id);
        private::make_folder(&self.journals())?;
        private::lock(&path).map(|journal| (path, journal))
    }

    /// Ends a change that has reached all its files: `journal` becomes a record in the history, whose path this returns.
    pub fn conclude(&self, journal: &Path, head: &Head) -> io::Result<PathBuf> {
        // Format 1 kept no record of an undo.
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
