//! Plain `redline setup`, and the next step that `redline doctor` names.

use crate::home::{Files, Home};

const INSTALLED: Files = &[
    (".local/share/nvim/shada", ""),
    (".config/Code/User/settings.json", "{}\n"),
    (".claude.json", "{}\n"),
    (".config/opencode/opencode.json", "{}\n"),
];

fn next_step(home: &Home) -> String {
    let output =
        home.command(&home.binary).args(["doctor", "--root", "."]).current_dir(home.path("")).output();
    String::from_utf8(output.unwrap().stdout).unwrap().lines().last().unwrap().into()
}

#[test]
fn it_connects_what_is_installed_and_takes_that_back() {
    let home = Home::with(INSTALLED);
    assert_eq!(next_step(&home), "Next: Run `redline setup` to connect your editors and agents.");
    let printed = home.setup("--keys", 1);
    assert!(printed.starts_with("Found Neovim, VS Code, Claude Code, opencode.\n"), "{printed}");
    assert_eq!(home.files(), home.expand(INSTALLED), "with no terminal, nobody has agreed");

    home.setup("--yes --mcp", 0);
    for target in ["neovim", "vscode", "claude", "opencode"] {
        assert_eq!(home.health(target), "set up", "{target}");
    }
    assert_eq!(home.health("codex"), "not installed");
    assert!(home.json(".claude.json")["mcpServers"]["redline"].is_object());
    assert!(next_step(&home).starts_with("Next: Open a file of this project"));
    home.setup("--yes --remove", 0);
    assert_eq!(home.files(), home.expand(INSTALLED));
}

#[test]
fn one_broken_config_does_not_stop_the_others_and_is_the_next_step() {
    let home = Home::with(INSTALLED);
    home.write(".gemini/settings.json", "{ broken");
    let printed = home.setup("--yes", 1);
    assert!(printed.contains("Gemini CLI: ") && printed.contains("Claude Code is set up"), "{printed}");
    assert_eq!(home.files()[".gemini/settings.json"], "{ broken");
    assert!(next_step(&home).starts_with("Next: gemini: "));
}

#[test]
fn it_removes_hooks_from_an_agent_that_is_not_to_be_found() {
    let files = &[(".claude/settings.json", "{}\n")];
    let home = Home::with(files);
    home.setup("claude --yes", 0);
    home.setup("--remove --yes", 0);
    assert_eq!(home.files(), home.expand(files));
}

#[test]
fn mode_off_is_the_next_step_once_all_is_set_up() {
    let home = Home::with(INSTALLED);
    home.setup("--yes", 0);
    let mut switching = home.command(&home.binary);
    assert!(switching.args(["mode", "off"]).current_dir(home.path("")).output().unwrap().status.success());
    assert!(next_step(&home).starts_with("Next: Run `redline mode before`"));
}

#[test]
fn with_nothing_installed_it_names_the_targets() {
    let home = Home::with(&[]);
    assert!(home.setup("--yes", 1).contains("redline setup neovim|helix|"));
    assert!(next_step(&home).starts_with("Next: Install Neovim"));
}
