//! Compiles a tree into the backtracker's instructions.

use std::ops::Range;

use super::sets::{ByteSet, CharSet};
use super::tree::{Assertion, Node, Turns, UNBOUNDED};

/// How many instructions to follow in working out which bytes can come next.
const LOOKAHEAD: usize = 32;

/// A slot holds a number that backtracking restores. Group `n` has slots `2n` and `2n + 1`.
pub type Slot = usize;

#[repr(u8)]
pub enum Instruction {
    Text {
        text: Box<[u8]>,
        backward: bool,
    },
    Set {
        set: Box<CharSet>,
        backward: bool,
    },
    Run(Box<Run>),
    Backreference {
        number: usize,
        ignore_case: bool,
        backward: bool,
    },
    Assert(Assertion),
    /// Takes the first way, and on failure the second.
    Fork(Box<[Way; 2]>),
    Jump(usize),
    SavePlace(Slot),
    Unset(Range<Slot>),
    /// Skips the fork that follows while the loop has no choice: under `min` turns, or at `max`.
    CheckTurns {
        counter: Slot,
        turns: Turns,
        exit: usize,
    },
    CountTurn(Slot),
    /// Fails an empty turn, unless the loop needs it to reach its least number of turns.
    RequireProgress {
        turn_start: Slot,
        needed: Option<(Slot, u32)>,
    },
    /// Keeps the place and the stack's height in two slots from `saved`.
    EnterLook {
        saved: Slot,
        negated: bool,
        exit: usize,
    },
    LeaveLook {
        saved: Slot,
        negated: bool,
    },
    Match,
}

pub struct Way {
    pub target: usize,
    /// The way fails unless one of these comes next.
    pub next_bytes: ByteSet,
}

/// A loop over one character, which needs no memory for each turn.
pub struct Run {
    pub set: CharSet,
    pub turns: Turns,
    pub backward: bool,
    /// What follows the run fails unless one of these comes next.
    pub next_bytes: ByteSet,
    /// Whether what follows could match after a shorter run.
    pub gives_back: bool,
    /// Whether the run has no upper limit and is the first thing that every match consumes.
    pub opens_match: bool,
    /// Whether it has no upper limit and begins a lookahead that every match must pass at its start.
    pub opens_lookahead: bool,
}

pub struct Program {
    pub instructions: Vec<Instruction>,
    pub slots: usize,
    pub first_bytes: ByteSet,
    pub has_backreference: bool,
}

impl Program {
    pub fn new(tree: &Node, groups: usize) -> Self {
        let mut program = Program {
            instructions: Vec::new(),
            slots: 2 * (groups + 1),
            first_bytes: ByteSet::ALL,
            has_backreference: tree.has_backreference(),
        };
        program.node(tree, false);
        program.emit(Instruction::Match);
        program.predict_bytes();
        program.mark_opening_run();
        program
    }

    fn here(&self) -> usize {
        self.instructions.len()
    }

    fn emit(&mut self, instruction: Instruction) {
        self.instructions.push(instruction);
    }

    /// Holds a place for an instruction whose target is not known yet.
    fn reserve(&mut self) -> usize {
        self.emit(Instruction::Match);
        self.here() - 1
    }

    fn new_slots(&mut self, count: usize) -> Slot {
        self.slots += count;
        self.slots - count
    }

