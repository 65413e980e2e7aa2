//! What goes with a verdict, and what follows it: notes, comments, and the next proposal.

use std::path::PathBuf;
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::agent::Agent;
use crate::support::document::Persona;
use crate::support::editor::Editor;
use crate::support::hook::begin;
use crate::support::*;

/// An editor with a plugin or Helix, and an agent that hears `pending` at once.
pub struct Scene {
    pub project: Project,
    pub editor: Editor,
    pub agent: Agent,
}

impl Scene {
    fn new(persona: Persona, review: &str) -> Self {
        let text = numbered(40);
        let project = Project::new(&[("a", &text), ("b", &text), ("c", &text), (".env", "KEY=hunter2\n")]);
        let mut editor = Editor::start(&project, persona, review);
        editor.sync();
        let agent = Agent::start(&project, &["--wait", "0"]);
        Self { project, editor, agent }
    }

    pub fn with_plugin() -> Self {
        Self::new(Persona::VsCode, "diff")
    }

    pub fn in_helix() -> Self {
        Self::new(Persona::Helix, "auto")
    }

    pub fn call(&mut self, call: &Value) -> Value {
        self.agent.tool_beside(&mut self.editor, call)
    }

    /// Proposes `new N` for line N, and returns the id.
    pub fn propose(&mut self, name: &str, line: usize) -> Value {
        let pending = self.call(&renaming(name, line));
        assert_ends(&pending, "pending");
        pending["id"].clone()
    }

    pub fn outcome(&mut self, id: &Value) -> Value {
        let mut outcome = json!({ "status": "pending" });
        eventually("a verdict", || {
            outcome = self.call(&wait_for(id));
            outcome["status"] != "pending"
        });
        outcome
    }

    pub fn offer(&mut self) -> Value {
        self.editor.command("redline.review", json!([]));
        self.editor.question("redline/review")
    }

    pub fn open_file(&mut self) -> PathBuf {
        self.editor.shown.clear();
        self.editor.command("redline.review", json!([]));
        self.editor.next_shown()
    }

    /// Helix's accept key, with all its commands. Returns the outcome.
    fn press_accept(&mut self) -> Value {
        let command = self.editor.begin_command("redline.accept", json!([{ "close": true }]));
        let buffer = self.project.run(&["decided"], "").succeeds();
        if self.editor.is_open(buffer.trim_end()) {
            self.editor.close(buffer.trim_end());
        }
        self.editor.outcome(command)
    }
}

pub fn renaming(name: &str, line: usize) -> Value {
    search(name, &format!("line {line}\n"), &format!("new {line}\n"))
}

pub fn new_text(offer: &Value, file: usize) -> &str {
    offer["params"]["files"][file]["newText"].as_str().unwrap()
}

#[test]
fn a_plugins_note_and_comments_reach_the_model_with_their_lines() {
    let mut scene = Scene::with_plugin();
    let id = scene.propose("a", 2);
    let offer = scene.offer();
    let comments = json!([
        { "file": 0, "line": 3, "text": "Why new?" },
        { "file": 0, "line": 999, "text": "Past the end" },
        { "file": 7, "line": 1, "text": "Nowhere" },
    ]);
    let texts = [format!("top\n{}", new_text(&offer, 0))];
    let answer = json!({ "verdict": "accept", "reason": "Good", "texts": texts, "comments": comments });
    scene.editor.answer(&offer, answer);
    let outcome = scene.outcome(&id);
    assert_ends(&outcome, "applied");
    for words in ["reason: Good; Nowhere.", "on a:3 (`new 2`): Why new?", "on a:999: Past the end"] {
        assert_eq!(outcome["llmContent"].as_str().unwrap().matches(words).count(), 1, "{outcome:#}");
    }
}

#[test]
fn a_rejection_sends_the_adjustments_and_the_comments_of_a_diff() {
    let mut scene = Scene::in_helix();
    let id = scene.propose("a", 20);
    let diff = scene.open_file();
    scene.editor.type_over(&diff, " line 18\n", "");
    scene.editor.type_over(&diff, "-line 20\n", "-line 20\n # Was fine\n");
    scene.editor.type_over(&diff, "+new 20\n", "+mine\n# Like this,\n# please\n# Reason: wrong word\n");
    scene.editor.choose(&diff, "+mine", "Reject all");
    let outcome = scene.outcome(&id);
    assert_ends(&outcome, "rejected");
    for words in ["wrong word", "(`line 20`): Was fine", "a:20 (`mine`): Like this, please", "-new 20\n+mine"]
    {
        assert_says(outcome["llmContent"].clone(), words);
    }
    assert_eq!(scene.project.read("a"), numbered(40));
}

