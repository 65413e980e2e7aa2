//! `search_and_replace` on one text.

use std::ops::Range;
use std::time::Duration;

use super::arguments::Arguments;
use super::pattern::{Flags, Pattern, Replacement};
use super::range::LineRange;
use super::{Edited, Source, miss, within_limit};
use crate::control::Control;
use crate::failure::{Code, Failure, Result};
use crate::text::endings::{LfView, to_lf};
use crate::text::{Edits, lines};

/// A hint tries the pattern in ways that the caller did not ask for, and one of those may be slow.
const HINT_TIME: Duration = Duration::from_secs(1);
const MULTILINE_HINT: &str =
    "`multiline` would have matched more: without it, ^ and $ are only the ends of the file or range.";

pub struct Search {
    pub globs: Vec<String>,
    search: String,
    replace: String,
    flags: Flags,
    pattern: Pattern,
    /// The pattern as `multiline` would read it, where that differs.
    by_line: Option<Pattern>,
    replacement: Replacement,
    range: Option<LineRange>,
}

impl Search {
    pub(super) fn new(arguments: &mut Arguments) -> Result<Self> {
        let [search, replace] =
            ["search", "replace"].map(|name| to_lf(&arguments.take_text(name)).into_owned());
        if search.is_empty() {
            return Err(Code::InvalidParameter.because("`search` is empty. Give the text to find."));
        }
        let preserve_case = arguments.flag("preserve_case");
        let flags = Flags {
            regex: arguments.flag("use_regex"),
            ignore_case: preserve_case || arguments.flag("ignore_case"),
            multiline: arguments.flag("multiline"),
            whole_word: arguments.flag("whole_word"),
        };
        let range = LineRange::new(arguments)?;
        let pattern = Pattern::new(&search, flags)?;
        let by_line = (!flags.multiline && pattern.has_anchors())
            .then(|| Pattern::new(&search, Flags { multiline: true, ..flags }));
        let mut replacement = if flags.regex {
            Replacement::template(&replace, &pattern)
        } else {
            Replacement::literal(&replace)
        };
        if preserve_case {
            // A search in lower case cannot tell `username` from `userName`, so the replacement's humps stay.
            let has_humps = !flags.regex && search.contains(char::is_uppercase);
            replacement = replacement.recased(if has_humps { recase } else { recase_keeping_humps });
        }
        Ok(Self {
            globs: arguments.texts("glob"),
            search,
            replace,
            flags,
            pattern,
            by_line: by_line.transpose()?,
            replacement,
            range,
        })
    }

    pub fn has_range(&self) -> bool {
        self.range.is_some()
    }

    /// As one of many files, where finding nothing is no failure.
    pub fn scan(&self, source: Source, control: &Control) -> Result<Edited> {
        let view = LfView::new(source.existing_text()?);
        let scope = self.scope(source.name, view.text())?;
        let text = &view.text()[scope.clone()];
        let replaced = self.pattern.replace_all(text, &self.replacement, control)?;
        let mut edits = replaced.edits;
        if scope.start > 0 {
            let in_scope = std::mem::take(&mut edits);
            edits.append(&in_scope, scope.start);
        }
        let more_by_line =
            self.by_line.as_ref().and_then(|pattern| pattern.count(text, &control.within(HINT_TIME)).ok())
                > Some(replaced.matches);
        let notes = more_by_line.then(|| MULTILINE_HINT.to_string()).into_iter().collect();
        let edits = if edits.is_empty() { Edits::default() } else { view.restore(edits) };
        within_limit(source, Edited { edits, replacements: replaced.matches, notes })
    }

    pub(super) fn run(&self, source: Source, control: &Control) -> Result<Edited> {
        let edited = self.scan(source, control)?;
        if !edited.edits.is_empty() {
            return Ok(edited);
        }
        if edited.replacements > 0 || !edited.notes.is_empty() {
            return Err(self.nothing_to_do(source.name, edited.replacements, &edited.notes));
        }
        let text = to_lf(source.existing_text()?);
        if let Some(hint) = self.looser_reading(source.name, &text, &control.within(HINT_TIME)) {
            return Err(self.nothing_to_do(source.name, 0, &[hint.into()]));
        }
        if self.flags.regex {
            return Err(self.nothing_to_do(source.name, 0, &[]));
        }
        Err(miss::explain(&miss::Miss {
            name: source.name,
            text: &text,
            parameter: "search",
            wanted: &self.search,
            new: &self.replace,
        }))
    }

