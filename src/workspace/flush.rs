//! Makes writes last through a power cut, as far as the disk can.
//!
//! On Linux and Windows a sync does that. On macOS it only hands the bytes to the drive, and emptying the drive's
//! cache takes 5 to 20 ms. So a change there syncs each file, sets a `barrier` before its renames, and empties
//! the cache once, with `drives`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io;
use std::path::Path;

use super::io_error::is_unsupported;

/// Some network and FUSE disks have no sync. That must not stop a write, as a failed sync must.
fn unless_unsupported(synced: io::Result<()>) -> io::Result<()> {
    synced.or_else(|error| if is_unsupported(&error) { Ok(()) } else { Err(error) })
}

pub fn file(file: &File) -> io::Result<()> {
    // On macOS `sync_all` would empty the drive's cache.
    #[cfg(unix)]
    let synced = rustix::io::retry_on_intr(|| rustix::fs::fsync(file)).map_err(io::Error::from);
    #[cfg(not(unix))]
    let synced = file.sync_all();
    unless_unsupported(synced)
}

/// Syncs the renames in `folder`. Windows cannot.
pub fn folder(folder: &Path) {
    let _ = File::open(folder).and_then(|folder| file(&folder));
}

#[cfg(unix)]
fn disk_of(path: &Path) -> io::Result<u64> {
    Ok(std::os::unix::fs::MetadataExt::dev(&path.metadata()?))
}

#[cfg(not(unix))]
fn disk_of(_: &Path) -> io::Result<u64> {
    Err(io::ErrorKind::Unsupported.into())
}

/// One of `paths` for each file system that holds any.
fn one_for_each_disk<'a>(paths: impl IntoIterator<Item = &'a Path>) -> io::Result<Vec<&'a Path>> {
    let paths = BTreeSet::from_iter(paths).into_iter();
    let disks: io::Result<BTreeMap<_, _>> = paths.map(|path| Ok((disk_of(path)?, path))).collect();
    Ok(disks?.into_values().collect())
}

/// Syncs the whole file systems that hold `folders`. Only Linux can.
pub fn file_systems<'a>(folders: impl IntoIterator<Item = &'a Path>) -> io::Result<()> {
    #[cfg(target_os = "linux")]
    let sync = |folder| unless_unsupported(rustix::fs::syncfs(File::open(folder)?).map_err(Into::into));
    #[cfg(not(target_os = "linux"))]
    let sync = |_| Err(io::ErrorKind::Unsupported.into());
    one_for_each_disk(folders)?.into_iter().try_for_each(sync)
}

/// Has all that was synced on the drives of `paths` stored before any later write is.
pub fn barrier<'a>(paths: impl IntoIterator<Item = &'a Path>) -> io::Result<()> {
    if !cfg!(target_os = "macos") {
        return Ok(());
    }
    match &one_for_each_disk(paths)?[..] {
        [only] if set_barrier(only) => Ok(()),
        // A barrier orders nothing between two drives, and not every drive has one.
        disks => drives(disks.iter().copied()),
    }
}

#[cfg(target_os = "macos")]
fn set_barrier(path: &Path) -> bool {
    use std::os::fd::AsRawFd;
    // SAFETY: it takes an open file and no further argument.
    File::open(path).is_ok_and(|file| unsafe { libc::fcntl(file.as_raw_fd(), libc::F_BARRIERFSYNC) } != -1)
}

#[cfg(not(target_os = "macos"))]
fn set_barrier(_: &Path) -> bool {
    false
}

/// Has the drives of `paths` store all that was synced. An SMB share refuses that, and needs only the sync.
pub fn drives<'a>(paths: impl IntoIterator<Item = &'a Path>) -> io::Result<()> {
    if !cfg!(target_os = "macos") {
        return Ok(());
    }
    let flush = |path| unless_unsupported(File::open(path)?.sync_all());
    one_for_each_disk(paths)?.into_iter().try_for_each(flush)
}