#[test]
fn the_words_in_a_diff_outlast_unreadable_hunks_and_a_new_form() {
    let mut scene = Scene::in_helix();
    let id = scene.propose("a", 20);
    let first = scene.open_file();
    scene.editor.type_over(&first, "+new 20\n", "+new 20\n# Early\n");
    scene.project.write("a", numbered(41));
    let second = scene.open_file();
    assert_ne!(first, second);
    scene.editor.type_over(&second, " line 21\n", " line 21\n# Late\nunreadable\n");
    scene.editor.choose(&second, "+new", "Reject all");
    let outcome = scene.outcome(&id);
    assert_says(outcome["llmContent"].clone(), "At a:20: Early");
    assert_says(outcome["llmContent"].clone(), "a:21 (`line 21`): Late");
}

#[test]
fn words_that_no_verdict_has_taken_along_are_kept() {
    let kept = |id: &Value| format!(".redline/kept-{}.diff", id.as_str().unwrap());
    for has_verdict in [false, true] {
        let mut scene = Scene::with_plugin();
        let id = scene.propose("a", 2);
        let offer = scene.offer();
        let comments = json!([{ "file": 0, "line": 2, "text": "Why\nnew?" }]);
        let texts = [new_text(&offer, 0)];
        let draft = json!({ "id": id, "texts": texts, "reason": "Hm", "comments": comments });
        scene.editor.notify("redline/draft", draft);
        scene.editor.sync();
        let text = scene.project.read(&kept(&id));
        assert!(
            text.starts_with("# Reason: Hm\n# Reason: At a:2: Why") && text.lines().count() == 2,
            "{text}"
        );
        if has_verdict {
            scene.editor.command("redline.reject", json!([{ "id": id }]));
            assert_says(scene.outcome(&id)["llmContent"].clone(), "a:2 (`new 2`): Why");
        }
        scene.editor.quit();
        assert_eq!(scene.project.path(&kept(&id)).exists(), !has_verdict);
    }

    let mut scene = Scene::in_helix();
    let id = scene.propose("a", 20);
    let diff = scene.open_file();
    scene.editor.type_over(&diff, "+new 20\n", "+mine\n# Better\n");
    scene.editor.quit();
    assert_says(scene.project.read(&kept(&id)), "# Reason: At a:20: Better\n");
    assert_says(scene.project.read(&kept(&id)), "+mine\n");
}

#[test]
fn a_comment_or_a_title_quotes_no_secret() {
    let mut scene = Scene::with_plugin();
    let call = search(".env", "KEY", "TOKEN");
    assert_ends(&scene.project.call(&["--wait", "0"], &call), "pending");
    scene.propose("a", 2);
    let list = scene.project.run(&["review", "--list"], "").succeeds();
    assert!(list.contains("+new 2") && !list.contains("hunter2"), "{list}");
    let offer = scene.offer();
    scene
        .editor
        .answer(&offer, json!({ "verdict": "reject", "comments": [{ "file": 0, "line": 1, "text": "No" }] }));
    scene.editor.question("redline/review");
    let outcome = scene.project.call(&["--wait", "0"], &call);
    assert_says(outcome["llmContent"].clone(), "comment on .env:1: No");
    assert!(!outcome.to_string().contains("hunter2"));
}

#[test]
fn a_hooked_agent_hears_the_words_of_a_plain_acceptance_and_gets_its_next_edit_opened() {
    let mut scene = Scene::with_plugin();
    for (name, is_first) in [("a", true), ("b", false)] {
        let input =
            json!({ "file_path": scene.project.path(name), "old_string": "line 40", "new_string": "end" });
        let payload = json!({
            "session_id": "s", "cwd": scene.project.root, "permission_mode": "default", "tool_use_id": name,
            "hook_event_name": "PreToolUse", "tool_name": "Edit", "tool_input": input,
        });
        let hook = begin(&scene.project, "claude", &payload);
        scene.editor.told("To review");
        let offer = if is_first { scene.offer() } else { scene.editor.question("redline/review") };
        assert_eq!(offer["params"]["isUnasked"] == true, !is_first);
        let comments = json!([{ "file": 0, "line": 40, "text": "Nice" }]);
        scene
            .editor
            .answer(&offer, json!({ "verdict": "accept", "reason": "Test it", "comments": comments }));
        let reply = scene.editor.finish(hook).succeeds();
        assert_eq!(reply.matches("reason: Test it.").count(), 1, "{reply}");
        assert_says(reply, &format!("{name}:40 (`end`): Nice"));
    }
}

