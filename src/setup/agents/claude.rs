//! Claude Code keeps hooks in `settings.json` and servers in `.claude.json`.

use std::path::{Path, PathBuf};

use super::hooks::{BLOCKING, Hooks};
use super::server::{Layout, Server};
use super::shell::Shell;
use super::{check_unexpanded, hooks_switched_off, hooks_switched_off_by, old_setup, system_path};
use crate::failure::Result;
use crate::setup::config::{Config, Format};
use crate::setup::{Integration, Machine, Step, Target};

const HOOKS: Hooks = Hooks {
    target: Target::Claude,
    before_tool: "PreToolUse",
    edit_tools: "Edit|Write",
    shell_tools: "Bash|PowerShell",
    review_options: BLOCKING,
    other_events: &[
        "PostToolUse",
        "PostToolUseFailure",
        "UserPromptSubmit",
        "Stop",
        "SubagentStop",
        "SessionEnd",
    ],
    brief_events: &[],
    stops_at_failure: false,
    timeout_units_per_second: 1,
    // Cursor and Copilot load these hooks too, and may know no `args`. On Windows the shell could be any of several.
    shell: if cfg!(windows) { None } else { Some(Shell::Posix) },
    name: None,
};

const LAYOUT: Layout = Layout {
    target: Target::Claude,
    keys: &["mcpServers", "redline"],
    kind: Some("stdio"),
    command_is_list: false,
    timeout: &["timeout"],
    timeout_units_per_second: 1000,
    off_switch: None,
    expands: &["${"],
    old_permission_key: None,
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
        let settings = settings(machine)?;
        if !without_old_rules(settings.clone())?.has_same_settings(&settings) {
            return Err(old_setup(settings.path(), Target::Claude));
        }
        server(machine)?.check(machine)?;
        HOOKS.check(&settings, machine, &[])
    }

    fn set_up(&self, machine: &Machine) -> Result<Vec<Step>> {
        steps(machine, false)
    }

    fn set_up_with_mcp(&self, machine: &Machine) -> Result<Vec<Step>> {
        steps(machine, true)
    }

    fn obstacle(&self, machine: &Machine, folder: Option<&Path>) -> Result<Option<String>> {
        let managed = system_path(
            "/etc/claude-code",
            "/Library/Application Support/ClaudeCode",
            r"C:\Program Files\ClaudeCode",
        )
        .join("managed-settings.json");
        let project = folder.into_iter().flat_map(|folder| {
            ["settings.local.json", "settings.json"].map(|name| folder.join(".claude").join(name))
        });
        let files = [managed.clone()].into_iter().chain(project).chain([settings_file(machine)]);
        Ok(hooks_switched_off(machine, files, Format::Json, &["disableAllHooks"], true)?
            .or(hooks_switched_off(machine, [managed], Format::Json, &["allowManagedHooksOnly"], true)?)
            .or(hooks_switched_off_by(machine, &["CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"])))
    }

    fn remove(&self, machine: &Machine) -> Result<Vec<Step>> {
        let mut settings = settings(machine)?;
        HOOKS.uninstall(&mut settings, machine)?;
        settings.undo()?;
        Ok(server(machine)?.remove()?.into_iter().chain(settings.into_step()).collect())
    }
}

fn steps(machine: &Machine, with_mcp: bool) -> Result<Vec<Step>> {
    // Claude Code fills in its own placeholders even where there is no shell.
    check_unexpanded(Target::Claude, machine, &["${CLAUDE_"])?;
    let (mut server, mut settings) = (server(machine)?, without_old_rules(settings(machine)?)?);
    HOOKS.install(&mut settings, machine, &[])?;
    if server.update(machine, with_mcp)? {
        // Otherwise the model sees redline's tools only after it searches for them.
        server.set_default("alwaysLoad", true)?;
    }
    Ok(server.config.into_step_or_receipt().into_iter().chain(settings.into_step()).collect())
}

/// Version 0.1.0 allowed redline's tools here, and could deny the built-in ones.
fn without_old_rules(mut settings: Config) -> Result<Config> {
    if settings.is_from_0_1() {
        settings.undo()?;
    }
    Ok(settings)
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

fn settings_file(machine: &Machine) -> PathBuf {
    folder(machine).join("settings.json")
}

fn settings(machine: &Machine) -> Result<Config> {
    Config::open(machine, settings_file(machine), Format::Json)
}
