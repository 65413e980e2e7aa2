//! Tells content that was cut off from content whose lines were miscounted.

use crate::text::lines;
use crate::tools::language::{Language, Syntax};

/// Models miscount by a few lines, and by more in a long file.
pub fn is_far_short(has: usize, stated: usize) -> bool {
    let slack = if has == 0 { 1 } else { (stated / 5).clamp(2, 20 + stated / 20) };
    stated.saturating_sub(has) > slack
}

/// Whether `content` stops partway through `old`, and the rest of that is about the `missing` lines.
pub fn stops_before_old_end(old: &str, content: &str, missing: usize) -> bool {
    let whole_lines = &content[..lines::start(content, content.len())];
    let Some(last) = whole_lines.lines().rfind(|line| !line.trim().is_empty()) else { return false };
    let rest = old.lines().rev().position(|line| line == last);
    let is_end_kept = old.trim_end().lines().next_back() == content.trim_end().lines().next_back();
    missing > 2 && !is_end_kept && rest.is_some_and(|rest| rest.abs_diff(missing) <= 2)
}

/// Whether `content`, which is to replace `old`, ends before its last line does.
/// A missing final line break is no evidence, as models often leave it out.
pub fn stops_inside_line(language: &Language, old: &str, content: &str) -> bool {
    let last = &content[lines::start(content, content.len())..];
    if last.is_empty() || old.lines().next_back().is_some_and(|line| line.trim_end() == last.trim_end()) {
        return false;
    }
    starts_old_line(old, content, last)
        || (language.syntax == Syntax::Code && leaves_code_open(content, last))
}

/// Whether `last` is only the start of the line that follows the same line in `old`, with more after it.
fn starts_old_line(old: &str, content: &str, last: &str) -> bool {
    let before = content.len() - last.len();
    let ending = &content[lines::start(content, before.saturating_sub(1))..];
    let mut rests = (memchr::memmem::find_iter(old.as_bytes(), ending))
        .filter(|at| lines::is_start(old, *at))
        .map(|at| &old[at + ending.len()..])
        .peekable();
    rests.peek().is_some()
        && rests.all(|rest| {
            rest.split_once('\n')
                .is_some_and(|(line, after)| !line.trim().is_empty() && !after.trim().is_empty())
        })
}

/// Whether the code stops after an operator, or inside brackets.
fn leaves_code_open(content: &str, last: &str) -> bool {
    let last = last.trim();
    let dangles =
        last.ends_with(['(', '[', '{', ',', '=', '+']) || last.ends_with("&&") || last.ends_with("||");
    let is_closed =
        last.ends_with([')', ']', '}', ';']) || matches!(last, "end" | "fi" | "esac" | "done" | "*/");
    // Odd syntax upsets the count, so it covers only the last top-level item.
    let item_start = (content.rmatch_indices('\n').map(|(at, _)| at + 1))
        .find(|at| content[*at..].starts_with(|c: char| c.is_alphabetic() || "{[(".contains(c)));
    let item = &content[item_start.unwrap_or(0)..];
    let is_open = item.lines().map(bracket_balance).sum::<isize>() > 0;
    (dangles && !is_comment(last)) || bracket_balance(last) > 0 || (is_open && !is_closed)
}

fn is_comment(line: &str) -> bool {
    ["//", "#", "--", "/*", "*", ";"].iter().any(|opener| line.trim_start().starts_with(opener))
}

/// How many more brackets `line` opens than it closes, outside strings and comment lines.
fn bracket_balance(line: &str) -> isize {
    let (mut balance, mut rest) = (0, if is_comment(line) { "" } else { line });
    while let Some(at) = rest.find(['(', '[', '{', ')', ']', '}', '"', '\'', '\\']) {
        let (mark, after) = rest[at..].split_at(1);
        rest = match mark {
            "\\" => after.get(1..).unwrap_or(after),
            "\"" | "'" => after.split_once(mark).map_or(after, |(_, after)| after),
            _ => {
                balance += if "([{".contains(mark) { 1 } else { -1 };
                after
            }
        };
    }
    balance
}
