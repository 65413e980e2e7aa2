//! JavaScript regular expressions and `$` templates.
//!
//! `parse` makes a `tree`, and `search` runs it: a `prefilter` skips to likely places, where
//! `backtrack` finds the match and its groups in one pass. Once that takes too many steps for the
//! ground it covers, a linear `automaton` takes over. `parts` shares a large text among threads.
//!
//! The backtracker is our own because no library has both JavaScript's rules and a way to stop.
//! fancy-regex keeps captures from earlier turns of a loop, and neither it nor regress can be
//! interrupted by a clock. For the same reason regex-automata's DFAs are stepped by hand.

mod automaton;
mod backtrack;
pub mod escapes;
mod meter;
mod name;
mod parse;
mod parts;
mod prefilter;
mod program;
mod replacement;
mod search;
mod sets;
mod tree;

use self::meter::{Meter, Stop};
pub use self::name::{NameForms, WordForms};
use self::parse::GroupNames;
pub use self::replacement::Replacement;
use self::search::{Engines, Query};
use self::tree::{Assertion, Node};
use crate::control::Control;
use crate::failure::{Code, Result};
use crate::limits;
use crate::text::Edits;

/// A text may grow by this much before the result is measured ahead of being built.
const UNMEASURED_GROWTH: usize = 16 << 20;
/// The edits to a shorter text are made without asking how much memory there is.
const UNMEASURED_TEXT: usize = 1 << 20;
/// What `Edits` takes for each edit, beside its text.
const EDIT_BYTES: usize = 12;
/// A growing list doubles, and the parts' lists are then joined.
const EDIT_COPIES: usize = 3;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Flags {
    pub regex: bool,
    pub ignore_case: bool,
    pub multiline: bool,
    pub whole_word: bool,
    /// The text is a file, not a range of its lines, so no line starts or ends after its final line break.
    pub whole_file: bool,
}

/// Compiled once, and used on many texts from many threads.
pub struct Pattern {
    engines: Engines,
    group_names: GroupNames,
}

#[derive(Debug, Default)]
pub struct Replaced {
    pub edits: Edits,
    pub matches: usize,
}

impl Pattern {
    /// Without `flags.regex`, `source` is literal text.
    pub fn new(source: &str, flags: Flags) -> Result<Pattern> {
        if source.len() > limits::PATTERN_BYTES {
            let problem = format!("The pattern is over the limit of {} KiB", limits::PATTERN_BYTES >> 10);
            return Err(Code::TooLarge
                .because(format!("{problem}. Search for less text, or use replace."))
                .or_to_person(format!("{problem}. Search for less text.")));
        }
        let (mut tree, group_names) = if flags.regex {
            parse::parse(source, flags)?
        } else {
            (Node::literal(source, flags.ignore_case), Vec::new())
        };
        if flags.whole_word {
            tree = tree.into_whole_word();
        }
        Ok(Pattern { engines: Engines::new(tree, group_names.len()), group_names })
    }

    /// Whether the pattern uses `^` or `$` as anchors, so that `multiline` could change what it matches.
    pub fn has_anchors(&self) -> bool {
        use Assertion::{LineEnd, LineStart, TextEnd, TextStart};
        self.engines
            .tree
            .any(&mut |node| matches!(node, Node::Assert(TextStart | TextEnd | LineStart | LineEnd)))
    }

    pub fn count(&self, text: &str, control: &Control) -> Result<usize> {
        let counts =
            parts::fold(self.query(text, control)?, &mut Meter::new(control), |count: &mut usize, _| {
                *count += 1;
                Ok(())
            });
        Ok(counts.map_err(|stop| stop.failure(control))?.into_iter().sum())
    }

    /// Like `text.replace(/pattern/g, template)`. Each edit has its match's exact range; a match that
    /// its replacement equals is counted but gets no edit.
    pub fn replace_all(&self, text: &str, replacement: &Replacement, control: &Control) -> Result<Replaced> {
        let query = Query {
            needs_groups: replacement.needs_groups(),
            steps_per_match: replacement.steps_per_match(),
            ..self.query(text, control)?
        };
        let meter = &mut Meter::new(control);
        let replaced = match replace(query, replacement, UNMEASURED_GROWTH / parts::count(text), meter) {
            Err(Stop::ResultTooLarge) => check_result_len(query, replacement, meter)
                .and_then(|()| replace(query, replacement, limits::FILE_BYTES, meter)),
            replaced => replaced,
        };
        replaced.map_err(|stop| stop.failure(control))
    }

    fn query<'a>(&'a self, text: &'a str, control: &Control) -> Result<Query<'a>> {
        control.check()?;
        // Places are kept in 32 bits. A file within the limit stays far below this once decoded.
        if text.len() > i32::MAX as usize {
            return Err(limits::file_too_large("The text"));
        }
        Ok(Query { engines: &self.engines, text, needs_groups: false, steps_per_match: 1 })
    }
}

fn replace(
    query: Query,
    replacement: &Replacement,
    most_part_growth: usize,
    meter: &mut Meter,
) -> Result<Replaced, Stop> {
    let old_len = query.text.len();
    let most_part_bytes = memory_for_edits(old_len, most_part_growth) / parts::count(query.text);
    let parts = parts::fold(query, meter, |part: &mut Replaced, found| {
        let expanded_len = replacement.expanded_len(found);
        if part.edits.result_len(old_len) - found.range.len() + expanded_len > old_len + most_part_growth {
            return Err(Stop::ResultTooLarge);
        }
        if part.edits.len() * EDIT_BYTES + part.edits.inserted().len() + expanded_len > most_part_bytes {
            return Err(Stop::OutOfMemory);
        }
        part.matches += 1;
        replacement.push_edit(found, &mut part.edits);
        Ok(())
    })?;
    let joined = parts.into_iter().reduce(|mut whole, part| {
        whole.edits.append(&part.edits, 0);
        whole.matches += part.matches;
        whole
    });
    joined.filter(|whole| whole.edits.result_len(old_len) <= limits::FILE_BYTES).ok_or(Stop::ResultTooLarge)
}

/// How large the edits to a text may get before the process would run out of memory.
fn memory_for_edits(text_len: usize, most_growth: usize) -> usize {
    if text_len < UNMEASURED_TEXT && most_growth <= UNMEASURED_GROWTH {
        return usize::MAX;
    }
    let at_worst =
        text_len.saturating_mul(EDIT_BYTES + 1).saturating_add(most_growth).saturating_mul(EDIT_COPIES);
    match limits::spare_memory(at_worst) {
        spare if spare == at_worst => usize::MAX,
        spare => spare / EDIT_COPIES,
    }
}

/// Refuses a result over the file limit without building any of it.
fn check_result_len(query: Query, replacement: &Replacement, meter: &mut Meter) -> Result<(), Stop> {
    let within_limit =
        |len: usize| if len <= limits::FILE_BYTES { Ok(()) } else { Err(Stop::ResultTooLarge) };
    let parts = parts::fold(query, meter, |(removed, inserted): &mut (usize, usize), found| {
        *removed += found.range.len();
        *inserted += replacement.expanded_len(found);
        within_limit(*inserted)
    })?;
    within_limit(
        parts.into_iter().fold(query.text.len(), |len, (removed, inserted)| len - removed + inserted),
    )
}
