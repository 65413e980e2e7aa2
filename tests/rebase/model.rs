//! Texts whose lines have a hidden identity, so that a test can tell where an edit belongs.

use fastrand::Rng;
use redline::change::rebase::{rebase, rebase_marking, unresolved_line};
use redline::text::Edits;

#[derive(Clone)]
pub struct Line {
    /// `None` for a line that the person wrote.
    id: Option<usize>,
    text: String,
}

/// A function or a record.
type Unit = Vec<Line>;

/// A kind of file. In `unit`, `$` is the name, `%` a small random number, and `!` starts a line that may
/// be edited.
pub struct Family {
    pub name: &'static str,
    pub head: &'static str,
    pub unit: &'static str,
    pub between: &'static str,
    pub tail: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Swap,
    Shuffle,
    AddTwin,
    Copy,
    Move,
    Rename,
    Delete,
    EditNearby,
    EditTarget,
    MoveAndEdit,
    GiveTwinNewText,
    GiveTwinOldText,
    ShuffleAndAdd,
    DeleteAndShuffle,
    /// Some lines round the target are pasted into its unit, or beside that.
    CopyPart,
    /// The unit goes, and a twin comes at another place. In the same place that would be a rename.
    DeleteAndAddTwin,
    ReplaceAll,
}

pub const ACTIONS: [Action; 17] = {
    use Action::*;
    [
        Swap,
        Shuffle,
        AddTwin,
        Copy,
        Move,
        Rename,
        Delete,
        EditNearby,
        EditTarget,
        MoveAndEdit,
        GiveTwinNewText,
        GiveTwinOldText,
        ShuffleAndAdd,
        DeleteAndShuffle,
        CopyPart,
        DeleteAndAddTwin,
        ReplaceAll,
    ]
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Right,
    /// A clash, though the edit's line is still there.
    Refused,
    Wrong,
}

pub struct Case {
    pub base: String,
    pub edits: Edits,
    pub current: String,
    /// `None` where only a clash is right.
    pub expected: Option<String>,
}

const UNIT_IDS: usize = 1000;

impl Family {
    fn unit(&self, name: &str, number: Option<usize>, rng: &mut Rng) -> Unit {
        let line = |(index, text): (usize, &str)| Line {
            id: number.map(|number| number * UNIT_IDS + index),
            text: text.trim_start_matches('!').replace('$', name).replace('%', &rng.u8(..3).to_string()),
        };
        self.unit.lines().enumerate().map(line).collect()
    }

    /// The text, with `change` applied to each line.
    fn write(&self, units: &[Unit], change: impl Fn(&Line) -> String) -> String {
        let units: Vec<String> = units.iter().map(|unit| unit.iter().map(&change).collect()).collect();
        [self.head, &units.join(self.between), self.tail].concat()
    }

