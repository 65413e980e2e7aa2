//! What a person types, in `redline sub` or an editor's prompts, and what they are told.

use serde_json::{Value, json};

use crate::support::agent::Agent;
use crate::support::document::Persona;
use crate::support::editor::Editor;
use crate::support::*;

/// The message of a `redline sub --yes` that fails.
#[track_caller]
fn refusal(project: &Project, args: &[&str]) -> String {
    let ran = project.run(&[&["sub", "--yes"], args].concat(), "");
    assert_eq!((ran.code, ran.out.as_str()), (Some(1), ""), "{ran:?}");
    ran.err.split_once("): ").unwrap().1.trim_end().into()
}

#[test]
fn a_dash_filters_stdin() {
    let project = Project::new(&[("a", "x\n")]);
    let before = project.tree();
    let filter = |args: &[&str], text: &str| project.run(&[&["sub"], args, &["-"]].concat(), text).succeeds();
    assert_eq!(filter(&["x", "y"], "\u{feff}x\r\nx\x1b"), "\u{feff}y\r\ny\x1b");
    assert_eq!(filter(&["--yes", "-E", "-l", "2", ",", r"\n"], "a,b\r\nc,d\r\n"), "a,b\r\nc\r\nd\r\n");
    assert_eq!(filter(&["x", "y"], "no match\n"), "no match\n");
    assert_eq!(filter(&["-E", "^", "# "], ""), "");
    assert_says(refusal(&project, &["x", "y", "-", "a"]), "Drop any other path");
    assert_eq!(project.run(&["sub", "x", "y", "-"], b"x\xff").code, Some(1));
    assert_eq!(project.tree(), before);
}

#[test]
fn a_script_must_name_its_path() {
    let project = Project::new(&[("a", "x\n")]);
    assert_says(refusal(&project, &["x", "y"]), ". for this folder, or - to filter stdin");
    assert_eq!(project.run(&["sub", "--yes", "x", "y", ""], "").code, Some(2));
    assert_says(project.run(&["sub", "--dry-run", "x", "y"], "").succeeds(), "+y\n");
    assert_eq!(project.read("a"), "x\n");
}

#[test]
fn the_root_of_a_persons_command_is_the_repository() {
    let project = Project::new(&[(".git/HEAD", ""), ("src/a", "x\n"), ("tests/b", "x\n"), ("../c", "x\n")]);
    let in_src = |args: &[&str], stdin: String| {
        finish(start(project.command(args).current_dir(project.path("src")), stdin))
    };
    let run = |args: &[&str]| in_src(args, String::new());
    let texts = || ["src/a", "tests/b"].map(|name| project.read(name)).concat();
    assert!(!run(&["sub", "--dry-run", "x", "y"]).succeeds().contains("tests/b"));
    run(&["sub", "--yes", "x", "y", "../tests"]).succeeds();
    assert_eq!(texts(), "x\ny\n");
    run(&["undo", "--yes"]).succeeds();
    assert_eq!(texts(), "x\nx\n");
    run(&["redo", "--yes"]).succeeds();
    assert_eq!(texts(), "x\ny\n");
    assert!(!run(&["doctor", "../tests/b"]).out.contains("is refused"));

    assert_says(run(&["sub", "--yes", "x", "y", "../../c"]).err, "name another with --root");
    assert_says(run(&["sub", "--yes", "--root", ".", "y", "z", "../tests"]).err, "outside_workspace");
    let call = in_src(&["call", "--yes", "--json"], search("../tests/b", "y", "z").to_string());
    assert_ends(&call.outcome(), "outside_workspace");
}

#[test]
fn one_encoding_is_for_the_files_that_need_it() {
    for paths in [&["."][..], &["old", "plain", "wide"]] {
        let project = Project::new(&[("plain", "Muller\n"), ("wide", "é Muller\n")]);
        project.write("old", b"\xe9 Muller\n");
        project
            .run(&[&["sub", "-y", "--encoding", "latin1", "Muller", "Müller"], paths].concat(), "")
            .succeeds();
        assert_eq!(std::fs::read(project.path("old")).unwrap(), b"\xe9 M\xfcller\n");
        assert_eq!([project.read("plain"), project.read("wide")], ["Müller\n", "é Müller\n"]);
    }
    let project = Project::new(&[("plain", "xy"), ("wide", "x\0y\0")]);
    project.run(&["sub", "-y", "--encoding", "utf-16le", "x", "z", "."], "").succeeds();
    assert_eq!([project.read("plain"), project.read("wide")], ["zy", "z\0y\0"]);
}

#[test]
fn sub_has_escapes_in_a_regex_replacement() {
    let project = Project::new(&[("a", "a,b\r\n")]);
    let said = project.run(&["sub", "-y", "-E", "(a),", r"$1\n\t\\n", "a"], "").succeeds();
    assert_eq!((project.read("a").as_str(), said.lines().count()), ("a\r\n\t\\nb\r\n", 1));
    assert_says(refusal(&project, &["-E", "(b)", r"\1", "a"]), r"Write $1 in the replacement, not \1.");
    project.run(&["sub", "-y", "b", r"\1\n", "a"], "").succeeds();
    assert_eq!(project.read("a"), "a\r\n\t\\n\\1\\n\r\n");
}