    fn node(&mut self, node: &Node, backward: bool) {
        match *node {
            Node::Text(ref text) => self.emit(Instruction::Text { text: text.as_bytes().into(), backward }),
            Node::Set(ref set) => {
                self.emit(Instruction::Set { set: Box::new(CharSet::new(set.clone())), backward })
            }
            Node::Assert(assertion) => self.emit(Instruction::Assert(assertion)),
            Node::Backreference { number, ignore_case } => {
                self.emit(Instruction::Backreference { number, ignore_case, backward });
            }
            Node::Sequence(ref nodes) if backward => {
                nodes.iter().rev().for_each(|node| self.node(node, backward))
            }
            Node::Sequence(ref nodes) => nodes.iter().for_each(|node| self.node(node, backward)),
            Node::Choice(ref branches) => self.choice(branches, backward),
            Node::Group { number, ref body } => {
                self.emit(Instruction::SavePlace(2 * number + usize::from(backward)));
                self.node(body, backward);
                self.emit(Instruction::SavePlace(2 * number + usize::from(!backward)));
            }
            Node::Repeat { ref body, turns } => match body.as_set().map(CharSet::new) {
                Some(set) => self.emit(Instruction::Run(Box::new(Run {
                    set,
                    turns,
                    backward,
                    next_bytes: ByteSet::ALL,
                    gives_back: true,
                    opens_match: false,
                    opens_lookahead: false,
                }))),
                None => match last_turn_captured(body, turns, backward) {
                    Some(rewritten) => self.node(&rewritten, backward),
                    None => self.repeat(body, turns, backward),
                },
            },
            Node::Look { ref body, behind, negated } => {
                let (saved, entry) = (self.new_slots(2), self.reserve());
                self.node(body, behind);
                self.emit(Instruction::LeaveLook { saved, negated });
                self.instructions[entry] = Instruction::EnterLook { saved, negated, exit: self.here() };
            }
        }
    }

    fn choice(&mut self, branches: &[Node], backward: bool) {
        let Some((last, earlier)) = branches.split_last() else { return };
        let mut exits = Vec::new();
        for branch in earlier {
            let entry = self.reserve();
            self.node(branch, backward);
            exits.push(self.reserve());
            self.instructions[entry] = fork([entry + 1, self.here()]);
        }
        self.node(last, backward);
        for exit in exits {
            self.instructions[exit] = Instruction::Jump(self.here());
        }
    }

    fn repeat(&mut self, body: &Node, turns: Turns, backward: bool) {
        let can_be_empty = body.can_be_empty();
        let plain_plus = (turns.min, turns.max) == (1, UNBOUNDED) && !can_be_empty;
        let needs_counter = !plain_plus && !matches!((turns.min, turns.max), (0, 1 | UNBOUNDED));
        let counter = needs_counter.then(|| self.new_slots(1));
        let turn_start = can_be_empty.then(|| self.new_slots(1));

        if let Some(counter) = counter {
            self.emit(Instruction::Unset(counter..counter + 1));
        }
        if plain_plus {
            self.emit(Instruction::Jump(self.here() + 2));
        }
        let head = self.here();
        let check = counter.map(|counter| (self.reserve(), counter));
        let decision = self.reserve();
        self.instructions.extend(turn_start.map(Instruction::SavePlace));
        self.instructions.extend(group_slots(body).map(Instruction::Unset));
        self.node(body, backward);
        if let Some(turn_start) = turn_start {
            let needed = counter.map(|counter| (counter, turns.min));
            self.emit(Instruction::RequireProgress { turn_start, needed });
        }
        self.instructions.extend(counter.map(Instruction::CountTurn));
        if needs_counter || turns.max > 1 {
            self.emit(Instruction::Jump(head));
        }

        let exit = self.here();
        self.instructions[decision] =
            fork(if turns.greedy { [decision + 1, exit] } else { [exit, decision + 1] });
        if let Some((check, counter)) = check {
            self.instructions[check] = Instruction::CheckTurns { counter, turns, exit };
        }
    }

    fn predict_bytes(&mut self) {
        self.first_bytes = self.next_bytes(0, 2 * self.here()).without_continuations();
        for index in 0..self.here() {
            let targets = match &self.instructions[index] {
                Instruction::Fork(ways) => [ways[0].target, ways[1].target],
                Instruction::Run(run) if !run.backward => [index + 1; 2],
                _ => continue,
            };
            let predicted = targets.map(|target| self.next_bytes(target, LOOKAHEAD));
            match &mut self.instructions[index] {
                Instruction::Fork(ways) => [ways[0].next_bytes, ways[1].next_bytes] = predicted,
                Instruction::Run(run) => {
                    run.next_bytes = predicted[0];
                    run.gives_back = run.next_bytes.overlaps(&run.set.leading);
                }
                _ => {}
            }
        }
    }

