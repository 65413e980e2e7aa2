//! Code actions that edit.

use redline::workspace::recent::Recent;
use serde_json::{Value, json};

use crate::support::document::{PERSONAS, Persona};
use crate::support::editor::Editor;
use crate::support::*;

const SOURCE: &str = "let count = 0;\ncount += counter;\nreturn (count);\n// end\n";

fn editing(persona: Persona) -> (Project, Editor) {
    let project = Project::new(&[("a", SOURCE), ("b", "count recount\r\n")]);
    let mut editor = Editor::start(&project, persona, "file");
    editor.open("a");
    (project, editor)
}

fn titles(actions: &[Value]) -> Vec<&str> {
    actions.iter().map(|action| action["title"].as_str().unwrap()).collect()
}

/// The first line goes through each of `steps`, as a change of just what differs.
fn type_steps(editor: &mut Editor, steps: &[&str]) {
    for step in steps {
        let text = editor.text("a");
        let line = text.lines().next().unwrap();
        let head = line.bytes().zip(step.bytes()).take_while(|(a, b)| a == b).count();
        let tail =
            line[head..].bytes().rev().zip(step[head..].bytes().rev()).take_while(|(a, b)| a == b).count();
        editor.type_at("a", head..line.len() - tail, &step[head..step.len() - tail]);
        editor.flush();
    }
}

#[test]
fn a_change_is_offered_again_however_it_was_typed() {
    let ways: [(&[&str], &str); 4] = [
        (
            &["let  = 0;", "let t = 0;", "let to = 0;", "let tox = 0;", "let to = 0;", "let total = 0;"],
            "total",
        ),
        (&["let coun = 0;", "let cou = 0;", "let co = 0;", "let cost = 0;"], "cost"),
        (&["let counts = 0;", "let mycounts = 0;"], "mycounts"),
        (&["let count = 1;", "let self.n = 1;"], "self.n"),
    ];
    for ((steps, new), persona) in ways.into_iter().zip(PERSONAS) {
        for is_full_sync in [false, true] {
            let (_project, mut editor) = editing(persona);
            match is_full_sync {
                true => {
                    steps.iter().for_each(|step| editor.retype("a", &SOURCE.replace("let count = 0;", step)))
                }
                false => type_steps(&mut editor, steps),
            }
            let actions = editor.actions("a", "let");
            assert_eq!(
                titles(&actions),
                [
                    format!("Replace 2 more `count` with `{new}` in this file"),
                    format!("Replace `count` with `{new}` in the workspace")
                ]
            );
            assert!(
                actions.iter().all(|action| action["kind"] == "refactor.rewrite")
                    && actions[0]["edit"].is_null()
            );
            editor.pick(&actions, "Replace 2 more");
            assert_eq!(
                editor.text("a"),
                format!("{}\n{new} += counter;\nreturn ({new});\n// end\n", steps.last().unwrap())
            );
            assert_eq!(
                titles(&editor.actions("a", "let")),
                [format!("Replace `count` with `{new}` in the workspace")]
            );
        }
    }
}

/// An editor whose file `a` holds `text`.
fn editing_text(persona: Persona, text: &str) -> (Project, Editor) {
    let project = Project::new(&[("a", text)]);
    let mut editor = Editor::start(&project, persona, "file");
    editor.open("a");
    (project, editor)
}

/// The title of the action that repeats a change in the file, or else of any other on the first line.
fn offer(editor: &mut Editor) -> Option<String> {
    let first_line = editor.text("a").lines().next().unwrap().to_string();
    titles(&editor.actions("a", &first_line)).first().map(|title| title.to_string())
}

#[test]
fn the_whole_change_is_repeated_at_token_boundaries() {
    let nulls = "b == null\nc !== null\nd === null\ne == nullable\nreturn null\n";
    let undefined = nulls.replacen("== null", "=== undefined", 1);
    let rows: [(&[&str], &str, &str); 8] = [
        (&["a == null", "a === undefined"], nulls, &undefined),
        (&["a == null", "a === null", "a === ", "a === u", "a === undefined"], nulls, &undefined),
        (&["a == null", "a == undefined", "a === undefined"], nulls, &undefined),
        (&["a == b", "a === b"], "c==d\ne === f\ng !== h\n", "c===d\ne === f\ng !== h\n"),
        (&["a && b", "a and b"], "c && d\ne&&f\n", "c and d\ne&&f\n"),
        (&["n = 0", "n = 1"], "f(0, 0.5, 1.0, 10)\n", "f(1, 0.5, 1.0, 10)\n"),
        (&["f(\"a\")", "f('a\")", "f('a')"], "g(\"a\", \"b\")\n", "g('a', \"b\")\n"),
        (&["é.size", "é.len", "é.len()"], "b.size + sizes\n", "b.len() + sizes\n"),
    ];
    for ((steps, rest, expected), persona) in rows.into_iter().zip(PERSONAS.into_iter().cycle()) {
        let (_project, mut editor) = editing_text(persona, &format!("{}\n{rest}", steps[0]));
        type_steps(&mut editor, &steps[1..]);
        let last = steps[steps.len() - 1];
        let actions = editor.actions("a", last);
        editor.pick(&actions, "Replace 1 more");
        assert_eq!(editor.text("a"), format!("{last}\n{expected}"));
    }
}

