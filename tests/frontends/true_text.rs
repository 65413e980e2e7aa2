//! Which text is true when buffers, the disk and other editors disagree.

use std::fs;

use serde_json::{Value, json};

use crate::support::agent::Agent;
use crate::support::document::{PERSONAS, Persona};
use crate::support::editor::Editor;
use crate::support::*;

const TEXT: &str = "one\ntwo\nthree\nfour\n";

fn holding(persona: Persona) -> (Project, Editor, Agent) {
    let project = Project::new(&[("a", TEXT)]);
    let mut editor = Editor::start(&project, persona, "file");
    editor.open("a");
    editor.sync();
    let agent = Agent::start(&project, &["--yes", "--wait", "0"]);
    (project, editor, agent)
}

fn read(agent: &mut Agent, name: &str) -> Value {
    let mut result = agent.read(json!({ "path": name }));
    if result["isError"] == true {
        result["structuredContent"]["error"]["code"].take()
    } else {
        result["content"][0]["text"].take()
    }
}

fn marked(editor: &mut Editor, part: &str) {
    editor.until(part, |editor| {
        editor.diagnostics("a").iter().any(|mark| mark["message"].as_str().unwrap().contains(part))
    });
}

#[test]
fn a_buffer_that_no_one_typed_in_gives_way_to_the_disk() {
    for persona in PERSONAS {
        for keeps_time in [false, true] {
            let (project, mut editor, mut agent) = holding(persona);
            let before = project.path("a").metadata().unwrap().modified().unwrap();
            // It has the same length, and as after `mv a.bak a` may have an old time.
            project.write("a", TEXT.replace("four", "FOUR"));
            if keeps_time {
                fs::File::options()
                    .write(true)
                    .open(project.path("a"))
                    .unwrap()
                    .set_modified(before)
                    .unwrap();
            }
            assert_eq!(read(&mut agent, "a"), "one\ntwo\nthree\nFOUR\n");
            let outcome = agent.tool(&search("a", "one", "1"));
            assert_eq!((ending(&outcome), &outcome["saved"]), ("applied", &json!(true)));
            assert_eq!(project.read("a"), "1\ntwo\nthree\nFOUR\n");
            editor.sync();
            assert!(
                editor.applied.is_empty() && editor.messages.iter().all(|message| !message.contains("Save"))
            );
        }
    }
}

#[test]
fn such_a_buffer_is_marked_until_it_is_reloaded() {
    let (project, mut editor, mut agent) = holding(Persona::Helix);
    project.write("a", format!("{TEXT}five\n"));
    marked(&mut editor, ":reload");
    editor.type_over("a", "four\n", "four\nfive\n");
    // Deleting the new line again gives the first text, which is the person's work now.
    editor.type_over("a", "five\n", "");
    editor.until("no mark", |editor| editor.diagnostics("a").is_empty());
    assert_eq!(read(&mut agent, "a"), TEXT);
}

#[test]
fn a_plugin_is_asked_to_reload() {
    let project = Project::new(&[("a", TEXT)]);
    let mut editor = Editor::start_with(&project, Persona::Neovim, |params| {
        params["capabilities"]["experimental"] = json!({ "redlineReview": true, "redlineWrite": true })
    });
    editor.open("a");
    editor.sync();
    project.write("a", "new\n");
    editor.until("a reload", |editor| {
        editor.notifications.iter().any(|message| message["method"] == "redline/reload")
    });
}

#[test]
fn a_deleted_or_moved_file_is_gone_though_its_buffer_stays() {
    let (project, mut editor, mut agent) = holding(Persona::Helix);
    fs::rename(project.path("a"), project.path("b")).unwrap();
    assert_eq!(read(&mut agent, "a"), "file_not_found");
    assert_eq!(agent.tool(&search(".", "two", "2"))["summary"], "Replaced 1 occurrence in b");
    assert!(!project.path("a").exists());
    marked(&mut editor, "gone from the disk");

    editor.type_over("a", "one", "typed");
    editor.sync();
    assert_eq!(read(&mut agent, "a"), "conflict");
    assert_says(agent.tool(&search(".", "three", "3"))["notes"].clone(), "gone from the disk: a");
}

