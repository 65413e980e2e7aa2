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
    /// `unread` cannot be carried on: the caller has edited the file since, or without ever reading it.
    is_outdated: bool,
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
        let earlier = files.remove(path).filter(|file| file.digest == *digest && !file.is_outdated);
        let unread = earlier.map_or_else(|| Vec::from_iter(Some(0..*file_len)), |file| file.unread);
        let left = unread
            .into_iter()
            .flat_map(|part| [part.start..part.end.min(bytes.start), part.start.max(bytes.end)..part.end]);
        let unread = left.filter(|part| !part.is_empty()).collect();
        files.insert(path.clone(), SeenFile { digest: *digest, unread, is_outdated: false });
    }

    /// Whatever someone writes there next is unread.
    pub fn found_missing(&self, path: PathBuf) {
        let nothing = SeenFile { digest: Digest::of(""), unread: Vec::new(), is_outdated: false };
        self.0.lock().unwrap().insert(path, nothing);
    }

    /// An edit beside changes that the caller never read does not make it know them.
    pub fn edited(&self, known: Known) {
        let mut files = self.0.lock().unwrap();
        let unread_blind = || SeenFile { digest: known.before, unread: Vec::new(), is_outdated: true };
        let file = files.entry(known.path).or_insert_with(unread_blind);
        if known.is_whole {
            *file = SeenFile { digest: known.after, unread: Vec::new(), is_outdated: false };
        } else if file.digest == known.before {
            file.digest = known.after;
            file.is_outdated |= !file.unread.is_empty();
        }
    }
}
