//! The texts: functions that differ only in their names, and in the marks that people and agents add.
//!
//! Each piece of writing brings a mark of its own, such as `t17`, at the end of a line (`a = x + t17`) or on a new
//! one (`log(t17)`). So a text can be read as a set of marks in places, and no diff is needed to judge a change.

use std::collections::BTreeSet;
use std::fmt;
use std::rc::Rc;

use super::{Checked, Kind, ensure};

/// The lines of every function. The first one stands for its `def` line.
pub const BODY: [&str; 8] = [
    "def",
    "    check('é😀')",
    "    a = x",
    "    b = x",
    "    c = x",
    "    check('é😀')",
    "    return True",
    "",
];
/// The lines of `BODY` that assign, which one search matches together.
pub const ASSIGNMENTS: [usize; 3] = [2, 3, 4];

/// The letter says who wrote it: `t` typed, `s` shell, `a` agent, `r` reviewer, or `f` for a function's name.
/// Outside the texts, `c` numbers a comment and `u` a tool's use.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Mark(pub char, pub u32);

impl Mark {
    pub fn parse(word: &str) -> Option<Self> {
        let (letter, number) = word.split_at_checked(1)?;
        Some(Self(letter.parse().ok()?, number.parse().ok()?))
    }
}

impl fmt::Debug for Mark {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}{}", self.0, self.1)
    }
}

/// One line, as the part that all functions share and the marks on it.
pub fn split_line(line: &str) -> (&str, Vec<Mark>) {
    let between = |start, end| Mark::parse(line.strip_prefix(start)?.strip_suffix(end)?);
    if let Some(name) = between("def ", "(x):") {
        return (BODY[0], vec![name]);
    }
    if let Some(mark) = between("    log(", ")") {
        return ("log", vec![mark]);
    }
    let mut parts = line.split(" + ");
    let shared = parts.next().unwrap();
    parts.map(Mark::parse).collect::<Option<_>>().map_or((line, Vec::new()), |marks| (shared, marks))
}

/// `line` with `mark` at its end, or on a line below it.
pub fn marked(line: &str, mark: Mark, is_below: bool) -> String {
    if is_below { format!("{line}\n    log({mark:?})") } else { format!("{line} + {mark:?}") }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub function: Mark,
    /// An index into `BODY`.
    pub line: usize,
    pub is_below: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Item {
    pub place: Place,
    pub mark: Mark,
}

impl Item {
    pub fn name_of(function: Mark) -> Self {
        Self { mark: function, place: Place { function, line: 0, is_below: false } }
    }
}

impl fmt::Debug for Item {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Place { function, line, is_below } = self.place;
        match self.mark == function {
            true => write!(f, "{function:?}"),
            false => write!(f, "{:?}@{function:?}:{line}{}", self.mark, if is_below { "+" } else { "" }),
        }
    }
}

pub type Items = BTreeSet<Item>;

#[derive(Clone, Default, PartialEq)]
pub struct Text {
    pub raw: Rc<str>,
    pub items: Rc<Items>,
    pub functions: Rc<[Mark]>,
}

impl fmt::Debug for Text {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let in_function = |function| self.items.iter().filter(move |item| item.place.function == function);
        let ordered = self.functions.iter().flat_map(|function| in_function(*function));
        f.debug_list().entries(ordered).finish()
    }
}

pub fn new_function(name: Mark) -> String {
    format!("def {name:?}(x):\n{}\n", BODY[1..].join("\n"))
}

impl Text {
    pub fn parse(raw: &str) -> Checked<Self> {
        let (mut items, mut functions, mut at) = (Items::new(), Vec::new(), BODY.len() - 1);
        for (index, line) in raw.lines().enumerate() {
            let (shared, marks) = split_line(line);
            let is_below = shared == "log" && at < BODY.len() - 1;
            if !is_below {
                at = (at + 1) % BODY.len();
                ensure!(
                    shared == BODY[at],
                    Garbled,
                    "line {} is {line:?}, not {:?}, in {raw:?}",
                    index + 1,
                    BODY[at]
                );
                functions.extend(marks.first().filter(|_| at == 0));
            }
            let function = *functions.last().ok_or(Kind::Garbled.because(format!("no name in {raw:?}")))?;
            for mark in marks {
                let item = Item { mark, place: Place { function, line: at, is_below } };
                ensure!(items.insert(item), Twice, "{item:?} is there twice");
            }
        }
        ensure!(
            raw.is_empty() || at == BODY.len() - 1 && raw.ends_with('\n'),
            Garbled,
            "the end is cut in {raw:?}"
        );
        Ok(Self { raw: raw.into(), items: items.into(), functions: functions.into() })
    }

    /// As `parse`, for a text whose lines must all have `ending`.
    pub fn parse_with(spelled: &str, ending: &str) -> Checked<Self> {
        let text = Self::parse(&spelled.replace("\r\n", "\n"))?;
        ensure!(text.spelled(ending) == spelled, Garbled, "the line endings changed in {spelled:?}");
        Ok(text)
    }

    pub fn spelled(&self, ending: &str) -> String {
        self.raw.replace('\n', ending)
    }

    /// The source of each function, in order.
    pub fn blocks(&self) -> Vec<String> {
        self.raw.split_inclusive("\n\n").map(String::from).collect()
    }

    pub fn of_blocks(blocks: &[String]) -> Self {
        Self::parse(&blocks.concat()).unwrap()
    }

    /// The source of the place's function, up to the end of its line.
    pub fn up_to(&self, place: Place) -> Option<&str> {
        let block = &self.raw[self.raw.find(&format!("def {:?}(", place.function))?..];
        let mut breaks =
            block.match_indices('\n').zip(block.lines()).filter(|(_, line)| split_line(line).0 != "log");
        breaks.nth(place.line).map(|((end, _), _)| &block[..end])
    }

    /// The same text where it has the item already, or lacks its function.
    pub fn with(&self, item: Item) -> Self {
        match self.up_to(item.place).filter(|_| !self.items.contains(&item)) {
            Some(old) => {
                Self::parse(&self.raw.replacen(old, &marked(old, item.mark, item.place.is_below), 1)).unwrap()
            }
            None => self.clone(),
        }
    }

    pub fn without(&self, item: Item) -> Self {
        let mut blocks = self.blocks();
        let index = self.functions.iter().position(|function| *function == item.place.function);
        if let Some(block) = index.map(|index| &mut blocks[index]).filter(|_| self.items.contains(&item)) {
            let start = self.up_to(item.place).unwrap().rfind('\n').unwrap_or(0);
            let written = marked("", item.mark, item.place.is_below);
            let is_whole = |(at, _): &(usize, &str)| {
                *at >= start && block[at + written.len()..].starts_with([' ', '\n'])
            };
            let (at, _) = block.match_indices(&written).find(is_whole).unwrap();
            block.replace_range(at..at + written.len(), "");
        }
        Self::of_blocks(&blocks)
    }
}
