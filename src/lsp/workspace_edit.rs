//! Shapes edits so that each editor ends with exactly the right text.

use std::borrow::Cow;
use std::collections::HashMap;

use tower_lsp_server::gen_lsp_types::{
    self as lsp, AnnotatedTextEdit, ChangeAnnotation, CreateFile, DocumentChange,
    OptionalVersionedTextDocumentIdentifier, TextDocumentEdit, TextDocumentIdentifier, TextEdit,
    WorkspaceEdit,
};

use super::profile::Profile;
use super::uri;
use crate::change::Operation;
use crate::failure::{Code, Result};
use crate::session::{FileEdit, Saving, Sending};
use crate::text::endings::{self, to_lf};
use crate::text::hunks::Hunk;
use crate::text::words::shortened;
use crate::text::{Edit, Edits, diff, lines};
use crate::workspace::buffer::{Buffer, Mirror};

/// Neovim 0.12 needs 36 s for 100,000 edits, and 0.2 s for one that holds them all.
const MOST_EDITS: usize = 1000;
/// Its cost for each edit grows with the buffer's lines and with their length, so large files get fewer.
const MOST_EDITS_TIMES_BYTES: usize = 32 << 20;

pub fn uri_of(file: &FileEdit) -> String {
    file.snapshot
        .buffer
        .as_ref()
        .map_or_else(|| uri::from_path(file.snapshot.target.written()), |buffer| buffer.uri.to_string())
}

/// The buffer's text, or the one that the editor would load.
fn mirror_of<'a>(profile: &Profile, file: &'a FileEdit) -> Cow<'a, Mirror> {
    let loaded = || Cow::Owned(Mirror::new(profile.dialect, &file.change.old));
    file.snapshot.buffer.as_ref().map_or_else(loaded, |buffer| Cow::Borrowed(&buffer.mirror))
}

/// Whether Neovim inserts `text` unchanged. It turns each lone CR and each CRLF of an edit into the buffer's line break.
fn survives(mirror: &Mirror, text: &str) -> bool {
    !if mirror.counting.every_cr_is_text { text.contains('\r') } else { to_lf(text).contains('\r') }
}

/// See `Editor::fit`.
pub fn fit(profile: &Profile, file: FileEdit) -> Result<(FileEdit, Option<String>)> {
    let (name, old, edits) = (&file.change.name, file.change.old.as_str(), &file.change.edits);
    if !profile.dialect.holds_lines {
        return Ok((file, None));
    }
    let cannot = |what: &str| {
        Code::NotApplied.because(format!(
            "Neovim cannot {what} in {name} through an edit. Close the file there, then try again."
        ))
    };
    let loses_final_break = old.ends_with('\n') && edits.last_char(old).is_some_and(|last| last != '\n');
    if loses_final_break && endings::same_lines(old, &file.change.new_text()) {
        return Err(cannot("remove the final line break"));
    }
    let keeps_final_break = loses_final_break && profile.saving != Saving::GivenText;
    let mut note = keeps_final_break.then(|| format!("Neovim keeps the final line break of {name}."));
    if !edits.inserted().contains('\r') {
        return Ok((file, note));
    }
    let (mirror, tight) = (mirror_of(profile, &file), diff::tightened(old, edits));
    if tight.iter().all(|edit| survives(&mirror, edit.text)) {
        drop(mirror);
        return Ok((file, note));
    }
    let mut with_lf = Edits::default();
    tight.iter().for_each(|edit| with_lf.push(edit.range, &to_lf(edit.text)));
    if with_lf.inserted().contains('\r') {
        return Err(cannot("put a lone CR"));
    }
    note = Some(format!(
        "Neovim cannot add CRLF to {name}, whose lines do not all end so: the new line breaks are LF."
    ));
    Ok((file.with_edits(with_lf), note))
}

