//! Keys to review with, in the Space menu and on Alt, where Helix leaves them free.
//!
//! Helix runs all of a key's commands whatever becomes of the first, so a bare `:buffer-close!`
//! would discard a user's file or an unreadable diff. `redline decided` names the buffer to close. In the
//! same way it lets `:reload` run only in a buffer whose file has changed, and that has no unsaved text.

use std::path::Path;

use serde_json::{Value, json};

use crate::failure::{Code, Result};
use crate::setup::Machine;
use crate::setup::config::Config;

const NORMAL: &[&str] = &["keys", "normal"];
const SPACE: &[&str] = &["keys", "normal", "space"];
/// These have here-documents, which alone keep a file's name from being read as code.
const POSIX_SHELLS: [&str; 6] = ["sh", "bash", "dash", "ksh", "mksh", "zsh"];
/// A key has a fixed number of commands, so accepting reloads this many buffers at most.
const ACCEPT_OPENS: usize = 4;

#[derive(Clone, Copy)]
enum Binding {
    /// One command of the server, with its argument.
    Command(&'static str),
    /// A verdict, after which the proposal closes and so many buffers can be reloaded.
    Verdict(&'static str, usize),
    /// An action of `redline key`, after which so many places can be opened.
    AtCursor(&'static str, usize),
    /// It opens the replace panel for the selection, or the word at the cursor.
    Panel,
}

struct Key {
    menu: &'static [&'static str],
    /// The usual spelling first.
    spellings: &'static [&'static str],
    purpose: &'static str,
    binding: Binding,
}

const fn key(
    menu: &'static [&'static str],
    spellings: &'static [&'static str],
    purpose: &'static str,
    binding: Binding,
) -> Key {
    Key { menu, spellings, purpose, binding }
}

const KEYS: [Key; 12] = [
    key(NORMAL, &["A-y"], "accept a proposal, or keep a change", Binding::AtCursor("yes", ACCEPT_OPENS)),
    key(NORMAL, &["A-r"], "reject a proposal, or revert a change", Binding::AtCursor("no", 3)),
    key(NORMAL, &["A-j"], "go to the next change", Binding::AtCursor("next", 2)),
    key(NORMAL, &["A-k"], "go to the previous change", Binding::AtCursor("previous", 2)),
    key(NORMAL, &["A-m"], "comment on a line", Binding::AtCursor("comment", 2)),
    key(
        NORMAL,
        &["A-Y", "A-S-y", "A-S-Y", "S-A-y", "S-A-Y"],
        "accept, and review the rest afterwards",
        Binding::Verdict(r#"accept {"close":true,"rest":"afterwards"}"#, ACCEPT_OPENS),
    ),
    key(
        NORMAL,
        &["A-R", "A-S-r", "A-S-R", "S-A-r", "S-A-R"],
        "reject the rest",
        Binding::Verdict(r#"reject {"close":true,"rest":"reject"}"#, 0),
    ),
    key(SPACE, &["H", "S-h", "S-H"], "search and replace", Binding::Panel),
    key(SPACE, &["v"], "open a review", Binding::Command("review")),
    key(SPACE, &["A", "S-a", "S-A"], "accept", Binding::Verdict(r#"accept {"close":true}"#, ACCEPT_OPENS)),
    key(SPACE, &["X", "S-x", "S-X"], "reject", Binding::Verdict(r#"reject {"close":true}"#, 0)),
    key(SPACE, &["M", "S-m", "S-M"], "switch the mode", Binding::Command(r#"mode {"mode":"toggle"}"#)),
];

impl Binding {
    fn commands(self, program: &str) -> Value {
        let send = |command: &str| format!(":lsp-workspace-command redline.{command}");
        let run = |command: &str, arguments: &str| format!(":{command} %sh{{{program} {arguments}}}");
        let open = |first: &str, count| {
            let steps = [first].into_iter().chain(std::iter::repeat("decided open-next")).take(count);
            Vec::from_iter(steps.flat_map(|step| [run("open", step), run("reload", "decided reload")]))
        };
        let close = run("buffer-close!", "decided");
        match self {
            Self::Command(command) => send(command).into(),
            Self::Panel => format!(
                ":pipe-to cat /dev/fd/3 - 3<<'//' | {program} panel-key $PPID %{{cursor_line}} %{{cursor_column}}\n%{{buffer_name}}\n//\n"
            )
            .into(),
            Self::Verdict(command, count) => {
                json!([vec![send(command)], open("decided open-first", count), vec![close]].concat())
            }
            Self::AtCursor(action, count) => {
                // No line of a path is `//`, so no name can end the here-document.
                let act = format!("key {action} $PPID %{{cursor_line}} <<'//'\n%{{buffer_name}}\n//\n");
                json!(
                    [vec![send("key")], open(&act, count), vec![close, run("echo", "decided say")]].concat()
                )
            }
        }
    }
}

impl Key {
    fn setting(&self) -> Vec<&str> {
        [self.menu, &self.spellings[..1]].concat()
    }

    fn name(&self) -> String {
        match self.spellings[0].strip_prefix("A-") {
            Some(letter) => format!("Alt-{letter}"),
            None => format!("Space {}", self.spellings[0]),
        }
    }

    /// The program in this key's binding, if setup wrote that.
    fn bound_program<'a>(&self, config: &'a Config) -> Option<&'a str> {
        let bound = config.get(&self.setting())?;
        let after = match self.binding {
            Binding::Panel => bound.as_str()?.split_once("| ")?.1,
            _ => bound.as_array()?.last()?.as_str()?.split_once("%sh{")?.1,
        };
        let program = after.split_once(' ')?.0;
        // Version 0.1.0 bound the accept key without its reloads.
        let older = match self.binding {
            Binding::Verdict(command, _) => Binding::Verdict(command, 0),
            binding => binding,
        };
        [self.binding, older].iter().any(|binding| *bound == binding.commands(program)).then_some(program)
    }

    fn is_taken(&self, config: &Config, commands: &Value) -> bool {
        config.get(self.menu).is_some_and(|menu| {
            let is_foreign = |spelling: &&str| menu.get(spelling).is_some_and(|bound| bound != commands);
            !menu.is_object() || self.bound_program(config).is_none() && self.spellings.iter().any(is_foreign)
        })
    }
}

/// Binds the keys that the user has left free, and returns what to tell them.
pub fn bind(config: &mut Config, machine: &Machine) -> Result<String> {
    let (mut legend, mut left_out) = (Vec::new(), Vec::new());
    for key in &KEYS {
        let (commands, name, purpose) = (key.binding.commands(program(machine)), key.name(), key.purpose);
        if matches!(key.binding, Binding::AtCursor(..) | Binding::Panel) && !has_posix_shell(config) {
            left_out.push(name);
        } else if key.is_taken(config, &commands) {
            legend
                .push(format!("{name} is yours and was kept. To {purpose}, bind another key to: {commands}"));
        } else {
            config.set(&key.setting(), commands)?;
            legend.push(format!("{name:9}{purpose}"));
        }
    }
    if !left_out.is_empty() {
        let names = left_out.join(", ");
        legend
            .push(format!("{names} need sh, bash or zsh as Helix's shell. Use the code actions (Space a)."));
    }
    Ok(legend.join("\n"))
}

fn has_posix_shell(config: &Config) -> bool {
    match config.get(&["editor", "shell"]).and_then(|shell| shell.get(0)?.as_str()) {
        Some(shell) => POSIX_SHELLS.iter().any(|name| Path::new(shell).ends_with(name)) && cfg!(unix),
        None => cfg!(unix),
    }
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
