//! Skipping a match, going to its source and listing symbols in a `.diff` review.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::support::document::Persona;
use crate::support::editor::{Editor, path_of, uri};
use crate::support::*;

fn reviewing(project: &Project, persona: Persona) -> (Editor, PathBuf) {
    let mut editor = Editor::start(project, persona, "file");
    editor.open("a");
    editor.command(
        "redline.search_and_replace",
        json!([{ "path": ".", "search": "cat", "replace": "dog" }, "review"]),
    );
    let diff_file = editor.next_shown();
    (editor, diff_file)
}

fn ask(editor: &mut Editor, method: &str, file: &Path, at: &str) -> Value {
    let position = editor.document(file).range_of(at)["start"].clone();
    editor.request(method, json!({ "textDocument": { "uri": uri(file) }, "position": position }))["result"]
        .take()
}

#[test]
fn one_of_several_adjacent_matches_is_skipped() {
    let project = Project::new(&[("a", "cat 1\ncat 2\ncat 3 cat 4 cat 5\n"), ("b", "cat\r\nlast cat")]);
    let (mut editor, diff_file) = reviewing(&project, Persona::Helix);
    for at in ["-cat 2", "dog 4", "cat 5", "+last dog"] {
        editor.choose(&diff_file, at, "Skip this match");
    }
    assert!(editor.actions(&diff_file, " cat 2").iter().all(|action| action["title"] != "Skip this match"));
    assert_says(editor.choose(&diff_file, "#", "Accept all")["llmContent"].take(), "Replaced 3 occurrences");
    assert_eq!(editor.text("a"), "dog 1\ncat 2\ndog 3 cat 4 cat 5\n");
    assert_eq!(project.read("b"), "dog\r\nlast cat");
}

#[test]
fn a_selection_over_two_matches_asks_which_to_skip_and_the_count_follows() {
    let project = Project::new(&[("a", &"cat(cat, cat);\n".repeat(3))]);
    let (mut editor, diff_file) = reviewing(&project, Persona::Helix);
    for title in ["Skip the last selected match", "Skip the first selected match"] {
        let actions = editor.actions_in(&diff_file, editor.document(&diff_file).range_of("dog(d"), json!({}));
        editor.pick(&actions, title);
    }
    editor.type_over(&diff_file, "+dog(dog, dog);", "+cat(cat, cat);");
    assert_says(editor.choose(&diff_file, "#", "Accept all")["llmContent"].take(), "Replaced 4 occurrences");
    assert_eq!(editor.text("a"), "dog(cat, dog);\ncat(dog, dog);\ncat(cat, cat);\n");
    editor.told("Save a (:w).");
}

#[test]
fn a_row_leads_to_its_line_as_that_is_now_and_symbols_list_the_hunks() {
    let project =
        Project::new(&[("a", &format!("cat 1\ncat 2\n{}end cat\n", numbered(20))), ("b", "one\ncat\n")]);
    let (mut editor, diff_file) = reviewing(&project, Persona::VsCode);
    editor.type_over(&diff_file, "-cat 1\n+dog 1\n", "");
    editor.type_over("a", "cat 1", "typed\ncat 1");
    for (at, name, line) in [("+dog 2", "a", 2), ("-end cat", "a", 23), (" one", "b", 0), ("+++ b/b", "b", 1)]
    {
        let place = &ask(&mut editor, "textDocument/definition", &diff_file, at)[0];
        assert_eq!(
            (path_of(&place["uri"]), &place["range"]["start"]["line"]),
            (project.path(name), &json!(line)),
            "{at}"
        );
    }
    let symbols = ask(&mut editor, "textDocument/documentSymbol", &diff_file, "#");
    let names =
        |symbols: &Value| json!(Vec::from_iter(symbols.as_array().unwrap().iter().map(|it| &it["name"])));
    assert_eq!(names(&symbols), json!(["a", "b"]));
    assert_eq!(names(&symbols[0]["children"]), json!(["a:1: dog 1", "a:23: end dog"]));
    for method in ["textDocument/definition", "textDocument/documentSymbol"] {
        assert_eq!(ask(&mut editor, method, &project.path("a"), "cat"), Value::Null);
    }
}
