//! A strict scripted LSP client, with each real editor's capabilities and faults.

use std::collections::{HashMap, VecDeque};
use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::document::{Document, Persona};
use super::{PATIENCE, Project};

pub fn uri(path: &Path) -> String {
    url::Url::from_file_path(path).unwrap().into()
}

pub fn path_of(uri: &Value) -> PathBuf {
    url::Url::parse(uri.as_str().unwrap()).unwrap().to_file_path().unwrap()
}

pub struct Editor {
    pub persona: Persona,
    pub child: Child,
    pub encoding: String,
    pub(super) root: PathBuf,
    incoming: Receiver<Value>,
    last_id: u64,
    responses: HashMap<u64, Value>,
    pub(super) documents: HashMap<PathBuf, Document>,
    /// Typing that Neovim has not reported yet.
    pub(super) unsent: HashMap<PathBuf, Vec<Value>>,
    /// Requests that a person would answer. One that a test leaves unread fails it.
    questions: VecDeque<Value>,
    /// Whether an `applyEdit` waits among the questions, instead of being applied at once.
    pub holds_edits: bool,
    pub announces_closed: bool,
    shows_documents: bool,
    pub applied: Vec<Value>,
    pub shown: Vec<(PathBuf, u64)>,
    pub messages: Vec<String>,
    pub notifications: Vec<Value>,
    pub(super) diagnostics: HashMap<PathBuf, Vec<Value>>,
}

impl Editor {
    pub fn start(project: &Project, persona: Persona, review: &str) -> Self {
        Self::start_with(project, persona, |params| {
            params["initializationOptions"] = json!({ "review": review })
        })
    }

    pub fn start_with(project: &Project, persona: Persona, adjust: impl FnOnce(&mut Value)) -> Self {
        let captured = match persona {
            Persona::Neovim => include_str!("../../data/neovim-initialize.json"),
            Persona::Helix => include_str!("../../data/helix-initialize.json"),
            Persona::VsCode => include_str!("../../data/vscode-initialize.json"),
            Persona::Zed => include_str!("../../data/zed-initialize.json"),
        };
        let mut params: Value = serde_json::from_str(captured).unwrap();
        params["workspaceFolders"] = json!([{ "uri": uri(&project.root), "name": "project" }]);
        adjust(&mut params);
        // The only `zed` that the server may find is one that a test puts here.
        let mut child = project
            .command(&["lsp", "--stdio"])
            .env("PATH", project.home.join("bin"))
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let (sender, incoming) = channel();
        let mut output = BufReader::new(child.stdout.take().unwrap());
        let owner = std::thread::current();
        std::thread::spawn(move || {
            let mut header = String::new();
            while output.read_line(&mut header).unwrap() > 0 {
                let length: u64 = header.strip_prefix("Content-Length: ").unwrap().trim().parse().unwrap();
                let mut body = String::new();
                output.by_ref().take(length + 2).read_to_string(&mut body).unwrap();
                let _ = sender.send(serde_json::from_str(&body).unwrap());
                // A thread that serves several clients parks until one of them has a message.
                owner.unpark();
                header.clear();
            }
        });
        let (responses, documents, unsent, questions, applied, shown, messages, notifications, diagnostics) =
            Default::default();
        let (root, encoding, last_id, holds_edits, announces_closed) =
            (project.root.clone(), String::new(), 0, false, true);
        let mut editor = Self {
            persona,
            child,
            encoding,
            root,
            incoming,
            last_id,
            responses,
            documents,
            unsent,
            questions,
            holds_edits,
            announces_closed,
            shows_documents: persona == Persona::Helix
                || params["capabilities"]["window"]["showDocument"]["support"] == true,
            applied,
            shown,
            messages,
            notifications,
            diagnostics,
        };
        editor.encoding = editor.request("initialize", params)["result"]["capabilities"]["positionEncoding"]
            .as_str()
            .unwrap()
            .into();
        editor.notify("initialized", json!({}));
        editor
    }

    pub fn send_bytes(&mut self, bytes: &[u8]) {
        self.child.stdin.as_mut().unwrap().write_all(bytes).unwrap();
    }

