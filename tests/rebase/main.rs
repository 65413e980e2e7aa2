//! Edits land on the lines that they were made for, or clash.

mod families;
mod model;
mod moves;
mod trace;

use fastrand::Rng;
use redline::change::rebase::{rebase, rebase_marking};
use redline::text::{Edit, Edits, diff};

use self::model::{ACTIONS, Action, Outcome, rebased};

fn replacing(text: &str, search: &str, new: &str) -> Edits {
    text.match_indices(search).map(|(at, _)| Edit { range: at..at + search.len(), text: new }).collect()
}

/// Writes `|` as a line break.
fn lines(text: &str) -> String {
    text.replace('|', "\n")
}

#[test]
fn edits_follow_their_code_among_look_alikes() {
    let mut rng = Rng::with_seed(1);
    for family in families::FAMILIES {
        let (mut cases, mut refused) = (0, 0);
        for action in ACTIONS.repeat(15) {
            let case = family.case(action, &mut rng);
            let outcome = case.outcome();
            assert_ne!(
                outcome,
                Outcome::Wrong,
                "{action:?}: {:?}\n{}\n{}",
                case.edits,
                case.base,
                case.current
            );
            // A copy beside its original cannot be told from it.
            if !matches!(action, Action::Copy | Action::CopyPart) {
                (cases, refused) = (cases + 1, refused + usize::from(outcome == Outcome::Refused));
            }
        }
        println!("{}: {refused} of {cases} were refused", family.name);
        // With nothing between records, a moved one's lines could belong to the name above or below.
        let one_in = if family.name == "flat records" { 2 } else { 10 };
        assert!(refused * one_in < cases, "{}: {refused} of {cases} were refused", family.name);
    }
}

