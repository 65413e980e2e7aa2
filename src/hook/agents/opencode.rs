//! opencode's `edit`, `write`, `apply_patch` and `bash`, as `../opencode.js` passes them on.

use std::path::Path;

use serde::Deserialize;
use serde_json::{Value, json};

use super::{event_of, folder_of, is_below, is_in};
use crate::hook::event::{Adapter, Edit, Event, Moment, Names, Reply};

const PATCH: &str = "patchText";
const NAMES: Names = Names {
    agent: "opencode",
    edit_tool: "edit",
    write_tool: "write",
    parameters: ["filePath", "oldString", "newString", "replaceAll"],
};

pub struct Opencode;

impl Adapter for Opencode {
    fn names(&self) -> &'static Names {
        &NAMES
    }

    fn event(&self, payload: &Value) -> Option<Event> {
        let edit = || match payload["tool"].as_str()? {
            // The hook runs before the plan agent's rules refuse the edit.
            _ if payload["agent"] == "plan" => None,
            "apply_patch" => Some(Edit::Patch(payload["args"][PATCH].as_str()?.into())),
            tool => NAMES.edit_in(tool, &payload["args"], folder_of(payload)?),
        };
        let moment = match payload["event"].as_str()? {
            "before" if payload["tool"] == "bash" => Moment::BeforeCommand,
            "before" => edit().map_or(Moment::BeforeOtherTool, Moment::BeforeEdit),
            "after" => Moment::AfterTool { goes_on: false },
            "prompt" => Moment::TurnStart,
            "said" => Moment::AfterText,
            "idle" => Moment::Idle,
            "end" => Moment::ConversationEnd,
            _ => return None,
        };
        Some(Event {
            running: Vec::deserialize(&payload["running"]).unwrap_or_default(),
            has_earlier_edit: payload["has_earlier_edit"] == true,
            ..event_of(payload, moment, &payload["call_id"])?
        })
    }

    fn answer(&self, mut payload: Value, reply: Reply) -> Option<Value> {
        match reply {
            Reply::StepAside => None,
            Reply::Refuse(reason) => Some(json!({ "deny": reason })),
            Reply::Accept { swap, .. } => {
                Some(json!({ "args": NAMES.swapped(payload["args"].take(), swap?, PATCH) }))
            }
            Reply::AwaitEarlierEdits => Some(json!({ "wait": true })),
            Reply::Tell(context) | Reply::Continue(context) => Some(json!({ "context": context })),
        }
    }

    fn is_own_file(&self, path: &Path) -> bool {
        is_below(path, ".opencode/plans")
            || is_in(path, ("XDG_DATA_HOME", ".local/share"), &["opencode/plans"])
    }
}
