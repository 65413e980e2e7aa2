//! A change on disk under an open buffer.

use super::obstacle::Obstacle;
use crate::text::Edits;
use crate::text::endings::{LfView, to_lf};
use crate::workspace::baseline::{Base, Content, DiskState, Text};
use crate::workspace::buffer::Buffer;

/// What has happened to a buffer's file since its base.
pub struct DiskChange {
    pub base: String,
    /// They have the base's line endings, which an editor may have changed on loading.
    pub edits: Edits,
    /// The base of a buffer that has taken these edits in.
    pub merged: Base,
}

impl DiskChange {
    pub fn of(buffer: &Buffer) -> Result<Self, Obstacle> {
        let (disk, text) = DiskState::read(&buffer.path);
        let text = text.ok_or(if disk.content == Content::Missing {
            Obstacle::Deleted
        } else {
            Obstacle::CannotMerge
        })?;
        if buffer.baseline.base().content.is_some_and(|then| then.is_converted_to(&disk.content)) {
            return Err(Obstacle::Converted);
        }
        let base = buffer.baseline.base().text.to_text();
        let edits = LfView::new(&base).rewrite(&to_lf(&text));
        let merged = Base { text: Text::new(&edits.apply(&base)), content: Some(disk.content) };
        Ok(Self { base, edits, merged })
    }
}
