//! Claude Code's `Edit`, `Write` and shell commands.

use std::path::Path;

use serde_json::{Value, json};

use super::{event_of, folder_of, is_below, is_in, path_in, turn_end};
use crate::hook::event::{Adapter, Edit, Event, Moment, Names, Reply};

const NAMES: Names = Names {
    agent: "Claude Code",
    edit_tool: "Edit",
    write_tool: "Write",
    parameters: ["file_path", "old_string", "new_string", "replace_all"],
};

pub struct Claude;

impl Adapter for Claude {
    fn names(&self) -> &'static Names {
        &NAMES
    }

    fn event(&self, payload: &Value) -> Option<Event> {
        // Cursor runs Claude Code's hooks, with tools of its own.
        if !payload["cursor_version"].is_null() {
            return None;
        }
        let edit = NAMES
            .edit_in(
                payload["tool_name"].as_str().unwrap_or_default(),
                &payload["tool_input"],
                folder_of(payload)?,
            )
            .filter(|_| payload["permission_mode"] != "plan");
        Some(Event { start_folder: path_in("CLAUDE_PROJECT_DIR"), ..event_in_common_form(payload, edit)? })
    }

    fn answer(&self, payload: Value, reply: Reply) -> Option<Value> {
        // `allow` would also pass a file that Claude Code asks about because of where it is.
        let allows = matches!(reply, Reply::Accept { is_in_own_folder: true, .. });
        answer_in_common_form(payload, reply, allows, |input, edit| NAMES.swapped(input, edit, ""))
    }

    fn is_own_file(&self, path: &Path) -> bool {
        is_in(path, ("CLAUDE_CONFIG_DIR", ".claude"), &["plans", "projects"])
            || [".claude/plans", ".claude/agent-memory", ".claude/agent-memory-local"]
                .iter()
                .any(|folders| is_below(path, folders))
    }

    fn takes_context_early(&self) -> bool {
        true
    }

    fn keeps_utf16(&self) -> bool {
        true
    }

    fn deletes_line_break(&self) -> bool {
        true
    }
}

/// Codex sends the same events as Claude Code.
pub fn event_in_common_form(payload: &Value, edit: Option<Edit>) -> Option<Event> {
    let moment = match payload["hook_event_name"].as_str()? {
        "PreToolUse" if matches!(payload["tool_name"].as_str(), Some("Bash" | "PowerShell")) => {
            Moment::BeforeCommand
        }
        "PreToolUse" => edit.map_or(Moment::BeforeOtherTool, Moment::BeforeEdit),
        "PostToolUse" | "PostToolUseFailure" => {
            Moment::AfterTool { goes_on: payload["tool_response"]["backgroundTaskId"].is_string() }
        }
        "UserPromptSubmit" => Moment::TurnStart,
        "Stop" => turn_end(payload),
        "Interrupt" => Moment::Idle,
        "SubagentStop" if payload["agent_id"].is_string() => Moment::ConversationEnd,
        "SessionEnd" => Moment::ConversationEnd,
        _ => return None,
    };
    event_of(payload, moment, &payload["tool_use_id"])
}

pub fn answer_in_common_form(
    mut payload: Value,
    reply: Reply,
    allows: bool,
    swapped: impl FnOnce(Value, Edit) -> Value,
) -> Option<Value> {
    let mut output = json!({ "hookEventName": payload["hook_event_name"] });
    match reply {
        Reply::StepAside | Reply::AwaitEarlierEdits => return None,
        Reply::Refuse(reason) => {
            (output["permissionDecision"], output["permissionDecisionReason"]) =
                ("deny".into(), reason.into());
        }
        Reply::Accept { swap, context, .. } => {
            if allows {
                output["permissionDecision"] = "allow".into();
            }
            if let Some(edit) = swap {
                output["updatedInput"] = swapped(payload["tool_input"].take(), edit);
            }
            if let Some(context) = context {
                output["additionalContext"] = context.into();
            }
        }
        // Claude Code would give its model the reason for a `block` twice, and once as an error.
        Reply::Tell(context) | Reply::Continue(context) => output["additionalContext"] = context.into(),
    }
    Some(json!({ "hookSpecificOutput": output }))
}
