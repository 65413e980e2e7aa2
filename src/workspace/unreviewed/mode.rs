//! When a project's agents are reviewed.

use std::io;
use std::path::Path;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use super::folder::Folder;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    /// An agent's edit waits for your verdict
    #[default]
    Before,
    /// It lands at once, and you review it afterwards
    After,
    /// The hooks leave it alone
    Off,
}

impl Mode {
    /// `root` is the project's resolved folder.
    pub fn of(root: &Path) -> Self {
        let word = Folder::of(root).and_then(|folder| std::fs::read_to_string(folder.mode()));
        word.ok().and_then(|word| Self::from_str(word.trim(), false).ok()).unwrap_or_default()
    }

    pub fn set(self, root: &Path) -> io::Result<()> {
        let folder = Folder::of(root)?;
        folder.make()?;
        folder.replace(&folder.mode(), self.name().as_bytes())
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Before => "before",
            Self::After => "after",
            Self::Off => "off",
        }
    }
}
