//! Review afterwards: marks, keeping, reverting and comments. The agent is an MCP caller, in mode `after`.

use serde_json::{Value, json};

use crate::patches::begin_patch;
use crate::support::agent::Agent;
use crate::support::document::Persona;
use crate::support::editor::Editor;
use crate::support::*;

fn in_mode_after(files: &[(&str, &str)]) -> (Project, Agent) {
    let project = Project::new(files);
    assert_eq!(project.run(&["mode"], "").succeeds(), "before\n");
    project.run(&["mode", "after"], "").succeeds();
    let agent = Agent::start(&project, &[]);
    (project, agent)
}

fn changes(project: &Project) -> String {
    project.run(&["changes"], "").succeeds()
}

/// What the agent hears with its next result.
fn heard(agent: &mut Agent, editor: &mut Editor) -> String {
    agent.tool_beside(editor, &search("missing", "a", "b"))["llmContent"].as_str().unwrap().into()
}

#[track_caller]
fn await_marks(editor: &mut Editor, name: &str, lines: &[u64]) {
    let is_ours = |mark: &&Value| mark["code"] == "unreviewed";
    editor.until(&format!("marks at {lines:?}"), |editor| {
        let marks = editor.diagnostics(name).iter().filter(is_ours);
        marks.map(|mark| mark["range"]["start"]["line"].as_u64().unwrap() + 1).eq(lines.iter().copied())
    });
}

fn at(name: &str, line: usize) -> Value {
    json!([{ "path": name, "line": line }])
}

#[test]
fn edits_add_up_to_one_diff_that_outlives_the_agent_and_leaves_out_the_person() {
    let (project, mut agent) = in_mode_after(&[("a", &numbered(9))]);
    assert_ends(&agent.tool(&project.replace("a", "line 2\n", "first\n")), "applied");
    project.write("a", project.read("a").replace("line 9", "mine"));
    assert_ends(&agent.tool(&project.replace("a", "first", "second")), "applied");
    drop(agent);
    assert_eq!(
        changes(&project),
        "--- a/a\n+++ b/a\n@@ -1,5 +1,5 @@\n line 1\n-line 2\n+second\n line 3\n line 4\n line 5\n"
    );
    let listed: Value = serde_json::from_str(&project.run(&["changes", "--json"], "").succeeds()).unwrap();
    assert_eq!((&listed["mode"], &listed["files"][0]["changes"][0]["line"]), (&json!("after"), &json!(2)));
}

#[test]
fn revert_all_gives_the_persons_own_files_and_undo_takes_it_back() {
    let files = [
        ("bom", "\u{feff}one\r\ntwo\r\n"),
        ("gone", "\u{feff}bye"),
        ("old", &*numbered(9)),
        ("crlf", "a\r\nb\r\n"),
    ];
    let (project, mut agent) = in_mode_after(&files);
    let before = project.tree();
    let edits = "*** Update File: bom\n@@\n-one\n+ONE\n*** Delete File: gone\n*** Add File: folder/new\n+hello\n\
                 *** Update File: old\n*** Move to: moved\n@@\n-line 5\n+five\n";
    assert_ends(&agent.tool(&begin_patch(edits)), "applied");
    agent.read(json!({ "path": "crlf" }));
    assert_ends(&agent.tool(&with(write_to_file("crlf", "a\nb\n"), json!({ "raw": true }))), "applied");
    let (after, diff) = (project.tree(), changes(&project));
    assert_says(&*diff, "rename from old\nrename to moved");

    let mut editor = Editor::start(&project, Persona::Helix, "auto");
    assert_eq!(editor.command("redline.revert", json!([{}]))["count"], 6);
    assert_eq!((project.tree(), changes(&project)), (before, String::new()));
    let told = heard(&mut agent, &mut editor);
    for part in [
        "to folder/new. Do not redo it unless they ask. It is deleted.",
        "It is old again.",
        "It is back.",
        "+\u{feff}one",
    ] {
        assert_says(&*told, part);
    }
    assert!(!heard(&mut agent, &mut editor).contains("reverted"));

    editor.finish(start(&mut project.command(&["undo", "--yes"]), "")).succeeds();
    assert_eq!((project.tree(), changes(&project)), (after, diff));
    assert_says(heard(&mut agent, &mut editor), "undid their revert");
}

