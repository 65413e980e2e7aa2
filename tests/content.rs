//! What `replace` and `write_to_file` make of a text, with no files: cleanup, placeholders, misses and `raw`.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use redline::control::Control;
use redline::failure::{Code, Failure, Result};
use redline::text::lines;
use redline::tools::{Call, Job, Source};
use serde_json::{Value, json};

/// The file's text after the call.
fn run(tool: &str, name: &str, old: Option<&str>, arguments: Value) -> Result<String> {
    let job = Job::new(Call { tool: tool.into(), arguments: arguments.as_object().unwrap().clone() })?;
    let edited = job.run(Source { name, text: old, has_bom: false }, &Control::default())?;
    Ok(edited.edits.apply(old.unwrap_or_default()))
}

fn with(mut arguments: Value, more: &Value) -> Value {
    arguments.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    arguments
}

fn write(name: &str, old: Option<&str>, content: &str, more: &Value) -> Result<String> {
    let arguments = json!({ "path": name, "content": content, "line_count": lines::count(content) });
    run("write_to_file", name, old, with(arguments, more))
}

fn replace(name: &str, text: &str, old: &str, new: &str, more: &Value) -> Result<String> {
    let path = std::path::absolute(name).unwrap();
    run(
        "replace",
        name,
        Some(text),
        with(json!({ "file_path": path, "old_string": old, "new_string": new }), more),
    )
}

/// The result of changing `old` to `new`, which both tools must agree on.
fn change(name: &str, old: &str, new: &str) -> Result<String, Code> {
    let written = write(name, Some(old), new, &json!({})).map_err(|failure| failure.code);
    assert_eq!(replace(name, old, old, new, &json!({})).map_err(|failure| failure.code), written, "{new}");
    written
}

fn steps(range: std::ops::Range<usize>) -> String {
    range.map(|step| format!("step_{step}(hive)\n")).collect()
}

#[test]
fn an_aside_in_place_of_a_run_is_refused_in_any_words() {
    let asides = [
        ("a.rs", "// mae gweddill y cod fel o'r blaen"),
        ("a.c", "/*\n * the long middle part\n */"),
        ("a.py", "# 中间的步骤照旧"),
        ("a.py", "pass  # as you had it"),
        ("a.py", "\"\"\"you know the drill\"\"\""),
        ("a.lua", "-- yada yada\n-- yada"),
        ("a.lua", "--sama kuin ennen"),
        ("a.rst", "[existing_code_here]"),
        ("a.py", "pass  # body as it is now"),
        ("a.py", "# TODO: paste the middle part back in"),
        ("a.el", ";; a többi marad"),
        ("a.tex", "% hier verder"),
        ("a.vim", "\" whatever was here"),
        ("a.bat", "REM the usual"),
        ("a.ml", "(* idem *)"),
        ("a.jsx", "{/* the grid */}"),
        ("a.html", "<div><!-- cards --></div>"),
        ("a.json", "\"...\": \"...\","),
        ("a.md", "<!-- chapters two to five -->"),
        ("a.md", "_(vidare som förut)_"),
        ("a.txt", "[twelve lines hidden]"),
        ("a.txt", "[ditto]"),
        ("a.txt", "The rest of the file is unchanged."),
        ("a.yml", "…"),
        ("a.go", "// 👇 👇"),
        ("a.js", "// step 1 to step 12"),
    ];
    for (name, aside) in asides {
        let new = format!("{}{aside}\n{}", steps(0..1), steps(13..14));
        assert_eq!(change(name, &steps(0..14), &new), Err(Code::Omission), "{aside}");
    }
}

#[test]
fn a_placeholder_is_found_beside_real_changes() {
    let functions = |range: std::ops::Range<usize>| -> String {
        range.map(|n| format!("fn f{n}() {{\n    a{n}();\n    b{n}();\n}}\n\n")).collect()
    };
    let old = functions(0..9);
    for new in [
        format!("// the first eight\n\n{}", functions(8..9).replace("f8()", "f8(hive: Hive)")),
        format!("{}fn added() {{\n    c();\n}}\n\n// eight more\n", functions(0..1)),
        format!("{}// ... existing code ...\n\n{}", functions(20..40), functions(2..9)),
    ] {
        assert_eq!(change("a.rs", &old, &new), Err(Code::Omission), "{new}");
    }
}

