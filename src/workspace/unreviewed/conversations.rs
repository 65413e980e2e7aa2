//! The agents' conversations in a project: which are in a turn, which have ended, and so who hears what.

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use sysinfo::{Pid, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System};

use crate::workspace::stamp::since_1970;

/// One that is silent for this long has ended, whatever its process does.
const LIFE: Duration = Duration::from_secs(24 * 3600);
/// A caller that tells of no turns has ended its turn once it has made no edit for this long.
const LONGEST_PAUSE: Duration = Duration::from_secs(5 * 60);
const SHELLS: [&str; 9] = ["sh", "bash", "dash", "zsh", "fish", "ksh", "cmd", "powershell", "pwsh"];

/// Microseconds since 1970.
pub(super) fn now() -> u64 {
    since_1970(SystemTime::now()).as_micros() as u64
}

pub(super) fn since(time: u64) -> Duration {
    Duration::from_micros(now().saturating_sub(time))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Process {
    id: u32,
    started: u64,
}

impl Process {
    /// The process, its parent, and whether it is a shell.
    fn look_up(id: Pid) -> Option<(Self, Option<Pid>, bool)> {
        let mut system = System::new().ok()?;
        let wanted = ProcessRefreshKind::nothing().without_tasks();
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[id]), false, wanted);
        let found = system.process(id).filter(|found| found.status() != ProcessStatus::Zombie)?;
        let is_shell =
            SHELLS.contains(&found.name().to_string_lossy().to_lowercase().trim_end_matches(".exe"));
        Some((Self { id: id.as_u32(), started: found.start_time() }, found.parent(), is_shell))
    }

    pub fn own() -> Option<Self> {
        Some(Self::look_up(sysinfo::get_current_pid().ok()?)?.0)
    }

    /// The program that has started this one, past any shell between them.
    pub fn caller() -> Option<Self> {
        let own = Self::look_up(sysinfo::get_current_pid().ok()?);
        let above = std::iter::successors(own, |(_, parent, _)| Self::look_up((*parent)?));
        above.skip(1).take(3).find(|(_, _, is_shell)| !is_shell).map(|(process, ..)| process)
    }

    /// The start time is worked out from the clock, which drifts.
    fn is_running(self) -> bool {
        Self::look_up(Pid::from_u32(self.id)).is_some_and(|(now, ..)| now.started.abs_diff(self.started) < 5)
    }
}

/// Who speaks to the store.
pub struct Conversation<'a> {
    /// The session's id. A subagent has a space and its own id after that.
    pub id: &'a str,
    /// Finds the process that lives as long as the conversation can go on.
    pub process: fn() -> Option<Process>,
}

fn session_of(id: &str) -> &str {
    id.split(' ').next().unwrap_or(id)
}

fn is_subagent(id: &str) -> bool {
    session_of(id) != id.trim_end()
}

/// Whether `id` is `speaker`, or one of its subagents.
pub(super) fn belongs_to(id: &str, speaker: &str) -> bool {
    id == speaker || !is_subagent(speaker) && session_of(id) == session_of(speaker)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TurnPoint {
    TurnStart,
    /// A hook runs before or after a tool.
    Tool,
    /// A caller that tells of no turns makes a call.
    Call,
    TurnEnd,
    End,
}

impl TurnPoint {
    pub(super) fn is_between_turns(self) -> bool {
        matches!(self, Self::TurnStart | Self::TurnEnd | Self::End)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Session {
    process: Option<Process>,
    first_seen: u64,
    last_seen: u64,
    is_in_turn: bool,
    /// The person has let the rest of this turn through.
    is_let_through: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Sessions(BTreeMap<String, Session>);

impl Sessions {
    fn entry(&mut self, id: &str) -> &mut Session {
        let new = || Session { first_seen: now(), last_seen: now(), ..Session::default() };
        self.0.entry(session_of(id).into()).or_insert_with(new)
    }

    pub fn note(&mut self, conversation: &Conversation, point: TurnPoint) {
        self.0.retain(|_, session| since(session.last_seen) < LIFE);
        let ends_turn = point.is_between_turns();
        if ends_turn && is_subagent(conversation.id) {
            return;
        }
        if point == TurnPoint::End {
            self.0.remove(session_of(conversation.id));
            return;
        }
        let session = self.entry(conversation.id);
        let (is_in_turn, pause) = (point != TurnPoint::TurnEnd, since(session.last_seen));
        if ends_turn || point == TurnPoint::Call && pause > LONGEST_PAUSE {
            session.is_let_through = false;
        }
        // Most hooks then have nothing to write. A conversation may be resumed in another process.
        if ends_turn || session.is_in_turn != is_in_turn || pause > LONGEST_PAUSE / 10 {
            (session.last_seen, session.is_in_turn, session.process) =
                (now(), is_in_turn, (conversation.process)());
        }
    }

    pub fn let_through(&mut self, id: &str) {
        let session = self.entry(id);
        (session.is_let_through, session.last_seen) = (true, now());
    }

    pub fn is_let_through(&self, id: &str) -> bool {
        self.0.get(session_of(id)).is_some_and(|session| session.is_let_through)
    }

    pub fn has_ended(&self, id: &str) -> bool {
        let is_over = |session: &Session| {
            since(session.last_seen) > LIFE || session.process.is_some_and(|process| !process.is_running())
        };
        self.0.get(session_of(id)).is_none_or(is_over)
    }

    /// Whether `listener` is to hear what is meant for `id`.
    pub fn reaches(&self, id: &str, listener: &str) -> bool {
        let has_taken_over = || {
            let both = self.0.get(session_of(id)).zip(self.0.get(session_of(listener)));
            both.is_some_and(|(old, new)| {
                !old.is_in_turn && old.process == new.process && old.last_seen <= new.first_seen
            })
        };
        belongs_to(id, listener) || !is_subagent(listener) && (has_taken_over() || self.has_ended(id))
    }
}
