//! `redline setup`: connects editors and agents to redline.
//!
//! A target reads the machine and returns steps. Nothing changes until a step is applied, and
//! nothing here talks to the terminal. A new target is an `Integration` and a variant of `Target`.

mod agents;
mod config;
mod editors;
mod machine;
mod step;

use std::path::Path;

pub use machine::Machine;
pub use step::{FileChange, Step};

use crate::failure::{Code, Failure, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Target {
    Neovim,
    Helix,
    Vscode,
    Zed,
    Claude,
    Gemini,
    Codex,
    Opencode,
}

impl Target {
    pub fn is_editor(self) -> bool {
        matches!(self, Self::Neovim | Self::Helix | Self::Vscode | Self::Zed)
    }

    pub fn integration(self) -> &'static dyn Integration {
        match self {
            Self::Neovim => &editors::Neovim,
            Self::Helix => &editors::Helix,
            Self::Vscode => &editors::VsCode,
            Self::Zed => &editors::Zed,
            Self::Claude => &agents::Claude,
            Self::Gemini => &agents::Gemini,
            Self::Codex => &agents::Codex,
            Self::Opencode => &agents::Opencode,
        }
    }

    /// `folder` is where the program would be started.
    pub fn health(self, machine: &Machine, folder: &Path) -> Health {
        let integration = self.integration();
        match integration.is_set_up(machine) {
            Ok(true) => match integration.obstacle(machine, Some(folder)) {
                Ok(None) => Health::SetUp,
                Ok(Some(obstacle)) => Health::Misconfigured(obstacle),
                Err(failure) => Health::Misconfigured(failure.message),
            },
            Ok(false) if integration.is_installed(machine) => Health::NotSetUp,
            Ok(false) => Health::NotInstalled,
            Err(failure) => Health::Misconfigured(failure.message),
        }
    }
}

/// The name that `redline setup` takes.
impl std::fmt::Display for Target {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(clap::ValueEnum::to_possible_value(self).expect("no target is hidden").get_name())
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Health {
    NotInstalled,
    NotSetUp,
    SetUp,
    /// The reason, then the fix.
    Misconfigured(String),
}

/// Each list of steps holds only what is still to do, so a second run finds no change.
pub trait Integration {
    /// The product's own name, such as `Claude Code`.
    fn title(&self) -> &'static str;

    fn is_installed(&self, machine: &Machine) -> bool;

    /// Fails, with the reason and the fix, where the configuration cannot work.
    fn is_set_up(&self, machine: &Machine) -> Result<bool>;

    fn set_up(&self, machine: &Machine) -> Result<Vec<Step>>;

    /// As `set_up`, and registers `redline mcp` too.
    fn set_up_with_mcp(&self, _machine: &Machine) -> Result<Vec<Step>> {
        Err(Code::InvalidParameter
            .because(format!("--mcp is for coding agents, and {} is an editor. Leave it out.", self.title())))
    }

    /// What keeps a right setup from working, and only the user may change: the reason, then the fix. With a
    /// `folder`, what holds for that project counts too.
    fn obstacle(&self, _machine: &Machine, _folder: Option<&Path>) -> Result<Option<String>> {
        Ok(None)
    }

    /// Called once the steps of `set_up` are applied, so it may change the same files.
    fn offer(&self, _machine: &Machine) -> Result<Option<Offer>> {
        Ok(None)
    }

    /// Takes back `set_up` and the offer.
    fn remove(&self, machine: &Machine) -> Result<Vec<Step>>;
}

/// Keys to add. They need a consent of their own, which `--yes` does not give.
pub struct Offer {
    /// What the keys are for, as it follows "keys to".
    pub purpose: &'static str,
    pub steps: Vec<Step>,
}

/// A fault that running setup again mends.
fn needs_setup(target: Target, fault: String) -> Failure {
    Code::InvalidParameter.because(format!("{fault}. Run `redline setup {target}`."))
}
