//! Each check passes the right behaviour and fails a wrong one.

use serde_json::{Value, json};

use super::authorship::{Authorship, Listing, Tree};
use super::feedback::{Feedback, News};
use super::files::{Buffer, Change, Effect, Files, Name, Writer};
use super::report::{Facts, Stage, check_outcome};
use super::text::{Item, Mark, Place, Text, new_function};
use super::{Checked, Kind};

const NAME: Name = "a.py";
const TYPED: Item = item('t', 1, 2);
const SHELL: Item = item('s', 1, 4);
const PROPOSED: Item = item('a', 2, 6);

const fn item(letter: char, function: u32, line: usize) -> Item {
    Item { mark: Mark(letter, 9), place: Place { function: Mark('f', function), line, is_below: false } }
}

fn text(items: &[Item]) -> Text {
    let plain = Text::of_blocks(&[1, 2].map(|number| new_function(Mark('f', number))));
    items.iter().fold(plain, |text, item| text.with(*item))
}

/// Editor 0 loaded the file when it had no marks.
fn files(disk: &[Item], buffer: &[Item]) -> Files {
    let buffer = Buffer { text: text(buffer), ..Buffer::new(text(&[])) };
    Files { disk: [(NAME, text(disk))].into(), buffers: [((NAME, 0), buffer)].into() }
}

fn proposal() -> Change {
    [(NAME, Effect { item: PROPOSED, adds: true })].into()
}

fn kind<T>(checked: Checked<T>) -> Option<Kind> {
    checked.err().map(|fault| fault.kind)
}

#[test]
fn a_text_keeps_each_line_once_and_in_order() {
    let raw = text(&[TYPED]).raw;
    for (wrong, expected) in [
        (raw.replacen("    b = x\n    c = x\n", "    c = x\n    b = x\n", 1), Kind::Garbled),
        (raw.replacen("    return True\n", "", 1), Kind::Garbled),
        (raw.trim_end().into(), Kind::Garbled),
        (raw.replace("t9", "t9 + t9"), Kind::Twice),
        (raw.replace("f2", "f1"), Kind::Twice),
    ] {
        assert_eq!(kind(Text::parse(&wrong)), Some(expected), "{wrong}");
    }
    assert_eq!(kind(Text::parse_with(&raw.replacen('\n', "\r\n", 3), "\r\n")), Some(Kind::Garbled));
    assert_eq!(text(&[TYPED, SHELL]).without(SHELL), text(&[TYPED]));
}

#[test]
fn a_buffer_may_get_the_disks_changes_and_what_was_accepted() {
    let (files, disks) = (files(&[SHELL], &[TYPED]), [text(&[SHELL])]);
    let edit = |after: &Text, permitted| files.check_buffer_edit((NAME, 0), after, &disks, &permitted);
    let right = text(&[TYPED, SHELL, PROPOSED]);
    assert_eq!(edit(&right, proposal()).unwrap(), proposal());
    assert_eq!(kind(edit(&right, Change::new())), Some(Kind::Unaccepted));
    assert_eq!(kind(edit(&text(&[SHELL, PROPOSED]), proposal())), Some(Kind::Lost));
    assert_eq!(kind(edit(&text(&[TYPED, item('a', 1, 6)]), proposal())), Some(Kind::WrongPlace));
    let swapped: Vec<String> = right.blocks().into_iter().rev().collect();
    assert_eq!(kind(edit(&Text::of_blocks(&swapped), proposal())), Some(Kind::Lost));
}

#[test]
fn a_write_keeps_the_disks_text_and_leaves_typing_unsaved() {
    let files = files(&[SHELL], &[TYPED, PROPOSED]);
    let write = |items, writer| {
        kind(files.check_write(NAME, &text(items), writer, |effect| effect.item == PROPOSED, &proposal()))
    };
    assert_eq!(write(&[SHELL, PROPOSED], Writer::Plugin(0)), None);
    assert_eq!(write(&[PROPOSED], Writer::Plugin(0)), Some(Kind::Lost));
    assert_eq!(write(&[SHELL, TYPED, PROPOSED], Writer::Plugin(0)), Some(Kind::SavedTyping));
    assert_eq!(write(&[SHELL, PROPOSED], Writer::Redline), Some(Kind::WroteBehindTyping));
}

#[test]
fn a_save_must_hold_the_disks_changes() {
    assert_eq!(kind(files(&[SHELL], &[TYPED, SHELL]).check_save(NAME, 0)), None);
    assert_eq!(kind(files(&[SHELL], &[TYPED]).check_save(NAME, 0)), Some(Kind::ErasingSave));
}

#[test]
fn the_current_text_has_both_the_typing_and_the_disks_changes() {
    for (buffer, right) in [(&[][..], &[SHELL][..]), (&[TYPED], &[TYPED, SHELL])] {
        let files = files(&[SHELL], buffer);
        assert_eq!(kind(files.check_current(NAME, &text(right))), None);
        assert_eq!(kind(files.check_current(NAME, &text(buffer))), Some(Kind::StaleText));
    }
}