/// Few enough edits for the editor, none touching another. The nearest are joined first.
fn joined(profile: &Profile, mirror: &Mirror, old: &str, edits: &Edits) -> Edits {
    let most = (MOST_EDITS_TIMES_BYTES / old.len().max(1)).clamp(16, MOST_EDITS);
    let mut widest_joined = 0;
    if edits.len() > most {
        let mut gaps: Vec<usize> = edits
            .iter()
            .zip(edits.iter().skip(1))
            .map(|(edit, next)| next.range.start - edit.range.end)
            .collect();
        widest_joined = *gaps.select_nth_unstable(edits.len() - most - 1).1;
    }
    let (mut joined, mut last_end) = (Edits::default(), None);
    for edit in edits.iter() {
        let gap = last_end
            .replace(edit.range.end)
            .map(|end| end..edit.range.start)
            .filter(|gap| gap.len() <= widest_joined);
        if let Some(gap) =
            gap.filter(|gap| !profile.dialect.holds_lines || survives(mirror, &old[gap.clone()]))
        {
            joined.push_joined(gap.clone(), &old[gap]);
        }
        joined.push_joined(edit.range, edit.text);
    }
    joined
}

fn text_edit(profile: &Profile, mirror: &Mirror, old: &str, edit: Edit) -> TextEdit {
    let (mut range, mut text) = (edit.range, Cow::from(edit.text));
    if profile.dialect.holds_lines && range.end == old.len() {
        if range.is_empty() && old.ends_with('\n') {
            // Neovim adds a blank line after text put past its last one, so start at the break before.
            let ending = if mirror.counting.every_cr_is_text { "\n" } else { "\r\n" };
            (range.start, text) = (range.start - ending.len(), format!("{ending}{text}").into());
        } else if text.ends_with('\n') || (text.is_empty() && lines::is_start(old, range.start)) {
            // Only from the line after the last does it take a final break for the one that it implies.
            range.end = mirror.rope.len();
        }
    }
    let position = |offset| {
        let at = mirror.counting.position(&mirror.rope, offset);
        lsp::Position { line: at.line as u32, character: at.character as u32 }
    };
    TextEdit {
        range: lsp::Range { start: position(range.start), end: position(range.end) },
        new_text: text.into(),
    }
}

/// Minimal edits from `old`, which is the text of `mirror`.
fn text_edits(profile: &Profile, mirror: &Mirror, old: &str, edits: &Edits) -> Vec<TextEdit> {
    joined(profile, mirror, old, &diff::tightened(old, edits))
        .iter()
        .map(|edit| text_edit(profile, mirror, old, edit))
        .collect()
}

/// Each edit comes with its label for a preview.
fn file_edits(profile: &Profile, file: &FileEdit, sending: Sending) -> Vec<(TextEdit, String)> {
    let (change, mirror) = (&file.change, mirror_of(profile, file));
    if change.is_new() {
        // An empty new buffer has one line in Neovim and Helix; any other range leaves a blank one.
        let [start, end] = [0, 1].map(|line| lsp::Position { line, character: 0 });
        let edit = TextEdit { range: lsp::Range { start, end }, new_text: change.edits.inserted().into() };
        return Vec::from_iter((!change.edits.is_empty()).then(|| (edit, format!("Create {}", change.name))));
    }
    if sending == Sending::Approved {
        let edits = text_edits(profile, &mirror, &change.old, &change.edits);
        return edits.into_iter().map(|edit| (edit, String::new())).collect();
    }
    let diff = change.diff();
    let hunk_edit = |hunk: &Hunk| {
        let (range, text) = (diff.changed_range(hunk), diff.changed_text(&change.old, hunk));
        let line = diff.changed_line(&change.old, hunk);
        (
            text_edit(profile, &mirror, &change.old, Edit { range, text: &text }),
            format!("{}:{line} (+{} -{})", change.name, hunk.added, hunk.removed),
        )
    };
    diff.hunks.iter().map(hunk_edit).collect()
}

