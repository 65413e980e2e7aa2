//! The syntax that stands for one character: itself, an escape or a class.

use regex_syntax::hir::ClassUnicode;

use super::{MOST_PROPERTY_RANGES, Parser};
use crate::failure::{Code, Result};
use crate::tools::pattern::sets;
use crate::tools::pattern::tree::Node;

enum Member {
    /// May be a lone surrogate, which matches nothing but can end a range.
    CodePoint(u32),
    /// Already closed under case folding where that applies.
    Set(ClassUnicode),
}

impl Parser<'_> {
    pub(super) fn character(&mut self) -> Result<Node> {
        Ok(Node::set(match self.member(false)? {
            Member::CodePoint(code) => self.cased(ClassUnicode::new(sets::code_points(code, code))),
            Member::Set(set) => set,
        }))
    }

    /// Reads what follows the `[` at `start`.
    pub(super) fn class(&mut self, start: usize) -> Result<Node> {
        let negated = self.eat("^");
        let (mut written, mut named) = (Vec::new(), Vec::new());
        while !self.eat("]") {
            if self.peek().is_none() {
                return Err(self.invalid(
                    start,
                    "this class is never closed",
                    r"Add `]`, write `\[` for the character",
                ));
            }
            let range_start = self.at;
            let mut members = vec![self.member(true)?];
            if self.rest() != "-" && !self.rest().starts_with("-]") && self.eat("-") {
                members.extend([Member::CodePoint('-'.into()), self.member(true)?]);
            }
            if let [Member::CodePoint(first), _, Member::CodePoint(last)] = members[..] {
                if first > last {
                    let next_step = r"Swap its ends, write `\-` for a hyphen";
                    return Err(self.invalid(range_start, "this range is out of order", next_step));
                }
                written.extend(sets::code_points(first, last));
                continue;
            }
            // Beside a set, as in `[\w-.]`, the hyphen is itself.
            for member in members {
                match member {
                    Member::CodePoint(code) => written.extend(sets::code_points(code, code)),
                    Member::Set(set) => named.extend(set.iter()),
                }
            }
        }
        let mut set = self.cased(ClassUnicode::new(written));
        set.union(&ClassUnicode::new(named));
        Ok(Node::set(sets::negated_if(negated, set)))
    }

    fn cased(&self, set: ClassUnicode) -> ClassUnicode {
        if self.modifiers.ignore_case { sets::folded(set) } else { set }
    }

    fn member(&mut self, in_class: bool) -> Result<Member> {
        let start = self.at;
        let is_escape = self.eat(r"\");
        let Some(c) = self.next() else {
            return Err(self.invalid(
                start,
                "the pattern ends in a backslash",
                r"Write `\\` for the character",
            ));
        };
        let named = |ranges| Ok(Member::Set(sets::negated_if(c.is_ascii_uppercase(), sets::of(ranges))));
        Ok(Member::CodePoint(match c {
            _ if !is_escape => c.into(),
            'd' | 'D' => return named(sets::DIGIT),
            's' | 'S' => return named(sets::SPACE),
            'w' | 'W' => return named(sets::WORD),
            'p' | 'P' if self.eat("{") => return self.property(start, c == 'P').map(Member::Set),
            'b' => 0x08,
            't' => 0x09,
            'n' => 0x0a,
            'v' => 0x0b,
            'f' => 0x0c,
            'r' => 0x0d,
            'c' => self.control_escape(in_class),
            '0'..='7' => self.octal_escape(c),
            'x' => self.hex(2).unwrap_or(c.into()),
            'u' => match self.unicode_escape() {
                Some(0x11_0000..) => {
                    return Err(self.invalid(start, "no character has this number", "Write at most 10FFFF"));
                }
                code => code.unwrap_or(c.into()),
            },
            'k' if self.has_named_groups() => {
                return Err(self.invalid(
                    start,
                    "a class cannot hold a backreference",
                    "Write `k` for the letter",
                ));
            }
            _ => c.into(),
        }))
    }

    fn property(&mut self, start: usize, negated: bool) -> Result<ClassUnicode> {
        let name = self.eat_while(|c| c != '}');
        let Some(set) = sets::property(name).filter(|_| self.eat("}")) else {
            let next_step = r"Write one such as `\p{L}` or `\p{Script=Greek}`";
            return Err(self.invalid(start, "this is not a known Unicode property", next_step));
        };
        self.property_ranges += set.ranges().len();
        if self.property_ranges > MOST_PROPERTY_RANGES {
            return Err(Code::TooLarge.because(format!(
                "The pattern compiles to more than the limit of {MOST_PROPERTY_RANGES} character ranges. \
                 Use fewer \\p{{..}} classes."
            )));
        }
        Ok(self.cased(sets::negated_if(negated, set)))
    }

    fn control_escape(&mut self, in_class: bool) -> u32 {
        let names_control =
            |&c: &char| c.is_ascii_alphabetic() || in_class && (c.is_ascii_digit() || c == '_');
        if let Some(letter) = self.attempt(|parser| parser.next().filter(names_control)) {
            return u32::from(letter) % 32;
        }
        // The backslash is then itself, and the `c` is read again.
        self.at -= 1;
        '\\'.into()
    }

    fn octal_escape(&mut self, first: char) -> u32 {
        let mut code = u32::from(first) - u32::from('0');
        for _ in 0..if first <= '3' { 2 } else { 1 } {
            if let Some(digit) = self.attempt(|parser| parser.next()?.to_digit(8)) {
                code = code * 8 + digit;
            }
        }
        code
    }

    fn hex(&mut self, digits: usize) -> Option<u32> {
        self.attempt(|parser| {
            (0..digits).try_fold(0, |code, _| Some(code * 16 + parser.next()?.to_digit(16)?))
        })
    }

    /// Reads what follows `\u`.
    pub(super) fn unicode_escape(&mut self) -> Option<u32> {
        let Some(unit) = self.hex(4) else {
            return self.attempt(|parser| {
                let digits = parser.eat("{").then(|| parser.eat_while(|c| c.is_ascii_hexdigit()))?;
                (!digits.is_empty() && parser.eat("}"))
                    .then(|| u32::from_str_radix(digits, 16).unwrap_or(u32::MAX))
            });
        };
        let pair = self.attempt(|parser| {
            let low = parser.eat(r"\u").then(|| parser.hex(4))??;
            char::decode_utf16([unit as u16, low as u16]).next()?.ok().filter(|c| c.len_utf16() == 2)
        });
        Some(pair.map_or(unit, u32::from))
    }
}
