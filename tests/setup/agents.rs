//! The coding agents' config files, and the MCP server in them.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::json;

use crate::home::*;

pub const CLAUDE: &str = ".claude.json";
pub const CLAUDE_SETTINGS: &str = ".claude/settings.json";
pub const GEMINI: &str = ".gemini/settings.json";
pub const CODEX: &str = ".codex/config.toml";
pub const CODEX_HOOKS: &str = ".codex/hooks.json";
pub const OPENCODE: &str = ".config/opencode/opencode.json";
pub const OPENCODE_PLUGIN: &str = ".config/opencode/plugins/redline.js";
const OPENCODE_JSONC: &str = ".config/opencode/opencode.jsonc";

const CODEX_ENTRY: &str = r#"[mcp_servers.redline]
command = "REDLINE"
args = ["mcp"]
tool_timeout_sec = 600
omit_tools_from = ["deferred", "code_mode"]
"#;

/// `--mcp` turns `file` from `before` into `after`, and neither it nor a plain setup changes that later.
#[track_caller]
fn check_server(agent: &str, file: &str, before: &str, after: &str) -> Home {
    let home = Home::with(&[(file, before)]);
    home.setup(&format!("{agent} --mcp --yes"), 0);
    for flags in ["--mcp --yes", "--yes"] {
        assert!(home.setup(&format!("{agent} {flags}"), 0).contains("already set up"));
    }
    assert_eq!(home.files()[file], home.expand(&[(file, after)])[file]);
    home.setup(&format!("{agent} --remove --yes"), 0);
    assert_eq!(home.files(), home.expand(&[(file, before)]));
    home
}

#[test]
fn an_empty_home_gets_private_files_that_remove_deletes() {
    let claude = json!({"redline":
        {"type": "stdio", "command": "REDLINE", "args": ["mcp"], "timeout": 600000, "alwaysLoad": true}});
    let gemini = json!({"redline": {"command": "REDLINE", "args": ["mcp"], "timeout": 600000}});
    let opencode = json!({"redline": {"type": "local", "command": ["REDLINE", "mcp"], "timeout": 600000}});
    for (agent, file, key, expected) in [
        ("claude", CLAUDE, "mcpServers", claude),
        ("gemini", GEMINI, "mcpServers", gemini),
        ("opencode", OPENCODE, "mcp", opencode),
    ] {
        let home = Home::with(&[]);
        home.setup(&format!("{agent} --yes"), 0);
        assert!(home.files().values().all(|text| !text.contains("\"mcp\"")));
        let printed = home.setup(&format!("{agent} --mcp --yes"), 0);
        assert!(printed.contains(home.binary.to_str().unwrap()), "{printed}");
        assert_eq!(home.json(file)[key].to_string(), home.expand(&[(file, &expected.to_string())])[file]);
        assert!(home.files().values().all(|text| !text.contains("\"allow\"") && !text.contains("\"trust\"")));
        assert_eq!(fs::metadata(home.path(file)).unwrap().permissions().mode() & 0o777, 0o600);
        home.setup(&format!("{agent} --remove --yes"), 0);
        assert_eq!(home.files(), BTreeMap::new());
    }
}

#[test]
fn json_keeps_its_comments_tabs_endings_and_bom() {
    let file = |rest: &str| {
        format!(
            "\u{feff}// SECRET\n{{\n\t\"agent\": {{ \"plan\": {{ \"permission\": \"deny\" }} }},\n\
                 \t\"mcp\": {{\n\t\t/* SECRET */\n\t\t\"a\": {{ \"key\": \"SECRET\" }},\n{rest}\t}},\n}}\n"
        )
        .replace('\n', "\r\n")
    };
    let entry = "\t\t\"redline\": {\n\t\t\t\"type\": \"local\",\n\t\t\t\"command\": [\"REDLINE\", \"mcp\"],\n\
                 \t\t\t\"timeout\": 600000,\n\t\t},\n";
    check_server("opencode", OPENCODE_JSONC, &file(""), &file(entry));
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
        check_server("codex", CODEX, before, &after);
        let [before, after] = [before, &after].map(|text| format!("\u{feff}{}", text.replace('\n', "\r\n")));
        check_server("codex", CODEX, &before, &after);
    }
}

#[test]
fn an_existing_entry_is_repaired_and_keeps_the_users_additions() {
    let codex = |command: &str, timeout: u32, enabled: bool| {
        format!(
            "[mcp_servers]\nredline = {{ command = \"{command}\", args = ['mcp', '--wait', '900'], enabled = {enabled}, \
             tool_timeout_sec = {timeout}, default_tools_approval_mode = 'prompt', omit_tools_from = [], env.KEY = 'SECRET' }} # mine\n"
        )
    };
    let before = codex("/gone/redline", 60, false);
    let home = check_server("codex", CODEX, &before, &codex("REDLINE", 1450, true));
    home.setup("codex --yes", 0);
    assert_eq!(home.files()[CODEX], before);
    assert!(home.setup("codex --remove --yes", 0).contains("stays, as setup did not add it"));

    let opencode = r#"{"agents": {"plan": {}}, "mcp": {"servers": {"redline": {"type": "local",
        "timeout": {"execution": 900000}, "command": ["redline", /* mine */ "mcp", "--root", "SECRET"]}}}}"#;
    let after = opencode.replace(r#"["redline""#, r#"["REDLINE""#);
    let home = check_server("opencode", OPENCODE, opencode, &after);
    assert!(home.setup("opencode --mcp --yes", 0).contains("deny it redline_replace, "));
}

#[test]
fn a_wrapper_stays() {
    let text = r#"{"mcpServers": {"redline":
        {"type": "stdio", "command": "/bin/sh", "args": ["wrap.sh", "mcp"], "timeout": 600000, "alwaysLoad": true}}}"#;
    check_server("claude", CLAUDE, text, text);
}

