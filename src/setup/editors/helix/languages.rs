//! Adds redline to every language. Helix has no setting for all of them, and a list of servers in
//! `languages.toml` replaces its own, so each list is repeated in full.
//!
//! Helix merges entries of one name in order, and gives a contested file type to the language named
//! last. Our entries therefore keep Helix's order and come before all of the user's.

use serde::Deserialize;
use serde_json::{Value, json};

use super::built_in::{self, Language};
use crate::failure::Result;
use crate::setup::config::{Block, Config};
use crate::setup::{Machine, Target, needs_setup};

const NAME: &str = "redline";
const SERVER: [&str; 2] = ["language-server", NAME];
const COMMAND: [&str; 3] = ["language-server", NAME, "command"];
const ARGS: [&str; 3] = ["language-server", NAME, "args"];
const LIST: &str = "language";
/// Helix has no language for `.txt`, and `:set-language text` means none.
const PLAIN_TEXT: &str = "plain-text";

#[derive(Deserialize)]
struct Entry {
    name: String,
    #[serde(rename = "language-servers")]
    servers: Option<Vec<Value>>,
}

pub fn add(config: &mut Config, machine: &Machine) -> Result<()> {
    let built_in = built_in::languages(machine)?;
    config.set_block(LIST, |config| {
        if !config.get(&COMMAND).and_then(Value::as_str).is_some_and(|command| machine.is_redline(command)) {
            config.set(&COMMAND, machine.redline.as_str())?;
        }
        if !starts_lsp(config) {
            config.set(&ARGS, json!(["lsp"]))?;
        }
        attach(config, built_in).map(Some)
    })
}

pub fn remove(config: &mut Config) -> Result<()> {
    config.set_block(LIST, |config| {
        config.remove(&SERVER)?;
        config.undo()?;
        for Entry { name, .. } in entries(config)? {
            config.remove(&[&servers_of(&name)[..], &[NAME]].concat())?;
        }
        Ok(None)
    })
}

/// Whether redline is set up. A config written by hand needs only the server and `diff`.
pub fn check(mut config: Config, machine: &Machine) -> Result<bool> {
    if config.get(&SERVER).is_none() {
        return Ok(false);
    }
    let command = config.get(&COMMAND).and_then(Value::as_str).unwrap_or_default();
    let diff_servers = last_list(&entries(&config)?, "diff").unwrap_or_default();
    let reason = if machine.program(command).is_none() {
        format!("runs redline as {command:?}, which does not exist")
    } else if !starts_lsp(&config) {
        "does not run `redline lsp`".into()
    } else if !diff_servers.iter().any(|server| server == NAME || server["name"] == NAME) {
        "does not attach redline to diffs, where proposals are decided".into()
    } else if config.has_block() && is_outdated(&mut config, machine)? {
        "has a language without redline, or was written for another version of Helix".into()
    } else {
        return Ok(true);
    };
    Err(needs_setup(Target::Helix, format!("{} {reason}", config.path().display())))
}

fn is_outdated(config: &mut Config, machine: &Machine) -> Result<bool> {
    let Ok(built_in) = built_in::languages(machine) else { return Ok(false) };
    let before = config.get(&[LIST]).cloned();
    config.set_block(LIST, |config| attach(config, built_in).map(Some))?;
    Ok(config.get(&[LIST]) != before.as_ref())
}

fn starts_lsp(config: &Config) -> bool {
    config.get(&[&ARGS[..], &["lsp"]].concat()).is_some()
}

/// Adds redline to the user's own lists, and returns the entries for Helix's.
fn attach(config: &mut Config, mut languages: Vec<Language>) -> Result<Block> {
    if !languages.iter().any(|language| language.name == PLAIN_TEXT) {
        let file_types = vec![json!("txt"), json!("text")];
        let (name, scope) = (PLAIN_TEXT.into(), "text.plain".into());
        languages.insert(0, Language { name, scope, file_types, language_servers: Vec::new() });
    }
    let entries = entries(config)?;
    for Entry { name, .. } in &entries {
        config.reveal(name);
        match last_list(&entries, name) {
            Some(servers) => config.set_default(&servers_of(name), servers)?,
            None if languages.iter().any(|language| language.name == *name) => continue,
            None => {}
        }
        config.add(&servers_of(name), NAME)?;
    }
    // Scope and file types make each entry whole. Without them, a Helix that lacks one of these
    // languages would refuse the user's entire file.
    languages.iter_mut().for_each(|language| language.language_servers.push(NAME.into()));
    Ok(Block {
        summary: format!("{} languages, each with Helix's own servers and then redline", languages.len()),
        tables: languages.iter().map(|language| json!(language)).collect(),
    })
}

fn entries(config: &Config) -> Result<Vec<Entry>> {
    let expected = "a list of tables, each with a name and any `language-servers` as a list";
    Ok(config.get_as(&[LIST], expected)?.unwrap_or_default())
}

fn last_list(entries: &[Entry], name: &str) -> Option<Vec<Value>> {
    entries.iter().rev().filter(|entry| entry.name == name).find_map(|entry| entry.servers.clone())
}

fn servers_of(name: &str) -> [&str; 3] {
    [LIST, name, "language-servers"]
}