#[test]
fn keeping_changes_no_byte_and_only_a_later_edit_is_unreviewed() {
    let (project, mut agent) = in_mode_after(&[("a", "top\n")]);
    agent.tool(&project.replace("a", "top\n", "top\none\ntwo\nthree\n"));
    let (mut editor, before) = (Editor::start(&project, Persona::Helix, "auto"), project.tree());
    await_marks(&mut editor, "a", &[2]);
    assert_eq!(editor.command("redline.keep", json!([]))["count"], 1);
    assert_eq!((project.tree(), changes(&project)), (before, String::new()));
    agent.tool_beside(&mut editor, &project.replace("a", "two", "2"));
    assert_says(changes(&project), " one\n-two\n+2\n three\n");
    await_marks(&mut editor, "a", &[3]);
}

#[test]
fn marks_follow_typing_and_a_revert_leaves_it() {
    for persona in [Persona::Neovim, Persona::Helix, Persona::VsCode, Persona::Zed] {
        let (project, mut agent) = in_mode_after(&[("a", &numbered(30))]);
        agent.tool(&two_hunks());
        let mut editor = Editor::start(&project, persona, "file");
        editor.open("a");
        await_marks(&mut editor, "a", &[2, 20]);
        assert_eq!(editor.diagnostics("a")[0]["message"], "Unreviewed: +1 -1\n-line 2");
        editor.type_over("a", "line 1\n", "mine\nline 1\n");
        await_marks(&mut editor, "a", &[3, 21]);

        assert_ends(&editor.command("redline.revert", at("a", 2)), "no_change");
        assert_eq!(editor.choose("a", "new 20", "Revert this change")["left"], 1);
        assert_eq!(editor.text("a"), format!("mine\n{}", numbered(30).replace("line 2\n", "new 2\n")));
        assert_says(heard(&mut agent, &mut editor), "in their editor, and may not have saved that yet");
        editor.choose("a", "new 2", "Keep this change");
        await_marks(&mut editor, "a", &[]);
        editor.save("a");
        assert_eq!(changes(&project), "");
        assert!(!heard(&mut agent, &mut editor).contains("The person"));
    }
}

#[test]
fn one_command_a_change_steps_through_every_file() {
    let (project, mut agent) = in_mode_after(&[("a", &numbered(30)), ("b/gone", "text\n")]);
    agent.tool(&two_hunks());
    agent.tool(&begin_patch("*** Delete File: b/gone\n*** Add File: c\n+new\n"));
    let mut editor = Editor::start(&project, Persona::Helix, "auto");
    let (mut answer, mut places) = (editor.command("redline.next", json!([])), Vec::new());
    while !answer["next"].is_null() {
        let (path, line) = editor.shown.remove(0);
        places.push((path.file_name().unwrap().to_str().unwrap().to_string(), line + 1));
        answer = editor.command("redline.keep", json!([{ "path": path, "line": line + 1, "next": true }]));
    }
    let expected = [("a", 2), ("a", 20), ("gone.diff", 1), ("c", 1)];
    assert_eq!(places, expected.map(|(name, line)| (name.to_string(), line)));
    assert!(!project.path(".redline").exists());
}

#[test]
fn a_verdict_never_goes_to_another_change_than_the_one_shown() {
    let (project, mut agent) = in_mode_after(&[("a", "old\n")]);
    agent.tool(&project.replace("a", "old", "seen"));
    let mut editor = Editor::start(&project, Persona::Helix, "auto");
    editor.open("a");
    await_marks(&mut editor, "a", &[1]);
    let actions = editor.actions("a", "seen");
    agent.tool_beside(&mut editor, &project.replace("a", "seen", "unseen"));
    assert_ends(&editor.pick(&actions, "Keep this change"), "conflict");
    for misspelt in
        [json!({ "file": "a", "line": 1 }), json!({ "line": 1 }), json!({ "path": "a", "line": 0 })]
    {
        assert_ends(&editor.command("redline.revert", json!([misspelt])), "invalid_parameter");
    }
    assert_says(changes(&project), "-old\n+unseen\n");
}

