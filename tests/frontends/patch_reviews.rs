//! Deletions and moves in each view, and beside open buffers.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::patches::{AFTER, BEFORE, EVERY_OPERATION, FILES, begin_patch, files};
use crate::support::agent::Agent;
use crate::support::document::{PERSONAS, Persona};
use crate::support::editor::{Editor, uri};
use crate::support::*;

struct Review {
    project: Project,
    editor: Editor,
    diff_file: PathBuf,
    command: u64,
}

impl Review {
    fn of(persona: Persona, open: &[&str], body: &str) -> Self {
        let project = Project::new(&FILES);
        let mut editor = Editor::start(&project, persona, "auto");
        open.iter().for_each(|name| editor.open(name));
        let command = editor.begin_tool(&begin_patch(body));
        let diff_file = editor.next_shown();
        Self { project, editor, diff_file, command }
    }

    fn new() -> Self {
        Self::of(Persona::Helix, &[], EVERY_OPERATION)
    }

    fn choose(&mut self, at: &str, title: &str) -> Value {
        self.editor.choose(&self.diff_file, at, title)
    }

    fn accept(&mut self) -> Value {
        self.choose("#", "Accept all");
        self.editor.outcome(self.command)
    }

    fn files(&self) -> Vec<String> {
        files(&self.project).into_iter().filter(|file| !file.starts_with(".redline/")).collect()
    }
}

#[test]
fn the_diff_shows_a_deletion_and_a_move_in_words() {
    let mut review = Review::new();
    let text = review.editor.text(&review.diff_file);
    for part in [
        "# Change 4 files: 1 deleted, 1 moved, 1 new (+3 -3)",
        "# Note: Deletes gone. Moves old to lib/new.\n",
        "diff --git a/gone b/gone\n# This file is DELETED.",
        "diff --git a/old b/lib/new\nrename from old\nrename to lib/new\n",
    ] {
        assert_says(text.clone(), part);
    }
    assert_eq!(review.accept()["modifiedByUser"], false);
    assert_eq!(review.files(), AFTER);
    assert_ends(&review.editor.command("redline.undo", json!([])), "applied");
    review.editor.save("edited");
    assert_eq!(review.files(), BEFORE);
}

#[test]
fn a_deletion_and_a_move_can_be_dropped_and_the_model_hears_it() {
    let mut review = Review::new();
    review.choose("-bye", "Reject this hunk");
    review.choose("rename to", "Reject this file");
    let outcome = review.accept();
    assert_eq!(review.files(), ["edited: 1\ntwo\n", "gone: bye\n", "made: hi\n", "old: a\nb\n"]);
    assert_says(outcome["llmContent"].clone(), "the deletion of gone, the move of old to lib/new");
    assert_eq!(outcome["summary"], "Changed 2 files: 1 new");

    let mut review =
        Review::of(Persona::Helix, &[], "*** Delete File: gone\n*** Update File: old\n*** Move to: new\n");
    review.editor.type_over(&review.diff_file, "rename from old\nrename to new\n", "");
    assert_says(review.accept()["userEdits"].clone(), "rename from new\nrename to old");
    assert_eq!(review.files(), ["edited: one\ntwo\n", "old: a\nb\n"]);
}

#[test]
fn kept_lines_spare_a_file_and_a_move_needs_no_hunk() {
    let mut review = Review::of(
        Persona::Helix,
        &[],
        "*** Delete File: edited\n*** Update File: old\n*** Move to: new\n-b\n+B\n",
    );
    review.editor.type_over(&review.diff_file, "-two", " two");
    review.choose("+B", "Reject this hunk");
    let outcome = review.accept();
    assert_eq!(review.files(), ["edited: two\n", "gone: bye\n", "new: a\nb\n"]);
    assert_says(
        outcome["userEdits"].clone(),
        "--- /dev/null\n+++ b/edited\n@@ -0,0 +1,1 @@\n+two\n--- a/new\n",
    );
    assert_eq!(outcome["files"][0], json!({ "path": "edited", "state": "saved" }));
}