#[test]
fn after_a_reload_an_earlier_text_of_the_file_counts_as_typed() {
    let (project, mut editor, mut agent) = holding(Persona::Zed);
    for text in ["first\n", "second\n"] {
        project.write("a", text);
        assert_eq!(read(&mut agent, "a"), text);
    }
    editor.retype("a", "second\n");
    editor.retype("a", "first\n");
    editor.sync();
    assert_eq!(read(&mut agent, "a"), "first\n");
}

#[test]
fn a_conversion_on_disk_is_never_merged_away() {
    for converted in [TEXT.replace('\n', "\r\n"), format!("\u{feff}{TEXT}")] {
        let (project, mut editor, mut agent) = holding(Persona::Neovim);
        editor.type_over("a", "one", "typed");
        editor.sync();
        project.write("a", &converted);
        let outcome = agent.tool_beside(&mut editor, &search("a", "three", "3"));
        assert_says(outcome["llmContent"].clone(), "line endings or BOM have changed on disk");
        assert_eq!(project.read("a"), converted);
    }
}

#[test]
fn typing_and_a_change_on_disk_are_merged() {
    for persona in PERSONAS {
        let (project, mut editor, mut agent) = holding(persona);
        editor.type_over("a", "one", "typed");
        editor.sync();
        project.write("a", format!("{TEXT}shell\n"));
        assert_eq!(read(&mut agent, "a"), "typed\ntwo\nthree\nfour\nshell\n");
        assert_ends(&agent.tool_beside(&mut editor, &search("a", "shell", "agent")), "applied");
        assert_eq!(editor.text("a"), "typed\ntwo\nthree\nfour\nagent\n");
        editor.told("overwriting is safe");
        assert_eq!(read(&mut agent, "a"), editor.text("a"));
    }
}

#[test]
fn a_clash_with_the_disk_is_a_conflict_until_the_person_merges() {
    let (project, mut editor, mut agent) = holding(Persona::Helix);
    editor.type_over("a", "two", "typed");
    editor.sync();
    project.write("a", TEXT.replace("two", "shell"));
    assert_ends(&agent.tool(&search("a", "four", "4")), "conflict");
    assert!(editor.applied.is_empty());
    marked(&mut editor, "Merge the change on disk");
    editor.choose("a", "one", "Merge the change on disk");
    assert_eq!(editor.text("a"), "one\n<<<<<<< now\ntyped\n=======\nshell\n>>>>>>> proposed\nthree\nfour\n");
    assert_eq!(read(&mut agent, "a"), editor.text("a"));
}

#[test]
fn no_save_is_advised_that_would_erase_a_later_change_on_disk() {
    let (project, mut editor, _) = holding(Persona::Helix);
    let mut agent = Agent::start(&project, &["--wait", "0"]);
    let id = agent.tool(&search("a", "one", "1"))["id"].take();
    editor.command("redline.accept", json!([id]));
    project.write("a", format!("{TEXT}shell\n"));
    let outcome = agent.tool(&wait_for(&id));
    assert_says(outcome["llmContent"].clone(), "saving now would erase");
    editor.told("Do not save a yet");
}

#[test]
fn a_file_that_helix_announces_late_keeps_both_sides() {
    let project = Project::new(&[("LICENSE", TEXT)]);
    let mut editor = Editor::start(&project, Persona::Helix, "auto");
    let mut agent = Agent::start(&project, &["--yes"]);
    assert_ends(&agent.tool(&search("LICENSE", "four", "4")), "applied");
    assert_says(editor.told("LICENSE"), ":set-language plain-text");
    editor.open_as("LICENSE", &TEXT.replace("one", "typed"));
    editor.sync();
    assert_eq!(read(&mut agent, "LICENSE"), "typed\ntwo\nthree\n4\n");
}

#[test]
fn a_reload_in_neovim_that_another_write_overtakes_is_no_unsaved_text() {
    let (project, mut editor, mut agent) = holding(Persona::Neovim);
    project.write("a", "first\nsecond\n");
    editor.close("a");
    editor.open_as("a", "first\n");
    editor.sync();
    assert_eq!(read(&mut agent, "a"), "first\nsecond\n");
}

