//! Many calls at once.

use serde_json::{Value, json};

use crate::support::agent::Agent;
use crate::support::document::Persona;
use crate::support::editor::Editor;
use crate::support::*;

fn rename_line(number: usize) -> Value {
    search("a", &format!("line {number}\n"), &format!("done {number}\n"))
}

fn all_done(count: usize) -> String {
    numbered(count).replace("line", "done")
}

#[test]
fn forty_processes_on_one_file_all_land() {
    let project = Project::new(&[("a", &numbered(40))]);
    let calls: Vec<_> = (1..=40).map(|number| project.start_call(&["--yes"], &rename_line(number))).collect();
    calls.into_iter().for_each(|call| assert_ends(&finish(call).outcome(), "applied"));
    assert_eq!((project.read("a"), project.tree().len()), (all_done(40), 2));
}

#[test]
fn forty_calls_of_one_agent_all_land_even_where_they_are_the_same() {
    let project = Project::new(&[("a", &numbered(40)), ("log", "end\n")]);
    let mut agent = Agent::start(&project, &["--yes"]);
    let calls: Vec<u64> = (1..=40)
        .flat_map(|number| [rename_line(number), search("log", "end", "x\nend")])
        .map(|call| agent.begin_tool(&call))
        .collect();
    calls.into_iter().for_each(|call| assert_ends(&agent.outcome(call), "applied"));
    assert_eq!([project.read("a"), project.read("log")], [all_done(40), "x\n".repeat(40) + "end\n"]);
}

#[test]
fn forty_calls_from_every_frontend_on_one_buffer_all_land() {
    let project = Project::new(&[("a", &numbered(42))]);
    let mut editor = Editor::start(&project, Persona::Neovim, "none");
    editor.open("a");
    editor.sync();
    let mut agent = Agent::start(&project, &["--yes"]);
    let start = |number| {
        // Under Wine the processes start so slowly that an editor that waited for them all would be given up on.
        if cfg!(windows) {
            editor.sync();
        }
        (
            editor.begin_tool(&rename_line(number)),
            agent.begin_tool(&rename_line(number + 14)),
            project.start_call(&["--yes"], &rename_line(number + 28)),
        )
    };
    for (command, call, process) in (1..=14).map(start).collect::<Vec<_>>() {
        for outcome in [
            editor.outcome(command),
            agent.outcome_beside(&mut editor, call),
            editor.finish(process).outcome(),
        ] {
            assert_ends(&outcome, "applied");
        }
    }
    assert_eq!(editor.text("a"), all_done(42));
}

#[test]
fn proposals_wait_up_to_the_limit_while_the_person_types() {
    let project = Project::new(&[("a", &format!("typed:\n{}", numbered(257)))]);
    let mut editor = Editor::start(&project, Persona::Helix, "auto");
    editor.open("a");
    editor.sync();
    let mut agent = Agent::start(&project, &["--wait", "0"]);
    let mut ids = Vec::new();
    for number in 1..=256 {
        ids.push(agent.tool(&rename_line(number))["id"].take());
        editor.type_over("a", "typed:", "typed:.");
    }
    let refused = agent.tool(&rename_line(257));
    assert_ends(&refused, "too_large");
    assert_says(refused, "256");
    ids.into_iter()
        .rev()
        .for_each(|id| assert_ends(&editor.command("redline.accept", json!([id])), "applied"));
    assert_eq!(editor.text("a"), format!("typed:{}\n{}line 257\n", ".".repeat(256), all_done(256)));
}

#[test]
fn a_slow_search_shows_progress_delays_nothing_and_can_be_cancelled() {
    let project = Project::new(&[("a", &format!("line 1\n{}\n", "a".repeat(60)))]);
    let mut editor = Editor::start(&project, Persona::Helix, "none");
    editor.open("a");
    let slow = editor.begin_tool(&with(search(".", "(a+)+\\1[^a\\n]", "x"), json!({ "use_regex": true })));
    editor.until("progress", |editor| !editor.notifications.is_empty());
    assert_ends(&editor.tool(&rename_line(1)), "applied");
    let token = editor.notifications[0]["params"]["token"].clone();
    editor.notify("window/workDoneProgress/cancel", json!({ "token": token }));
    assert_ends(&editor.outcome(slow), "not_applied");
    editor.until("the end of the progress", |editor| {
        editor.notifications.last().unwrap()["params"]["value"]["kind"] == "end"
    });
}

#[cfg(unix)]
#[test]
fn an_interrupt_ends_a_waiting_command_and_withdraws_it() {
    let project = Project::new(&[("a", "x\n")]);
    let mut editor = Editor::start(&project, Persona::Helix, "auto");
    let command = start(&mut project.command(&["sub", "--json", "x", "y"]), "");
    editor.told("To review");
    rustix::process::kill_process(rustix::process::Pid::from_child(&command), rustix::process::Signal::INT)
        .unwrap();
    assert_ends(&finish(command).outcome(), "not_applied");
    editor.told("Withdrawn");
}

#[cfg(target_os = "linux")]
#[test]
fn proposals_for_one_text_share_it() {
    let project = Project::new(&[("a", &(numbered(60) + &"filler\n".repeat(600_000)))]);
    let mut editor = Editor::start(&project, Persona::Helix, "auto");
    editor.sync();
    let mut agent = Agent::start(&project, &["--wait", "0"]);
    (1..=60).for_each(|number| assert_ends(&agent.tool(&rename_line(number)), "pending"));
    let status = std::fs::read_to_string(format!("/proc/{}/status", editor.child.id())).unwrap();
    let kilobytes: usize =
        status.split("RssAnon:").nth(1).unwrap().split_whitespace().next().unwrap().parse().unwrap();
    assert!(kilobytes < 60_000, "{kilobytes} kB for 60 proposals on 4 MB");
}
