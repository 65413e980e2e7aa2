//! What a session needs of the editor that it serves, and of the other editors on this machine.

use std::path::{Path, PathBuf};
use std::time::Duration;

use futures_util::future::BoxFuture;
use serde::{Deserialize, Serialize};

use super::agent_writes::Written;
use super::snapshot::FileEdit;
use super::unsaved_text::UnsavedText;
use crate::failure::Result;
use crate::workspace::buffer::Buffer;
use crate::workspace::stamp::FileId;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sending {
    Approved,
    /// The editor asks the person about each hunk first.
    ForPreview,
}

/// Who saves a buffer after an edit.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Saving {
    /// A server cannot make this editor save.
    ByPerson,
    /// Its plugin saves the whole buffer.
    WholeBuffer,
    /// Its plugin writes the text that we give, and leaves the rest of the buffer unsaved.
    GivenText,
}

/// News for the person that no call's report carries.
pub enum Notice {
    /// The editor applied an edit after its caller had heard that it was not applied.
    LateEdit { name: String, is_taken_back: bool },
    /// An agent has not written what was accepted. With no `written`, it still may. `kept` has the adjustments.
    NotAsAccepted { place: String, written: Option<Written>, kept: Option<String> },
    /// An agent's write has been merged into a buffer with unsaved text.
    Merged { name: String, clash_line: Option<usize> },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Checking {
    BeforeEdit,
    AfterEdit,
}

/// The editor's answer to a request. An error has its reason.
pub type Answer = BoxFuture<'static, Result<(), String>>;

pub trait Editor: Send + Sync {
    fn name(&self) -> &str;

    /// Whether a call made in the editor sends its edit to this closed file there too.
    fn takes_closed(&self, file: &FileEdit) -> bool;

    /// `file` as this editor can make it, with a note where that falls short.
    fn fit(&self, file: FileEdit) -> Result<(FileEdit, Option<String>)>;

    /// Asks the editor to apply `files`. An `Ok` does not prove that it has.
    fn send(&self, files: Vec<FileEdit>, sending: Sending, label: String) -> Answer;

    /// How long typing can take to reach us.
    fn typing_lag(&self) -> Duration;

    /// How long to wait before believing that a file is closed.
    fn reopening_lag(&self) -> Duration;

    /// Whether it may hold a file that it has not announced, and would not reload that by itself.
    fn hides_files(&self) -> bool;

    /// Whether its process is stopped, as by Ctrl-Z.
    fn is_suspended(&self) -> bool;

    fn saving(&self) -> Saving;

    /// See `Saving::WholeBuffer`.
    fn save(&self, buffers: &[Buffer]);

    /// See `Saving::GivenText`. The file must still be as `buffer` last saw it.
    fn write(&self, buffer: &Buffer, text: String) -> Answer;

    /// Has a buffer with no unsaved text follow its file, where the editor needs and takes such a request.
    fn reload(&self, buffer: &Buffer);

    /// The file of `buffer` has been moved on disk.
    fn follow_move(&self, buffer: &Buffer, to: &Path);

    /// Whether its plugin passes on the errors of other language servers.
    fn reports_errors(&self) -> bool;

    /// Has the other language servers look at these files. Answers whether any does.
    fn check(&self, paths: Vec<PathBuf>, checking: Checking) -> BoxFuture<'static, bool>;

    fn tell(&self, notice: Notice);
}

/// A file that has unsaved text in an editor.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct UnsavedFile {
    pub path: PathBuf,
    /// Its id, if it has other names too.
    pub id: Option<FileId>,
    pub editor: String,
}

pub trait OtherEditors: Send + Sync {
    /// It blocks, and fails if an editor that works in one of `roots` cannot be asked.
    fn unsaved_files(&self, roots: &[PathBuf]) -> Result<Vec<UnsavedFile>>;

    /// What each of them that has unsaved text in the file at `path` would save. It blocks.
    fn unsaved_texts(&self, path: &Path) -> Vec<UnsavedText>;
}