#[test]
fn known_cases_merge_or_clash() {
    for (base, proposed, current, expected) in [
        // Neighbours.
        ("a|b|c|", "a|B|c|", "A|b|C|", Some("A|B|C|")),
        ("a|b|c|", "a|B|c|", "b|", Some("B|")),
        ("a|b|c|", "a|b|new|c|", "a|c|", Some("a|new|c|")),
        ("a|b|c|", "a|b|new|c|", "a|b|C|", Some("a|b|new|C|")),
        ("a|b|c|", "a|b|new|c|", "a|b|mine|c|", None),
        ("a|b|c|", "a|B|c|", "a|mine|c|", None),
        ("f():|  a|  b|", "f():|  new|  a|  b|", "g(x):|  a|  b|", Some("g(x):|  new|  a|  b|")),
        // Equal lines.
        ("x|x|x|x|", "x|x|y|x|", "x|mine|x|x|x|", Some("x|mine|x|y|x|")),
        ("x|x|x|x|", "x|x|y|x|", "x|mine|x|x|", Some("x|mine|y|x|")),
        ("x|x|x|x|", "x|x|y|x|", "x|x|x|", None),
        ("top|fence|x|", "top|fence|", "a|x|b|fence|x|", Some("a|x|b|fence|")),
        // The last line break.
        ("a|b", "a|B", "a|b|c|", Some("a|B|c|")),
        ("a|b|", "a|B|", "a|b", Some("a|B")),
        ("a|b|", "a|b|c|", "A|b", Some("A|b|c")),
        ("a|b", "a|b|", "A|b", Some("A|b|")),
        ("a|b", "a|b|", "A|b|", Some("A|b|")),
        ("a|b|", "a|b", "a|b|c|", None),
        // Twins.
        ("f():|  on|g():|  on|", "f():|  off|g():|  on|", "g():|  on|", None),
        ("f():|  on|g():|  on|", "f():|  off|g():|  on|", "g():|  on|h():|  on|", None),
        ("f():|  on|g():|  on|", "f():|  off|g():|  on|", "g():|  on|g():|  on|", None),
        ("f():|  on|g():|  off|", "f():|  off|g():|  off|", "g():|  off|", None),
        ("f():|  on|g():|  off|", "f():|  new|g():|  off|", "f():|  off|g():|  on|", None),
        (
            "f():|  on|g():|  on|",
            "f():|  off|g():|  on|",
            "g(x):|  on|f(x):|  on|",
            Some("g(x):|  on|f(x):|  off|"),
        ),
        ("f():|  on|g():|  on|", "f():|  1|g():|  2|", "g():|  on|f():|  on|", Some("g():|  2|f():|  1|")),
        (
            "A:|  f():|    on|B:|  g():|    on|",
            "A:|  f():|    off|B:|  g():|    on|",
            "A:|B:|  g():|    on|  f():|    on|",
            Some("A:|B:|  g():|    on|  f():|    off|"),
        ),
        ("f():|  on|g():|  on|", "f():|  off|g():|  on|", "f():|  mine|g():|  on|f():|  on|", None),
        ("f():|  a|  on|", "f():|  a|  off|", "f():|  a|  mine|h():|  a|  on|", None),
        ("f():|  a|  on|", "f():|  a|  off|", "f():|  a|# Note|  on|", Some("f():|  a|# Note|  off|")),
        // A copy has the old lines, which have changed in the original. Lines that were only taken out are followed.
        (
            "f():|  a = x|  b = x|  c = x|g():|  on|",
            "f():|  a = x|  new|  b = x|  c = x|g():|  on|",
            "h():|  a = x|  b = x|  c = x|f():|  a = x + 1|  b = x + 1|  c = x + 1|g():|  on|",
            None,
        ),
        (
            "f():|  a = x|  b = x|  c = x|g():|  on|",
            "f():|  a = x|  new|  b = x|  c = x|g():|  on|",
            "h():|  a = x|  b = x|  c = x|f():|  h()|g():|  on|",
            Some("h():|  a = x|  new|  b = x|  c = x|f():|  h()|g():|  on|"),
        ),
        // The new text of one edit is the old text of another.
        ("1|a|2|b|", "2|a|3|b|", "2|a|3|b|c|", Some("2|a|3|b|c|")),
        ("a|1|2|3|4|b|", "a|2|3|4|5|b|", "a|2|3|4|5|b|c|", Some("a|2|3|4|5|b|c|")),
        // Unknown lines, as undo has them.
        ("\0|a|b|c|\0|", "\0|a|B|c|\0|", "1|2|3|a|b|c|", Some("1|2|3|a|B|c|")),
        ("\0|a|b|c|d|\0|", "\0|a|B|c|d|\0|", "1|2|a|b|mine|c|d|3|", Some("1|2|a|B|mine|c|d|3|")),
        ("\0|  a|  b|\0|", "\0|  a|  new|  b|\0|", "1|f:|  a|  b|", Some("1|f:|  a|  new|  b|")),
        ("\0|a|b|c|\0|", "\0|a|B|c|\0|", "a|b|c|a|b|c|", None),
        ("\0|a|b|\0|a|b|", "\0|a|1|\0|a|2|", "f|a|b|g|h|a|b|", None),
        ("\0|  a|  b|g:|  a|  b|", "\0|  a|  B|g:|  a|  b|", "g:|  a|  b|", None),
        // Other look-alikes stand where these stood.
        ("f():|  on|g():|  on|", "f():|  on|g():|  off|", "h():|  on|i():|  on|", None),
        ("f():|  on|g():|  on|", "f():|  on|g():|  off|", "h():|  on|f():|  on|i():|  on|", None),
        (
            "{|  size: 1|  name: a|}|{|  size: 2|  name: b|}|",
            "{|  size: 3|  name: a|}|{|  size: 2|  name: b|}|",
            "{|  size: 1|  name: c|}|",
            None,
        ),
        ("[a]|on|x=1|", "[a]|on|x=1|new|", "[b]|off|x=2|", None),
        // A line takes the place of the next function, which moves away.
        (
            "e():|  0||f():|  1||g():|  2||",
            "e():|  0||f():|  1|  new||",
            "e():|  0||g():|  2||f():|  1||",
            None,
        ),
        // Both add one function, in different places.
        ("f():|  1||g():|  2||", "f():|  1||g():|  2||h():|  3||", "h():|  3||f():|  1||g():|  2||", None),
        // A part was pasted beside itself.
        (
            "f {|  a|  on|}|g {|  on|}|",
            "f {|  a|  off|}|g {|  on|}|",
            "f {|  a|  on|}|  on|}|g {|  on|}|",
            None,
        ),
        // The edits move code.
        (
            "f():|  on|g():|  on|",
            "g():|  on|f():|  on|",
            "f():|  on|g():|  on|  mine|",
            Some("g():|  on|  mine|f():|  on|"),
        ),
        ("\0|f:|  on|\0|", "\0|f:|  off|\0|", "f:|  mine|g:|  on|", None),
    ] {
        let base = lines(base);
        let merged = rebased(&base, &diff::between(&base, &lines(proposed)), &lines(current));
        assert_eq!(merged, expected.map(lines), "{proposed:?} onto {current:?}");
    }
}

