//! Reverting what a shell command has done to files of every kind, and the store as users have it.

use std::os::unix::fs::{MetadataExt, symlink};

use serde_json::{Value, json};

use crate::support::document::Persona;
use crate::support::editor::Editor;
use crate::support::hook::begin;
use crate::support::*;

fn hook(project: &Project, event: &str) {
    let payload = json!({
        "session_id": "s", "cwd": project.root, "hook_event_name": event,
        "tool_name": "Bash", "tool_input": { "command": "unread" }, "tool_use_id": "call",
    });
    finish(begin(project, "claude", &payload)).succeeds();
}

fn shell(project: &Project, line: &str) {
    finish(start(project.program("sh").args(["-ec", line]), "")).succeeds();
}

fn agents_command(project: &Project, line: &str) {
    hook(project, "PreToolUse");
    shell(project, line);
    hook(project, "PostToolUse");
}

fn make_repository(project: &Project) {
    shell(
        project,
        "git init -qb main; git config user.name a; git config user.email a@example.org; git add -A; git commit -qm start",
    );
}

/// Each file that is listed, with whether it may be the person's.
fn listed(project: &Project) -> Vec<(String, bool)> {
    let all: Value = serde_json::from_str(&project.run(&["changes", "--json"], "").succeeds()).unwrap();
    let file =
        |file: &Value| (file["path"].as_str().unwrap().into(), file["changes"][0]["mayBeYours"] == true);
    all["files"].as_array().unwrap().iter().map(file).collect()
}

/// The editor makes a command's changes certain, however long it takes.
fn beside_editor(files: &[(&str, &str)]) -> (Project, Editor) {
    let project = Project::new(files);
    let mut editor = Editor::start(&project, Persona::Neovim, "auto");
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
    assert_says(first["notes"].clone(), "bring folder/inner back: the agent's folder was in its way");
    assert_eq!((&first["left"], project.read("a")), (&json!(2), "a\n".into()));
    assert_eq!(revert_all(&mut editor)["left"], 0);
    assert_eq!(project.tree(), before);
}

#[test]
fn a_move_between_a_file_and_a_folder_of_one_name_is_reverted_in_two_steps() {
    let (project, mut editor) = beside_editor(&[("b", "text\n"), ("d/x", "other\n")]);
    agents_command(&project, "mv b t; mkdir b; mv t b/init; mv d/x t; rmdir d; mv t d");
    (0..2).for_each(|_| drop(revert_all(&mut editor)));
    assert_eq!([project.read("b"), project.read("d/x")], ["text\n", "other\n"]);
    assert_eq!(listed(&project), []);
}

#[test]
fn files_that_cannot_come_back_are_all_counted() {
    let (project, mut editor) = beside_editor(&[("a", "a\n")]);
    (1..=12).for_each(|name| project.write(&name.to_string(), "text\n"));
    agents_command(&project, "echo b >a; for name in $(seq 12); do ln -sf a $name; done");
    let outcome = revert_all(&mut editor);
    assert_says(outcome["notes"].clone(), "2 more could not be decided.");
    assert_eq!((&outcome["left"], project.read("a")), (&json!(12), "a\n".into()));
}

#[test]
fn a_store_in_format_1_opens_whole() {
    let (project, mut editor) = beside_editor(&[("a", "one\nTWO\n"), ("new", "moved\ntext\n")]);
    project.run(&["mode", "after"], "").succeeds();
    let folder = project.store();
    let stored: std::collections::BTreeMap<String, String> =
        serde_json::from_str(include_str!("../data/unreviewed-1.json")).unwrap();
    stored
        .iter()
        .rev()
        .filter(|(name, _)| *name != "state.jsonl")
        .for_each(|(name, text)| std::fs::write(folder.join(name), text).unwrap());
    std::fs::write(folder.join("state.new"), &stored["state.jsonl"]).unwrap();
    std::fs::rename(folder.join("state.new"), folder.join("state.jsonl")).unwrap();

    assert_eq!(revert_all(&mut editor)["count"], 3);
    assert_eq!(["a", "old", "gone"].map(|name| project.read(name)), ["one\ntwo\n", "moved\ntext\n", "bye\n"]);
    let prompt = json!({ "session_id": "next", "cwd": project.root, "hook_event_name": "UserPromptSubmit" });
    let heard = editor.finish(begin(&project, "claude", &prompt));
    assert_says(heard.succeeds(), "a:2 (`TWO`): why?");
}

#[test]
fn an_edit_that_its_command_puts_away_is_listed_when_it_comes_back() {
    let commands =
        [("git stash -q", "git stash pop -q"), ("git commit -qam x; git checkout -q main", "git merge -q x")];
    for (away, back) in commands {
        let (project, _editor) = beside_editor(&[("a", &numbered(9))]);
        make_repository(&project);
        shell(&project, "git checkout -qb x");
        agents_command(&project, &format!("echo agent >>a; {away}"));
        assert_eq!(listed(&project), []);
        agents_command(&project, back);
        assert_eq!(listed(&project), [("a".into(), false)], "{away}");
    }
}

#[test]
fn a_file_that_was_moved_out_of_an_ignored_place_is_not_deleted_by_revert_all() {
    let (project, mut editor) = beside_editor(&[(".gitignore", "local\n"), ("local", "my only copy\n")]);
    make_repository(&project);
    std::thread::sleep(std::time::Duration::from_millis(100));
    agents_command(&project, "mv local public; echo new >new");
    assert_says(revert_all(&mut editor)["notes"].clone(), "public:1");
    assert_eq!(listed(&project), [("public".into(), true)]);
}

#[test]
fn a_copy_that_the_person_writes_during_a_command_invents_no_change() {
    let (project, mut editor) = beside_editor(&[("a", "one\n")]);
    editor.open("a");
    hook(&project, "PreToolUse");
    editor.type_over("a", "one", "mine");
    project.write("copy", "mine\n");
    editor.report_save("a");
    let folder = project.store();
    editor.until("the note of the save", |_| {
        !std::fs::read_to_string(folder.join("state.jsonl"))
            .unwrap()
            .lines()
            .last()
            .unwrap()
            .contains(r#""saved":[]"#)
    });
    hook(&project, "PostToolUse");
    assert_eq!(listed(&project), [("copy".into(), true)]);
}

#[test]
fn a_change_stays_listed_until_its_revert_is_saved_and_returns_with_an_undo() {
    let (project, mut editor) = beside_editor(&[("a", "one\n")]);
    agents_command(&project, "echo two >>a");
    editor.open("a");
    revert_all(&mut editor);
    assert_eq!((editor.text("a"), listed(&project)), ("one\n".into(), vec![("a".into(), false)]));
    editor.save("a");
    assert_eq!(listed(&project), []);
    project.write("a", "one\ntwo\n");
    assert_eq!(listed(&project), [("a".into(), false)]);
}
