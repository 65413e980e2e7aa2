//! A text as numbered lines, with the structure that indentation shows in any language.

use std::ops::Range;

use foldhash::HashMap;

use crate::text::lines;

/// How clearly a text is divided between two neighbouring nodes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Break {
    None,
    /// The first has lines under it, or opens a list of which the second is an item.
    Block,
    Paragraph,
    Section,
}

const BLANK: u32 = u32::MAX;
const NO_PARENT: u32 = u32::MAX;

pub struct Outline<'a> {
    pub text: &'a str,
    /// A line's break is no part of its id, so the last line matches with or without one.
    pub ids: Vec<u32>,
    /// How many ids there are, in all the texts that were read together.
    pub id_count: usize,
    starts: Vec<u32>,
    indents: Vec<u32>,
    /// For a blank line, this is the last line above it that is not blank.
    parents: Vec<u32>,
}

/// The indentation of `line`, or `None` if it is blank.
pub fn indent_of(line: &str) -> Option<usize> {
    line.bytes().position(|byte| !byte.is_ascii_whitespace())
}

impl<'a> Outline<'a> {
    /// Equal lines get equal ids, across `texts`.
    pub fn of<const N: usize>(texts: [&'a str; N]) -> [Self; N] {
        let mut known = HashMap::default();
        let outlines = texts.map(|text| Self::new(text, &mut known));
        outlines.map(|outline| Self { id_count: known.len(), ..outline })
    }

    fn new(text: &'a str, known: &mut HashMap<&'a str, u32>) -> Self {
        let count = lines::count(text);
        known.reserve(count.saturating_sub(known.len()));
        let [ids, mut starts, indents, parents] = [(); 4].map(|()| Vec::with_capacity(count + 1));
        starts.push(0);
        let (mut outline, mut end) = (Self { text, ids, id_count: 0, starts, indents, parents }, 0);
        for line in lines::split(text) {
            let fresh = known.len() as u32;
            end += line.len() as u32;
            outline.ids.push(*known.entry(line.strip_suffix('\n').unwrap_or(line)).or_insert(fresh));
            outline.starts.push(end);
            outline.indents.push(indent_of(line).map_or(BLANK, |indent| indent as u32));
        }
        outline.indent_comments();
        for line in 0..count {
            let parent = outline.parent_at(line, outline.indent(line).unwrap_or(usize::MAX));
            outline.parents.push(parent.map_or(NO_PARENT, |parent| parent as u32));
        }
        outline
    }

    /// Comments and preprocessor lines at the margin do not end the block that they are in.
    fn indent_comments(&mut self) {
        let mut below = 0;
        for line in (1..self.len()).rev() {
            let text = self.slice(line..line + 1);
            if self.is_blank(line) {
                continue;
            } else if !(text.starts_with('#') || text.starts_with("//")) {
                below = self.indents[line] + u32::from(text.starts_with('}'));
            } else if !self.is_blank(line - 1)
                || (0..line).rev().find_map(|above| self.indent(above)) > Some(0)
            {
                self.indents[line] = below;
            } else {
                below = 0;
            }
        }
    }

    pub fn len(&self) -> usize {
        self.ids.len()
    }

    pub fn bytes(&self, lines: Range<usize>) -> Range<usize> {
        self.starts[lines.start] as usize..self.starts[lines.end] as usize
    }

    pub fn slice(&self, lines: Range<usize>) -> &'a str {
        &self.text[self.bytes(lines)]
    }

    /// The lines that fill `bytes`.
    pub fn lines(&self, bytes: Range<usize>) -> Range<usize> {
        let line = |offset| self.starts.partition_point(|start| (*start as usize) < offset);
        line(bytes.start)..line(bytes.end)
    }

