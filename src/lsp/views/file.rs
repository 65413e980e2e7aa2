//! `file` review: the proposal is a file under `.redline/`, and code actions give the verdict.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use tower_lsp_server::gen_lsp_types::DiagnosticSeverity;

use super::adjustments::{Accepted, Adjustments, keep_left_out};
use super::proposal_file::{Form, ProposalFile};
use super::proposal_files::{Location, ProposalFiles};
use super::zed;
use crate::change::rebase::MARKER_NOW;
use crate::failure::{Code, Result};
use crate::lsp::client::Client;
use crate::lsp::marks::{Marks, diagnostic};
use crate::lsp::roots::Roots;
use crate::lsp::uri;
use crate::review::editable_diff::{self, ViewText};
use crate::review::{Feedback, Problem, copy};
use crate::session::{Decision, FileEdit, Plan, Report, Review, Session};
use crate::tasks::off_thread;
use crate::text::{Digest, lines};
use crate::workspace::stamp::Stamp;
use crate::workspace::{guard, io_failure, private};

const THEN: &str = "Code actions: Accept all, Reject this hunk, Reject all. Say why: # Reason: ... A # line in a hunk is a comment.";
const THEN_IF_UNREVIEWED: &str = "The files have this already. Delete a hunk to revert it, then pick the code action Keep all. A # line in a hunk is a comment.";
const EMPTY_REASON: &str = "# Reason: ";
const NEW_CLASH: &str = "The file has changed where this edit goes. Use the code action \"Review again\".";
/// A change to more files than this is checked only against their buffers.
const MOST_WATCHED_FILES: usize = 200;
/// A file is checked and kept once typing has paused for this long.
const CHECK_DELAY: Duration = Duration::from_millis(150);

pub struct FileView {
    pub(super) client: Client,
    pub(super) session: Arc<Session>,
    pub(super) roots: Arc<Roots>,
    marks: Arc<Marks>,
    pub(super) files: ProposalFiles,
    /// Two requests to show a proposal must not both write its file.
    preparing: tokio::sync::Mutex<()>,
}

impl FileView {
    pub fn new(client: Client, session: Arc<Session>, roots: Arc<Roots>, marks: Arc<Marks>) -> Arc<Self> {
        let files = ProposalFiles::new(session.calls.token.clone());
        Arc::new(Self { client, session, roots, marks, files, preparing: Default::default() })
    }

    pub fn get(&self, id: &str) -> Option<Arc<ProposalFile>> {
        self.files.get(id)
    }

    pub fn at(&self, path: &Path) -> Option<Arc<ProposalFile>> {
        self.files.at(path)
    }

    /// An editor's key binding may know only the name of its current buffer. Any other `name` is an id.
    pub fn id_of_name(&self, name: &str) -> Result<String> {
        let file_name =
            Path::new(name).file_name().and_then(|name| name.to_str()).filter(|name| name.contains('.'));
        let id = file_name.and_then(|name| name.split('.').next()).unwrap_or(name);
        match (self.files.get(id), file_name) {
            (Some(file), Some(name)) if !file.path.ends_with(name) => Err(Code::InvalidParameter
                .because("This file is an older form of the proposal. Decide it in the newer one.")),
            _ => Ok(id.into()),
        }
    }

    pub fn root_of(&self, plan: &Plan) -> PathBuf {
        self.roots.of(&plan.files[0].snapshot.target)
    }

    /// The file of `plans`, made for the targets' current texts. An earlier one hands over its adjustments.
    pub async fn prepare(self: &Arc<Self>, plans: Vec<Arc<Plan>>) -> Result<Arc<ProposalFile>> {
        let _preparing = self.preparing.lock().await;
        let earlier = self.files.get(&plans[0].proposal.id);
        let (mut review, mut feedback) =
            (self.session.open_review(plans.clone(), None).await?, Feedback::default());
        let needs_diff = earlier.as_ref().is_some_and(|earlier| earlier.needs_diff.load(Relaxed));
        if let Some(earlier) = earlier.clone() {
            let (view, own_earlier) = (self.clone(), earlier.clone());
            let read = move || Some(own_earlier.read(&own_earlier.edited(view.session.buffers()).ok()?));
            let is_there = earlier.path.exists();
            let has_its_form = !needs_diff || earlier.form == Form::Diff;
            if is_there && has_its_form && earlier.review.has_same_texts(&review) {
                return Ok(earlier);
            }
            match off_thread(read).await? {
                Some(Ok((verdict, draft))) => {
                    feedback = verdict.feedback;
                    if draft.is_some() {
                        review =
                            self.session.open_review(plans, Some((earlier.review.clone(), draft))).await?;
                    }
                }
                // Adjustments that cannot be read cannot be carried over.
                Some(Err(_)) if is_there => return Ok(earlier),
                _ => {}
            }
        }
        let view = self.clone();
        off_thread(move || {
            keep_left_out(&view.client, &view.root_of(&review.plan), &review);
            let file = view.write(
                review,
                &feedback,
                needs_diff,
                earlier.as_ref().map_or(1, |earlier| earlier.number + 1),
            )?;
            view.marks.set(&format!("{} clash", file.id), []);
            if let Some(earlier) = earlier.filter(|earlier| earlier.edited(view.session.buffers()).is_ok()) {
                view.keep(&earlier);
                earlier.adjustments.hand_over();
                view.keep(&file);
            }
            Ok(file)
        })
        .await?
    }

