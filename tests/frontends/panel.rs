//! The replace panel, through scripted editors.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::document::Persona;
use crate::support::editor::{Editor, uri};
use crate::support::*;

struct Panel {
    editor: Editor,
    path: PathBuf,
}

impl Panel {
    /// Opens it by the code action, with the cursor at the start of `at` in the file `a`.
    fn open(project: &Project, persona: Persona, at: &str) -> Self {
        let mut editor = Editor::start(project, persona, "file");
        editor.open("a");
        Self::open_in(editor, at)
    }

    fn open_in(mut editor: Editor, at: &str) -> Self {
        let cursor = editor.document("a").range_of(at)["start"].clone();
        let actions = editor.actions_in("a", json!({ "start": cursor, "end": cursor }), json!({}));
        editor.pick(&actions, "Search and replace…");
        let path = editor.next_shown();
        let mut panel = Self { editor, path };
        panel.settles(None);
        panel
    }

    fn text(&self) -> String {
        self.editor.text(&self.path)
    }

    fn status(&self) -> String {
        self.text().lines().find(|line| line.starts_with('#')).unwrap().into()
    }

    /// Waits for a complete list other than the one that had `status`.
    fn settles(&mut self, status: Option<String>) {
        let path = self.path.clone();
        self.editor.until("a new list", |editor| {
            let text = editor.text(&path);
            !text.contains("# Searching") && status.as_ref().is_none_or(|status| !text.contains(status))
        });
        // Once this is answered, the server has seen the list too.
        self.editor.actions(&path, "#");
    }

    fn edit(&mut self, old: &str, new: &str) {
        self.editor.type_over(&self.path, old, new);
    }

    /// Changes fields, each given as its whole line, and waits for the list.
    fn set(&mut self, lines: &[&str]) {
        let status = self.status();
        for line in lines {
            let (text, label) = (self.text(), line.split(':').next().unwrap());
            let old = text.lines().find(|old| old.starts_with(label)).unwrap();
            self.editor.type_unsent(&self.path, old, line);
        }
        self.editor.flush();
        self.settles(Some(status));
    }

    fn rows(&self) -> Vec<String> {
        self.text().lines().filter(|line| line.starts_with(['@', '-', '+'])).map(String::from).collect()
    }

    fn choose(&mut self, at: &str, title: &str) -> Value {
        self.editor.choose(&self.path, at, title)
    }

    fn accept(&mut self) -> Value {
        self.choose("search:", "Accept all")
    }

    /// Waits for an error, and gives its line.
    fn error(&mut self, part: &str) -> u64 {
        let path = self.path.clone();
        let find = |editor: &Editor| {
            let is_it =
                |mark: &&Value| mark["severity"] == 1 && mark["message"].as_str().unwrap().contains(part);
            editor.diagnostics(&path).iter().find(is_it)?["range"]["start"]["line"].as_u64()
        };
        self.editor.until(part, |editor| find(editor).is_some());
        find(&self.editor).unwrap()
    }
}

#[test]
fn skips_and_hand_edits_outlast_a_new_replacement_and_one_undo_takes_all_back() {
    for persona in [Persona::Helix, Persona::Neovim, Persona::VsCode] {
        let closed = "\u{feff}é cat, cat, cat\r\ncat\r\nlast cat";
        let project = Project::new(&[("a", "a cat\n"), ("odd [b] é", closed), ("c", "cat\n")]);
        let mut editor = Editor::start(&project, persona, "file");
        editor.open("a");
        editor.type_over("a", "\n", "\nunsaved cat\n");
        let mut panel = Panel::open_in(editor, "at\n");
        assert!(
            panel.text().starts_with("search: cat\nreplace: \noptions: \nfiles: \n# 8 matches in 3 files.")
        );
        panel.set(&["replace: dog"]);
        panel.choose("dog, dog\n", "Skip this match");
        panel.choose("@@ c", "Skip this file");
        panel.edit("-2: cat\n", "");
        panel.edit("+3: last dog", "+3: last cow\n+and calf");
        panel.set(&["replace: cat"]);
        assert!(panel.rows().is_empty());
        panel.set(&["replace: $1 fox"]);
        assert_says(panel.status(), "8 matches in 3 files. 3 skipped.");

        assert_says(panel.accept()["summary"].clone(), "Replaced 5 occurrences");
        assert_eq!(panel.editor.text("a"), "a $1 fox\nunsaved $1 fox\n");
        assert_eq!(project.read("odd [b] é"), "\u{feff}é $1 fox, cat, $1 fox\r\ncat\r\nlast cow\r\nand calf");
        assert_eq!(project.read("c"), "cat\n");
        assert_eq!(panel.editor.is_open(&panel.path), persona == Persona::Helix);
        assert_ends(&panel.editor.command("redline.undo", json!([])), "applied");
        assert_eq!(
            (panel.editor.text("a").as_str(), project.read("odd [b] é").as_str()),
            ("a cat\nunsaved cat\n", closed)
        );
        panel.editor.quit();
        assert!(!project.path(".redline").exists());
    }
}

