//! The language server's documents, and edits to them with no review.

use serde_json::{Value, json};

use crate::support::document::{PERSONAS, Persona};
use crate::support::editor::{Editor, uri};
use crate::support::*;

fn editing(persona: Persona, text: &str) -> (Project, Editor) {
    let project = Project::new(&[("a", text)]);
    let mut editor = Editor::start(&project, persona, "none");
    editor.open("a");
    (project, editor)
}

#[test]
fn unsaved_text_is_edited_in_every_position_encoding() {
    for encoding in ["utf-8", "utf-16", "utf-32"] {
        let project = Project::new(&[("a", "🙂é one\r𝒳 two\n")]);
        let mut editor = Editor::start_with(&project, Persona::Helix, |params| {
            params["initializationOptions"] = json!({ "review": "none" });
            params["capabilities"]["general"]["positionEncodings"] = json!([encoding]);
        });
        assert_eq!(editor.encoding, encoding);
        editor.open("a");
        editor.type_over("a", "two", "中 typed");
        let outcome = editor.tool(&search("a", "typed", "types"));
        assert_eq!((ending(&outcome), &outcome["saved"]), ("applied", &json!(false)));
        assert_eq!(outcome["edit"]["documentChanges"][0]["textDocument"]["version"], 2);
        assert_eq!(outcome["edit"]["documentChanges"][0]["edits"][0]["newText"], "s");
        assert_eq!(editor.text("a"), "🙂é one\r𝒳 中 types\n");
        assert_eq!(project.read("a"), "🙂é one\r𝒳 two\n");
    }
}

#[test]
fn a_lone_cr_ends_a_line_where_the_protocol_holds() {
    let (_project, mut editor) = editing(Persona::VsCode, "a\rb\x0cc\u{2028}d\n");
    let outcome = editor.tool(&search("a", "d", "D"));
    assert_eq!(
        outcome["edit"]["documentChanges"][0]["edits"][0]["range"]["start"],
        json!({ "line": 1, "character": 4 })
    );
}

#[test]
fn neovim_is_not_sent_what_it_would_garble() {
    let (project, mut editor) = editing(Persona::Neovim, "a\r\nb\r\nc\n");
    assert_ends(&editor.tool(&search("a", "c", "x\ry")), "not_applied");
    assert_ends(&editor.tool(&project.replace("a", "c\n", "c")), "not_applied");
    assert_ends(&editor.tool(&search("a", "a\nb", "A\nB")), "applied");
    assert_says(editor.tool(&search("a", "A", "A\nnew"))["notes"].clone(), "LF");
    assert_eq!(editor.text("a"), "A\nnew\r\nB\r\nc\n");
}

#[test]
fn many_replacements_are_few_edits() {
    let text: String = (0..100_000).map(|line| format!("{}old\n", " ".repeat(line * line % 7))).collect();
    let (_project, mut editor) = editing(Persona::Neovim, &text);
    let outcome = editor.tool(&search("a", "old", "new"));
    assert_eq!(outcome["replacements"], 100_000);
    assert!(outcome["edit"]["documentChanges"][0]["edits"].as_array().unwrap().len() <= 100);
    assert!(editor.text("a") == text.replace("old", "new"));
}

#[test]
fn typing_that_has_not_arrived_is_never_overwritten() {
    for persona in [Persona::Neovim, Persona::Helix, Persona::VsCode] {
        let (_project, mut editor) = editing(persona, "one\ntwo\n");
        editor.type_unsent("a", "one", "zero\none");
        assert_ends(&editor.tool(&search("a", "two", "2")), "applied");
        assert_eq!(editor.text("a"), "zero\none\n2\n");
        editor.type_unsent("a", "one", "one more");
        assert_ends(&editor.tool(&search("a", "one", "1")), "conflict");
        assert_eq!(editor.text("a"), "zero\none more\n2\n");
    }
}

#[test]
fn an_unreviewed_edit_that_the_editor_skips_must_match_again() {
    let (_project, mut editor) = editing(Persona::VsCode, "def f():\n    a = 1\n    b = 2\n");
    editor.type_unsent("a", "f()", "g()");
    assert_ends(
        &editor.tool(&search("a", "f():\n    a = 1\n    b = 2", "f():\n    a = 1\n    b = 3")),
        "no_match",
    );
    assert_eq!(editor.text("a"), "def g():\n    a = 1\n    b = 2\n");
}

#[test]
fn a_miss_waits_for_neovims_late_typing() {
    let (_project, mut editor) = editing(Persona::Neovim, "one\n");
    let id = editor.begin_tool(&search("a", "typed", "2"));
    editor.sync();
    editor.type_over("a", "one", "typed");
    assert_ends(&editor.outcome(id), "applied");
}

