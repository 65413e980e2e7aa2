//! JavaScript's pattern syntax without the `u` flag (ECMA-262, Annex B), plus `\p{..}` and `\u{..}`.

mod characters;

use super::tree::{Assertion, Node, Turns, UNBOUNDED};
use super::{Flags, sets};
use crate::failure::{Code, Failure, Result};
use crate::text::words::{is_word_char, shortened, visible};

/// Every pass over the tree recurses, and must fit a thread's stack.
const MOST_NESTING: usize = 200;
/// A few bytes of `\p{L}` stand for hundreds of ranges.
const MOST_PROPERTY_RANGES: usize = 200_000;

/// Each capture group's name, from group 1 on.
pub type GroupNames = Vec<Option<String>>;

pub fn parse(source: &str, flags: Flags) -> Result<(Node, GroupNames)> {
    // What `\2` and `\k` mean depends on groups that may come later, which takes a second pass.
    let (tree, groups) = Parser::parse(source, flags, &[])?;
    let may_refer = source.as_bytes().windows(2).any(|pair| matches!(pair, [b'\\', b'1'..=b'9' | b'k']));
    if may_refer { Parser::parse(source, flags, &groups) } else { Ok((tree, groups)) }
}

#[derive(Clone, Copy)]
struct Modifiers {
    ignore_case: bool,
    multiline: bool,
    dot_all: bool,
}

struct Parser<'a> {
    source: &'a str,
    at: usize,
    modifiers: Modifiers,
    is_whole_file: bool,
    nesting: usize,
    property_ranges: usize,
    groups: GroupNames,
    all_groups: &'a [Option<String>],
}

impl<'a> Parser<'a> {
    fn parse(source: &'a str, flags: Flags, all_groups: &'a [Option<String>]) -> Result<(Node, GroupNames)> {
        let modifiers =
            Modifiers { ignore_case: flags.ignore_case, multiline: flags.multiline, dot_all: false };
        let mut parser = Parser {
            source,
            at: 0,
            modifiers,
            is_whole_file: flags.whole_file,
            nesting: 0,
            property_ranges: 0,
            groups: Vec::new(),
            all_groups,
        };
        let tree = parser.choice()?;
        if parser.peek().is_some() {
            return Err(parser.invalid(
                parser.at,
                "this `)` closes no group",
                r"Write `\)` for the character",
            ));
        }
        Ok((tree, parser.groups))
    }

