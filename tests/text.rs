//! Laws of the pure layers, on seeded random texts whose lines repeat.

use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use redline::change::rebase::rebase;
use redline::change::{FileChange, Operation};
use redline::review::{Proposal, Taken, Verdict, editable_diff};
use redline::text::endings::{LfView, to_lf};
use redline::text::hunks::{LineDiff, whole_lines};
use redline::text::positions::{Counting, Units};
use redline::text::{Edit, Edits, diff};

fn text(most: usize) -> impl Strategy<Value = String> {
    let piece = prop::sample::select(
        &["a", "b", "}", " ", "é", "🙂", "\n", "\n", "\n", "\r\n", "\r", "-", "+", "@@", "#"][..],
    );
    prop::collection::vec(piece, 0..most).prop_map(|pieces| pieces.concat())
}

/// A text, and edits that may touch each other.
fn edited() -> impl Strategy<Value = (String, Edits)> {
    (prop::collection::vec((text(25), text(4), text(4)), 0..5), text(10)).prop_map(|(parts, tail)| {
        let (mut old, mut edits) = (String::new(), Edits::default());
        for (kept, removed, inserted) in parts {
            old += &kept;
            edits.push(old.len()..old.len() + removed.len(), &inserted);
            old += &removed;
        }
        (old + &tail, edits)
    })
}

fn accepted_text(change: &Arc<FileChange>, verdict: Verdict) -> String {
    let Verdict { mut taken, .. } = verdict;
    change.as_taken(taken.remove(0)).map_or(change.old.to_string(), |change| change.new_text())
}

proptest! {
    #![proptest_config(Config { cases: 3000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn every_form_of_a_change_gives_the_same_text((old, edits) in edited()) {
        let new = edits.apply(&old);
        let diff = LineDiff::new(&old, &edits);
        let by_hunk: Vec<String> = diff.hunks.iter().map(|hunk| diff.changed_text(&old, hunk)).collect();
        let by_hunk = diff.hunks.iter().zip(&by_hunk).map(|(hunk, text)| Edit { range: diff.changed_range(hunk), text }).collect();
        for form in [diff::between(&old, &new), diff::tightened(&old, &edits), whole_lines(&old, &edits), by_hunk] {
            prop_assert_eq!(&form.apply(&old), &new);
        }
        prop_assert_eq!(edits.inverse(&old).apply(&new), old);
    }

    #[test]
    fn a_rewrite_keeps_the_ending_of_each_line_that_stays(old in text(60), added in "[a-z]{1,3}") {
        let old = old.replace("\r\r", "\r \r").replace("\r\r", "\r \r");
        let new = LfView::new(&old).rewrite(&format!("{added}x\n{}", to_lf(&old))).apply(&old);
        prop_assert_eq!(new.split_once('\n').unwrap().1, old);
    }

    #[test]
    fn a_rebase_keeps_both_sides_or_clashes((old, edits) in edited(), more in text(10)) {
        let new = edits.apply(&old);
        prop_assert!(rebase(&old, &edits, &new).unwrap().edits.apply(&new) == new);
        let [old, new] = [&old, &new].map(|text| format!("top\nfence\n{}", text.replace('\r', "")));
        let head = format!("{}!\n", more.replace('\r', ""));
        let current = old.replacen("top\n", &head, 1);
        let rebased = rebase(&old, &diff::between(&old, &new), &current).unwrap();
        prop_assert_eq!(rebased.edits.apply(&current), new.replacen("top\n", &head, 1));
    }

    #[test]
    fn positions_lead_back_to_their_offsets(text in text(40), units in prop::sample::select(&[Units::Utf8, Units::Utf16, Units::Utf32][..]), lone_cr_is_text: bool) {
        // Long enough for a rope of several leaves.
        let text = text.repeat(30);
        let (rope, counting) = (ropey::Rope::from_str(&text), Counting { units, lone_cr_is_text, every_cr_is_text: false });
        for offset in (0..=text.len()).step_by(37).filter(|at| text.is_char_boundary(*at) && !(text[..*at].ends_with('\r') && text[*at..].starts_with('\n'))) {
            let before = to_lf(&text[..offset]);
            let position = counting.position(&rope, offset);
            prop_assert_eq!(position.line, before.matches(|c| c == '\n' || (c == '\r' && !lone_cr_is_text)).count());
            prop_assert_eq!(counting.offset(&rope, position), Some(offset));
        }
    }

    #[test]
    fn a_saved_diff_means_the_hunks_that_are_left((old, edits) in edited(), dropped in 0..4usize) {
        let change = Arc::new(FileChange::new("f".into(), Operation::Edit, old.clone().into(), edits));
        let proposal = Proposal::new(String::new(), String::new(), Vec::new(), vec![change.clone()]);
        let written = editable_diff::write(&proposal, "").text;
        let mut edited: String = written.lines().map(|line| format!("{}\n", line.trim_end())).collect();
        if let Some((line, _)) = edited.lines().enumerate().filter(|(_, line)| line.starts_with("@@")).nth(dropped) {
            edited.replace_range(editable_diff::hunk_at(&edited, line + 1).unwrap(), "");
        }
        let expected = change.diff().only(|index| index != dropped).apply(&old);
        prop_assert_eq!(accepted_text(&change, editable_diff::read(&proposal, &written, edited.trim_end(), true).unwrap()), expected);
    }

    #[test]
    fn a_reviewers_final_text_is_what_is_taken((old, edits) in edited(), last in text(30)) {
        let change = Arc::new(FileChange::new("f".into(), Operation::Edit, old.into(), edits));
        prop_assert_eq!(change.taken_as(&to_lf(&change.new_text())), Taken::Whole);
        let last = last.replace('\r', "");
        let text = accepted_text(&change, Verdict::accepting(vec![change.taken_as(&last)], None));
        prop_assert_eq!(to_lf(&text), last);
    }
}

proptest! {
    #[test]
    fn any_pieces_of_a_block_give_whole_lines_of_the_old_or_the_new_text((old, edits) in edited(), picks: u64) {
        let (diff, new) = (LineDiff::new(&old, &edits), edits.apply(&old));
        let by_block = diff.split(&old, &diff.blocks);
        let pieces: Vec<Edits> = by_block.iter().flat_map(|block| diff.split(&old, block)).collect();
        let with = |picks: u64| {
            let mut kept = Edits::default();
            let picked = pieces.iter().enumerate().filter(|(index, _)| picks >> (index % 64) & 1 == 1);
            picked.flat_map(|(_, piece)| piece.iter()).for_each(|edit| kept.push_joined(edit.range, edit.text));
            kept.apply(&old)
        };
        prop_assert_eq!(with(u64::MAX), new.clone());
        for line in with(picks).split_inclusive('\n') {
            prop_assert!(old.split_inclusive('\n').chain(new.split_inclusive('\n')).any(|known| known == line), "{line:?}");
        }
    }
}