fn document_change(uri: &str, version: Option<i32>, edits: Vec<lsp::Edit>) -> DocumentChange {
    let text_document_identifier = TextDocumentIdentifier { uri: uri.into() };
    let text_document = OptionalVersionedTextDocumentIdentifier { version, text_document_identifier };
    DocumentChange::TextDocumentEdit(TextDocumentEdit { text_document, edits })
}

fn from_changes(profile: &Profile, changes: Vec<DocumentChange>) -> WorkspaceEdit {
    if profile.takes_versions {
        return WorkspaceEdit { document_changes: Some(changes), ..WorkspaceEdit::default() };
    }
    let by_uri = changes.into_iter().filter_map(|change| {
        let DocumentChange::TextDocumentEdit(TextDocumentEdit { text_document, edits }) = change else {
            return None;
        };
        let edits = edits
            .into_iter()
            .filter_map(|edit| if let lsp::Edit::TextEdit(edit) = edit { Some(edit) } else { None });
        Some((text_document.text_document_identifier.uri, edits.collect()))
    });
    WorkspaceEdit { changes: Some(by_uri.collect()), ..WorkspaceEdit::default() }
}

/// An edit of one open document, whose text is `text`.
pub fn of_buffer(profile: &Profile, buffer: &Buffer, text: &str, edits: &Edits) -> WorkspaceEdit {
    let edits =
        text_edits(profile, &buffer.mirror, text, edits).into_iter().map(lsp::Edit::TextEdit).collect();
    from_changes(profile, vec![document_change(&buffer.uri, Some(buffer.version), edits)])
}

/// As `of_buffer`, for a file of our own, with `edits` just as they are.
pub fn of_own_file(profile: &Profile, buffer: &Buffer, text: &str, edits: &Edits) -> WorkspaceEdit {
    let edits = edits.iter().map(|edit| lsp::Edit::TextEdit(text_edit(profile, &buffer.mirror, text, edit)));
    // Neovim checks no version of 0. A buffer's first change takes its version past 1, so 1 can stand for 0.
    let version = buffer.version.max(profile.checks_versions_loosely.into());
    from_changes(profile, vec![document_change(&buffer.uri, Some(version), edits.collect())])
}

/// Under `ForPreview`, each edit carries a label and `description`, and needs confirmation. Deletions and moves are
/// left out: editors lose unsaved text in those, so we make them ourselves.
pub fn build(profile: &Profile, files: &[FileEdit], sending: Sending, description: &str) -> WorkspaceEdit {
    let (mut changes, mut annotations) = (Vec::new(), HashMap::new());
    let mut annotate = |label: String| {
        (sending == Sending::ForPreview).then(|| {
            let (id, description) = (annotations.len().to_string(), Some(shortened(description, 300).into()));
            annotations
                .insert(id.clone(), ChangeAnnotation { label, needs_confirmation: Some(true), description });
            id
        })
    };
    for file in
        files.iter().filter(|file| matches!(file.change.operation, Operation::Edit | Operation::Create))
    {
        let uri = uri_of(file);
        let version = match &file.snapshot.buffer {
            Some(buffer) => Some(buffer.version),
            None if file.change.is_new() => {
                let annotation_id = annotate(format!("Create {}", file.change.name));
                changes.push(DocumentChange::CreateFile(CreateFile {
                    uri: uri.as_str().into(),
                    options: None,
                    annotation_id,
                }));
                None
            }
            None => profile.version_of_closed,
        };
        let edits =
            file_edits(profile, file, sending).into_iter().map(|(text_edit, label)| match annotate(label) {
                Some(annotation_id) => {
                    lsp::Edit::AnnotatedTextEdit(AnnotatedTextEdit { annotation_id, text_edit })
                }
                None => lsp::Edit::TextEdit(text_edit),
            });
        let edits: Vec<_> = edits.collect();
        if !edits.is_empty() {
            changes.push(document_change(&uri, version, edits));
        }
    }
    WorkspaceEdit {
        change_annotations: Some(annotations).filter(|all| !all.is_empty()),
        ..from_changes(profile, changes)
    }
}
