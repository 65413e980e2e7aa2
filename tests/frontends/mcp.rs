//! What is particular to MCP clients: their roots, their prompts, and how much their models are shown.

use std::path::Path;

use serde_json::{Value, json};

use crate::patches::begin_patch;
use crate::support::agent::Agent;
use crate::support::document::Persona;
use crate::support::editor::Editor;
use crate::support::*;

fn with_roots(project: &Project, flags: &[&str]) -> Agent {
    Agent::start_with(project, flags, json!({ "roots": {} }))
}

fn asked_for_roots(agent: &mut Agent) -> Value {
    agent.take(|message| message["method"] == "roots/list")["id"].take()
}

fn name_roots(agent: &mut Agent, question: Value, roots: &[&Path]) {
    let roots = roots.iter().map(|root| json!({ "uri": url::Url::from_file_path(root).unwrap().as_str() }));
    agent.send(json!({ "id": question, "result": { "roots": Value::from_iter(roots) } }));
}

fn call_in(agent: &mut Agent, roots: &[&Path], call: &Value) -> Value {
    let id = agent.begin_tool(call);
    let question = asked_for_roots(agent);
    name_roots(agent, question, roots);
    agent.outcome(id)
}

fn patch(path: &str, old: &str, new: &str) -> Value {
    begin_patch(&format!("*** Update File: {path}\n@@\n-{old}\n+{new}\n"))
}

/// The whole result, as the client gets it.
fn result(agent: &mut Agent, call: &Value, meta: Value) -> Value {
    agent
        .request("tools/call", json!({ "name": call["tool"], "arguments": call["arguments"], "_meta": meta }))
}

#[test]
fn a_relative_path_follows_the_clients_first_root() {
    let project = Project::new(&[("a", "one\n"), ("tree é/a", "one\n")]);
    let (main, tree) = (project.path(""), project.path("tree é"));
    let mut agent = with_roots(&project, &["--yes"]);
    assert_ends(&call_in(&mut agent, &[&main], &search("a", "one", "main")), "applied");
    assert_ends(&call_in(&mut agent, &[&tree, &main], &search("a", "one", "two")), "applied");
    assert_ends(&call_in(&mut agent, &[&tree, &main], &patch("a", "two", "tree")), "applied");
    assert_ends(&call_in(&mut agent, &[&tree], &project.replace("a", "main", "x")), "outside_workspace");
    assert_eq!((project.read("a"), project.read("tree é/a")), ("main\n".into(), "tree\n".into()));

    let id = agent.begin_tool(&tool("read_file", json!({ "path": "a" })));
    let question = asked_for_roots(&mut agent);
    name_roots(&mut agent, question, &[&tree]);
    assert_eq!(agent.take(|message| message["id"] == id)["result"]["content"][0]["text"], "tree\n");
}

#[test]
fn an_added_root_is_open_unless_the_server_is_confined() {
    let project =
        Project::new(&[("app/a", "one\n"), ("app/tree/a", "one\n"), ("lib/a", "one\n"), ("b", "one\n")]);
    let [app, tree, lib] = ["app", "app/tree", "lib"].map(|name| project.path(name));
    let in_lib = lib.join("a").display().to_string();
    let mut agent = with_roots(&project, &["--yes"]);
    for call in
        [search(&in_lib, "one", "two"), search("../lib/a", "two", "three"), patch(&in_lib, "three", "4")]
    {
        assert_ends(&call_in(&mut agent, &[&app, &lib], &call), "applied");
    }
    assert_ends(&call_in(&mut agent, &[&app, &lib], &search("../b", "one", "x")), "outside_workspace");
    let across = begin_patch(&format!("*** Delete File: a\n*** Delete File: {in_lib}\n"));
    assert_says(call_in(&mut agent, &[&app, &lib], &across)["error"].clone(), "stays within one root");

    let mut agent = with_roots(&project, &["--yes", "--root", "app"]);
    assert_ends(&call_in(&mut agent, &[&app, &lib], &search(&in_lib, "4", "x")), "outside_workspace");
    assert_ends(&call_in(&mut agent, &[&tree], &search("a", "one", "tree")), "applied");
    assert_ends(&call_in(&mut agent, &[&lib], &search("a", "one", "app")), "applied");
    let texts = ["app/a", "app/tree/a", "lib/a", "b"].map(|name| project.read(name));
    assert_eq!(texts, ["app\n", "tree\n", "4\n", "one\n"]);
}

