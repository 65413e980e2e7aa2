//! Reverting what a shell command has done to files of every kind, and the store as users have it.

use std::os::unix::fs::{MetadataExt, symlink};

use serde_json::{Value, json};

use crate::support::document::Persona;
use crate::support::editor::Editor;
use crate::support::*;

fn agents_command(project: &Project, line: &str) {
    let hook = |event: &str| {
        let payload = json!({
            "session_id": "s", "cwd": project.root, "hook_event_name": event,
            "tool_name": "Bash", "tool_input": { "command": line }, "tool_use_id": "call",
        });
        finish(start(
            project.command(&["hook", "claude"]).env_remove("CLAUDE_PROJECT_DIR"),
            payload.to_string(),
        ))
        .succeeds();
    };
    hook("PreToolUse");
    finish(start(project.program("sh").args(["-c", line]), "")).succeeds();
    hook("PostToolUse");
}

/// The editor makes a command's changes certain, however long it takes.
fn beside_editor(files: &[(&str, &str)]) -> (Project, Editor) {
    let project = Project::new(files);
    let mut editor = Editor::start(&project, Persona::Helix, "auto");
    editor.sync();
    (project, editor)
}

fn revert_all(editor: &mut Editor) -> Value {
    editor.command("redline.revert", json!([]))
}

#[test]
fn files_that_are_no_text_come_back_byte_for_byte() {
    let (project, mut editor) =
        beside_editor(&[("empty", ""), ("run", "true\n"), ("in/moved", &numbered(5))]);
    project.write("latin", b"caf\xe9\n");
    project.write("utf16", b"\xff\xfeh\0i\0");
    project.write("binary", Vec::from_iter(0..=255));
    let (before, mode) = (project.tree(), project.path("run").metadata().unwrap().mode());
    agents_command(
        &project,
        r"printf 'th\351\n' >latin; printf o >>utf16; rm binary empty; printf '\0\1' >new; chmod +x run; mv in out",
    );
    let after = project.tree();
    assert_says(project.run(&["changes"], "").succeeds(), "Binary files a/latin and b/latin differ");
    assert_eq!(revert_all(&mut editor)["count"], 7);
    assert_eq!((project.tree(), project.path("run").metadata().unwrap().mode()), (before, mode));
    editor.finish(start(&mut project.command(&["undo", "--yes", "--quiet"]), "")).succeeds();
    let is_file = |(_, bytes): &(_, Vec<u8>)| bytes != b"folder";
    assert!(project.tree().into_iter().filter(is_file).eq(after.into_iter().filter(is_file)));
}

#[test]
fn links_come_back_and_one_file_that_cannot_holds_up_no_other() {
    let (project, mut editor) =
        beside_editor(&[("a", "a\n"), ("file", "file\n"), ("folder/inner", "inner\n")]);
    ["changed", "removed"].iter().for_each(|name| symlink("a", project.path(name)).unwrap());
    let before = project.tree();
    agents_command(
        &project,
        "ln -sf file changed; rm removed; ln -s folder added; echo b >a; rm -r file folder; mkdir file; echo x >file/x; echo y >folder",
    );
    let first = revert_all(&mut editor);
    assert_says(first["notes"].clone(), "folder/inner cannot come back while folder is in its way");
    assert_eq!((&first["left"], project.read("a")), (&json!(2), "a\n".into()));
    assert_eq!(revert_all(&mut editor)["left"], 0);
    assert_eq!(project.tree(), before);
}

#[test]
fn a_store_in_format_1_opens_whole() {
    let (project, mut editor) = beside_editor(&[("a", "one\nTWO\n"), ("new", "moved\ntext\n")]);
    project.run(&["mode", "after"], "").succeeds();
    let folder =
        std::fs::read_dir(project.home.join(".redline/projects")).unwrap().next().unwrap().unwrap().path();
    let stored: std::collections::BTreeMap<String, String> =
        serde_json::from_str(include_str!("../data/unreviewed-1.json")).unwrap();
    stored
        .iter()
        .rev()
        .filter(|(name, _)| *name != "state.json")
        .for_each(|(name, text)| std::fs::write(folder.join(name), text).unwrap());
    std::fs::write(folder.join("state.new"), &stored["state.json"]).unwrap();
    std::fs::rename(folder.join("state.new"), folder.join("state.json")).unwrap();

    assert_eq!(revert_all(&mut editor)["count"], 3);
    assert_eq!(["a", "old", "gone"].map(|name| project.read(name)), ["one\ntwo\n", "moved\ntext\n", "bye\n"]);
    let prompt = json!({ "session_id": "next", "cwd": project.root, "hook_event_name": "UserPromptSubmit" });
    let heard = editor.finish(start(
        project.command(&["hook", "claude"]).env_remove("CLAUDE_PROJECT_DIR"),
        prompt.to_string(),
    ));
    assert_says(heard.succeeds(), "a:2 (`TWO`): why?");
}
