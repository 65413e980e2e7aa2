//! Lets a session ask the other editors on this machine.

use std::path::{Path, PathBuf};

use tokio::runtime::Handle;

use super::connection::Connection;
use super::editor_info::EditorInfo;
use super::wire::{Ask, Reply};
use crate::failure::Result;
use crate::session::{OtherEditors, UnsavedFile, UnsavedText};
use crate::workspace::guard;

pub struct RunningEditors {
    own_token: String,
    runtime: Handle,
}

impl RunningEditors {
    pub fn besides(own_token: &str) -> Box<Self> {
        Box::new(Self { own_token: own_token.into(), runtime: Handle::current() })
    }
}

impl OtherEditors for RunningEditors {
    fn unsaved_files(&self, roots: &[PathBuf]) -> Result<Vec<UnsavedFile>> {
        let editors = EditorInfo::all_but(&self.own_token)?;
        if editors.is_empty() {
            return Ok(Vec::new());
        }
        let roots: Vec<PathBuf> = roots.iter().filter_map(|root| guard::resolve(root).ok()).collect();
        let is_concerned = |editor: &EditorInfo| roots.iter().any(|root| editor.overlaps(root));
        let replies =
            self.runtime.block_on(Connection::ask_all(editors, &Ask::UnsavedFiles, is_concerned))?;
        let files = replies.into_iter().flat_map(|(_, reply)| match reply {
            Reply::UnsavedFiles(files) => files,
            _ => Vec::new(),
        });
        Ok(files.collect())
    }

    fn unsaved_texts(&self, path: &Path) -> Vec<UnsavedText> {
        let editors = EditorInfo::all_but(&self.own_token).unwrap_or_default();
        self.runtime.block_on(super::unsaved_text::ask(editors, path))
    }
}
