//! Picks the editor for a call.

use std::path::PathBuf;

use super::connection::Connection;
use super::editor_info::EditorInfo;
use super::wire::{Ask, Probe, Reply};
use crate::failure::Result;
use crate::session::CallerId;
use crate::text::Digest;

/// Picks among `editors` for the resolved `paths`. `call` is the call's key, with its caller.
///
/// The editor that has the call already comes first, then one that responds, then one with unsaved text there, then
/// the one last used. If some editor has the file open and would not reload it, those that have it open go before the
/// one last used.
pub async fn route(
    mut editors: Vec<EditorInfo>,
    paths: &[PathBuf],
    call: Option<(Digest, CallerId)>,
) -> Result<Option<EditorInfo>> {
    let holds = |editor: &EditorInfo| paths.iter().any(|path| editor.holds(path));
    if editors.is_empty() || matches!(&editors[..], [only] if holds(only)) {
        return Ok(editors.pop());
    }
    // Every editor is asked, as one may have a file open from outside its workspace.
    let is_concerned = |editor: &EditorInfo| paths.iter().any(|path| editor.overlaps(path));
    let replies =
        Connection::ask_all(editors, &Ask::Probe { paths: paths.into(), call }, is_concerned).await?;
    let mut probed: Vec<(EditorInfo, Probe)> = Vec::new();
    for (editor, reply) in replies {
        match reply {
            Reply::Probed(probe) if probe.has_call || probe.has_open || holds(&editor) => {
                probed.push((editor, probe))
            }
            _ => {}
        }
    }
    let must_be_open = probed.iter().any(|(_, probe)| probe.needs_edit && probe.is_responsive);
    let best = probed.into_iter().max_by_key(|(_, probe)| {
        (
            probe.has_call,
            probe.is_responsive,
            probe.has_unsaved_text,
            must_be_open && probe.has_open,
            probe.last_used,
        )
    });
    Ok(best.map(|(editor, _)| editor))
}
