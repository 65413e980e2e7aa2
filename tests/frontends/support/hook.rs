//! Plays an agent that runs `redline hook`.

use std::process::Child;

use serde_json::{Value, json};

use super::document::Persona;
use super::editor::Editor;
use super::{Project, Ran, start};

pub const TEXT: &str = "one\ntwo\nthree\nfour\nfive\n";

pub fn plugin(files: &[(&str, &str)]) -> (Project, Editor) {
    let project = Project::new(files);
    let declare = |params: &mut Value| {
        params["capabilities"]["experimental"] = json!({ "redlineReview": true, "redlineErrors": true });
    };
    let mut editor = Editor::start_with(&project, Persona::VsCode, declare);
    editor.sync();
    (project, editor)
}

pub fn payload(project: &Project, event: &str, tool: &str, input: Value) -> Value {
    json!({
        "session_id": "s", "cwd": project.root, "permission_mode": "default", "hook_event_name": event,
        "tool_name": tool, "tool_input": input, "tool_use_id": "call",
    })
}

pub fn edit(project: &Project, name: &str, old: &str, new: &str) -> Value {
    let input = json!({ "file_path": project.path(name), "old_string": old, "new_string": new });
    payload(project, "PreToolUse", "Edit", input)
}

pub fn begin(project: &Project, agent: &str, payload: &Value) -> Child {
    start(project.command(&["hook", agent]).env_remove("CLAUDE_PROJECT_DIR"), payload.to_string())
}

/// What a hook printed, which must be JSON or nothing. Nothing gives `null`.
pub fn parsed(printed: &str) -> Value {
    if printed.is_empty() {
        return Value::Null;
    }
    serde_json::from_str(printed).unwrap_or_else(|_| panic!("the hook printed {printed:?}"))
}

pub fn reply(ran: Ran) -> Value {
    parsed(&ran.succeeds())["hookSpecificOutput"].take()
}

pub fn ask(project: &Project, editor: &mut Editor, payload: &Value) -> Value {
    reply(editor.finish(begin(project, "claude", payload)))
}

/// `text` is the first file's text as the person leaves it. They accept it.
pub fn accept(
    project: &Project,
    editor: &mut Editor,
    agent: &str,
    payload: &Value,
    text: Option<&str>,
) -> Value {
    decide(project, editor, agent, payload, json!({ "verdict": "accept", "texts": text.map(|text| [text]) }))
}

pub fn decide(project: &Project, editor: &mut Editor, agent: &str, payload: &Value, verdict: Value) -> Value {
    let hook = begin(project, agent, payload);
    give_verdict(editor, verdict);
    reply(editor.finish(hook))
}

pub fn give_verdict(editor: &mut Editor, verdict: Value) {
    editor.until("a prompt, or a review that opens by itself", |editor| editor.has_question());
    let mut offer = editor.try_question().unwrap();
    if offer["method"] == "window/showMessageRequest" {
        editor.answer(&offer, json!({ "title": "Review" }));
        offer = editor.question("redline/review");
    }
    editor.answer(&offer, verdict);
}
