//! A caller of the tools as one of its project's agents: it follows the mode, and hears the person's feedback.

use std::path::Path;

use super::request::{Approval, Policy};
use crate::tasks::off_thread;
use crate::workspace::real_path;
use crate::workspace::unreviewed::{Conversation, Folder, Mode, Process, Reaction, Store, TurnPoint};

#[derive(Clone)]
pub struct ProjectAgent {
    folder: Option<Folder>,
    conversation: String,
    process: fn() -> Option<Process>,
}

impl ProjectAgent {
    /// See `Conversation`.
    pub fn new(root: &Path, conversation: String, process: fn() -> Option<Process>) -> Self {
        let folder = real_path::of(root).and_then(|root| Folder::around(&root)).ok();
        Self { folder, conversation, process }
    }

    /// `None` where the project has no store, or that cannot be used.
    async fn in_store<T: Send + 'static>(
        &self,
        may_create: bool,
        work: fn(&mut Store, &str) -> T,
    ) -> Option<T> {
        let (Self { conversation, process, .. }, folder) =
            (self.clone(), self.folder.clone().filter(|folder| may_create || folder.has_state())?);
        let work = move || {
            let mut store = Store::open(&folder.root).ok()?;
            store.hear_from(&Conversation { id: &conversation, process }, TurnPoint::Call);
            let done = work(&mut store, &conversation);
            store.save().ok().map(|()| done)
        };
        off_thread(work).await.ok()?
    }

    /// `policy` as the project's mode has it. With `marks_approved`, an edit that needs no verdict is unreviewed too.
    pub async fn policy(&self, policy: Policy, marks_approved: bool) -> Policy {
        let is_unreviewed = match (policy.approval, self.folder.as_ref().map(|folder| Mode::of(&folder.root)))
        {
            (Approval::Review | Approval::Given, Some(Mode::After)) => true,
            (Approval::Given, Some(Mode::Before)) => marks_approved,
            (Approval::Review, Some(Mode::Before)) => {
                self.in_store(false, |store, id| store.lets_through(id)).await == Some(true)
            }
            _ => false,
        };
        if is_unreviewed && !self.folder.as_ref().is_some_and(Folder::has_state) {
            // A conversation that the store has not heard from would count as ended.
            self.in_store(true, |_, _| ()).await;
        }
        let approval = if is_unreviewed { Approval::Given } else { policy.approval };
        Policy {
            approval,
            is_unreviewed,
            never_waits: approval != policy.approval,
            conversation: Some(self.conversation.clone()),
            ..policy
        }
    }

    /// What its model has yet to hear. It is given out once.
    pub async fn feedback(&self) -> Vec<Reaction> {
        self.in_store(false, Store::take_feedback).await.unwrap_or_default()
    }
}