#[test]
fn a_removal_is_dropped_once_its_line_is_back_or_its_function_is_gone() {
    let removal = [(NAME, Effect { item: SHELL, adds: false })].into();
    let facts = Facts { landed: removal, ..Facts::at(Stage::Accepted) };
    let dropped = json!({ "status": "failed", "files": [{ "path": NAME, "state": "dropped" }] });
    let check = |disk: Text| {
        let files = Files { disk: [(NAME, disk)].into(), ..Files::default() };
        kind(check_outcome(&dropped, &facts, &[files], &[NAME]))
    };
    assert_eq!(check(text(&[])), Some(Kind::FalseReport));
    assert_eq!(check(text(&[SHELL])), None);
    assert_eq!(check(Text::of_blocks(&text(&[]).blocks()[1..])), None);
}

#[test]
fn an_outcome_is_true_of_one_state_of_the_files() {
    let facts = Facts { landed: proposal(), replacements: Some(1), ..Facts::at(Stage::Accepted) };
    let outcome = |status: &str, state: &str| {
        json!({
            "status": status,
            "saved": state == "saved",
            "replacements": 1,
            "files": [{ "path": NAME, "state": state }],
            "returnDisplay": "+++ b/a.py\n-    return True\n+    return True + a9\n",
        })
    };
    let check = |outcome: &Value, files: &Files| {
        kind(check_outcome(outcome, &facts, std::slice::from_ref(files), &[NAME]))
    };
    let states = [
        (outcome("applied", "saved"), files(&[PROPOSED], &[PROPOSED])),
        (outcome("applied", "unsaved"), files(&[], &[PROPOSED])),
        (outcome("failed", "dropped"), files(&[], &[])),
    ];
    for (outcome, true_of) in &states {
        for (_, files) in &states {
            assert_eq!(check(outcome, files), (files != true_of).then_some(Kind::FalseReport), "{outcome}");
        }
    }
    let (right, saved) = &states[0];
    for (field, value) in [
        ("status", json!("pending")),
        ("status", json!("rejected")),
        ("status", json!("failed")),
        ("saved", json!(false)),
        ("replacements", json!(3)),
        ("returnDisplay", json!("")),
    ] {
        let mut wrong = right.clone();
        wrong[field] = value;
        assert_eq!(check(&wrong, saved), Some(Kind::FalseReport), "{wrong}");
    }
}

/// An agent has added `PROPOSED` and removed `SHELL`, and the person has added `TYPED`.
fn authorship() -> Authorship {
    Authorship {
        order: text(&[]).functions.to_vec(),
        truth: tree(NAME, &[TYPED, PROPOSED]),
        unreviewed: &proposal() | &[(NAME, Effect { item: SHELL, adds: false })].into(),
        ..Authorship::default()
    }
}

fn tree(name: Name, items: &[Item]) -> Tree {
    [(name, (*text(items).items).clone())].into()
}

#[test]
fn the_persons_work_has_what_an_agent_removed_and_its_old_name() {
    let mut record = authorship();
    record.rename(NAME, "b.py");
    record.moved.insert("b.py", NAME);
    assert_eq!(record.own_work(), tree(NAME, &[TYPED, SHELL]));
    assert_eq!(kind(record.check_texts(&tree("b.py", &[TYPED, PROPOSED]))), None);
    assert_eq!(kind(record.check_texts(&tree("b.py", &[PROPOSED]))), Some(Kind::Lost));
    let swapped: Vec<String> = text(&[TYPED]).blocks().into_iter().rev().collect();
    assert_eq!(kind(record.read(NAME, &text(&[TYPED]).raw, "\n")), None);
    assert_eq!(kind(record.read(NAME, &swapped.concat(), "\n")), Some(Kind::Garbled));
}

#[test]
fn a_listing_has_each_change_of_an_agents_and_nothing_else() {
    let [shell, typed, proposed] = [
        "-    c = x + s9\n+    c = x\n",
        "-    a = x\n+    a = x + t9\n",
        "-    return True\n+    return True + a9\n",
    ];
    let check = |hunks: &[&str]| {
        let listing = Listing::of(&format!("--- a/a.py\n+++ b/a.py\n{}", hunks.concat()), &[NAME, "b.py"]);
        kind(authorship().check_listing(&listing, NAME))
    };
    assert_eq!(check(&[shell, proposed]), None);
    assert_eq!(check(&[proposed]), Some(Kind::NotListed));
    assert_eq!(check(&[typed, shell, proposed]), Some(Kind::ListedWrongly));
    assert_eq!(check(&[shell, proposed, "rename from b.py\nrename to a.py\n"]), Some(Kind::NotListed));
}

#[test]
fn feedback_reaches_its_own_conversation_once() {
    let words = "The reviewer's comment on a.py:3 (`a = x`): Why c9?";
    let mut feedback = Feedback::default();
    feedback.owe(News::Comment(Mark('c', 9)), [0].into());
    assert_eq!(kind(feedback.check_heard(|_| true)), Some(Kind::LostFeedback));
    assert_eq!(kind(feedback.hear(words, &[NAME], [1, 0])), Some(Kind::WrongFeedback));
    assert_eq!(kind(feedback.hear(words, &[NAME], [0, 1])), None);
    assert_eq!(kind(feedback.check_heard(|_| true)), None);
    assert_eq!(kind(feedback.hear(words, &[NAME], [0, 1])), Some(Kind::WrongFeedback));
    assert_eq!(
        kind(feedback.hear("The person deleted or moved a.py.", &[NAME], [0, 1])),
        Some(Kind::FalseReport)
    );
}
