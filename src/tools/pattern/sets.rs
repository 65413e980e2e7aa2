//! Sets of characters and bytes: JavaScript's named classes and its case folding.

use std::ops::BitOr;
use std::sync::LazyLock;

use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, HirKind};

pub const LINE_TERMINATORS: [char; 4] = ['\n', '\r', '\u{2028}', '\u{2029}'];
pub const DIGIT: &[(char, char)] = &[('0', '9')];
pub const WORD: &[(char, char)] = &[('0', '9'), ('A', 'Z'), ('_', '_'), ('a', 'z')];
pub const SPACE: &[(char, char)] = &[
    ('\t', '\r'),
    (' ', ' '),
    ('\u{a0}', '\u{a0}'),
    ('\u{1680}', '\u{1680}'),
    ('\u{2000}', '\u{200a}'),
    ('\u{2028}', '\u{2029}'),
    ('\u{202f}', '\u{202f}'),
    ('\u{205f}', '\u{205f}'),
    ('\u{3000}', '\u{3000}'),
    ('\u{feff}', '\u{feff}'),
];

pub fn of(ranges: &[(char, char)]) -> ClassUnicode {
    ClassUnicode::new(ranges.iter().map(|&(first, last)| ClassUnicodeRange::new(first, last)))
}

/// The characters among code points `first..=last`. Text holds no surrogates, so they drop out.
pub fn code_points(first: u32, last: u32) -> Option<ClassUnicodeRange> {
    let first = char::from_u32(first).unwrap_or('\u{e000}');
    let last = char::from_u32(last).unwrap_or('\u{d7ff}');
    (first <= last).then(|| ClassUnicodeRange::new(first, last))
}

pub fn negated_if(negated: bool, mut set: ClassUnicode) -> ClassUnicode {
    if !negated {
        return set;
    }
    // `negate` misreads two ranges that touch across the surrogates as having a gap between them.
    if contains(&set, '\u{d7ff}') && contains(&set, '\u{e000}') {
        set.push(ClassUnicodeRange::new('\u{d7ff}', '\u{e000}'));
    }
    set.negate();
    set
}

pub fn dot(matches_line_terminators: bool) -> ClassUnicode {
    negated_if(true, if matches_line_terminators { of(&[]) } else { of(&LINE_TERMINATORS.map(|c| (c, c))) })
}

/// The set of `\p{name}`.
pub fn property(name: &str) -> Option<ClassUnicode> {
    if !name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_' || b == b'=') {
        return None;
    }
    match regex_syntax::parse(&format!(r"\p{{{name}}}")).ok()?.into_kind() {
        HirKind::Class(Class::Unicode(set)) => Some(set),
        HirKind::Literal(only) => str::from_utf8(&only.0).ok()?.parse().ok().map(|c| of(&[(c, c)])),
        _ => None,
    }
}

pub fn contains(set: &ClassUnicode, c: char) -> bool {
    let ranges = set.ranges();
    ranges.get(ranges.partition_point(|range| range.end() < c)).is_some_and(|range| range.start() <= c)
}

/// JavaScript's Canonicalize without the `u` flag: characters match under `i` when this agrees.
pub fn canonical(c: char) -> char {
    let mut upper = c.to_uppercase();
    match (upper.next(), upper.next()) {
        (Some(upper), None) if upper.is_ascii() == c.is_ascii() && upper.len_utf16() == 1 => upper,
        _ => c,
    }
}

/// `set` with every character that matches one of its own under `i`.
pub fn folded(mut set: ClassUnicode) -> ClassUnicode {
    fn pairs_up_to(last: char) -> Vec<(char, char)> {
        ('a'..=last).map(|c| (c, canonical(c))).filter(|(c, upper)| c != upper).collect()
    }
    static ASCII_PAIRS: LazyLock<Vec<(char, char)>> = LazyLock::new(|| pairs_up_to('z'));
    static ALL_PAIRS: LazyLock<Vec<(char, char)>> = LazyLock::new(|| pairs_up_to('\u{ffff}'));

    let is_caseless = |c: char| c.to_uppercase().eq([c]) && c.to_lowercase().eq([c]);
    let pairs = match set.ranges() {
        [only] if only.start() == only.end() && is_caseless(only.start()) => return set,
        _ if set.is_ascii() => &*ASCII_PAIRS,
        _ => &*ALL_PAIRS,
    };
    let single = |c| ClassUnicodeRange::new(c, c);
    let uppers = pairs.iter().filter(|pair| contains(&set, pair.0)).map(|pair| single(pair.1));
    set.union(&ClassUnicode::new(uppers));
    let others = pairs.iter().filter(|pair| contains(&set, pair.1)).map(|pair| single(pair.0));
    set.union(&ClassUnicode::new(others));
    set
}

