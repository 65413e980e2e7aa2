//! A proposal as a diff that a person edits by hand.
//!
//! The diff is read against the proposal that it was written from, never applied as a patch: counts do
//! not matter, and a line that the person did not touch keeps its own bytes.

use std::collections::{HashMap, HashSet};
use std::fmt::Write;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::editable_hunk::{self, Trimming};
use super::{Feedback, Problem, Proposal, Taken, Verdict, diff_comments};
use crate::change::unified::{self, NO_FINAL_BREAK};
use crate::change::{FileChange, Operation};
use crate::text::hunks::{Hunk, Sign};
use crate::text::markers::{self, Version};
use crate::text::words::visible;
use crate::text::{Edits, diff, endings, lines};

const FILE_MARK: &str = "diff --git ";
const HUNK_MARK: &str = "@@";
const DELETION: &str = "# This file is DELETED. If you keep any of its lines, it stays with those.";

pub struct ViewText {
    pub text: String,
    /// The line, from 0, of the first change.
    pub first_change: usize,
}

/// `then` says how to give the verdict in this view.
pub fn write(proposal: &Proposal, then: &str) -> ViewText {
    let mut text =
        format!("# {}. Edit the + lines, or delete a hunk.\n# {then}\n", visible(&proposal.headline()));
    for note in &proposal.notes_for_reviewer() {
        let _ = writeln!(text, "# Note: {}", visible(note));
    }
    let mut first_change = None;
    for change in &proposal.changes {
        if change.operation.removes() {
            first_change.get_or_insert_with(|| lines::count_breaks(&text));
        }
        text += &file_header(change);
        for hunk in &change.diff().hunks {
            let _ = writeln!(text, "{}", hunk.header());
            for (sign, line) in change.diff().paired_rows(&change.old, hunk) {
                if sign != Sign::Context {
                    first_change.get_or_insert_with(|| lines::count_breaks(&text));
                }
                text.push(sign.mark());
                text.push_str(&editable_hunk::shown(line));
                text.push('\n');
                if !line.ends_with('\n') {
                    let _ = writeln!(text, "{NO_FINAL_BREAK}");
                }
            }
        }
    }
    ViewText { text, first_change: first_change.unwrap_or(0) }
}

fn file_header(change: &FileChange) -> String {
    let FileChange { name, operation, .. } = change;
    let remark = match operation {
        Operation::Delete => format!("{DELETION}\n"),
        Operation::Move { to } => unified::rename_lines(name, to).join("\n") + "\n",
        Operation::Edit | Operation::Create => String::new(),
    };
    format!("{}\n{remark}{}", unified::git_header(name, operation), unified::header(name, operation))
}

pub(super) fn starts_file(line: &str) -> bool {
    line.starts_with(FILE_MARK)
}

pub(super) fn starts_hunk(line: &str) -> bool {
    line.starts_with(HUNK_MARK)
}

fn reason_in(line: &str) -> Option<&str> {
    let comment = line.trim_start_matches([' ', '\t']).strip_prefix('#');
    // An editor may have continued the comment above with a `#` of its own.
    let line = comment.map_or(line, |comment| comment.trim_start_matches(['#', ' ', '\t']));
    line.split_at_checked("reason:".len())
        .filter(|(label, _)| label.eq_ignore_ascii_case("reason:"))
        .map(|(_, reason)| reason.trim())
}

/// The lines of `text` that have a reason's label anywhere in them. A long diff has few.
fn reason_rows(text: &str) -> impl Iterator<Item = &str> {
    static LABEL: LazyLock<Regex> = LazyLock::new(|| Regex::new("(?i-u:reason:).*").unwrap());
    let text = text.trim_start_matches('\u{feff}');
    LABEL.find_iter(text).map(|found| &text[lines::start(text, found.start())..found.end()])
}

/// A file's `diff --git` line, and the number of one of its hunks.
type HunkId<'a> = (&'a str, Option<usize>);

/// Each line of a diff, with the hunk that it is in.
fn lines_in_hunks(text: &str) -> impl Iterator<Item = (HunkId<'_>, &str)> {
    text.trim_start_matches('\u{feff}').lines().scan(("", None), |hunk, line| {
        if starts_file(line) {
            *hunk = (line.trim_end(), None);
        } else if starts_hunk(line) {
            hunk.1 = hunk_number(line);
        }
        Some((*hunk, line))
    })
}