#[test]
fn a_plain_setup_follows_a_moved_binary_in_the_server_that_it_added() {
    let mut home = Home::with(&[]);
    home.setup("claude --mcp --yes", 0);
    home.install_in("moved");
    home.setup("claude --yes", 0);
    assert_eq!(home.json(CLAUDE)["mcpServers"]["redline"]["command"].as_str(), home.binary.to_str());
}

#[test]
fn opencodes_plan_agent_loses_the_edit_tools_unless_the_user_has_decided() {
    let home =
        Home::with(&[(OPENCODE, r#"{"agent": {"plan": {"permission": {"redline_replace": "ask"}}}}"#)]);
    home.setup("opencode --mcp --yes", 0);
    let rules = home.json(OPENCODE)["agent"]["plan"]["permission"].take();
    assert_eq!([&rules["redline_replace"], &rules["redline_write_to_file"]], ["ask", "deny"]);
    assert!(rules["redline_read_file"].is_null());
}

#[test]
fn a_flag_that_does_not_apply_says_what_to_do() {
    let home = Home::with(&[]);
    assert!(home.setup("zed --yes --mcp", 1).contains("is for coding agents"));
    assert_eq!(home.files(), BTreeMap::new());
}

#[test]
fn a_broken_config_is_reported_and_untouched() {
    check_refused("claude", CLAUDE, "{\"key\": \"SECRET\" // no comments\n}", "does not parse");
    check_refused("claude", CLAUDE, "[]", "the top level");
    check_refused("claude", CLAUDE_SETTINGS, r#"{"hooks": {"PreToolUse": "SECRET"}}"#, "should be a list");
    check_refused("codex", CODEX_HOOKS, r#"{"hooks": ["SECRET"]}"#, "should be a table");
    check_refused("opencode", OPENCODE_PLUGIN, "// SECRET\n", "not written by redline");
    check_refused("gemini", GEMINI, r#"{"key": "SECRET",}"#, "does not parse");
    check_refused("gemini --mcp", GEMINI, r#"{"mcpServers": []}"#, "`mcpServers` should be a table");
    check_refused("gemini --mcp", GEMINI, r#"{"mcpServers": {"redline": {"url": "SECRET"}}}"#, "not a URL");
    check_refused("codex", CODEX, "a = 1\nkey = \"SECRET\n", "line 2");
    check_refused("codex --mcp", CODEX, "[[mcp_servers.redline]]\n", "should be a table");
    check_refused(
        "opencode --mcp",
        OPENCODE,
        r#"{"mcp": {"redline": {"command": "a"}}}"#,
        "a list of strings",
    );
}

#[test]
fn each_agents_variables_move_its_config() {
    for (agent, variable, value, files) in [
        ("claude", "CLAUDE_CONFIG_DIR", "a", &["a/.claude.json", "a/settings.json"][..]),
        ("gemini", "GEMINI_CLI_HOME", "a", &["a/.gemini/settings.json"]),
        ("codex", "CODEX_HOME", "a", &["a/config.toml", "a/hooks.json"]),
        ("opencode", "XDG_CONFIG_HOME", "a", &["a/opencode/opencode.json", "a/opencode/plugins/redline.js"]),
        ("opencode", "OPENCODE_CONFIG_DIR", "a", &["a/opencode.json", "a/plugins/redline.js"]),
        ("opencode", "OPENCODE_CONFIG", "a.json", &[OPENCODE_PLUGIN, "a.json"]),
    ] {
        let mut home = Home::with(&[]);
        home.variables.push((variable, home.path(value)));
        home.setup(&format!("{agent} --mcp --yes"), 0);
        assert_eq!(Vec::from_iter(home.files().keys()), files);
    }
}

#[test]
fn an_odd_path_stays_text_or_is_refused() {
    let mut home = Home::with(&[]);
    home.install_in(r#"it's "a" \n $b"#);
    let binary = home.binary.to_str();
    home.setup("claude --mcp --yes", 0);
    assert_eq!(home.json(CLAUDE)["mcpServers"]["redline"]["command"].as_str(), binary);
    home.setup("codex --mcp --yes", 0);
    let codex: toml_edit::DocumentMut = home.files()[CODEX].parse().unwrap();
    assert_eq!(codex["mcp_servers"]["redline"]["command"].as_str(), binary);
    assert!(home.setup("gemini --mcp --yes", 1).contains("as a variable"));
}

#[test]
fn a_linked_config_stays_a_link() {
    let home = Home::with(&[("dotfiles/claude.json", "{}\n")]);
    symlink("dotfiles/claude.json", home.path(CLAUDE)).unwrap();
    home.setup("claude --mcp --yes", 0);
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
    script.args(["-qec", &shell_words::join([REDLINE, "setup", "claude", "--mcp"]), "/dev/null"]);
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
fn nothing_changes_without_a_yes() {
    assert_eq!(check_answers(&["n"], |_| {}, 3).files(), BTreeMap::new());
    assert_eq!(Vec::from_iter(check_answers(&["y"], |_| {}, 0).files().keys()), [CLAUDE, CLAUDE_SETTINGS]);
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

#[test]
#[cfg_attr(not(debug_assertions), ignore = "only a debug build takes faults")]
fn a_hard_linked_file_keeps_its_text_when_its_write_fails() {
    let settings = r#"{"model": "mine"}"#;
    let mut home = Home::with(&[(CLAUDE_SETTINGS, settings)]);
    fs::hard_link(home.path(CLAUDE_SETTINGS), home.path("twin")).unwrap();
    home.variables.push(("REDLINE_FAULT", "fail:1".into()));
    home.setup("claude --yes", 1);
    assert_eq!(home.files()["twin"], settings);
}
