//! `redline undo`.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::json;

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
    project.run(&["sub", "-y", "one", "two", "."], "").succeeds();
    project.run(&["sub", "-y", "two", "three three", "."], "").succeeds();
    project.run(&["sub", "-y", "--root", "../other", "one", "other", "."], "").succeeds();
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
    project.run(&["sub", "-y", "k", "q", "."], "").succeeds();
    project.run(&["sub", "-y", "x", "y", "."], "").succeeds();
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
    // So much text fits no command line on Windows.
    let make_large =
        |old| assert_ends(&project.call(&["--yes"], &search("a", old, &"y".repeat(70_000))), "applied");
    make_large("x");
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
    project.run(&["sub", "-y", "-E", "y+", "z", "."], "").succeeds();
    assert_eq!(history(&project).len(), 1000);
    fs::rename(&entry, entry.with_file_name(format!("{:017}-large-{}.undo", 2000, 300 << 20))).unwrap();
    make_large("z");
    project.run(&["sub", "-y", "-E", "y+", "z", "."], "").succeeds();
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
        .filter(|path| Path::new(path).has_root())
        .filter_map(|path| fs::read_to_string(path).ok());
    texts.take(1500).enumerate().map(|(index, text)| (format!("{}/{index}.rs", index % 50), text)).collect()
}

#[test]
fn a_rename_across_a_real_tree_equals_another_engines_and_undoes() {
    let (project, files) = (Project::new(&[]), dependencies_source());
    assert!(files.len() > 1000, "{} files", files.len());
    files.iter().for_each(|(path, text)| project.write(path, text));
    let before = project.tree();
    project.run(&["sub", "--yes", "--whole-word", "self", "this_one", "."], "").succeeds();
    let word = regex::Regex::new(r"\bself\b").unwrap();
    assert!(files.iter().all(|(path, text)| project.read(path) == word.replace_all(text, "this_one")));
    assert!(project.tree() != before && project.tree().len() == before.len());
    project.run(&["undo", "--yes", "--quiet"], "").succeeds();
    assert!(project.tree() == before);
}

fn run_beside(project: &Project, editor: &mut Editor, args: &[&str]) -> String {
    editor.finish(start(&mut project.command(args), "")).succeeds()
}

#[test]
fn a_change_to_a_buffer_is_undone_and_redone_like_any_other() {
    let project = Project::new(&[("a", "one\ntwo\nthree\n")]);
    let mut editor = Editor::start(&project, Persona::Helix, "auto");
    editor.open("a");
    editor.sync();
    project.call(&["--yes"], &write_to_file("new/b", "made\n"));
    run_beside(&project, &mut editor, &["sub", "--yes", "--wait=0", "one", "1", "a"]);
    editor.type_over("a", "three", "typed");
    editor.sync();
    for (command, text, has_file) in [
        ("undo", "one\ntwo\ntyped\n", true),
        ("undo", "one\ntwo\ntyped\n", false),
        ("redo", "one\ntwo\ntyped\n", true),
        ("redo", "1\ntwo\ntyped\n", true),
    ] {
        run_beside(&project, &mut editor, &[command, "--yes"]);
        assert_eq!((editor.text("a").as_str(), project.path("new").exists()), (text, has_file), "{command}");
    }
    assert_eq!(project.read("new/b"), "made\n");
    assert_eq!(project.run(&["redo", "--yes"], "").code, Some(1));
}

#[test]
fn the_editor_undoes_buffers_and_disk_together() {
    let project = Project::new(&[("a", "keep\nold\n"), ("b", "old\n")]);
    let mut editor = Editor::start(&project, Persona::Helix, "auto");
    editor.open("a");
    editor.sync();
    run_beside(&project, &mut editor, &["sub", "--yes", "--wait=0", "old", "new", "."]);
    assert_eq!(project.run(&["undo", "--list"], "").succeeds().lines().count(), 1);
    assert!(editor.actions("a", "keep").is_empty());
    editor.choose("a", "new", "Undo: Replaced 2 occurrences in 2 files: `old` → `new`");
    assert_eq!([editor.text("a"), project.read("b")], ["keep\nold\n", "old\n"]);
    editor.choose("a", "old", "Redo: ");
    assert_eq!([editor.text("a"), project.read("b")], ["keep\nnew\n", "new\n"]);
    assert_ends(&editor.command("redline.undo", json!([])), "applied");
    assert_eq!(project.read("b"), "old\n");
}

