//! Reads git's diffs and plain unified ones, with any mail or prose round them.

use super::header::{self, GIT, Header, USE_GIT, has_labels, unsupported};
use super::hunk::{Hunk, Ranges};
use super::{Kind, Section, cut_off, malformed, stray_line};
use crate::failure::{Code, Result};
use crate::text::lines;
use crate::text::words::{listed, shortened};

/// It ends a mail of `git format-patch`.
const SIGNATURE: &str = "-- ";

pub fn opens(row: &str) -> bool {
    row.starts_with(header::GIT) || row.starts_with("--- ")
}

/// Returns the sections and the notes. `is_ended` says that the last row has its line break.
pub fn parse(rows: &[&str], is_ended: bool) -> Result<(Vec<Section>, Vec<String>)> {
    let (mut files, mut left_out) = (Vec::<(Header, Vec<Hunk>, usize)>::new(), Vec::new());
    let (mut at, mut commit) = (0, 0);
    // The counts that the last hunk states, and whether it reaches the last row.
    let (mut stated, mut is_at_end) = (None, false);
    // Whether a commit's message is being read, and whether the last hunk has surely ended.
    let (mut is_message, mut is_counted, mut is_unsure) = (false, false, false);
    while let Some(row) = rows.get(at) {
        if (!is_message || row.starts_with(GIT) || starts_file(&rows[at..]))
            && let Some(header) = Header::parse(rows, &mut at)?
        {
            files.push((header, Vec::new(), commit));
            (is_message, is_counted, is_unsure) = (false, false, true);
            continue;
        }
        refuse_unsupported(rows, at, is_message)?;
        if starts_commit(row) || *row == SIGNATURE {
            (commit, is_message) = (commit + 1, true);
        } else if is_message {
        } else if row.starts_with("@@") {
            let (header, hunks, _) = files.last_mut().ok_or_else(|| {
                malformed(at, "starts a hunk of no file. Put the lines --- a/PATH and +++ b/PATH before it.")
            })?;
            stated = Ranges::of(row).map(|ranges| ranges.counts);
            let hunk;
            (hunk, is_counted) = read_hunk(rows, &mut at, header);
            is_at_end = at == rows.len();
            hunks.push(hunk);
            is_unsure = true;
            continue;
        } else if is_counted && (is_blank(row) || row.starts_with("```")) {
            is_unsure = false;
        } else if is_unsure && row.starts_with(['+', '-']) {
            return Err(stray_line(at));
        } else if let Some((folder, name)) =
            row.strip_prefix("Only in ").and_then(|rest| rest.split_once(": "))
        {
            left_out.push(format!("{}/{name}", folder.trim_end_matches('/')));
        }
        at += 1;
    }
    let last = files.last().and_then(|(_, hunks, _)| hunks.last()).zip(stated);
    let short = last.filter(|(hunk, counts)| hunk.is_short_of(*counts));
    let is_machine_made = files.last().is_some_and(|(header, ..)| header.has_blobs());
    if short.is_some_and(|(hunk, _)| hunk.ends_in_removal()) || (!is_ended && ends_in_part_of_name(rows)) {
        return Err(cut_off());
    }
    let is_cut_short = short.is_some_and(|(hunk, (_, new))| {
        is_machine_made || (is_at_end && hunk.trailing == 0 && 2 * lines::count(&hunk.new) < new)
    });
    let may_be_cut = is_machine_made && (short.is_some() || (is_at_end && !is_ended));
    let has_prefixes = !files.iter().any(|(header, ..)| header.lacks_prefixes());
    let mut sections = files
        .into_iter()
        .map(|(header, hunks, commit)| Ok(Section { commit, ..header.into_section(hunks, has_prefixes)? }))
        .collect::<Result<Vec<_>>>()?;
    if let Some(last) = sections.last_mut().filter(|last| last.kind != Kind::Delete) {
        let lacks_hunks = !last.has_hunks() && last.blobs.as_ref().is_some_and(|blobs| !blobs.ends_empty());
        last.may_be_cut = may_be_cut || lacks_hunks;
    }
    let note = (!left_out.is_empty()).then(|| {
        let names = listed(&left_out, left_out.len());
        format!("The patch only mentions {names}, and changes nothing there. `diff -N` includes such files.")
    });
    let cut = is_cut_short
        .then(|| "The last hunk has fewer lines than it says, so the patch may be cut off.".into());
    Ok((sections, note.into_iter().chain(cut).collect()))
}

/// Git names the destination of a move or a copy twice, so a cut in the second shows.
fn ends_in_part_of_name(rows: &[&str]) -> bool {
    let name = rows.last().and_then(|row| row.strip_prefix("rename to ").or(row.strip_prefix("copy to ")));
    let names = rows.iter().rfind(|row| row.starts_with(GIT));
    name.zip(names).is_some_and(|(name, names)| !names.ends_with(name.trim_start_matches('"')))
}

