//! `apply_patch` through the command line and MCP, with no editor.

use serde_json::{Value, json};

use crate::support::agent::Agent;
use crate::support::*;

pub fn patch(text: &str) -> Value {
    tool("apply_patch", json!({ "patch": text }))
}

pub fn begin_patch(body: &str) -> Value {
    patch(&format!("*** Begin Patch\n{body}*** End Patch\n"))
}

pub const FILES: [(&str, &str); 3] = [("edited", "one\ntwo\n"), ("gone", "bye\n"), ("old", "a\nb\n")];
pub const EVERY_OPERATION: &str = "*** Update File: edited\n@@\n-one\n+1\n*** Delete File: gone\n\
    *** Add File: made\n+hi\n*** Update File: old\n*** Move to: lib/new\n@@\n a\n-b\n+B\n";
pub const BEFORE: [&str; 3] = ["edited: one\ntwo\n", "gone: bye\n", "old: a\nb\n"];
pub const AFTER: [&str; 3] = ["edited: 1\ntwo\n", "lib/new: a\nB\n", "made: hi\n"];

/// Each file of the project as `name: text`.
pub fn files(project: &Project) -> Vec<String> {
    let file = |(path, bytes): (std::path::PathBuf, Vec<u8>)| {
        let name = path.strip_prefix(&project.root).ok()?.to_str()?.replace('\\', "/");
        (path.is_file() && !name.starts_with(".git/"))
            .then(|| format!("{name}: {}", String::from_utf8_lossy(&bytes)))
    };
    project.tree().into_iter().filter_map(file).collect()
}

#[test]
fn every_frontend_edits_creates_moves_and_deletes_as_one_change() {
    let (project, call) = (Project::new(&FILES), begin_patch(EVERY_OPERATION));
    let text = call["arguments"]["patch"].as_str().unwrap();
    let xml = format!("<apply_patch>\n<patch>\n{text}</patch>\n</apply_patch>");
    let frontends: [&dyn Fn() -> Value; 4] = [
        &|| project.call(&["--yes"], &call),
        &|| project.run(&["call", "--yes", "--json"], &xml).outcome(),
        &|| project.run(&["apply", "--yes", "--json"], text).outcome(),
        &|| Agent::start(&project, &["--yes"]).tool(&call),
    ];
    for frontend in frontends {
        let outcome = frontend();
        assert_eq!(outcome["summary"], "Changed 4 files: 1 deleted, 1 moved, 1 new", "{outcome:#}");
        assert_says(outcome["llmContent"].clone(), "Deleted gone. Moved old to lib/new. Created made.");
        assert_eq!(outcome["files"][1], json!({ "path": "gone", "state": "saved", "deleted": true }));
        assert_eq!(outcome["files"][3], json!({ "path": "old", "state": "saved", "movedTo": "lib/new" }));
        assert_eq!(files(&project), AFTER);
        for (command, expected) in [("undo", BEFORE), ("redo", AFTER), ("undo", BEFORE)] {
            project.run(&[command, "--yes"], "").succeeds();
            assert_eq!(files(&project), expected);
        }
        assert!(!project.path("lib").exists());
    }
}
