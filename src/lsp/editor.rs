//! The editor, as the session sees it.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::{BoxFuture, join_all};
use tower_lsp_server::gen_lsp_types::{
    ApplyWorkspaceEditParams, ApplyWorkspaceEditRequest, DocumentChange, WorkspaceEdit,
};

use super::client::Client;
use super::profile::Profile;
use super::protocol::{
    CheckParams, CheckRequest, DiskStamp, ReloadNotification, SaveNotification, Uris, WriteParams,
    WriteRequest,
};
use super::window::EditorWindow;
use super::{moved, uri, workspace_edit};
use crate::change::Operation;
use crate::failure::Result;
use crate::link::Window;
use crate::present::person;
use crate::session::{Answer, Checking, Editor, FileEdit, Notice, Saving, Sending, text_bytes};
use crate::tasks::off_thread_if_large;
use crate::workspace::buffer::Buffer;

pub struct LspEditor {
    pub client: Client,
    pub window: Arc<EditorWindow>,
}

/// Whether the editor, given an edit to this closed file, would load and save it as we read it.
pub fn can_edit_closed(profile: &Profile, file: &FileEdit) -> bool {
    let format = file.snapshot.format;
    let can_make = match file.change.operation {
        Operation::Edit => true,
        Operation::Create => {
            profile.creates_files && !format.has_bom && !file.change.edits.inserted().is_empty()
        }
        Operation::Delete | Operation::Move { .. } => false,
    };
    format.is_self_evident()
        && can_make
        && matches!(workspace_edit::fit(profile, file.clone()), Ok((_, None)))
}

pub async fn apply(client: &Client, label: &str, edit: WorkspaceEdit) -> Result<(), String> {
    let label = (!client.profile.prints_labels).then(|| label.into());
    let answer = client
        .request::<ApplyWorkspaceEditRequest>(ApplyWorkspaceEditParams { label, edit, metadata: None })
        .await?;
    if answer.applied { Ok(()) } else { Err(answer.failure_reason.unwrap_or("it refused".into())) }
}

/// Has `buffers`, which have no unsaved text, follow their files, where the editor needs and takes such a request.
pub fn reload<'a>(client: &Client, buffers: impl IntoIterator<Item = &'a Buffer>) {
    let existing = buffers.into_iter().filter(|buffer| buffer.baseline.disk.stamp.is_some());
    let uris: Vec<_> = existing.map(|buffer| (*buffer.uri).into()).collect();
    if client.profile.saving == Saving::GivenText && !uris.is_empty() {
        client.notify::<ReloadNotification>(Uris { uris });
    }
}

async fn send(client: &Client, files: Vec<FileEdit>, sending: Sending, label: &str) -> Result<(), String> {
    let (profile, description, bytes) = (client.profile.clone(), label.to_string(), text_bytes(&files));
    let build = move || workspace_edit::build(&profile, &files, sending, &description);
    let mut edit = off_thread_if_large(bytes, build).await.map_err(|failure| failure.message)?;
    // Neovim checks no version of 0. A buffer's first change takes its version past 1, so 1 can stand for 0.
    if let Some([DocumentChange::TextDocumentEdit(first), ..]) = edit.document_changes.as_deref_mut()
        && client.profile.checks_versions_loosely
        && first.text_document.version == Some(0)
    {
        first.text_document.version = Some(1);
    }
    apply(client, label, edit).await
}

impl Editor for LspEditor {
    fn name(&self) -> &str {
        &self.client.profile.name
    }

    fn takes_closed(&self, file: &FileEdit) -> bool {
        self.client.profile.skips_review && can_edit_closed(&self.client.profile, file)
    }

    fn fit(&self, file: FileEdit) -> Result<(FileEdit, Option<String>)> {
        workspace_edit::fit(&self.client.profile, file)
    }

    fn send(&self, files: Vec<FileEdit>, sending: Sending, label: String) -> Answer {
        let client = self.client.clone();
        Box::pin(async move {
            if !client.profile.applies_edits {
                return Err("it takes no edits from a server".into());
            }
            let files_a_request = if client.profile.checks_versions_loosely { 1 } else { files.len() };
            let requests =
                files.chunks(files_a_request).map(|files| send(&client, files.to_vec(), sending, &label));
            join_all(requests).await.into_iter().collect()
        })
    }

    fn typing_lag(&self) -> Duration {
        self.client.profile.typing_lag
    }

    fn reopening_lag(&self) -> Duration {
        self.window.reopening_lag()
    }

    fn hides_files(&self) -> bool {
        self.client.profile.hides_stale_files
    }

    fn is_suspended(&self) -> bool {
        self.window.is_suspended()
    }

    fn saving(&self) -> Saving {
        self.client.profile.saving
    }

    fn save(&self, buffers: &[Buffer]) {
        self.client.notify::<SaveNotification>(Uris {
            uris: buffers.iter().map(|buffer| (*buffer.uri).into()).collect(),
        });
    }

    fn write(&self, buffer: &Buffer, text: String) -> Answer {
        let disk = buffer.baseline.disk.stamp.map(|stamp| DiskStamp {
            size: stamp.size,
            seconds: stamp.modified.as_secs(),
            nanoseconds: stamp.modified.subsec_nanos(),
        });
        let (client, params) = (self.client.clone(), WriteParams { uri: (*buffer.uri).into(), text, disk });
        // Lua sends an empty table as a list, so the answer has no fixed shape.
        Box::pin(async move {
            client.request::<WriteRequest>(params).await?["error"]
                .as_str()
                .map_or(Ok(()), |why| Err(why.into()))
        })
    }

    fn reload(&self, buffer: &Buffer) {
        reload(&self.client, [buffer]);
    }

    fn follow_move(&self, buffer: &Buffer, to: &Path) {
        moved::announce(&self.client, buffer, to);
    }

    fn reports_errors(&self) -> bool {
        self.client.profile.reports_errors
    }

    fn check(&self, paths: Vec<PathBuf>, checking: Checking) -> BoxFuture<'static, bool> {
        let uris = paths.iter().map(|path| uri::from_path(path).into()).collect();
        let (client, params) =
            (self.client.clone(), CheckParams { uris, is_edited: checking == Checking::AfterEdit });
        Box::pin(async move {
            client.request::<CheckRequest>(params).await.is_ok_and(|answer| answer["isChecked"] == true)
        })
    }

    fn tell(&self, notice: Notice) {
        let text = person::notice(&notice, self.client.profile.save_key);
        match notice {
            Notice::NotAsAccepted { kept: Some(_), .. } => self.client.say_kept(&text),
            _ => self.client.warn(&text),
        }
    }
}
