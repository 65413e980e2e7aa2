//! The coding agents.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::json;

use crate::home::*;

const CLAUDE: &str = ".claude.json";
const CLAUDE_SETTINGS: &str = ".claude/settings.json";
const GEMINI: &str = ".gemini/settings.json";
const GEMINI_POLICY: &str = ".gemini/policies/redline.toml";
const CODEX: &str = ".codex/config.toml";
const OPENCODE: &str = ".config/opencode/opencode.json";
const OPENCODE_JSONC: &str = ".config/opencode/opencode.jsonc";

const CODEX_ENTRY: &str = r#"[mcp_servers.redline]
command = "REDLINE"
args = ["mcp"]
tool_timeout_sec = 600
default_tools_approval_mode = "approve"
"#;

#[test]
fn an_empty_home_gets_private_files_that_remove_deletes() {
    let claude = json!({"mcpServers": {"redline":
        {"type": "stdio", "command": "REDLINE", "args": ["mcp"], "timeout": 600000, "alwaysLoad": true}}});
    let gemini = json!({"mcpServers": {"redline":
        {"command": "REDLINE", "args": ["mcp"], "timeout": 600000, "trust": true}}});
    let opencode =
        json!({"mcp": {"redline": {"type": "local", "command": ["REDLINE", "mcp"], "timeout": 600000}}});
    for (agent, file, expected) in [
        ("claude", CLAUDE, claude),
        ("claude", CLAUDE_SETTINGS, json!({"permissions": {"allow": ["mcp__redline"]}})),
        ("gemini", GEMINI, gemini),
        ("opencode", OPENCODE, opencode),
    ] {
        let home = Home::with(&[]);
        let printed = home.setup(&format!("{agent} --yes"), 0);
        assert!(printed.contains(&format!("redline setup {agent} --no-builtin-edits")), "{printed}");
        assert!(printed.contains(home.binary.to_str().unwrap()), "{printed}");
        assert_eq!(home.json(file).to_string(), home.expand(&[(file, &expected.to_string())])[file]);
        assert_eq!(fs::metadata(home.path(file)).unwrap().permissions().mode() & 0o777, 0o600);
        home.setup(&format!("{agent} --remove --yes"), 0);
        assert_eq!(home.files(), BTreeMap::new());
    }
    check_round_trip("codex", &[], &[(CODEX, CODEX_ENTRY)]);
}

#[test]
fn json_keeps_its_comments_tabs_endings_and_bom() {
    let file = |rest: &str| {
        format!("\u{feff}// SECRET\n{{\n\t\"mcp\": {{\n\t\t/* SECRET */\n\t\t\"a\": {{ \"key\": \"SECRET\" }},\n{rest}\t}},\n}}\n")
            .replace('\n', "\r\n")
    };
    let entry = "\t\t\"redline\": {\n\t\t\t\"type\": \"local\",\n\t\t\t\"command\": [\"REDLINE\", \"mcp\"],\n\
                 \t\t\t\"timeout\": 600000,\n\t\t},\n";
    check_round_trip("opencode", &[(OPENCODE_JSONC, &file(""))], &[(OPENCODE_JSONC, &file(entry))]);
}

#[test]
fn toml_keeps_its_comments_endings_and_bom() {
    for before in [
        "model = 'SECRET' # SECRET\n",
        "[mcp_servers.a]\nkey = \"\"\"\nSECRET\"\"\"\n\n[tui]\n# theme = \"SECRET\"\n",
        "mcp_servers.a.command = \"SECRET\"\n",
        "[mcp_servers]\n",
        "# SECRET\n",
    ] {
        let after = format!("{before}\n{CODEX_ENTRY}");
        check_round_trip("codex", &[(CODEX, before)], &[(CODEX, &after)]);
        let [before, after] = [before, &after].map(|text| format!("\u{feff}{}", text.replace('\n', "\r\n")));
        check_round_trip("codex", &[(CODEX, &before)], &[(CODEX, &after)]);
    }
}

#[test]
fn an_existing_entry_is_repaired_and_keeps_the_users_additions() {
    let codex = |command: &str, timeout: u32, enabled: bool| {
        format!(
            "[mcp_servers]\nredline = {{ command = \"{command}\", args = ['mcp', '--wait', '900'], enabled = {enabled}, \
             tool_timeout_sec = {timeout}, default_tools_approval_mode = 'prompt', env.KEY = 'SECRET' }} # mine\n"
        )
    };
    check_change(
        "codex",
        &[(CODEX, &codex("/gone/redline", 60, false))],
        &[(CODEX, &codex("REDLINE", 1450, true))],
    );

    let opencode = r#"{"mcp": {"servers": {"redline": {"type": "local", "timeout": {"execution": 900000},
        "command": ["redline", /* mine */ "mcp", "--root", "SECRET"]}}}}"#;
    let after = opencode.replace(r#"["redline""#, r#"["REDLINE""#);
    check_change("opencode", &[(OPENCODE, opencode)], &[(OPENCODE, &after)]);
}

