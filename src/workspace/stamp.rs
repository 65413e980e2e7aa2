//! Tells from a file's metadata whether it may have changed.

use std::fs::{self, File, Metadata};
use std::io;
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

/// The longest tick of a disk's clock, where that counts less than seconds.
pub(super) const TICK: Duration = Duration::from_millis(25);

/// When the tick ends in which a file `changed`. A time in whole seconds may be FAT's, which counts in twos.
pub(super) fn end_of_tick(changed: Duration) -> Duration {
    changed + if changed.subsec_nanos() == 0 { Duration::from_millis(2100) } else { TICK }
}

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
        Self::at(path, false).ok()
    }

    /// As `of`, but for a symbolic link it is the stamp of the file that the link leads to.
    pub fn through_links(path: &Path) -> Option<Self> {
        Self::at(path, true).ok()
    }

    /// `None` where a file's id is not known.
    pub(super) fn id(&self) -> Option<FileId> {
        Some(self.id).filter(|id| *id != FileId::default())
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
        since_1970(time) > end_of_tick(self.changed)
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

fn metadata(path: &Path, follows_links: bool) -> io::Result<Metadata> {
    if follows_links { fs::metadata(path) } else { fs::symlink_metadata(path) }
}

fn modified(metadata: &Metadata) -> Duration {
    metadata.modified().map(since_1970).unwrap_or_default()
}

#[cfg(unix)]
impl Stamp {
    fn at(path: &Path, follows_links: bool) -> io::Result<Self> {
        metadata(path, follows_links).map(Self::from_metadata)
    }

    pub fn of_open(file: &File) -> io::Result<Self> {
        file.metadata().map(Self::from_metadata)
    }

    fn from_metadata(metadata: Metadata) -> Self {
        use std::os::unix::fs::MetadataExt;
        let changed = Duration::new(metadata.ctime().max(0) as u64, metadata.ctime_nsec() as u32);
        let (id, links) = (FileId(metadata.dev(), metadata.ino()), metadata.nlink());
        Self { size: metadata.len(), modified: modified(&metadata), changed, id, links }
    }
}

/// Windows tells a file's change time, id and links only while it is open.
#[cfg(windows)]
impl Stamp {
    fn at(path: &Path, follows_links: bool) -> io::Result<Self> {
        use std::os::windows::fs::OpenOptionsExt;

        use windows_sys::Win32::Storage::FileSystem::{
            FILE_FLAG_BACKUP_SEMANTICS, FILE_FLAG_OPEN_REPARSE_POINT,
        };
        let flags = FILE_FLAG_BACKUP_SEMANTICS | if follows_links { 0 } else { FILE_FLAG_OPEN_REPARSE_POINT };
        match File::options().access_mode(0).custom_flags(flags).open(path) {
            Ok(file) => Self::of_open(&file),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Err(error),
            // A file that cannot be opened still exists.
            Err(_) => metadata(path, follows_links).map(Self::from_metadata),
        }
    }

    pub fn of_open(file: &File) -> io::Result<Self> {
        let (plain, more) = (Self::from_metadata(file.metadata()?), winapi_util::file::information(file)?);
        let links = more.number_of_links();
        // On FAT and some network disks an id changes with a rename, or is the same for all. Those have no links.
        let id = if links > 1 { FileId(more.volume_serial_number(), more.file_index()) } else { plain.id };
        Ok(Self { changed: change_time(file).unwrap_or(plain.changed), id, links, ..plain })
    }

    fn from_metadata(metadata: Metadata) -> Self {
        let modified = modified(&metadata);
        Self { size: metadata.len(), modified, changed: modified, id: FileId::default(), links: 1 }
    }
}

/// `None` on a disk that keeps no such time.
#[cfg(windows)]
fn change_time(file: &File) -> Option<Duration> {
    use std::os::windows::io::AsRawHandle;

    use windows_sys::Win32::Storage::FileSystem::{
        FILE_BASIC_INFO, FileBasicInfo, GetFileInformationByHandleEx,
    };
    /// Windows counts steps of 100 ns since 1601.
    const STEPS_TO_1970: i64 = 116_444_736_000_000_000;
    let (mut times, size) = (FILE_BASIC_INFO::default(), size_of::<FILE_BASIC_INFO>() as u32);
    // SAFETY: the file is open, and `times` is of the type that this class fills. After an error it stays zero.
    unsafe {
        GetFileInformationByHandleEx(file.as_raw_handle(), FileBasicInfo, (&raw mut times).cast(), size)
    };
    let steps = u64::try_from(times.ChangeTime.checked_sub(STEPS_TO_1970)?).ok()?;
    Some(Duration::from_nanos(steps.checked_mul(100)?))
}
