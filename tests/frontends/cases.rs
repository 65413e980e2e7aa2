//! Every case in `data/`, through every frontend.

use std::collections::BTreeMap;
use std::path::PathBuf;

use base64::Engine;
use serde_json::Value;

use crate::support::agent::Agent;
use crate::support::document::{PERSONAS, Persona};
use crate::support::editor::Editor;
use crate::support::{Project, ending, tool};

fn cases() -> impl Iterator<Item = Value> {
    let data = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data")).unwrap();
    let paths = data.map(|entry| entry.unwrap().path());
    let text: String = paths
        .filter(|path| path.extension().is_some_and(|extension| extension == "jsonl"))
        .map(|path| std::fs::read_to_string(path).unwrap())
        .collect();
    // Windows lets few users make links, and reads some paths in its own way.
    let runs_here = |line: &&str| cfg!(unix) || !(line.contains("symlink") || line.contains("-on-unix"));
    let cases: Vec<Value> =
        text.lines().filter(runs_here).map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(!cases.is_empty());
    cases.into_iter()
}

fn bytes(content: &Value) -> Vec<u8> {
    content.as_str().map_or_else(
        || base64::prelude::BASE64_STANDARD.decode(content["base64"].as_str().unwrap()).unwrap(),
        Vec::from,
    )
}

fn lay_out(case: &Value) -> (Project, Value) {
    let project = Project::new(&[]);
    for (name, content) in case["files"].as_object().unwrap() {
        match content["symlink"].as_str() {
            #[cfg(unix)]
            Some(target) => std::os::unix::fs::symlink(target, project.path(name)).unwrap(),
            _ => project.write(name, bytes(content)),
        }
    }
    let root = Value::from(project.root.to_str().unwrap()).to_string();
    let arguments =
        serde_json::from_str(&case["args"].to_string().replace("{root}", root.trim_matches('"'))).unwrap();
    (project, tool(case["tool"].as_str().unwrap(), arguments))
}

/// `meets_files` says whether exactly the given files changed, and to those bytes.
fn check(
    case: &Value,
    outcome: &Value,
    mut meets_files: impl FnMut(&serde_json::Map<String, Value>) -> bool,
) {
    let expected = &case["expect"];
    let mut meets = |expected: &Value| match expected["files"].as_object() {
        Some(files) => outcome["status"] == "applied" && meets_files(files),
        None => ending(outcome) == expected["error"] && meets_files(&serde_json::Map::new()),
    };
    assert!(
        expected["either"]
            .as_array()
            .map_or(std::slice::from_ref(expected), Vec::as_slice)
            .iter()
            .any(&mut meets),
        "{}: {outcome:#}",
        case["id"]
    );
    for (key, is_wanted) in [("says", true), ("never_says", false)] {
        let lists = [&case[key], &expected[key]];
        let parts = lists
            .into_iter()
            .flat_map(|list| list.as_array().map_or(std::slice::from_ref(list), Vec::as_slice));
        for part in parts.filter_map(Value::as_str) {
            let is_said = outcome["llmContent"].as_str().unwrap().contains(part);
            assert!(is_said == is_wanted, "{}: {key} {part:?}, but: {outcome:#}", case["id"]);
        }
    }
}

fn with_files(
    project: &Project,
    mut tree: BTreeMap<PathBuf, Vec<u8>>,
    files: &serde_json::Map<String, Value>,
) -> BTreeMap<PathBuf, Vec<u8>> {
    for (name, content) in files {
        let path = project.path(name);
        tree.extend(
            path.ancestors()
                .skip(1)
                .take_while(|folder| *folder != project.root)
                .map(|folder| (folder.into(), b"folder".into())),
        );
        tree.insert(path, bytes(content));
    }
    tree
}

/// The cases for the `turn`th of `turns` like runs. A process starts slowly under Wine, so on Windows the runs share them.
fn share_of_cases(turn: usize, turns: usize) -> impl Iterator<Item = Value> {
    cases().enumerate().filter(move |(index, _)| cfg!(unix) || index % turns == turn).map(|(_, case)| case)
}

