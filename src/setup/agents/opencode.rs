//! opencode merges several config files. Version 2 reads version 1's keys, so those are written.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::server::{Layout, Server};
use crate::failure::Result;
use crate::setup::config::{Config, Format};
use crate::setup::{Extra, Integration, Machine, Offer, Step, Target};

const LAYOUT: Layout = Layout {
    target: Target::Opencode,
    keys: &["mcp", "redline"],
    kind: Some("local"),
    command_is_list: true,
    timeout: &["timeout"],
    timeout_units_per_second: 1000,
    off_switch: Some(("enabled", false)),
    expands: &["{env:", "{file:"],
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
        server(machine)?.is_set_up(machine)
    }

    fn set_up(&self, machine: &Machine) -> Result<Vec<Step>> {
        let mut server = server(machine)?;
        server.register(machine)?;
        // opencode allows every tool unless a catch-all rule says otherwise.
        let catch_all =
            server.config.get(&["permission"]).and_then(|rules| rules.get("*").unwrap_or(rules).as_str());
        let asks = catch_all.is_some_and(|action| action != "allow");
        let is_decided = server.config.get(&["permission", "redline_*"]).is_some();
        let manual = if asks && !is_decided && server.reviews()? {
            permit(&mut server.config, "redline_*", "allow")?
        } else {
            None
        };
        Ok(server.config.into_step().into_iter().chain(manual).collect())
    }

    fn offer(&self, machine: &Machine) -> Result<Option<Offer>> {
        let mut config = server(machine)?.config;
        // `edit` covers the tools edit, write and apply_patch.
        let manual = permit(&mut config, "edit", "deny")?;
        let steps = config.into_step().into_iter().chain(manual).collect();
        Ok(Some(Offer { extra: Extra::NoBuiltinEdits, steps }))
    }

    fn remove(&self, machine: &Machine) -> Result<Vec<Step>> {
        let files = locations(machine).concat().into_iter();
        files.filter_map(|file| open(machine, file).and_then(Server::remove).transpose()).collect()
    }
}

/// Sets a rule, or returns how to where the file has version 2's ordered list of rules.
fn permit(config: &mut Config, tools: &str, effect: &str) -> Result<Option<Step>> {
    if let Some(rules) = config.get(&["permissions"]).and_then(Value::as_array) {
        let rule = json!({ "action": tools, "resource": "*", "effect": effect });
        let path = config.path().display();
        let how =
            format!("To {effect} opencode's `{tools}` tools, end `permissions` in {path} with:\n  {rule}");
        return Ok((!rules.contains(&rule)).then_some(Step::Manual(how)));
    }
    if let Some(action) = config.get(&["permission"]).filter(|rules| rules.is_string()) {
        config.set(&["permission"], json!({ "*": action }))?;
    }
    config.set(&["permission", tools], effect)?;
    Ok(None)
}

/// The user-level files by location. Earlier ones override later ones.
fn locations(machine: &Machine) -> Vec<Vec<PathBuf>> {
    let files_in = |folder: PathBuf| vec![folder.join("opencode.jsonc"), folder.join("opencode.json")];
    let mut locations = Vec::from_iter(machine.path_in("OPENCODE_CONFIG_DIR").map(files_in));
    locations.extend(machine.path_in("OPENCODE_CONFIG").map(|file| vec![file]));
    locations.push(files_in(machine.folder("XDG_CONFIG_HOME", ".config").join("opencode")));
    let mut seen = std::collections::HashSet::new();
    for files in &mut locations {
        files.retain(|file| seen.insert(file.clone()));
    }
    locations
}

/// In the file that has the entry, else in the location that overrides the others.
fn server(machine: &Machine) -> Result<Server> {
    let locations = locations(machine);
    for file in locations.concat() {
        let server = open(machine, file)?;
        if server.exists() {
            return Ok(server);
        }
    }
    let files = &locations[0];
    open(machine, files.iter().find(|file| file.exists()).unwrap_or(&files[files.len() - 1]).clone())
}

fn open(machine: &Machine, file: PathBuf) -> Result<Server> {
    let config = Config::open(machine, file, Format::Jsonc)?;
    let layout = if config.get(VERSION_2_LAYOUT.keys).is_some() { &VERSION_2_LAYOUT } else { &LAYOUT };
    Ok(Server::new(config, layout))
}
