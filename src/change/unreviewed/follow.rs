//! Carries marks over to a text that a person has changed. A line that they write or rewrite is theirs, and one that
//! is only formatted or moved stays the agent's.

use std::ops::Range;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::alignment::{Step, near, steps};
use super::marked::{Hunk, MarkedText, Origin, old_text, shifted};
use crate::text::words::is_word_char;
use crate::text::{Edit, Edits, diff, lines, pairing};

pub struct Followed {
    pub marked: MarkedText,
    /// The person's edits to the agents' lines, as edits to the earlier text.
    pub rewrites: Edits,
    /// The changes that those edits hit.
    pub rewritten: Vec<Origin>,
}

impl Followed {
    /// Only the changes that are whole still.
    pub fn untouched(mut self) -> MarkedText {
        let hit: HashSet<u64> = self.rewritten.iter().map(|origin| origin.id).collect();
        self.marked.hunks.retain(|hunk| !hit.contains(&hunk.origin.id));
        self.marked
    }
}

pub fn follow(earlier: &MarkedText, text: Arc<String>) -> Followed {
    let (mut rewrites, mut rewritten) = (Edits::default(), Vec::new());
    if earlier.hunks.is_empty() || earlier.text == text {
        return Followed { marked: MarkedText { text, hunks: earlier.hunks.clone() }, rewrites, rewritten };
    }
    let reversal = earlier.reversal(|_| true);
    if reversal.result_len(earlier.text.len()) == text.len() && reversal.apply(&earlier.text) == *text {
        let rewritten = earlier.hunks.iter().map(|hunk| hunk.origin.clone()).collect();
        return Followed { marked: MarkedText::plain(text), rewrites: reversal, rewritten };
    }
    let (from, to): (_, Vec<&str>) = (earlier.lines(), lines::split(&text).collect());
    let steps = steps(&from, &to, &earlier.hunks);
    let (mut moved, stayed) = find_moved(&earlier.hunks, &steps, &from, &to);
    let pieces = stayed.iter().flat_map(|hunk| pieces_of(hunk, &steps, &from));
    let (mut pieces, mut hunks, mut shift) = (pieces.peekable(), Vec::new(), 0);
    let mut bytes = diff::byte_ranges(&from, 0);
    for step in &steps {
        let is_before =
            |piece: &Hunk| piece.lines.end <= step.from.start && piece.lines.start < step.from.start;
        while let Some(piece) = pieces.next_if(is_before) {
            push(&mut hunks, Hunk { lines: shifted(&piece.lines, shift), ..piece });
        }
        let within: Vec<Hunk> =
            std::iter::from_fn(|| pieces.next_if(|piece| piece.lines.end <= step.from.end)).collect();
        let around = near(&stayed, &step.from).iter().find(|hunk| hunk.overlaps(&step.from));
        shift = step.to.end as isize - step.from.end as isize;
        if let Some(hunk) = around.filter(|_| step.is_formatting) {
            let origins = within.iter().map(|piece| &piece.origin);
            let origin = origins.max_by_key(|origin| &origin.certainty).unwrap_or(&hunk.origin).clone();
            let old = old_text(&from, step.from.clone(), &within);
            push(&mut hunks, Hunk { lines: step.to.clone(), old, origin });
            continue;
        }
        let hit = rewrite(step, within, &to, &mut hunks);
        if around.is_some() || !hit.is_empty() {
            rewrites.push_joined(bytes(step.from.clone()), &to[step.to.clone()].concat());
            rewritten.extend(hit.into_iter().chain(around.map(|hunk| hunk.origin.clone())));
        }
    }
    pieces.for_each(|piece| push(&mut hunks, Hunk { lines: shifted(&piece.lines, shift), ..piece }));
    hunks.append(&mut moved);
    hunks.sort_by_key(|hunk| (hunk.lines.start, hunk.lines.end));
    rewritten.dedup();
    Followed { marked: MarkedText::tidy(&text, &to, hunks), rewrites, rewritten }
}

/// Keeps those of the pieces `within` a person's `step` that lie at its edges. Returns the origins of the others.
fn rewrite(step: &Step, within: Vec<Hunk>, to: &[&str], hunks: &mut Vec<Hunk>) -> Vec<Origin> {
    let typed: HashSet<&str> =
        if within.is_empty() { HashSet::default() } else { to[step.to.clone()].iter().copied().collect() };
    let is_typed = |piece: &Hunk| piece.old.is_empty() || typed.contains(piece.old.as_str());
    // A lone brace or blank line is no sign that a removal was taken back.
    let is_all_back = within.iter().all(is_typed);
    let mut hit = Vec::new();
    for piece in within {
        let is_back = is_typed(&piece) && (is_all_back || piece.old.contains(is_word_char));
        match piece.lines.start {
            at if !piece.lines.is_empty() || is_back || step.from.start < at && at < step.from.end => {
                hit.push(piece.origin)
            }
            at if at == step.from.start => push(hunks, Hunk { lines: step.to.start..step.to.start, ..piece }),
            _ => push(hunks, Hunk { lines: step.to.end..step.to.end, ..piece }),
        }
    }
    hit
}

