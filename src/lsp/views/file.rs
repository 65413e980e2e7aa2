//! `file` review: the proposal is a file under `.redline/`, and code actions give the verdict.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use serde_json::json;

use super::files::Place;
use super::{Form, ProposalFile, folder};
use crate::failure::{Code, Result};
use crate::lsp::announce::diagnostic;
use crate::lsp::server::Server;
use crate::lsp::{uri, workspace_edit};
use crate::review::editable_diff::{self, ViewText};
use crate::review::{Problem, Verdict, copy, form};
use crate::session::{Outcome, Placed, Plan, Status, Ticket, UnappliedWork, off_thread};
use crate::text::positions::{Position, Span};
use crate::workspace::{guard, io_failure};

const THEN: &str = "Code actions: Accept all, Reject this hunk, Reject all. Say why: # Reason: ...";
const THEN_IN_FORM: &str = "Then pick a code action: Accept all, or Reject all.";
/// A diff is checked once typing has paused for this long.
const CHECK_DELAY: Duration = Duration::from_millis(150);
/// An editor that waits for a key press answers nothing meanwhile.
const SHOW_PATIENCE: Duration = Duration::from_secs(3);

impl Server {
    /// The resolved workspace folder to keep the files of `plan` in.
    pub(super) fn root_of(&self, plan: &Plan) -> PathBuf {
        let target = &plan.files[0].place.target;
        self.real_roots()
            .into_iter()
            .find(|root| target.real().starts_with(root))
            .unwrap_or_else(|| target.root().into())
    }

    fn real_roots(&self) -> Vec<PathBuf> {
        self.roots().iter().filter_map(|root| guard::resolve(root).ok()).collect()
    }

    pub(super) async fn show_as_file(self: &Arc<Self>, ticket: &Arc<Ticket>, plan: Arc<Plan>) -> Result<()> {
        let file = match self.views.files.get(&ticket.id).filter(|file| file.path.exists()) {
            Some(file) => file,
            None => self.write_file(plan.clone()).await?,
        };
        if ticket.plan().is_none() {
            self.retire_file(&ticket.id);
            return Ok(());
        }
        self.views.set_shown(&ticket.id, true);
        let is_shown = match self.profile.is_zed {
            true => self.show_in_zed(ticket, &plan, &file).await,
            false => self.show_document(&uri::from_path(&file.path), file.first_change).await,
        };
        if !is_shown {
            self.views.set_shown(&ticket.id, false);
            self.warn(&format!("To review, open {}", guard::name_in(&self.root_of(&plan), &file.path)));
        }
        Ok(())
    }

    async fn write_file(self: &Arc<Self>, plan: Arc<Plan>) -> Result<Arc<ProposalFile>> {
        let (name, form) = match &plan.files[..] {
            _ if plan.order.request.is_form => ("replace.diff".into(), Form::Replacement),
            [only] => {
                let name = only.change.name.rsplit('/').next().unwrap_or_default();
                match self.name_of_copy(only, name) {
                    Some(name) => (name, Form::Copy),
                    None => (format!("{name}.diff"), Form::Diff),
                }
            }
            _ => ("files.diff".into(), Form::Diff),
        };
        let own_plan = plan.clone();
        let sheet = off_thread(move || match form {
            Form::Diff => editable_diff::write(&own_plan.proposal, THEN),
            Form::Replacement => form::write(&own_plan.proposal, THEN_IN_FORM),
            Form::Copy => ViewText { text: copy::write(&own_plan.proposal.changes[0]), first_change: 0 },
        });
        let sheet = sheet.await?;
        let added = self.views.files.add(self.place_for(&plan, &name), form, sheet);
        added.map_err(|error| io_failure("write", "the proposal to .redline/", &error))
    }