#[test]
fn each_agent_hears_of_its_own_changes_and_the_next_one_of_an_ended_ones() {
    let (project, mut first) = in_mode_after(&[("a", "a\n"), ("b", "b\n")]);
    let mut second = Agent::start(&project, &[]);
    first.tool(&project.replace("a", "a", "first"));
    second.tool(&project.replace("b", "b", "second"));
    let mut editor = Editor::start(&project, Persona::Helix, "auto");
    let comment = |name: &str, text: &str| json!([{ "path": name, "line": 1, "text": text }]);
    editor.command("redline.comment", comment("a", "why?"));
    project.write("b", "rewritten\n");
    let told = heard(&mut second, &mut editor);
    assert!(told.contains("-second\n+rewritten") && !told.contains("why?"), "{told}");
    assert_says(heard(&mut first, &mut editor), "comment on a:1 (`first`): why?");

    // A line with no change concerns the agent that wrote last, not one that has only called since.
    editor.command("redline.comment", comment("b", "mine now"));
    assert!(!heard(&mut first, &mut editor).contains("mine now"));
    assert_says(heard(&mut second, &mut editor), "mine now");

    editor.command("redline.comment", comment("a", "and now?"));
    drop(first);
    assert_says(heard(&mut second, &mut editor), "and now?");
}

#[test]
fn a_comment_is_typed_in_a_file_where_no_plugin_can_ask() {
    let (project, mut agent) = in_mode_after(&[("a", "old\n")]);
    agent.tool(&project.replace("a", "old", "new"));
    let mut editor = Editor::start(&project, Persona::Helix, "auto");
    editor.open("a");
    await_marks(&mut editor, "a", &[1]);
    editor.choose("a", "new", "Comment on this line");
    let file = editor.next_shown();
    editor.type_over(&file, "\n\n", "\n# not this name\n");
    editor.save(&file);
    editor.told("The agent will hear");
    editor.save(&file);
    editor.close(&file);
    assert_eq!(heard(&mut agent, &mut editor).matches("a:1 (`new`): # not this name").count(), 1);
    assert!(!project.path(".redline").exists());
}

#[test]
fn a_comment_is_typed_in_the_home_folder_where_the_project_has_no_room_for_it() {
    let (project, mut agent) = in_mode_after(&[("a", "old\n"), (".redline", "not a folder\n")]);
    agent.tool(&project.replace("a", "old", "new"));
    let mut editor = Editor::start(&project, Persona::Helix, "auto");
    editor.open("a");
    await_marks(&mut editor, "a", &[1]);
    editor.choose("a", "new", "Comment on this line");
    assert!(editor.next_shown().starts_with(&project.home));
}

#[test]
fn the_review_of_all_keeps_what_is_left_in_it_and_not_what_came_later() {
    let (project, mut agent) = in_mode_after(&[("a", &numbered(30)), ("b", "b\n"), ("c", "c\n")]);
    agent.tool(&two_hunks());
    agent.tool(&project.replace("b", "b", "B"));
    agent.tool(&project.replace("c", "c", "C"));
    let mut editor = Editor::start(&project, Persona::VsCode, "diff");
    editor.command("redline.review", json!([]));
    let offer = editor.question("redline/review");
    assert_eq!(offer["params"]["title"], "4 unreviewed changes in 3 files");
    assert_eq!(
        (&offer["params"]["isUnreviewed"], &offer["params"]["files"][1]["oldText"]),
        (&json!(true), &json!("b\n"))
    );
    agent.tool_beside(&mut editor, &project.replace("a", "line 10\n", "later\n"));

    let texts = json!([numbered(30).replace("line 2\n", "new 2\n"), null, "mine\n"]);
    let comments = json!([{ "file": 0, "line": 2, "text": "nice" }]);
    editor.answer(
        &offer,
        json!({ "verdict": "accept", "texts": texts, "reason": "go on", "comments": comments }),
    );
    editor.told("Kept 1 change, reverted 2 changes, rewrote 1 change");
    let expected = numbered(30).replace("line 2\n", "new 2\n").replace("line 10\n", "later\n");
    assert_eq!(["a", "b", "c"].map(|name| project.read(name)), [&*expected, "b\n", "mine\n"]);
    assert_eq!(
        changes(&project).lines().filter(|line| line.starts_with(['+', '-'])).collect::<Vec<_>>()[2..],
        ["-line 10", "+later"]
    );
    let told = heard(&mut agent, &mut editor);
    for part in
        ["note on your changes: go on", "a:2 (`new 2`): nice", "-new 20\n+line 20", "-B\n+b", "-C\n+mine"]
    {
        assert_eq!(told.matches(part).count(), 1, "{part} in {told}");
    }
}

#[test]
fn a_dropped_hunk_beside_a_rewritten_one_counts_as_reverted_and_a_comment_follows_its_line() {
    let (project, mut agent) = in_mode_after(&[("a", &numbered(30))]);
    agent.tool(&two_hunks());
    let mut editor = Editor::start(&project, Persona::VsCode, "diff");
    editor.command("redline.comment", json!([{ "path": project.path("a"), "line": 25, "text": "why" }]));
    editor.command("redline.review", json!([]));
    let offer = editor.question("redline/review");
    editor.answer(
        &offer,
        json!({ "verdict": "accept", "texts": [numbered(30).replace("line 2\n", "my\nown\n")] }),
    );
    editor.told("Reverted 1 change, rewrote 1 change");
    assert_says(heard(&mut agent, &mut editor), "a:26 (`line 25`): why");
}

