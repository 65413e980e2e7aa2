//! `apply_patch`: a git diff, a unified diff or the `*** Begin Patch` form, read into one section for each file.

mod apply;
mod blob;
mod codex;
mod colour;
mod header;
mod hunk;
mod names;
mod place;
mod text;
mod unified;

use encoding_rs::Encoding;

pub use self::apply::Applied;
pub use self::blob::Side;

use self::blob::BlobIds;
use self::hunk::Hunk;
use super::definition::APPLY_PATCH;
use super::{Call, cleanup};
use crate::failure::{Code, Failure, Result};
use crate::text::{BOM, lines};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Git,
    Unified,
    Codex,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Kind {
    Edit,
    Create,
    Delete,
    Move { to: String },
    Copy { to: String },
}

/// One file's part of a patch.
#[derive(Debug)]
pub struct Section {
    /// The paths that it may mean, the likeliest first. `diff -u a.orig a` does not say which.
    pub paths: Vec<String>,
    pub kind: Kind,
    pub dialect: Dialect,
    /// Whether the file is to be executable, where the patch sets that.
    pub is_executable: Option<bool>,
    /// Which commit of a series it belongs to. A copy is of the text from before its commit.
    pub commit: usize,
    /// Git made it, and it looks cut off. It holds only if its result is the text that the `index` line names.
    pub may_be_cut: bool,
    hunks: Vec<Hunk>,
    blobs: Option<BlobIds>,
}

impl Section {
    fn new(paths: Vec<String>, kind: Kind, dialect: Dialect) -> Self {
        Self {
            paths,
            kind,
            dialect,
            is_executable: None,
            commit: 0,
            may_be_cut: false,
            hunks: Vec::new(),
            blobs: None,
        }
    }
}

/// A call whose patch has been read.
pub struct Patch {
    pub sections: Vec<Section>,
    /// What the patch mentions and does not hold.
    pub notes: Vec<String>,
    pub directory: Option<String>,
    pub dry_run: bool,
    pub raw: bool,
    pub encoding: Option<&'static Encoding>,
}

impl Patch {
    pub fn new(call: Call) -> Result<Self> {
        let arguments = APPLY_PATCH.check(call.arguments)?;
        let (sections, notes) = parse(arguments.text("patch").unwrap_or_default())?;
        Ok(Self {
            sections,
            notes,
            directory: arguments.text("directory").filter(|path| !path.is_empty()).map(String::from),
            dry_run: arguments.flag("dry_run"),
            raw: arguments.flag("raw"),
            encoding: arguments.encoding()?,
        })
    }
}

fn parse(text: &str) -> Result<(Vec<Section>, Vec<String>)> {
    let text = text.strip_prefix(BOM).unwrap_or(text);
    if text.trim().is_empty() {
        return Err(Code::InvalidParameter
            .because("`patch` is empty. Send a diff.")
            .or_to_person("The patch is empty, so there is nothing to apply."));
    }
    let text = colour::removed(cleanup::inside_fence(text).unwrap_or(text))?;
    let mut rows: Vec<&str> = lines::split(&text).map(|row| row.strip_suffix('\n').unwrap_or(row)).collect();
    let opening = rows.iter().position(|row| codex::opens(row) || unified::opens(row));
    let opening = opening.map_or("", |index| rows[index]);
    // A CR after a header was added on the way. Any other belongs to a file.
    if opening.ends_with('\r') {
        rows.iter_mut().for_each(|row| *row = row.strip_suffix('\r').unwrap_or(row));
    }
    let (sections, notes) = if codex::opens(opening) {
        (codex::parse(&rows)?, Vec::new())
    } else {
        unified::parse(&rows, text.ends_with('\n'))?
    };
    if sections.is_empty() {
        return Err(Code::InvalidParameter.because(
            "The patch names no file to change. Give the output of `git diff` or `diff -u`, with its --- and +++ lines, or the *** Begin Patch form.",
        ));
    }
    Ok((sections, notes))
}

pub fn cut_off() -> Failure {
    Code::Truncated.because(
        "The patch looks cut off: it ends before its last file's lines do, so nothing changed. Give all of it, with its final line break, or correct the counts in its last @@ line.",
    )
}

/// `index` counts the patch's lines from 0.
fn malformed(index: usize, problem: &str) -> Failure {
    Code::InvalidParameter.because(format!("Line {} of the patch {problem}", index + 1))
}

fn stray_line(index: usize) -> Failure {
    malformed(index, "fits no hunk. Start each line of a hunk with a space, - or +, below a line with @@.")
}
