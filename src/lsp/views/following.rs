//! The time after a verdict: the next proposal may open by itself, and a repeated key must not decide that one.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use tokio::sync::{Notify, watch};

use crate::session::Policy;

/// No one has read a proposal that has been on the screen for less than this.
const GLANCE: Duration = Duration::from_millis(500);
/// A held key starts to repeat within this.
pub const REPEAT_DELAY: Duration = Duration::from_millis(700);
pub const TOO_SOON: &str = "That key came too soon to count. Look, then press it again.";

/// A verdict after which nothing has opened yet.
pub struct Awaited {
    /// The policy of the call that was decided.
    pub policy: Policy,
    /// The window's count of the person's actions at the verdict.
    pub actions: u64,
    pub arrived: Notify,
    pub is_over: watch::Sender<bool>,
}

#[derive(Default)]
struct State {
    awaited: Option<Arc<Awaited>>,
    last_key: Option<Instant>,
    /// The proposal that keys do not decide yet, and when its time on the screen began. That is `None` while it opens.
    unseen: Option<(String, Option<Instant>)>,
}

#[derive(Default)]
pub struct Following(Mutex<State>);

impl Following {
    /// A verdict has been given, which ends the wait that followed the last one.
    pub fn begin(&self, policy: Policy, actions: u64) -> Arc<Awaited> {
        let (arrived, is_over) = Default::default();
        let awaited = Arc::new(Awaited { policy, actions, arrived, is_over });
        let mut state = self.0.lock().unwrap();
        state.last_key = Some(Instant::now());
        state
            .awaited
            .replace(awaited.clone())
            .iter()
            .for_each(|earlier| _ = earlier.is_over.send_replace(true));
        awaited
    }

    /// The verdict that waits for a proposal with `policy`.
    pub fn awaiting(&self, policy: &Policy) -> Option<Arc<Awaited>> {
        let awaited = self.0.lock().unwrap().awaited.clone();
        awaited.filter(|awaited| awaited.policy.is_same_agent(policy) && !*awaited.is_over.borrow())
    }

    /// The proposal `id` is about to open where a key may be repeating.
    pub fn opening(&self, id: &str) {
        self.0.lock().unwrap().unseen = Some((id.into(), None));
    }

    /// The person can see the proposal `id` from now on.
    pub fn visible(&self, id: &str) {
        if let Some((_, since)) = self.0.lock().unwrap().unseen.as_mut().filter(|(unseen, _)| unseen == id) {
            *since = Some(Instant::now());
        }
    }

    /// The person has edited the proposal `id` or asked for it, so their next key is meant for it.
    pub fn seen(&self, id: &str) {
        self.0.lock().unwrap().unseen.take_if(|(unseen, _)| unseen == id);
    }

    /// A verdict key has opened a review.
    pub fn note_key(&self) {
        self.0.lock().unwrap().last_key = Some(Instant::now());
    }

    /// Whether a verdict key comes too soon for the proposal `id`. If so, its time on the screen begins again.
    pub fn ignores_key(&self, id: &str) -> bool {
        self.ignores_key_at(id, Instant::now())
    }

    /// As `ignores_key`, for a key that has been on its way since `pressed`.
    pub fn ignores_key_at(&self, id: &str, pressed: Instant) -> bool {
        let mut state = self.0.lock().unwrap();
        let may_be_held = state.last_key.is_some_and(|at| pressed.duration_since(at) < REPEAT_DELAY);
        match state.unseen.as_mut().filter(|(unseen, _)| unseen == id) {
            Some((_, None)) => true,
            Some((_, Some(since))) if may_be_held || pressed.duration_since(*since) < GLANCE => {
                *since = Instant::now();
                true
            }
            _ => false,
        }
    }
}
