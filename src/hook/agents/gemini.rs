//! Gemini CLI's `replace`, `write_file` and shell commands. Its payload has neither its mode nor a call's id.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;
use std::time::Duration;

use memchr::memmem;
use serde_json::{Value, json};

use super::{event_of, folder_of, is_in, path_in, turn_end};
use crate::hook::event::{Adapter, Event, Moment, Names, Reply};
use crate::hook::process::arguments_of_ancestors;
use crate::workspace::guard;

const SHELL: &str = "run_shell_command";
const NAMES: Names = Names {
    agent: "Gemini CLI",
    edit_tool: "replace",
    write_tool: "write_file",
    parameters: ["file_path", "old_string", "new_string", "allow_multiple"],
};

pub struct Gemini {
    /// Setup has turned off Gemini CLI's own question, which would follow each review. So whatever is not
    /// reviewed gets that question back.
    pub asks: bool,
}

/// The approval mode that Gemini CLI was started in, if its command line names one.
fn mode_on_command_line() -> Option<String> {
    let arguments = arguments_of_ancestors();
    let mut words = arguments.iter().flat_map(|argument| argument.split('='));
    match words.find(|word| matches!(*word, "--approval-mode" | "--yolo" | "-y"))? {
        "--approval-mode" => words.next().map(String::from),
        _ => Some("yolo".into()),
    }
}

/// In plan mode, a name such as `plan.md` or `plans/plan.md` means a file in the folder of plans.
fn is_plan_name(payload: &Value) -> bool {
    let path = Path::new(payload["tool_input"]["file_path"].as_str().unwrap_or_default());
    let folder = path.strip_prefix(".").unwrap_or(path).parent().and_then(Path::to_str);
    let is_planning = || {
        let transcript = payload["transcript_path"].as_str().and_then(|path| std::fs::read(path).ok());
        let last = |text: &str| memmem::rfind(transcript.as_deref()?, text.as_bytes());
        let left = last("Plan approved. Switching to").max(last("User has manually exited Plan Mode"));
        match (last(r#""name":"enter_plan_mode""#), left) {
            (None, None) => mode_on_command_line().is_some_and(|mode| mode == "plan"),
            (entered, left) => entered > left,
        }
    };
    path.extension().is_some_and(|extension| extension == "md")
        && matches!(folder, Some("" | "plans"))
        && is_planning()
}

/// Gemini CLI drops a leading `@`, and reads a path as a URL.
fn doubt_about(path: &str) -> Option<String> {
    let is_escape = |bytes: &[u8]| bytes[0] == b'%' && bytes[1..].iter().all(u8::is_ascii_hexdigit);
    if path.starts_with('@') || path.starts_with("file:") {
        Some(format!("{path} could mean two files. Give its plain, absolute path."))
    } else {
        path.as_bytes().windows(3).any(is_escape).then(|| {
            format!("Your tool would decode the % in {path}. Give the plain name, or use the shell if the % is part of it.")
        })
    }
}

impl Gemini {
    /// Whether the mode that setup has set lets this call through, and the default mode would not.
    fn is_let_through(&self, payload: &Value) -> bool {
        let input = &payload["tool_input"];
        let is_relaxed = || match payload["tool_name"].as_str() {
            Some(SHELL) => input["command"].as_str().is_some_and(|line| line.contains(['<', '>'])),
            Some("web_fetch") => true,
            Some(tool) if tool == NAMES.edit_tool || tool == NAMES.write_tool => {
                let path =
                    folder_of(payload).zip(input["file_path"].as_str()).map(|(at, path)| at.join(path));
                !is_plan_name(payload) && !path.is_some_and(|path| is_plan_file(&path))
            }
            _ => false,
        };
        self.asks
            && payload["hook_event_name"] == "BeforeTool"
            && is_relaxed()
            && mode_on_command_line().is_none()
    }
}

fn is_plan_file(path: &Path) -> bool {
    let folder = path_in("GEMINI_PLANS_DIR").and_then(|folder| guard::resolve(&folder).ok());
    folder.zip(guard::resolve(path).ok()).is_some_and(|(folder, path)| path.starts_with(folder))
}

impl Adapter for Gemini {
    fn names(&self) -> &'static Names {
        &NAMES
    }

    fn event(&self, payload: &Value) -> Option<Event> {
        let (tool, input) = (payload["tool_name"].as_str().unwrap_or_default(), &payload["tool_input"]);
        let moment = match payload["hook_event_name"].as_str()? {
            "BeforeTool" if tool == SHELL => Moment::BeforeCommand,
            "BeforeTool" => NAMES
                .edit_in(tool, input, folder_of(payload)?)
                .filter(|_| !is_plan_name(payload))
                .map_or(Moment::BeforeOtherTool, |edit| {
                    doubt_about(input["file_path"].as_str().unwrap_or_default())
                        .map_or(Moment::BeforeEdit(edit), Moment::BeforeUnclearEdit)
                }),
            "AfterTool" => {
                let shown = payload["tool_response"]["returnDisplay"].as_str().unwrap_or_default();
                Moment::AfterTool { goes_on: shown.starts_with("Command moved to background") }
            }
            "BeforeAgent" => Moment::TurnStart,
            "AfterAgent" => turn_end(payload),
            "SessionEnd" => Moment::ConversationEnd,
            _ => return None,
        };
        let path = folder_of(payload)?.join(input["file_path"].as_str().unwrap_or_default());
        let command = input["command"].as_str().unwrap_or_default();
        event_of(payload, moment, &format!("{tool} {} {command}", path.display()).into())
    }

    fn answer(&self, mut payload: Value, reply: Reply) -> Option<Value> {
        let output = match reply {
            Reply::StepAside => return self.is_let_through(&payload).then(|| json!({ "decision": "ask" })),
            Reply::AwaitEarlierEdits => return None,
            Reply::Refuse(reason) | Reply::Continue(reason) => {
                return Some(json!({ "decision": "deny", "reason": reason }));
            }
            Reply::Accept { swap, .. } => {
                json!({ "tool_input": NAMES.swapped(payload["tool_input"].take(), swap?, "") })
            }
            Reply::Tell(context) => {
                json!({ "hookEventName": payload["hook_event_name"], "additionalContext": context })
            }
        };
        Some(json!({ "hookSpecificOutput": output }))
    }

    fn is_own_file(&self, path: &Path) -> bool {
        is_plan_file(path) || is_in(path, ("GEMINI_CLI_HOME", ""), &[".gemini/tmp", ".gemini/GEMINI.md"])
    }

    /// A tool's result is cut at 64 KiB, and context goes at its end.
    fn is_heard(&self, payload: &Value, _: Duration) -> bool {
        payload["tool_response"]["llmContent"].as_str().is_none_or(|result| result.len() < 32 << 10)
    }

    /// Only the transcript shows an interrupt. A model's own text cannot fake one, as its quotes are escaped there.
    fn interrupt_check(&self, payload: &Value) -> Option<Box<dyn FnMut() -> bool>> {
        let mut transcript = File::open(payload["transcript_path"].as_str()?).ok()?;
        transcript.seek(SeekFrom::End(0)).ok()?;
        let mut added = Vec::new();
        Some(Box::new(move || {
            let _ = transcript.read_to_end(&mut added);
            [r#""status":"cancelled""#, r#""content":"Request cancelled.""#]
                .iter()
                .any(|sign| memmem::find(&added, sign.as_bytes()).is_some())
        }))
    }
}
