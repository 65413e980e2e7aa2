//! Reports the person's saves to the store, so that a shell command which runs meanwhile is not blamed for them.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Mutex, mpsc};

use crate::workspace::baseline::Text;
use crate::workspace::buffer::Buffer;
use crate::workspace::guard;
use crate::workspace::unreviewed::{Folder, Store};

struct Save {
    path: PathBuf,
    /// The editor's workspace folders.
    roots: Vec<PathBuf>,
    base: Text,
    saved: Text,
}

#[derive(Default)]
pub struct Saves {
    /// By URI, each buffer's base at its last change. A look at the disk may move the base before the save is reported.
    bases: Mutex<HashMap<String, Text>>,
    /// One thread takes them, so that they keep their order while it waits for the store.
    queue: std::sync::OnceLock<mpsc::Sender<Save>>,
}

impl Saves {
    pub fn changed(&self, buffer: &Buffer) {
        self.bases.lock().unwrap().insert(buffer.uri.to_string(), buffer.baseline.base().text.clone());
    }

    pub fn forget(&self, uri: &str) -> Option<Text> {
        self.bases.lock().unwrap().remove(uri)
    }

    /// Call it once `buffer` has taken the save as its base.
    pub fn saved(&self, buffer: &Buffer, roots: Vec<PathBuf>) {
        let Some(base) = self.forget(&buffer.uri) else { return };
        let saved = buffer.baseline.base().text.clone();
        // Helix reports a save late, and what was typed since belongs to the next one.
        self.changed(buffer);
        let queue = self.queue.get_or_init(|| {
            let (sender, saves) = mpsc::channel();
            std::thread::spawn(move || saves.into_iter().for_each(record));
            sender
        });
        let _ = queue.send(Save { path: buffer.path.to_path_buf(), roots, base, saved });
    }
}

fn record(Save { path, roots, base, saved }: Save) {
    let holding = Vec::from_iter(
        roots.iter().filter_map(|root| guard::resolve(root).ok()).filter(|root| path.starts_with(root)),
    );
    let starts = path.parent().into_iter().chain(holding.iter().map(PathBuf::as_path));
    let mut roots = Vec::from_iter(starts.filter_map(|start| Some(Folder::around(start).ok()?.root)));
    roots.dedup();
    for mut store in roots.iter().filter_map(|root| Store::existing(root).ok()?).filter(Store::needs_saves) {
        store.record_save(&guard::name_in(store.root(), &path), &base.to_text(), &saved.to_text());
        let _ = store.save().inspect_err(|error| tracing::warn!(%error, "cannot note a save"));
    }
}
