//! The lines that set two versions of a passage side by side, for a person to choose from.

use super::{diff, lines};

pub const MARKER_NOW: &str = "<<<<<<< now";
pub const MARKER_DIVIDER: &str = "=======";
pub const MARKER_PROPOSED: &str = ">>>>>>> proposed";

/// Both versions between markers, with no break after the last marker.
pub fn around(now: &str, proposed: &str) -> String {
    let end = |text: &str| if lines::is_start(text, text.len()) { "" } else { "\n" };
    format!("{MARKER_NOW}\n{now}{}{MARKER_DIVIDER}\n{proposed}{}{MARKER_PROPOSED}", end(now), end(proposed))
}

/// Whether `line` is `marker`, whatever its ending.
pub fn is(marker: &str, line: &str) -> bool {
    line.strip_prefix(marker).is_some_and(|rest| rest.trim_ascii().is_empty())
}

/// Whether the divider `lines[at]` may be the rule under or over a title in Markdown or reStructuredText.
fn is_title_rule(lines: &[&str], at: usize) -> bool {
    let line = |offset| {
        at.checked_add_signed(offset).and_then(|at| lines.get(at)).map_or("", |line| line.trim_end())
    };
    let is_edge = |line: &str| ["", MARKER_NOW, MARKER_DIVIDER, MARKER_PROPOSED].contains(&line);
    let is_title =
        |line: &str| !is_edge(line) && !line.starts_with([' ', '\t']) && !line.contains(['=', ';', '{', '}']);
    let is_under = is_title(line(-1)) && is_edge(line(-2));
    is_under && (is_edge(line(1)) || line(-1).chars().count() == MARKER_DIVIDER.len())
        || is_title(line(1).trim_start()) && line(2) == MARKER_DIVIDER && is_edge(line(-1))
}

/// The first line of `new`, from 1, that is a marker which `old` does not account for.
pub fn unresolved_line(old: &str, new: &str) -> Option<usize> {
    let count = |marker, text| lines::split(text).filter(|line| is(marker, line)).count();
    let mut surplus = vec![MARKER_NOW, MARKER_DIVIDER, MARKER_PROPOSED];
    surplus.retain(|marker| new.contains(marker) && count(marker, new) > count(marker, old));
    if surplus.is_empty() {
        return None;
    }
    let [old, new] = [old, new].map(|text| text.lines().map(str::trim_end).collect::<Vec<_>>());
    let mut added = diff::changed_runs(&old, &new).into_iter().flat_map(|(_, added)| added);
    let found = added
        .find(|at| surplus.contains(&new[*at]) && !(new[*at] == MARKER_DIVIDER && is_title_rule(&new, *at)));
    found.map(|at| at + 1)
}

#[derive(Clone, Copy)]
pub enum Version {
    Now,
    Proposed,
}

/// The indexes of the `lines` that go when the marked region that holds `lines[at]` is resolved to `kept`.
pub fn lines_to_drop(
    lines: &[&str],
    at: usize,
    kept: Version,
) -> Option<impl Iterator<Item = usize> + use<>> {
    let first = lines.get(..=at)?.iter().rposition(|line| is(MARKER_NOW, line))?;
    let last =
        (first + 1..lines.len()).find(|at| is(MARKER_PROPOSED, lines[*at]) || is(MARKER_NOW, lines[*at]))?;
    let mut dividers: Vec<usize> = (first..last).filter(|at| is(MARKER_DIVIDER, lines[*at])).collect();
    if dividers.len() > 1 {
        dividers.retain(|at| !is_title_rule(lines, *at));
    }
    let ([divider], true) = (&dividers[..], at <= last && is(MARKER_PROPOSED, lines[last])) else {
        return None;
    };
    Some(match kept {
        Version::Now => (first..=first).chain(*divider..=last),
        Version::Proposed => (first..=*divider).chain(last..=last),
    })
}
