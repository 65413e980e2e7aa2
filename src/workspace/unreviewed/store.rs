//! Opens a project's store, reads and replaces its entries, and saves it.

use std::borrow::Cow;
use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use super::entry::{Body, Entry, Event};
use super::folder::Folder;
use super::reaction::{self, Reaction};
use super::state::{FORMAT, Reason, Slot, State};
use super::{state_file, stored_entry};
use crate::change::unreviewed::{Certainty, Origin};
use crate::text::Digest;
use crate::text::words::{counted, listed};
use crate::workspace::blob::Blob;
use crate::workspace::stamp::Stamp;
use crate::workspace::tree::Tree;
use crate::workspace::version::{Content, Version};
use crate::workspace::{lock, private};

const MOST_FILES: usize = 10_000;
/// Past this, a file is listed without its bytes.
const MOST_BYTES: u64 = 512 << 20;
const MOST_LOSSES: usize = 20;

/// The entry that this process last read or wrote, with its digest. One edit asks for it several times.
static LAST_ENTRY: Mutex<Option<(Digest, Entry)>> = Mutex::new(None);

fn remember(digest: Digest, entry: &Entry) {
    *LAST_ENTRY.lock().unwrap() = Some((digest, entry.clone()));
}

/// It holds the project's lock. Nothing is stored before `save`.
pub struct Store {
    pub(super) folder: Folder,
    pub(super) state: State,
    saved: State,
    /// The files of entries that `state` may no longer name.
    outdated: Vec<String>,
    bytes: u64,
    tree: Option<Tree>,
    error: Option<io::Error>,
    pub(super) has_intent: bool,
    _lock: File,
}

/// `None` where a write could still leave the file's stamp as it is.
pub(super) fn settled_stamp(path: &Path) -> Option<Digest> {
    let stamp = Stamp::of(path);
    stamp.is_none_or(|stamp| stamp.is_settled()).then(|| stamp_digest(stamp))
}

pub(super) fn stamp_digest(stamp: Option<Stamp>) -> Digest {
    Digest::of(format!("{stamp:?}"))
}

pub(super) fn version_digest(version: Option<&Version>) -> Option<Digest> {
    Some(Digest::of(format!("{} {:?}", Digest::of(version?.bytes()?), version?.mode)))
}

impl Store {
    /// `root` is the project's resolved folder.
    pub fn open(root: &Path) -> io::Result<Self> {
        Self::open_within(root, lock::PATIENCE)
    }

    /// Waits for another process's lock no longer than `patience`.
    pub fn open_within(root: &Path, patience: Duration) -> io::Result<Self> {
        let folder = Folder::of(root)?;
        folder.make()?;
        let lock = lock::hold_within(&folder.join("lock"), patience)?;
        let saved = state_file::read(&folder)?.map_or_else(|| rebuild_state(&folder), Ok)?;
        let slots = saved.files.values().chain(saved.absent.iter().map(|absent| &absent.slot));
        let bytes = slots.map(|slot| slot.size).sum();
        let (state, (outdated, tree, error, has_intent)) = (saved.clone(), Default::default());
        let mut store = Self { folder, state, saved, outdated, bytes, tree, error, has_intent, _lock: lock };
        store.record_interrupted();
        Ok(store)
    }

    /// `None`, at the cost of one look, where no agent has left anything in this project.
    pub fn existing(root: &Path) -> io::Result<Option<Self>> {
        Folder::of(root).is_ok_and(|folder| folder.has_state()).then(|| Self::open(root)).transpose()
    }

    pub fn root(&self) -> &Path {
        &self.folder.root
    }

    pub fn path_of(&self, name: &str) -> PathBuf {
        self.folder.path_of(name)
    }

    /// Whether changes have left their files, and get their marks again if they return, as after an undo.
    pub fn has_absent(&self) -> bool {
        !self.state.absent.is_empty()
    }

    pub fn has_entry(&self, name: &str) -> bool {
        self.state.files.contains_key(name)
    }

