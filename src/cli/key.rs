//! `redline key`: has the editor's server act where the cursor of Helix is, and prints the first place to open.

use std::path::PathBuf;

use super::decided::{NO_FILE, ask_editors};
use crate::link::wire::{Ask, AtCursor, KeyAction};
use crate::workspace::guard;

#[derive(clap::Args)]
pub struct Args {
    action: KeyAction,
    editor_pid: u32,
    line: usize,
}

pub async fn run(Args { action, editor_pid, line }: Args) {
    let name = std::io::read_to_string(std::io::stdin()).unwrap_or_default();
    // The key's line break is that of the person's config file.
    let name = name.strip_suffix("\r\n").or(name.strip_suffix('\n')).unwrap_or(&name);
    let place = match path_of(name) {
        Some(path) => ask_editors(Ask::Key(AtCursor { action, editor_pid, path, line })).await,
        None => None,
    };
    println!("{}", place.as_deref().unwrap_or(NO_FILE));
}

/// Helix names a buffer from its own folder, which is ours too, or else from `~`.
pub(super) fn path_of(name: &str) -> Option<PathBuf> {
    let here = std::path::absolute(name).ok()?;
    let in_home = name.strip_prefix("~/").filter(|_| !here.exists()).zip(std::env::home_dir());
    guard::resolve(&in_home.map_or(here, |(rest, home)| home.join(rest))).ok()
}
