//! A review while its target changes or its proposal ends: the right place, the current text, and no lost adjustment.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::agent::Agent;
use crate::support::document::Persona;
use crate::support::editor::Editor;
use crate::support::*;

struct Waiting {
    project: Project,
    editor: Editor,
    agent: Agent,
    id: Value,
}

impl Waiting {
    fn new(has_plugin: bool, text: &str, call: impl Fn(&Project) -> Value) -> Self {
        let project = Project::new(&[("a", text)]);
        let mut editor = Editor::start_with(&project, Persona::Helix, |params| {
            params["capabilities"]["experimental"] = json!({ "redlineReview": has_plugin })
        });
        editor.open("a");
        editor.sync();
        let mut agent = Agent::start(&project, &["--wait", "0"]);
        let id = agent.tool(&call(&project))["id"].take();
        Self { project, editor, agent, id }
    }

    fn on_lines(has_plugin: bool) -> Self {
        Self::new(has_plugin, &numbered(24), |_| two_hunks())
    }

    fn open_file(&mut self) -> PathBuf {
        self.editor.command("redline.review", json!([self.id]));
        self.editor.next_shown()
    }

    fn open_in_plugin(&mut self) -> Value {
        self.editor.command("redline.review", json!([self.id]));
        self.editor.question("redline/review")
    }

    fn outcome(&mut self) -> Value {
        self.agent.tool_beside(&mut self.editor, &wait_for(&self.id))
    }

    fn kept(&self) -> String {
        format!(".redline/kept-{}.diff", self.id.as_str().unwrap())
    }
}

fn function(name: &str, result: &str) -> String {
    format!(
        "def {name}(user):\n    if user is None:\n        return False\n    log(user)\n    check(user)\n    return {result}\n\n\n"
    )
}

#[test]
fn an_edit_follows_its_function_among_look_alikes() {
    for order in [["write", "read"].as_slice(), &["admin", "read", "write"], &["write", "admin", "read"]] {
        for opens_first in [false, true] {
            let text = |names: &[&str], read: &str| -> String {
                names.iter().map(|name| function(name, if *name == "read" { read } else { "True" })).collect()
            };
            let call = |project: &Project| {
                project.replace("a", &function("read", "True"), &function("read", "allowed"))
            };
            let mut waiting = Waiting::new(false, &text(&["read", "write"], "True"), call);
            if opens_first {
                waiting.open_file();
            }
            waiting.editor.retype("a", &text(order, "True"));
            assert_ends(&waiting.editor.command("redline.accept", json!([waiting.id])), "applied");
            assert_eq!(waiting.editor.text("a"), text(order, "allowed"));
        }
    }
}

#[test]
fn one_of_three_adjacent_matches_can_be_kept_in_place() {
    let mut waiting = Waiting::new(false, "old a\nold b\nold c\n", |_| search("a", "old", "new"));
    let file = waiting.open_file();
    waiting.editor.type_over(&file, "-old c\n+new c\n", "");
    assert_eq!(waiting.editor.choose(&file, "#", "Accept all")["replacements"], 2);
    assert_eq!(waiting.editor.text("a"), "new a\nnew b\nold c\n");
}

#[test]
fn a_review_opens_on_the_current_text_and_carries_adjustments_over() {
    let mut waiting = Waiting::on_lines(false);
    waiting.editor.type_over("a", "line 3\n", "typed first\n");
    let first = waiting.open_file();
    assert_says(waiting.editor.text(&first), "+new 2\n typed first\n");
    waiting.editor.type_over(&first, "+new 2\n", "+mine\n");
    waiting.editor.type_over("a", "line 19\n", "typed later\n");
    let second = waiting.open_file();
    assert!(
        second != first
            && ["+mine\n", " typed later\n"].iter().all(|part| waiting.editor.text(&second).contains(part))
    );
    assert_ends(&waiting.editor.command("redline.accept", json!([first])), "invalid_parameter");
    waiting.editor.choose(&second, "#", "Accept all");
    let outcome = waiting.outcome();
    assert_eq!((ending(&outcome), &outcome["replacements"]), ("applied", &json!(2)));
    assert_says(outcome["userEdits"].clone(), "-new 2\n+mine\n typed first\n");
    assert!(!waiting.project.path(&waiting.kept()).exists());
}

