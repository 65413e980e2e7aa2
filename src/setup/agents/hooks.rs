//! redline's entries in the `hooks` table that Claude Code, Codex and Gemini CLI share the form of:
//! `{EVENT: [{matcher, hooks: [{type, command}]}]}`. They are known by their command, so the user may move them.

use std::path::Path;

use serde_json::{Map, Value, json};

use super::shell::Shell;
use crate::failure::Result;
use crate::setup::config::Config;
use crate::setup::{Machine, Target, needs_setup};

/// About 23 days. In milliseconds it still fits the 32 bits of a JavaScript timer.
const REVIEW_SECONDS: u64 = 2_000_000;
/// A time-out under a day can end a review that the person still means to finish.
const LEAST_REVIEW_SECONDS: u64 = 86_400;
/// The most that Codex allows a hook at an interrupt or at its exit. Its default there is one second.
const BRIEF_SECONDS: u64 = 3;
/// It ends a command in the same way for a POSIX shell and for PowerShell.
const NEVER_FAIL: &str = "; exit 0";

/// The options of a review's hook in Claude Code and Codex.
pub const BLOCKING: &[(&str, &str)] =
    &[("onFailure", "block"), ("statusMessage", "Waiting for your review in the editor")];

/// One agent's hooks.
pub struct Hooks {
    pub target: Target,
    /// The event before a tool runs.
    pub before_tool: &'static str,
    /// The patterns of the tools' names.
    pub edit_tools: &'static str,
    pub shell_tools: &'static str,
    pub review_options: &'static [(&'static str, &'static str)],
    /// These are for all tools.
    pub other_events: &'static [&'static str],
    /// Those of them at which the agent gives a hook very little time.
    pub brief_events: &'static [&'static str],
    /// The agent takes a hook that cannot be started for a refusal, and at the end of a turn would go on for ever.
    pub stops_at_failure: bool,
    pub timeout_units_per_second: u64,
    /// With no shell, `command` is the program and `args` its arguments.
    pub shell: Option<Shell>,
    /// The name under which the agent shows a hook, where it has one.
    pub name: Option<&'static str>,
}

