//! Reports that a caller has yet to collect. They are stored as soon as they exist, because an editor may
//! kill its server at any moment.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime};
use std::{fs, io};

use serde::{Deserialize, Serialize};

use super::call::{CallHandle, Party, Stage};
use super::carry_out::Finished;
use super::request::{CallerId, Policy};
use crate::text::Digest;
use crate::workspace::{busy, disk, private};

/// After this, the same call is a new call.
pub const OUTCOME_LIFE: Duration = Duration::from_secs(3600);

#[derive(Serialize, Deserialize)]
struct Stored {
    key: Digest,
    policy: Policy,
    ended: SystemTime,
    owed: Vec<CallerId>,
    served: HashSet<CallerId>,
    finished: Arc<Finished>,
}

fn folder() -> io::Result<PathBuf> {
    private::in_home("outcomes")
}

fn path(key: Digest) -> io::Result<PathBuf> {
    Ok(folder()?.join(format!("{key}.json")))
}

/// Stores `finished` if `call` is owed to anyone, and otherwise removes what was stored.
pub fn sync(call: &CallHandle, finished: &Arc<Finished>, ended: SystemTime) {
    let Some(key) = call.key else { return };
    let store = || {
        let (folder, path) = (folder()?, path(key)?);
        private::make_folder(&folder)?;
        let is_old = |path: &PathBuf| disk::age(path).is_some_and(|age| age > OUTCOME_LIFE);
        private::entries(&folder).into_iter().filter(is_old).for_each(|path| drop(fs::remove_file(path)));
        let parties = call.parties.lock().unwrap();
        let (owed, served) = (parties.owed.keys().cloned().collect(), parties.served.clone());
        drop(parties);
        let stored =
            Stored { key, policy: call.policy.clone(), ended, owed, served, finished: finished.clone() };
        let staging = path.with_extension(private::token());
        private::write_file(&staging, serde_json::to_vec(&stored)?)?;
        busy::rename(staging, path)
    };
    if !call.is_owed() {
        let _ = path(key).and_then(fs::remove_file);
    } else if let Err(error) = store() {
        tracing::warn!(%error, "cannot store the outcome");
    }
}

fn read(path: PathBuf) -> Option<Arc<CallHandle>> {
    let Stored { key, policy, ended, owed, served, finished } =
        serde_json::from_slice(&fs::read(path).ok()?).ok()?;
    let (id, title) = (finished.report.id.clone()?, finished.report.title.clone());
    let call = CallHandle::new(id, title, policy, Some(key), Stage::Ended(finished, ended));
    let mut parties = call.parties.lock().unwrap();
    parties.owed = owed.into_iter().map(|caller| (caller, Party { waiting: 0, will_return: true })).collect();
    parties.served = served;
    drop(parties);
    Some(call)
}

pub fn by_key(key: Digest) -> Option<Arc<CallHandle>> {
    read(path(key).ok()?)
}

pub fn by_id(id: &str) -> Option<Arc<CallHandle>> {
    private::entries(&folder().ok()?).into_iter().filter_map(read).find(|call| call.id == id)
}