#[test]
fn a_placeholder_is_found_right_against_new_lines() {
    let (first, last) = (steps(0..1), steps(13..14));
    let added: String = (0..20).map(|n| format!("feed{n}(sugar)\n")).collect();
    for middle in [
        "// kaikki muut\n/**\n * Shuts it.\n * Call it once.\n */\n".into(),
        "/// Opens it.\n/// Call it once.\n[kaikki muut]\n".into(),
        "// kaikki muut\nfeed(sugar)\n".into(),
        // More lines come than go.
        format!("// the other steps as before\n{added}"),
    ] {
        let new = format!("{first}{middle}{last}");
        assert_eq!(change("a.js", &steps(0..14), &new), Err(Code::Omission), "{new}");
    }
}

#[test]
fn a_shortened_comment_is_no_placeholder() {
    let note = "# Do not tip it.\n# It is wet.\n# It may run.\n# It may set.\n# It is hot.\n# Let it be.\n";
    let file = |note: &str| format!("{}{note}{}", steps(0..1), steps(1..2));
    let new = file("# It is hot: let it be.\n");
    assert_eq!(change("a.py", &file(note), &new), Ok(new));
}

#[test]
fn honest_changes_with_comments_pass() {
    let (first, run, last) = (steps(0..1), steps(1..13), "close_entrance()\n");
    let old = format!("{first}{run}{last}");
    for (name, new) in [
        ("a.py", format!("{first}{last}")),
        ("a.py", format!("{first}# see the end\n{last}{run}")),
        ("a.py", format!("{first}# Narrow the entrance for winter.\n{last}")),
        ("a.py", format!("{first}# These steps are no longer needed.\n{last}")),
        ("a.py", format!("{first}# retries = 3\n{last}")),
        ("a.c", format!("{first}# include <steps.h>\n{last}")),
        ("a.css", format!("{first}#main\n{last}")),
        ("a.md", format!("{first}## Closing up\n{last}")),
        ("a.md", format!("{first}**Closing up**\n{last}")),
        ("a.ini", format!("{first}[winter]\n{last}")),
        ("a.js", format!("{first}...steps,\n{last}")),
    ] {
        assert_eq!(change(name, &old, &new), Ok(new));
    }
}

#[test]
fn a_banner_that_a_deletion_leaves_is_no_placeholder() {
    let (first, run, last) = (steps(0..1), steps(1..13), "close()\n");
    let ruled = "# ==========\n# Old things\n# ==========\n";
    for (old_banner, banner) in [
        ("", "# ---------- Public API ----------\n"),
        ("", "##########\n# Teardown\n##########\n"),
        (ruled, "# ==========\n# What happens when the day is over\n# ==========\n"),
        ("# --- Setup ---\n", "# --- Setup (none needed) ---\n\n"),
        (ruled, ruled),
        ("", "# ━━━━━━━━━━\n"),
    ] {
        let (old, new) = (format!("{first}{old_banner}{run}{last}"), format!("{first}{banner}{last}"));
        assert_eq!(change("a.py", &old, &new), Ok(new));
    }
    for aside in ["# ----- unchanged -----\n", "# === tutto quello che c'era prima ===\n"] {
        let (old, new) = (format!("{first}{run}{last}"), format!("{first}{aside}{last}"));
        assert_eq!(change("a.py", &old, &new), Err(Code::Omission), "{aside}");
    }
}

#[test]
fn placeholders_do_not_excuse_each_other() {
    for count in [2, 5, 40] {
        let file = |body: &dyn Fn(usize) -> String| -> String {
            (0..count).map(|n| format!("def task_{n}():\n{}\n", body(n))).collect()
        };
        let (old, new) = (file(&|n| steps(6 * n..6 * n + 6)), file(&|_| "# kaikki vaiheet\n".into()));
        assert_eq!(change("a.py", &old, &new), Err(Code::Omission), "{count}");
    }
}

