//! The hooks in each mode: what becomes an unreviewed change, and how the person's feedback reaches the model.

use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use crate::support::editor::Editor;
use crate::support::hook::*;
use crate::support::*;

fn in_mode(mode: &str, project: Project) -> Project {
    project.run(&["mode", mode], "").succeeds();
    project
}

fn answer(project: &Project, agent: &str, payload: &Value) -> Value {
    parsed(&finish(begin(project, agent, payload)).succeeds())
}

fn hook(project: &Project, payload: &Value) -> Value {
    reply(finish(begin(project, "claude", payload)))
}

fn event(project: &Project, name: &str) -> Value {
    payload(project, name, "", json!({}))
}

fn command(project: &Project, name: &str) -> Value {
    payload(project, name, "Bash", json!({ "command": "make" }))
}

/// The changed lines of `redline changes`.
fn changed(project: &Project) -> String {
    let diff = project.run(&["changes"], "").succeeds();
    let is_changed =
        |line: &&str| line.starts_with(['+', '-']) && !line.starts_with("+++") && !line.starts_with("---");
    Vec::from_iter(diff.lines().filter(is_changed)).join(" ")
}

/// For each unreviewed change, whether it is certainly the agent's.
fn certainties(project: &Project) -> Vec<bool> {
    let listed: Value = serde_json::from_str(&project.run(&["changes", "--json"], "").succeeds()).unwrap();
    let changes =
        listed["files"].as_array().unwrap().iter().flat_map(|file| file["changes"].as_array().unwrap());
    changes.map(|change| !change["mayBeYours"].as_bool().unwrap()).collect()
}

/// Sets how long ago the first hook ran, whatever the machine's speed.
fn first_hook_ran(project: &Project, is_long_ago: bool) {
    let (now, minute) = (SystemTime::now(), Duration::from_secs(60));
    for note in std::fs::read_dir(project.home.join(".redline/hooks")).unwrap() {
        let note = std::fs::File::options().write(true).open(note.unwrap().path()).unwrap();
        note.set_modified(if is_long_ago { now - minute } else { now + minute }).unwrap();
    }
}

/// An edit from its first hook to its second. Returns both replies.
fn make_edit(project: &Project, editor: &mut Editor, old: &str, new: &str) -> [Value; 2] {
    let before = ask(project, editor, &edit(project, "a", old, new));
    project.write("a", project.read("a").replace(old, new));
    [before, ask(project, editor, &event(project, "PostToolUse"))]
}

/// Mode `after`, an editor, and one unreviewed change at line 2 of `a`.
fn with_change() -> (Project, Editor) {
    let (project, mut editor) = plugin(&[("a", TEXT)]);
    let project = in_mode("after", project);
    make_edit(&project, &mut editor, "two", "2");
    (project, editor)
}

fn comment(editor: &mut Editor, text: &str) {
    editor.command("redline.comment", json!([{ "path": "a", "line": 2, "text": text }]));
}

#[test]
fn a_running_agent_follows_the_mode_at_its_next_edit() {
    let (project, mut editor) = with_change();
    let [before, after] = make_edit(&project, &mut editor, "2", "II");
    assert_eq!((&before["permissionDecision"], after), (&json!("allow"), Value::Null));
    assert_eq!(changed(&project), "-two +II");
    assert_says(project.run(&["undo", "--list"], "").succeeds(), "(Claude Code, not reviewed)");

    let project = in_mode("before", project);
    accept(&project, &mut editor, "claude", &edit(&project, "a", "one", "0\n1"), None);
    project.write("a", project.read("a").replace("one", "0\n1"));
    assert_eq!(ask(&project, &mut editor, &event(&project, "PostToolUse")), Value::Null);
    assert_eq!(changed(&project), "-two +II");

    let project = in_mode("off", project);
    assert_eq!(make_edit(&project, &mut editor, "five", "5"), [Value::Null, Value::Null]);
    hook(&project, &command(&project, "PreToolUse"));
    project.write("b", "new\n");
    hook(&project, &command(&project, "PostToolUse"));
    assert_eq!(changed(&project), "-two +II");
}