#[test]
fn a_backslash_that_is_no_escape_gets_a_note() {
    let project = Project::new(&[("a", "a,b\n")]);
    let ran = project.run(&["sub", "-y", "-E", ",", r"\/", "a"], "");
    assert_says(ran.out + &ran.err, r"\/ is written with its backslash");
    let filtered = project.run(&["sub", "-E", ",", r"\&", "-"], "a,b\n");
    assert_says(filtered.err, r"\& is written with its backslash");
    assert_eq!([project.read("a"), filtered.out], ["a\\/b\n", "a\\&b\n"]);
}

#[test]
fn an_encoding_that_would_garble_utf8_is_refused() {
    let project = Project::new(&[("wide", "é Muller\n"), ("plain", "Muller!\n")]);
    let before = project.tree();
    for (encoding, name) in [("latin1", "wide"), ("gbk", "wide"), ("utf-16le", "plain")] {
        let said = refusal(&project, &["--encoding", encoding, "-E", "^", "ü", name]);
        assert!(said.contains("is valid UTF-8") && said.ends_with("Drop --encoding."), "{said}");
    }
    assert_eq!(project.tree(), before);
    let filtered = project.run(&["sub", "--encoding", "latin1", "u", "ü", "-"], "é u\n");
    assert_eq!((filtered.code, filtered.out.as_str()), (Some(1), ""));
    let read = Agent::start(&project, &[]).read(json!({ "path": "wide", "encoding": "latin1" }));
    assert_says(read.to_string(), "is valid UTF-8");
}

#[test]
fn a_glob_applies_to_named_files() {
    let names = ["a.js", "b.md", "lib/app/c.js", "lib/gen/d.js"];
    for (glob, changed) in [
        ("*.js", [true, false, true, true]),
        ("!gen", [true, true, true, false]),
        ("lib", [false, false, true, true]),
        ("app/*.js", [false, false, true, false]),
        ("*.js, !lib/gen/**", [true, false, true, false]),
    ] {
        let project = Project::new(&names.map(|name| (name, "x\n")));
        let ran = project.run(&[&["sub", "-y", "-g", glob, "x", "y"][..], &names].concat(), "");
        assert_eq!(names.map(|name| project.read(name) == "y\n"), changed, "{glob}");
        assert_says(ran.out + &ran.err, "that the glob leaves out");
    }
    let project = Project::new(&[("a", "x\n")]);
    assert_eq!(project.run(&["sub", "-y", "-g", "", "x", "y", "."], "").code, Some(2));
    assert_says(refusal(&project, &["-g", " ", "x", "y", "."]), "it names nothing");
    assert_says(refusal(&project, &["-g", "a", "x", "y", "-"]), "--glob");
    assert_eq!(project.read("a"), "x\n");
}

#[test]
fn sub_speaks_of_the_persons_own_text_and_flags() {
    let project =
        Project::new(&[("lib/a", "Horse\n"), ("lib/b", "x\n"), ("mod/.git", ""), ("mod/c", "zebra\n")]);
    for (args, message) in [
        (&["zebra", "y", "lib"][..], "No match for \"zebra\" in lib/ (2 files searched)."),
        (&["`glob`", "y", "lib"], "No match for \"`glob`\" in lib/ (2 files searched)."),
        (
            &["zebra", "y", "."],
            "No match for \"zebra\" in project/ (2 files searched). Skipped submodules and nested worktrees: mod.",
        ),
        (&["x", "y", "lib", "-g", "*.rs"], "No file matches the glob \"*.rs\" in lib/."),
        (
            &["horse", "y", "lib/a"],
            "No match for \"horse\" in lib/a. It matches in another letter case: set -i,",
        ),
        (&["x", "x", "lib/b"], "Nothing to change: \"x\""),
        (&["-E", "f(", "y", "lib"], "Invalid regex: this group is never closed, at \"(\""),
        (&["x", "y", "lib/b", "-l", "9"], "There is no line 9: lib/b has 1 line."),
        (&["x", "y", "nope"], "There is no file nope."),
    ] {
        let said = refusal(&project, args);
        assert!(
            said.starts_with(message) && !said.contains("use_regex") && !said.contains("Read "),
            "{said}"
        );
    }
}

fn typed(editor: &mut Editor, form: &str, call: Value) -> Value {
    editor.command("redline.search_and_replace", json!([call["arguments"], form]))
}

#[test]
fn an_editors_prompts_have_escapes_and_labels() {
    let project = Project::new(&[("a", "One,two\n")]);
    project.write("old", b"\xe9\n");
    let mut editor = Editor::start(&project, Persona::VsCode, "none");
    editor.open("a");
    let regex = |replace: &str| with(search("a", "(,)", replace), json!({ "use_regex": true }));
    assert_ends(&typed(&mut editor, "prompts", regex(r"\n")), "applied");
    assert_eq!(editor.text("a"), "One\ntwo\n");

    for (form, call, says) in [
        ("command", regex("${1}"), "Write $1"),
        ("command", search("a", "one", "x"), "set `ignore_case`"),
        ("prompts", search("a", "one", "x"), "set \"Ignore case\""),
        ("prompts", search("old", "one", "x"), "Open the file in the editor."),
    ] {
        let outcome = typed(&mut editor, form, call);
        let message = outcome["error"]["message"].as_str().unwrap();
        assert!(message.contains(says) && (form == "command" || !message.contains('`')), "{message}");
        assert_eq!(outcome["consecutiveMistakes"], 0);
    }
}
