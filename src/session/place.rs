//! Where a file's text comes from, and so where its edit must go. An open buffer wins over the disk.

use std::path::Path;
use std::sync::Arc;

use encoding_rs::{Encoding, UTF_8};

use super::Session;
use crate::change::{FileChange, Operation};
use crate::failure::{Code, Result};
use crate::limits;
use crate::text::endings::same_lines;
use crate::text::{Edits, diff};
use crate::tools::Source;
use crate::workspace::buffers::Buffer;
use crate::workspace::disk::{self, Stored};
use crate::workspace::format::Format;
use crate::workspace::guard::Target;

#[derive(Clone, Debug)]
pub struct Place {
    pub target: Target,
    /// The state that the text was taken from, where the file is open.
    pub buffer: Option<Buffer>,
    /// Of the file on disk. Under an open buffer only its BOM is known.
    pub format: Format,
}

#[derive(Clone, Debug)]
pub struct Placed {
    pub place: Place,
    pub change: Arc<FileChange>,
}

impl Placed {
    pub fn path(&self) -> &Path {
        self.place.target.real()
    }

    pub fn with_edits(&self, edits: Edits) -> Self {
        Self { place: self.place.clone(), change: self.change.with_edits(edits).into() }
    }
}

/// The size of the old and new text of `files`.
pub fn text_bytes(files: &[Placed]) -> usize {
    files.iter().map(|file| file.change.old.len() + file.change.edits.inserted().len()).sum()
}

pub(super) struct Loaded {
    pub place: Place,
    /// `None` where the file does not exist.
    pub text: Option<String>,
}

impl Loaded {
    pub fn from_disk(target: Target, stored: Option<Stored>, encoding: Option<&'static Encoding>) -> Self {
        let format = stored.as_ref().map_or(Format::for_new_file(encoding), |stored| stored.format);
        Self { place: Place { target, buffer: None, format }, text: stored.map(|stored| stored.text) }
    }

    pub fn source(&self) -> Source<'_> {
        Source {
            name: self.place.target.name(),
            text: self.text.as_deref(),
            has_bom: self.place.format.has_bom,
        }
    }

    pub fn with_edits(self, edits: Edits) -> Placed {
        let (is_new, format) = (self.text.is_none(), self.place.format);
        let has_bom = format.has_bom && format.encoding == UTF_8;
        let operation = if is_new { Operation::Create } else { Operation::Edit };
        let change = FileChange::new(
            self.place.target.name().into(),
            operation,
            self.text.unwrap_or_default().into(),
            edits,
        )
        .with_bom(has_bom);
        Placed { place: self.place, change: change.into() }
    }

    /// Refuses new text that would be saved wrongly.
    pub fn check_holds(&self, edits: &Edits, encoding: Option<&'static Encoding>) -> Result<()> {
        let (Place { target, buffer, format }, text) =
            (&self.place, self.text.as_deref().unwrap_or_default());
        if edits.inserted().is_ascii() || format.has_bom {
            return Ok(());
        }
        if buffer.is_none() {
            return format.check_holds(target.name(), edits.inserted());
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
        match disk::decode(bytes, encoding).ok().filter(editor_agrees) {
            Some(stored) => stored.format.check_holds(target.name(), typed.inserted()),
            None => Err(Code::NotATextFile.because(format!(
                "{} is neither UTF-8 nor UTF-16 on disk, so the editor may save non-ASCII text wrongly. Pass the `encoding` that the editor has opened it in, or convert it there.",
                target.name()
            ))),
        }
    }
}

impl Session {
    pub(super) fn load(&self, target: Target, encoding: Option<&'static Encoding>) -> Result<Loaded> {
        if let Some(loaded) = self.load_open(&target)? {
            return Ok(loaded);
        }
        let stored = disk::read(target.real(), target.name(), encoding)?;
        Ok(Loaded::from_disk(target, stored, encoding))
    }

    /// `None` where the disk has the file's current text.
    pub(super) fn load_open(&self, target: &Target) -> Result<Option<Loaded>> {
        let Some(buffer) = self.buffers.get(target.real()) else {
            if self
                .unseen
                .lock()
                .unwrap()
                .get(target.real())
                .is_some_and(|then| *then == disk::modified(target.real()))
            {
                return Err(Code::Conflict.because(format!(
                    "The editor holds an earlier edit to {} that it has not shown redline. Save that file, then try again.",
                    target.name()
                )));
            }
            return Ok(None);
        };
        if buffer.text_len() > limits::FILE_BYTES {
            return Err(limits::file_too_large(target.name()));
        }
        let text = Some(buffer.text(target.name())?);
        Ok(Some(Loaded {
            place: Place {
                target: target.clone(),
                buffer: Some(buffer),
                format: disk::peek_format(target.real()),
            },
            text,
        }))
    }

    /// Whether the file at `path` is open with other text than the disk has.
    pub fn has_unsaved_text(&self, path: &Path) -> bool {
        self.buffers.get(path).is_some_and(|buffer| {
            buffer.text("").map_or(true, |text| differs_from_disk(path, &buffer, &text))
        })
    }
}

pub(super) fn differs_from_disk(path: &Path, buffer: &Buffer, text: &str) -> bool {
    match disk::read(path, "", None) {
        Ok(stored) => !same_lines(stored.as_ref().map_or("", |stored| &stored.text), text),
        Err(_) => buffer.revision != buffer.saved_revision,
    }
}
