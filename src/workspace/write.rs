//! Replaces one file whole: its new bytes are staged beside it, then take its place in one step.

use std::fs::{self, File, Metadata, OpenOptions};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::Path;

use super::large::Eager;
use super::staging::staging_path;
use super::stamp::Stamp;
use super::{access_list, busy, fault, flush, guard, identity, io_failure, private};
use crate::failure::Result;

pub type Sink<'a> = BufWriter<Eager<'a>>;

pub struct Staged {
    pub file: File,
    /// A rename would fail, or lose something of the target, such as its hard links or its owner.
    pub in_place: bool,
}

/// The metadata of `path` if it exists, or an error if it may not be changed.
pub fn inspect(path: &Path) -> io::Result<Option<Metadata>> {
    let metadata = match fs::symlink_metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        metadata => metadata?,
    };
    // The system stops neither a rename over a read-only file nor root's write to one.
    if metadata.permissions().readonly() {
        return Err(io::Error::new(ErrorKind::PermissionDenied, "it is read-only"));
    }
    #[cfg(unix)]
    rustix::fs::access(path, rustix::fs::Access::WRITE_OK)?;
    Ok(Some(metadata))
}

/// Writes the new file `staging`, with the mode, owner and attributes of `target` where that is `existing`.
/// A `mode` goes before that of `target`.
pub fn stage(
    staging: &Path,
    target: &Path,
    existing: Option<&Metadata>,
    mode: Option<u32>,
    content: impl FnOnce(&mut Sink) -> io::Result<()>,
) -> io::Result<Staged> {
    let mut options =
        if existing.is_some() || mode.is_some() { private::options() } else { OpenOptions::new() };
    let file = options.write(true).create_new(true).open(staging)?;
    // The list comes first, so that nobody can read the new bytes who cannot read the old.
    let has_access_list = existing.is_none() || access_list::copy(target, staging);
    let mut sink = BufWriter::with_capacity(120 << 10, Eager::new(&file));
    content(&mut sink)?;
    sink.flush()?;
    drop(sink);
    let has_identity = existing.map_or(Ok(true), |metadata| identity::take(&file, target, metadata))?;
    let in_place = !(has_access_list && has_identity);
    #[cfg(unix)]
    if let Some(mode) = mode {
        identity::set_mode(&file, mode)?;
    }
    Ok(Staged { file, in_place })
}

#[cfg(unix)]
pub fn mode(metadata: &Metadata) -> Option<u32> {
    Some(std::os::unix::fs::MetadataExt::mode(metadata) & 0o7777)
}

#[cfg(not(unix))]
pub fn mode(_: &Metadata) -> Option<u32> {
    None
}

/// Gives `target` the staged bytes, unless another program has saved it since it had the stamp `checked`,
/// which is `None` for a file that must not exist. Returns whether it did.
///
/// After a write in place the staged file stays, as a crash needs it.
pub fn publish(staging: &Path, target: &Path, checked: Option<Stamp>, in_place: bool) -> io::Result<bool> {
    // A program that holds the file may be saving it, so each attempt checks anew.
    busy::patiently(|| try_to_publish(staging, target, checked, in_place))
}

fn try_to_publish(staging: &Path, target: &Path, checked: Option<Stamp>, in_place: bool) -> io::Result<bool> {
    if in_place {
        if Stamp::of(target) != checked {
            return Ok(false);
        }
        return overwrite(target, File::open(staging)?).map(|()| true);
    }
    #[cfg(any(target_os = "linux", target_os = "macos"))]
    {
        use rustix::fs::{CWD, RenameFlags, renameat_with};
        use rustix::io::Errno;
        // A plain rename would erase a save made since the check. An exchange lets us see it and put it back.
        let flags = if checked.is_some() { RenameFlags::EXCHANGE } else { RenameFlags::NOREPLACE };
        let rename = || renameat_with(CWD, staging, CWD, target, flags);
        match (rename(), checked) {
            (Ok(()), None) => return Ok(true),
            (Ok(()), Some(checked)) if is_as_checked(staging, checked) => {
                return fs::remove_file(staging).map(|()| true);
            }
            (Ok(()), Some(_)) => return Ok(rename().map(|()| false)?),
            (Err(Errno::EXIST), None) | (Err(Errno::NOENT), Some(_)) => return Ok(false),
            // Not every disk has these flags.
            (Err(_), _) => {}
        }
    }
    if Stamp::of(target) != checked {
        return Ok(false);
    }
    fs::rename(staging, target).map(|()| true)
}

/// Moves `target` away to `staging`, unless it has been saved since it had the stamp `checked`. Returns whether it did.
pub fn unpublish(staging: &Path, target: &Path, checked: Stamp) -> io::Result<bool> {
    busy::rename(target, staging)?;
    if is_as_checked(staging, checked) { Ok(true) } else { busy::rename(staging, target).map(|()| false) }
}

fn is_as_checked(renamed: &Path, checked: Stamp) -> bool {
    Stamp::of(renamed).is_some_and(|stamp| stamp.is_renamed(&checked))
}

pub fn overwrite(target: &Path, mut content: impl io::Read) -> io::Result<()> {
    let mut file = private::options().open(target)?;
    let length = io::copy(&mut content, &mut file)?;
    fault::step()?;
    file.set_len(length)?;
    flush::file(&file).and_then(|()| flush::barrier([target]))
}

/// Replaces a file that is no part of a change, such as a config file. It makes the folders above it.
pub fn replace_file(path: &Path, bytes: &[u8]) -> Result<()> {
    let replace = || {
        let target = guard::resolve(&std::path::absolute(path)?)?;
        target.parent().map_or(Ok(()), fs::create_dir_all)?;
        let staging = staging_path(&target, &private::token(), 0);
        match replace_through(&staging, &target, Stamp::of(&target), bytes)? {
            true => Ok(()),
            false => Err(io::Error::other("another program saved it just now")),
        }
    };
    replace().map_err(|error| io_failure("write", path.display(), &error))
}

/// Stages `bytes` and publishes them. See `publish`.
pub fn replace_through(
    staging: &Path,
    target: &Path,
    checked: Option<Stamp>,
    bytes: &[u8],
) -> io::Result<bool> {
    let replaced = stage(staging, target, inspect(target)?.as_ref(), None, |sink| sink.write_all(bytes))
        .and_then(|staged| {
            flush::file(&staged.file).and_then(|()| flush::barrier([staging]))?;
            // No journal can mend this write, so one that fails in place gets its old bytes back at once.
            let old = staged.in_place.then(|| fs::read(target)).transpose()?;
            publish(staging, target, checked, staged.in_place)
                .inspect_err(|_| drop(old.map(|old| overwrite(target, &old[..]))))
        });
    let _ = busy::remove_file(staging);
    replaced
}

/// Makes `path`, which is a symbolic link or nothing, lead `to` there. With `None` it is removed.
pub fn set_link(path: &Path, to: Option<&Path>) -> io::Result<()> {
    #[cfg(unix)]
    use std::os::unix::fs::symlink;
    #[cfg(windows)]
    use std::os::windows::fs::symlink_file as symlink;
    let Some(to) = to else { return busy::remove_file(path) };
    let staging = staging_path(path, &private::token(), 0);
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    symlink(to, &staging).and_then(|()| busy::rename(&staging, path))
}
