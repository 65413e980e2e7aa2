//! redline's entries in the `hooks` table that Claude Code, Codex and Gemini CLI share the form of:
//! `{EVENT: [{matcher, hooks: [{type, command}]}]}`. They are known by their command, so the user may move them.

use std::path::Path;

use serde_json::{Map, Value, json};

use super::needs_setup;
use super::shell::Shell;
use crate::failure::Result;
use crate::setup::config::Config;
use crate::setup::{Machine, Target};

/// About 23 days. In milliseconds it still fits the 32 bits of a JavaScript timer.
const REVIEW_SECONDS: u64 = 2_000_000;
/// A time-out under a day can end a review that the person still means to finish.
const LEAST_REVIEW_SECONDS: u64 = 86_400;

/// The options of a review's hook in Claude Code and Codex.
pub const BLOCKING: &[(&str, &str)] =
    &[("onFailure", "block"), ("statusMessage", "Waiting for your review in the editor")];

/// One agent's hooks.
pub struct Hooks {
    pub target: Target,
    /// The event before a tool runs, and the pattern of the edit tools.
    pub review: (&'static str, &'static str),
    pub review_options: &'static [(&'static str, &'static str)],
    /// These are for all tools.
    pub other_events: &'static [&'static str],
    pub timeout_units_per_second: u64,
    /// With no shell, `command` is the program and `args` its arguments.
    pub shell: Option<Shell>,
    /// The name under which the agent shows a hook, where it has one.
    pub name: Option<&'static str>,
}

/// One of redline's hooks in a config.
pub struct Installed {
    pub event: String,
    /// The place of its group in the event's list, and its own place in that group.
    pub position: (usize, usize),
    pub matcher: Option<String>,
    pub handler: Value,
    /// The arguments after `hook NAME`.
    pub flags: Vec<String>,
    program: String,
    /// Its group has no other hook.
    is_alone: bool,
}

impl Hooks {
    /// New hooks go last, since Codex trusts the user's own by their position.
    pub fn install(&self, config: &mut Config, machine: &Machine, review_flags: &[&str]) -> Result<()> {
        config.get_as::<Map<String, Value>>(&["hooks"], "a table of events")?;
        let mut missing: Vec<&str> = self.events().collect();
        // From the end, so that a removal moves none of the rest.
        for hook in self.installed(config, machine).into_iter().rev() {
            if hook.is_alone && missing.contains(&&*hook.event) {
                missing.retain(|event| *event != hook.event);
                let group = self.group(&hook.event, machine, review_flags);
                config.replace(&["hooks", &hook.event, &hook.position.0.to_string()], group)?;
            } else {
                hook.remove(config)?;
            }
        }
        missing
            .into_iter()
            .try_for_each(|event| config.push(&["hooks", event], self.group(event, machine, review_flags)))
    }

    /// `Config::undo` then removes the lists that setup made for them.
    pub fn uninstall(&self, config: &mut Config, machine: &Machine) -> Result<()> {
        self.installed(config, machine).iter().rev().try_for_each(|hook| hook.remove(config))
    }

    /// Whether any hook is there. Fails where they would not all work.
    pub fn check(&self, config: &Config, machine: &Machine, review_flags: &[&str]) -> Result<bool> {
        let installed = self.installed(config, machine);
        if installed.is_empty() {
            return Ok(false);
        }
        for event in self.events() {
            let fault = match Vec::from_iter(installed.iter().filter(|hook| hook.event == event))[..] {
                [] => Some("is missing".into()),
                [hook] => self.fault(hook, machine, review_flags),
                _ => Some("is there more than once".into()),
            };
            if let Some(fault) = fault {
                let file = config.path().display();
                return Err(needs_setup(self.target, format!("redline's {event} hook in {file} {fault}")));
            }
        }
        Ok(true)
    }

    pub fn installed(&self, config: &Config, machine: &Machine) -> Vec<Installed> {
        let mut installed = Vec::new();
        for (event, groups) in config.get(&["hooks"]).and_then(Value::as_object).into_iter().flatten() {
            for (group_index, group) in groups.as_array().into_iter().flatten().enumerate() {
                let handlers = group["hooks"].as_array().map_or(&[][..], Vec::as_slice);
                installed.extend(handlers.iter().enumerate().filter_map(|(index, handler)| {
                    let (program, flags) = self.read_command(handler, machine)?;
                    Some(Installed {
                        event: event.clone(),
                        position: (group_index, index),
                        matcher: group["matcher"].as_str().map(String::from),
                        handler: handler.clone(),
                        flags,
                        program,
                        is_alone: handlers.len() == 1,
                    })
                }));
            }
        }
        installed
    }

