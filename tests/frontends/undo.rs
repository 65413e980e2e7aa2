//! `redline undo`.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use crate::support::document::Persona;
use crate::support::editor::Editor;
use crate::support::*;

fn history(project: &Project) -> Vec<PathBuf> {
    let paths =
        fs::read_dir(project.home.join(".redline/history")).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|extension| extension == "undo")).collect()
}

#[test]
fn changes_are_undone_newest_first_and_only_in_this_workspace() {
    let project = Project::new(&[("a", "one\n"), ("../other/a", "one\n")]);
    project.run(&["sub", "-y", "one", "two"], "").succeeds();
    project.run(&["sub", "-y", "two", "three three"], "").succeeds();
    project.run(&["sub", "-y", "--root", "../other", "one", "other"], "").succeeds();
    assert_eq!(
        project.run(&["undo", "--list"], "").succeeds().matches("Replaced 1 occurrence in a").count(),
        2
    );

    let unasked = project.run(&["undo"], "y\n");
    assert!(
        unasked.code == Some(1)
            && unasked.out.contains("-three three\n+two\n")
            && unasked.err.contains("--yes"),
        "{unasked:?}"
    );
    for text in ["two\n", "one\n"] {
        project.run(&["undo", "--yes"], "").succeeds();
        assert_eq!(project.read("a"), text);
    }
    assert_eq!(project.run(&["undo", "--yes"], "").code, Some(1));
    assert_eq!(project.read("../other/a"), "other\n");
}

#[test]
fn later_work_is_never_overwritten() {
    let project = Project::new(&[("a", "x\n"), ("b", "x\n"), ("c", "k\n")]);
    project.run(&["sub", "-y", "k", "q"], "").succeeds();
    project.run(&["sub", "-y", "x", "y"], "").succeeds();
    let mut editor = Editor::start(&project, Persona::Helix, "auto");
    editor.open_as("a", "y and unsaved\n");
    editor.sync();
    assert_says(project.run(&["undo", "--yes"], "").err, "(conflict)");
    editor.quit();
    project.write("b", "y later\n");
    assert_says(project.run(&["undo", "--yes"], "").err, "b changed after");
    assert_eq!(project.read("a"), "y\n");

    let listed = project.run(&["undo", "--list"], "").succeeds();
    project.run(&["undo", "--yes", &listed.lines().last().unwrap()[..6]], "").succeeds();
    assert_eq!(project.read("c"), "k\n");
}

#[test]
fn the_history_is_private_and_bounded() {
    let project = Project::new(&[("a", "x\n")]);
    project.run(&["sub", "-y", "x", &"y".repeat(70_000)], "").succeeds();
    let entry = history(&project).remove(0);
    #[cfg(unix)]
    for path in [&entry, entry.parent().unwrap()] {
        assert_eq!(
            std::os::unix::fs::PermissionsExt::mode(&path.metadata().unwrap().permissions()) & 0o077,
            0
        );
    }
    (0..1100)
        .for_each(|time| fs::write(entry.with_file_name(format!("{time:017}-older-9.undo")), "").unwrap());
    project.run(&["sub", "-y", "-E", "y+", "z"], "").succeeds();
    assert_eq!(history(&project).len(), 1000);
    fs::rename(&entry, entry.with_file_name(format!("{:017}-large-{}.undo", 2000, 300 << 20))).unwrap();
    project.run(&["sub", "-y", "z", &"y".repeat(70_000)], "").succeeds();
    project.run(&["sub", "-y", "-E", "y+", "z"], "").succeeds();
    assert_eq!(history(&project).len(), 3);
}

/// `data/format-1.undo` stands for what users have stored. It must never be written again.
#[test]
fn a_history_of_format_1_opens() {
    let project = Project::new(&[("a.txt", &format!("\u{feff}new\r\n{}new\r\n", "-".repeat(200)))]);
    project.write("b.txt", b"caf\xe9 new\n");
    let root = serde_json::json!(project.root).to_string();
    let stored = include_bytes!("../data/format-1.undo");
    let (head, rest) = stored.split_at(stored.iter().position(|byte| *byte == b'\n').unwrap());
    let head = str::from_utf8(head).unwrap().replace("{root}", root.trim_matches('"'));
    let store = |head: &str, rest: &[u8]| {
        project.write(
            "../../home/.redline/history/01700000000000000-stored-1.undo",
            [head.as_bytes(), rest].concat(),
        )
    };

    store(&head.replace("\"format\":1", "\"format\":99"), rest);
    assert_says(project.run(&["undo", "--yes"], "").err, "Upgrade");
    store(&head, &rest[..rest.len() - 1]);
    assert_says(project.run(&["undo", "--yes"], "").err, "damaged");
    store(&head, rest);
    project.run(&["undo", "--yes"], "").succeeds();
    assert_eq!(project.read("a.txt"), format!("\u{feff}older\r\n{}older\r\n", "-".repeat(200)));
    assert_eq!(fs::read(project.path("b.txt")).unwrap(), b"caf\xe9 older\n");
}

/// Real source: the files of our dependencies, as rustc listed them for this build.
fn dependencies_source() -> Vec<(String, String)> {
    let lists = fs::read_dir(std::env::current_exe().unwrap().parent().unwrap())
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let lists: Vec<String> = lists
        .filter(|path| path.extension().is_some_and(|extension| extension == "d"))
        .map(|path| fs::read_to_string(path).unwrap())
        .collect();
    let paths: BTreeSet<String> = lists
        .iter()
        .flat_map(|list| list.lines())
        .filter_map(|line| Some(line.strip_suffix(".rs:")?.replace("\\ ", " ") + ".rs"))
        .collect();
    let texts = paths
        .iter()
        .filter(|path| Path::new(path).is_absolute())
        .filter_map(|path| fs::read_to_string(path).ok());
    texts.take(1500).enumerate().map(|(index, text)| (format!("{}/{index}.rs", index % 50), text)).collect()
}

#[test]
fn a_rename_across_a_real_tree_equals_another_engines_and_undoes() {
    let (project, files) = (Project::new(&[]), dependencies_source());
    assert!(files.len() > 1000, "{} files", files.len());
    files.iter().for_each(|(path, text)| project.write(path, text));
    let before = project.tree();
    project.run(&["sub", "--yes", "--whole-word", "self", "this_one"], "").succeeds();
    let word = regex::Regex::new(r"\bself\b").unwrap();
    assert!(files.iter().all(|(path, text)| project.read(path) == word.replace_all(text, "this_one")));
    assert!(project.tree() != before && project.tree().len() == before.len());
    project.run(&["undo", "--yes", "--quiet"], "").succeeds();
    assert!(project.tree() == before);
}
