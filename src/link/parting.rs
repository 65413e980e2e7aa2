//! Outcomes that an editor leaves behind when it quits before their callers came back for them.

use std::fs;

use crate::session::{OUTCOME_LIFE, Outcome};
use crate::text::Digest;
use crate::workspace::{disk, private};

const FOLDER: &str = "outcomes";

fn is_fresh(path: &std::path::Path) -> bool {
    disk::age(path).is_some_and(|age| age < OUTCOME_LIFE)
}

pub fn leave(key: Digest, outcome: &Outcome) -> std::io::Result<()> {
    let folder = private::in_home(FOLDER)?;
    private::make_folder(&folder)?;
    private::entries(&folder)
        .iter()
        .filter(|path| !is_fresh(path))
        .for_each(|path| drop(fs::remove_file(path)));
    private::write_file(&folder.join(key.to_string()), serde_json::to_vec(outcome)?)
}

pub fn collect(key: Digest) -> Option<Outcome> {
    let path = private::in_home(FOLDER).ok()?.join(key.to_string());
    let outcome = is_fresh(&path).then(|| serde_json::from_slice(&fs::read(&path).ok()?).ok())?;
    let _ = fs::remove_file(path);
    outcome
}
