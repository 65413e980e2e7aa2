//! Keeps the mirror of the editor's documents.
//!
//! Each handler takes raw JSON, because a change that does not parse must put its document in doubt, not vanish.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;

use super::protocol::ErrorsParams;
use super::server::Server;
use super::{browsing, change_commands, panel, uri};
use crate::text::positions::Span;
use crate::workspace::buffer::ContentChange;
use crate::workspace::buffers::Author;
use crate::workspace::guard;

pub const DID_OPEN: &str = "textDocument/didOpen";
pub const DID_CHANGE: &str = "textDocument/didChange";

/// The protocol's own types would copy each text, and try each shape of a change in turn.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Params<'a> {
    #[serde(borrow)]
    text_document: Document<'a>,
    content_changes: Option<Vec<Change<'a>>>,
}

#[derive(Deserialize)]
struct Document<'a> {
    uri: &'a str,
    version: i32,
    text: Option<&'a str>,
}

#[derive(Deserialize)]
struct Change<'a> {
    range: Option<Span>,
    text: &'a str,
}

fn document_uri(params: &Value) -> Option<&str> {
    params["textDocument"]["uri"].as_str()
}

fn open(server: &Server, uri: &str, version: i32, text: &str) {
    if let Some(path) = uri::to_path(uri).and_then(|path| guard::resolve(&path).ok()) {
        server.window.mark_opened(server.session.buffers().open(uri, &path, version, text));
    }
}

/// A message about `uri`, or about an unknown document, could not be read.
pub fn lose_track(server: &Server, uri: Option<&str>) {
    tracing::warn!(uri, "lost track of a document");
    if let Some(unknown) = uri.filter(|uri| server.session.buffers().path_of(uri).is_none()) {
        open(server, unknown, 0, "");
    }
    server.session.buffers().doubt(uri);
}

pub fn did_open(server: &Arc<Server>, params: Value) {
    let Ok(Params { text_document: Document { uri, version, text: Some(text) }, .. }) =
        Params::deserialize(&params)
    else {
        return lose_track(server, document_uri(&params));
    };
    open(server, uri, version, text);
    server.views.document_opened(uri);
    panel::mark_if_ended(server, uri);
    browsing::register(server, uri);
}

pub fn did_change(server: &Arc<Server>, params: Value) {
    let Ok(Params { text_document: Document { uri, version, .. }, content_changes: Some(changes) }) =
        Params::deserialize(&params)
    else {
        return lose_track(server, document_uri(&params));
    };
    let changes: Vec<_> =
        changes.into_iter().map(|Change { range, text }| ContentChange { span: range, text }).collect();
    match server.session.buffers().change(uri, version, &changes) {
        Some(author) => {
            server.window.mark_changed(author);
            if author == Author::Person {
                server.session.diagnostics().note_typing();
            }
        }
        None if uri.starts_with("file:") => {
            // Its `didOpen` was lost. A change with the whole text mends that.
            lose_track(server, Some(uri));
            server.session.buffers().change(uri, version, &changes);
        }
        None => {}
    }
    server.session.buffers().by_uri(uri).iter().for_each(|buffer| server.saves.changed(buffer));
    server.views.document_changed(uri);
}

pub fn did_save(server: &Arc<Server>, params: Value) {
    let Some(uri) = document_uri(&params) else { return };
    server.window.mark_used_unless_echo();
    server.session.buffers().save(uri, params["text"].as_str());
    match server.session.buffers().by_uri(uri) {
        Some(buffer) if server.comment_files.uri_of(&buffer.path).is_some() => {
            tokio::spawn(change_commands::send_comment_file(server.clone(), buffer.path.to_path_buf()));
        }
        Some(buffer) => server.saves.saved(&buffer, server.roots.all()),
        None => {}
    }
    server.views.files.of_uri(uri).into_iter().for_each(|file| server.views.files.changed(file));
    server.views.files.sweep_after(uri);
    server.session.agents().note_save(uri);
}

pub fn errors(server: &Arc<Server>, params: Value) {
    if let Ok(ErrorsParams { uri, errors }) = serde_json::from_value(params)
        && let Some(path) = uri::to_path(&uri).and_then(|path| guard::resolve(&path).ok())
    {
        server.session.diagnostics().publish(path, errors);
    }
}

pub fn did_close(server: &Arc<Server>, params: Value) {
    let Some(uri) = document_uri(&params) else { return };
    server.views.files.closing(uri);
    server.window.mark_closed_a_document();
    let path = server.session.buffers().path_of(uri).filter(|_| !server.client.profile.reopens_documents);
    server.comment_files.remove(|file| Some(file) == path.as_deref());
    server.saves.forget(uri);
    server.session.buffers().close(uri);
    server.views.files.sweep_after(uri);
}
