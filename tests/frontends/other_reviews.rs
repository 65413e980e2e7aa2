//! Review in a preview, in a plugin's diff, and in Zed.

use serde_json::{Value, json};

use crate::support::agent::Agent;
use crate::support::document::Persona;
use crate::support::editor::Editor;
use crate::support::*;

fn previewing() -> (Project, Editor) {
    let project = Project::new(&[("a", &numbered(24))]);
    let mut editor = Editor::start(&project, Persona::VsCode, "auto");
    editor.open("a");
    (project, editor)
}

fn edits(preview: &mut Value) -> &mut Vec<Value> {
    preview["params"]["edit"]["documentChanges"][0]["edits"].as_array_mut().unwrap()
}

#[test]
fn a_preview_has_one_labelled_edit_a_hunk_and_may_be_taken_in_part() {
    let (_project, mut editor) = previewing();
    let command = editor.begin_tool(&two_hunks());
    let mut preview = editor.question("workspace/applyEdit");
    let ids: Vec<String> =
        edits(&mut preview).iter().map(|edit| edit["annotationId"].as_str().unwrap().into()).collect();
    let annotations = ids.iter().map(|id| &preview["params"]["edit"]["changeAnnotations"][id]);
    assert_eq!(
        annotations
            .filter(|label| label["needsConfirmation"] == true)
            .map(|label| label["label"].clone())
            .collect::<Vec<_>>(),
        ["a:2 (+1 -1)", "a:20 (+1 -1)"]
    );
    edits(&mut preview).remove(0);
    editor.answer_edit(&preview);
    let outcome = editor.outcome(command);
    assert_eq!((ending(&outcome), &outcome["replacements"]), ("applied", &json!(1)));
    assert_says(outcome["llmContent"].clone(), "kept 1, dropped 1 (at a:2)");
}

#[test]
fn previews_take_turns_and_each_is_made_for_the_text_of_its_time() {
    let (_project, mut editor) = previewing();
    let first = editor.begin_tool(&search("a", "line 1\n", "one\nmore\n"));
    let preview = editor.question("workspace/applyEdit");
    let (second, third) = (
        editor.begin_tool(&search("a", "line 9", "nine")),
        editor.begin_tool(&search("a", "line 8", "eight")),
    );
    editor.until("three proposals", |editor| editor.actions("a", "line 1").len() == 3);
    assert!(!editor.has_question());
    editor.answer_edit(&preview);
    let preview = editor.question("workspace/applyEdit");
    editor.answer_edit(&preview);
    let preview = editor.question("workspace/applyEdit");
    editor.answer(&preview, json!({ "applied": false }));
    let mut endings = [first, second, third].map(|command| ending(&editor.outcome(command)).to_string());
    endings.sort();
    assert_eq!(endings, ["applied", "applied", "rejected"]);
    assert!(
        ["line 7\neight\nline 9\n", "line 7\nline 8\nnine\n"]
            .iter()
            .any(|lines| editor.text("a").contains(lines))
    );
}

#[test]
fn a_preview_whose_file_changed_is_shown_again() {
    let (_project, mut editor) = previewing();
    let command = editor.begin_tool(&search("a", "line 9", "nine"));
    let stale = editor.question("workspace/applyEdit");
    editor.type_over("a", "line 1\n", "");
    editor.answer_edit(&stale);
    let fresh = editor.question("workspace/applyEdit");
    editor.answer_edit(&fresh);
    assert_ends(&editor.outcome(command), "applied");
    assert_eq!(editor.text("a"), numbered(24).replacen("line 1\n", "", 1).replace("line 9", "nine"));
}

#[test]
fn a_no_that_is_reported_as_applied_is_a_rejection() {
    let project = Project::new(&[("a", "x\n")]);
    let mut editor = Editor::start(&project, Persona::Neovim, "preview");
    editor.open("a");
    let command = editor.begin_tool(&search("a", "x", "y"));
    let preview = editor.question("workspace/applyEdit");
    editor.answer(&preview, json!({ "applied": true }));
    assert_ends(&editor.outcome(command), "rejected");
}

