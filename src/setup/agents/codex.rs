//! Codex keeps hooks in `hooks.json`, and servers and its trust in each hook in `config.toml`.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::hooks::{BLOCKING, Hooks, Installed};
use super::server::{Layout, Server};
use super::shell::Shell;
use super::{hooks_switched_off, system_path};
use crate::failure::Result;
use crate::setup::config::{Config, Format};
use crate::setup::{Integration, Machine, Step, Target};

const HOOKS: Hooks = Hooks {
    target: Target::Codex,
    before_tool: "PreToolUse",
    edit_tools: "apply_patch",
    shell_tools: "Bash",
    review_options: BLOCKING,
    other_events: &["PostToolUse", "UserPromptSubmit", "Stop", "SubagentStop", "Interrupt", "SessionEnd"],
    brief_events: &["Interrupt", "SessionEnd"],
    stops_at_failure: false,
    timeout_units_per_second: 1,
    shell: Some(Shell::NATIVE),
    name: None,
};

const LAYOUT: Layout = Layout {
    target: Target::Codex,
    keys: &["mcp_servers", "redline"],
    kind: None,
    command_is_list: false,
    timeout: &["tool_timeout_sec"],
    timeout_units_per_second: 1,
    off_switch: Some(("enabled", false)),
    expands: &[],
    old_permission_key: Some("default_tools_approval_mode"),
};

const DEFAULT_HOOK_SECONDS: u64 = 600;

pub struct Codex;

impl Integration for Codex {
    fn title(&self) -> &'static str {
        "Codex"
    }

    fn is_installed(&self, machine: &Machine) -> bool {
        machine.program("codex").is_some() || config_file(machine).exists()
    }

    fn is_set_up(&self, machine: &Machine) -> Result<bool> {
        server(machine)?.check(machine)?;
        HOOKS.check(&hooks(machine)?, machine, &[])
    }

    fn set_up(&self, machine: &Machine) -> Result<Vec<Step>> {
        steps(machine, false)
    }

    fn set_up_with_mcp(&self, machine: &Machine) -> Result<Vec<Step>> {
        steps(machine, true)
    }

    fn obstacle(&self, machine: &Machine, folder: Option<&Path>) -> Result<Option<String>> {
        let project = folder.map(|folder| folder.join(".codex").join("config.toml"));
        let files = project.into_iter().chain([config_file(machine)]);
        let managed =
            system_path("/etc/codex", "/etc/codex", r"C:\ProgramData\OpenAI\Codex").join("requirements.toml");
        Ok(hooks_switched_off(machine, files, Format::Toml, &["features", "hooks"], false)?
            .or(hooks_switched_off(machine, [managed], Format::Toml, &["allow_managed_hooks_only"], true)?)
            .or(lack_of_trust(machine)?))
    }

    fn remove(&self, machine: &Machine) -> Result<Vec<Step>> {
        let mut hooks = hooks(machine)?;
        HOOKS.uninstall(&mut hooks, machine)?;
        hooks.undo()?;
        Ok(server(machine)?.remove()?.into_iter().chain(hooks.into_step()).collect())
    }
}

fn steps(machine: &Machine, with_mcp: bool) -> Result<Vec<Step>> {
    let (mut server, mut hooks) = (server(machine)?, hooks(machine)?);
    HOOKS.install(&mut hooks, machine, &[])?;
    if server.update(machine, with_mcp)? {
        // Otherwise the model sees redline's tools only after it searches for them.
        server.set_default("omit_tools_from", ["deferred", "code_mode"])?;
    }
    let steps = [server.config.into_step_or_receipt(), hooks.into_step(), old_advice(machine)];
    Ok(steps.into_iter().flatten().collect())
}

/// Version 0.1.0 had the user add a line to their instructions, which now keeps the model from its reviewed tool.
fn old_advice(machine: &Machine) -> Option<Step> {
    let (file, line) =
        (config_file(machine).with_file_name("AGENTS.md"), "Edit files only with the redline tools");
    let how = format!("Delete the line \"{line}\" from {}: apply_patch is now reviewed.", file.display());
    std::fs::read_to_string(file).ok()?.contains(line).then_some(Step::Manual(how))
}

/// Codex skips a hook that the user has not trusted. That choice is theirs, so setup only reads it.
fn lack_of_trust(machine: &Machine) -> Result<Option<String>> {
    let (config, hooks) = (server(machine)?.config, hooks(machine)?);
    // Codex resolves links in CODEX_HOME, but not in the default folder.
    let moved = machine.path_in("CODEX_HOME").and_then(|folder| dunce::canonicalize(folder).ok());
    let file = moved.map_or(hooks.path().into(), |folder| folder.join("hooks.json"));
    Ok(HOOKS.installed(&hooks, machine).iter().find_map(|hook| {
        let (event, (group, index)) = (&hook.event, hook.position);
        let key = format!("{}:{}:{group}:{index}", file.display(), snake_case(event));
        let state = config.get(&["hooks", "state", &key]).unwrap_or(&Value::Null);
        let trust = "Start `codex`, and trust redline's hooks when it says that hooks need review.";
        match state["trusted_hash"].as_str() {
            _ if state["enabled"] == false => Some(format!(
                "redline's {event} hook is turned off in Codex. Turn it on with `/hooks` there."
            )),
            None => Some(format!("Codex skips redline's hooks until you trust them. {trust}")),
            Some(hash) if hash != trust_hash(hook) => Some(format!(
                "Codex skips redline's hooks, which have changed since you trusted them. {trust}"
            )),
            Some(_) => None,
        }
    }))
}

/// The hash of the hook with its defaults filled in, as JSON with sorted keys.
fn trust_hash(hook: &Installed) -> String {
    let mut handler = json!({ "async": false, "timeout": DEFAULT_HOOK_SECONDS });
    hook.handler.as_object().into_iter().flatten().for_each(|(key, value)| handler[key] = value.clone());
    let mut identity = json!({ "event_name": snake_case(&hook.event), "hooks": [handler] });
    if let Some(matcher) = &hook.matcher {
        identity["matcher"] = matcher.as_str().into();
    }
    identity.sort_all_objects();
    let digits: String =
        Sha256::digest(identity.to_string()).iter().map(|byte| format!("{byte:02x}")).collect();
    format!("sha256:{digits}")
}

fn snake_case(event: &str) -> String {
    let words =
        event.chars().flat_map(|c| c.is_uppercase().then_some('_').into_iter().chain(c.to_lowercase()));
    words.skip(1).collect()
}

fn config_file(machine: &Machine) -> PathBuf {
    machine.folder("CODEX_HOME", ".codex").join("config.toml")
}

fn server(machine: &Machine) -> Result<Server> {
    Ok(Server::new(Config::open(machine, config_file(machine), Format::Toml)?, &LAYOUT))
}

fn hooks(machine: &Machine) -> Result<Config> {
    Config::open(machine, config_file(machine).with_file_name("hooks.json"), Format::Json)
}
