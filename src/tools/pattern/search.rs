//! Walks through a text from match to match, choosing the engine as it goes.

use std::ops::Range;
use std::sync::OnceLock;

use memchr::memmem;

use super::automaton::{Automaton, Caches};
use super::backtrack::{Backtracker, Groups};
use super::meter::{Meter, Stop};
use super::prefilter::Prefilter;
use super::program::Program;
use super::sets::LINE_TERMINATORS;
use super::tree::{Assertion, Node};

/// A shorter text is searched in less time than a prefilter takes to build.
const PREFILTER_TEXT_BYTES: usize = 2 << 10;
/// The backtracker may take this many steps for each byte it passes, and `SPARE_STEPS` more.
const STEPS_PER_BYTE: usize = 12;
const SPARE_STEPS: usize = 1 << 16;

/// A compiled pattern. What only large texts or hard cases need is built on first use.
pub struct Engines {
    pub tree: Node,
    program: Program,
    /// Set where the pattern is nothing but this text.
    literal: Option<memmem::Finder<'static>>,
    /// Whether a match can only start where the text does.
    pub is_anchored: bool,
    has_line_check: bool,
    prefilter: OnceLock<Option<Prefilter>>,
    /// Indexed by whether LF is the text's only line terminator.
    automata: [OnceLock<Option<Automaton>>; 2],
}

impl Engines {
    pub fn new(tree: Node, groups: usize) -> Self {
        let literal = match &tree {
            Node::Text(text) if !text.is_empty() => Some(memmem::Finder::new(text).into_owned()),
            _ => None,
        };
        let program = Program::new(&tree, groups);
        let is_anchored = matches!(tree.steps()[..], [Node::Assert(Assertion::TextStart), ..]);
        let has_line_check = tree.any(&mut |node| matches!(node, Node::Assert(Assertion::InLine)));
        Self {
            tree,
            program,
            literal,
            is_anchored,
            has_line_check,
            prefilter: OnceLock::new(),
            automata: Default::default(),
        }
    }

    fn automaton(&self, text: &str) -> Option<&Automaton> {
        let occurs =
            |c: &char| memmem::find(text.as_bytes(), c.encode_utf8(&mut [0; 4]).as_bytes()).is_some();
        let lf_only = !LINE_TERMINATORS.iter().filter(|&&c| c != '\n').any(occurs);
        self.automata[usize::from(lf_only)].get_or_init(|| Automaton::new(&self.tree, lf_only)).as_ref()
    }
}

pub struct Match<'a> {
    pub text: &'a str,
    pub range: Range<usize>,
    /// Meaningful only if the query `needs_groups`.
    pub groups: Groups<'a>,
}

#[derive(Clone, Copy)]
pub struct Query<'a> {
    pub engines: &'a Engines,
    pub text: &'a str,
    pub needs_groups: bool,
    /// What the caller's work on one match costs.
    pub steps_per_match: usize,
}

impl Query<'_> {
    /// Visits the matches that start within `starts`, and gives the place from which to go on.
    pub fn each_match(
        self,
        starts: Range<usize>,
        stack_bytes: usize,
        meter: &mut Meter,
        mut visit: impl FnMut(&Match) -> Result<(), Stop>,
    ) -> Result<usize, Stop> {
        let mut search = Search::new(self, &starts, stack_bytes, meter);
        let mut from = starts.start;
        while from < starts.end
            && let Some(range) = search.find(from, meter)?.filter(|range| range.start < starts.end)
        {
            meter.spend(self.steps_per_match)?;
            from = if range.is_empty() { after(self.text, range.end) } else { range.end };
            visit(&Match { text: self.text, range, groups: search.backtracker.groups() })?;
        }
        Ok(from.max(starts.end))
    }
}

/// The next place after `at`, which for the end of the text lies past it.
#[inline]
fn after(text: &str, at: usize) -> usize {
    text.ceil_char_boundary(at + 1).max(at + 1)
}

struct Search<'a> {
    query: Query<'a>,
    starts_end: usize,
    backtracker: Backtracker<'a>,
    prefilter: Option<&'a Prefilter>,
    /// The end of the stretch of starts that the prefilter last gave.
    stretch_end: usize,
    /// Absent until the backtracker first struggles.
    automaton: Option<Option<(&'a Automaton, Box<Caches>)>>,
    /// The place and the meter's reading from which the backtracker's patience is counted.
    origin: (usize, usize),
}