#[test]
fn the_actions_follow_the_history_and_the_text() {
    let project = Project::new(&[("a", "one\ntwo\ngone\nthree\nfour\nfive\n")]);
    project.call(&["--yes"], &with(search("a", "one", "1"), json!({ "whole_word": true })));
    project.call(&["--yes"], &search("a", "gone\n", ""));
    let mut editor = Editor::start(&project, Persona::Helix, "auto");
    editor.open("a");
    let offered = |editor: &mut Editor, at| {
        let actions = editor.actions("a", at);
        let titles = actions.iter().filter_map(|action| action["title"].as_str());
        titles.filter(|title| title.contains("do: ")).collect::<Vec<_>>().join("; ")
    };
    // The changes were made before the editor started, and their lines have moved since.
    editor.type_over("a", "1\n", "top\n1\n");
    assert_eq!(offered(&mut editor, "three"), "Undo: Replaced 1 occurrence in a: `gone↵` removed");
    assert_eq!([offered(&mut editor, "five"), offered(&mut editor, "1")], ["", ""]);
    editor.choose("a", "three", "Undo: ");
    assert_eq!(offered(&mut editor, "gone"), "Redo: Replaced 1 occurrence in a: `gone↵` removed");
    editor.choose("a", "1", "Undo: Replaced 1 occurrence in a: `one` → `1`");
    assert_eq!(editor.text("a"), "top\none\ntwo\ngone\nthree\nfour\nfive\n");
    assert_eq!(offered(&mut editor, "one"), "Redo: Replaced 1 occurrence in a: `one` → `1`");
    project.run(&["undo", "--forget", "--yes"], "").succeeds();
    assert_eq!(offered(&mut editor, "one"), "");
}

#[test]
fn the_list_says_what_was_replaced_on_one_line_and_keeps_secrets() {
    let (long, key) = ("ü".repeat(40), "ghp_A1b2C3d4E5f6G7h8I9j0");
    let text = format!("let total = 1;\r\n\x1b[2J\r\n{long}\r\n{key}\r\n");
    let project = Project::new(&[("a", &text), (".env", "PASSWORD=cat\n")]);
    let listed = || project.run(&["undo", "--list"], "").succeeds().lines().next().unwrap().to_string();
    project.call(&["--yes"], &project.replace("a", "let total = 1;", "let totals = 1;"));
    assert_says(listed(), "in a: `total` → `totals`");
    project.call(&["--yes"], &project.replace("a", "= 1;", "= 1;;"));
    assert_says(listed(), "in a: `;` added");
    for (name, old, new, says) in [
        ("a", ";;", ";", "in a: `;;` → `;`".into()),
        ("a", "1;\n\x1b[2J", "2;", "in a: `1;↵^[[2J` → `2;`".into()),
        ("a", &long, "u", format!("in a: `{}…` → `u`", "ü".repeat(30))),
        ("a", key, "KEY", "in a: `ghp_A1b2…` → `KEY`".into()),
        (".env", "cat", "dog", "Replaced 1 occurrence in .env".into()),
    ] {
        project.run(&["sub", "--yes", old, new, name], "").succeeds();
        assert!(listed().ends_with(&says), "{}", listed());
    }
    (0..2).for_each(|_| drop(project.run(&["undo", "--yes"], "").succeeds()));
    let log = fs::read_to_string(project.home.join(".redline/log/redline.log")).unwrap();
    assert!(log.contains("Undo: Replaced 1 occurrence in a") && !log.contains("KEY"), "{log}");
}

#[test]
fn undo_merges_over_later_edits_in_files_of_any_size() {
    for (count, ending) in [(30, "\n"), (30, "\r\n"), (20_000, "\n")] {
        let later = |text: String| {
            format!("top\n{}", text.replace("line 14\n", "").replace("line 16\n", "sixteen\n"))
                .replace('\n', ending)
        };
        let project = Project::new(&[("a", &numbered(count).replace('\n', ending))]);
        project.call(&["--yes"], &search("a", "line 15\n", "fifteen\nmore\n"));
        let changed = later(numbered(count).replace("line 15\n", "fifteen\nmore\n"));
        project.write("a", &changed);
        project.run(&["undo", "--yes"], "").succeeds();
        assert!(project.read("a") == later(numbered(count)));
        project.run(&["redo", "--yes"], "").succeeds();
        assert!(project.read("a") == changed);
    }
}

