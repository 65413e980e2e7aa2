//! Tells how much of an edit that once landed a later text still has, wherever the code has moved.

mod words;

use std::ops::Range;

use self::words::{Passage, plain, trace_created};
use super::rebase::block::{Block, blocks};
use super::rebase::line_map::LineMap;
use super::rebase::moves::{moved_ranges, spans};
use super::rebase::outline::Outline;
use super::rebase::placement::{Placement, map_from_result, place};
use super::rebase::with_lf_endings;
use crate::text::endings::to_lf;
use crate::text::pairing::line_by_line;
use crate::text::{Edit, Edits, lines};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trace {
    /// All of it, as it was made.
    Whole,
    /// All of it in substance, though its lines have changed further.
    Altered,
    /// Some of its changes, and not others.
    Partly,
    /// It was reverted or overwritten.
    None,
}

impl Trace {
    fn and(self, other: Self) -> Self {
        match (self, other) {
            _ if self == other => self,
            (Self::Whole | Self::Altered, Self::Whole | Self::Altered) => Self::Altered,
            _ => Self::Partly,
        }
    }
}

/// How much `text` has of `edits`, which were made to `base`. A created file has an empty `base`.
pub fn trace(base: &str, edits: &Edits, text: &str) -> Trace {
    if edits.pieces(base).try_fold(text, |rest, piece| rest.strip_prefix(piece)) == Some("") {
        return Trace::Whole;
    } else if text == base {
        return Trace::None;
    }
    let result = edits.apply(base);
    let [old, new, now] = [base, &result, text].map(to_lf);
    if lines::content(&old) == lines::content(&new) {
        return trace_endings(base, &result, text);
    } else if lines::content(&now) == lines::content(&new) {
        return Trace::Whole;
    } else if base.is_empty() {
        return trace_created(&new, &now);
    }
    trace_lines(&old, &with_lf_endings(base, edits, &old, &new), &new, &now)
}

/// Whether `text` has new lines just where `edits` added some to `base`. They may be those in other words.
pub fn has_rewording(base: &str, edits: &Edits, text: &str) -> bool {
    let result = edits.apply(base);
    let [old, new, now] = [base, &result, text].map(to_lf);
    let edits = with_lf_endings(base, edits, &old, &new);
    let [base, result, text] = &Outline::of([&old, &new, &now]);
    let map = LineMap::between(base, text);
    let is_gained = |line: usize| !text.is_blank(line) && map.old_of(line).is_none();
    blocks(base, &edits, result).0.iter().filter(|block| block.old.is_empty()).any(|block| {
        let between = map.by_line_above(block.old.start).zip(map.by_line_below(block.old.start));
        between.is_some_and(|(start, end)| (start..end).any(is_gained))
    })
}

/// For a change of nothing but line endings and the final break.
fn trace_endings(base: &str, result: &str, text: &str) -> Trace {
    let crlf_share = |text: &str| {
        let ended = lines::count_breaks(text);
        (ended > 0).then(|| text.matches("\r\n").count() as f64 / ended as f64)
    };
    let endings = crlf_share(base).zip(crlf_share(result)).filter(|(old, new)| old != new);
    let endings =
        endings.map(|(old, new)| crlf_share(text).is_some_and(|now| (now - new).abs() < (now - old).abs()));
    let [old, new, now] = [base, result, text].map(|text| text.ends_with('\n'));
    let found = endings.into_iter().chain((old != new).then_some(now == new));
    found.map(|has| if has { Trace::Whole } else { Trace::None }).reduce(Trace::and).unwrap_or(Trace::Whole)
}

/// A change of at most one line.
struct Step<'a> {
    old: &'a str,
    /// Lines of the result.
    new: Range<usize>,
}

fn trace_lines(base: &str, edits: &Edits, result: &str, text: &str) -> Trace {
    let [base, result, text] = &Outline::of([base, result, text]);
    let blocks = blocks(base, edits, result).0;
    let spans = spans(&blocks, &moved_ranges(base, edits, result, &blocks), result);
    let (from_base, from_result) =
        (LineMap::between(base, text), map_from_result(&blocks, base, result, text));
    let (mut found, mut steps, mut turns, mut to_result) = (Vec::new(), Vec::new(), Vec::new(), None);
    for (span, placement) in spans.iter().zip(place(&spans, &from_base, || &from_result)) {
        let Block { old, new, .. } = &span.whole;
        match placement {
            Placement::AlreadyThere => found.push(Trace::Whole),
            // Only lines that are still side by side prove that nothing was added between them.
            Placement::At(_)
                if !old.is_empty()
                    || from_base.by_line_above(old.start) == from_base.by_line_below(old.end) =>
            {
                found.push(Trace::None);
            }
            _ if span.moves_code => {
                let map = to_result.get_or_insert_with(|| LineMap::between(base, result));
                split_move(&span.whole, map, &mut steps, &mut turns);
            }
            _ => steps.extend(split(base, old.clone(), result, new.clone())),
        }
    }
    if !steps.is_empty() || !turns.is_empty() {
        steps.sort_by_key(|step| step.new.start);
        let texts = [base, result, text].map(plain);
        let [plain_base, plain_result, plain_text] = &Outline::of(texts.each_ref().map(String::as_str));
        let map = map_from_result(&blocks, plain_base, plain_result, plain_text);
        found.extend(turns.into_iter().map(|[above, below]| {
            let place = |line| map.new_of(line).filter(|_| !result.is_blank(line));
            match above.rev().find_map(place).zip(below.into_iter().find_map(place)) {
                Some((first, second)) if first < second => Trace::Whole,
                _ => Trace::None,
            }
        }));
        found.extend(trace_steps(&steps, &map, base, result, text));
    }
    found.into_iter().reduce(Trace::and).unwrap_or(Trace::None)
}

