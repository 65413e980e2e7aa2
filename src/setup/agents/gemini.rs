//! Gemini CLI keeps servers in `settings.json` and tool rules in `policies/`.

use std::path::PathBuf;

use super::server::{Layout, Server};
use crate::failure::Result;
use crate::setup::config::{Config, Format};
use crate::setup::{Extra, Integration, Machine, Offer, Step, Target};

const LAYOUT: Layout = Layout {
    target: Target::Gemini,
    keys: &["mcpServers", "redline"],
    kind: None,
    command_is_list: false,
    timeout: &["timeout"],
    timeout_units_per_second: 1000,
    off_switch: None,
    expands: &["$"],
};

const POLICY: &str = r#"# Written by `redline setup gemini`.
[[rule]]
toolName = ["replace", "write_file"]
# Without a pattern, Gemini CLI 0.72 hides every tool named `replace`, redline's too.
argsPattern = "."
# Plan mode writes its plans with these tools.
modes = ["default", "autoEdit", "yolo"]
decision = "deny"
priority = 999
denyMessage = "Edit files with mcp_redline_replace or mcp_redline_write_to_file, so that the user can review the change."
"#;

pub struct Gemini;

impl Integration for Gemini {
    fn title(&self) -> &'static str {
        "Gemini CLI"
    }

    fn is_installed(&self, machine: &Machine) -> bool {
        machine.program("gemini").is_some() || settings_file(machine).exists()
    }

    fn is_set_up(&self, machine: &Machine) -> Result<bool> {
        server(machine)?.is_set_up(machine)
    }

    fn set_up(&self, machine: &Machine) -> Result<Vec<Step>> {
        let mut server = server(machine)?;
        server.register(machine)?;
        if server.reviews()? {
            server.set_default("trust", true)?;
        }
        // An empty list allows every server, so adding to it would shut the others out.
        if server
            .config
            .get_as::<Vec<String>>(&["mcp", "allowed"], "a list of names")?
            .is_some_and(|names| !names.is_empty())
        {
            server.config.add(&["mcp", "allowed"], "redline")?;
        }
        let trust = Step::Manual("Gemini CLI starts MCP servers only in folders that you trust.".into());
        Ok(server.config.into_step().into_iter().chain([trust]).collect())
    }

    fn offer(&self, machine: &Machine) -> Result<Option<Offer>> {
        let steps = Vec::from_iter(Step::write_own(policy_file(machine), POLICY)?);
        Ok(Some(Offer { extra: Extra::NoBuiltinEdits, steps }))
    }

    fn remove(&self, machine: &Machine) -> Result<Vec<Step>> {
        Ok(server(machine)?
            .remove()?
            .into_iter()
            .chain(Step::remove_own(policy_file(machine), POLICY)?)
            .collect())
    }
}

fn folder(machine: &Machine) -> PathBuf {
    machine.folder("GEMINI_CLI_HOME", "").join(".gemini")
}

fn settings_file(machine: &Machine) -> PathBuf {
    folder(machine).join("settings.json")
}

fn policy_file(machine: &Machine) -> PathBuf {
    folder(machine).join("policies").join("redline.toml")
}

fn server(machine: &Machine) -> Result<Server> {
    Ok(Server::new(Config::open(machine, settings_file(machine), Format::JsonWithComments)?, &LAYOUT))
}
