//! The unreviewed changes as the person sees them, unsaved text included.

use std::path::Path;
use std::sync::Arc;

use super::context::Context;
use super::loader::{Loader, Purpose};
use super::selection::Selection;
use super::snapshot::{FileEdit, FileSnapshot};
use crate::failure::{Code, Result};
use crate::text::words::listed;
use crate::workspace::baseline::SyncState;
use crate::workspace::buffer::Buffer;
use crate::workspace::format::Format;
use crate::workspace::guard::{self, Guard};
use crate::workspace::io_failure;
use crate::workspace::unreviewed::{Entry, Store};
use crate::workspace::version::Version;

/// The files of a project that have unreviewed changes, in order.
#[derive(Default)]
pub struct Unreviewed {
    pub entries: Vec<Entry>,
    /// See `Store::notices`.
    pub notices: Vec<String>,
}

pub fn store_failure(error: &std::io::Error) -> crate::failure::Failure {
    io_failure("use", "the store of unreviewed changes in ~/.redline/projects", error)
}

/// It waits for the project's lock.
pub fn open_store(root: &Path) -> Result<Store> {
    let mut store = Store::open(root).map_err(|error| store_failure(&error))?;
    store.catch_up();
    Ok(store)
}

/// `entry` as `buffer` shows it.
pub fn in_buffer(entry: Entry, buffer: &Buffer) -> Entry {
    match buffer.text(&entry.name) {
        Ok(text) => entry.in_buffer(&text, buffer.baseline.has_disk_changed()),
        Err(_) => entry,
    }
}

/// `entry` for its file's true text.
pub(super) fn current(context: &Context, store: &Store, entry: Entry) -> Entry {
    let (path, roots) = (store.path_of(&entry.name), [store.root().to_path_buf()]);
    let is_unsaved =
        context.buffers.checked(&path).is_some_and(|buffer| buffer.sync_state().has_unsaved_text());
    let load = || {
        Loader::new(context, &roots, Purpose::Reading)
            .load(Guard::vet_recorded(&roots[0], &path).ok()?, None)
            .ok()
    };
    match is_unsaved.then(load).flatten().and_then(|loaded| loaded.text) {
        Some(text) => entry.in_buffer(&text, false),
        None => match entry.marked().and_then(|_| Version::try_read(&path).ok()) {
            Some(version) => entry.on_disk(version.as_ref()),
            None => entry,
        },
    }
}

/// The stored entries at or below `path`.
pub(super) fn stored<'a>(store: &'a Store, path: Option<&'a Path>) -> impl Iterator<Item = Entry> + 'a {
    let is_wanted = move |name: &String| path.is_none_or(|path| store.path_of(name).starts_with(path));
    store.names().into_iter().map(|(name, _)| name).filter(is_wanted).filter_map(|name| store.entry(&name))
}

/// `entry` with the line numbers of its buffer, even if that is out of date.
pub(super) fn on_screen(context: &Context, store: &Store, entry: Entry) -> Entry {
    let buffer = context.buffers.checked(&store.path_of(&entry.name));
    match buffer.filter(|buffer| matches!(buffer.sync_state(), SyncState::OutOfDate | SyncState::Diverged)) {
        Some(buffer) => in_buffer(entry, &buffer),
        None => current(context, store, entry),
    }
}

/// The entries of `selection`, each with only its chosen changes.
pub(super) fn select(context: &Context, store: &Store, selection: &Selection) -> Result<Vec<Entry>> {
    let mut entries = stored(store, selection.path.as_deref());
    if !selection.is_one_change() {
        return Ok(entries
            .map(|entry| current(context, store, entry))
            .filter(|entry| !entry.is_empty())
            .collect());
    }
    let path = selection
        .path
        .as_deref()
        .ok_or_else(|| Code::InvalidParameter.because("A `line` needs a `path`."))?;
    let (name, line) = (guard::name_in(store.root(), path), selection.line.unwrap_or(1));
    let entry = entries.find(|entry| entry.name == name);
    let shown = entry.clone().map(|entry| on_screen(context, store, entry));
    let change = shown.and_then(|shown| match selection.id {
        Some(id) => shown.changes().into_iter().find(|change| change.ids.contains(&id)),
        None => shown.change_at(line.saturating_sub(1)),
    });
    let is_behind = context.buffers.checked(path).is_some_and(|buffer| buffer.baseline.has_disk_changed());
    match entry.zip(change) {
        Some((entry, change)) => {
            Ok(vec![current(context, store, entry).only(|origin| change.ids.contains(&origin.id))])
        }
        None if is_behind => {
            Err(Code::Conflict.because(format!("{name} has changed on disk. Reload it, and look again.")))
        }
        None if selection.id.is_some() => {
            Err(Code::Conflict.because("That change is not as it was shown any more. Look again."))
        }
        None => Err(Code::NoChange.because(format!("There is no unreviewed change at {name}:{line}."))),
    }
}

impl Unreviewed {
    /// It blocks. A project without a store has none.
    pub(super) fn of(context: &Context, root: &Path, selection: &Selection) -> Result<Self> {
        let Some(mut store) = Store::existing(root).map_err(|error| store_failure(&error))? else {
            return Ok(Self::default());
        };
        store.catch_up();
        let (entries, notices) = (select(context, &store, selection), store.notices());
        store.save().map_err(|error| store_failure(&error))?;
        Ok(Self { entries: entries?, notices })
    }

    pub fn count(&self) -> usize {
        self.entries.iter().map(|entry| entry.changes().len()).sum()
    }

    /// Names the changes that may be the person's own.
    pub fn doubts(&self) -> Option<String> {
        let places = self.entries.iter().flat_map(|entry| {
            let doubtful = entry.changes().into_iter().filter(|change| !change.is_sure);
            doubtful.map(|change| format!("{}:{}", entry.name, change.lines.start + 1))
        });
        let places = Vec::from_iter(places);
        (!places.is_empty()).then(|| {
            format!("Revert all leaves out what may be your own change: {}.", listed(&places, places.len()))
        })
    }

    /// What a reviewer must know beside the changes.
    pub fn notes(&self) -> Vec<String> {
        let modes = self.entries.iter().filter(|entry| entry.has_lines() && entry.changed_mode().is_some());
        let modes = Vec::from_iter(modes.map(|entry| &entry.name));
        let modes = (!modes.is_empty())
            .then(|| format!("The permissions of {} have changed too.", listed(&modes, modes.len())));
        self.doubts().into_iter().chain(modes).chain(self.notices.clone()).collect()
    }

    /// The changes as a proposal would have them: from the person's files to the files now.
    pub(super) fn as_files(&self, root: &Path) -> Result<Vec<FileEdit>> {
        let target = |name: &str| Guard::for_showing(root, &guard::path_in(root, name));
        let file = |entry: &Entry| {
            let (change, format) = (Arc::new(entry.as_change()), Format::for_new_file(None));
            let (buffer, merged, revision, encoding) = Default::default();
            let snapshot =
                FileSnapshot { target: target(&entry.name), buffer, merged, revision, format, encoding };
            FileEdit::new(snapshot, change)
        };
        if self.entries.is_empty() {
            let sentences =
                ["There are no unreviewed changes.".to_string()].into_iter().chain(self.notices.clone());
            return Err(Code::NoChange.because(Vec::from_iter(sentences).join(" ")));
        }
        Ok(self.entries.iter().map(file).collect())
    }
}
