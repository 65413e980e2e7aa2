//! Watches the files of open buffers, since Helix and Neovim do not. A buffer that falls behind is reloaded where
//! the editor allows that, and is otherwise marked.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use tower_lsp_server::gen_lsp_types::DiagnosticSeverity;

use super::client::Client;
use super::marks::{Marks, diagnostic};
use super::profile::Profile;
use super::protocol::{ReloadNotification, Uris};
use super::views::Views;
use crate::session::{Saving, Session};
use crate::tasks::off_thread;
use crate::workspace::baseline::SyncState;
use crate::workspace::private;

/// Polling needs no watch for each folder, works on every disk, and costs one `stat` for each open file.
const PERIOD: Duration = Duration::from_millis(400);
const OWNER: &str = "disk";

fn warning(profile: &Profile, state: SyncState, exists: bool) -> String {
    let reload = profile.reload_key.map_or("Reload it".into(), |key| format!("Run {key}"));
    match (state, exists) {
        (SyncState::Diverged, true) => {
            "Changed on disk, and a save would erase that. Use the code action \"Merge the change on disk\"."
                .into()
        }
        (_, true) => format!("Out of date: the file changed on disk. {reload}; nothing here is unsaved."),
        (_, false) => "This file is gone from the disk. Saving would bring it back.".into(),
    }
}

pub async fn run(session: Arc<Session>, client: Client, marks: Arc<Marks>, views: Arc<Views>) {
    let mut behind_before = HashMap::new();
    loop {
        tokio::time::sleep(PERIOD).await;
        if behind_before.is_empty() && session.buffers().paths().is_empty() {
            continue;
        }
        views.files.warn_of_clashes().await;
        let own_session = session.clone();
        let look = move || {
            let buffers = own_session.buffers().all_checked().into_iter();
            let behind = buffers
                .filter(|buffer| buffer.baseline.has_disk_changed() && !buffer.uri.contains(private::FOLDER));
            behind
                .map(|buffer| (buffer.uri.clone(), (buffer.sync_state(), buffer.baseline.disk.stamp)))
                .collect()
        };
        let behind: HashMap<_, _> = off_thread(look).await.unwrap_or_default();
        let (mut uris, mut warnings) = (Vec::new(), Vec::new());
        for (uri, now @ (state, stamp)) in &behind {
            let is_new = behind_before.get(uri) != Some(now);
            if is_new
                && *state == SyncState::OutOfDate
                && stamp.is_some()
                && client.profile.saving == Saving::GivenText
            {
                uris.push((**uri).into());
            }
            // An editor that reloads gets the time to do so.
            if !(is_new && client.profile.reloads_buffers) {
                let message = warning(&client.profile, *state, stamp.is_some());
                warnings.push((uri.to_string(), diagnostic(0, DiagnosticSeverity::Warning, message)));
            }
        }
        if !uris.is_empty() {
            client.notify::<ReloadNotification>(Uris { uris });
        }
        marks.set(OWNER, warnings);
        behind_before = behind;
    }
}
