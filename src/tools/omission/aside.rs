//! Tells a remark to the reader from the file's own text, by its marks alone.

use crate::tools::language::Language;

const LONGEST_LINE: usize = 400;
/// These open a comment, whatever follows them.
const OPENERS: [&str; 11] = ["<!--", "{/*", "//", "/*", "(*", "{#", "{{!", "{{/*", "<%#", "<%--", "@*"];
/// These also start code, such as `#id`, `--flag` or `*pointer`, so a blank or non-ASCII text must follow.
const SPACED_OPENERS: [&str; 11] = ["#", "--", ";", "%", "*", "'", "\"", "!", "::", "{-", "<#"];
const CLOSERS: [&str; 7] = ["*/", "-->", "#}", "-}", "}}", "%>", "*@"];
const TRAILING_OPENERS: [&str; 5] = ["<!--", "//", "/*", " # ", " -- "];
const BRACKETS: [(char, char); 9] = [
    ('[', ']'),
    ('(', ')'),
    ('<', '>'),
    ('{', '}'),
    ('*', '*'),
    ('_', '_'),
    ('（', '）'),
    ('【', '】'),
    ('［', '］'),
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// The line is a comment, and at most an empty body beside it.
    Comment,
    /// Brackets, emphasis or an ellipsis set the line off.
    SetOff,
    /// It may as well be the file's own text, such as a sentence or a comment after code.
    Unmarked,
}

#[derive(Clone, Copy)]
pub struct Aside<'a> {
    pub form: Form,
    /// What the lines of one comment have in common. An unmarked line has none.
    pub mark: Option<char>,
    pub text: &'a str,
}

impl<'a> Aside<'a> {
    /// `line` is trimmed.
    pub fn of(line: &'a str, language: &Language) -> Option<Self> {
        if line.len() > LONGEST_LINE {
            return None;
        }
        // Most lines of code are ruled out at a glance.
        if line.starts_with(|c: char| c.is_ascii_lowercase())
            && line.ends_with([';', '{'])
            && !line.contains('/')
            && !line.contains("...")
        {
            return None;
        }
        let (form, text) = if let Some(text) = comment(line, language) {
            // In prose these marks make headings and lists, or belong to a sample of code.
            (
                if language.is_prose() && !line.starts_with("<!--") { Form::Unmarked } else { Form::Comment },
                text,
            )
        } else if let Some(form) = set_off(line, language) {
            (form, line)
        } else if let Some(found) = trailing(line) {
            if language.is_prose() { (Form::Unmarked, found.1) } else { found }
        } else if is_words(line) && line.contains(|c: char| c == ' ' || !c.is_ascii()) {
            (Form::Unmarked, line)
        } else {
            return None;
        };
        let end = first_of(text, &CLOSERS).map(|(at, _)| at).filter(|_| form != Form::SetOff);
        let mark = match form {
            Form::Comment if line.starts_with("/*") => Some('*'),
            Form::Comment => line.chars().next(),
            Form::SetOff => Some('…'),
            Form::Unmarked => None,
        };
        Some(Self { form, mark, text: &text[..end.unwrap_or(text.len())] })
    }
}

/// The text of a line that is all comment.
pub fn comment<'a>(line: &'a str, language: &Language) -> Option<&'a str> {
    if line.starts_with(|c: char| c.is_ascii_alphanumeric()) {
        return line.strip_prefix("REM ").or(line.strip_prefix("rem ")).or(line.strip_prefix("dnl "));
    }
    if let Some(text) =
        ["\"\"\"", "'''", "*/", "-->"].iter().chain(&OPENERS).find_map(|mark| line.strip_prefix(mark))
    {
        return Some(text);
    }
    let opener = SPACED_OPENERS.iter().find(|opener| line.starts_with(**opener))?;
    let text = line.trim_start_matches(|c| opener.contains(c));
    let is_comment = match *opener {
        "#" if language.is_one_of("c cc cpp cs cxx h hh hpp m mm") => return None,
        "#" if !language.is_one_of("css less sass scss") => !text.starts_with(['[', '!', '{']),
        "--" if language.is_one_of("elm hs lua sql") => true,
        "'" | "\""
            if line[1..].contains(opener)
                && text.ends_with(|c: char| c.is_ascii_punctuation() && c != '.') =>
        {
            false
        }
        "'" | "\"" => text.starts_with(' '),
        _ => text.starts_with("...") || !text.starts_with(|c: char| c.is_ascii_graphic()),
    };
    is_comment.then_some(text)
}

pub fn has_ellipsis(text: &str) -> bool {
    text.contains("...") || text.contains(". . .") || (!text.is_ascii() && text.contains(['…', '⋮', '⋯']))
}

