//! What a caller hears is true of the files, also for a repeat, after a quit, and file by file.

use serde_json::{Value, json};

use crate::support::agent::Agent;
use crate::support::document::Persona;
use crate::support::editor::Editor;
use crate::support::*;

fn helix(open: &[&str]) -> (Project, Editor) {
    let project = Project::new(&[("a", "one\ntwo\n"), ("b", "one\ntwo\n")]);
    let mut editor = Editor::start(&project, Persona::Helix, "auto");
    open.iter().for_each(|name| editor.open(name));
    editor.sync();
    (project, editor)
}

fn states(outcome: &Value) -> Vec<String> {
    let files = outcome["files"].as_array().unwrap().iter();
    files
        .map(|file| format!("{} {}", file["path"].as_str().unwrap(), file["state"].as_str().unwrap()))
        .collect()
}

#[test]
fn an_outcome_that_is_no_longer_true_answers_no_repeat() {
    for quits in [false, true] {
        let (project, mut editor) = helix(&[]);
        let id = project.call(&["--wait", "0"], &growing("a"))["id"].take();
        editor.command("redline.accept", json!([id]));
        if quits {
            editor.quit();
        }
        project.write("a", "one\ntwo\n");
        let again = project.call(&["--yes"], &growing("a"));
        assert_eq!((ending(&again), project.read("a").as_str()), ("applied", "one more\ntwo\n"));
        assert_ne!(again["id"], id);
    }
}

#[test]
fn an_outcome_still_answers_after_a_change_elsewhere_in_the_file() {
    let (project, mut editor) = helix(&[]);
    let id = project.call(&["--wait", "0"], &growing("a"))["id"].take();
    editor.command("redline.accept", json!([id]));
    project.write("a", "one more\ntwo\nthree\n");
    assert_eq!(project.call(&["--yes"], &growing("a"))["id"], id);
    assert_eq!(project.read("a"), "one more\ntwo\nthree\n");
}

#[test]
fn asking_by_id_tells_that_the_edit_has_gone_since() {
    let (project, mut editor) = helix(&[]);
    let mut agent = Agent::start(&project, &["--wait", "0"]);
    let id = agent.tool(&growing("a"))["id"].take();
    editor.command("redline.accept", json!([id]));
    project.write("a", "one\ntwo\n");
    let outcome = agent.tool(&wait_for(&id));
    assert_eq!((ending(&outcome), states(&outcome)), ("not_applied", vec!["a dropped".into()]));
}

#[test]
fn a_verdict_outlives_a_killed_server() {
    for (command, end, text) in
        [("redline.accept", "applied", "one more\ntwo\n"), ("redline.reject", "rejected", "one\ntwo\n")]
    {
        let (project, mut editor) = helix(&[]);
        let mut agent = Agent::start(&project, &["--wait", "0"]);
        let id = agent.tool(&growing("a"))["id"].take();
        editor.command(command, json!([id]));
        editor.kill();
        assert_ends(&agent.tool(&wait_for(&id)), end);
        assert_eq!(project.read("a"), text);
    }
}

#[test]
fn an_edit_that_is_lost_with_the_editor_is_not_called_applied() {
    for is_killed in [false, true] {
        let (project, mut editor) = helix(&["a"]);
        let mut agent = Agent::start(&project, &[]);
        let call = agent.begin_tool(&growing("."));
        editor.told("To review");
        editor.choose("a", "one", "Review");
        let diff_file = editor.next_shown();
        editor.choose(diff_file, "#", "Accept all");
        editor.told("Save a (:w)");
        if is_killed {
            editor.kill();
        } else {
            editor.quit();
        }
        let outcome = agent.outcome(call);
        assert_eq!((ending(&outcome), &outcome["replacements"]), ("not_applied", &json!(1)));
        assert_eq!(states(&outcome), ["a dropped", "b saved"]);
        assert!(!outcome["llmContent"].as_str().unwrap().contains("Do not repeat"));
    }
}