#[test]
fn a_clash_is_shown_first_and_resolved_in_the_diff() {
    for (action, line) in [("Take the proposed", "new 20"), ("Keep the current", "typed")] {
        let mut waiting = Waiting::on_lines(false);
        waiting.editor.type_over("a", "line 20", "typed");
        waiting.editor.command("redline.review", json!([]));
        let (file, shown_at) = waiting.editor.shown.remove(0);
        assert_eq!(waiting.editor.text(&file).lines().nth(shown_at as usize), Some("+<<<<<<< now"));
        assert_ends(&waiting.editor.choose(&file, "#", "Accept all"), "conflict");
        assert_ends(&waiting.outcome(), "pending");
        waiting.editor.choose(&file, "+<<<<<<<", action);
        assert_ends(&waiting.editor.choose(&file, "#", "Accept all"), "applied");
        assert_eq!(
            waiting.editor.text("a"),
            numbered(24).replace("line 2\n", "new 2\n").replace("line 20", line)
        );
    }
}

#[test]
fn a_plugin_gets_the_clash_and_cannot_accept_its_markers() {
    let mut waiting = Waiting::on_lines(true);
    waiting.editor.type_over("a", "line 20", "typed");
    let offer = waiting.open_in_plugin();
    let file = &offer["params"]["files"][0];
    assert_eq!((&file["oldText"], &file["clashLine"]), (&json!(waiting.editor.text("a")), &json!(20)));
    waiting.editor.answer(&offer, json!({ "verdict": "accept" }));
    let offer = waiting.editor.question("redline/review");
    assert_eq!(offer["params"]["files"][0]["clashLine"], 20);
    let resolved = numbered(24).replace("line 20", "both");
    waiting.editor.answer(&offer, json!({ "verdict": "accept", "texts": [resolved] }));
    waiting.editor.until("the edit", |editor| editor.text("a") == resolved);
}

#[test]
fn adjustments_are_kept_whatever_ends_the_proposal() {
    for has_plugin in [false, true] {
        for end in ["agent leaves", "reject", "quit", "kill"] {
            let mut waiting = Waiting::on_lines(has_plugin);
            let (id, kept) = (waiting.id.clone(), waiting.kept());
            let adjust = |editor: &mut Editor, file: &PathBuf, old: &str, new: &str| match has_plugin {
                true => editor.notify(
                    "redline/draft",
                    json!({ "id": id, "texts": [numbered(24).replace("line 2\n", &format!("{new}\n"))] }),
                ),
                false => editor.type_over(file, old, new),
            };
            let file = if has_plugin {
                waiting.open_in_plugin();
                PathBuf::new()
            } else {
                waiting.open_file()
            };
            let Waiting { project, mut editor, agent, .. } = waiting;
            adjust(&mut editor, &file, "new 2", "my work");
            editor.sync();
            match end {
                "agent leaves" => drop(agent),
                "reject" => drop(editor.command("redline.reject", json!([id]))),
                "quit" => drop(editor.quit()),
                _ => {
                    eventually("the kept file", || project.path(&kept).exists());
                    editor.kill();
                }
            }
            if matches!(end, "quit" | "kill") {
                Editor::start(&project, Persona::Helix, "auto").told(&kept);
            } else {
                editor.told(&kept);
                adjust(&mut editor, &file, "my work", "my work goes on");
                eventually("later typing", || project.read(&kept).contains("+my work goes on\n"));
            }
            assert_says(project.read(&kept), "-line 2\n+my work");
        }
    }
}

