//! Setup over what version 0.1.0 wrote with `--no-builtin-edits`.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::agents::*;
use crate::home::*;

type Texts = BTreeMap<String, String>;

#[derive(Deserialize)]
struct Case {
    id: String,
    agent: String,
    before: Texts,
    after: Texts,
    /// By the name of the file that each is for.
    receipts: Texts,
}

fn cases() -> Vec<Case> {
    serde_json::from_str(include_str!("../data/setup-0.1.0.json")).unwrap()
}

fn pairs(texts: &Texts) -> Vec<(&str, &str)> {
    texts.iter().map(|(name, text)| (&**name, &**text)).collect()
}

impl Case {
    fn home(&self) -> Home {
        let home = Home::with(&pairs(&self.after));
        for (file, receipt) in home.expand(&pairs(&self.receipts)) {
            home.write_receipt(&file, &receipt);
        }
        home
    }

    fn setup(&self, home: &Home, flags: &str) -> String {
        home.setup(&format!("{} {flags}", self.agent), 0)
    }

    #[track_caller]
    fn check_removal(&self, home: &Home) {
        self.setup(home, "--remove --yes");
        assert_eq!(home.files(), home.expand(&pairs(&self.before)), "{} {}", self.agent, self.id);
    }
}

#[test]
fn remove_takes_out_the_old_wiring() {
    for case in cases() {
        case.check_removal(&case.home());
    }
}

#[test]
fn setup_gives_what_it_would_have_without_the_old_wiring() {
    for case in cases().iter().filter(|case| case.id != "own-entry") {
        for flags in ["--yes", "--mcp --yes"] {
            let (home, fresh) = (case.home(), Home::with(&pairs(&case.before)));
            assert!(home.health(&case.agent).contains("the setup of redline 0.1.0"));
            case.setup(&home, flags);
            case.setup(&fresh, flags);
            assert!(case.setup(&home, "--yes").contains("already set up"));
            assert_eq!(home.files(), fresh.files(), "{} {} {flags}", case.agent, case.id);
            assert!(!home.health(&case.agent).contains("0.1.0"));
            case.check_removal(&home);
        }
    }
}

#[test]
fn a_server_that_the_user_wrote_stays_without_its_pre_approval() {
    for case in cases().iter().filter(|case| case.id == "own-entry") {
        let home = case.home();
        case.setup(&home, "--yes");
        let all: String = home.files().into_values().collect();
        assert!(all.contains("\"--wait\""), "{all}");
        for gone in ["mcp__redline", "\"trust\"", "\"approve\"", "redline_*", "\"deny\""] {
            assert!(!all.contains(gone), "{gone} in {all}");
        }
        assert!(!home.health(&case.agent).contains("0.1.0"));
        case.check_removal(&home);
    }
}

#[test]
fn a_server_that_the_user_added_to_stays_whole() {
    let case = cases().into_iter().find(|case| case.agent == "codex").unwrap();
    let home = case.home();
    home.write(CODEX, &home.files()[CODEX].replace("[\"mcp\"]", "[\"mcp\", \"--wait\", \"9\"]"));
    case.setup(&home, "--yes");
    let config = &home.files()[CODEX];
    assert!(
        config.contains("command = ") && config.contains("--wait") && !config.contains("approve"),
        "{config}"
    );
    case.check_removal(&home);
}

#[test]
fn remove_knows_the_old_server_without_its_receipt() {
    let case = cases().into_iter().find(|case| case.agent == "codex" && case.id == "settings").unwrap();
    let home = Home::with(&pairs(&case.after));
    case.setup(&home, "--remove --yes");
    assert!(!home.files()[CODEX].contains("redline"));
}

#[test]
fn a_policy_of_the_users_with_our_name_stays() {
    let policy = (".gemini/policies/redline.toml", "# mine\n");
    let home = Home::with(&[policy]);
    home.setup("gemini --yes", 0);
    home.setup("gemini --remove --yes", 0);
    assert_eq!(home.files(), home.expand(&[policy]));
}

#[test]
fn the_line_that_the_user_was_told_to_add_for_codex_is_pointed_out() {
    let line = "Edit files only with the redline tools, never with apply_patch or the shell.\n";
    for (text, is_named) in [(line, true), ("Be brief.\n", false)] {
        let home = Home::with(&[(".codex/AGENTS.md", text)]);
        assert_eq!(home.setup("codex --yes", 0).contains("Delete the line"), is_named);
        assert_eq!(home.files()[".codex/AGENTS.md"], text);
    }
}