fn check_on_disk(turn: usize, run: impl Fn(&Project, &Value) -> Value) {
    for case in share_of_cases(turn, 2) {
        let (project, call) = lay_out(&case);
        let before = project.tree();
        let outcome = run(&project, &call);
        check(&case, &outcome, |files| project.tree() == with_files(&project, before.clone(), files));
        if outcome["status"] == "applied" {
            project.run(&["undo", "--yes"], "").succeeds();
            assert!(project.tree() == before, "{}: undo", case["id"]);
        }
    }
}

#[test]
fn through_the_command_line() {
    check_on_disk(0, |project, call| project.call(&["--yes"], call));
}

#[test]
fn through_mcp() {
    check_on_disk(1, |project, call| Agent::start(project, &["--yes"]).tool(call));
}

fn check_as_workspace_edit(persona: Persona, opens_first: bool) {
    for case in share_of_cases(2 * persona as usize + usize::from(opens_first), 2 * PERSONAS.len()) {
        let (project, call) = lay_out(&case);
        let mut editor = Editor::start(&project, persona, "none");
        let texts: Vec<(&String, Vec<u8>)> = case["files"]
            .as_object()
            .unwrap()
            .iter()
            .filter(|(_, content)| content["symlink"].is_null())
            .map(|(name, content)| (name, bytes(content)))
            .collect();
        // VS Code and Zed make a file's endings alike as they load it. Neovim runs one such case, and Helix all.
        let is_mixed = |text: &[u8]| {
            ![0, text.iter().filter(|byte| **byte == b'\n').count()]
                .contains(&text.iter().filter(|byte| **byte == b'\r').count())
        };
        if persona != Persona::Helix
            && texts.iter().any(|(_, text)| is_mixed(text))
            && (persona != Persona::Neovim || case["id"] != "mixed-eol-untouched")
        {
            continue;
        }
        for (name, _) in texts
            .iter()
            .filter(|(_, text)| opens_first && str::from_utf8(text).is_ok_and(|text| !text.contains('\0')))
        {
            editor.open(name);
        }
        let before = project.tree();
        let outcome = editor.tool(&call);
        if outcome["saved"] == true || outcome["status"] == "failed" {
            assert!(editor.applied.is_empty(), "{outcome:#}");
            check(&case, &outcome, |files| project.tree() == with_files(&project, before.clone(), files));
            continue;
        }
        assert!(outcome["edit"]["documentChanges"].is_array(), "{outcome:#}");
        // A file in a legacy encoding goes to the disk, even where the others go to the editor.
        let files = outcome["files"].as_array().unwrap().iter().filter(|file| file["state"] == "saved");
        let on_disk: Vec<PathBuf> = files.map(|file| project.path(file["path"].as_str().unwrap())).collect();
        check(&case, &outcome, |files| {
            files.iter().all(|(name, content)| {
                if on_disk.contains(&project.path(name)) {
                    return std::fs::read(project.path(name)).unwrap() == bytes(content);
                }
                let text = encoding_rs::UTF_8.decode(&bytes(content)).0.into_owned();
                let name = if case["id"] == "edit-through-link" && !opens_first { "alias.txt" } else { name };
                editor.open(name);
                let loses_cr = persona == Persona::Zed
                    || (persona == Persona::VsCode
                        && !editor.text(name).contains('\r')
                        && case["kind"] == "new-crlf");
                editor.text(name) == if loses_cr { text.replace("\r\n", "\n") } else { text }
            })
        });
        assert!(
            before.iter().all(|(path, bytes)| on_disk.contains(path) || project.tree()[path] == *bytes),
            "{}: the disk changed",
            case["id"]
        );
    }
}

#[test]
fn as_edits_to_open_buffers() {
    PERSONAS.into_iter().for_each(|persona| check_as_workspace_edit(persona, true));
}

#[test]
fn as_edits_to_closed_files() {
    PERSONAS.into_iter().for_each(|persona| check_as_workspace_edit(persona, false));
}