#[test]
fn the_rest_of_a_turn_can_be_let_through() {
    let (project, mut editor) = plugin(&[("a", TEXT)]);
    let verdict = json!({ "verdict": "accept", "rest": "afterwards" });
    decide(&project, &mut editor, "claude", &edit(&project, "a", "one", "1"), verdict);
    project.write("a", TEXT.replace("one", "1"));
    ask(&project, &mut editor, &event(&project, "PostToolUse"));
    make_edit(&project, &mut editor, "two", "2");
    comment(&mut editor, "Go on.");
    assert_eq!(answer(&project, "codex", &event(&project, "Stop"))["decision"], "block");
    make_edit(&project, &mut editor, "four", "4");
    assert_eq!(changed(&project), "-two +2 -four +4");

    hook(&project, &event(&project, "Stop"));
    let verdict = json!({ "verdict": "reject", "comments": [{ "file": 0, "line": 5, "text": "A word." }] });
    let refusal = decide(&project, &mut editor, "claude", &edit(&project, "a", "five", "5"), verdict);
    assert_says(refusal["permissionDecisionReason"].clone(), "a:5 (`5`): A word.");
}

#[test]
fn mode_after_has_the_guard_and_the_checks_with_no_editor_too() {
    let project = in_mode(
        "after",
        Project::new(&[("a", TEXT), ("b", TEXT), (".redlineignore", "b\n"), ("../c", TEXT)]),
    );
    let decision = |name, old| hook(&project, &edit(&project, name, old, "2"))["permissionDecision"].take();
    assert_eq!(
        [decision("a", "absent"), decision("b", "two"), decision("../c", "two")],
        [json!("deny"), json!("deny"), Value::Null]
    );
    assert_eq!(decision("a", "two"), "allow");
    project.write("a", TEXT.replace("two", "2").replace('\n', "\r\n"));
    assert_eq!(hook(&project, &event(&project, "PostToolUse")), Value::Null);
    assert_eq!((project.read("a"), changed(&project)), (TEXT.replace("two", "2"), "-two +2".into()));

    let write = payload(&project, "BeforeTool", "write_file", json!({ "file_path": "a", "content": "x\n" }));
    assert_eq!(project.run(&["hook", "gemini", "--ask"], write.to_string()).succeeds(), "");
}

#[test]
fn in_mode_after_unsaved_text_stays_off_the_disk_even_under_the_edit() {
    let (project, mut editor) = plugin(&[("a", TEXT)]);
    let project = in_mode("after", project);
    editor.open("a");
    editor.type_over("a", "five", "five typed");
    editor.sync();
    make_edit(&project, &mut editor, "two", "2");
    editor.until("the merge", |editor| editor.text("a") == "one\n2\nthree\nfour\nfive typed\n");
    let [before, _] = make_edit(&project, &mut editor, "five", "5");
    assert_eq!((&before["permissionDecision"], &before["updatedInput"]), (&json!("allow"), &Value::Null));
    editor.told("Resolve the conflict");
    assert!(editor.text("a").contains("five typed\n") && editor.text("a").contains("\n5\n"));
    assert_eq!(project.read("a"), "one\n2\nthree\nfour\n5\n");
}

#[test]
fn what_differs_from_an_accepted_edit_is_unreviewed() {
    let (project, mut editor) = plugin(&[("a", TEXT)]);
    accept(&project, &mut editor, "claude", &edit(&project, "a", "two", "2"), None);
    project.write("a", TEXT.replace("two", "2").replace("five", "formatted"));
    first_hook_ran(&project, false);
    ask(&project, &mut editor, &event(&project, "PostToolUse"));
    assert_eq!((changed(&project), certainties(&project)), ("-five +formatted".into(), vec![true]));
}