#[test]
fn a_run_is_found_where_a_diff_splits_it() {
    let test = |name: &str, line: &str| format!("it '{name}' do\n  visit '/{name}'\n  {line}\nend\n\n");
    let old = ["hive", "comb", "wax", "smoke"].map(|name| test(name, "expect_success")).concat();
    for new in [
        // The old lines that the kept test shares with the lost ones may match either.
        format!("# kaikki muut\n\n{}", test("smoke", "expect_success").replace("/smoke", "/smoker")),
        format!("{}# kaikki muut\n{}", test("hive", "expect_failure"), test("smoke", "expect_failure")),
    ] {
        assert_eq!(change("a.rb", &old, &new), Err(Code::Omission), "{new}");
    }
}

#[test]
fn replace_sees_the_code_after_its_match() {
    let (run, none) = (steps(0..9), json!({}));
    let result =
        |comment| replace("a.py", &format!("{run}close_entrance()\n"), run.trim_end(), comment, &none);
    assert!(result("# Narrow the entrance for winter.").is_ok());
    assert_eq!(result("# Kaikki vaiheet.").unwrap_err().code, Code::Omission);
}

#[test]
fn a_person_reads_their_own_text_and_no_advice_for_a_model() {
    let (none, name) = (json!({}), "lib/a.js");
    let said = |result: Result<String>| result.unwrap_err().for_person.unwrap();
    assert_eq!(said(replace(name, "cat\n", "zebra", "x", &none)), "No match for \"zebra\" in lib/a.js.");
    let words = [
        (
            replace(name, "a\n\tb c\n", "  b c\u{1b}\n", "x", &none),
            "No match for \"  b c^[\\n\" in lib/a.js.",
        ),
        (replace(name, "k k\n", "k", "q", &none), "\"k\" occurs 2 times, not 1, in lib/a.js"),
        (replace(name, "kkk\n", "kk", "q", &none), "\"kk\" fits two overlapping places"),
        (replace(name, "k\n", "", "q", &none), "The text to replace is empty."),
        (replace(name, "k\n", "k", "k", &none), "Nothing to change"),
        (
            replace(name, "k\n", "k", "q", &json!({ "expected_replacements": "x" })),
            "`expected_replacements` must be",
        ),
        (replace(name, "k\n", "k", "q", &json!({ "encoding": "x" })), "Unknown encoding \"x\"."),
        (replace(name, "k\n", "k", "q", &json!({ "zzz": 1 })), "There is no option \"zzz\"."),
        (write(name, Some("k\n"), "k\n", &none), "Nothing to change"),
        (write(name, Some("k\r\n"), "k\n", &none), "Nothing changes without `raw`"),
        (write(name, None, "k\n", &json!({ "line_count": 9 })), "The text looks cut off"),
        (
            write(name, Some(&steps(0..9)), "// ...\n", &none),
            "Not written: a placeholder would replace 9 lines",
        ),
    ];
    for (result, start) in words {
        let words = said(result);
        assert!(words.starts_with(start), "{words}");
        assert!(
            !["_string", "`content`", "call again", "write_to_file"].iter().any(|part| words.contains(part))
        );
    }
}

#[test]
fn a_quote_from_a_huge_line_shows_the_place_and_stays_small() {
    let text = format!("{0}weigh(hive, 2){0}\n", "x;".repeat(500_000));
    let Failure { message, .. } = replace("a.js", &text, "weigh(hive, 3)", "y", &json!({})).unwrap_err();
    assert!(
        message.contains("1 | …") && message.contains("weigh(hive, 2)") && message.len() < 4000,
        "{message}"
    );
}