#[test]
fn the_rest_of_a_turn_can_be_let_through() {
    let project = Project::new(&[("a", "a\n"), ("b", "b\n")]);
    let (mut editor, mut agent) =
        (Editor::start(&project, Persona::Helix, "auto"), Agent::start(&project, &[]));
    editor.sync();
    let call = agent.begin_tool(&project.replace("a", "a", "seen"));
    editor.told("To review");
    editor.command("redline.review", json!([]));
    let file = editor.next_shown();
    editor.choose(&file, "seen", "Accept, and review the rest afterwards");
    editor.until("the edit", |editor| editor.is_open("a"));
    assert_ends(&agent.outcome_beside(&mut editor, call), "applied");
    assert_ends(&agent.tool_beside(&mut editor, &project.replace("b", "b", "unseen")), "applied");
    assert_eq!(changes(&project), "--- a/b\n+++ b/b\n@@ -1,1 +1,1 @@\n-b\n+unseen\n");
}

#[test]
fn no_text_of_a_secret_file_reaches_the_model() {
    let (project, mut agent) = in_mode_after(&[]);
    assert_ends(&agent.tool(&write_to_file(".env", "KEY=fill in\nOTHER=1\n")), "applied");
    project.write(".env", "KEY=hunter2\nOTHER=1\n");
    let mut editor = Editor::start(&project, Persona::Helix, "auto");
    editor.command("redline.comment", json!([{ "path": ".env", "line": 1, "text": "done" }]));
    editor.command("redline.revert", json!([]));
    let told = heard(&mut agent, &mut editor);
    assert!(
        told.contains("done") && told.contains("changed what you wrote") && !told.contains("hunter2"),
        "{told}"
    );
    assert_eq!(project.read(".env"), "KEY=hunter2\n");
}

#[test]
fn the_store_is_private_and_neither_damage_nor_a_later_format_drops_a_change() {
    let (project, mut agent) = in_mode_after(&[("a", "old\n")]);
    agent.tool(&project.replace("a", "old", "new"));
    let diff = changes(&project);
    let folder = project.store();
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&folder.metadata().unwrap()) & 0o077, 0);

    let cut_short = std::fs::read_to_string(folder.join("state.jsonl")).unwrap() + "\n{\"format\":1,\"fil";
    std::fs::write(folder.join("state.jsonl"), cut_short).unwrap();
    let ran = project.run(&["changes"], "");
    assert_eq!((&ran.out, &*ran.err), (&diff, ""));
    std::fs::write(folder.join("state.jsonl"), r#"{"format":2,"files":7}"#).unwrap();
    assert_says(project.run(&["changes"], "").err, "a later release");
    std::fs::write(folder.join("state.jsonl"), "").unwrap();
    let ran = project.run(&["changes"], "");
    assert_eq!(ran.out, diff);
    assert_says(ran.err, "The store was damaged");
}

#[cfg(unix)]
#[test]
fn an_empty_git_folder_in_a_shared_folder_makes_no_project() {
    let project = Project::new(&[("a", "old\n")]);
    let shared = project.root.parent().unwrap();
    std::fs::create_dir(shared.join(".git")).unwrap();
    std::fs::set_permissions(shared, std::os::unix::fs::PermissionsExt::from_mode(0o1777)).unwrap();
    let mut agent = Agent::start(&project, &["--yes"]);
    agent.tool(&project.replace("a", "old", "new"));
    assert_says(changes(&project), "--- a/a\n");
}

#[test]
fn an_edit_lands_on_disk_under_a_buffer_that_only_a_person_could_save() {
    let (project, mut agent) = in_mode_after(&[("a", "old\n")]);
    let mut editor = Editor::start(&project, Persona::Helix, "auto");
    editor.open("a");
    editor.sync();
    assert_eq!(agent.tool_beside(&mut editor, &project.replace("a", "old", "new"))["saved"], true);
    // The buffer does not show the change, so no key there may decide it.
    assert_ends(&editor.command("redline.keep", at("a", 1)), "conflict");
    assert_eq!((project.read("a"), editor.text("a")), ("new\n".into(), "old\n".into()));
}

