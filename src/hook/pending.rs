//! What the hook before an edit leaves for the one after it, in `~/.redline/hooks`. Each hook is a process of its own.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::event::{Event, Moment};
use crate::link::EditorInfo;
use crate::session::AgentWrite;
use crate::text::Digest;
use crate::workspace::outside_write::Snapshot;
use crate::workspace::{disk, private};

/// A call that no hook has followed for this long has failed or was refused, unless its agent says otherwise.
const UNDER_WAY: Duration = Duration::from_secs(1);
/// By now its conversation has ended.
const LIFE: Duration = Duration::from_secs(24 * 3600);
const UNTOLD: &str = ".untold";

/// An edit that an agent is about to make, or news of one.
#[derive(Serialize, Deserialize)]
pub enum Pending {
    Unreviewed(Vec<Snapshot>),
    Accepted(Box<Accepted>),
    /// News that the model has yet to hear.
    Untold(String),
}

#[derive(Serialize, Deserialize)]
pub struct Accepted {
    pub editor: EditorInfo,
    pub id: String,
    pub history_id: String,
    pub summary: String,
    pub writes: Vec<AgentWrite>,
    /// The permissions of each file, in case it is deleted.
    pub modes: Vec<Option<u32>>,
    pub has_secrets: bool,
    /// What the model has yet to hear of the review.
    pub untold: Option<String>,
}

fn folder() -> Option<PathBuf> {
    private::in_home("hooks").ok()
}

fn prefix(event: &Event) -> String {
    format!("{}-", Digest::of(&event.conversation))
}

fn name(event: &Event, call: &str) -> String {
    format!("{}{}", prefix(event), Digest::of(call))
}

fn create(name: &str, bytes: &[u8]) -> Option<()> {
    let folder = folder()?;
    let write = || private::write_file(&folder.join(name), bytes);
    write().or_else(|_| private::make_folder(&folder).and_then(|()| write())).ok()
}

impl Pending {
    pub fn leave(&self, event: &Event) {
        let name = match self {
            Self::Untold(_) => format!("{}{}{UNTOLD}", prefix(event), private::token()),
            _ => name(event, &event.call),
        };
        if serde_json::to_vec(self).ok().and_then(|bytes| create(&name, &bytes)).is_none() {
            tracing::warn!("cannot leave a note of an agent's edit in ~/.redline/hooks");
        }
    }

    /// Takes the conversation's edits that have had their turn, each with whether its tool has run just now.
    pub fn take(event: &Event) -> Vec<(Self, bool)> {
        let (prefix, own) = (prefix(event), name(event, &event.call));
        let running: Vec<_> = event.running.iter().map(|call| name(event, call)).collect();
        let take = |path: &PathBuf| {
            let (name, age) = (path.file_name()?.to_str()?, disk::age(path).unwrap_or_default());
            if age > LIFE {
                let _ = fs::remove_file(path);
            }
            let is_over =
                !matches!(event.moment, Moment::AfterTool) || age > UNDER_WAY || name.ends_with(UNTOLD);
            if name != own
                && !(name.starts_with(&prefix) && is_over && !running.iter().any(|call| call == name))
            {
                return None;
            }
            // Of two hooks at once, only one can remove it.
            let pending = serde_json::from_slice(&fs::read(path).ok()?).ok();
            fs::remove_file(path).ok()?;
            Some((pending?, name == own && matches!(event.moment, Moment::AfterTool)))
        };
        folder().as_deref().map(private::entries).unwrap_or_default().iter().filter_map(take).collect()
    }
}

/// Whether `call` was refused before as a placeholder. If not, it counts as refused from now on.
pub fn was_refused(call: &impl Serialize) -> bool {
    let name = format!("refused-{}", Digest::of(serde_json::to_vec(call).unwrap_or_default()));
    let exists = folder().is_some_and(|folder| Path::exists(&folder.join(&name)));
    exists || create(&name, b"").is_none()
}
