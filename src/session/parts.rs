//! Divides a file that several proposals change into parts, each of which belongs to one of them.
//!
//! An unchanged line lies between the changes of any two proposals, so each border has a sure place in the new text
//! too. What a reviewer changes there belongs to the proposal in whose part it falls.

use std::ops::Range;

use crate::change::FileChange;
use crate::text::pairing::line_by_line;
use crate::text::{Edits, diff, lines};

pub struct Parts {
    /// The proposal that has each part, in the file's order.
    owners: Vec<usize>,
    /// Where each part but the first starts in the old text.
    borders: Vec<usize>,
}

impl Parts {
    /// `changed` has the whole lines of `old` that each proposal changes. `None` where those of two overlap or touch.
    pub fn new(old: &str, changed: impl Iterator<Item = (usize, Range<usize>)>) -> Option<Self> {
        let mut changed = Vec::from_iter(changed);
        changed.sort_by_key(|(_, range)| range.start);
        let (mut owners, mut borders, mut end) = (vec![changed.first()?.0], Vec::new(), 0);
        for (owner, range) in changed {
            if owners.last() != Some(&owner) {
                let between: Vec<_> = lines::split(old.get(end..range.start)?).map(str::len).collect();
                if between.is_empty() {
                    return None;
                }
                borders.push(end + between[..between.len() / 2].iter().sum::<usize>());
                owners.push(owner);
            }
            end = end.max(range.end);
        }
        Some(Self { owners, borders })
    }

    /// Each of `count` proposals' edits to the old text, where the reviewer has made `text` of `shown`.
    pub fn divide(&self, shown: &FileChange, text: &str, count: usize) -> Vec<Edits> {
        let (old, new) = (shown.old.as_str(), shown.new_text());
        let typed = diff::between(&new, text);
        let typed: Edits = typed.iter().flat_map(|edit| line_by_line(&new, edit)).collect();
        let borders = moved(&moved(&self.borders, &shown.diff().blocks), &typed);
        let ends = self.borders.iter().copied().zip(borders).chain([(old.len(), text.len())]);
        let (mut divided, mut start) = (vec![Edits::default(); count], (0, 0));
        for (owner, end) in self.owners.iter().zip(ends) {
            divided[*owner].append(&diff::between(&old[start.0..end.0], &text[start.1..end.1]), start.0);
            start = end;
        }
        divided
    }

    /// The proposal whose part has `line`, from 1, of the new text of `shown`.
    pub fn owner_of(&self, shown: &FileChange, line: usize) -> usize {
        let offset = lines::offset_of(&shown.new_text(), line.saturating_sub(1));
        self.owners[moved(&self.borders, &shown.diff().blocks).partition_point(|border| *border <= offset)]
    }
}

/// The rising `borders` after `edits`, none of which crosses one. An addition at a border goes before it.
fn moved(borders: &[usize], edits: &Edits) -> Vec<usize> {
    let (mut edits, mut added, mut removed) = (edits.iter().peekable(), 0, 0);
    let moved = |border: &usize| {
        while let Some(edit) = edits.next_if(|edit| edit.range.end <= *border) {
            (added, removed) = (added + edit.text.len(), removed + edit.range.len());
        }
        border + added - removed
    };
    borders.iter().map(moved).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::change::Operation;

    /// The text that each of `proposed` gives by itself, once the reviewer has made `text` of them all.
    fn shares(old: &str, proposed: [&str; 2], text: &str) -> Option<Vec<String>> {
        let edits = proposed.map(|new| diff::between(old, new));
        let changed = (0..2).flat_map(|at| edits[at].iter().map(move |edit| (at, edit.range)));
        let parts = Parts::new(old, changed)?;
        let all = edits.iter().flat_map(Edits::iter).collect();
        let shown = FileChange::new("a".into(), Operation::Edit, old.to_string().into(), all);
        Some(parts.divide(&shown, text, 2).iter().map(|edits| edits.apply(old)).collect())
    }

    #[test]
    fn each_change_of_the_reviewers_goes_to_the_proposal_beside_it() {
        for (text, expected) in [
            ("A\n-\nB\n", ["A\n-\nb\n", "a\n-\nB\n"]),
            ("a\n-\nB\n", ["a\n-\nb\n", "a\n-\nB\n"]),
            ("A\nmine\n-\nb\n", ["A\nmine\n-\nb\n", "a\n-\nb\n"]),
            ("A\n-\nmine\nB", ["A\n-\nb\n", "a\n-\nmine\nB"]),
            ("A1\n-1\nB1\n", ["A1\n-\nb\n", "a\n-1\nB1\n"]),
            ("", ["-\nb\n", "a\n"]),
        ] {
            for ending in ["\n", "\r\n"] {
                let ended = |text: &str| text.replace('\n', ending);
                let found =
                    shares(&ended("a\n-\nb\n"), [&ended("A\n-\nb\n"), &ended("a\n-\nB\n")], &ended(text));
                assert_eq!(found.unwrap(), expected.map(ended), "{text:?}");
            }
        }
    }

    #[test]
    fn changes_that_touch_have_no_border() {
        for proposed in [["A\nb\n", "a\nB\n"], ["a\n1\nb\n", "a\n2\nb\n"], ["A\nb\n", "1\nb\n"]] {
            assert_eq!(shares("a\nb\n", proposed, ""), None);
        }
    }
}