#[test]
fn a_client_that_names_no_root_keeps_the_start_folder_unless_it_has_moved() {
    let project = Project::new(&[("a", "0\n"), ("tree/a", "3\n")]);
    let mut agent = with_roots(&project, &["--yes"]);
    assert_ends(&call_in(&mut agent, &[], &search("a", "0", "1")), "applied");
    assert_ends(
        &call_in(&mut agent, &[&project.path("on another machine")], &search("a", "1", "2")),
        "applied",
    );
    assert_ends(&agent.tool(&search("a", "2", "3")), "applied");

    let mut agent = with_roots(&project, &["--yes"]);
    assert_ends(&call_in(&mut agent, &[&project.path("tree")], &search("a", "3", "4")), "applied");
    assert_ends(&agent.tool(&search("a", "3", "wrong")), "timeout");
    let mut agent = with_roots(&project, &["--yes"]);
    assert_ends(&call_in(&mut agent, &[&project.path("tree")], &search("a", "4", "5")), "applied");
    assert_says(
        call_in(&mut agent, &[], &search("a", "3", "wrong"))["error"].clone(),
        "no longer names a folder",
    );
    assert_eq!(project.read("a"), "3\n");
}

#[test]
fn a_plain_success_is_small_and_only_a_dry_run_has_the_diff() {
    let long_name = "folder/".repeat(20) + "a";
    let project = Project::new(&[("a", &numbered(20_000)), (&long_name, "one\n"), ("b", "one\n")]);
    let mut agent = Agent::start(&project, &["--yes"]);
    let dry = agent.tool(&with(search("a", "line", "row"), json!({ "dry_run": "true" })));
    assert!((60 << 10..=64 << 10).contains(&dry["returnDisplay"].as_str().unwrap().len()));
    assert_says(dry["notes"].clone(), "cut at 64 KiB");
    for call in [
        write_to_file("new", &numbered(9000)),
        search("a", "line", "row"),
        project.replace(&long_name, "one", "two"),
        patch("b", "one", "two"),
    ] {
        let result = result(&mut agent, &call, json!({}));
        assert_eq!(result["structuredContent"]["saved"], true, "{result}");
        assert!(result.to_string().len() < 300, "{result}");
    }

    let groups = with(search("a", r"row (\d+)", "$1 rows"), json!({ "use_regex": true }));
    let outcome = agent.tool(&groups);
    assert_says(outcome["llmContent"].clone(), "-row 1\n");
    assert!(outcome.to_string().len() < 2000, "{outcome}");
}

#[test]
fn the_persons_changes_and_reason_are_in_the_text_and_in_the_fields() {
    for typed in ["mine".to_string(), "mine ".repeat(5000)] {
        let project = Project::new(&[("a", "one\n")]);
        let mut editor = Editor::start(&project, Persona::Helix, "file");
        let mut agent = Agent::start(&project, &[]);
        let id = agent.begin_tool(&search("a", "one", "two"));
        editor.told("To review");
        editor.command("redline.review", json!([]));
        let diff_file = editor.next_shown();
        editor.type_over(&diff_file, "+two", &format!("+{typed}"));
        editor.command("redline.accept", json!([{ "reason": "I like it" }]));
        let outcome = agent.outcome_beside(&mut editor, id);
        let text = outcome["llmContent"].as_str().unwrap();
        assert!(text.contains("-two\n+mine") && text.contains("I like it"), "{text}");
        assert_eq!(text.contains("Read the file for the rest"), typed.len() > 4000);
        assert!(outcome["returnDisplay"].is_null() && outcome.to_string().len() < 10_000);
    }
}

