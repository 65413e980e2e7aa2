//! What a reviewer's edits to a diff or to a whole copy mean.

use std::sync::Arc;

use redline::change::rebase::{rebase_marking, unresolved_line};
use redline::change::{FileChange, Operation};
use redline::review::summary::ReviewSummary;
use redline::review::{Problem, Proposal, Taken, Verdict, copy, editable_diff};
use redline::text::{Edit, Edits, diff};

struct Review {
    proposal: Proposal,
    written: String,
}

impl Review {
    fn new(old: &str, edits: Edits) -> Self {
        let changes =
            vec![Arc::new(FileChange::new("f".into(), Operation::Edit, old.to_string().into(), edits))];
        let proposal = Proposal::new(String::new(), String::new(), Vec::new(), changes);
        Self { written: editable_diff::write(&proposal, "").text, proposal }
    }

    fn replacing(old: &str, search: &str, text: &str) -> Self {
        Self::new(
            old,
            old.match_indices(search).map(|(at, _)| Edit { range: at..at + search.len(), text }).collect(),
        )
    }

    fn change(&self) -> &Arc<FileChange> {
        &self.proposal.changes[0]
    }

    fn body(&self) -> &str {
        self.written.split_once(" @@\n").unwrap().1
    }

    /// The accepted text, and the number of edits that were dropped.
    fn outcome(&self, taken: Taken) -> (String, usize) {
        let dropped = ReviewSummary::new(&self.proposal, std::slice::from_ref(&taken)).dropped_in(0);
        (
            self.change().as_taken(taken).map_or(self.change().old.to_string(), |change| change.new_text()),
            dropped,
        )
    }

    fn accept(&self, edited: &str) -> Result<((String, usize), Option<String>), Problem> {
        let Verdict { mut taken, feedback, .. } =
            editable_diff::read(&self.proposal, &self.written, edited, false)?;
        Ok((self.outcome(taken.remove(0)), feedback.reason))
    }

    fn edited(&self, from: &str, to: &str) -> String {
        assert!(self.written.contains(from), "{from:?} in {}", self.written);
        self.written.replacen(from, to, 1)
    }
}

#[test]
fn each_added_line_follows_the_line_that_it_replaces() {
    let rewrite = |old: &str, new: &str| Review::new(old, diff::between(old, new));
    for (review, body) in [
        (Review::replacing("a x\nb x\n", "x", "y"), "-a x\n+a y\n-b x\n+b y\n"),
        (Review::replacing("ax\nbx\n", "x", "1\n2"), "-ax\n+a1\n+2\n-bx\n+b1\n+2\n"),
        (rewrite("a\nb\nc\n", "1\n2\n"), "-a\n+1\n-b\n+2\n-c\n"),
        (
            rewrite("left = 1\nright = 2\n", "# Why.\nleft = 3\nright = 4\n"),
            "+# Why.\n-left = 1\n+left = 3\n-right = 2\n+right = 4\n",
        ),
        (rewrite("gone()\nright = 2\n", "right = 4\n"), "-gone()\n-right = 2\n+right = 4\n"),
    ] {
        assert_eq!(review.body(), body);
    }
    let mut patch = String::new();
    Review::replacing("a x\nb x\n", "x", "y").change().write_patch(&mut patch, usize::MAX);
    assert!(patch.ends_with("-a x\n-b x\n+a y\n+b y\n"), "{patch}");
}

#[test]
fn kept_lines_stay_in_place_and_are_not_counted() {
    for pairs in [
        [("a\n", "A\n"), ("b\n", "B\n"), ("c\n", "C\n"), ("d\n", "D\n")],
        [("a\n", "X\n"), ("b\n", "X\n"), ("c\n", "X\n"), ("d\n", "X\n")],
        [("a\n", "X\nY\n"), ("b\n", "X\nY\n"), ("c\n", "X\nY\n"), ("d\n", "X\nY\n")],
        [("a\n", "A\nA2\n"), ("b\n", ""), ("c\nc2\n", "C\n"), ("d\n", "D\n")],
    ] {
        let (mut old, mut edits) = (String::from("top\n"), Edits::default());
        for (from, to) in pairs {
            edits.push(old.len()..old.len() + from.len(), to);
            old += from;
        }
        let review = Review::new(&(old + "end\n"), edits);
        let marked =
            |mark: &str, text: &str| text.lines().map(|line| [mark, line, "\n"].concat()).collect::<String>();
        for choices in 0..4usize.pow(4) {
            let (mut body, mut text, mut dropped) = (String::new(), String::new(), 0);
            for (index, (from, to)) in pairs.into_iter().enumerate() {
                let choice = choices >> (2 * index) & 3;
                let (first, rest) = from.split_at(2);
                let with_mark = |mark| marked(mark, first) + &marked("+", to) + &marked(mark, rest);
                let (rows, lines) = match choice {
                    0 => (with_mark("-"), to.into()),
                    1 => (String::new(), from.into()),
                    2 => (marked(" ", from), from.into()),
                    _ => (with_mark(" "), [first, to, rest].concat()),
                };
                (body, text, dropped) = (body + &rows, text + &lines, dropped + usize::from(choice > 0));
            }
            let expected = (format!("top\n{text}end\n"), dropped);
            let edited = review.edited(review.body(), &format!(" top\n{body} end\n"));
            assert_eq!(review.accept(&edited).unwrap().0, expected, "{edited}");
            assert_eq!(review.outcome(review.change().taken_as(&expected.0)), expected);
        }
    }
}

