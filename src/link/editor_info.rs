//! Each server describes itself in `~/.redline/editors`, and holds a lock beside that for as long as it lives.
//!
//! It holds a second lock in the temporary folder. That one shows a server whose description has been
//! deleted, and is about to be written again.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use crate::failure::{Code, Failure, Result};
use crate::text::Digest;
use crate::workspace::{busy, is_missing, lock, private};

/// A server notices well within this time that its description is gone.
const RETURN_PATIENCE: Duration = Duration::from_secs(3);

/// Every release must be able to read these fields, to tell that it cannot talk to another.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct EditorInfo {
    pub protocol: u32,
    pub version: String,
    pub token: String,
    pub editor: String,
    pub pid: u32,
    /// With links resolved.
    pub roots: Vec<PathBuf>,
    pub address: PathBuf,
    /// It may hold and save files that it has not announced.
    #[serde(default)]
    pub hides_files: bool,
}

pub fn folder() -> io::Result<PathBuf> {
    private::in_home("editors")
}

/// The start of the name of each second lock that belongs to this home folder.
fn marker_prefix() -> String {
    format!("{:.12}-", Digest::of(folder().unwrap_or_default().as_os_str().as_encoded_bytes()).to_string())
}

pub(super) fn marker_path(token: &str) -> PathBuf {
    private::in_temp("editors").join(marker_prefix() + token)
}

impl EditorInfo {
    /// The running editors, less the one whose server has `own_token`. It may block for a moment.
    pub fn all_but(own_token: &str) -> Result<Vec<Self>> {
        let (started, prefix) = (Instant::now(), marker_prefix());
        loop {
            let markers = private::entries(&private::in_temp("editors"));
            let editors = Self::described(own_token)?;
            let is_undescribed = |marker: &PathBuf| {
                let token = marker.file_name().and_then(|name| name.to_str()?.strip_prefix(&prefix));
                token.is_some_and(|token| {
                    token != own_token && editors.iter().all(|editor| editor.token != token)
                }) && lock::is_held(marker)
            };
            if !markers.iter().any(is_undescribed) {
                return Ok(editors);
            }
            if started.elapsed() > RETURN_PATIENCE {
                return Err(blocked(
                    "a running editor's entry in ~/.redline/editors",
                    &ErrorKind::NotFound.into(),
                ));
            }
            std::thread::sleep(Duration::from_millis(20));
        }
    }

    pub fn all() -> Result<Vec<Self>> {
        Self::all_but("")
    }

    /// The descriptions of dead servers are cleared away.
    fn described(own_token: &str) -> Result<Vec<Self>> {
        let entries = match folder().and_then(fs::read_dir) {
            Err(error) if is_missing(&error) => {
                return Ok(Vec::new());
            }
            entries => entries
                .map_err(|error| blocked("the list of running editors in ~/.redline/editors", &error))?,
        };
        let mut editors = Vec::new();
        for path in entries
            .flatten()
            .map(|entry| entry.path())
            .filter(|path| path.extension().is_some_and(|extension| extension == "json"))
            .filter(|path| path.file_stem().is_none_or(|token| token != own_token))
        {
            let editor = match fs::read(&path) {
                Err(error) if error.kind() == ErrorKind::NotFound => continue,
                bytes => serde_json::from_slice::<EditorInfo>(
                    &bytes.map_err(|error| blocked(&path.to_string_lossy(), &error))?,
                )
                .ok(),
            };
            if lock::is_held(&path.with_extension("lock")) {
                editors.extend(editor);
            } else {
                remove(&path, editor.as_ref());
            }
        }
        editors.sort_by_key(|editor| editor.pid);
        Ok(editors)
    }

    pub fn path(&self) -> io::Result<PathBuf> {
        Ok(folder()?.join(format!("{}.json", self.token)))
    }

    pub fn is_running(&self) -> bool {
        self.path().is_ok_and(|path| path.exists() && lock::is_held(&path.with_extension("lock")))
    }

    pub(super) fn publish(&self) -> io::Result<()> {
        let (path, staging) = (self.path()?, self.path()?.with_extension("new"));
        private::write_file(&staging, serde_json::to_vec(self)?)?;
        busy::rename(staging, path)
    }

    pub(super) fn retract(&self) {
        if let Ok(path) = self.path() {
            remove(&path, Some(self));
        }
    }

    pub fn holds(&self, path: &Path) -> bool {
        self.roots.iter().any(|root| path.starts_with(root))
    }

    /// Whether its workspace holds `path`, or lies in the folder `path`.
    pub fn overlaps(&self, path: &Path) -> bool {
        self.holds(path) || self.roots.iter().any(|root| root.starts_with(path))
    }
}

impl std::fmt::Display for EditorInfo {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} (server {})", self.editor, self.pid)
    }
}

fn remove(path: &Path, editor: Option<&EditorInfo>) {
    let socket =
        editor.map(|editor| editor.address.clone()).filter(|address| address.file_stem() == path.file_stem());
    let marker = editor.map(|editor| marker_path(&editor.token));
    for file in marker.into_iter().chain([path.into(), path.with_extension("lock")]).chain(socket) {
        let _ = fs::remove_file(file);
    }
}

/// An editor that we may not reach is not an absent one: writing the disk would go behind its back.
pub(super) fn blocked(what: &str, error: &io::Error) -> Failure {
    Code::Io.because(format!(
        "Access to {what} is blocked, probably by a sandbox ({error}), so nothing changed. Allow ~/.redline and Unix sockets, or use `redline mcp`, which agents run outside their sandbox."
    ))
}
