//! What a hook, or Helix's key, asks about the edits that agents write themselves.

use tokio::time::Instant;

use super::agent_writes::{AgentWrite, Written};
use super::context::Context;
use super::diagnostics::NewError;
use super::new_errors;
use super::registry::CallRegistry;
use crate::workspace::outside_write::Snapshot;

pub struct AgentQueries<'a> {
    pub(super) context: &'a Context,
    pub(super) calls: &'a CallRegistry,
}

impl AgentQueries<'_> {
    /// The errors that `conversation` has not heard of. With `written`, its agent has had its turn to write the
    /// accepted edit with that id.
    pub async fn hear_from_agent(
        &self,
        conversation: &str,
        written: Option<(String, Written)>,
    ) -> Vec<NewError> {
        let (deadline, mut edited) = (Instant::now() + new_errors::PATIENCE, Vec::new());
        if let Some((id, written)) = written
            && let Some(handover) = self.context.handovers.get(&id)
        {
            handover.conclude(written);
            handover.wait_for(deadline, |progress| progress.is_shown).await;
            let path = |write: &AgentWrite| write.destination.as_ref().unwrap_or(&write.path).clone();
            edited.extend(handover.writes.iter().filter(|_| written != Written::NotAtAll).map(path));
        }
        new_errors::collect(self.context, conversation, edited, deadline).await
    }

    /// The person has just saved the buffer `uri`. The disk is read at once, since an agent may be about to write it.
    pub fn note_save(&self, uri: &str) {
        let Some(buffer) = self.context.buffers.by_uri(uri) else { return };
        for handover in self.context.handovers.all() {
            let is_unwritten = handover.progress.borrow().written.is_none();
            if is_unwritten && handover.writes.iter().any(|write| *write.path == *buffer.path) {
                let mut saved = handover.saved.lock().unwrap();
                saved.retain(|saved| *saved.path != *buffer.path);
                saved.extend(Snapshot::take(&buffer.path));
            }
        }
    }

    /// See `Handover::saved`.
    pub fn saved_since_verdict(&self, id: &str) -> Vec<Snapshot> {
        self.context
            .handovers
            .get(id)
            .map(|handover| handover.saved.lock().unwrap().clone())
            .unwrap_or_default()
    }

    /// What agents have written of the edits accepted `since` then. It waits a moment for them.
    pub async fn writes_accepted(&self, since: Instant) -> Vec<AgentWrite> {
        for call in self.calls.committing().iter().filter(|call| !call.policy.applies) {
            call.finished().await;
        }
        let mut writes = Vec::new();
        for handover in self.context.handovers.all().iter().filter(|handover| handover.at >= since) {
            handover.wait_for_write().await;
            writes.extend(handover.writes.iter().cloned());
        }
        writes
    }
}
