//! The tools as tasks in the user's `tasks.json`, which is a list and so not a `Config`.
//!
//! Zed pastes any `$ZED_...` of a task into its shell command, unquoted. So the tasks name none, and
//! `redline ask` reads them from its environment.

use std::path::{Path, PathBuf};

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode};

use crate::failure::{Code, Result};
use crate::setup::step::read;
use crate::setup::{FileChange, Step};
use crate::tools::definition::{Definition, PATH_TOOLS};

fn label(tool: &Definition) -> String {
    format!("redline: {}", tool.name.replace('_', " "))
}

fn command(redline: &str, tool: &Definition) -> Result<String> {
    // Zed expands these before any shell sees the quotes.
    if redline.contains('$') {
        return Err(Code::InvalidParameter
            .because(format!("Zed would expand the $ in {redline}. Move redline, then run this again.")));
    }
    let program = if cfg!(windows) {
        format!("& '{}'", redline.replace('\'', "''"))
    } else {
        shell_words::quote(redline).into()
    };
    Ok(format!("{program} ask {}", tool.name))
}

fn find(list: &CstArray, tool: &Definition) -> Option<CstObject> {
    let is_labelled = |task: &CstObject| text_of(task, "label") == Some(label(tool));
    list.elements().iter().filter_map(CstNode::as_object).find(is_labelled)
}

fn text_of(task: &CstObject, key: &str) -> Option<String> {
    task.get(key)?.value()?.as_string_lit()?.decoded_value().ok()
}

fn parse(path: &Path, text: Option<&str>) -> Result<(CstRootNode, CstArray)> {
    let refused = |reason: String| {
        Code::InvalidParameter
            .because(format!("{} {reason}. Correct it, then run this again.", path.display()))
    };
    let root = CstRootNode::parse(text.unwrap_or_default(), &ParseOptions::default())
        .map_err(|error| refused(format!("does not parse: {error}")))?;
    let list = root.array_value_or_create().ok_or_else(|| refused("should be a list of tasks".into()))?;
    Ok((root, list))
}

/// Only our own tasks are shown, as the user's may hold secrets.
fn ours(list: &CstArray) -> String {
    let tasks =
        PATH_TOOLS.iter().filter_map(|tool| Some((label(tool), text_of(&find(list, tool)?, "command")?)));
    tasks.map(|(label, command)| format!("task \"{label}\" runs {command}\n")).collect()
}

fn step(path: PathBuf, old: Option<String>, new: Option<String>, shown: (String, String)) -> Option<Step> {
    let mut change = FileChange::new(path, old, new).filter(|_| shown.0 != shown.1)?;
    change.shown = shown;
    Some(Step::File(change))
}

/// Of a task that is there, only the command is put right.
pub fn add(path: PathBuf, redline: &str) -> Result<Option<Step>> {
    let old = read(&path)?;
    let (root, list) = parse(&path, old.as_deref())?;
    let before = ours(&list);
    for tool in PATH_TOOLS {
        let command = CstInputValue::from(command(redline, tool)?);
        match find(&list, tool).and_then(|task| task.get("command")) {
            Some(property) => property.set_value(command),
            None => {
                let fields = [
                    ("label", label(tool).into()),
                    ("command", command),
                    // A run that still waits for its verdict must not hold up the next.
                    ("allow_concurrent_runs", true.into()),
                    ("use_new_terminal", true.into()),
                    ("hide", "on_success".into()),
                ];
                list.append(CstInputValue::Object(fields.map(|(key, value)| (key.into(), value)).into()));
            }
        }
    }
    Ok(step(path, old, Some(root.to_string()), (before, ours(&list))))
}

pub fn remove(path: PathBuf) -> Result<Option<Step>> {
    let old = read(&path)?;
    let (root, list) = parse(&path, old.as_deref())?;
    let before = ours(&list);
    PATH_TOOLS.iter().filter_map(|tool| find(&list, tool)).for_each(CstObject::remove);
    let new = Some(root.to_string()).filter(|text| text.trim() != "[]" || path.is_symlink());
    Ok(step(path, old, new, (before, ours(&list))))
}