#[test]
fn the_editors_word_is_not_taken() {
    let (_project, mut editor) = editing(Persona::Zed, "one\n");
    editor.holds_edits = true;
    let id = editor.begin_tool(&search("a", "one", "1"));
    let request = editor.question("workspace/applyEdit");
    editor.answer(&request, json!({ "applied": true }));
    assert_ends(&editor.outcome(id), "not_applied");
    editor.told("not_applied");

    let id = editor.begin_tool(&search("a", "one", "1"));
    let request = editor.question("workspace/applyEdit");
    editor.refuse(&request);
    assert_ends(&editor.outcome(id), "not_applied");
}

#[test]
fn a_file_that_the_editor_holds_unannounced_is_not_edited_blind_twice() {
    let project = Project::new(&[("a", "one two\n")]);
    let mut editor = Editor::start(&project, Persona::Helix, "none");
    editor.announces_closed = false;
    assert_says(editor.tool(&search("a", "one", "1"))["notes"].clone(), "never showed");
    assert_ends(&editor.tool(&search("a", "two", "2")), "conflict");
    project.write("a", "1 two\n");
    assert_ends(&editor.tool(&search("a", "two", "2")), "applied");
}

#[test]
fn a_client_that_takes_no_edits_gets_a_proposal() {
    let project = Project::new(&[("a", "one\n")]);
    let mut editor =
        Editor::start_with(&project, Persona::Helix, |params| params["capabilities"] = json!({}));
    let outcome = editor.tool(&search("a", "one", "1"));
    assert_ends(&outcome, "proposed");
    assert_eq!(outcome["edit"]["changes"][uri(&project.path("a"))][0]["newText"], "1");
    assert_eq!((project.read("a").as_str(), editor.applied.len()), ("one\n", 0));
}

#[test]
fn failures_are_counted_and_shown_where_the_editor_hides_them() {
    for persona in PERSONAS {
        let (_project, mut editor) = editing(persona, "one\n");
        let counts: Vec<Value> = ["x", "x", "x", "one", "x"]
            .map(|old| editor.tool(&search("a", old, "1"))["consecutiveMistakes"].take())
            .into();
        assert_eq!(counts, [1, 2, 3, 0, 1]);
        let shown = editor.messages.iter().filter(|message| message.contains("no_match")).count();
        assert_eq!(shown, if matches!(persona, Persona::Helix | Persona::Zed) { 4 } else { 0 });
        assert_ends(&editor.command("redline.replace", json!([])), "missing_parameter");
        assert_ends(&editor.command("redline.replace", json!(["a"])), "invalid_parameter");
    }
}

#[test]
fn workspace_folders_come_and_go() {
    let project = Project::new(&[("both", "x\n"), ("../other/both", "x\n"), ("../other/sub/only", "x\n")]);
    let other = json!([{ "uri": uri(&project.root.with_file_name("other")), "name": "other" }]);
    let mut editor = Editor::start(&project, Persona::VsCode, "none");
    let dry = |path: &str| with(write_to_file(path, "y\n"), json!({ "dry_run": true }));
    let absolute = dry(project.root.with_file_name("other").join("both").to_str().unwrap());
    assert_ends(&editor.tool(&absolute), "outside_workspace");
    editor
        .notify("workspace/didChangeWorkspaceFolders", json!({ "event": { "added": other, "removed": [] } }));
    for (call, expected) in [
        (absolute.clone(), "proposed"),
        (dry("sub/only"), "proposed"),
        (dry("sub/new"), "proposed"),
        (dry("both"), "invalid_parameter"),
        (dry("new"), "invalid_parameter"),
    ] {
        assert_ends(&editor.tool(&call), expected);
    }
    editor
        .notify("workspace/didChangeWorkspaceFolders", json!({ "event": { "added": [], "removed": other } }));
    assert_ends(&editor.tool(&absolute), "outside_workspace");
}

#[test]
fn a_uri_goes_back_as_it_came() {
    let project = Project::new(&[("[id] 页+@.tsx", "disk\n")]);
    let mut editor = Editor::start(&project, Persona::Zed, "none");
    for name in ["[id] 页+@.tsx", "%5Bid%5D%20%E9%A1%B5%2B%40.tsx"] {
        let document =
            json!({ "uri": format!("{}/{name}", uri(&project.root)), "version": 7, "text": "buffer\n" });
        editor.notify("textDocument/didOpen", json!({ "textDocument": document }));
        let outcome = editor.tool(&with(search("[id] 页+@.tsx", "buffer", "b"), json!({ "dry_run": true })));
        assert_eq!(
            outcome["edit"]["documentChanges"][0]["textDocument"],
            json!({ "uri": document["uri"], "version": 7 })
        );
        editor.notify("textDocument/didClose", json!({ "textDocument": document }));
    }
}

