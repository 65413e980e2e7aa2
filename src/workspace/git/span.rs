//! The files that differ between two commits or trees.

use std::sync::OnceLock;

use foldhash::HashMap;

use super::repository::{Repository, fields};

#[derive(Clone, PartialEq)]
pub struct Blob {
    pub id: String,
    pub mode: u32,
}

/// One file in the older and in the newer tree.
pub type Sides = [Option<Blob>; 2];

/// Git is asked only once a file is looked up. `None` for a commit stands for the empty tree.
pub struct Span {
    pub from: Option<String>,
    pub to: Option<String>,
    files: OnceLock<HashMap<Vec<u8>, Sides>>,
}

impl Span {
    pub fn new(from: Option<String>, to: Option<String>) -> Self {
        Self { from, to, files: OnceLock::new() }
    }

    /// `None` if the file is the same on both sides.
    pub fn sides(&self, repository: &Repository, name: &[u8]) -> Option<&Sides> {
        self.files(repository).get(name)
    }

    pub fn files(&self, repository: &Repository) -> &HashMap<Vec<u8>, Sides> {
        self.files.get_or_init(|| self.read(repository).unwrap_or_default())
    }

    fn read(&self, repository: &Repository) -> Option<HashMap<Vec<u8>, Sides>> {
        if self.from == self.to {
            return None;
        }
        let or_empty = |tree: &Option<String>| {
            tree.clone().or_else(|| repository.run_for_text(&["hash-object", "-t", "tree", "--stdin"]))
        };
        let (from, to) = (or_empty(&self.from)?, or_empty(&self.to)?);
        let output = repository.run(&["diff-tree", "-r", "-z", "--raw", "--no-renames", &from, &to, "--"])?;
        let (mut fields, mut files) = (fields(&output), HashMap::default());
        while let (Some(header), Some(name)) = (fields.next(), fields.next()) {
            let words: Vec<_> = str::from_utf8(header).ok()?.trim_start_matches(':').split(' ').collect();
            let side = |index: usize| {
                let mode = u32::from_str_radix(words.get(index)?, 8).ok()?;
                let is_file = mode != 0 && mode != 0o160000;
                Some(Blob { id: words.get(index + 2).filter(|_| is_file)?.to_string(), mode })
            };
            files.insert(name.to_vec(), [side(0), side(1)]);
        }
        Some(files)
    }
}
