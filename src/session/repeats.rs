//! Decides whether a call repeats an earlier one. Nothing else does.

use std::sync::Arc;

use super::call::CallHandle;
use super::carry_out::Finished;
use super::context::Context;
use super::report::{Ending, FileReport};
use super::request::CallerId;
use super::uncollected::{self, OUTCOME_LIFE};
use crate::text::Digest;

/// Whether the same call from `caller` joins `earlier` or collects its report. It may block.
pub fn answers_repeat(context: &Context, earlier: &CallHandle, caller: &CallerId) -> bool {
    let is_reviewed = earlier.policy.approval.needs_verdict();
    let Some((finished, at)) = earlier.ending() else { return is_reviewed || earlier.is_owed() };
    let is_owed = earlier.is_owed() && {
        let parties = earlier.parties.lock().unwrap();
        parties.owed.contains_key(caller) || !parties.served.contains(caller)
    };
    let answers = at.elapsed().unwrap_or_default() < OUTCOME_LIFE
        && match finished.report.ending {
            Ending::Rejected => is_owed,
            // Until the disk has a reviewed edit, a caller who reads the disk may take it for lost.
            Ending::Committed if is_owed || (is_reviewed && finished.report.has_unsaved_file()) => {
                let mut now = Finished::clone(&finished);
                now.look_again(context, |_| true);
                // While any file still has the edit, a new call would make it there a second time.
                now.report.has_unsaved_file()
                    || (is_owed && now.report.files.iter().any(FileReport::has_edit))
                    // In doubt the caller hears that the edit is gone, and reads the file before it tries again.
                    || (is_owed && now.landed.iter().any(|(_, landed)| landed.may_live_on(context)))
            }
            // Once a file has changed, what made the commit fail may be over.
            Ending::Failed(_) => is_owed && finished.failed_on.iter().all(|file| file.is_unchanged(context)),
            _ => false,
        };
    if is_owed && !answers {
        // This caller has moved on. Others may still ask for the report by its id.
        let mut parties = earlier.parties.lock().unwrap();
        parties.owed.retain(|id, party| id != caller || party.waiting > 0);
        parties.served.insert(caller.clone());
        drop(parties);
        uncollected::sync(earlier, &finished, at);
    }
    answers
}

/// The earlier call that one with `key` repeats: one of `live`, or else one that another process has left.
pub fn earlier_call(
    context: &Context,
    live: Vec<Arc<CallHandle>>,
    key: Digest,
    caller: &CallerId,
) -> Option<Arc<CallHandle>> {
    let answers = |call: &Arc<CallHandle>| answers_repeat(context, call, caller);
    live.into_iter().find(answers).or_else(|| uncollected::by_key(key).filter(answers))
}
