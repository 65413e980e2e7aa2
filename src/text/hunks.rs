//! Edits as a reviewer sees them: whole changed lines, grouped into hunks with context.

use std::ops::Range;

use super::markers::{self, MARKER_NOW, MARKER_PROPOSED};
use super::{Edit, Edits, diff, lines, pairing};

const CONTEXT_LINES: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sign {
    Context,
    Removed,
    Added,
}

impl Sign {
    pub fn mark(self) -> char {
        match self {
            Sign::Context => ' ',
            Sign::Removed => '-',
            Sign::Added => '+',
        }
    }
}

#[derive(Clone, Debug)]
pub struct Hunk {
    /// Indexes into `LineDiff::blocks`.
    pub blocks: Range<usize>,
    /// Bytes of the old text, context included.
    pub old: Range<usize>,
    /// Line numbers from 1, context included.
    pub old_lines: Range<usize>,
    pub new_lines: Range<usize>,
    pub added: usize,
    pub removed: usize,
}

impl Hunk {
    /// The `@@` line, without a line break.
    pub fn header(&self) -> String {
        let (old, new) = (&self.old_lines, &self.new_lines);
        format!("@@ -{},{} +{},{} @@", shown_start(old), old.len(), shown_start(new), new.len())
    }

    /// The first number of the `@@` line.
    pub fn header_number(&self) -> usize {
        shown_start(&self.old_lines)
    }
}

/// An empty range goes by the line before it.
fn shown_start(lines: &Range<usize>) -> usize {
    lines.start - usize::from(lines.is_empty())
}

#[derive(Clone, Debug)]
pub struct LineDiff {
    /// Each replaces a run of whole lines.
    pub blocks: Edits,
    pub hunks: Vec<Hunk>,
    /// Where the lines of two edits meet inside a block: its index, the offset in the old text, and the
    /// offset in `blocks.inserted()`.
    seams: Vec<(usize, usize, usize)>,
}

impl LineDiff {
    pub fn new(old: &str, edits: &Edits) -> Self {
        let (mut blocks, mut seams, mut last_end) = (Edits::default(), Vec::new(), None);
        line_groups(old, edits, |_, changed| {
            for block in changed {
                if last_end.replace(block.range.end) == Some(block.range.start) {
                    seams.push((blocks.len() - 1, block.range.start, blocks.inserted().len()));
                }
                blocks.push_joined(block.range.clone(), block.text);
            }
        });
        let mut hunks: Vec<Hunk> = Vec::new();
        let mut numbering = lines::Numbering::new(old);
        let (mut total_added, mut total_removed) = (0, 0);
        // A marked clash stays in one hunk, so that all of it is shown and it is dropped as a whole.
        let mut is_in_clash = false;
        for (index, block) in blocks.iter().enumerate() {
            let line = numbering.line_at(block.range.start);
            let (removed, added) = (lines::count(&old[block.range.clone()]), lines::count(block.text));
            if hunks.last().is_none_or(|last| !is_in_clash && line > last.old_lines.end + 2 * CONTEXT_LINES) {
                let first = line.saturating_sub(CONTEXT_LINES).max(1);
                let start = (first..line).fold(block.range.start, |at, _| lines::start(old, at - 1));
                let new_first = first + total_added - total_removed;
                hunks.push(Hunk {
                    blocks: index..index,
                    old: start..start,
                    old_lines: first..first,
                    new_lines: new_first..new_first,
                    added: 0,
                    removed: 0,
                });
            }
            let hunk = hunks.last_mut().expect("one was just pushed");
            (hunk.blocks.end, hunk.old.end, hunk.old_lines.end) =
                (index + 1, block.range.end, line + removed);
            hunk.added += added;
            hunk.removed += removed;
            total_added += added;
            total_removed += removed;
            for line in lines::split(block.text) {
                is_in_clash =
                    markers::is(MARKER_NOW, line) || is_in_clash && !markers::is(MARKER_PROPOSED, line);
            }
        }
        for hunk in &mut hunks {
            for line in lines::split(&old[hunk.old.end..]).take(CONTEXT_LINES) {
                hunk.old.end += line.len();
                hunk.old_lines.end += 1;
            }
            hunk.new_lines.end += hunk.old_lines.len() + hunk.added - hunk.removed;
        }
        Self { blocks, hunks, seams }
    }

