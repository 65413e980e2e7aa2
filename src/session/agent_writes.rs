//! The accepted edits that an agent has yet to write, or has just written.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tokio::sync::watch;
use tokio::time::{Instant, timeout_at};

use crate::change::{FileChange, Operation};
use crate::text::{BOM, Digest, Edits};
use crate::workspace::disk;
use crate::workspace::outside_write::Snapshot;

/// An agent that has not written by now is asking a question of its own, or has given up.
pub const WRITE_PATIENCE: Duration = Duration::from_secs(3);
const MOST_HANDOVERS: usize = 32;

/// What an agent is to do to one file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AgentWrite<Change = Arc<FileChange>> {
    pub path: PathBuf,
    /// Where a move leads.
    pub destination: Option<PathBuf>,
    /// It is made for the text on disk.
    pub change: Change,
    pub encoding: String,
    pub has_bom: bool,
    /// The diff of the person's unsaved text that lies under the edit, and is written with it.
    pub saved_along: Option<String>,
}

/// A write as it passes between processes. It leaves out the old text, which may be large and which both have.
pub type BareWrite = AgentWrite<BareChange>;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BareChange {
    name: String,
    operation: Operation,
    old: Digest,
    edits: Edits,
    has_bom: bool,
}

impl<Change> AgentWrite<Change> {
    fn with<Other>(&self, change: Other) -> AgentWrite<Other> {
        AgentWrite {
            path: self.path.clone(),
            destination: self.destination.clone(),
            change,
            encoding: self.encoding.clone(),
            has_bom: self.has_bom,
            saved_along: self.saved_along.clone(),
        }
    }
}

impl BareWrite {
    /// `None` unless `file` has the text that the write was made for.
    pub fn on(&self, file: &Snapshot) -> Option<AgentWrite> {
        let BareChange { name, operation, old, edits, has_bom } = &self.change;
        let text = file.text.clone().unwrap_or_default();
        // A change of the BOM has it in its text.
        let with_bom = std::iter::once_with(|| Arc::new(format!("{BOM}{text}")));
        let text = [text.clone()].into_iter().chain(with_bom).find(|text| Digest::of(&**text) == *old)?;
        let change = FileChange::new(name.clone(), operation.clone(), text, edits.clone());
        Some(self.with(change.with_bom(*has_bom).into()))
    }
}

impl AgentWrite {
    pub fn bare(&self) -> BareWrite {
        let FileChange { name, operation, old, edits, has_bom, .. } = &*self.change;
        self.with(BareChange {
            name: name.clone(),
            operation: operation.clone(),
            old: Digest::of(&**old),
            edits: edits.clone(),
            has_bom: *has_bom,
        })
    }

    /// Each path with the text that it is to have. `None` stands for no file.
    pub fn results(&self) -> Vec<(&Path, Option<String>)> {
        let text = (self.change.operation != Operation::Delete).then(|| self.change.new_text());
        match &self.destination {
            Some(to) => vec![(&self.path, None), (to, text)],
            None => vec![(&self.path, text)],
        }
    }

    /// It reads the disk.
    pub fn is_done(&self) -> bool {
        self.results().into_iter().all(|(path, text)| {
            disk::read(path, "", None).is_ok_and(|stored| stored.map(|stored| stored.text) == text)
        })
    }
}

/// What the files hold after the agent's tool has run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Written {
    AsAccepted,
    Otherwise,
    NotAtAll,
}

#[derive(Clone, Copy, Default)]
pub struct Progress {
    pub written: Option<Written>,
    /// The open buffers have been brought up to date, as far as that can be done.
    pub is_shown: bool,
}

pub struct Handover {
    pub id: String,
    pub writes: Vec<AgentWrite>,
    pub at: Instant,
    pub progress: watch::Sender<Progress>,
    /// Its files as the person last saved them, since the verdict and before the write.
    pub saved: Mutex<Vec<Snapshot>>,
}

impl Handover {
    /// Only the first call counts, as both the hook and a look at the disk may report the write.
    pub fn conclude(&self, written: Written) {
        self.progress.send_modify(|progress| _ = progress.written.get_or_insert(written));
    }

    pub async fn wait_for(&self, deadline: Instant, is_reached: impl FnMut(&Progress) -> bool) {
        let _ = timeout_at(deadline, self.progress.subscribe().wait_for(is_reached)).await;
    }

    /// Returns once the agent has written, or is overdue.
    pub async fn wait_for_write(&self) {
        self.wait_for(self.at + WRITE_PATIENCE, |progress| progress.written.is_some()).await;
    }
}

#[derive(Default)]
pub struct Handovers(Mutex<Vec<Arc<Handover>>>);

impl Handovers {
    pub fn add(&self, id: String, writes: Vec<AgentWrite>) -> Arc<Handover> {
        let handover = Arc::new(Handover {
            id,
            writes,
            at: Instant::now(),
            progress: Default::default(),
            saved: Mutex::default(),
        });
        let mut all = self.0.lock().unwrap();
        all.retain(|old| !old.progress.borrow().is_shown || old.at.elapsed() < 2 * WRITE_PATIENCE);
        if all.len() >= MOST_HANDOVERS {
            all.remove(0).conclude(Written::NotAtAll);
        }
        all.push(handover.clone());
        handover
    }

    pub fn get(&self, id: &str) -> Option<Arc<Handover>> {
        self.all().into_iter().find(|handover| handover.id == id)
    }

    /// Oldest first.
    pub fn all(&self) -> Vec<Arc<Handover>> {
        self.0.lock().unwrap().clone()
    }
}