/// The reasons that a person has added to `written`, by their lines from 0. An indented one looks like
/// a line of the file, so it counts only if the file has no such line there.
fn reasons<'a>(written: &str, edited: &'a str) -> Vec<(usize, &'a str)> {
    /// The line of the file that `row` shows, if it reads like a reason.
    fn look_alike(row: &str) -> Option<&str> {
        row.strip_prefix([' ', '-']).filter(|line| reason_in(line).is_some()).map(str::trim_end)
    }
    let indent = |line: &str| line.len() - line.trim_start().len();
    let in_file: HashSet<&str> = reason_rows(written).filter_map(look_alike).collect();
    if reason_rows(edited)
        .all(|row| look_alike(row).is_some_and(|line| in_file.contains(line)) || reason_in(row).is_none())
    {
        return Vec::new();
    }
    let left: HashSet<&str> = reason_rows(edited).filter_map(look_alike).collect();
    // A line that stands where one of those has gone is that line, edited.
    let gone: HashSet<(HunkId, usize)> = lines_in_hunks(written)
        .filter(|(_, row)| row.starts_with(' '))
        .filter_map(|(hunk, row)| Some((hunk, indent(look_alike(row).filter(|line| !left.contains(line))?))))
        .collect();
    let is_of_file = |hunk, row| {
        look_alike(row).is_some_and(|line| in_file.contains(line) || gone.contains(&(hunk, indent(line))))
    };
    lines_in_hunks(edited)
        .enumerate()
        .filter_map(|(number, (hunk, row))| {
            Some((number, reason_in(row).filter(|_| !is_of_file(hunk, row))?))
        })
        .collect()
}

/// What the `# Reason:` lines say that `edited` has gained since it was `written`.
fn reason(written: &str, edited: &str) -> Option<String> {
    let said: Vec<&str> = reasons(written, edited)
        .into_iter()
        .map(|(_, reason)| reason)
        .filter(|reason| !reason.is_empty())
        .collect();
    (!said.is_empty()).then(|| said.join(" "))
}

/// The reason and the comments in `edited`, also where its hunks cannot be read. `taken` is what they give.
pub fn feedback(proposal: &Proposal, written: &str, edited: &str, taken: &[Taken]) -> Feedback {
    let edited = &diff_comments::outdented(written, edited);
    let mut feedback = Feedback::from(reason(written, edited));
    if !diff_comments::has_any(edited) {
        return feedback;
    }
    let reasons = reasons(written, edited);
    let rows = || {
        let is_reason = |number| reasons.binary_search_by_key(&number, |(line, _)| *line).is_ok();
        let rows = lines_in_hunks(edited).enumerate().filter(move |(number, _)| !is_reason(*number));
        rows.map(|(_, row)| row).filter(|((_, hunk), row)| hunk.is_some() && !row.starts_with(['@', '\\']))
    };
    let commented: HashSet<&str> =
        rows().filter(|(_, row)| diff_comments::is_comment(row)).map(|((header, _), _)| header).collect();
    for (change, taken) in proposal.changes.iter().zip(taken).filter(|_| !commented.is_empty()) {
        let own_header = unified::git_header(&change.name, &change.operation);
        let is_own = |header: &str| proposal.changes.len() == 1 || header == own_header.trim_end();
        if !commented.iter().any(|header| is_own(header)) {
            continue;
        }
        let own_rows: Vec<_> = rows().filter(|((header, _), _)| is_own(header)).collect();
        let hunks = own_rows.chunk_by(|a, b| a.0 == b.0).filter_map(|rows| {
            let hunk = change.diff().hunks.iter().find(|hunk| Some(hunk.header_number()) == rows[0].0.1)?;
            Some((hunk, rows.iter().map(|(_, row)| *row).collect()))
        });
        let text = || change.as_taken(taken.clone()).map_or(change.old.to_string(), |own| own.new_text());
        feedback.comments.extend(diff_comments::read(change, hunks, text));
    }
    feedback
}

/// `feedback` as `# Reason:` lines for a new form of the diff, each after a line break.
pub fn as_reasons(feedback: &Feedback) -> String {
    let comments = feedback.comments.iter().map(|it| format!("At {}:{}: {}", it.name, it.line, it.text));
    feedback
        .reason
        .iter()
        .cloned()
        .chain(comments)
        .map(|said| format!("\n# Reason: {}", visible(&said)))
        .collect()
}