    pub fn case(&self, action: Action, rng: &mut Rng) -> Case {
        let count = rng.usize(2..7);
        let mut units = self.units(count, rng);
        let (own, row) = (rng.usize(..count), self.editable_row(rng));
        let target = units[own][row].clone();
        let indent = &target.text[..target.text.len() - target.text.trim_start().len()];
        let old = format!("{}\n", target.text);
        let (removed, added) = match rng.u8(..4) {
            // A row added between two rows belongs to neither.
            0 if units[own].len() > 1 => (old.len()..old.len(), format!("{indent}added\n")),
            1 if !indent.is_empty() => (0..old.len(), String::new()),
            _ => (old.len() - 1..old.len() - 1, " changed".into()),
        };
        let new = Edits::one(removed.clone(), &added).apply(&old);
        let plain = |line: &Line| format!("{}\n", line.text);
        let with = |text: &str, units: &[Unit]| {
            self.write(units, |line| if line.id == target.id { text.into() } else { plain(line) })
        };
        let (base, at) = (self.write(&units, plain), with("\0", &units).find('\0').unwrap());
        let edits = Edits::one(at + removed.start..at + removed.end, &added);

        let other = (own + rng.usize(1..count)) % count;
        let twin = self.unit("twin", None, rng);
        let edit_nearby = |unit: &mut Unit, rng: &mut Rng| {
            let at = rng.usize(..unit.len());
            let text = unit[at].text.clone();
            if at != row
                && !self.unit.lines().nth(at).unwrap().contains('$')
                && text.contains(char::is_alphabetic)
            {
                unit[at].text = format!("{text} typed");
            } else if at > 0 && at != row + 1 && text.contains(char::is_alphabetic) {
                unit.insert(
                    at,
                    Line {
                        id: None,
                        text: format!("{}typed", &text[..text.len() - text.trim_start().len()]),
                    },
                );
            }
        };
        let mut is_lost = false;
        match action {
            Action::Swap => units.swap(own, other),
            Action::Shuffle => rng.shuffle(&mut units),
            Action::AddTwin => units.insert(rng.usize(..=count), twin),
            Action::Copy => {
                let copy = units[own].iter().map(|line| Line { id: None, ..line.clone() }).collect();
                units.insert(rng.usize(..=count), copy);
            }
            Action::CopyPart => {
                let rows = rng.usize(..=row)..rng.usize(row..units[own].len()) + 1;
                let copy = units[own][rows.clone()].iter().map(|line| Line { id: None, ..line.clone() });
                let copy: Unit = copy.collect();
                match rng.u8(..3) {
                    0 => units.insert(own + rng.usize(..2), copy),
                    way => {
                        let beside = if rng.bool() { rows.start } else { rows.end };
                        let at = if way == 1 { beside } else { rng.usize(..=units[own].len()) };
                        units[own].splice(at..at, copy);
                    }
                }
            }
            Action::DeleteAndAddTwin => {
                units.remove(own);
                units.insert(other, twin);
                is_lost = true;
            }
            Action::ReplaceAll => {
                units = (0..rng.usize(1..5)).map(|at| self.unit(&format!("m{at}"), None, rng)).collect();
                is_lost = true;
            }
            Action::Move | Action::MoveAndEdit => {
                let mut unit = units.remove(own);
                if action == Action::MoveAndEdit {
                    edit_nearby(&mut unit, rng);
                }
                units.insert(other, unit);
            }
            Action::Rename => {
                units[own]
                    .iter_mut()
                    .for_each(|line| line.text = line.text.replace(&format!("n{own}"), "renamed"));
                is_lost = units[own][row].text != target.text;
            }
            Action::Delete | Action::DeleteAndShuffle => {
                units.remove(own);
                is_lost = true;
                if action == Action::DeleteAndShuffle {
                    rng.shuffle(&mut units);
                }
            }
            Action::EditNearby => {
                edit_nearby(&mut units[own], rng);
                edit_nearby(&mut units[other], rng);
            }
            Action::EditTarget => {
                units[own][row].text += " typed";
                is_lost = true;
                if rng.bool() {
                    units.swap(own, other);
                }
            }
            Action::GiveTwinNewText => {
                let text = new.replace(&format!("n{own}"), &format!("n{other}"));
                units[other].splice(row..=row, text.lines().map(|text| Line { id: None, text: text.into() }));
                units.swap(own, other);
            }
            Action::GiveTwinOldText => {
                units[other][row].text = target.text.replace(&format!("n{own}"), &format!("n{other}"));
                units[own][row].text += " typed";
                is_lost = true;
            }
            Action::ShuffleAndAdd => {
                units.push(twin);
                rng.shuffle(&mut units);
            }
        }
        // An addition does not clash with a change to the line above it.
        let expected = match units.iter().flatten().find(|line| line.id == target.id) {
            Some(line) if is_lost && removed.start == old.len() => {
                Some(with(&(plain(line) + &added), &units))
            }
            _ => (!is_lost).then(|| with(&new, &units)),
        };
        let styled = |text: String, (is_crlf, is_open): (bool, bool)| {
            let text = if is_open { text.strip_suffix('\n').unwrap_or(&text) } else { &text };
            text.replace('\n', if is_crlf { "\r\n" } else { "\n" })
        };
        let style =
            (rng.u8(..5) == 0, rng.u8(..5) == 0 && !new.is_empty() && units.iter().flatten().count() > 1);
        let current = styled(self.write(&units, plain), style);
        Case { base, edits, current, expected: expected.map(|text| styled(text, style)) }
    }

    pub fn units(&self, count: usize, rng: &mut Rng) -> Vec<Unit> {
        (0..count).map(|at| self.unit(&format!("n{at}"), Some(at), rng)).collect()
    }

    /// The id of a line of this unit that may be edited.
    pub fn editable(&self, unit: usize, rng: &mut Rng) -> usize {
        unit * UNIT_IDS + self.editable_row(rng)
    }

    fn editable_row(&self, rng: &mut Rng) -> usize {
        let rows = self.unit.lines().enumerate().filter(|(_, line)| line.starts_with('!'));
        rng.choice(rows.collect::<Vec<_>>()).unwrap().0
    }

    /// The `units` in this `order`, with words added to the lines of some ids.
    pub fn text(&self, units: &[Unit], order: &[usize], added: &[(usize, &str)]) -> String {
        let ordered: Vec<Unit> = order.iter().map(|at| units[*at].clone()).collect();
        self.write(&ordered, |line| {
            let words = added.iter().filter(|(id, _)| line.id == Some(*id)).map(|(_, words)| *words);
            format!("{}{}\n", line.text, words.collect::<String>())
        })
    }
}

impl Case {
    pub fn outcome(&self) -> Outcome {
        match rebased(&self.base, &self.edits, &self.current) {
            result if result == self.expected => Outcome::Right,
            None => Outcome::Refused,
            // Removing a line that is gone already is no harm.
            Some(text)
                if self.expected.is_none() && self.edits.inserted().is_empty() && text == self.current =>
            {
                Outcome::Right
            }
            Some(_) => Outcome::Wrong,
        }
    }
}

/// The merged text, or `None` for a clash. This also checks that marking agrees.
pub fn rebased(base: &str, edits: &Edits, current: &str) -> Option<String> {
    let resolved = rebase_marking(base, edits, current);
    match rebase(base, edits, current) {
        Ok(left) => {
            assert_eq!(
                (&resolved.edits, &resolved.marked, resolved.clash_line),
                (&left.edits, &left.edits, None)
            );
            Some(left.edits.apply(current))
        }
        Err(_) => {
            let marked = resolved.marked.apply(current);
            assert!(resolved.clash_line.is_some());
            assert_eq!(
                unresolved_line(current, &marked),
                resolved.clash_line,
                "{base:?} {edits:?} {current:?} {marked:?}"
            );
            None
        }
    }
}
