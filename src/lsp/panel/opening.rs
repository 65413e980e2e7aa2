//! Opens the panel for the word or the selection at a cursor, and closes it again.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::timeout;
use tower_lsp_server::gen_lsp_types::DiagnosticSeverity;

use super::following;
use crate::failure::{Code, Result};
use crate::link::wire::PanelStart;
use crate::lsp::marks::diagnostic;
use crate::lsp::panels::{Owed, Panel, Scope};
use crate::lsp::roots::no_folder;
use crate::lsp::server::Server;
use crate::lsp::{editor, workspace_edit};
use crate::review::panel::{Choices, Field, Fields, Head};
use crate::text::endings::to_lf;
use crate::text::words::is_word_char;
use crate::text::{Edits, lines};
use crate::workspace::{disk, guard, io_failure, private};

/// A longer selection is no text to search for.
pub const MOST_SELECTED_BYTES: usize = 4000;
pub const ENDED: &str = "This panel has ended. Close it, and open a new one.";
const EDIT_PATIENCE: Duration = Duration::from_secs(3);

/// The word that has the byte `offset` of `line` in it, or ends there.
fn word_at(line: &str, offset: usize) -> &str {
    let (before, after) = line.split_at(offset);
    let start = before.trim_end_matches(is_word_char).len();
    &line[start..line.len() - after.trim_start_matches(is_word_char).len()]
}

/// What `start` says to search for. A selection of whole lines is meant without its last line break.
fn searched_text(server: &Server, start: &PanelStart) -> String {
    // Helix's cursor is a selection of one character.
    let selected = start.selection.as_deref().filter(|text| text.chars().nth(1).is_some());
    if let Some(selected) =
        selected.filter(|text| text.len() <= MOST_SELECTED_BYTES && !text.trim().is_empty())
    {
        // Helix's word motions take in the blanks beside the word.
        let word = Some(selected.trim_matches(' ')).filter(|word| word.chars().all(is_word_char));
        return to_lf(lines::content(word.unwrap_or(selected))).into();
    }
    let word = || {
        let path = start.path.as_deref()?;
        let text = match server.session.buffers().get(path) {
            Some(buffer) => buffer.text("").ok()?,
            None => disk::read(path, "", None).ok()??.text,
        };
        let line = lines::split(&text).nth(start.line?.checked_sub(1)?)?;
        let offset = line.char_indices().nth(start.column?.checked_sub(1)?).map_or(line.len(), |(at, _)| at);
        Some(word_at(line, offset)).filter(|word| word.len() <= MOST_SELECTED_BYTES).map(String::from)
    };
    word().unwrap_or_default()
}

/// The workspace. Where the editor's folders are projects of their own, it is the one that has `path`.
fn scope_for(server: &Server, path: Option<&Path>) -> Result<Scope> {
    let (profile, mut folders) = (&server.client.profile, Vec::new());
    if profile.gathers_projects {
        let roots = server.roots.resolved();
        let innermost = roots.iter().filter(|root| path.is_some_and(|path| path.starts_with(root))).max();
        folders.extend(innermost.or(roots.first()).cloned());
    } else {
        folders.extend(server.roots.reach(profile).iter().filter_map(|root| guard::resolve(root).ok()));
        folders.sort();
        folders.dedup_by(|inner, outer| inner.starts_with(outer));
    }
    match folders.is_empty() {
        true => Err(no_folder()),
        false => Ok(Scope(folders)),
    }
}

/// Opens the panel, or gives the one that is open the new fields.
pub async fn open(server: &Arc<Server>, start: PanelStart) -> Result<Arc<Panel>> {
    if !server.client.profile.applies_edits {
        return Err(Code::NotApplied
            .because("This editor takes no edits from a server, so it cannot have the panel."));
    }
    let from_panel = start.path.as_deref().and_then(|path| server.panels.at(path));
    let scope = match &from_panel {
        Some(panel) => panel.scope.clone(),
        None => scope_for(server, start.path.as_deref())?,
    };
    let searched = if from_panel.is_some() { String::new() } else { searched_text(server, &start) };
    let mut fields = Fields::searching(&searched);
    if let Some(path) = start.path.as_deref().filter(|_| start.is_scope) {
        let lines = start.lines.map_or(String::new(), |[first, last]| format!(":{first}-{last}"));
        fields.files = scope.name_of(path) + &lines;
    }
    let is_open =
        |panel: &Arc<Panel>| panel.scope == scope && server.session.buffers().get(&panel.path).is_some();
    let panel = match server.panels.all().into_iter().find(is_open) {
        Some(panel) => reuse(server, panel, fields).await,
        None => create(server, scope, fields, Choices::default())?,
    };
    let is_source =
        |path: &&Path| path.is_file() && !path.components().any(|part| part.as_os_str() == private::FOLDER);
    if let Some(path) = start.path.as_deref().filter(is_source) {
        *panel.origin.lock().unwrap() = Some(path.into());
    }
    show(server, &panel).await;
    Ok(panel)
}