pub fn first_byte(c: char) -> u8 {
    c.encode_utf8(&mut [0; 4]).as_bytes()[0]
}

#[derive(Clone, Copy)]
pub struct ByteSet([u64; 4]);

impl ByteSet {
    pub const NONE: Self = Self([0; 4]);
    pub const ALL: Self = Self([u64::MAX; 4]);
    const CONTINUATIONS: Self = Self([0, 0, u64::MAX, 0]);
    /// Stands for the end of the text, as UTF-8 never uses it.
    const END: u8 = 0xff;

    /// What can come next at the end of a line. U+2028 and U+2029 share their first byte.
    pub fn at_line_end() -> Self {
        LINE_TERMINATORS.map(first_byte).into_iter().chain([Self::END]).collect()
    }

    /// The first bytes of the characters in `set`.
    pub fn leading(set: &ClassUnicode) -> Self {
        let bytes: Self =
            set.iter().flat_map(|range| first_byte(range.start())..=first_byte(range.end())).collect();
        bytes.without_continuations()
    }

    /// All the bytes of the characters in `set`, and perhaps more.
    pub fn within(set: &ClassUnicode) -> Self {
        Self::leading(set) | if set.is_ascii() { Self::NONE } else { Self::CONTINUATIONS }
    }

    pub fn without_continuations(self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] & !Self::CONTINUATIONS.0[word]))
    }

    #[inline]
    pub fn contains(&self, byte: u8) -> bool {
        self.0[usize::from(byte >> 6)] >> (byte & 63) & 1 != 0
    }

    /// Whether what comes at `at`, a byte or the end of the text, is in the set.
    #[inline]
    pub fn admits(&self, text: &str, at: usize) -> bool {
        self.contains(text.as_bytes().get(at).copied().unwrap_or(Self::END))
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        self.0.iter().zip(other.0).any(|(ours, theirs)| ours & theirs != 0)
    }
}

impl BitOr for ByteSet {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] | other.0[word]))
    }
}

impl FromIterator<u8> for ByteSet {
    fn from_iter<I: IntoIterator<Item = u8>>(bytes: I) -> Self {
        let mut set = Self::NONE;
        bytes.into_iter().for_each(|byte| set.0[usize::from(byte >> 6)] |= 1 << (byte & 63));
        set
    }
}

/// A set of characters, laid out for matching.
pub struct CharSet {
    pub leading: ByteSet,
    within: ByteSet,
    /// Kept only where a character's first byte does not decide whether it is a member.
    members: Option<ClassUnicode>,
}

impl CharSet {
    pub fn new(set: ClassUnicode) -> Self {
        let holds_all_wide =
            set.ranges().last().is_some_and(|last| last.start() <= '\u{80}' && last.end() == char::MAX);
        Self {
            leading: ByteSet::leading(&set),
            within: ByteSet::within(&set),
            members: (!set.is_ascii() && !holds_all_wide).then_some(set),
        }
    }

    /// The place past the character next to `at`, if that is a member.
    #[inline]
    pub fn step(&self, text: &str, at: usize, backward: bool) -> Option<usize> {
        let &byte = text.as_bytes().get(if backward { at.wrapping_sub(1) } else { at })?;
        if !self.within.contains(byte) {
            return None;
        }
        let width = if byte.is_ascii() { 1 } else { self.wide_member(text, at, backward)?.len_utf8() };
        Some(if backward { at - width } else { at + width })
    }

    fn wide_member(&self, text: &str, at: usize, backward: bool) -> Option<char> {
        let c = if backward { text[..at].chars().next_back() } else { text[at..].chars().next() }?;
        self.members.as_ref().is_none_or(|members| contains(members, c)).then_some(c)
    }

    /// The end of the members that follow `at`, where bytes alone can tell.
    #[inline]
    pub fn run_end(&self, text: &str, at: usize) -> Option<usize> {
        let run = || text.as_bytes()[at..].iter().take_while(|&&byte| self.within.contains(byte)).count();
        self.members.is_none().then(|| at + run())
    }
}