    fn events(&self) -> impl Iterator<Item = &'static str> {
        [self.review.0].into_iter().chain(self.other_events.iter().copied())
    }

    fn group(&self, event: &str, machine: &Machine, review_flags: &[&str]) -> Value {
        let (is_review, target) = (event == self.review.0, self.target.to_string());
        let args = [&["hook", &target][..], if is_review { review_flags } else { &[] }].concat();
        let mut handler = match self.shell {
            Some(shell) => {
                json!({ "type": "command", "command": format!("{} {}", shell.quote(&machine.redline), args.join(" ")) })
            }
            None => json!({ "type": "command", "command": machine.redline, "args": args }),
        };
        if let Some(name) = self.name {
            handler["name"] = name.into();
        }
        if !is_review {
            return json!({ "hooks": [handler] });
        }
        handler["timeout"] = (REVIEW_SECONDS * self.timeout_units_per_second).into();
        self.review_options.iter().for_each(|(key, value)| handler[key] = (*value).into());
        json!({ "matcher": self.review.1, "hooks": [handler] })
    }

    /// The program and flags of a hook that runs `redline hook NAME`. Other tools have a `hook NAME` too.
    fn read_command(&self, handler: &Value, machine: &Machine) -> Option<(String, Vec<String>)> {
        let (command, target) = (handler["command"].as_str()?, self.target.to_string());
        let (program, args): (String, Vec<&str>) = match handler["args"].as_array() {
            Some(args) => (command.into(), args.iter().filter_map(Value::as_str).collect()),
            None => {
                let (program, args) = command.split_at(command.rfind(" hook ")?);
                (self.shell.unwrap_or(Shell::Posix).unquote(program)?, args.split_whitespace().collect())
            }
        };
        let flags = args.strip_prefix(&["hook", &target])?;
        let is_redline =
            Path::new(&program).file_name()?.to_str()?.starts_with("redline") || machine.is_redline(&program);
        (is_redline && flags.iter().all(|flag| flag.starts_with("--")))
            .then(|| (program, flags.iter().map(|flag| flag.to_string()).collect()))
    }

    fn fault(&self, hook: &Installed, machine: &Machine, review_flags: &[&str]) -> Option<String> {
        let is_review = hook.event == self.review.0;
        let matcher = hook.matcher.as_deref().filter(|matcher| !["", "*", ".*"].contains(matcher));
        let seconds = hook.handler["timeout"].as_f64().unwrap_or(0.0) / self.timeout_units_per_second as f64;
        let must_block = self.review_options.contains(&BLOCKING[0]);
        Some(match () {
            _ if machine.program(&hook.program).is_none() => {
                format!("runs {}, which does not exist", hook.program)
            }
            _ if matcher.is_some_and(|matcher| !is_review || matcher != self.review.1) => {
                "has another matcher, and may miss tools".into()
            }
            _ if hook.handler["async"] == true => "runs in the background, so the agent does not wait".into(),
            _ if !is_review => return None,
            _ if seconds < LEAST_REVIEW_SECONDS as f64 => {
                "has a time-out that a long review would reach".into()
            }
            _ if must_block && hook.handler["onFailure"] != "block" => {
                "lets an edit through if it fails".into()
            }
            _ if hook.flags != review_flags => "does not fit the agent's approval mode".into(),
            _ => return None,
        })
    }
}

impl Installed {
    fn remove(&self, config: &mut Config) -> Result<()> {
        let (group, index) = (self.position.0.to_string(), self.position.1.to_string());
        let keys = ["hooks", &self.event, &group, "hooks", &index];
        // A hook that was beside it may be gone by now.
        let is_last = config.get(&keys[..4]).and_then(Value::as_array).is_some_and(|hooks| hooks.len() == 1);
        config.remove(if is_last { &keys[..3] } else { &keys })
    }
}
