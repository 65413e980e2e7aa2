//! Codex's `apply_patch` and shell commands. For a command that outlasts its call, the second hook comes only if the
//! model waits for its end.

use std::path::Path;
use std::time::Duration;

use serde_json::{Value, json};

use super::claude::{answer_in_common_form, event_in_common_form};
use super::is_in;
use crate::hook::event::{Adapter, Edit, Event, Names, Reply};

const TOOL: &str = "apply_patch";
const NAMES: Names = Names { agent: "Codex", edit_tool: TOOL, write_tool: TOOL, parameters: [""; 4] };

pub struct Codex;

impl Adapter for Codex {
    fn names(&self) -> &'static Names {
        &NAMES
    }

    fn event(&self, payload: &Value) -> Option<Event> {
        let patch = payload["tool_input"]["command"].as_str().filter(|_| payload["tool_name"] == TOOL);
        // The paths of a remote target are not those of this machine.
        let edit =
            patch.filter(|_| payload["tool_target_is_remote"] != true).map(|patch| Edit::Patch(patch.into()));
        let start_folder = payload["workspace_cwd"].as_str().map(Into::into);
        Some(Event { start_folder, ..event_in_common_form(payload, edit)? })
    }

    fn answer(&self, payload: Value, reply: Reply) -> Option<Value> {
        if let Reply::Continue(news) = reply {
            return Some(json!({ "decision": "block", "reason": news }));
        }
        // Codex takes a changed call only with `allow`, and still asks where its sandbox says so.
        let allows = matches!(reply, Reply::Accept { swap: Some(_), .. });
        answer_in_common_form(payload, reply, allows, |input, edit| NAMES.swapped(input, edit, "command"))
    }

    fn is_own_file(&self, path: &Path) -> bool {
        is_in(path, ("CODEX_HOME", ".codex"), &["memories", "plans"])
    }

    /// A script gives control back after 30 s, and its model may then go on without the result.
    fn is_heard(&self, _: &Value, waited: Duration) -> bool {
        waited < Duration::from_secs(28)
    }

    fn takes_context_early(&self) -> bool {
        true
    }
}