#[test]
fn the_edits_that_are_left_correspond_to_the_given_ones() {
    let base = "a x x\r\nb x\r\nc x\r\nd x\r\n";
    let left = rebase(base, &replacing(base, "x", "y"), "d x\nc y\na x x\nb x").unwrap();
    assert_eq!((left.edits, left.partly_there), (replacing("d x\nc y\na x x\nb x", "x", "y"), true));

    let base = lines("a|b|c|d|");
    let left = rebase(&base, &replacing(&base, "a\nb\nc", "A\nb\nC"), &lines("a|mine|c|d|")).unwrap();
    assert_eq!((left.edits.len(), left.edits.apply(&lines("a|mine|c|d|"))), (1, lines("A|mine|C|d|")));
}

#[test]
fn renumbered_lines_are_not_renumbered_again() {
    let mut edits = Edits::default();
    (1..5).for_each(|number| edits.push(2 * number..2 * number + 1, &(number + 1).to_string()));
    for current in ["mine|1|2|3|4|b|", "mine|2|3|4|5|b|"] {
        assert_eq!(rebased(&lines("a|1|2|3|4|b|"), &edits, &lines(current)), Some(lines("mine|2|3|4|5|b|")));
    }
}

#[test]
fn a_clash_is_marked_beside_the_edits_that_merge() {
    let (base, current) = (lines("a x|b|c x|d|"), "top\r\na x\r\nb\r\nmine\r\nd\r\n");
    let resolved = rebase_marking(&base, &replacing(&base, "x", "y\nz"), current);
    let crlf = |text: &str| text.replace('|', "\r\n");
    assert_eq!(resolved.edits.apply(current), crlf("top|a y|z|b|c y|z|d|"));
    assert_eq!(
        resolved.marked.apply(current),
        crlf("top|a y|z|b|<<<<<<< now|mine|=======|c y|z|>>>>>>> proposed|d|")
    );
    assert_eq!(resolved.clash_line, Some(5));
}

#[test]
fn a_clash_is_marked_in_the_function_that_it_is_about() {
    let base = lines("f():|  a|  on|g():|  a|  on|");
    let edits = diff::between(&base, &lines("f():|  a|  off|g():|  a|  on|"));
    for (current, marked) in [
        (
            "g():|  a|  on|f():|  a|  mine|",
            "g():|  a|  on|f():|  a|<<<<<<< now|  mine|=======|  off|>>>>>>> proposed|",
        ),
        ("g():|  a|  on|", "<<<<<<< now|=======|f():|  a|  off|>>>>>>> proposed|g():|  a|  on|"),
    ] {
        let current = lines(current);
        assert_eq!(rebase_marking(&base, &edits, &current).marked.apply(&current), lines(marked));
    }
}

#[test]
fn clashes_far_apart_among_repeated_lines_are_marked_one_by_one() {
    let gap: String = (0..80).map(|line| format!("line {line}\n")).collect();
    let text = |line: fn(&str) -> String| ["a", "b", "c"].map(|name| gap.clone() + &line(name)).concat();
    let (base, current) =
        (text(|name| format!("{name} = old\n")), text(|name| format!("{name} = mine\nmore {name}\n")));
    assert_eq!(
        rebase_marking(&base, &replacing(&base, "old", "new"), &current).marked.apply(&current),
        text(|name| lines(&format!(
            "<<<<<<< now|{name} = mine|more {name}|=======|{name} = new|>>>>>>> proposed|"
        )))
    );
}

