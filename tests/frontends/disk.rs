//! Writes to disk, and what failures and kills leave of them.
#![cfg(unix)]

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};

use crate::support::*;

#[test]
fn mode_and_hard_links_survive() {
    let project = Project::new(&[("a", "x\n"), ("linked", "x and a long tail\n")]);
    fs::hard_link(project.path("linked"), project.path("twin")).unwrap();
    fs::set_permissions(project.path("a"), fs::Permissions::from_mode(0o2751)).unwrap();
    let mode = || project.path("a").metadata().unwrap().mode();
    let before = mode();
    project.run(&["sub", "-y", "-E", "x.*", "xy", "."], "").succeeds();
    assert_eq!(mode(), before);
    assert_eq!(["a", "linked", "twin"].map(|name| project.read(name)), ["xy\n"; 3]);
    assert_eq!(project.path("twin").metadata().unwrap().nlink(), 2);

    project.call(&["--yes"], &write_to_file("new", "x\n"));
    project.write("usual", "");
    assert_eq!(
        project.path("new").metadata().unwrap().mode(),
        project.path("usual").metadata().unwrap().mode()
    );
}

#[test]
#[ignore = "it needs root, and a disk with extended attributes"]
fn owner_and_attributes_survive() {
    let project = Project::new(&[("a", "x\n")]);
    let path = project.path("a");
    chown(&path, Some(1234), Some(5678)).unwrap();
    xattr::set(&path, "user.note", b"kept").unwrap();
    fs::set_permissions(&path, fs::Permissions::from_mode(0o2751)).unwrap();
    project.run(&["sub", "-y", "x", "y", "."], "").succeeds();
    let file = path.metadata().unwrap();
    assert_eq!((file.mode() & 0o7777, file.uid(), file.gid()), (0o2751, 1234, 5678));
    assert_eq!(xattr::get(&path, "user.note").unwrap().unwrap(), b"kept");
    assert_eq!(project.read("a"), "y\n");
}

#[test]
fn what_cannot_be_written_is_a_clear_error_and_no_change() {
    let project = Project::new(&[("a", "x\n"), ("locked", "x\n"), ("shut/b", "x\n")]);
    let set_mode =
        |name, mode| fs::set_permissions(project.path(name), fs::Permissions::from_mode(mode)).unwrap();
    set_mode("locked", 0o444);
    set_mode("shut", 0o555);
    assert!(project.program("mkfifo").arg("pipe").status().unwrap().success());
    let before = project.tree();
    for (call, code, says) in [
        (search("locked", "x", "y"), "io", "read-only"),
        (search("shut/b", "x", "y"), "io", "read-only"),
        (write_to_file("shut/deep/c", "y\n"), "io", "read-only"),
        (with(search(".", "x", "y"), serde_json::json!({ "glob": "!shut" })), "io", "locked"),
        (write_to_file("a/b", "y\n"), "io", "directory"),
        (write_to_file("pipe", "y\n"), "not_a_text_file", "pipe"),
        (search("pipe", "x", "y"), "not_a_text_file", "pipe"),
    ] {
        let outcome = project.call(&["--yes"], &call);
        assert_ends(&outcome, code);
        assert_says(outcome, says);
        assert_eq!(project.tree(), before);
    }
    assert_ends(
        &project.call(&["--dry-run", "--root", "/dev"], &search("zero", "x", "y")),
        "not_a_text_file",
    );
    set_mode("shut", 0o755);
}

#[test]
fn a_write_that_the_system_cuts_short_changes_nothing() {
    let project = Project::new(&[("a", "x\n"), ("b", &"x\n".repeat(100_000))]);
    let before = project.tree();
    let mut limited = project.program("sh");
    limited.args([
        "-c",
        "trap '' XFSZ; ulimit -f 100; exec \"$0\" sub --yes --json x y .",
        env!("CARGO_BIN_EXE_redline"),
    ]);
    assert_ends(&finish(start(&mut limited, "")).outcome(), "io");
    assert!(project.tree() == before);
}

