//! Reports the person's saves to the store, so that a shell command which runs meanwhile is not blamed for them.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Mutex, mpsc};

use super::roots::Roots;
use crate::workspace::baseline::Text;
use crate::workspace::buffer::Buffer;
use crate::workspace::guard;
use crate::workspace::stamp::Stamp;
use crate::workspace::unreviewed::{Folder, Store};

struct Save {
    path: PathBuf,
    /// The editor's workspace folders.
    roots: Vec<PathBuf>,
    /// There is none for a buffer that has not changed since it was opened or given a new name.
    base: Option<Text>,
    saved: Text,
}

/// A buffer as of its last change.
#[derive(Clone)]
struct Known {
    version: i32,
    base: Text,
    stamp: Option<Stamp>,
}

#[derive(Default)]
pub struct Saves {
    /// By URI. A look at the disk may move a buffer's base before the save is reported.
    known: Mutex<HashMap<String, Known>>,
    /// One thread takes them, so that they keep their order while it waits for the store.
    queue: std::sync::OnceLock<mpsc::Sender<Save>>,
}

impl Saves {
    pub fn changed(&self, buffer: &Buffer) {
        let (base, stamp) = (buffer.baseline.base().text.clone(), buffer.baseline.disk.stamp);
        let known = Known { version: buffer.version, base, stamp };
        self.known.lock().unwrap().insert(buffer.uri.to_string(), known);
    }

    pub fn forget(&self, uri: &str) -> Option<Text> {
        Some(self.known.lock().unwrap().remove(uri)?.base)
    }

    /// Takes a file that has come to hold its buffer's unsaved text for saved, as after Neovim's `:noautocmd write`.
    pub fn find_unreported(&self, buffers: &[Buffer], roots: &Roots) {
        for buffer in buffers.iter().filter(|buffer| !buffer.baseline.has_disk_changed()) {
            let known = self.known.lock().unwrap().get(&*buffer.uri).cloned();
            // With another version, the buffer is changing just now, and its new base may be a reload's.
            match known.filter(|it| it.version == buffer.version && it.stamp != buffer.baseline.disk.stamp) {
                Some(known) if known.base != buffer.baseline.base().text => self.saved(buffer, roots.all()),
                Some(_) => self.changed(buffer),
                None => {}
            }
        }
    }

    /// Call it once `buffer` has taken the save as its base.
    pub fn saved(&self, buffer: &Buffer, roots: Vec<PathBuf>) {
        let base = self.forget(&buffer.uri);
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
        store.record_save(
            &guard::name_in(store.root(), &path),
            base.as_ref().map(Text::to_text).as_deref(),
            &saved.to_text(),
        );
        let _ = store.save().inspect_err(|error| tracing::warn!(%error, "cannot note a save"));
    }
}
