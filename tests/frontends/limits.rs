//! Each limit is refused by name, in little memory.

use std::fs::File;
use std::process::Command;

use serde_json::json;

use crate::support::document::Persona;
use crate::support::editor::Editor;
use crate::support::*;

/// `redline call` with less memory than a file at the limit takes, where the system can cap it.
fn capped(project: &Project) -> Command {
    if !cfg!(target_os = "linux") {
        return project.command(&["call", "--json", "--yes"]);
    }
    let mut command = project.program("sh");
    command
        .args(["-c", "ulimit -d 150000 && exec \"$0\" call --json --yes", env!("CARGO_BIN_EXE_redline")])
        .env("RAYON_NUM_THREADS", "2");
    command
}

#[test]
fn files_patterns_and_results() {
    let project = Project::new(&[("a", &"a".repeat(1 << 20))]);
    File::create(project.path("huge")).unwrap().set_len((256 << 20) + 1).unwrap();
    let regex =
        |pattern: &str, template: &str| with(search("a", pattern, template), json!({ "use_regex": true }));
    for (call, limit) in [
        (search("huge", "a", "b"), "256 MiB"),
        (write_to_file("huge", "b\n"), "256 MiB"),
        (regex(".", "$'"), "256 MiB"),
        (search("a", "a", &"b".repeat(300)), "256 MiB"),
        (
            with(project.replace("a", "a", &"b".repeat(300)), json!({ "expected_replacements": 1 << 20 })),
            "256 MiB",
        ),
        (regex(&"a".repeat((64 << 10) + 1), "b"), "64 KiB"),
    ] {
        let outcome = finish(start(&mut capped(&project), call.to_string())).outcome();
        assert_ends(&outcome, "too_large");
        assert_says(outcome, limit);
    }
}

#[test]
fn a_pattern_that_would_never_end() {
    let project = Project::new(&[("a", &"a".repeat(60))]);
    let outcome = finish(start(
        &mut capped(&project),
        with(search("a", "(a+)+\\1[^a]", "x"), json!({ "use_regex": true })).to_string(),
    ))
    .outcome();
    assert_ends(&outcome, "timeout");
    assert_says(outcome, "10 s");
}

#[test]
fn messages() {
    let project = Project::new(&[("a", "x\n")]);
    File::create(project.path("huge")).unwrap().set_len((512 << 20) + 1).unwrap();
    let huge = || File::open(project.path("huge")).unwrap();
    assert_says(finish(capped(&project).stdin(huge()).spawn().unwrap()).outcome(), "512 MiB");
    assert_says(finish(project.command(&["mcp"]).stdin(huge()).spawn().unwrap()).out, "512 MiB");

    let mut editor = Editor::start(&project, Persona::Helix, "none");
    editor.send_bytes(format!("Content-Length: {}\r\n\r\n", (512 << 20) + 1).as_bytes());
    assert_ends(&editor.response(0)["error"]["data"], "too_large");
    std::io::copy(&mut huge(), editor.child.stdin.as_mut().unwrap()).unwrap();
    editor.sync();
    editor.send_bytes(b"Content-Length: 99999999999\r\n\r\n{\"method\": \"m\", \"id\": 900, \"text\": \"Content-Length: 5\"");
    assert_ends(&editor.tool(&search("a", "x", "y")), "applied");
    assert_ends(&editor.response(900)["error"]["data"], "too_large");
}

#[test]
fn a_literal_that_would_never_end_as_a_pattern_is_a_plain_miss() {
    let project = Project::new(&[("a", &"a".repeat(60))]);
    assert_ends(&project.call(&["--yes"], &search("a", "(a+)+\\1[^a]", "x")), "no_match");
}

#[test]
#[cfg(target_os = "linux")]
fn more_matches_than_there_is_memory_for() {
    // The first has too many edits to hold. The second's fit, but their diff does not.
    assert_out_of_memory(&"ab".repeat(20 << 20), "So many replacements");
    assert_out_of_memory(&format!("a{}\n", "b".repeat(199)).repeat(250_000), "The diff");
}

#[cfg(target_os = "linux")]
fn assert_out_of_memory(text: &str, what: &str) {
    let project = Project::new(&[("a", text)]);
    let mut command = project.program("sh");
    command
        .args(["-c", "ulimit -v 200000 && exec \"$0\" call --json --yes", env!("CARGO_BIN_EXE_redline")])
        .env("RAYON_NUM_THREADS", "2");
    let outcome = finish(start(&mut command, search("a", "a", "c").to_string())).outcome();
    assert_ends(&outcome, "too_large");
    assert_says(outcome, what);
    assert!(project.read("a") == text);
}
