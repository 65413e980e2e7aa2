//! Zed cannot be asked over LSP to show a document, but its command line opens one, or a diff tab.

mod program;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use serde_json::json;

use self::program::program;
use super::{Form, ProposalFile};
use crate::lsp::server::Server;
use crate::review::copy;
use crate::session::{Outcome, Placed, Plan, Ticket};
use crate::text::endings::to_lf;
use crate::text::words::{backticks_round, counted, fenced, visible};
use crate::workspace::private;

/// A prompt that is longer hides its buttons.
const MOST_PROMPT_LINES: usize = 30;
/// The command line returns once Zed has opened the file.
const OPENING_PATIENCE: Duration = Duration::from_secs(5);
const NEXT_HUNK: &str = if cfg!(target_os = "macos") { "Cmd+F8" } else { "Ctrl+F8" };
const ACCEPT: &str = "Accept";
const ACCEPT_SAVED: &str = "Accept as saved";
const UNSEEN: &str =
    "redline cannot see unsaved changes in the proposal's tab. If you adjusted it, save it first.";

/// Zed's prompts render Markdown, and users' text must stay text.
pub fn as_code(text: &str) -> String {
    let ticks = backticks_round(text, 1);
    format!("{ticks} {} {ticks}", visible(text))
}

impl Server {
    /// The name for a copy of `file` in Zed's diff tab, where that is the view to use.
    pub(super) fn name_of_copy(&self, file: &Placed, name: &str) -> Option<String> {
        // Zed would turn a lone CR into a line break, and take a leading U+FEFF for a BOM.
        let loads_as_is = |text: &str| !text.contains('\r') && !text.starts_with('\u{feff}');
        let is_shown_as_is =
            || loads_as_is(&copy::write(&file.change)) && loads_as_is(&to_lf(&file.change.old));
        // A window on a single file has that as its root, and a diff tab would need a folder.
        let has_folder = || self.roots().iter().any(|root| root.is_dir());
        if !self.profile.is_zed || program().is_none() || !has_folder() || !is_shown_as_is() {
            return None;
        }
        // Unsaved adjustments reach us only in a language that we are attached to.
        let extension = Path::new(name).extension().filter(|extension| extension.is_ascii());
        let is_attached = extension.is_some()
            && self.session.buffers.paths().iter().any(|open| open.extension() == extension);
        Some(if is_attached || name.ends_with(".txt") { name.into() } else { format!("{name}.txt") })
    }

    /// The working folder picks Zed's window.
    pub(super) async fn run_zed(&self, root: &Path, arguments: &[&OsStr]) -> bool {
        let Some(program) = program() else { return false };
        let status = tokio::process::Command::new(&program.path)
            .args(&program.options)
            .args(arguments)
            .current_dir(root.ancestors().find(|folder| folder.is_dir()).unwrap_or(root))
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .status();
        tokio::time::timeout(OPENING_PATIENCE, status)
            .await
            .map_or(true, |status| status.is_ok_and(|status| status.success()))
    }

    pub(super) async fn show_in_zed(
        self: &Arc<Self>,
        ticket: &Arc<Ticket>,
        plan: &Plan,
        file: &Arc<ProposalFile>,
    ) -> bool {
        let is_open = self.open_tab(plan, file).await;
        let advice = match file.form {
            Form::Copy if is_open => {
                let change = &plan.proposal.changes[0];
                let (hunks, line) = (change.diff().hunks.len(), change.first_changed_line() + 1);
                // The tab opens at its top, where none of them may be in sight.
                format!(
                    "{}, from line {line} ({NEXT_HUNK} goes to the next). You can adjust the new text in its tab.",
                    counted(hunks, "hunk")
                )
            }
            Form::Diff if is_open => "You can adjust the + lines in its tab.".into(),
            Form::Replacement if is_open => "Type the new text on the + line in its tab.".into(),
            Form::Diff if file.written.lines().count() <= MOST_PROMPT_LINES => {
                fenced("diff", file.written.lines().skip_while(|line| line.starts_with('#')))
            }
            _ => return false,
        };
        let title = if plan.order.request.is_form { ticket.title.clone() } else { plan.proposal.headline() };
        let parts = [&title].into_iter().chain(&plan.proposal.notes).map(|text| as_code(text));
        let message = parts.chain([advice]).collect::<Vec<_>>().join("\n\n");
        tokio::spawn(self.clone().prompt(ticket.clone(), is_open.then(|| file.clone()), message));
        true
    }

    async fn open_tab(&self, plan: &Plan, file: &ProposalFile) -> bool {
        let root = self.root_of(plan);
        if file.form != Form::Copy {
            let place = format!("{}:{}", file.path.display(), file.first_change + 1);
            return self.run_zed(&root, &[place.as_ref()]).await;
        }
        let Some(old) = self.write_sides(plan, file) else { return false };
        self.run_zed(&root, &["--diff".as_ref(), old.as_os_str(), file.path.as_os_str()]).await
    }

    /// Readies both sides of the diff tab, and names the old one.
    fn write_sides(&self, plan: &Plan, file: &ProposalFile) -> Option<PathBuf> {
        // Zed drops a closed diff tab's unsaved adjustments without asking.
        if self.session.buffers.get(&file.path).is_none() {
            private::write_file(&file.path, &file.text(&self.session.buffers).ok()?.0).ok()?;
        }
        // Against the target itself, later typing there would look like part of the proposal.
        self.views
            .files
            .write_beside(self.place_for(plan, "before"), &to_lf(&plan.proposal.changes[0].old))
            .ok()
    }

    /// Whether the person chose `accept`. Closing the prompt is no verdict.
    async fn ask_verdict(&self, message: &str, accept: &str) -> Option<bool> {
        let actions = json!([{ "title": accept }, { "title": "Reject" }]);
        let prompt = json!({ "type": 3, "message": message, "actions": actions });
        let choice = self.peer.request("window/showMessageRequest", prompt).await.ok()?;
        Some(choice["title"].as_str()? == accept)
    }

    async fn prompt(self: Arc<Self>, ticket: Arc<Ticket>, tab: Option<Arc<ProposalFile>>, message: String) {
        // A proposal that cannot be read leaves the question open.
        while let Some(mut accepts) = self.ask_verdict(&message, ACCEPT).await {
            let is_unseen = tab.as_ref().is_some_and(|file| !file.was_announced(&self.session.buffers));
            if accepts && is_unseen && ticket.plan().is_some() {
                let Some(again) = self.ask_verdict(UNSEEN, ACCEPT_SAVED).await else { return };
                accepts = again;
            }
            let Err(failure) = self.decide_in_view(&ticket, accepts, None).await else { return };
            // Zed cannot withdraw a prompt, so the person may only be clearing an old one away.
            if ticket.plan().is_none() {
                return self.say(&failure.message);
            }
            self.say_failed(&Outcome::failed(failure));
        }
    }
}