#[test]
fn a_home_that_cannot_be_written_does_not_stop_an_edit() {
    let project = Project::new(&[("a", "x\n"), ("../../home/.redline", "a file")]);
    assert_says(project.call(&["--yes"], &search("a", "x", "y"))["notes"].clone(), "temporary folder");
    project.run(&["undo", "--yes"], "").succeeds();
    assert_eq!(project.read("a"), "x\n");
}

/// Runs `args` with a fault at each of its steps in turn. Every file is old or new at once, bar
/// a hard-linked one, and all are of one kind by the next run.
fn check_every_step(prepare: impl Fn() -> Project, args: &[&str], stdin: &str, least_steps: usize) {
    let relative = |project: &Project| -> Vec<_> {
        project
            .tree()
            .into_iter()
            .map(|(path, bytes)| (path.strip_prefix(&project.root).unwrap().to_owned(), bytes))
            .collect()
    };
    let project = prepare();
    let old = relative(&project);
    project.run(args, stdin).succeeds();
    let new = relative(&project);
    for fault in ["fail", "kill"] {
        let mut rolled_back = 0;
        for step in 1.. {
            let project = prepare();
            let ran =
                finish(start(project.command(args).env("REDLINE_FAULT", format!("{fault}:{step}")), stdin));
            let at_once = relative(&project);
            match ran.code {
                Some(0) => assert!(at_once == new),
                Some(_) => {
                    assert!(at_once == old && ran.err.contains("Free some space"), "{fault}:{step}: {ran:?}")
                }
                None => {
                    let is_whole = |file: &(std::path::PathBuf, _)| old.contains(file) || new.contains(file);
                    let is_exempt = |path: &std::path::Path| {
                        [".tmp", "linked", "twin"].iter().any(|end| path.to_str().unwrap().ends_with(end))
                    };
                    assert!(
                        at_once.iter().all(|file| is_whole(file) || is_exempt(&file.0)),
                        "{fault}:{step}"
                    );
                }
            }
            project.call(&["--dry-run"], &write_to_file("unrelated", "x\n"));
            let settled = relative(&project);
            assert!(settled == old || settled == new, "{fault}:{step} left {settled:?}");
            rolled_back += usize::from(settled == old);
            if ran.code == Some(0) {
                break;
            }
        }
        assert!(rolled_back >= least_steps, "only {rolled_back} steps were hit");
    }
}

fn several_files(count: usize) -> Project {
    let project = Project::new(&[("linked", "x is a long line\n"), ("sub/crlf", "\u{feff}x\r\n")]);
    project.write("utf16", b"\xff\xfex\0\n\0");
    fs::hard_link(project.path("linked"), project.path("twin")).unwrap();
    (0..count).for_each(|index| project.write(&format!("many/{index}"), "x\n"));
    project
}

#[test]
#[cfg_attr(not(debug_assertions), ignore = "only a debug build takes faults")]
fn a_change_is_all_or_nothing_at_every_step() {
    let sub = ["sub", "--yes", "--regex", "x.*", "new", "."];
    check_every_step(|| several_files(1), &sub, "", 10);
    check_every_step(|| several_files(15), &sub, "", 36);
    check_every_step(|| Project::new(&[("a", "x\n")]), &sub, "", 4);
    check_every_step(
        || Project::new(&[]),
        &["call", "--yes"],
        &write_to_file("new/deep/a", "x\n").to_string(),
        4,
    );
}

#[test]
#[cfg_attr(not(debug_assertions), ignore = "only a debug build takes faults")]
fn an_undo_is_all_or_nothing_at_every_step() {
    let changed = || {
        let project = several_files(1);
        project.run(&["sub", "--yes", "x", "a longer text", "."], "").succeeds();
        project
    };
    check_every_step(changed, &["undo", "--yes"], "", 10);
}