fn asking(project: &Project) -> Agent {
    Agent::start_with(project, &[], json!({ "elicitation": {} }))
}

/// Gives the question that `call` brings, and the outcome after `answer`.
fn answered(agent: &mut Agent, call: &Value, answer: Value) -> (Value, Value) {
    let id = agent.begin_tool(call);
    let mut question = agent.take(|message| message["method"] == "elicitation/create");
    agent.send(json!({ "id": question["id"], "result": answer }));
    (question["params"]["message"].take(), agent.outcome(id))
}

#[test]
fn with_no_editor_the_client_asks_and_only_a_decline_is_a_rejection() {
    let project = Project::new(&[("a", "zero\none\ntwo\n")]);
    let call = search("a", "one", "one more");
    assert_ends(&Agent::start(&project, &[]).tool(&call), "no_reviewer");
    let mut agent = asking(&project);
    for (action, expected) in [("decline", "rejected"), ("cancel", "no_reviewer"), ("accept", "applied")] {
        assert_eq!(project.read("a"), "zero\none\ntwo\n");
        let (question, outcome) = answered(&mut agent, &call, json!({ "action": action }));
        assert_eq!(question, "Change a:2?\n-one\n+one more");
        assert_ends(&outcome, expected);
        assert_eq!(outcome.to_string().contains("rejected"), action == "decline");
    }
    assert_eq!(project.read("a"), "zero\none more\ntwo\n");
}

#[test]
fn the_client_is_asked_only_what_its_prompt_shows_whole() {
    let project = Project::new(&[("a", "one\ntwo\nthree\n"), ("b", "one\n"), ("crlf", "  four\r\n")]);
    let mut agent = asking(&project);
    for call in [
        search("a", "one", "one\nand\na\nhalf"),
        search("a", "t", "T"),
        search("a", "two", &"x".repeat(72)),
        search("a", "two", &"語".repeat(36)),
        search("a", "two", &"\t".repeat(9)),
        search(".", "one", "1"),
        write_to_file("empty", ""),
        tool("apply_patch", json!({ "patch": "*** Begin Patch\n*** Delete File: b\n*** End Patch\n" })),
    ] {
        let outcome = agent.tool(&call);
        assert_ends(&outcome, "no_reviewer");
        assert_says(outcome, "cannot show this whole diff");
    }
    for (call, expected) in [
        (search("a", "two", "<!-- 2 -->"), "Change a:2?\n-two\n`+<!-- 2 -->`"),
        (search("crlf", "four", "4"), "Change crlf:1?\n`-  four`\n`+  4`"),
        (write_to_file("c", "1\n2\n"), "Create c?\n+1\n+2"),
    ] {
        assert_eq!(answered(&mut agent, &call, json!({ "action": "decline" })).0, expected);
    }
}

#[test]
fn a_probe_for_a_newer_protocol_is_told_to_initialize() {
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    let probe =
        json!({ "jsonrpc": "2.0", "id": 0, "method": "server/discover", "params": { "_meta": meta } });
    assert_says(Project::new(&[]).run(&["mcp"], format!("{probe}\n")).succeeds(), "-32601");
}

#[test]
fn codexs_read_only_mode_is_not_edited_through() {
    let project = Project::new(&[("a", "one\n")]);
    let mut agent = Agent::start(&project, &["--yes"]);
    let call = search("a", "one", "two");
    for (mode, call, expected) in [
        ("read-only", &call, "not_applied"),
        ("read-only", &with(call.clone(), json!({ "dry_run": true })), "proposed"),
        ("workspace-write", &call, "applied"),
    ] {
        assert_eq!(project.read("a"), "one\n");
        let meta = json!({ "x-codex-turn-metadata": { "sandbox_mode": mode } });
        assert_ends(&result(&mut agent, call, meta)["structuredContent"], expected);
    }
}
