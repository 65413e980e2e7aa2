//! Marks follow agents' and people's edits, and taking them back gives the person's own text.

use std::sync::Arc;

use redline::change::unreviewed::{Certainty, MarkedText, Origin, follow};

fn by_agent(marked: &MarkedText, text: &str) -> MarkedText {
    marked.edited(Arc::new(text.into()), &Origin::new("agent", Certainty::Sure))
}

fn by_person(marked: &MarkedText, text: &str) -> MarkedText {
    follow(marked, Arc::new(text.into())).marked
}

fn marked(old: &str, new: &str) -> MarkedText {
    by_agent(&MarkedText::plain(old.to_string()), new)
}

#[test]
fn a_revert_leaves_what_the_person_did() {
    // The person's text, the agent's, the person's again, and what a revert then gives.
    let cases = [
        ("a\nb\nc\n", "a\nB\nc\n", "top\na\nB\nc\n", "top\na\nb\nc\n"),
        ("a\nb\nc\n", "a\nB\nc\n", "a\nB\nmine\nc\n", "a\nb\nmine\nc\n"),
        ("a\nb\nc\n", "a\nB\nc\n", "a\nB mine\nc\n", "a\nB mine\nc\n"),
        ("a\nc\n", "a\nx\ny\nc\n", "a\nx\nmine\ny\nc\n", "a\nmine\nc\n"),
        ("one = 1\ntwo = 2\n", "one = 10\ntwo = 20\n", "one = 10\ntwo = 3\n", "one = 1\ntwo = 3\n"),
        ("a\nb\nc\n", "a\nc\n", "a\nb\nc\nmine\n", "a\nb\nc\nmine\n"),
        ("a\nb\nc\n", "a\nc\n", "A\nC\n", "A\nC\n"),
        ("a\nb", "a\nB", "a\nB\nmine", "a\nb\nmine"),
        ("a\nb\n", "a\n", "a", "a\nb\n"),
        ("a\r\nb\r\n", "a\r\nB\r\n", "mine\r\na\r\nB\r\n", "mine\r\na\r\nb\r\n"),
        // A formatter's work on the agent's lines is not the person's.
        ("a\nz\n", "a\nf('x',y)\nz\n", "a\nf(\n    \"x\",\n    y,\n)\nz\n", "a\nz\n"),
        ("if a:\n  b\n", "if a:\n  b\n  c\n", "if a:\n    b\n    c\n", "if a:\n    b\n"),
        ("z\n", "x = a + b\nz\n", "x = (\n  a + b\n)\nz\n", "z\n"),
        ("z\n", "a + b * c\nz\n", "(a + b) * c\nz\n", "(a + b) * c\nz\n"),
        ("z\n", "f('it\\'s, a')\nz\n", "f(\"it's, a\");\nz\n", "z\n"),
        // What is in a string, and what parts two items, is no formatting.
        ("z\n", "s.split(',')\nz\n", "s.split(';')\nz\n", "s.split(';')\nz\n"),
        ("z\n", "f('a b')\nz\n", "f(\n  'a  b',\n)\nz\n", "f(\n  'a  b',\n)\nz\n"),
        ("z\n", "# eat grandma\nz\n", "# eat, grandma\nz\n", "# eat, grandma\nz\n"),
        ("z\n", "[0, 4]\nz\n", "[0; 4]\nz\n", "[0; 4]\nz\n"),
        // The mark goes with a line that is moved.
        ("f\ng\nh\ni\n", "f\nnew\ng\nh\ni\n", "g\nh\ni\nf\nnew\n", "g\nh\ni\nf\n"),
        // The person reverts the line, and happens to write its like elsewhere.
        (
            "f\nx(1)\ng\nh\nx(2)\ni\n",
            "f\nx(1)\ng\nh\nx()\ni\n",
            "f\nx()\ng\nh\nx(2)\ni\n",
            "f\nx()\ng\nh\nx(2)\ni\n",
        ),
        // The diff could take the person's brace for the agent's.
        ("a {\n}\nz\nq\n", "a {\n}\nb {\n}\nz\nQ\n", "a {\n}\nz\nQ\n", "a {\n}\nz\nq\n"),
    ];
    for (old, agents, typed, reverted) in cases {
        assert_eq!(by_person(&marked(old, agents), typed).base(), reverted, "{old:?} {agents:?} {typed:?}");
    }
}