/// Joins `piece` to the last hunk, if it goes on from there.
fn push(hunks: &mut Vec<Hunk>, piece: Hunk) {
    match hunks.last_mut().filter(|last| last.origin == piece.origin && last.lines.end == piece.lines.start) {
        Some(last) => {
            last.lines.end = piece.lines.end;
            last.old += &piece.old;
        }
        None => hunks.push(piece),
    }
}

fn steps_at<'a>(steps: &'a [Step], hunk: &Hunk) -> &'a [Step] {
    let rest = &steps[steps.partition_point(|step| step.from.end < hunk.lines.start)..];
    &rest[..rest.partition_point(|step| step.from.start <= hunk.lines.end)]
}

/// A hunk that some step touches comes line by line, each with the old line that it replaces.
fn pieces_of(hunk: &Hunk, steps: &[Step], from: &[&str]) -> Vec<Hunk> {
    if steps_at(steps, hunk).is_empty() {
        return vec![hunk.clone()];
    }
    let (new, mut at) = (from[hunk.lines.clone()].concat(), hunk.lines.start);
    let piece = |edit: Edit| {
        let start = at;
        at += usize::from(!edit.text.is_empty());
        Hunk { lines: start..at, old: hunk.old[edit.range].into(), origin: hunk.origin.clone() }
    };
    pairing::line_by_line(&hunk.old, Edit { range: 0..hunk.old.len(), text: &new })
        .into_iter()
        .map(piece)
        .collect()
}

/// Whether the hunk's old lines are back in its place, so that its like at `to[at]` is the person's own writing.
/// If they were taken from there, two look-alikes have been swapped instead.
fn is_reverted_in_place(hunk: &Hunk, at: usize, steps: &[Step], from: &[&str], to: &[&str]) -> bool {
    let old = Vec::from_iter(lines::split(&hunk.old));
    let has_old = |lines: &[&str]| !old.is_empty() && lines.windows(old.len()).any(|lines| lines == old);
    let there = &steps[steps.partition_point(|step| step.to.end <= at)];
    steps_at(steps, hunk).iter().any(|step| step.from == hunk.lines && has_old(&to[step.to.clone()]))
        && !has_old(&from[there.from.clone()])
}

/// Returns the hunks whose lines were cut out and put in elsewhere, at their new places, and then the others.
fn find_moved(hunks: &[Hunk], steps: &[Step], from: &[&str], to: &[&str]) -> (Vec<Hunk>, Vec<Hunk>) {
    let mut typed: Option<HashMap<&str, Vec<(usize, usize)>>> = None;
    let (mut moved, mut stayed) = (Vec::<Hunk>::new(), Vec::new());
    for hunk in hunks {
        // A removal has no lines of its own, so its neighbours stand for it.
        let margin = usize::from(hunk.lines.is_empty());
        let sought = hunk.lines.start.wrapping_sub(margin)..hunk.lines.end + margin;
        let is_cut = |step: &Step| {
            !step.is_formatting && step.from.start <= sought.start && sought.end <= step.from.end
        };
        let mut find = || -> Option<Range<usize>> {
            let sought = from.get(sought.clone()).filter(|_| steps_at(steps, hunk).iter().any(is_cut))?;
            sought.iter().find(|line| line.contains(is_word_char))?;
            let typed = typed.get_or_insert_with(|| {
                let mut typed = HashMap::<_, Vec<_>>::default();
                for step in steps.iter().filter(|step| !step.is_formatting) {
                    step.to.clone().for_each(|at| typed.entry(to[at]).or_default().push((at, step.to.end)));
                }
                typed
            });
            let mut places =
                typed.get(sought[0])?.iter().filter(|(at, end)| to[*at..*end].starts_with(sought));
            let (at, _) = places.next().filter(|_| places.next().is_none())?;
            let is_elsewhere = !is_reverted_in_place(hunk, *at, steps, from, to);
            is_elsewhere.then(|| at + margin..at + margin + hunk.lines.len())
        };
        match find().filter(|lines| !moved.iter().any(|other| other.overlaps(lines))) {
            Some(lines) => moved.push(Hunk { lines, ..hunk.clone() }),
            None => stayed.push(hunk.clone()),
        }
    }
    (moved, stayed)
}