#[test]
fn a_large_edit_is_listed_as_soon_as_its_caller_has_the_result() {
    let project = Project::new(&[("a", &numbered(30_000))]);
    let mut agent = Agent::start(&project, &["--yes"]);
    assert_ends(&agent.tool(&project.replace("a", "line 7\n", "seven\n")), "applied");
    project.write("a", project.read("a") + "mine\n");
    let diff = changes(&project);
    assert!(diff.contains("-line 7\n+seven\n") && !diff.contains("mine"), "{diff}");
}

#[test]
fn mixed_line_endings_outlast_an_undo_and_a_revert_in_an_editor_that_makes_them_alike() {
    let text = "one\r\ntwo\nthree\n";
    for command in ["redline.undo", "redline.revert"] {
        let (project, mut agent) = in_mode_after(&[("a", text)]);
        assert_ends(&agent.tool(&project.replace("a", "three", "3")), "applied");
        let mut editor = Editor::start(&project, Persona::VsCode, "diff");
        editor.open_as("a", "one\ntwo\n3\n");
        await_marks(&mut editor, "a", &[3]);
        assert!(json!(editor.actions("a", "3")).to_string().contains("Undo: "));
        editor.command(command, json!([]));
        assert_eq!(project.read("a"), text);
    }
}

#[test]
fn every_edit_is_listed_after_the_state_file_has_been_started_anew() {
    let names: Vec<_> = (1..=30).map(|number| format!("file{number}.txt")).collect();
    let files: Vec<_> = names.iter().map(|name| (name.as_str(), "old\n")).collect();
    let (project, mut agent) = in_mode_after(&files);
    names.iter().for_each(|name| assert_ends(&agent.tool(&search(name, "old", "new")), "applied"));
    let listed = changes(&project);
    names.iter().for_each(|name| assert_says(listed.as_str(), name));
}

/// The agent's edit to line 2 is on disk, and that to line 20 only in a buffer with the person's typing.
fn with_unsaved_edit(persona: Persona) -> (Project, Agent, Editor) {
    let (project, mut agent) = in_mode_after(&[("a", &numbered(30))]);
    agent.tool(&project.replace("a", "line 2\n", "two\n"));
    let mut editor = Editor::start(&project, persona, "auto");
    editor.open("a");
    editor.type_over("a", "line 30\n", "mine\n");
    editor.sync();
    assert_eq!(
        agent.tool_beside(&mut editor, &project.replace("a", "line 20\n", "twenty\n"))["saved"],
        false
    );
    await_marks(&mut editor, "a", &[2, 20]);
    (project, agent, editor)
}

#[test]
fn a_verdict_on_one_change_leaves_an_unsaved_one_marked() {
    for (persona, command) in [Persona::Helix, Persona::VsCode]
        .into_iter()
        .flat_map(|it| [(it, "redline.keep"), (it, "redline.revert")])
    {
        let (project, mut agent, mut editor) = with_unsaved_edit(persona);
        editor.command(command, json!([{ "path": project.path("a"), "line": 2 }]));
        let before_save = heard(&mut agent, &mut editor);
        await_marks(&mut editor, "a", &[20]);
        editor.save("a");
        let told = before_save + &heard(&mut agent, &mut editor);
        assert!(!told.contains("-twenty") && !told.contains("undid"), "{command}: {told}");
        assert_says(changes(&project), "\n+twenty\n");
    }
}

#[test]
fn the_agent_hears_of_an_unsaved_edit_that_is_thrown_away() {
    let (_project, mut agent, mut editor) = with_unsaved_edit(Persona::VsCode);
    editor.close("a");
    eventually("news of the lost edit", || heard(&mut agent, &mut editor).contains("-twenty\n+line 20"));
}

#[test]
fn an_undone_move_or_deletion_is_told_as_a_revert() {
    for (patch, told) in [
        ("*** Update File: a\n*** Move to: b\n@@\n-1\n+one\n", "It is a again."),
        ("*** Delete File: a\n", "It is back."),
    ] {
        let (project, mut agent) = in_mode_after(&[("a", "1\nsecond\nthird\n")]);
        assert_ends(&agent.tool(&begin_patch(patch)), "applied");
        let mut editor = Editor::start(&project, Persona::VsCode, "auto");
        assert_ends(&editor.command("redline.undo", json!([])), "applied");
        assert_says(heard(&mut agent, &mut editor), told);
        assert_eq!(project.run(&["changes"], "").err.trim(), "There are no unreviewed changes.");
    }
}
