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

#[test]
fn apply_speaks_to_a_person_and_reads_a_file() {
    let project = Project::new(&FILES);
    project.write("../p.diff", format!("*** Begin Patch\n{EVERY_OPERATION}*** End Patch\n"));
    assert_says(
        project.run(&["apply", "--dry-run", "../p.diff"], "").succeeds(),
        "rename from old\nrename to lib/new\n",
    );
    assert_says(project.run(&["apply", "../p.diff"], "").err, "no_reviewer");
    assert_says(project.run(&["apply", "none.diff"], "").err, "none.diff");
    assert_says(project.run(&["apply"], "").err, "The patch is empty");
    assert_eq!(files(&project), BEFORE);
    assert_eq!(
        project.run(&["apply", "--yes", "../p.diff"], "").succeeds(),
        "Changed 4 files: 1 deleted, 1 moved, 1 new\nNote: Deleted gone. Moved old to lib/new. Created made.\n"
    );
}

#[test]
fn every_path_passes_the_guard_before_any_file_changes() {
    let project = Project::new(&[
        ("f", "a\n"),
        ("kept", "k\n"),
        (".redlineignore", "kept\nlocked\n"),
        (".git/config", ""),
    ]);
    let tree = project.tree();
    for (entry, code) in [
        ("*** Add File: ../out\n+x\n", "outside_workspace"),
        ("*** Update File: f\n*** Move to: ../out\n", "outside_workspace"),
        ("*** Update File: f\n*** Move to: locked\n", "ignored"),
        ("*** Delete File: kept\n", "ignored"),
        ("*** Delete File: .git/config\n", "ignored"),
    ] {
        assert_ends(
            &project.call(&["--yes"], &begin_patch(&format!("*** Add File: first\n+1\n{entry}"))),
            code,
        );
        assert_eq!(project.tree(), tree);
    }
}

#[test]
fn an_agent_cannot_get_at_secrets_through_a_patch() {
    let project = Project::new(&[(".env", "KEY=hunter2\nMODE=a\n")]);
    let mut agent = Agent::start(&project, &["--yes"]);
    for call in [
        begin_patch("*** Update File: .env\n*** Move to: plain\n"),
        patch("diff --git a/.env b/plain\ncopy from .env\ncopy to plain\n"),
        begin_patch("*** Delete File: .env\n"),
        begin_patch("*** Update File: .env\n-KEY=hunter\n+KEY=\n"),
        begin_patch("*** Update File: .env\n-MODE=a\n+MODE=b\n"),
    ] {
        let outcome = agent.tool(&call);
        assert_ends(&outcome, "ignored");
        assert!(!outcome.to_string().contains("hunter2"), "{outcome:#}");
    }
    assert_eq!(files(&project), [".env: KEY=hunter2\nMODE=a\n"]);
}

#[test]
fn a_placeholder_is_refused_unless_it_is_meant() {
    let project = Project::new(&[("a.py", &numbered(12))]);
    let removed: String = numbered(10).lines().map(|line| format!("-{line}\n")).collect();
    let text = format!("--- a/a.py\n+++ b/a.py\n@@\n{removed}+# ... rest of the code unchanged ...\n");
    assert_says(project.run(&["apply", "--yes"], &text).err, "--raw");
    assert_ends(&project.call(&["--yes"], &patch(&text)), "omission");
    let rewrite =
        "*** Delete File: a.py\n*** Add File: a.py\n+line 1\n+# ... rest of the code unchanged ...\n";
    assert_ends(&project.call(&["--yes"], &begin_patch(rewrite)), "omission");
    project.run(&["apply", "--yes", "--raw"], &text).succeeds();
}