#[test]
fn an_edit_to_a_moves_own_lines_is_never_passed_over() {
    let mut review = Review::new();
    let written = review.editor.text(&review.diff_file);
    for (old, new, problem) in [
        ("rename to lib/new", "rename to other", "another name"),
        ("+++ b/lib/new", "+++ b/other", "another name"),
        ("rename to lib/new\n", "", "go with the move"),
    ] {
        review.editor.retype(&review.diff_file, &written.replace(old, new));
        assert_says(review.choose("#", "Accept all")["error"].clone(), problem);
        assert_eq!(review.files(), BEFORE);
    }
    review.editor.retype(&review.diff_file, &written.replace("+B", "+mine"));
    review.accept();
    assert_eq!(review.project.read("lib/new"), "a\nmine\n");
}

#[test]
fn a_preview_gives_way_to_the_diff_and_the_person_ends_in_the_moved_file() {
    let mut review = Review::of(
        Persona::VsCode,
        &["gone", "old"],
        "*** Delete File: gone\n*** Update File: old\n*** Move to: new\n",
    );
    assert!(review.accept()["edit"].is_null());
    assert_eq!(review.files(), ["edited: one\ntwo\n", "new: a\nb\n"]);
    assert_eq!((review.editor.next_shown(), review.editor.applied.len()), (review.project.path("new"), 0));
    review.editor.until("a mark", |editor| {
        editor.diagnostics("gone").iter().any(|mark| mark.to_string().contains("gone from the disk"))
    });
}

#[test]
fn a_swap_is_never_previewed() {
    let moved = |from: &str, to: &str| format!("*** Update File: {from}\n*** Move to: {to}\n");
    let swap = [moved("old", "t"), moved("gone", "old"), moved("t", "gone")].concat();
    let mut review = Review::of(Persona::VsCode, &["gone", "old"], &swap);
    assert_says(review.editor.text(&review.diff_file), "The text of gone moves to old");
    review.choose("+bye", "Reject this file");
    assert_says(review.choose("#", "Accept all")["error"].clone(), "would be lost");
}

#[test]
fn unsaved_text_stops_the_whole_patch() {
    for (persona, name) in
        PERSONAS.into_iter().flat_map(|persona| ["gone", "old"].map(|name| (persona, name)))
    {
        let project = Project::new(&FILES);
        let mut editor = Editor::start(&project, persona, "none");
        editor.open(name);
        editor.type_over(name, "", "mine ");
        editor.sync();
        let mut other = Editor::start(&project, Persona::Helix, "none");
        let call = begin_patch(EVERY_OPERATION);
        for outcome in [
            editor.tool(&call),
            other.tool(&call),
            Agent::start(&project, &["--yes"]).tool_beside(&mut editor, &call),
        ] {
            assert_ends(&outcome, "conflict");
            assert_says(outcome["error"].clone(), &format!("{name} has unsaved text"));
        }
        assert_eq!(files(&project), BEFORE);
        assert!(editor.text(name).starts_with("mine "));
    }
}

#[test]
fn what_is_typed_or_written_during_the_review_is_never_taken() {
    type Meanwhile = fn(&mut Review) -> Option<Editor>;
    let typed_elsewhere: Meanwhile = |review| {
        let mut other = Editor::start(&review.project, Persona::Zed, "auto");
        other.open("old");
        other.type_over("old", "", "mine ");
        other.sync();
        Some(other)
    };
    let cases: [(Meanwhile, &str); 6] = [
        (|review| (review.editor.type_over("gone", "", "mine "), None).1, "gone has unsaved text"),
        (|review| (review.editor.type_over("old", "", "mine "), None).1, "old has unsaved text"),
        (typed_elsewhere, "old has unsaved text in"),
        (|review| (review.project.write("gone", "bye\nmine\n"), None).1, "gone was changed"),
        (|review| (review.project.write("lib/new", "mine\n"), None).1, "lib/new was created"),
        (
            |review| {
                review.editor.open_as("lib/new", "");
                review.editor.type_over("lib/new", "", "mine");
                None
            },
            "lib/new has unsaved text",
        ),
    ];
    for (meanwhile, cause) in cases {
        let mut review = Review::of(Persona::Helix, &["gone", "old", "edited"], EVERY_OPERATION);
        let _other = meanwhile(&mut review);
        let before = review.files();
        assert_says(review.accept()["error"].clone(), cause);
        assert_eq!((review.files(), review.editor.text("edited")), (before, "one\ntwo\n".into()));
    }
}

