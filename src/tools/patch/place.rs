//! Finds where each hunk of a file belongs. Its lines must match exactly; the dialects differ in which match they take.

use std::borrow::Cow;

use super::hunk::Hunk;
use super::text::{Lines, ended, lacks_break};
use crate::text::endings::to_lf;
use crate::text::{BOM, lines};

/// With this much context, a place that has a hunk's new lines is no chance likeness.
const TELLING_CONTEXT: usize = 2;

/// A hunk's two sides in the form that `Lines` has.
pub struct Sides<'a> {
    pub old: Cow<'a, str>,
    pub new: Cow<'a, str>,
}

impl<'a> Sides<'a> {
    /// `hides_bom` says that the file has a BOM which its text lacks.
    pub fn of(hunk: &'a Hunk, hides_bom: bool) -> Self {
        let side = |text: &'a str| ended(to_lf(text.strip_prefix(BOM).filter(|_| hides_bom).unwrap_or(text)));
        Self { old: side(&hunk.old), new: side(&hunk.new) }
    }
}

fn are_apart(Sides { old, new }: &Sides, old_at: usize, new_at: usize) -> bool {
    new_at + lines::count(new) <= old_at || old_at + lines::count(old) <= new_at
}

/// Whether the hunk only repeats its own context, so that a file which has its new lines also has its old ones.
fn extends_run(hunk: &Hunk, Sides { old, new }: &Sides) -> bool {
    let (before, after) = old.split_at(lines::split(old).take(hunk.leading).map(str::len).sum());
    let added =
        new.strip_prefix(before).and_then(|rest| rest.strip_suffix(after)).filter(|added| !added.is_empty());
    added.is_some_and(|added| {
        format!("\n{before}").ends_with(&format!("\n{added}")) || after.starts_with(added)
    })
}

pub enum Unplaced {
    Missing,
    /// It fits at least these two lines equally well.
    Ambiguous(usize, usize),
    /// Its old lines are at the first of these lines, and its new ones at the second.
    MaybeMade(usize, usize),
    NoHeading(String),
    /// It only adds lines, and does not say where.
    NoContext,
}

/// Places one file's hunks in turn.
pub struct Placer<'a> {
    lines: &'a Lines<'a>,
    /// Where the last hunk started, and the line after it.
    last: (usize, usize),
    /// How far the last hunk was from its line number.
    drift: isize,
}

impl<'a> Placer<'a> {
    pub fn new(lines: &'a Lines<'a>) -> Self {
        Self { lines, last: (0, 0), drift: 0 }
    }

    pub fn settle(&mut self, line: usize, hint: Option<usize>, part: &str) {
        self.last = (line, line + lines::count(part));
        self.drift = hint.map_or(self.drift, |hint| line as isize - hint as isize);
    }

    fn at_end(&self, part: &str) -> Option<usize> {
        self.lines.count().checked_sub(lines::count(part)).filter(|line| self.lines.has_at(*line, part))
    }

    /// A unified diff's rule: the match nearest to the line number, or the only one.
    pub fn nearest(&self, hunk: &Hunk, part: &str, hint: Option<usize>) -> Result<usize, Unplaced> {
        if lacks_break(&hunk.old) || lacks_break(&hunk.new) {
            return self.at_end(part).ok_or(Unplaced::Missing);
        }
        let expected = hint.map(|hint| hint.saturating_add_signed(self.drift));
        let is_free = |line: &usize| !(self.last.0..self.last.1).contains(&(line + hunk.leading));
        if let Some(line) =
            expected.into_iter().chain(hint).find(|at| is_free(at) && self.lines.has_at(*at, part))
        {
            return Ok(line);
        }
        if part.is_empty() {
            return if self.lines.count() == 0 { Ok(0) } else { Err(Unplaced::NoContext) };
        }
        // Hunks come in the file's order, so a match after the last one goes before any other.
        let floor = self.last.1.saturating_sub(hunk.leading);
        self.nearest_from(floor, part, expected).or_else(|why| match why {
            Unplaced::Missing if floor > 0 => self.nearest_from(0, part, expected),
            why => Err(why),
        })
    }

    fn nearest_from(&self, floor: usize, part: &str, expected: Option<usize>) -> Result<usize, Unplaced> {
        let (mut before, mut after) = self.lines.round(expected.unwrap_or(0).max(floor), part);
        let Some(expected) = expected else {
            let first = after.next().ok_or(Unplaced::Missing)?;
            return after.next().map_or(Ok(first), |second| Err(Unplaced::Ambiguous(first, second)));
        };
        match (before.next().filter(|line| *line >= floor), after.next()) {
            (Some(up), Some(down)) if expected - up == down - expected => Err(Unplaced::Ambiguous(up, down)),
            (up, down) => {
                up.into_iter().chain(down).min_by_key(|at| at.abs_diff(expected)).ok_or(Unplaced::Missing)
            }
        }
    }

