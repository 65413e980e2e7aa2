//! What each form of a patch makes of a file, or why it is refused.

use serde_json::Value;

use crate::patches::{begin_patch, files, patch};
use crate::support::*;

/// `after` lists every file.
#[track_caller]
fn gives(before: &[(&str, &str)], call: Value, after: &[(&str, &str)]) -> Value {
    let project = Project::new(before);
    let outcome = project.call(&["--yes"], &call);
    assert_ends(&outcome, "applied");
    assert_eq!(files(&project), Vec::from_iter(after.iter().map(|(name, text)| format!("{name}: {text}"))));
    outcome
}

#[track_caller]
fn refuses(before: &[(&str, &str)], call: Value, code: &str, part: &str) {
    let project = Project::new(before);
    let (tree, outcome) = (project.tree(), project.call(&["--yes"], &call));
    assert_ends(&outcome, code);
    assert_says(outcome["error"]["message"].clone(), part);
    assert_eq!(project.tree(), tree);
}

fn diff_of_f(hunks: &str) -> Value {
    patch(&format!("--- a/f\n+++ b/f\n{hunks}"))
}

fn update_f(hunks: &str) -> Value {
    begin_patch(&format!("*** Update File: f\n{hunks}"))
}

#[test]
fn numbers_and_counts_are_only_hints() {
    for (old, hunks, new) in [
        ("a\nb\nc\n", "@@ -40,9 +40,9 @@\n a\n-b\n+B\n", "a\nB\nc\n"),
        ("a\nb\nc\n", "@@ -1 +1 @@\n-a\n+A\n b\n-c\n+C\n", "A\nb\nC\n"),
        ("a\nb\nc\n", "@@ ... @@\n-b\n+B\n", "a\nB\nc\n"),
        ("a\nb\nc\n", "@@\n-c\n+C\n@@\n-a\n+A", "A\nb\nC\n"),
        ("x\ny\nx\ny\nx\n", "@@ -3 +3 @@\n-x\n+X\n", "x\ny\nX\ny\nx\n"),
        ("x\n1\n2\n3\nx\n", "@@ -4 +4 @@\n-x\n+X\n", "x\n1\n2\n3\nX\n"),
        ("x\nx\n", "@@ -1 +1 @@\n-x\n+1\n@@ -1 +1 @@\n-x\n+2\n", "1\n2\n"),
        // The first hunk shows how far the file has shifted.
        ("new\nnew\na\nx\ny\nx\n", "@@ -1 +1 @@\n-a\n+A\n@@ -4 +4 @@\n-x\n+X\n", "new\nnew\nA\nx\ny\nX\n"),
        ("bar\n1\n2\nfoo\n", "@@ -2 +2 @@\n-foo\n+bar\n", "bar\n1\n2\nbar\n"),
        ("a\nb\n", "@@ -0,0 +1 @@\n+top\n@@ -1,0 +3 @@\n+mid\n@@ -2 +3,0 @@\n-b\n", "top\na\nmid\n"),
        ("a\n\nb\n", "@@ -1,3 +1,3 @@\n a\n\n-b\n+B\n\n\nThat is all.\n", "a\n\nB\n"),
        ("a\nb\nc\n", "@@\n-a\n+A\n b\n@@\n b\n-c\n+C\n", "A\nb\nC\n"),
        ("-- x\nb\n", "@@ -1 +1 @@\n--- x\n+++ y\n@@ -2 +2 @@\n-b\n+B\n", "++ y\nB\n"),
        ("a\n- \n", "@@ -1,2 +1 @@\n a\n-- \n", "a\n"),
        ("ab\nb\n", "@@\n-b\n+B\n", "ab\nB\n"),
    ] {
        gives(&[("f", old)], diff_of_f(hunks), &[("f", new)]);
    }
    let cut = patch("--- /dev/null\n+++ b/f\n@@ -0,0 +1,90 @@\n+a\n");
    assert_says(gives(&[], cut, &[("f", "a\n")])["notes"].clone(), "may be cut off");
    refuses(&[("f", "a\nb\nc\n")], diff_of_f("@@ -1,3 +1,3 @@\n a\n-b\n"), "truncated", "cut off");
    let renamed = patch("diff --git a/f b/long\nrename from f\nrename to lo");
    refuses(&[("f", "a\n")], renamed, "truncated", "cut off");
    let too_long = "--- a/f\n+++ b/f\n@@ -1,2 +1,2 @@\n-a\n+A\n--- a/g\n+++ b/g\n@@ -1 +1 @@\n-b\n+B\n";
    gives(&[("f", "a\n"), ("g", "b\n")], patch(too_long), &[("f", "A\n"), ("g", "B\n")]);
}