fn starts_commit(row: &str) -> bool {
    let id =
        row.strip_prefix("From ").or(row.strip_prefix("commit ")).and_then(|rest| rest.split(' ').next());
    id.is_some_and(|id| id.len() >= 7 && id.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

fn starts_file(rows: &[&str]) -> bool {
    let has_prefixes = || rows[0].starts_with("--- a/") && rows[1].starts_with("+++ b/");
    has_labels(rows) && (has_prefixes() || rows.get(2).is_some_and(|row| row.starts_with("@@")))
}

fn refuse_unsupported(rows: &[&str], at: usize, is_message: bool) -> Result<()> {
    let row = rows[at];
    let named = |what: &str, name: &str| {
        Err(unsupported(&format!("changes {what} ({})", shortened(name, 200)), USE_GIT))
    };
    if let Some(name) = ["diff --cc ", "diff --combined ", "* Unmerged path "]
        .into_iter()
        .find_map(|start| row.strip_prefix(start))
    {
        return Err(Code::InvalidParameter.because(format!(
            "The patch has a combined diff of a merge for {}, which cannot be applied. Make a diff against one parent.",
            shortened(name, 200)
        )));
    }
    let pair = |start: &str| row.strip_prefix(start)?.strip_suffix(" differ");
    if let Some(name) =
        row.strip_prefix("Submodule ").filter(|rest| rest.contains("..") && !rest.ends_with('.'))
    {
        named("a submodule", name)
    } else if is_message {
        Ok(())
    } else if let Some(names) = pair("Binary files ").or(pair("Files ")) {
        named("a binary file", names)
    } else if row == "GIT binary patch" {
        named(
            "a binary file",
            rows[..at].iter().rev().find_map(|row| row.strip_prefix(GIT)).unwrap_or_default(),
        )
    } else if let Some(names) = pair("Symbolic links ") {
        named("a symbolic link", names)
    } else if row.starts_with("File ") && row.contains(" while file ") {
        named("the type of a file", row)
    } else {
        Ok(())
    }
}

/// Reads the hunk whose header is at `*at`. Returns it with whether its counts were right.
fn read_hunk(rows: &[&str], at: &mut usize, header: &Header) -> (Hunk, bool) {
    let (ranges, body) = (Ranges::of(rows[*at]), &rows[*at + 1..]);
    let counted = ranges.and_then(|ranges| counted_length(body, ranges.counts, header));
    let length = counted.unwrap_or_else(|| apparent_length(body));
    let mut hunk = Hunk::default();
    hunk.hint = ranges.map(|ranges| ranges.starts);
    hunk.headings.extend(
        rows[*at].splitn(3, "@@").nth(2).map(str::trim).filter(|rest| !rest.is_empty()).map(String::from),
    );
    for row in &body[..length] {
        if !hunk.push(row) {
            hunk.drop_break();
        }
    }
    *at += 1 + length;
    (hunk, counted.is_some())
}

fn is_blank(row: &str) -> bool {
    matches!(row, "" | "\r")
}

/// Counts settle what looks cannot, such as a removed line `-- x`. They hold only if no line of a hunk follows.
fn counted_length(body: &[&str], (mut old, mut new): (usize, usize), header: &Header) -> Option<usize> {
    let mut length = 0;
    while old + new > 0 || body.get(length).is_some_and(|row| row.starts_with("\\ ")) {
        let row = body.get(length)?;
        let is_surely_header =
            || !header.is_git && (row.starts_with("--- a/") || row.starts_with("--- /dev/null"));
        match row.bytes().next() {
            Some(b'\\') if row.starts_with("\\ ") => {}
            Some(b'-') if is_surely_header() && starts_file(&body[length..]) => return None,
            Some(b'-') => old = old.checked_sub(1)?,
            Some(b'+') => new = new.checked_sub(1)?,
            _ if row.starts_with(' ') || is_blank(row) => {
                (old, new) = (old.checked_sub(1)?, new.checked_sub(1)?)
            }
            _ => return None,
        }
        length += 1;
    }
    (apparent_length(&body[length..]) == 0).then_some(length)
}

/// How many of `body` look like lines of a hunk, without the empty ones at the end.
fn apparent_length(body: &[&str]) -> usize {
    let is_of_hunk = |row: &str| row.starts_with([' ', '-', '+']) || row.starts_with("\\ ") || is_blank(row);
    let is_end = |index: &usize| {
        let rest = &body[*index..];
        let is_signature = rest[0] == SIGNATURE
            && rest
                .get(1)
                .is_some_and(|next| !is_of_hunk(next) && !next.starts_with("@@") && !next.starts_with(GIT));
        !is_of_hunk(rest[0]) || is_signature || starts_file(rest)
    };
    let end = (0..body.len()).find(is_end).unwrap_or(body.len());
    body[..end].iter().rposition(|row| !is_blank(row)).map_or(0, |last| last + 1)
}
