//! The list of matches, as it is written below the fields.

use std::collections::HashMap;
use std::fmt::Write;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use super::choices::{Choice, Choices};
use super::fields::{Fields, OPTIONS};
use crate::change::FileChange;
use crate::review::excerpt::{Excerpt, excerpts};
use crate::text::words::{counted, shortened, visible};
use crate::text::{Edits, lines};

/// An editor has to take the whole list again for each pause in typing.
const MOST_EXCERPTS: usize = 1000;
const MOST_BYTES: usize = 1 << 20;
const MOST_NOTE_CHARS: usize = 300;
const HOW: &str = "Delete a match to skip it, or edit its + line. Code action: Accept all.";

/// A file in which the search has matches, each as one edit.
#[derive(Clone)]
pub struct FoundFile {
    pub name: String,
    pub path: PathBuf,
    pub change: Arc<FileChange>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Progress {
    Searching,
    /// `idle_matches` have their new text already.
    Complete {
        idle_matches: usize,
        notes: Vec<String>,
    },
    /// It says why there is nothing to list.
    Nothing(String),
    /// The change has been made, as these lines say.
    Done(Vec<String>),
}

pub(super) struct ListedExcerpt {
    range: Range<usize>,
    matches: Range<usize>,
    /// It counts from 1.
    pub line: usize,
    /// It reads `12:`, or `12:5032:` with the column where it starts inside its line.
    pub label: String,
    pub choice: Choice,
}

pub(super) struct ListedFile {
    pub found: FoundFile,
    pub excerpts: Vec<ListedExcerpt>,
    /// For the label of each `-` row, the index of its excerpt, and its own among that one's rows.
    pub rows: HashMap<String, (usize, usize)>,
    /// How many of its matches are below the cut.
    pub unlisted: usize,
}

impl ListedFile {
    pub fn excerpt(&self, index: usize) -> Excerpt<'_> {
        let ListedExcerpt { range, matches, .. } = &self.excerpts[index];
        Excerpt { change: &self.found.change, range: range.clone(), matches: matches.clone() }
    }

    pub fn heading(&self) -> String {
        format!("@@ {} @@", visible(&self.found.name))
    }

    /// Lists excerpts until `room`, which counts excerpts and bytes, runs out.
    fn write(found: &FoundFile, choices: &Choices, room: &mut (usize, usize), text: &mut String) -> Self {
        let (old, unlisted) = (&found.change.old, choices.count(&found.path, &found.change));
        let mut file = Self { found: found.clone(), excerpts: Vec::new(), rows: HashMap::new(), unlisted };
        let mut numbering = lines::Numbering::new(old);
        for excerpt in excerpts(&found.change) {
            let choice = choices.of(&found.path, &excerpt);
            if choice.count(&excerpt) == 0 {
                continue;
            }
            let bytes = excerpt.range.len() * 2 + excerpt.edits().map(|edit| edit.text.len()).sum::<usize>();
            let Some(left) = room.0.checked_sub(1).zip(room.1.checked_sub(bytes)) else {
                room.0 = 0;
                break;
            };
            *room = left;
            if file.excerpts.is_empty() {
                let _ = writeln!(text, "\n{}", file.heading());
            }
            let (start, line) = (excerpt.range.start, numbering.line_at(excerpt.range.start));
            // An excerpt may start just where the last one ended, at the start of a line.
            let label = match start - lines::start(old, start) {
                0 if !file.rows.contains_key(&format!("{line}:")) => format!("{line}:"),
                column => format!("{line}:{}:", column + 1),
            };
            for (index, row) in excerpt.before().split('\n').enumerate() {
                let label = if index == 0 { label.clone() } else { format!("{}:", line + index) };
                let _ = writeln!(text, "-{label} {row}");
                file.rows.insert(label, (file.excerpts.len(), index));
            }
            *text += &added_rows(&label, &choice.shown(&excerpt));
            file.unlisted -= choice.count(&excerpt);
            let Excerpt { range, matches, .. } = excerpt;
            file.excerpts.push(ListedExcerpt { range, matches, line, label, choice });
        }
        file
    }
}

pub(super) fn added_rows(label: &str, text: &str) -> String {
    text.split('\n').map(|row| format!("+{label} {row}\n")).collect()
}

pub struct Listing {
    /// The list's first line ends in it, which tells after an undo which list the panel has.
    pub number: usize,
    pub fields: Fields,
    pub progress: Progress,
    pub choices: Choices,
    pub(super) files: Vec<ListedFile>,
    /// The matches that were found, and how many of them are to be replaced.
    pub(super) found: usize,
    pub(super) count: usize,
    /// How many of the latter are below the cut.
    pub unlisted: usize,
    status: String,
    rest: String,
}

fn matches(count: usize) -> String {
    format!("{count} {}", if count == 1 { "match" } else { "matches" })
}

