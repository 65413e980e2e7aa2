//! `redline hook` on each agent's payloads. The test does the agent's writing.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::support::agent::Agent;
use crate::support::document::Persona;
use crate::support::editor::Editor;
use crate::support::hook::*;
use crate::support::*;

fn context_after(project: &Project, editor: &mut Editor, event: &str) -> Value {
    ask(project, editor, &payload(project, event, "Edit", json!({})))["additionalContext"].take()
}

fn report_errors(project: &Project, editor: &mut Editor, name: &str, errors: &[(usize, &str)]) {
    let errors: Vec<_> =
        errors.iter().map(|(line, message)| json!({ "line": line, "message": message })).collect();
    editor.notify("redline/errors", json!({ "uri": editor::uri(&project.path(name)), "errors": errors }));
    editor.sync();
}

#[test]
fn a_payload_that_is_not_known_changes_nothing_and_blocks_nothing() {
    let (project, mut editor) = plugin(&[("a", TEXT)]);
    let mut from_cursor = edit(&project, "a", "two", "2");
    from_cursor["cursor_version"] = "1".into();
    let unknown = [
        "".to_string(),
        "not json".into(),
        "[1]".into(),
        json!({ "toolName": "edit", "toolArgs": "{}" }).to_string(),
        payload(&project, "PreToolUse", "NotebookEdit", json!({ "notebook_path": "a" })).to_string(),
        payload(&project, "PreToolUse", "Edit", json!({ "file_path": 7 })).to_string(),
        payload(&project, "PreToolUse", "Edit", json!("text")).to_string(),
        payload(&project, "Future", "Edit", json!({})).to_string(),
        from_cursor.to_string(),
    ];
    let before = project.tree();
    for (agent, payload) in ["claude", "codex", "gemini", "opencode"]
        .iter()
        .flat_map(|it| unknown.iter().map(move |payload| (it, payload)))
    {
        let ran = editor.finish(start(&mut project.command(&["hook", agent]), payload));
        assert_eq!((ran.code, &*ran.out, &*ran.err), (Some(0), "", ""), "{agent} {payload}");
    }
    assert_eq!(project.tree(), before);
}

#[test]
fn the_hook_steps_aside_for_what_is_not_the_projects() {
    let (project, mut editor) =
        plugin(&[("a", TEXT), ("../beside", TEXT), (".claude/agent-memory/x/a.md", TEXT)]);
    let mut planning = edit(&project, "a", "two", "2");
    planning["permission_mode"] = "plan".into();
    let others = ["../beside", ".claude/agent-memory/x/a.md"].map(|name| edit(&project, name, "two", "2"));
    for payload in others.iter().chain([&planning]) {
        assert_eq!(ask(&project, &mut editor, payload), Value::Null, "{payload}");
    }
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("../beside", project.path("link")).unwrap();
        assert_eq!(ask(&project, &mut editor, &edit(&project, "link", "two", "2")), Value::Null);
    }
}

#[test]
fn an_empty_git_folder_above_the_project_does_not_widen_it() {
    let (project, mut editor) = plugin(&[("a", TEXT)]);
    std::fs::create_dir(project.path("../.git")).unwrap();
    let refusal = ask(&project, &mut editor, &edit(&project, "a", "absent", "x"));
    assert_says(refusal["permissionDecisionReason"].clone(), " in a");
    assert!(!refusal.to_string().contains("project/a"), "{refusal}");
}

#[test]
fn a_file_above_the_agents_folder_is_reviewed_but_not_granted() {
    let (project, mut editor) = plugin(&[("a", TEXT), ("sub/b", TEXT), (".git/HEAD", "")]);
    for (name, decision) in [("a", Value::Null), ("sub/b", json!("allow"))] {
        let mut payload = edit(&project, name, "two", "2");
        payload["cwd"] = json!(project.path("sub"));
        let reply = accept(&project, &mut editor, "claude", &payload, Some("adjusted\n"));
        assert_eq!(
            (&reply["permissionDecision"], &reply["updatedInput"]["new_string"]),
            (&decision, &json!("adjusted\n"))
        );
    }
}