    pub fn trimmed(&self, line: usize) -> &'a str {
        self.slice(line..line + 1).trim_ascii()
    }

    /// `line` up to its parameters, if it has any.
    pub fn name(&self, line: usize) -> Option<&'a str> {
        Some(self.trimmed(line).split_once('(')?.0).filter(|name| !name.is_empty())
    }

    /// Whether `line` is a field such as `id` or `name`, which tells a record from the others.
    pub fn is_key(&self, line: usize) -> bool {
        const KEYS: [&str; 8] = ["id", "uuid", "msgid", "key", "name", "label", "title", "path"];
        let words = self.trimmed(line).split(|c: char| !c.is_alphanumeric() && c != '_');
        let field = words.into_iter().find(|word| !word.is_empty()).unwrap_or_default();
        // The last word of `server_name` or `userId` counts.
        let last = field.rfind(|c: char| c == '_' || c.is_ascii_uppercase()).map_or(field, |at| &field[at..]);
        [field, last.trim_start_matches('_')]
            .iter()
            .any(|it| KEYS.iter().any(|key| it.eq_ignore_ascii_case(key)))
    }

    /// Whether `line` opens a function or a named block. The first line of a list item may be just another field.
    pub fn is_header(&self, line: usize) -> bool {
        self.trimmed(line).contains('(') || self.trimmed(line).ends_with([':', '{'])
    }

    pub fn is_blank(&self, line: usize) -> bool {
        self.indents[line] == BLANK
    }

    pub fn indent(&self, line: usize) -> Option<usize> {
        (!self.is_blank(line)).then_some(self.indents[line] as usize)
    }

    /// Whether `line` stands for text that is not known.
    pub fn is_unknown(&self, line: usize) -> bool {
        let content = self.trimmed(line);
        !content.is_empty() && content.bytes().all(|byte| byte == 0)
    }

    pub fn has_unknown_lines(&self) -> bool {
        self.text.contains('\0') && (0..self.len()).any(|line| self.is_unknown(line))
    }

    /// The nearest line above `line` with less indentation.
    pub fn parent(&self, line: usize) -> Option<usize> {
        Some(self.parents[line]).filter(|parent| *parent != NO_PARENT).map(|parent| parent as usize)
    }

    /// The parent that a line with `indent` would have, if it stood before `line`.
    pub fn parent_at(&self, line: usize, indent: usize) -> Option<usize> {
        std::iter::successors(line.checked_sub(1), |line| self.parent(*line))
            .find(|line| self.indent(*line).is_some_and(|own| own < indent))
    }

    /// The node that starts at `first`: that line, the deeper ones below it, and those that close them.
    pub fn node(&self, first: usize, limit: usize) -> Range<usize> {
        let mut end = first + 1;
        if let Some(indent) = self.indent(first) {
            for line in first + 1..limit {
                match self.indent(line) {
                    None => {}
                    Some(own) if own > indent || own == indent && self.continues(first..end, line) => {
                        end = line + 1;
                    }
                    Some(_) => break,
                }
            }
        }
        first..end
    }

    fn continues(&self, node: Range<usize>, line: usize) -> bool {
        const WORDS: [&str; 9] = ["end", "fi", "done", "esac", "else", "elif", "except", "catch", "finally"];
        let text = self.trimmed(line);
        if text == "{" {
            return !self.trimmed(node.end - 1).ends_with([',', ';', '{', '}', '[', ']']);
        }
        let closes = |text: &str| text.starts_with(['}', ')', ']']) || text.starts_with("</");
        let last = self.trimmed(node.end - 1);
        let is_closed =
            self.indents[node.end - 1] == self.indents[line] && closes(last) && !last.ends_with('{');
        node.len() > 1
            && (closes(text) && !is_closed
                || text.split([' ', ':', ';', ',', ')']).next().is_some_and(|word| WORDS.contains(&word)))
    }

    /// The line whose block `line` closes or continues.
    pub fn opener(&self, line: usize) -> Option<usize> {
        let indent = self.indent(line)?;
        self.parent_at(line, indent + 1)
            .filter(|first| self.indent(*first) == Some(indent) && self.continues(*first..line, line))
    }

    /// `lines` as nodes side by side. A blank line between two is a node of its own.
    pub fn nodes(&self, lines: Range<usize>) -> Vec<Range<usize>> {
        let node = |first| (first < lines.end).then(|| self.node(first, lines.end));
        std::iter::successors(node(lines.start), |last| node(last.end)).collect()
    }

    /// Whether `line` starts a section, as a heading, a comment or an attribute does.
    pub fn is_heading(&self, line: usize) -> bool {
        let mark = |line| self.trimmed(line).bytes().next().filter(|mark| b"#[".contains(mark));
        let is_rule = |line| ["====", "----", "~~~~"].iter().any(|rule| self.trimmed(line).starts_with(rule));
        mark(line).is_some() && (line == 0 || mark(line - 1) != mark(line))
            || line + 1 < self.len() && !self.is_blank(line) && is_rule(line + 1)
    }

    /// The break before `nodes[index]`. Both ends of the list are section breaks.
    pub fn break_before(&self, nodes: &[Range<usize>], index: usize) -> Break {
        let (Some(before), Some(node)) = (nodes[..index].last(), nodes.get(index)) else {
            return Break::Section;
        };
        if self.is_heading(node.start) {
            Break::Section
        } else if [before, node].iter().any(|node| matches!(self.trimmed(node.start), "" | "---")) {
            Break::Paragraph
        } else if before.len() > 1 || node.len() > 1 && self.trimmed(before.start).ends_with(['>', '{', '['])
        {
            Break::Block
        } else {
            Break::None
        }
    }
}
