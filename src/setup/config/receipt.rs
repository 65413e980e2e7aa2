//! What setup changed in one config file. Without it, `--remove` could not tell a rule that setup
//! added from the same rule written by the user.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64;

use crate::failure::Result;
use crate::setup::step::read;
use crate::setup::{FileChange, Machine};

#[derive(Serialize, Deserialize)]
pub struct Entry {
    pub keys: Vec<String>,
    pub before: Option<Value>,
    pub after: Value,
}

#[derive(Default, Serialize, Deserialize)]
struct Changes {
    created_file: bool,
    entries: Vec<Entry>,
}

pub struct Receipt {
    path: PathBuf,
    on_disk: Option<String>,
    changes: Changes,
}

impl Receipt {
    pub fn open(machine: &Machine, config: &Path, config_exists: bool) -> Result<Self> {
        let name = format!("{:016x}.json", xxh3_64(config.as_os_str().as_encoded_bytes()));
        let path = machine.home.join(crate::workspace::private::FOLDER).join("setup").join(name);
        let on_disk = read(&path)?;
        let changes = if config_exists {
            // Losing a damaged receipt errs on the side of leaving settings in place.
            on_disk.as_ref().and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default()
        } else {
            Changes { created_file: true, entries: Vec::new() }
        };
        Ok(Self { path, on_disk, changes })
    }

    pub fn created_file(&self) -> bool {
        self.changes.created_file
    }

    pub fn push(&mut self, entry: Entry) {
        self.changes.entries.push(entry);
    }

    pub fn take_entries(&mut self) -> Vec<Entry> {
        std::mem::take(&mut self.changes.entries)
    }

    pub fn into_change(self) -> Option<FileChange> {
        let text = serde_json::to_string(&self.changes).expect("a receipt is plain JSON");
        FileChange::new(self.path, self.on_disk, (!self.changes.entries.is_empty()).then_some(text))
    }
}
