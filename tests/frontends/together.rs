//! Several proposals of one agent in one review.

use serde_json::{Value, json};

use crate::support::agent::Agent;
use crate::support::*;
use crate::verdicts::{Scene, new_text, renaming};

fn with_new(lines: &[usize]) -> String {
    lines
        .iter()
        .fold(numbered(40), |text, line| text.replace(&format!("line {line}\n"), &format!("new {line}\n")))
}

#[test]
fn each_proposal_gets_its_own_share_of_one_verdict() {
    let mut scene = Scene::with_plugin();
    let ids =
        [("a", 2), ("b", 2), ("a", 20), ("a", 35), ("a", 21)].map(|(name, line)| scene.propose(name, line));
    let offer = scene.offer();
    assert_eq!(
        (&offer["params"]["id"], &offer["params"]["title"]),
        (&ids[0], &json!("4 proposals for 2 files"))
    );
    assert_eq!(new_text(&offer, 0), with_new(&[2, 20, 35]));

    let text = with_new(&[2, 20]).replace("new 20", "mine");
    let comments = json!([{ "file": 0, "line": 20, "text": "Mine" }]);
    let texts = json!([text, new_text(&offer, 1)]);
    scene.editor.answer(
        &offer,
        json!({ "verdict": "accept", "reason": "Once", "texts": texts, "comments": comments }),
    );
    let outcomes: Vec<Value> = ids[..4].iter().map(|id| scene.outcome(id)).collect();
    assert_eq!(Vec::from_iter(outcomes.iter().map(ending)), ["applied", "applied", "applied", "rejected"]);
    let having = |words: &str| Vec::from_iter((0..4).filter(|at| outcomes[*at].to_string().contains(words)));
    assert_eq!(
        [having("Once"), having("Mine"), having("-new 20"), having("no reason")],
        [vec![0], vec![2], vec![2], vec![]]
    );
    assert_eq!([scene.project.read("a"), scene.project.read("b")], [text.clone(), with_new(&[2])]);

    // The last one touches another, and comes next, on the text as it is now.
    let next = scene.editor.question("redline/review");
    assert_eq!((&next["params"]["id"], new_text(&next, 0)), (&ids[4], &*text.replace("line 21", "new 21")));
    assert!(!scene.project.path(".redline").exists(), "adjustments that landed are not kept");
}

#[test]
fn proposals_one_line_apart_share_a_hunk_and_each_hears_of_its_own_lines() {
    let mut scene = Scene::with_plugin();
    let ids = [14, 10, 12].map(|line| scene.propose("a", line));
    let offer = scene.offer();
    assert_eq!(new_text(&offer, 0), with_new(&[10, 12, 14]));
    let text = with_new(&[12, 14]).replace("new 12\n", "new 12\nmine\n");
    let comments = json!([{ "file": 0, "line": 12, "text": "Middle" }]);
    scene.editor.answer(&offer, json!({ "verdict": "accept", "texts": [text], "comments": comments }));
    let outcomes = ids.map(|id| scene.outcome(&id));
    assert_eq!(Vec::from_iter(outcomes.iter().map(ending)), ["applied", "rejected", "applied"]);
    assert_eq!([0, 2].map(|at| outcomes[at]["modifiedByUser"].clone()), [false, true]);
    assert_eq!(outcomes.map(|outcome| outcome.to_string().contains("Middle")), [false, false, true]);
    assert_eq!(scene.project.read("a"), text);
}

