//! Patterns and templates against tables of JavaScript's answers, and against regress.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use redline::control::Control;
use redline::failure::{Code, Result};
use redline::limits;
use redline::text::Edits;
use redline::tools::pattern::{Flags, Pattern, Replaced, Replacement, escapes};

/// `letters` are `i` and `m` as in JavaScript, `w` for whole words, `l` for literal text and `f` for a file.
fn compile(source: &str, letters: &str) -> Result<Pattern> {
    let has = |letter| letters.contains(letter);
    Pattern::new(
        source,
        Flags {
            regex: !has('l'),
            ignore_case: has('i'),
            multiline: has('m'),
            whole_word: has('w'),
            whole_file: has('f'),
        },
    )
}

fn replace(source: &str, letters: &str, text: &str, template: &str) -> Result<Replaced> {
    let pattern = compile(source, letters)?;
    let replacement = if letters.contains('l') {
        Replacement::literal(template)
    } else {
        Replacement::template(template, &pattern)
    };
    let replaced = pattern.replace_all(text, &replacement, &Control::default())?;
    assert_eq!(pattern.count(text, &Control::default()), Ok(replaced.matches), "/{source}/{letters}");
    Ok(replaced)
}

/// Each row is a pattern, its flags, a text, a template and the result.
#[track_caller]
fn check(rows: &[(&str, &str, &str, &str, &str)]) {
    for &(source, letters, text, template, expected) in rows {
        let result = replace(source, letters, text, template).map(|replaced| replaced.edits.apply(text));
        if text.len() < 200 {
            assert_eq!(result.as_deref(), Ok(expected), "/{source}/{letters} on {text:?} with {template:?}");
        }
        assert!(result.as_deref() == Ok(expected), "/{source}/{letters} on a long text: {:?}", result.err());
    }
}

#[test]
fn lenient_syntax() {
    check(&[
        ("a{,2}|{|]", "", "a{,2} { ]", "_", "_ _ _"),
        ("[^]", "", "a\n", "_", "__"),
        ("a[]|b", "", "ab", "_", "a_"),
        (r"[\w-.]+", "", "a-b.c,d", "_", "_,_"),
        ("[[]|[a&&b]", "", "[a&c", "_", "___c"),
        (r"\<\-\/\A\z\pL", "", "<-/AzpL", "_", "_"),
        (r"\cJ\c1[\c1][\c]+", "", "\n\\c1\x11c\\", "_", "_"),
        (r"\101\0\8\400[\1\b]+", "", "A\x008 0\x01\x08", "_", "_"),
        (r"(a)\1\2", "", "aa\x02", "_", "_"),
        (r"\x41\xZ\u0042\u12", "", "AxZBu12", "_", "_"),
        (r"\k<n>", "", "k<n>", "_", "_"),
        ("(?=a)*b|(?=c){2}.", "", "bcd", "_", "__d"),
        ("(?i:a)b(?s:.)", "", "Ab\n AB\n", "_", "_ AB\n"),
        ("(?-i:a)b", "i", "aB AB", "_", "_ AB"),
    ]);
}

#[test]
fn characters() {
    check(&[
        (r"\w+|\d", "", "café٣", "_", "_é٣"),
        (r"\bfoo\b", "", "中foo文", "_", "中_文"),
        (r"\s", "", "\u{feff}\u{85}\u{a0}", "_", "_\u{85}_"),
        (".+", "", "a\rb\u{2028}c\u{85}\n", "_", "_\r_\u{2028}_\n"),
        ("^|$", "m", "a\rb\u{2029}c\n", "_", "_a_\r_b_\u{2029}_c_\n_"),
        ("^|$", "", "a\nb\n", "_", "_a\nb\n_"),
        (r"k|[r-t]|\w", "i", "K\u{212a}Sſ", "_", "_\u{212a}_ſ"),
        ("σ|ß|ǆ", "i", "Σςẞßǅ", "_", "__ẞ__"),
        ("[^k]", "i", "K\u{212a}", "_", "K_"),
        (r"(é)\1", "i", "éÉ", "_", "_"),
        (".", "", "😀", "_", "_"),
        (r"\B", "", "😀é", "_", "_😀_é_"),
        (r"\ud83d\ude00+|[\u{1f601}-😃]", "", "😀😀😂", "_", "__"),
        (r"\ud83d", "", "😀", "_", "😀"),
        (r"[^\0-\ud7ff\ue000-\uffff]", "", "\u{d7ff}\u{e000}😀", "_", "\u{d7ff}\u{e000}_"),
        (r"\p{Lu}\P{L}[\p{Script=Han}\p{Zl}]+", "", "É1中\u{2028}", "_", "_"),
    ]);
}

