//! Lines up a marked text with what someone else has made of it, and tells formatting from rewriting.

use std::ops::Range;

use super::essence::{SEPARATORS, essence};
use super::marked::{Hunk, shifted};
use super::runs::changed_lines;
use crate::text::{diff, lines};

/// A run of added or removed lines is tried in this many places on each side.
const MOST_SLIDE: isize = 200;

/// The lines `from` have become the lines `to`.
#[derive(Debug)]
pub struct Step {
    pub from: Range<usize>,
    pub to: Range<usize>,
    /// They differ only in what a formatter changes.
    pub is_formatting: bool,
}

/// The hunks that touch `lines`.
pub fn near<'a>(hunks: &'a [Hunk], lines: &Range<usize>) -> &'a [Hunk] {
    let rest = &hunks[hunks.partition_point(|hunk| hunk.lines.end < lines.start)..];
    &rest[..rest.partition_point(|hunk| hunk.lines.start <= lines.end)]
}

pub fn steps(from: &[&str], to: &[&str], hunks: &[Hunk]) -> Vec<Step> {
    let runs = changed_lines(from, to);
    let mut steps: Vec<Step> = Vec::new();
    for (index, (old, new)) in runs.iter().enumerate() {
        let next = runs.get(index + 1).map_or(from.len(), |(old, _)| old.start);
        let room = steps.last().map_or(0, |step| step.from.end)..next;
        let step =
            slid(Step { from: old.clone(), to: new.clone(), is_formatting: false }, room, from, to, hunks);
        if near(hunks, &step.from).iter().any(|hunk| hunk.overlaps(&step.from)) {
            split_off_formatting(step, from, to, &mut steps);
        } else {
            steps.push(step);
        }
    }
    steps
}

/// Among repeated lines a diff may put a run in several places. The best one leaves the hunks whole.
fn slid(step: Step, room: Range<usize>, from: &[&str], to: &[&str], hunks: &[Hunk]) -> Step {
    let (lines, run) = match (step.from.is_empty(), step.to.is_empty()) {
        (true, _) => (to, &step.to),
        (_, true) => (from, &step.from),
        _ => return step,
    };
    let repeats = |at: usize| lines[at] == lines[at + run.len()];
    let up = (1..=MOST_SLIDE.min((step.from.start - room.start) as isize))
        .take_while(|by| repeats(run.start - *by as usize));
    let down = (1..=MOST_SLIDE.min((room.end - step.from.end) as isize))
        .take_while(|by| repeats(run.start + *by as usize - 1));
    let cost = |by: &isize| {
        let (old, new) = (shifted(&step.from, *by), shifted(&step.to, *by));
        let cut = near(hunks, &old).iter().filter(|hunk| hunk.overlaps(&old));
        let is_taken_back =
            |hunk: &Hunk| hunk.lines == old && lines::split(&hunk.old).eq(to[new.clone()].iter().copied());
        let is_inside = |hunk: &&Hunk| hunk.lines.start <= old.start && old.end <= hunk.lines.end;
        (!near(hunks, &old).iter().any(is_taken_back), cut.clone().any(|hunk| !is_inside(&hunk)), cut.count())
    };
    let by = [0].into_iter().chain(up.map(|by| -by)).chain(down).min_by_key(cost).unwrap_or(0);
    Step { from: shifted(&step.from, by), to: shifted(&step.to, by), ..step }
}

fn split_off_formatting(step: Step, from: &[&str], to: &[&str], steps: &mut Vec<Step>) {
    let essences = |lines: &[&str]| lines.iter().map(|line| essence(line)).collect::<Vec<_>>();
    let (old, new) = (essences(&from[step.from.clone()]), essences(&to[step.to.clone()]));
    let (old, new): (Vec<&str>, Vec<&str>) =
        (old.iter().map(String::as_str).collect(), new.iter().map(String::as_str).collect());
    let (mut row, mut column) = (0, 0);
    let mut advance = |rows: usize, columns: usize, is_formatting| {
        let (start, new_start) = (step.from.start + row, step.to.start + column);
        steps.push(Step { from: start..start + rows, to: new_start..new_start + columns, is_formatting });
        (row, column) = (row + rows, column + columns);
    };
    let mut done = 0;
    for (rows, columns) in diff::changed_runs(&old, &new).into_iter().chain([(old.len()..old.len(), 0..0)]) {
        (done..rows.start).for_each(|_| advance(1, 1, true));
        done = rows.end;
        let (mut old, mut new) = (&old[rows], &new[columns]);
        while let Some((rows, columns)) = reflowed(old, new) {
            advance(rows, columns, true);
            (old, new) = (&old[rows..], &new[columns..]);
        }
        if !(old.is_empty() && new.is_empty()) {
            advance(old.len(), new.len(), false);
        }
    }
}

fn is_bracket(c: char) -> bool {
    matches!(c, '(' | ')')
}

/// How many of the first lines of each side hold the same text, broken differently.
fn reflowed(old: &[&str], new: &[&str]) -> Option<(usize, usize)> {
    let (mut rows, mut columns) = (0, 0);
    let (mut left, mut right) = (String::new(), String::new());
    while left.is_empty() || left.len() != right.len() {
        let (text, lines, count) = if left.len() <= right.len() {
            (&mut left, old, &mut rows)
        } else {
            (&mut right, new, &mut columns)
        };
        let Some(line) = lines.get(*count) else { break };
        text.extend(line.chars().filter(|c| !is_bracket(*c) && !SEPARATORS.contains(*c)));
        *count += 1;
    }
    // Lines such as `)` go with those above them.
    let blanks = |lines: &[&str]| lines.iter().take_while(|line| line.chars().all(is_bracket)).count();
    let (rows, columns) = (rows + blanks(&old[rows..]), columns + blanks(&new[columns..]));
    let is_all = (rows, columns) == (old.len(), new.len());
    // A formatter adds brackets where it breaks a line. On one line they change the meaning.
    (left == right && (rows, columns) != (1, 1) && rows + columns > 0 && (is_all || !left.is_empty()))
        .then_some((rows, columns))
}
