//! Commits the result of a search that a person has watched and trimmed in a view of their own.

use std::sync::Arc;

use super::call::CallHandle;
use super::carry_out::{self, Approved};
use super::commit;
use super::live_search::LiveSearch;
use super::plan::{CheckedRequest, Plan, holds_secrets, replacements};
use super::request::{Approval, Policy, Request, Task};
use super::service::Session;
use super::snapshot::{FileEdit, place_of};
use crate::control::Control;
use crate::failure::Result;
use crate::review::Proposal;
use crate::tasks::off_thread;
use crate::workspace::guard::{Access, Guard};

impl Session {
    /// The plan for `files`, which the person has made of what `search` found. It fails if they no longer fit their texts.
    pub async fn plan_trimmed(&self, search: LiveSearch, mut files: Vec<FileEdit>) -> Result<Plan> {
        let LiveSearch { roots, call, more_paths, .. } = search;
        let policy = Policy { is_typed: true, diff_bytes: 0, ..Policy::editor(Approval::Review) };
        let request = Request { task: Task::Tool { call, more_paths }, roots, policy };
        let (context, id) = (self.context.clone(), self.calls.next_id());
        context.await_reopening().await;
        off_thread(move || {
            files.sort_unstable_by(|a, b| a.change.name.cmp(&b.change.name));
            let request = Arc::new(CheckedRequest::new(&context, request)?);
            let title = request.action(&files, replacements(&files)).asked(&place_of(&files));
            let (proposal, notes) = (Proposal::new(id, title, Vec::new(), Vec::new()), Vec::new());
            let has_secrets = holds_secrets(&Guard::new(Access::Edit), &files);
            let plan = Plan { request, proposal, files: Vec::new(), idle_matches: 0, notes, has_secrets };
            commit::rebase_all(&context, &plan, &files)?;
            Ok(plan.with_files(files))
        })
        .await?
    }

    /// Commits `plan` as one that a person has accepted.
    pub fn commit_accepted(self: &Arc<Self>, plan: Plan) -> Arc<CallHandle> {
        let (call, approved) = (self.calls.add_committing(None, &plan), Approved::whole(plan.into()));
        self.finish(&call, carry_out::approval(self.context.clone(), approved, Control::default()));
        call
    }
}
