//! Claude Code keeps servers in `.claude.json` and permissions in `settings.json`.

use std::path::PathBuf;

use super::server::{Layout, Server};
use crate::failure::Result;
use crate::setup::config::{Config, Format};
use crate::setup::{Extra, Integration, Machine, Offer, Step, Target};

const LAYOUT: Layout = Layout {
    target: Target::Claude,
    keys: &["mcpServers", "redline"],
    kind: Some("stdio"),
    command_is_list: false,
    timeout: &["timeout"],
    timeout_units_per_second: 1000,
    off_switch: None,
    expands: &["${"],
};

pub struct Claude;

impl Integration for Claude {
    fn title(&self) -> &'static str {
        "Claude Code"
    }

    fn is_installed(&self, machine: &Machine) -> bool {
        machine.program("claude").is_some() || servers_file(machine).exists()
    }

    fn is_set_up(&self, machine: &Machine) -> Result<bool> {
        settings(machine)?;
        server(machine)?.is_set_up(machine)
    }

    fn set_up(&self, machine: &Machine) -> Result<Vec<Step>> {
        let (mut server, mut settings) = (server(machine)?, settings(machine)?);
        server.register(machine)?;
        // Otherwise the model sees redline's tools only after it searches for them.
        server.set_default("alwaysLoad", true)?;
        if server.reviews()? {
            settings.add(&["permissions", "allow"], "mcp__redline")?;
        }
        Ok(server.config.into_step().into_iter().chain(settings.into_step()).collect())
    }

    fn offer(&self, machine: &Machine) -> Result<Option<Offer>> {
        let mut settings = settings(machine)?;
        for tool in ["Edit", "Write", "NotebookEdit"] {
            settings.add(&["permissions", "deny"], tool)?;
        }
        Ok(Some(Offer { extra: Extra::NoBuiltinEdits, steps: Vec::from_iter(settings.into_step()) }))
    }

    fn remove(&self, machine: &Machine) -> Result<Vec<Step>> {
        let mut settings = settings(machine)?;
        settings.undo()?;
        Ok(server(machine)?.remove()?.into_iter().chain(settings.into_step()).collect())
    }
}

fn folder(machine: &Machine) -> PathBuf {
    machine.folder("CLAUDE_CONFIG_DIR", ".claude")
}

fn servers_file(machine: &Machine) -> PathBuf {
    // Early versions made this file, and it still wins where it exists.
    let early = folder(machine).join(".config.json");
    if early.exists() { early } else { machine.folder("CLAUDE_CONFIG_DIR", "").join(".claude.json") }
}

fn server(machine: &Machine) -> Result<Server> {
    Ok(Server::new(Config::open(machine, servers_file(machine), Format::Json)?, &LAYOUT))
}

fn settings(machine: &Machine) -> Result<Config> {
    Config::open(machine, folder(machine).join("settings.json"), Format::Json)
}
