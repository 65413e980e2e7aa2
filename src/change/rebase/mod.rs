//! Carries edits over to a text that has changed since they were made.

pub(super) mod block;
mod clashes;
mod copies;
mod insertion;
pub(super) mod line_map;
mod merge;
pub(super) mod moves;
pub(super) mod outline;
pub(super) mod placement;
mod ranges;

use foldhash::HashSet;
use memchr::memmem;

use self::line_map::LINES_OF_PROOF;
use self::merge::Merge;
use self::outline::Outline;
pub use self::ranges::follow_ranges;
use crate::text::endings::{LfView, to_lf};
pub use crate::text::markers::{MARKER_NOW, unresolved_line};
use crate::text::{Edit, Edits, diff, lines, markers};

#[derive(Debug)]
pub struct Rebased {
    /// What is left to do, as edits to the current text: one for each given edit that is left, unless
    /// they move code that has changed.
    pub edits: Edits,
    /// Whether the current text already had some of the change.
    pub partly_there: bool,
}

/// Both sides changed this line of the current text, or it is not certain that an edit belongs here.
#[derive(Debug, PartialEq, Eq)]
pub struct Clash {
    pub line: usize,
}

/// A rebase that goes on past clashes. Both sets of edits are to the current text.
#[derive(Debug)]
pub struct Resolved {
    /// These put the proposal's lines in place of those that clash.
    pub edits: Edits,
    /// These put both versions there, between markers.
    pub marked: Edits,
    /// The line, from 1, of the first marker in the result of `marked`.
    pub clash_line: Option<usize>,
}

/// Each edit lands on the lines that it was made for, wherever they have moved. Changes to different
/// lines merge, also to adjacent ones. Where the edits move code, the changes of `current` go with it. A change
/// of line endings is no clash. A line of `base` that holds only NUL characters stands for unknown text.
pub fn rebase(base: &str, edits: &Edits, current: &str) -> Result<Rebased, Clash> {
    if base == current {
        return Ok(Rebased { edits: edits.clone(), partly_there: false });
    }
    let view = LfView::new(current);
    let Merge { edits, clashes, partly_there } = carry_over(base, edits, view.text());
    match clashes.first() {
        Some(first) => {
            Err(Clash { line: lines::Numbering::new(view.text()).line_at(edits.get(*first).range.start) })
        }
        None => Ok(Rebased { edits: view.restore(edits), partly_there }),
    }
}

/// As `rebase`, for a review in which a person resolves the clashes.
pub fn rebase_marking(base: &str, edits: &Edits, current: &str) -> Resolved {
    if base == current {
        return Resolved { edits: edits.clone(), marked: edits.clone(), clash_line: None };
    }
    let view = LfView::new(current);
    let text = view.text();
    let Merge { edits, clashes, .. } = carry_over(base, edits, text);
    let (mut marked, mut clash_line) = (Edits::default(), None);
    for (index, edit) in edits.iter().enumerate() {
        if clashes.binary_search(&index).is_err() {
            marked.push(edit.range, edit.text);
            continue;
        }
        // An addition after a last line that has no break starts with one.
        let (lead, proposed) = edit.text.split_at(usize::from(!lines::is_start(text, edit.range.start)));
        clash_line.get_or_insert_with(|| {
            let before = marked.apply(&text[..edit.range.start]);
            1 + lines::count_breaks(&before) + lead.len()
        });
        let end = if lines::is_start(text, edit.range.end) { "\n" } else { "" };
        marked.push(edit.range.clone(), &[lead, &markers::around(&text[edit.range], proposed), end].concat());
    }
    Resolved { edits: view.restore(edits), marked: view.restore(marked), clash_line }
}

/// Whether a line diff from `old` to `new` pairs lines wrongly or splits a block, because code has moved or
/// look-alikes have changed places. In doubt it does.
pub fn moves_code(old: &str, new: &str) -> bool {
    let (old, new) = (to_lf(old), to_lf(new));
    let (edits, [old, new]) = (diff::between(&old, &new), Outline::of([&old, &new]));
    !moves::moved_ranges(&old, &edits, &new, &block::blocks(&old, &edits, &new).0).is_empty()
}

