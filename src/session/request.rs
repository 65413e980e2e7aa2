//! A tool call, with what its frontend knows of the caller.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::text::Digest;
use crate::tools::Call;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Caller {
    /// A person's command in the editor.
    Editor,
    /// A person's command in a terminal.
    Terminal,
    /// A program, while the person may be typing.
    Agent,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Approval {
    Review,
    Given,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Request {
    pub call: Call,
    /// Further files or folders for the same search.
    pub more_paths: Vec<String>,
    /// Absolute.
    pub roots: Vec<PathBuf>,
    pub caller: Caller,
    pub approval: Approval,
    pub dry_run: bool,
    /// The replacement is a stand-in until the reviewer types one.
    pub is_form: bool,
    /// Where `returnDisplay` is cut. With 0, no diff is made.
    pub diff_bytes: usize,
    /// The caller keeps track of the texts that it knows, and wants `Outcome::known`.
    pub tracks: bool,
    /// The text of the file as the caller last read or wrote it.
    pub seen: Option<Digest>,
    /// Files with unsaved text in other editors, which a search of a folder must leave alone.
    pub unsaved_elsewhere: Vec<PathBuf>,
}

impl Request {
    pub fn new(call: Call, roots: Vec<PathBuf>, caller: Caller, approval: Approval) -> Self {
        Self {
            call,
            more_paths: Vec::new(),
            roots,
            caller,
            approval,
            dry_run: false,
            is_form: false,
            diff_bytes: usize::MAX,
            tracks: false,
            seen: None,
            unsaved_elsewhere: Vec::new(),
        }
    }

    /// The same for a repeat of this call, however a model orders, types or explains its arguments.
    pub fn key(&self) -> Digest {
        let arguments =
            self.call.arguments.iter().filter(|(name, value)| *name != "instruction" && !value.is_null());
        let mut parts: Vec<(&str, Digest)> = arguments
            .map(|(name, value)| {
                (name.as_str(), value.as_str().map_or_else(|| Digest::of(value.to_string()), Digest::of))
            })
            .collect();
        parts.sort_by_key(|(name, _)| *name);
        Digest::of(format!("{:?}", (&self.call.tool, &self.roots, &self.more_paths, parts)))
    }
}
