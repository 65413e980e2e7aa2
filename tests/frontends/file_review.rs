//! Review in an editable `.diff`.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::document::Persona;
use crate::support::editor::Editor;
use crate::support::*;

struct Review {
    project: Project,
    editor: Editor,
    diff_file: PathBuf,
    command: u64,
}

fn expected(changes: &[(usize, &str)]) -> String {
    (1..=24)
        .map(|number| {
            changes
                .iter()
                .find(|(at, _)| *at == number)
                .map_or(format!("line {number}\n"), |(_, text)| text.to_string())
        })
        .collect()
}

impl Review {
    fn of(text: &str, is_open: bool, call: &Value) -> Self {
        let project = Project::new(&[("a", text)]);
        let mut editor = Editor::start(&project, Persona::Helix, "auto");
        if is_open {
            editor.open("a");
        }
        let command = editor.begin_tool(call);
        let diff_file = editor.next_shown();
        Self { project, editor, diff_file, command }
    }

    fn new() -> Self {
        Self::of(&numbered(24), true, &two_hunks())
    }

    fn edit(&mut self, old: &str, new: &str) {
        self.editor.type_over(&self.diff_file, old, new);
    }

    /// The outcome that the first command hears.
    fn decide(&mut self, title: &str) -> Value {
        let verdict = self.editor.choose(&self.diff_file, "#", title);
        let outcome = self.editor.outcome(self.command);
        assert_eq!(ending(&verdict), ending(&outcome));
        assert!(!self.diff_file.exists());
        outcome
    }
}

#[test]
fn the_diff_opens_at_its_first_change_and_acceptance_returns_to_the_target() {
    let project = Project::new(&[("a", &numbered(24))]);
    let mut editor = Editor::start(&project, Persona::Neovim, "auto");
    editor.open("a");
    let command = editor.begin_tool(&two_hunks());
    editor.until("the diff", |editor| !editor.shown.is_empty());
    let (diff_file, line) = editor.shown.remove(0);
    let text = editor.text(&diff_file);
    assert!(diff_file.starts_with(project.path(".redline")) && diff_file.extension().unwrap() == "diff");
    assert_eq!(text.lines().nth(line as usize), Some("-line 2"));
    assert_says(text.lines().next().unwrap(), "(+2 -2)");
    assert_eq!(text.lines().take_while(|line| line.starts_with('#')).count(), 2);
    assert_eq!(project.read(".redline/.gitignore"), "*\n");
    #[cfg(unix)]
    assert_eq!(
        std::os::unix::fs::PermissionsExt::mode(&project.path(".redline").metadata().unwrap().permissions())
            & 0o777,
        0o700
    );

    // Neither a save nor a close is a verdict.
    editor.save(&diff_file);
    editor.close(&diff_file);
    editor.open(&diff_file);
    let actions = editor.actions(&diff_file, "-line 2");
    assert_eq!(
        actions.iter().map(|action| action["title"].clone()).collect::<Vec<_>>(),
        ["Accept all", "Skip this match", "Reject this hunk", "Reject all"]
    );
    assert!(editor.applied.is_empty());

    editor.pick(&actions, "Accept all");
    assert_eq!(editor.outcome(command)["modifiedByUser"], false);
    assert_eq!(editor.text("a"), expected(&[(2, "new 2\n"), (20, "new 20\n")]));
    assert_eq!(editor.shown, [(project.path("a"), 1)]);
    editor.told("Replaced 2 occurrences in a");
}

#[test]
fn the_caller_hears_what_was_rewritten_and_dropped_and_why() {
    let mut review = Review::new();
    review.edit("+new 2\n", "+mine\n+too\n");
    review.editor.choose(&review.diff_file, "+new 20", "Reject this hunk");
    review.edit("diff --git", "# Reason: twenty is fine\ndiff --git");
    let outcome = review.decide("Accept all");
    assert_eq!(review.editor.text("a"), expected(&[(2, "mine\ntoo\n")]));
    assert_eq!((&outcome["replacements"], &outcome["modifiedByUser"]), (&json!(1), &json!(true)));
    for part in ["rewrote 1", "dropped 1 (at a:20)", "twenty is fine", "-new 2\n+mine\n+too\n"] {
        assert_says(outcome["llmContent"].clone(), part);
    }
    assert_says(outcome["userEdits"].clone(), "-new 20\n+line 20\n");
    assert!(!outcome["returnDisplay"].as_str().unwrap().contains("20"));
}

