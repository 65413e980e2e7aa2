//! Shapes edits so that each editor ends with exactly the right text.

use std::borrow::Cow;

use serde_json::{Map, Value, json};

use super::profile::Profile;
use super::uri;
use crate::failure::{Code, Result};
use crate::session::{Placed, Sending};
use crate::text::endings::{self, to_lf};
use crate::text::hunks::Hunk;
use crate::text::positions::{Position, Span};
use crate::text::words::shortened;
use crate::text::{Edit, Edits, diff, lines};
use crate::workspace::buffers::Buffer;

/// Neovim 0.12 needs 36 s for 100,000 edits, and 0.2 s for one that holds them all.
const MOST_EDITS: usize = 1000;
/// What each edit costs it grows with the buffer's lines and with their length, so large files get fewer.
const MOST_EDITS_TIMES_BYTES: usize = 32 << 20;

pub fn uri_of(file: &Placed) -> String {
    file.place
        .buffer
        .as_ref()
        .map_or_else(|| uri::from_path(file.place.target.written()), |buffer| buffer.uri.to_string())
}

/// The buffer that has the old text, or the one that the editor would load.
fn buffer_of<'a>(profile: &Profile, file: &'a Placed) -> Cow<'a, Buffer> {
    file.place
        .buffer
        .as_ref()
        .map_or_else(|| Cow::Owned(Buffer::new(profile.dialect, "", 0, &file.change.old)), Cow::Borrowed)
}

/// Neovim turns each CR of an edit into a line break, or with an LF into the buffer's own.
fn survives(buffer: &Buffer, text: &str) -> bool {
    !if buffer.counting.every_cr_is_text { text.contains('\r') } else { to_lf(text).contains('\r') }
}