#[test]
fn an_editor_that_would_not_ask_gets_no_preview() {
    for (persona, call) in
        [(Persona::Helix, search("a", "x", "y")), (Persona::Neovim, write_to_file("b", "y\n"))]
    {
        let project = Project::new(&[("a", "x\n")]);
        let mut editor = Editor::start(&project, persona, "preview");
        editor.begin_tool(&call);
        assert_eq!(editor.next_shown().extension().unwrap(), "diff");
        assert!(editor.applied.is_empty());
    }
}

#[test]
fn a_withdrawn_preview_that_is_applied_is_taken_back() {
    let (project, mut editor) = previewing();
    let mut agent = Agent::start(&project, &[]);
    agent.begin_tool(&two_hunks());
    editor.told("To review");
    editor.command("redline.review", json!([]));
    let preview = editor.question("workspace/applyEdit");
    drop(agent);
    editor.told("Withdrawn");
    editor.answer_edit(&preview);
    editor.told("taken back");
    assert_eq!(editor.text("a"), numbered(24));
}

fn with_plugin(project: &Project) -> Editor {
    Editor::start_with(project, Persona::Neovim, |params| {
        params["capabilities"]["experimental"] = json!({ "redlineReview": true })
    })
}

#[test]
fn a_plugin_sees_lf_text_and_its_final_text_gets_the_files_form() {
    let project = Project::new(&[("a", "\u{feff}one\r\ntwo\nend\r\n")]);
    let mut editor = with_plugin(&project);
    let command = editor.begin_tool(&search("a", "one", "1"));
    let offer = editor.question("redline/review");
    let file = &offer["params"]["files"][0];
    assert_eq!(
        [&file["path"], &file["oldText"], &file["newText"]],
        ["a", "one\ntwo\nend\n", "1\ntwo\nend\n"]
    );
    editor.answer(&offer, json!({ "verdict": "later", "texts": ["mine\ntwo\nend\n"] }));
    editor.until("the review again", |editor| {
        editor.command("redline.review", json!([])).is_null() && editor.has_question()
    });
    let offer = editor.question("redline/review");
    assert_eq!(offer["params"]["files"][0]["newText"], "mine\ntwo\nend\n");
    editor.answer(&offer, json!({ "verdict": "accept", "texts": ["mine\n2\nend\nadded\n"] }));
    assert_says(editor.outcome(command)["userEdits"].clone(), "+2\n");
    assert_eq!(project.read("a"), "\u{feff}mine\r\n2\nend\r\nadded\r\n");
    let counts: Vec<usize> = editor
        .notifications
        .iter()
        .map(|status| status["params"]["waiting"].as_array().unwrap().len())
        .collect();
    assert_eq!(counts, [1, 0]);
}

#[test]
fn a_plugin_is_asked_to_save_what_was_accepted() {
    let project = Project::new(&[("a", "x\n")]);
    let mut editor = with_plugin(&project);
    editor.open("a");
    let command = editor.begin_tool(&search("a", "x", "y"));
    let offer = editor.question("redline/review");
    editor.answer(&offer, json!({ "verdict": "accept" }));
    editor.outcome(command);
    assert!(editor.notifications.iter().any(|message| message["method"] == "redline/save"
        && message["params"]["uris"][0] == offer["params"]["files"][0]["uri"]));
}

#[test]
fn a_plugin_that_gives_no_verdict_leaves_the_review_to_a_file() {
    for answer in [None, Some(json!(null)), Some(json!({ "verdict": "accept", "texts": [] }))] {
        let project = Project::new(&[("a", "x\n")]);
        let mut editor = with_plugin(&project);
        editor.begin_tool(&search("a", "x", "y"));
        let offer = editor.question("redline/review");
        match answer {
            None => editor.refuse(&offer),
            Some(answer) => editor.answer(&offer, answer),
        }
        assert_eq!(editor.next_shown().extension().unwrap(), "diff");
        assert_eq!(project.read("a"), "x\n");
    }
}

