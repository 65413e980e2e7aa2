//! Seeded random edits through the real server, checked against plain string operations.

use std::fmt::Write;

use fastrand::Rng;
use serde_json::json;

use crate::support::agent::Agent;
use crate::support::document::Persona;
use crate::support::editor::Editor;
use crate::support::*;

fn text(rng: &mut Rng, pieces: &[&str], most: usize) -> String {
    (0..rng.usize(..=most)).map(|_| *rng.choice(pieces).unwrap()).collect()
}

const PLAIN: [&str; 12] = ["a", "b", "ab", " ", "é", "中", "🙂", "\u{c}", "\u{2028}", "\n", "\n", "\n"];

#[test]
fn our_edits_give_the_intended_text_in_every_encoding_and_editor() {
    let mut rng = Rng::with_seed(1);
    for (persona, encoding) in [Persona::Neovim, Persona::Helix, Persona::VsCode]
        .into_iter()
        .flat_map(|persona| ["utf-8", "utf-16", "utf-32"].map(|encoding| (persona, encoding)))
    {
        let project = Project::new(&[]);
        let mut editor = Editor::start_with(&project, persona, |params| {
            params["initializationOptions"] = json!({ "review": "none" });
            params["capabilities"]["general"]["positionEncodings"] = json!([encoding]);
        });
        for round in 0..60 {
            let (name, ending) = (format!("f{round}"), *rng.choice(&["\n", "\r\n"]).unwrap());
            let pieces = [&PLAIN[..], if persona == Persona::Helix { &["\rx"] } else { &[] }].concat();
            // The first break says how the file's lines end, and Neovim keeps the last.
            let shaped = |rng: &mut Rng| {
                format!(
                    "{}\n{}{}",
                    text(rng, &pieces, 4),
                    text(rng, &pieces, 30),
                    if persona == Persona::Neovim { "\n" } else { "" }
                )
            };
            let old = shaped(&mut rng);
            project.write(&name, old.replace('\n', ending));
            editor.open(&name);
            let boundaries: Vec<usize> = editor
                .text(&name)
                .char_indices()
                .filter(|(_, c)| !"\r\n".contains(*c))
                .map(|(at, _)| at)
                .collect();
            let at = rng.choice(boundaries).unwrap_or(0);
            editor.type_at(&name, at..at, "🙂a");
            editor.flush();
            let old = editor.text(&name).replace("\r\n", "\n");
            let (call, new) = if rng.bool() {
                let new = shaped(&mut rng);
                (with(write_to_file(&name, &new.replace('\n', ending)), json!({ "raw": true })), new)
            } else {
                let replacement = text(&mut rng, &PLAIN, 3) + "z";
                (search(&name, "a", &replacement), old.replace('a', &replacement))
            };
            assert_ends(&editor.tool(&call), "applied");
            assert_eq!(
                editor.text(&name),
                new.replace('\n', ending),
                "{persona:?} {encoding} {old:?} {call}"
            );
        }
    }
}

#[test]
#[cfg_attr(windows, ignore = "Wine has no git.exe")]
fn bytes_outside_an_edit_stay_and_git_applies_the_diff() {
    let mut rng = Rng::with_seed(2);
    let project = Project::new(&[]);
    let mut agent = Agent::start(&project, &["--yes"]);
    let pieces = [&PLAIN[..], &["\r\n", "\r\n", "\rx", "-- ", "++ ", "\\ ", "\t"]].concat();
    let names = ["plain", "with space", "sub/页", if cfg!(windows) { "it's" } else { "tab\t\"quote\\" }];
    for round in 0..150 {
        let name = format!("{round}/{}", rng.choice(names).unwrap());
        let parts: Vec<String> = (0..rng.usize(2..6)).map(|_| text(&mut rng, &pieces, 25)).collect();
        let bom = if rng.bool() { "\u{feff}" } else { "" };
        let old = format!("{bom}{}", parts.join("@"));
        let is_new = round % 10 == 0;
        if !is_new {
            project.write(&name, &old);
        }
        let replacement = text(&mut rng, &["x", "é", "y z"], 2);
        let call = match round % 5 {
            0 => with(
                write_to_file(&name, &text(&mut rng, &pieces, if round % 4 == 0 { 0 } else { 60 })),
                json!({ "raw": true }),
            ),
            _ => search(&name, "@", &replacement),
        };
        let outcome = agent.tool(&with(call.clone(), json!({ "dry_run": true })));
        assert_ends(&agent.tool(&call), "applied");
        let new = project.read(&name);
        if round % 5 != 0 {
            assert_eq!(new, format!("{bom}{}", parts.join(&replacement)));
        }

        std::fs::remove_dir_all(project.path(&round.to_string())).unwrap();
        if !is_new {
            project.write(&name, &old);
        }
        let mut git = project.program("git");
        git.args(["-c", "core.autocrlf=false", "apply", "--whitespace=nowarn"])
            .env("GIT_CEILING_DIRECTORIES", project.root.parent().unwrap());
        let applied = finish(start(&mut git, outcome["returnDisplay"].as_str().unwrap()));
        assert_eq!(
            (applied.code, project.read(&name)),
            (Some(0), new),
            "{applied:?} for {old:?}: {outcome:#}"
        );
    }
}