    pub fn blocks_of(&self, hunk: &Hunk) -> impl Iterator<Item = Edit<'_>> + use<'_> {
        hunk.blocks.clone().map(|index| self.blocks.get(index))
    }

    /// The bytes of the old text from a hunk's first change to its last.
    pub fn changed_range(&self, hunk: &Hunk) -> Range<usize> {
        self.blocks.get(hunk.blocks.start).range.start..self.blocks.get(hunk.blocks.end - 1).range.end
    }

    /// The number, from 1, of the line where `changed_range` starts.
    pub fn changed_line(&self, old: &str, hunk: &Hunk) -> usize {
        hunk.old_lines.start + lines::count_breaks(&old[hunk.old.start..self.changed_range(hunk).start])
    }

    /// What takes the place of `changed_range`.
    pub fn changed_text(&self, old: &str, hunk: &Hunk) -> String {
        let mut at = self.changed_range(hunk).start;
        self.blocks_of(hunk)
            .flat_map(|block| {
                [&old[std::mem::replace(&mut at, block.range.end)..block.range.start], block.text]
            })
            .collect()
    }

    /// A hunk's lines in the order of a unified diff, each with its ending.
    pub fn rows<'a>(&'a self, old: &'a str, hunk: &Hunk) -> impl Iterator<Item = (Sign, &'a str)> + use<'a> {
        self.rows_of(old, hunk, self.blocks_of(hunk))
    }

    /// As `rows`, with each added line directly after the line that it replaces. An old line that a
    /// reviewer keeps then stays in its place.
    pub fn paired_rows<'a>(
        &'a self,
        old: &'a str,
        hunk: &Hunk,
    ) -> impl Iterator<Item = (Sign, &'a str)> + use<'a> {
        let parts = hunk.blocks.clone().flat_map(|index| self.parts(index));
        self.rows_of(old, hunk, parts.flat_map(|part| pairing::line_by_line(old, part)))
    }

    /// `edits`, which are some of the blocks, in parts that can each be taken alone: several blocks one by one, and
    /// one block line by line. A marked clash stays whole.
    pub fn split(&self, old: &str, edits: &Edits) -> Vec<Edits> {
        let is_marker = |line| markers::is(MARKER_NOW, line) || markers::is(MARKER_PROPOSED, line);
        if lines::split(edits.inserted()).any(is_marker) {
            return vec![edits.clone()];
        }
        let mut steps: Vec<Edit> = edits.iter().collect();
        if let [only] = &steps[..]
            && let Some(index) = self.blocks.iter().position(|block| block == *only)
        {
            steps = self.parts(index).flat_map(|part| pairing::line_by_line(old, part)).collect();
        }
        let (mut pieces, mut is_open) = (Vec::<Edits>::new(), false);
        for Edit { range, text } in steps {
            // Taken apart from what follows it, a line with no break would run into the next.
            let lacks_break =
                [&old[range.clone()], text].iter().any(|text| !lines::is_start(text, text.len()));
            match pieces.last_mut().filter(|_| is_open) {
                Some(last) => last.push_joined(range, text),
                None if old[range.clone()] == *text => continue,
                None => pieces.push(Edits::one(range, text)),
            }
            is_open |= lacks_break;
        }
        pieces
    }

    /// A block, split where the lines of two edits meet.
    fn parts(&self, index: usize) -> impl Iterator<Item = Edit<'_>> {
        let (block, new) = (self.blocks.get(index), self.blocks.inserted_range(index));
        let seams = self.seams[self.seams.partition_point(|seam| seam.0 < index)..].iter();
        let ends = seams.take_while(move |seam| seam.0 == index).map(|seam| (seam.1, seam.2));
        ends.chain([(block.range.end, new.end)]).scan((block.range.start, new.start), |next, end| {
            let start = std::mem::replace(next, end);
            Some(Edit { range: start.0..end.0, text: &self.blocks.inserted()[start.1..end.1] })
        })
    }

    fn rows_of<'a, I: Iterator<Item = Edit<'a>>>(
        &self,
        old: &'a str,
        hunk: &Hunk,
        changes: I,
    ) -> impl Iterator<Item = (Sign, &'a str)> + use<'a, I> {
        let mut at = hunk.old.start;
        let trailing = &old[self.changed_range(hunk).end..hunk.old.end];
        changes
            .flat_map(move |change| {
                let leading = &old[std::mem::replace(&mut at, change.range.end)..change.range.start];
                [(Sign::Context, leading), (Sign::Removed, &old[change.range]), (Sign::Added, change.text)]
            })
            .chain([(Sign::Context, trailing)])
            .flat_map(|(sign, text)| lines::split(text).map(move |line| (sign, line)))
    }

    /// The edits of the hunks whose index `keep` picks.
    pub fn only(&self, keep: impl Fn(usize) -> bool) -> Edits {
        self.hunks
            .iter()
            .enumerate()
            .filter(|(index, _)| keep(*index))
            .flat_map(|(_, hunk)| self.blocks_of(hunk))
            .collect()
    }

    /// The edits that turn `old` into `new`, where that is some of these hunks and nothing else.
    pub fn subset_giving(&self, old: &str, new: &str) -> Option<Edits> {
        let mut kept = Vec::with_capacity(self.hunks.len());
        let mut rest = new.strip_prefix(&old[..self.changed_range(self.hunks.first()?).start])?;
        for (index, hunk) in self.hunks.iter().enumerate() {
            let range = self.changed_range(hunk);
            let next = self.hunks.get(index + 1).map(|next| self.changed_range(next).start);
            let gap = &old[range.end..next.unwrap_or(old.len())];
            let after = |text: &str| {
                rest.strip_prefix(text)?.strip_prefix(gap).filter(|rest| next.is_some() || rest.is_empty())
            };
            let taken = after(&self.changed_text(old, hunk));
            kept.push(taken.is_some());
            rest = taken.or_else(|| after(&old[range]))?;
        }
        Some(self.only(|index| kept[index]))
    }
}