#[test]
fn a_file_keeps_its_endings_bom_and_end() {
    const MARK: &str = "\\ No newline at end of file\n";
    for (old, hunks, new) in [
        ("a\r\nb\r\n", "@@\n a\n-b\n+B\n+c\n".into(), "a\r\nB\r\nc\r\n"),
        ("a\r\nb\r\n", "@@\n a\r\n-b\r\n+B\r\n".into(), "a\r\nB\r\n"),
        ("a\nb\r\nc\n", "@@\n-a\n+A\n-b\n+B\n c\n".into(), "A\nB\r\nc\n"),
        ("\u{feff}a\n", "@@\n-\u{feff}a\n+\u{feff}A\n".into(), "\u{feff}A\n"),
        ("\u{feff}a\n", "@@\n-a\n+A\n".into(), "\u{feff}A\n"),
        ("a\nb", "@@\n-b\n+B\n+c\n".into(), "a\nB\nc"),
        ("a\nb", "@@\n-a\n+A\n b\n".into(), "A\nb"),
        ("a", format!("@@ -1 +1 @@\n-a\n{MARK}+a\n"), "a\n"),
        ("a\n", format!("@@ -1 +1 @@\n-a\n+a\n{MARK}"), "a"),
        ("a\nb", format!("@@ -1,2 +1 @@\n a\n-b\n{MARK}"), "a\n"),
        ("b\nb", format!("@@\n-b\n{MARK}+B\n{MARK}"), "b\nB"),
        ("a\rb\n", "@@\n-a\rb\n+A\rb\n".into(), "A\rb\n"),
        ("", "@@ -0,0 +1 @@\n+a\r\n".into(), "a\r\n"),
    ] {
        gives(&[("f", old)], diff_of_f(&hunks), &[("f", new)]);
    }
    gives(&[], patch("--- /dev/null\r\n+++ b/f\r\n@@ -0,0 +1 @@\r\n+a\r\n"), &[("f", "a\n")]);
    gives(&[], patch("--- /dev/null\n+++ b/f\n@@ -0,0 +1 @@\n+a\r\n"), &[("f", "a\r\n")]);
    refuses(
        &[("f", "a\r\n")],
        diff_of_f("@@ -1 +1 @@\n-a\r\n+a\n"),
        "no_change",
        "keeps its own line endings",
    );
    let replaced = begin_patch("*** Delete File: f\n*** Add File: f\n+new\n");
    gives(&[("f", "\u{feff}old\r\n")], replaced, &[("f", "\u{feff}new\r\n")]);
}