#[test]
fn any_texts_merge_or_get_markers_on_lines_of_their_own() {
    const PIECES: [&str; 16] =
        ["a", "b", "é", " ", "  ", "}", "{", "#", "f(", "\n", "\n", "\n", "\n", "\n", "\r\n", "\rx"];
    fn text(rng: &mut Rng, most: usize) -> String {
        (0..rng.usize(..=most)).map(|_| PIECES[rng.usize(..PIECES.len())]).collect()
    }
    let mut rng = Rng::with_seed(2);
    for _ in 0..20_000 {
        let mut parts: Vec<String> = (0..rng.usize(1..10)).map(|_| text(&mut rng, 6)).collect();
        let (base, mut edits, mut at) = (parts.concat(), Edits::default(), 0);
        for part in &mut parts {
            if rng.u8(..3) == 0 {
                edits.push(at..at + part.len() * rng.usize(..2), &text(&mut rng, 3));
            }
            at += part.len();
            if rng.u8(..4) == 0 {
                *part = text(&mut rng, 4);
            }
        }
        let turn = rng.usize(..parts.len()) * rng.usize(..2);
        parts.rotate_left(turn);
        let current = parts.concat();
        if rebased(&base, &edits, &current).is_none() {
            let marked = rebase_marking(&base, &edits, &current).marked.apply(&current);
            let count = |marker| marked.lines().filter(|line| *line == marker).count();
            let counts = ["<<<<<<< now", "=======", ">>>>>>> proposed"].map(count);
            assert_eq!(counts, [marked.matches("<<<").count() / 2; 3], "{marked:?}");
        }
    }
}

#[test]
fn edits_among_distinct_lines_come_out_as_line_by_line_merging_has_them() {
    let (mut rng, mut refused) = (Rng::with_seed(3), 0);
    for _ in 0..5000 {
        let (mut base, mut current, mut expected, mut edits) =
            (String::new(), String::new(), String::new(), Edits::default());
        for number in 0..rng.usize(1..12) {
            let start = ["", "", "  ", "    ", "# ", "\n"][rng.usize(..6)];
            let [line, ours, theirs] =
                ["line", "ours", "theirs"].map(|word| format!("{start}{word} {number}\n"));
            let (is_ours, now) = match rng.u8(..8) {
                0 | 1 => (true, line.clone()),
                2 => (true, ours.clone()),
                3 => (false, theirs),
                4 => (false, line.clone() + &theirs),
                _ => (false, line.clone()),
            };
            if is_ours {
                edits.push(base.len() + start.len()..base.len() + start.len() + 4, "ours");
            }
            expected += if is_ours { &ours } else { &now };
            (base, current) = (base + &line, current + &now);
        }
        match rebased(&base, &edits, &current) {
            Some(merged) => assert_eq!(merged, expected, "{base:?} {edits:?} {current:?}"),
            // A new outer line gives the lines below it another parent, which can leave them in doubt.
            None if base.contains("  ") => refused += 1,
            None => panic!("{base:?} {edits:?} {current:?}"),
        }
    }
    assert!(refused < 50, "{refused} were refused");
}

#[test]
fn two_versions_of_one_addition_clash() {
    let (base, added) = ("def a():|    x = 1||def c():|    x = 1|", "def b():|    x = 2|    y = 2||");
    let with = |function: &str| lines(&base.replace("def c", &format!("{function}def c")));
    let edits = diff::between(&lines(base), &with(added));
    assert!(rebase(&lines(base), &edits, &with(&added.replace("x = 2", "x = 3"))).is_err());
    assert!(rebase(&lines(base), &edits, &with("def d():|    x = 1||")).is_ok());
}

#[test]
fn removing_a_function_clashes_with_moving_and_changing_it() {
    let [a, b, c] = ["a", "b", "c"].map(|name| format!("def {name}():\n    x = 1\n    return x\n\n"));
    let base = [&*a, &b, &c].concat();
    let edits = diff::between(&base, &[&*a, &c].concat());
    assert!(rebase(&base, &edits, &[&*b.replace("= 1", "= 2"), &a, &c].concat()).is_err());
}

#[test]
fn a_line_added_to_a_function_never_ends_another() {
    let [one, two] = ["def f():|    end(1)||", "def f():|    end()||def g():|    end(2)||"].map(lines);
    for (base, proposed) in [(&one, &two), (&two, &one)] {
        let current = format!("{}\n    mine()\n\n", base.trim_end());
        let changed = |text: &str| "def f():\n".len()..text.len() - 1;
        let edits = Edits::one(changed(base), &proposed[changed(proposed)]);
        assert_eq!(rebased(base, &edits, &current), None);
    }
}
