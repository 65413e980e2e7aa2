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
    let secret =
        [".env", "app/.ENV.local", "prod.env", "id_ed25519", "tls/example.com.key", ".aws/credentials"];
    let public = [".env.example", "sample.env", "id_rsa.pub", "env.rs", "key.rs", "credentials"];
    let project = Project::new(&[]);
    for name in secret.into_iter().chain(public) {
        project.write(name, TEXT);
        assert_eq!(is_readable(&project, name), public.contains(&name), "{name}");
    }
    let (header, digits) = (["-----BEGIN OPENSSH", "PRIVATE KEY-----"].join(" "), SECRET.repeat(9));
    project.write("deploy", format!("{header}\n{digits}\n"));
    project.write("account.json", format!("{{\"key\": \"{header}\\n{digits}\"}}"));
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
fn edits_work_but_quote_nothing() {
    let project = Project::new(&[(".env", TEXT), ("a", "PORT=80\n")]);
    let mut agent = Agent::start(&project, &["--yes"]);
    let dry = |call| with(call, json!({ "dry_run": true }));
    assert_hidden(&agent.tool(&dry(search(".env", "80", "81"))), "proposed");
    assert_hidden(&agent.tool(&dry(write_to_file(".env", "A=1\n"))), "conflict");
    assert_hidden(&agent.tool(&project.replace(".env", "PORT=80\nTOKEN=x", "")), "no_match");
    assert_hidden(&agent.tool(&search(".env", "TOKEN=x", "y")), "no_match");

    let in_folder = agent.tool(&search(".", "PORT", "DOOR"));
    assert_hidden(&in_folder, "applied");
    assert_says(in_folder, "Skipped 1 file that may hold secrets: .env.");
    assert_hidden(&agent.tool(&project.replace(".env", "80", "81")), "applied");
    assert_eq!(project.read(".env"), TEXT.replace("80", "81"));

    assert_says(project.run(&["sub", "--dry-run", "81", "82"], "").succeeds(), SECRET);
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
fn the_agents_own_program_is_not_asked_to_show_them() {
    let project = Project::new(&[(".env", TEXT)]);
    let mut agent = Agent::start_with(&project, &[], json!({ "elicitation": {} }));
    assert_hidden(&agent.tool(&search(".env", "80", "81")), "no_reviewer");
}