#[test]
fn a_legacy_file_takes_only_text_that_its_encoding_holds() {
    let project = Project::new(&[]);
    project.write("a", b"caf\xe9 one\n");
    project.write("gbk", b"\xce\xc2\xb6\xc8 one\n");
    let mut editor = Editor::start(&project, Persona::Neovim, "none");
    editor.open("a");
    editor.open("gbk");
    let named = |call, encoding| with(call, json!({ "encoding": encoding }));
    assert_ends(&editor.tool(&search("a", "one", "ü")), "not_a_text_file");
    assert_ends(&editor.tool(&named(search("a", "one", "中"), "latin1")), "not_a_text_file");
    assert_ends(&editor.tool(&named(search("gbk", "one", "中"), "gbk")), "not_a_text_file");
    assert_ends(&editor.tool(&write_to_file("a", "café two\n")), "applied");
    assert_ends(&editor.tool(&named(search("a", "two", "ü"), "latin1")), "applied");
    assert_eq!(editor.text("a"), "café ü\n");
}

#[test]
fn a_buffer_in_doubt_is_refused_until_it_is_known_again() {
    let change = |project: &Project, version: i32, rest: &str| {
        format!(
            r#"{{"jsonrpc":"2.0","method":"textDocument/didChange","params":{{"textDocument":{{"uri":"{}","version":{version}}},"contentChanges":[{rest}]}}}}"#,
            uri(&project.path("a"))
        )
    };
    let at = |line, column| {
        format!(
            r#"{{"range":{{"start":{{"line":{line},"character":{column}}},"end":{{"line":{line},"character":{column}}}}},"text":"x"}}"#
        )
    };
    for (index, (version, rest)) in [
        (0, at(9, 0)),
        (0, at(0, 1)),
        (-1, at(0, 0)),
        (0, r#"{"text":"\ud800"}"#.into()),
        (0, r#"{"text":7}"#.into()),
        (0, "{".into()),
    ]
    .into_iter()
    .enumerate()
    {
        let (project, mut editor) = editing(Persona::Helix, "é one\n");
        editor.send_body(change(&project, version, &rest).as_bytes());
        assert_ends(&editor.tool(&search("a", "one", "1")), "conflict");
        match index % 3 {
            0 => editor.save("a"),
            1 => editor.retype("a", "é one\n"),
            _ => {
                editor.close("a");
                editor.open("a");
            }
        }
        assert_ends(&editor.tool(&search("a", "one", "1")), "applied");
        assert_eq!(editor.text("a"), "é 1\n");
    }
}

#[test]
fn a_bad_message_gets_an_error_and_the_server_goes_on() {
    let (_project, mut editor) = editing(Persona::Helix, "one\n");
    for body in [&b"{oops"[..], b"\xff\xfe", b"", b"[]", b"7", b"{\"jsonrpc\":\"2.0\"}"] {
        editor.send_body(body);
        assert!(editor.response(0)["error"]["code"].is_i64());
    }
    for bytes in [
        &b"Content-Length: many\r\n\r\n"[..],
        b"hello\r\n\r\n",
        b"Content-Length: 2\r\n\r\n{\"cut\": \"short\"}",
    ] {
        editor.send_bytes(bytes);
        assert_eq!(editor.response(0)["error"]["code"], -32700);
    }
    editor.send_body(br#"{"jsonrpc":"2.0","id":900,"method":"workspace/executeCommand","params":"\ud800"}"#);
    assert_eq!(editor.response(900)["error"]["code"], -32700);
    assert_eq!(
        editor.request("workspace/executeCommand", json!({ "command": "undo" }))["error"]["code"],
        -32602
    );
    #[cfg(debug_assertions)]
    assert_eq!(editor.request("redline/panic", json!({}))["error"]["code"], -32603);
    assert_ends(&editor.tool(&search("a", "one", "1")), "applied");
    assert_eq!(editor.quit(), Some(0));
}

#[test]
fn an_exit_without_shutdown_is_a_failure() {
    let (_project, mut editor) = editing(Persona::Helix, "");
    editor.notify("exit", Value::Null);
    assert_eq!(editor.child.wait().unwrap().code(), Some(1));
}

#[test]
fn text_typed_into_an_empty_neovim_buffer_ends_in_a_break() {
    let (project, mut editor) = editing(Persona::Neovim, "");
    editor.type_over("a", "", "hello");
    assert_ends(
        &editor.tool(&with(project.replace("a", "hello\n", ""), json!({ "dry_run": true }))),
        "proposed",
    );
}

#[test]
fn a_whole_text_after_an_empty_one_says_how_it_ends() {
    let (project, mut editor) = editing(Persona::Neovim, "");
    editor.retype("a", "hello");
    assert_ends(
        &editor.tool(&with(project.replace("a", "hello\n", ""), json!({ "dry_run": true }))),
        "no_match",
    );
}
