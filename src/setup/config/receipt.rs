//! What setup changed in one config file. Without it, `--remove` could not tell a rule that setup
//! added from the same rule written by the user.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64;

use super::spacing::Spacing;
use crate::failure::Result;
use crate::setup::step::read;
use crate::setup::{FileChange, Machine};

/// Version 0.1.0 wrote no number, which reads as 0.
const FORMAT: u8 = 1;

#[derive(Clone, Serialize, Deserialize)]
pub struct Entry {
    pub keys: Vec<String>,
    pub before: Option<Value>,
    pub after: Value,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Changes {
    #[serde(default)]
    format: u8,
    created_file: bool,
    entries: Vec<Entry>,
    spacing: Option<Spacing>,
}

#[derive(Clone)]
pub struct Receipt {
    path: PathBuf,
    on_disk: Option<String>,
    changes: Changes,
    is_from_0_1: bool,
    /// Setup had not changed the file before this run.
    is_first: bool,
    is_shortened: bool,
}

impl Receipt {
    pub fn open(machine: &Machine, config: &Path, config_exists: bool) -> Result<Self> {
        let name = format!("{:016x}.json", xxh3_64(config.as_os_str().as_encoded_bytes()));
        let path = machine.home.join(crate::workspace::private::FOLDER).join("setup").join(name);
        let on_disk = read(&path)?;
        let mut changes = if config_exists {
            // Losing a damaged receipt errs on the side of leaving settings in place.
            on_disk.as_ref().and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default()
        } else {
            Changes { created_file: true, ..Changes::default() }
        };
        let is_from_0_1 = std::mem::replace(&mut changes.format, FORMAT) == 0 && !changes.entries.is_empty();
        let is_first = config_exists && changes.entries.is_empty();
        Ok(Self { path, on_disk, changes, is_from_0_1, is_first, is_shortened: false })
    }

    pub fn created_file(&self) -> bool {
        self.changes.created_file
    }

    pub fn push(&mut self, entry: Entry) {
        self.changes.entries.push(entry);
    }

    pub fn is_from_0_1(&self) -> bool {
        self.is_from_0_1
    }

    pub fn entries_at(&self, keys: &[&str]) -> impl Iterator<Item = &Entry> {
        self.changes.entries.iter().filter(move |entry| entry.keys == keys)
    }

    pub fn take_entries(&mut self, wanted: impl Fn(&[String]) -> bool) -> Vec<Entry> {
        let taken: Vec<Entry> = self.changes.entries.extract_if(.., |entry| wanted(&entry.keys)).collect();
        self.is_shortened |= !taken.is_empty();
        taken
    }

    /// Notes that the JSON text `old` becomes `new`. Gives the text before setup, if `new` is that but for its blanks.
    pub fn track_spacing(&mut self, old: &str, new: &str) -> Option<String> {
        let spacing = self.changes.spacing.take().and_then(|spacing| spacing.carried(old, new));
        let restored = spacing.as_ref().and_then(|spacing| spacing.restore(new));
        if restored.is_none() {
            self.changes.spacing =
                spacing.or_else(|| Spacing::before_adding(old, new).filter(|_| self.is_first));
        }
        restored
    }

    /// The write of a receipt that has lost entries, or is from version 0.1.0, while its config stays as it is.
    pub fn revision(&self) -> Option<FileChange> {
        (self.is_from_0_1 || self.is_shortened).then(|| self.clone().into_change())?
    }

    pub fn into_change(self) -> Option<FileChange> {
        let text = serde_json::to_string(&self.changes).expect("a receipt is plain JSON");
        let is_needed = !self.changes.entries.is_empty() || self.changes.spacing.is_some();
        FileChange::new(self.path, self.on_disk, is_needed.then_some(text))
    }
}
