//! Finds a file's true text: in its buffer, on disk, or in both. Nothing else decides that.
//!
//! | Typed in | Changed on disk | The true text |
//! |---|---|---|
//! | either | no | the buffer |
//! | no | yes, or gone | the disk |
//! | yes | yes | both, merged |
//! | yes | gone | none |

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Duration;

use encoding_rs::Encoding;

use super::context::Context;
use super::disk_change::DiskChange;
use super::editor::UnsavedFile;
use super::obstacle::Obstacle;
use super::snapshot::{FileSnapshot, Loaded};
use crate::change::rebase::rebase;
use crate::failure::{Failure, Result};
use crate::limits;
use crate::workspace::baseline::SyncState;
use crate::workspace::buffer::Buffer;
use crate::workspace::disk::{self, Stored};
use crate::workspace::format::Format;
use crate::workspace::guard::Target;
use crate::workspace::stamp::{FileId, Stamp};

/// A save or a reload that is under way looks like a clash for this long.
const SETTLING: Duration = Duration::from_millis(150);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// The text is only shown.
    Reading,
    /// A change to it will wait for a verdict.
    Proposing,
    /// An agent that reads and writes the disk by itself has made a change for it.
    FollowingAgent,
    Writing,
}

/// One look at the files. It asks the other editors at most once, and may block.
pub struct Loader<'a> {
    context: &'a Context,
    roots: &'a [PathBuf],
    purpose: Purpose,
    prefers_disk: bool,
    unsaved_elsewhere: OnceLock<Result<Vec<UnsavedFile>>>,
    /// The open files that have other names too.
    linked: OnceLock<HashMap<FileId, PathBuf>>,
    is_suspended: OnceLock<bool>,
}

impl<'a> Loader<'a> {
    pub fn new(context: &'a Context, roots: &'a [PathBuf], purpose: Purpose) -> Self {
        let (unsaved_elsewhere, linked, is_suspended) = Default::default();
        Self { context, roots, purpose, prefers_disk: false, unsaved_elsewhere, linked, is_suspended }
    }

    /// With `true`, every load is as `load_preferring_disk`.
    pub fn preferring_disk(self, prefers_disk: bool) -> Self {
        Self { prefers_disk, ..self }
    }

    pub fn open_paths(&self) -> Vec<PathBuf> {
        self.context.buffers.paths()
    }

    pub fn load(&self, target: Target, encoding: Option<&'static Encoding>) -> Result<Loaded> {
        self.load_with(target, encoding, false)
    }

    /// As `load`, but from the disk unless a buffer has unsaved text.
    pub fn load_preferring_disk(
        &self,
        target: Target,
        encoding: Option<&'static Encoding>,
    ) -> Result<Loaded> {
        self.load_with(target, encoding, true)
    }

    fn load_with(
        &self,
        target: Target,
        encoding: Option<&'static Encoding>,
        prefers_disk: bool,
    ) -> Result<Loaded> {
        match self
            .find(&target, encoding, prefers_disk)
            .map_err(|obstacle| obstacle.failure(target.name()))?
        {
            Found::InBuffer(loaded) => Ok(*loaded),
            Found::OnDisk(on_disk) => {
                let stored = disk::read(target.real(), target.name(), encoding)?;
                Ok(on_disk.loaded(target, stored, encoding))
            }
        }
    }

    /// Says where the true text is, and leaves reading the disk to the caller.
    pub fn find(
        &self,
        target: &Target,
        encoding: Option<&'static Encoding>,
        prefers_disk: bool,
    ) -> Result<Found, Obstacle> {
        let found = self.find_now(target, encoding, prefers_disk);
        let is_fresh = || Stamp::of(target.real()).is_some_and(|stamp| stamp.is_younger_than(SETTLING));
        if matches!(found, Err(Obstacle::Clash { .. } | Obstacle::CannotMerge)) && is_fresh() {
            std::thread::sleep(SETTLING);
            return self.find_now(target, encoding, prefers_disk);
        }
        found
    }

