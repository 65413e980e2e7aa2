//! Who made the changes that the person reacts to, and what the hooks tell the models.

use serde_json::{Value, json};

use super::{NAMES, Task};
use crate::oracle::Checked;
use crate::oracle::authorship::is_function;
use crate::oracle::feedback::News;
use crate::oracle::files::{Change, Name};
use crate::runner::Simulation;
use crate::support::hook::parsed;

impl Task {
    pub(super) fn note_author(&mut self, agent: usize, name: Name) {
        // A command that runs meanwhile cannot be told from the one that writes.
        let agents = if self.is_other_command_running(agent) { vec![0, 1] } else { vec![agent] };
        let ids = agents.into_iter().map(|agent| self.conversations[agent].id);
        self.authors.entry(name).or_default().extend(ids);
    }

    pub(super) fn rename(&mut self, from: Name, to: Name) {
        self.record.rename(from, to);
        let authors = self.authors.get(from).cloned().unwrap_or_default();
        self.authors.entry(to).or_default().extend(authors);
        if self.unwatched.contains(from) {
            self.unwatched.insert(to);
        }
    }

    pub(super) fn owe(&mut self, name: Name, news: News) {
        self.feedback.owe(news, self.authors[name].clone());
    }

    /// A function that the person puts between two of an agent's may count as a change to what that wrote.
    pub(super) fn allow_rewrite(&mut self, written: &Change) {
        for (name, _) in written.iter().filter(|(_, effect)| effect.adds && is_function(&effect.item)) {
            if let Some(authors) = self.authors.get(name) {
                self.feedback.allow(News::Rewrite(name), authors.clone());
            }
        }
    }

    /// Takes what the hook printed at `event`, and returns that as JSON.
    pub(super) fn hear(&mut self, agent: usize, event: &str, printed: &str) -> Checked<Value> {
        let reply = parsed(printed);
        let words = [&reply["hookSpecificOutput"]["additionalContext"], &reply["reason"]];
        let words = words.map(|words| words.as_str().unwrap_or_default()).concat();
        if !words.is_empty() {
            self.note(format!("agent {agent} hears {words:?}"));
        }
        let [listener, other] = [agent, 1 - agent].map(|agent| self.conversations[agent].id);
        for _ in 0..self.feedback.hear(&words, &NAMES, [listener, other])? {
            self.count("pieces of feedback heard");
        }
        if !matches!(event, "PreToolUse" | "SessionEnd") && self.mode != "off" {
            self.feedback.check_heard(|author| author != other)?;
        }
        Ok(reply)
    }

    pub(super) fn hear_the_rest(&mut self) -> Checked {
        self.switch_mode("after")?;
        for agent in [0, 1, 0] {
            self.hook(agent, "UserPromptSubmit", &json!({ "prompt": "Go on." }))?;
        }
        self.feedback.check_heard(|_| true)
    }
}
