//! `replace`: exact and literal. It never guesses.

use std::path::Path;

use memchr::memmem::Finder;

use super::arguments::Arguments;
use super::language::Language;
use super::miss::{self, quoted};
use super::{Edited, Source, conversion_notes, omission};
use crate::failure::{Code, Failure, Result};
use crate::limits;
use crate::text::endings::{LfView, to_lf};
use crate::text::words::{counted, listed};
use crate::text::{BOM, Edit, lines};

const MOST_LINES_LISTED: usize = 20;

pub struct Replace {
    old: String,
    new: String,
    expected: usize,
    pub(super) raw: bool,
}

impl Replace {
    pub(super) fn new(arguments: &mut Arguments) -> Result<Self> {
        let path = arguments.text("file_path").unwrap_or_default();
        if !Path::new(path).is_absolute() {
            return Err(Code::InvalidParameter
                .because(format!(
                    "`file_path` must be absolute, and {path:?} is not. Put the workspace root before it."
                ))
                .or_to_person(format!("The path must be absolute, and {path:?} is not.")));
        }
        Ok(Self {
            old: arguments.take_text("old_string"),
            new: arguments.take_text("new_string"),
            expected: arguments.number("expected_replacements").unwrap_or(1),
            raw: arguments.flag("raw"),
        })
    }

    /// A caller who sends no CRLF may not know that the file has them, and `raw` must not mix them by chance.
    pub(super) fn sets_endings(&self) -> bool {
        self.raw && (self.old.contains("\r\n") || self.new.contains("\r\n") || self.old == self.new)
    }

    pub(super) fn sets_bom(&self) -> bool {
        self.raw && self.old.starts_with(BOM) != self.new.starts_with(BOM)
    }

    pub(super) fn drops_bom(&self) -> bool {
        self.sets_bom() && self.old.starts_with(BOM)
    }

    pub(super) fn run(&self, source: Source) -> Result<Edited> {
        let old = source.without_bom(&self.old);
        let new = if old.len() < self.old.len() { source.without_bom(&self.new) } else { &self.new };
        if old.is_empty() {
            return Err(Code::InvalidParameter
                .because(
                    "`old_string` is empty. Give the text to replace, or create the file with write_to_file.",
                )
                .or_to_person("The text to replace is empty."));
        }
        let view = LfView::new(source.existing_text()?);
        let as_sent = self.sets_endings().then_some(new);
        let (text, old, new) = (view.text(), to_lf(old), source.new_text(new));
        if old == new && as_sent.is_none() {
            return Err(self.no_change());
        }
        let finder = Finder::new(old.as_bytes());
        let mut places = finder.find_iter(text.as_bytes());
        let Some(first) = places.next() else {
            return Err(miss::explain(&miss::Miss {
                name: source.name,
                text,
                parameter: "old_string",
                wanted: &old,
                new: &new,
            }));
        };
        let found = 1 + places.count();
        // After the first place, so that the usual single match reads the text once.
        let all = || finder.find_iter(&text.as_bytes()[first..]).take(found).map(|at| first + at);
        if found != self.expected {
            return Err(self.wrong_count(source.name, text, all(), found));
        }
        let overlap_end = text.len().min(first + 2 * old.len() - 1);
        if let (1, Some(after)) = (found, finder.find(&text.as_bytes()[first + 1..overlap_end])) {
            let lines = line_list(text, [first, first + 1 + after].into_iter());
            return Err(Code::CountMismatch.because(format!(
                "`old_string` fits two overlapping places in {}, at {lines}. Add lines round it until one is left.",
                source.name
            )).or_to_person(format!(
                "{} fits two overlapping places in {}, at {lines}. Include more text round it.",
                quoted(&old),
                source.name
            )));
        }
        if new.len().saturating_mul(found) > limits::FILE_BYTES {
            return Err(limits::file_too_large("The result"));
        }
        if !self.raw
            && let Some(placeholder) =
                omission::in_replacement(&Language::of(source.name), text, first..first + old.len(), &new)
        {
            return Err(placeholder.refusal(
                source.name,
                "Write that text out in `new_string`, or leave it out of `old_string` too.",
            ));
        }
        let mut edits =
            view.restore(all().map(|at| Edit { range: at..at + old.len(), text: &new }).collect());
        if let Some(text) = as_sent {
            let real = source.existing_text()?;
            let changing = edits.iter().filter(|edit| real[edit.range.clone()] != *text);
            edits = changing.map(|edit| Edit { range: edit.range, text }).collect();
            if edits.is_empty() {
                return Err(Code::NoChange
                    .because(format!("{} already has `new_string` there, with the same line endings. There is nothing to do.", source.name))
                    .or_to_person(format!("Nothing to change: {} already has this text.", source.name)));
            }
        }
        let notes = if self.raw { conversion_notes(source.existing_text()?, &edits) } else { Vec::new() };
        Ok(Edited { replacements: edits.len(), edits, notes })
    }

    fn no_change(&self) -> Failure {
        if to_lf(&self.old) == to_lf(&self.new) && self.old != self.new {
            return Code::NoChange
                .because("`old_string` and `new_string` differ only in line endings, and the file keeps its own. Set `raw` to write them as sent.")
                .or_to_person("Nothing changes without `raw`: only the line endings differ.");
        }
        Code::NoChange
            .because("`old_string` and `new_string` are the same. Put the changed text in `new_string`.")
            .or_to_person("Nothing to change: the new text is the same as the old.")
    }

    fn wrong_count(
        &self,
        name: &str,
        text: &str,
        places: impl Iterator<Item = usize>,
        found: usize,
    ) -> Failure {
        let advice = if found > self.expected {
            "Add lines round `old_string` to single out a place, or set"
        } else {
            "Check `old_string`, or set"
        };
        let lines = line_list(text, places);
        Code::CountMismatch.because(format!(
            "Expected {} of `old_string` in {name} but found {found}, at {lines}. {advice} `expected_replacements` to {found}.",
            counted(self.expected, "occurrence"),
        )).or_to_person(format!(
            "{} occurs {}, not {}, in {name} ({lines}). Change the text, or set `expected_replacements` to {found}.",
            quoted(&self.old),
            counted(found, "time"),
            self.expected,
        ))
    }
}

/// `line 1` or `lines 1, 4`, with each line once.
fn line_list(text: &str, places: impl Iterator<Item = usize>) -> String {
    let (mut numbering, mut last) = (lines::Numbering::new(text), 0);
    let mut numbers =
        places.map(|at| numbering.line_at(at)).filter(|line| std::mem::replace(&mut last, *line) != *line);
    let shown: Vec<usize> = numbers.by_ref().take(MOST_LINES_LISTED).collect();
    let total = shown.len() + numbers.count();
    format!("{} {}", if total == 1 { "line" } else { "lines" }, listed(shown, total))
}