    /// `feedback` is what the person has said in the earlier file.
    fn write(
        &self,
        review: Arc<Review>,
        feedback: &Feedback,
        needs_diff: bool,
        number: usize,
    ) -> Result<Arc<ProposalFile>> {
        let (plan, shown) = (&review.plan, &review.shown);
        let (name, form) = match &shown.changes[..] {
            [only] => {
                let name = only.name.rsplit('/').next().unwrap_or_default();
                let open = self.session.buffers().paths();
                let copy_name = self
                    .client
                    .profile
                    .opens_by_zed
                    .then(|| zed::name_of_copy(only, name, &self.roots.all(), &open));
                copy_name
                    .flatten()
                    .filter(|_| feedback.is_empty() && !needs_diff)
                    .map_or_else(|| (format!("{name}.diff"), Form::Diff), |name| (name, Form::Copy))
            }
            _ => ("files.diff".into(), Form::Diff),
        };
        let asks_reason = needs_diff && feedback.is_empty();
        let reasons =
            if asks_reason { format!("\n{EMPTY_REASON}") } else { editable_diff::as_reasons(feedback) };
        let mut written = match form {
            Form::Diff => editable_diff::write(
                shown,
                &(if shown.is_unreviewed { THEN_IF_UNREVIEWED } else { THEN }.to_string() + &reasons),
            ),
            Form::Copy => ViewText { text: copy::write(&shown.changes[0]), first_change: 0 },
        };
        if asks_reason {
            written.first_change = written
                .text
                .lines()
                .position(|line| line.starts_with(EMPTY_REASON.trim()))
                .unwrap_or_default();
        } else if review.clash_lines.iter().any(Option::is_some) {
            let marker = written.text.find(MARKER_NOW);
            written.first_change =
                marker.map_or(written.first_change, |at| lines::count_breaks(&written.text[..at]));
        }
        let (root, id, text) = (self.root_of(plan), shown.id.clone(), written.text.clone());
        let added = self.files.add(Location { root: &root, id: &id, number, name: &name }, &text, |path| {
            let (adjustments, closed, kept_for) =
                (Adjustments::new(root.clone(), &id), Default::default(), Default::default());
            ProposalFile {
                id: id.clone(),
                number,
                path,
                form,
                review: review.clone(),
                written,
                adjustments,
                closed,
                kept_for,
                checked_for: Default::default(),
                has_new_clash: Default::default(),
                needs_diff: needs_diff.into(),
            }
        });
        added.map_err(|error| io_failure("write", "the proposal to .redline/", &error))
    }

    /// The verdict on `file` as the person has it. An error leaves the proposal waiting.
    pub async fn verdict(
        self: &Arc<Self>,
        file: &Arc<ProposalFile>,
        is_accepted: bool,
    ) -> Result<(Decision, Option<Accepted>)> {
        self.await_typing(file).await;
        let (view, file) = (self.clone(), file.clone());
        off_thread(move || {
            let (review, edited) = (&file.review, file.edited(view.session.buffers()));
            if !is_accepted {
                let verdict = edited.map_or_else(|_| review.shown.rejected(None), |it| file.rejection(&it));
                return Ok((review.decision(verdict)?, None));
            }
            let (verdict, draft) = file.read(&edited?).map_err(|problem| {
                view.mark_problem(&file, Some(&problem));
                let Problem { line, message } = problem;
                Code::InvalidParameter
                    .because(format!("Line {} of the proposal: {message} Nothing has changed.", line + 1))
            })?;
            Ok((review.decision(verdict)?, Some((file.adjustments.clone(), (review.clone(), draft)))))
        })
        .await?
    }

    async fn await_typing(&self, file: &ProposalFile) {
        if self.session.buffers().revision(&file.path).is_some() && !self.client.profile.typing_lag.is_zero()
        {
            tokio::time::sleep(self.client.profile.typing_lag).await;
        }
    }

    pub fn uri_of(&self, file: &ProposalFile) -> String {
        self.uri_at(&file.path)
    }

    fn mark_problem(&self, file: &ProposalFile, problem: Option<&Problem>) {
        let mark = |problem: &Problem| {
            (self.uri_of(file), diagnostic(problem.line, DiagnosticSeverity::Error, problem.message.into()))
        };
        self.marks.set(&format!("{} file", file.id), problem.map(mark));
    }

