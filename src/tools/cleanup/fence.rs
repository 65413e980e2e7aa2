//! A Markdown code fence round the whole content.

use super::{is_read_back, is_script};
use crate::text::lines;
use crate::tools::language::{Language, Syntax};

/// `content` without its fence, where the fence cannot be meant.
pub fn removed<'a>(language: &Language, old: &str, content: &'a str) -> Option<&'a str> {
    let inside = inside_fence(content).filter(|_| fence_of(old.trim_start()).is_none())?;
    let label = content.trim_start().lines().next()?.trim_start_matches(['`', '~']).trim().to_lowercase();
    let is_stray = match language.syntax {
        Syntax::Code | Syntax::Structured => true,
        // A page may be one block of code, but it does not become a quotation of itself.
        Syntax::Markdown => matches!(&*label, "markdown" | "md") && is_read_back(old, inside),
        Syntax::Prose | Syntax::Unknown => {
            label == language.suffix || is_script(language, inside) || is_read_back(old, inside)
        }
    };
    is_stray.then_some(inside)
}

/// The backticks or tildes that `line` starts with, where they open or close a fence.
fn fence_of(line: &str) -> Option<&str> {
    let mark = line.chars().next().filter(|c| matches!(c, '`' | '~'))?;
    Some(&line[..line.len() - line.trim_start_matches(mark).len()]).filter(|fence| fence.len() >= 3)
}

/// The text inside one code fence that wraps all of `text`.
pub fn inside_fence(text: &str) -> Option<&str> {
    let fence = fence_of(text.trim_start())?;
    let (opening, rest) = text.trim().split_once('\n')?;
    let (inside, closing) = rest.split_at(lines::start(rest, rest.len()));
    if closing.trim_start() != fence || opening[fence.len()..].contains(&fence[..1]) {
        return None;
    }
    // A bare fence that closes no inner block ends the first one early: there are several.
    let mut in_inner_block = false;
    for info in inside.lines().filter_map(|line| line.strip_prefix(fence)) {
        if info.trim().is_empty() && !in_inner_block {
            return None;
        }
        in_inner_block = !in_inner_block;
    }
    Some(inside)
}