/// Zed's verdict keys close any `.diff`, and would take the panel with them.
fn suffix(server: &Server) -> &'static str {
    if server.client.profile.opens_by_zed { ".panel.patch" } else { ".panel.diff" }
}

/// Whether `path` was a panel that nothing follows now, such as a tab that an editor has restored.
pub fn has_ended(server: &Server, path: &Path) -> bool {
    path.to_string_lossy().ends_with(suffix(server))
        && path.iter().any(|part| part == private::FOLDER)
        && server.panels.at(path).is_none()
}

pub fn mark_if_ended(server: &Server, uri: &str) {
    if server.session.buffers().path_of(uri).is_some_and(|path| has_ended(server, &path)) {
        let mark = diagnostic(0, DiagnosticSeverity::Warning, ENDED.into());
        server.announcer.marks.set_in(following::OWNER, uri, vec![mark]);
    }
}

pub fn create(server: &Arc<Server>, scope: Scope, fields: Fields, choices: Choices) -> Result<Arc<Panel>> {
    let root = server.roots.resolved().into_iter().find(|root| root.starts_with(&scope.0[0]));
    let panel = Panel::create(&root.unwrap_or(scope.0[0].clone()), suffix(server), scope, fields, choices)
        .map_err(|error| io_failure("write", "the panel to .redline/", &error))?;
    server.panels.add(panel.clone());
    tokio::spawn(following::follow(server.clone(), panel.clone()));
    Ok(panel)
}

/// With nothing new to search for, the panel keeps what it has. An undo there brings back the old fields.
async fn reuse(server: &Server, panel: Arc<Panel>, fields: Fields) -> Arc<Panel> {
    let (old, is_spent) = {
        let state = panel.state.lock().unwrap();
        (state.run.fields.clone(), state.is_spent)
    };
    let is_new = !(fields.search.is_empty() || fields.search == old.search)
        || !(fields.files.is_empty() || fields.files == old.files);
    let buffer = server.session.buffers().get(&panel.path);
    let Some((buffer, text)) = buffer.and_then(|buffer| Some((buffer.clone(), buffer.text("").ok()?))) else {
        return panel;
    };
    if is_new && !is_spent && !old.replace.is_empty() {
        server.client.say("The panel has a new search. Undo there to get the last one back.");
    }
    if is_new || is_spent {
        let edits = Edits::one(0..Head::read(&text).map_or(text.len(), |head| head.end), &fields.text());
        let edit = workspace_edit::of_own_file(&server.client.profile, &buffer, &text, &edits);
        let mut changes = server.session.buffers().watch_changes();
        let landed = async {
            if editor::apply(&server.client, "Search and replace", edit).await.is_ok() && fields != old {
                let _ = changes.changed().await;
            }
        };
        let _ = timeout(EDIT_PATIENCE, landed).await;
    }
    // The cursor's place depends on the new fields.
    if let Some(text) = server.session.buffers().get(&panel.path).and_then(|buffer| buffer.text("").ok()) {
        let _ = panel.parse(text);
    }
    panel.search_again(Owed::Update);
    panel
}

/// Puts the cursor at the end of the field that the person will type in.
pub async fn show(server: &Server, panel: &Panel) {
    let fields = panel.state.lock().unwrap().run.fields.clone();
    let field = if fields.search.is_empty() { Field::Search } else { Field::Replace } as usize;
    let column = fields.text().lines().nth(field).map_or(0, str::len);
    if !server.views.files.show_column(&panel.path, field, column).await {
        server.client.warn(&format!("To search and replace, open {}", panel.scope.name_of(&panel.path)));
    }
}

/// Goes back to where the panel was opened, and closes it where an editor lets a server do that.
pub async fn close(server: &Server, panel: &Panel) {
    let origin = panel.origin.lock().unwrap().clone();
    if let Some(path) = origin.filter(|_| server.client.profile.closes_deleted) {
        server.views.files.show_file(&path).await;
    }
    // It ends before its tab closes, which a plugin reports by asking for this again.
    panel.stop();
    server.views.files.close_document(&panel.path).await;
    panel.end();
    server.views.files.sweep();
}
