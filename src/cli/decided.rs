//! `redline decided`: gives the commands of Helix's keys their arguments. It decides nothing.

use std::time::Duration;

use futures_util::future::select_ok;

use crate::control::Control;
use crate::link::wire::{Ask, KeyStep, Reply};
use crate::link::{Connection, EditorInfo};

/// Helix is frozen while it waits.
const PATIENCE: Duration = Duration::from_secs(5);
/// Helix quotes this when it finds no such buffer, and `:reload` refuses it.
const NO_BUFFER: &str = "redline: nothing was decided";
/// It ends the flags, and leaves `:open` without a file.
pub(super) const NO_FILE: &str = "--";
pub(super) const NO_SERVER: &str =
    "redline did not answer. It starts with the first file that has a language.";

pub async fn run(step: KeyStep) {
    let refusal = match step {
        KeyStep::OpenFirst | KeyStep::OpenNext => NO_FILE,
        KeyStep::Reload | KeyStep::Close => NO_BUFFER,
        KeyStep::Say => NO_SERVER,
    };
    println!("{}", ask_editors(Ask::Decided(step)).await.as_deref().unwrap_or(refusal));
}

/// Every editor is asked, and only the one where the key was pressed answers.
pub(super) async fn ask_editors(question: Ask) -> Option<String> {
    let editors = EditorInfo::all().ok().filter(|editors| !editors.is_empty())?;
    let ask = async |editor: &EditorInfo| {
        let mut connection = Connection::open(editor).await.ok().flatten().ok_or(())?;
        match connection.ask(&question, &Control::default()).await {
            Ok(Reply::Decided(argument)) => Ok(argument),
            _ => Err(()),
        }
    };
    let first = select_ok(editors.iter().map(|editor| Box::pin(ask(editor))));
    tokio::time::timeout(PATIENCE, first).await.ok()?.ok()?.0
}