#[test]
fn a_rejection_carries_its_reason_and_leaves_no_trace() {
    let mut review = Review::of("x\n", false, &write_to_file("new/folder/b.py", "```\nprint()\n```"));
    assert_says(review.editor.text(&review.diff_file), "# Note: Removed the code fence");
    review.edit("+print()\n", "+print()\n# reason: not now\n");
    assert_says(review.decide("Reject all")["llmContent"].clone(), "not now");
    // As `:write-all` does.
    review.editor.save(&review.diff_file);
    review.editor.close(&review.diff_file);
    review.editor.sync();
    assert_eq!(
        review.project.tree().into_keys().collect::<Vec<_>>(),
        [review.project.root.clone(), review.project.path("a")]
    );
}

#[test]
fn a_new_file_and_its_folder_appear_only_on_acceptance() {
    let mut review = Review::of("x\n", false, &write_to_file("new/b", "one\ntwo"));
    assert!(!review.project.path("new").exists());
    review.edit("+one", "+1");
    assert_eq!(review.decide("Accept all")["saved"], true);
    assert_eq!(review.project.read("new/b"), "1\ntwo");
    assert_eq!(review.editor.next_shown(), review.project.path("new/b"));
}

#[test]
fn dropping_every_hunk_is_a_rejection() {
    let mut review = Review::new();
    for hunk in ["+new 20", "+new 2"] {
        review.editor.choose(&review.diff_file, hunk, "Reject this hunk");
    }
    assert_ends(&review.decide("Accept all"), "rejected");
}

#[test]
fn hand_edits_mean_what_they_seem_to() {
    for (old, new, changes) in [
        ("+new 2\n", "", vec![(2, "")]),
        ("-line 2\n", "", vec![(2, "line 2\nnew 2\n")]),
        ("-line 2\n", " line 2\n", vec![(2, "line 2\nnew 2\n")]),
        ("-line 2\n+new 2\n", "", vec![]),
        (" line 3\n", "-line 3\n+three\n", vec![(2, "new 2\n"), (3, "three\n")]),
        (" line 3\n line 4\n", "", vec![(2, "new 2\n")]),
        ("+new 2\n line 3\n", "+NEW\n", vec![(2, "NEW\n")]),
        (
            " line 5\n",
            " line 5\n+--- a/x\n++++ b/x\n\n",
            vec![(2, "new 2\n"), (5, "line 5\n--- a/x\n+++ b/x\n")],
        ),
        ("@@ -1,5 +1,5 @@", "@@ -1,9 +7 @@ anything", vec![(2, "new 2\n")]),
    ] {
        let mut review = Review::new();
        review.edit(old, new);
        review.decide("Accept all");
        assert_eq!(
            review.editor.text("a"),
            expected(&[changes, vec![(20, "new 20\n")]].concat()),
            "{old:?} to {new:?}"
        );
    }
}

#[test]
fn an_editors_trimming_changes_no_untouched_line() {
    let mut review = Review::of(
        "keep  \r\n\r\nold \r\nlone\rcr\t\r\n\r\n",
        false,
        &search("a", "old ", "hard break  \n \nedit me"),
    );
    review.edit("+edit me", "+edited");
    let trimmed: String = review
        .editor
        .text(&review.diff_file)
        .lines()
        .map(|line| format!("{}\r\n", line.trim_end()))
        .collect();
    review.editor.retype(&review.diff_file, trimmed.trim_end());
    review.editor.save(&review.diff_file);
    review.decide("Accept all");
    assert_eq!(review.project.read("a"), "keep  \r\n\r\nhard break  \r\n \r\nedited\r\nlone\rcr\t\r\n\r\n");
}

#[test]
fn a_person_can_still_remove_trailing_blanks() {
    let mut review = Review::of("old\n\nend\n", false, &search("a", "old", "new  "));
    review.edit("+new  ", "+new");
    review.decide("Accept all");
    assert_eq!(review.project.read("a"), "new\n\nend\n");
}

