//! The pattern for a name in every case style.

use super::search::Engines;
use super::tree::{Assertion, Node};
use super::{Flags, Pattern};

const SEPARATORS: [&str; 3] = ["", "_", "-"];

pub struct NameForms<'a> {
    pub prefix: &'a str,
    pub suffix: &'a str,
    /// There is at least one.
    pub words: Vec<WordForms>,
    /// A longer name in which this one is no match, and the index of the word at which it starts there.
    pub except_within: Option<(Vec<WordForms>, usize)>,
}

pub struct WordForms {
    /// The separator that the caller put before it.
    pub joint: String,
    pub spellings: Vec<String>,
}

impl WordForms {
    fn node(&self, flags: Flags) -> Node {
        let mut spellings = Vec::from_iter(&self.spellings);
        spellings.sort_unstable();
        spellings.dedup();
        Node::choice(spellings.into_iter().map(|word| Node::literal(word, flags.ignore_case)).collect())
    }

    /// What stands before this word where `separator` joins the words.
    fn joint_node(&self, separator: &str, flags: Flags) -> Node {
        let is_number = self.spellings[0].starts_with(char::is_numeric);
        match separator {
            "" if flags.ignore_case => Node::sequence([]),
            "" => Node::Assert(Assertion::NameEdge),
            _ if is_number => Node::choice(vec![Node::Text(separator.into()), Node::sequence([])]),
            _ => Node::Text(separator.into()),
        }
    }
}

/// `words`, each after its joint. One separator joins them all, unless they are joined as the caller's were.
fn following(words: &[WordForms], flags: Flags) -> Node {
    let joined = |separator: Option<&str>| {
        let parts =
            |word: &WordForms| [word.joint_node(separator.unwrap_or(&word.joint), flags), word.node(flags)];
        Node::sequence(words.iter().flat_map(parts))
    };
    match words {
        [] => Node::sequence([]),
        _ => Node::choice(SEPARATORS.map(Some).into_iter().chain([None]).map(joined).collect()),
    }
}

/// Holds where word number `place` of the name `words` does not start.
fn outside(words: &[WordForms], place: usize, flags: Flags) -> Node {
    let edge = || Node::Assert(Assertion::NameEdge);
    let from =
        |words: &[WordForms]| Node::sequence([edge(), words[0].node(flags), following(&words[1..], flags)]);
    let before = (place > 0).then(|| {
        let joint = SEPARATORS.map(|separator| words[place].joint_node(separator, flags));
        let body = Node::sequence([from(&words[..place]), Node::choice(joint.into())]);
        Node::Look { body: body.into(), behind: true, negated: false }
    });
    let body = Node::sequence(before.into_iter().chain([from(&words[place..]), edge()]));
    Node::Look { body: body.into(), behind: false, negated: true }
}

impl Pattern {
    pub fn of_name(name: &NameForms, flags: Flags) -> Pattern {
        let affix = |text: &str| (!text.is_empty()).then(|| Node::Text(text.into()));
        let steps = [
            affix(name.prefix),
            Some(Node::Assert(Assertion::NameEdge)),
            name.except_within.as_ref().map(|(words, place)| outside(words, *place, flags)),
            Some(name.words[0].node(flags)),
            Some(following(&name.words[1..], flags)),
            Some(Node::Assert(Assertion::NameEdge)),
            affix(name.suffix),
        ];
        let tree = Node::sequence(steps.into_iter().flatten());
        let tree = if flags.whole_word { tree.into_whole_word() } else { tree };
        Pattern { engines: Engines::new(tree, 0), group_names: Vec::new() }
    }
}