#[test]
fn only_a_rewrite_of_the_agents_lines_is_news_to_it() {
    let marked = marked("a\nb\nc\n", "a\nf(x)\nc\n");
    let rewrites = |text: &str| follow(&marked, Arc::new(text.into())).rewrites.inserted().to_string();
    assert_eq!(rewrites("mine\na\nf(x)\nc\n"), "");
    assert_eq!(rewrites("a\n  f( x );\nc\n"), "");
    assert_eq!(rewrites("mine\na\nf(y)\nc\n"), "f(y)\n");
}

#[test]
fn keeping_what_was_shown_leaves_a_later_edit_of_it() {
    let shown = marked("a\nz\n", "a\none\ntwo\nthree\nz\n");
    let mut later = by_agent(&shown, "a\none\nTWO\nthree\nz\n");
    later.keep(&shown, |_| true);
    assert_eq!(later.base(), "a\none\ntwo\nthree\nz\n");
}

#[test]
fn any_edits_of_agents_are_taken_back_exactly() {
    let mut random = fastrand::Rng::with_seed(13);
    let pieces = ["a\n", "b\n", "}\n", "\n", "c\r\n", "d", "  a\n"];
    for _ in 0..3000 {
        let mut lines = Vec::from_iter((0..random.usize(..8)).map(|_| pieces[random.usize(..pieces.len())]));
        let (mut marked, mut base) = (MarkedText::plain(lines.concat()), lines.concat());
        for _ in 0..6 {
            for _ in 0..random.usize(1..4) {
                let start = random.usize(..=lines.len());
                let end = random.usize(start..=lines.len().min(start + 2));
                let new =
                    Vec::from_iter((0..random.usize(..3)).map(|_| pieces[random.usize(..pieces.len())]));
                lines.splice(start..end, new);
            }
            let (earlier, text) = (marked.clone(), Arc::new(lines.concat()));
            if random.u8(..3) == 0 {
                marked = follow(&marked, text).marked;
                base = marked.base();
            } else {
                marked =
                    marked.edited(text, &Origin::new(["one", "two"][random.usize(..2)], Certainty::Sure));
                assert_eq!(marked.base(), base, "{earlier:?} {marked:?}");
            }
            assert!(marked.hunks.is_sorted_by(|a, b| a.lines.end <= b.lines.start), "{earlier:?} {marked:?}");
        }
    }
}

#[test]
fn no_line_of_the_persons_is_ever_marked() {
    let mut random = fastrand::Rng::with_seed(31);
    for _ in 0..2000 {
        let mut lines = Vec::from_iter((0..6).map(|number| format!("person {number}\n")));
        let mut marked = MarkedText::plain(lines.concat());
        for number in 6..20 {
            let (is_person, start) = (random.bool(), random.usize(..=lines.len()));
            let end = random.usize(start..=lines.len().min(start + 1));
            let line = format!("{} {number}\n", if is_person { "person" } else { "agent" });
            lines.splice(start..end, [line, "}\n".into()].into_iter().take(random.usize(..3)));
            marked = if is_person {
                by_person(&marked, &lines.concat())
            } else {
                by_agent(&marked, &lines.concat())
            };
            let base = marked.base();
            assert!(!base.contains("agent"), "{marked:?}");
            assert!(
                lines.iter().all(|line| !line.starts_with("person") || base.contains(line)),
                "{marked:?}"
            );
        }
    }
}

#[test]
fn edits_far_apart_in_a_long_text_are_taken_back_exactly() {
    let mut random = fastrand::Rng::with_seed(7);
    for ending in ["", "\n"] {
        let mut lines = Vec::from_iter((0..4000).map(|number| format!("line {number}")));
        let text = |lines: &[String]| lines.join("\n") + ending;
        let (base, mut marked) = (text(&lines), MarkedText::plain(text(&lines)));
        for round in 0..40 {
            let start = [0, lines.len(), random.usize(..lines.len())][random.usize(..6).min(2)];
            let end = lines.len().min(start + random.usize(..3));
            let count = if round == 20 { 1200 } else { random.usize(..3) };
            lines.splice(start..end, (0..count).map(|number| format!("new {round} {number}")));
            marked = by_agent(&marked, &text(&lines));
            assert!(marked.base() == base, "round {round}");
            let marks: usize = marked.hunks.iter().map(|hunk| hunk.lines.len()).sum();
            assert!(marks <= 1 + lines.iter().filter(|line| line.starts_with("new")).count());
        }
    }
}