#[test]
fn a_refusal_has_the_cause_in_the_agents_words_and_quotes_no_file() {
    let (project, mut editor) =
        plugin(&[("a", "key = 1234\nx\nx\n"), ("b", TEXT), (".redlineignore", "b\n")]);
    project.write("latin", b"caf\xe9\n");
    let patch = "*** Begin Patch\n*** Delete File: a\n*** Delete File: ../beside\n*** End Patch";
    for (agent, payload, cause) in [
        ("claude", edit(&project, "a", "key = 123 ", "y"), "(no_match)"),
        ("claude", edit(&project, "a", "x", "y"), "single out a place, or set `replace_all`."),
        ("claude", edit(&project, "b", "two", "2"), "is excluded by .redlineignore"),
        ("claude", edit(&project, "latin", "caf", "tea"), "not valid UTF-8"),
        (
            "codex",
            payload(&project, "PreToolUse", "apply_patch", json!({ "command": patch })),
            "a patch of its own",
        ),
        (
            "codex",
            payload(&project, "PreToolUse", "apply_patch", json!({ "command": "*** Begin Patch\n" })),
            "cut off",
        ),
    ] {
        let reply = reply(editor.finish(begin(&project, agent, &payload)));
        let reason = reply["permissionDecisionReason"].as_str().unwrap();
        assert_eq!(reply["permissionDecision"], "deny");
        assert!(
            reason.contains(cause) && !reason.contains("1234") && !reason.contains("`encoding`"),
            "{reason}"
        );
    }
}

#[test]
fn a_placeholder_is_refused_once_and_reviewed_if_it_is_meant() {
    let text = format!("start()\r\n{}end()\r\n", numbered(12).replace('\n', "()\r\n"));
    let (project, mut editor) = plugin(&[("a.py", &text)]);
    let input =
        json!({ "file_path": project.path("a.py"), "content": "start()\n# ... rest unchanged ...\nend()\n" });
    let write = payload(&project, "PreToolUse", "Write", input);
    assert_says(
        ask(&project, &mut editor, &write)["permissionDecisionReason"].take(),
        "send the same call again",
    );
    let reply = accept(&project, &mut editor, "claude", &write, None);
    assert_eq!(reply["updatedInput"]["content"], "start()\r\n# ... rest unchanged ...\r\nend()\r\n");
}

#[test]
fn half_a_surrogate_pair_does_not_get_an_edit_past_the_review() {
    let (project, mut editor) = plugin(&[("a", TEXT)]);
    let payload = edit(&project, "a", "absent", "HALF \\ud800").to_string().replace("HALF", "\\ud83d");
    let ran = editor.finish(start(&mut project.command(&["hook", "claude"]), payload));
    assert_eq!(reply(ran)["permissionDecision"], "deny");
}

#[test]
fn the_file_is_checked_after_the_write() {
    let wanted = "\u{feff}one\r\n2\nthree";
    for (written, held, told) in [
        ("one\n2\nthree\n", wanted, None),
        ("\u{feff}one\r\n2\nformatted", "\u{feff}one\r\n2\nformatted", Some("+formatted")),
        ("\u{feff}one\r\ntwo\nthree", "\u{feff}one\r\ntwo\nthree", Some("did not write it")),
    ] {
        let (project, mut editor) = plugin(&[("a", "\u{feff}one\r\ntwo\nthree")]);
        accept(&project, &mut editor, "claude", &edit(&project, "a", "two", "2"), None);
        project.write("a", written);
        let context = context_after(&project, &mut editor, "PostToolUse");
        assert_eq!((project.read("a").as_str(), context.is_null()), (held, told.is_none()), "{context}");
        told.into_iter().for_each(|told| assert_says(context.clone(), told));
        editor.finish(start(&mut project.command(&["undo", "--yes"]), ""));
        assert_eq!(project.read("a"), "\u{feff}one\r\ntwo\nthree");
    }
}

#[test]
fn adjustments_are_kept_until_the_agent_has_written_them() {
    for is_written in [true, false] {
        let (project, mut editor) = plugin(&[("a", TEXT)]);
        let adjusted = TEXT.replace("two", "by hand");
        accept(&project, &mut editor, "claude", &edit(&project, "a", "two", "2"), Some(&adjusted));
        let kept = || {
            project
                .tree()
                .into_values()
                .filter(|bytes| String::from_utf8_lossy(bytes).contains("+by hand"))
                .count()
        };
        assert_eq!(kept(), 1);
        if is_written {
            project.write("a", &adjusted);
        }
        context_after(&project, &mut editor, if is_written { "PostToolUse" } else { "UserPromptSubmit" });
        assert_eq!(kept(), usize::from(!is_written));
        if !is_written {
            assert_says(editor.told("not writ"), "adjustments are kept in .redline/kept-");
        }
    }
}