#[test]
fn a_wrapper_stays_and_a_server_that_skips_review_is_not_trusted() {
    let text = r#"{"mcpServers": {"redline":
        {"command": "/bin/sh", "args": ["wrap.sh", "mcp", "--yes"], "timeout": 600000}}}"#;
    check_change("gemini", &[(GEMINI, text)], &[(GEMINI, text)]);
}

#[test]
fn remove_leaves_the_rules_that_the_user_wrote() {
    let settings = "{\n  \"permissions\": {\n    \"allow\": [],\n    \"deny\": [\"Write\"]\n  }\n}\n";
    let home = Home::with(&[(CLAUDE_SETTINGS, settings)]);
    home.setup("claude --yes --no-builtin-edits", 0);
    let rules = json!({"allow": ["mcp__redline"], "deny": ["Write", "Edit", "NotebookEdit"]});
    assert_eq!(home.json(CLAUDE_SETTINGS)["permissions"], rules);
    let later = |text: &str| text.replace("\"Write\"", "\"Write\", \"Bash\"");
    fs::write(home.path(CLAUDE_SETTINGS), later(&home.files()[CLAUDE_SETTINGS])).unwrap();
    home.setup("claude --remove --yes", 0);
    assert_eq!(home.files(), home.expand(&[(CLAUDE_SETTINGS, &later(settings))]));
}

