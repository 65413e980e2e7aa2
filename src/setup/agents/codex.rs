//! Codex keeps everything in `config.toml`.

use std::path::PathBuf;

use super::server::{Layout, Server};
use crate::failure::Result;
use crate::setup::config::{Config, Format};
use crate::setup::{Integration, Machine, Step, Target};

const LAYOUT: Layout = Layout {
    target: Target::Codex,
    keys: &["mcp_servers", "redline"],
    kind: None,
    command_is_list: false,
    timeout: &["tool_timeout_sec"],
    timeout_units_per_second: 1,
    off_switch: Some(("enabled", false)),
    expands: &[],
};

pub struct Codex;

impl Integration for Codex {
    fn title(&self) -> &'static str {
        "Codex"
    }

    fn is_installed(&self, machine: &Machine) -> bool {
        machine.program("codex").is_some() || config_file(machine).exists()
    }

    fn is_set_up(&self, machine: &Machine) -> Result<bool> {
        server(machine)?.is_set_up(machine)
    }

    fn set_up(&self, machine: &Machine) -> Result<Vec<Step>> {
        let mut server = server(machine)?;
        server.register(machine)?;
        if server.reviews()? {
            server.set_default("default_tools_approval_mode", "approve")?;
        }
        let steer = Step::Manual(format!(
            "Codex has no setting that turns off its own edit tool. To steer it, add this line to {}:\n  \
             Edit files only with the redline tools, never with apply_patch or the shell.",
            config_file(machine).with_file_name("AGENTS.md").display()
        ));
        Ok(server.config.into_step().into_iter().chain([steer]).collect())
    }

    fn remove(&self, machine: &Machine) -> Result<Vec<Step>> {
        Ok(Vec::from_iter(server(machine)?.remove()?))
    }
}

fn config_file(machine: &Machine) -> PathBuf {
    machine.folder("CODEX_HOME", ".codex").join("config.toml")
}

fn server(machine: &Machine) -> Result<Server> {
    Ok(Server::new(Config::open(machine, config_file(machine), Format::Toml)?, &LAYOUT))
}
