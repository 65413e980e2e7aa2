//! Looks after what a window leaves when it crashes or quits: proposals that no one can see, and kept
//! adjustments that no one was told of.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::sleep;

use super::client::Client;
use super::roots::Roots;
use super::window::EditorWindow;
use crate::link::{EditorInfo, Window};
use crate::present::person;
use crate::session::Session;
use crate::workspace::kept;

/// The seconds between looks for adjustments. After a reload, the old window's server may still run for a few seconds.
const FIRST_PAUSES: [u64; 4] = [0, 1, 2, 2];
const LATER_PAUSE: u64 = 5;
const PING_PERIOD: Duration = Duration::from_secs(2);
/// A window that is only busy answers before this many pings have failed.
const MISSED_PINGS: usize = 5;

pub struct Orphans {
    pub client: Client,
    pub session: Arc<Session>,
    pub roots: Arc<Roots>,
    pub window: Arc<EditorWindow>,
}

impl Orphans {
    /// Tells the person of the adjustments that other windows leave, for as long as this one lives.
    pub async fn announce(self: Arc<Self>) {
        for seconds in FIRST_PAUSES.into_iter().chain(std::iter::repeat(LATER_PAUSE)) {
            sleep(Duration::from_secs(seconds)).await;
            let roots = self.roots.resolved();
            if roots.iter().all(|root| kept::orphans(root).is_empty()) || self.window.is_gone().await {
                continue;
            }
            let names: Vec<_> = roots.iter().flat_map(|root| kept::announce_orphans(root)).collect();
            if !names.is_empty() {
                let kept = person::adjustments_kept(&names.join(", "));
                self.client.say_kept(&format!("{kept} That review ended with the editor."));
            }
        }
    }

    /// A message has just named the kept file `name`. If no window was there to show it, the next one will.
    pub async fn leave_if_unheard(self: Arc<Self>, name: String) {
        if self.window.is_gone().await {
            self.roots.resolved().iter().for_each(|root| kept::mark_untold(&root.join(&name)));
        }
    }

    /// Returns once proposals wait in a crashed window, and another editor could show them. With no other they stay,
    /// as a window that has only lost its connection may come back.
    pub async fn until_replaced(&self) {
        let mut missed = 0;
        while missed < MISSED_PINGS || !self.has_successor() {
            sleep(PING_PERIOD).await;
            let is_missed = !self.session.calls.waiting().is_empty() && self.window.is_gone().await;
            missed = if is_missed { missed + 1 } else { 0 };
        }
    }

    fn has_successor(&self) -> bool {
        let (others, roots) = (EditorInfo::all_but(&self.session.calls.token), self.roots.resolved());
        others.is_ok_and(|others| others.iter().any(|other| roots.iter().any(|root| other.holds(root))))
    }
}