/// The steps that turn the lines `old` into the lines `new`.
fn split<'a>(base: &Outline<'a>, old: Range<usize>, result: &Outline, new: Range<usize>) -> Vec<Step<'a>> {
    let mut at = new.start;
    let step = |edit: Edit| {
        let start = at;
        at += lines::count(edit.text);
        Step { old: &base.text[edit.range], new: start..at }
    };
    let change = Edit { range: base.bytes(old), text: result.slice(new) };
    line_by_line(base.text, change).into_iter().map(step).collect()
}

/// Splits a block that moves code into its steps, and the `turns`: runs of lines of the result that now follow each
/// other, and had the opposite order.
fn split_move<'a>(
    block: &Block,
    map: &LineMap<'a>,
    steps: &mut Vec<Step<'a>>,
    turns: &mut Vec<[Range<usize>; 2]>,
) {
    let filled = block.new.clone().filter(|line| !map.new.is_blank(*line));
    let (mut above, mut cuts) = (None::<(usize, usize)>, vec![block.new.start]);
    for pair in filled.filter_map(|line| Some((map.old_of(line)?, line))).map(Some).chain([None]) {
        let (from, to) = above.map_or((block.old.start, block.new.start), |(from, to)| (from + 1, to + 1));
        let is_kept = |line: &usize| !map.old.is_blank(*line) && map.new_of(*line).is_some();
        let old = from..(from..block.old.end).find(is_kept).unwrap_or(block.old.end.max(from));
        let changes = split(map.old, old, map.new, to..pair.map_or(block.new.end, |pair| pair.1));
        let has_text =
            |step: &Step| [step.old, map.new.slice(step.new.clone())].iter().any(|it| !it.trim().is_empty());
        steps.extend(changes.into_iter().filter(has_text));
        cuts.extend(above.zip(pair).filter(|(above, pair)| above.0 > pair.0).map(|(_, pair)| pair.1));
        above = pair;
    }
    cuts.push(block.new.end);
    turns.extend(cuts.windows(3).map(|cuts| [cuts[0]..cuts[1], cuts[1]..cuts[2]]));
}

/// Whether the line that `step` changed stands as it was, beside a neighbour that it had.
fn has_old_line(step: &Step, map: &LineMap, text: &Outline) -> bool {
    let below = map.new_of(step.new.end).and_then(|line| line.checked_sub(1));
    let above = step.new.start.checked_sub(1).and_then(|line| Some(map.new_of(line)? + 1));
    let is_old = |line: usize| {
        line < text.len() && map.old_of(line).is_none() && text.trimmed(line) == step.old.trim_ascii()
    };
    words::has_words(step.old) && !step.new.is_empty() && above.into_iter().chain(below).any(is_old)
}

/// What is left of each step. `map` pairs the lines of `result` and `text`, whatever their spacing.
fn trace_steps(
    steps: &[Step],
    map: &LineMap,
    base: &Outline,
    result: &Outline,
    text: &Outline,
) -> Vec<Trace> {
    let vocabulary = words::Vocabulary::new(base.text, result.text);
    let (mut passage, mut telling, mut slight) = (None::<Passage>, Vec::new(), Vec::new());
    for step in steps {
        let new = result.slice(step.new.clone());
        let found = match step.new.clone().find_map(|line| map.new_of(line)) {
            Some(line) => match lines::content(text.slice(line..line + 1)) {
                now if now == lines::content(new) => Trace::Whole,
                now if now == lines::content(step.old) && !step.old.is_empty() => Trace::None,
                _ => Trace::Altered,
            },
            None if has_old_line(step, map, text) => Trace::None,
            None => {
                passage.take_if(|passage| passage.lines.end < step.new.end);
                let passage =
                    passage.get_or_insert_with(|| Passage::around(&step.new, map, result, text, &vocabulary));
                passage.trace(step.old, &step.new, &vocabulary)
            }
        };
        // A blank line or a bracket says little about whose it is.
        if words::has_words(step.old) || words::has_words(new) { &mut telling } else { &mut slight }
            .push(found);
    }
    if telling.is_empty() { slight } else { telling }
}
