//! An entry as the changes that a person decides one by one, and as a diff.

use std::ops::Range;

use super::entry::{Body, Entry, text_of};
use crate::change::unreviewed::{Origin, old_text};
use crate::change::{FileChange, Operation};
use crate::text::{BOM, Edits, lines};
use crate::workspace::version::{Content, Version};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Kind {
    Lines,
    New,
    Deleted,
    Moved {
        from: String,
    },
    Permissions,
    /// The file is binary, very large, not UTF-8, or a link.
    NotText,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    pub kind: Kind,
    /// The agent's lines, counted from 0.
    pub lines: Range<usize>,
    /// The lines that they replace.
    pub old: String,
    /// The ids of its origins. The first one names the change.
    pub ids: Vec<u64>,
    pub is_sure: bool,
}

impl Change {
    fn new<'a>(
        kind: Kind,
        lines: Range<usize>,
        old: String,
        origins: impl Iterator<Item = &'a Origin>,
    ) -> Self {
        let origins = Vec::from_iter(origins);
        let (ids, is_sure) =
            (origins.iter().map(|origin| origin.id).collect(), origins.iter().all(|it| it.is_sure()));
        Self { kind, lines, old, ids, is_sure }
    }

    /// The lines that have its mark, in a text of `count` lines. A removal marks the line after it.
    pub fn marked_lines(&self, count: usize) -> Range<usize> {
        let start = self.lines.start.min(count.saturating_sub(1));
        start..self.lines.end.max(start + 1)
    }
}

/// A line that stands for a file which has no lines to show.
fn stand_in(version: &Version, age: &str) -> String {
    match &version.content {
        Content::Bytes(bytes) => format!("({age}{} bytes, not shown as text)\n", bytes.len()),
        Content::Link(to) => format!("(a link to {to:?})\n"),
        Content::Unknown => format!("({age}content, which redline does not keep)\n"),
    }
}

impl Entry {
    pub fn line_count(&self) -> usize {
        self.marked().map_or(1, |marked| lines::count(&marked.text))
    }

    /// They are in order.
    pub fn changes(&self) -> Vec<Change> {
        let whole = |kind, lines, old| vec![Change::new(kind, lines, old, self.origins())];
        let marked = match &self.body {
            _ if self.is_empty() => return Vec::new(),
            _ if self.old_name().is_none() => return whole(Kind::New, 0..self.line_count(), String::new()),
            Body::Whole { new: None, .. } => {
                return whole(Kind::Deleted, 0..0, text_of(self.base().as_ref()).unwrap_or_default().into());
            }
            Body::Whole { old, new } if old != new || *old == Some(Content::Unknown) => {
                return whole(Kind::NotText, 0..0, String::new());
            }
            Body::Whole { .. } => None,
            Body::Text(marked) => Some(marked),
        };
        let kind = self.moved_from().map_or(Kind::Permissions, |from| Kind::Moved { from: from.into() });
        let event = self
            .event
            .as_ref()
            .map(|event| Change::new(kind, 0..0, String::new(), [&event.origin].into_iter()));
        let lines = marked.map(|marked| marked.lines()).unwrap_or_default();
        let hunks =
            marked.into_iter().flat_map(|marked| marked.hunks.chunk_by(|a, b| a.origin.id == b.origin.id));
        let hunks = hunks.map(|hunks| {
            let range = hunks[0].lines.start..hunks[hunks.len() - 1].lines.end;
            Change::new(
                Kind::Lines,
                range.clone(),
                old_text(&lines, range, hunks),
                hunks.iter().map(|hunk| &hunk.origin),
            )
        });
        event.into_iter().chain(hunks).collect()
    }

    /// The change with its mark on `line`, counted from 0. A file that has only one for all of it has that on every line.
    pub fn change_at(&self, line: usize) -> Option<Change> {
        let count = self.line_count();
        let is_here = |change: &Change| {
            self.marked().is_none() || change.marked_lines(count).contains(&line.min(count.saturating_sub(1)))
        };
        self.changes().into_iter().find(is_here)
    }

    /// Whether its diff has its real texts.
    pub fn has_lines(&self) -> bool {
        match self.marked() {
            Some(marked) => !marked.hunks.is_empty() || self.old_name() != Some(&self.name),
            None => self.is_deleted() && text_of(self.base().as_ref()).is_some(),
        }
    }

    /// The change from the person's file to the file now. Without `has_lines`, a line stands for each side.
    pub fn as_change(&self) -> FileChange {
        let operation = match self.old_name() {
            None => Operation::Create,
            Some(_) if self.is_deleted() => Operation::Delete,
            Some(old) if old != self.name => Operation::Move { to: self.name.clone() },
            Some(_) => Operation::Edit,
        };
        let name = self.old_name().unwrap_or(&self.name).to_string();
        let (old, edits) = match self.marked().filter(|_| self.has_lines()) {
            Some(marked) => {
                let reversal = marked.reversal(|_| true);
                (reversal.apply(&marked.text), reversal.inverse(&marked.text))
            }
            None => {
                let is_mode = self.changes().first().is_some_and(|change| change.kind == Kind::Permissions);
                let side = |version: Option<Version>, age| match &version {
                    Some(version) if is_mode => {
                        format!("(permissions {:o})\n", version.mode.unwrap_or_default() & 0o7777)
                    }
                    Some(version) => text_of(Some(version))
                        .filter(|_| self.is_deleted())
                        .map_or_else(|| stand_in(version, age), String::from),
                    None => String::new(),
                };
                let is_same = self.moved_from().is_some() && self.base() == self.now();
                let (old, new) = (side(self.base(), "old "), side(self.now(), "new "));
                let edits = if is_same || old.is_empty() && new.is_empty() {
                    Edits::default()
                } else {
                    Edits::one(0..old.len(), &new)
                };
                (old, edits)
            }
        };
        let new = old.starts_with(BOM).then(|| edits.apply(&old));
        match new.as_ref().and_then(|new| new.strip_prefix(BOM)) {
            Some(new) => {
                let old = old[BOM.len()..].to_string();
                let edits = crate::text::diff::between(&old, new);
                FileChange::new(name, operation, old.into(), edits).with_bom(true)
            }
            None => FileChange::new(name, operation, old.into(), edits),
        }
    }
}