#[test]
fn headers_name_their_files_in_many_ways() {
    const STAMP: &str = "2026-03-04 05:06:07.000000000 +0100";
    for (name, header) in [
        ("s/f", "--- s/f\n+++ s/f".into()),
        ("a/f", "diff --git a/f a/f\n--- a/f\n+++ a/f".into()),
        ("s/f", "diff --git i/s/f w/s/f\nindex 1234567..89abcde 100644\n--- i/s/f\n+++ w/s/f".into()),
        ("s/f", "diff --git left/s/f right/s/f\n--- left/s/f\n+++ right/s/f".into()),
        ("my b/f g", "diff --git a/my b/f g b/my b/f g\n--- a/my b/f g\t\n+++ b/my b/f g\t".into()),
        ("é", r#"--- "a/\303\251""#.to_string() + "\n" + r#"+++ "b/\303\251""#),
        ("s/f", format!("diff -ruN old/s/f new/s/f\n--- old/s/f\t{STAMP}\n+++ new/s/f\t{STAMP}")),
        ("s/f", format!("--- s/f.orig   {STAMP}\n+++ s/f   {STAMP}")),
        ("s/f", "--- s/f\n+++ /tmp/f".into()),
        ("s/f", "--- /tmp/old/s/f\n+++ /tmp/new/s/f".into()),
        ("f", "Index: f\n=====\n--- f\t(revision 3)\n+++ f\t(working copy)".into()),
        ("f", "Here it is:\n```diff\n--- a/f\n+++ b/f".into()),
    ] {
        let header: String = header;
        gives(&[(name, "a\n")], patch(&format!("{header}\n@@ -1 +1 @@\n-a\n+A\n```\n")), &[(name, "A\n")]);
    }
    let zero = "1970-01-01 01:00:00.000000000 +0100";
    let trees = format!(
        "--- old/f\t{STAMP}\n+++ new/f\t{zero}\n@@ -1 +0,0 @@\n-a\n--- old/s/g\t{zero}\n+++ new/s/g\t{STAMP}\n@@ -0,0 +1 @@\n+b\nOnly in new: h\n"
    );
    assert_says(
        gives(&[("f", "a\n")], patch(&trees), &[("s/g", "b\n")])["notes"].clone(),
        "only mentions new/h",
    );
    gives(&[("f", "a\n")], patch("--- a/f\n+++ b/g\n@@\n-a\n+A\n"), &[("g", "A\n")]);
}

#[test]
fn a_file_may_come_several_times() {
    let twice = "*** Update File: f\n-a\n+b\n*** Update File: ./f\n-b\n+c\n";
    gives(&[("f", "a\n")], begin_patch(twice), &[("f", "c\n")]);
    let moved = |from: &str, to: &str| format!("*** Update File: {from}\n*** Move to: {to}\n");
    let swap = [moved("f", "t"), moved("g", "f"), moved("t", "g")].concat();
    gives(&[("f", "1\n"), ("g", "2\n")], begin_patch(&swap), &[("f", "2\n"), ("g", "1\n")]);
    let chain =
        gives(&[("f", "1\n")], begin_patch(&(moved("f", "g") + &moved("g", "s/h"))), &[("s/h", "1\n")]);
    assert_eq!(chain["summary"], "Moved f to s/h");
    gives(
        &[("f", "1\n")],
        begin_patch(&(moved("f", "g") + "*** Add File: f\n+2\n")),
        &[("f", "2\n"), ("g", "1\n")],
    );
    let copy = "diff --git a/f b/f\n--- a/f\n+++ b/f\n@@ -1 +1 @@\n-1\n+2\ndiff --git a/f b/g\ncopy from f\ncopy to g\n";
    gives(&[("f", "1\n")], patch(copy), &[("f", "2\n"), ("g", "1\n")]);
    refuses(&[("f", "2\n"), ("g", "1\n")], patch(copy), "no_change", "already applied to f, g");
    refuses(&[("f", "1\n"), ("g", "3\n")], patch(copy), "conflict", "would make g");
    refuses(&[], begin_patch("*** Add File: f\n+1\n*** Delete File: f\n"), "no_change", "leaves every file");
    refuses(&[], begin_patch("*** Add File: f\n+1\n*** Add File: f\n+2\n"), "conflict", "exists already");
    refuses(
        &[],
        begin_patch("*** Add File: f\n+1\n*** Add File: f/g\n+2\n"),
        "conflict",
        "a file and a folder",
    );
}

#[test]
fn hunks_go_where_codex_puts_them() {
    const CLASSES: &str = "class A:\n  def f():\n    x\nclass B:\n  def g():\n    x\n  def f():\n    x\n";
    let nth = |line: usize| {
        let lines = CLASSES.lines().enumerate();
        lines.map(|(at, text)| format!("{}\n", if at == line { "    y" } else { text })).collect::<String>()
    };
    for (headings, line) in [
        ("", 2),
        ("@@\n", 2),
        ("@@ class B:\n", 5),
        ("@@ def g():\n", 5),
        ("@@ class B:\n@@   def f():\n", 7),
    ] {
        gives(&[("f", CLASSES)], update_f(&format!("{headings}-    x\n+    y\n")), &[("f", &nth(line))]);
    }
    let repeated = update_f("@@   def f():\n   def f():\n-    x\n+    y\n");
    refuses(&[("f", CLASSES)], repeated, "count_mismatch", "fits at both line 2 and line 7");
    for (old, hunks, new) in [
        ("x\ny\nx\n", "@@\n-x\n+X\n*** End of File\n\n", "x\ny\nX\n"),
        ("x\ny\nx\n", "@@\n y\n@@\n-x\n+X\n", "x\ny\nX\n"),
        ("a\nb\n", "@@ a\n+end\n@@\n-b\n+B\n", "a\nB\nend\n"),
        ("a\nb\n", "@@\n-a\n+A\n\n@@\n-b\n+B\n\n", "A\nB\n"),
        ("  h\nx\nh\nx\n", "@@ h\n-x\n+X\n", "  h\nx\nh\nX\n"),
        ("a\nb\n", "@@\n a\n+b\n", "a\nb\nb\n"),
        ("*** End Patch\na\n", "@@\n *** End Patch\n-a\n+A\n", "*** End Patch\nA\n"),
        ("a", "@@\n+b\n", "a\nb"),
        ("", "@@\n+b\n", "b\n"),
    ] {
        gives(&[("f", old)], update_f(hunks), &[("f", new)]);
    }
    assert_says(
        gives(&[("f", "x\nx\n")], update_f("-x\n+X\n"), &[("f", "X\nx\n")])["notes"].clone(),
        "several places",
    );
    let wrapped = "apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: f\n+a\n+\n\n*** Add File: g\n*** End Patch\nEOF\n";
    gives(&[], patch(wrapped), &[("f", "a\n\n"), ("g", "")]);

    let project = Project::new(&[("s/f", "a\n")]);
    let absolute = begin_patch(&format!("*** Update File: {}\n-a\n+b\n", project.path("s/f").display()));
    assert_ends(&project.call(&["--yes"], &absolute), "applied");
    assert_ends(
        &project.call(&["--yes"], &with(update_f("-b\n+c\n"), serde_json::json!({ "directory": "s" }))),
        "applied",
    );
    assert_eq!(files(&project), ["s/f: c\n"]);
}

#[test]
fn a_miss_names_the_file_the_hunk_and_the_cause() {
    let before = [("f", "start\n\tindented line\nx\ny\nx\n"), ("g", "g\n")];
    let after_g = |hunks: &str| patch(&format!("--- a/g\n+++ b/g\n@@\n-g\n+G\n--- a/f\n+++ b/f\n{hunks}"));
    for (call, code, part) in [
        (
            after_g("@@\n-start\n+s\n@@\n-    indented line\n+i\n"),
            "no_match",
            "Hunk 2 does not match f. The indentation",
        ),
        (after_g("@@\n-x\n+X\n"), "count_mismatch", "Hunk 1 of f fits at both line 3 and line 5"),
        (after_g("@@ -4 +4 @@\n-x\n+X\n"), "count_mismatch", "fits at both"),
        (after_g("@@\n+X\n"), "no_match", "no context"),
        (after_g("@@ -70,0 +71 @@\n+X\n"), "no_match", "no context"),
        (
            after_g("@@\n-y\n+Y\n@@\n-y\n+Z\n"),
            "invalid_parameter",
            "Hunks 1 and 2 of f change the same lines",
        ),
        (after_g("@@\n-start\nno space\n+s\n"), "invalid_parameter", "Line 11 of the patch fits no hunk"),
        (after_g("@@ -1 +1 @@\n-start\n+s\nno space\n-y\n+Y\n"), "invalid_parameter", "fits no hunk"),
        (after_g("@@\n-start\n+s\n@@\n-w\n+y\n x\n"), "no_match", "already has part of the patch (hunk 2)"),
        (after_g(""), "invalid_parameter", "names f, but no line"),
        (update_f("@@ nowhere\n-y\n+Y\n"), "no_match", "after @@ \"nowhere\""),
        (update_f("@@\n-y\n+Y\n@@\n-start\n+s\n"), "no_match", "Hunk 2 of f matches at line 1"),
        (update_f("@@\n-y\n+Y\n*** End of File\n"), "no_match", "marked as the end"),
        (update_f("@@\n-y \n+Y\n"), "no_match", "Hunk 1 does not match f"),
        (update_f(""), "invalid_parameter", "no hunk follows"),
        (update_f("-y\nY\n"), "invalid_parameter", "Line 4 of the patch fits no hunk"),
        (update_f("*** Move to: g\n"), "conflict", "would make g"),
        (begin_patch("*** Add File: g\n+other\n"), "conflict", "would make g"),
        (begin_patch("*** Add File: h\n+a\n\n+b\n"), "invalid_parameter", "must start with +"),
        (begin_patch("*** Delete File: h\n"), "file_not_found", "deletes h"),
        (begin_patch("*** Update File: h\n-a\n+b\n"), "file_not_found", "changes h"),
        (begin_patch("*** Delete File: \n"), "invalid_parameter", "not a usable path"),
        (patch("*** Begin Patch\n*** Delete File: g\n"), "truncated", "cut off"),
        (
            patch("cd s && apply_patch <<EOF\n*** Begin Patch\n*** Delete File: g\n*** End Patch\nEOF"),
            "invalid_parameter",
            "folder",
        ),
        (patch("--- a/f\n+++ /dev/null\n@@ -1 +0,0 @@\n-start\n"), "no_match", "differs from it at line 2"),
        (patch("diff --git a/g b/g\ndeleted file mode 100644\n"), "no_match", "deletes g"),
        (patch("@@\n-g\n+G\n"), "invalid_parameter", "hunk of no file"),
        (patch("hello"), "invalid_parameter", "names no file"),
        (patch("\n"), "invalid_parameter", "empty"),
    ] {
        refuses(&before, call, code, part);
    }
}

#[test]
fn what_is_not_text_is_refused_by_name() {
    let renamed = patch("diff --git a/p b/q\nsimilarity index 100%\nrename from p\nrename to q\n");
    refuses(&[("p", "PNG\0")], renamed, "not_a_text_file", "cannot delete or move. Use the shell");
    for (entry, code, part) in [
        (
            "diff --git a/p.png b/p.png\nindex 1234567..89abcde 100644\nBinary files a/p.png and b/p.png differ\n",
            "not_a_text_file",
            "binary file (a/p.png",
        ),
        (
            "diff --git a/p.png b/p.png\nnew file mode 100644\nGIT binary patch\nliteral 1\nIcmZPo000310RR91\n",
            "not_a_text_file",
            "binary file (a/p.png",
        ),
        (
            "diff --git a/l b/l\nnew file mode 120000\n--- /dev/null\n+++ b/l\n@@ -0,0 +1 @@\n+f\n",
            "not_a_text_file",
            "symbolic link l",
        ),
        (
            "diff --git a/m b/m\nindex 1234567..89abcde 160000\n--- a/m\n+++ b/m\n@@ -1 +1 @@\n-Subproject commit 1\n+Subproject commit 2\n",
            "not_a_text_file",
            "submodule m",
        ),
        ("Submodule m 1234567..89abcde:\n  > a commit\n", "not_a_text_file", "submodule (m"),
        (
            "diff --cc c\nindex 1,2..3\n--- a/c\n+++ b/c\n@@@ -1 -1 +1 @@@\n",
            "invalid_parameter",
            "combined diff of a merge for c",
        ),
        ("\x1b[1m--- a/c\x1b[m\n\x1b[32m+a\x1b[31mb\x1b[m\n", "invalid_parameter", "colour codes"),
    ] {
        refuses(
            &[("f", "a\n")],
            patch(&format!("--- a/f\n+++ b/f\n@@ -1 +1 @@\n-a\n+A\n{entry}")),
            code,
            part,
        );
    }
}

#[test]
fn a_plain_diff_is_never_applied_twice() {
    for (old, hunks) in [
        ("a\nb\n", "@@ -1,2 +1,3 @@\n a\n b\n+c\n"),
        ("a\nb\n", "@@ -1,2 +1,3 @@\n+c\n a\n b\n"),
        ("a\nb\n", "@@ -1,0 +2 @@\n+c\n"),
        ("a\nb\nc\n", "@@ -1,3 +1,2 @@\n a\n b\n-c\n"),
        ("x\nx\nx\nx\nd\n", "@@ -3,3 +3,2 @@\n x\n-x\n d\n"),
        ("f\nx\ng\n1\nf\nx\ng\n", "@@ -1,3 +1,3 @@\n f\n-x\n+y\n g\n"),
        ("a", "@@ -1 +1 @@\n-a\n\\ No newline at end of file\n+a\n"),
    ] {
        let project = Project::new(&[("f", old)]);
        assert_ends(&project.call(&["--yes"], &diff_of_f(hunks)), "applied");
        refuses(&[("f", &project.read("f"))], diff_of_f(hunks), "no_change", "already applied to f");
    }
}

#[test]
fn of_two_files_the_old_one_is_patched_unless_it_is_a_backup() {
    let diff = |old: &str, new: &str| patch(&format!("--- {old}\n+++ {new}\n@@ -1 +1 @@\n-1\n+2\n"));
    for new in ["new.json", "config.new"] {
        let after = [("config.json", "2\n"), (new, "2\n")];
        gives(&[("config.json", "1\n"), (new, "2\n")], diff("config.json", new), &after);
    }
    for old in ["f.c.orig", "f.c~", "f.bak", "before/f.c"] {
        refuses(&[(old, "1\n"), ("f.c", "2\n")], diff(old, "f.c"), "no_change", "applied to f.c,");
    }
}

#[test]
fn a_twin_that_has_the_new_lines_is_not_taken_for_the_hunks_own_place() {
    let text = |one: u8, two: u8| {
        let function = |name, value| format!("def {name}():\n  a\n  t = {value}\n  b\n");
        format!("#\n#\n#\n{}{}", function("one", one), function("two", two))
    };
    let diff = |header: &str| diff_of_f(&format!("{header}\n   a\n-  t = 1\n+  t = 2\n   b\n"));
    let before = text(2, 1);
    gives(&[("f", &before)], diff("@@ -6,3 +6,3 @@ def two():"), &[("f", &text(2, 2))]);
    refuses(&[("f", &before)], diff("@@ -2,3 +2,3 @@ def one():"), "no_change", "already applied");
    refuses(&[("f", &before)], diff("@@ -6,3 +6,3 @@"), "count_mismatch", "may be applied already at line 5");
}

#[test]
fn a_hunk_that_extends_a_run_is_never_called_applied_on_a_guess() {
    for end in ["", "x\n"] {
        let hunk = || diff_of_f(&format!("@@ -3,3 +3,4 @@\n 0\n 0\n 0\n+0\n{}", end.replace('x', " x")));
        let text = |top: &str, zeros| format!("{top}{}{end}", "0\n".repeat(zeros));
        gives(&[("f", &text("h\n", 4))], hunk(), &[("f", &text("h\n", 5))]);
        for unsure in [text("h\n", 5), text("new\nh\n", 4)] {
            refuses(&[("f", &unsure)], hunk(), "count_mismatch", "may be applied already");
        }
    }
}

#[test]
fn a_diff_that_knows_a_files_mixed_endings_gives_its_new_lines_their_own() {
    let hunk = diff_of_f("@@ -3,3 +3,4 @@\n c\n d\r\n+X\r\n e\r\n");
    gives(&[("f", "a\nb\nc\nd\r\ne\r\n")], hunk, &[("f", "a\nb\nc\nd\r\nX\r\ne\r\n")]);
    let outcome = gives(&[("f", "a\n")], diff_of_f("@@ -1 +1,2 @@\n a\n+X\r\n"), &[("f", "a\nX\n")]);
    assert_says(outcome["notes"].clone(), "keeps its own line endings");
}

#[test]
fn a_diff_of_two_trees_that_are_both_there_changes_the_first() {
    let text = "--- old/add\t1970-01-01 00:00:00\n+++ new/add\t2020-01-01 00:00:00\n@@ -0,0 +1 @@\n+x\n";
    let after = [("new/add", "x\n"), ("old/add", "x\n"), ("old/f", "")];
    gives(&[("old/f", ""), ("new/add", "x\n")], patch(text), &after);
}

#[test]
fn the_renames_of_one_commit_happen_at_once() {
    let renames = |pairs: &[(&str, &str)]| {
        let rename =
            |(from, to): &(_, _)| format!("diff --git a/{from} b/{to}\nrename from {from}\nrename to {to}\n");
        patch(&pairs.iter().map(rename).collect::<String>())
    };
    let files = [("a", "A\n"), ("b", "B\n")];
    gives(&files, renames(&[("b", "a"), ("a", "b")]), &[("a", "B\n"), ("b", "A\n")]);
    gives(&files, renames(&[("a", "b"), ("b", "c")]), &[("b", "A\n"), ("c", "B\n")]);
    gives(&files[..1], renames(&[("a", "b"), ("b", "c")]), &[("c", "A\n")]);
    refuses(&[("b", "A\n"), ("c", "B\n")], renames(&[("a", "b"), ("b", "c")]), "file_not_found", "a, which");
}

#[test]
fn a_file_cannot_become_a_folder() {
    let call = begin_patch("*** Delete File: f\n*** Add File: f/x\n+b\n");
    refuses(&[("f", "a\n")], call, "conflict", "Make two patches");
}
