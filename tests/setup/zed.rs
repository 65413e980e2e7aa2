//! `redline setup zed`. The real build is tested with the real editor.

use std::fs;
use std::io::Write;
use std::os::unix::fs::symlink;
use std::process::{Command, Stdio};

use serde_json::json;

use crate::home::{Home, check_refused};

const SETTINGS: &str = ".config/zed/settings.json";
const TASKS: &str = ".config/zed/tasks.json";
const KEYMAP: &str = ".config/zed/keymap.json";
const INSTALLED: &str = if cfg!(target_os = "macos") {
    "Library/Application Support/Zed/extensions/installed/redline"
} else {
    ".local/share/zed/extensions/installed/redline"
};

/// Gives `home` a Rust toolchain with a wasm target, whose cargo runs `script`.
fn add_toolchain(home: &mut Home, script: &str) -> tempfile::TempDir {
    let tools = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    for (name, script) in [("cargo", script), ("rustc", "echo \"$HOME\""), ("wasm-component-ld", "")] {
        // A file that this process wrote could still be open in another test's fork, and so not run.
        let mut write = Command::new("sh");
        write.args(["-c", r#"printf '#!/bin/sh\nPATH=/bin:/usr/bin\n%s\n' "$1" > "$0" && chmod +x "$0""#]);
        assert!(write.arg(tools.path().join(name)).arg(script).status().unwrap().success());
    }
    home.variables.push(("PATH", tools.path().into()));
    tools
}

const BUILD: &str = r#"test -f Cargo.toml && test -f src/lib.rs && for output; do :; done &&
mkdir -p "$output/wasm32-wasip2/debug" && echo built > "$output/wasm32-wasip2/debug/redline_zed.wasm""#;

#[test]
fn the_users_settings_tasks_and_keys_come_back_byte_for_byte() {
    let settings =
        "// SECRET\n{\n  \"theme\": \"SECRET\", // mine\n  \"lsp\": {\n    \"other\": {},\n  },\n}\n";
    let tasks = "// SECRET\n[\n  { \"label\": \"mine\", \"command\": \"SECRET\" }, // too\n]\n";
    let keymap = "// SECRET\n[\n  { \"bindings\": { \"alt-shift-y\": \"SECRET\" } }, // mine\n]\n";
    for before in [&[(SETTINGS, settings), (TASKS, tasks), (KEYMAP, keymap)][..], &[]] {
        let mut home = Home::with(before);
        let _tools = add_toolchain(&mut home, BUILD);
        let printed = home.setup("zed --yes --keys", 0);
        assert!(printed.contains("Zed is set up") && printed.lines().count() < 70, "{printed}");
        let after = home.files();
        assert_eq!(after[&format!("{INSTALLED}/extension.wasm")], "built\n");
        assert!(after[&format!("{INSTALLED}/extension.toml")].contains("\"Plain Text\""));
        assert!(after[SETTINGS].contains(home.binary.to_str().unwrap()));
        assert!(before.iter().all(|(name, _)| after[*name].starts_with("// SECRET\n")));
        // The user's own binding comes later, and so wins.
        assert!(
            after[KEYMAP].split("alt-shift-y\": \"SECRET").next().unwrap().contains("redline: keep change")
        );
        assert!(home.setup("zed --yes --keys", 0).contains("already set up"));
        assert_eq!(home.files(), after);

        home.setup("zed --remove --yes", 0);
        assert_eq!(home.files(), home.expand(before));
        assert!(!home.path(".redline/zed").exists());
        assert!(home.setup("zed --remove --yes", 0).contains("Nothing to remove"));
    }
}

#[test]
fn a_task_of_ours_that_has_lost_its_command_gets_it_back() {
    let home = Home::with(&[(TASKS, r#"[{ "label": "redline: keep change" }]"#)]);
    home.setup("zed --yes", 0);
    let tasks = home.json(TASKS);
    assert!(tasks[0]["command"].as_str().unwrap().ends_with("keep"), "{tasks}");
    assert_eq!(tasks.as_array().unwrap().len(), 8);
}

#[test]
fn without_a_toolchain_the_dev_extension_is_left_to_install() {
    let home = Home::with(&[]);
    let printed = home.setup("zed --yes", 0);
    assert!(printed.contains("install dev extension") && !printed.contains("is set up"), "{printed}");
    assert!(home.doctor().contains("lacks the redline extension"));

    // What Zed's command does.
    fs::write(home.path(".redline/zed/extension.wasm"), "built").unwrap();
    fs::create_dir_all(home.path(INSTALLED).parent().unwrap()).unwrap();
    symlink(home.path(".redline/zed"), home.path(INSTALLED)).unwrap();
    assert!(home.setup("zed --yes", 0).contains("already set up"));
    home.setup("zed --remove --yes", 0);
    assert!(home.path(INSTALLED).symlink_metadata().is_err());
}

#[test]
fn a_failed_build_changes_none_of_the_users_files() {
    let mut home = Home::with(&[]);
    let _tools = add_toolchain(&mut home, "echo no network >&2; exit 1");
    let printed = home.setup("zed --yes", 1);
    assert!(printed.contains("no network") && printed.contains("did not build"), "{printed}");
    assert_eq!(home.files(), home.expand(&[]));
}

#[test]
fn a_moved_binary_and_a_list_that_leaves_us_out_are_reported() {
    let mut home = Home::with(&[(SETTINGS, r#"{"languages": {"Go": {"language_servers": ["gopls"]}}}"#)]);
    let _tools = add_toolchain(&mut home, BUILD);
    assert!(home.setup("zed --yes", 0).contains("`languages.Go.language_servers`"));
    assert!(home.doctor().contains("`languages.Go.language_servers`"));

    home.install_in("it's; new");
    assert!(home.doctor().contains("not this redline"));
    home.setup("zed --yes", 0);
    assert_eq!(
        home.json(SETTINGS)["lsp"]["redline"]["binary"],
        json!({ "path": home.binary, "arguments": ["lsp"] })
    );
    let tasks = home.json(TASKS);
    assert_eq!(tasks.as_array().unwrap().len(), 8);
    // Zed would paste a variable's text into the command.
    assert!(!tasks.to_string().contains('$'));

    fs::write(home.path("a.txt"), "$(old) \n").unwrap();
    let mut task = home.command("/bin/sh".as_ref());
    task.args(["-c", tasks[0]["command"].as_str().unwrap()]).current_dir(home.path(""));
    task.env("ZED_FILE", home.path("a.txt")).env("ZED_SELECTED_TEXT", "$(old) ");
    let mut task = task.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    task.stdin.take().unwrap().write_all(b"\n -new \n\n").unwrap();
    // The selection has matched as it is, and only a reviewer is missing.
    let said = String::from_utf8(task.wait_with_output().unwrap().stderr).unwrap();
    assert!(said.contains("no_reviewer"), "{said}");
}

#[test]
fn files_that_zed_could_not_read_are_refused() {
    check_refused("zed", SETTINGS, "{ \"lsp\": ", "does not parse");
    check_refused("zed", TASKS, "[{", "does not parse");
    check_refused("zed", TASKS, "{}", "a list of tasks");
}
