//! Changes of line endings and of the BOM, which `raw` makes.

use serde_json::{Value, json};

use crate::support::agent::Agent;
use crate::support::document::{PERSONAS, Persona};
use crate::support::editor::Editor;
use crate::support::*;

/// The old bytes, the new, and what the note says.
const CONVERSIONS: [(&str, &str, &str); 6] = [
    ("one\r\ntwo\r\n", "one\ntwo\n", "from CRLF to LF"),
    ("one\ntwo\n", "one\r\ntwo\r\n", "from LF to CRLF"),
    ("\u{feff}one\ntwo\n", "one\ntwo\n", "BOM is removed"),
    ("one\ntwo\n", "\u{feff}one\ntwo\n", "BOM is added"),
    ("\u{feff}one\r\ntwo\r\n", "\u{feff}one\ntwo\n", "from CRLF to LF"),
    ("\u{feff}one\r\ntwo\r\n", "one\n2\n", "BOM is removed"),
];

fn raw(call: Value) -> Value {
    with(call, json!({ "raw": true }))
}

#[test]
fn both_tools_convert_and_undo_and_redo_restore_the_bytes() {
    for (old, new, note) in CONVERSIONS {
        let project = Project::new(&[("a", old)]);
        for call in [raw(write_to_file("a", new)), raw(project.replace("a", old, new))] {
            let outcome = project.call(&["--yes"], &call);
            assert_says(outcome["llmContent"].clone(), note);
            assert_says(outcome["returnDisplay"].clone(), "@@");
            assert_eq!(project.read("a"), new);
            for (command, bytes) in [("undo", old), ("redo", new), ("undo", old)] {
                project.run(&[command, "--yes"], "").succeeds();
                assert_eq!(project.read("a"), bytes, "{command}");
            }
        }
    }
}

#[test]
fn an_agent_may_write_again_after_a_conversion() {
    for (old, new, _) in CONVERSIONS {
        let project = Project::new(&[("a", old)]);
        let mut agent = Agent::start(&project, &["--yes"]);
        agent.read(json!({ "path": "a" }));
        for content in [new, old, "three\n"] {
            assert_ends(&agent.tool(&raw(write_to_file("a", content))), "applied");
            assert_eq!(project.read("a"), content);
        }
    }
}

#[test]
fn a_new_file_with_a_bom_can_be_undone() {
    let project = Project::new(&[]);
    assert_ends(&project.call(&["--yes"], &write_to_file("a", "\u{feff}one\n")), "applied");
    project.run(&["undo", "--yes"], "").succeeds();
    assert!(!project.path("a").exists());
    project.run(&["redo", "--yes"], "").succeeds();
    assert_eq!(project.read("a"), "\u{feff}one\n");
}

#[test]
fn utf16_keeps_its_bom() {
    let project = Project::new(&[]);
    project.write("a", b"\xff\xfea\0\r\0\n\0");
    assert_ends(&project.call(&["--yes"], &raw(write_to_file("a", "a\n"))), "applied");
    assert_eq!(std::fs::read(project.path("a")).unwrap(), b"\xff\xfea\0\n\0");
    assert_says(project.call(&["--yes"], &raw(write_to_file("a", "a\n")))["llmContent"].clone(), "UTF-16");
}

#[test]
fn an_open_file_is_converted_on_disk_and_never_under_unsaved_text() {
    for (persona, (old, new, _)) in
        PERSONAS.into_iter().flat_map(|persona| CONVERSIONS.map(|case| (persona, case)))
    {
        let project = Project::new(&[("a", old), ("b", old)]);
        let mut editor = Editor::start(&project, persona, "none");
        editor.open("a");
        if old.replace(['\r', '\u{feff}'], "") == new {
            assert_says(editor.tool(&write_to_file("a", new))["llmContent"].clone(), "Set `raw`");
        }
        let outcome = editor.tool(&raw(write_to_file("a", new)));
        assert_says(outcome["llmContent"].clone(), "must reload");
        assert_eq!((ending(&outcome), project.read("a").as_str()), ("applied", new), "{outcome:#}");
        editor.close("a");
        editor.open("a");
        editor.command("redline.undo", json!([]));
        assert_eq!(project.read("a"), old);

        editor.open("b");
        editor.type_over("b", "two", "mine");
        let outcome = editor.tool(&raw(write_to_file("b", new)));
        assert_ends(&outcome, "conflict");
        assert!(project.read("b") == old && editor.applied.is_empty(), "{outcome:#}");
    }
}

#[test]
fn a_review_states_the_conversion_and_takes_it_whole() {
    // VS Code would get its own preview, which applies to the buffer.
    for persona in [Persona::Helix, Persona::VsCode] {
        for (old, new, note) in CONVERSIONS {
            let project = Project::new(&[("a", old)]);
            let mut editor = Editor::start(&project, persona, "auto");
            editor.open("a");
            let command = editor.begin_tool(&raw(write_to_file("a", new)));
            let diff_file = editor.next_shown();
            assert_says(editor.text(&diff_file), note);
            editor.choose(&diff_file, "#", "Accept");
            assert_ends(&editor.outcome(command), "applied");
            assert_eq!(project.read("a"), new);
        }
    }
}

#[test]
fn a_plugin_that_shows_no_difference_gets_the_note_and_typing_stops_the_conversion() {
    for (old, new, note) in CONVERSIONS {
        for types in [false, true] {
            let project = Project::new(&[("a", old)]);
            let mut editor = Editor::start_with(&project, Persona::Neovim, |params| {
                params["capabilities"]["experimental"] = json!({ "redlineReview": true })
            });
            editor.open("a");
            let command = editor.begin_tool(&raw(write_to_file("a", new)));
            let offer = editor.question("redline/review");
            assert_says(offer["params"].to_string(), note);
            if types {
                editor.type_over("a", "one", "mine");
            }
            let texts = [&offer["params"]["files"][0]["newText"]];
            editor.answer(&offer, json!({ "verdict": "accept", "texts": texts }));
            assert_ends(&editor.outcome(command), if types { "conflict" } else { "applied" });
            assert_eq!(project.read("a"), if types { old } else { new });
        }
    }
}

#[test]
fn a_conversion_is_not_half_made_on_a_file_that_changed_during_the_review() {
    let project = Project::new(&[("a", "one\r\ntwo\r\n")]);
    let mut editor = Editor::start(&project, Persona::Helix, "auto");
    let command = editor.begin_tool(&raw(write_to_file("a", "1\ntwo\n")));
    let diff_file = editor.next_shown();
    project.write("a", "one\r\ntwo\r\nthree\r\n");
    editor.choose(&diff_file, "#", "Accept");
    assert_ends(&editor.outcome(command), "conflict");
    assert_eq!(project.read("a"), "one\r\ntwo\r\nthree\r\n");
}