    /// Keeps what the person has typed in `file`, and marks a line that cannot be read.
    fn keep(&self, file: &ProposalFile) {
        let mut kept_for = file.kept_for.lock().unwrap();
        let Ok(edited) = file.edited(self.session.buffers()) else { return };
        if kept_for.replace(Digest::of(&edited.text)) != *kept_for {
            let (text, problem) = file.to_keep(&edited);
            // A file that was closed without saving has its first text again, which says nothing of the kept one.
            if text.is_some() || self.session.buffers().revision(&file.path).is_some() {
                file.adjustments.set_feedback(file.rejection(&edited).feedback);
                file.adjustments.update(&self.client, text.as_deref());
            }
            if self.files.at(&file.path).is_some() {
                self.mark_problem(file, problem.as_ref());
            }
        }
    }

    /// The file that the document `uri` is, also if its proposal has ended.
    pub fn of_uri(&self, uri: &str) -> Option<Arc<ProposalFile>> {
        uri.contains(private::FOLDER).then(|| self.files.any_at(&self.session.buffers().path_of(uri)?))?
    }

    pub fn changed(self: &Arc<Self>, file: Arc<ProposalFile>) {
        let (view, revision) = (self.clone(), self.session.buffers().revision(&file.path));
        tokio::spawn(async move {
            tokio::time::sleep(CHECK_DELAY).await;
            if view.session.buffers().revision(&file.path) == revision {
                let _ = off_thread(move || view.keep(&file)).await;
            }
        });
    }

    /// Warns in each open file whose target has come to clash with it, so that the person learns it before they accept.
    pub async fn warn_of_clashes(&self) {
        let open = self.session.buffers().paths();
        for file in open.iter().filter_map(|path| self.files.at(path)) {
            let plan = &file.review.plan;
            let version = |edit: &FileEdit| {
                (
                    self.session.buffers().revision(edit.path()),
                    (plan.files.len() <= MOST_WATCHED_FILES).then(|| Stamp::of(edit.path())).flatten(),
                )
            };
            let versions: Vec<_> = plan.files.iter().map(version).collect();
            if file.checked_for.lock().unwrap().replace(versions.clone()) == Some(versions) {
                continue;
            }
            let mut has_clash = false;
            for (index, own) in file.review.proposals().enumerate() {
                let Ok((_, plan)) = self.session.calls.find_waiting(&own.shown.id) else { continue };
                let Ok(now) = self.session.open_review(vec![plan], None).await else { continue };
                let earlier = file.review.clone();
                let clashes =
                    move || earlier.proposals().nth(index).is_some_and(|own| now.has_new_clash(own));
                has_clash |= off_thread(clashes).await.unwrap_or(false);
            }
            file.has_new_clash.store(has_clash, Relaxed);
            let mark = (
                self.uri_of(&file),
                diagnostic(file.written.first_change, DiagnosticSeverity::Warning, NEW_CLASH.into()),
            );
            let is_current = self.files.at(&file.path).is_some();
            self.marks.set(&format!("{} clash", file.id), (has_clash && is_current).then_some(mark));
        }
    }

    /// The editor is about to close the document `uri`.
    pub fn closing(&self, uri: &str) {
        if let Some((file, buffer)) = self.of_uri(uri).zip(self.session.buffers().by_uri(uri)) {
            if !file.adjustments.is_accepted() && buffer.sync_state().has_unsaved_text() {
                self.keep(&file);
            }
            *file.closed.lock().unwrap() = Some((buffer, Instant::now()));
        }
    }

    /// The proposal `id` has ended. Names the file that keeps its adjustments, if those did not land.
    pub fn close(&self, id: &str, report: &Report) -> Option<String> {
        let file = self.files.get(id)?;
        if !file.adjustments.is_accepted() {
            self.keep(&file);
        }
        let kept = file.adjustments.end(report, !self.session.is_closed());
        self.discard(&file);
        kept
    }

    pub fn discard(&self, file: &ProposalFile) {
        self.files.remove(&file.id, file.was_announced(self.session.buffers()));
        self.mark_problem(file, None);
        self.marks.set(&format!("{} clash", file.id), []);
        self.sweep();
    }

    /// The server is ending.
    pub fn close_all(&self) {
        let is_open = |file: &Arc<ProposalFile>| self.session.buffers().revision(&file.path).is_some();
        self.files.remove_all().into_iter().filter(is_open).for_each(|file| self.keep(&file));
        self.sweep();
    }

    pub fn sweep(&self) {
        let open = if self.session.is_closed() { Vec::new() } else { self.session.buffers().paths() };
        self.files.sweep(&self.roots.resolved(), &open);
    }

    /// `:write-all` brings back the file of a decided proposal, and closing it frees its folder.
    pub fn sweep_after(&self, uri: &str) {
        let path = uri.contains(private::FOLDER).then(|| uri::to_path(uri)).flatten();
        if path
            .and_then(|path| guard::resolve(path.parent()?).ok())
            .is_some_and(|folder| self.files.has_used(&folder))
        {
            self.sweep();
        }
    }
}
