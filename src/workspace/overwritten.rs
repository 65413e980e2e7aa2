//! What closed files held before we wrote them. An editor may have loaded such a file just before, or may hold
//! it without telling us, and would then open it with the old text.

use std::collections::{HashMap, HashSet, VecDeque};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

const MOST_BYTES: usize = 16 << 20;
/// What an entry costs besides its text.
const ENTRY_BYTES: usize = 512;
/// An editor reports a file within this time of loading it.
const OPENING_LAG: Duration = Duration::from_secs(2);

struct Entry {
    text: Arc<String>,
    /// `None` where the editor may hide the file for any length of time.
    until: Option<Instant>,
}

#[derive(Default)]
pub struct Overwritten {
    entries: HashMap<PathBuf, Entry>,
    /// The oldest is first. It may still name entries that have gone.
    order: VecDeque<PathBuf>,
    bytes: usize,
    /// The extensions, or else the names, of the files that were opened or warned of.
    known_kinds: HashSet<OsString>,
}

impl Overwritten {
    pub fn add(&mut self, path: &Path, text: &Arc<String>, may_be_hidden: bool) {
        // A hidden buffer still has the text from before our first write.
        if text.len() > MOST_BYTES / 2 || (may_be_hidden && self.entries.contains_key(path)) {
            return;
        }
        self.take(path);
        self.entries.insert(
            path.into(),
            Entry { text: text.clone(), until: (!may_be_hidden).then(|| Instant::now() + OPENING_LAG) },
        );
        self.order.push_back(path.into());
        self.bytes += text.len() + ENTRY_BYTES;
        while (self.bytes > MOST_BYTES || self.order.len() > MOST_BYTES / ENTRY_BYTES)
            && let Some(oldest) = self.order.pop_front()
        {
            self.take(&oldest);
        }
    }

    pub fn take(&mut self, path: &Path) -> Option<Arc<String>> {
        let Entry { text, until } = self.entries.remove(path)?;
        self.bytes -= text.len() + ENTRY_BYTES;
        until.is_none_or(|until| Instant::now() < until).then_some(text)
    }

    /// Returns whether this is the first file of its kind. Editors tell a file's language by that.
    pub fn learn_kind(&mut self, path: &Path) -> bool {
        self.known_kinds.insert(path.extension().or(path.file_name()).unwrap_or_default().into())
    }
}