#[test]
fn with_no_editor_only_what_the_edit_gives_is_certainly_the_agents() {
    let (edited, saved) = (TEXT.replace("two", "2"), TEXT.replace("five", "mine"));
    let both = edited.replace("five", "mine");
    let patch = json!({ "command": "*** Begin Patch\n*** Update File: a\n@@\n-two\n+2\n*** End Patch\n" });
    for (text, is_held, next, lines, sure) in [
        (&both, false, "PostToolUse", "-two +2 -five +mine", &[true, true][..]),
        (&edited, true, "PostToolUse", "-two +2", &[true]),
        (&both, true, "PostToolUse", "-two +2 -five +mine", &[true, false]),
        (&saved, true, "PostToolUse", "-five +mine", &[false]),
        (&both, true, "UserPromptSubmit", "-two +2", &[true]),
        (&saved, true, "UserPromptSubmit", "", &[]),
    ] {
        for agent in ["claude", "codex"] {
            let project = Project::new(&[("a", TEXT)]);
            let first = match agent {
                "claude" => edit(&project, "a", "two", "2"),
                _ => payload(&project, "PreToolUse", "apply_patch", patch.clone()),
            };
            assert_eq!(answer(&project, agent, &first), Value::Null);
            project.write("a", text);
            first_hook_ran(&project, is_held);
            assert_eq!(answer(&project, agent, &event(&project, next)), Value::Null);
            assert_eq!(
                (&*changed(&project), &*certainties(&project)),
                (lines, sure),
                "{agent} {next} {text}"
            );
            if sure.first() == Some(&true) && is_held {
                project.run(&["undo", "--yes"], "").succeeds();
                assert_eq!(project.read("a"), text.replace('2', "two"));
            }
        }
    }
}

#[test]
fn with_no_editor_an_edit_to_a_file_that_is_not_text_is_listed() {
    let project = Project::new(&[]);
    project.write("latin", b"caf\xe9 one\n");
    hook(&project, &edit(&project, "latin", "one", "1"));
    project.write("latin", "caf\u{fffd} 1\n");
    hook(&project, &event(&project, "PostToolUse"));
    assert_eq!(certainties(&project).len(), 1);
}

#[test]
fn a_commands_changes_are_unreviewed_and_are_certain_only_while_it_is_known_to_run() {
    let in_background = json!({ "tool_response": { "backgroundTaskId": "b1" } });
    for (second, is_sure) in [(Some(json!({})), true), (Some(in_background), false), (None, false)] {
        let (project, _editor) = plugin(&[("a", TEXT), ("b", "old\n")]);
        project.write("a", "the person's\n");
        assert_eq!(hook(&project, &command(&project, "PreToolUse")), Value::Null);
        if is_sure {
            project.write("b", "new\n");
        }
        if let Some(mut second) = second {
            second
                .as_object_mut()
                .unwrap()
                .extend(command(&project, "PostToolUseFailure").as_object().unwrap().clone());
            hook(&project, &second);
        }
        project.write("b", "new\n");
        assert_eq!(answer(&project, "claude", &event(&project, "Stop")), Value::Null);
        project.write("a", "the person's again\n");
        assert_eq!((changed(&project), certainties(&project)), ("-old +new".into(), vec![is_sure]));
    }
}

#[test]
fn a_command_that_leaves_its_repository_is_still_ended_there() {
    let project = Project::new(&[("a", TEXT), ("../other/b", "old\n")]);
    let other = project.root.with_file_name("other");
    for (name, folder) in [("PreToolUse", &other), ("PostToolUse", &project.root)] {
        let mut payload = command(&project, name);
        payload["cwd"] = json!(folder);
        finish(start(
            project.command(&["hook", "claude"]).env("CLAUDE_PROJECT_DIR", &project.root),
            payload.to_string(),
        ));
        project.write("../other/b", "new\n");
    }
    assert_says(finish(start(project.command(&["changes"]).current_dir(other), "")).succeeds(), "-old\n+new");
}

#[test]
fn a_hook_makes_no_store_that_it_has_nothing_to_put_in() {
    let (project, mut editor) = plugin(&[("a", TEXT)]);
    accept(&project, &mut editor, "claude", &edit(&project, "a", "two", "2"), None);
    project.write("a", TEXT.replace("two", "2"));
    for name in ["PostToolUse", "Stop", "UserPromptSubmit", "SessionEnd"] {
        assert_eq!(ask(&project, &mut editor, &event(&project, name)), Value::Null);
    }
    assert!(!project.home.join(".redline/projects").exists());
}

#[test]
fn a_store_that_cannot_be_used_stops_no_command_and_is_reported() {
    let project = Project::new(&[("a", TEXT)]);
    std::fs::create_dir_all(project.home.join(".redline")).unwrap();
    std::fs::write(project.home.join(".redline/projects"), "").unwrap();
    assert_eq!(answer(&project, "claude", &command(&project, "PreToolUse")), Value::Null);
    assert_says(
        hook(&project, &command(&project, "PostToolUse"))["additionalContext"].take(),
        "could not note",
    );
}

