//! The tools, and what the keys do, as tasks in the user's `tasks.json`.
//!
//! Zed pastes any `$ZED_...` of a task into its shell command, unquoted. So the tasks name none, and
//! redline reads them from its environment.

use std::path::PathBuf;

use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject};

use super::keys::KEYS;
use super::list;
use crate::failure::{Code, Result};
use crate::setup::Step;
use crate::tools::definition::{PATH_TOOLS, SEARCH_AND_REPLACE};

struct Task {
    label: String,
    arguments: String,
    /// Whether it needs its terminal, for a question.
    asks: bool,
}

fn all() -> impl Iterator<Item = Task> {
    let tools = PATH_TOOLS.iter().filter(|tool| tool.name != SEARCH_AND_REPLACE.name).map(|tool| Task {
        label: format!("redline: {}", tool.name.replace('_', " ")),
        arguments: format!("ask {}", tool.name),
        asks: true,
    });
    tools.chain(KEYS.iter().map(|key| Task {
        label: key.task.into(),
        arguments: key.arguments.into(),
        asks: key.arguments.ends_with("comment"),
    }))
}

impl Task {
    fn command(&self, redline: &str) -> Result<String> {
        // Zed expands these before any shell sees the quotes.
        if redline.contains('$') {
            return Err(Code::InvalidParameter.because(format!(
                "Zed would expand the $ in {redline}. Move redline, then run this again."
            )));
        }
        // As Zed's own child, redline finds the command line of that very Zed.
        let program = if cfg!(windows) {
            format!("& '{}'", redline.replace('\'', "''"))
        } else {
            format!("exec {}", shell_words::quote(redline))
        };
        Ok(format!("{program} {}", self.arguments))
    }

    fn entry(&self, command: CstInputValue) -> CstInputValue {
        let mut fields = vec![("label", self.label.as_str().into()), ("command", command)];
        if self.asks {
            // A run that still waits for its answer or its verdict must not hold up the next.
            fields.extend([("allow_concurrent_runs", true.into()), ("use_new_terminal", true.into())]);
            fields.push(("hide", "on_success".into()));
        } else {
            // Its terminal stays out of sight and is used again. Closing it would blank Zed's status bar.
            fields.push(("reveal", "never".into()));
        }
        CstInputValue::Object(fields.into_iter().map(|(key, value)| (key.into(), value)).collect())
    }

    fn find(&self, list: &CstArray) -> Option<CstObject> {
        let is_labelled = |task: &CstObject| text_of(task, "label").as_ref() == Some(&self.label);
        list.elements().iter().filter_map(CstNode::as_object).find(is_labelled)
    }
}

fn text_of(task: &CstObject, key: &str) -> Option<String> {
    task.get(key)?.value()?.as_string_lit()?.decoded_value().ok()
}

fn ours(list: &CstArray) -> String {
    let tasks = all().filter_map(|task| Some((text_of(&task.find(list)?, "command")?, task.label)));
    tasks.map(|(command, label)| format!("task \"{label}\" runs {command}\n")).collect()
}

/// Of a task that is there, only the command is put right.
pub fn add(path: PathBuf, redline: &str) -> Result<Option<Step>> {
    list::edit(path, "tasks", ours, |list| {
        for task in all() {
            let command = CstInputValue::from(task.command(redline)?);
            match task.find(list).map(|found| (found.get("command"), found)) {
                Some((Some(property), _)) => property.set_value(command),
                Some((None, found)) => drop(found.append("command", command)),
                None => drop(list.append(task.entry(command))),
            }
        }
        Ok(())
    })
}

pub fn remove(path: PathBuf) -> Result<Option<Step>> {
    list::edit(path, "tasks", ours, |list| {
        all().filter_map(|task| task.find(list)).for_each(CstObject::remove);
        Ok(())
    })
}
