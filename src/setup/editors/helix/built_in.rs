//! The installed Helix's own languages, read from the `languages.toml` that is compiled into it.
//! Helix installs no copy of that file, and `hx --health` leaves out each server's options.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::failure::{Code, Result};
use crate::setup::Machine;
use crate::setup::config::toml;

/// The header of the file's first table.
const START: &str = "\n[language-server]";
/// Nix puts the real program beside its wrapper.
const PROGRAM_FILES: [&str; 4] = ["hx", "hx.exe", "helix", ".hx-wrapped"];

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Language {
    pub name: String,
    pub scope: String,
    pub file_types: Vec<Value>,
    #[serde(default)]
    pub language_servers: Vec<Value>,
}

/// Some distributions name it `helix`, as `hx` is also a hex viewer.
pub fn programs(machine: &Machine) -> impl Iterator<Item = PathBuf> {
    ["hx", "helix"].into_iter().filter_map(|name| machine.program(name))
}

/// In Helix's own order.
pub fn languages(machine: &Machine) -> Result<Vec<Language>> {
    let found = programs(machine).find_map(|program| read(&program)).or_else(|| {
        let folder = programs(machine).find_map(|program| real_folder(&program))?;
        PROGRAM_FILES.iter().find_map(|name| read(&folder.join(name)))
    });
    found.ok_or_else(|| {
        let reason = match programs(machine).next() {
            Some(program) => format!("{} does not hold Helix's list of languages", program.display()),
            None => "Neither hx nor helix is on PATH".into(),
        };
        Code::FileNotFound.because(format!(
            "{reason}, and setup needs that program to keep Helix's own servers. \
             Put the folder of Helix's real binary first on PATH, then run this again."
        ))
    })
}

/// Where the program behind a wrapper or a shim lives: its last runtime folder is beside it.
fn real_folder(program: &Path) -> Option<PathBuf> {
    let health = Command::new(program).arg("--health").stdin(Stdio::null()).output().ok()?;
    let health = String::from_utf8_lossy(&health.stdout);
    let folders = health.lines().find_map(|line| line.strip_prefix("Runtime directories: "))?;
    Some(Path::new(folders.rsplit(';').next()?).parent()?.into())
}

fn read(program: &Path) -> Option<Vec<Language>> {
    let bytes = std::fs::read(program).ok()?;
    memchr::memmem::find_iter(&bytes, START).find_map(|start| {
        let text = bytes[start..].utf8_chunks().next()?.valid().split('\0').next()?;
        // Other strings follow with nothing to mark the file's end.
        let file = toml::valid_start(text);
        // A file cut short could lose the servers of its last language.
        if text[file.len()..].contains("\n[[language]]") {
            return None;
        }
        Vec::deserialize(toml::parse(file).ok()?.get("language")?).ok()
    })
}