#[test]
#[cfg_attr(not(debug_assertions), ignore = "only a debug build takes faults")]
fn a_rollback_spares_work_done_since_the_crash() {
    let project = Project::new(&[("a", "x\n"), ("b", "x\n"), ("c", "x\n")]);
    finish(start(project.command(&["sub", "-y", "x", "y", "."]).env("REDLINE_FAULT", "kill:8"), ""));
    assert_eq!(["a", "b", "c"].map(|name| project.read(name)), ["y\n", "y\n", "x\n"]);
    project.write("a", "later\n");
    project.run(&["undo", "--list"], "").succeeds();
    assert_eq!(["a", "b", "c"].map(|name| project.read(name)), ["later\n", "x\n", "x\n"]);
}

#[test]
fn a_kill_at_any_moment_leaves_the_old_file_or_the_new() {
    let old = numbered(100_000);
    for pause in (0..12).map(|step| std::time::Duration::from_millis(step * step)) {
        let project = Project::new(&[("a", &old)]);
        let mut writing = start(&mut project.command(&["sub", "--yes", "line 5", "row 5", "."]), "");
        eventually("a write", || {
            fs::read_dir(&project.root).unwrap().count() > 1 || writing.try_wait().unwrap().is_some()
        });
        std::thread::sleep(pause / 8);
        writing.kill().and_then(|()| writing.wait()).unwrap();
        assert!([old.clone(), old.replace("line 5", "row 5")].contains(&project.read("a")));
        project.run(&["undo", "--list"], "").succeeds();
        assert_eq!(project.tree().len(), 2);
    }
}

#[test]
fn saves_by_another_program_during_a_large_change_all_stay() {
    const FILES: usize = 1500;
    let project = Project::new(&[]);
    (0..FILES).for_each(|index| project.write(&format!("{index:04}"), "old\n"));
    let command = start(&mut project.command(&["sub", "--yes", "old", "old and new", "."]), "");
    // The files are renamed in eight runs at once, and these are the last of each.
    let saved: Vec<String> =
        (1..=8).flat_map(|run| (1..=5).map(move |back| format!("{:04}", run * FILES / 8 - back))).collect();
    eventually("the first rename", || project.read("0000") != "old\n");
    for (index, name) in saved.iter().enumerate() {
        let text = format!("old\nsaved {index}\n");
        if index % 2 == 0 {
            project.write("../saving", text);
            fs::rename(project.path("../saving"), project.path(name)).unwrap();
        } else {
            std::io::Write::write_all(
                &mut fs::File::options().append(true).open(project.path(name)).unwrap(),
                &text.as_bytes()[4..],
            )
            .unwrap();
        }
    }
    finish(command).succeeds();
    for (index, name) in saved.iter().enumerate() {
        let text = project.read(name);
        assert!(
            text.ends_with(&format!("saved {index}\n")) && text.matches("new").count() <= 1,
            "{name}: {text:?}"
        );
    }
    assert_eq!(project.tree().len(), FILES + 1);
}

#[cfg(target_os = "linux")]
#[test]
fn a_file_does_not_inherit_its_folders_access_list() {
    // The version, then the tag, rights and id of the owner, user 1234, the group, the mask and others.
    let entries =
        [(1u16, 6u16, u32::MAX), (2, 6, 1234), (4, 4, u32::MAX), (0x10, 6, u32::MAX), (0x20, 0, u32::MAX)];
    let entries = entries.iter().flat_map(|(tag, rights, id)| {
        [&tag.to_le_bytes()[..], &rights.to_le_bytes(), &id.to_le_bytes()].concat()
    });
    let list: Vec<u8> = 2u32.to_le_bytes().into_iter().chain(entries).collect();
    let project = Project::new(&[("plain", "x\n"), ("shared", "x\n")]);
    fs::set_permissions(project.path("plain"), fs::Permissions::from_mode(0o640)).unwrap();
    xattr::set(project.path("shared"), "system.posix_acl_access", &list).unwrap();
    xattr::set(&project.root, "system.posix_acl_default", &list).unwrap();
    let access = || {
        ["plain", "shared"].map(|name| {
            (
                project.path(name).metadata().unwrap().mode(),
                xattr::get(project.path(name), "system.posix_acl_access").unwrap(),
            )
        })
    };
    let before = access();
    project.run(&["sub", "-y", "x", "y", "."], "").succeeds();
    assert_eq!(access(), before);
}