#[test]
fn a_new_file_with_later_work_is_not_deleted() {
    let project = Project::new(&[]);
    project.call(&["--yes"], &write_to_file("a", "made\n"));
    project.write("a", "made\nlater\n");
    assert_says(project.run(&["undo", "--yes"], "").err, "(conflict)");
    project.write("a", "made\n");
    let mut editor = Editor::start(&project, Persona::Helix, "auto");
    editor.open("a");
    editor.type_over("a", "made\n", "made\ntyped\n");
    editor.sync();
    assert_says(project.run(&["undo", "--yes"], "").err, "(conflict)");
    assert_eq!(project.read("a"), "made\n");
}

#[cfg(unix)]
#[test]
fn a_redone_file_has_its_bytes_and_its_mode() {
    use std::os::unix::fs::PermissionsExt;
    let project = Project::new(&[]);
    project
        .call(&["--yes"], &with(write_to_file("a", "é\r\n"), serde_json::json!({ "encoding": "utf-16le" })));
    fs::set_permissions(project.path("a"), fs::Permissions::from_mode(0o710)).unwrap();
    let before = project.tree();
    for command in ["undo", "redo"] {
        project.run(&[command, "--yes"], "").succeeds();
    }
    assert_eq!(
        (project.tree(), project.path("a").metadata().unwrap().permissions().mode() & 0o777),
        (before, 0o710)
    );
}

#[test]
fn a_change_that_was_reverted_by_hand_makes_way_for_older_ones() {
    let project = Project::new(&[("a", "x\n"), ("b", "x\n")]);
    ["a", "b"].iter().for_each(|name| drop(project.call(&["--yes"], &search(name, "x", "y"))));
    project.write("b", "x\n");
    assert_says(project.run(&["undo", "--yes"], "").err, "already reverted");
    assert_eq!(project.read("a"), "y\n");
    project.run(&["undo", "--yes"], "").succeeds();
    assert_eq!(project.read("a"), "x\n");
}

#[test]
fn forgetting_erases_this_projects_history_alone() {
    let project = Project::new(&[("a", "x\n"), ("../other/a", "x\n")]);
    for (root, new) in [(".", "y"), ("../other", "z")] {
        project.call(&["--yes", "--root", root], &search("a", "x", new));
    }
    project.run(&["undo", "--yes"], "").succeeds();
    assert_eq!(project.run(&["undo", "--forget"], "").code, Some(1));
    project.run(&["undo", "--forget", "--yes"], "").succeeds();
    assert_eq!((history(&project).len(), project.run(&["redo", "--yes"], "").code), (1, Some(1)));
}

#[test]
fn an_undo_that_is_thrown_away_in_the_editor_does_not_count() {
    let project = Project::new(&[("a", "x\n"), ("older", "x\n")]);
    project.call(&["--yes"], &search("older", "x", "y"));
    let mut editor = Editor::start(&project, Persona::Helix, "auto");
    editor.open("a");
    editor.sync();
    run_beside(&project, &mut editor, &["sub", "--yes", "--wait=0", "x", "y", "a"]);
    editor.save("a");
    run_beside(&project, &mut editor, &["undo", "--yes"]);
    let listed = |command| project.run(&[command, "--list"], "").succeeds().matches(" ago ").count();
    assert_eq!([listed("undo"), listed("redo")], [1, 1]);
    editor.quit();
    assert_eq!([listed("undo"), listed("redo")], [2, 0]);
    project.run(&["undo", "--yes"], "").succeeds();
    assert_eq!([project.read("a"), project.read("older")], ["x\n", "y\n"]);
}

#[test]
fn a_change_that_a_typed_buffer_never_had_is_undone_by_saving_it() {
    let project = Project::new(&[("a", "one\ntwo\nthree\n")]);
    project.call(&["--yes"], &search("a", "one", "1"));
    let mut editor = Editor::start(&project, Persona::Helix, "auto");
    project.write("a", "one\ntwo\nthree\n");
    editor.open("a");
    editor.type_over("a", "three", "typed");
    editor.sync();
    project.write("a", "1\ntwo\nthree\n");
    assert_says(run_beside(&project, &mut editor, &["undo", "--yes"]), "overwriting is safe");
    assert_eq!(editor.text("a"), "one\ntwo\ntyped\n");
}