#[test]
fn nothing_opens_after_typing_or_for_another_agent_that_comes_later() {
    let mut scene = Scene::with_plugin();
    scene.editor.open("c");
    let mut other = Agent::start(&scene.project, &["--wait", "0"]);
    let first = scene.propose("a", 2);
    let offer = scene.offer();
    scene.editor.answer(&offer, json!({ "verdict": "accept" }));
    scene.outcome(&first);
    let foreign = other.tool_beside(&mut scene.editor, &renaming("b", 2))["id"].clone();
    scene.editor.type_over("c", "line 1", "typed");
    scene.editor.sync();
    scene.propose("a", 20);
    // A review that opened by itself would come before the one that is asked for now.
    std::thread::sleep(Duration::from_millis(400));
    let offer = scene.offer();
    assert_eq!((&offer["params"]["id"], &offer["params"]["isUnasked"]), (&foreign, &Value::Null));
    scene.editor.answer(&offer, json!({ "verdict": "reject" }));
    assert_eq!(scene.editor.question("redline/review")["params"]["isUnasked"], true);
}

#[test]
fn helix_gets_the_next_proposal_after_its_key_has_ended_and_a_repeated_key_does_not_decide_it() {
    let mut scene = Scene::in_helix();
    scene.propose("a", 2);
    scene.open_file();
    let second = scene.propose("b", 2);
    let command = scene.editor.begin_command("redline.accept", json!([{ "close": true }]));
    assert_ends(&scene.editor.outcome(command), "applied");
    assert_eq!(std::mem::take(&mut scene.editor.shown), [(scene.project.path("a"), 1)]);
    let buffer = scene.project.run(&["decided"], "").succeeds();
    scene.editor.close(buffer.trim_end());

    // The editor has yet to answer the request to show the next one, so no time can have passed on its screen.
    let is_written = |entry: std::io::Result<std::fs::DirEntry>| {
        entry.unwrap().path().to_string_lossy().ends_with(".b.diff")
    };
    eventually("the next file", || {
        std::fs::read_dir(scene.project.path(".redline")).is_ok_and(|mut all| all.any(is_written))
    });
    let presses = [(); 3].map(|()| scene.editor.begin_command("redline.accept", json!([])));
    for press in presses {
        assert_eq!(scene.editor.outcome(press), Value::Null);
    }
    assert_says(scene.editor.next_shown().to_string_lossy(), second.as_str().unwrap());
    assert_eq!(scene.project.read("b"), numbered(40));

    eventually("a key that counts", || {
        std::thread::sleep(Duration::from_millis(800));
        !scene.press_accept().is_null()
    });
    assert_ends(&scene.outcome(&second), "applied");
}

#[test]
fn helix_keeps_the_person_in_a_buffer_until_they_have_saved_the_edit() {
    let mut scene = Scene::in_helix();
    scene.editor.open("a");
    scene.propose("a", 2);
    let diff = scene.open_file();
    let second = scene.propose("b", 2);
    assert_ends(&scene.editor.choose(&diff, "+new", "Accept all"), "applied");
    std::thread::sleep(Duration::from_millis(200));
    scene.editor.sync();
    assert_eq!(std::mem::take(&mut scene.editor.shown), [(scene.project.path("a"), 1)]);
    scene.editor.save("a");
    assert_says(scene.editor.next_shown().to_string_lossy(), second.as_str().unwrap());
}

#[test]
fn an_edit_that_builds_on_a_waiting_proposal_says_so() {
    let mut scene = Scene::with_plugin();
    let edit = scene.propose("a", 2);
    let creation = scene.call(&write_to_file("d", "fresh\n"))["id"].clone();
    let patch = "*** Begin Patch\n*** Update File: a\n@@\n-new 2\n+newer\n*** End Patch\n";
    for (call, id) in [
        (scene.project.replace("a", "new 2", "newer"), &edit),
        (tool("apply_patch", json!({ "patch": patch })), &edit),
        (scene.project.replace("d", "fresh", "stale"), &creation),
    ] {
        let words = scene.call(&call)["llmContent"].clone();
        assert_says(words.clone(), &format!("builds on proposal {}", id.as_str().unwrap()));
        assert_says(words, "wait_for_review");
    }
    let miss = scene.call(&scene.project.replace("a", "new 3", "newer"));
    assert_ends(&miss, "no_match");
    assert!(!miss.to_string().contains("builds on"));
}

#[test]
fn the_size_of_a_clash_leaves_out_its_markers() {
    let mut scene = Scene::in_helix();
    scene.propose("a", 2);
    scene.project.write("a", numbered(40).replace("line 2\n", "other\n"));
    let diff = scene.open_file();
    assert_says(scene.editor.text(&diff), "<<<<<<<");
    assert_says(scene.editor.text(&diff), "(+1 -1)");
}
