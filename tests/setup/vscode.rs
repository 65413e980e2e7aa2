//! With scripts in place of npm and the editor's command. tests/editors has the real ones.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::home::{Home, check_refused};

const SETTINGS: &str = if cfg!(target_os = "macos") {
    "Library/Application Support/Code/User/settings.json"
} else {
    ".config/Code/User/settings.json"
};
const MINE: &str = "{\n  // mine\n  \"token\": \"SECRET\",\n}\n";

const NPM: &str = r#"#!/bin/sh
case $1 in
  ci) [ -f "$3/package-lock.json" ] && /bin/mkdir -p "$3/node_modules" ;;
  run) [ -f "$3/src/extension.ts" ] && echo built > "$3/redline.vsix" ;;
esac
"#;
const EDITOR: &str = r#"#!/bin/sh
case $1 in
  --install-extension) [ -f "$2" ] && echo redline.redline > "$0.list" ;;
  --uninstall-extension) [ "$2" = redline.redline ] && /bin/rm "$0.list" ;;
  --list-extensions) /bin/cat "$0.list" ;;
esac
"#;

fn home_with(programs: &[(&str, &str)]) -> Home {
    let mut home = Home::with(&[programs, &[(SETTINGS, MINE)]].concat());
    for (name, _) in programs {
        fs::set_permissions(home.path(name), fs::Permissions::from_mode(0o755)).unwrap();
    }
    home.variables.push(("PATH", home.path("bin")));
    home
}

#[test]
fn builds_installs_and_removes() {
    let home = home_with(&[("bin/npm", NPM), ("bin/code", EDITOR), ("bin/code-server", EDITOR)]);
    let before = home.files();
    let printed = home.setup("vscode --yes", 0);
    assert!(printed.contains("VS Code is set up") && !printed.contains("import "), "{printed}");

    let files = home.files();
    assert_eq!(files[SETTINGS], MINE.replace('}', &format!("  \"redline.path\": {:?},\n}}", home.binary)));
    let of_server = home.json(".local/share/code-server/Machine/settings.json");
    assert_eq!(of_server["redline.path"].as_str(), home.binary.to_str());
    assert!(files.contains_key("bin/code.list") && files.contains_key("bin/code-server.list"));
    assert!(home.setup("vscode --yes", 0).contains("already set up"));
    assert!(home.doctor().contains("vscode    set up"));

    home.setup("vscode --remove --yes", 0);
    assert_eq!(home.files(), before);
    assert!(!home.path(".redline/vscode").exists());
    assert!(home.setup("vscode --remove --yes", 0).contains("Nothing to remove"));
}

#[test]
fn holds_every_source_of_the_extension() {
    let home = home_with(&[]);
    home.setup("vscode --yes", 0);
    for entry in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/editors/vscode/src")).unwrap().flatten() {
        let copy = home.path(".redline/vscode/src").join(entry.file_name());
        assert_eq!(fs::read(&copy).ok(), fs::read(entry.path()).ok(), "{}", copy.display());
    }
}

#[test]
fn prints_the_steps_that_it_cannot_take() {
    let printed = home_with(&[("bin/code", EDITOR)]).setup("vscode --yes", 0);
    let parts = ["To finish", "npm ci --prefix", "npm run --prefix", "code --install-extension"];
    assert!(parts.iter().all(|part| printed.contains(part)) && !printed.contains("is set up"), "{printed}");

    let home = home_with(&[("bin/npm", NPM)]);
    assert!(home.setup("vscode --yes", 0).contains("Install from VSIX"));
    assert!(home.path(".redline/vscode/redline.vsix").exists());
    assert!(home.setup("vscode --remove --yes", 0).contains("--uninstall-extension"));
}

#[test]
fn a_failed_build_is_reported_and_tried_again() {
    let home = home_with(&[("bin/npm", "#!/bin/sh\necho no network; exit 1\n"), ("bin/code", EDITOR)]);
    let before = home.files();
    assert!(home.setup("vscode --yes", 1).contains("no network"));
    assert_eq!(home.files(), before);
    fs::write(home.path("bin/npm"), NPM).unwrap();
    assert!(home.setup("vscode --yes", 0).contains("VS Code is set up"));
}

#[test]
fn doctor_names_each_fault_and_setup_mends_it() {
    let home = home_with(&[("bin/npm", NPM), ("bin/code", EDITOR)]);
    home.setup("vscode --yes", 0);
    for (file, text, fault) in [
        (SETTINGS, r#"{ "redline.path": "/gone/redline" }"#, "not this redline"),
        ("bin/code.list", "", "lacks the extension"),
        (".redline/vscode/code.done", "older", "another version"),
    ] {
        fs::write(home.path(file), text).unwrap();
        assert!(home.doctor().contains(fault), "{}", home.doctor());
        home.setup("vscode --yes", 0);
        assert!(home.doctor().contains("vscode    set up"), "{}", home.doctor());
    }
}

#[test]
fn a_remote_window_gets_the_setting_of_its_machine() {
    let (code, settings) = (".vscode-server/bin/1/bin/remote-cli/code", ".vscode-server/data/Machine");
    let mut home = home_with(&[(code, EDITOR)]);
    fs::create_dir_all(home.path(settings)).unwrap();
    home.variables.push(("PATH", home.path(code).with_file_name("")));
    home.setup("vscode --yes", 0);
    assert_eq!(
        home.json(&format!("{settings}/settings.json"))["redline.path"].as_str(),
        home.binary.to_str()
    );
    assert_eq!(home.files()[SETTINGS], MINE);
}

#[test]
fn settings_that_do_not_parse_are_left_alone() {
    check_refused("vscode", SETTINGS, "{ \"a\": ", "does not parse");
}
