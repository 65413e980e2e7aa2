//! `write_to_file`: a whole text, applied as the lines that differ.

use super::arguments::Arguments;
use super::{Edited, Source, cleanup, omission};
use crate::failure::{Code, Result};
use crate::limits;
use crate::text::endings::LfView;
use crate::text::words::{counted, shortened};
use crate::text::{diff, lines};

pub struct Write {
    content: String,
    line_count: Option<usize>,
    raw: bool,
}

impl Write {
    pub(super) fn new(arguments: &mut Arguments) -> Self {
        Self {
            content: arguments.take_text("content"),
            line_count: arguments.number("line_count"),
            raw: arguments.flag("raw"),
        }
    }

    pub(super) fn run(&self, source: Source) -> Result<Edited> {
        if self.content.len() > limits::FILE_BYTES {
            return Err(limits::file_too_large("`content`"));
        }
        let or_replace =
            if source.text.is_some() { ", or use `replace` to change part of the file" } else { "" };
        let has = lines::count(&self.content);
        let stated = self.line_count.ok_or_else(|| {
            Code::MissingParameter.because(format!(
                "write_to_file needs `line_count`, and a call without it may have been cut off. Send the whole content with its number of lines{or_replace}."
            ))
        })?;
        if is_far_short(has, stated) {
            return Err(Code::Truncated.because(format!(
                "`content` has {} but `line_count` says {stated}, so it looks cut off. Send all of it with the right count{or_replace}.",
                counted(has, "line")
            )));
        }
        let view = LfView::new(source.text.unwrap_or_default());
        let mut content = source.new_text(source.without_bom(&self.content));
        let notes =
            if self.raw { Vec::new() } else { cleanup::clean(source.name, view.text(), &mut content) };
        let edits = diff::between(view.text(), &content);
        if source.text.is_some() && edits.is_empty() {
            return Err(Code::NoChange
                .because(format!("{} already has this content. There is nothing to do.", source.name)));
        }
        if let Some(placeholder) = (!self.raw).then(|| omission::find(view.text(), &edits)).flatten() {
            return Err(Code::Omission.because(format!(
                "`{}` stands where text of {} would be lost. Send the whole file{or_replace}. If the line is meant, set `raw`.",
                shortened(placeholder.trim(), 100),
                source.name
            )));
        }
        Ok(Edited { edits: view.restore(edits), replacements: 0, notes })
    }
}

/// Models miscount by a few lines, and by more in a long file.
fn is_far_short(has: usize, stated: usize) -> bool {
    let slack = if has == 0 { 1 } else { (stated / 5).clamp(2, 20 + stated / 20) };
    stated.saturating_sub(has) > slack
}
