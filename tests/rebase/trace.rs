//! How much of an edit a later text has.

use fastrand::Rng;
use redline::change::trace::{Trace, trace};
use redline::text::diff;

use crate::families::FAMILIES;
use crate::lines;

#[test]
fn known_edits_are_traced() {
    use Trace::{Altered, None, Partly, Whole};
    let twins = "f():|  a = x|g():|  a = x|";
    let (edited, swapped) = ("f():|  a = x + n|g():|  a = x|", "g():|  a = x|f():|  a = x|");
    for (base, result, text, expected) in [
        (twins, edited, edited, Whole),
        (twins, edited, twins, None),
        (twins, edited, "g():|  a = x|f():|  a = x + n|", Whole),
        (twins, edited, "g():|  a = x|f():|  a = x + m + n|", Altered),
        (twins, edited, "f():|    a=x+n|g():|    a=x|", Altered),
        (twins, edited, "f():|  a = (|    x|    + n|  )|g():|  a = x|", Altered),
        (twins, edited, "f():|  a = x + m|g():|  a = x|", None),
        (twins, edited, "f():|  a = x|g():|  a = x + n|", None),
        (twins, edited, "h():|  a = x + n|i():|  a = x|", None),
        (twins, edited, "other|", None),
        (twins, swapped, "g():|  a = x + m|f():|  a = x|", Whole),
        (twins, swapped, "f():|  a = x + m|g():|  a = x|", None),
        ("a|b|c|", "A|b|C|", "A|b|c|", Partly),
        ("a|b|c|", "A|B|c|", "A|b|c|", Partly),
        ("a|b|", "a|new x|b|", "a|new x + y|b|", Altered),
        ("a|b|", "a|new x|b|", "a|mine|b|", None),
        ("a|b = 1|c|", "a|c|", "a|mine|c|", Whole),
        ("a|b = 1|c|", "a|c|", "a|b = 1 + 2|c|", None),
        ("a|b = 1|c|", "a|c|", "other|", None),
        ("a|go(1)|", "a|go('b')|", "a|go(\"b\")|", Altered),
        ("", twins, edited, Altered),
        ("", twins, "h():|  a = x|i():|  a = x|", None),
        (
            "f():|  on||g():|  on||h():|  on|",
            "f():|  on ours||g():|  on||h():|  on|",
            "f():|  on ours typed||h():|  on|",
            Altered,
        ),
        ("a|b", "a|b|", "A|b|", Whole),
        ("a|b", "a|b|", "A|b", None),
        ("a|b|", "a\r|b\r|", "a\r|b\r|c\r|", Whole),
        ("a|b|", "a\r|b\r|", "a|b|c|", None),
    ] {
        let edits = diff::between(&lines(base), &lines(result));
        assert_eq!(trace(&lines(base), &edits, &lines(text)), expected, "{result:?} in {text:?}");
    }
}

#[test]
fn edits_are_traced_among_look_alikes() {
    let (mut rng, mut cases, mut missed) = (Rng::with_seed(7), 0, 0);
    for family in FAMILIES {
        for _ in 0..5 {
            let count = rng.usize(2..6);
            let (units, mut order) = (family.units(count, &mut rng), Vec::from_iter(0..count));
            let (own, twin) = (family.editable(0, &mut rng), family.editable(1, &mut rng));
            let base = family.text(&units, &order, &[]);
            let edits = diff::between(&base, &family.text(&units, &order, &[(own, " ours")]));
            rng.shuffle(&mut order);
            for (added, expected) in [
                (&[(own, " ours"), (twin, " typed")][..], Trace::Whole),
                (&[(own, " typed ours")], Trace::Altered),
                (&[(own, " typed")], Trace::None),
                (&[(twin, " ours")], Trace::None),
            ] {
                let text = family.text(&units, &order, added);
                let found = trace(&base, &edits, &text);
                assert!(expected != Trace::None || found == expected, "{found:?}: {edits:?}\n{base}\n{text}");
                (cases, missed) = (cases + 1, missed + usize::from(found != expected));
            }
        }
    }
    println!("{missed} of {cases} were missed");
    assert!(missed * 25 < cases, "{missed} of {cases} were missed");
}

#[test]
fn an_edit_is_traced_in_a_function_that_has_moved_and_changed() {
    let function = |name: &str, [a, b, c, end]: [&str; 4]| {
        lines(&format!(
            "def {name}(x):|    check()|    a = x{a}|    b = x{b}|    c = x{c}|    check()|    return True{end}||"
        ))
    };
    let (plain, other) = (function("f24", [""; 4]), function("f2", [" + t28", "", " + t26", " + a11"]));
    let text = |first| [function("f1", first), plain.clone(), other.clone()].concat();
    let (base, result) = (text(["", "", "", " + a11"]), text([" + a10", " + a10", " + a10", " + a11"]));
    let later = [
        function("f2", [" + t28|    log(t38)", "", " + t26 + t14", " + a11"]),
        plain.clone(),
        function("f1", [" + a10|    log(t13)", " + a10 + s39", " + a10", " + a11"]),
    ];
    assert_eq!(trace(&base, &diff::between(&base, &result), &later.concat()), Trace::Altered);
}

#[test]
fn an_added_line_is_traced_in_a_function_that_has_changed_all_round_it() {
    let function = |name: &str, middle: &str, end: &str| {
        lines(&format!("def {name}(x):|    check()|{middle}    check()|{end}    return True||"))
    };
    let plain = |name| function(name, "    a = x|    b = x|    c = x|", "");
    let third = function("f3", "    a = x|    b = x|    log(t20)|    c = x|", "");
    let noted = |text: String| text.replace("f2(x):\n", "f2(x):\n    log(t18)\n");
    let base = noted([plain("f1"), plain("f2"), third.clone()].concat());
    let result =
        [plain("f1"), function("f2", "    a = x|    b = x|    c = x|", "    log(a10)|"), third.clone()]
            .concat();
    let result = noted(result);
    let changed = "    log(s64)|    log(t34)|    a = x + a19|    b = x + a19 + s58|    c = x + a19|";
    let later = [plain("f31"), function("f2", changed, "    log(a10)|"), third, plain("f1")].concat();
    assert_ne!(trace(&base, &diff::between(&base, &result), &later), Trace::None);
}