/// See `Editor::fit`.
pub fn fit(profile: &Profile, file: Placed) -> Result<(Placed, Option<String>)> {
    let (name, old, edits) = (&file.change.name, file.change.old.as_str(), &file.change.edits);
    if !profile.dialect.holds_lines {
        return Ok((file, None));
    }
    let cannot = |what: &str| {
        Code::NotApplied.because(format!(
            "Neovim cannot {what} in {name} through an edit. Close the file there, then repeat the call."
        ))
    };
    let loses_final_break = old.ends_with('\n') && edits.last_char(old).is_some_and(|last| last != '\n');
    if loses_final_break && endings::same_lines(old, &file.change.new_text()) {
        return Err(cannot("remove the final line break"));
    }
    let mut note = loses_final_break.then(|| format!("Neovim keeps the final line break of {name}."));
    if !edits.inserted().contains('\r') {
        return Ok((file, note));
    }
    let (buffer, tight) = (buffer_of(profile, &file), diff::tightened(old, edits));
    if tight.iter().all(|edit| survives(&buffer, edit.text)) {
        drop(buffer);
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
fn joined(profile: &Profile, buffer: &Buffer, old: &str, edits: &Edits) -> Edits {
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
            gap.filter(|gap| !profile.dialect.holds_lines || survives(buffer, &old[gap.clone()]))
        {
            joined.push_joined(gap.clone(), &old[gap]);
        }
        joined.push_joined(edit.range, edit.text);
    }
    joined
}

fn text_edit(profile: &Profile, buffer: &Buffer, old: &str, edit: Edit) -> Value {
    let (mut range, mut text) = (edit.range, Cow::from(edit.text));
    if profile.dialect.holds_lines && range.end == old.len() {
        if range.is_empty() && old.ends_with('\n') {
            // Neovim adds a blank line after text put past its last one, so start at the break before.
            let ending = if buffer.counting.every_cr_is_text { "\n" } else { "\r\n" };
            (range.start, text) = (range.start - ending.len(), format!("{ending}{text}").into());
        } else if text.ends_with('\n') || (text.is_empty() && lines::is_start(old, range.start)) {
            // Only from the line after the last does it take a final break for the one that it implies.
            range.end = buffer.rope.len();
        }
    }
    let span = Span {
        start: buffer.counting.position(&buffer.rope, range.start),
        end: buffer.counting.position(&buffer.rope, range.end),
    };
    json!({ "range": span, "newText": text })
}

/// Minimal edits from `old`, which is the text of `buffer`.
pub fn text_edits(profile: &Profile, buffer: &Buffer, old: &str, edits: &Edits) -> Vec<Value> {
    joined(profile, buffer, old, &diff::tightened(old, edits))
        .iter()
        .map(|edit| text_edit(profile, buffer, old, edit))
        .collect()
}

fn file_edits(profile: &Profile, file: &Placed, sending: Sending) -> Vec<(Value, String)> {
    let (change, buffer) = (&file.change, buffer_of(profile, file));
    if change.is_new() {
        // An empty new buffer has one line in Neovim and Helix; any other range leaves a blank one.
        let first_line = Span { start: Position::default(), end: Position { line: 1, character: 0 } };
        let edit = json!({ "range": first_line, "newText": change.edits.inserted() });
        return (!change.edits.is_empty())
            .then(|| (edit, format!("Create {}", change.name)))
            .into_iter()
            .collect();
    }
    if sending == Sending::Approved {
        return text_edits(profile, &buffer, &change.old, &change.edits)
            .into_iter()
            .map(|edit| (edit, String::new()))
            .collect();
    }
    let diff = change.diff();
    let hunk_edit = |hunk: &Hunk| {
        let (range, text) = (diff.changed_range(hunk), diff.changed_text(&change.old, hunk));
        let line = diff.changed_line(&change.old, hunk);
        (
            text_edit(profile, &buffer, &change.old, Edit { range, text: &text }),
            format!("{}:{line} (+{} -{})", change.name, hunk.added, hunk.removed),
        )
    };
    diff.hunks.iter().map(hunk_edit).collect()
}

/// One document's part of a `WorkspaceEdit`.
pub fn document_change(uri: &str, version: Option<i32>, edits: Vec<Value>) -> Value {
    json!({ "textDocument": { "uri": uri, "version": version }, "edits": edits })
}

pub fn from_changes(profile: &Profile, mut changes: Vec<Value>) -> Value {
    if profile.takes_versions {
        return json!({ "documentChanges": changes });
    }
    let by_uri = changes.iter_mut().filter_map(|change| {
        Some((change["textDocument"]["uri"].as_str()?.to_string(), change["edits"].take()))
    });
    json!({ "changes": by_uri.collect::<Map<_, _>>() })
}

/// Under `ForPreview`, each edit carries a label and `description`, and needs confirmation.
pub fn build(profile: &Profile, files: &[Placed], sending: Sending, description: &str) -> Value {
    let (mut changes, mut annotations) = (Vec::new(), Map::new());
    let mut annotated = |mut value: Value, label: String| {
        if sending == Sending::ForPreview {
            let id = annotations.len().to_string();
            value["annotationId"] = id.as_str().into();
            annotations.insert(id, json!({ "label": label, "needsConfirmation": true, "description": shortened(description, 300) }));
        }
        value
    };
    for file in files {
        let uri = uri_of(file);
        let version = match &file.place.buffer {
            Some(buffer) => Some(buffer.version),
            None if file.change.is_new() => {
                changes.push(annotated(
                    json!({ "kind": "create", "uri": uri }),
                    format!("Create {}", file.change.name),
                ));
                None
            }
            None => profile.version_of_closed,
        };
        let edits: Vec<Value> = file_edits(profile, file, sending)
            .into_iter()
            .map(|(edit, label)| annotated(edit, label))
            .collect();
        if !edits.is_empty() {
            changes.push(document_change(&uri, version, edits));
        }
    }
    let mut edit = from_changes(profile, changes);
    if !annotations.is_empty() {
        edit["changeAnnotations"] = annotations.into();
    }
    edit
}
