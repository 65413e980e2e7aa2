//! Which editor a call reaches, and what happens when it cannot.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::agent::Agent;
use crate::support::document::Persona;
use crate::support::editor::{Editor, uri};
use crate::support::*;

fn edit() -> Value {
    search("a", "x", "y")
}

fn in_editors_folder(project: &Project, extension: &str) -> Vec<PathBuf> {
    let paths =
        std::fs::read_dir(project.home.join(".redline/editors")).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().unwrap() == extension).collect()
}

fn editor_in(project: &Project, root: PathBuf) -> Editor {
    Editor::start_with(project, Persona::Helix, |params| {
        params["workspaceFolders"][0]["uri"] = uri(&root).into()
    })
}

#[test]
fn the_editor_with_the_file_open_wins_and_else_the_last_used() {
    let project = Project::new(&[("a", "x\n"), ("b", "x\n"), ("c", "x\n"), ("../other/k", "")]);
    let (mut first, mut second) =
        (Editor::start(&project, Persona::Helix, "auto"), Editor::start(&project, Persona::Neovim, "auto"));
    let mut stranger = editor_in(&project, project.root.with_file_name("other"));
    first.open("a");
    first.sync();
    second.open("unrelated");
    second.sync();
    stranger.open("c");
    stranger.sync();
    let pending = project.call(&["--wait", "0"], &search("b", "x", "y"));
    second.told("in b");
    for (name, editor) in [("a", &mut first), ("c", &mut stranger)] {
        project.call(&["--wait", "0"], &search(name, "x", "y"));
        editor.told(&format!("in {name}"));
        editor.type_over(name, "x", "z");
        editor.sync();
    }
    assert_eq!(project.call(&["--wait", "0"], &search("b", "x", "y"))["id"], pending["id"]);
    assert_says(
        project.run(&["doctor", "b"], "").out,
        &format!("reaches helix (server {})", first.child.id()),
    );
}

#[test]
fn a_folder_search_leaves_another_editors_unsaved_text_alone() {
    let project = Project::new(&[("a", "x\n"), ("b", "x\n")]);
    let (mut first, mut second) =
        (Editor::start(&project, Persona::Helix, "auto"), Editor::start(&project, Persona::Helix, "auto"));
    first.open_as("a", "x unsaved\n");
    first.sync();
    second.open_as("b", "x unsaved\n");
    second.sync();
    let outcome = second.finish(project.start_call(&["--yes"], &search(".", "x", "y"))).outcome();
    assert_says(outcome["notes"].clone(), "another editor: a");
    assert_eq!([project.read("a"), second.text("b")], ["x\n", "y unsaved\n"]);
}

#[test]
fn the_callers_root_and_rules_hold_in_a_wider_workspace() {
    let project = Project::new(&[("a", "x\n"), (".rooignore", "a\n"), ("../wide", "x\n")]);
    let _editor = editor_in(&project, project.root.parent().unwrap().into());
    assert_ends(&project.call(&["--yes"], &edit()), "ignored");
    assert_ends(&project.call(&["--yes"], &search("../wide", "x", "y")), "outside_workspace");
}

#[test]
fn editors_may_start_and_die_under_one_agent() {
    let project = Project::new(&[("a", "x\n")]);
    let mut agent = Agent::start(&project, &[]);
    assert_ends(&agent.tool(&edit()), "no_reviewer");
    for is_killed in [false, true] {
        let mut editor = Editor::start(&project, Persona::Helix, "auto");
        let call = agent.begin_tool(&edit());
        editor.told("To review");
        editor.command("redline.review", json!([]));
        if is_killed {
            editor.child.kill().unwrap();
        }
        drop(editor.child.stdin.take());
        editor.child.wait().unwrap();
        assert_ends(&agent.outcome(call), "not_applied");
        assert_eq!(project.path(".redline").exists(), is_killed);
        assert_ends(&agent.tool(&edit()), "no_reviewer");
        assert!(
            ["json", "lock", "sock"]
                .iter()
                .all(|extension| in_editors_folder(&project, extension).is_empty())
        );
    }
    assert_eq!(project.read("a"), "x\n");
}

#[test]
fn a_long_home_path_works() {
    let mut project = Project::new(&[("a", "x\n")]);
    project.home.push("long".repeat(40));
    let mut editor = Editor::start(&project, Persona::Helix, "auto");
    assert_ends(&project.call(&["--wait", "0"], &edit()), "pending");
    editor.quit();
}

#[test]
fn an_editor_that_cannot_be_reached_is_not_taken_for_none() {
    let project = Project::new(&[("a", "x\n")]);
    let _editor = Editor::start(&project, Persona::Helix, "auto");
    let path = in_editors_folder(&project, "json").remove(0);
    let info: Value = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
    for (field, value, says) in
        [("protocol", json!(999), "Restart"), ("address", json!(project.path("a/hidden.sock")), "sandbox")]
    {
        let mut changed = info.clone();
        changed[field] = value;
        std::fs::write(&path, changed.to_string()).unwrap();
        let outcome = project.call(&["--yes"], &edit());
        assert_ends(&outcome, "io");
        assert_says(outcome, says);
        assert_eq!(project.run(&["doctor"], "").code, Some(1));
    }
    assert_eq!(project.read("a"), "x\n");
}

#[cfg(unix)]
#[test]
fn the_socket_is_private_and_survives_bad_messages() {
    use std::io::{BufRead, BufReader, Write};
    use std::os::unix::fs::PermissionsExt;

    let project = Project::new(&[("a", "x\n")]);
    let _editor = Editor::start(&project, Persona::Helix, "auto");
    let info: Value =
        serde_json::from_slice(&std::fs::read(&in_editors_folder(&project, "json")[0]).unwrap()).unwrap();
    let address = PathBuf::from(info["address"].as_str().unwrap());
    for path in [&address, address.parent().unwrap()] {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0);
    }
    let mut socket = BufReader::new(std::os::unix::net::UnixStream::connect(address).unwrap());
    for line in [&b"\xff{\n"[..], b"{\"Run\": 1}\n", b"{\"Show\": {\"id\": \"none\"}}\n"] {
        socket.get_mut().write_all(line).unwrap();
        assert_says((&mut socket).lines().next().unwrap().unwrap(), "invalid_parameter");
    }
    assert_ends(&project.call(&["--wait", "0"], &edit()), "pending");
}

#[test]
fn helix_reviews_its_whole_repository_whatever_folder_it_names() {
    let project = Project::new(&[("a", "x\n"), (".git/HEAD", ""), ("module/go.mod", "")]);
    let mut editor = editor_in(&project, project.path("module"));
    assert_ends(&project.call(&["--wait", "0"], &edit()), "pending");
    assert_ends(&editor.tool(&search("../a", "x", "y")), "outside_workspace");
}
