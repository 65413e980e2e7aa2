//! The line numbers that agents' read tools print, written back with the text.

use super::{is_read_back, is_script};
use crate::text::lines;
use crate::tools::language::Language;

/// `content` without a number before each line, where the numbers cannot be meant.
pub fn removed(language: &Language, old: &str, content: &str) -> Option<String> {
    // No tool counts lines from 0.
    let first = numbered(content).filter(|first| first.number > 0 && lines::are_several(content))?;
    if old.lines().filter(|line| !line.trim().is_empty()).take(2).any(|line| numbered(line).is_some()) {
        return None;
    }
    let texts: Vec<&str> = (lines::split(content).enumerate())
        .map(|(index, line)| {
            let line = numbered(line).filter(|line| line.number.checked_sub(first.number) == Some(index))?;
            Some(line.text)
        })
        .collect::<Option<_>>()?;
    // A space after a bar is indentation, unless every line has one.
    let is_padded = matches!(first.separator, '|' | '│')
        && texts.iter().all(|text| text.starts_with(' ') || lines::content(text).is_empty());
    let bare: String =
        texts.iter().map(|text| text.strip_prefix(' ').filter(|_| is_padded).unwrap_or(text)).collect();
    // Some configuration files are tables.
    let may_be_table =
        language.is_one_of("cfg conf ini properties") && may_be_column(language, content, &first, &bare);
    let is_stray = (language.has_grammar() && !may_be_table)
        || is_script(language, &bare)
        || (first.number == 1
            && !may_be_column(language, content, &first, &bare)
            && is_read_back(old, &bare));
    is_stray.then_some(bare)
}

/// `text` without the number that starts each of its lines.
pub fn without_line_numbers(text: &str) -> Option<String> {
    let bare = |line| {
        let Numbered { text, is_spaced, .. } = numbered(line)?;
        Some(text.strip_prefix(' ').filter(|_| is_spaced).unwrap_or(text))
    };
    lines::split(text).map(bare).collect()
}

/// Whether the numbers may be a column that is being added to a table.
fn may_be_column(language: &Language, content: &str, first: &Numbered, bare: &str) -> bool {
    if first.separator != '→' && language.is_one_of("csv dat psv tab tbl tsv") {
        let own = if language.suffix == "csv" { ',' } else { '\t' };
        // Only rows that have the file's own separator show that the other one is a read tool's.
        return !language.is_one_of("csv tsv") || first.separator == own || !bare.contains(own);
    }
    // Nobody numbers the blank rows of a list.
    if first.separator == '→' || bare.lines().any(|line| line.trim().is_empty()) {
        return false;
    }
    // In prose a number and a tab make a list, but a number and a bar make nothing.
    let is_laid_out =
        content.starts_with(' ') || first.is_spaced || (language.is_prose() && first.separator != '\t');
    !is_laid_out || bare.lines().all(|line| line.contains(first.separator))
}

struct Numbered<'a> {
    number: usize,
    separator: char,
    /// A space stands before the separator.
    is_spaced: bool,
    text: &'a str,
}

fn numbered(line: &str) -> Option<Numbered<'_>> {
    let line = line.trim_start_matches(' ');
    let rest = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let number = line[..line.len() - rest.len()].parse().ok()?;
    let mut after = rest.trim_start_matches(' ').chars();
    let (separator, is_spaced) = (after.next()?, rest.starts_with(' '));
    (matches!(separator, '|' | '│') || (matches!(separator, '→' | '\t') && !is_spaced)).then_some(Numbered {
        number,
        separator,
        is_spaced,
        text: after.as_str(),
    })
}