    /// The files that have unreviewed changes, in order. The digest changes with the entry.
    pub fn names(&self) -> Vec<(String, Digest)> {
        self.state.files.iter().map(|(name, slot)| (name.clone(), slot.digest)).collect()
    }

    pub fn entry(&self, name: &str) -> Option<Entry> {
        Some(self.read(name, self.state.files.get(name)?))
    }

    /// An entry that a power cut has damaged still lists its file.
    pub(super) fn read(&self, name: &str, slot: &Slot) -> Entry {
        if let Some((_, entry)) = LAST_ENTRY.lock().unwrap().as_ref().filter(|(last, _)| *last == slot.digest)
        {
            return entry.clone();
        }
        let bytes = fs::read(self.folder.join("files").join(&slot.file)).ok();
        let entry = bytes.filter(|bytes| Digest::of(bytes) == slot.digest).and_then(stored_entry::decode);
        let entry = entry.inspect(|entry| remember(slot.digest, entry));
        entry.unwrap_or_else(|| {
            let origin = Origin { id: 0, ..Origin::new("", Certainty::Unsure) };
            let event = Some(Event { origin, old_name: Some(name.into()), old_mode: None });
            let body = Body::Whole { old: Some(Content::Unknown), new: Some(Content::Unknown) };
            Entry { name: name.into(), event, body, mode: None }
        })
    }

    /// Takes an entry out, to be changed and `put` back.
    pub(super) fn take(&mut self, name: &str) -> Option<Entry> {
        let slot = self.state.files.remove(name)?;
        let entry = self.read(name, &slot);
        self.discard(slot);
        Some(entry)
    }

    pub(super) fn discard(&mut self, slot: Slot) {
        self.bytes -= slot.size;
        self.outdated.push(slot.file);
    }

    /// Takes back `slot`, which was discarded since the last save.
    pub(super) fn reuse(&mut self, slot: Slot) -> Slot {
        self.bytes += slot.size;
        Slot { stamp: None, ..slot }
    }

    pub(super) fn put(&mut self, entry: Entry) {
        if entry.is_empty() {
            return;
        }
        if self.state.files.len() >= MOST_FILES {
            self.state.unlisted += 1;
            return;
        }
        let slot = self.write(&entry);
        self.state.files.insert(entry.name, slot);
    }

    pub(super) fn write(&mut self, entry: &Entry) -> Slot {
        let file = format!("{:016x}", fastrand::u64(..));
        let write = |parts: &[Blob]| {
            let mut file =
                private::options().create(true).truncate(true).open(self.folder.join("files").join(&file))?;
            parts.iter().try_for_each(|part| file.write_all(part))
        };
        let size_of = |parts: &[Blob]| parts.iter().map(|part| part.len() as u64).sum::<u64>();
        let (mut entry, mut parts) = (Cow::Borrowed(entry), stored_entry::encode(entry));
        if self.bytes + size_of(&parts) > MOST_BYTES || write(&parts).is_err() {
            entry = Cow::Owned(without_bytes(&entry));
            parts = stored_entry::encode(&entry);
            self.error = self.error.take().or(write(&parts).err());
        }
        let (size, digest) = (size_of(&parts), Digest::of_pieces(parts.iter().map(|part| &**part)));
        remember(digest, &entry);
        self.bytes += size;
        self.outdated.push(file.clone());
        slot_for(&entry, file, size, digest)
    }

    pub(super) fn tree(&mut self) -> &mut Tree {
        self.tree.get_or_insert_with(|| {
            let folder = self.folder.join("tree");
            let _ = private::make_folder(&folder);
            Tree::open(&self.folder.root, &folder)
        })
    }

    /// Leaves `reaction` for the conversation `to`.
    pub fn tell(&mut self, to: &str, reaction: Reaction) {
        reaction::add(&mut self.state.untold, to, reaction);
    }

    pub(super) fn note_loss(&mut self, sentence: String) {
        if self.state.losses.len() < MOST_LOSSES {
            self.state.losses.push(sentence);
        }
    }