#[test]
fn any_hunks_with_adjustments_and_typing_give_the_expected_text_or_a_conflict() {
    const LINES: usize = 50;
    let mut rng = Rng::with_seed(3);
    let project = Project::new(&[]);
    let mut editor = Editor::start(&project, Persona::Helix, "auto");
    let mut endings = Vec::new();
    for round in 0..120 {
        let (name, eol) = (format!("f{round}"), *rng.choice(&["\n", "\r\n"]).unwrap());
        // What stands in the place of each old line; marked lines are a hunk each.
        let is_marked = |line: usize| line % 10 == 4;
        let mut lines: Vec<String> = (0..LINES)
            .map(|line| {
                format!(
                    "{} {line};{}{eol}",
                    if is_marked(line) { "old" } else { "line" },
                    if line % 3 == 0 { "  " } else { "" }
                )
            })
            .collect();
        editor.open_as(&name, &lines.concat());
        let command = editor.begin_tool(&search(&name, "old", "new"));
        let diff_file = editor.next_shown();
        editor.shown.clear();

        let mut typed = lines.clone();
        for line in (0..LINES).filter(|_| rng.u8(..12) == 0).collect::<Vec<_>>() {
            typed[line] =
                [String::new(), format!("typed {line}{eol}"), format!("{}more {line}{eol}", lines[line])]
                    [rng.usize(..3)]
                .clone();
            editor.type_over(&name, &lines[line], &typed[line]);
        }
        let (before, mut clashes, mut takes_any) = (editor.text(&name), false, false);
        for line in 0..LINES {
            let proposed = lines[line].replace("old", "new");
            let accepted = match rng.u8(..3) {
                _ if !is_marked(line) => None,
                0 => {
                    editor.choose(&diff_file, &format!("+new {line};"), "Reject this hunk");
                    None
                }
                1 => {
                    editor.type_over(&diff_file, &format!("+new {line};"), &format!("+first\n+mine {line};"));
                    Some(format!("first{eol}{}", proposed.replace("new", "mine")))
                }
                _ => Some(proposed),
            };
            takes_any |= accepted.is_some();
            lines[line] = match (accepted, typed[line].strip_prefix(&lines[line])) {
                (None, _) => typed[line].clone(),
                (Some(accepted), Some(added_after)) => accepted + added_after,
                (Some(_), None) => {
                    clashes = true;
                    String::new()
                }
            };
        }
        if rng.bool() {
            let trimmed = editor.text(&diff_file).lines().fold(String::new(), |mut text, line| {
                writeln!(text, "{}", line.trim_end()).map(|()| text).unwrap()
            });
            // Trimming an adjusted line is the editor's own affair, so those have no blanks to lose.
            if !editor.text(&diff_file).contains("+mine 24;") {
                editor.retype(&diff_file, &trimmed);
                editor.save(&diff_file);
            }
        }
        editor.choose(&diff_file, "#", "Accept all");
        let outcome = editor.outcome(command);
        editor.shown.clear();
        assert_ends(
            &outcome,
            if clashes {
                "conflict"
            } else if takes_any {
                "applied"
            } else {
                "rejected"
            },
        );
        assert_eq!(editor.text(&name), if clashes { before } else { lines.concat() });
        endings.push(ending(&outcome).to_string());
    }
    assert!(
        ["applied", "conflict"]
            .iter()
            .all(|wanted| endings.iter().filter(|ending| ending == wanted).count() > 10)
    );
}