    fn find_now(
        &self,
        target: &Target,
        encoding: Option<&'static Encoding>,
        prefers_disk: bool,
    ) -> Result<Found, Obstacle> {
        let own = self.context.buffers.checked(target.real());
        let on_disk = OnDisk { revision: own.as_ref().map(|buffer| buffer.revision) };
        if self.purpose == Purpose::FollowingAgent {
            return Ok(Found::OnDisk(on_disk));
        }
        let has_unsaved_text = |buffer: &Buffer| buffer.sync_state().has_unsaved_text();
        let buffer = match own {
            Some(own) if has_unsaved_text(&own) => Some(own),
            own => self.linked_buffer(target.real()).filter(has_unsaved_text).or(own),
        };
        let state = buffer.as_ref().map(Buffer::sync_state);
        let is_unsaved = state.is_some_and(SyncState::has_unsaved_text);
        if !is_unsaved
            && (self.purpose != Purpose::Reading || state != Some(SyncState::Clean))
            && let Some(editor) = self.unsaved_in(target.real()).map_err(Obstacle::Other)?
        {
            return Err(Obstacle::UnsavedIn { editor });
        }
        let Some(buffer) = buffer else {
            let unseen = self.context.unseen.lock().unwrap().get(target.real()).copied();
            let is_unseen = unseen.is_some_and(|then| then == Stamp::of(target.real()));
            return if is_unseen { Err(Obstacle::Unseen) } else { Ok(Found::OnDisk(on_disk)) };
        };
        let suspended = self.context.editor.as_deref().filter(|editor| {
            self.purpose == Purpose::Writing && *self.is_suspended.get_or_init(|| editor.is_suspended())
        });
        match (state, suspended) {
            (_, Some(editor)) if is_unsaved => Err(Obstacle::Suspended { editor: editor.name().into() }),
            (Some(SyncState::OutOfDate), _) | (_, Some(_)) => Ok(Found::OnDisk(on_disk)),
            (Some(SyncState::Clean), _) if prefers_disk || self.prefers_disk => Ok(Found::OnDisk(on_disk)),
            _ => from_buffer(target, buffer, encoding).map(|loaded| Found::InBuffer(loaded.into())),
        }
    }

    /// The buffer of another name of the file at `path`.
    fn linked_buffer(&self, path: &Path) -> Option<Buffer> {
        let linked = self.linked.get_or_init(|| {
            self.open_paths()
                .into_iter()
                .filter_map(|path| Some((Stamp::of(&path)?.shared_id()?, path)))
                .collect()
        });
        let id = (!linked.is_empty()).then(|| Stamp::of(path)?.shared_id())??;
        self.context.buffers.checked(linked.get(&id)?)
    }

    /// Fails as a whole where an editor cannot be asked, so that a search does not just pass over every file.
    pub fn unsaved_elsewhere(&self) -> Result<&[UnsavedFile]> {
        let unsaved =
            self.unsaved_elsewhere.get_or_init(|| self.context.other_editors.unsaved_files(self.roots));
        unsaved.as_deref().map_err(Failure::clone)
    }

    /// Names another editor that has unsaved text in the file at `path`.
    pub fn unsaved_in(&self, path: &Path) -> Result<Option<String>> {
        let is_this = |file: &&UnsavedFile| {
            file.path == path
                || (file.id.is_some() && file.id == Stamp::of(path).and_then(|stamp| stamp.shared_id()))
        };
        Ok(self.unsaved_elsewhere()?.iter().find(is_this).map(|file| file.editor.clone()))
    }
}

pub enum Found {
    InBuffer(Box<Loaded>),
    OnDisk(OnDisk),
}

/// Proof that the disk has a file's true text.
pub struct OnDisk {
    revision: Option<u64>,
}

impl OnDisk {
    /// `named` is the encoding for a file that does not exist yet.
    pub fn loaded(self, target: Target, stored: Option<Stored>, named: Option<&'static Encoding>) -> Loaded {
        let format = stored.as_ref().map_or(Format::for_new_file(named), |stored| stored.format);
        let encoding = Some(format.encoding);
        let snapshot =
            FileSnapshot { target, buffer: None, merged: None, revision: self.revision, format, encoding };
        Loaded { snapshot, text: stored.map(|stored| stored.text) }
    }
}

fn from_buffer(
    target: &Target,
    buffer: Buffer,
    encoding: Option<&'static Encoding>,
) -> Result<Loaded, Obstacle> {
    if buffer.mirror.text_len() > limits::FILE_BYTES {
        return Err(Obstacle::Other(limits::file_too_large(target.name())));
    }
    let (mut text, mut merged) = (buffer.text(target.name()).map_err(Obstacle::Other)?, None);
    if buffer.sync_state() == SyncState::Diverged {
        let change = DiskChange::of(&buffer)?;
        let rebased = rebase(&change.base, &change.edits, &text)
            .map_err(|clash| Obstacle::Clash { line: clash.line })?;
        (text, merged) = (rebased.edits.apply(&text), Some(change.merged));
    }
    let (revision, format) = (Some(buffer.revision), buffer.baseline.disk.format());
    let snapshot = FileSnapshot {
        target: target.clone(),
        buffer: Some(buffer.into()),
        merged,
        revision,
        format,
        encoding,
    };
    Ok(Loaded { snapshot, text: Some(text) })
}
