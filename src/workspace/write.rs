//! Replaces one file whole: its new bytes are staged beside it, then take its place in one step.

use std::ffi::OsStr;
use std::fs::{self, File, Metadata, OpenOptions};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

use super::large::Eager;
use super::{guard, io_failure, private};
use crate::failure::Result;

pub type Sink<'a> = BufWriter<Eager<'a>>;

pub struct Staged {
    pub file: File,

    /// A rename would split the target's hard links, or change its owner.
    pub in_place: bool,
}

pub fn staging_path(target: &Path, token: &str, index: usize) -> PathBuf {
    target.with_file_name(format!(".redline-{token}-{index}.tmp"))
}

pub fn is_staging_name(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".redline-") && name.as_encoded_bytes().ends_with(b".tmp")
}

/// The metadata of `path` if it exists, or an error if it may not be changed.
pub fn inspect(path: &Path) -> io::Result<Option<Metadata>> {
    let metadata = match fs::symlink_metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        metadata => metadata?,
    };
    // A rename would replace a read-only file, and so would root.
    if metadata.permissions().readonly() {
        return Err(io::Error::new(ErrorKind::PermissionDenied, "it is read-only"));
    }
    #[cfg(unix)]
    rustix::fs::access(path, rustix::fs::Access::WRITE_OK)?;
    Ok(Some(metadata))
}

/// Writes the new file `staging`, with the mode, owner and attributes of `target` where that is `existing`.
pub fn stage(
    staging: &Path,
    target: &Path,
    existing: Option<&Metadata>,
    content: impl FnOnce(&mut Sink) -> io::Result<()>,
) -> io::Result<Staged> {
    let mut options = if existing.is_some() { private::options() } else { OpenOptions::new() };
    let file = options.write(true).create_new(true).open(staging)?;
    let mut sink = BufWriter::with_capacity(120 << 10, Eager::new(&file));
    content(&mut sink)?;
    sink.flush()?;
    drop(sink);
    let in_place =
        existing.map_or(Ok(false), |metadata| take_identity(&file, target, metadata).map(|taken| !taken))?;
    Ok(Staged { file, in_place })
}

/// Whether `file` can now stand in for `target`.
#[cfg(unix)]
fn take_identity(file: &File, target: &Path, metadata: &Metadata) -> io::Result<bool> {
    use std::os::unix::fs::{MetadataExt, fchown};
    let own = file.metadata()?;
    let same_owner = (own.uid(), own.gid()) == (metadata.uid(), metadata.gid());
    if metadata.nlink() > 1
        || (!same_owner && fchown(file, Some(metadata.uid()), Some(metadata.gid())).is_err())
    {
        return Ok(false);
    }
    // Access lists and labels are attributes. Not every one may be set, nor has every disk any.
    for name in xattr::list(target).into_iter().flatten() {
        if let Ok(Some(value)) = xattr::get(target, &name) {
            let _ = xattr::FileExt::set_xattr(file, &name, &value);
        }
    }
    file.set_permissions(metadata.permissions())?;
    Ok(true)
}

#[cfg(not(unix))]
fn take_identity(_: &File, _: &Path, _: &Metadata) -> io::Result<bool> {
    Ok(true)
}

/// Gives `target` the staged bytes. In place, the staged file stays, as a crash needs it.
pub fn publish(staging: &Path, target: &Path, in_place: bool) -> io::Result<()> {
    if in_place { overwrite(target, File::open(staging)?) } else { fs::rename(staging, target) }
}

pub fn overwrite(target: &Path, mut content: impl io::Read) -> io::Result<()> {
    let mut file = private::options().open(target)?;
    let length = io::copy(&mut content, &mut file)?;
    super::transaction::step()?;
    file.set_len(length)?;
    file.sync_all()
}

/// Replaces a file that is no part of a change, such as a config file. It makes the folders above it.
pub fn replace_file(path: &Path, bytes: &[u8]) -> Result<()> {
    let replace = || {
        let target = guard::resolve(&std::path::absolute(path)?)?;
        target.parent().map_or(Ok(()), fs::create_dir_all)?;
        replace_through(&staging_path(&target, &private::token(), 0), &target, |sink| sink.write_all(bytes))
    };
    replace().map_err(|error| io_failure("write", path.display(), &error))
}

pub fn replace_through(
    staging: &Path,
    target: &Path,
    content: impl FnOnce(&mut Sink) -> io::Result<()>,
) -> io::Result<()> {
    let replaced = stage(staging, target, inspect(target)?.as_ref(), content).and_then(|staged| {
        staged.file.sync_all()?;
        publish(staging, target, staged.in_place)
    });
    let _ = fs::remove_file(staging);
    replaced
}

/// Makes the renames in `folder` last through a power cut. Some disks, and Windows, cannot.
pub fn sync_folder(folder: &Path) {
    let _ = File::open(folder).and_then(|folder| folder.sync_all());
}