#[test]
fn unsaved_text_under_the_edit_is_written_with_it_and_the_rest_stays_unsaved() {
    let (project, mut editor) = plugin(&[("a", TEXT)]);
    editor.open("a");
    editor.type_over("a", "two", "two typed");
    editor.type_over("a", "five", "five typed");
    editor.sync();
    let resolved = "one\n2 typed\nthree\nfour\nfive typed\n";
    let reply = accept(&project, &mut editor, "claude", &edit(&project, "a", "two\n", "2\n"), Some(resolved));
    let input = &reply["updatedInput"];
    project.write(
        "a",
        TEXT.replace(input["old_string"].as_str().unwrap(), input["new_string"].as_str().unwrap()),
    );
    assert_eq!(project.read("a"), "one\n2 typed\nthree\nfour\nfive\n");
    assert_says(reply["additionalContext"].clone(), "+2 typed");
    assert_eq!(context_after(&project, &mut editor, "PostToolUse"), Value::Null);
    assert_eq!(editor.text("a"), resolved);
    editor.told("safe to overwrite");
}

#[test]
fn a_save_between_the_verdict_and_the_write_is_neither_lost_nor_undone() {
    let (mine, both) = (TEXT.replace("five", "mine"), TEXT.replace("five", "mine").replace("two", "2"));
    for written in [TEXT.replace("two", "2"), both.clone()] {
        let (project, mut editor) = plugin(&[("a", TEXT)]);
        editor.open("a");
        accept(&project, &mut editor, "claude", &edit(&project, "a", "two", "2"), None);
        editor.type_over("a", "five", "mine");
        editor.save("a");
        editor.sync();
        project.write("a", written);
        assert_eq!(context_after(&project, &mut editor, "PostToolUse"), Value::Null);
        assert_eq!(project.read("a"), both);
        editor.finish(start(&mut project.command(&["undo", "--yes"]), ""));
        assert_eq!(project.read("a"), mine);
    }
}

#[test]
fn a_new_file_waits_for_an_accepted_move_to_its_name() {
    let (project, mut editor) = plugin(&[("a", TEXT)]);
    let patch = |body: &str| {
        let input = json!({ "command": format!("*** Begin Patch\n{body}*** End Patch\n") });
        payload(&project, "PreToolUse", "apply_patch", input)
    };
    let (moving, started) = (patch("*** Update File: a\n*** Move to: b\n@@\n-two\n+2\n"), Instant::now());
    accept(&project, &mut editor, "codex", &moving, None);
    let mut creation = patch("*** Add File: b\n+other\n");
    creation["session_id"] = "another agent".into();
    let hook = begin(&project, "codex", &creation);
    give_verdict(&mut editor, json!({ "verdict": "accept" }));
    // A verdict that does not wait is carried out in this time.
    std::thread::sleep(Duration::from_millis(300));
    project.write("b", TEXT.replace("two", "2"));
    std::fs::remove_file(project.path("a")).unwrap();
    let was_awaited = started.elapsed() < Duration::from_secs(3);
    let reply = reply(editor.finish(hook));
    assert!(reply["permissionDecision"] == "deny" || !was_awaited, "{reply}");
}

#[test]
fn lines_given_up_in_a_clash_are_not_said_to_be_written() {
    let (project, mut editor) = plugin(&[("a", TEXT)]);
    editor.open("a");
    editor.type_over("a", "two", "two typed");
    editor.sync();
    let reply = accept(
        &project,
        &mut editor,
        "claude",
        &edit(&project, "a", "two\n", "2\n"),
        Some(&TEXT.replace("two", "2")),
    );
    assert_eq!((&reply["permissionDecision"], &reply["additionalContext"]), (&json!("allow"), &Value::Null));
}

#[test]
fn an_edit_that_gemini_would_make_to_another_file_or_would_garble_is_refused() {
    let (project, mut editor) = plugin(&[("types/a", TEXT), ("a b", TEXT)]);
    project.write("wide", b"\xff\xfea\0\n\0");
    for (path, cause) in [("@types/a", "two files"), ("a%20b", "decode the %"), ("wide", "UTF-16")] {
        let write =
            payload(&project, "BeforeTool", "write_file", json!({ "file_path": path, "content": "x" }));
        let reply: Value =
            serde_json::from_str(&editor.finish(begin(&project, "gemini", &write)).succeeds()).unwrap();
        assert_eq!(reply["decision"], "deny");
        assert_says(reply["reason"].clone(), cause);
    }
}