#[test]
fn an_edit_counts_as_made_unless_its_old_line_is_kept() {
    for (old, search, new, from, to, text, dropped) in [
        ("x\nx\nx\nend\n", "x", "y", "-x\n+y\n end", " end", "y\ny\nx\nend\n", 1),
        ("x\nx\nx\nend\n", "x", "y", "-x\n+y\n", " x\n", "x\ny\ny\nend\n", 1),
        ("x x\nb x\n", "x", "y", "-x x\n+y y\n", "", "x x\nb y\n", 2),
        ("a x\nb x\n", "x", "y", "+a y", "+a mine", "a mine\nb y\n", 0),
        ("a x\nb x\n", "x", "y", "+a y\n", "", "b y\n", 0),
        ("a x\r\nb x", "x", "y", "-a x\n+a y\n", "", "a x\r\nb y", 1),
        ("a x\nb x", "x", "y", "-b x", " b x", "a y\nb x\nb y", 1),
        ("a;\nb;\n", ";", ";\nlog", "+log\n", "", "a;\nb;\nlog\n", 1),
        ("a;\nb;\n", ";", ";\nlog", "+log\n", "+mine\n", "a;\nmine\nb;\nlog\n", 0),
        // One edit that fills two hunks is made if either is.
        (
            "a\n1\n2\n3\n4\n5\n6\n7\nb\n",
            "a\n1\n2\n3\n4\n5\n6\n7\nb",
            "A\n1\n2\n3\n4\n5\n6\n7\nB",
            "-a\n+A\n",
            "",
            "a\n1\n2\n3\n4\n5\n6\n7\nB\n",
            0,
        ),
    ] {
        let review = Review::replacing(old, search, new);
        assert_eq!(
            review.accept(&review.edited(from, to)).unwrap().0,
            (text.into(), dropped),
            "{from:?} to {to:?}"
        );
    }
}

#[test]
fn an_indented_reason_is_told_from_a_line_of_the_file() {
    let old = "# Reason: top\nif a:\n    # Reason: inner\n    old\n";
    let review = Review::replacing(old, "old", "new");
    let whole = (old.replace("old", "new"), 0);
    for indent in ["", " ", "     ", "\t", " \t", "# "] {
        for place in ["diff --git", " if a:", "-    old", "+    new"] {
            let edited = review.edited(place, &format!("{indent}# Reason: mine\n{place}"));
            assert_eq!(review.accept(&edited).unwrap(), (whole.clone(), Some("mine".into())), "{edited}");
        }
    }
    assert_eq!(review.accept(&review.edited("+    new", "+    NEW")).unwrap().1, None);
    assert!(review.accept(&review.edited("Reason: inner", "Reason: other")).is_err());

    let review = Review::replacing(old, "inner", "better");
    let kept = review.edited("-    # Reason: inner\n+    # Reason: better", "     # Reason: inner");
    assert_eq!(review.accept(&kept).unwrap(), ((old.into(), 1), None));
}

#[test]
fn a_marked_clash_is_resolved_either_way_in_both_views() {
    let long: String = (0..20).map(|line| format!("mine {line}\n")).collect();
    for (base, proposed, current) in [
        ("a\nb\nc\n", "a\nB\nc\n", "a\nmine\nc\n"),
        ("a\nb\nc\n", "a\nB\nc\n", &format!("a\n{long}\nmore\nc\n")),
        ("a\nb\nc\n", "a\nc\n", "a\nmine\nc\n"),
        ("a\nb\nc\n", "a\nB\nc\n", "a\nc\n"),
        ("a\nb", "a\nB", "a\nmine"),
        ("a\r\nb\r\nc\r\n", "a\r\nB\r\nc\r\n", "a\r\nmine\r\nc\r\n"),
        ("a\nb\nc\n", "a\nB\nc\n", "a\n\nHeading\n=======\nmine\nc\n"),
    ] {
        let resolved = rebase_marking(base, &diff::between(base, proposed), current);
        let line = resolved.clash_line.unwrap();
        assert_eq!(resolved.edits.apply(current), proposed);
        assert_eq!(unresolved_line(current, &resolved.marked.apply(current)), Some(line));
        let review = Review::new(current, resolved.marked);
        let (copy, diff) = (copy::write(review.change()), &review.written);
        let row = diff.lines().position(|row| row == "+>>>>>>> proposed").unwrap();
        for (in_copy, in_diff, expected) in [
            (copy::taking_proposed(&copy, line - 1), editable_diff::taking_proposed(diff, row), proposed),
            (copy::keeping_current(&copy, line), editable_diff::keeping_current(diff, row), current),
        ] {
            assert_eq!(review.outcome(review.change().taken_as(&in_copy.unwrap().apply(&copy))).0, expected);
            assert_eq!(review.accept(&in_diff.unwrap().apply(diff)).unwrap().0.0, expected, "{diff}");
        }
        assert_eq!((copy::taking_proposed(&copy, 0), editable_diff::taking_proposed(diff, 0)), (None, None));
    }
}

#[test]
fn only_markers_that_are_left_over_are_unresolved() {
    for (old, new, line) in [
        ("a\n", "a\nb\n", None),
        ("a\n", "a\r\nb\r\n>>>>>>> proposed\r\n", Some(3)),
        ("a\nb\n", "a\nb\n=======\nB\n", Some(3)),
        ("x = 1\n", "x = 1\n=======\n\nx = 2\n", Some(2)),
        ("a\n", "a\n\nInstall\n=======\ntext\n", None),
        ("a\n", "=======\nInstall\n=======\n\na\n", None),
        ("<<<<<<< now\na\nb\n", "a\nb\n<<<<<<< now\n", None),
        ("<<<<<<< now\na\n", "<<<<<<< now\na\n<<<<<<< now\n", Some(3)),
    ] {
        assert_eq!(unresolved_line(old, new), line, "{new:?}");
    }
}