    pub(super) fn place_for<'a>(&'a self, plan: &'a Plan, name: &'a str) -> Place<'a> {
        Place { root: self.root_of(plan), token: self.session.desk.token(), id: &plan.proposal.id, name }
    }

    /// Helix opens a new split unless the document takes the focus.
    async fn show_document(&self, uri: &str, line: usize) -> bool {
        let at = Position { line, character: 0 };
        let shown = self.peer.request(
            "window/showDocument",
            json!({ "uri": uri, "takeFocus": true, "selection": Span { start: at, end: at } }),
        );
        tokio::time::timeout(SHOW_PATIENCE, shown)
            .await
            .map_or(true, |answer| answer.is_ok_and(|answer| answer["success"] == true))
    }

    pub(super) async fn verdict_in_file(
        self: &Arc<Self>,
        file: &Arc<ProposalFile>,
        plan: Arc<Plan>,
        accepts: bool,
    ) -> Result<Verdict> {
        if self.session.buffers.get(&file.path).is_some() {
            tokio::time::sleep(self.profile.typing_lag).await;
        }
        let text = file.text(&self.session.buffers);
        if !accepts {
            return Ok(Verdict::Reject {
                reason: text
                    .ok()
                    .filter(|_| file.form != Form::Copy)
                    .and_then(|(text, _)| editable_diff::reason(&file.written, &text)),
            });
        }
        let ((text, was_saved), own_file) = (text?, file.clone());
        off_thread(move || own_file.read(&plan.proposal, &text, was_saved)).await?.map_err(|problem| {
            self.mark_problem(file, Some(&problem));
            Code::InvalidParameter.because(format!(
                "Line {} of the proposal: {} Nothing has changed.",
                problem.line + 1,
                problem.message
            ))
        })
    }

    pub(super) fn uri_of_file(&self, file: &ProposalFile) -> String {
        self.session
            .buffers
            .get(&file.path)
            .map_or_else(|| uri::from_path(&file.path), |buffer| buffer.uri.to_string())
    }

    fn mark_problem(&self, file: &ProposalFile, problem: Option<&Problem>) {
        let had_one = file.has_problem.swap(problem.is_some(), std::sync::atomic::Ordering::Relaxed);
        if had_one || problem.is_some() {
            self.publish_diagnostics(
                &self.uri_of_file(file),
                problem.map(|problem| diagnostic(problem.line, true, problem.message)).into_iter().collect(),
            );
        }
    }

    /// The document `uri` was opened or changed. If it is a proposal's file, the person is looking at that.
    pub fn proposal_file_changed(self: &Arc<Self>, uri: &str) {
        let Some(file) = uri
            .contains(".redline")
            .then(|| self.views.files.at(&self.session.buffers.path_of(uri)?))
            .flatten()
        else {
            return;
        };
        self.views.set_shown(&file.id, true);
        let revision = |server: &Self, file: &ProposalFile| {
            server.session.buffers.get(&file.path).map(|buffer| buffer.revision)
        };
        let (server, changed) = (self.clone(), revision(self, &file));
        tokio::spawn(async move {
            tokio::time::sleep(CHECK_DELAY).await;
            let (_, plan) = server
                .session
                .desk
                .find_waiting(&file.id)
                .ok()
                .filter(|_| file.form != Form::Copy && revision(&server, &file) == changed)?;
            let (own_server, own_file) = (server.clone(), file.clone());
            let problem = off_thread(move || {
                let (text, was_saved) = own_file
                    .text(&own_server.session.buffers)
                    .ok()
                    .filter(|(text, _)| *text != own_file.written)?;
                own_file.read(&plan.proposal, &text, was_saved).err()
            });
            let problem = problem.await.ok().filter(|_| server.views.files.get(&file.id).is_some())?;
            server.mark_problem(&file, problem.as_ref());
            Some(())
        });
    }

    /// After a verdict given in `file`, puts the editor back on the target.
    pub(super) async fn leave_file(&self, file: &ProposalFile, plan: &Plan, outcome: &Outcome) {
        let unsaved = outcome.in_editor.first().filter(|_| outcome.status == Status::Applied);
        let is_there = |file: &&Placed| file.place.buffer.is_some() || file.path().exists();
        if let Some(target) = unsaved.or_else(|| plan.files.iter().find(is_there)) {
            match self.profile.is_zed {
                true => {
                    _ = self.run_zed(&self.root_of(plan), &[target.place.target.written().as_os_str()]).await
                }
                false => {
                    _ = self
                        .show_document(&workspace_edit::uri_of(target), target.change.first_changed_line())
                        .await
                }
            }
        }
        // A changed buffer left behind would stop the person from quitting.
        let is_changed = self
            .session
            .buffers
            .get(&file.path)
            .is_some_and(|buffer| buffer.revision != buffer.saved_revision);
        if is_changed && self.profile.closes_deleted {
            let delete = json!({ "kind": "delete", "uri": self.uri_of_file(file), "options": { "ignoreIfNotExists": true } });
            let _ = tokio::time::timeout(
                SHOW_PATIENCE,
                self.apply("Close the proposal", json!({ "documentChanges": [delete] })),
            )
            .await;
        }
    }

    pub(super) fn retire_file(&self, id: &str) {
        if let Some(file) = self.views.files.remove(id) {
            self.mark_problem(&file, None);
            self.sweep();
        }
    }

    /// Saves a reviewer's work that could not be applied, and names the file.
    pub fn keep_work(&self, ticket: &Ticket, work: &UnappliedWork) -> Option<String> {
        let path = folder::candidates(&work.root)
            .find_map(|folder| folder::keep(&folder, &ticket.id, &work.diff).ok())?;
        Some(guard::name_in(&work.root, &path))
    }

    pub fn sweep(&self) {
        let open = if self.session.desk.is_closed() { Vec::new() } else { self.session.buffers.paths() };
        self.views.files.sweep(&self.real_roots(), self.session.desk.token(), &open);
    }

    /// `:write-all` brings back the file of a decided proposal, and closing it frees its folder.
    pub fn sweep_after(&self, uri: &str) {
        let folder = uri
            .contains(".redline")
            .then(|| uri::to_path(uri))
            .flatten()
            .and_then(|path| guard::resolve(path.parent().unwrap_or(Path::new("/"))).ok());
        if folder.is_some_and(|folder| self.views.files.has_used(&folder)) {
            self.sweep();
        }
    }
}
