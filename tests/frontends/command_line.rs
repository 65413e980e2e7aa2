//! `redline call` and `redline sub`.

use serde_json::json;

use crate::support::*;

fn xml(project: &Project, call: &str) -> serde_json::Value {
    project.run(&["call", "--yes", "--json"], call).outcome()
}

#[test]
fn replace_in_the_three_forms_of_its_description() {
    let project = Project::new(&[(
        "src/app.ts",
        "function f(a) {\n  log('x' + a);\n}\nvar b; var c;\n  view() {\n    <p>Old</p>\n  }\n",
    )]);
    let with_context = project.call(
        &["--yes"],
        &project.replace(
            "src/app.ts",
            "function f(a) {\n  log('x' + a);\n}",
            "function f(a): void {\n  log(`x${a}`);\n}",
        ),
    );
    assert_eq!(with_context["summary"], "Replaced 1 occurrence in app.ts");
    assert_eq!((&with_context["saved"], &with_context["modifiedByUser"]), (&json!(true), &json!(false)));
    let several = project.call(
        &["--yes"],
        &with(
            project.replace("src/app.ts", "var ", "let "),
            json!({ "expected_replacements": 2, "modified_by_user": true }),
        ),
    );
    assert_eq!((&several["replacements"], &several["modifiedByUser"]), (&json!(2), &json!(true)));
    let indented = project.call(
        &["--yes"],
        &project.replace("src/app.ts", "  view() {\n    <p>Old</p>\n  }", "  view() {\n    <p>New</p>\n  }"),
    );
    assert_says(indented["returnDisplay"].clone(), "   view() {\n-    <p>Old</p>\n+    <p>New</p>\n   }\n");
    assert_eq!(
        project.read("src/app.ts"),
        "function f(a): void {\n  log(`x${a}`);\n}\nlet b; let c;\n  view() {\n    <p>New</p>\n  }\n"
    );
}

#[test]
fn search_and_replace_as_xml() {
    let project = Project::new(&[("a.js", "KEY_OLD\nLoad(x)\ndraft\ndraft\ndraft\n")]);
    for parameters in [
        "<search>KEY_OLD</search>\n  <replace>KEY_NEW</replace>",
        "<search>load\\((.*?)\\)</search>\n  <replace>fetch($1)</replace>\n  <use_regex>true</use_regex>\n  <ignore_case>true</ignore_case>",
        "<search>draft</search>\n  <replace>final</replace>\n  <start_line>4</start_line>\n  <end_line>4</end_line>",
    ] {
        assert_ends(
            &xml(
                &project,
                &format!(
                    "<search_and_replace>\n  <path>a.js</path>\n  {parameters}\n</search_and_replace>\n"
                ),
            ),
            "applied",
        );
    }
    assert_eq!(project.read("a.js"), "KEY_NEW\nfetch(x)\ndraft\nfinal\ndraft\n");
}

#[test]
fn write_to_file_as_xml_takes_raw_text() {
    let project = Project::new(&[]);
    for (name, content, line_count) in [
        ("config/a.json", "{\n  \"on\": true\n}\n", 3),
        (
            "src/a.html",
            "<!DOCTYPE html>\n<title>A &amp; B</title>\n<path>x</path>\n<content>\n</content>\n",
            5,
        ),
        ("src/utils/a.js", "\n/** Sum */\nexport const sum = (...all) => all.reduce((a, b) => a + b);\n", 2),
    ] {
        let call = format!(
            "<write_to_file>\n<path>{name}</path>\n<content>\n{content}</content>\n<line_count>{line_count}</line_count>\n</write_to_file>"
        );
        assert_ends(&xml(&project, &call), "applied");
        assert_eq!(project.read(name), content);
    }
}

#[test]
fn xml_values_may_hold_tags_and_blanks() {
    let project = Project::new(&[("a.html", "<search>x</search> y\n")]);
    xml(
        &project,
        "<search_and_replace><path>a.html</path><search><search>x</search> </search><replace> </replace>&lt;\n</replace></search_and_replace>",
    );
    assert_eq!(project.read("a.html"), " </replace>&lt;\ny\n");
}

#[test]
fn a_call_may_come_as_people_save_it() {
    let call = search("a", "x", "é").to_string();
    let utf16: Vec<u8> = format!("\u{feff}{call}\r\n").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in
        [format!("\u{feff}{call}\r\n").into_bytes(), utf16, format!("```json\n{call}\n```\n").into_bytes()]
    {
        let project = Project::new(&[("a", "x\n")]);
        project.run(&["call", "--yes"], saved).succeeds();
        assert_eq!(project.read("a"), "é\n");
    }
}