    fn rest(&self) -> &'a str {
        &self.source[self.at..]
    }

    fn peek(&self) -> Option<char> {
        self.rest().chars().next()
    }

    fn next(&mut self) -> Option<char> {
        self.peek().inspect(|c| self.at += c.len_utf8())
    }

    fn eat(&mut self, expected: &str) -> bool {
        let found = self.rest().starts_with(expected);
        self.at += if found { expected.len() } else { 0 };
        found
    }

    fn eat_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let eaten = &rest[..rest.find(|c| !wanted(c)).unwrap_or(rest.len())];
        self.at += eaten.len();
        eaten
    }

    /// Runs `read`, and consumes nothing unless it succeeds.
    fn attempt<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let start = self.at;
        read(self).or_else(|| {
            self.at = start;
            None
        })
    }

    fn invalid(&self, at: usize, problem: &str, next_step: &str) -> Failure {
        let (column, rest) = (self.source[..at].chars().count() + 1, shortened(&self.source[at..], 20));
        let rest = visible(&rest);
        // A person always has `multiline`.
        let next_for_person = next_step.replace(" or `multiline`", "");
        Code::InvalidRegex
            .because(format!(
                "Invalid JavaScript regex at character {column} (`{rest}`): {problem}. {next_step}, or turn \
                 `use_regex` off to search for plain text."
            ))
            .or_to_person(format!(
                "Invalid regex: {problem}, at \"{rest}\" (character {column}). {next_for_person}, or drop \
                 `use_regex` to search for plain text."
            ))
    }

    fn choice(&mut self) -> Result<Node> {
        let mut branches = Vec::new();
        loop {
            let mut terms = Vec::new();
            while !matches!(self.peek(), None | Some('|' | ')')) {
                terms.push(self.term()?);
            }
            branches.push(Node::sequence(terms));
            if !self.eat("|") {
                return Ok(Node::choice(branches));
            }
        }
    }

    fn term(&mut self) -> Result<Node> {
        if let Some(assertion) = self.assertion() {
            let needs_line =
                self.is_whole_file && matches!(assertion, Assertion::LineStart | Assertion::LineEnd);
            let assertions = [assertion].into_iter().chain(needs_line.then_some(Assertion::InLine));
            return Ok(Node::sequence(assertions.map(Node::Assert)));
        }
        let is_lookbehind = self.rest().starts_with("(?<=") || self.rest().starts_with("(?<!");
        let atom = self.atom()?;
        if is_lookbehind {
            return Ok(atom);
        }
        let start = self.at;
        let Some((min, max)) = self.quantifier() else { return Ok(atom) };
        if min > max {
            return Err(self.invalid(start, "the counts are out of order", "Put the smaller first"));
        }
        if self.peek() == Some('+') {
            return Err(self.invalid(
                self.at,
                "there are no possessive quantifiers",
                r"Drop this `+` or write `\+`",
            ));
        }
        Ok(Node::Repeat { body: Box::new(atom), turns: Turns { min, max, greedy: !self.eat("?") } })
    }

    fn assertion(&mut self) -> Option<Assertion> {
        let multiline = self.modifiers.multiline;
        self.attempt(|parser| match parser.next()? {
            '^' => Some(if multiline { Assertion::LineStart } else { Assertion::TextStart }),
            '$' => Some(if multiline { Assertion::LineEnd } else { Assertion::TextEnd }),
            '\\' if parser.eat("b") => Some(Assertion::WordBoundary),
            '\\' if parser.eat("B") => Some(Assertion::NotWordBoundary),
            _ => None,
        })
    }

    fn quantifier(&mut self) -> Option<(u32, u32)> {
        self.attempt(|parser| match parser.next()? {
            '*' => Some((0, UNBOUNDED)),
            '+' => Some((1, UNBOUNDED)),
            '?' => Some((0, 1)),
            '{' => {
                let min = parser.decimal()?;
                let max = if parser.eat(",") { parser.decimal().unwrap_or(UNBOUNDED) } else { min };
                parser.eat("}").then_some((min, max))
            }
            _ => None,
        })
    }

    fn decimal(&mut self) -> Option<u32> {
        let digits = self.eat_while(|c| c.is_ascii_digit());
        (!digits.is_empty()).then(|| digits.parse().unwrap_or(UNBOUNDED))
    }

    fn atom(&mut self) -> Result<Node> {
        let start = self.at;
        if self.quantifier().is_some() {
            let next_step = format!(r"Write `\{}` for the character", &self.source[start..=start]);
            return Err(self.invalid(start, "there is nothing to repeat", &next_step));
        }
        if self.eat("(") {
            self.group(start)
        } else if self.eat("[") {
            self.class(start)
        } else if self.eat(".") {
            Ok(Node::Set(sets::dot(self.modifiers.dot_all)))
        } else if let Some(number) = self.backreference()? {
            Ok(Node::Backreference { number, ignore_case: self.modifiers.ignore_case })
        } else {
            self.character()
        }
    }

    fn backreference(&mut self) -> Result<Option<usize>> {
        let (start, groups) = (self.at, self.all_groups);
        if self.rest().starts_with(r"\k") && self.has_named_groups() {
            let name = if self.eat(r"\k<") { self.group_name() } else { None };
            let index = name.and_then(|name| groups.iter().position(|group| group.as_ref() == Some(&name)));
            let unknown =
                || self.invalid(start, r"this `\k` names no group", r"Write `\k<name>` for `(?<name>...)`");
            return index.map(|index| Some(index + 1)).ok_or_else(unknown);
        }
        Ok(self.attempt(|parser| {
            let is_number = parser.eat(r"\") && parser.peek() != Some('0');
            let number = is_number.then(|| parser.decimal())?? as usize;
            (number <= groups.len()).then_some(number)
        }))
    }

    fn has_named_groups(&self) -> bool {
        self.all_groups.iter().any(Option::is_some)
    }

    fn group(&mut self, start: usize) -> Result<Node> {
        for (opening, behind, negated) in
            [("?=", false, false), ("?!", false, true), ("?<=", true, false), ("?<!", true, true)]
        {
            if self.eat(opening) {
                return Ok(Node::Look {
                    body: Box::new(self.group_body(start, self.modifiers)?),
                    behind,
                    negated,
                });
            }
        }
        let name = if self.eat("?<") {
            Some(self.new_group_name(start)?)
        } else if self.eat("?") {
            let modifiers = self.attempt(Self::group_modifiers).ok_or_else(|| self.foreign_group(start))?;
            return self.group_body(start, modifiers);
        } else {
            None
        };
        self.groups.push(name);
        Ok(Node::Group { number: self.groups.len(), body: Box::new(self.group_body(start, self.modifiers)?) })
    }

    fn group_body(&mut self, start: usize, modifiers: Modifiers) -> Result<Node> {
        if self.nesting == MOST_NESTING {
            return Err(Code::TooLarge.because(format!(
                "The pattern nests groups past the limit of {MOST_NESTING} deep. Flatten it."
            )));
        }
        let outer = std::mem::replace(&mut self.modifiers, modifiers);
        self.nesting += 1;
        let body = self.choice()?;
        self.nesting -= 1;
        self.modifiers = outer;
        if !self.eat(")") {
            return Err(self.invalid(
                start,
                "this group is never closed",
                r"Add `)`, write `\(` for the character",
            ));
        }
        Ok(body)
    }

    /// Reads the `i-s:` of `(?i-s:...)`, or the bare `:` of `(?:...)`.
    fn group_modifiers(&mut self) -> Option<Modifiers> {
        let added = self.eat_while(|c| "ims".contains(c));
        let removed = self.eat("-").then(|| self.eat_while(|c| "ims".contains(c)));
        if removed == Some("") && added.is_empty() || !self.eat(":") {
            return None;
        }
        let removed = removed.unwrap_or_default();
        let setting =
            |letter: char, outer: bool| match added.matches(letter).chain(removed.matches(letter)).count() {
                0 => Some(outer),
                1 => Some(added.contains(letter)),
                _ => None,
            };
        Some(Modifiers {
            ignore_case: setting('i', self.modifiers.ignore_case)?,
            multiline: setting('m', self.modifiers.multiline)?,
            dot_all: setting('s', self.modifiers.dot_all)?,
        })
    }

    fn foreign_group(&self, start: usize) -> Failure {
        let (problem, next_step) = match self.peek() {
            Some('P' | '\'') => ("this is not how groups are named", r"Write `(?<name>...)` and `\k<name>`"),
            Some('>') => ("there are no atomic groups", "Write `(?:...)`"),
            Some('i' | 'm' | 's' | 'x' | 'u' | 'U' | '-') => (
                "these inline flags do not exist",
                "Set `ignore_case` or `multiline`, write `(?i:...)`, `(?m:...)` or `(?s:...)`",
            ),
            _ => ("no kind of group starts like this", r"Write `\(` for the character"),
        };
        self.invalid(start, problem, next_step)
    }

    fn new_group_name(&mut self, start: usize) -> Result<String> {
        match self.group_name() {
            None => Err(self.invalid(start, "the group's name is not an identifier", "Write `(?<name>...)`")),
            Some(name) if self.groups.iter().flatten().any(|earlier| *earlier == name) => {
                Err(self.invalid(start, "an earlier group has this name", "Rename one"))
            }
            Some(name) => Ok(name),
        }
    }

    /// Reads `name>`.
    fn group_name(&mut self) -> Option<String> {
        let mut name = String::new();
        while !self.eat(">") {
            name.push(if self.eat(r"\u") { char::from_u32(self.unicode_escape()?) } else { self.next() }?);
        }
        let starts_well = name.starts_with(|c: char| c.is_alphabetic() || c == '_' || c == '$');
        (starts_well && name.chars().all(|c| is_word_char(c) || "$\u{200c}\u{200d}".contains(c)))
            .then_some(name)
    }
}