#[test]
fn matching_rules() {
    check(&[
        ("a*", "", "baac", "_", "_b__c_"),
        ("", "", "", "_", "_"),
        ("(?:(a)|(b))+", "", "ab", "[$1|$2]", "[|b]"),
        ("(?:|a)+", "", "aa", "[$&]", "[aa][]"),
        (r"(?:\b|a)?", "", "a", "[$&]", "[a][]"),
        (r"(.??\1){1,3}", "", "abc", "[$1]", "[b][c][]"),
        ("(a*)*b", "", "aab", "[$1]", "[aa]"),
        (r"\1(a)|(b)?\2c", "", "ac", "_", "__"),
        (r"\k<x>(?<x>a)\k<x>", "", "aa", "_", "_"),
        (r"(?<=(\d+)(\d+))$", "", "1053", " $1 $2", "1053 1 053"),
        (r"(?<=\1(a))b", "", "ab aab", "_", "ab aa_"),
        (r"(?=(a+))a*b\1", "", "baaabac", "[$&]", "baa[aba]c"),
        (r"(?!(a)b)a", "", "ac", "[$1]", "[]c"),
    ]);
}

#[test]
fn templates() {
    check(&[
        ("(b)", "", "abc", "$$|$&|$`|$'|$1|$01|$10|$0|$00|$2|$<x>|$", "a$|b|a|c|b|b|b0|$0|$00|$2|$<x>|$c"),
        ("(?<x>b)", "", "b", "$<x>|$<y>|$1é|$é|$<x", "b||bé|$é|$<x"),
        ("(a)()()()()()()()()(b)", "", "ab", "$10$11", "ba1"),
        ("a.b", "l", "a.b axb", "$&", "$& axb"),
        ("É.", "li", "é. éx", "_", "_ éx"),
    ]);
}

#[test]
fn no_line_follows_a_files_final_break() {
    let hard = "x".repeat(40);
    check(&[
        ("^", "mf", "a\n\nb\n", "#", "#a\n#\n#b\n"),
        ("$", "mf", "a\n\n", ";", "a;\n;\n"),
        ("$", "mf", "a\nb", ";", "a;\nb;"),
        ("^.*$", "mf", "a\rb\r", "[$&]", "[a]\r[b]\r"),
        ("^|$", "mf", "", "#", ""),
        (r"\s+$", "mf", "a \nb \n", "", "a\nb\n"),
        (r"\n(?!^)", "mf", "a\nb\n", "", "a\nb"),
        ("(?m:^)", "f", "a\n", "#", "#a\n"),
        ("$", "f", "a\n", "b", "a\nb"),
        ("(?-m:$)", "mf", "a\n", "b", "a\nb"),
        // These defeat the backtracker, so the automaton searches them.
        (r"(?:x+x+)+[yz]|\s*$", "mf", &format!("{hard} \nb \n"), ";", &format!("{hard};;\nb;;\n")),
        (r"(?:x+x+)+[yz]|b\n^|\n", "mf", &format!("{hard}b\nb\n"), ";", &format!("{hard};b;")),
    ]);
}

