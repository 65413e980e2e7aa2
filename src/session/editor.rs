//! What a session needs of the editor that it serves.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;

use super::{Outcome, Placed, Ticket};
use crate::failure::Result;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sending {
    Approved,
    /// The editor asks the person about each hunk first.
    ForPreview,
}

pub trait Editor: Send + Sync {
    /// Whether a call made in the editor sends its edit to this closed file there too.
    fn takes_closed(&self, file: &Placed) -> bool;

    /// `file` as this editor can make it, with a note where that falls short.
    fn fit(&self, file: Placed) -> Result<(Placed, Option<String>)>;

    /// Asks the editor to apply `files`. An `Ok` is only its word; an error has its reason.
    fn send<'a>(
        &'a self,
        files: &'a [Placed],
        sending: Sending,
        label: &'a str,
    ) -> BoxFuture<'a, Result<(), String>>;

    /// How long typing can take to reach us.
    fn typing_lag(&self) -> Duration;

    /// How long to wait before believing that a file is closed.
    fn reopening_lag(&self) -> Duration;

    /// Whether it may hold files that it has not announced.
    fn hides_files(&self) -> bool;

    /// Asks it to save `files`, if it can be asked.
    fn save(&self, files: &[Placed]);

    /// A proposal has begun to wait.
    fn waiting(&self, ticket: &Arc<Ticket>);

    fn ended(&self, ticket: &Arc<Ticket>, outcome: &Arc<Outcome>);

    /// Shows the person one line.
    fn tell(&self, line: &str);
}