#[test]
fn one_that_is_withdrawn_does_not_land_and_its_adjustments_are_kept() {
    for reopens in [false, true] {
        let mut scene = Scene::with_plugin();
        scene.agent = Agent::start(&scene.project, &["--wait", "3600"]);
        let requests = [2, 20].map(|line| {
            let request = scene.agent.begin_tool(&renaming("a", line));
            scene.editor.told("To review");
            request
        });
        let mut offer = scene.offer();
        let mut texts = json!([with_new(&[2, 20]).replace("new 20", "mine")]);
        scene
            .agent
            .send(json!({ "method": "notifications/cancelled", "params": { "requestId": requests[1] } }));
        scene.editor.told("Withdrawn");
        if reopens {
            scene.editor.answer(&offer, json!({ "verdict": "later", "texts": texts.take() }));
            offer = scene.offer();
            assert_eq!(new_text(&offer, 0), with_new(&[2]));
        }
        scene.editor.answer(&offer, json!({ "verdict": "accept", "texts": texts }));
        let outcome = scene.agent.outcome_beside(&mut scene.editor, requests[0]);
        assert_eq!((ending(&outcome), &outcome["modifiedByUser"]), ("applied", &json!(false)));
        assert_eq!(scene.project.read("a"), with_new(&[2]));
        let message = scene.editor.told("kept in");
        let kept = message.split(' ').find(|word| word.contains("kept-")).unwrap().trim_end_matches('.');
        assert_says(scene.project.read(kept), "+mine");
    }
}

#[test]
fn a_review_that_was_left_takes_in_a_later_proposal_and_keeps_its_adjustments() {
    let mut scene = Scene::with_plugin();
    scene.propose("a", 2);
    scene.propose("a", 20);
    let offer = scene.offer();
    let text = with_new(&[20]).replace("new 20", "mine");
    scene.editor.answer(&offer, json!({ "verdict": "later", "texts": [text] }));
    scene.propose("a", 35);
    let offer = scene.offer();
    let text = text.replace("line 35", "new 35");
    assert_eq!(new_text(&offer, 0), text);
    scene.editor.answer(&offer, json!({ "verdict": "accept" }));
    eventually("both edits", || scene.project.read("a") == text);
}

#[test]
fn a_proposal_file_holds_them_all_and_a_clash_fails_only_its_own() {
    let mut scene = Scene::in_helix();
    let ids = ["a", "b", "c"].map(|name| scene.propose(name, 2));
    let diff = scene.open_file();
    assert_says(scene.editor.text(&diff), "# 3 proposals for 3 files (+3 -3)");
    let unseen = scene.propose("a", 20);
    scene.project.write("b", numbered(40).replace("line 2\n", "other\n"));
    scene.editor.choose(&diff, "+new", "Accept all");
    scene.editor.told("1 of 3 proposals failed");
    assert_eq!(ids.map(|id| ending(&scene.outcome(&id)).to_string()), ["applied", "conflict", "applied"]);
    assert_ends(&scene.call(&wait_for(&unseen)), "pending");
}

#[test]
fn reject_the_rest_spares_another_agent_and_the_list_tells_all_apart() {
    let mut scene = Scene::in_helix();
    scene.editor.open("c");
    let ids = [2, 3].map(|line| scene.propose("a", line));
    let foreign = scene.project.call(&["--wait", "0"], &renaming("a", 30));
    let actions = scene.editor.actions("c", "line 1");
    let titles = actions.iter().filter_map(|action| action["title"].as_str()?.split_once("in a (+1 -1), "));
    assert_eq!(
        Vec::from_iter(titles.map(|(_, rest)| rest)),
        ["test, line 2: +new 2", "test, line 3: +new 3", "agent, line 30: +new 30"]
    );
    let diff = scene.open_file();
    scene.editor.choose(&diff, "+new", "Reject the rest");
    ids.iter().for_each(|id| assert_ends(&scene.outcome(id), "rejected"));
    assert_ends(
        &scene.editor.command("redline.accept", json!([{ "id": foreign["id"], "rest": "afterwards" }])),
        "applied",
    );
    assert_eq!(scene.editor.text("a"), with_new(&[30]));
}

#[test]
fn a_file_of_several_proposals_gets_one_piece_of_advice_on_saving() {
    let mut scene = Scene::in_helix();
    scene.editor.open("a");
    scene.propose("a", 2);
    scene.propose("a", 20);
    let diff = scene.open_file();
    scene.editor.choose(&diff, "+new", "Accept all");
    scene
        .editor
        .until("the advice to save", |editor| editor.messages.iter().any(|text| text == "Save a (:w)."));
}
