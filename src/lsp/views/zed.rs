//! Zed cannot be asked over LSP to show a document, but its command line opens one, or a diff tab.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use serde_json::json;

use super::{Form, ProposalFile};
use crate::lsp::server::Server;
use crate::session::{Outcome, Placed, Plan, Ticket};
use crate::text::words::{fenced, visible};

/// A prompt that is longer hides its buttons.
const MOST_PROMPT_LINES: usize = 30;

/// Linux distributions rename it, as ZFS has a `zed` too.
fn program() -> Option<PathBuf> {
    ["zeditor", "zedit", "zed"].into_iter().find_map(|name| which::which(name).ok())
}

/// Zed's prompts render Markdown, and users' text must stay text.
pub fn as_code(text: &str) -> String {
    let ticks = crate::text::words::backticks_round(text, 1);
    format!("{ticks} {} {ticks}", visible(text))
}

impl Server {
    /// The name for a copy of `file` in Zed's diff tab, where that is the view to use.
    pub(super) fn name_of_copy(&self, file: &Placed, name: &str) -> Option<String> {
        // Zed would turn a lone CR into a line break.
        let has_lone_cr = || crate::review::copy::write(&file.change).contains('\r');
        if !self.profile.is_zed || program().is_none() || has_lone_cr() {
            return None;
        }
        // Unsaved adjustments reach us only in a language that we are attached to.
        let is_attached = file.place.buffer.is_some() && name.rfind('.').is_some_and(|dot| dot > 0);
        Some(if is_attached { name.into() } else { format!("{name}.txt") })
    }

    /// The working folder picks Zed's window.
    pub(super) async fn run_zed(&self, root: &Path, arguments: &[&OsStr]) -> bool {
        let Some(program) = program() else { return false };
        let mut command = tokio::process::Command::new(program);
        let status = command
            .args(arguments)
            .current_dir(root)
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .status();
        tokio::time::timeout(Duration::from_secs(5), status)
            .await
            .map_or(true, |status| status.is_ok_and(|status| status.success()))
    }

    pub(super) async fn show_in_zed(
        self: &Arc<Self>,
        ticket: &Arc<Ticket>,
        plan: &Plan,
        file: &ProposalFile,
    ) -> bool {
        let (root, target) = (self.root_of(plan), &plan.files[0]);
        let is_open = if file.form == Form::Copy {
            // The old side must exist, and must be the text that the proposal was made for.
            let is_current = target.path().exists()
                && target.place.format.is_self_evident()
                && !self.session.has_moved(target);
            let old_name = format!("old.{}", file.path.extension().unwrap_or_default().to_string_lossy());
            let old = if is_current {
                Ok(target.place.target.written().into())
            } else {
                self.write_beside(plan, &old_name, &target.change.old)
            };
            match old {
                Ok(old) => {
                    self.run_zed(&root, &["--diff".as_ref(), old.as_os_str(), file.path.as_os_str()]).await
                }
                Err(_) => false,
            }
        } else {
            self.run_zed(&root, &[format!("{}:{}", file.path.display(), file.first_change + 1).as_ref()])
                .await
        };
        let is_inline =
            !is_open && file.form == Form::Diff && file.written.lines().count() <= MOST_PROMPT_LINES;
        if !is_open && !is_inline {
            return false;
        }
        let mut message = as_code(
            if plan.order.is_form { ticket.title.clone() } else { plan.proposal.headline() }.as_str(),
        );
        message.extend(plan.proposal.notes.iter().map(|note| format!("\n\n{}", as_code(note))));
        message += &match is_inline {
            true => format!(
                "\n\n{}",
                fenced("diff", file.written.lines().skip_while(|line| line.starts_with('#')))
            ),
            false => {
                "\n\nAdjust the new text in its tab if you like, and keep the tab open until you decide."
                    .into()
            }
        };
        tokio::spawn(self.clone().prompt(ticket.clone(), message));
        true
    }

    async fn prompt(self: Arc<Self>, ticket: Arc<Ticket>, message: String) {
        let prompt = json!({ "type": 3, "message": message, "actions": [{ "title": "Accept" }, { "title": "Reject" }] });
        // Closing the prompt is no verdict. A diff that cannot be read leaves the question open.
        while let Some(choice) = self
            .peer
            .request("window/showMessageRequest", prompt.clone())
            .await
            .ok()
            .filter(|choice| !choice.is_null())
        {
            let Err(failure) = self.decide_in_view(&ticket, choice["title"] == "Accept", None).await else {
                return;
            };
            self.say_failed(&Outcome::failed(failure));
            if ticket.plan().is_none() {
                return;
            }
        }
    }
}