#[test]
fn a_diff_that_cannot_be_read_is_marked_and_stays_open() {
    for (old, new) in [("+new 2\n", "oops\n"), (" line 3\n", " oops 3\n"), ("@@ -1,5 +1,5 @@\n", "@@ oops\n")]
    {
        let mut review = Review::new();
        review.edit(old, new);
        let line = review.editor.text(&review.diff_file).lines().position(|line| line.contains("oops"));
        review.editor.until("a diagnostic", |editor| !editor.diagnostics(&review.diff_file).is_empty());
        assert_eq!(review.editor.diagnostics(&review.diff_file)[0]["range"]["start"]["line"], json!(line));
        assert_ends(&review.editor.choose(&review.diff_file, "oops", "Accept all"), "invalid_parameter");
        assert!(review.editor.applied.is_empty());
        review.edit(new, old);
        assert_ends(&review.decide("Accept all"), "applied");
        assert!(review.editor.diagnostics(&review.diff_file).is_empty());
    }
}

#[test]
fn acceptance_rebases_onto_typing_and_onto_the_disk() {
    let mut review = Review::new();
    review.editor.type_over("a", "line 1\n", "top\nline one\n");
    review.editor.type_over("a", "line 21\n", "");
    review.decide("Accept all");
    assert_eq!(
        review.editor.text("a"),
        expected(&[(1, "top\nline one\n"), (2, "new 2\n"), (20, "new 20\n"), (21, "")])
    );

    let mut review = Review::of(&numbered(24), false, &two_hunks());
    review.project.write("a", expected(&[(3, "three\n")]).replace('\n', "\r\n"));
    assert_says(review.decide("Accept all")["notes"].clone(), "reload");
    assert_eq!(
        review.project.read("a"),
        expected(&[(2, "new 2\n"), (3, "three\n"), (20, "new 20\n")]).replace('\n', "\r\n")
    );
}

#[test]
fn a_file_opened_during_the_review_is_edited_in_its_buffer() {
    let mut review = Review::of("one\ntwo\n", false, &search("a", "two", "2"));
    review.editor.open("a");
    review.editor.type_over("a", "one", "1");
    review.decide("Accept all");
    assert_eq!(
        (review.editor.text("a").as_str(), review.project.read("a").as_str()),
        ("1\n2\n", "one\ntwo\n")
    );
}

#[test]
fn a_clash_changes_nothing_and_keeps_the_adjustments() {
    let mut review = Review::new();
    review.edit("+new 2\n", "+my work\n");
    review.editor.type_over("a", "line 20", "typed");
    let outcome = review.decide("Accept all");
    assert_ends(&outcome, "conflict");
    assert_says(outcome["userEdits"].clone(), "+my work");
    assert_eq!(review.editor.text("a"), expected(&[(20, "typed\n")]));
    let kept = format!(".redline/kept-{}.diff", outcome["id"].as_str().unwrap());
    review.editor.told(&kept);
    review.editor.quit();
    assert_says(review.project.read(&kept), "+my work");
}

#[test]
fn a_file_that_came_or_went_during_the_review_is_a_conflict() {
    let mut review = Review::of("x\n", false, &write_to_file("b", "ours\n"));
    review.project.write("b", "theirs\n");
    assert_ends(&review.decide("Accept all"), "conflict");
    assert_eq!(review.project.read("b"), "theirs\n");

    let mut review = Review::of("x\n", false, &search("a", "x", "y"));
    std::fs::remove_file(review.project.path("a")).unwrap();
    assert_ends(&review.decide("Accept all"), "conflict");
    assert!(!review.project.path("a").exists());
}

#[cfg(unix)]
#[test]
fn a_link_swapped_in_during_the_review_is_not_followed() {
    for (target, code) in [("../outside", "outside_workspace"), ("inside", "conflict")] {
        let mut review = Review::of("x\n", false, &search("a", "x", "y"));
        review.project.write(target, "x\n");
        std::fs::remove_file(review.project.path("a")).unwrap();
        std::os::unix::fs::symlink(target, review.project.path("a")).unwrap();
        assert_ends(&review.decide("Accept all"), code);
        assert_eq!(review.project.read(target), "x\n");
    }
}