    /// The bytes of which one must come next for the instructions from `start` to succeed.
    fn next_bytes(&self, start: usize, most_visits: usize) -> ByteSet {
        let (mut bytes, mut pending) = (ByteSet::NONE, vec![start]);
        for _ in 0..most_visits {
            let Some(index) = pending.pop() else { return bytes };
            match &self.instructions[index] {
                Instruction::Text { text, backward: false } if !text.is_empty() => {
                    bytes = bytes | ByteSet::from_iter([text[0]]);
                }
                Instruction::Set { set, backward: false } => bytes = bytes | set.leading,
                Instruction::Run(run) if !run.backward => {
                    bytes = bytes | run.set.leading;
                    pending.extend((run.turns.min == 0).then_some(index + 1));
                }
                Instruction::Assert(Assertion::LineEnd | Assertion::TextEnd) => {
                    bytes = bytes | ByteSet::at_line_end()
                }
                Instruction::Fork(ways) => pending.extend(ways.iter().map(|way| way.target)),
                Instruction::Jump(target) | Instruction::EnterLook { exit: target, .. } => {
                    pending.push(*target)
                }
                Instruction::Assert(_)
                | Instruction::SavePlace(_)
                | Instruction::Unset(_)
                | Instruction::CheckTurns { .. }
                | Instruction::CountTurn(_)
                | Instruction::RequireProgress { .. } => pending.push(index + 1),
                _ => break,
            }
        }
        ByteSet::ALL
    }

    fn mark_opening_run(&mut self) {
        let mut index = 0;
        loop {
            match &mut self.instructions[index] {
                Instruction::Assert(_) | Instruction::SavePlace(_) => index += 1,
                &mut Instruction::EnterLook { exit, negated, .. } => {
                    if let Instruction::Run(run) = &mut self.instructions[index + 1] {
                        run.opens_lookahead = !negated && !run.backward && run.turns.max == UNBOUNDED;
                    }
                    index = exit;
                }
                Instruction::Run(run) => return run.opens_match = run.turns.max == UNBOUNDED,
                _ => return,
            }
        }
    }
}

fn fork(targets: [usize; 2]) -> Instruction {
    Instruction::Fork(Box::new(targets.map(|target| Way { target, next_bytes: ByteSet::ALL })))
}

/// Rewrites `(.)*` as `(?:.*(.))?`, which needs no memory for each turn.
fn last_turn_captured(body: &Node, turns: Turns, backward: bool) -> Option<Node> {
    let Node::Group { number, ref body } = *body else { return None };
    let set = body.as_set().filter(|_| turns.max > 1)?;
    let one = || Box::new(Node::Set(set.clone()));
    let max = if turns.max == UNBOUNDED { UNBOUNDED } else { turns.max - 1 };
    let earlier =
        Node::Repeat { body: one(), turns: Turns { min: turns.min.saturating_sub(1), max, ..turns } };
    let last = Node::Group { number, body: one() };
    let all = Node::Sequence(if backward { vec![last, earlier] } else { vec![earlier, last] });
    Some(if turns.min > 0 {
        all
    } else {
        Node::Repeat { body: Box::new(all), turns: Turns { max: 1, ..turns } }
    })
}

/// The slots of the groups in `body`, which each turn of a loop starts without.
fn group_slots(body: &Node) -> Option<Range<Slot>> {
    let mut slots: Option<Range<Slot>> = None;
    body.any(&mut |node| {
        if let Node::Group { number, .. } = node {
            slots.get_or_insert(2 * number..0).end = 2 * number + 2;
        }
        false
    });
    slots
}
