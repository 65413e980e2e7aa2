//! What a plugin is asked to save, and what the person and the caller hear of it.

use serde_json::{Value, json};

use crate::support::agent::Agent;
use crate::support::document::Persona;
use crate::support::editor::Editor;
use crate::support::*;

const TEXT: &str = "one\ntwo\nthree\nfour\n";

fn with_plugin(writes: bool, flags: &[&str]) -> (Project, Editor, Agent) {
    let project = Project::new(&[("a", TEXT)]);
    let mut editor = Editor::start_with(&project, Persona::Neovim, |params| {
        params["capabilities"]["experimental"] = json!({ "redlineReview": true, "redlineWrite": writes })
    });
    editor.open("a");
    editor.sync();
    let agent = Agent::start(&project, flags);
    (project, editor, agent)
}

fn accept(editor: &mut Editor) {
    editor.told("To review");
    editor.command("redline.review", json!([]));
    let offer = editor.question("redline/review");
    editor.answer(&offer, json!({ "verdict": "accept" }));
}

fn write(project: &Project, editor: &mut Editor) {
    let request = editor.question("redline/write");
    assert_eq!(request["params"]["disk"]["size"], project.read("a").len());
    project.write("a", request["params"]["text"].as_str().unwrap());
    editor.answer(&request, json!([]));
}

fn await_save_request(editor: &mut Editor) {
    let is_save = |message: &Value| message["method"] == "redline/save";
    editor.until("redline/save", |editor| editor.notifications.iter().any(is_save));
    editor.notifications.clear();
}

#[test]
fn only_the_accepted_hunks_are_written() {
    for (typed, (old, new), saved, says) in [
        (("one\n", "def half(\none\n"), ("four", "4"), "one\ntwo\nthree\n4\n", None),
        (("two", "typed"), ("three", "3"), "one\ntwo\n3\nfour\n", None),
        (("four\n", "four\ndef half(\n"), ("four", "4"), "one\ntwo\nthree\n4\n", None),
        (("two\n", ""), ("one", "1"), "1\ntwo\nthree\nfour\n", None),
        // The hunk cannot be saved without the line that it changes.
        (("two", "typed"), ("typed", "mended"), "one\nmended\nthree\nfour\n", Some("-two\n+typed")),
        (("two\nthree", "two a\nthree b"), ("two a", "2"), "one\n2\nthree\nfour\n", Some("-two\n+two a")),
        // Nor without the line that closes its bracket.
        (("two\nthree", "two(a\nthree)"), ("(a", "(b"), "one\ntwo(b\nthree)\nfour\n", Some("+three)")),
    ] {
        let (project, mut editor, mut agent) = with_plugin(true, &[]);
        editor.type_over("a", typed.0, typed.1);
        editor.sync();
        let expected = editor.text("a").replace(old, new);
        let call = agent.begin_tool(&search("a", old, new));
        accept(&mut editor);
        write(&project, &mut editor);
        let outcome = agent.outcome_beside(&mut editor, call);
        assert_eq!(
            (project.read("a").as_str(), editor.text("a"), &outcome["saved"]),
            (saved, expected.clone(), &json!(true))
        );
        assert_eq!(outcome["notes"].as_array().map_or(0, Vec::len), says.iter().count(), "{outcome:#}");
        says.into_iter().for_each(|diff| assert_says(outcome["llmContent"].clone(), diff));
        assert_eq!(agent.read(json!({ "path": "a" }))["content"][0]["text"], expected);
    }
}

#[test]
fn both_hear_what_else_a_whole_save_took_along() {
    let (_project, mut editor, mut agent) = with_plugin(false, &[]);
    editor.type_over("a", "one", "def half(");
    editor.sync();
    let call = agent.begin_tool(&search("a", "two", "2"));
    accept(&mut editor);
    await_save_request(&mut editor);
    editor.type_over("a", "four", "formatted");
    editor.save("a");
    let outcome = agent.outcome_beside(&mut editor, call);
    for part in ["unsaved text in a was saved", "+def half(", "-four\n+formatted"] {
        assert_says(outcome["llmContent"].clone(), part);
    }
    editor.told("Your unsaved text in a was saved too");
}

#[test]
fn unsaved_text_is_no_further_change_to_an_edit_that_the_disk_had_already() {
    for persona in [Persona::Helix, Persona::Zed, Persona::Neovim] {
        let project = Project::new(&[("a", TEXT)]);
        let mut editor = Editor::start(&project, persona, "auto");
        editor.open("a");
        editor.retype("a", "typed\ntwo\nthree\n4\n");
        editor.sync();
        let mut agent = Agent::start(&project, &["--yes", "--wait", "0"]);
        let outcome = agent.tool_beside(&mut editor, &search("a", "4", "four"));
        assert_eq!([project.read("a"), editor.text("a")], [TEXT, "typed\ntwo\nthree\nfour\n"]);
        assert_eq!((&outcome["saved"], &outcome["notes"]), (&json!(true), &Value::Null));
    }
}

