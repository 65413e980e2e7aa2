//! Helix's accept and reject keys: a verdict, then `redline decided` while the editor is frozen.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::document::Persona;
use crate::support::editor::Editor;
use crate::support::*;

const NO_BUFFER: &str = "redline: nothing was decided";

fn helix() -> (Project, Editor) {
    let project = Project::new(&[("a", "one\n"), ("b", "one\n")]);
    let mut editor = Editor::start(&project, Persona::Helix, "auto");
    editor.open("a");
    editor.open("b");
    (project, editor)
}

fn propose(editor: &mut Editor, name: &str) -> PathBuf {
    editor.begin_tool(&search(name, "one", "two"));
    editor.next_shown()
}

/// The buffer to close, and the command's outcome.
fn press(project: &Project, editor: &mut Editor, command: &str) -> (PathBuf, Value) {
    let id = editor.begin_command(command, json!([{ "close": true }]));
    let buffer = project.run(&["decided"], "").succeeds().trim_end().into();
    (buffer, editor.outcome(id))
}

#[test]
fn a_verdict_names_its_buffer_once() {
    let (project, mut editor) = helix();
    for (command, end, text) in
        [("redline.reject", "rejected", "one\n"), ("redline.accept", "applied", "two\n")]
    {
        let diff_file = propose(&mut editor, "a");
        let (buffer, outcome) = press(&project, &mut editor, command);
        assert_eq!((buffer, ending(&outcome), editor.text("a").as_str()), (diff_file, end, text));
        assert_eq!(editor.next_shown(), project.path("a"));
    }
    assert_eq!(project.run(&["decided"], "").succeeds().trim_end(), NO_BUFFER);
}

#[test]
fn a_diff_that_cannot_be_read_is_not_closed() {
    let (project, mut editor) = helix();
    let diff_file = propose(&mut editor, "a");
    editor.type_over(&diff_file, "+two", "two");
    let (buffer, outcome) = press(&project, &mut editor, "redline.accept");
    assert_eq!((buffer, ending(&outcome)), (NO_BUFFER.into(), "invalid_parameter"));
    editor.told("Line 8 of the proposal");
}

#[test]
fn a_key_decides_only_the_one_open_proposal() {
    let (project, mut editor) = helix();
    let (first, last) = (propose(&mut editor, "a"), propose(&mut editor, "b"));
    assert_eq!(press(&project, &mut editor, "redline.accept").0, PathBuf::from(NO_BUFFER));
    editor.told("Several proposals are open");

    editor.close(last);
    assert_eq!(press(&project, &mut editor, "redline.accept").0, first);
    assert_eq!(press(&project, &mut editor, "redline.accept"), (NO_BUFFER.into(), Value::Null));
    assert_eq!([editor.text("a"), editor.text("b")], ["two\n", "one\n"]);
}

#[test]
fn zeds_key_keeps_the_text_of_a_proposal_whose_server_has_ended() {
    let project = Project::new(&[(".redline/bcdfgh-1.files.diff", "+mine\n")]);
    let mut key = project.command(&["zed-key", "keep"]);
    key.env("ZED_FILE", project.path(".redline/bcdfgh-1.files.diff")).env("ZED_ROW", "1");
    assert_says(finish(start(&mut key, "")).err, "kept-bcdfgh-1.diff");
    assert_eq!(
        [project.read(".redline/kept-bcdfgh-1.diff"), project.read(".redline/.gitignore")],
        ["+mine\n", "*\n"]
    );
}
