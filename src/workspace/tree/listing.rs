//! Lists a folder and reads its files' metadata, by the cheapest calls that the platform has.

use std::time::Duration;

use xxhash_rust::xxh3::xxh3_64;

pub use self::platform::OpenFolder;
use crate::workspace::git::staged::Indexed;
use crate::workspace::stamp::end_of_tick;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    File,
    Link,
    Folder,
    Other,
}

#[derive(Clone, Copy)]
pub struct Stat {
    pub kind: Kind,
    pub size: u64,
    pub mode: Option<u32>,
    inode: u64,
    modified: (i64, u32),
    /// A program can set the modification time back, but not this one.
    changed: (i64, u32),
}

impl Stat {
    pub fn hash(&self) -> u64 {
        let Self { size, inode, modified, changed, .. } = *self;
        let nanos = u64::from(modified.1) << 32 | u64::from(changed.1);
        let parts = [size, inode, modified.0 as u64, changed.0 as u64, nanos, self.mode.unwrap_or(0).into()];
        xxh3_64(parts.map(u64::to_le_bytes).as_flattened())
    }

    /// How long after `now` a write can still fall in the same tick of the disk's clock as the last one.
    pub fn unsettled_for(&self, now: Duration) -> Duration {
        end_of_tick(Duration::new(self.changed.0.max(0) as u64, self.changed.1)).saturating_sub(now)
    }

    /// Whether git saw the file as it is now. Git on Windows records the creation time, and no inode.
    pub fn is(&self, indexed: &Indexed) -> bool {
        let cut = |(seconds, nanos): (i64, u32)| (seconds as u32, nanos);
        (cut(self.modified), self.size) == (indexed.modified, indexed.size.into())
            && (cfg!(not(unix)) || (cut(self.changed), self.inode as u32) == (indexed.changed, indexed.inode))
    }
}

#[cfg(unix)]
mod platform {
    use std::io;
    use std::os::fd::OwnedFd;
    use std::path::Path;

    use rustix::fs::{AtFlags, Dir, FileType, Mode, OFlags};

    use super::{Kind, Stat};

    const FLAGS: OFlags = OFlags::DIRECTORY.union(OFlags::NOFOLLOW).union(OFlags::CLOEXEC);

    pub struct OpenFolder(OwnedFd);

    impl OpenFolder {
        pub fn open(path: &Path) -> io::Result<Self> {
            // Most folders are not listed, and Linux has a cheaper way to open those.
            #[cfg(target_os = "linux")]
            let flags = FLAGS | OFlags::PATH;
            #[cfg(not(target_os = "linux"))]
            let flags = FLAGS;
            Ok(Self(rustix::fs::open(path, flags, Mode::empty())?))
        }

        pub fn own_stat(&self) -> io::Result<Stat> {
            Ok(convert(&rustix::fs::fstat(&self.0)?))
        }

        pub fn stat(&self, name: &[u8]) -> io::Result<Stat> {
            Ok(convert(&rustix::fs::statat(&self.0, name, AtFlags::SYMLINK_NOFOLLOW)?))
        }

        pub fn entries(&self) -> io::Result<Vec<(Vec<u8>, Kind)>> {
            let mut entries = Vec::new();
            for entry in Dir::new(rustix::fs::openat(&self.0, ".", FLAGS, Mode::empty())?)? {
                let entry = entry?;
                let name = entry.file_name().to_bytes();
                let kind = match entry.file_type() {
                    _ if name == b"." || name == b".." => continue,
                    FileType::Unknown => self.stat(name).map_or(Kind::Other, |stat| stat.kind),
                    known => kind(known),
                };
                entries.push((name.to_vec(), kind));
            }
            Ok(entries)
        }
    }

    fn kind(file_type: FileType) -> Kind {
        match file_type {
            FileType::RegularFile => Kind::File,
            FileType::Symlink => Kind::Link,
            FileType::Directory => Kind::Folder,
            _ => Kind::Other,
        }
    }

    #[allow(clippy::unnecessary_cast, reason = "the fields' types differ between platforms")]
    fn convert(stat: &rustix::fs::Stat) -> Stat {
        let kind = kind(FileType::from_raw_mode(stat.st_mode));
        Stat {
            kind,
            size: stat.st_size as u64,
            mode: (kind != Kind::Link).then_some(stat.st_mode as u32 & 0o7777),
            inode: stat.st_ino as u64,
            modified: (stat.st_mtime as i64, stat.st_mtime_nsec as u32),
            changed: (stat.st_ctime as i64, stat.st_ctime_nsec as u32),
        }
    }
}

#[cfg(not(unix))]
mod platform {
    use std::path::{Path, PathBuf};
    use std::{fs, io};

    use super::{Kind, Stat};
    use crate::workspace::git::repository::as_path;
    use crate::workspace::stamp::since_1970;

    pub struct OpenFolder(PathBuf);

    impl OpenFolder {
        pub fn open(path: &Path) -> io::Result<Self> {
            Ok(Self(path.into()))
        }

        pub fn own_stat(&self) -> io::Result<Stat> {
            convert(&fs::symlink_metadata(&self.0)?)
        }

        pub fn stat(&self, name: &[u8]) -> io::Result<Stat> {
            convert(&fs::symlink_metadata(self.0.join(as_path(name)))?)
        }

        pub fn entries(&self) -> io::Result<Vec<(Vec<u8>, Kind)>> {
            let read =
                |entry: fs::DirEntry| Ok((entry.file_name().into_encoded_bytes(), kind(entry.file_type()?)));
            fs::read_dir(&self.0)?.map(|entry| read(entry?)).collect()
        }
    }

    fn kind(file_type: fs::FileType) -> Kind {
        match file_type {
            _ if file_type.is_symlink() => Kind::Link,
            _ if file_type.is_dir() => Kind::Folder,
            _ if file_type.is_file() => Kind::File,
            _ => Kind::Other,
        }
    }

    fn convert(metadata: &fs::Metadata) -> io::Result<Stat> {
        let time = since_1970(metadata.modified()?);
        let modified = (time.as_secs() as i64, time.subsec_nanos());
        let kind = kind(metadata.file_type());
        Ok(Stat { kind, size: metadata.len(), mode: None, inode: 0, modified, changed: modified })
    }
}
