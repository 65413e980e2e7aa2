//! Says why exact text was not found, and quotes the nearest real lines, so that one retry succeeds.

use std::collections::{BTreeMap, HashSet};
use std::fmt::Write;
use std::ops::Range;

use memchr::memmem;
use unicode_normalization::UnicodeNormalization;

use crate::failure::{Code, Failure};
use crate::text::lines;
use crate::text::words::{is_whole, is_word_char, shortened};

/// Of whole lines, and of words again.
const MOST_CLUES: usize = 10;
const MOST_HITS_A_CLUE: usize = 10_000;
const MOST_CANDIDATES: usize = 12;
const MOST_QUOTED_LINES: usize = 40;
const MOST_QUOTED_CHARS: usize = 400;

pub struct Miss<'a> {
    pub name: &'a str,
    /// LF text.
    pub text: &'a str,
    pub parameter: &'a str,
    pub wanted: &'a str,
    pub new: &'a str,
}

type Fold = fn(&str) -> String;

/// Each fold hides one kind of difference; the first that makes the texts agree is the cause.
const CAUSES: [(Fold, &str); 9] = [
    (|text| per_line(text, str::trim_end), "Trailing blanks differ."),
    (|text| per_line(text, str::trim_start), "The indentation differs."),
    (|text| text.replace('\r', "\n"), "The file ends its lines with a lone CR."),
    (|text| text.split_whitespace().collect(), "The whitespace differs."),
    (
        |text| text.chars().map(plain_punctuation).collect(),
        "Typographic (curly) quotes or dashes stand against straight ones.",
    ),
    (
        |text| text.nfc().collect(),
        "Unicode normalisation differs: an accent is composed on one side and combining on the other.",
    ),
    (|text| text.replace(is_invisible, ""), "An invisible character differs, such as a zero-width space."),
    (str::to_lowercase, "The letter case differs."),
    (
        |text| {
            text.nfc().map(plain_punctuation).filter(|c| !c.is_whitespace() && !is_invisible(*c)).collect()
        },
        "Whitespace differs, and typographic quotes or Unicode normalisation too.",
    ),
];

pub fn explain(miss: &Miss) -> Failure {
    let (cause, place) = diagnose(miss).unzip();
    let mut message = format!("`{}` was not found in {}.", miss.parameter, miss.name);
    if let Some(cause) = cause.flatten() {
        let _ = write!(message, " {cause}");
    }
    let _ = match place {
        Some(place) => {
            write!(message, " Copy the text exactly from the nearest lines:\n{}", quote(miss.text, place))
        }
        None => write!(message, " Nothing like it is there: read the file again."),
    };
    Code::NoMatch.because(message)
}

fn diagnose(miss: &Miss) -> Option<(Option<&'static str>, Range<usize>)> {
    let Miss { text, wanted, new, .. } = *miss;
    let place_of = |part: &str| memmem::find(text.as_bytes(), part.as_bytes()).map(|at| at..at + part.len());
    if let Some(place) = unescapings(wanted).find_map(|plain| place_of(&plain)) {
        return Some((
            Some("It is over-escaped: send quotes, backslashes and line breaks as they are."),
            place,
        ));
    }
    let candidates = candidates(text, wanted);
    for (fold, cause) in CAUSES {
        let folded = fold(wanted);
        let fits = |place: &&Range<usize>| {
            !folded.trim().is_empty() && fold(&text[(*place).clone()]).contains(&folded)
        };
        if let Some(place) = candidates.iter().find(fits) {
            return Some((Some(refined(cause, wanted, &text[place.clone()])), place.clone()));
        }
    }
    let already = new
        .contains(is_word_char)
        .then(|| place_of(new))
        .flatten()
        .filter(|place| is_whole(text, place.clone()));
    if let Some(place) = already.filter(|_| !wanted.contains(new) || lines::are_several(new)) {
        return Some((Some("The new text is already there, so this edit may have been made."), place));
    }
    let likeness = |place: &Range<usize>| {
        strsim::sorensen_dice(&shortened(wanted, 2000), &shortened(&text[place.clone()], 2000))
    };
    let nearest = candidates.into_iter().rev().max_by(|a, b| likeness(a).total_cmp(&likeness(b)))?;
    Some((None, nearest))
}

