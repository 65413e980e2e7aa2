//! `write_to_file`: a whole text, applied as the lines that differ.

mod truncation;

use super::arguments::Arguments;
use super::language::Language;
use super::{Edited, Source, cleanup, conversion_notes, omission};
use crate::failure::{Code, Failure, Result};
use crate::limits;
use crate::text::endings::{self, Endings, LfView};
use crate::text::words::counted;
use crate::text::{BOM, diff, lines};

pub struct Write {
    content: String,
    line_count: Option<usize>,
    pub(super) raw: bool,
}

impl Write {
    pub(super) fn new(arguments: &mut Arguments) -> Self {
        Self {
            content: arguments.take_text("content"),
            line_count: arguments.number("line_count"),
            raw: arguments.flag("raw"),
        }
    }

    pub(super) fn converts(&self, source: Source) -> bool {
        let keeps_endings = matches!(
            (Endings::of(source.text.unwrap_or_default()), Endings::of(&self.content)),
            (_, Endings::None) | (Endings::None | Endings::Lf, Endings::Lf) | (Endings::Crlf, Endings::Crlf)
        );
        self.raw && (!keeps_endings || source.has_bom != self.content.starts_with(BOM))
    }

    pub(super) fn drops_bom(&self) -> bool {
        self.raw && !self.content.starts_with(BOM)
    }

    pub(super) fn run(&self, source: Source) -> Result<Edited> {
        if self.content.len() > limits::FILE_BYTES {
            return Err(limits::file_too_large("`content`"));
        }
        let language = Language::of(source.name);
        let view = LfView::new(source.text.unwrap_or_default());
        self.check_complete(source, &language, view.text())?;
        if self.raw {
            return self.as_sent(source);
        }
        let mut content = source.new_text(source.without_bom(&self.content));
        let notes = cleanup::clean(&language, view.text(), &mut content);
        let edits = diff::between(view.text(), &content);
        if source.text.is_some() && edits.is_empty() {
            return Err(self.no_change(source, !notes.is_empty()));
        }
        if let Some(placeholder) = omission::find(&language, view.text(), &edits) {
            return Err(
                placeholder.refusal(source.name, &format!("Send the whole file{}.", or_replace(source)))
            );
        }
        Ok(Edited { edits: view.restore(edits), replacements: 0, notes })
    }

    fn check_complete(&self, source: Source, language: &Language, old: &str) -> Result<()> {
        let or_replace = or_replace(source);
        let stated = self.line_count.ok_or_else(|| {
            Code::MissingParameter
                .because(format!(
                    "write_to_file needs `line_count`, and a call without it may have been cut off. Send the whole content with its number of lines{or_replace}."
                ))
                .or_to_person("`line_count` is missing. Give the text's number of lines.")
        })?;
        let has = lines::count(&self.content);
        let sign = if truncation::is_far_short(has, stated) {
            ""
        } else if has < stated && truncation::stops_inside_line(language, old, &endings::to_lf(&self.content))
        {
            " and stops inside a line,"
        } else if has < stated
            && truncation::stops_before_old_end(old, &endings::to_lf(&self.content), stated - has)
        {
            " and lacks the end of the file,"
        } else {
            return Ok(());
        };
        let has = counted(has, "line");
        Err(Code::Truncated
            .because(format!(
                "`content` has {has}{sign} but `line_count` says {stated}, so it looks cut off. Send all of it with the right count{or_replace}."
            ))
            .or_to_person(format!("The text looks cut off: it has {has}, not {stated}. Complete it, or correct `line_count`.")))
    }

    fn as_sent(&self, source: Source) -> Result<Edited> {
        let (old, content) = (source.text.unwrap_or_default(), source.without_bom(&self.content));
        let edits = diff::between(old, content);
        if source.text.is_some() && edits.is_empty() {
            return Err(self.no_change(source, false));
        }
        let notes = conversion_notes(old, &edits);
        Ok(Edited { edits, replacements: 0, notes })
    }

    /// Says what still differs, where the content as sent is not the file's.
    fn no_change(&self, source: Source, was_cleaned: bool) -> Failure {
        let name = source.name;
        let (difference, effect) = if was_cleaned {
            ("a code fence, line numbers or entities, which are removed", "keep them")
        } else if source.text != Some(source.without_bom(&self.content)) {
            ("line endings, and the file keeps its own", "write them as sent")
        } else if source.has_bom && !self.content.starts_with(BOM) {
            ("the BOM, which the file keeps", "remove a BOM, unless the file is UTF-16")
        } else {
            return Code::NoChange
                .because(format!("{name} already has this content. There is nothing to do."))
                .or_to_person(format!("Nothing to change: {name} already has this text."));
        };
        Code::NoChange
            .because(format!("`content` differs from {name} only in {difference}. Set `raw` to {effect}."))
            .or_to_person(format!(
                "Nothing changes without `raw`: the text differs from {name} only in {difference}."
            ))
    }
}

fn or_replace(source: Source) -> &'static str {
    if source.text.is_some() { ", or use `replace` to change part of the file" } else { "" }
}
