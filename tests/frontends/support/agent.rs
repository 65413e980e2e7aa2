//! A scripted MCP client.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command};
use std::sync::mpsc::{Receiver, channel};

use serde_json::{Value, json};

use super::editor::Editor;
use super::{Project, eventually};

pub struct Agent {
    pub child: Child,
    incoming: Receiver<Value>,
    received: Vec<Value>,
    last_id: u64,
}

impl Agent {
    pub fn start(project: &Project, flags: &[&str]) -> Self {
        Self::start_with(project, flags, json!({}))
    }

    pub fn start_with(project: &Project, flags: &[&str], capabilities: Value) -> Self {
        Self::spawn(project.command(&["mcp"]).args(flags), capabilities)
    }

    pub fn spawn(command: &mut Command, capabilities: Value) -> Self {
        let mut child = command.spawn().unwrap();
        let (sender, incoming) = channel();
        let output = BufReader::new(child.stdout.take().unwrap());
        let owner = std::thread::current();
        std::thread::spawn(move || {
            // A thread that serves several clients parks until one of them has a message.
            output.lines().try_for_each(|line| {
                sender.send(serde_json::from_str(&line.unwrap()).unwrap()).map(|()| owner.unpark())
            })
        });
        let mut agent = Self { child, incoming, received: Vec::new(), last_id: 0 };
        agent.request("initialize", json!({ "protocolVersion": "2025-06-18", "capabilities": capabilities, "clientInfo": { "name": "test", "version": "1" } }));
        agent.send(json!({ "method": "notifications/initialized" }));
        agent
    }

    pub fn send_line(&mut self, line: &[u8]) {
        self.child.stdin.as_mut().unwrap().write_all(&[line, b"\n"].concat()).unwrap();
    }

    pub fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        self.send_line(message.to_string().as_bytes());
    }

    fn begin(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        self.send(json!({ "id": self.last_id, "method": method, "params": params }));
        self.last_id
    }

    fn try_take(&mut self, wanted: impl Fn(&Value) -> bool) -> Option<Value> {
        self.received.extend(self.incoming.try_iter());
        Some(self.received.remove(self.received.iter().position(wanted)?))
    }

    /// The response to `id`, if it has come.
    pub fn try_response(&mut self, id: u64) -> Option<Value> {
        self.try_take(is_response(id))
    }

    /// Waits for a message.
    #[track_caller]
    pub fn take(&mut self, wanted: impl Fn(&Value) -> bool) -> Value {
        let mut taken = None;
        eventually("an MCP message", || {
            taken = self.try_take(&wanted);
            taken.is_some()
        });
        taken.unwrap()
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.begin(method, params);
        self.take(is_response(id))["result"].take()
    }

    pub fn begin_tool(&mut self, call: &Value) -> u64 {
        self.begin("tools/call", json!({ "name": call["tool"], "arguments": call["arguments"], "_meta": { "progressToken": self.last_id + 1 } }))
    }

    pub fn outcome(&mut self, id: u64) -> Value {
        checked(self.take(is_response(id)))
    }

    /// As `outcome`, while `editor` serves its server.
    pub fn outcome_beside(&mut self, editor: &mut Editor, id: u64) -> Value {
        let mut response = None;
        editor.until("an MCP result", |_| {
            response = self.try_response(id);
            response.is_some()
        });
        checked(response.unwrap())
    }

    pub fn tool(&mut self, call: &Value) -> Value {
        let id = self.begin_tool(call);
        self.outcome(id)
    }

    pub fn tool_beside(&mut self, editor: &mut Editor, call: &Value) -> Value {
        let id = self.begin_tool(call);
        self.outcome_beside(editor, id)
    }

    pub fn read(&mut self, arguments: Value) -> Value {
        self.request("tools/call", json!({ "name": "read_file", "arguments": arguments }))
    }
}

fn is_response(id: u64) -> impl Fn(&Value) -> bool {
    move |message| message["id"] == id && message["method"].is_null()
}

/// The outcome in a tool's response.
pub fn checked(mut response: Value) -> Value {
    let mut outcome = response["result"]["structuredContent"].take();
    assert_eq!(response["result"]["isError"], outcome["status"] == "failed", "{response}");
    // A plain success has its words in the text alone.
    let text = response["result"]["content"][0]["text"].take();
    assert_eq!(*outcome.as_object_mut().unwrap().entry("llmContent").or_insert(text.clone()), text);
    assert!(outcome.get("known").is_none() && outcome.get("edit").is_none());
    outcome
}

impl Drop for Agent {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
