//! Agents' calls, with an editor and without.

use serde_json::{Value, json};

use crate::support::agent::Agent;
use crate::support::document::Persona;
use crate::support::editor::Editor;
use crate::support::*;

fn beside_helix(flags: &[&str]) -> (Project, Editor, Agent) {
    let project = Project::new(&[("open", "one\ntwo\n"), ("closed", "one\n")]);
    let mut editor = Editor::start(&project, Persona::Helix, "none");
    editor.open("open");
    editor.sync();
    let agent = Agent::start(&project, flags);
    (project, editor, agent)
}

fn accept(editor: &mut Editor) -> Value {
    editor.choose("open", "two", "Review");
    let diff_file = editor.shown.pop().unwrap().0;
    editor.choose(diff_file, "#", "Accept all")
}

#[test]
fn the_tools_are_listed_with_their_schemas() {
    let project = Project::new(&[]);
    let tools = Agent::start(&project, &[]).request("tools/list", json!({}))["tools"].take();
    let names: Vec<&Value> = tools.as_array().unwrap().iter().map(|tool| &tool["name"]).collect();
    assert_eq!(
        names,
        ["replace", "search_and_replace", "write_to_file", "apply_patch", "read_file", "wait_for_review"]
    );
    assert_eq!(
        (&tools[0]["title"], &tools[2]["inputSchema"]["required"]),
        (&json!("Edit"), &json!(["path", "content", "line_count"]))
    );
}

#[test]
fn a_proposal_is_announced_quietly_and_answered_once_saved() {
    let (project, mut editor, mut agent) = beside_helix(&[]);
    editor.type_over("open", "two", "typed");
    editor.sync();
    let call = agent.begin_tool(&search("open", "typed", "agent"));
    editor.told("To review");
    assert_eq!(editor.diagnostics("open")[0]["range"]["start"]["line"], 1);
    assert!(editor.shown.is_empty() && editor.applied.is_empty());
    agent.take(|message| message["method"] == "notifications/progress");

    // Nothing was shown yet, so this only opens the review.
    assert!(editor.command("redline.accept", json!([])).is_null() && editor.applied.is_empty());
    let diff_file = editor.next_shown();
    editor.type_over(&diff_file, "+agent", "+mine");
    editor.command("redline.accept", json!([]));
    editor.told(":w");
    assert!(editor.diagnostics("open").is_empty());
    agent
        .take(|message| message["params"]["message"].as_str().is_some_and(|status| status.contains("saved")));
    editor.save("open");
    let outcome = agent.outcome(call);
    assert_eq!((ending(&outcome), &outcome["saved"]), ("applied", &json!(true)));
    assert_says(outcome["userEdits"].clone(), "-agent\n+mine\n");
    assert_eq!(project.read("open"), "one\nmine\n");
}

#[test]
fn a_repeat_joins_or_collects_and_never_applies_twice() {
    let (project, mut editor, mut agent) = beside_helix(&["--wait", "0"]);
    let pending = agent.tool(&growing("closed"));
    assert_ends(&pending, "pending");
    assert_eq!(agent.tool(&with(growing("closed"), json!({ "instruction": "again" })))["id"], pending["id"]);
    assert_eq!(project.call(&["--wait", "0"], &growing("closed"))["id"], pending["id"]);
    assert_ends(&agent.tool(&wait_for(&pending["id"])), "pending");
    accept(&mut editor);
    assert_eq!(agent.tool(&growing("closed"))["saved"], true);
    assert_ends(&agent.tool(&wait_for(&pending["id"])), "applied");
    assert_eq!(project.read("closed"), "one more\n");
    assert_ne!(agent.tool(&growing("closed"))["id"], pending["id"]);
    assert_ends(&agent.tool(&wait_for(&json!("nothing"))), "invalid_parameter");
}

#[test]
fn an_unsaved_edit_is_said_to_be_so_and_is_not_made_again() {
    let (_project, mut editor, mut agent) = beside_helix(&["--wait", "0"]);
    agent.tool(&growing("open"));
    accept(&mut editor);
    for _ in 0..2 {
        let outcome = agent.tool(&growing("open"));
        assert_eq!((ending(&outcome), &outcome["saved"]), ("applied", &json!(false)));
        assert_says(outcome["llmContent"].clone(), "not saved");
    }
    editor.told("Save open");
    assert_eq!(editor.text("open"), "one more\ntwo\n");
}

#[test]
fn an_edit_that_is_undone_or_thrown_away_is_not_called_saved() {
    for closes in [false, true] {
        let (_project, mut editor, mut agent) = beside_helix(&[]);
        let call = agent.begin_tool(&growing("open"));
        editor.told("To review");
        accept(&mut editor);
        if closes {
            editor.close("open");
        } else {
            editor.type_over("open", " more", "");
            editor.save("open");
        }
        let outcome = agent.outcome(call);
        assert_eq!(outcome["saved"], false);
        assert_says(outcome["llmContent"].clone(), "does not have it");
    }
}

#[test]
fn a_caller_that_gives_up_withdraws_its_proposal() {
    let (project, mut editor, mut agent) = beside_helix(&[]);
    let call = agent.begin_tool(&growing("closed"));
    editor.told("To review");
    agent.send(json!({ "method": "notifications/cancelled", "params": { "requestId": call } }));
    editor.told("Withdrawn");

    agent.begin_tool(&growing("closed"));
    editor.told("To review");
    drop(agent.child.stdin.take());
    editor.told("Withdrawn");
    assert!(agent.child.wait().unwrap().success());

    let mut agent = Agent::start(&project, &["--wait", "0"]);
    assert_ends(&agent.tool(&growing("closed")), "pending");
    editor.told("To review");
    drop(agent);
    editor.told("Withdrawn");

    let mut command = project.start_call(&[], &growing("closed"));
    editor.told("To review");
    command.kill().and_then(|()| command.wait()).unwrap();
    editor.told("Withdrawn");
    assert!(editor.actions("open", "one").is_empty() && editor.diagnostics("closed").is_empty());
}