#[test]
fn the_workspace_action_keeps_to_token_boundaries_too() {
    let (project, mut editor) = editing_text(Persona::Helix, "a == null\n");
    project.write("b", "b == null\nc === null\n");
    editor.type_over("a", "== null", "=== $1");
    editor.choose("a", "a", "Replace `== null` with `=== $1` in the workspace");
    let diff_file = editor.next_shown();
    editor.choose(diff_file, "#", "Accept all");
    assert_eq!(project.read("b"), "b === $1\nc === null\n");
}

#[test]
fn half_a_change_is_not_offered() {
    let long = format!("x = \"{}\" + wor", "a ".repeat(300));
    let rows: [&[&str]; 4] = [
        &["f(\"a b c\")", "f('a b c\")", "f('a b c')"],
        &["f(a + b)", "f[a + b)"],
        &["x", &long, &format!("{long}d")],
        &["wor", "wor.", "wor.d"],
    ];
    for steps in rows {
        let (_project, mut editor) = editing_text(Persona::Helix, &format!("{}\ng(\"wor\")\n", steps[0]));
        type_steps(&mut editor, &steps[1..]);
        assert_eq!(offer(&mut editor), None, "{steps:?}");
    }
}

#[test]
fn several_cursors_make_one_change() {
    for is_last_first in [false, true] {
        let (_project, mut editor) = editing_text(Persona::VsCode, "a(foo);\nb(foo);\nc(foo, quu);\n");
        for (old, new) in [("foo", "q"), ("q", "qu"), ("qu", "quu"), ("quu", "quux")] {
            for line in if is_last_first { ["b(", "a("] } else { ["a(", "b("] } {
                editor.type_unsent("a", &format!("{line}{old}"), &format!("{line}{new}"));
            }
            editor.flush();
        }
        let actions = editor.actions("a", "a(");
        editor.pick(&actions, "Replace 1 more `foo` with `quux`");
        assert_eq!(editor.text("a"), "a(quux);\nb(quux);\nc(quux, quu);\n");
    }

    let (_project, mut editor) = editing_text(Persona::VsCode, "one\ntwo\none two\n");
    editor.type_unsent("a", "two", "twos");
    editor.type_over("a", "one", "ones");
    assert_eq!(offer(&mut editor), None);
}

#[test]
fn an_undo_offers_what_was_offered_before() {
    let forward = Some("Replace 2 more `count` with `total` in this file".to_string());
    let (_project, mut editor) = editing(Persona::Helix);
    editor.type_over("a", "count", "total");
    editor.type_over("a", "end", "finish");
    editor.type_over("a", "finish", "end");
    assert_eq!(offer(&mut editor), forward);

    let actions = editor.actions("a", "let");
    editor.pick(&actions, "Replace 2 more");
    editor.type_unsent("a", "(total", "(count");
    editor.type_over("a", "total +", "count +");
    assert_eq!(offer(&mut editor), forward);

    editor.type_over("a", "total", "count");
    assert_eq!((editor.text("a").as_str(), offer(&mut editor)), (SOURCE, None));
    editor.type_over("a", "count", "total");
    assert_eq!(offer(&mut editor), forward);
}

#[test]
fn a_client_that_cannot_resolve_gets_the_edit_at_once() {
    let project = Project::new(&[("a", SOURCE)]);
    let mut editor = Editor::start_with(&project, Persona::Helix, |params| {
        params["capabilities"]["textDocument"] = json!({})
    });
    editor.open("a");
    editor.type_over("a", "count", "n");
    assert_eq!(
        editor.actions("a", "let")[0]["edit"]["documentChanges"][0]["edits"].as_array().unwrap().len(),
        2
    );
}

#[test]
fn an_action_for_an_older_text_is_not_resolved() {
    let (_project, mut editor) = editing(Persona::Helix);
    editor.type_over("a", "count", "n");
    let action = editor.actions("a", "let").remove(0);
    editor.type_over("a", "n =", "no =");
    assert_eq!(editor.request("codeAction/resolve", action)["error"]["code"], -32801);
}

