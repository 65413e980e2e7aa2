//! The diagnostics that we show. Each has an owner, which replaces its own and leaves the others.

use std::collections::{BTreeMap, HashMap};
use std::sync::Mutex;

use tower_lsp_server::gen_lsp_types::{
    Diagnostic, DiagnosticSeverity, Message, Position, PublishDiagnosticsNotification,
    PublishDiagnosticsParams, Range,
};

use super::client::Client;

/// By URI, each mark with its owner.
type ByUri = HashMap<String, Vec<(String, Diagnostic)>>;

pub struct Marks {
    client: Client,
    by_uri: Mutex<ByUri>,
}

/// `line` counts from 0. Helix shows only errors and warnings in its status line.
pub fn diagnostic(line: usize, severity: DiagnosticSeverity, message: String) -> Diagnostic {
    let at = |character| Position { line: line as u32, character };
    Diagnostic {
        range: Range { start: at(0), end: at(1) },
        severity: Some(severity),
        source: Some("redline".into()),
        message: Message::String(message),
        ..Diagnostic::default()
    }
}

impl Marks {
    pub fn new(client: Client) -> Self {
        Self { client, by_uri: Mutex::default() }
    }

    /// Replaces the marks of `owner` in one document.
    pub fn set_in(&self, owner: &str, uri: &str, new: Vec<Diagnostic>) {
        self.replace(&mut self.by_uri.lock().unwrap(), owner, uri, new);
    }

    fn replace(&self, by_uri: &mut ByUri, owner: &str, uri: &str, new: Vec<Diagnostic>) {
        let mut marks = by_uri.remove(uri).unwrap_or_default();
        let before = Vec::from_iter(marks.extract_if(.., |(other, _)| other == owner).map(|(_, mark)| mark));
        let is_changed = before != new;
        marks.extend(new.into_iter().map(|mark| (owner.to_string(), mark)));
        if is_changed {
            let diagnostics = marks.iter().map(|(_, mark)| mark.clone()).collect();
            let params = PublishDiagnosticsParams { uri: uri.into(), version: None, diagnostics };
            self.client.notify::<PublishDiagnosticsNotification>(params);
        }
        by_uri.extend((!marks.is_empty()).then(|| (uri.into(), marks)));
    }

    /// Replaces the marks of `owner`, with at most one for each URI.
    pub fn set(&self, owner: &str, marks: impl IntoIterator<Item = (String, Diagnostic)>) {
        let mut by_uri = self.by_uri.lock().unwrap();
        let marked = by_uri.iter().filter(|(_, marks)| marks.iter().any(|(other, _)| other == owner));
        let mut new = BTreeMap::from_iter(marked.map(|(uri, _)| (uri.clone(), Vec::new())));
        new.extend(marks.into_iter().map(|(uri, mark)| (uri, vec![mark])));
        new.into_iter().for_each(|(uri, new)| self.replace(&mut by_uri, owner, &uri, new));
    }
}
