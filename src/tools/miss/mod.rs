//! Says why exact text was not found, and quotes the nearest real lines, so that one retry succeeds.

mod cause;
mod nearest;

use std::ops::Range;

use memchr::memmem;

use self::nearest::{Anchor, likeness};
use super::cleanup::without_line_numbers;
use crate::failure::{Code, Failure};
use crate::text::words::{is_whole, shortened, visible};
use crate::text::{diff, lines};

const MOST_QUOTED_BYTES: usize = 64 << 10;
/// How far a quote goes past its place to finish a line.
const MOST_EXTRA_BYTES: usize = 1000;

pub struct Miss<'a> {
    pub name: &'a str,
    /// LF text.
    pub text: &'a str,
    pub parameter: &'a str,
    pub wanted: &'a str,
    pub new: &'a str,
}

#[derive(Clone, Copy)]
enum Finding {
    OverEscaped,
    Differs(&'static str),
    AlreadyMade,
    Similar,
}

pub fn explain(miss: &Miss) -> Failure {
    let to_model = format!("`{}` was not found in {}.", miss.parameter, miss.name);
    let to_person = format!("No match for {} in {}.", quoted(miss.wanted), miss.name);
    explain_after(miss, &to_model, to_person)
}

/// As `explain`, after the caller's own first sentences.
pub fn explain_after(miss: &Miss, to_model: &str, to_person: String) -> Failure {
    let Some((finding, place)) = diagnose(miss) else {
        return Code::NoMatch
            .because(format!("{to_model} Nothing like it is there: read the file again."))
            .or_to_person(to_person);
    };
    let line = lines::Numbering::new(miss.text).line_at(place.start);
    let (cause, hint) = match finding {
        Finding::OverEscaped => (
            " It is over-escaped: send quotes, backslashes and line breaks as they are.".into(),
            format!("Line {line} has it without the escapes."),
        ),
        Finding::Differs(cause) => (format!(" {cause}"), format!("Line {line} comes close. {cause}")),
        Finding::AlreadyMade => (
            " The new text is already there, so this edit may have been made.".into(),
            format!("Line {line} already has the new text."),
        ),
        Finding::Similar => (String::new(), format!("The nearest text is at line {line}.")),
    };
    let quote = quote(miss.text, place);
    Code::NoMatch
        .because(format!("{to_model}{cause} Copy the text exactly from the nearest lines:\n{quote}"))
        .or_to_person(format!("{to_person} {hint}"))
}

/// The start of a person's own text, short enough to leave room in a pop-up for the point.
pub fn quoted(text: &str) -> String {
    format!("\"{}\"", visible(&shortened(text, 24).replace('\n', "\\n")))
}

fn diagnose(miss: &Miss) -> Option<(Finding, Range<usize>)> {
    let Miss { text, wanted, .. } = *miss;
    if let Some(place) = cause::unescapings(wanted).find_map(|plain| places_of(text, &plain).next()) {
        return Some((Finding::OverEscaped, place));
    }
    let bare = without_line_numbers(wanted).filter(|bare| !bare.trim().is_empty());
    if let Some(place) = bare.and_then(|bare| places_of(text, &bare).next()) {
        return Some((Finding::Differs("The line numbers are not part of the file: leave them out."), place));
    }
    let anchors = nearest::anchors(text, wanted);
    // With a margin, a window still fits when blank lines were left out.
    let with_margins =
        anchors.iter().map(|anchor| (*anchor, 0)).chain(anchors.iter().take(3).map(|anchor| (*anchor, 3)));
    let windows: Vec<_> = with_margins.map(|(anchor, margin)| anchor.window(text, wanted, margin)).collect();
    if let Some((cause, index)) = cause::find(text, wanted, &windows) {
        return Some((Finding::Differs(cause), windows[index].clone()));
    }
    let scored = |anchor: &Anchor| {
        let place = anchor.place(text, wanted);
        let score = |place: Range<usize>| likeness(wanted, &text[place]);
        (score(place.clone()).max(score(anchor.window(text, wanted, 0))), place)
    };
    let nearest = anchors.iter().rev().map(scored).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, place)| place);
    let made = already_made(miss, nearest.as_ref()).map(|place| (Finding::AlreadyMade, place));
    made.or(nearest.map(|place| (Finding::Similar, place)))
}

fn places_of<'a>(text: &'a str, part: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
    memmem::find_iter(text.as_bytes(), part).map(|at| at..at + part.len())
}

/// Where the new text stands, if that shows the edit to have been made. A caller who is told so
/// moves on, so weak evidence does not count.
fn already_made(miss: &Miss, nearest: Option<&Range<usize>>) -> Option<Range<usize>> {
    let Miss { text, wanted, new, .. } = *miss;
    // What a deletion keeps was there all along.
    if wanted.contains(new.trim()) {
        return None;
    }
    let mut places = places_of(text, new);
    let place = places.next().filter(|place| places.next().is_none() && is_whole(text, place.clone()))?;
    let (head, tail) = diff::common_chars(wanted, new);
    let (size, resemblance) = (new.trim().len(), likeness(wanted, new));
    let fills_lines =
        text[lines::start(text, place.start)..lines::next_start(text, place.end - 1)].trim() == new.trim();
    let is_telling = size >= 30 || (size >= 8 && resemblance >= 0.5 && (fills_lines || head.min(tail) > 0));
    // Text that is as like the old as the new is may be the old text still, with a slip in the call.
    let old_remains = nearest.is_some_and(|nearest| {
        let is_elsewhere = nearest.end <= place.start || place.end <= nearest.start;
        let near = likeness(wanted, &text[nearest.clone()]);
        near > resemblance.max(0.5) || (is_elsewhere && near >= resemblance.max(0.5))
    });
    (is_telling && !old_remains).then_some(place)
}

/// The lines of `place` with their numbers. An ellipsis marks where a very long line is cut.
fn quote(text: &str, place: Range<usize>) -> String {
    let whole = lines::start(text, place.start)
        ..lines::next_start(text, place.end.saturating_sub(1).max(place.start));
    let start = whole.start.max(text.floor_char_boundary(place.start.saturating_sub(MOST_EXTRA_BYTES)));
    let end =
        whole.end.min(text.ceil_char_boundary((place.end + MOST_EXTRA_BYTES).min(start + MOST_QUOTED_BYTES)));
    let mark = |is_cut: bool| if is_cut { "…" } else { "" };
    let shown = [mark(start > whole.start), &text[start..end], mark(end < whole.end)].concat();
    let numbers = lines::Numbering::new(text).line_at(start)..;
    let rows: Vec<String> = numbers
        .zip(shown.split_terminator('\n'))
        .map(|(number, line)| format!("{number} | {line}"))
        .collect();
    rows.join("\n")
}
