//! `search_and_replace` on one text.

use std::ops::Range;
use std::time::Duration;

use super::arguments::Arguments;
use super::case::Recasing;
use super::clue::Clue;
use super::miss::quoted;
use super::pattern::{Flags, Pattern, Replacement, escapes};
use super::range::LineRange;
use super::styles::Rename;
use super::{Edited, Source, miss, within_limit};
use crate::control::Control;
use crate::failure::{Code, Failure, Result};
use crate::limits;
use crate::text::endings::{LfView, to_lf};
use crate::text::{Edits, lines};

/// A hint tries the pattern in ways that the caller did not ask for, and one of those may be slow.
const HINT_TIME: Duration = Duration::from_secs(1);
/// A longer text is copied only once the memory for that is known to be there.
const LARGE_BYTES: usize = 1 << 20;
const MULTILINE_HINT: &str =
    "`multiline` would have matched more: without it, ^ and $ are only the ends of the file or range.";
const RESTYLING_HINT: &str = "Each match keeps its style: drop `case_styles` to change that.";

pub struct Search {
    pub globs: Vec<String>,
    search: String,
    replace: String,
    flags: Flags,
    preserve_case: bool,
    rename: Option<Rename>,
    pattern: Pattern,
    /// The pattern as `multiline` would read it, where that differs.
    by_line: Option<Pattern>,
    replacement: Replacement,
    template_notes: Vec<String>,
    range: Option<LineRange>,
}

impl Search {
    pub(super) fn new(arguments: &mut Arguments) -> Result<Self> {
        let [search, replace] =
            ["search", "replace"].map(|name| to_lf(&arguments.take_text(name)).into_owned());
        if search.is_empty() {
            return Err(Code::InvalidParameter
                .because("`search` is empty. Give the text to find.")
                .or_to_person("There is nothing to search for. Give the text to find."));
        }
        let preserve_case = arguments.flag("preserve_case");
        let range = LineRange::new(arguments)?;
        let flags = Flags {
            regex: arguments.flag("use_regex"),
            ignore_case: preserve_case || arguments.flag("ignore_case"),
            multiline: arguments.flag("multiline"),
            whole_word: arguments.flag("whole_word"),
            whole_file: range.is_none(),
        };
        let rename =
            arguments.flag("case_styles").then(|| Rename::new(&search, &replace, flags)).transpose()?;
        let pattern = pattern(&search, rename.as_ref(), flags)?;
        let by_line = (!flags.multiline && pattern.has_anchors())
            .then(|| Pattern::new(&search, Flags { multiline: true, ..flags }));
        Ok(Self {
            globs: arguments.texts("glob"),
            replacement: match &rename {
                Some(rename) => rename.replacement(),
                None => replacement(&replace, &search, &pattern, flags, preserve_case),
            },
            template_notes: if flags.regex {
                escapes::notes_on_template(&replace, &pattern)
            } else {
                Vec::new()
            },
            search,
            replace,
            flags,
            preserve_case,
            rename,
            pattern,
            by_line: by_line.transpose()?,
            range,
        })
    }

    /// Reads a regex's replacement as a person means it, with escapes.
    pub(super) fn read_as_typed(&mut self) -> Result<()> {
        if self.flags.regex {
            let template = escapes::typed_template(&self.replace, &self.pattern)?;
            self.replacement =
                replacement(&template, &self.search, &self.pattern, self.flags, self.preserve_case);
            self.template_notes = Vec::from_iter(escapes::note_on_typed(&self.replace, &self.pattern));
        }
        Ok(())
    }

    /// `search` and `replace`.
    pub fn texts(&self) -> (&str, &str) {
        (&self.search, &self.replace)
    }

    pub fn clue(&self) -> Clue {
        match &self.rename {
            Some(rename) => Clue::of_text(&rename.stem(), true),
            None => Clue::of_search(&self.search, self.flags),
        }
    }

    pub fn has_range(&self) -> bool {
        self.range.is_some()
    }

    /// As one of many files, where finding nothing is no failure.
    pub fn scan(&self, source: Source, control: &Control) -> Result<Edited> {
        let real = source.existing_text()?;
        if real.len() > LARGE_BYTES && real.contains("\r\n") {
            limits::check_memory(&format!("Searching {}", source.name), real.len())?;
        }
        let view = LfView::new(real);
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
        let mut notes = Vec::from_iter(more_by_line.then(|| MULTILINE_HINT.to_string()));
        if !edits.is_empty() {
            notes.extend_from_slice(&self.template_notes);
        }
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
        if self.flags.regex || self.rename.is_some() {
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
        let (code, what, advice, to_person) = match matches {
            0 => (
                Code::NoMatch,
                "`search` matches nothing",
                "Read the text and correct `search`.",
                format!("No match for {} in {place}.", quoted(&self.search)),
            ),
            _ => (
                Code::NoChange,
                "`replace` gives each match the text that it already has",
                "Correct `replace`.",
                format!(
                    "Nothing to change: {} is replaced by the same text in {place}.",
                    quoted(&self.search)
                ),
            ),
        };
        let is_restyling = matches > 0 && self.rename.is_some() && self.search != self.replace;
        let hints = hints.iter().map(String::as_str).chain(is_restyling.then_some(RESTYLING_HINT));
        let hints = hints.collect::<Vec<_>>().join(" ");
        code.because(format!("{what} in {place}. {}", if hints.is_empty() { advice } else { &hints }))
            .or_to_person(format!("{to_person} {hints}").trim_end())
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
        if self.flags.regex && ["\\r\\n", "\\r$"].iter().any(|end| self.search.contains(end)) {
            return Some("A pattern sees CRLF as one \\n: drop the \\r.");
        }
        if self.flags.regex && self.search.contains("[[:") {
            return Some("Classes such as [[:digit:]] are not known: write \\d, \\s or [a-z].");
        }
        let scope = &text[self.scope(name, text).ok()?];
        let flags = self.flags;
        let other_mode = if flags.regex {
            "It matches as plain text: drop `use_regex`, or escape it."
        } else {
            "It matches as a regular expression: set `use_regex` if it is one."
        };
        if self.rename.is_some() && !flags.whole_word && scope.contains(&self.search) {
            return Some(
                "It matches only inside longer words, or in the new name: drop `case_styles` to take those.",
            );
        }
        let has_syntax = self.rename.is_none()
            && self.search.contains(|c| "\\[(.*+?^$|{".contains(c))
            && !self.search.contains('\n');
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
                && pattern(&self.search, self.rename.as_ref(), *flags)
                    .is_ok_and(|pattern| !matches(&pattern, "") && matches(&pattern, scope))
        })
        .map(|(_, _, hint)| hint)
    }
}

fn pattern(search: &str, rename: Option<&Rename>, flags: Flags) -> Result<Pattern> {
    rename.map_or_else(|| Pattern::new(search, flags), |rename| Ok(rename.pattern(flags)))
}

fn replacement(
    template: &str,
    search: &str,
    pattern: &Pattern,
    flags: Flags,
    preserve_case: bool,
) -> Replacement {
    let replacement =
        if flags.regex { Replacement::template(template, pattern) } else { Replacement::literal(template) };
    if !preserve_case {
        return replacement;
    }
    let recasing = Recasing::new((!flags.regex).then_some(search));
    replacement.recased(move |text, range, new| recasing.apply(&text[range], new))
}
