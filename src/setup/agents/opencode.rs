//! opencode has plugins in place of hooks, and merges several config files. Version 2 reads version 1's keys, so
//! those are written.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::hooks_switched_off_by;
use super::server::{Layout, Server};
use crate::failure::Result;
use crate::setup::config::{Config, Format};
use crate::setup::{Integration, Machine, Step, Target, needs_setup};
use crate::tools::definition::EDIT_TOOLS;

const PLUGIN: &str = include_str!("../../hook/opencode.js");
/// How the plugin's line with the binary's path starts.
const PROGRAM_LINE: &str = "const REDLINE = ";

const LAYOUT: Layout = Layout {
    target: Target::Opencode,
    keys: &["mcp", "redline"],
    kind: Some("local"),
    command_is_list: true,
    timeout: &["timeout"],
    timeout_units_per_second: 1000,
    off_switch: Some(("enabled", false)),
    expands: &["{env:", "{file:"],
    old_permission_key: Some("permission"),
};

/// Where the entry is once the user has migrated the file.
const VERSION_2_LAYOUT: Layout = Layout {
    keys: &["mcp", "servers", "redline"],
    timeout: &["timeout", "execution"],
    off_switch: Some(("disabled", true)),
    ..LAYOUT
};

pub struct Opencode;

impl Integration for Opencode {
    fn title(&self) -> &'static str {
        "opencode"
    }

    fn is_installed(&self, machine: &Machine) -> bool {
        machine.program("opencode").is_some() || locations(machine).concat().iter().any(|file| file.exists())
    }

    fn is_set_up(&self, machine: &Machine) -> Result<bool> {
        servers(machine)?.iter().try_for_each(|server| server.check(machine))?;
        let file = plugin_files(machine).remove(0);
        let Some(text) = Step::read_own(&file, PLUGIN)? else { return Ok(false) };
        let quoted = text.lines().find_map(|line| line.strip_prefix(PROGRAM_LINE)?.strip_suffix(';'));
        let fault = match quoted.and_then(|quoted| serde_json::from_str::<String>(quoted).ok()) {
            Some(program) if machine.program(&program).is_none() => {
                format!("runs {program}, which does not exist")
            }
            Some(program) if text == plugin(&program) => return Ok(true),
            _ => "is from another version of redline".into(),
        };
        Err(needs_setup(Target::Opencode, format!("The plugin {} {fault}", file.display())))
    }

    fn set_up(&self, machine: &Machine) -> Result<Vec<Step>> {
        steps(machine, false)
    }

    fn set_up_with_mcp(&self, machine: &Machine) -> Result<Vec<Step>> {
        steps(machine, true)
    }

    fn obstacle(&self, machine: &Machine, _folder: Option<&Path>) -> Result<Option<String>> {
        Ok(hooks_switched_off_by(machine, &["OPENCODE_PURE"]))
    }

    fn remove(&self, machine: &Machine) -> Result<Vec<Step>> {
        let mut steps = Vec::new();
        for file in plugin_files(machine) {
            steps.extend(Step::remove_own(file, PLUGIN)?);
        }
        for server in servers(machine)? {
            steps.extend(server.remove()?);
        }
        Ok(steps)
    }
}

fn steps(machine: &Machine, with_mcp: bool) -> Result<Vec<Step>> {
    let mut files = plugin_files(machine);
    let mut steps = Vec::from_iter(Step::write_own(files.remove(0), &plugin(&machine.redline))?);
    // opencode loads the plugins of both folders, and would have each edit reviewed twice.
    for file in files {
        steps.extend(Step::remove_own(file, PLUGIN)?);
    }
    let servers = servers(machine)?;
    // The file that has the entry, else one in the location that overrides the others.
    let first = &locations(machine)[0];
    let chosen = (servers.iter().position(Server::exists))
        .or_else(|| first.iter().position(|file| file.exists()))
        .unwrap_or(first.len() - 1);
    for (index, mut server) in servers.into_iter().enumerate() {
        if server.update(machine, with_mcp && index == chosen)? {
            steps.extend(keep_from_plan_agent(&mut server.config)?);
        }
        steps.extend(server.config.into_step_or_receipt());
    }
    Ok(steps)
}

/// The plan agent is denied only the built-in edit tools.
fn keep_from_plan_agent(config: &mut Config) -> Result<Option<Step>> {
    let tools = EDIT_TOOLS.map(|tool| format!("redline_{}", tool.name));
    // Version 2 has an ordered list of rules, where the place of a new one is the user's choice.
    if config.get(&["agents", "plan"]).is_some() {
        let (tools, path) = (tools.join(", "), config.path().display());
        return Ok(Some(Step::Manual(format!(
            "To keep the plan agent from editing, deny it {tools} in {path}."
        ))));
    }
    let rules = ["agent", "plan", "permission"];
    if !config.get(&rules).is_some_and(Value::is_string) {
        tools.iter().try_for_each(|tool| config.set_default(&[&rules[..], &[tool]].concat(), "deny"))?;
    }
    Ok(None)
}

fn plugin(program: &str) -> String {
    let line = |program| format!("{PROGRAM_LINE}{};", Value::from(program));
    PLUGIN.replacen(&line("redline"), &line(program), 1)
}

/// Where the plugin may be. The first is where it is already, or else where it belongs.
fn plugin_files(machine: &Machine) -> Vec<PathBuf> {
    let folders = machine.path_in("OPENCODE_CONFIG_DIR").into_iter().chain([default_folder(machine)]);
    let mut files: Vec<PathBuf> = folders.map(|folder| folder.join("plugins").join("redline.js")).collect();
    files.dedup_by_key(|file| file.canonicalize().unwrap_or(file.clone()));
    // The default folder is read with or without the variable, so a plugin there stays.
    if files.last().is_some_and(|file| file.exists()) {
        files.reverse();
    }
    files
}

fn default_folder(machine: &Machine) -> PathBuf {
    machine.folder("XDG_CONFIG_HOME", ".config").join("opencode")
}

/// The user-level files by location. Earlier ones override later ones.
fn locations(machine: &Machine) -> Vec<Vec<PathBuf>> {
    let files_in = |folder: PathBuf| vec![folder.join("opencode.jsonc"), folder.join("opencode.json")];
    let mut locations = Vec::from_iter(machine.path_in("OPENCODE_CONFIG_DIR").map(files_in));
    locations.extend(machine.path_in("OPENCODE_CONFIG").map(|file| vec![file]));
    locations.push(files_in(default_folder(machine)));
    let mut seen = std::collections::HashSet::new();
    for files in &mut locations {
        files.retain(|file| seen.insert(file.clone()));
    }
    locations
}

/// One for each of `locations`' files.
fn servers(machine: &Machine) -> Result<Vec<Server>> {
    locations(machine).concat().into_iter().map(|file| open(machine, file)).collect()
}

fn open(machine: &Machine, file: PathBuf) -> Result<Server> {
    let config = Config::open(machine, file, Format::Jsonc)?;
    let layout = if config.get(VERSION_2_LAYOUT.keys).is_some() { &VERSION_2_LAYOUT } else { &LAYOUT };
    Ok(Server::new(config, layout))
}
