//! Unified diffs that `git apply` takes.

use std::fmt::Write;

use super::operation::Operation;
use crate::text::hunks::LineDiff;
use crate::text::{BOM, Edits};

pub const NO_FINAL_BREAK: &str = "\\ No newline at end of file";

pub fn render(name: &str, old: &str, edits: &Edits) -> String {
    let mut out = String::new();
    Patch { name, old, diff: &LineDiff::new(old, edits), operation: &Operation::Edit, has_bom: false }
        .write(&mut out, usize::MAX);
    out
}

pub struct Patch<'a> {
    pub name: &'a str,
    pub old: &'a str,
    pub diff: &'a LineDiff,
    pub operation: &'a Operation,
    /// On disk a UTF-8 BOM is part of the first line, so a diff of that line needs it.
    pub has_bom: bool,
}

impl Patch<'_> {
    /// Appends to `out`, and stops soon after that has grown past `most` bytes.
    pub fn write(&self, out: &mut String, most: usize) {
        if self.has_bom && matches!(self.operation, Operation::Create | Operation::Delete) {
            return self.write_whole_with_bom(out, most);
        }
        if self.has_bom && self.diff.hunks.first().is_some_and(|hunk| hunk.old.start == 0) {
            return self.write_with_bom(out, most);
        }
        self.write_from(out, most, true, 0);
    }

    /// The BOM comes or goes with the file.
    fn write_whole_with_bom(&self, out: &mut String, most: usize) {
        let whole = [BOM, self.old, self.diff.blocks.inserted()].concat();
        let (old, new) = if *self.operation == Operation::Create { ("", &*whole) } else { (&*whole, "") };
        let diff = LineDiff::new(old, &Edits::one(0..old.len(), new));
        Patch { old, diff: &diff, ..*self }.write_from(out, most, true, 0);
    }

    fn write_with_bom(&self, out: &mut String, most: usize) {
        let first = &self.diff.hunks[0];
        let old = [BOM, &self.old[..first.old.end]].concat();
        let mut edits = Edits::default();
        edits.append(&self.diff.blocks_of(first).collect(), BOM.len());
        Patch { old: &old, diff: &LineDiff::new(&old, &edits), ..*self }.write_from(out, most, true, 0);
        self.write_from(out, most, false, 1);
    }

    /// Git needs its own header for a move, and for a file that comes or goes with no lines.
    fn write_header(&self, out: &mut String) {
        let (name, has_hunks) = (self.name, !self.diff.hunks.is_empty());
        let git_line = || git_header(name, self.operation);
        let _ = match self.operation {
            Operation::Create if !has_hunks => writeln!(out, "{}\nnew file mode 100644", git_line()),
            Operation::Delete if !has_hunks => writeln!(out, "{}\ndeleted file mode 100644", git_line()),
            Operation::Move { to } => writeln!(out, "{}\n{}", git_line(), rename_lines(name, to).join("\n")),
            _ => Ok(()),
        };
        if has_hunks {
            out.push_str(&header(name, self.operation));
        } else if *self.operation != Operation::Edit {
            // Git would take the next file's `---` line for this one's.
            out.push('\n');
        }
    }

    fn write_from(&self, out: &mut String, most: usize, with_header: bool, first_hunk: usize) {
        if with_header {
            self.write_header(out);
        }
        for hunk in &self.diff.hunks[first_hunk..] {
            let _ = writeln!(out, "{}", hunk.header());
            for (sign, line) in self.diff.rows(self.old, hunk) {
                let Some(room) = most.checked_sub(out.len()) else { return };
                out.push(sign.mark());
                out.push_str(&line[..line.ceil_char_boundary(room)]);
                if !line.ends_with('\n') {
                    let _ = writeln!(out, "\n{NO_FINAL_BREAK}");
                }
            }
        }
    }
}

/// Git's diff of a file whose lines are not shown: a binary one, or one that is only moved.
pub fn without_lines(name: &str, operation: &Operation, has_changed: bool) -> String {
    let mut lines = vec![git_header(name, operation)];
    lines.extend(operation.destination().into_iter().flat_map(|to| rename_lines(name, to)));
    let sides = header(name, operation);
    let [old, new] =
        [0, 1].map(|side| sides.lines().nth(side).unwrap_or_default()[4..].trim_end_matches('\t'));
    lines.extend(has_changed.then(|| format!("Binary files {old} and {new} differ")));
    lines.join("\n") + "\n\n"
}

pub fn git_header(name: &str, operation: &Operation) -> String {
    format!("diff --git {} {}", quoted("a/", name), quoted("b/", operation.destination().unwrap_or(name)))
}

pub fn rename_lines(from: &str, to: &str) -> [String; 2] {
    [format!("rename from {}", quoted("", from)), format!("rename to {}", quoted("", to))]
}

/// The `---` and `+++` lines.
pub fn header(name: &str, operation: &Operation) -> String {
    // Git ends a name that holds spaces with a tab.
    let side = |prefix, name: &str| quoted(prefix, name) + if name.contains(' ') { "\t" } else { "" };
    let (old, new) = match operation {
        Operation::Edit => (side("a/", name), side("b/", name)),
        Operation::Create => ("/dev/null".into(), side("b/", name)),
        Operation::Delete => (side("a/", name), "/dev/null".into()),
        Operation::Move { to } => (side("a/", name), side("b/", to)),
    };
    format!("--- {old}\n+++ {new}\n")
}

fn quoted(prefix: &str, name: &str) -> String {
    let special = |c: char| c.is_ascii_control() || c == '"' || c == '\\';
    if !name.contains(special) {
        return format!("{prefix}{name}");
    }
    let escaped: String =
        name.chars().map(|c| if special(c) { format!("\\{:03o}", c as u8) } else { c.into() }).collect();
    format!("\"{prefix}{escaped}\"")
}