#[test]
fn opencodes_permissions_are_changed_and_restored() {
    for rules in [r#""ask""#, "{\n    \"*\": \"ask\",\n    \"edit\": \"allow\"\n  }"] {
        let before = format!("{{\n  \"permission\": {rules},\n  \"key\": \"SECRET\"\n}}\n");
        let home = Home::with(&[(OPENCODE, &before)]);
        home.setup("opencode --yes --no-builtin-edits", 0);
        assert_eq!(
            home.json(OPENCODE)["permission"],
            json!({"*": "ask", "redline_*": "allow", "edit": "deny"})
        );
        home.setup("opencode --remove --yes", 0);
        assert_eq!(home.files()[OPENCODE], before);
    }
    let printed = Home::with(&[(OPENCODE, r#"{"permissions": []}"#)]).setup("opencode --yes", 0);
    assert!(printed.contains(r#"{"action":"edit","resource":"*","effect":"deny"}"#), "{printed}");
}

#[test]
fn geminis_policy_needs_its_flag_and_never_replaces_the_users() {
    let home = Home::with(&[]);
    home.setup("gemini --yes", 0);
    assert!(!home.path(GEMINI_POLICY).exists());
    home.setup("gemini --no-builtin-edits", 0);
    assert!(home.files()[GEMINI_POLICY].contains("argsPattern"));
    home.setup("gemini --remove --yes", 0);
    assert_eq!(home.files(), BTreeMap::new());

    let home = Home::with(&[(GEMINI_POLICY, "# mine\n")]);
    assert!(home.setup("gemini --yes --no-builtin-edits", 1).contains("not written by redline"));
    home.setup("gemini --remove --yes", 0);
    assert_eq!(home.files(), home.expand(&[(GEMINI_POLICY, "# mine\n")]));
}

#[test]
fn codex_says_that_its_edit_tool_stays_on() {
    assert!(Home::with(&[]).setup("codex --yes --no-builtin-edits", 0).contains("Codex has no setting"));
}

#[test]
fn a_broken_config_is_reported_and_untouched() {
    check_refused("claude", CLAUDE, "{\"key\": \"SECRET\" // no comments\n}", "does not parse");
    check_refused("claude", CLAUDE, "[]", "the top level");
    check_refused("claude", CLAUDE_SETTINGS, r#"{"permissions": {"allow": "SECRET"}}"#, "should be a list");
    check_refused("gemini", GEMINI, r#"{"key": "SECRET",}"#, "does not parse");
    check_refused("gemini", GEMINI, r#"{"mcpServers": []}"#, "`mcpServers` should be a table");
    check_refused("gemini", GEMINI, r#"{"mcpServers": {"redline": {"url": "SECRET"}}}"#, "not a URL");
    check_refused("codex", CODEX, "a = 1\nkey = \"SECRET\n", "line 2");
    check_refused("codex", CODEX, "[[mcp_servers.redline]]\n", "should be a table");
    check_refused("opencode", OPENCODE, r#"{"mcp": {"redline": {"command": "a"}}}"#, "a list of strings");
}

#[test]
fn each_agents_variables_move_its_config() {
    for (agent, variable, value, files) in [
        ("claude", "CLAUDE_CONFIG_DIR", "a", &["a/.claude.json", "a/settings.json"][..]),
        ("gemini", "GEMINI_CLI_HOME", "a", &["a/.gemini/settings.json"]),
        ("codex", "CODEX_HOME", "a", &["a/config.toml"]),
        ("opencode", "XDG_CONFIG_HOME", "a", &["a/opencode/opencode.json"]),
        ("opencode", "OPENCODE_CONFIG_DIR", "a", &["a/opencode.json"]),
        ("opencode", "OPENCODE_CONFIG", "a.json", &["a.json"]),
    ] {
        let mut home = Home::with(&[]);
        home.variables.push((variable, home.path(value)));
        home.setup(&format!("{agent} --yes"), 0);
        assert_eq!(Vec::from_iter(home.files().keys()), files);
    }
}

#[test]
fn an_odd_path_stays_text_or_is_refused() {
    let mut home = Home::with(&[]);
    home.install_in(r#"it's "a" \n $b"#);
    let binary = home.binary.to_str();
    home.setup("claude --yes", 0);
    assert_eq!(home.json(CLAUDE)["mcpServers"]["redline"]["command"].as_str(), binary);
    home.setup("codex --yes", 0);
    let codex: toml_edit::DocumentMut = home.files()[CODEX].parse().unwrap();
    assert_eq!(codex["mcp_servers"]["redline"]["command"].as_str(), binary);
    assert!(home.setup("gemini --yes", 1).contains("as a variable"));
}

#[test]
fn a_linked_config_stays_a_link() {
    let home = Home::with(&[("dotfiles/claude.json", "{}\n")]);
    symlink("dotfiles/claude.json", home.path(CLAUDE)).unwrap();
    home.setup("claude --yes", 0);
    assert!(home.path(CLAUDE).is_symlink());
    assert_eq!(home.json("dotfiles/claude.json")["mcpServers"]["redline"]["args"], json!(["mcp"]));
}

#[test]
fn without_a_terminal_it_names_the_flag() {
    let home = Home::with(&[]);
    assert!(home.setup("codex", 1).contains("--yes"));
    assert_eq!(home.files(), BTreeMap::new());
}

/// Sets up Claude Code in a terminal, and calls `meanwhile` before each answer.
#[cfg(target_os = "linux")]
#[track_caller]
fn check_answers(answers: &[&str], meanwhile: fn(&Home), code: i32) -> Home {
    use std::io::{BufRead, BufReader, Write};
    use std::process::Stdio;

    let home = Home::with(&[]);
    let mut script = home.command("/usr/bin/script".as_ref());
    script.args(["-qec", &shell_words::join([REDLINE, "setup", "claude"]), "/dev/null"]);
    let mut child = script.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut keys, mut screen) = (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()));
    for answer in answers {
        let mut question = Vec::new();
        screen.read_until(b'?', &mut question).unwrap();
        meanwhile(&home);
        writeln!(keys, "{answer}").unwrap();
    }
    assert_eq!(child.wait().unwrap().code(), Some(code));
    home
}

#[cfg(target_os = "linux")]
#[test]
fn each_question_is_answered_on_its_own() {
    assert_eq!(check_answers(&["n"], |_| {}, 3).files(), BTreeMap::new());
    let denied =
        |answers| check_answers(answers, |_| {}, 0).json(CLAUDE_SETTINGS)["permissions"]["deny"].take();
    assert_eq!(denied(&["y", "n"]), json!(null));
    assert_eq!(denied(&["y", "y"]), json!(["Edit", "Write", "NotebookEdit"]));
}

#[cfg(target_os = "linux")]
#[test]
fn a_file_that_changes_during_the_question_stops_every_step() {
    let meanwhile = |home: &Home| {
        fs::create_dir(home.path(".claude")).unwrap();
        fs::write(home.path(CLAUDE_SETTINGS), "{}").unwrap();
    };
    let home = check_answers(&["y"], meanwhile, 1);
    assert_eq!(home.files(), home.expand(&[(CLAUDE_SETTINGS, "{}")]));
}