#[test]
fn the_workspace_action_opens_a_review() {
    let (project, mut editor) = editing(Persona::Helix);
    editor.type_over("a", "count", "total");
    assert_ends(&editor.choose("a", "let", "Replace `count`"), "pending");
    let diff_file = editor.next_shown();
    editor.choose(diff_file, "#", "Accept all");
    assert_eq!(
        (project.read("b").as_str(), editor.text("a").matches("total").count()),
        ("total recount\r\n", 3)
    );
}

#[test]
fn nothing_is_offered_where_there_is_nothing_to_do() {
    let (project, mut editor) = editing(Persona::Helix);
    let (cursor, word) = (editor.document("a").range_of("c"), editor.document("a").range_of("count"));
    assert!(editor.actions_in("a", cursor.clone(), json!({ "triggerKind": 2 })).is_empty());
    assert_eq!(titles(&editor.actions_in("a", cursor, json!({}))), ["Search and replace…"]);
    assert!(editor.actions_in("a", word.clone(), json!({ "only": ["quickfix", "refactor.re"] })).is_empty());
    assert_eq!(editor.actions_in("a", word.clone(), json!({ "only": ["refactor"] })).len(), 1);
    type_steps(&mut editor, &["let count = 0; n", "let count = 0; new"]);
    assert!(editor.actions("a", "let").is_empty());
    editor.type_over("a", "count", "total");
    assert!(editor.actions("a", "// end").is_empty());
    project.write(".redlineignore", "a\n");
    assert!(editor.actions_in("a", word, json!({})).is_empty());
}

#[test]
fn a_rename_is_offered_in_every_case_style_where_the_file_has_such_forms() {
    let (project, mut editor) = editing_text(Persona::Helix, "userName\nuserName = getUserName(USER_NAME)\n");
    project.write("b", "user-name\n");
    editor.type_over("a", "userName", "accountId");
    let actions = editor.actions("a", "accountId");
    assert_eq!(
        titles(&actions),
        [
            "Replace 1 more `userName` with `accountId` in this file",
            "Replace 3 more `userName` with `accountId` in this file, in every case style",
            "Replace `userName` with `accountId` in the workspace",
            "Replace `userName` with `accountId` in the workspace, in every case style",
        ]
    );
    editor.pick(&actions, "Replace 3 more");
    assert_eq!(editor.text("a"), "accountId\naccountId = getAccountId(ACCOUNT_ID)\n");
    editor.pick(&actions, "Replace `userName` with `accountId` in the workspace, in");
    let diff_file = editor.next_shown();
    editor.choose(diff_file, "#", "Accept all");
    assert_eq!(project.read("b"), "account-id\n");
}

#[test]
fn a_selected_call_can_be_run() {
    let json = search("b", "recount", "x").to_string();
    for call in [
        json.as_str(),
        "<search_and_replace>\n<path>b</path><search>recount</search><replace>x</replace>\n</search_and_replace>\n",
    ] {
        let (project, mut editor) = editing(Persona::Helix);
        editor.open_as("chat", &format!("Try this:\n{call}"));
        let actions = editor.actions_in("chat", editor.document("chat").range_of(call), json!({}));
        assert_eq!(titles(&actions), ["Run search_and_replace on b"]);
        editor.pick(&actions, "Run");
        let diff_file = editor.next_shown();
        editor.choose(diff_file, "#", "Accept all");
        assert_eq!(project.read("b"), "count x\r\n");
    }
}

#[test]
fn an_offered_change_taken_back_gives_a_text_that_the_buffer_had() {
    let mut random = fastrand::Rng::with_seed(7);
    let mut offers = 0;
    for _ in 0..300 {
        let mut rope = ropey::Rope::from_str("a == né;\nb(né, 1.5)\n");
        let (mut recent, mut texts) = (Recent::default(), vec![rope.to_string()]);
        for _ in 0..30 {
            let start = rope.floor_char_boundary(random.usize(..=rope.len()));
            let end = rope.ceil_char_boundary((start + random.usize(..3)).min(rope.len()));
            let typed = random.choice(["", "a", "é", "=", " ", "1", ".", "\n"]).unwrap();
            recent.follow(&rope, start..end, typed);
            rope.remove(start..end);
            rope.insert(start, typed);
            recent.end_message(&rope);
            let mut text = rope.to_string();
            texts.push(text.clone());
            if let Some(change) = recent.substitution(&rope) {
                assert_eq!(text[change.places[0].clone()], change.new, "{texts:?}");
                text.replace_range(change.places[0].clone(), &change.old);
                assert!(texts.contains(&text), "{change:?} after {texts:?}");
                offers += 1;
            }
        }
    }
    assert!(offers > 1000, "{offers}");
}