fn text(most: usize) -> impl Strategy<Value = String> {
    let pieces = [
        "a", "bee ", "é", "🙂", "\n", "\n", "\r\n", "\r", " ", "// ", "# ", "...", "…", "(", ")", "[", "]",
        "\"", "'", "\\", "1|", "2|", "```", "&amp;", "/*", "*/", "rest ",
    ];
    prop::collection::vec(prop::sample::select(pieces.to_vec()), 0..most).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(11), failure_persistence: None, ..Config::default() })]

    #[test]
    fn raw_writes_what_was_sent(old in text(30), content in text(30)) {
        for content in [content, old.replace("\r\n", "\n"), old.replace('\n', "\r\n")] {
            let written = write("a.py", Some(&old), &content, &json!({ "raw": true }));
            let expected = if content == old { Err(Code::NoChange) } else { Ok(content) };
            prop_assert_eq!(written.map_err(|failure| failure.code), expected);
        }
    }

    #[test]
    fn raw_replace_changes_the_endings_of_its_match_alone(count in 1..5usize, after in 0..3usize) {
        let (lf, rest) = (steps(0..count), "rest\r\n".repeat(after));
        let (crlf, raw) = (lf.replace('\n', "\r\n"), json!({ "raw": true }));
        let (before, mended) = (format!("top\r\n{crlf}{rest}"), format!("top\r\n{lf}{rest}"));
        prop_assert_eq!(replace("a.sh", &before, &crlf, &lf, &raw), Ok(mended.clone()));
        prop_assert_eq!(replace("a.sh", &mended, &lf, &crlf, &raw), Ok(before));
        prop_assert_eq!(replace("a.sh", &mended, &crlf, &lf, &raw).unwrap_err().code, Code::NoChange);
    }

    #[test]
    fn a_new_file_of_unknown_kind_is_written_as_sent(rows in prop::collection::vec("[a-z &;|]{0,6}", 1..5)) {
        let numbered: String = rows.iter().zip(1..).map(|(row, number)| format!("{number}|{row}\n")).collect();
        for content in [format!("```\n{numbered}```\n"), numbered, rows.join("&amp;\n")] {
            prop_assert_eq!(write("a.data", None, &content, &json!({})), Ok(content));
        }
    }

    #[test]
    fn a_miss_quotes_only_real_lines(file in text(60), old in text(12), new in text(12)) {
        if let Err(Failure { code: Code::NoMatch, message, .. }) = replace("a.js", &file, &old, &new, &json!({})) {
            let file = file.replace("\r\n", "\n");
            for row in message.split('\n').skip(1) {
                let (number, line) = row.split_once(" | ").unwrap();
                prop_assert_eq!(file.split('\n').nth(number.parse::<usize>().unwrap() - 1), Some(line));
            }
        }
    }

    #[test]
    fn a_rewrite_is_refused_or_has_the_lines_sent(old in text(60), content in text(30), short in 0..2usize) {
        let (old, content) = (old.replace('\r', ""), format!("top\n{}", content.replace(['\r', '&'], "")));
        match write("a.js", Some(&old), &content, &json!({ "line_count": lines::count(&content) + short })) {
            Ok(written) => prop_assert_eq!(written, content),
            Err(Failure { code, .. }) => prop_assert!(code == Code::Omission || (code == Code::Truncated && short > 0)),
        }
    }

    #[test]
    fn the_quote_covers_a_place_whose_lines_were_skipped(before in 1..50usize, skipped in 1..25usize, after in 1..50usize) {
        let (gap, end) = (20 + before, 20 + before + skipped + after);
        let old = steps(20..gap) + &steps(gap + skipped..end);
        let message = replace("a.py", &steps(0..200), &old, "x", &json!({})).unwrap_err().message;
        for step in 20..end {
            prop_assert!(message.contains(&format!("\n{} | step_{step}(hive)", step + 1)), "{}", message);
        }
    }

    #[test]
    fn a_deletion_that_missed_is_never_called_made(count in 2..9usize, deleted: prop::sample::Index) {
        let deleted = deleted.index(count);
        let (head, tail) = (steps(0..deleted), steps(deleted + 1..count));
        let old = format!("{head}step_{deleted}(hives)\n{tail}");
        let message = replace("a.py", &steps(0..12), &old, &(head + &tail), &json!({})).unwrap_err().message;
        prop_assert!(!message.contains("already"), "{}", message);
    }
}