#[test]
fn a_document_that_zed_reopens_keeps_its_base() {
    let (project, mut editor, mut agent) = holding(Persona::Zed);
    editor.type_over("a", "one", "typed");
    editor.sync();
    project.write("a", format!("{TEXT}shell\n"));
    let text = editor.text("a");
    editor.close("a");
    editor.open_as("a", &text);
    editor.sync();
    assert_eq!(read(&mut agent, "a"), "typed\ntwo\nthree\nfour\nshell\n");
}

#[test]
fn a_file_in_a_legacy_encoding_follows_the_same_rules() {
    let project = Project::new(&[]);
    project.write("a", b"caf\xe9\none\n");
    let mut editor = Editor::start(&project, Persona::VsCode, "file");
    editor.open("a");
    editor.sync();
    let mut agent = Agent::start(&project, &["--yes", "--wait", "0"]);
    project.write("a", b"caf\xe9\none\nshell\n");
    assert_eq!(read(&mut agent, "a"), "not_a_text_file");
    editor.retype("a", "café\none\nshell\n");
    editor.sync();
    assert_eq!(read(&mut agent, "a"), "café\none\nshell\n");
}

#[test]
fn an_idle_editor_that_has_fallen_behind_gets_no_calls() {
    let (project, mut idle, mut agent) = holding(Persona::Neovim);
    let mut in_use = Editor::start(&project, Persona::Neovim, "file");
    in_use.open("a");
    in_use.sync();
    for (old, new) in [("one", "1"), ("two", "2"), ("three", "3")] {
        assert_ends(&agent.tool_beside(&mut in_use, &search("a", old, new)), "applied");
        in_use.save("a");
        in_use.sync();
        if old == "two" {
            // A reload is no sign of a person.
            idle.close("a");
            idle.open("a");
            idle.sync();
        }
    }
    assert_eq!(project.read("a"), "1\n2\n3\nfour\n");
    assert!(idle.applied.is_empty());
}

#[test]
fn nothing_is_written_behind_text_typed_in_another_editor_during_the_review() {
    let project = Project::new(&[("a", "x\n"), ("b", "x\n")]);
    let (mut other, mut editor) =
        (Editor::start(&project, Persona::Helix, "auto"), Editor::start(&project, Persona::Helix, "auto"));
    let id = project.call(&["--wait", "0"], &search(".", "x", "y"))["id"].take();
    other.open("b");
    other.type_over("b", "x", "x typed");
    other.sync();
    let outcome = editor.command("redline.accept", json!([id]));
    assert_ends(&outcome, "conflict");
    assert_says(outcome, "b has unsaved text in helix");
    assert_eq!([project.read("a"), project.read("b")], ["x\n"; 2]);
}

#[cfg(unix)]
#[test]
fn unsaved_text_counts_under_every_name_of_a_hard_link() {
    let (project, mut editor, mut agent) = holding(Persona::Helix);
    fs::create_dir(project.path("sub")).unwrap();
    fs::hard_link(project.path("a"), project.path("sub/twin")).unwrap();
    editor.type_over("a", "one", "typed");
    editor.sync();
    assert_ends(&agent.tool_beside(&mut editor, &search("sub", "two", "2")), "applied");
    assert_eq!([editor.text("a"), project.read("a")], ["typed\n2\nthree\nfour\n", TEXT]);

    let mut other = Editor::start(&project, Persona::Helix, "none");
    assert_ends(&other.tool(&search("sub/twin", "three", "3")), "conflict");
}

#[test]
fn a_running_editor_is_found_after_its_entry_was_deleted() {
    let (project, mut editor, mut agent) = holding(Persona::Helix);
    editor.type_over("a", "one", "typed");
    editor.sync();
    fs::rename(project.home.join(".redline"), project.home.join("trash")).unwrap();
    assert_says(read(&mut agent, "a"), "typed");
}

