//! Go-to-definition and document symbols in the panel and in a `.diff` review. In any other file there are none.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use serde::Deserialize;
use serde_json::{Value, json};
use tower_lsp_server::gen_lsp_types::{
    Registration, RegistrationParams, RegistrationRequest, SymbolKind, TextDocumentIdentifier,
};
use tower_lsp_server::jsonrpc::{self, Error};

use super::profile::Offering;
use super::server::Server;
use super::uri;
use super::views::Form;
use crate::review::diff_rows;
use crate::review::outline::{Part, SourcePlace};
use crate::tasks::off_thread;
use crate::text::positions::Position;
use crate::text::words::visible;
use crate::text::{diff, lines};
use crate::workspace::buffer::{Buffer, Mirror};
use crate::workspace::{disk, private};

pub const DEFINITION: &str = "textDocument/definition";
pub const SYMBOLS: &str = "textDocument/documentSymbol";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Params {
    text_document: TextDocumentIdentifier,
    position: Option<Position>,
}

/// Call it when the document `uri` opens. The first of our own files has the editor ask for both in such files alone.
pub fn register(server: &Server, uri: &str) {
    let profile = &server.client.profile;
    if !(uri.contains(private::FOLDER) && uri.ends_with(".diff")) || server.has_registered.swap(true, Relaxed)
    {
        return;
    }
    let register_options =
        Some(json!({ "documentSelector": [{ "pattern": format!("**/{}/**/*.diff", private::FOLDER) }] }));
    let methods = [(DEFINITION, profile.definitions), (SYMBOLS, profile.symbols)].into_iter();
    let registrations = Vec::from_iter(
        methods.filter(|(_, offering)| *offering == Offering::InOwnFiles).map(|(method, _)| Registration {
            id: method.into(),
            method: method.into(),
            register_options: register_options.clone(),
        }),
    );
    if !registrations.is_empty() {
        let client = server.client.clone();
        tokio::spawn(async move {
            client.request::<RegistrationRequest>(RegistrationParams { registrations }).await
        });
    }
}

/// Answers `null` at once for a document that is not ours.
async fn answer(
    server: Arc<Server>,
    uri: &str,
    find: impl FnOnce(&Server, &Buffer, String) -> Option<Value> + Send + 'static,
) -> jsonrpc::Result<Value> {
    let Some(buffer) = uri.contains(private::FOLDER).then(|| server.session.buffers().by_uri(uri)).flatten()
    else {
        return Ok(Value::Null);
    };
    let found = off_thread(move || find(&server, &buffer, buffer.text("").ok()?)).await;
    found.map(Option::unwrap_or_default).map_err(|_| Error::internal_error())
}

pub async fn definition(
    server: Arc<Server>,
    Params { text_document, position }: Params,
) -> jsonrpc::Result<Value> {
    let find = move |server: &Server, buffer: &Buffer, text: String| {
        let position = position?;
        let place = match server.panels.at(&buffer.path) {
            Some(panel) => {
                let cursor = buffer.mirror.counting.offset(&buffer.mirror.rope, position)?;
                panel.parse(text).ok()?.reading().source_at(cursor)?
            }
            None => place_in_review(server, buffer, &text, position.line)?,
        };
        location(server, place)
    };
    answer(server, text_document.uri.as_ref(), find).await
}

fn place_in_review(server: &Server, buffer: &Buffer, text: &str, line: usize) -> Option<SourcePlace> {
    let file = server.views.files.at(&buffer.path).filter(|file| file.form == Form::Diff)?;
    let (index, line) = diff_rows::source_at(&file.review.shown, text, line)?;
    let (change, path) = (&file.review.shown.changes[index], file.review.plan.files.get(index)?.path());
    Some(SourcePlace {
        path: path.into(),
        text: change.old.clone(),
        offset: lines::offset_of(&change.old, line),
    })
}

/// Where `place` is in the text that the editor will show. `None` for a file that does not exist.
fn location(server: &Server, SourcePlace { path, text, offset }: SourcePlace) -> Option<Value> {
    let (uri, mirror, now) = match server.session.buffers().get(&path) {
        Some(buffer) => (buffer.uri.to_string(), buffer.mirror.clone(), buffer.text("").ok()?),
        None => {
            let on_disk = disk::read(&path, "", None).ok()??.text;
            (uri::from_path(&path), Mirror::new(server.client.profile.dialect, &on_disk), on_disk)
        }
    };
    let offset = diff::tightened(&text, &diff::between(&text, &now)).moved_offset(offset);
    let at = mirror.counting.position(&mirror.rope, now.floor_char_boundary(offset));
    let at = json!({ "line": at.line, "character": at.character });
    Some(json!([{ "uri": uri, "range": { "start": at, "end": at } }]))
}

pub async fn symbols(server: Arc<Server>, Params { text_document, .. }: Params) -> jsonrpc::Result<Value> {
    let find = |server: &Server, buffer: &Buffer, text: String| {
        let files = match server.panels.at(&buffer.path) {
            Some(panel) => panel.parse(text).ok()?.reading().outline(),
            None => {
                let file = server.views.files.at(&buffer.path).filter(|file| file.form == Form::Diff)?;
                diff_rows::outline(&file.review.shown, &text)
            }
        };
        let range = |lines: std::ops::Range<usize>| json!({ "start": { "line": lines.start, "character": 0 }, "end": { "line": lines.end, "character": 0 } });
        let symbol = |part: &Part, kind: SymbolKind| match server.client.profile.nests_symbols {
            true => {
                let start = range(part.lines.start..part.lines.start);
                json!({ "name": visible(&part.name), "kind": kind, "range": range(part.lines.clone()), "selectionRange": start })
            }
            false => {
                let location =
                    json!({ "uri": *buffer.uri, "range": range(part.lines.start..part.lines.start) });
                json!({ "name": visible(&part.name), "kind": kind, "location": location })
            }
        };
        let mut symbols = Vec::new();
        for file in &files {
            let (mut own, inner) = (
                symbol(file, SymbolKind::File),
                file.parts.iter().map(|part| symbol(part, SymbolKind::String)),
            );
            match server.client.profile.nests_symbols {
                true => {
                    own["children"] = inner.collect();
                    symbols.push(own);
                }
                false => symbols.extend([own].into_iter().chain(inner)),
            }
        }
        Some(symbols.into())
    };
    answer(server, text_document.uri.as_ref(), find).await
}