#[test]
fn a_command_hears_its_verdict_even_after_the_editor_has_quit() {
    let (project, mut editor, _agent) = beside_helix(&[]);
    let pending = project.call(&["--wait", "0"], &growing("closed"));
    let listed = project.run(&["review"], "y\n").succeeds();
    assert!(listed.contains(pending["id"].as_str().unwrap()) && listed.contains("Nothing was decided"));
    accept(&mut editor);
    editor.quit();
    assert_eq!(project.call(&["--yes"], &growing("closed"))["id"], pending["id"]);
    assert_eq!(project.read("closed"), "one more\n");
}

#[test]
fn yes_skips_the_review_but_not_the_buffer() {
    let (project, mut editor, mut agent) = beside_helix(&["--yes"]);
    assert_ends(&project.call(&["--wait", "0"], &growing("open")), "pending");
    assert_eq!(agent.tool_beside(&mut editor, &growing("open"))["saved"], false);
    assert_eq!(
        (editor.text("open").as_str(), project.read("open").as_str()),
        ("one more\ntwo\n", "one\ntwo\n")
    );
    let is_review = |action: &Value| action["command"]["command"] == "redline.review";
    assert!(!editor.actions("open", "two").iter().any(is_review), "the same call still waits");
}

#[test]
fn read_file_gives_the_buffer_behind_the_guard() {
    let (project, mut editor, mut agent) = beside_helix(&[]);
    project.write(".rooignore", "closed\n");
    project.write("long", numbered(40_000));
    editor.type_over("open", "two", "typed\nthree");
    editor.sync();
    assert_eq!(agent.read(json!({ "path": "open" }))["content"][0]["text"], "one\ntyped\nthree\n");
    assert_eq!(
        agent.read(json!({ "path": project.path("open"), "start_line": 2, "end_line": "2" }))["content"][0]["text"],
        "typed\n"
    );
    assert_says(agent.read(json!({ "path": "long" }))["content"][1].clone(), "Go on with start_line 24841");
    for (path, code) in [
        ("closed", "ignored"),
        (".git/config", "ignored"),
        ("../x", "outside_workspace"),
        ("none", "file_not_found"),
    ] {
        let result = agent.read(json!({ "path": path }));
        assert_eq!((ending(&result["structuredContent"]), &result["isError"]), (code, &json!(true)));
    }
}

#[test]
fn a_rewrite_never_drops_what_its_caller_has_not_seen() {
    let (project, mut editor, mut agent) = beside_helix(&["--yes"]);
    editor.type_over("open", "two", "typed");
    editor.sync();
    for blind in [
        agent.tool(&write_to_file("open", "new\n")),
        project.call(&["--yes"], &write_to_file("open", "new\n")),
    ] {
        assert_ends(&blind, "conflict");
        assert_says(blind, "read_file");
    }
    agent.read(json!({ "path": "open" }));
    assert_ends(&agent.tool_beside(&mut editor, &write_to_file("open", "new\n")), "applied");

    for (call, expected) in [
        (write_to_file("closed", "a\nb\n"), "applied"),
        (search("closed", "a", "c"), "applied"),
        (write_to_file("closed", "d\nb\n"), "applied"),
    ] {
        assert_ends(&agent.tool(&call), expected);
    }
    project.write("closed", "d\nsomeone\n");
    assert_ends(&agent.tool(&search("closed", "d", "e")), "applied");
    assert_ends(&agent.tool(&write_to_file("closed", "f\nb\n")), "conflict");
    agent.read(json!({ "path": "closed" }));
    project.write("closed", "e\r\nsomeone");
    assert_ends(&agent.tool(&write_to_file("closed", "f\n")), "applied");
}

#[test]
fn a_bad_message_gets_an_error_and_the_server_goes_on() {
    let project = Project::new(&[("a", "one\n")]);
    let mut agent = Agent::start(&project, &["--yes"]);
    for (line, id) in [
        (&b"{oops"[..], json!(null)),
        (b"\xff", json!(null)),
        (b"[]", json!(null)),
        (br#"{"jsonrpc":"2.0","id":"x","method":"tools/call","params":{"name":"\ud800"}}"#, json!("x")),
    ] {
        agent.send_line(line);
        agent.take(|message| message["id"] == id && message["error"].is_object());
    }
    let early =
        "{\"jsonrpc\":\"2.0\",\"id\":0,\"result\":{}}\n{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"ping\"}\n";
    assert_says(project.run(&["mcp"], early).succeeds(), "\"id\":1");
    assert_ends(&agent.tool(&tool("edit", json!({}))), "invalid_parameter");
    assert_ends(&agent.tool(&growing("a")), "applied");
}

#[test]
fn an_edit_that_is_rewritten_before_its_save_is_not_called_undone() {
    let (_project, mut editor, mut agent) = beside_helix(&[]);
    let call = agent.begin_tool(&growing("open"));
    editor.told("To review");
    accept(&mut editor);
    editor.type_over("open", " more", " less");
    editor.save("open");
    let said = agent.outcome(call)["llmContent"].clone();
    ["rewritten since. Keep that version.", " less"]
        .into_iter()
        .for_each(|part| assert_says(said.clone(), part));
}
