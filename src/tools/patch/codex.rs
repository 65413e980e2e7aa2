//! Reads the `*** Begin Patch` form, which Codex and opencode have their models write.

use super::hunk::{Hunk, Ranges};
use super::{Dialect, Kind, Section, malformed, stray_line};
use crate::failure::{Code, Result};

const END: &str = "*** End Patch";

pub fn opens(row: &str) -> bool {
    row.trim() == "*** Begin Patch"
}

pub fn parse(rows: &[&str]) -> Result<Vec<Section>> {
    let (mut sections, mut is_inside) = (Vec::<Section>::new(), false);
    let mut open = None;
    for (index, row) in rows.iter().enumerate() {
        if !is_inside {
            // A heredoc's wrapper or a code fence may stand round the patch.
            if row.starts_with("cd ") {
                return Err(malformed(index, "changes the folder. Put the folder into the paths instead."));
            }
            if !opens(row) && (row.starts_with("***") || row.starts_with("@@")) {
                return Err(malformed(index, "is not between *** Begin Patch and *** End Patch. Move it."));
            }
            is_inside = opens(row);
            continue;
        }
        // Among hunks, an indented marker is a line of context.
        let has_hunks = |(_, section): &(_, Section)| matches!(section.kind, Kind::Edit | Kind::Move { .. });
        let marker = if open.as_ref().is_some_and(has_hunks) { row.trim_end() } else { row.trim() };
        let next = section_at(marker);
        if next.is_some() || marker == END {
            sections.extend(open.take().map(finished).transpose()?);
            (open, is_inside) = (next.map(|section| (index, section)), marker != END);
        } else if !open.as_mut().is_some_and(|(_, section)| add(section, row)) && !marker.is_empty() {
            return Err(match open.as_ref().map(|(_, section)| &section.kind) {
                Some(Kind::Create) => malformed(index, "is in a new file, so it must start with +."),
                Some(Kind::Edit | Kind::Move { .. }) => stray_line(index),
                _ => malformed(
                    index,
                    "should be *** Add File:, *** Update File: or *** Delete File: and a path.",
                ),
            });
        } else if marker.is_empty() && is_gap_in_new_file(open.as_ref(), &rows[index + 1..]) {
            return Err(malformed(index, "is in a new file, so it must start with +."));
        }
    }
    if is_inside {
        return Err(
            Code::Truncated.because(format!("The patch lacks {END}, so it looks cut off. Send all of it."))
        );
    }
    Ok(sections)
}

fn is_gap_in_new_file(open: Option<&(usize, Section)>, later: &[&str]) -> bool {
    open.is_some_and(|(_, section)| section.kind == Kind::Create)
        && later.first().is_some_and(|row| row.starts_with('+'))
}

fn section_at(marker: &str) -> Option<Section> {
    let (verb, path) = marker.strip_prefix("*** ")?.split_once(" File:")?;
    let kind = match verb {
        "Add" => Kind::Create,
        "Delete" => Kind::Delete,
        "Update" => Kind::Edit,
        _ => return None,
    };
    Some(Section::new(vec![path.trim().into()], kind, Dialect::Codex))
}

/// Returns whether `row` belongs in `section`.
fn add(section: &mut Section, row: &str) -> bool {
    let (hunks, marker) = (&mut section.hunks, row.trim_end());
    match section.kind {
        Kind::Delete => return false,
        Kind::Create if !row.starts_with('+') => return false,
        _ => {}
    }
    if let Some(to) = marker.strip_prefix("*** Move to:") {
        let is_first = section.kind == Kind::Edit && hunks.is_empty();
        section.kind = Kind::Move { to: to.trim().into() };
        return is_first;
    }
    if hunks.is_empty() && marker.is_empty() && !row.starts_with(' ') {
        return true;
    }
    let heading = marker.strip_prefix("@@ ").or((marker == "@@").then_some(""));
    if hunks.last().is_none_or(|hunk| heading.is_some() && !hunk.is_empty()) {
        hunks.push(Hunk::default());
    }
    let hunk = hunks.last_mut().expect("one was just added");
    match (heading, Ranges::of(marker)) {
        (Some(_), Some(ranges)) => hunk.hint = Some(ranges.starts),
        (Some(heading), None) => hunk.headings.extend((!heading.is_empty()).then(|| heading.into())),
        _ if marker == "*** End of File" => hunk.is_last = true,
        _ => return !hunk.is_last && hunk.push(row),
    }
    true
}

fn finished((index, section): (usize, Section)) -> Result<Section> {
    if section.kind == Kind::Edit && section.hunks.iter().all(Hunk::is_empty) {
        return Err(malformed(index, "updates a file, but no hunk follows. Add one, or leave the file out."));
    }
    Ok(section)
}