#[test]
fn a_redo_lands_in_its_own_function_or_nowhere() {
    let function = |name: &str| format!("def {name}(x):\n    a = x\n    b = x\n    return True\n\n");
    let (one, two, three) = (function("one"), function("two"), function("three"));
    let noted = one.replace("a = x", "a = x  # note");
    let edited = noted.replace("True", "False");
    let later = [
        ([&*noted, &three, &two].concat(), Some([&*edited, &three, &two].concat())),
        ([&*three, &noted, &two].concat(), Some([&*three, &edited, &two].concat())),
        ([&*one, &three, &two].concat(), None),
        (two.clone(), None),
        (three + &two, None),
    ];
    for (text, redone) in later {
        let project = Project::new(&[("a", &[&*noted, &two].concat())]);
        project.run(&["sub", "-y", &noted, &edited, "a"], "").succeeds();
        project.run(&["undo", "--yes"], "").succeeds();
        project.write("a", &text);
        let ran = project.run(&["redo", "--yes"], "");
        assert_eq!(ran.code == Some(0), redone.is_some(), "{}", ran.err);
        assert_eq!(project.read("a"), redone.unwrap_or(text));
    }
}

#[test]
fn a_file_that_is_back_as_it_was_does_not_stop_the_undo_of_the_others() {
    let project = Project::new(&[("a", "x = foo(1)\nend\n"), ("b", "y = foo(2)\nend\n")]);
    project.run(&["sub", "-y", "foo", "bar", "."], "").succeeds();
    project.write("b", "y = foo(2)\nend\n");
    project.run(&["undo", "--yes"], "").succeeds();
    assert_eq!([project.read("a"), project.read("b")], ["x = foo(1)\nend\n", "y = foo(2)\nend\n"]);
}

#[test]
fn a_line_that_is_only_as_long_as_it_was_is_not_taken_for_reverted() {
    let project = Project::new(&[("a", "top\nx + a10\nend\n"), ("b", "top\nx + a10\nend\n")]);
    project.call(&["--yes"], &search(".", "\nend", " + a14\nend"));
    project.write("b", "top\nx + a14\nend\n");
    let ran = project.run(&["undo", "--yes"], "");
    assert_says(ran.err, "b changed after this edit");
    assert_eq!(project.read("a"), "top\nx + a10 + a14\nend\n");
}

#[test]
fn a_thrown_away_undo_counts_for_nothing_only_if_the_disk_has_the_change() {
    for is_saved in [true, false] {
        let project = Project::new(&[("a", "top\nx\nend\n")]);
        let mut editor = Editor::start(&project, Persona::Helix, "auto");
        editor.open("a");
        editor.type_over("a", "x", "x typed");
        editor.sync();
        run_beside(&project, &mut editor, &["sub", "--yes", "--wait=0", "typed", "typed added", "a"]);
        if is_saved {
            editor.save("a");
        }
        run_beside(&project, &mut editor, &["undo", "--yes"]);
        editor.type_over("a", "top", "unsaved");
        editor.quit();
        if is_saved {
            project.write("a", "top\nx typed added later\nend\n");
        }
        let is_listed = |command| project.run(&[command, "--list"], "").succeeds().contains(" ago ");
        assert_eq!([is_listed("undo"), is_listed("redo")], [is_saved, !is_saved]);
    }
}

#[test]
fn an_undo_in_a_buffer_is_no_reload_though_the_file_had_that_text_just_now() {
    let project = Project::new(&[("a", "x\n")]);
    project.call(&["--yes"], &search("a", "x", "y"));
    let mut editor = Editor::start(&project, Persona::Helix, "auto");
    editor.open("a");
    editor.sync();
    for text in ["x\n", "y\n"] {
        project.write("a", text);
        run_beside(&project, &mut editor, &["sub", "--dry-run", text.trim(), "z", "a"]);
    }
    assert_ends(&editor.command("redline.undo", json!([])), "applied");
    assert_eq!(editor.text("a"), "x\n");
}

#[test]
fn a_change_that_only_a_buffer_has_lost_is_not_called_undone() {
    let project = Project::new(&[("a", "x\n"), ("b", "x\n")]);
    project.call(&["--yes"], &search(".", "x", "y"));
    let mut editor = Editor::start(&project, Persona::Helix, "auto");
    editor.open("a");
    editor.type_over("a", "y", "x");
    assert_says(editor.command("redline.undo", json!([]))["error"].clone(), "Save a first");
    assert_eq!([project.read("a"), project.read("b")], ["y\n", "y\n"]);
    project.write("a", "y\nlater\n");
    assert_says(editor.command("redline.undo", json!([]))["error"].clone(), "Merge the change on disk");
    editor.save("a");
    assert_ends(&editor.command("redline.undo", json!([])), "applied");
    assert_eq!([project.read("a"), project.read("b")], ["x\n", "x\n"]);
}
