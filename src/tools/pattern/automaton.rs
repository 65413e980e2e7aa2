//! Finds the next match in linear time with lazy DFAs, stepped here so that they can be stopped.

use std::ops::Range;

use regex_automata::hybrid::LazyStateID;
use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::nfa::thompson::{self, WhichCaptures};
use regex_automata::{Anchored, Input, MatchKind};
use regex_syntax::hir::Hir;

use super::meter::{Meter, Stop};
use super::tree::Node;

const NFA_BYTES: usize = 4 << 20;
const NEVER_GIVES_UP: &str = "the DFA has no quit bytes and no limit on clearing its cache";

pub struct Automaton {
    forward: DFA,
    reverse: DFA,
    /// If not, a match found only says that no true match starts before it.
    pub is_exact: bool,
}

pub struct Caches {
    forward: Cache,
    reverse: Cache,
}

impl Automaton {
    /// `None` where an automaton would be too large, or could rule nothing out.
    pub fn new(tree: &Node, lf_only: bool) -> Option<Self> {
        if tree.has_backreference() {
            return None;
        }
        let hir = tree.relaxed(lf_only);
        Some(Self {
            forward: dfa(&hir, false)?,
            reverse: dfa(&hir, true)?,
            is_exact: tree.relaxes_exactly(lf_only),
        })
    }

    pub fn caches(&self) -> Caches {
        Caches { forward: self.forward.create_cache(), reverse: self.reverse.create_cache() }
    }

    pub fn find(
        &self,
        caches: &mut Caches,
        text: &str,
        mut from: usize,
        meter: &mut Meter,
    ) -> Result<Option<Range<usize>>, Stop> {
        let bytes = text.as_bytes();
        loop {
            let input = Input::new(text).range(from..);
            let state = self.forward.start_state_forward(&mut caches.forward, &input).expect(NEVER_GIVES_UP);
            let ahead = bytes[from..].iter().copied();
            let Some(reach) = last_match(&self.forward, &mut caches.forward, state, ahead, None, meter)?
            else {
                return Ok(None);
            };
            let end = from + reach;
            // `\B` holds between the bytes of one character.
            if !text.is_char_boundary(end) {
                from = text.ceil_char_boundary(end);
                continue;
            }
            let input = Input::new(text).range(from..end).anchored(Anchored::Yes);
            let state = self.reverse.start_state_reverse(&mut caches.reverse, &input).expect(NEVER_GIVES_UP);
            let (behind, beyond) = (bytes[from..end].iter().rev().copied(), bytes[..from].last().copied());
            let length = last_match(&self.reverse, &mut caches.reverse, state, behind, beyond, meter)?;
            return Ok(Some(end - length.expect("what matches forward matches in reverse")..end));
        }
    }
}

fn dfa(hir: &Hir, reverse: bool) -> Option<DFA> {
    let nfa_config = thompson::Config::new()
        .utf8(false)
        .reverse(reverse)
        .which_captures(WhichCaptures::None)
        .nfa_size_limit(Some(NFA_BYTES));
    let nfa = thompson::Compiler::new().configure(nfa_config).build_from_hir(hir).ok()?;
    let kind = if reverse { MatchKind::All } else { MatchKind::LeftmostFirst };
    DFA::builder()
        .configure(DFA::config().match_kind(kind).skip_cache_capacity_check(true))
        .build_from_nfa(nfa)
        .ok()
}

/// How many of `bytes` the DFA had read when it last matched. `beyond` is the byte after them.
fn last_match(
    dfa: &DFA,
    cache: &mut Cache,
    mut state: LazyStateID,
    bytes: impl ExactSizeIterator<Item = u8>,
    beyond: Option<u8>,
    meter: &mut Meter,
) -> Result<Option<usize>, Stop> {
    let (length, mut matched) = (bytes.len(), None);
    // A DFA reports a match one byte late, once it has seen what follows.
    for (read, byte) in bytes.chain(beyond).enumerate() {
        let known = (!state.is_tagged()).then(|| dfa.next_state_untagged(cache, state, byte));
        state = match known.filter(|next| !next.is_unknown()) {
            Some(next) => meter.spend(1).map(|()| next)?,
            None => {
                // Building a state can take a walk over the whole NFA.
                let footprint = |cache: &Cache| (cache.clear_count(), cache.memory_usage());
                let before = footprint(cache);
                let next = dfa.next_state(cache, state, byte).expect(NEVER_GIVES_UP);
                meter.spend(if footprint(cache) == before { 1 } else { dfa.get_nfa().states().len() })?;
                next
            }
        };
        if state.is_match() {
            matched = Some(read);
        } else if state.is_dead() {
            return Ok(matched);
        }
    }
    let matches_at_end =
        beyond.is_none() && dfa.next_eoi_state(cache, state).expect(NEVER_GIVES_UP).is_match();
    Ok(if matches_at_end { Some(length) } else { matched })
}