#[test]
fn an_editor_that_takes_one_of_two_buffers_is_reported_so() {
    let (project, mut editor) = helix(&["a", "b"]);
    editor.holds_edits = true;
    let command = project.start_call(&["--yes"], &growing("."));
    let mut request = editor.question("workspace/applyEdit");
    request["params"]["edit"]["documentChanges"].as_array_mut().unwrap().pop();
    editor.apply(&request["params"]["edit"]);
    editor.answer_applied(&request, false);
    let outcome = editor.finish(command).outcome();
    assert_eq!((ending(&outcome), &outcome["replacements"]), ("not_applied", &json!(1)));
    assert_eq!(states(&outcome), ["a unsaved", "b not_applied"]);
    assert_says(outcome["error"]["message"].clone(), "it is in a, but not in b");
}

#[test]
fn a_person_hears_which_files_need_saving() {
    let (project, mut editor) = helix(&["a", "b"]);
    let ran = editor.finish(start(&mut project.command(&["sub", "--yes", "one", "1", "."]), ""));
    assert_says(ran.succeeds(), "Save a, b.");
    editor.told("Save a, b (:wa)");
}

#[test]
fn one_agents_exit_leaves_the_others_proposal() {
    let (project, mut editor) = helix(&[]);
    let [mut first, mut second, mut third] = [(); 3].map(|()| Agent::start(&project, &["--wait", "0"]));
    let id = first.tool(&growing("a"))["id"].take();
    assert!([&mut second, &mut third].into_iter().all(|agent| agent.tool(&growing("a"))["id"] == id));
    let own = first.tool(&growing("b"))["id"].take();
    drop(first);
    assert_says(editor.told("Withdrawn"), "in b");
    assert_ends(&editor.command("redline.accept", json!([own])), "invalid_parameter");
    assert_ends(&editor.command("redline.accept", json!([id])), "applied");
    // Each collects the one outcome, and neither applies the edit again.
    assert!([&mut second, &mut third].into_iter().all(|agent| agent.tool(&growing("a"))["id"] == id));
    assert_eq!(project.read("a"), "one more\ntwo\n");
}

#[cfg(target_os = "linux")]
#[test]
fn pending_calls_share_one_socket() {
    let project = Project::new(&[("a", &numbered(60))]);
    let _editor = Editor::start(&project, Persona::Helix, "auto");
    let mut agent = Agent::start(&project, &["--wait", "0"]);
    let mut open_files = |number: usize| {
        assert_ends(&agent.tool(&search("a", &format!("line {number}\n"), "x\n")), "pending");
        std::fs::read_dir(format!("/proc/{}/fd", agent.child.id())).unwrap().count()
    };
    let first = open_files(1);
    assert_eq!((2..=60).map(open_files).last(), Some(first));
}

#[test]
fn an_edit_that_gets_no_answer_frees_its_file_and_is_taken_back_if_it_comes_late() {
    let (project, mut editor) = helix(&["a"]);
    editor.holds_edits = true;
    let command = project.start_call(&["--yes"], &growing("a"));
    let request = editor.question("workspace/applyEdit");
    assert_ends(&editor.finish(command).outcome(), "timeout");
    editor.holds_edits = false;
    editor.answer_edit(&request);
    editor.told("taken back");
    assert_ends(
        &editor.finish(project.start_call(&["--yes"], &search("a", "two", "2"))).outcome(),
        "applied",
    );
    assert_eq!(editor.text("a"), "one\n2\n");
}

#[test]
fn the_log_names_calls_and_panics_but_holds_no_text() {
    let project = Project::new(&[("a", "s3cret\n")]);
    let mut editor = Editor::start(&project, Persona::Helix, "none");
    let id = editor.tool(&search("a", "s3cret", "h1dden"))["id"].take();
    Agent::start(&project, &["--yes"]).tool(&search("a", "h1dden s3cret", "x"));
    #[cfg(debug_assertions)]
    editor.request("redline/panic", json!({ "text": "s3cret" }));
    let doctor = project.run(&["doctor"], "").out;
    let log =
        std::fs::read_to_string(doctor.lines().find(|line| line.ends_with("redline.log")).unwrap().trim())
            .unwrap();
    for part in [
        id.as_str().unwrap(),
        "no_match",
        if cfg!(debug_assertions) { "panic: a test asked for this" } else { "" },
    ] {
        assert_says(log.as_str(), part);
    }
    assert!(!log.contains("s3cret") && !log.contains("h1dden"), "{log}");
}