/// `edits` widened to whole lines, less the lines that come out the same. Neighbours are joined.
pub fn whole_lines(old: &str, edits: &Edits) -> Edits {
    let mut blocks = Edits::default();
    line_groups(old, edits, |_, changed| {
        changed.iter().for_each(|block| blocks.push_joined(block.range.clone(), block.text))
    });
    blocks
}

/// Edits that share lines.
pub struct LineGroup {
    /// Their indexes.
    pub edits: Range<usize>,
    /// The whole lines of the old text that they cover.
    pub bytes: Range<usize>,
}

/// Calls `visit` with each group of `edits`, and the runs of whole lines that it changes.
pub fn line_groups(old: &str, edits: &Edits, mut visit: impl FnMut(LineGroup, &[Edit])) {
    let mut edits = edits.iter().enumerate().peekable();
    let mut new = String::new();
    while let Some((first, mut edit)) = edits.next() {
        let mut last = first;
        let start = lines::start(old, edit.range.start);
        let (mut at, mut line_end) = (start, start);
        new.clear();
        let end = loop {
            new.push_str(&old[at..edit.range.start]);
            new.push_str(edit.text);
            at = edit.range.end;
            // Many edits on one long line must not each search for its end.
            if line_end <= at {
                line_end = lines::next_start(old, at);
            }
            let end =
                if lines::is_start(old, at) && lines::is_start(&new, new.len()) { at } else { line_end };
            match edits.next_if(|(_, next)| next.range.start < end || end == old.len()) {
                Some(next) => (last, edit) = next,
                None => break end,
            }
        };
        new.push_str(&old[at..end]);
        let (replaced, group) = (&old[start..end], LineGroup { edits: first..last + 1, bytes: start..end });
        if lines::are_several(replaced) || lines::are_several(&new) {
            let changed = diff::between(replaced, &new);
            let placed = changed
                .iter()
                .map(|block| Edit { range: start + block.range.start..start + block.range.end, ..block });
            visit(group, &placed.collect::<Vec<_>>());
        } else if replaced != new {
            visit(group, &[Edit { range: start..end, text: &new }]);
        }
    }
}
