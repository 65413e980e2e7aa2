//! A long run of generated TOML tables, kept between two marks and replaced as a whole.

use std::ops::Range;

use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64;

use super::toml;

pub const BEGIN: &str = "# redline: begin";
pub const END: &str = "# redline: end";
const ADVICE: &str =
    "# `redline setup` rewrites this part. Put your own entries below its end, where they win.";

pub struct Block {
    /// One line, which also stands for the tables in a diff.
    pub summary: String,
    pub tables: Vec<Value>,
}

/// The lines from one mark to the other, or to the end of a text that has lost the second.
fn lines_of(text: &str) -> Option<Range<usize>> {
    let first = text.lines().position(|line| line.starts_with(BEGIN))?;
    let count = text.lines().skip(first).position(|line| line.trim_end() == END);
    Some(first..count.map_or(text.lines().count(), |count| first + count + 1))
}

fn split(text: &str, lines: &Range<usize>) -> [String; 3] {
    let all: Vec<&str> = text.split_inclusive('\n').collect();
    [&all[..lines.start], &all[lines.clone()], &all[lines.end..]].map(<[&str]>::concat)
}

/// The checksum covers only the values, so that a formatter may change the text.
fn checksum(text: &str) -> Option<String> {
    let mut value = toml::parse(text).ok()?;
    value.sort_all_objects();
    Some(format!("({:08x})", xxh3_64(value.to_string().as_bytes()) as u32))
}

pub fn is_in(text: &str) -> bool {
    lines_of(text).is_some()
}

/// `text` without its block. `None` where the user has put work of their own into that.
pub fn take_out(text: &str) -> Option<String> {
    let Some(lines) = lines_of(text) else { return Some(text.into()) };
    let [before, block, after] = split(text, &lines);
    let is_untouched = block.lines().next()?.trim_end().ends_with(&checksum(&block)?)
        && block.lines().last()?.trim_end() == END;
    is_untouched.then(|| match after.strip_prefix('\n') {
        Some(after) => before + after,
        None if after.is_empty() && before.ends_with("\n\n") => before[..before.len() - 1].into(),
        None => before + &after,
    })
}

/// Puts `block` ahead of the other tables of `list`. `None` where the list is written inline.
pub fn put_in(text: &str, list: &str, block: &Block) -> Option<String> {
    let tables: String = block.tables.iter().map(|table| toml::table_of_list(list, table)).collect();
    let checksum = checksum(&tables).expect("generated tables parse");
    let marked = format!("{BEGIN} {} {checksum}\n{ADVICE}\n{tables}{END}\n", block.summary);
    Some(match text.split_at(toml::start_of_list(text, list)?) {
        (before, "") if !before.is_empty() => {
            format!("{before}{}\n{marked}", if before.ends_with('\n') { "" } else { "\n" })
        }
        (before, after) => format!("{before}{marked}\n{after}"),
    })
}

/// `shown`, which has the lines of `text`, with the block as one line.
pub fn folded(text: &str, shown: String) -> String {
    let Some(lines) = lines_of(text) else { return shown };
    let summary = text.lines().nth(lines.start).unwrap_or_default()[BEGIN.len()..].trim();
    let [before, _, after] = split(&shown, &lines);
    format!("{before}<{} lines: {summary}>\n{after}", lines.len())
}
