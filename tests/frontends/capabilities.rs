//! Clients that declare less, more or other things than the four editors do.

use serde_json::{Value, json};

use crate::support::document::Persona;
use crate::support::editor::{Editor, uri};
use crate::support::*;

fn unknown_client(project: &Project, review: &str, capabilities: Value) -> Editor {
    Editor::start_with(project, Persona::VsCode, |params| {
        params["clientInfo"] = json!({ "name": "another editor" });
        params["initializationOptions"] = json!({ "review": review });
        params["capabilities"] = capabilities;
        params["trace"] = "compact".into();
    })
}

/// The edit that a client with `capabilities` is sent for an open file `a`.
fn edit_for(project: &Project, capabilities: Value) -> Value {
    let mut editor = unknown_client(project, "none", capabilities);
    editor.holds_edits = true;
    editor.open("a");
    editor.begin_tool(&search("a", "x", "y"));
    editor.question("workspace/applyEdit")["params"]["edit"].take()
}

#[test]
fn a_client_that_does_not_declare_document_changes_gets_plain_changes() {
    let project = Project::new(&[("a", "x\n")]);
    let range = json!({ "start": { "line": 0, "character": 0 }, "end": { "line": 0, "character": 1 } });
    assert_eq!(
        edit_for(&project, json!({ "workspace": { "applyEdit": true } })),
        json!({ "changes": { uri(&project.path("a")): [{ "range": range, "newText": "y" }] } })
    );
}

#[test]
fn a_client_that_does_not_declare_show_document_is_told_which_file_to_open() {
    let project = Project::new(&[("a", "x\n")]);
    let mut editor = unknown_client(&project, "auto", json!({ "workspace": { "applyEdit": true } }));
    editor.begin_tool(&search("a", "x", "y"));
    let message = editor.told("To review, open ");
    assert_says(project.read(message.strip_prefix("To review, open ").unwrap()), "-x\n+y\n");
    assert_eq!(editor.shown, []);
}

#[test]
fn a_zed_that_declares_show_document_is_asked_to_show_the_proposal() {
    let project = Project::new(&[("a", "x\n")]);
    let mut editor = Editor::start_with(&project, Persona::Zed, |params| {
        params["capabilities"]["window"]["showDocument"] = json!({ "support": true });
    });
    let command = editor.begin_tool(&search("a", "x", "y"));
    let proposal = editor.next_shown();
    assert_says(editor.text(proposal), "-x\n+y\n");
    let prompt = editor.question("window/showMessageRequest");
    editor.answer(&prompt, json!({ "title": "Accept" }));
    assert_ends(&editor.outcome(command), "applied");
    assert_eq!(project.read("a"), "y\n");
}

#[test]
fn a_capability_that_cannot_be_read_costs_no_other() {
    let project = Project::new(&[("a", "x\n")]);
    let capabilities = json!({
        "workspace": {
            "applyEdit": true,
            "symbol": { "symbolKind": { "valueSet": "all" } },
            "workspaceEdit": { "failureHandling": 7, "documentChanges": true, "resourceOperations": [1, "create"] },
        },
        "textDocument": { "semanticTokens": {}, "hover": { "contentFormat": ["html"] }, "completion": true },
        "window": "yes",
    });
    assert_eq!(edit_for(&project, capabilities)["documentChanges"][0]["edits"][0]["newText"], "y");
    for nothing in [Value::Null, json!([]), json!("none")] {
        assert_eq!(unknown_client(&project, "auto", nothing).encoding, "utf-16");
    }
}

#[test]
fn an_unknown_dollar_request_is_answered_and_such_a_notification_is_not() {
    let project = Project::new(&[]);
    let mut editor = Editor::start(&project, Persona::Helix, "auto");
    editor.notify("$/unknown", json!({}));
    assert_eq!(editor.request("$/unknown", json!({}))["error"]["code"], -32601);
    assert_eq!(editor.try_response(0), None);
}
