//! Two conversations of Claude Code, which run redline's hook round each tool and do the writing themselves.

use serde_json::{Value, json};

use super::Task;
use super::writing::all_of;
use crate::actors::proposals::{review_actions, reviews_offered};
use crate::oracle::authorship::{add_up, changed, in_file, is_function};
use crate::oracle::files::{Change, Name};
use crate::oracle::text::{BODY, Item, Text};
use crate::oracle::{Checked, ensure};
use crate::runner::Simulation;
use crate::support::start;

pub struct Conversation {
    pub id: u32,
    /// The tool call of the command that it is running.
    command: Option<Value>,
}

impl Conversation {
    pub fn new(id: u32) -> Self {
        Self { id, command: None }
    }
}

/// The functions of `before` and `after` that differ, with one beside them so that neither part is empty.
fn differing(before: &Text, after: &Text) -> [String; 2] {
    let (mut old, mut new) = (before.blocks(), after.blocks());
    while old.len().min(new.len()) > 1 && old[0] == new[0] {
        _ = (old.remove(0), new.remove(0));
    }
    while old.len().min(new.len()) > 1 && old.last() == new.last() {
        _ = (old.pop(), new.pop());
    }
    [old.concat(), new.concat()]
}

impl Task {
    pub(super) fn is_command_running(&self) -> bool {
        self.conversations.iter().any(|conversation| conversation.command.is_some())
    }

    pub(super) fn is_other_command_running(&self, agent: usize) -> bool {
        self.conversations[1 - agent].command.is_some()
    }

    fn pick_agent(&mut self, is_in_command: bool) -> Option<usize> {
        let agent = self.pick([0, 0, 1])?;
        (self.conversations[agent].command.is_some() == is_in_command).then_some(agent)
    }

    pub(super) fn pick_idle_agent(&mut self) -> Option<usize> {
        self.pick_agent(false)
    }

    fn tool_call(&mut self, tool: &str, input: Value) -> Value {
        json!({ "tool_name": tool, "tool_input": input, "tool_use_id": format!("{:?}", self.new_mark('u')) })
    }

    fn payload(&self, agent: usize, event: &str, call: &Value) -> String {
        let mut payload = json!({
            "session_id": format!("conversation-{}", self.conversations[agent].id),
            "cwd": self.project.root,
            "permission_mode": "acceptEdits",
            "hook_event_name": event,
        });
        payload.as_object_mut().unwrap().extend(call.as_object().cloned().unwrap_or_default());
        payload.to_string()
    }

    pub(super) fn hook(&mut self, agent: usize, event: &str, call: &Value) -> Checked<Value> {
        let reply = self.run(&["hook", "claude"], self.payload(agent, event, call))?;
        self.hear(agent, event, &reply)
    }

    /// The person accepts the proposal as soon as it waits.
    fn hook_with_review(&mut self, agent: usize, call: &Value) -> Checked<Value> {
        self.settle()?;
        let mut command = self.project.command(&["hook", "claude"]);
        let mut hook =
            start(command.env_remove("CLAUDE_PROJECT_DIR"), self.payload(agent, "PreToolUse", call));
        let id = self.poll("a proposal", |task| {
            let actions = task.request("textDocument/codeAction", review_actions(&task.project))?;
            Ok(reviews_offered(&actions).pop().map(Some).or(hook.try_wait().unwrap().map(|_| None)))
        })?;
        if let Some(id) = id {
            let response = self.command("accept", json!(id))?;
            self.note(format!("the person accepts it, and hears {}", response["result"]["summary"]));
        }
        let reply = self.wait_for_exit(hook)?.out;
        self.hear(agent, "PreToolUse", &reply)
    }

    /// Whether the file may be moved or deleted, which would leave unsaved text with no file.
    pub(super) fn may_go(&self, name: Name) -> Checked<bool> {
        Ok(self.record.truth.len() > 2
            && !self.is_modified(name)?
            && in_file(&self.record.unsaved, name).is_empty())
    }

    /// `is_unreviewed` says whether it will add to the unreviewed changes, and so may go on top of them.
    pub(super) fn agents_change(&mut self, is_unreviewed: bool) -> Change {
        if let Some(free) = self.pick_free_name().filter(|_| self.busy.is_empty() && self.one_in(10)) {
            return self.new_file(free);
        }
        let Some(name) = self.pick_file() else { return Change::new() };
        let mut others = self.record.unsaved.clone();
        if !is_unreviewed {
            others.extend(&self.record.unreviewed);
        }
        let change = self.new_change(name, &self.record.on_disk()[name], 'a', &others);
        // With a changed last line above it, a new function may as well be the old one split in two.
        let may_split =
            |item: &Item| is_function(item) || item.place.line == BODY.len() - 2 && !item.place.is_below;
        let is_unclear = self.busy.contains(name) && change.iter().any(|(_, effect)| may_split(&effect.item));
        if is_unclear { Change::new() } else { change }
    }

    fn record_agents_change(&mut self, agent: usize, change: &Change) {
        add_up(&mut self.record.unreviewed, change);
        change.iter().for_each(|(name, _)| self.note_author(agent, name));
    }

