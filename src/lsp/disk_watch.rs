//! Watches the files of open buffers, since Helix and Neovim do not. A buffer that falls behind is reloaded where
//! the editor allows that, and is otherwise marked.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use tower_lsp_server::gen_lsp_types::DiagnosticSeverity;

use super::client::Client;
use super::editor;
use super::marks::{Marks, diagnostic};
use super::profile::Profile;
use super::roots::Roots;
use super::saves::Saves;
use super::views::Views;
use crate::session::Session;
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

pub async fn run(
    session: Arc<Session>,
    client: Client,
    marks: Arc<Marks>,
    views: Arc<Views>,
    saves: Arc<Saves>,
    roots: Arc<Roots>,
) {
    let mut behind_before = HashMap::new();
    loop {
        tokio::time::sleep(PERIOD).await;
        if behind_before.is_empty() && session.buffers().paths().is_empty() {
            continue;
        }
        views.files.warn_of_clashes().await;
        let (own_session, saves, roots) = (session.clone(), saves.clone(), roots.clone());
        let look = move || {
            let buffers = own_session.buffers().all_checked();
            saves.find_unreported(&buffers, &roots);
            let behind = buffers
                .into_iter()
                .filter(|buffer| buffer.baseline.has_disk_changed() && !buffer.uri.contains(private::FOLDER));
            behind.map(|buffer| (buffer.sync_state(), buffer)).collect()
        };
        let behind: Vec<_> = off_thread(look).await.unwrap_or_default();
        let (mut outdated, mut warnings, mut behind_now) = (Vec::new(), Vec::new(), HashMap::new());
        for (state, buffer) in &behind {
            let now = (*state, buffer.baseline.disk.stamp);
            let is_new = behind_before.get(&buffer.uri) != Some(&now);
            behind_now.insert(buffer.uri.clone(), now);
            outdated.extend((is_new && *state == SyncState::OutOfDate).then_some(buffer));
            // An editor that reloads gets the time to do so.
            if !(is_new && client.profile.reloads_buffers) {
                let message = warning(&client.profile, *state, now.1.is_some());
                warnings.push((buffer.uri.to_string(), diagnostic(0, DiagnosticSeverity::Warning, message)));
            }
        }
        editor::reload(&client, outdated);
        marks.set(OWNER, warnings);
        behind_before = behind_now;
    }
}
