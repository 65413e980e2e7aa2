//! What a review has on the screen, as a diff or as a plugin's pair of texts.

use std::collections::BTreeMap;

use super::files::Name;
use super::text::{Mark, split_line};

pub const MARKERS: [&str; 3] = ["<<<<<<< now", "=======", ">>>>>>> proposed"];

/// How many times a mark is added to a kind of line in a file, or if negative, removed.
pub type Shown = BTreeMap<(Name, Mark, String), i32>;

fn tally<'a>(lines: impl Iterator<Item = (Name, i32, &'a str)>) -> Shown {
    let mut shown = Shown::new();
    for (name, sign, line) in lines {
        let (shared, marks) = split_line(line);
        marks.into_iter().for_each(|mark| *shown.entry((name, mark, shared.into())).or_default() += sign);
    }
    shown.retain(|_, count| *count != 0);
    shown
}

pub fn shown_by_texts<'a>(files: impl Iterator<Item = (Name, &'a str, &'a str)>) -> Shown {
    tally(files.flat_map(|(name, old, new)| {
        old.lines().map(move |line| (name, -1, line)).chain(new.lines().map(move |line| (name, 1, line)))
    }))
}

pub fn shown_by_diff(diff: &str, names: &[Name]) -> Shown {
    let mut current = None;
    tally(diff.lines().filter_map(|line| {
        if line.starts_with("--- ") || line.starts_with("+++ ") {
            current = names.iter().copied().find(|name| line.contains(name)).or(current);
            return None;
        }
        let signed = |sign, count| Some((current?, count, line.strip_prefix(sign)?));
        signed('+', 1).or(signed('-', -1))
    }))
}

/// Takes the `now` side of each clash in a diff.
pub fn without_clashes(diff: &str) -> String {
    let (mut resolved, mut is_proposed) = (String::new(), false);
    for line in diff.lines() {
        let (sign, content) = line.split_at_checked(1).unwrap_or_default();
        match MARKERS.iter().position(|marker| *marker == content) {
            Some(marker) => is_proposed = marker == 1,
            None if is_proposed && sign == "+" => {}
            None if is_proposed && sign == " " => resolved += &format!("-{content}\n"),
            None => resolved += &format!("{line}\n"),
        }
    }
    resolved
}