/// The number after the `-` of an `@@` line, which tells a file's hunks apart.
pub(super) fn hunk_number(header: &str) -> Option<usize> {
    header.strip_prefix(HUNK_MARK)?.trim_start().strip_prefix('-')?.split([',', ' ']).next()?.parse().ok()
}

type Body<'a> = Vec<(usize, &'a str)>;

/// Reads `edited`, which began as `written`. `was_saved` says that an editor may have trimmed it.
pub fn read(proposal: &Proposal, written: &str, edited: &str, was_saved: bool) -> Result<Verdict, Problem> {
    let edited = &*diff_comments::outdented(written, edited);
    if edited == written {
        return Ok(proposal.accepted_whole(reason(written, edited)));
    }
    let trimming = if was_saved || !keeps_trailing_blanks(written, edited) {
        Trimming::ByEditor
    } else {
        Trimming::ByPerson
    };
    let mut taken = Vec::new();
    for (change, bodies) in proposal.changes.iter().zip(split(proposal, written, edited)?) {
        let Some(bodies) = bodies else {
            taken.push(Taken::Nothing);
            continue;
        };
        let (mut edits, mut is_whole) = (Edits::default(), true);
        let ending =
            endings::usual(if change.old.contains('\n') { &change.old } else { change.edits.inserted() });
        for (hunk, body) in change.diff().hunks.iter().zip(bodies) {
            let Some(body) = body else {
                is_whole = false;
                continue;
            };
            match editable_hunk::read(change, hunk, &body, trimming, ending)? {
                None => change.diff().blocks_of(hunk).for_each(|block| edits.push(block.range, block.text)),
                Some(new) => {
                    is_whole = false;
                    edits.append(&diff::between(&change.old[hunk.old.clone()], &new), hunk.old.start);
                }
            }
        }
        taken.push(match () {
            () if is_whole => Taken::Whole,
            () if edits.is_empty() => change.without_hunks(),
            () => Taken::Edits(edits),
        });
    }
    let feedback = feedback(proposal, written, edited, &taken);
    Ok(Verdict::accepting(taken, feedback))
}

fn keeps_trailing_blanks(written: &str, edited: &str) -> bool {
    let padded: HashSet<&str> =
        lines::split(written).map(lines::content).filter(|line| line.ends_with([' ', '\t'])).collect();
    lines::split(edited).map(lines::content).any(|line| padded.contains(line))
}

/// For each file that is still there, the numbered lines of each hunk that is.
fn split<'a>(
    proposal: &Proposal,
    written: &str,
    edited: &'a str,
) -> Result<Vec<Option<Vec<Option<Body<'a>>>>>, Problem> {
    let reasons = reasons(written, edited);
    let headers: HashMap<String, usize> = proposal
        .changes
        .iter()
        .enumerate()
        .map(|(index, change)| {
            (unified::git_header(&change.name, &change.operation).trim_end().into(), index)
        })
        .collect();
    let mut files: Vec<Option<Vec<Option<Body>>>> = vec![None; proposal.changes.len()];
    let hunks_of = |file: usize| &proposal.changes[file].diff().hunks;
    let (mut file, mut hunk) = ((proposal.changes.len() == 1).then_some(0), None::<usize>);
    // For each file, the line where it starts, and whether its `rename to` line is still there.
    let mut headings = vec![(0, false); files.len()];
    for (number, line) in lines::split(edited.trim_start_matches('\u{feff}')).map(lines::content).enumerate()
    {
        let problem = |message| Problem { line: number, message };
        if starts_file(line) {
            let index = *headers
                .get(line.trim_end())
                .ok_or(problem("This file is not in the proposal. Put the line back as it was."))?;
            files[index].get_or_insert_with(|| vec![None; hunks_of(index).len()]);
            (file, hunk, headings[index].0) = (Some(index), None, number);
        } else if starts_hunk(line) {
            let file = file.ok_or(problem(
                "This hunk has lost its `diff --git` line. Put that back, or delete the hunk.",
            ))?;
            let found = hunk_number(line)
                .and_then(|number| hunks_of(file).binary_search_by_key(&number, Hunk::header_number).ok());
            let index = found.ok_or(problem(
                "No hunk of this file starts here. Put the @@ line back as it was, or delete the hunk.",
            ))?;
            if files[file].get_or_insert_with(|| vec![None; hunks_of(file).len()])[index]
                .replace(Vec::new())
                .is_some()
            {
                return Err(problem("This hunk is here twice. Delete one."));
            }
            hunk = Some(index);
        } else if diff_comments::is_comment(line)
            || reasons.binary_search_by_key(&number, |(line, _)| *line).is_ok()
        {
            continue;
        } else if let Some(body) =
            file.zip(hunk).and_then(|(file, hunk)| files[file].as_mut()?[hunk].as_mut())
        {
            body.push((number, line));
        } else if let Some(moved) =
            file.filter(|file| proposal.changes[*file].operation.destination().is_some())
            && ["rename ", "+++ "].iter().any(|start| line.starts_with(start))
        {
            if !file_header(&proposal.changes[moved]).lines().any(|own| own.trim_end() == line.trim_end()) {
                return Err(problem(
                    "A move cannot be given another name here. Put this line back, or drop the file.",
                ));
            }
            headings[moved].1 |= line.starts_with("rename to ");
        } else if !(line.trim().is_empty() || ["--- ", "+++ "].iter().any(|start| line.starts_with(start))) {
            return Err(problem("This line is outside any hunk. Delete it, or put its @@ line back."));
        }
    }
    for ((change, hunks), (line, is_renamed)) in proposal.changes.iter().zip(&mut files).zip(headings) {
        if change.operation.destination().is_some()
            && !is_renamed
            && hunks.take().is_some_and(|hunks| hunks.iter().any(Option::is_some))
        {
            let message =
                "These hunks go with the move. Put its `rename` lines back, or drop the whole file.";
            return Err(Problem { line, message });
        }
    }
    Ok(files)
}