/// Names the character behind a difference in whitespace.
fn refined(cause: &'static str, wanted: &str, found: &str) -> &'static str {
    let differs_in = |test: fn(char) -> bool| wanted.contains(test) != found.contains(test);
    if cause != CAUSES[1].1 && cause != CAUSES[3].1 {
        cause
    } else if differs_in(|c| c.is_whitespace() && !c.is_ascii()) {
        "A no-break or other Unicode space stands against a plain one."
    } else if !differs_in(|c| c == '\t') {
        cause
    } else if found.contains('\t') {
        "The indentation or spacing differs: the file has tabs where this has spaces."
    } else {
        "The indentation or spacing differs: the file has spaces where this has tabs."
    }
}

fn per_line(text: &str, trim: fn(&str) -> &str) -> String {
    text.split('\n').map(trim).collect::<Vec<_>>().join("\n")
}

fn plain_punctuation(c: char) -> char {
    match c {
        '‘' | '’' | '‚' | '′' => '\'',
        '“' | '”' | '„' | '″' => '"',
        '‐'..='―' | '−' => '-',
        _ => c,
    }
}

fn is_invisible(c: char) -> bool {
    matches!(c, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{fe0f}' | '\u{feff}')
}

/// `wanted` with one, then two, levels of backslash escapes undone, and with HTML entities undone.
fn unescapings(wanted: &str) -> impl Iterator<Item = String> {
    let once = |text: &str| {
        let mut chars = text.chars();
        let plain = std::iter::from_fn(|| match chars.next()? {
            '\\' => chars.next().map(|c| match c {
                'n' => '\n',
                't' => '\t',
                other => other,
            }),
            other => Some(other),
        });
        plain.collect::<String>()
    };
    let entities = [("&lt;", "<"), ("&gt;", ">"), ("&quot;", "\""), ("&#39;", "'"), ("&amp;", "&")];
    let plain_html =
        entities.iter().fold(wanted.to_string(), |text, (entity, plain)| text.replace(entity, plain));
    [once(wanted), once(&once(wanted)), plain_html]
        .into_iter()
        .filter(move |plain| plain != wanted && !plain.is_empty())
}

/// The longest distinct lines of `wanted`, and its longest runs of one sort of character, each with
/// the index of its line.
fn clues(wanted: &str) -> Vec<(usize, &str)> {
    let sort = |byte: &u8| (byte.is_ascii(), byte.is_ascii_alphanumeric(), byte.is_ascii_whitespace());
    let lines = || wanted.lines().take(200).map(str::trim).enumerate();
    let runs = lines().flat_map(|(index, line)| {
        let runs = line.as_bytes().chunk_by(move |a, b| sort(a) == sort(b)).take(200);
        runs.filter_map(move |run| Some((index, str::from_utf8(run).ok()?)))
    });
    let mut seen = HashSet::new();
    let longest = [lines().collect(), runs.collect()].map(|mut clues: Vec<(usize, &str)>| {
        clues.retain(|(_, clue)| !clue.trim().is_empty() && seen.insert(*clue));
        clues.sort_by_key(|(_, clue)| std::cmp::Reverse(clue.len()));
        clues.truncate(MOST_CLUES);
        clues
    });
    longest.concat()
}

/// The likeliest places, best first. Each hit of a clue votes for the line where `wanted` would
/// then start, and a rare clue weighs more, so the text is read a fixed number of times.
fn candidates(text: &str, wanted: &str) -> Vec<Range<usize>> {
    let mut hits = Vec::new();
    for (clue_index, (line_index, clue)) in clues(wanted).into_iter().enumerate() {
        let places: Vec<usize> = memmem::find_iter(text.as_bytes(), clue).take(MOST_HITS_A_CLUE).collect();
        // A clue that was not followed to the end would favour the start of the text.
        let weight = if places.len() == MOST_HITS_A_CLUE { 1e-6 } else { 1.0 / (places.len() as f64).sqrt() };
        hits.extend(places.into_iter().map(|at| (at, line_index, clue_index, weight)));
    }
    hits.sort_by_key(|(at, ..)| *at);

    #[derive(Default)]
    struct Tally {
        weight: f64,
        clues: u32,
        /// The rarest clue's weight, offset and line index.
        anchor: (f64, usize, usize),
    }
    let mut numbering = lines::Numbering::new(text);
    let mut tallies: BTreeMap<usize, Tally> = BTreeMap::new();
    for (at, line_index, clue_index, weight) in hits {
        let tally = tallies.entry(numbering.line_at(at).saturating_sub(line_index)).or_default();
        if tally.clues & (1 << clue_index) == 0 {
            tally.clues |= 1 << clue_index;
            tally.weight += weight;
            if weight > tally.anchor.0 {
                tally.anchor = (weight, at, line_index);
            }
        }
    }
    let mut tallies: Vec<Tally> = tallies.into_values().collect();
    tallies.sort_by(|a, b| b.weight.total_cmp(&a.weight));

    let (line_count, reach) = (lines::count(wanted), 4 * wanted.len() + 200);
    let window = |&(_, at, line_index): &(f64, usize, usize), margin: usize| {
        let start = (0..line_index + margin)
            .fold(lines::start(text, at), |start, _| lines::start(text, start.saturating_sub(1)));
        let end = at + lines::offset_of(&text[at..], line_count - line_index + margin);
        start.max(text.floor_char_boundary(at.saturating_sub(reach)))
            ..end.min(text.ceil_char_boundary(at + reach))
    };
    // With a margin, a place still fits when blank lines were left out.
    let anchors = || tallies.iter().take(MOST_CANDIDATES).map(|tally| &tally.anchor);
    anchors()
        .map(|anchor| window(anchor, 0))
        .chain(anchors().take(3).map(|anchor| window(anchor, 3)))
        .collect()
}

fn quote(text: &str, place: Range<usize>) -> String {
    let start = lines::start(text, place.start)
        .max(text.floor_char_boundary(place.start.saturating_sub(MOST_QUOTED_CHARS / 4)));
    let end = lines::next_start(text, place.end.saturating_sub(1).max(start));
    let first = lines::Numbering::new(text).line_at(start);
    let quoted = text[start..end].split_terminator('\n').take(MOST_QUOTED_LINES).enumerate();
    let quoted: Vec<String> = quoted
        .map(|(index, line)| format!("{} | {}", first + index, shortened(line, MOST_QUOTED_CHARS)))
        .collect();
    quoted.join("\n")
}
