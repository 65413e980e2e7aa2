//! What the undo history calls a change, such as "Replaced 2 occurrences in a.py: `old` → `new`".

use super::plan::{Plan, replacements};
use super::snapshot::{FileEdit, place_of};
use crate::text::diff;
use crate::text::words::{is_word_char, shortened, visible};
use crate::tools::Tool;

const MOST_QUOTED_CHARS: usize = 30;
/// A run of letters and digits this long may be a key or a password.
const TOKEN_CHARS: usize = 16;
const SHOWN_TOKEN_CHARS: usize = 4;
const QUOTES_START: &str = ": `";

/// `files` are those of `plan` as they were approved.
pub(super) fn of(plan: &Plan, files: &[FileEdit]) -> String {
    let done = plan.request.action(files, plan.idle_matches + replacements(files)).done(&place_of(files));
    // An agent can list the history too.
    let texts = match plan.request.job().filter(|_| !plan.has_secrets).map(|job| &job.tool) {
        Some(Tool::Search(search)) => Some(search.texts()),
        Some(Tool::Replace(_)) => files.first().and_then(first_difference),
        _ => None,
    };
    match texts {
        Some(("", new)) => format!("{done}{QUOTES_START}{}` added", quotable(new)),
        Some((old, "")) => format!("{done}{QUOTES_START}{}` removed", quotable(old)),
        Some((old, new)) => format!("{done}{QUOTES_START}{}` → `{}`", quotable(old), quotable(new)),
        None => done,
    }
}

/// A title that may hold a summary, with no text of any file.
pub(super) fn without_quotes(title: &str) -> &str {
    title.split_once(QUOTES_START).map_or(title, |(start, _)| start)
}

/// The words that the first edit changes, without the context that only served to find them.
fn first_difference(file: &FileEdit) -> Option<(&str, &str)> {
    let edit = file.change.edits.iter().next()?;
    let (old, new) = (&file.change.old[edit.range], edit.text);
    let (head, tail) = diff::common_chars(old, new);
    let head = old[..head].trim_end_matches(is_word_char).len();
    let tail = old[old.len() - tail..].trim_start_matches(is_word_char).len();
    Some((&old[head..old.len() - tail], &new[head..new.len() - tail]))
}

/// The start of `text`, on one line, with no more than the start of anything that looks like a key.
fn quotable(text: &str) -> String {
    let start = shortened(text, 4 * MOST_QUOTED_CHARS).replace("\r\n", "\n").replace(['\n', '\r'], "↵");
    let mut masked = String::new();
    for part in start.split_inclusive(|c: char| !c.is_ascii_alphanumeric()) {
        let run = part.trim_end_matches(|c: char| !c.is_ascii_alphanumeric());
        match run.len() >= TOKEN_CHARS && run.matches(|c: char| c.is_ascii_digit()).nth(2).is_some() {
            true => masked.extend([&run[..SHOWN_TOKEN_CHARS], "…", &part[run.len()..]]),
            false => masked += part,
        }
    }
    visible(&shortened(&masked, MOST_QUOTED_CHARS)).into_owned()
}