/// `current` has LF endings, and so has the outcome.
fn carry_over(base: &str, edits: &Edits, current: &str) -> Merge {
    let clean = |edits, partly_there| Merge { edits, clashes: Vec::new(), partly_there };
    let (result, base_lf) = (edits.apply(base), to_lf(base));
    let result = to_lf(&result);
    if result == current {
        return clean(Edits::default(), true);
    }
    let edits = with_lf_endings(base, edits, &base_lf, &result);
    match clear_of_change(&base_lf, &edits, current) {
        Some(edits) => clean(edits, false),
        None => merge::merge(&base_lf, &edits, &result, current),
    }
}

/// `edits` as edits from `base_lf` to `result`, less those that change nothing.
pub(super) fn with_lf_endings(base: &str, edits: &Edits, base_lf: &str, result: &str) -> Edits {
    let mut breaks = memmem::find_iter(base.as_bytes(), "\r\n").peekable();
    let mut dropped = 0;
    let mut lf_offset = |offset: usize| {
        dropped += std::iter::from_fn(|| breaks.next_if(|at| *at < offset)).count();
        offset - dropped
    };
    let mut converted = Edits::default();
    for edit in edits.iter() {
        let (range, text) = (lf_offset(edit.range.start)..lf_offset(edit.range.end), to_lf(edit.text));
        if base_lf[range.clone()] != text {
            converted.push(range, &text);
        }
    }
    // An edit may make or split a CRLF at its edge.
    let rest = converted.pieces(base_lf).try_fold(result, |rest, piece| rest.strip_prefix(piece));
    if rest == Some("") { converted } else { diff::between(base_lf, result) }
}

/// How many lines on each side of a change are tried as proof that the text beyond has not moved.
const LINES_TRIED: usize = 16;

/// The shortcut for the usual case: unique lines stand between each edit and all that has changed.
fn clear_of_change(base: &str, edits: &Edits, current: &str) -> Option<Edits> {
    if base == current {
        return Some(edits.clone());
    }
    let (head, tail) = diff::common_lines(base, current);
    let changed = head..base.len() - tail;
    let added: HashSet<&str> =
        edits.inserted().lines().filter(|line| placement::is_outer_header(line)).collect();
    if !added.is_empty() && current[head..current.len() - tail].lines().any(|line| added.contains(line)) {
        return None;
    }
    let is_unique = |line: &&str| {
        let line = line.trim_end();
        [base, current].iter().all(|text| memmem::find_iter(text.as_bytes(), line).nth(1).is_none())
    };
    // It takes more than one changed line to put other look-alikes in the place of these.
    let proof = if lines::are_several(&base[changed.clone()]) { LINES_OF_PROOF } else { 1 };
    let split = edits.iter().take_while(|edit| edit.range.end < changed.start).count();
    if let Some(last) = split.checked_sub(1).map(|last| edits.get(last)) {
        let between = &base[lines::next_start(base, last.range.end)..changed.start];
        between.split_inclusive('\n').rev().take(LINES_TRIED).filter(is_unique).nth(proof - 1)?;
    }
    if split < edits.len() {
        let between = base.get(changed.end..lines::start(base, edits.get(split).range.start))?;
        lines::split(between).take(LINES_TRIED).filter(is_unique).nth(proof - 1)?;
        // If the first line of the edit's block has changed, this may be another block.
        let outermost = |text| lines::split(text).filter_map(outline::indent_of).min().unwrap_or(usize::MAX);
        let down_to_edit = &base[changed.end..lines::next_start(base, edits.get(split).range.start)];
        if outermost(&base[changed.clone()]) < outermost(down_to_edit) {
            return None;
        }
    }
    let moved = |at: usize| if at < changed.start { at } else { at + current.len() - base.len() };
    Some(
        edits
            .iter()
            .map(|edit| Edit { range: moved(edit.range.start)..moved(edit.range.end), ..edit })
            .collect(),
    )
}
