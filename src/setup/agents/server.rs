//! redline's entry in an agent's list of MCP servers.

use std::path::Path;

use serde_json::Value;

use crate::failure::{Code, Result};
use crate::limits::DEFAULT_WAIT_SECONDS;
use crate::setup::config::Config;
use crate::setup::{Machine, Step, Target};

/// Added to `--wait`, it makes ten minutes, which also leaves time to answer an elicitation.
const SPARE_SECONDS: u64 = 550;

/// How one agent spells the entry.
pub struct Layout {
    pub target: Target,
    pub keys: &'static [&'static str],
    /// The `type` of a stdio server, where the agent has one.
    pub kind: Option<&'static str>,
    /// Whether `command` is a list that includes the arguments, with no `args` beside it.
    pub command_is_list: bool,
    pub timeout: &'static [&'static str],
    pub timeout_units_per_second: u64,
    /// The key that turns the server off, and the value with which it does.
    pub off_switch: Option<(&'static str, bool)>,
    /// What starts a variable in a command. No agent has a way to escape it.
    pub expands: &'static [&'static str],
    /// The key, at any depth, with which version 0.1.0 changed what the agent allows.
    pub old_permission_key: Option<&'static str>,
}

#[derive(Clone)]
pub struct Server {
    pub config: Config,
    layout: &'static Layout,
}

impl Server {
    pub fn new(config: Config, layout: &'static Layout) -> Self {
        Self { config, layout }
    }

    pub fn exists(&self) -> bool {
        self.config.get(self.layout.keys).is_some()
    }

    /// Takes out what version 0.1.0 added. Registers the server if `is_asked`, or if an earlier `--mcp` did, since
    /// the binary may have moved. Returns whether it registered.
    pub fn update(&mut self, machine: &Machine, is_asked: bool) -> Result<bool> {
        self.take_out_old_setup()?;
        let is_ours = self.config.created(self.layout.keys) && self.exists() && self.switched_off().is_none();
        if is_asked || is_ours {
            self.register(machine)?;
        }
        Ok(is_asked || is_ours)
    }

    /// An entry that the user wrote or added to stays, without its pre-approval.
    fn take_out_old_setup(&mut self) -> Result<()> {
        if !self.config.is_from_0_1() {
            return Ok(());
        }
        let mut undone = self.config.clone();
        undone.undo()?;
        if undone.get(self.layout.keys).is_none() {
            self.config = undone;
            return Ok(());
        }
        let permission = self.layout.old_permission_key;
        self.config.undo_where(|keys| keys.iter().any(|key| Some(key.as_str()) == permission))
    }

    fn register(&mut self, machine: &Machine) -> Result<()> {
        if self.config.get(&self.at(&["url"])).is_some() {
            return Err(self.config.misshapen(self.layout.keys, "a local command, not a URL"));
        }
        let words = self.repaired(self.command_line()?, machine)?;
        if let Some(kind) = self.layout.kind {
            self.config.set(&self.at(&["type"]), kind)?;
        }
        if self.layout.command_is_list {
            self.config.set(&self.at(&["command"]), &words[..])?;
        } else {
            self.config.set(&self.at(&["command"]), words[0].as_str())?;
            self.config.set(&self.at(&["args"]), &words[1..])?;
        }
        let seconds = wait_seconds(&words) + SPARE_SECONDS;
        if self.timeout_seconds()?.is_none_or(|current| current < seconds as f64) {
            self.config.set(&self.at(self.layout.timeout), seconds * self.layout.timeout_units_per_second)?;
        }
        match self.switched_off() {
            Some((key, off)) => self.config.set(&self.at(&[key]), !off),
            None => Ok(()),
        }
    }

    pub fn set_default(&mut self, key: &str, value: impl Into<Value>) -> Result<()> {
        self.config.set_default(&self.at(&[key]), value)
    }

    /// An entry that the user wrote goes back to what they wrote.
    pub fn remove(mut self) -> Result<Vec<Step>> {
        if self.config.created(self.layout.keys) {
            self.config.remove(self.layout.keys)?;
        }
        self.config.undo()?;
        // A config that was copied from another machine has no receipt here.
        if self.is_as_setup_writes_it() {
            self.config.remove(self.layout.keys)?;
        }
        let path = self.config.path().display();
        let note = format!("The MCP server `redline` in {path} stays, as setup did not add it.");
        let note = self.exists().then_some(Step::Manual(note));
        Ok(self.config.into_step().into_iter().chain(note).collect())
    }

    fn is_as_setup_writes_it(&self) -> bool {
        self.command_line().is_ok_and(|words| words.get(1..).is_some_and(|args| args == ["mcp"]))
            && self.timeout_seconds() == Ok(Some((DEFAULT_WAIT_SECONDS + SPARE_SECONDS) as f64))
    }

