//! Gemini CLI keeps hooks and servers in `settings.json`.
//!
//! No hook can answer its prompt for an edit, so setup picks the mode `auto_edit`, which has no such prompt. The hook
//! then gets `--ask`, and brings the prompt back for whatever redline does not review.

use std::env;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::hooks::Hooks;
use super::server::{Layout, Server};
use super::shell::Shell;
use super::{hooks_switched_off, old_setup, system_path};
use crate::failure::Result;
use crate::setup::config::{Config, Format};
use crate::setup::{Integration, Machine, Step, Target};

const HOOKS: Hooks = Hooks {
    target: Target::Gemini,
    before_tool: "BeforeTool",
    // `auto_edit` also fetches any URL, so the hook has to ask about that too.
    edit_tools: "^(replace|write_file|web_fetch)$",
    shell_tools: "^run_shell_command$",
    review_options: &[],
    other_events: &["AfterTool", "BeforeAgent", "AfterAgent", "SessionEnd"],
    brief_events: &[],
    stops_at_failure: true,
    timeout_units_per_second: 1000,
    shell: Some(Shell::NATIVE),
    name: Some("redline"),
};

const LAYOUT: Layout = Layout {
    target: Target::Gemini,
    keys: &["mcpServers", "redline"],
    kind: None,
    command_is_list: false,
    timeout: &["timeout"],
    timeout_units_per_second: 1000,
    off_switch: None,
    expands: &["$"],
    old_permission_key: Some("trust"),
};

const FORMAT: Format = Format::JsonWithComments;
const MODE: &[&str] = &["general", "defaultApprovalMode"];
const AUTO_EDIT: &str = "auto_edit";
const ASK: &str = "--ask";

/// The first line of the file in which version 0.1.0 refused the built-in edit tools.
const OLD_POLICY: &str = "# Written by `redline setup gemini`.";

pub struct Gemini;

impl Integration for Gemini {
    fn title(&self) -> &'static str {
        "Gemini CLI"
    }

    fn is_installed(&self, machine: &Machine) -> bool {
        machine.program("gemini").is_some() || settings_file(machine).exists()
    }

    fn is_set_up(&self, machine: &Machine) -> Result<bool> {
        if Step::read_own(&policy_file(machine), OLD_POLICY)?.is_some() {
            return Err(old_setup(&policy_file(machine), Target::Gemini));
        }
        let server = server(machine)?;
        server.check(machine)?;
        HOOKS.check(&server.config, machine, review_flags(&server.config, machine))
    }

    fn set_up(&self, machine: &Machine) -> Result<Vec<Step>> {
        steps(machine, false)
    }

    fn set_up_with_mcp(&self, machine: &Machine) -> Result<Vec<Step>> {
        steps(machine, true)
    }

    fn obstacle(&self, machine: &Machine, folder: Option<&Path>) -> Result<Option<String>> {
        match folder {
            Some(folder) if !is_trusted(machine, folder)? => Ok(Some(format!(
                "Gemini CLI runs no hook in {}, which it does not trust. Start `gemini` there and trust the \
                 folder, when it asks or with `/permissions`. If you do not use it, run `redline setup gemini --remove`.",
                folder.display()
            ))),
            _ => switched_off(machine, folder),
        }
    }

    fn remove(&self, machine: &Machine) -> Result<Vec<Step>> {
        let mut server = server(machine)?;
        give_up_mode(&mut server.config, machine)?;
        HOOKS.uninstall(&mut server.config, machine)?;
        Ok(server.remove()?.into_iter().chain(Step::remove_own(policy_file(machine), OLD_POLICY)?).collect())
    }
}

fn steps(machine: &Machine, with_mcp: bool) -> Result<Vec<Step>> {
    let mut server = server(machine)?;
    let has_mcp = server.update(machine, with_mcp)?;
    let config = &mut server.config;
    // An empty list allows every server, so adding to it would shut the others out.
    let allowed = ["mcp", "allowed"];
    if has_mcp
        && config.get_as::<Vec<String>>(&allowed, "a list of names")?.is_some_and(|names| !names.is_empty())
    {
        config.add(&allowed, "redline")?;
    }
    // With no hook to ask, `auto_edit` would let every edit through.
    if switched_off(machine, None)?.is_some() {
        give_up_mode(config, machine)?;
    } else {
        config.set_default(MODE, AUTO_EDIT)?;
    }
    let flags = review_flags(config, machine);
    if flags.is_empty() {
        config.disown(MODE);
    }
    HOOKS.install(config, machine, flags)?;
    let policy = Step::remove_own(policy_file(machine), OLD_POLICY)?;
    let trust = Step::Manual("Gemini CLI runs hooks only in folders that you trust.".into());
    Ok(policy.into_iter().chain(server.config.into_step_or_receipt()).chain([trust]).collect())
}