#[test]
fn the_history_quotes_nothing_from_a_secret_file() {
    let project = Project::new(&[("a", "cat\n"), ("secrets.json", "cat\n")]);
    let mut panel = Panel::open(&project, Persona::Helix, "cat");
    panel.set(&["replace: dog"]);
    assert_ends(&panel.accept(), "applied");
    let listed = panel.editor.finish(start(&mut project.command(&["undo", "--list"]), "")).out;
    assert!(listed.trim_end().ends_with("Replaced 2 occurrences in 2 files"), "{listed}");
}

#[test]
fn a_fault_is_marked_on_its_field_and_nothing_is_accepted() {
    let project = Project::new(&[("a", "cat\n")]);
    let mut panel = Panel::open(&project, Persona::Helix, "cat");
    let rows: [(&[&str], &str, u64); 6] = [
        (&["search: (c", "options: regex"], "group", 0),
        (&["search: c", "replace: $1"], "no group $1", 1),
        (&["replace: x", "options: regex case-styles"], "case-styles takes a name", 2),
        (&["options: regx"], "\"regx\" is no option", 2),
        (&["options: ", "files: *.rs"], "No file matches", 3),
        (&["files: .."], "Outside the workspace", 3),
    ];
    for (fields, message, line) in rows {
        panel.set(fields);
        assert_eq!(panel.error(message), line, "{fields:?}");
        assert_ends(&panel.accept(), "invalid_parameter");
    }
    panel.set(&["files: "]);
    for (old, new, message) in [
        ("-1: cat", "-1: cab", "Only + lines"),
        ("@@ a @@", "@@ b @@", "not in the list"),
        ("+1: xat", "+1: xat\nstray", "Start this line with +"),
        ("replace: x", "x, with no label", "needs its label"),
    ] {
        panel.edit(old, new);
        panel.error(message);
        assert_says(panel.accept()["error"]["message"].clone(), message);
        panel.edit(new, old);
    }
    assert_eq!(panel.editor.text("a"), "cat\n");
    assert_ends(&panel.accept(), "applied");
    assert_eq!(panel.editor.text("a"), "xat\n");
}

#[test]
fn files_takes_folders_globs_and_lines() {
    let names = ["a", "lib/b.rs", "lib/c.md", "my docs/d, e.md", "src/f.rs"];
    let project = Project::new(&names.map(|name| (name, "cat\ncat\n")));
    let mut panel = Panel::open(&project, Persona::Helix, "cat");
    let rows: [(&str, &[usize]); 7] = [
        ("lib", &[1, 2]),
        ("lib src", &[1, 2, 4]),
        ("*.rs, a", &[]),
        ("lib/ *.md", &[2]),
        ("my docs/d, e.md", &[3]),
        ("my docs, src", &[3, 4]),
        ("!*.{md,rs}", &[0]),
    ];
    for (files, expected) in rows {
        panel.set(&[&format!("files: {files}")]);
        let headings = Vec::from_iter(panel.rows().into_iter().filter(|row| row.starts_with('@')));
        assert_eq!(
            headings,
            Vec::from_iter(expected.iter().map(|at| format!("@@ {} @@", names[*at]))),
            "{files}"
        );
    }
    panel.set(&["files: src/f.rs:2-2"]);
    assert_eq!(panel.rows(), ["@@ src/f.rs @@", "-2: cat", "+2: "]);
}

#[test]
fn a_cut_list_says_what_accepting_does() {
    for (title, left) in [("Accept all", 1), ("Accept only the 999 listed", 201)] {
        let project =
            Project::new(&[("a", "cat\n"), ("b", &"cat\n".repeat(1099)), ("c", &"cat\n".repeat(100))]);
        let mut panel = Panel::open(&project, Persona::Helix, "cat");
        panel.set(&["replace: dog"]);
        assert_says(panel.text(), "The list is cut after 1000. Accept all also replaces the other 200.");
        panel.choose("+7: ", "Skip this match");
        assert_ends(&panel.choose("search:", title), "applied");
        assert_eq!((project.read("b") + &project.read("c")).matches("cat").count(), left);
        assert_eq!(project.read("b").lines().position(|line| line == "cat"), Some(6));
    }
}

