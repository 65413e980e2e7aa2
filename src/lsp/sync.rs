//! Keeps the mirror of the editor's documents.

use std::sync::Arc;
use std::time::Instant;

use serde::Deserialize;
use serde_json::Value;

use super::server::Server;
use super::uri;
use crate::text::positions::Span;
use crate::workspace::buffers::ContentChange;
use crate::workspace::guard;

pub const DID_OPEN: &str = "textDocument/didOpen";
pub const DID_CHANGE: &str = "textDocument/didChange";

fn document_uri(params: &Value) -> Option<&str> {
    params["textDocument"]["uri"].as_str()
}

fn document_version(params: &Value) -> Option<i32> {
    params["textDocument"]["version"].as_i64()?.try_into().ok()
}

fn content_change(change: &Value) -> Option<ContentChange<'_>> {
    Some(ContentChange {
        span: Option::<Span>::deserialize(&change["range"]).ok()?,
        text: change["text"].as_str()?,
    })
}

impl Server {
    fn open(&self, uri: &str, version: i32, text: &str) {
        if let Some(path) = uri::to_path(uri).and_then(|path| guard::resolve(&path).ok()) {
            self.session.buffers.open(uri, path, version, text);
        }
    }

    /// A message about `uri`, or about an unknown document, could not be read.
    pub fn lose_track(&self, uri: Option<&str>) {
        if let Some(unknown) = uri.filter(|uri| self.session.buffers.path_of(uri).is_none()) {
            self.open(unknown, 0, "");
        }
        self.session.buffers.doubt(uri);
    }

    pub fn did_open(self: &Arc<Self>, params: Value) {
        let (Some(uri), Some(version), Some(text)) =
            (document_uri(&params), document_version(&params), params["textDocument"]["text"].as_str())
        else {
            return self.lose_track(document_uri(&params));
        };
        self.open(uri, version, text);
        self.proposal_file_changed(uri);
    }

    pub fn did_change(self: &Arc<Self>, params: Value) {
        let changes = params["contentChanges"]
            .as_array()
            .and_then(|changes| changes.iter().map(content_change).collect::<Option<Vec<_>>>());
        let (Some(uri), Some(version), Some(changes)) =
            (document_uri(&params), document_version(&params), changes)
        else {
            return self.lose_track(document_uri(&params));
        };
        if !self.session.buffers.change(uri, version, &changes) && uri.starts_with("file:") {
            // Its `didOpen` was lost. A change with the whole text mends that.
            self.lose_track(Some(uri));
            self.session.buffers.change(uri, version, &changes);
        }
        self.proposal_file_changed(uri);
    }

    pub fn did_save(self: &Arc<Self>, params: Value) {
        let Some(uri) = document_uri(&params) else { return };
        self.session.buffers.save(uri, params["text"].as_str());
        self.sweep_after(uri);
    }

    pub fn did_close(self: &Arc<Self>, params: Value) {
        let Some(uri) = document_uri(&params) else { return };
        if let Some((path, buffer)) = self.session.buffers.by_uri(uri) {
            self.views.files.closed(&path, buffer);
        }
        *self.last_close.lock().unwrap() = Some(Instant::now());
        self.session.buffers.close(uri);
        self.sweep_after(uri);
    }
}