/// Whether setup chose the approval mode. The hook's flag shows that too, as a config that was copied
/// from another machine has no receipt here.
fn has_our_mode(config: &Config, machine: &Machine) -> bool {
    let is_flagged = || HOOKS.installed(config, machine).iter().any(|hook| hook.flags == [ASK]);
    config.get(MODE).is_some_and(|mode| mode == AUTO_EDIT) && (config.created(MODE) || is_flagged())
}

fn review_flags(config: &Config, machine: &Machine) -> &'static [&'static str] {
    if has_our_mode(config, machine) { &[ASK] } else { &[] }
}

fn give_up_mode(config: &mut Config, machine: &Machine) -> Result<()> {
    if has_our_mode(config, machine) { config.remove(MODE) } else { Ok(()) }
}

/// The files of settings. Earlier ones override later ones.
fn layers(machine: &Machine, folder: Option<&Path>) -> Vec<PathBuf> {
    let system = machine.path_in("GEMINI_CLI_SYSTEM_SETTINGS_PATH").unwrap_or_else(|| {
        system_path("/etc/gemini-cli", "/Library/Application Support/GeminiCli", r"C:\ProgramData\gemini-cli")
            .join("settings.json")
    });
    let project = folder.map(|folder| folder.join(".gemini").join("settings.json"));
    [system].into_iter().chain(project).chain([settings_file(machine)]).collect()
}

fn switched_off(machine: &Machine, folder: Option<&Path>) -> Result<Option<String>> {
    for file in layers(machine, folder) {
        if Config::open(machine, file.clone(), FORMAT)?.get(&["hooksConfig", "disabled", "redline"]).is_some()
        {
            return Ok(Some(format!(
                "No edit is reviewed while `hooksConfig.disabled` in {} lists redline. Delete it there.",
                file.display()
            )));
        }
    }
    hooks_switched_off(machine, layers(machine, folder), FORMAT, &["hooksConfig", "enabled"], false)
}

/// Of the rules that cover `folder`, the one with the longest path decides.
fn is_trusted(machine: &Machine, folder: &Path) -> Result<bool> {
    if let Ok(is_trusted) = env::var("GEMINI_CLI_TRUST_WORKSPACE").unwrap_or_default().parse() {
        return Ok(is_trusted);
    }
    for file in layers(machine, None) {
        match Config::open(machine, file, FORMAT)?.get(&["security", "folderTrust", "enabled"]) {
            Some(Value::Bool(false)) => return Ok(true),
            Some(_) => break,
            None => {}
        }
    }
    let file = machine.path_in("GEMINI_CLI_TRUSTED_FOLDERS_PATH");
    let rules = Config::open(machine, file.unwrap_or(home(machine).join("trustedFolders.json")), FORMAT)?;
    // It keeps its paths in lower case where file names ignore case.
    let comparable = |path: &Path| {
        let real = dunce::canonicalize(path).unwrap_or(path.into());
        if cfg!(target_os = "linux") { real } else { real.to_string_lossy().to_lowercase().into() }
    };
    let covering = rules.get(&[]).and_then(Value::as_object).into_iter().flatten().filter(|(path, level)| {
        let parent = Path::new(path).parent().filter(|_| *level == "TRUST_PARENT");
        comparable(folder).starts_with(comparable(parent.unwrap_or(path.as_ref())))
    });
    Ok(covering.max_by_key(|(path, _)| path.len()).is_some_and(|(_, level)| level != "DO_NOT_TRUST"))
}

fn home(machine: &Machine) -> PathBuf {
    machine.folder("GEMINI_CLI_HOME", "").join(".gemini")
}

fn settings_file(machine: &Machine) -> PathBuf {
    home(machine).join("settings.json")
}

fn policy_file(machine: &Machine) -> PathBuf {
    home(machine).join("policies").join("redline.toml")
}

fn server(machine: &Machine) -> Result<Server> {
    Ok(Server::new(Config::open(machine, settings_file(machine), FORMAT)?, &LAYOUT))
}