/// The bytes of `text` from the last line at or before `line` that `starts` a part, to the part's end.
fn part_at(
    text: &str,
    line: usize,
    starts: fn(&str) -> bool,
    ends: fn(&str) -> bool,
) -> Option<Range<usize>> {
    let mut start = lines::start(text, lines::offset_of(text, line));
    while !ends(&text[start..]) {
        start = lines::start(text, start.checked_sub(1)?);
    }
    let body = lines::split(&text[start..]).skip(1).take_while(|line| !ends(line));
    starts(&text[start..]).then(|| start..lines::next_start(text, start) + body.map(str::len).sum::<usize>())
}

/// The bytes of the hunk that holds `line`, from 0.
pub fn hunk_at(text: &str, line: usize) -> Option<Range<usize>> {
    part_at(text, line, starts_hunk, |line| starts_hunk(line) || starts_file(line))
}

/// The bytes of the file that holds `line`, from 0.
pub fn file_at(text: &str, line: usize) -> Option<Range<usize>> {
    part_at(text, line, starts_file, starts_file)
}

/// The edits to the diff `text` that resolve the clash at `line`, from 0, to the proposed lines.
pub fn taking_proposed(text: &str, line: usize) -> Option<Edits> {
    resolving(text, line, Version::Proposed)
}

/// The edits to the diff `text` that resolve the clash at `line`, from 0, to the lines that the file has.
pub fn keeping_current(text: &str, line: usize) -> Option<Edits> {
    resolving(text, line, Version::Now)
}

fn resolving(text: &str, line: usize, kept: Version) -> Option<Edits> {
    let (hunk, cursor) = (hunk_at(text, line)?, lines::offset_of(text, line));
    // The rows that make up the new text, each with its offset. An editor may have trimmed a blank one.
    let rows: Vec<(usize, &str)> = lines::split(&text[hunk.clone()])
        .scan(hunk.start, |at, row| Some((std::mem::replace(at, *at + row.len()), row)))
        .filter(|(_, row)| row.starts_with([' ', '+', '\r', '\n']))
        .collect();
    let contents: Vec<&str> = rows.iter().map(|(_, row)| &row[1..]).collect();
    let at = rows.partition_point(|(start, _)| *start <= cursor).checked_sub(1)?;
    let mut edits = Edits::default();
    for (start, row) in markers::lines_to_drop(&contents, at, kept)?.map(|index| rows[index]) {
        match row.starts_with('+') {
            true => edits.push_joined(start..start + row.len(), ""),
            false => edits.push_joined(start..start + usize::from(row.starts_with(' ')), "-"),
        }
    }
    Some(edits)
}