#[test]
fn a_typed_replacement_has_escapes() {
    let pattern = compile("(?<word>a)", "").unwrap();
    for (typed, template) in [
        (r"$1 $01 $10 $<word> $$0 $words $< \\r", r"$1 $01 $10 $<word> $$0 $words $< \r"),
        (r"a\nb\tc\\n\\", "a\nb\tc\\n\\"),
        (r"\\1 $${1} ${other} ${$1} \d é\é\", r"\1 $${1} ${other} ${$1} \d é\é\"),
    ] {
        assert_eq!(escapes::typed_template(typed, &pattern).as_deref(), Ok(template));
    }
    for (typed, advice) in [
        (r"x\1", r"Write $1 in the replacement, not \1. For that text itself, write \\1."),
        ("${2}x", "Write $2 in the replacement, not ${2}. For that text itself, write $${2}."),
        (r"\\\0", "Write $& "),
        ("${word}", "Write $<word> "),
        (r"\g<1>", "Write $1 "),
        ("[$0]", "Write $& in the replacement, not $0. For that text itself, write $$0."),
        ("$word!", "Write $<word> in the replacement, not $word."),
        (
            "$<wrod>",
            "There is no group $<wrod>. For that text itself, write $$<wrod>. The pattern has $<word>.",
        ),
        ("$2", "There is no group $2."),
        (r"a\r\nb", r"Write \n for a line break, not \r."),
        (r"\U$1", r"A replacement has no escape \U, and cannot change letter case."),
        (r"\l$1", r"A replacement has no escape \l"),
    ] {
        let failure = escapes::typed_template(typed, &pattern).unwrap_err();
        assert!(failure.code == Code::InvalidParameter && failure.message.starts_with(advice), "{failure}");
    }
}

#[test]
fn whole_words() {
    check(&[
        ("caf", "lw", "café caf caf_ cafe\u{301}", "_", "café _ caf_ cafe\u{301}"),
        ("foo|foobar", "w", "foobar foo foob", "_", "_ _ foob"),
        ("a a", "lw", "ba a a", "_", "ba _"),
        (".x(", "lw", "a.x(b", "_", "a_b"),
        ("[a-z ]+", "w", "1ab cd", "_", "1ab_"),
    ]);
}

#[test]
fn refusals_say_what_to_do() {
    let (nested, properties) = ("(".repeat(limits::PATTERN_BYTES), r"\p{L}".repeat(10_000));
    let long = "a".repeat(limits::PATTERN_BYTES + 1);
    for (source, code, hint) in [
        ("é(1", Code::InvalidRegex, "character 2 (`(1`)"),
        ("a)", Code::InvalidRegex, r"`\)`"),
        ("[a-", Code::InvalidRegex, r"`\[`"),
        ("[z-a]", Code::InvalidRegex, "out of order"),
        ("a{2,1}", Code::InvalidRegex, "out of order"),
        ("{1}", Code::InvalidRegex, r"`\{`"),
        ("^*", Code::InvalidRegex, "nothing to repeat"),
        ("(?<=a)+", Code::InvalidRegex, "nothing to repeat"),
        ("a\\", Code::InvalidRegex, "backslash"),
        ("(?i)a", Code::InvalidRegex, "ignore_case"),
        ("(?P<n>a)", Code::InvalidRegex, "(?<name>"),
        ("a++", Code::InvalidRegex, "possessive"),
        ("(?>a)", Code::InvalidRegex, "atomic"),
        ("(?<1>a)", Code::InvalidRegex, "identifier"),
        ("(?<a>)(?<a>)", Code::InvalidRegex, "Rename"),
        (r"(?<a>)\k<b>", Code::InvalidRegex, "names no group"),
        (r"\p{Nope}", Code::InvalidRegex, "property"),
        (r"\u{110000}", Code::InvalidRegex, "10FFFF"),
        (&nested, Code::TooLarge, "200 deep"),
        (&properties, Code::TooLarge, "ranges"),
        (&long, Code::TooLarge, "64 KiB"),
    ] {
        let failure = compile(source, "").err().unwrap_or_else(|| panic!("/{source}/ compiled"));
        assert!(failure.code == code && failure.message.contains(hint), "{failure}");
    }
}

#[test]
fn anchors_are_told_from_characters() {
    for (source, letters, expected) in
        [("(?=a$)", "", true), ("^", "m", true), (r"[^$]\^", "", false), ("^", "l", false)]
    {
        assert_eq!(compile(source, letters).unwrap().has_anchors(), expected, "{source}");
    }
}

#[test]
fn edits_span_their_matches_and_skip_the_unchanged() {
    let replaced = replace("a.", "", "ab ac", "ab").unwrap();
    assert_eq!((replaced.matches, replaced.edits), (2, Edits::one(3..5, "ab")));

    let pattern = compile("a(.)", "i").unwrap();
    let shout = |text: &str, range: std::ops::Range<usize>, new: &str| {
        if text[range].starts_with('A') { new.to_uppercase() } else { new.into() }
    };
    let replacement = Replacement::template("a$1", &pattern).recased(shout);
    let replaced = pattern.replace_all("ab Ac", &replacement, &Control::default()).unwrap();
    assert_eq!((replaced.matches, replaced.edits), (2, Edits::one(3..5, "AC")));
}

#[test]
fn hard_patterns_and_long_lines_get_answers() {
    let (short, line) = ("a".repeat(100), "ab".repeat(300_000));
    let nested = format!("{}a{}", "(?:b|c".repeat(200), ")*d".repeat(200));
    check(&[
        ("(a+)+b", "", &format!("{short} ab"), "$1", &format!("{short} a")),
        ("(a*)*b(?!c)", "w", &format!("{short} ab"), "$1", &format!("{short} a")),
        ("^(a|aa)+$", "m", &format!("{short}!\naa"), "_", &format!("{short}!\n_")),
        (&format!("(a+)+b|{nested}"), "", &short.repeat(30), "_", &short.repeat(30)),
        ("(?:(?:a{1000}){1000}){1000}", "", &short, "_", &short),
        (".*(?=c)", "", &line, "_", &line),
        ("(?=.*ab)(?=.*?ca).*", "", &format!("{line}\nabca"), "_", &format!("{line}\n_")),
        ("a?b$", "m", &format!("{line}\u{2028}b"), "_", &format!("{}_\u{2028}_", &line[2..])),
        (r"c[^]*|(a|b|ab)+\1\d", "", &format!("c{line}"), "_", "_"),
        ("^((?!c).)*$", "", &line, "$1", "b"),
        (r"^(.|\n)*$", "", &line, "$1", "b"),
        (r"(\w+) \1", "", &format!("{line} b"), "", &line[..line.len() - 1]),
        (r"(?<=a)(b)a\1", "", &line, "", &"a".repeat(150_000)),
        ("aba", "l", &line, "", &"b".repeat(150_000)),
        ("b", "l", &line, &short, &"a".repeat(101 * 300_000)),
    ]);
}

#[test]
fn oversized_results_are_refused() {
    let text = "a".repeat(1 << 20);
    for (source, template) in [("a", "$'".into()), ("a+", "$&".repeat(1000)), ("a", "b".repeat(257))] {
        assert_eq!(replace(source, "", &text, &template).unwrap_err(), limits::file_too_large("The result"));
    }
}

#[test]
fn endless_searches_stop_when_cancelled() {
    for (source, text) in [(r"(a+)+\1\W", "a".repeat(100)), (r"a.*\W|a", "a".repeat(1 << 20))] {
        let (pattern, control) = (compile(source, "").unwrap(), Control::default());
        std::thread::scope(|scope| {
            let search = scope.spawn(|| pattern.count(&text, &control));
            std::thread::sleep(std::time::Duration::from_millis(50));
            control.cancel();
            assert_eq!(search.join().unwrap().unwrap_err().code, Code::NotApplied);
        });
    }
}

fn patterns() -> impl Strategy<Value = String> {
    const ATOMS: &str = r"a;b;ab;B;é; ;\n;.;[ab];[^a];\w;\W;\s;(?:);^;$;\b;\B;\1;\2";
    const OPENINGS: &[&str] = &["(", "(", "(", "(?:", "(?=", "(?!", "(?<=", "(?<!"];
    const QUANTIFIERS: &[&str] = &["*", "+", "?", "*?", "+?", "??", "{2}", "{0,2}", "{1,2}?", "{2,}"];
    select(ATOMS.split(';').map(String::from).collect::<Vec<_>>()).prop_recursive(4, 12, 3, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 2..4).prop_map(|nodes| nodes.concat()),
            (inner.clone(), inner.clone()).prop_map(|(left, right)| format!("{left}|{right}")),
            (select(OPENINGS), inner.clone()).prop_map(|(opening, body)| format!("{opening}{body})")),
            (inner, select(QUANTIFIERS)).prop_map(|(body, quantifier)| format!("(?:{body}){quantifier}")),
        ]
    })
}