    pub fn send_body(&mut self, body: &[u8]) {
        self.send_bytes(&[format!("Content-Length: {}\r\n\r\n", body.len()).as_bytes(), body].concat());
    }

    fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        self.send_body(message.to_string().as_bytes());
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send(json!({ "method": method, "params": params }));
    }

    pub fn begin(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        self.send(json!({ "id": self.last_id, "method": method, "params": params }));
        self.last_id
    }

    /// The response to `id`; 0 stands for one with a null id.
    pub fn response(&mut self, id: u64) -> Value {
        self.until("a response", |editor| editor.responses.contains_key(&id));
        self.responses.remove(&id).unwrap()
    }

    /// The response to `id`, if it has come.
    pub fn try_response(&mut self, id: u64) -> Option<Value> {
        self.responses.remove(&id)
    }

    /// Handles the next message, and says whether there was one.
    #[allow(dead_code, reason = "only the simulation polls")]
    pub fn poll(&mut self) -> bool {
        self.incoming.try_recv().map(|message| self.handle(message)).is_ok()
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.begin(method, params);
        self.response(id)
    }

    /// Returns once the server has handled everything sent so far.
    pub fn sync(&mut self) {
        self.request("textDocument/hover", json!({}));
    }

    pub fn begin_command(&mut self, command: &str, arguments: Value) -> u64 {
        self.begin("workspace/executeCommand", json!({ "command": command, "arguments": arguments }))
    }

    pub fn begin_tool(&mut self, call: &Value) -> u64 {
        self.begin_command(&format!("redline.{}", call["tool"].as_str().unwrap()), json!([call["arguments"]]))
    }

    /// A failure comes as an error, and nothing else does.
    pub fn outcome(&mut self, id: u64) -> Value {
        let mut response = self.response(id);
        assert_ne!(response["result"]["status"], "failed");
        if response["error"].is_object() {
            response["error"]["data"].take()
        } else {
            response["result"].take()
        }
    }

    pub fn tool(&mut self, call: &Value) -> Value {
        let id = self.begin_tool(call);
        self.outcome(id)
    }

    pub fn command(&mut self, command: &str, arguments: Value) -> Value {
        let id = self.begin_command(command, arguments);
        self.outcome(id)
    }

    /// Serves the server until `holds`.
    #[track_caller]
    pub fn until(&mut self, what: &str, mut holds: impl FnMut(&mut Self) -> bool) {
        let started = Instant::now();
        while !holds(self) {
            assert!(
                started.elapsed() < PATIENCE,
                "never came: {what}; messages {:?}, questions {:?}",
                self.messages,
                self.questions
            );
            if let Ok(message) = self.incoming.recv_timeout(Duration::from_millis(5)) {
                self.handle(message);
            }
        }
    }

    /// Serves the server until `child` has ended.
    pub fn finish(&mut self, child: Child) -> super::Ran {
        let ran = std::thread::spawn(|| super::finish(child));
        self.until("the end of a command", |_| ran.is_finished());
        ran.join().unwrap()
    }

    /// Waits for a message with `part`, and takes it.
    #[track_caller]
    pub fn told(&mut self, part: &str) -> String {
        self.until(part, |editor| editor.messages.iter().any(|message| message.contains(part)));
        self.messages.remove(self.messages.iter().position(|message| message.contains(part)).unwrap())
    }

    #[track_caller]
    pub fn question(&mut self, method: &str) -> Value {
        self.until(method, |editor| !editor.questions.is_empty());
        let question = self.questions.pop_front().unwrap();
        assert_eq!(question["method"], method);
        question
    }

    pub fn try_question(&mut self) -> Option<Value> {
        self.questions.pop_front()
    }

    pub fn has_question(&self) -> bool {
        !self.questions.is_empty()
    }

    pub fn answer(&mut self, question: &Value, result: Value) {
        self.send(json!({ "id": question["id"], "result": result }));
    }

    pub fn refuse(&mut self, question: &Value) {
        self.send(json!({ "id": question["id"], "result": null, "error": { "code": -32601, "message": "unknown method" } }));
    }

    fn handle(&mut self, message: Value) {
        let params = &message["params"];
        match message["method"].as_str() {
            None => drop(self.responses.insert(message["id"].as_u64().unwrap_or(0), message)),
            Some("window/showMessage") => {
                let text = params["message"].as_str().unwrap();
                assert!(!text.contains(['\n', '\x1b']), "not one plain line: {text:?}");
                self.messages.push(text.into());
            }
            Some("textDocument/publishDiagnostics") => drop(
                self.diagnostics
                    .insert(path_of(&params["uri"]), params["diagnostics"].as_array().unwrap().clone()),
            ),
            Some("$/progress" | "redline/status" | "redline/save" | "redline/reload" | "redline/moved") => {
                self.notifications.push(message)
            }
            Some("redline/check") => self.answer(&message, json!({ "isChecked": true })),
            Some("redline/changes" | "redline/unreviewed") => self.notifications.push(message),
            Some(
                "window/workDoneProgress/create"
                | "client/registerCapability"
                | "redline/ping"
                | "workspace/codeLens/refresh",
            ) => self.answer(&message, Value::Null),
            Some("window/showDocument") => {
                assert!(self.shows_documents && params["takeFocus"] == true);
                self.shown.push((
                    path_of(&params["uri"]),
                    params["selection"]["start"]["line"].as_u64().unwrap_or(0),
                ));
                self.open(path_of(&params["uri"]));
                self.answer(&message, json!({ "success": true }));
            }
            Some("workspace/applyEdit")
                if !self.holds_edits && params["edit"]["changeAnnotations"].is_null() =>
            {
                self.answer_edit(&message)
            }
            Some(
                "workspace/applyEdit"
                | "redline/review"
                | "redline/write"
                | "redline/comment"
                | "window/showMessageRequest",
            ) => self.questions.push_back(message),
            Some(_) => panic!("no editor expects {message}"),
        }
    }

    pub fn answer_edit(&mut self, request: &Value) {
        let is_applied = self.apply(&request["params"]["edit"]);
        self.answer_applied(request, is_applied);
    }

    /// Answers an edit that has been applied or skipped already.
    pub fn answer_applied(&mut self, request: &Value, is_applied: bool) {
        // Only Helix reports the change before it answers, and only it and VS Code own up to a refusal.
        if self.persona == Persona::Helix {
            self.flush();
        }
        self.answer(
            request,
            json!({ "applied": is_applied || matches!(self.persona, Persona::Neovim | Persona::Zed) }),
        );
        self.flush();
    }

    pub fn apply(&mut self, edit: &Value) -> bool {
        self.applied.push(edit.clone());
        for (index, change) in edit["documentChanges"].as_array().unwrap().iter().enumerate() {
            if change["kind"] == "delete" {
                self.close(path_of(&change["uri"]));
                continue;
            }
            if change["kind"] == "create" {
                let path = path_of(&change["uri"]);
                assert!(!path.exists(), "CreateFile empties a file that exists");
                std::fs::create_dir_all(path.parent().unwrap())
                    .and_then(|()| std::fs::write(&path, ""))
                    .unwrap();
                continue;
            }
            let (path, version) = (
                path_of(&change["textDocument"]["uri"]),
                change["textDocument"].get("version").expect("Neovim needs the key").as_i64(),
            );
            assert!(
                version.is_some() || !self.documents.contains_key(&path),
                "an edit to an open document needs its version"
            );
            if !self.announces_closed && !self.documents.contains_key(&path) {
                continue;
            }
            self.open(&path);
            let document = self.documents.get_mut(&path).unwrap();
            let is_stale = version.is_some_and(|version| match self.persona {
                Persona::Neovim => index == 0 && version > 0 && version < document.version,
                _ => version != document.version,
            });
            if is_stale {
                return false;
            }
            let changes = document.apply(change["edits"].as_array().unwrap());
            self.unsent.entry(path).or_default().extend(changes);
        }
        true
    }

    /// Kills the server, and returns once it is gone.
    pub fn kill(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).unwrap();
    }

    /// Returns the server's exit code.
    pub fn quit(&mut self) -> Option<i32> {
        self.request("shutdown", Value::Null);
        self.notify("exit", Value::Null);
        self.child.wait().unwrap().code()
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
        assert!(std::thread::panicking() || self.questions.is_empty(), "never read: {:?}", self.questions);
    }
}
