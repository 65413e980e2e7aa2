//! Settles a change that stopped half way, from its journal.

use std::fs::{self, File};
use std::io::{self, BufReader, ErrorKind, Write};
use std::path::Path;

use super::record::{self, Head, Reversal};
use super::staging::staging_path;
use super::stamp::Stamp;
use super::store::Store;
use super::{busy, disk, write};
use crate::text::Digest;

/// Settles the changes of processes that have died. Cheap when there are none.
pub fn recover() {
    for store in Store::all() {
        if store.abandoned_journals().next().is_some()
            && let Ok(_lock) = store.lock()
        {
            recover_locked(&store);
        }
    }
}

pub(super) fn recover_locked(store: &Store) {
    for journal in store.abandoned_journals() {
        match settle(store, &journal) {
            Err(error) if error.kind() != ErrorKind::NotFound => {
                tracing::warn!(%error, "cannot settle an interrupted change");
                eprintln!(
                    "redline: cannot yet settle the interrupted change in {}: {error}",
                    journal.display()
                );
            }
            _ => {}
        }
    }
}

fn settle(store: &Store, journal: &Path) -> io::Result<()> {
    let mut reader = BufReader::new(File::open(journal)?);
    let head = match record::read_head(&mut reader) {
        Err(error) if error.kind() == ErrorKind::Unsupported => return Err(error),
        Ok(head) => head,
        Err(_) => return busy::remove_file(journal),
    };
    // Without whole reversals, no file was published.
    if let Ok(reversals) = record::read_reversals(&mut reader, &head) {
        let is_published = |(path, reversal): (&std::path::PathBuf, &Reversal)| {
            bytes_of(path).map(Digest::of) == reversal.after
        };
        if head.files.iter().zip(&reversals).all(is_published) {
            remove_staged(&head);
            return store.conclude(journal, &head).map(drop);
        }
        roll_back(&head, &reversals)?;
    }
    abandon(journal, &head);
    Ok(())
}

fn bytes_of(path: &Path) -> Option<Vec<u8>> {
    disk::read_bytes(path, "").ok()?
}

/// Restores each file that holds what the change wrote. One that holds later work stays.
pub(super) fn roll_back(head: &Head, reversals: &[Reversal]) -> io::Result<()> {
    let restored = head.files.iter().zip(reversals).enumerate();
    let restored = restored
        .map(|(index, (path, reversal))| restore(path, &staging_path(path, &head.id, index), reversal));
    // One file that cannot be restored must not keep the others from it.
    restored.collect::<Vec<_>>().into_iter().collect()
}

fn restore(path: &Path, staging: &Path, reversal: &Reversal) -> io::Result<()> {
    let stamp = Stamp::of(path);
    let Some(current) = bytes_of(path) else {
        // A file that is too large or locked cannot be read, and is still someone's work.
        return if stamp.is_none() && reversal.after.is_none() && staging.exists() {
            busy::rename(staging, path)
        } else {
            Ok(())
        };
    };
    let written = bytes_of(staging).filter(|_| reversal.in_place).unwrap_or_else(|| current.clone());
    if reversal.after != Some(Digest::of(&written)) {
        return Ok(());
    }
    if !reversal.existed {
        return busy::remove_file(path);
    }
    let text = reversal.format()?.decode(written.clone()).map_err(|_| record::damaged())?;
    let edits = reversal.edits_to(&text)?;
    let mut old = Vec::new();
    reversal.format()?.spell(&text, &edits, |bytes| old.write_all(bytes))?;
    if !reversal.in_place {
        let _ = busy::remove_file(staging);
        return write::replace_through(staging, path, stamp, &old).map(drop);
    }
    // A write in place that stopped leaves each byte either old or new, and neither text's end cut off.
    let is_old_or_new = |(at, byte)| old.get(at) == Some(byte) || written.get(at) == Some(byte);
    let is_torn = current != old
        && current.len() >= old.len().min(written.len())
        && current.iter().enumerate().all(is_old_or_new);
    if is_torn { busy::patiently(|| write::overwrite(path, &old[..])) } else { Ok(()) }
}

fn remove_staged(head: &Head) {
    for (index, path) in head.files.iter().enumerate() {
        let _ = busy::remove_file(staging_path(path, &head.id, index));
    }
}

/// Removes every trace of a change that has left its files as they were.
pub(super) fn abandon(journal: &Path, head: &Head) {
    remove_staged(head);
    head.folders.iter().rev().for_each(|folder| drop(fs::remove_dir(folder)));
    let _ = busy::remove_file(journal);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::change::Operation;
    use crate::limits::FILE_BYTES;
    use crate::text::Edits;
    use crate::workspace::format::Format;

    #[test]
    fn a_deleted_file_comes_back_but_not_over_a_later_one_that_cannot_be_read() {
        let folder = tempfile::tempdir().unwrap();
        let (path, staging) = (folder.path().join("a.txt"), folder.path().join("staged"));
        let (format, edits) = (Format::for_new_file(None), Edits::one(0..3, ""));
        let deletion = Reversal::new(format, &Operation::Delete, "old", &edits).unwrap();
        fs::write(&staging, "old").unwrap();

        let too_large = FILE_BYTES as u64 + 1;
        File::create(&path).unwrap().set_len(too_large).unwrap();
        restore(&path, &staging, &deletion).unwrap();
        assert_eq!(path.metadata().unwrap().len(), too_large);

        fs::remove_file(&path).unwrap();
        restore(&path, &staging, &deletion).unwrap();
        assert_eq!(fs::read_to_string(&path).unwrap(), "old");
    }
}
