//! What only Windows does to names and files.
#![cfg(windows)]

use std::fs::{self, File};
use std::os::windows::ffi::OsStrExt;
use std::os::windows::fs::{MetadataExt, OpenOptionsExt};
use std::path::Path;
use std::ptr::null_mut;
use std::time::Duration;

use windows_sys::Win32::Security::Authorization::ConvertStringSecurityDescriptorToSecurityDescriptorW;
use windows_sys::Win32::Security::{DACL_SECURITY_INFORMATION, GetFileSecurityW, SetFileSecurityW};
use windows_sys::Win32::Storage::FileSystem::{
    FILE_ATTRIBUTE_HIDDEN, FILE_SHARE_READ, FILE_SHARE_WRITE, SetFileAttributesW,
};

use crate::support::*;

fn wide(text: impl AsRef<std::ffi::OsStr>) -> Vec<u16> {
    text.as_ref().encode_wide().chain([0]).collect()
}

#[test]
fn no_other_spelling_of_a_name_gets_past_an_ignore_rule() {
    let project = Project::new(&[(".redlineignore", "*.key\nshut/\n"), ("old.key", "x\n"), ("a", "x\n")]);
    // A stream that exists must be refused too. Wine has none, and takes this for a file's name or refuses it.
    let _ = fs::write(project.path("old.key:stream"), "x\n");
    let before = project.tree();
    for name in [
        "new.key.",
        "new.key ",
        "new.key. .",
        "old.key.",
        "OLD.KEY",
        "old.key:stream",
        "old.key::$DATA",
        "new.key:stream",
        "a:/../old.key",
        "shut./b",
        "shut /b",
        "nul",
        "sub/CON",
    ] {
        let outcome = project.call(&["--yes"], &write_to_file(&format!("./{name}"), "y\n"));
        assert_eq!(outcome["status"], "failed", "{name}: {outcome}");
        assert_eq!(project.tree(), before, "{name}");
    }
}

#[test]
fn a_path_of_more_than_260_characters_is_inside_the_workspace() {
    let project = Project::new(&[]);
    // Wine 8 cannot resolve a path that is more than a few characters longer.
    let length = 262 - project.root.as_os_str().len() - 1;
    let name = format!("{:a<length$}", "a folder with a long name/".repeat(4));
    project.write(&name, "x\n");
    assert_ends(&project.call(&["--yes"], &search(&name, "x", "y")), "applied");
    assert_eq!(project.read(&name), "y\n");
}

#[test]
fn wildcards_expand_in_paths_and_nowhere_else() {
    let names = ["[id]/a.js", "[id]/B.JS", "[id]/.hidden.js", "[id]/a.ts", "[id]/deep/c.js", "i/a.js"];
    let project = Project::new(&names.map(|name| (name, "*\n")));
    project.run(&["sub", "--yes", "*", "?", "[id]/*.js"], "").succeeds();
    assert_eq!(names.map(|name| project.read(name)), ["?\n", "?\n", "*\n", "*\n", "*\n", "*\n"]);
    project.run(&["sub", "--yes", "*", "y", r"?\a.*"], "").succeeds();
    assert_eq!(project.read("i/a.js"), "y\n");
    assert_says(project.run(&["sub", "--yes", "*", "y", "*.rs"], "").err, "No file matches *.rs");
}

/// Opens `name` as a virus scanner does, and returns once a change to it has been staged.
fn edit_while_held(project: &Project, name: &str) -> (File, std::process::Child) {
    let held =
        File::options().read(true).share_mode(FILE_SHARE_READ | FILE_SHARE_WRITE).open(project.path(name));
    let mut call = project.start_call(&["--yes"], &search(name, "x", "y"));
    eventually("the staged file", || {
        fs::read_dir(&project.root).unwrap().count() > 1 || call.try_wait().unwrap().is_some()
    });
    std::thread::sleep(Duration::from_millis(100));
    (held.unwrap(), call)
}

#[test]
fn a_write_waits_for_a_scanner_and_keeps_what_was_saved_meanwhile() {
    let project = Project::new(&[("a", "x\n")]);
    let (held, call) = edit_while_held(&project, "a");
    project.write("a", "x\nsaved\n");
    drop(held);
    assert_ends(&finish(call).outcome(), "applied");
    assert_eq!(project.read("a"), "y\nsaved\n");
}

#[test]
fn a_file_that_stays_held_is_a_clear_error_and_no_change() {
    let project = Project::new(&[("a", "x\n")]);
    let before = project.tree();
    let (_held, call) = edit_while_held(&project, "a");
    let outcome = finish(call).outcome();
    assert_ends(&outcome, "io");
    assert_says(outcome, "has it open");
    assert_eq!(project.tree(), before);
}

#[test]
fn a_hard_link_stays_whole_and_is_edited_once() {
    let project = Project::new(&[("a", "x\n")]);
    fs::hard_link(project.path("a"), project.path("twin")).unwrap();
    project.run(&["sub", "--yes", "x", "xy", "."], "").succeeds();
    assert_eq!(["a", "twin"].map(|name| project.read(name)), ["xy\n"; 2]);
    project.write("a", "later\n");
    assert_eq!(project.read("twin"), "later\n");
}

fn access_list(path: &Path) -> Vec<u32> {
    let (mut descriptor, mut bytes) = (vec![0_u32; 256], 0);
    // SAFETY: the path ends in a zero, and the descriptor has room for 1024 bytes.
    let is_read = unsafe {
        GetFileSecurityW(
            wide(path).as_ptr(),
            DACL_SECURITY_INFORMATION,
            descriptor.as_mut_ptr().cast(),
            1024,
            &mut bytes,
        )
    };
    assert_ne!(is_read, 0);
    descriptor
}

#[test]
fn the_access_list_and_the_attributes_survive() {
    let project = Project::new(&[("shared", "x\n"), ("hidden", "x\n")]);
    let (shared, hidden) = (project.path("shared"), project.path("hidden"));
    // SAFETY: each text ends in a zero, and the descriptor is one that Windows made.
    unsafe {
        let (all_for_everyone, mut descriptor) = (wide("D:P(A;;FA;;;WD)"), null_mut());
        ConvertStringSecurityDescriptorToSecurityDescriptorW(
            all_for_everyone.as_ptr(),
            1,
            &mut descriptor,
            null_mut(),
        );
        SetFileSecurityW(wide(&shared).as_ptr(), DACL_SECURITY_INFORMATION, descriptor);
        SetFileAttributesW(wide(&hidden).as_ptr(), FILE_ATTRIBUTE_HIDDEN);
    }
    let before = access_list(&shared);
    assert_ne!(before, access_list(&hidden));
    project.run(&["sub", "--yes", "x", "y", "shared", "hidden"], "").succeeds();
    assert_eq!(["shared", "hidden"].map(|name| project.read(name)), ["y\n"; 2]);
    assert_eq!(access_list(&shared), before);
    assert_ne!(hidden.metadata().unwrap().file_attributes() & FILE_ATTRIBUTE_HIDDEN, 0);
}

#[test]
#[ignore = "Wine has no streams"]
fn a_named_stream_survives() {
    let project = Project::new(&[("file", "x\n"), ("file:note", "kept")]);
    project.run(&["sub", "--yes", "x", "y", "file"], "").succeeds();
    assert_eq!(["file", "file:note"].map(|name| project.read(name)), ["y\n", "kept"]);
}
