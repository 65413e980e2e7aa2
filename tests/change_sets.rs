//! Change sets through the library: deletions, moves, and a verdict that applies nothing.

use std::fs;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use redline::change::{FileChange, Operation};
use redline::control::Control;
use redline::link::{Dispatcher, Reviewer};
use redline::present::{self, Status};
use redline::session::report::Ending;
use redline::session::{Approval, BareWrite, CallerId, Direction, Policy, Report, Request, Task};
use redline::text::{Edits, diff};
use redline::tools::Call;
use redline::tools::definition::APPLY_PATCH;
use redline::workspace::outside_write::Snapshot;

fn change(name: &str, operation: Operation, old: &str, new: &str) -> Arc<FileChange> {
    FileChange::new(name.into(), operation, Arc::new(old.into()), diff::between(old, new)).into()
}

fn every_operation() -> Task {
    Task::Changes(vec![
        change("edited", Operation::Edit, "one\ntwo\n", "1\ntwo\n"),
        change("new/made", Operation::Create, "", "made\n"),
        change("deleted", Operation::Delete, "gone\n", ""),
        change("moved", Operation::Move { to: "new/place".into() }, "a\nb\nc\n", "A\nb\nc\n"),
    ])
}

fn as_patch() -> Task {
    let patch = "*** Begin Patch\n*** Update File: edited\n-one\n+1\n*** Add File: new/made\n+made\n\
        *** Delete File: deleted\n*** Update File: moved\n*** Move to: new/place\n@@\n-a\n+A\n*** End Patch\n";
    Call::new(&APPLY_PATCH, serde_json::json!({ "patch": patch })).into()
}

async fn run(root: &Path, task: Task, policy: Policy, meanwhile: fn(&Path)) -> Report {
    let own_root = root.to_path_buf();
    let reviewer = Reviewer {
        wait: Duration::MAX,
        is_present: true,
        ask: Box::new(move |plan| {
            meanwhile(&own_root);
            Box::pin(async move { Ok(plan.proposal.accepted_whole(None)) })
        }),
    };
    let (request, dispatcher) =
        (Request { task, roots: vec![root.into()], policy }, Dispatcher::new(root.into()));
    dispatcher
        .run(request, Duration::ZERO, Some(reviewer), &Control::default())
        .await
        .unwrap_or_else(Report::from)
}

fn files(root: &Path) -> Vec<String> {
    let names = ["edited", "new/made", "deleted", "moved", "new/place"].into_iter();
    names.filter_map(|name| Some(format!("{name}: {}", fs::read_to_string(root.join(name)).ok()?))).collect()
}

/// It is the only test here, as it sets the home folder for the whole process.
#[test]
fn a_change_set_lands_whole_or_not_at_all_and_can_be_undone() {
    let scratch = tempfile::tempdir().unwrap();
    let root = dunce::canonicalize(scratch.path()).unwrap().join("project");
    for name in ["HOME", "USERPROFILE"] {
        // SAFETY: no other thread runs yet.
        unsafe { std::env::set_var(name, scratch.path()) };
    }
    fs::create_dir(&root).unwrap();
    for (name, text) in [("edited", "one\ntwo\n"), ("deleted", "gone\n"), ("moved", "a\nb\nc\nlater\n")] {
        fs::write(root.join(name), text).unwrap();
    }
    let before = files(&root);
    let policy = |approval| Policy::agent(approval, CallerId::Commands);
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
        for task in [every_operation(), as_patch()] {
            let verdict =
                run(&root, task, Policy { applies: false, ..policy(Approval::Review) }, |_| {}).await;
            let Ending::Accepted(writes) = &verdict.ending else { panic!("{verdict:?}") };
            let on_disk = |write: &BareWrite| write.on(&Snapshot::take(&write.path).unwrap()).unwrap();
            let writes: Vec<_> = writes.iter().map(on_disk).collect();
            let results = writes.iter().flat_map(|write| write.results());
            let mut texts: Vec<_> = results.map(|(path, text)| (path.to_path_buf(), text)).collect();
            let expected = [
                ("deleted", None),
                ("edited", Some("1\ntwo\n")),
                ("moved", None),
                ("new/made", Some("made\n")),
                ("new/place", Some("A\nb\nc\nlater\n")),
            ];
            texts.sort();
            assert_eq!(texts, expected.map(|(name, text)| (root.join(name), text.map(String::from))));
            assert_eq!(files(&root), before);
        }

        let touch = |root: &Path| fs::write(root.join("deleted"), "gone\nbut wanted\n").unwrap();
        assert_eq!(
            present::status(&run(&root, every_operation(), policy(Approval::Review), touch).await),
            Status::Failed
        );
        fs::write(root.join("deleted"), "gone\n").unwrap();
        assert_eq!(files(&root), before);

        let applied = run(&root, every_operation(), policy(Approval::Review), |_| {}).await;
        let after = files(&root);
        assert_eq!(after, ["edited: 1\ntwo\n", "new/made: made\n", "new/place: A\nb\nc\nlater\n"]);
        assert!(
            applied.diff.contains("rename from moved\nrename to new/place\n")
                && applied.diff.contains("+++ /dev/null")
        );
        for (direction, expected) in [(Direction::Undo, &before), (Direction::Redo, &after)] {
            run(&root, Task::Revert { direction, id: None }, policy(Approval::Given), |_| {}).await;
            assert_eq!(files(&root), *expected);
        }
    });
    assert_eq!(change("a", Operation::Create, "", "x\n").inverse().edits, Edits::one(0..2, ""));
}
