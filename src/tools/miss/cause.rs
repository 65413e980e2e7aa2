//! The kinds of difference that make text which looks right fail to match.

use std::ops::Range;

use unicode_normalization::UnicodeNormalization;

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

/// The first cause that explains why `wanted` is not at one of `places`, and that place's index.
pub fn find(text: &str, wanted: &str, places: &[Range<usize>]) -> Option<(&'static str, usize)> {
    CAUSES.into_iter().find_map(|(fold, cause)| {
        let folded = Some(fold(wanted)).filter(|folded| !folded.trim().is_empty())?;
        let index = places.iter().position(|place| fold(&text[place.clone()]).contains(&folded))?;
        Some((refined(cause, wanted, &text[places[index].clone()]), index))
    })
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
pub fn unescapings(wanted: &str) -> impl Iterator<Item = String> {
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
