//! The text of files that hold keys and passwords never reaches an MCP caller.

use serde_json::{Value, json};

use crate::support::agent::Agent;
use crate::support::document::Persona;
use crate::support::editor::Editor;
use crate::support::*;

const SECRET: &str = "hunter2";
const TEXT: &str = "PORT=80\nTOKEN=hunter2\n";

#[track_caller]
fn assert_hidden(outcome: &Value, expected: &str) {
    assert_ends(outcome, expected);
    assert!(!outcome.to_string().contains(SECRET), "{outcome:#}");
}

fn is_readable(project: &Project, name: &str) -> bool {
    let answer = Agent::start(project, &[]).read(json!({ "path": name })).to_string();
    assert!(answer.contains(SECRET) != answer.contains(".redlineignore"), "{answer}");
    answer.contains(SECRET)
}

#[test]
fn which_files_are_secret() {
    let secret = [
        ".env",
        "app/.ENV.local",
        "prod.env",
        "id_ed25519",
        "tls/example.com.key",
        ".aws/credentials",
        "secrets.yml.1",
        "a.pem.bak.2024-05-01",
    ];
    let public = [".env.example", "sample.env", "id_rsa.pub", "env.rs", "key.rs", "credentials"];
    let project = Project::new(&[]);
    for name in secret.into_iter().chain(public) {
        project.write(name, TEXT);
        assert_eq!(is_readable(&project, name), public.contains(&name), "{name}");
    }
    let (header, digits) = (["-----BEGIN OPENSSH", "PRIVATE KEY-----"].join(" "), SECRET.repeat(9));
    project.write("deploy", format!("{header}\n{digits}\n"));
    project.write("account.json", format!("{{\"key\": \"{header}\\n{digits}\"}}"));
    for joint in ["\\n\" +\n\t\"", "\\r\\n\"\n  b\"", "\",\n  \"", "\\n\");\nkey.append(\"", "\\n\\\n"] {
        project.write("code", format!("key = \"{header}{joint}{digits}\"\n"));
        assert!(!is_readable(&project, "code"), "{joint}");
    }
    project.write("parse.py", format!("HEADER = '{header}'\n{TEXT}"));
    assert_eq!(
        ["deploy", "account.json", "parse.py"].map(|name| is_readable(&project, name)),
        [false, false, true]
    );
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(".env", project.path("alias")).unwrap();
        assert!(!is_readable(&project, "alias"));
    }

    project.write(".rooignore", "!prod.env\n");
    project.write(".redlineignore", "!.env\n!deploy\n");
    assert_eq!([".env", "deploy", "prod.env"].map(|name| is_readable(&project, name)), [true, true, false]);
}

#[test]
fn a_right_guess_gets_the_answer_of_a_wrong_one() {
    let project = Project::new(&[(".env", TEXT), ("a", "PORT=80\n")]);
    let mut agent = Agent::start(&project, &["--yes"]);
    let calls = |guess: &str| {
        let patch = format!("--- a/.env\n+++ b/.env\n@@ -2 +2 @@\n-{guess}\n+x\n");
        [
            search(".env", guess, "x"),
            search(".env", guess, guess),
            with(search(".env", guess, "x"), json!({ "dry_run": true, "use_regex": true })),
            with(project.replace(".env", guess, "x"), json!({ "expected_replacements": 9 })),
            write_to_file(".env", &format!("PORT=80\n{guess}\n")),
            tool("apply_patch", json!({ "patch": patch })),
        ]
    };
    for (right, wrong) in calls("TOKEN=hunter2").iter().zip(&calls("TOKEN=tiger")) {
        let [right, wrong] = [right, wrong].map(|call| Agent::start(&project, &["--yes"]).tool(call));
        assert_says(right.clone(), "may hold secrets");
        assert_eq!([&right["error"], &right["llmContent"]], [&wrong["error"], &wrong["llmContent"]]);
    }
    let in_folder = agent.tool(&search(".", "PORT", "DOOR"));
    assert_hidden(&in_folder, "applied");
    assert_says(in_folder, "Skipped 1 file that may hold secrets: .env.");
    assert_eq!(project.read(".env"), TEXT);

    assert_says(project.run(&["sub", "--dry-run", "80", "81"], "").succeeds(), SECRET);
    project.write(".redlineignore", "!.env\n");
    assert_ends(&agent.tool(&project.replace(".env", "80", "81")), "applied");
}

#[test]
fn an_agent_edits_its_own_secret_file_until_someone_else_does() {
    let project = Project::new(&[]);
    let mut agent = Agent::start(&project, &["--yes"]);
    assert_ends(&agent.tool(&write_to_file(".env", "PORT=1\nTOKEN=\n")), "applied");
    assert_ends(&agent.tool(&project.replace(".env", "1", "8")), "applied");
    assert_ends(&agent.tool(&search(".env", "8", "80")), "applied");
    project.write(".env", TEXT);
    assert_hidden(&agent.tool(&search(".env", "80", "81")), "ignored");
}

#[test]
fn a_secret_that_the_reviewer_types_stays_with_them() {
    let project = Project::new(&[]);
    let mut editor = Editor::start(&project, Persona::Helix, "file");
    let mut agent = Agent::start(&project, &[]);
    let id = agent.begin_tool(&write_to_file(".env", "TOKEN=changeme\n"));
    editor.told("To review");
    editor.command("redline.review", json!([]));
    let diff_file = editor.next_shown();
    editor.type_over(&diff_file, "changeme", SECRET);
    editor.choose(&diff_file, "#", "Accept all");
    let outcome = agent.outcome_beside(&mut editor, id);
    assert_hidden(&outcome, "applied");
    assert_eq!(
        (&outcome["modifiedByUser"], project.read(".env").as_str()),
        (&json!(true), "TOKEN=hunter2\n")
    );
}

#[test]
fn an_mcp_client_is_not_asked_to_show_a_secret() {
    let project = Project::new(&[(".env", "")]);
    let mut agent = Agent::start_with(&project, &[], json!({ "elicitation": {} }));
    assert_hidden(&agent.tool(&write_to_file(".env", TEXT)), "no_reviewer");
}
