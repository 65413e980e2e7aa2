//! Opens the replace panel for a key of Helix or a task of Zed, neither of which can tell a server where its cursor is.

use std::path::Path;
use std::process::ExitCode;

use super::ask::variable;
use super::decided::{NO_SERVER, ask_editors};
use super::key::path_of;
use crate::failure::{Code, Result};
use crate::link::Dispatcher;
use crate::link::wire::{Ask, PanelStart};
use crate::workspace::{guard, io_failure};

#[derive(clap::Args)]
pub struct Args {
    editor_pid: u32,
    line: usize,
    column: usize,
}

/// Stdin has the buffer's name on its first line, and then the selection.
pub async fn for_helix(Args { editor_pid, line, column }: Args) -> Result<ExitCode> {
    let input = std::io::read_to_string(std::io::stdin()).unwrap_or_default();
    let (name, selection) = input.split_once('\n').unwrap_or((&input, ""));
    let start = PanelStart {
        path: path_of(name.trim_end_matches('\r')),
        line: Some(line),
        column: Some(column),
        selection: Some(selection.into()),
        ..PanelStart::default()
    };
    let opened = ask_editors(Ask::Panel { start, editor_pid: Some(editor_pid) }).await;
    opened.map(|_| ExitCode::SUCCESS).ok_or_else(|| Code::NoReviewer.because(NO_SERVER))
}

pub async fn for_zed() -> Result<ExitCode> {
    let here = guard::resolve(&std::env::current_dir().unwrap_or_default())
        .map_err(|error| io_failure("find", "this folder", &error))?;
    let number = |name| variable(name)?.parse().ok();
    let start = PanelStart {
        path: variable("ZED_FILE").and_then(|file| guard::resolve(Path::new(&file)).ok()),
        line: number("ZED_ROW"),
        column: number("ZED_COLUMN"),
        selection: variable("ZED_SELECTED_TEXT"),
        ..PanelStart::default()
    };
    Dispatcher::new(here).open_panel(start).await.map(|()| ExitCode::SUCCESS)
}