#[test]
fn news_that_gemini_would_cut_off_goes_with_the_next_message() {
    let (project, mut editor) = plugin(&[("a", TEXT)]);
    let event =
        |name| payload(&project, name, "write_file", json!({ "file_path": "a", "content": "model\n" }));
    accept(&project, &mut editor, "gemini", &event("BeforeTool"), Some("person\n"));
    project.write("a", "person\n");
    let mut after = event("AfterTool");
    after["tool_response"] = json!({ "llmContent": "x".repeat(70_000) });
    let mut context =
        |payload| reply(editor.finish(begin(&project, "gemini", &payload)))["additionalContext"].take();
    context(after);
    assert_says(context(event("BeforeAgent")), "+person");
    assert_eq!(context(event("BeforeAgent")), Value::Null);
}

#[test]
fn an_edit_is_not_credited_to_an_agent_whose_tool_never_ran() {
    let project = Project::new(&[("a", TEXT)]);
    let run = |payload: Value| assert_eq!(reply(finish(begin(&project, "claude", &payload))), Value::Null);
    run(edit(&project, "a", "two", "2"));
    project.write("a", "the person's\n");
    run(payload(&project, "UserPromptSubmit", "", json!({})));
    assert_eq!(project.run(&["undo", "--yes"], "").code, Some(1));
    assert!(std::fs::read_dir(project.home.join(".redline/hooks")).unwrap().next().is_none());
}

#[test]
fn with_no_editor_an_ignored_files_text_is_kept_nowhere() {
    let project = Project::new(&[("a", TEXT), (".redlineignore", "a\n")]);
    finish(begin(&project, "claude", &edit(&project, "a", "two", "2"))).succeeds();
    project.write("a", TEXT.replace("two", "2"));
    finish(begin(&project, "claude", &payload(&project, "PostToolUse", "Edit", json!({})))).succeeds();
    assert!(!project.home.join(".redline/history").exists());
}

#[cfg(unix)]
#[test]
fn the_proposal_goes_when_no_one_would_read_the_reply() {
    let (project, mut editor) = plugin(&[("a", TEXT)]);
    let mut hook = begin(&project, "claude", &edit(&project, "a", "two", "2"));
    editor.question("window/showMessageRequest");
    drop(hook.stdout.take());
    editor.told("Withdrawn");
    hook.wait().unwrap();
}

#[test]
fn an_editor_that_dies_during_the_review_refuses_the_edit() {
    let (project, mut editor) = plugin(&[("a", TEXT)]);
    let hook = begin(&project, "claude", &edit(&project, "a", "two", "2"));
    editor.question("window/showMessageRequest");
    editor.child.kill().unwrap();
    assert_eq!(reply(finish(hook))["permissionDecision"], "deny");
}

#[test]
fn gemini_asks_about_what_is_not_reviewed_only_where_setup_has_stopped_it_asking() {
    let project = Project::new(&[("a", TEXT)]);
    let write = json!({ "file_path": "a", "content": "x" });
    for (flags, tool, input, expected) in [
        (&["--ask"][..], "write_file", &write, "{\"decision\":\"ask\"}\n"),
        (&["--ask"], "run_shell_command", &json!({ "command": "echo >a" }), "{\"decision\":\"ask\"}\n"),
        (&["--ask"], "run_shell_command", &json!({ "command": "ls" }), ""),
        (&[], "write_file", &write, ""),
    ] {
        let payload = payload(&project, "BeforeTool", tool, input.clone()).to_string();
        assert_eq!(
            project.run(&[&["hook", "gemini"], flags].concat(), payload).succeeds(),
            expected,
            "{tool}"
        );
    }
}