fn by_regress(source: &str, letters: &str, text: &str, pieces: &[&str]) -> String {
    let (mut result, mut kept_from) = (String::new(), 0);
    for found in regress::Regex::with_flags(source, letters).unwrap().find_iter(text) {
        result += &text[std::mem::replace(&mut kept_from, found.end())..found.start()];
        result.extend(pieces.iter().map(|&piece| match (piece, piece[1..].parse::<usize>()) {
            ("$&", _) => &text[found.range()],
            ("$$", _) => "$",
            (_, Ok(number)) if number <= found.captures.len() => {
                found.group(number).map_or("", |group| &text[group])
            }
            _ => piece,
        }));
    }
    result + &text[kept_from..]
}

/// Compares generated cases with regress, each once `enlarge` has rewritten its pattern and text.
fn agree_with_regress(cases: u32, enlarge: impl Fn(String, String) -> (String, String)) {
    let config = Config { cases, failure_persistence: None, max_shrink_iters: 200, ..Config::default() };
    let pieces = prop::collection::vec(select(&["$&", "$1", "$02", "$3", "$$", "|"][..]), 0..4);
    let inputs = (patterns(), select(&["", "i", "m", "im"][..]), "[abABéÉ \n\r]{0,9}", pieces);
    let mut runner = TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let outcome = runner.run(&inputs, |(source, letters, text, pieces)| {
        let (source, text) = enlarge(source, text);
        check(&[(&source, letters, &text, &pieces.concat(), &by_regress(&source, letters, &text, &pieces))]);
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn short_texts_agree_with_regress() {
    agree_with_regress(4000, |source, text| (source, text));
}

#[test]
fn opening_lookaheads_agree_with_regress() {
    for run in [".*", "[ab]+?", r"\w{2,}"] {
        agree_with_regress(600, |source, text| (format!(r"(?=.*b)(?={run}(?:{source}))a?"), text));
    }
}

#[test]
fn texts_searched_by_prefilter_agree_with_regress() {
    agree_with_regress(300, |source, text| (source, format!("{text}-\n").repeat(2100 / (text.len() + 2))));
}

#[test]
fn patterns_that_defeat_backtracking_agree_with_regress() {
    agree_with_regress(150, |source, text| (format!("(?:x+x+)+[y-z]|{source}"), "x".repeat(16) + &text));
}

#[test]
fn texts_split_among_threads_agree_with_regress() {
    agree_with_regress(8, |source, text| {
        let unit = format!("{text}{}\n", "-".repeat(40));
        (format!(r"-\n(?:{source})-*"), unit.repeat(600_000 / unit.len()))
    });
}
