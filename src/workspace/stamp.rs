//! Tells from a file's metadata whether it may have changed.

use std::fs::{self, Metadata};
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

/// It is the same for every hard link to a file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FileId(u64, u64);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Stamp {
    pub size: u64,
    /// The modification time, since 1970.
    pub modified: Duration,
    /// A program can set the modification time back, but not this one.
    changed: Duration,
    id: FileId,
    links: u64,
}

impl Stamp {
    /// `None` where there is no such file.
    pub fn of(path: &Path) -> Option<Self> {
        fs::symlink_metadata(path).ok().as_ref().map(Self::from)
    }

    /// The file's id, if the file has another name too.
    pub fn shared_id(&self) -> Option<FileId> {
        (self.links > 1).then_some(self.id)
    }

    /// Whether any later write must give another stamp. Two writes can fall in one tick of the disk's clock.
    pub fn is_settled(&self) -> bool {
        self.was_settled_at(SystemTime::now())
    }

    pub fn was_settled_at(&self, time: SystemTime) -> bool {
        let tick = Duration::from_millis(if self.changed.subsec_nanos() == 0 { 2100 } else { 25 });
        since_1970(time) > self.changed + tick
    }

    pub fn is_younger_than(&self, age: Duration) -> bool {
        since_1970(SystemTime::now()) <= self.changed + age
    }

    /// Whether this is the file that `earlier` described, with nothing done to it but a rename.
    pub(super) fn is_renamed(&self, earlier: &Self) -> bool {
        (self.id, self.size, self.modified) == (earlier.id, earlier.size, earlier.modified)
    }
}

pub fn since_1970(time: SystemTime) -> Duration {
    time.duration_since(UNIX_EPOCH).unwrap_or_default()
}

impl From<&Metadata> for Stamp {
    fn from(metadata: &Metadata) -> Self {
        let modified = metadata.modified().map(since_1970).unwrap_or_default();
        #[cfg(unix)]
        let (changed, id, links) = {
            use std::os::unix::fs::MetadataExt;
            let changed = Duration::new(metadata.ctime().max(0) as u64, metadata.ctime_nsec() as u32);
            (changed, FileId(metadata.dev(), metadata.ino()), metadata.nlink())
        };
        #[cfg(not(unix))]
        let (changed, id, links) = (modified, FileId::default(), 1);
        Self { size: metadata.len(), modified, changed, id, links }
    }
}
