//! What a frontend asks for, and its policy on how that is carried out.

use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::selection::Selection;
use crate::change::FileChange;
use crate::text::Digest;
use crate::tools::Call;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Direction {
    Undo,
    Redo,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Task {
    /// `more_paths` are further files or folders for the same search.
    Tool { call: Call, more_paths: Vec<String> },
    /// A change set that is ready. It is rebased onto the files as they are now.
    Changes(Vec<Arc<FileChange>>),
    /// Reverts an entry of the undo history, by default the newest.
    Revert { direction: Direction, id: Option<String> },
    /// Reviews unreviewed changes of the project at the only root. With approval given, it reverts them.
    Unreviewed(Selection),
}

impl From<Call> for Task {
    fn from(call: Call) -> Self {
        Self::Tool { call, more_paths: Vec::new() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Approval {
    Review,
    Given,
    DryRun,
}

impl Approval {
    pub fn needs_verdict(self) -> bool {
        self == Self::Review
    }
}

/// How a proposal comes before the person.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Opening {
    /// The person asked for it in the editor.
    Open,
    /// The person asked for it elsewhere, and may look away before they decide.
    MarkAndOpen,
    /// The person may be typing.
    MarkAndAnnounce,
}

/// What a caller has read of a file.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Seen {
    /// The digest of the file's whole text at that time.
    pub digest: Digest,
    pub is_whole: bool,
}

/// What is known of the caller's picture of a file that it rewrites.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Knowledge {
    /// The text is in front of them.
    Current,
    /// The caller reads the disk by its own means.
    Disk,
    /// The frontend keeps track, and wants `Report::known`. `None` stands for a file that was never read.
    Tracked(Option<Seen>),
}

/// Tells callers apart, so that one's exit leaves another's proposal alone.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum CallerId {
    /// A process that stays, and whose proposals go when it does.
    Process(String),
    /// Commands come and go, and any of them may collect an earlier one's outcome.
    Commands,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Policy {
    pub approval: Approval,
    pub opening: Opening,
    pub caller: CallerId,
    /// The same call again joins this one, or collects its outcome.
    pub joins_repeats: bool,
    /// The caller goes on to use the disk, so an edit to a buffer is only half done until it is saved.
    pub needs_disk: bool,
    /// A buffer that had no unsaved text is saved after an edit that no one reviewed.
    pub saves_unreviewed: bool,
    /// `false` asks for the verdict and the final texts alone, where the caller does the writing.
    pub applies: bool,
    /// The caller must not wait for a person. Where only one could save, a buffer with no unsaved text is passed over.
    pub never_waits: bool,
    /// The edit is an agent's that no person sees first, and is marked as unreviewed.
    pub is_unreviewed: bool,
    /// Who hears of the errors that follow the edit.
    pub conversation: Option<String>,
    /// What the agent calls itself, for a person.
    pub agent_name: Option<String>,
    pub knowledge: Knowledge,
    /// The report's diff is cut at this size. With 0, none is made.
    pub diff_bytes: usize,
    /// A person typed the call, so a regex's replacement has escapes.
    pub is_typed: bool,
    /// No failure quotes a file that holds secrets, and a search of many files passes over those.
    pub hides_secrets: bool,
}

impl Policy {
    /// For a program outside the editor.
    pub fn agent(approval: Approval, caller: CallerId) -> Self {
        Self {
            approval,
            opening: Opening::MarkAndAnnounce,
            conversation: match &caller {
                CallerId::Process(token) => Some(token.clone()),
                CallerId::Commands => None,
            },
            caller,
            agent_name: None,
            joins_repeats: approval != Approval::DryRun,
            needs_disk: true,
            saves_unreviewed: true,
            applies: true,
            never_waits: false,
            is_unreviewed: false,
            knowledge: Knowledge::Disk,
            diff_bytes: usize::MAX,
            is_typed: false,
            hides_secrets: false,
        }
    }

    /// For a person's command in the editor.
    pub fn editor(approval: Approval) -> Self {
        Self {
            opening: Opening::Open,
            joins_repeats: false,
            needs_disk: false,
            saves_unreviewed: false,
            conversation: None,
            knowledge: Knowledge::Current,
            ..Self::agent(approval, CallerId::Process("editor".into()))
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Request {
    pub task: Task,
    /// These are absolute.
    pub roots: Vec<PathBuf>,
    pub policy: Policy,
}

impl Request {
    /// The same for a repeat of this call, however a model orders, types or explains its arguments.
    pub fn key(&self) -> Option<Digest> {
        let Task::Tool { call, more_paths } = &self.task else { return None };
        let arguments =
            call.arguments.iter().filter(|(name, value)| *name != "instruction" && !value.is_null());
        let parts = arguments.map(|(name, value)| {
            (name.as_str(), value.as_str().map_or_else(|| Digest::of(value.to_string()), Digest::of))
        });
        self.policy.joins_repeats.then(|| {
            let mut parts: Vec<(&str, Digest)> = parts.collect();
            parts.sort_by_key(|(name, _)| *name);
            Digest::of(format!("{:?}", (&call.tool, &self.roots, more_paths, self.policy.is_typed, parts)))
        })
    }
}
