//! Skips to the places where a match can start, by a vector search for text that every match holds.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::ops::Range;

use regex_automata::MatchKind;
use regex_automata::util::prefilter::Prefilter as LiteralFinder;
use regex_syntax::hir::Hir;
use regex_syntax::hir::literal::{Extractor, Seq};

use super::meter::{Meter, Stop};
use super::sets::{self, ByteSet};
use super::tree::{Assertion, Node};

/// How many of a pattern's steps may come before its prefilter, and how many may make it up.
const MOST_STEPS: usize = 12;
/// Literals of this length are rare enough that a longer one is no better.
const LONG_ENOUGH: usize = 4;
const BYTES_BETWEEN_CHECKS: usize = 1 << 20;

/// In `(\w+)\.unwrap\(\)` the prefilter is `.unwrap()`, and its approach is made of word bytes.
pub struct Prefilter {
    finder: LiteralFinder,
    includes_text_end: bool,
    approach_bytes: ByteSet,
    longest_approach: usize,
}

impl Prefilter {
    pub fn new(tree: &Node) -> Option<Self> {
        let steps = tree.steps();
        let relaxed: Vec<Hir> = steps.iter().take(2 * MOST_STEPS).map(|step| step.relaxed(false)).collect();
        let literals_from = |first: usize| match steps[first] {
            Node::Assert(Assertion::LineEnd | Assertion::TextEnd) => {
                Seq::new(BTreeSet::from(sets::LINE_TERMINATORS.map(|c| [sets::first_byte(c)])))
            }
            Node::Look { body, behind: false, negated: false } => prefixes(&body.relaxed(false)),
            _ => prefixes(&Hir::concat(relaxed[first..].iter().take(MOST_STEPS).cloned().collect())),
        };
        let is_line_end =
            |step: usize| matches!(steps[step], Node::Assert(Assertion::LineEnd | Assertion::TextEnd));
        let rarity = |first: usize, literals: &Seq| {
            Some((literals.min_literal_len()?.min(LONG_ENOUGH), is_line_end(first), Reverse(literals.len()?)))
        };
        let (first, literals) = (0..relaxed.len().min(MOST_STEPS))
            .map(|first| (first, literals_from(first)))
            .max_by_key(|(first, literals)| (rarity(*first, literals), Reverse(*first)))?;
        Some(Self {
            finder: LiteralFinder::new(MatchKind::LeftmostFirst, literals.literals()?)?,
            includes_text_end: is_line_end(first),
            approach_bytes: steps[..first].iter().fold(ByteSet::NONE, |bytes, step| bytes | step.bytes()),
            longest_approach: relaxed[..first]
                .iter()
                .map(|step| step.properties().maximum_len().unwrap_or(usize::MAX))
                .fold(0, usize::saturating_add),
        })
    }

    /// The next stretch in which a match can start. None starts between `from` and it.
    #[inline]
    pub fn next_starts(
        &self,
        text: &[u8],
        from: usize,
        meter: &mut Meter,
    ) -> Result<Option<Range<usize>>, Stop> {
        Ok(self.find(text, from, meter)?.map(|found| {
            let before = &text[from.max(found.saturating_sub(self.longest_approach))..found];
            let approach =
                before.iter().rev().take_while(|&&byte| self.approach_bytes.contains(byte)).count();
            found - approach..found + 1
        }))
    }

    #[inline]
    fn find(&self, text: &[u8], from: usize, meter: &mut Meter) -> Result<Option<usize>, Stop> {
        let mut window = from;
        while window < text.len() {
            let window_end = window + BYTES_BETWEEN_CHECKS;
            let span = window..text.len().min(window_end + self.finder.max_needle_len());
            if let Some(found) = self.finder.find(text, span.into()).filter(|found| found.start < window_end)
            {
                meter.spend(found.end - window)?;
                return Ok(Some(found.start));
            }
            meter.spend(window_end.min(text.len()) - window)?;
            window = window_end;
        }
        Ok(self.includes_text_end.then_some(text.len()))
    }
}

/// Texts of which one starts every match of `hir`.
fn prefixes(hir: &Hir) -> Seq {
    let mut literals = Extractor::new().extract(hir);
    literals.make_inexact();
    literals.optimize_for_prefix_by_preference();
    literals
}
