//! Takes a comment in a small file of its own, where no plugin can ask for one.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::uri;
use crate::failure::Result;
use crate::session::Selection;
use crate::text::words::visible;
use crate::workspace::{guard, io_failure, private, proposal_folder};

const HOW: &str = "# Type it below. Then save, or pick the code action \"Send this comment\".";

struct CommentFile {
    selection: Selection,
    heading: String,
    sent: String,
}

#[derive(Default)]
pub struct CommentFiles(Mutex<HashMap<PathBuf, CommentFile>>);

impl CommentFiles {
    /// Returns the new file, and the line to type on, from 0.
    pub fn open(&self, root: &Path, selection: Selection) -> Result<(PathBuf, usize)> {
        let place = selection.path.as_ref().map_or("all changes".into(), |path| guard::name_in(root, path));
        let line = selection.line.map_or(String::new(), |line| format!(":{line}"));
        let heading = format!("# Your comment on {}{line}", visible(&place));
        // Every editor has a language for diffs, and attaches us by it.
        let write_in = |folder: PathBuf| {
            let path = folder.join(format!("comment-{}.diff", private::token()));
            proposal_folder::write(&path, &format!("{heading}\n{HOW}\n\n")).map(|()| path)
        };
        let path = proposal_folder::write_in_first(root, write_in)
            .map_err(|error| io_failure("write", "the comment's file to .redline/", &error))?;
        self.0.lock().unwrap().insert(path.clone(), CommentFile { selection, heading, sent: String::new() });
        Ok((path, 2))
    }

    pub fn uri_of(&self, path: &Path) -> Option<String> {
        self.0.lock().unwrap().contains_key(path).then(|| uri::from_path(path))
    }

    /// The comment in `typed`, unless it is empty or was taken before.
    pub fn take(&self, path: &Path, typed: &str) -> Option<(Selection, String)> {
        let mut files = self.0.lock().unwrap();
        let file = files.get_mut(path)?;
        let lines = Vec::from_iter(typed.lines().filter(|line| *line != HOW && *line != file.heading));
        let text = lines.join("\n").trim().to_string();
        (!text.is_empty() && std::mem::replace(&mut file.sent, text.clone()) != text)
            .then(|| (file.selection.clone(), text))
    }

    /// Deletes the files that `is_closed` picks.
    pub fn remove(&self, is_closed: impl Fn(&Path) -> bool) {
        for (path, _) in self.0.lock().unwrap().extract_if(|path, _| is_closed(path)) {
            proposal_folder::remove(&path);
        }
    }
}