#[test]
fn a_repeat_never_doubles_the_edit_in_a_file_that_still_has_it() {
    let (project, mut editor) = helix(&[]);
    let id = project.call(&["--wait", "0"], &growing("."))["id"].take();
    editor.command("redline.accept", json!([id]));
    project.write("a", "one\ntwo\n");
    project.write("b", "one more, typed on\ntwo\n");
    let outcome = project.call(&["--yes"], &growing("."));
    assert_eq!((&outcome["id"], states(&outcome)), (&id, vec!["a dropped".into(), "b saved".into()]));
    assert!(outcome["returnDisplay"].as_str().unwrap().starts_with("--- a/b\n"));
}

#[test]
fn an_edit_that_the_disk_has_lost_is_gone_though_a_typed_buffer_still_shows_it() {
    let (project, mut editor) = helix(&["a"]);
    let mut agent = Agent::start(&project, &["--wait", "0"]);
    let id = agent.tool(&growing("a"))["id"].take();
    editor.command("redline.accept", json!([id]));
    editor.save("a");
    editor.type_over("a", "two", "typed");
    editor.sync();
    project.write("a", "one\ntwo\n");
    assert_eq!(states(&agent.tool(&wait_for(&id))), ["a dropped"]);
}

#[test]
fn one_agents_repeat_leaves_the_other_a_true_outcome() {
    let (project, mut editor) = helix(&[]);
    let [mut first, mut second] = [(); 2].map(|()| Agent::start(&project, &["--wait", "0"]));
    let id = first.tool(&growing("a"))["id"].take();
    assert_eq!(second.tool(&growing("a"))["id"], id);
    editor.command("redline.accept", json!([id]));
    project.write("a", "other\n");
    assert_ends(&first.tool(&growing("a")), "no_match");
    editor.quit();
    assert_eq!(states(&second.tool(&wait_for(&id))), ["a dropped"]);
}

#[test]
fn a_repeat_does_not_add_a_line_again_that_the_person_has_reworded() {
    let (project, mut editor) = helix(&[]);
    let adding = search("a", "one\n", "one\n# Checks the user.\n");
    let id = project.call(&["--wait", "0"], &adding)["id"].take();
    editor.command("redline.accept", json!([id]));
    project.write("a", "one\n// Who is asking?\ntwo\n");
    let outcome = project.call(&["--yes"], &adding);
    assert_eq!((&outcome["id"], states(&outcome)), (&id, vec!["a dropped".into()]));
    assert_eq!(project.read("a"), "one\n// Who is asking?\ntwo\n");
}

#[test]
fn a_repeat_does_not_double_an_edit_that_only_another_editor_has() {
    let (project, mut editor) = helix(&[]);
    let id = project.call(&["--wait", "0"], &growing("a"))["id"].take();
    editor.command("redline.accept", json!([id]));
    project.write("a", "one\ntwo\n");
    let mut other = Editor::start(&project, Persona::Helix, "auto");
    other.open("a");
    other.type_over("a", "one", "one more");
    other.sync();
    let outcome = project.call(&["--wait", "0"], &growing("a"));
    assert_eq!((&outcome["id"], states(&outcome)), (&id, vec!["a unsaved".into()]));
}

#[test]
fn an_edit_that_is_redone_into_a_buffer_is_unsaved_whichever_editor_took_it_first() {
    for (restarts, changes_disk) in [(false, true), (true, false), (true, true)] {
        let (project, mut editor) = helix(&[]);
        let mut agent = Agent::start(&project, &["--wait", "0"]);
        let id = agent.tool(&growing("a"))["id"].take();
        editor.command("redline.accept", json!([id]));
        editor.finish(start(&mut project.command(&["undo", "--yes"]), "")).succeeds();
        if restarts {
            editor.quit();
            editor = Editor::start(&project, Persona::Helix, "auto");
        }
        editor.open("a");
        assert_ends(&editor.command("redline.redo", json!([])), "applied");
        if changes_disk {
            project.write("a", "one\ntwo\nthree\n");
        }
        assert_eq!(states(&agent.tool(&wait_for(&id))), ["a unsaved"]);
    }
}
