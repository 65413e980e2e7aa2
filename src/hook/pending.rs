//! What the hook before an edit leaves for the one after it, in `~/.redline/hooks`. Each hook is a process of its own.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::event::{Edit, Event, Moment};
use crate::link::EditorInfo;
use crate::session::BareWrite;
use crate::text::Digest;
use crate::workspace::outside_write::Snapshot;
use crate::workspace::{disk, private};

/// A call that no hook has followed for this long has failed or was refused, unless its agent says otherwise.
const UNDER_WAY: Duration = Duration::from_secs(1);
/// A note this old is deleted, as its conversation has ended.
const LIFE: Duration = Duration::from_secs(24 * 3600);
const UNTOLD: &str = ".untold";

/// What an agent is about to do, or news of it.
#[derive(Serialize, Deserialize)]
pub enum Pending {
    Edit(Box<AwaitedEdit>),
    /// A shell command that several stores watch. It may leave the agent in another folder.
    Command(Vec<PathBuf>),
    /// News that the model has yet to hear.
    Untold(String),
}

#[derive(Serialize, Deserialize)]
pub struct AwaitedEdit {
    /// Each of its paths as it was.
    pub before: Vec<Snapshot>,
    pub intent: Intent,
    /// `None` where the hook has stepped aside.
    pub approved: Option<Approved>,
}

/// What the edit is to make of its files.
#[derive(Serialize, Deserialize)]
pub enum Intent {
    /// There are none for a patch that redline could not apply.
    Writes(Vec<BareWrite>),
    /// Its result is worked out only where it is needed.
    Edit(Edit),
}

#[derive(Serialize, Deserialize)]
pub struct Approved {
    /// A person has accepted it. Otherwise the mode has let it through.
    pub is_reviewed: bool,
    pub editor: Option<EditorInfo>,
    pub id: String,
    pub history_id: String,
    pub summary: String,
    pub has_secrets: bool,
    /// What the model has yet to hear of the review.
    pub untold: Option<String>,
}

/// How long ago a note was left, if its tool has run just now. With no word from the tool, a change may be anyone's.
pub type Took = Option<Duration>;

fn folder() -> Option<PathBuf> {
    private::in_home("hooks").ok()
}

fn prefix(event: &Event) -> String {
    format!("{}-", Digest::of(&event.conversation))
}

fn name(event: &Event, call: &str) -> String {
    format!("{}{}", prefix(event), Digest::of(call))
}

fn create(name: &str, parts: &[&[u8]]) -> io::Result<()> {
    let folder = private::in_home("hooks")?;
    let open = || private::options().create(true).truncate(true).open(folder.join(name));
    let mut file = open().or_else(|_| private::make_folder(&folder).and_then(|()| open()))?;
    parts.iter().try_for_each(|part| file.write_all(part))
}

impl Pending {
    fn texts(&mut self) -> Vec<&mut Arc<String>> {
        let Self::Edit(edit) = self else { return Vec::new() };
        edit.before.iter_mut().filter_map(|file| file.text.as_mut()).collect()
    }

    /// The note has the files' texts as they are, since they may be large, and then one line of JSON with the rest.
    pub fn leave(mut self, event: &Event) {
        let name = match self {
            Self::Untold(_) => format!("{}{}{UNTOLD}", prefix(event), private::token()),
            _ => name(event, &event.call),
        };
        let texts: Vec<_> = self.texts().into_iter().map(std::mem::take).collect();
        let lengths: Vec<_> = texts.iter().map(|text| text.len()).collect();
        let written = serde_json::to_string(&(lengths, self)).map_err(io::Error::from).and_then(|rest| {
            let rest = format!("\n{rest}");
            create(&name, &Vec::from_iter(texts.iter().map(|text| text.as_bytes()).chain([rest.as_bytes()])))
        });
        if let Err(error) = written {
            tracing::warn!(%error, "cannot leave a note of an agent's edit in ~/.redline/hooks");
        }
    }

    fn read(path: &Path) -> Option<Self> {
        let mut all = fs::read_to_string(path).ok()?;
        let (texts, rest) = all.rsplit_once('\n')?;
        let (lengths, mut pending): (Vec<usize>, Self) = serde_json::from_str(rest).ok()?;
        all.truncate(texts.len());
        for (text, length) in pending.texts().into_iter().zip(lengths).rev() {
            *text = match all.len().checked_sub(length).filter(|start| all.is_char_boundary(*start))? {
                0 => std::mem::take(&mut all).into(),
                start => all.split_off(start).into(),
            };
        }
        Some(pending)
    }

    /// Takes the conversation's edits that have had their turn.
    pub fn take(event: &Event) -> Vec<(Self, Took)> {
        let is_after_tool = matches!(event.moment, Moment::AfterTool { .. });
        let (prefix, own) = (prefix(event), name(event, &event.call));
        let running: Vec<_> = event.running.iter().map(|call| name(event, call)).collect();
        let take = |path: &PathBuf| {
            let (name, age) = (path.file_name()?.to_str()?, disk::age(path).unwrap_or_default());
            if age > LIFE {
                let _ = fs::remove_file(path);
            }
            let is_over = !is_after_tool || age > UNDER_WAY || name.ends_with(UNTOLD);
            if name != own
                && !(name.starts_with(&prefix) && is_over && !running.iter().any(|call| call == name))
            {
                return None;
            }
            // Of two hooks at once, only one can remove it.
            let pending = Self::read(path);
            fs::remove_file(path).ok()?;
            Some((pending?, (name == own && is_after_tool).then_some(age)))
        };
        folder().as_deref().map(private::entries).unwrap_or_default().iter().filter_map(take).collect()
    }
}

/// Whether `call` was refused before as a placeholder. If not, it counts as refused from now on.
pub fn was_refused(call: &impl Serialize) -> bool {
    let name = format!("refused-{}", Digest::of(serde_json::to_vec(call).unwrap_or_default()));
    let exists = folder().is_some_and(|folder| Path::exists(&folder.join(&name)));
    exists || create(&name, &[]).is_err()
}

/// How many times in a row a hook has kept the conversation's turn going.
pub fn continuations(event: &Event) -> usize {
    let text = folder().and_then(|folder| fs::read_to_string(folder.join(continued(event))).ok());
    text.and_then(|text| text.parse().ok()).unwrap_or_default()
}

pub fn set_continuations(event: &Event, count: usize) {
    let _ = create(&continued(event), &[count.to_string().as_bytes()]);
}

fn continued(event: &Event) -> String {
    format!("continued-{}", Digest::of(&event.conversation))
}
