//! Keys for unreviewed changes. Zed has no key for one code action, so each key runs a task.

use std::path::PathBuf;

use jsonc_parser::cst::{CstArray, CstInputValue, CstNode};
use serde_json::{Value, json};

use super::list;
use crate::failure::Result;
use crate::setup::Step;

/// With Option alone, a Mac types a character.
const MODIFIERS: &str = if cfg!(target_os = "macos") { "ctrl-alt" } else { "alt-shift" };

pub struct Key {
    letter: char,
    pub task: &'static str,
    /// The argument of `redline zed-key`.
    pub action: &'static str,
}

pub const KEYS: [Key; 5] = [
    Key { letter: 'y', task: "redline: keep change", action: "keep" },
    Key { letter: 'n', task: "redline: revert change", action: "revert" },
    Key { letter: 'm', task: "redline: comment on line", action: "comment" },
    Key { letter: 'j', task: "redline: next change", action: "next" },
    Key { letter: 'k', task: "redline: previous change", action: "previous" },
];

impl Key {
    fn name(&self) -> String {
        format!("{MODIFIERS}-{}", self.letter)
    }
}

/// Our sections, and their bindings. One that the user has added something else to is theirs.
fn sections(list: &CstArray) -> Vec<(CstNode, Vec<String>)> {
    let line = |(key, action): (&String, &Value)| {
        let task =
            KEYS.iter().find(|ours| *action == json!(["task::Spawn", { "task_name": ours.task }]))?.task;
        Some(format!("{key} runs the task \"{task}\"\n"))
    };
    let section = |node: CstNode| {
        let lines: Vec<_> =
            node.to_serde_value()?["bindings"].as_object()?.iter().map(line).collect::<Option<_>>()?;
        (!lines.is_empty()).then_some((node, lines))
    };
    list.elements().into_iter().filter_map(section).collect()
}

fn ours(list: &CstArray) -> String {
    sections(list).into_iter().flat_map(|(_, lines)| lines).collect()
}

pub fn add(path: PathBuf) -> Result<Option<Step>> {
    list::edit(path, "sections", ours, |list| {
        let binding = |key: &Key| {
            let task = CstInputValue::Object(vec![("task_name".into(), key.task.into())]);
            (key.name(), CstInputValue::Array(vec!["task::Spawn".into(), task]))
        };
        if sections(list).is_empty() {
            let bindings = CstInputValue::Object(KEYS.iter().map(binding).collect());
            let section =
                vec![("context".into(), "Editor && mode == full".into()), ("bindings".into(), bindings)];
            // A later section wins, so the user's own keys stay theirs.
            list.insert(0, CstInputValue::Object(section));
        }
        Ok(())
    })
}

pub fn remove(path: PathBuf) -> Result<Option<Step>> {
    list::edit(path, "sections", ours, |list| {
        sections(list).into_iter().for_each(|(section, _)| section.remove());
        Ok(())
    })
}
