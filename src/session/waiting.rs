//! Waits for the saves that a caller needs, and looks at the files before it is given its report.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

use super::carry_out::Finished;
use super::context::Context;
use super::report::{FileReport, FileState};
use crate::control::Control;
use crate::tasks::off_thread;
use crate::text::words::listed;

/// An editor that is not attached to a file saves it without telling us.
const LOOK_PERIOD: Duration = Duration::from_millis(500);

/// `finished` as it stands once its buffers are saved, or at `until`. A report that `is_old` is checked whole.
pub async fn settle(
    context: &Arc<Context>,
    mut finished: Arc<Finished>,
    mut is_old: bool,
    until: Instant,
    control: &Control,
) -> Arc<Finished> {
    let is_open = |file: &FileReport| file.in_editor && file.state != FileState::Saved;
    let (mut saves, mut closed) = (context.buffers.watch_saves(), context.is_closed.subscribe());
    while finished.report.files.iter().any(|file| is_old || is_open(file)) {
        context.await_reopening().await;
        let is_last_look = Instant::now() >= until || *closed.borrow_and_update();
        let (own_context, mut now) = (context.clone(), Finished::clone(&finished));
        let look = move || (now.look_again(&own_context, |file| is_old || is_open(file)), now);
        let Ok((awaits_save, now)) = off_thread(look).await else { break };
        (finished, is_old) = (now.into(), false);
        if is_last_look || !awaits_save {
            break;
        }
        let names: Vec<_> =
            finished.report.files.iter().filter(|file| is_open(file)).map(|file| &file.name).collect();
        control.report(format!("Accepted; waiting for {} to be saved", listed(&names, names.len())));
        tokio::select! {
            _ = saves.changed() => {}
            _ = closed.changed() => {}
            () = tokio::time::sleep_until(until.min(Instant::now() + LOOK_PERIOD)) => {}
        }
    }
    finished
}
