//! Keys for the replace panel, proposals and unreviewed changes. Zed has no key for one code action, so each
//! key runs a task.

use std::path::PathBuf;

use jsonc_parser::cst::{CstArray, CstNode};
use serde_json::{Map, Value, json};

use super::list;
use crate::failure::Result;
use crate::setup::Step;
use crate::setup::config::json_input;

/// With Option alone, a Mac types a character.
const MODIFIERS: &str = if cfg!(target_os = "macos") { "ctrl-alt" } else { "alt-shift" };

pub struct Key {
    letter: char,
    pub task: &'static str,
    /// What it runs redline with.
    pub arguments: &'static str,
}

pub const KEYS: [Key; 6] = [
    Key { letter: 's', task: "redline: search and replace", arguments: "ask search_and_replace" },
    Key { letter: 'y', task: "redline: keep change", arguments: "zed-key keep" },
    Key { letter: 'n', task: "redline: revert change", arguments: "zed-key revert" },
    Key { letter: 'm', task: "redline: comment on line", arguments: "zed-key comment" },
    Key { letter: 'j', task: "redline: next change", arguments: "zed-key next" },
    Key { letter: 'k', task: "redline: previous change", arguments: "zed-key previous" },
];

/// A section of the keymap. Each binding is a key's name, its action, and that action in words.
struct Section {
    context: &'static str,
    bindings: Vec<(String, Value, String)>,
}

fn wanted() -> [Section; 3] {
    let name = |letter: char| format!("{MODIFIERS}-{letter}");
    let spawn = |key: &Key| json!(["task::Spawn", { "task_name": key.task }]);
    let words = |key: &Key| format!("runs the task \"{}\"", key.task);
    // In a proposal, keeping accepts and reverting rejects. A server can close neither a tab nor a prompt.
    let verdicts = |close: Value, and_then: &str| {
        let verdict = |(letter, key): (char, &Key)| {
            let actions = json!([spawn(key), "workspace::ClearAllNotifications", close]);
            (name(letter), json!(["action::Sequence", actions]), format!("{} {and_then}", words(key)))
        };
        ['a', 'x'].into_iter().zip(&KEYS[1..]).map(verdict).collect()
    };
    // Zed would ask whether to save, and a no takes back the adjustments before the verdict arrives.
    let save_and_close = json!(["pane::CloseActiveItem", { "save_intent": "save_without_format" }]);
    [
        Section {
            context: "Editor && mode == full",
            bindings: KEYS.iter().map(|key| (name(key.letter), spawn(key), words(key))).collect(),
        },
        Section {
            context: "Editor && diffs_expanded && extension != diff",
            bindings: verdicts("pane::CloseActiveItem".into(), "in a diff tab, and closes that"),
        },
        Section {
            context: "Editor && extension == diff",
            bindings: verdicts(save_and_close, "in a .diff, and saves and closes that"),
        },
    ]
}

impl Section {
    /// Its copies in `list`, and their bindings. One that the user has added something else to is theirs.
    fn find(&self, list: &CstArray) -> Vec<(CstNode, Vec<String>)> {
        let line = |(key, action): (&String, &Value)| {
            let (_, _, words) = self.bindings.iter().find(|(_, ours, _)| ours == action)?;
            Some(format!("{key} {words}\n"))
        };
        let section = |node: CstNode| {
            let lines: Vec<_> =
                node.to_serde_value()?["bindings"].as_object()?.iter().map(line).collect::<Option<_>>()?;
            (!lines.is_empty()).then_some((node, lines))
        };
        list.elements().into_iter().filter_map(section).collect()
    }
}

fn sections(list: &CstArray) -> Vec<(CstNode, Vec<String>)> {
    wanted().iter().flat_map(|section| section.find(list)).collect()
}

fn ours(list: &CstArray) -> String {
    sections(list).into_iter().flat_map(|(_, lines)| lines).collect()
}

pub fn add(path: PathBuf) -> Result<Option<Step>> {
    list::edit(path, "sections", ours, |list| {
        for section in wanted() {
            let bound: String = section.find(list).into_iter().flat_map(|(_, lines)| lines).collect();
            let missing = section.bindings.into_iter().filter(|(_, _, words)| !bound.contains(words));
            let bindings = Map::from_iter(missing.map(|(key, action, _)| (key, action)));
            if bindings.is_empty() {
                continue;
            }
            // A later section wins, so the user's own keys stay theirs.
            list.insert(0, json_input(&json!({ "context": section.context, "bindings": bindings })));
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
