//! Counts the proposed edits that a reviewer left unmade.
//!
//! Where lines repeat, a diff may pair any of them. So the count goes by which lines each hunk has
//! gained and lost against the proposal, more than by where they are.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use crate::change::FileChange;
use crate::change::rebase::rebase;
use crate::text::hunks::{Hunk, line_groups};
use crate::text::{Edit, Edits, diff, lines, pairing};

/// `accepted` are whole-line edits to the old text, and `adjustments` are those to the `proposed` text.
pub fn count(change: &FileChange, accepted: &Edits, proposed: &str, adjustments: &Edits) -> usize {
    let mut review = Review::new(change, accepted, proposed, adjustments);
    let mut dropped = 0;
    line_groups(&change.old, &change.edits, |group, blocks| {
        let steps: Vec<Edit> =
            blocks.iter().flat_map(|block| pairing::line_by_line(&change.old, block.clone())).collect();
        // Edits that share a line share its fate.
        let (mut judged_until, mut is_dropped) = (0, false);
        for edit in group.edits.clone().map(|index| change.edits.get(index)) {
            let end = if group.edits.len() == 1 { steps.len() } else { steps_until(&edit, &steps) };
            if end > judged_until {
                is_dropped = review.has_dropped(&steps[judged_until..end]);
                judged_until = end;
            }
            dropped += usize::from(is_dropped);
        }
    });
    dropped
}

/// The most text that `count_in_clash` goes through.
const MOST_SEARCHED_BYTES: usize = 256 << 20;

/// How many edits of `proposed` are not in `accepted`, which was made for a later text. `None` unless they
/// clashed there. A clash joins edits and mixes in other changes, so this goes by what each edit adds or removes.
pub fn count_in_clash(proposed: &FileChange, accepted: &FileChange) -> Option<usize> {
    rebase(&proposed.old, &proposed.edits, &accepted.old).err()?;
    let mut kinds: HashMap<(&str, &str), usize> = HashMap::new();
    for edit in proposed.edits.iter().filter(|_| proposed.edits.len() > 1) {
        let old = &proposed.old[edit.range];
        let (head, tail) = diff::common_chars(old, edit.text);
        *kinds
            .entry((&old[head..old.len() - tail], &edit.text[head..edit.text.len() - tail]))
            .or_default() += 1;
    }
    let (before, after) = (&*accepted.old, &*accepted.new_text());
    let gain = |part: &str, from: &str, to: &str| {
        to.matches(part).count().saturating_sub(from.matches(part).count())
    };
    let missing = |((removed, added), count): (&(&str, &str), &usize)| {
        count.saturating_sub(if removed.contains(added) {
            gain(removed, after, before)
        } else {
            gain(added, before, after)
        })
    };
    (kinds.len() * before.len() <= MOST_SEARCHED_BYTES).then(|| kinds.iter().map(missing).sum())
}

/// How many of the one-line `steps` start before `edit` ends. Each edit has at least one.
fn steps_until(edit: &Edit, steps: &[Edit]) -> usize {
    let end = edit.range.end.max(edit.range.start + 1);
    steps.partition_point(|step| step.range.start < end).max(1).min(steps.len())
}

struct Review<'a> {
    old: &'a str,
    hunks: &'a [Hunk],
    /// The bytes of the old text that the accepted edits change.
    changed: Vec<Range<usize>>,
    /// For each hunk and a line's content, how many more such lines were accepted than proposed.
    surplus: Vec<HashMap<&'a str, isize>>,
    /// The proposed lines that were removed with nothing in their place, each with its hunk.
    deleted: HashSet<(usize, &'a str)>,
}

impl<'a> Review<'a> {
    fn new(change: &'a FileChange, accepted: &Edits, proposed: &'a str, adjustments: &'a Edits) -> Self {
        let hunks = &change.diff().hunks;
        let (mut surplus, mut deleted) = (vec![HashMap::new(); hunks.len() + 1], HashSet::new());
        let mut numbering = lines::Numbering::new(proposed);
        for step in adjustments.iter().flat_map(|block| pairing::line_by_line(proposed, block)) {
            let line = numbering.line_at(step.range.start);
            let hunk = hunks.partition_point(|hunk| hunk.new_lines.end < line);
            if hunks.get(hunk).is_none_or(|hunk| line < hunk.new_lines.start) {
                continue;
            }
            let removed = &proposed[step.range];
            for (text, more) in
                [(step.text, 1), (removed, -1)].into_iter().filter(|(text, _)| !text.is_empty())
            {
                *surplus[hunk].entry(lines::content(text)).or_default() += more;
            }
            if step.text.is_empty() {
                deleted.insert((hunk, lines::content(removed)));
            }
        }
        let changed = accepted.iter().map(|block| block.range).collect();
        Self { old: &change.old, hunks, changed, surplus, deleted }
    }

    /// With `with_edges`, a change that only borders on `range` touches it too.
    fn is_untouched(&self, range: &Range<usize>, with_edges: bool) -> bool {
        let margin = usize::from(with_edges);
        let next = self.changed.get(self.changed.partition_point(|block| block.end + margin <= range.start));
        next.is_none_or(|block| block.start >= range.end + margin)
    }

    /// Whether all the old lines of `steps` were kept, with or without the new ones after them. Steps that
    /// only add lines are dropped when those are gone.
    fn has_dropped(&mut self, steps: &[Edit]) -> bool {
        let removes = steps.iter().any(|step| !step.range.is_empty());
        let mut claimed = Vec::new();
        let is_dropped = steps.iter().filter(|step| step.range.is_empty() != removes).all(|step| {
            let hunk = self.hunks.partition_point(|hunk| hunk.old.end < step.range.end);
            let (old, new) = (lines::content(&self.old[step.range.clone()]), lines::content(step.text));
            // Each line that came or went speaks for one step only.
            let mut claim = |line, sign: isize| {
                let found = self.surplus[hunk].get_key_value(line).filter(|(_, more)| more.signum() == sign);
                let Some((&line, &more)) = found else { return false };
                self.surplus[hunk].insert(line, more - sign);
                claimed.push((hunk, line, sign));
                true
            };
            let (is_back, is_gone) = (removes && claim(old, 1), !step.text.is_empty() && claim(new, -1));
            is_back
                || self.hunks.get(hunk).is_some_and(|hunk| self.is_untouched(&hunk.old, true))
                || is_gone
                    && (self.is_untouched(&step.range, !removes)
                        || !removes && self.deleted.contains(&(hunk, new)))
        });
        if !is_dropped {
            claimed
                .into_iter()
                .for_each(|(hunk, line, sign)| *self.surplus[hunk].entry(line).or_default() += sign);
        }
        is_dropped
    }
}
