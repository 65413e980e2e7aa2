//! The Zed extension of redline.
//!
//! It only starts the server. Zed itself prefers `lsp.redline.binary` from the user's settings.

use zed_extension_api::{self as zed, Command, LanguageServerId, Worktree};

struct Redline;

impl zed::Extension for Redline {
    fn new() -> Self {
        Self
    }

    fn language_server_command(&mut self, _: &LanguageServerId, worktree: &Worktree) -> zed::Result<Command> {
        let command = worktree.which("redline").ok_or("redline is not on PATH. Run `redline setup zed`.")?;
        Ok(Command { command, args: vec!["lsp".into()], env: worktree.shell_env() })
    }
}

zed::register_extension!(Redline);
