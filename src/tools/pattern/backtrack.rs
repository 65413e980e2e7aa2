//! Matches at one place exactly as ECMA-262 says, with its choices on a bounded heap stack.

use std::ops::Range;

use super::meter::{Meter, Stop};
use super::program::{Instruction, Program, Run, Slot};
use super::sets::canonical;
use super::tree::UNBOUNDED;

pub const STACK_BYTES: usize = 256 << 20;
const UNSET: u32 = u32::MAX;

/// Eight bytes, as a loop over a long line leaves millions: a kind, its index, and a value.
#[derive(Clone, Copy)]
struct Frame {
    kind_and_index: u32,
    value: u32,
}

impl Frame {
    /// Go on from instruction `index` at place `value`.
    const RESUME: u32 = 0;
    /// Put `value` back in slot `index`.
    const RESTORE: u32 = 1;
    /// Try another length for the run at instruction `index`, which last ended at `value`.
    const RUN: u32 = 2;
    /// Lies under a `RUN`: the end of a greedy run at its shortest, or the turns a lazy one has left.
    const RUN_BOUND: u32 = 3;

    fn kind(self) -> u32 {
        self.kind_and_index & 3
    }

    fn index(self) -> usize {
        (self.kind_and_index >> 2) as usize
    }
}

/// Where the groups of a match lie.
#[derive(Clone, Copy)]
pub struct Groups<'a>(&'a [u32]);

impl Groups<'_> {
    #[inline]
    pub fn get(self, number: usize) -> Option<Range<usize>> {
        let (start, end) = (self.0[2 * number], self.0[2 * number + 1]);
        (start != UNSET && end != UNSET).then_some(start as usize..end as usize)
    }
}

pub struct Backtracker<'a> {
    program: &'a Program,
    text: &'a str,
    slots: Vec<u32>,
    stack: Vec<Frame>,
    stack_bytes: usize,
    /// The last stretch of text that the pattern's opening run was seen to fill.
    opening_run: Range<usize>,
    /// The run that begins a lookahead which this attempt has entered at its start, and not passed.
    unpassed_run: Option<&'a Run>,
}

impl<'a> Backtracker<'a> {
    pub fn new(program: &'a Program, text: &'a str, stack_bytes: usize) -> Self {
        Self {
            program,
            text,
            slots: vec![UNSET; program.slots],
            stack: Vec::new(),
            stack_bytes,
            opening_run: 0..0,
            unpassed_run: None,
        }
    }

