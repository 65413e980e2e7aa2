//! Unreviewed changes keep their author where git, editors and agents are at work at once.

use serde_json::json;

use crate::patch_with_git::{git, repository};
use crate::patches::begin_patch;
use crate::support::agent::Agent;
use crate::support::document::Persona;
use crate::support::editor::Editor;
use crate::support::hook::{begin, edit, payload};
use crate::support::*;

fn with_change() -> Project {
    let project = repository(&[("a", "one\n")]);
    project.run(&["mode", "after"], "").succeeds();
    assert_ends(&Agent::start(&project, &[]).tool(&search("a", "one", "two")), "applied");
    project.run(&["changes"], "").succeeds();
    project
}

#[test]
#[cfg_attr(windows, ignore = "Wine has no git.exe")]
fn a_server_without_git_leaves_a_commit_to_the_next_process() {
    let project = with_change();
    let mut editor = Editor::start(&project, Persona::Helix, "auto");
    git(&project, "commit --quiet --all --message=mine");
    editor.command("redline.next", json!([]));
    assert_eq!(project.run(&["changes"], "").succeeds(), "");
}

#[test]
fn an_edit_that_takes_back_a_running_commands_change_leaves_none() {
    let project = Project::new(&[("a", "one\n")]);
    project.run(&["mode", "after"], "").succeeds();
    let (mut command, mut edit) = (
        payload(&project, "PreToolUse", "Bash", json!({ "command": "make" })),
        edit(&project, "a", "two", "one"),
    );
    command["session_id"] = "other".into();
    finish(begin(&project, "claude", &command)).succeeds();
    project.write("a", "two\n");
    finish(begin(&project, "claude", &edit)).succeeds();
    project.write("a", "one\n");
    for call in [&mut edit, &mut command] {
        call["hook_event_name"] = "PostToolUse".into();
        finish(begin(&project, "claude", call)).succeeds();
    }
    assert_eq!(project.run(&["changes"], "").succeeds(), "");
}

#[test]
#[cfg_attr(windows, ignore = "Wine has no git.exe")]
fn a_stash_that_is_seen_before_it_has_cleared_the_files_is_no_rewrite() {
    let project = with_change();
    git(&project, &format!("stash store {}", git(&project, "stash create").trim()));
    assert_says(project.run(&["changes"], "").succeeds(), "+two");
    git(&project, "checkout-index --force a");
    assert_eq!(project.run(&["changes"], "").succeeds(), "");
    git(&project, "stash pop");
    assert_says(project.run(&["changes"], "").succeeds(), "+two");
}

#[test]
fn a_move_is_no_undo_of_a_reverted_deletion() {
    let project = Project::new(&[("a", "one\n")]);
    project.run(&["mode", "after"], "").succeeds();
    let in_command = |work: &dyn Fn() -> std::io::Result<()>| {
        let hook = |event| payload(&project, event, "Bash", json!({ "command": "make" }));
        finish(begin(&project, "claude", &hook("PreToolUse"))).succeeds();
        work().unwrap();
        finish(begin(&project, "claude", &hook("PostToolUse"))).succeeds();
    };
    let mut editor = Editor::start(&project, Persona::Helix, "auto");
    editor.sync();
    in_command(&|| std::fs::remove_file(project.path("a")));
    editor.command("redline.revert", json!([]));
    in_command(&|| std::fs::rename(project.path("a"), project.path("b")));
    let listed = project.run(&["changes"], "").succeeds();
    assert!(listed.contains("rename to b") && !listed.contains("-one"), "{listed}");
}

/// Plays a tool of the conversation `session` that makes the file `a` hold `text`.
fn write_as(project: &Project, session: &str, text: &str) {
    let input = json!({ "file_path": project.path("a"), "content": text });
    let mut call = payload(project, "PreToolUse", "Write", input);
    call["session_id"] = session.into();
    finish(begin(project, "claude", &call)).succeeds();
    project.write("a", text);
    call["hook_event_name"] = "PostToolUse".into();
    finish(begin(project, "claude", &call)).succeeds();
}

fn heard_by(project: &Project, session: &str) -> String {
    let prompt = json!({ "session_id": session, "cwd": project.root, "hook_event_name": "UserPromptSubmit" });
    finish(begin(project, "claude", &prompt)).succeeds()
}

