//! What this caller has read of each file, so that its rewrites cannot drop text that it has never seen.

use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use crate::session::report::Known;
use crate::session::{Reading, Seen};
use crate::text::Digest;

struct SeenFile {
    digest: Digest,
    /// The bytes of that text that the caller has not read.
    unread: Vec<Range<usize>>,
    /// `unread` counts in an earlier text, as the caller has edited the file since.
    is_shifted: bool,
}

#[derive(Default)]
pub struct SeenFiles(Mutex<HashMap<PathBuf, SeenFile>>);

impl SeenFiles {
    pub fn get(&self, path: &Path) -> Option<Seen> {
        self.0
            .lock()
            .unwrap()
            .get(path)
            .map(|file| Seen { digest: file.digest, is_whole: file.unread.is_empty() })
    }

    pub fn read(&self, Reading { path, bytes, file_len, digest, .. }: &Reading) {
        let mut files = self.0.lock().unwrap();
        let earlier = files
            .remove(path)
            .filter(|file| file.digest == *digest && (!file.is_shifted || file.unread.is_empty()));
        let unread = earlier.map_or_else(|| Vec::from_iter(Some(0..*file_len)), |file| file.unread);
        let left = unread
            .into_iter()
            .flat_map(|part| [part.start..part.end.min(bytes.start), part.start.max(bytes.end)..part.end]);
        let unread = left.filter(|part| !part.is_empty()).collect();
        files.insert(path.clone(), SeenFile { digest: *digest, unread, is_shifted: false });
    }

    /// An edit beside changes that the caller never read does not make it know them.
    pub fn edited(&self, known: Known) {
        let mut files = self.0.lock().unwrap();
        let fresh = || SeenFile { digest: known.before, unread: Vec::new(), is_shifted: false };
        let file = files.entry(known.path).or_insert_with(fresh);
        if known.is_new {
            *file = fresh();
        }
        if file.digest == known.before {
            (file.digest, file.is_shifted) = (known.after, true);
        }
    }
}