#[test]
fn a_move_waits_for_unsaved_text_at_its_destination_in_another_editor() {
    let mut review = Review::new();
    let mut other = Editor::start(&review.project, Persona::Zed, "auto");
    other.open_as("lib/new", "");
    other.type_over("lib/new", "", "mine");
    other.sync();
    assert_says(review.accept()["error"].clone(), "lib/new has unsaved text");
    assert_eq!(review.files(), BEFORE);
}

#[test]
fn files_come_back_when_the_editor_refuses_its_part() {
    let project = Project::new(&FILES);
    let mut editor = Editor::start(&project, Persona::Helix, "none");
    editor.open("edited");
    editor.holds_edits = true;
    let command = editor.begin_tool(&begin_patch(EVERY_OPERATION));
    let edit = editor.question("workspace/applyEdit");
    editor.answer_applied(&edit, false);
    assert_ends(&editor.outcome(command), "not_applied");
    assert_eq!(files(&project), BEFORE);
    assert!(!project.path("lib").exists());
}

#[test]
fn a_plugin_is_told_what_becomes_of_each_file() {
    let project = Project::new(&FILES);
    let mut editor = Editor::start(&project, Persona::VsCode, "diff");
    editor.open("old");
    let command = editor.begin_tool(&begin_patch(EVERY_OPERATION));
    let request = editor.question("redline/review");
    let offer = &request["params"];
    assert_eq!(
        (&offer["files"][1]["isDeleted"], &offer["files"][3]["movedTo"]),
        (&json!(true), &json!("lib/new"))
    );
    assert_eq!(offer["notes"], json!(["Deletes gone. Moves old to lib/new."]));
    editor.answer(&request, json!({ "verdict": "later", "texts": [null, "spared\n", null, "a\nb\n"] }));

    editor.command("redline.review", json!([]));
    let request = editor.question("redline/review");
    let offered = &request["params"]["files"];
    assert_eq!((&offered[1]["isDeleted"], &offered[1]["newText"]), (&json!(true), &json!("spared\n")));
    assert_eq!((&offered[3]["isDropped"], &offered[3]["newText"]), (&json!(false), &json!("a\nb\n")));
    editor.answer(&request, json!({ "verdict": "accept", "texts": [null, "", null, "a\nb\n"] }));
    assert_ends(&editor.outcome(command), "applied");
    assert_eq!(
        files(&project).into_iter().filter(|file| !file.starts_with('.')).collect::<Vec<_>>(),
        ["edited: one\ntwo\n", "lib/new: a\nb\n"]
    );
    let moved = json!({ "uri": uri(&project.path("old")), "newUri": uri(&project.path("lib/new")) });
    editor.until("the move", |editor| editor.notifications.iter().any(|sent| sent["params"] == moved));
}

#[test]
fn a_move_that_shows_as_two_changes_cannot_lose_its_text() {
    for (body, to) in [
        ("*** Delete File: gone\n*** Update File: old\n*** Move to: gone\n", "gone"),
        ("*** Update File: old\n*** Move to: new\n*** Add File: old\n+fresh\n", "new"),
    ] {
        let mut review = Review::of(Persona::Helix, &[], body);
        let (written, moves) =
            (review.editor.text(&review.diff_file), format!("The text of old moves to {to}"));
        assert_says(written.clone(), &moves);
        review.choose("+a\n", "Reject this file");
        assert_says(review.choose("#", "Accept all")["error"].clone(), &moves);
        assert_eq!(review.files(), BEFORE);
        review.editor.retype(&review.diff_file, &written);
        assert_ends(&review.accept(), "applied");
        assert_eq!(review.project.read(to), "a\nb\n");
    }
}