#[test]
fn a_list_that_an_undo_brings_back_is_read_as_that_list() {
    let project = Project::new(&[("a", "cat\nthe cat\n")]);
    let mut panel = Panel::open(&project, Persona::Helix, "cat");
    panel.set(&["replace: dog"]);
    let earlier = panel.text();
    panel.set(&["replace: fox"]);
    let (status, undone) = (panel.status(), earlier.replace("replace: dog", "replace: fox"));
    panel.editor.retype(&panel.path, &undone);
    panel.editor.until("a mark on the list", |editor| {
        json!(editor.diagnostics(&panel.path)).to_string().contains("for earlier fields")
    });
    assert_says(panel.accept()["error"]["message"].clone(), "out of date");
    panel.settles(Some(earlier.lines().nth(4).unwrap().into()));
    assert_ne!(panel.status(), status);
    assert_eq!(panel.rows(), ["@@ a @@", "-1: cat", "+1: fox", "-2: the cat", "+2: the fox"]);

    panel.editor.retype(&panel.path, &earlier);
    assert_ends(&panel.accept(), "applied");
    assert_eq!(panel.editor.text("a"), "dog\nthe dog\n");
}

#[test]
fn a_replacement_is_made_once_and_only_for_matches_that_were_listed() {
    let project = Project::new(&[("a", "cat cow\n")]);
    let mut panel = Panel::open(&project, Persona::Helix, "cat");
    let actions = panel.editor.actions(&panel.path, "search:");
    panel.editor.holds_edits = true;
    panel.edit("search: cat", "search: cow");
    assert_says(panel.editor.pick(&actions, "Accept all")["error"]["message"].clone(), "not complete");
    let list = panel.editor.question("workspace/applyEdit");
    panel.editor.holds_edits = false;
    panel.editor.answer_edit(&list);
    panel.settles(None);
    panel.edit("replace: ", "replace: cows");
    assert_ends(&panel.editor.pick(&actions, "Accept all"), "applied");
    assert_says(panel.editor.pick(&actions, "Accept all")["error"]["message"].clone(), "has been made");
    assert_eq!(panel.editor.text("a"), "cat cows\n");
}

#[test]
fn the_list_follows_typing_in_a_file_and_a_clash_on_disk_changes_nothing() {
    let project = Project::new(&[("a", "cat one\ncat two\n"), ("b", "cat\n")]);
    let mut panel = Panel::open(&project, Persona::Helix, "cat");
    panel.set(&["replace: dog"]);
    panel.choose("+1: dog one", "Skip this match");
    panel.edit("dog two", "two dogs");
    let status = panel.status();
    panel.editor.type_over("a", "cat one", "cat new\ncat one");
    panel.settles(Some(status));
    assert_eq!(panel.rows()[..5], ["@@ a @@", "-1: cat new", "+1: dog new", "-3: cat two", "+3: two dogs"]);

    let status = panel.status();
    project.write("b", "wild cat\n");
    assert_ends(&panel.accept(), "conflict");
    assert_eq!(panel.editor.text("a"), "cat new\ncat one\ncat two\n");
    panel.settles(Some(status));
    assert_ends(&panel.accept(), "applied");
    assert_eq!(
        (panel.editor.text("a").as_str(), project.read("b").as_str()),
        ("dog new\ncat one\ntwo dogs\n", "wild dog\n")
    );
}

#[test]
fn a_selection_of_several_lines_becomes_a_regex_in_the_panel_that_is_open() {
    let project = Project::new(&[("a", "f(a)\r\n  .g[0]\r\nf(a)\r\n")]);
    let mut panel = Panel::open(&project, Persona::Helix, "f");
    let (status, range) = (panel.status(), panel.editor.document("a").range_of("(a)\r\n  .g[0]\r\n"));
    let actions = panel.editor.actions_in("a", range, json!({}));
    assert_eq!(panel.editor.pick(&actions, "Search and replace…")["uri"], uri(&panel.path));
    panel.settles(Some(status));
    assert!(
        panel.text().starts_with("search: \\(a\\)\\n  \\.g\\[0\\]\nreplace: \noptions: regex\n"),
        "{}",
        panel.text()
    );
    panel.set(&["replace: (b)\\n\\t.h"]);
    assert_ends(&panel.accept(), "applied");
    assert_eq!(panel.editor.text("a"), "f(b)\r\n\t.h\r\nf(a)\r\n");
}

