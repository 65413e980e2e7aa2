//! `redline decided`: names the buffer that Helix's accept or reject key may close. It decides nothing.

use std::path::PathBuf;
use std::time::Duration;

use futures_util::future::select_ok;

use crate::control::Control;
use crate::link::wire::{Ask, Reply};
use crate::link::{Connection, EditorInfo};

/// Helix is frozen while it waits.
const PATIENCE: Duration = Duration::from_secs(5);
/// Helix quotes this when it finds no such buffer.
const NO_BUFFER: &str = "redline: nothing was decided";

pub async fn run() {
    println!("{}", buffer().await.unwrap_or(NO_BUFFER.into()).display());
}

/// Every editor is asked. Whichever answers names only a decided proposal, which is safe to close.
async fn buffer() -> Option<PathBuf> {
    let editors = EditorInfo::all().ok().filter(|editors| !editors.is_empty())?;
    let ask = async |editor: &EditorInfo| {
        let mut connection = Connection::open(editor).await.ok().flatten().ok_or(())?;
        match connection.ask(&Ask::Decided, &Control::default()).await {
            Ok(Reply::Decided(Some(path))) => Ok(path),
            _ => Err(()),
        }
    };
    let first = select_ok(editors.iter().map(|editor| Box::pin(ask(editor))));
    Some(tokio::time::timeout(PATIENCE, first).await.ok()?.ok()?.0)
}