/// The number of the listing that `list` was written from.
pub fn list_number(list: &str) -> Option<usize> {
    let mut remarks = list.lines().take_while(|line| line.starts_with('#'));
    remarks.find_map(|line| line.trim_end().strip_suffix(']')?.rsplit_once("  [")?.1.parse().ok())
}

impl Listing {
    /// `found` is in the order to show.
    pub fn new(
        number: usize,
        fields: Fields,
        progress: Progress,
        found: &[FoundFile],
        mut choices: Choices,
    ) -> Self {
        let (mut rows, mut room, mut files) = (String::new(), (MOST_EXCERPTS, MOST_BYTES), Vec::new());
        let (mut count, mut unlisted, mut remarks) = (0, 0, Vec::new());
        for file in found {
            choices.follow(&file.path, &file.change);
            let (skips, hand_edits) = choices.missing(&file.path);
            if skips > 0 {
                let (skips, name) = (matches(skips), &file.name);
                remarks.push(format!("Lost track of {skips} that you skipped in {name}. Check its list."));
            }
            for typed in hand_edits {
                remarks.push(format!(
                    "Its line in {} has changed, so this hand edit is dropped: {typed}",
                    file.name
                ));
            }
            let in_file = choices.count(&file.path, &file.change);
            let listed = (room.0 > 0).then(|| ListedFile::write(file, &choices, &mut room, &mut rows));
            count += in_file;
            unlisted += listed.as_ref().map_or(in_file, |listed| listed.unlisted);
            files.extend(listed.filter(|listed| !listed.excerpts.is_empty()));
        }
        let total: usize = found.iter().map(|file| file.change.edits.len()).sum();
        let counts = format!("{} in {}", matches(total), counted(found.len(), "file"));
        let mut status = match &progress {
            Progress::Searching if total == 0 => "Searching…".into(),
            Progress::Searching => format!("Searching… {counts} so far."),
            Progress::Nothing(why) => why.clone(),
            Progress::Done(lines) => {
                remarks.extend_from_slice(&lines[1..]);
                lines[0].clone()
            }
            Progress::Complete { idle_matches, notes } => {
                remarks.extend_from_slice(notes);
                match idle_matches {
                    0 => format!("{counts}."),
                    idle => format!("{counts}, and {idle} that the replacement leaves the same."),
                }
            }
        };
        if count < total {
            let _ = write!(status, " {} skipped.", total - count);
        }
        if count > 0 && fields.replace.is_empty() {
            status += " An empty replacement deletes.";
        }
        if unlisted > 0 {
            remarks.insert(
                0,
                format!(
                    "The list is cut after {}. Accept all also replaces the other {unlisted}.",
                    count - unlisted
                ),
            );
            rows += "\n# The list is cut here. To see the rest, narrow the search or the files.\n";
        }
        if !matches!(progress, Progress::Done(_)) {
            remarks.push(format!("Options: {}", OPTIONS.map(|(name, _)| name).join(" ")));
            remarks
                .extend(["Files: folders or globs. Empty means the whole workspace.", HOW].map(String::from));
        }
        let remark = |text: &String| format!("# {}\n", visible(&shortened(text, MOST_NOTE_CHARS)));
        let rest = remarks.iter().map(remark).chain([rows]).collect();
        let status = visible(&shortened(&status, MOST_NOTE_CHARS)).into();
        Self { number, fields, progress, choices, files, found: total, count, unlisted, status, rest }
    }

    pub fn text(&self) -> String {
        format!("# {}  [{}]\n{}", self.status, self.number, self.rest)
    }

    pub fn is_complete(&self) -> bool {
        matches!(self.progress, Progress::Complete { .. })
    }

    /// Whether it says the same as `other`, about the same texts.
    pub fn is_like(&self, other: &Self) -> bool {
        let same = |(a, b): (&ListedFile, &ListedFile)| a.found.change.old == b.found.change.old;
        (&self.status, &self.rest) == (&other.status, &other.rest)
            && self.files.iter().zip(&other.files).all(same)
    }

    /// The size of the texts that it holds.
    pub fn bytes(&self) -> usize {
        self.rest.len() + self.files.iter().map(|file| file.found.change.old.len()).sum::<usize>()
    }

    /// What accepting makes of `file` with `choices`, and how many matches that replaces. With `only_listed`, it stops
    /// at the cut. `None` where a line that was skipped or edited by hand has changed in the file.
    pub fn accepted(
        &self,
        file: &FoundFile,
        choices: &mut Choices,
        only_listed: bool,
    ) -> Option<(Edits, usize)> {
        choices.follow(&file.path, &file.change).then_some(())?;
        let end = match only_listed {
            true => {
                let listed = self.files.iter().find(|listed| listed.found.path == file.path);
                listed.and_then(|listed| listed.excerpts.last()).map_or(0, |last| last.range.start + 1)
            }
            false if choices.has_file(&file.path) => usize::MAX,
            false => return Some((file.change.edits.clone(), file.change.edits.len())),
        };
        Some(choices.apply(&file.path, &file.change, end))
    }
}
