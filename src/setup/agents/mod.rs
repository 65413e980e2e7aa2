//! Coding agents. Their user-level config gets hooks that run `redline hook NAME`, and on request the MCP server.

mod claude;
mod codex;
mod gemini;
mod hooks;
mod opencode;
mod server;
mod shell;

use std::path::{Path, PathBuf};

pub use claude::Claude;
pub use codex::Codex;
pub use gemini::Gemini;
pub use opencode::Opencode;
use serde_json::Value;

use super::config::{Config, Format};
use super::{Machine, Target, needs_setup};
use crate::failure::{Code, Failure, Result};

fn old_setup(file: &Path, target: Target) -> Failure {
    let fault = "still has the setup of redline 0.1.0, which does not review the agent's own edits";
    needs_setup(target, format!("{} {fault}", file.display()))
}

/// Fails where the agent would expand a part of redline's path, which it does after any of `variable_starts`.
fn check_unexpanded(target: Target, machine: &Machine, variable_starts: &[&str]) -> Result<()> {
    if !variable_starts.iter().any(|start| machine.redline.contains(start)) {
        return Ok(());
    }
    Err(Code::InvalidParameter.because(format!(
        "{} would read part of {} as a variable. Move redline to another folder.",
        target.integration().title(),
        machine.redline
    )))
}

/// The obstacle of a setting that turns hooks off with the value `off`. Earlier `files` override later ones.
fn hooks_switched_off(
    machine: &Machine,
    files: impl IntoIterator<Item = PathBuf>,
    format: Format,
    keys: &[&str],
    off: bool,
) -> Result<Option<String>> {
    for file in files {
        let config = Config::open(machine, file, format)?;
        if let Some(value) = config.get(keys).and_then(Value::as_bool) {
            let (setting, file) = (keys.join("."), config.path().display());
            let obstacle =
                format!("No edit is reviewed while `{setting}` is {off} in {file}. Delete it there.");
            return Ok((value == off).then_some(obstacle));
        }
    }
    Ok(None)
}

/// The obstacle of an environment variable that turns hooks off.
fn hooks_switched_off_by(machine: &Machine, variables: &[&str]) -> Option<String> {
    let variable = variables.iter().find(|variable| machine.is_on(variable))?;
    Some(format!("No edit is reviewed while {variable} is set. Unset it."))
}

/// Picks by this machine's system.
fn system_path(linux: &str, macos: &str, windows: &str) -> PathBuf {
    match std::env::consts::OS {
        "macos" => macos.into(),
        "windows" => windows.into(),
        _ => linux.into(),
    }
}