/// The first of `marks` in `text`, and where it starts. Each mark holds one of `/ # - > } @`.
fn first_of(text: &str, marks: &[&'static str]) -> Option<(usize, &'static str)> {
    // A search takes long to set up, and most lines need none.
    if !text.bytes().any(|byte| matches!(byte, b'/' | b'#' | b'-' | b'>' | b'}' | b'@')) {
        return None;
    }
    marks.iter().filter(|mark| text.contains(**mark)).filter_map(|mark| Some((text.find(mark)?, *mark))).min()
}

/// Whether `text` has only what a sentence has, and none of the marks of code.
fn is_words(text: &str) -> bool {
    !text.contains(['=', '{', '}', '"', '`', '|', '\\', '$', '@', '<', '>', '[', ']', '_'])
        && !text.ends_with([';', ','])
}

/// The form of a line that brackets, emphasis or an ellipsis set off.
fn set_off(line: &str, language: &Language) -> Option<Form> {
    // JSON has no comments, so there a remark is dressed as a string.
    if let Some(string) = line.strip_prefix('"') {
        let starts = ["...", "…", "//", "_comment\""];
        return starts.iter().any(|start| string.starts_with(start)).then_some(Form::SetOff);
    }
    let item = line.trim_end_matches(',');
    let item = item.strip_prefix("- ").or(item.strip_prefix("> ")).unwrap_or(item);
    // Prose has no other use for a line in square brackets, unless it is a link or a list in a sample of code.
    let bracketed = item.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
    if language.is_prose() && bracketed.is_some_and(|text| !text.contains([']', '"', ','])) {
        return Some(Form::SetOff);
    }
    let mut inside = item;
    while let Some(within) =
        BRACKETS.iter().find_map(|(open, close)| inside.strip_prefix(*open)?.strip_suffix(*close))
    {
        inside = within.trim();
    }
    if !is_words(&inside.replace('_', "")) {
        return None;
    }
    let words = inside.trim_matches(['.', '…', '⋮', '⋯', ' ']);
    if has_ellipsis(inside) && words.len() < inside.len() {
        // `...rest` is code, and so is the body of a function in a Python stub.
        let is_spread = inside.strip_prefix("...") == Some(words)
            && words.is_ascii()
            && (line.ends_with(',') || !words.contains(' '));
        let is_code = if words.is_empty() { language.is_one_of("pyi") } else { is_spread };
        return (!is_code).then_some(Form::SetOff);
    }
    // One word may be a tag or a section's name, and bold words a heading.
    let is_phrase = inside.contains(' ') || !inside.is_ascii();
    let is_heading = item.starts_with("**") && item.len() == inside.len() + 4;
    let is_tag = item.starts_with(['<', '{']) && inside.contains(['!', '%', '.', ':', '/', '#', '?']);
    let is_list = inside.split(' ').count() < 2 * inside.matches(',').count() + 2 && inside.contains(',');
    let is_code = !language.is_prose() && (is_list || inside.contains(['(', '/', '\'', '*', '+', '&']));
    (inside.len() < item.len() && !is_tag && !is_code).then_some(if is_phrase && !is_heading {
        Form::SetOff
    } else {
        Form::Unmarked
    })
}

/// A comment after code, or an ellipsis that is a whole body.
fn trailing(line: &str) -> Option<(Form, &str)> {
    if has_ellipsis(line)
        && let Some(at) =
            ["{ ... }", "{...}", "{ … }", "[ ... ]", "[...]"].iter().find_map(|body| line.find(body))
    {
        let ends_line = line[at..].trim_end_matches([',', ';', ')']).chars().count() <= 7;
        return ends_line.then_some((Form::SetOff, &line[at..]));
    }
    let (at, opener) = first_of(line, &TRAILING_OPENERS)?;
    let (code, text) = (line[..at].trim_end(), &line[at + opener.len()..]);
    // An odd quote before it puts the opener inside a string, and a tag puts it in a page's text.
    if (code.ends_with('>') && opener == "//")
        || ['"', '\'', '`'].iter().any(|quote| code.matches(*quote).count() % 2 == 1)
    {
        return None;
    }
    let after = text.split_once("*/").or(text.split_once("-->")).map_or("", |(_, after)| after.trim_start());
    let is_whole_body = (code.ends_with(['{', '[', '(']) && after.starts_with(['}', ']', ')']))
        || (code.ends_with('>') && after.starts_with("</"))
        || matches!(code.rsplit(": ").next(), Some("pass" | "..."));
    Some((if is_whole_body { Form::Comment } else { Form::Unmarked }, text))
}
