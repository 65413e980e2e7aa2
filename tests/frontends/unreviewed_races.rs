//! Unreviewed changes keep their author where git, editors and agents are at work at once.

use serde_json::json;

use crate::patch_with_git::{git, repository};
use crate::support::agent::Agent;
use crate::support::document::Persona;
use crate::support::editor::Editor;
use crate::support::hook::{begin, edit, payload};
use crate::support::*;

fn with_change() -> Project {
    let project = repository(&[("a", "one\n")]);
    project.run(&["mode", "after"], "").succeeds();
    assert_ends(&Agent::start(&project, &[]).tool(&search("a", "one", "two")), "applied");
    project
}

#[test]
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
