//! The diagnostics that we show. Each has an owner, which replaces its own and leaves the others.

use std::collections::{BTreeMap, HashMap};
use std::sync::Mutex;

use tower_lsp_server::gen_lsp_types::{
    Diagnostic, DiagnosticSeverity, Message, Position, PublishDiagnosticsNotification,
    PublishDiagnosticsParams, Range,
};

use super::client::Client;

pub struct Marks {
    client: Client,
    /// By URI, each mark with its owner.
    by_uri: Mutex<HashMap<String, Vec<(String, Diagnostic)>>>,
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

    /// Replaces the marks of `owner`, with at most one for each URI.
    pub fn set(&self, owner: &str, marks: impl IntoIterator<Item = (String, Diagnostic)>) {
        let mut new: BTreeMap<_, _> = marks.into_iter().collect();
        let mut by_uri = self.by_uri.lock().unwrap();
        new.keys().for_each(|uri| _ = by_uri.entry(uri.clone()).or_default());
        by_uri.retain(|uri, marks| {
            let before = marks.iter().position(|(other, _)| other == owner).map(|at| marks.remove(at).1);
            let after = new.remove(uri);
            let is_changed = before != after;
            marks.extend(after.map(|mark| (owner.to_string(), mark)));
            if is_changed {
                let diagnostics = marks.iter().map(|(_, mark)| mark.clone()).collect();
                let params =
                    PublishDiagnosticsParams { uri: uri.as_str().into(), version: None, diagnostics };
                self.client.notify::<PublishDiagnosticsNotification>(params);
            }
            !marks.is_empty()
        });
    }
}