#[cfg(unix)]
#[test]
fn proposals_never_go_through_a_link() {
    let project = Project::new(&[("a", "x\n"), ("../elsewhere/k", "")]);
    std::os::unix::fs::symlink("../elsewhere", project.path(".redline")).unwrap();
    let before = project.tree();
    let mut editor = Editor::start(&project, Persona::Helix, "auto");
    editor.begin_tool(&search("a", "x", "y"));
    let diff_file = editor.next_shown();
    assert!(diff_file.starts_with(&project.home) && project.tree() == before);
    assert_ends(&editor.choose(&diff_file, "+y", "Accept all"), "applied");
}

#[test]
fn a_slow_verdict_is_pending_and_then_a_message() {
    let mut review = Review::new();
    let pending = review.editor.outcome(review.command);
    assert_ends(&pending, "pending");
    assert_ends(&review.editor.command("redline.accept", json!([pending["id"]])), "applied");
    review.editor.told("Replaced 2 occurrences");
    assert_ends(&review.editor.command("redline.accept", json!([pending["id"]])), "invalid_parameter");
}

#[test]
fn an_accept_key_keeps_adjustments_even_if_its_close_comes_first() {
    let mut review = Review::new();
    review.edit("+new 2\n", "+mine\n");
    review.editor.close(&review.diff_file);
    review.editor.command("redline.accept", json!([]));
    assert_eq!(review.editor.text("a"), expected(&[(2, "mine\n"), (20, "new 20\n")]));
}

#[test]
fn cancelling_the_command_withdraws_it() {
    let mut review = Review::new();
    review.editor.notify("$/cancelRequest", json!({ "id": review.command }));
    assert_eq!(review.editor.response(review.command)["error"]["code"], -32800);
    review.editor.told("Withdrawn");
    assert!(
        review.editor.command("redline.accept", json!([])).is_null()
            && review.editor.applied.is_empty()
            && !review.diff_file.exists()
    );
}

#[test]
fn files_left_by_a_crash_go_and_a_living_servers_stay() {
    let mut review = Review::new();
    Editor::start(&review.project, Persona::Helix, "auto").quit();
    assert!(review.diff_file.exists());
    review.editor.kill();
    Editor::start(&review.project, Persona::Helix, "auto").sync();
    assert!(!review.project.path(".redline").exists());
}

#[test]
fn one_review_covers_a_folder_and_files_can_be_dropped() {
    let project = Project::new(&[("a", "disk\n"), ("b", "k\n"), ("c d/é", "k\n")]);
    let mut editor = Editor::start(&project, Persona::Helix, "auto");
    editor.open_as("a", "k unsaved\n");
    editor.open_as("never-saved", "k\n");
    let command = editor.begin_tool(&search(".", "k\n", "q\n"));
    let diff_file = editor.next_shown();
    editor.choose(&diff_file, "+++ b/b", "Reject this file");
    editor.choose(&diff_file, "#", "Accept all");
    let outcome = editor.outcome(command);
    assert_eq!(
        (&outcome["summary"], &outcome["saved"]),
        (&json!("Replaced 2 occurrences in 2 files"), &json!(false))
    );
    assert_eq!([project.read("b"), project.read("c d/é"), editor.text("never-saved")], ["k\n", "q\n", "q\n"]);
    editor.finish(start(&mut project.command(&["undo", "--yes"]), "")).succeeds();
    assert_eq!([project.read("c d/é"), editor.text("never-saved")], ["k\n", "k\n"]);
}

#[test]
fn showing_a_proposal_twice_at_once_writes_its_file_once() {
    let project = Project::new(&[("a", &numbered(30_000))]);
    let mut editor = Editor::start(&project, Persona::Helix, "auto");
    let id = project.call(&["--wait", "0"], &search("a", "line", "row"))["id"].take();
    let reviews: Vec<u64> = (0..8).map(|_| editor.begin_command("redline.review", json!([id]))).collect();
    let diff_file = editor.next_shown();
    std::fs::write(&diff_file, "saved by the person").unwrap();
    reviews.into_iter().for_each(|review| drop(editor.response(review)));
    assert_eq!(std::fs::read_to_string(&diff_file).unwrap(), "saved by the person");
}