#[test]
fn feedback_comes_once_at_the_first_chance() {
    let (project, mut editor) = with_change();
    let refused = edit(&project, "a", "absent", "x");
    for (payload, place) in [
        (event(&project, "PostToolUse"), "/hookSpecificOutput/additionalContext"),
        (event(&project, "UserPromptSubmit"), "/hookSpecificOutput/additionalContext"),
        (refused, "/hookSpecificOutput/permissionDecisionReason"),
        (event(&project, "Stop"), "/hookSpecificOutput/additionalContext"),
    ] {
        comment(&mut editor, "Spell it out.");
        assert_says(
            answer(&project, "claude", &payload).pointer(place).unwrap().clone(),
            "a:2 (`2`): Spell it out.",
        );
        assert_eq!(answer(&project, "claude", &event(&project, "Stop")), Value::Null);
    }
}

#[test]
fn feedback_waits_where_the_model_would_not_hear_it() {
    let (project, mut editor) = with_change();
    comment(&mut editor, "Spell it out.");
    let (mut long, mut subagent) = (event(&project, "AfterTool"), event(&project, "PostToolUse"));
    long["tool_response"] = json!({ "llmContent": "x".repeat(70_000) });
    subagent["agent_id"] = "explorer".into();
    let mut next = event(&project, "UserPromptSubmit");
    next["session_id"] = "next".into();
    for (agent, payload) in [
        ("gemini", &long),
        ("claude", &subagent),
        ("claude", &next),
        ("claude", &command(&project, "PreToolUse")),
        ("codex", &event(&project, "Interrupt")),
        ("claude", &event(&project, "SessionEnd")),
    ] {
        assert_eq!(answer(&project, agent, payload), Value::Null, "{}", payload["hook_event_name"]);
    }
    assert_says(hook(&project, &next)["additionalContext"].take(), "Spell it out.");
}

#[test]
fn a_turn_is_kept_going_eight_times_in_a_row_at_most() {
    let (project, mut editor) = with_change();
    let mut stop = event(&project, "Stop");
    for count in 0..9 {
        comment(&mut editor, &format!("Comment {count}"));
        stop["stop_hook_active"] = (count > 0).into();
        assert_eq!(answer(&project, "codex", &stop)["decision"] == "block", count < 8);
    }
    assert_says(
        hook(&project, &event(&project, "UserPromptSubmit"))["additionalContext"].take(),
        "Comment 8",
    );
}

#[test]
fn an_edit_that_was_not_written_does_not_keep_the_turn_going() {
    let (project, mut editor) = plugin(&[("a", TEXT)]);
    accept(&project, &mut editor, "claude", &edit(&project, "a", "two", "2"), None);
    assert_eq!(editor.finish(begin(&project, "claude", &event(&project, "Stop"))).succeeds(), "");
    assert_says(
        hook(&project, &event(&project, "UserPromptSubmit"))["additionalContext"].take(),
        "did not write",
    );
}

#[test]
#[cfg_attr(not(debug_assertions), ignore = "only a debug build takes faults")]
fn a_hook_that_is_killed_while_it_records_never_has_the_agents_edit_rolled_back() {
    let project = in_mode("after", Project::new(&[("a", "old\n"), ("b", "old\n")]));
    let update = |name| format!("*** Update File: {name}\n@@\n-old\n+new\n");
    let patch =
        json!({ "command": format!("*** Begin Patch\n{}{}*** End Patch\n", update("a"), update("b")) });
    answer(&project, "codex", &payload(&project, "PreToolUse", "apply_patch", patch.clone()));
    ["a", "b"].into_iter().for_each(|name| project.write(name, "new\n"));
    let after = payload(&project, "PostToolUse", "apply_patch", patch).to_string();
    let mut killed = start(project.command(&["hook", "codex"]).env("REDLINE_FAULT", "kill:1"), after);
    assert!(!killed.wait().unwrap().success());
    project.write("b", "mine\n");
    project.run(&["undo", "--list"], "");
    assert_eq!([project.read("a"), project.read("b")], ["new\n", "mine\n"]);
}
