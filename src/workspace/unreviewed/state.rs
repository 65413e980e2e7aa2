//! The list of a project's entries, and all else that its store knows.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::conversations::Sessions;
use super::reaction::Untold;
use crate::text::Digest;
use crate::workspace::git::Position;
use crate::workspace::tree::Facts;

pub const FORMAT: u32 = 1;

/// Where an entry is stored. `file` is a name in the store's `files` folder.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Slot {
    pub file: String,
    pub size: u64,
    pub digest: Digest,
    /// Stands for the metadata of the project's file when that was last seen to fit the entry.
    pub stamp: Option<Digest>,
    /// Stands for the bytes and permissions that the entry has for that file, so that a look need not read the entry.
    #[serde(default)]
    pub version: Option<Digest>,
    pub moved_from: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    /// A stash or another branch has them.
    Git,
    Reverted,
    /// The file was found empty, cut off or missing, which may have been the middle of a save.
    CutShort,
}

/// Changes that their file has lost, and that get their marks back if they return.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Absent {
    pub name: String,
    pub slot: Slot,
    pub reason: Reason,
    pub time: u64,
}

/// A shell command that may be running.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Command {
    pub id: String,
    pub conversation: String,
    pub started: u64,
    /// Its tool has returned, and it goes on in the background.
    pub is_detached: bool,
    /// The files with changes that await its end.
    pub names: BTreeSet<String>,
}

/// Times are in microseconds since 1970.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    pub format: u32,
    pub files: BTreeMap<String, Slot>,
    pub absent: Vec<Absent>,
    pub untold: Vec<Untold>,
    pub sessions: Sessions,
    /// The conversation that made the last change. While it is empty, feedback goes to whichever asks first.
    pub last_author: String,
    /// The id in the undo history of the last change that redline itself wrote for an agent.
    pub last_commit: String,
    pub commands: Vec<Command>,
    /// The files that a command has just been found to change, with when that was.
    pub scanned: BTreeMap<String, u64>,
    /// What each file held before redline wrote it for the person, while a command ran.
    pub replaced: BTreeMap<String, Digest>,
    /// The texts that the person has saved since the running commands began.
    pub saved: Vec<Digest>,
    /// The changes whose revert is only in a buffer so far, and which their agents have been told of.
    pub reverting: BTreeSet<u64>,
    /// The files whose entry has an edit that only a buffer has, with what stands for their metadata on disk.
    pub awaiting_save: BTreeMap<String, Digest>,
    /// The files that an agent is about to edit, with when that was said.
    pub expected: BTreeMap<String, u64>,
    /// What git last said of its settings. Asking it again would cost more than an edit.
    pub git_settings: Facts,
    pub git: Option<Position>,
    /// Where git stood a moment ago, with when that ended.
    pub git_before: Vec<(Position, u64)>,
    /// Why shell commands are not tracked.
    pub untracked: Option<String>,
    /// How many changed files did not fit in the list.
    pub unlisted: usize,
    /// What was lost, in sentences for the person. They stay until everything is kept or reverted.
    pub losses: Vec<String>,
}
