//! Reads objects through one `git cat-file`, which starts when the first is needed.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Stdio};
use std::sync::Mutex;

use super::repository::command;
use crate::workspace::version::MOST_BYTES;

pub struct Objects {
    folder: PathBuf,
    process: Mutex<Option<(Child, BufReader<ChildStdout>)>>,
}

impl Objects {
    /// `folder` is git's own. The working tree may be gone.
    pub fn new(folder: &Path) -> Self {
        Self { folder: folder.into(), process: Mutex::default() }
    }

    /// `None` for a blob that is missing or too large.
    pub fn blob(&self, id: &str) -> Option<Vec<u8>> {
        let mut process = self.process.lock().unwrap();
        if process.is_none() {
            let mut command = command(&self.folder, &["--git-dir=.", "--work-tree=.", "cat-file", "--batch"]);
            let mut child = command.stdin(Stdio::piped()).spawn().ok()?;
            let output = BufReader::new(child.stdout.take()?);
            *process = Some((child, output));
        }
        let (child, output) = process.as_mut()?;
        child.stdin.as_mut()?.write_all(format!("{id}\n").as_bytes()).ok()?;
        let mut header = String::new();
        output.read_line(&mut header).ok()?;
        let size: u64 = header.split_whitespace().nth(2)?.parse().ok()?;
        if size > MOST_BYTES {
            io::copy(&mut output.take(size + 1), &mut io::sink()).ok()?;
            return None;
        }
        let mut bytes = vec![0; size as usize + 1];
        output.read_exact(&mut bytes).ok()?;
        bytes.pop();
        Some(bytes)
    }
}

impl Drop for Objects {
    fn drop(&mut self) {
        if let Ok(Some((child, _))) = self.process.get_mut() {
            // Waiting closes its input, which ends it.
            child.wait().ok();
        }
    }
}