#[test]
fn every_unreviewed_edit_to_a_clean_buffer_is_saved() {
    let (project, mut editor, mut agent) = with_plugin(false, &["--yes"]);
    let calls = [("one", "1"), ("four", "4")].map(|(old, new)| agent.begin_tool(&search("a", old, new)));
    // The first save is slow, and so the second edit finds the first one unsaved.
    await_save_request(&mut editor);
    await_save_request(&mut editor);
    editor.save("a");
    calls.into_iter().for_each(|call| assert_ends(&agent.outcome_beside(&mut editor, call), "applied"));
    assert_eq!(project.read("a"), "1\ntwo\nthree\n4\n");
}

#[test]
fn an_unreviewed_edit_never_saves_the_persons_text() {
    for writes in [false, true] {
        let (project, mut editor, mut agent) = with_plugin(writes, &["--yes", "--wait", "0"]);
        editor.type_over("a", "two", "typed");
        editor.sync();
        assert_eq!(agent.tool_beside(&mut editor, &search("a", "typed", "mended"))["saved"], false);
        assert!(editor.notifications.is_empty() && project.read("a") == TEXT);
    }
}

#[test]
fn a_write_that_fails_is_reported() {
    let (_project, mut editor, mut agent) = with_plugin(true, &["--yes", "--wait", "0"]);
    let call = agent.begin_tool(&search("a", "two", "2"));
    let request = editor.question("redline/write");
    editor.answer(&request, json!({ "error": "it is read-only" }));
    let outcome = agent.outcome_beside(&mut editor, call);
    assert_eq!(outcome["saved"], false);
    assert_says(outcome["llmContent"].clone(), "could not save a: it is read-only");
}

#[test]
fn a_hunk_is_written_to_its_own_function_whatever_the_person_has_moved() {
    let functions = |names: &[&str], first: &str| -> String {
        let result = |name: &&str| if *name == "first" { first } else { "True" };
        names
            .iter()
            .map(|name| format!("def {name}(x):\n    check(x)\n    return {}\n\n", result(name)))
            .collect()
    };
    for unsaved in [["second", "first"].as_slice(), &["first", "third", "second"]] {
        let (project, mut editor, mut agent) = with_plugin(true, &["--yes"]);
        editor.retype("a", &functions(&["first", "second"], "True"));
        editor.save("a");
        editor.retype("a", &functions(unsaved, "True"));
        editor.sync();
        let call = agent.begin_tool(&project.replace(
            "a",
            &functions(&["first"], "True"),
            &functions(&["first"], "x"),
        ));
        write(&project, &mut editor);
        agent.outcome_beside(&mut editor, call);
        assert_eq!(
            [project.read("a"), editor.text("a")],
            [functions(&["first", "second"], "x"), functions(unsaved, "x")]
        );
    }
}

#[test]
fn a_hunk_in_one_new_function_does_not_save_the_new_one_beside_it() {
    let (project, mut editor, mut agent) = with_plugin(true, &["--wait", "0"]);
    editor.type_over("a", "one", "def f():\n    old\n\ndef half(\n    x\none");
    editor.sync();
    let id = agent.tool(&search("a", "old", "new"))["id"].take();
    assert_eq!(editor.command("redline.accept", json!([id]))["saved"], false);
    assert_eq!(project.read("a"), TEXT);
}

#[test]
fn nothing_is_saved_behind_another_editors_unsaved_text() {
    let (project, mut editor, mut agent) = with_plugin(true, &["--yes", "--wait", "0"]);
    let mut other = Editor::start(&project, Persona::Helix, "auto");
    other.open("a");
    for (editor, line) in [(&mut other, "one"), (&mut editor, "two")] {
        editor.type_over("a", line, "typed");
        editor.sync();
    }
    let outcome = agent.tool_beside(&mut editor, &search("a", "four", "4"));
    assert_says(outcome["llmContent"].clone(), "unsaved text in helix too");
    assert_eq!(project.read("a"), TEXT);
}

#[test]
fn an_edit_to_a_moved_line_is_saved_whole_or_not_at_all() {
    for (moved, (old, new), saved) in [
        ("two\nthree\nfour\none\n", ("one\n", ""), Some("two\nthree\nfour\n")),
        ("one\nthree\nfour\n    two\n", ("two", "2"), None),
    ] {
        let (project, mut editor, mut agent) = with_plugin(true, &["--yes", "--wait", "0"]);
        editor.retype("a", moved);
        editor.sync();
        let call = agent.begin_tool(&search("a", old, new));
        saved.into_iter().for_each(|_| write(&project, &mut editor));
        let outcome = agent.outcome_beside(&mut editor, call);
        assert_eq!(
            (project.read("a").as_str(), &outcome["saved"]),
            (saved.unwrap_or(TEXT), &json!(saved.is_some()))
        );
    }
}

#[test]
fn no_edit_follows_a_merge_that_the_editor_has_not_answered() {
    let project = Project::new(&[("a", "one\ntwo\nthree\n")]);
    let mut editor = Editor::start(&project, Persona::Helix, "auto");
    editor.open("a");
    editor.type_over("a", "one", "typed");
    editor.sync();
    project.write("a", "one\ntwo\nthree\nshell\n");
    editor.holds_edits = true;
    assert_ends(&project.call(&["--yes"], &search("a", "two", "agent")), "timeout");
    editor.sync();
    editor.question("workspace/applyEdit");
    assert!(!editor.has_question());
}