    pub(super) fn edit_with_tool(&mut self) -> Checked {
        let Some(agent) = self.pick_idle_agent() else { return Ok(()) };
        let is_reviewed = self.mode == "before" && self.window.is_some();
        let is_unreviewed = self.mode != "off" && !is_reviewed;
        let change = self.agents_change(is_unreviewed);
        let Some((name, _)) = change.first().copied() else { return Ok(()) };
        self.log(format!("agent {agent} makes {change:?} with an edit tool"));
        let disk = self.record.on_disk();
        let before = disk.get(name).map(|items| self.record.text_of(items));
        let after = self.record.text_of(&changed(&disk, &change)[name]);
        let path = self.project.path(name);
        let mut call = match before.as_ref().filter(|_| !self.one_in(4)) {
            Some(before) => {
                let [old, new] = differing(before, &after);
                self.tool_call("Edit", json!({ "file_path": path, "old_string": old, "new_string": new }))
            }
            None => {
                self.tool_call("Write", json!({ "file_path": path, "content": after.spelled(self.ending) }))
            }
        };
        let reply = match is_reviewed {
            true => self.hook_with_review(agent, &call)?,
            false => self.hook(agent, "PreToolUse", &call)?,
        };
        let reply = &reply["hookSpecificOutput"];
        ensure!(
            reply["permissionDecision"] != "deny",
            NeedlessRefusal,
            "{}",
            reply["permissionDecisionReason"]
        );
        if let Some(input) = reply.get("updatedInput") {
            call["tool_input"] = input.clone();
        }
        let given = |key: &str| call["tool_input"][key].as_str().map(|text| text.replace("\r\n", "\n"));
        let written = given("content").unwrap_or_else(|| {
            before.unwrap().raw.replacen(&given("old_string").unwrap(), &given("new_string").unwrap(), 1)
        });
        self.project.write(name, written.replace('\n', self.ending));
        self.record.truth = changed(&self.record.truth, &change);
        if is_unreviewed {
            self.record_agents_change(agent, &change);
        }
        self.count(&format!("edits in mode {}", self.mode));
        self.hook(agent, "PostToolUse", &call)?;
        self.await_merges(&change)
    }

    pub(super) fn begin_command(&mut self) -> Checked {
        self.pick_idle_agent().map_or(Ok(()), |agent| self.begin_command_of(agent))
    }

    pub(super) fn begin_command_of(&mut self, agent: usize) -> Checked {
        self.log(format!("agent {agent} starts a command"));
        let call = self.tool_call("Bash", json!({ "command": "./script" }));
        self.hook(agent, "PreToolUse", &call)?;
        self.conversations[agent].command = Some(call);
        Ok(())
    }

    pub(super) fn write_in_command(&mut self) -> Checked {
        let (Some(agent), Some(name)) = (self.pick_agent(true), self.pick_file()) else { return Ok(()) };
        let is_unreviewed = self.mode != "off";
        // A file that goes beside a look-alike that comes or changes may as well have been moved.
        let may_go = is_unreviewed && self.busy.is_empty() && self.may_go(name)?;
        self.settle()?;
        let change = match (self.random.u32(..10), self.pick_free_name()) {
            (0, Some(to)) if may_go => return self.move_in_command(agent, name, to),
            (1, _) if may_go => all_of(name, self.record.truth[name].clone(), false),
            _ => self.agents_change(is_unreviewed),
        };
        self.write_as_command(agent, &change);
        Ok(())
    }

    pub(super) fn write_as_command(&mut self, agent: usize, change: &Change) {
        let Some((name, _)) = change.first().copied() else { return };
        self.log(format!("the command of agent {agent} makes {change:?}"));
        self.write(change);
        self.busy.insert(name);
        self.unmerged.extend(change);
        if self.mode != "off" {
            self.record_agents_change(agent, change);
        }
        if !self.record.truth.contains_key(name) {
            self.count("deletions");
            if let Some(origin) = self.record.moved.remove(name) {
                self.rename(name, origin);
                self.busy.insert(origin);
                self.note_author(agent, origin);
            }
        }
        self.count("writes by commands");
    }

    fn move_in_command(&mut self, agent: usize, from: Name, to: Name) -> Checked {
        self.log(format!("the command of agent {agent} moves {from} to {to}"));
        let is_new = !self.record.own_work().contains_key(from);
        let origin = self.record.moved.remove(from).or((!is_new).then_some(from));
        self.record.moved.extend(origin.map(|origin| (to, origin)));
        self.rename(from, to);
        std::fs::create_dir_all(self.project.path(to).parent().unwrap()).unwrap();
        crate::shell_commands::rename(&self.project.path(from), &self.project.path(to));
        self.busy.extend([from, to]);
        self.note_author(agent, to);
        self.count("moves");
        self.end_command_of(agent)
    }

    pub(super) fn end_command(&mut self) -> Checked {
        self.pick_agent(true).map_or(Ok(()), |agent| self.end_command_of(agent))
    }

    pub(super) fn end_command_of(&mut self, agent: usize) -> Checked {
        self.log(format!("the command of agent {agent} ends"));
        let event = if self.one_in(5) { "PostToolUseFailure" } else { "PostToolUse" };
        let call = self.conversations[agent].command.take().unwrap();
        self.hook(agent, event, &call)?;
        let written = std::mem::take(&mut self.unmerged);
        self.await_merges(&written)?;
        if self.window.is_none() {
            self.unwatched.extend(&self.busy);
        }
        if !self.is_command_running() {
            self.busy.clear();
        }
        Ok(())
    }

    pub(super) fn end_turn(&mut self) -> Checked {
        let Some(agent) = self.pick_idle_agent() else { return Ok(()) };
        self.log(format!("agent {agent} ends its turn, and gets a new prompt"));
        self.hook(agent, "Stop", &json!({ "stop_hook_active": false }))?;
        self.hook(agent, "UserPromptSubmit", &json!({ "prompt": "Go on." })).map(drop)
    }

    pub(super) fn end_conversation(&mut self) -> Checked {
        let Some(agent) = self.pick_idle_agent() else { return Ok(()) };
        self.log(format!("agent {agent} quits, and starts a new conversation"));
        self.hook(agent, "SessionEnd", &json!({ "reason": "prompt_input_exit" }))?;
        self.conversations[agent].id += 2;
        Ok(())
    }
}