/// One of the hooks that redline needs.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    BeforeEdit,
    BeforeCommand,
    Other(&'static str),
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
    /// `flags` are for the hooks before a tool.
    pub fn install(&self, config: &mut Config, machine: &Machine, flags: &[&str]) -> Result<()> {
        config.get_as::<Map<String, Value>>(&["hooks"], "a table of events")?;
        let mut missing: Vec<Role> = self.roles().collect();
        // From the end, so that a removal moves none of the rest.
        for hook in self.installed(config, machine).into_iter().rev() {
            if let Some(role) = self.role_of(&hook).filter(|role| hook.is_alone && missing.contains(role)) {
                missing.retain(|other| *other != role);
                let group = self.group(role, machine, flags);
                config.replace(&["hooks", &hook.event, &hook.position.0.to_string()], group)?;
            } else {
                hook.remove(config)?;
            }
        }
        missing
            .into_iter()
            .try_for_each(|role| config.push(&["hooks", self.event(role)], self.group(role, machine, flags)))
    }

    /// `Config::undo` then removes the lists that setup made for them.
    pub fn uninstall(&self, config: &mut Config, machine: &Machine) -> Result<()> {
        self.installed(config, machine).iter().rev().try_for_each(|hook| hook.remove(config))
    }

    /// Whether any hook is there. Fails where they would not all work.
    pub fn check(&self, config: &Config, machine: &Machine, flags: &[&str]) -> Result<bool> {
        let installed = self.installed(config, machine);
        if installed.is_empty() {
            return Ok(false);
        }
        for role in self.roles() {
            let fault =
                match Vec::from_iter(installed.iter().filter(|hook| self.role_of(hook) == Some(role)))[..] {
                    [] => Some("is missing".into()),
                    [hook] => self.fault(hook, role, machine, flags),
                    _ => Some("is there more than once".into()),
                };
            if let Some(fault) = fault {
                let (event, file) = (self.event(role), config.path().display());
                let tools = if role == Role::BeforeCommand { " for shell commands" } else { "" };
                return Err(needs_setup(
                    self.target,
                    format!("redline's {event} hook{tools} in {file} {fault}"),
                ));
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

    fn roles(&self) -> impl Iterator<Item = Role> {
        [Role::BeforeEdit, Role::BeforeCommand]
            .into_iter()
            .chain(self.other_events.iter().copied().map(Role::Other))
    }

    fn role_of(&self, hook: &Installed) -> Option<Role> {
        if hook.event == self.before_tool && hook.matcher.as_deref() == Some(self.shell_tools) {
            return Some(Role::BeforeCommand);
        }
        self.roles().find(|role| self.event(*role) == hook.event)
    }

    fn event(&self, role: Role) -> &'static str {
        if let Role::Other(event) = role { event } else { self.before_tool }
    }

    fn matcher(&self, role: Role) -> Option<&'static str> {
        match role {
            Role::BeforeEdit => Some(self.edit_tools),
            Role::BeforeCommand => Some(self.shell_tools),
            Role::Other(_) => None,
        }
    }

    fn group(&self, role: Role, machine: &Machine, flags: &[&str]) -> Value {
        let (matcher, target) = (self.matcher(role), self.target.to_string());
        let flags = if matcher.is_some() { flags } else { &[] };
        let args = [&["hook", &target][..], flags].concat();
        // A hook with flags asks in the agent's place, so nothing may pass without it.
        let may_fail = !self.stops_at_failure || role == Role::BeforeEdit || !flags.is_empty();
        let end = if may_fail { "" } else { NEVER_FAIL };
        let mut handler = match self.shell {
            Some(shell) => {
                json!({ "type": "command", "command": format!("{} {}{end}", shell.quote(&machine.redline), args.join(" ")) })
            }
            None => json!({ "type": "command", "command": machine.redline, "args": args }),
        };
        if let Some(name) = self.name {
            handler["name"] = name.into();
        }
        if role == Role::BeforeEdit {
            handler["timeout"] = (REVIEW_SECONDS * self.timeout_units_per_second).into();
            self.review_options.iter().for_each(|(key, value)| handler[key] = (*value).into());
        }
        if self.brief_events.contains(&self.event(role)) {
            handler["timeout"] = (BRIEF_SECONDS * self.timeout_units_per_second).into();
        }
        match matcher {
            Some(matcher) => json!({ "matcher": matcher, "hooks": [handler] }),
            None => json!({ "hooks": [handler] }),
        }
    }

    /// The program and flags of a hook that runs `redline hook NAME`. Other tools have a `hook NAME` too.
    fn read_command(&self, handler: &Value, machine: &Machine) -> Option<(String, Vec<String>)> {
        let (command, target) = (handler["command"].as_str()?, self.target.to_string());
        let (program, args): (String, Vec<&str>) = match handler["args"].as_array() {
            Some(args) => (command.into(), args.iter().filter_map(Value::as_str).collect()),
            None => {
                let command = command.strip_suffix(NEVER_FAIL).unwrap_or(command);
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

    fn fault(&self, hook: &Installed, role: Role, machine: &Machine, flags: &[&str]) -> Option<String> {
        let matcher = hook.matcher.as_deref().filter(|matcher| !["", "*", ".*"].contains(matcher));
        let seconds = hook.handler["timeout"].as_f64().unwrap_or(0.0) / self.timeout_units_per_second as f64;
        let must_block = self.review_options.contains(&BLOCKING[0]);
        Some(match () {
            _ if machine.program(&hook.program).is_none() => {
                format!("runs {}, which does not exist", hook.program)
            }
            _ if matcher.is_some() && matcher != self.matcher(role) => {
                "has another matcher, and may miss tools".into()
            }
            _ if hook.handler["async"] == true => "runs in the background, so the agent does not wait".into(),
            _ if hook.event == self.before_tool && hook.flags != flags => {
                "does not fit the agent's approval mode".into()
            }
            _ if role != Role::BeforeEdit => return None,
            _ if seconds < LEAST_REVIEW_SECONDS as f64 => {
                "has a time-out that a long review would reach".into()
            }
            _ if must_block && hook.handler["onFailure"] != "block" => {
                "lets an edit through if it fails".into()
            }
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
