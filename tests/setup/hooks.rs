//! The agents' hooks, and what `redline doctor` says of them.

use std::collections::BTreeMap;
use std::fs;

use serde_json::{Value, json};

use crate::agents::*;
use crate::home::*;

/// Each agent with its file of hooks, and the event before an edit.
const AGENTS: [(&str, &str, &str); 3] = [
    ("claude", CLAUDE_SETTINGS, "PreToolUse"),
    ("codex", CODEX_HOOKS, "PreToolUse"),
    ("gemini", GEMINI, "BeforeTool"),
];

fn set_up(agent: &str, files: Files) -> Home {
    let mut home = Home::with(files);
    home.variables.push(("GEMINI_CLI_TRUST_WORKSPACE", "true".into()));
    home.setup(&format!("{agent} --yes"), 0);
    home
}

fn change(home: &Home, file: &str, edit: impl FnOnce(&mut Value)) {
    let mut value = home.json(file);
    edit(&mut value);
    home.write(file, &format!("{value:#}"));
}

#[test]
fn each_agent_gets_its_events() {
    let waiting = "Waiting for your review in the editor";
    let claude = json!({"type": "command", "command": "REDLINE hook claude"});
    let codex = json!({"type": "command", "command": "REDLINE hook codex"});
    let gemini = json!({"type": "command", "command": "REDLINE hook gemini; exit 0", "name": "redline"});
    let blocking = json!({"timeout": 2_000_000, "onFailure": "block", "statusMessage": waiting});
    let asking = json!({"command": "REDLINE hook gemini --ask"});
    let asking_long = json!({"timeout": 2_000_000_000, "command": asking["command"]});
    let expected = [
        (
            claude,
            [("Edit|Write", &blocking), ("Bash|PowerShell", &json!({}))],
            "PostToolUse PostToolUseFailure UserPromptSubmit Stop SubagentStop SessionEnd",
        ),
        (
            codex,
            [("apply_patch", &blocking), ("Bash", &json!({}))],
            "PostToolUse UserPromptSubmit Stop SubagentStop Interrupt SessionEnd",
        ),
        (
            gemini,
            [("^(replace|write_file|web_fetch)$", &asking_long), ("^run_shell_command$", &asking)],
            "AfterTool BeforeAgent AfterAgent SessionEnd",
        ),
    ];
    for ((agent, file, event), (plain, before_tool, others)) in AGENTS.into_iter().zip(expected) {
        let groups = before_tool.map(|(matcher, options)| {
            let mut hook = plain.clone();
            hook.as_object_mut().unwrap().extend(options.as_object().unwrap().clone());
            json!({"matcher": matcher, "hooks": [hook]})
        });
        let mut hooks = json!({ event: groups });
        others.split(' ').for_each(|other| hooks[other] = json!([{"hooks": [plain]}]));
        for brief in ["Interrupt", "SessionEnd"].iter().filter(|_| agent == "codex") {
            hooks[brief][0]["hooks"][0]["timeout"] = 3.into();
        }
        let home = set_up(agent, &[]);
        assert_eq!(home.json(file)["hooks"].to_string(), home.expand(&[(file, &hooks.to_string())])[file]);
        assert!(home.setup(&format!("{agent} --yes"), 0).contains("already set up"));
        home.setup(&format!("{agent} --remove --yes"), 0);
        assert_eq!(home.files(), BTreeMap::new());
    }
}

#[test]
fn the_users_hooks_stay_in_order_and_remove_restores_every_byte() {
    for (agent, file, event) in AGENTS {
        let theirs =
            |command: &str| json!({"matcher": "Bash", "hooks": [{"type": "command", "command": command}]});
        let groups = [theirs("SECRET"), theirs(&format!("other hook {agent}")), json!({"hooks": []})];
        let hooks = json!({"hooks": {event: groups, "Stop": []}, "key": "SECRET  SECRET"});
        let texts =
            [hooks.to_string(), format!("{hooks:#}\n"), format!("\u{feff}{hooks:#}").replace('\n', "\r\n")];
        let empty = ["", "\n", "{}", "{\n}\n", "{ \"hooks\": { } }\n", "{\"a\": [1,2], \"b\" : {}}"];
        for before in texts.iter().map(String::as_str).chain(empty) {
            let home = set_up(agent, &[(file, before)]);
            home.setup(&format!("{agent} --mcp --yes"), 0);
            if before.contains("Bash") {
                let after: Value =
                    serde_json::from_str(home.files()[file].trim_start_matches('\u{feff}')).unwrap();
                assert_eq!(after["hooks"][event].as_array().unwrap()[..groups.len()], groups);
            }
            home.setup(&format!("{agent} --remove --yes"), 0);
            assert_eq!(home.files(), home.expand(&[(file, before)]));
            assert_eq!(fs::read_dir(home.path(".redline/setup")).unwrap().count(), 0);
        }
    }
}