    /// Where the file has the hunk's change already, given that its old lines are at `old_at`. They may be there
    /// all the same: as the context of an addition, or in a look-alike.
    pub fn already_at(
        &self,
        hunk: &Hunk,
        sides @ Sides { old, new }: &Sides,
        old_at: Option<usize>,
    ) -> Option<usize> {
        let hint = hunk.hint.map(|(_, new)| new);
        let Some(old_at) = old_at else {
            let is_telling = |line: &usize| hunk.leading + hunk.trailing > 0 || Some(*line) == hint;
            return self.nearest(hunk, new, hint).ok().filter(|line| !new.is_empty() && is_telling(line));
        };
        let (old_count, new_count) = (lines::count(old), lines::count(new));
        if new_count > old_count {
            let spots = if old.is_empty() {
                [hint, None]
            } else {
                [Some(old_at), (old_at + old_count).checked_sub(new_count)]
            };
            // Among repeated lines both sides may fit, and then the line numbers decide.
            let is_at = |line, hint| self.distance(line, hint) == 0;
            let is_outvoted = |line| {
                hunk.hint.is_some_and(|(old, new)| {
                    is_at(old_at, old) && line != new && !is_at(line, new) && line != old_at
                })
            };
            if let Some(line) =
                spots.into_iter().flatten().find(|line| self.lines.has_at(*line, new) && !is_outvoted(*line))
            {
                return Some(line);
            }
        }
        let (old_hint, new_hint) =
            hunk.hint.filter(|(old_hint, _)| *old_hint != old_at && !new.is_empty())?;
        let new_at = self.nearest(hunk, new, hint).ok()?;
        let is_apart = are_apart(sides, old_at, new_at);
        let is_telling = match new_at == new_hint {
            true => is_apart || hunk.leading.min(hunk.trailing) > 0,
            false => is_apart && hunk.leading + hunk.trailing >= TELLING_CONTEXT,
        };
        let is_nearer = self.distance(new_at, new_hint) < self.distance(old_at, old_hint);
        (is_telling && is_nearer && !(is_apart && self.heading_prefers(hunk, old_at, new_at)))
            .then_some(new_at)
    }

    /// Whether only nearness says that the new lines at `new_at` are the hunk's own, and the old ones at `old_at`
    /// a look-alike. In a file that has shifted, it may as well be the other way round.
    pub fn is_guess(&self, hunk: &Hunk, sides: &Sides, old_at: usize, new_at: usize) -> bool {
        extends_run(hunk, sides)
            || (are_apart(sides, old_at, new_at)
                && hunk.hint.is_some_and(|(_, hint)| new_at != hint && self.distance(new_at, hint) > 0)
                && !self.heading_prefers(hunk, new_at, old_at))
    }

    fn distance(&self, line: usize, hint: usize) -> usize {
        line.abs_diff(hint.saturating_add_signed(self.drift))
    }

    /// Whether `line` is in the function that git has named after the hunk's `@@`, and `other` is not.
    fn heading_prefers(&self, hunk: &Hunk, line: usize, other: usize) -> bool {
        // Git cuts a long heading at about this many bytes.
        const CUT_BYTES: usize = 76;
        hunk.headings.first().is_some_and(|heading| {
            let is_named = |own: &str| {
                own.trim_end() == heading || (heading.len() >= CUT_BYTES && own.starts_with(heading))
            };
            let is_inside = |line| self.lines.function_above(line).is_some_and(is_named);
            is_inside(line) && !is_inside(other)
        })
    }

    /// Codex's rule: the first match after the last hunk and the headings. A hunk with no old lines goes at the
    /// end of the file. Returns the line, and whether a later one would fit too.
    pub fn first(&mut self, hunk: &Hunk, sides: &mut Sides) -> Result<(usize, bool), Unplaced> {
        for heading in &hunk.headings {
            let line = self.lines.heading(self.last.1, heading);
            self.last.1 = 1 + line.ok_or_else(|| Unplaced::NoHeading(heading.clone()))?;
        }
        if sides.old.is_empty() {
            return Ok((self.lines.count(), false));
        }
        let find = |part: &str| {
            let from = self.last.1;
            let hinted = hunk.hint.map(|(line, _)| self.nearest_from(from, part, Some(line)).ok());
            if let Some(line) = if hunk.is_last { Some(self.at_end(part)) } else { hinted } {
                return line.filter(|line| *line >= from).map(|line| (line, false));
            }
            let mut later = self.lines.round(from, part).1;
            Some((later.next()?, later.next().is_some()))
        };
        let mut found = find(&sides.old);
        // An empty last line may only part this hunk from the next, or stand for the file's final break.
        if found.is_none() && sides.old.ends_with("\n\n") {
            found = find(&sides.old[..sides.old.len() - 1]).filter(|(_, has_other)| !has_other);
            if found.is_some() {
                sides.old.to_mut().pop();
                if sides.new.ends_with("\n\n") || sides.new == "\n" {
                    sides.new.to_mut().pop();
                }
            }
        }
        let (line, has_other) = found.ok_or(Unplaced::Missing)?;
        // Models often repeat the heading as the first line of context.
        let is_unmarked = !hunk.headings.is_empty() && !hunk.is_last && hunk.hint.is_none();
        if is_unmarked && self.lines.has_at(self.last.1 - 1, &sides.old) {
            return Err(Unplaced::Ambiguous(self.last.1 - 1, line));
        }
        self.settle(line, None, &sides.old);
        Ok((line, has_other && hunk.headings.is_empty()))
    }
}
