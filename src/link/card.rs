//! Each server leaves a card in `~/.redline/editors`, and holds a lock beside it for as long as it lives.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::failure::{Code, Failure, Result};
use crate::workspace::private;

/// Every release must be able to read these fields, to tell that it cannot talk to another.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Card {
    pub protocol: u32,
    pub version: String,
    pub token: String,
    pub editor: String,
    pub pid: u32,
    /// With links resolved.
    pub roots: Vec<PathBuf>,
    pub address: PathBuf,
}

pub fn folder() -> io::Result<PathBuf> {
    private::in_home("editors")
}

impl Card {
    /// The cards of the running servers. Those of dead ones are cleared away.
    pub fn all() -> Result<Vec<Card>> {
        let entries = match folder().and_then(fs::read_dir) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                return Ok(Vec::new());
            }
            entries => entries
                .map_err(|error| blocked("the list of running editors in ~/.redline/editors", &error))?,
        };
        let mut cards = Vec::new();
        for path in entries
            .flatten()
            .map(|entry| entry.path())
            .filter(|path| path.extension().is_some_and(|extension| extension == "json"))
        {
            let card = match fs::read(&path) {
                Err(error) if error.kind() == ErrorKind::NotFound => continue,
                bytes => serde_json::from_slice::<Card>(
                    &bytes.map_err(|error| blocked(&path.to_string_lossy(), &error))?,
                )
                .ok(),
            };
            if private::is_held(&path.with_extension("lock")) {
                cards.extend(card);
            } else {
                remove(&path, card.as_ref());
            }
        }
        cards.sort_by_key(|card| card.pid);
        Ok(cards)
    }

    pub fn path(&self) -> io::Result<PathBuf> {
        Ok(folder()?.join(format!("{}.json", self.token)))
    }

    pub fn is_running(&self) -> bool {
        self.path().is_ok_and(|path| path.exists() && private::is_held(&path.with_extension("lock")))
    }

    pub(super) fn publish(&self) -> io::Result<()> {
        let (path, staging) = (self.path()?, self.path()?.with_extension("new"));
        private::write_file(&staging, serde_json::to_vec(self)?)?;
        fs::rename(staging, path)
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

impl std::fmt::Display for Card {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} (server {})", self.editor, self.pid)
    }
}

fn remove(path: &Path, card: Option<&Card>) {
    let socket =
        card.map(|card| card.address.clone()).filter(|address| address.file_stem() == path.file_stem());
    for file in [path.into(), path.with_extension("lock")].into_iter().chain(socket) {
        let _ = fs::remove_file(file);
    }
}

/// An editor that we may not reach is not an absent one: writing the disk would go behind its back.
pub(super) fn blocked(what: &str, error: &io::Error) -> Failure {
    Code::Io.because(format!(
        "Access to {what} is blocked, probably by a sandbox ({error}), so nothing changed. Allow ~/.redline and Unix sockets, or use `redline mcp`, which agents run outside their sandbox."
    ))
}
