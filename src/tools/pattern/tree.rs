//! A parsed pattern. Flags are already applied: case is folded into sets and anchors are resolved.

use regex_syntax::hir::{Class, ClassUnicode, Dot, Hir, Look, Repetition};

use super::sets::{self, ByteSet};
use crate::text::names;
use crate::text::words::is_word_char;

pub const UNBOUNDED: u32 = u32::MAX;

pub enum Node {
    Text(String),
    Set(ClassUnicode),
    Assert(Assertion),
    Sequence(Vec<Node>),
    Choice(Vec<Node>),
    Group { number: usize, body: Box<Node> },
    Repeat { body: Box<Node>, turns: Turns },
    Look { body: Box<Node>, behind: bool, negated: bool },
    Backreference { number: usize, ignore_case: bool },
}

#[derive(Clone, Copy)]
pub struct Turns {
    pub min: u32,
    pub max: u32,
    pub greedy: bool,
}

#[derive(Clone, Copy)]
pub enum Assertion {
    TextStart,
    TextEnd,
    LineStart,
    LineEnd,
    /// Anywhere but after a file's final line break, or in an empty file, where there is no line.
    InLine,
    WordBoundary,
    NotWordBoundary,
    /// Either edge of a `whole_word` match: anywhere but between two word characters of any script.
    OutsideWord,
    /// Either edge of a word inside a name, such as `User` in `getUserName`.
    NameEdge,
}

impl Assertion {
    #[inline]
    pub fn holds(self, text: &str, at: usize) -> bool {
        let before = || text[..at].chars().next_back();
        let after = || text[at..].chars().next();
        let is_word =
            |at: usize| text.as_bytes().get(at).is_some_and(|&b| b == b'_' || b.is_ascii_alphanumeric());
        match self {
            Self::TextStart => at == 0,
            Self::TextEnd => at == text.len(),
            Self::LineStart => before().is_none_or(|c| sets::LINE_TERMINATORS.contains(&c)),
            Self::LineEnd => after().is_none_or(|c| sets::LINE_TERMINATORS.contains(&c)),
            Self::InLine => at < text.len() || before().is_some_and(|c| !sets::LINE_TERMINATORS.contains(&c)),
            Self::WordBoundary => is_word(at.wrapping_sub(1)) != is_word(at),
            Self::NotWordBoundary => is_word(at.wrapping_sub(1)) == is_word(at),
            Self::OutsideWord => !(before().is_some_and(is_word_char) && after().is_some_and(is_word_char)),
            Self::NameEdge => names::is_word_edge(text, at),
        }
    }
}

impl Node {
    pub fn literal(text: &str, ignore_case: bool) -> Node {
        if ignore_case {
            Node::sequence(text.chars().map(|c| Node::set(sets::folded(sets::of(&[(c, c)])))))
        } else {
            Node::Text(text.into())
        }
    }

    pub fn set(set: ClassUnicode) -> Node {
        match set.ranges() {
            [only] if only.start() == only.end() => Node::Text(only.start().into()),
            _ => Node::Set(set),
        }
    }

    pub fn sequence(nodes: impl IntoIterator<Item = Node>) -> Node {
        let mut joined = Vec::new();
        for node in nodes {
            match (joined.last_mut(), node) {
                (Some(Node::Text(text)), Node::Text(more)) => text.push_str(&more),
                (_, node) => joined.push(node),
            }
        }
        if joined.len() == 1 { joined.remove(0) } else { Node::Sequence(joined) }
    }

    pub fn choice(mut branches: Vec<Node>) -> Node {
        if branches.len() == 1 {
            return branches.remove(0);
        }
        // As one set, `(?:.|\n)*` needs no memory for each turn.
        match branches.iter().map(Node::as_set).collect::<Option<Vec<_>>>() {
            Some(sets) => Node::set(ClassUnicode::new(sets.iter().flat_map(|set| set.iter().copied()))),
            None => Node::Choice(branches),
        }
    }

    pub fn into_whole_word(self) -> Node {
        let edge = || Node::Assert(Assertion::OutsideWord);
        Node::sequence([edge(), self, edge()])
    }

    /// The characters that this matches, if it always matches exactly one.
    pub fn as_set(&self) -> Option<ClassUnicode> {
        match self {
            Node::Set(set) => Some(set.clone()),
            Node::Text(text) => text.parse().ok().map(|c| sets::of(&[(c, c)])),
            _ => None,
        }
    }