    /// What the list of changes leaves out, in sentences for a person.
    pub fn notices(&self) -> Vec<String> {
        let State { absent, untracked, unlisted, losses, .. } = &self.state;
        let away = absent.iter().filter(|absent| absent.reason == Reason::Git).map(|absent| &absent.name);
        let away = std::collections::BTreeSet::from_iter(away);
        let away = (!away.is_empty()).then(|| {
            format!("A stash or another branch has unreviewed changes to {}.", listed(&away, away.len()))
        });
        let unlisted = (*unlisted > 0).then(|| {
            format!(
                "The list holds {MOST_FILES} files at most, and leaves out {}.",
                counted(*unlisted, "change")
            )
        });
        untracked.iter().chain(&unlisted).chain(losses).chain(&away).cloned().collect()
    }

    pub fn save(mut self) -> io::Result<()> {
        let written = match self.error.take() {
            Some(error) => Err(error),
            None if self.state == self.saved => Ok(()),
            None => {
                self.state.format = FORMAT;
                state_file::write(&self.folder, &self.state)
            }
        };
        self.remove_unnamed_files(if written.is_ok() { &self.state } else { &self.saved });
        written?;
        if self.has_intent {
            let _ = fs::remove_file(self.folder.intent());
        }
        // After a kill just here, the next command finds the same differences again, which does no harm.
        self.tree.take().map_or(Ok(()), Tree::save)
    }

    fn remove_unnamed_files(&self, state: &State) {
        if self.outdated.is_empty() {
            return;
        }
        let slots = state.files.values().chain(state.absent.iter().map(|absent| &absent.slot));
        let (named, folder) =
            (HashSet::<_>::from_iter(slots.map(|slot| slot.file.as_str())), self.folder.join("files"));
        // Listing the folder finds what a killed process has left.
        let paths = match named.is_empty() || fastrand::u8(..64) == 0 {
            true => private::entries(&folder),
            false => self.outdated.iter().map(|file| folder.join(file)).collect(),
        };
        let is_named = |path: &PathBuf| {
            path.file_name().and_then(|name| name.to_str()).is_some_and(|name| named.contains(name))
        };
        paths.into_iter().filter(|path| !is_named(path)).for_each(|path| drop(fs::remove_file(path)));
    }
}

fn slot_for(entry: &Entry, file: String, size: u64, digest: Digest) -> Slot {
    let (version, moved_from) = (version_digest(entry.now().as_ref()), entry.moved_from().map(String::from));
    Slot { file, size, digest, stamp: None, version, moved_from }
}

fn without_bytes(entry: &Entry) -> Entry {
    let (base, first) = (entry.base(), entry.origins().next().expect("an empty entry is not stored"));
    let event = Event {
        origin: first.after(entry.origins()),
        old_name: entry.old_name().map(String::from),
        old_mode: base.as_ref().and_then(|base| base.mode),
    };
    let body = Body::Whole {
        old: base.map(|_| Content::Unknown),
        new: (!entry.is_deleted()).then_some(Content::Unknown),
    };
    Entry { name: entry.name.clone(), event: Some(event), body, mode: entry.mode }
}

/// The entries name their files, so the list can be made again.
fn rebuild_state(folder: &Folder) -> io::Result<State> {
    let loss = "The store was damaged. Its list was rebuilt, and comments that no agent had heard are lost.";
    let mut state = State { format: FORMAT, losses: vec![loss.into()], ..State::default() };
    let mut paths = private::entries(&folder.join("files"));
    paths.sort_by_cached_key(|path| Stamp::of(path).map(|stamp| stamp.modified));
    for path in paths {
        let bytes = fs::read(&path)?;
        let (size, digest) = (bytes.len() as u64, Digest::of(&bytes));
        if let Some((entry, file)) =
            stored_entry::decode(bytes).zip(path.file_name().and_then(|name| name.to_str()))
        {
            state.files.insert(entry.name.clone(), slot_for(&entry, file.into(), size, digest));
        }
    }
    state_file::write(folder, &state).map(|()| state)
}