#[cfg(unix)]
#[test]
fn zed_reviews_a_copy_in_its_diff_tab() {
    let project = Project::new(&[
        ("a.rs", "keep  \nold\nend"),
        ("../../home/bin/zed", "#!/bin/sh\nprintf '%s\\n' \"$@\" >> \"$HOME/zed-calls\"\n"),
    ]);
    std::fs::set_permissions(
        project.home.join("bin/zed"),
        std::os::unix::fs::PermissionsExt::from_mode(0o755),
    )
    .unwrap();
    let mut editor = Editor::start(&project, Persona::Zed, "auto");
    editor.open("a.rs");
    let command = editor.begin_tool(&search("a.rs", "old", "new"));
    let prompt = editor.question("window/showMessageRequest");
    let calls = std::fs::read_to_string(project.home.join("zed-calls")).unwrap();
    let copy = calls.lines().last().unwrap();
    assert!(calls.contains("--diff\n") && copy.ends_with(".rs"));
    editor.open(copy);
    editor.retype(copy, "keep\nmine\nend\n");
    editor.save(copy);
    // Zed closes and reopens documents for no reason.
    editor.close("a.rs");
    editor.answer(&prompt, json!({ "title": "Accept" }));
    editor.open_as("a.rs", "unsaved\nkeep  \nold\nend");
    assert_ends(&editor.outcome(command), "applied");
    assert_eq!(
        (editor.text("a.rs").as_str(), project.read("a.rs").as_str()),
        ("unsaved\nkeep  \nmine\nend", "keep  \nold\nend")
    );
}

#[test]
fn without_its_command_line_zed_shows_the_diff_in_the_prompt() {
    let project = Project::new(&[("a", "```\n")]);
    let mut editor = Editor::start(&project, Persona::Zed, "auto");
    let command = editor.begin_tool(&search("a", "```", "# y"));
    let prompt = editor.question("window/showMessageRequest");
    assert_says(prompt["params"]["message"].clone(), "-```\n+# y\n````");
    editor.answer(&prompt, json!({ "title": "Reject" }));
    assert_ends(&editor.outcome(command), "rejected");
}

#[test]
fn a_file_dropped_before_later_stays_dropped() {
    let project = Project::new(&[]);
    let mut editor = with_plugin(&project);
    let command = editor.begin_tool(&write_to_file("new", "x\n"));
    let offer = editor.question("redline/review");
    editor.answer(&offer, json!({ "verdict": "later", "texts": [null] }));
    editor.until("the review again", |editor| {
        editor.command("redline.review", json!([])).is_null() && editor.has_question()
    });
    let offer = editor.question("redline/review");
    assert_eq!(offer["params"]["files"][0]["isDropped"], true);
    editor.answer(&offer, json!({ "verdict": "accept" }));
    assert_ends(&editor.outcome(command), "rejected");
}

#[test]
fn a_files_name_stays_text_in_a_message() {
    for (persona, shown) in [(Persona::Zed, "\\_\\_a_b\\_\\_\\[x\\](y)"), (Persona::VsCode, "__a_b__[x] (y)")]
    {
        let project = Project::new(&[]);
        let mut editor = Editor::start(&project, persona, "none");
        editor.tool(&write_to_file("__a_b__[x](y)", "x\n"));
        editor.told(shown);
    }
}

#[test]
fn a_plugins_text_is_folded_to_lf_only_once() {
    for (old, answer, new) in [
        ("a\r\r\nold\r\n", "a\r\nmine\n", "a\r\r\nmine\r\n"),
        ("a\r\nold\r\n", "a\r\nmine\r\n", "a\r\nmine\r\n"),
    ] {
        let project = Project::new(&[("a", old)]);
        let mut editor = with_plugin(&project);
        let command = editor.begin_tool(&search("a", "old", "new"));
        let offer = editor.question("redline/review");
        editor.answer(&offer, json!({ "verdict": "accept", "texts": [answer] }));
        editor.outcome(command);
        assert_eq!(project.read("a"), new);
    }
}

#[test]
fn typing_beside_a_preview_is_neither_a_verdict_nor_an_adjustment() {
    let project = Project::new(&[("a", &numbered(24))]);
    let mut editor = Editor::start(&project, Persona::Neovim, "preview");
    editor.open("a");
    let command = editor.begin_tool(&two_hunks());
    let stale = editor.question("workspace/applyEdit");
    editor.type_unsent("a", "line 9", "typed");
    editor.answer_edit(&stale);
    let mut fresh = editor.question("workspace/applyEdit");
    edits(&mut fresh).pop();
    editor.answer_edit(&fresh);
    editor.type_over("a", "line 12", "typed");
    let outcome = editor.outcome(command);
    assert_says(outcome["llmContent"].clone(), "kept 1, dropped 1 (at a:20)");
    assert!(!outcome["userEdits"].as_str().unwrap().contains("+typed"));
}
