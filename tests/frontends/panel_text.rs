//! The panel's list, written and read for random texts and patterns.

use std::sync::Arc;

use redline::change::{FileChange, Operation};
use redline::control::Control;
use redline::review::panel::{Choices, Fields, FoundFile, Head, Listing, Progress, Reading};
use redline::text::Edits;
use redline::tools::definition::SEARCH_AND_REPLACE;
use redline::tools::{Call, Job, Source};
use serde_json::json;

fn found(old: &Arc<String>, search: &str, replace: &str) -> Option<FoundFile> {
    let arguments =
        json!({ "path": "a", "search": search, "replace": replace, "use_regex": true, "multiline": true });
    let job = Job::typed(Call::new(&SEARCH_AND_REPLACE, arguments)).unwrap();
    let edits =
        job.run(Source { name: "a", text: Some(old), has_bom: false }, &Control::default()).ok()?.edits;
    let change = FileChange::new("a".into(), Operation::Edit, old.clone(), edits).into();
    Some(FoundFile { name: "a".into(), path: "a".into(), change })
}

fn list(file: &FoundFile, choices: Choices) -> (Listing, String) {
    let (fields, progress) =
        (Fields::searching("x"), Progress::Complete { idle_matches: 0, notes: Vec::new() });
    let listing = Listing::new(1, fields, progress, std::slice::from_ref(file), choices);
    let text = listing.fields.text() + &listing.text();
    (listing, text)
}

#[test]
fn skipping_any_match_leaves_just_that_one_whatever_the_replacement_becomes() {
    let (mut random, long, mut skips) = (fastrand::Rng::with_seed(14), "é-".repeat(130), 0);
    for _ in 0..600 {
        let pieces =
            ["ab", "ab", "a", " ", "\n", "\n", "\r\n", "\r", "12: ", "-", "+", "@@ a @@", "# ", &long];
        let old =
            Arc::new(String::from_iter((0..random.usize(1..40)).map(|_| random.choice(pieces).unwrap())));
        let search = random.choice(["ab", "a", r"ab\n", r"\n", r"b\n?a", "^", "$", "é"]).unwrap();
        let (first, second) =
            (random.choice(["X", r"X\nY", "<$&>"]).unwrap(), random.choice(["", "Z ", r"\nZ"]).unwrap());
        let (Some(file), Some(later)) = (found(&old, search, first), found(&old, search, second)) else {
            continue;
        };
        let (listing, mut text) = list(&file, Choices::default());
        let (head, mut skipped) = (Head::read(&text).unwrap(), Vec::new());
        for _ in 0..random.usize(..4) {
            let (reading, cursor) = (Reading::new(&listing, &text, &head), random.usize(..text.len()));
            if let Some((edits, _)) = reading.skipping_match(cursor) {
                skipped.push(reading.source_at(cursor).unwrap().offset);
                text = edits.apply(&text);
            }
        }
        if random.bool() {
            text = text.lines().map(|line| format!("{}\n", line.trim_end())).collect();
        }
        let reading = Reading::new(&listing, &text, &Head::read(&text).unwrap());
        assert_eq!(
            (reading.problem.clone(), reading.skipped()),
            (None, skipped.len()),
            "{old:?} {search}\n{text}"
        );
        skips += skipped.len();

        let (listing, text) = list(&later, reading.choices);
        let mut choices = Reading::new(&listing, &text, &Head::read(&text).unwrap()).choices;
        let expected: Edits =
            later.change.edits.iter().filter(|edit| !skipped.contains(&edit.range.start)).collect();
        assert_eq!(
            listing.accepted(&later, &mut choices, false).unwrap().0,
            expected,
            "{old:?} {search}\n{text}"
        );
    }
    assert!(skips > 200, "{skips}");
}