impl<'a> Search<'a> {
    fn new(query: Query<'a>, starts: &Range<usize>, stack_bytes: usize, meter: &Meter) -> Self {
        let Query { engines, text, .. } = query;
        let prefilter = if engines.literal.is_none() && text.len() >= PREFILTER_TEXT_BYTES {
            Some(engines.prefilter.get_or_init(|| Prefilter::new(&engines.tree)))
        } else {
            engines.prefilter.get()
        };
        let prefilter = prefilter.and_then(Option::as_ref);
        Self {
            query,
            starts_end: starts.end,
            backtracker: Backtracker::new(&engines.program, text, stack_bytes),
            prefilter,
            stretch_end: if prefilter.is_some() { 0 } else { starts.end },
            automaton: None,
            origin: (starts.start, meter.spent),
        }
    }

    #[inline]
    fn find(&mut self, from: usize, meter: &mut Meter) -> Result<Option<Range<usize>>, Stop> {
        let text = self.query.text.as_bytes();
        if let Some(literal) = &self.query.engines.literal {
            let length = literal.needle().len();
            let rest = &text[from..text.len().min(self.starts_end + length)];
            let found = literal.find(rest);
            meter.spend(found.unwrap_or(rest.len()))?;
            return Ok(found.map(|offset| from + offset..from + offset + length));
        }
        if matches!(self.automaton, Some(Some((automaton, _))) if automaton.is_exact) {
            return self.find_by_automaton(from, meter);
        }
        self.find_by_backtracking(from, meter)
    }

    #[inline]
    fn find_by_backtracking(
        &mut self,
        mut from: usize,
        meter: &mut Meter,
    ) -> Result<Option<Range<usize>>, Stop> {
        while let Some(mut start) = self.next_start(from, meter)? {
            meter.patience = self.origin.1 + SPARE_STEPS + STEPS_PER_BYTE * (start - self.origin.0);
            let mut outcome = self.backtracker.attempt(start, meter);
            meter.patience = usize::MAX;
            if matches!(outcome, Err(Stop::Struggling | Stop::StackFull)) {
                let Query { engines, text, .. } = self.query;
                let build =
                    || engines.automaton(text).map(|automaton| (automaton, Box::new(automaton.caches())));
                let spent_before = meter.spent;
                if let Some((automaton, caches)) = self.automaton.get_or_insert_with(build) {
                    if automaton.is_exact {
                        return self.find_by_automaton(start, meter);
                    }
                    match automaton.find(caches, text, start, meter)? {
                        Some(found) if found.start < self.starts_end => start = found.start,
                        _ => return Ok(None),
                    }
                }
                // As much patience again as the automaton cost, so that it never takes most of the time.
                let cost = meter.spent - spent_before;
                outcome = self.backtracker.attempt(start, meter);
                self.origin = (start, meter.spent + cost);
            }
            if let Some(end) = outcome? {
                return Ok(Some(start..end));
            }
            from = after(self.query.text, self.backtracker.failed_through(start));
        }
        Ok(None)
    }

    fn find_by_automaton(
        &mut self,
        mut from: usize,
        meter: &mut Meter,
    ) -> Result<Option<Range<usize>>, Stop> {
        let Some(Some((automaton, caches))) = &mut self.automaton else {
            unreachable!("only a search that has an automaton turns to it");
        };
        let Query { engines, text, needs_groups, .. } = self.query;
        while from < self.starts_end
            && let Some(found) = automaton.find(caches, text, from, meter)?
            && found.start < self.starts_end
        {
            // The automaton takes the place after the final line break for a line.
            let is_in_doubt = engines.has_line_check && !Assertion::InLine.holds(text, found.end);
            if !needs_groups && !is_in_doubt {
                return Ok(Some(found));
            }
            if let Some(end) = self.backtracker.attempt(found.start, meter)? {
                return Ok(Some(found.start..end));
            }
            from = after(text, self.backtracker.failed_through(found.start));
        }
        Ok(None)
    }

    /// The first place from `from` on that the prefilter and the first byte leave possible.
    #[inline]
    fn next_start(&mut self, mut from: usize, meter: &mut Meter) -> Result<Option<usize>, Stop> {
        let Query { engines, text, .. } = self.query;
        while from < self.starts_end {
            if from >= self.stretch_end
                && let Some(prefilter) = self.prefilter
            {
                let Some(stretch) = prefilter.next_starts(text.as_bytes(), from, meter)? else { break };
                (from, self.stretch_end) = (stretch.start, stretch.end.min(self.starts_end));
            }
            let start = (from..self.stretch_end).find(|&at| engines.program.first_bytes.admits(text, at));
            meter.spend(start.unwrap_or(self.stretch_end).saturating_sub(from))?;
            if start.is_some() {
                return Ok(start);
            }
            from = self.stretch_end;
        }
        Ok(None)
    }
}