#[test]
fn new_errors_come_once_and_late_ones_with_the_next_message() {
    let (project, mut editor) = plugin(&[("a", TEXT), (".env", "KEY=1\n")]);
    editor.open("a");
    report_errors(&project, &mut editor, "a", &[(3, "old")]);
    accept(&project, &mut editor, "claude", &edit(&project, "a", "two", "2\n2"), None);
    project.write("a", TEXT.replace("two", "2\n2"));
    report_errors(&project, &mut editor, "a", &[(1, "new"), (4, "old")]);
    report_errors(&project, &mut editor, ".env", &[(0, "KEY=1 is odd")]);
    report_errors(&project, &mut editor, "../beside", &[(0, "not ours")]);
    let context = context_after(&project, &mut editor, "PostToolUse");
    assert_eq!(context, "The editor reports 1 new error since your edits:\na:2: new");
    let late: Vec<_> = (0..7).map(|line| (line, "late")).collect();
    report_errors(&project, &mut editor, "b", &late);
    let context = context_after(&project, &mut editor, "UserPromptSubmit");
    assert_says(context.clone(), "7 new errors since your edits. The first 5:\nb:1: late\n");
    assert_eq!(
        (context.as_str().unwrap().lines().count(), context_after(&project, &mut editor, "PostToolUse")),
        (6, Value::Null)
    );
}

#[test]
fn an_mcp_caller_hears_of_new_errors_too() {
    let (project, mut editor) = plugin(&[("a", TEXT)]);
    let mut agent = Agent::start(&project, &["--yes"]);
    agent.tool_beside(&mut editor, &project.replace("a", "two", "2"));
    report_errors(&project, &mut editor, "a", &[(1, "late"), (4, "was there before")]);
    let outcome = agent.tool_beside(&mut editor, &project.replace("a", "one", "1"));
    assert!(
        outcome["llmContent"].as_str().unwrap().ends_with("1 new error since your edits:\na:2: late"),
        "{outcome}"
    );
}

#[test]
fn helixs_key_reloads_a_written_file_unless_it_has_unsaved_text() {
    for has_typed in [false, true] {
        let project = Project::new(&[("a", TEXT)]);
        let mut editor = Editor::start(&project, Persona::Helix, "auto");
        editor.open("a");
        if has_typed {
            editor.type_over("a", "five", "typed");
        }
        let hook = begin(&project, "claude", &edit(&project, "a", "two", "2"));
        editor.told("To review");
        editor.command("redline.review", json!([]));
        editor.next_shown();
        editor.begin_command("redline.accept", json!([{ "close": true }]));
        let first = start(&mut project.command(&["decided", "open-first"]), "");
        finish(hook).succeeds();
        project.write("a", TEXT.replace("two", "2"));
        let step = |step| project.run(&["decided", step], "").succeeds();
        let arguments = [finish(first).succeeds(), step("reload"), step("open-next"), step("reload")];
        let (skip, refuse) = ("--\n".to_string(), "redline: nothing was decided\n".to_string());
        let reload = [format!("{}:2\n", project.path("a").display()), skip.clone()];
        let expected = [if has_typed { [skip.clone(), refuse.clone()] } else { reload }, [skip, refuse]];
        assert_eq!(arguments.to_vec(), expected.concat());
    }
}

#[test]
#[cfg(unix)]
fn a_moved_file_keeps_its_mode_and_an_undo_removes_its_new_folders() {
    use std::os::unix::fs::PermissionsExt;
    let (project, mut editor) = plugin(&[("run", "a\n")]);
    std::fs::set_permissions(project.path("run"), PermissionsExt::from_mode(0o750)).unwrap();
    let patch = json!({ "command": "*** Begin Patch\n*** Update File: run\n*** Move to: new/bin/go\n@@\n-a\n+b\n*** End Patch\n" });
    accept(
        &project,
        &mut editor,
        "codex",
        &payload(&project, "PreToolUse", "apply_patch", patch.clone()),
        None,
    );
    project.write("new/bin/go", "b\n");
    std::fs::remove_file(project.path("run")).unwrap();
    editor
        .finish(begin(&project, "codex", &payload(&project, "PostToolUse", "apply_patch", patch)))
        .succeeds();
    assert_eq!(project.path("new/bin/go").metadata().unwrap().permissions().mode() & 0o777, 0o750);
    editor.finish(start(&mut project.command(&["undo", "--yes"]), "")).succeeds();
    assert_eq!((project.read("run").as_str(), project.path("new").exists()), ("a\n", false));
}

#[test]
fn dollar_signs_are_not_left_to_an_agents_replace_all() {
    let (project, mut editor) = plugin(&[("a", "X\nX\n")]);
    let mut call = edit(&project, "a", "X", "$$HOME");
    call["tool_input"]["replace_all"] = true.into();
    let input = accept(&project, &mut editor, "claude", &call, None)["updatedInput"].take();
    assert_eq!((&input["new_string"], &input["replace_all"]), (&json!("$$HOME\n$$HOME\n"), &json!(false)));
}