#[test]
fn a_call_that_cannot_be_read_changes_nothing() {
    let project = Project::new(&[("a", "x\n")]);
    let one = "<search_and_replace><path>a</path><search>x</search><replace>y</replace></search_and_replace>";
    for (call, says) in [
        ("", "cannot be read"),
        ("[1]", "cannot be read"),
        ("{\"tool\": \"edit\"}", "no tool `edit`"),
        ("{\"tool\": \"replace\", \"args\": {}}", "`args`"),
        (&one[..one.len() - 5], "does not end with"),
        (&one.repeat(2), "more than one call"),
        (&one.replace("<replace>y</replace>", "<replace>y</replace><replace>z</replace>"), "comes twice"),
        (&one.replace("</replace>", "</replace><use_regx>true</use_regx>"), "`use_regex`?"),
        (&one.replace("</search>", ""), "never closed"),
    ] {
        let outcome = xml(&project, call);
        assert_ends(&outcome, "invalid_parameter");
        assert_says(outcome, says);
    }
    assert_ends(&project.run(&["call", "--json"], b"{\"tool\": \"\xff\"}").outcome(), "invalid_parameter");
    assert_eq!(project.run(&["call", "--yes", "--dry-run"], "").code, Some(2));
    assert_eq!(project.read("a"), "x\n");
}

#[test]
fn nothing_changes_without_a_reviewer_or_in_a_dry_run() {
    let project = Project::new(&[("a", "x\n")]);
    let before = project.tree();
    let refused = project.call(&[], &write_to_file("new/b", "y\n"));
    assert_ends(&refused, "no_reviewer");
    assert_says(refused, "--yes");
    assert_ends(
        &project.call(&["--yes"], &with(search("a", "x", "y"), json!({ "dry_run": "true" }))),
        "proposed",
    );
    let shown = project.run(&["call", "--dry-run"], search("a", "x", "y").to_string()).succeeds();
    assert_eq!(shown, "--- a/a\n+++ b/a\n@@ -1,1 +1,1 @@\n-x\n+y\nWould replace 1 occurrence in a\n");
    assert_eq!(project.tree(), before);
}

#[test]
fn control_characters_are_spelled_out() {
    let project = Project::new(&[("a", "x\n")]);
    let shown =
        project.run(&["call", "--dry-run"], search("a", "x", "\x1b[2J\r\u{202e}").to_string()).succeeds();
    assert_says(shown, "  +^[[2J^M<U+202E>\n");
    project.write("b", "near \x1b[2J\n");
    let missed = project.run(&["call", "--yes"], search("b", "near it", "y").to_string());
    assert_says(missed.err, "1 | near ^[[2J");
}

#[test]
fn a_pipe_gets_the_diff_and_no_warning() {
    let project = Project::new(&[("paged", "\x0c\nx\n"), ("loud", "\x07\nx\n")]);
    let run = |name| project.run(&["sub", "--dry-run", "x", "y", name], "");
    assert!(run("paged").out.starts_with("--- a/paged\n+++ b/paged\n@@ -1,2 +1,2 @@\n \x0c\n-x\n+y\n"));
    let loud = run("loud");
    assert!(loud.err.contains("spelled out") && !loud.out.contains("spelled out"), "{loud:?}");
}

#[test]
fn a_dry_run_creates_nothing_below_a_file() {
    let project = Project::new(&[("a", "x\n")]);
    for path in ["a/b", "a/b/c"] {
        let outcome = project.call(&["--dry-run"], &write_to_file(path, "y\n"));
        assert_ends(&outcome, "io");
        assert_says(outcome, "a is a file");
    }
}

#[test]
fn rereading_is_advised_only_where_it_can_help() {
    let project = Project::new(&[("a", "x\n")]);
    let calls =
        [search("a", "q", "y"), search("b", "x", "y"), search("../a", "x", "y"), search("a", "", "y")];
    for (call, count) in calls.iter().zip(1..) {
        let said = project.call(&["--yes"], call)["llmContent"].to_string();
        assert!(said.contains("in a row") == (count >= 3) && !said.contains("Re-read"), "{said}");
    }
}

#[test]
fn failed_calls_in_a_row_are_counted() {
    let project = Project::new(&[("a", "x\n")]);
    for count in 1..=3 {
        let outcome = project.call(&["--yes"], &search("a", "q", "y"));
        assert_eq!(outcome["consecutiveMistakes"], count);
        assert_eq!(outcome["error"]["message"].as_str().unwrap().contains("Re-read"), count == 3);
    }
    assert_eq!(project.call(&["--yes"], &search("a", "x", "y"))["consecutiveMistakes"], 0);
    assert_eq!(project.call(&["--yes"], &search("a", "q", "y"))["consecutiveMistakes"], 1);
}

