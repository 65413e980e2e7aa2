//! Zed's verdict keys. Only a key can close a tab or a prompt there, so it does that before we hear of it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::chooser::{Cause, Views};
use super::following::TOO_SOON;
use super::proposal_file::ProposalFile;
use super::verdict::Choice;
use crate::failure::{Code, Result};
use crate::link::wire::TabKey;
use crate::session::CallHandle;

/// Zed reports a closed tab before its task has started, unless it is very busy.
const CLOSING_PATIENCE: Duration = Duration::from_secs(3);

impl Views {
    /// Returns whether the key was pressed in the file of a proposal that waits here.
    pub fn take_tab_key(self: &Arc<Self>, TabKey { path, is_accepted }: TabKey) -> bool {
        let Some(file) = self.files.at(&path) else { return false };
        let Ok((call, _)) = self.session.calls.find_waiting(&file.id) else { return false };
        let views = self.clone();
        tokio::spawn(async move {
            if let Err(failure) = views.decide_by_key(&call, &file, is_accepted).await {
                views.client.warn(failure.to_person());
                if call.plan().is_some() && views.session.buffers().revision(&file.path).is_none() {
                    views.show_or_say(&call, Cause::Key).await;
                }
            }
        });
        true
    }

    async fn decide_by_key(
        self: &Arc<Self>,
        call: &Arc<CallHandle>,
        file: &ProposalFile,
        is_accepted: bool,
    ) -> Result<()> {
        let pressed = self.time_of_key(file).await?;
        if self.following.ignores_key_at(&call.id, pressed) {
            return Err(Code::NoChange.because(TOO_SOON));
        }
        self.decide(call, Choice { is_accepted, ..Choice::default() }, None).await.map(drop)
    }

    /// A task starts late, and gets the file of a tab that has opened since its key. So only the closing of `file`
    /// proves that the key was pressed there, and tells when.
    async fn time_of_key(&self, file: &ProposalFile) -> Result<Instant> {
        let buffers = self.session.buffers();
        if !file.was_announced(buffers) {
            return Err(Code::NoChange
                .because("redline cannot see that tab, so its keys decide nothing. Use the buttons."));
        }
        let mut changes = buffers.watch_changes();
        let closing = async { while self.closed_at(file).is_none() && changes.changed().await.is_ok() {} };
        let _ = tokio::time::timeout(CLOSING_PATIENCE, closing).await;
        self.closed_at(file).ok_or_else(|| {
            Code::NoChange.because(
                "The proposal is still open, so that key decided nothing. Use a verdict key or a button.",
            )
        })
    }

    /// When the editor closed `file`, unless it has opened it again.
    pub(super) fn closed_at(&self, file: &ProposalFile) -> Option<Instant> {
        let closed_at = file.closed.lock().unwrap().as_ref()?.1;
        self.session.buffers().revision(&file.path).is_none().then_some(closed_at)
    }
}
