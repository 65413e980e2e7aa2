//! What a hook asks the editors after a tool has run. It goes on without one that does not answer.

use std::time::Duration;

use futures_util::future::join_all;

use super::event::Event;
use super::project::Project;
use crate::control::Control;
use crate::link::wire::{Ask, Reply};
use crate::link::{Connection, EditorInfo};
use crate::present::model;
use crate::session::{NewError, Written};
use crate::workspace::outside_write::Snapshot;

/// An editor that is stuck must not hold up each of the agent's tools for long.
const PATIENCE: Duration = Duration::from_secs(2);

pub struct Editor(Option<Connection>);

impl Editor {
    pub async fn connect(editor: Option<&EditorInfo>) -> Self {
        let open = async { tokio::time::timeout(PATIENCE, Connection::open(editor?)).await.ok()?.ok()? };
        Self(open.await)
    }

    async fn ask(&mut self, ask: Ask) -> Option<Reply> {
        let mut connection = self.0.take()?;
        let reply =
            tokio::time::timeout(PATIENCE, connection.ask(&ask, &Control::default())).await.ok()?.ok()?;
        self.0 = Some(connection);
        Some(reply)
    }

    /// The files of the edit `id` that the person has saved while the agent had yet to write.
    pub async fn saved_since_verdict(&mut self, id: &str) -> Vec<Snapshot> {
        match self.ask(Ask::SavedSinceVerdict { id: id.into() }).await {
            Some(Reply::Saved(saved)) => saved,
            _ => Vec::new(),
        }
    }

    /// With `written`, the editor first brings the buffers of that edit up to date.
    pub async fn new_errors(&mut self, event: &Event, written: Option<(String, Written)>) -> Vec<NewError> {
        match self.ask(Ask::AfterTool { conversation: event.conversation.clone(), written }).await {
            Some(Reply::NewErrors(errors)) => errors,
            _ => Vec::new(),
        }
    }
}

/// The errors that have come since the model last heard, from the editors whose tokens are not among `asked`.
pub async fn late_errors(event: &Event, project: &Project, asked: &[String]) -> Option<String> {
    let editors = project.editors().iter().filter(|editor| !asked.contains(&editor.token));
    let errors =
        editors.map(async |editor| Editor::connect(Some(editor)).await.new_errors(event, None).await);
    model::new_errors(&join_all(errors).await.concat())
}