#[test]
fn a_rewrite_needs_every_line_to_have_been_read() {
    let project = Project::new(&[("a", TEXT), ("long", &numbered(40_000))]);
    let mut agent = Agent::start(&project, &["--yes"]);
    agent.read(json!({ "path": "a" }));
    project.write("a", format!("{TEXT}person\n"));
    agent.read(json!({ "path": "a", "end_line": 3 }));
    assert_ends(&agent.tool(&write_to_file("a", "new\n")), "conflict");
    assert_ends(&agent.tool(&search("a", "one", "1")), "applied");
    assert_ends(&agent.tool(&write_to_file("a", "new\n")), "conflict");
    agent.read(json!({ "path": "a", "start_line": 3 }));
    agent.read(json!({ "path": "a", "end_line": 2 }));
    assert_ends(&agent.tool(&write_to_file("a", "new\n")), "applied");

    agent.read(json!({ "path": "long" }));
    assert_ends(&agent.tool(&write_to_file("long", "new\n")), "conflict");
    agent.read(json!({ "path": "long", "start_line": 24_841 }));
    assert_ends(&agent.tool(&write_to_file("long", "new\n")), "applied");
}

#[test]
fn an_edit_to_a_file_that_was_never_read_is_no_reading_of_it() {
    let project = Project::new(&[("a", TEXT)]);
    let mut agent = Agent::start(&project, &["--yes"]);
    agent.tool(&search(".", "one", "1"));
    agent.read(json!({ "path": "a", "end_line": 2 }));
    assert_ends(&agent.tool(&write_to_file("a", "1\n2\n")), "conflict");
}

#[test]
fn a_line_typed_before_the_review_opened_is_not_known_to_the_caller() {
    let (project, mut editor, _) = holding(Persona::Helix);
    let mut agent = Agent::start(&project, &["--wait", "0"]);
    let rewrite = write_to_file("a", &TEXT.replace("one", "1"));
    agent.tool(&rewrite);
    editor.type_over("a", "four\n", "four\ntyped\n");
    editor.command("redline.review", json!([]));
    editor.command("redline.accept", json!([]));
    editor.save("a");
    editor.sync();
    assert_ends(&agent.tool(&rewrite), "applied");
    assert_ends(&agent.tool(&write_to_file("a", &TEXT.replace("one", "first"))), "conflict");
}

#[test]
fn a_file_that_was_loaded_just_before_our_write_is_out_of_date() {
    let (project, mut editor, mut agent) = holding(Persona::Neovim);
    let loaded = format!("{TEXT}shell\n");
    project.write("a", &loaded);
    assert_ends(&agent.tool(&search("a", "one", "1")), "applied");
    editor.close("a");
    editor.open_as("a", &loaded);
    editor.sync();
    assert_eq!(read(&mut agent, "a"), project.read("a"));
}

#[test]
fn a_file_that_appeared_after_a_failed_read_is_unread() {
    let project = Project::new(&[]);
    let mut agent = Agent::start(&project, &["--yes"]);
    for name in ["a", "b"] {
        agent.read(json!({ "path": name }));
    }
    project.write("a", "mine\n");
    assert_ends(&agent.tool(&write_to_file("a", "new\n")), "conflict");
    assert_ends(&agent.tool(&write_to_file("b", "new\n")), "applied");
}

#[test]
fn a_rewrite_cannot_drop_secrets_that_its_caller_cannot_read() {
    let names = [".env", "prod.env.bak", "#.env#", ".envrc.local", "secrets.prod.yaml", "x.auto.tfvars.json"];
    let project = Project::new(&names.map(|name| (name, "KEY=1\n")));
    let mut agent = Agent::start(&project, &["--yes"]);
    for name in names {
        assert_ends(&agent.tool(&write_to_file(name, "PORT=1\n")), "conflict");
    }
    for text in ["A=1\n", "A=2\n"] {
        assert_ends(&agent.tool(&write_to_file(".env.local", text)), "applied");
    }
}

#[test]
fn a_merge_is_an_undo_step_of_its_own_and_counts_no_more_once_undone() {
    let (project, mut editor, mut agent) = holding(Persona::Helix);
    editor.type_over("a", "one", "typed");
    editor.sync();
    project.write("a", TEXT.replace("four", "shell"));
    agent.tool_beside(&mut editor, &search("a", "two", "2"));
    assert_eq!(editor.applied.len(), 2);
    editor.type_over("a", "2", "two");
    editor.type_over("a", "shell", "four");
    editor.sync();
    marked(&mut editor, "a save would erase that");
    assert_eq!(read(&mut agent, "a"), "typed\ntwo\nthree\nshell\n");
}