#[test]
fn a_moved_file_keeps_its_encoding() {
    let project = Project::new(&[]);
    project.write("wide", b"\xff\xfea\0\n\0");
    project.write("latin", b"caf\xe9\n");
    assert_ends(
        &project.call(&["--yes"], &begin_patch("*** Update File: wide\n*** Move to: moved\n-a\n+b\n")),
        "applied",
    );
    let latin = b"--- a/latin\n+++ b/latin\n@@ -1 +1 @@\n-caf\xe9\n+th\xe9\n";
    assert_says(project.run(&["apply", "--yes"], latin).err, "--encoding");
    project.run(&["apply", "--yes", "--encoding", "latin1"], latin).succeeds();
    let bytes = ["moved", "latin"].map(|name| std::fs::read(project.path(name)).unwrap());
    assert_eq!(bytes, [&b"\xff\xfeb\0\n\0"[..], b"th\xe9\n"]);
}

#[cfg(unix)]
#[test]
fn modes_go_with_their_files_and_links_are_left_alone() {
    use std::os::unix::fs::PermissionsExt;
    let project = Project::new(&[("gone", "g\n"), ("old", "o\n"), ("plain", "p\n")]);
    let set =
        |name, mode| std::fs::set_permissions(project.path(name), PermissionsExt::from_mode(mode)).unwrap();
    let mode = |name| project.path(name).metadata().unwrap().permissions().mode() & 0o777;
    set("gone", 0o750);
    set("old", 0o701);
    let text = "diff --git a/gone b/gone\ndeleted file mode 100755\n--- a/gone\n+++ /dev/null\n@@ -1 +0,0 @@\n-g\n\
        diff --git a/old b/new\nrename from old\nrename to new\ndiff --git a/run b/run\nnew file mode 100755\n";
    assert_says(project.call(&["--yes"], &patch(text))["notes"].clone(), "run is made executable");
    assert_eq!((mode("new"), mode("run") & 0o700), (0o701, 0o700));
    project.run(&["undo", "--yes"], "").succeeds();
    assert_eq!((mode("gone"), mode("old")), (0o750, 0o701));
    project.run(&["redo", "--yes"], "").succeeds();
    assert_eq!((mode("new"), mode("run") & 0o700), (0o701, 0o700));

    let copy =
        patch("diff --git a/plain b/copy\nold mode 100644\nnew mode 100755\ncopy from plain\ncopy to copy\n");
    assert_ends(&project.call(&["--yes"], &copy), "applied");
    assert_eq!([mode("plain") & 0o100, mode("copy") & 0o100], [0, 0o100]);

    let chmod = patch(
        "diff --git a/plain b/plain\nold mode 100644\nnew mode 100755\n--- a/plain\n+++ b/plain\n@@ -1 +1 @@\n-p\n+P\n",
    );
    assert_says(project.call(&["--yes"], &chmod)["error"].clone(), "changes the mode of plain");
    set("plain", 0o755);
    assert_ends(&project.call(&["--yes"], &chmod), "applied");

    std::os::unix::fs::symlink("plain", project.path("link")).unwrap();
    assert_says(
        project.call(&["--yes"], &begin_patch("*** Delete File: link\n"))["error"].clone(),
        "symbolic link",
    );
    let onto_itself = begin_patch("*** Update File: plain\n*** Move to: link\n-P\n+Q\n");
    assert_says(project.call(&["--yes"], &onto_itself)["error"].clone(), "are one file");
    assert_eq!(project.read("plain"), "P\n");
}

#[test]
#[cfg_attr(not(debug_assertions), ignore = "only a debug build takes faults")]
fn a_write_that_fails_at_any_step_leaves_every_file_as_it_was() {
    let project = Project::new(&FILES);
    let call = begin_patch(EVERY_OPERATION).to_string();
    let failures = (1..).take_while(|step| {
        let mut command = project.command(&["call", "--yes", "--json"]);
        let has_failed =
            ending(&finish(start(command.env("REDLINE_FAULT", format!("fail:{step}")), &call)).outcome())
                != "applied";
        assert_eq!(files(&project), if has_failed { BEFORE } else { AFTER }, "step {step}");
        has_failed
    });
    assert!(failures.count() >= 10);
}