    /// Fails where version 0.1.0's setup is left, or where an entry that is turned on cannot work.
    pub fn check(&self, machine: &Machine) -> Result<()> {
        let mut renewed = self.clone();
        renewed.take_out_old_setup()?;
        if !renewed.config.has_same_settings(&self.config) {
            return Err(super::old_setup(self.config.path(), self.layout.target));
        }
        if !self.exists() || self.switched_off().is_some() {
            return Ok(());
        }
        let words = self.command_line()?;
        let wait = wait_seconds(&words);
        let reason = match words.split_first() {
            None => "has no command".into(),
            Some((program, _)) if machine.program(program).is_none() && !self.is_expanded(program) => {
                format!("runs {program}, which does not exist")
            }
            Some((_, args)) if !is_wrapped(&words) && !starts_mcp(args) => {
                "does not run `redline mcp`".into()
            }
            _ if self.timeout_seconds()?.is_some_and(|seconds| seconds <= wait as f64) => {
                format!("times out before the {wait} s that a call waits for its review")
            }
            _ => return Ok(()),
        };
        Err(Code::InvalidParameter.because(format!(
            "The redline entry in {} {reason}. Run `redline setup {} --mcp`.",
            self.config.path().display(),
            self.layout.target
        )))
    }

    /// `words` as a call of this binary's `mcp`, with the user's other arguments.
    fn repaired(&self, mut words: Vec<String>, machine: &Machine) -> Result<Vec<String>> {
        if is_wrapped(&words) && machine.program(&words[0]).is_some() {
            return Ok(words);
        }
        if is_wrapped(&words) {
            return Err(self.config.misshapen(&self.at(&["command"]), "a program that exists"));
        }
        if !words.first().is_some_and(|program| machine.is_redline(program)) {
            super::check_unexpanded(self.layout.target, machine, self.layout.expands)?;
            words.splice(..words.len().min(1), [machine.redline.clone()]);
        }
        if !starts_mcp(&words[1..]) {
            words.insert(1, "mcp".into());
        }
        Ok(words)
    }

    fn command_line(&self) -> Result<Vec<String>> {
        let list = |key| self.config.get_as::<Vec<String>>(&self.at(&[key]), "a list of strings");
        if self.layout.command_is_list {
            return Ok(list("command")?.unwrap_or_default());
        }
        let program = self.config.get_as(&self.at(&["command"]), "a string")?;
        Ok(match (program, list("args")?) {
            (None, None) => Vec::new(),
            (program, args) => [vec![program.unwrap_or("redline".into())], args.unwrap_or_default()].concat(),
        })
    }

    fn timeout_seconds(&self) -> Result<Option<f64>> {
        let units: Option<f64> = self.config.get_as(&self.at(self.layout.timeout), "a number")?;
        Ok(units.map(|units| units / self.layout.timeout_units_per_second as f64))
    }

    fn switched_off(&self) -> Option<(&'static str, bool)> {
        self.layout.off_switch.filter(|(key, off)| self.config.get(&self.at(&[key])) == Some(&(*off).into()))
    }

    fn is_expanded(&self, program: &str) -> bool {
        self.layout.expands.iter().any(|start| program.contains(start))
    }

    fn at<'a>(&self, keys: &[&'a str]) -> Vec<&'a str> {
        [self.layout.keys, keys].concat()
    }
}

fn starts_mcp(args: &[String]) -> bool {
    args.first().is_some_and(|first| first == "mcp")
}

/// Whether the user starts redline through another program, such as `ssh` or `sh -c`.
fn is_wrapped(words: &[String]) -> bool {
    words.split_first().is_some_and(|(program, args)| {
        let is_other = Path::new(program).file_stem().is_some_and(|name| name != "redline");
        is_other && !args.is_empty() && !starts_mcp(args)
    })
}

fn wait_seconds(words: &[String]) -> u64 {
    let mut parts = words.iter().flat_map(|word| word.split(['=', ' '])).skip_while(|part| *part != "--wait");
    parts.nth(1).and_then(|seconds| seconds.parse::<u32>().ok()).map_or(DEFAULT_WAIT_SECONDS, u64::from)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::setup::config::Format;

    const LAYOUT: Layout = Layout {
        target: Target::Opencode,
        keys: &["redline"],
        kind: None,
        command_is_list: true,
        timeout: &["timeout"],
        timeout_units_per_second: 1,
        off_switch: Some(("enabled", false)),
        expands: &[],
        old_permission_key: None,
    };

    #[test]
    fn an_entry_that_cannot_work_is_reported_until_it_is_registered_again() {
        for (entry, reason) in [
            ("", "has no command"),
            ("command = ['/gone/redline', 'mcp']", "runs /gone/redline, which does not exist"),
            ("command = ['PROGRAM']", "does not run `redline mcp`"),
            ("command = ['PROGRAM', 'mcp', '--wait=90']\ntimeout = 60", "times out before the 90 s"),
        ] {
            let home = tempfile::tempdir().unwrap();
            let redline = std::env::current_exe().unwrap().display().to_string();
            let file = home.path().join("config.toml");
            std::fs::write(&file, format!("[redline]\n{}", entry.replace("PROGRAM", &redline))).unwrap();
            let machine = Machine { home: home.path().into(), redline };
            let mut server = Server::new(Config::open(&machine, file, Format::Toml).unwrap(), &LAYOUT);

            let message = server.check(&machine).unwrap_err().message;
            assert!(
                message.contains(reason) && message.contains("`redline setup opencode --mcp`"),
                "{message}"
            );
            server.register(&machine).unwrap();
            assert_eq!(server.check(&machine), Ok(()));
        }
    }
}
