//! Keys to review, accept and reject, in the Space menu, where Helix leaves them free.
//!
//! Helix runs all of a key's commands whatever becomes of the first, so a bare `:buffer-close!`
//! would discard a user's file or an unreadable diff. `redline decided` names the buffer to close. In the
//! same way it lets `:reload` run only in a buffer that an agent has just written, and that has no unsaved text.

use serde_json::{Value, json};

use crate::failure::{Code, Result};
use crate::setup::Machine;
use crate::setup::config::Config;

const MENU: [&str; 3] = ["keys", "normal", "space"];
const CLOSE_START: &str = ":buffer-close! %sh{";
const CLOSE_END: &str = " decided}";
/// A key has a fixed number of commands, and each of these reloads one buffer.
const OPEN_STEPS: [&str; 4] = ["open-first", "open-next", "open-next", "open-next"];

struct Key {
    /// The usual spelling first.
    spellings: &'static [&'static str],
    verb: &'static str,
    closes: bool,
    reloads: bool,
}

const KEYS: [Key; 3] = [
    Key { spellings: &["v"], verb: "review", closes: false, reloads: false },
    Key { spellings: &["A", "S-a", "S-A"], verb: "accept", closes: true, reloads: true },
    Key { spellings: &["X", "S-x", "S-X"], verb: "reject", closes: true, reloads: false },
];

impl Key {
    fn setting(&self) -> Vec<&str> {
        [&MENU[..], &self.spellings[..1]].concat()
    }

    fn binding(&self, program: &str) -> Value {
        let command = format!(":lsp-workspace-command redline.{}", self.verb);
        if !self.closes {
            return command.into();
        }
        let reload = |step| {
            [
                format!(":open %sh{{{program} decided {step}}}"),
                format!(":reload %sh{{{program} decided reload}}"),
            ]
        };
        let mut commands = vec![format!(r#"{command} {{"close":true}}"#)];
        commands.extend(OPEN_STEPS.iter().filter(|_| self.reloads).flat_map(reload));
        commands.push(format!("{CLOSE_START}{program}{CLOSE_END}"));
        json!(commands)
    }

    /// The program in this key's binding, if setup wrote that.
    fn bound_program<'a>(&self, config: &'a Config) -> Option<&'a str> {
        let binding = config.get(&self.setting())?;
        let program =
            binding.as_array()?.last()?.as_str()?.strip_prefix(CLOSE_START)?.strip_suffix(CLOSE_END)?;
        // Version 0.1.0 bound the accept key without its reloads.
        [self, &Key { reloads: false, ..*self }]
            .iter()
            .any(|key| *binding == key.binding(program))
            .then_some(program)
    }

    fn is_taken(&self, config: &Config, binding: &Value) -> bool {
        config.get(&MENU).is_some_and(|menu| {
            let is_foreign = |spelling: &&str| menu.get(spelling).is_some_and(|bound| bound != binding);
            !menu.is_object() || self.bound_program(config).is_none() && self.spellings.iter().any(is_foreign)
        })
    }
}

/// Binds the keys that the user has left free, and returns what to tell them.
pub fn bind(config: &mut Config, machine: &Machine) -> Result<String> {
    let mut legend = Vec::new();
    for key in &KEYS {
        let (binding, Key { spellings, verb, .. }) = (key.binding(program(machine)), key);
        let name = format!("Space {}", spellings[0]);
        if key.is_taken(config, &binding) {
            legend.push(format!("{name} is yours and was kept. To {verb}, bind another key to: {binding}"));
        } else {
            config.set(&key.setting(), binding)?;
            legend.push(format!("{name} {verb}s a proposal."));
        }
    }
    Ok(legend.join("\n"))
}

pub fn check(config: &Config, machine: &Machine) -> Result<()> {
    let mut programs = KEYS.iter().filter_map(|key| key.bound_program(config));
    programs.find(|program| machine.program(program).is_none()).map_or(Ok(()), |program| {
        Err(Code::InvalidParameter.because(format!(
            "The keys in {} run {program}, which cannot be found, so they leave proposals open. \
             Put redline on PATH and run `redline setup helix --keys`.",
            config.path().display()
        )))
    })
}

/// Helix's shell may be sh, cmd, fish or nu, which share no quoting, so an odd path is left to `PATH`.
fn program(machine: &Machine) -> &str {
    let is_plain = |c: char| c.is_alphanumeric() || "/._-".contains(c) || cfg!(windows) && r"\:".contains(c);
    if machine.redline.chars().all(is_plain) { &machine.redline } else { "redline" }
}