#[test]
fn sub_works_as_its_flags_say() {
    let files = [
        ("a.rs", "a.b aXb\nId id idle\n"),
        (".ci/b.sh", "id\n"),
        ("src/c.rs", "id\nid\n"),
        ("src/gen/d.rs", "id\n"),
    ];
    let check = |args: &[&str], changed: &[(&str, &str)]| {
        let project = Project::new(&files);
        let printed = project.run(&[&["sub", "--yes"], args].concat(), "").succeeds();
        assert!(printed.starts_with("Replaced ") && printed.lines().count() == 1, "{printed}");
        for (name, text) in files {
            assert_eq!(
                project.read(name),
                changed.iter().find(|(other, _)| *other == name).map_or(text, |(_, text)| text),
                "{args:?}"
            );
        }
    };
    check(&["a.b", "$&", "."], &[("a.rs", "$& aXb\nId id idle\n")]);
    check(
        &["--regex", "^(\\w)d$", "$1", "src/c.rs", ".ci", "src/c.rs"],
        &[("src/c.rs", "i\ni\n"), (".ci/b.sh", "i\n")],
    );
    check(&["-iw", "ID", "k", "a.rs"], &[("a.rs", "a.b aXb\nk k idle\n")]);
    check(&["-pw", "id", "key", "-g", "a.*", "."], &[("a.rs", "a.b aXb\nKey key idle\n")]);
    check(&["id", "k", "src", "-g", "*.rs", "-g", "!gen"], &[("src/c.rs", "k\nk\n")]);
    check(&["id", "k", "src", "-g", "src/gen/**"], &[("src/gen/d.rs", "k\n")]);
    check(&["id", "k", "src", "-g", "gen/*.rs"], &[("src/gen/d.rs", "k\n")]);
    check(&["id", "k", "src/c.rs", "--lines", "2:"], &[("src/c.rs", "id\nk\n")]);

    let project = Project::new(&files);
    assert_says(project.run(&["sub", "-y", "--diff", "aXb", "c", "."], "").succeeds(), "+a.b c\n");
    let missed = project.run(&["sub", "-y", "IDLE", "c", "a.rs"], "");
    assert_eq!(missed.code, Some(1));
    assert_says(missed.err, "set -i");
}

#[test]
fn completions_and_man_pages_come_from_the_definition() {
    let project = Project::new(&[]);
    assert_says(project.run(&["completions", "bash"], "").succeeds(), "--preserve-case");
    assert_says(project.run(&["man"], "").succeeds(), ".TH redline");
    project.run(&["man", "pages"], "").succeeds();
    assert_says(project.read("pages/redline-sub.1"), "preserve");
    assert_says(project.run(&["call", "--help"], "").succeeds(), "*old_string");
}

#[test]
fn a_miss_is_explained_among_many_lines_like_it() {
    let project = Project::new(&[(
        "a",
        &("if (value) { return result; }\n".repeat(30_000) + "if (result) {\n\treturn value;\n}\n"),
    )]);
    let outcome = project.call(&["--yes"], &project.replace("a", "if (result) {\n    return value;\n}", ""));
    assert_says(outcome["llmContent"].clone(), "has tabs");
    assert_says(outcome["llmContent"].clone(), "30001 | if (result) {");
}

#[test]
fn a_folder_search_ranks_ignore_files_as_ripgrep_does() {
    let searched = ["a.txt", "keep.log", "lib/back.gen", "lib/deep/b.log", "lib/top.txt", "my.own"];
    let left_out =
        ["a.log", "a.gen", "top.txt", "out/in.txt", "lib/deep/c.txt", "x.own", "x.user", "lib/x.key"];
    let project = Project::new(&[
        (".git/HEAD", ""),
        (".git/info/exclude", "*.own\n"),
        (".gitignore", "\u{feff}*.log\r\n!keep.log\n/top.txt\nout/\n!out/in.txt\n!my.own\n*.gen\n"),
        (".ignore", "c.txt\n!back.gen\n"),
        ("lib/.redlineignore", "*.key\n"),
        ("lib/deep/.gitignore", "!*.log\n!c.txt\n"),
    ]);
    std::fs::create_dir_all(project.home.join(".config/git")).unwrap();
    std::fs::write(project.home.join(".config/git/ignore"), "*.user\n").unwrap();
    searched.iter().chain(&left_out).for_each(|name| project.write(name, "cat\n"));
    for (folder, prefix) in [(".", ""), ("lib", "lib/")] {
        let diff = project.run(&["sub", "--dry-run", "cat", "dog", folder], "").succeeds();
        let names = Vec::from_iter(diff.lines().filter_map(|line| line.strip_prefix("+++ b/")));
        assert_eq!(names, Vec::from_iter(searched.into_iter().filter(|name| name.starts_with(prefix))));
    }
}
