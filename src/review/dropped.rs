//! Counts the proposed edits that a reviewer left unmade.
//!
//! Where lines repeat, a diff may pair any of them. So the count goes by which lines each hunk has
//! gained and lost against the proposal, more than by where they are.

use std::collections::{HashMap, HashSet, VecDeque};
use std::ops::Range;

use super::excerpt::Excerpt;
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
        let end_of = |index| match group.edits.len() {
            1 => steps.len(),
            _ => steps_until(&change.edits.get(index), &steps),
        };
        // Edits that share a line are judged together.
        let (mut judged_until, mut first) = (0, group.edits.start);
        while first < group.edits.end && !steps.is_empty() {
            let end = end_of(first);
            let next =
                (first + 1..group.edits.end).find(|index| end_of(*index) > end).unwrap_or(group.edits.end);
            let own = &steps[judged_until..end];
            dropped += match review.has_dropped(own) {
                true => next - first,
                false => review.skipped_in(change, own, first..next).unwrap_or(0),
            };
            (judged_until, first) = (end, next);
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
    /// The old lines, each with its hunk, that have come back and been counted.
    counted: HashSet<(usize, &'a str)>,
    /// For each hunk and a proposed line, the lines that took the place of such lines.
    rewritten: Vec<HashMap<&'a str, VecDeque<&'a str>>>,
}

impl<'a> Review<'a> {
    fn new(change: &'a FileChange, accepted: &Edits, proposed: &'a str, adjustments: &'a Edits) -> Self {
        let hunks = &change.diff().hunks;
        let (mut surplus, mut deleted) = (vec![HashMap::new(); hunks.len() + 1], HashSet::new());
        let mut rewritten = vec![HashMap::<_, VecDeque<_>>::new(); hunks.len() + 1];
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
            } else {
                rewritten[hunk]
                    .entry(lines::content(removed))
                    .or_default()
                    .push_back(lines::content(step.text));
            }
        }
        let changed = accepted.iter().map(|block| block.range).collect();
        Self { old: &change.old, hunks, changed, surplus, deleted, counted: HashSet::new(), rewritten }
    }

    /// How many of the `matches` that share one line have their old text back, where the others stay.
    fn skipped_in(&mut self, change: &FileChange, steps: &[Edit], matches: Range<usize>) -> Option<usize> {
        let ([step], 2..) = (steps, matches.len()) else { return None };
        let hunk = self.hunks.partition_point(|hunk| hunk.old.end < step.range.end);
        let rewrites = self.rewritten[hunk].get_mut(lines::content(step.text))?;
        let range = step.range.start..step.range.start + lines::content(&self.old[step.range.clone()]).len();
        let excerpt = Some(Excerpt { change, range, matches }).filter(|excerpt| {
            excerpt
                .edits()
                .all(|edit| excerpt.range.start <= edit.range.start && edit.range.end <= excerpt.range.end)
        })?;
        // A line that has all its old text back is counted by `has_dropped`.
        let skips = std::iter::from_fn(|| rewrites.pop_front())
            .find_map(|line| excerpt.skips_giving(line).filter(|skips| skips.contains(&false)))?;
        Some(skips.into_iter().filter(|is_skipped| *is_skipped).count())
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
                    && !(removes && self.counted.contains(&(hunk, old)))
                    && (self.is_untouched(&step.range, !removes)
                        || !removes && self.deleted.contains(&(hunk, new)))
        });
        if is_dropped {
            self.counted.extend(
                claimed.into_iter().filter(|(.., sign)| *sign > 0).map(|(hunk, line, _)| (hunk, line)),
            );
        } else {
            claimed
                .into_iter()
                .for_each(|(hunk, line, sign)| *self.surplus[hunk].entry(line).or_default() += sign);
        }
        is_dropped
    }
}
