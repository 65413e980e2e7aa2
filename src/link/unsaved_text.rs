//! Both ends of the question what unsaved text another editor has for a file.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::connection::Connection;
use super::editor_info::EditorInfo;
use super::wire::{Ask, Reply};
use crate::failure::Result;
use crate::session::{Session, UnsavedText};
use crate::tasks::off_thread;

/// An editor that does not answer is left out.
pub async fn ask(own_token: &str, path: &Path) -> Vec<UnsavedText> {
    let editors = EditorInfo::all_but(own_token).unwrap_or_default();
    let replies = Connection::ask_all(editors, &Ask::UnsavedText(path.into()), |it| it.overlaps(path)).await;
    let text = |(_, reply)| if let Reply::UnsavedText(text) = reply { text } else { None };
    replies.unwrap_or_default().into_iter().filter_map(text).collect()
}

pub async fn answer(session: Arc<Session>, path: PathBuf) -> Result<Reply> {
    off_thread(move || UnsavedText::of(&session.buffers().checked(&path)?)).await.map(Reply::UnsavedText)
}
