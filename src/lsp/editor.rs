//! The editor, as the session sees it.

use std::sync::{Arc, Weak};
use std::time::Duration;

use futures_util::future::{BoxFuture, join_all};
use serde_json::{Value, json};

use super::profile::View;
use super::server::Server;
use super::workspace_edit;
use crate::failure::Result;
use crate::session::{Editor, Outcome, Placed, Sending, Ticket, off_thread_if_large, text_bytes};

/// Zed reopens a document within this of closing it for no reason.
const REOPENING: Duration = Duration::from_millis(250);

pub struct Client(pub Weak<Server>);

impl Client {
    fn server(&self) -> Arc<Server> {
        self.0.upgrade().expect("the server lives as long as the process")
    }
}

impl Server {
    /// Whether the editor, given an edit to this closed file, would load and save it as we read it.
    pub fn can_edit_closed(&self, file: &Placed) -> bool {
        let format = file.place.format;
        let can_create = || self.profile.creates_files && !format.has_bom;
        format.is_self_evident()
            && (!file.change.is_new() || can_create())
            && matches!(workspace_edit::fit(&self.profile, file.clone()), Ok((_, None)))
    }

    pub async fn apply(&self, label: &str, edit: Value) -> Result<(), String> {
        let mut params = json!({});
        params["edit"] = edit;
        if !self.profile.prints_labels {
            params["label"] = label.into();
        }
        match self.peer.request("workspace/applyEdit", params).await {
            Ok(answer) if answer["applied"] == true => Ok(()),
            Ok(answer) => Err(answer["failureReason"].as_str().unwrap_or("it refused").into()),
            Err(error) => Err(error.message.into()),
        }
    }

    async fn send(&self, files: &[Placed], sending: Sending, label: &str) -> Result<(), String> {
        let (profile, files, description) = (self.profile.clone(), files.to_vec(), label.to_string());
        let bytes = text_bytes(&files);
        let build = move || workspace_edit::build(&profile, &files, sending, &description);
        let mut edit = off_thread_if_large(bytes, build).await.map_err(|failure| failure.message)?;
        // A buffer's first change takes its version past 1, so 1 stands for 0 and is checked.
        if let Some(version) = edit
            .pointer_mut("/documentChanges/0/textDocument/version")
            .filter(|version| self.profile.checks_versions_loosely && **version == 0)
        {
            *version = 1.into();
        }
        self.apply(label, edit).await
    }
}

impl Editor for Client {
    fn takes_closed(&self, file: &Placed) -> bool {
        let server = self.server();
        server.profile.skips_review && server.can_edit_closed(file)
    }

    fn fit(&self, file: Placed) -> Result<(Placed, Option<String>)> {
        workspace_edit::fit(&self.server().profile, file)
    }

    fn send<'a>(
        &'a self,
        files: &'a [Placed],
        sending: Sending,
        label: &'a str,
    ) -> BoxFuture<'a, Result<(), String>> {
        Box::pin(async move {
            let server = self.server();
            if !server.profile.applies_edits {
                return Err("it takes no edits from a server".into());
            }
            let files_a_request = if server.profile.checks_versions_loosely { 1 } else { files.len() };
            join_all(files.chunks(files_a_request).map(|files| server.send(files, sending, label)))
                .await
                .into_iter()
                .collect()
        })
    }

    fn typing_lag(&self) -> Duration {
        self.server().profile.typing_lag
    }

    fn reopening_lag(&self) -> Duration {
        let server = self.server();
        let last_close = server.last_close.lock().unwrap().filter(|_| server.profile.is_zed);
        last_close.map_or(Duration::ZERO, |at| REOPENING.saturating_sub(at.elapsed()))
    }

    fn hides_files(&self) -> bool {
        self.server().profile.hides_errors_and_files
    }

    fn save(&self, files: &[Placed]) {
        let server = self.server();
        if server.profile.view == View::Diff && !files.is_empty() {
            server.peer.notify(
                "redline/save",
                json!({ "uris": files.iter().map(workspace_edit::uri_of).collect::<Vec<_>>() }),
            );
        }
    }

    fn waiting(&self, ticket: &Arc<Ticket>) {
        self.server().announce_waiting(ticket);
    }

    fn ended(&self, ticket: &Arc<Ticket>, outcome: &Arc<Outcome>) {
        self.server().announce_end(ticket, outcome);
    }

    fn tell(&self, line: &str) {
        self.server().warn(line);
    }
}