    /// The failure for a search of `place` that found `matches` and changed nothing.
    pub fn nothing_to_do(&self, place: &str, matches: usize, hints: &[String]) -> Failure {
        let (code, what, advice) = match matches {
            0 => (Code::NoMatch, "`search` matches nothing", "Read the text and correct `search`."),
            _ => (
                Code::NoChange,
                "`replace` gives each match the text that it already has",
                "Correct `replace`.",
            ),
        };
        let advice = if hints.is_empty() { advice.into() } else { hints.join(" ") };
        code.because(format!("{what} in {place}. {advice}"))
    }

    fn scope(&self, name: &str, text: &str) -> Result<Range<usize>> {
        let Some(range) = self.range else { return Ok(0..text.len()) };
        let bytes = range.bytes(name, text)?;
        Ok(bytes.start..bytes.start + lines::content(&text[bytes]).len())
    }

    /// Names the one parameter that stands between the search and a match.
    fn looser_reading(&self, name: &str, text: &str, control: &Control) -> Option<&'static str> {
        let matches =
            |pattern: &Pattern, text: &str| pattern.count(text, control).is_ok_and(|count| count > 0);
        if self.has_range() && matches(&self.pattern, text) {
            return Some("It matches outside the line range: check `start_line` and `end_line`.");
        }
        if self.flags.regex && self.search.contains("\\r\\n") {
            return Some("A pattern sees CRLF as one \\n: drop the \\r.");
        }
        let scope = &text[self.scope(name, text).ok()?];
        let flags = self.flags;
        let other_mode = if flags.regex {
            "It matches as plain text: drop `use_regex`, or escape it."
        } else {
            "It matches as a regular expression: set `use_regex` if it is one."
        };
        let has_syntax = self.search.contains(|c| "\\[(.*+?^$|{".contains(c)) && !self.search.contains('\n');
        [
            (
                flags.whole_word,
                Flags { whole_word: false, ..flags },
                "It matches only inside longer words: drop `whole_word` to take those.",
            ),
            (
                !flags.ignore_case,
                Flags { ignore_case: true, ..flags },
                "It matches in another letter case: set `ignore_case`, or correct it.",
            ),
            (has_syntax, Flags { regex: !flags.regex, multiline: true, ..flags }, other_mode),
        ]
        .into_iter()
        .find(|(worth_trying, flags, _)| {
            *worth_trying
                && Pattern::new(&self.search, *flags)
                    .is_ok_and(|pattern| !matches(&pattern, "") && matches(&pattern, scope))
        })
        .map(|(_, _, hint)| hint)
    }
}

/// `new` in the letter case of `matched`.
fn recase(matched: &str, new: &str) -> String {
    if matched.contains(char::is_lowercase) && !matched.contains(char::is_uppercase) {
        return new.to_lowercase();
    }
    recase_keeping_humps(matched, new)
}

fn recase_keeping_humps(matched: &str, new: &str) -> String {
    let is_cased = |c: char| c.is_lowercase() || c.is_uppercase();
    let mut letters = matched.chars().filter(|c| is_cased(*c));
    let Some(first) = letters.next() else { return new.into() };
    if letters.next().is_some() && !matched.contains(char::is_lowercase) {
        return new.to_uppercase();
    }
    let new = if new.contains(char::is_lowercase) { new.into() } else { new.to_lowercase() };
    let Some((at, initial)) = new.char_indices().find(|(_, c)| is_cased(*c)) else { return new };
    let recased = if first.is_uppercase() {
        initial.to_uppercase().to_string()
    } else {
        initial.to_lowercase().to_string()
    };
    [&new[..at], &recased, &new[at + initial.len_utf8()..]].concat()
}