#[test]
fn zed_gets_no_second_list_before_it_has_shown_the_first() {
    let project = Project::new(&[("a", "cat\n")]);
    let mut editor = Editor::start(&project, Persona::Zed, "file");
    editor.holds_edits = true;
    editor.command("redline.panel", json!([{ "selection": "cat" }]));
    let is_panel = |path: &PathBuf| path.extension().is_some_and(|extension| extension == "patch");
    let find = || project.path(".redline").read_dir().ok()?.map(|entry| entry.unwrap().path()).find(is_panel);
    eventually("the panel's file", || find().is_some_and(|path| path.metadata().unwrap().len() > 0));
    let path = find().unwrap();
    editor.open(&path);
    let first = editor.question("workspace/applyEdit");
    editor.answer_applied(&first, true);
    let mut panel = Panel { editor, path };
    panel.edit("replace: ", "replace: dog");
    // A second list would be for a text that Zed no longer has.
    std::thread::sleep(std::time::Duration::from_millis(600));
    panel.editor.sync();
    assert!(!panel.editor.has_question());

    let mut rebased = first["params"]["edit"].clone();
    rebased["documentChanges"][0]["textDocument"]["version"] =
        panel.editor.document(&panel.path).version.into();
    assert!(panel.editor.apply(&rebased));
    panel.editor.holds_edits = false;
    let status = panel.status();
    panel.editor.flush();
    panel.settles(Some(status));
    assert_eq!(panel.rows(), ["@@ a @@", "-1: cat", "+1: dog"]);
}

#[test]
fn blanks_beside_a_selected_word_are_left_out_and_a_name_may_be_quoted() {
    let project = Project::new(&[("a", "cat one\n"), ("my, file", "cat\n"), ("b", "cat\n"), ("c", "cat\n")]);
    let mut editor = Editor::start(&project, Persona::Helix, "file");
    editor.open("a");
    let actions = editor.actions_in("a", editor.document("a").range_of("cat "), json!({}));
    editor.pick(&actions, "Search and replace…");
    let path = editor.next_shown();
    let mut panel = Panel { editor, path };
    panel.settles(None);
    panel.set(&["files: \"my, file\" b"]);
    assert_eq!(panel.rows(), ["@@ b @@", "-1: cat", "+1: ", "@@ my, file @@", "-1: cat", "+1: "]);
}

#[test]
fn an_undo_brings_the_list_back_in_place_of_the_receipt() {
    let project = Project::new(&[("a", "cat\n")]);
    let mut panel = Panel::open(&project, Persona::Helix, "cat");
    panel.set(&["replace: dog"]);
    let listed = panel.status();
    panel.accept();
    panel.settles(Some(listed));
    let receipt = panel.status();
    panel.choose("search:", "Undo: ");
    panel.settles(Some(receipt));
    assert_eq!(panel.rows(), ["@@ a @@", "-1: cat", "+1: dog"]);
}

#[test]
fn a_restored_panel_says_that_it_has_ended_and_can_be_closed() {
    let (project, name) = (Project::new(&[("a", "cat\n")]), ".redline/abcdef-1.panel.diff");
    let mut editor = Editor::start(&project, Persona::VsCode, "file");
    editor.open_as(name, "search: cat\n");
    editor.until("a mark", |editor| json!(editor.diagnostics(name)).to_string().contains("has ended"));
    editor.command("redline.panel", json!([{ "path": name, "action": "close" }]));
    assert!(!editor.is_open(name));
}

fn function(name: &str, value: &str) -> String {
    format!("def {name}(db):\n    row = db.get()\n    return {value}\n\n\n")
}

#[test]
fn choices_follow_their_function_through_a_cut_and_a_paste() {
    for is_one_step in [true, false] {
        let [user, order, item] = ["user", "order", "item"].map(|name| function(name, "old"));
        let project = Project::new(&[("a", &format!("{user}{order}{item}end\n"))]);
        let mut panel = Panel::open(&project, Persona::Helix, "old");
        panel.set(&["replace: new"]);
        panel.choose("+8: ", "Skip this match");
        panel.edit("+13:     return new", "+13:     return own");
        let mut steps = vec![(format!("{user}{order}{item}"), format!("{item}{order}{user}"))];
        if !is_one_step {
            steps = vec![
                (format!("{order}{item}"), String::new()),
                (user.clone(), format!("{item}{order}{user}")),
            ];
        }
        for (old, new) in steps {
            let status = panel.status();
            panel.editor.type_over("a", &old, &new);
            panel.settles(Some(status));
            assert_eq!(panel.text().contains("Lost track of 1 match"), new.is_empty());
        }
        assert_ends(&panel.accept(), "applied");
        assert_eq!(
            panel.editor.text("a"),
            format!("{}{order}{}end\n", function("item", "own"), function("user", "new"))
        );
    }
}

#[test]
fn a_file_joins_the_list_when_a_match_is_typed_in_it() {
    let project = Project::new(&[("a", "cat\n"), ("b", "none\n")]);
    let mut panel = Panel::open(&project, Persona::Helix, "cat");
    let status = panel.status();
    panel.editor.open("b");
    panel.editor.type_over("b", "none", "cat");
    panel.settles(Some(status));
    assert_says(panel.status(), "2 matches in 2 files");
}