#[test]
fn what_the_user_does_after_setup_outlasts_remove() {
    let home = set_up("claude", &[(CLAUDE_SETTINGS, r#"{"a":1}"#)]);
    let theirs = json!({"type": "command", "command": "SECRET"});
    change(&home, CLAUDE_SETTINGS, |settings| {
        settings["hooks"]["PreToolUse"][0]["hooks"].as_array_mut().unwrap().push(theirs.clone());
        settings["hooks"]["PostToolUse"].as_array_mut().unwrap().insert(0, json!({"hooks": [theirs]}));
    });
    home.setup("claude --yes", 0);
    assert_eq!(home.health("claude"), "set up");
    home.setup("claude --remove --yes", 0);
    let hooks = json!({"PreToolUse": [{"matcher": "Edit|Write", "hooks": [theirs]}], "PostToolUse": [{"hooks": [theirs]}]});
    assert_eq!(home.files()[CLAUDE_SETTINGS], format!("{:#}", json!({"a": 1, "hooks": hooks})));
}

#[test]
fn doctor_reports_a_faulty_hook_until_setup_mends_it() {
    type Damage = fn(&mut Value);
    let faults: [(Damage, &str); 6] = [
        (|groups| groups[0]["hooks"][0]["timeout"] = 600.into(), "has a time-out"),
        (|groups| _ = groups[0]["hooks"][0].as_object_mut().unwrap().remove("timeout"), "has a time-out"),
        (|groups| groups[0]["hooks"][0]["async"] = true.into(), "in the background"),
        (|groups| groups[0]["matcher"] = "Edit".into(), "another matcher"),
        (|groups| *groups = json!([]), "is missing"),
        (|groups| *groups = json!([groups[0], groups[0]]), "more than once"),
    ];
    for (agent, file, event) in AGENTS {
        let home = set_up(agent, &[]);
        let (healthy, settings) = (home.health(agent), home.json(file));
        for (damage, fault) in faults {
            change(&home, file, |settings| damage(&mut settings["hooks"][event]));
            let health = home.health(agent);
            assert!(
                health.contains(fault) && health.contains(&format!("`redline setup {agent}`")),
                "{health}"
            );
            home.setup(&format!("{agent} --yes"), 0);
            assert_eq!((&home.health(agent), &home.json(file)), (&healthy, &settings));
        }
    }
}

#[test]
fn wiring_that_lacks_shell_commands_and_the_ends_of_turns_is_reported_and_replaced() {
    for (agent, file, event) in AGENTS {
        let current = set_up(agent, &[]).files();
        for removes in [false, true] {
            let home = set_up(agent, &[]);
            change(&home, file, |settings| {
                let hooks = settings["hooks"].as_object_mut().unwrap();
                hooks.retain(|event, _| {
                    !["Stop", "Interrupt", "AfterAgent", "SessionEnd"].iter().any(|new| event.ends_with(new))
                });
                hooks[event].as_array_mut().unwrap().pop();
            });
            let earlier = home.files()[file]
                .replace("; exit 0", "")
                .replace("|web_fetch", "|run_shell_command|web_fetch");
            home.write(file, &(earlier + "\n"));
            assert!(
                home.health(agent).contains(&format!("`redline setup {agent}`")),
                "{}",
                home.health(agent)
            );
            if !removes {
                home.setup(&format!("{agent} --yes"), 0);
                assert_eq!(home.json(file), serde_json::from_str::<Value>(&current[file]).unwrap());
            }
            home.setup(&format!("{agent} --remove --yes"), 0);
            assert_eq!(home.files(), BTreeMap::new());
        }
    }
}

#[test]
fn a_moved_binary_is_reported_and_followed() {
    for agent in ["claude", "codex", "gemini", "opencode"] {
        let mut home = Home::with(&[]);
        home.install_in(r#"it's "a" $b"#);
        home.setup(&format!("{agent} --yes"), 0);
        fs::remove_file(&home.binary).unwrap();
        home.binary = REDLINE.into();
        assert!(home.health(agent).contains(r#"it's "a" $b/redline, which does not exist"#));
        home.setup(&format!("{agent} --yes"), 0);
        assert_eq!(home.files(), set_up(agent, &[]).files());
    }
}

#[test]
fn hooks_that_are_switched_off_are_reported_and_left_so() {
    for (agent, file, text, setting) in [
        ("claude", CLAUDE_SETTINGS, r#"{"disableAllHooks": true}"#, "`disableAllHooks` is true"),
        (
            "claude",
            "project/.claude/settings.local.json",
            r#"{"disableAllHooks": true}"#,
            "settings.local.json",
        ),
        ("codex", CODEX, "features.hooks = false\n", "`features.hooks` is false"),
        ("gemini", GEMINI, r#"{"hooksConfig": {"enabled": false}}"#, "`hooksConfig.enabled` is false"),
        ("gemini", GEMINI, r#"{"hooksConfig": {"disabled": ["redline"]}}"#, "`hooksConfig.disabled`"),
    ] {
        let home = set_up(agent, &[(file, text)]);
        assert!(home.health(agent).contains(setting), "{}", home.health(agent));
        assert_eq!(home.setup(&format!("{agent} --yes"), 0).contains(setting), !file.starts_with("project"));
        assert!(home.files().values().all(|text| !text.contains("auto_edit")));
    }
    let overridden = ("project/.claude/settings.json", r#"{"disableAllHooks": false}"#);
    let home = set_up("claude", &[(CLAUDE_SETTINGS, r#"{"disableAllHooks": true}"#), overridden]);
    assert_eq!(home.health("claude"), "set up");
}

#[test]
fn setup_leaves_codexs_trust_to_the_user() {
    let home = Home::with(&[]);
    assert!(
        home.setup("codex --yes", 0)
            .contains("To finish with Codex:\nCodex skips redline's hooks until you trust them")
    );
    assert_eq!(Vec::from_iter(home.files().keys()), [CODEX_HOOKS]);
    for (state, fault) in [("trusted_hash = 'sha256:0'", "changed since"), ("enabled = false", "turned off")]
    {
        let key = format!("{}:pre_tool_use:0:0", home.path(CODEX_HOOKS).display());
        home.write(CODEX, &format!("[hooks.state.{key:?}]\n{state}\n"));
        assert!(home.health("codex").contains(fault), "{}", home.health("codex"));
    }
}

#[test]
fn gemini_asks_exactly_while_setups_own_mode_is_in_force() {
    let state = |home: &Home| {
        let (asks, settings) = (home.files()[GEMINI].contains("--ask"), home.json(GEMINI));
        (settings["general"]["defaultApprovalMode"].clone(), asks)
    };
    let choose = |home: &Home, mode: &str| {
        change(home, GEMINI, |settings| settings["general"]["defaultApprovalMode"] = mode.into())
    };
    for mode in ["default", "auto_edit", "plan"] {
        let before = json!({"general": {"defaultApprovalMode": mode}}).to_string();
        let home = set_up("gemini", &[(GEMINI, &before)]);
        assert_eq!(state(&home), (mode.into(), false));
        home.setup("gemini --remove --yes", 0);
        assert_eq!(home.files()[GEMINI], before);
    }

    let home = set_up("gemini", &[]);
    assert_eq!(state(&home), ("auto_edit".into(), true));
    home.write(GEMINI, &home.files()[GEMINI].replace(" --ask", ""));
    assert!(home.health("gemini").contains("approval mode"));
    choose(&home, "default");
    home.setup("gemini --yes", 0);
    assert_eq!(state(&home), ("default".into(), false));
    choose(&home, "auto_edit");
    home.setup("gemini --yes", 0);
    assert_eq!(state(&home), ("auto_edit".into(), false));

    // The config may have come from another machine, with no receipt.
    let home = set_up("gemini", &[]);
    fs::remove_dir_all(home.path(".redline")).unwrap();
    home.setup("gemini --yes", 0);
    assert_eq!(state(&home), ("auto_edit".into(), true));
    home.setup("gemini --remove --yes", 0);
    assert_eq!(state(&home), (Value::Null, false));
}

#[test]
fn geminis_longest_rule_of_trust_decides() {
    let home = Home::with(&[]);
    home.setup("gemini --yes", 0);
    for (rules, is_trusted) in [
        (&[][..], false),
        (&[("project", "TRUST_FOLDER")], true),
        (&[("proj", "TRUST_FOLDER")], false),
        (&[("other", "TRUST_PARENT")], true),
        (&[("project", "DO_NOT_TRUST"), (".", "TRUST_FOLDER")], false),
    ] {
        let rules = rules.iter().map(|(folder, level)| (home.path(folder).display().to_string(), *level));
        home.write(".gemini/trustedFolders.json", &Value::from_iter(rules).to_string());
        assert_eq!(home.health("gemini").contains("does not trust"), !is_trusted);
    }
}

#[test]
fn opencodes_plugin_is_written_once_and_kept_current() {
    let mut home = set_up("opencode", &[]);
    let plugin = home.files()[OPENCODE_PLUGIN].clone();
    assert!(plugin.contains(&format!("\nconst REDLINE = {:?};\n", home.binary)));
    home.write(OPENCODE_PLUGIN, &plugin.replace("spawn(", "start("));
    assert!(home.health("opencode").contains("another version"));
    home.variables.push(("OPENCODE_CONFIG_DIR", home.path("other")));
    home.setup("opencode --yes", 0);
    assert_eq!(home.files(), BTreeMap::from([(OPENCODE_PLUGIN.into(), plugin)]));
    assert_eq!(home.health("opencode"), "set up");
    home.setup("opencode --remove --yes", 0);
    assert_eq!(home.files(), BTreeMap::new());
}