#[test]
fn a_file_that_is_seen_in_the_middle_of_a_save_keeps_its_marks() {
    let agents = numbered(100) + "the agent's\n";
    for half_saved in [Some(""), Some(&agents[..512]), None] {
        let project = Project::new(&[("a", &numbered(100))]);
        project.run(&["mode", "after"], "").succeeds();
        write_as(&project, "s", &agents);
        match half_saved {
            Some(text) => project.write("a", text),
            None => std::fs::remove_file(project.path("a")).unwrap(),
        }
        project.run(&["changes"], "").succeeds();
        project.write("a", format!("mine\n{agents}"));
        let listed = project.run(&["changes"], "");
        assert_eq!(listed.err, "");
        assert!(
            listed.out.ends_with(" line 100\n+the agent's\n") && !listed.out.contains("mine"),
            "{listed:?}"
        );
        assert_eq!(heard_by(&project, "s"), "");
    }
}

#[test]
fn each_agent_hears_of_its_own_reverted_lines_and_of_no_unsaved_text() {
    let project = Project::new(&[("a", &numbered(20))]);
    project.run(&["mode", "after"], "").succeeds();
    write_as(&project, "first", &project.read("a").replace("line 2\n", "by first\n"));
    write_as(&project, "second", &project.read("a").replace("line 18\n", "by second\n"));
    let mut editor = Editor::start(&project, Persona::Helix, "auto");
    editor.open("a");
    editor.type_over("a", "line 3\n", "line 3\nunsaved\n");
    editor.command("redline.revert", json!([]));
    for (own, other) in [("first", "second"), ("second", "first")] {
        let heard = heard_by(&project, own);
        assert_says(heard.clone(), &format!("-by {own}"));
        assert!(!heard.contains(other) && !heard.contains("unsaved"), "{heard}");
    }
}

#[test]
fn a_revert_that_is_seen_in_the_middle_of_its_save_is_no_rewrite() {
    let project = Project::new(&[("a", &numbered(20))]);
    project.run(&["mode", "after"], "").succeeds();
    write_as(&project, "first", &project.read("a").replace("line 8\n", "by first\n"));
    write_as(&project, "second", &project.read("a").replace("line 2\n", "line 2\nby second\n"));
    let mut editor = Editor::start(&project, Persona::Helix, "auto");
    editor.open("a");
    editor.type_over("a", "line 9\n", "mine\nline 9\n");
    editor.command("redline.revert", json!([{ "path": "a", "line": 9 }]));
    project.write("a", "");
    project.run(&["changes"], "").succeeds();
    editor.save("a");
    assert_says(project.run(&["changes"], "").succeeds(), "+by second");
    let heard = heard_by(&project, "first");
    assert!(heard.contains("reverted") && !heard.contains("changed what"), "{heard}");
    assert_eq!(heard_by(&project, "second"), "");
}

/// The server is killed at step `step` of a patch that edits, creates and deletes. Returns whether there was such a step.
fn is_killed_at(project: &Project, step: usize) -> bool {
    let patch = begin_patch(
        "*** Update File: a\n@@\n-line 2\n+two\n*** Add File: new\n+made\n*** Delete File: old\n",
    );
    let mut command = project.command(&["mcp", "--yes"]);
    let mut agent = Agent::spawn(command.env("REDLINE_FAULT", format!("kill:{step}")), json!({}));
    let (id, mut is_killed) = (agent.begin_tool(&patch), false);
    eventually("a result or the kill", || {
        is_killed = agent.child.try_wait().unwrap().is_some();
        is_killed || agent.try_response(id).is_some()
    });
    is_killed
}

#[test]
#[cfg_attr(not(debug_assertions), ignore = "only a debug build takes faults")]
fn an_edit_that_has_landed_is_listed_whenever_its_server_is_killed() {
    let mut landed_unanswered = 0;
    for step in 1.. {
        let project = Project::new(&[("a", &numbered(20)), ("old", "\u{feff}x\ngone\n")]);
        let is_killed = is_killed_at(&project, step);
        project.run(&["undo", "--list"], "");
        let has_landed = project.path("new").exists();
        project.write("a", project.read("a") + "mine\n");
        for _ in 0..2 {
            let diff = project.run(&["changes"], "").succeeds();
            let listed = ["\n-line 2\n+two\n", "\n+made\n", "\n-gone\n"].map(|part| diff.contains(part));
            assert!(listed == [has_landed; 3] && !diff.contains("mine"), "step {step}: {diff}");
        }
        if !is_killed {
            break;
        }
        landed_unanswered += usize::from(has_landed);
    }
    assert!(landed_unanswered > 0);
}