    pub fn groups(&self) -> Groups<'_> {
        Groups(&self.slots)
    }

    /// The last place ruled out by the failed attempt at `start`. A later start inside the opening run, or inside
    /// that of a lookahead which failed, could only try the same ends again, and only a backreference could tell the difference.
    pub fn failed_through(&self, start: usize) -> usize {
        match self.unpassed_run {
            _ if self.program.has_backreference => start,
            Some(run) => run.set.run_end(self.text, start).unwrap_or_else(|| {
                std::iter::successors(Some(start), |at| run.set.step(self.text, *at, false))
                    .last()
                    .unwrap_or(start)
            }),
            None if self.opening_run.start == start => self.opening_run.end,
            None => start,
        }
    }

    /// The end of the match that starts at `start`.
    pub fn attempt(&mut self, start: usize, meter: &mut Meter) -> Result<Option<usize>, Stop> {
        let (instructions, text) = (&self.program.instructions[..], self.text);
        self.stack.clear();
        self.unpassed_run = None;
        self.slots.fill(UNSET);

        meter.spend(self.slots.len() / 16)?;
        let (mut next, mut at) = (0, start);
        loop {
            meter.spend(1)?;
            let index = next;
            next += 1;
            let reached = match instructions[index] {
                Instruction::Text { text: ref expected, backward } => {
                    meter.spend(expected.len() / 4)?;
                    step_over(text, at, expected, backward)
                }
                Instruction::Set { ref set, backward } => set.step(text, at, backward),
                Instruction::Run(ref run) => {
                    if run.opens_lookahead {
                        self.unpassed_run = Some(run);
                    }
                    self.enter_run(run, index, at, meter)?
                }
                Instruction::Backreference { number, ignore_case, backward } => {
                    self.backreference(number, ignore_case, backward, at, meter)?
                }
                Instruction::Assert(assertion) => assertion.holds(text, at).then_some(at),
                Instruction::Fork(ref ways) => {
                    let [first, second] = &**ways;
                    let first_is_open = first.next_bytes.admits(text, at);
                    if first_is_open && second.next_bytes.admits(text, at) {
                        self.push(Frame::RESUME, second.target, at as u32)?;
                    }
                    next = if first_is_open { first.target } else { second.target };
                    continue;
                }
                Instruction::Jump(target) => {
                    next = target;
                    continue;
                }
                Instruction::SavePlace(slot) => {
                    self.set(slot, at as u32)?;
                    continue;
                }
                Instruction::Unset(ref slots) => {
                    meter.spend(slots.len())?;
                    slots.clone().try_for_each(|slot| self.set(slot, UNSET))?;
                    continue;
                }
                Instruction::CheckTurns { counter, turns, exit } => {
                    match self.turns_taken(counter) {
                        taken if taken < turns.min => next += 1,
                        taken if taken == turns.max => next = exit,
                        _ => {}
                    }
                    continue;
                }
                Instruction::CountTurn(counter) => {
                    self.set(counter, self.turns_taken(counter))?;
                    continue;
                }
                Instruction::RequireProgress { turn_start, needed } => {
                    let is_needed = needed.is_some_and(|(counter, min)| self.turns_taken(counter) < min);
                    (is_needed || self.slots[turn_start] as usize != at).then_some(at)
                }
                Instruction::EnterLook { saved, negated, exit } => {
                    // Nothing backtracks into a finished lookaround, so these need no restoring.
                    (self.slots[saved], self.slots[saved + 1]) = (at as u32, self.stack.len() as u32);
                    if negated {
                        self.push(Frame::RESUME, exit, at as u32)?;
                    }
                    continue;
                }
                Instruction::LeaveLook { saved, negated } => {
                    self.unpassed_run = None;
                    self.drop_choices(self.slots[saved + 1] as usize, meter)?;
                    (!negated).then_some(self.slots[saved] as usize)
                }
                Instruction::Match => return Ok(Some(at)),
            };
            match reached {
                Some(place) => at = place,
                None => match self.backtrack(meter)? {
                    Some(resumed) => (next, at) = resumed,
                    None => return Ok(None),
                },
            }
        }
    }

    /// A counter holds one less than the turns taken, so that an unset one means none.
    fn turns_taken(&self, counter: Slot) -> u32 {
        self.slots[counter].wrapping_add(1)
    }

    #[inline]
    fn set(&mut self, slot: Slot, value: u32) -> Result<(), Stop> {
        let old = std::mem::replace(&mut self.slots[slot], value);
        if self.stack.is_empty() || old == value { Ok(()) } else { self.push(Frame::RESTORE, slot, old) }
    }

    #[inline]
    fn push(&mut self, kind: u32, index: usize, value: u32) -> Result<(), Stop> {
        if self.stack.len() == self.stack.capacity() {
            self.grow_stack()?;
        }
        self.stack.push(Frame { kind_and_index: (index as u32) << 2 | kind, value });
        Ok(())
    }

    #[cold]
    fn grow_stack(&mut self) -> Result<(), Stop> {
        let more = self.stack.len().max(64);
        if (self.stack.len() + more) * size_of::<Frame>() > self.stack_bytes {
            return Err(Stop::StackFull);
        }
        self.stack.try_reserve_exact(more).map_err(|_| Stop::StackFull)
    }

    /// Forgets the choices above `height`, but not how to restore the slots set since.
    fn drop_choices(&mut self, height: usize, meter: &mut Meter) -> Result<(), Stop> {
        meter.spend(self.stack.len() - height)?;
        self.stack.extract_if(height.., |frame| frame.kind() != Frame::RESTORE).for_each(drop);
        Ok(())
    }

    /// The instruction and place of the latest choice still open.
    #[inline]
    fn backtrack(&mut self, meter: &mut Meter) -> Result<Option<(usize, usize)>, Stop> {
        while let Some(frame) = self.stack.pop() {
            let (index, at) = (frame.index(), frame.value as usize);
            match frame.kind() {
                Frame::RESTORE => self.slots[index] = frame.value,
                Frame::RESUME => return Ok(Some((index, at))),
                _ => {
                    let (Instruction::Run(run), Some(bound)) =
                        (&self.program.instructions[index], self.stack.pop())
                    else {
                        unreachable!("a run pushes its two frames together");
                    };
                    if let Some(end) = self.resize_run(run, index, at, bound.value, meter)? {
                        return Ok(Some((index + 1, end)));
                    }
                }
            }
        }
        Ok(None)
    }

    #[inline]
    fn enter_run(
        &mut self,
        run: &Run,
        index: usize,
        start: usize,
        meter: &mut Meter,
    ) -> Result<Option<usize>, Stop> {
        let (shortest, taken) = self.take(run, start, run.turns.min, meter)?;
        if taken < run.turns.min {
            return Ok(None);
        }
        let spare = if run.turns.max == UNBOUNDED { UNBOUNDED } else { run.turns.max - run.turns.min };
        if !run.turns.greedy {
            if run.opens_match {
                self.opening_run = start..start;
            }
            return self.settle_run(run, index, shortest, spare, meter);
        }
        let longest = if run.opens_match && self.opening_run.contains(&shortest) {
            self.opening_run.end
        } else if spare == UNBOUNDED
            && !run.backward
            && let Some(end) = run.set.run_end(self.text, shortest)
        {
            meter.spend(end - shortest).map(|()| end)?
        } else {
            self.take(run, shortest, spare, meter)?.0
        };
        if run.opens_match {
            self.opening_run = start..longest;
        }
        if run.gives_back {
            self.settle_run(run, index, longest, shortest as u32, meter)
        } else {
            Ok(Some(longest))
        }
    }

    /// Takes up to `most` characters, and gives the place reached and their number.
    #[inline]
    fn take(&self, run: &Run, mut at: usize, most: u32, meter: &mut Meter) -> Result<(usize, u32), Stop> {
        let mut taken = 0;
        while taken < most
            && let Some(next) = run.set.step(self.text, at, run.backward)
        {
            meter.spend(1)?;
            (at, taken) = (next, taken + 1);
        }
        Ok((at, taken))
    }

    /// Ends the run at `end`, or else at the next end where what follows has a chance.
    fn settle_run(
        &mut self,
        run: &Run,
        index: usize,
        end: usize,
        bound: u32,
        meter: &mut Meter,
    ) -> Result<Option<usize>, Stop> {
        if !run.next_bytes.admits(self.text, end) {
            return self.resize_run(run, index, end, bound, meter);
        }
        if bound != if run.turns.greedy { end as u32 } else { 0 } {
            self.push(Frame::RUN_BOUND, index, bound)?;
            self.push(Frame::RUN, index, end as u32)?;
        }
        Ok(Some(end))
    }

    /// Moves the run's end on from `end`: a greedy run shrinks and a lazy one grows.
    fn resize_run(
        &mut self,
        run: &Run,
        index: usize,
        mut end: usize,
        mut bound: u32,
        meter: &mut Meter,
    ) -> Result<Option<usize>, Stop> {
        loop {
            meter.spend(1)?;
            if run.turns.greedy {
                if end == bound as usize {
                    return Ok(None);
                }
                end = if run.backward { end + 1 } else { end - 1 };
            } else if bound > 0
                && let Some(next) = run.set.step(self.text, end, run.backward)
            {
                (end, bound) = (next, bound - 1);
            } else {
                if run.opens_match {
                    self.opening_run.end = end;
                }
                return Ok(None);
            }
            if run.next_bytes.admits(self.text, end) && self.text.is_char_boundary(end) {
                return self.settle_run(run, index, end, bound, meter);
            }
        }
    }

    fn backreference(
        &self,
        number: usize,
        ignore_case: bool,
        backward: bool,
        at: usize,
        meter: &mut Meter,
    ) -> Result<Option<usize>, Stop> {
        let Some(group) = self.groups().get(number) else { return Ok(Some(at)) };
        let (mut expected, mut reached) = (self.text[group].chars(), at);
        let mut found = if backward { &self.text[..at] } else { &self.text[at..] }.chars();
        let pull = |chars: &mut std::str::Chars| if backward { chars.next_back() } else { chars.next() };
        while let Some(wanted) = pull(&mut expected) {
            meter.spend(1)?;
            match pull(&mut found) {
                Some(c) if c == wanted || ignore_case && canonical(c) == canonical(wanted) => {
                    reached = if backward { reached - c.len_utf8() } else { reached + c.len_utf8() };
                }
                _ => return Ok(None),
            }
        }
        Ok(Some(reached))
    }
}

#[inline]
fn step_over(text: &str, at: usize, expected: &[u8], backward: bool) -> Option<usize> {
    let start = if backward { at.checked_sub(expected.len())? } else { at };
    let found = text.as_bytes().get(start..start + expected.len())?;
    // Most are a few bytes long, where a call to `memcmp` costs more than the comparison.
    found.iter().zip(expected).all(|(a, b)| a == b).then_some(if backward {
        start
    } else {
        start + found.len()
    })
}
