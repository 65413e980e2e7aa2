//! Reads one hunk of a hand-edited diff.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashSet};
use std::ops::Range;

use super::Problem;
use crate::change::FileChange;
use crate::text::hunks::{Hunk, Sign};
use crate::text::{diff, lines};

/// Most editors would turn a lone CR into a line break.
pub const CR_PICTURE: &str = "␍";

/// Who is taken to have removed trailing blanks that are gone.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Trimming {
    ByEditor,
    ByPerson,
}

/// `line` as the diff shows it.
pub fn shown(line: &str) -> Cow<'_, str> {
    let content = lines::content(line);
    if content.contains('\r') { content.replace('\r', CR_PICTURE).into() } else { content.into() }
}

#[derive(Clone, Copy)]
struct Row<'a> {
    sign: Sign,
    /// As shown, without the mark.
    text: &'a str,
    /// In the proposal, the real line with its ending. In the edited diff, empty.
    real: &'a str,
    /// In the edited diff, its line.
    number: usize,
    lacks_break: bool,
}

impl<'a> Row<'a> {
    fn trimmed(&self) -> &'a str {
        self.text.trim_end()
    }

    fn is_old(&self) -> bool {
        self.sign != Sign::Added
    }

    /// What is left of this row once it is deleted from the diff.
    fn if_deleted(&self) -> Option<Self> {
        self.is_old().then_some(Row { sign: Sign::Context, ..*self })
    }
}

/// The text that replaces the hunk's old lines, context included, or `None` where it is as proposed.
pub fn read(
    change: &FileChange,
    hunk: &Hunk,
    body: &[(usize, &str)],
    trimming: Trimming,
    ending: &str,
) -> Result<Option<String>, Problem> {
    let real: Vec<(Sign, &str)> = change.diff().paired_rows(&change.old, hunk).collect();
    let texts: Vec<Cow<str>> = real.iter().map(|(_, line)| shown(line)).collect();
    let proposed: Vec<Row> = real
        .iter()
        .zip(&texts)
        .map(|(&(sign, real), text)| Row { sign, text, real, number: 0, lacks_break: !real.ends_with('\n') })
        .collect();
    let rows = with_old_lines(&proposed, &edited_rows(body)?)?;

    let mut counterparts = diff::counterparts(&added_lines(&proposed), &added_lines(&rows)).into_iter();
    let proposed_added: Vec<&Row> = proposed.iter().filter(|row| !row.is_old()).collect();
    let has_lone_cr = real.iter().any(|(_, line)| lines::content(line).contains('\r'));

    let mut new = String::new();
    let mut kept = rows.iter().filter(|row| row.sign != Sign::Removed).peekable();
    while let Some(row) = kept.next() {
        let source = if row.is_old() {
            Some(row)
        } else {
            counterparts.next().flatten().map(|index| proposed_added[index])
        };
        let is_untouched = |source: &&Row| {
            source.text == row.text || (trimming == Trimming::ByEditor && source.trimmed() == row.text)
        };
        match source.filter(is_untouched) {
            Some(source) => new.push_str(lines::content(source.real)),
            None if has_lone_cr => new.push_str(&row.text.replace(CR_PICTURE, "\r")),
            None => new.push_str(row.text),
        }
        if !(row.lacks_break && kept.peek().is_none() && hunk.old.end == change.old.len()) {
            new.push_str(
                source
                    .map(|source| lines::ending(source.real))
                    .filter(|ending| !ending.is_empty())
                    .unwrap_or(ending),
            );
        }
    }
    let as_proposed: String =
        real.iter().filter(|(sign, _)| *sign != Sign::Removed).map(|(_, line)| *line).collect();
    Ok(Some(new).filter(|new| *new != as_proposed))
}

fn added_lines<'a>(rows: &[Row<'a>]) -> Vec<&'a str> {
    rows.iter().filter(|row| !row.is_old()).map(Row::trimmed).collect()
}

fn as_strs(strings: &[String]) -> Vec<&str> {
    strings.iter().map(String::as_str).collect()
}

fn edited_rows<'a>(body: &[(usize, &'a str)]) -> Result<Vec<Row<'a>>, Problem> {
    let mut rows: Vec<Row> = Vec::new();
    for &(number, line) in body {
        let sign = match line.chars().next() {
            None | Some(' ') => Sign::Context,
            Some('-') => Sign::Removed,
            Some('+') => Sign::Added,
            Some('\\') if line.starts_with("\\ No newline") => {
                if let Some(last) = rows.last_mut() {
                    last.lacks_break = true;
                }
                continue;
            }
            Some(_) => {
                return Err(Problem {
                    line: number,
                    message: "Start this line with + to add it to the file, or delete it.",
                });
            }
        };
        rows.push(Row {
            sign,
            text: line.get(1..).unwrap_or_default(),
            real: "",
            number,
            lacks_break: false,
        });
    }
    Ok(rows)
}

/// Blank context at the end says nothing, and editors add and remove it.
fn without_blank_end<'r, 'a>(rows: &'r [Row<'a>]) -> &'r [Row<'a>] {
    &rows[..rows
        .iter()
        .rposition(|row| row.sign != Sign::Context || !row.trimmed().is_empty())
        .map_or(0, |last| last + 1)]
}

