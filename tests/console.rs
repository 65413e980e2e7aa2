//! The terminal review in a Windows console. A process can attach to one console only, so this is a program of its own.
#![cfg(windows)]

#[allow(dead_code, reason = "the frontend tests use the rest")]
#[path = "frontends/support/mod.rs"]
mod support;

use std::fs::File;
use std::os::windows::io::AsRawHandle;
use std::os::windows::process::CommandExt;
use std::process::Child;

use support::*;
use windows_sys::Win32::System::Console::{
    AttachConsole, COORD, FreeConsole, INPUT_RECORD, INPUT_RECORD_0, KEY_EVENT, KEY_EVENT_RECORD,
    KEY_EVENT_RECORD_0, ReadConsoleOutputCharacterW, WriteConsoleInputW,
};
use windows_sys::Win32::System::Threading::CREATE_NO_WINDOW;

/// Starts a review in a console with no window, and attaches to that.
fn review(project: &Project, editor: &str) -> Child {
    let mut command = project.command(&["sub", "--json", "café", "thé", "a"]);
    let child =
        start(command.env("VISUAL", editor).env("NO_COLOR", "1").creation_flags(CREATE_NO_WINDOW), "");
    // SAFETY: these take only a number.
    unsafe {
        FreeConsole();
        eventually("the console", || AttachConsole(child.id()) != 0);
    }
    child
}

/// The console's host has the child's pipes too, and holds them for as long as anyone is attached.
fn outcome(review: Child) -> serde_json::Value {
    // SAFETY: it takes no argument.
    unsafe { FreeConsole() };
    finish(review).outcome()
}

fn device(name: &str) -> File {
    File::options().read(true).write(true).open(name).unwrap()
}

fn screen() -> String {
    let (screen, mut units, mut read) = (device("CONOUT$"), [0; 4000], 0);
    // SAFETY: the console is open, and `units` has room for that many.
    unsafe {
        ReadConsoleOutputCharacterW(
            screen.as_raw_handle(),
            units.as_mut_ptr(),
            4000,
            COORD::default(),
            &mut read,
        )
    };
    String::from_utf16_lossy(&units[..read as usize])
}

fn answer(question: &str, line: &str) {
    eventually(question, || screen().contains(question));
    let keyboard = device("CONIN$");
    for unit in line.encode_utf16().chain([b'\r'.into()]) {
        let key = KEY_EVENT_RECORD {
            bKeyDown: 1,
            wRepeatCount: 1,
            wVirtualKeyCode: if unit == u16::from(b'\r') { unit } else { 0 },
            uChar: KEY_EVENT_RECORD_0 { UnicodeChar: unit },
            ..Default::default()
        };
        let event = INPUT_RECORD { EventType: KEY_EVENT as u16, Event: INPUT_RECORD_0 { KeyEvent: key } };
        // SAFETY: the console is open, and there is one event.
        assert_ne!(unsafe { WriteConsoleInputW(keyboard.as_raw_handle(), &event, 1, &mut 0) }, 0);
    }
}

#[test]
fn the_review_shows_and_reads_any_text_and_runs_an_editor_whose_path_has_blanks() {
    let project = Project::new(&[("a", "café\n")]);
    let rejecting = review(&project, "");
    eventually("the question", || screen().contains("Apply?"));
    assert_says(screen(), "-café");
    answer("Apply?", "n déjà vu, Ωж");
    assert_says(outcome(rejecting), "déjà vu, Ωж");

    project.write("../my editor/edit.cmd", "@echo %* > \"%~dp0arguments\"\r\n");
    let editor = project.root.with_file_name("my editor").join("edit.cmd");
    for (named, first) in [
        (format!("\"{}\" --wait \"a b\"", editor.display()), "--wait \"a b\" \""),
        (editor.display().to_string(), "\""),
    ] {
        project.write("a", "café\n");
        let editing = review(&project, &named);
        answer("Apply?", "e");
        answer("Apply your version?", "y");
        assert_ends(&outcome(editing), "applied");
        let arguments = project.read("../my editor/arguments");
        assert!(
            arguments.starts_with(first) && arguments.trim_end().ends_with("\\proposal.diff\""),
            "{arguments}"
        );
    }
}
