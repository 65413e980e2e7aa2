//! A file's true text with the place that it came from, and a change to that text.

use std::path::Path;
use std::sync::Arc;

use encoding_rs::{Encoding, UTF_8};

use crate::change::{FileChange, Operation};
use crate::failure::{Code, Result};
use crate::text::words::counted;
use crate::text::{BOM, Edits, diff};
use crate::tools::Source;
use crate::workspace::baseline::{Base, Content};
use crate::workspace::buffer::Buffer;
use crate::workspace::disk::{self, Stored};
use crate::workspace::format::Format;
use crate::workspace::guard::{Guard, Target};

/// Where a text was taken from, which is where its edit must go.
#[derive(Clone, Debug)]
pub struct FileSnapshot {
    pub target: Target,
    /// The buffer that has the true text. Without one, the disk has it.
    pub buffer: Option<Box<Buffer>>,
    /// The file on disk, where the true text is the buffer's with that file's changes merged in.
    pub merged: Option<Base>,
    /// The revision of the file's buffer, also of one that is out of date.
    pub revision: Option<u64>,
    /// The format of the file on disk. Under a buffer only its BOM is known.
    pub format: Format,
    /// The encoding to read the file in again.
    pub encoding: Option<&'static Encoding>,
}

impl FileSnapshot {
    /// A buffer may be open under another name of a hard link.
    pub fn path(&self) -> &Path {
        self.buffer.as_ref().map_or(self.target.real(), |buffer| &buffer.path)
    }
}

/// What a change needs besides its file's text.
#[derive(Clone, Debug, Default)]
pub struct Placement {
    /// Where a move leads.
    pub destination: Option<Target>,
    /// The file whose text moves here, where that shows as a change to each of the two.
    pub takes_text_of: Option<String>,
    /// The permissions of a file that comes back.
    pub mode: Option<u32>,
    /// The edit goes to the disk unless the buffer has unsaved text.
    pub prefers_disk: bool,
    /// It goes to the disk or nowhere, as it changes the line endings or the BOM.
    pub needs_disk: bool,
}

#[derive(Clone, Debug)]
pub struct FileEdit {
    pub snapshot: FileSnapshot,
    pub change: Arc<FileChange>,
    /// The change as it was proposed, where a review has carried it over to another text.
    pub first_change: Option<Arc<FileChange>>,
    pub replacements: usize,
    pub placement: Placement,
}

impl FileEdit {
    pub fn new(snapshot: FileSnapshot, change: Arc<FileChange>) -> Self {
        Self { snapshot, change, first_change: None, replacements: 0, placement: Placement::default() }
    }

    pub fn path(&self) -> &Path {
        self.snapshot.path()
    }

    /// Where the file is afterwards.
    pub fn new_path(&self) -> &Path {
        self.placement.destination.as_ref().map_or(self.path(), |to| to.real())
    }

    pub fn with_change(&self, change: Arc<FileChange>) -> Self {
        // The mode is for bringing a deleted file back. One that stays keeps its own.
        let mode = self.placement.mode.filter(|_| change.operation != Operation::Edit);
        Self { change, placement: Placement { mode, ..self.placement.clone() }, ..self.clone() }
    }

    pub fn with_edits(&self, edits: Edits) -> Self {
        self.with_change(self.change.with_edits(edits).into())
    }

    /// The same result, as edits to the buffer's own text.
    pub fn for_buffer(&self) -> Result<Self> {
        let Some(buffer) = self.snapshot.buffer.as_ref().filter(|_| self.snapshot.merged.is_some()) else {
            return Ok(self.clone());
        };
        let (name, text) = (&self.change.name, buffer.text(&self.change.name)?);
        let edits = diff::between(&text, &self.change.new_text());
        Ok(self.with_change(FileChange::new(name.clone(), Operation::Edit, text.into(), edits).into()))
    }
}

/// The size of the old and new text of `files`.
pub fn text_bytes(files: &[FileEdit]) -> usize {
    files.iter().map(|file| file.change.old.len() + file.change.edits.inserted().len()).sum()
}

/// Names one file by its name, and several by their number.
pub fn place_of(files: &[FileEdit]) -> String {
    match files {
        [file] => file.change.name.clone(),
        _ => counted(files.len(), "file"),
    }
}

pub struct Loaded {
    pub snapshot: FileSnapshot,
    /// `None` where the file does not exist.
    pub text: Option<String>,
}

impl Loaded {
    pub fn source(&self) -> Source<'_> {
        Source {
            name: self.snapshot.target.name(),
            text: self.text.as_deref(),
            has_bom: self.snapshot.format.has_bom,
        }
    }

    /// Makes a UTF-8 BOM on disk the first character of the text, where an edit can reach it.
    pub fn show_bom(&mut self) {
        let format = &mut self.snapshot.format;
        if let (Some(text), None) = (&mut self.text, &self.snapshot.buffer)
            && format.has_bom
            && format.encoding == UTF_8
        {
            text.insert_str(0, BOM);
            format.has_bom = false;
        }
    }

    pub fn is_secret(&self, guard: &Guard) -> bool {
        guard.is_secret(&self.snapshot.target, self.text.as_deref().unwrap_or_default())
    }

    /// Creates the file if it does not exist.
    pub fn with_edits(self, edits: Edits, replacements: usize) -> FileEdit {
        let operation = if self.text.is_none() { Operation::Create } else { Operation::Edit };
        FileEdit { replacements, ..self.with_operation(operation, edits) }
    }

    pub fn with_operation(self, operation: Operation, edits: Edits) -> FileEdit {
        let Self { snapshot, text } = self;
        let change =
            FileChange::new(snapshot.target.name().into(), operation, text.unwrap_or_default().into(), edits)
                .with_bom(snapshot.format.has_bom && snapshot.format.encoding == UTF_8);
        FileEdit::new(snapshot, change.into())
    }

    pub fn check_reading(&self) -> Result<()> {
        self.snapshot
            .format
            .check_reading(self.snapshot.target.name(), self.text.as_deref().unwrap_or_default())
    }

    /// Refuses new text that would be saved wrongly.
    pub fn check_holds(&self, edits: &Edits) -> Result<()> {
        let FileSnapshot { target, buffer, format, encoding, .. } = &self.snapshot;
        let text = self.text.as_deref().unwrap_or_default();
        if edits.inserted().is_ascii() || format.has_bom {
            return Ok(());
        }
        let Some(buffer) = buffer else { return format.check_holds(target.name(), edits.inserted()) };
        if matches!(buffer.baseline.disk.content, Content::Text { .. } | Content::Missing) {
            return Ok(());
        }
        let Some(bytes) = disk::read_bytes(target.real(), target.name())?
            .filter(|bytes| simdutf8::basic::from_utf8(bytes).is_err())
        else {
            return Ok(());
        };
        let typed = diff::tightened(text, edits);
        if typed.inserted().is_ascii() {
            return Ok(());
        }
        // Neovim shows a GBK file as Latin-1, and would save new Chinese text as question marks.
        let editor_agrees = |stored: &Stored| {
            stored
                .text
                .split(|c: char| c.is_ascii())
                .filter(|run| !run.is_empty())
                .take(8)
                .any(|run| text.contains(run))
        };
        match disk::decode(bytes, *encoding).ok().filter(editor_agrees) {
            Some(stored) => stored.format.check_holds(target.name(), typed.inserted()),
            None => Err(Code::NotATextFile.because(format!(
                "{} is neither UTF-8 nor UTF-16 on disk, so the editor may save non-ASCII text wrongly. Convert it there. Or pass the `encoding` that the editor has opened it in.",
                target.name()
            ))),
        }
    }
}