/// The runs of rows that differ. Old lines that occur once are matched first, whatever their marks, as
/// added lines often repeat.
fn differences(was: &[Row], now: &[Row]) -> Vec<(Range<usize>, Range<usize>)> {
    fn old_lines<'a>(rows: &[Row<'a>]) -> impl Iterator<Item = (usize, &'a str)> {
        rows.iter().enumerate().filter(|(_, row)| row.is_old()).map(|(index, row)| (index, row.trimmed()))
    }
    let spelled = |rows: &[Row]| {
        rows.iter().map(|row| format!("{}{}", row.sign.mark(), row.trimmed())).collect::<Vec<_>>()
    };
    let (mut runs, mut from) = (Vec::new(), (0, 0));
    for to in diff::unique_pairs(old_lines(was), old_lines(now)).into_iter().chain([(was.len(), now.len())]) {
        if to.1 >= from.1 {
            let (old, new) = (spelled(&was[from.0..to.0]), spelled(&now[from.1..to.1]));
            runs.extend(diff::changed_runs(&as_strs(&old), &as_strs(&new)).into_iter().map(|(old, new)| {
                (from.0 + old.start..from.0 + old.end, from.1 + new.start..from.1 + new.end)
            }));
            from = (to.0 + 1, to.1 + 1);
        }
    }
    runs
}

/// A hunk's rows, with a gap for each added line that was deleted.
#[derive(Default)]
struct Rebuilt<'a> {
    rows: Vec<Option<Row<'a>>>,
    /// The gaps since the last row that is still in the diff, by the text that they had.
    gaps: BTreeSet<(&'a str, usize)>,
    filled_until: usize,
}

impl<'a> Rebuilt<'a> {
    fn push_deleted(&mut self, row: &Row<'a>) {
        if !row.is_old() {
            self.gaps.insert((row.trimmed(), self.rows.len()));
        }
        self.rows.push(row.if_deleted());
    }

    /// Of equal added lines, the one that is left belongs to the old line that is still above it.
    fn push(&mut self, row: Row<'a>) {
        let gap = self.gaps.range((row.trimmed(), self.filled_until)..(row.trimmed(), usize::MAX)).next();
        match gap.filter(|_| !row.is_old()) {
            Some(&(_, at)) => {
                (self.rows[at], self.filled_until) = (Some(row), at + 1);
                self.push_deleted(&row);
            }
            None => {
                self.gaps.clear();
                self.rows.push(Some(row));
            }
        }
    }
}

/// The edited rows with each old line as the proposal has it. Only a `-` removes a line, so one that the
/// person deleted from the diff comes back as context.
fn with_old_lines<'a>(proposed: &[Row<'a>], edited: &[Row<'a>]) -> Result<Vec<Row<'a>>, Problem> {
    let edited = without_blank_end(edited);
    let marked = |old: &Row<'a>, row: &Row| Row { sign: row.sign, ..*old };

    // Usually no old line is missing before the last one that is there.
    let mut old_rows = proposed.iter().filter(|row| row.is_old());
    let in_step = edited.iter().map(|row| match row.is_old() {
        true => old_rows.next().filter(|old| old.trimmed() == row.trimmed()).map(|old| marked(old, row)),
        false => Some(*row),
    });
    if let Some(mut rows) = in_step.collect::<Option<Vec<Row>>>()
        && old_rows.clone().all(|row| row.sign == Sign::Context && row.trimmed().is_empty())
    {
        rows.extend(old_rows.filter_map(Row::if_deleted));
        return Ok(rows);
    }

    let was = without_blank_end(proposed);
    let mut runs = differences(was, edited);
    runs.push((was.len()..proposed.len(), edited.len()..edited.len()));
    let (mut rows, mut old_at, mut new_at) = (Rebuilt::default(), 0, 0);
    let remaining: HashSet<&str> =
        edited.iter().filter(|row| row.sign == Sign::Context).map(Row::trimmed).collect();
    let (mut typed, mut lost_a_twin) = (None, false);
    for (from, to) in runs {
        for (old, row) in proposed[old_at..from.start].iter().zip(&edited[new_at..to.start]) {
            rows.push(if row.is_old() { marked(old, row) } else { *row });
        }
        let mut gone = &proposed[from.clone()];
        let mut skip = |gone: &mut &[Row<'a>], count: usize, rows: &mut Rebuilt<'a>| {
            let skipped = gone.split_off(..count).unwrap_or_default();
            let has_twin = |row: &Row| row.sign == Sign::Context && remaining.contains(row.trimmed());
            lost_a_twin |= from.start < was.len() && skipped.iter().any(has_twin);
            skipped.iter().for_each(|row| rows.push_deleted(row));
        };
        for row in &edited[to.clone()] {
            if row.is_old() {
                let at = gone.iter().position(|old| old.is_old() && old.trimmed() == row.trimmed()).ok_or(Problem {
                    line: row.number,
                    message: "The file has no such line here. Only + lines can be edited: to change another, mark it - and add a + line.",
                })?;
                skip(&mut gone, at, &mut rows);
                rows.push(marked(&gone[0], row));
                gone = &gone[1..];
            } else {
                // A typed line goes where the added line that it replaces was.
                if let Some(at) = gone.iter().position(|old| !old.is_old()) {
                    skip(&mut gone, at, &mut rows);
                    gone = &gone[1..];
                }
                rows.push(*row);
                typed = Some(row.number);
            }
        }
        let rest = gone.len();
        skip(&mut gone, rest, &mut rows);
        (old_at, new_at) = (from.end, to.end);
    }
    match typed.filter(|_| lost_a_twin) {
        Some(line) => Err(Problem {
            line,
            message: "An unchanged line near this one was deleted, so it is unclear where this goes. Put that line back.",
        }),
        None => Ok(rows.rows.into_iter().flatten().collect()),
    }
}