#[test]
fn another_editor_hears_of_the_adjustments_in_a_crashed_window() {
    for agent_leaves in [false, true] {
        let project = Project::new(&[("a", "one\n")]);
        let mut crashed = Editor::start_with(&project, Persona::VsCode, |params| {
            params["capabilities"]["experimental"] = json!({ "redlineReview": true, "redlinePing": true })
        });
        let (mut agent, call) = (Agent::start(&project, &["--wait", "0"]), search("a", "one", "two"));
        let id = agent.tool_beside(&mut crashed, &call)["id"].take();
        crashed.question("window/showMessageRequest");
        crashed.command("redline.review", json!([id]));
        crashed.question("redline/review");
        crashed.notify("redline/draft", json!({ "id": id, "texts": ["mine\n"] }));
        crashed.sync();
        // From here on it reads no message.
        let agent = (!agent_leaves).then_some(agent);
        let kept = format!(".redline/kept-{}.diff", id.as_str().unwrap());
        let mut next = Editor::start(&project, Persona::Helix, "auto");
        next.told(&kept);
        assert_says(project.read(&kept), "+mine");
        if let Some(mut agent) = agent {
            assert_ne!(agent.tool_beside(&mut next, &call)["id"], id);
            next.told("To review");
        }
    }
}

#[test]
fn in_zed_the_news_of_kept_adjustments_has_a_button_and_so_stays() {
    let Waiting { project, mut editor, agent: _agent, id } = Waiting::on_lines(true);
    editor.command("redline.review", json!([id]));
    editor.question("redline/review");
    editor.notify("redline/draft", json!({ "id": id, "texts": ["mine\n"] }));
    editor.quit();
    let prompt = Editor::start(&project, Persona::Zed, "auto").question("window/showMessageRequest");
    assert_says(prompt["params"]["message"].as_str().unwrap(), "Your adjustments are kept");
    assert_eq!(prompt["params"]["actions"], json!([{ "title": "OK" }]));
}

#[test]
fn typing_that_starts_after_the_end_is_kept_too() {
    let mut waiting = Waiting::on_lines(false);
    let (file, kept) = (waiting.open_file(), waiting.kept());
    drop(waiting.agent);
    waiting.editor.told("Withdrawn");
    waiting.editor.type_over(&file, "+new 2\n", "not even a diff\n");
    waiting.editor.told(&kept);
    assert_says(waiting.project.read(&kept), "not even a diff");
}

#[test]
fn a_clash_that_arises_under_an_open_diff_is_marked_there() {
    let mut waiting = Waiting::on_lines(false);
    let file = waiting.open_file();
    waiting.editor.type_over(&file, "+new 2\n", "+mine\n");
    waiting.editor.type_over("a", "line 20", "typed");
    waiting.editor.until("a warning", |editor| !editor.diagnostics(&file).is_empty());
    waiting.editor.choose(&file, "#", "Review again");
    let again = waiting.editor.next_shown();
    waiting.editor.choose(&again, "+<<<<<<<", "Keep the current");
    waiting.editor.choose(&again, "#", "Accept all");
    assert_eq!(
        waiting.editor.text("a"),
        numbered(24).replace("line 2\n", "mine\n").replace("line 20", "typed")
    );
}

#[test]
fn adjustments_that_are_saved_at_once_are_kept_too() {
    let mut waiting = Waiting::on_lines(false);
    let file = waiting.open_file();
    waiting.editor.type_over(&file, "+new 2\n", "+mine\n");
    waiting.editor.save(&file);
    eventually("the kept file", || waiting.project.path(&waiting.kept()).exists());
}

#[test]
fn a_resolved_clash_counts_the_replacements_that_were_made() {
    for (resolved, count) in
        [("a = new\nb = new + 1\nc = new\n", 3), ("a = new\nb = old + 1\nc = old + 1\n", 1)]
    {
        let mut waiting = Waiting::new(true, "a = old\nb = old\nc = old\n", |_| search("a", "old", "new"));
        waiting.editor.type_over("a", "b = old\nc = old", "b = old + 1\nc = old + 1");
        let offer = waiting.open_in_plugin();
        waiting.editor.answer(&offer, json!({ "verdict": "accept", "texts": [resolved] }));
        waiting.editor.until("the edit", |editor| editor.text("a") == resolved);
        assert_eq!(waiting.outcome()["replacements"], count);
    }
}