    fn children(&self) -> &[Node] {
        match self {
            Node::Sequence(nodes) | Node::Choice(nodes) => nodes,
            Node::Group { body, .. } | Node::Repeat { body, .. } | Node::Look { body, .. } => {
                std::slice::from_ref(body)
            }
            _ => &[],
        }
    }

    /// Whether `test` holds for this node or one inside it. Nodes are visited in source order.
    pub fn any(&self, test: &mut impl FnMut(&Node) -> bool) -> bool {
        test(self) || self.children().iter().any(|child| child.any(test))
    }

    pub fn has_backreference(&self) -> bool {
        self.any(&mut |node| matches!(node, Node::Backreference { .. }))
    }

    pub fn can_be_empty(&self) -> bool {
        match self {
            Node::Text(text) => text.is_empty(),
            Node::Set(_) => false,
            Node::Assert(_) | Node::Look { .. } | Node::Backreference { .. } => true,
            Node::Choice(branches) => branches.iter().any(Node::can_be_empty),
            Node::Repeat { body, turns } => turns.min == 0 || body.can_be_empty(),
            Node::Sequence(_) | Node::Group { .. } => self.children().iter().all(Node::can_be_empty),
        }
    }

    /// Every byte that a match can hold, and perhaps more.
    pub fn bytes(&self) -> ByteSet {
        match self {
            Node::Text(text) => text.bytes().collect(),
            Node::Set(set) => ByteSet::within(set),
            Node::Backreference { .. } => ByteSet::ALL,
            Node::Look { .. } => ByteSet::NONE,
            _ => self.children().iter().fold(ByteSet::NONE, |bytes, child| bytes | child.bytes()),
        }
    }

    /// The parts that every match passes through in turn, with groups opened up.
    pub fn steps(&self) -> Vec<&Node> {
        match self {
            Node::Sequence(_) | Node::Group { .. } => self.children().iter().flat_map(Node::steps).collect(),
            _ => vec![self],
        }
    }

    /// A regular expression that matches wherever this does, and perhaps elsewhere.
    /// `lf_only` promises that LF is the text's only line terminator.
    pub fn relaxed(&self, lf_only: bool) -> Hir {
        let all = |nodes: &[Node]| nodes.iter().map(|node| node.relaxed(lf_only)).collect();
        match self {
            Node::Text(text) => Hir::literal(text.as_bytes()),
            Node::Set(set) => Hir::class(Class::Unicode(set.clone())),
            Node::Assert(Assertion::TextStart) => Hir::look(Look::Start),
            Node::Assert(Assertion::TextEnd) => Hir::look(Look::End),
            Node::Assert(Assertion::LineStart) if lf_only => Hir::look(Look::StartLF),
            Node::Assert(Assertion::LineEnd) if lf_only => Hir::look(Look::EndLF),
            Node::Assert(Assertion::WordBoundary) => Hir::look(Look::WordAscii),
            Node::Assert(Assertion::NotWordBoundary) => Hir::look(Look::WordAsciiNegate),
            Node::Assert(_) | Node::Look { .. } => Hir::empty(),
            Node::Sequence(nodes) => Hir::concat(all(nodes)),
            Node::Choice(branches) => Hir::alternation(all(branches)),
            Node::Group { body, .. } => body.relaxed(lf_only),
            Node::Repeat { body, turns } => turns.of(body.relaxed(lf_only)),
            Node::Backreference { .. } => {
                Turns { min: 0, max: UNBOUNDED, greedy: true }.of(Hir::dot(Dot::AnyChar))
            }
        }
    }

    /// Whether `relaxed` gives the very matches that this does, `Assertion::InLine` aside.
    pub fn relaxes_exactly(&self, lf_only: bool) -> bool {
        !self.any(&mut |node| match node {
            Node::Look { .. }
            | Node::Backreference { .. }
            | Node::Assert(Assertion::OutsideWord | Assertion::NameEdge) => true,
            Node::Assert(Assertion::LineStart | Assertion::LineEnd) => !lf_only,
            // JavaScript refuses an empty turn of a loop and tries the body's next choice.
            Node::Repeat { body, .. } => body.can_be_empty(),
            _ => false,
        })
    }
}

impl Turns {
    fn of(self, body: Hir) -> Hir {
        let max = (self.max != UNBOUNDED).then_some(self.max);
        Hir::repetition(Repetition { min: self.min, max, greedy: self.greedy, sub: Box::new(body) })
    }
}
