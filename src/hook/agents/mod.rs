//! One adapter for each agent: its payloads in, its replies out.

mod claude;
mod codex;
mod gemini;
mod opencode;

use std::path::{Path, PathBuf};
use std::time::Instant;

use serde_json::Value;

use super::event::{Adapter, Event, Moment};
use crate::workspace::guard;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Agent {
    Claude,
    Codex,
    Gemini,
    Opencode,
}

impl Agent {
    /// See `Gemini::asks`.
    pub(super) fn adapter(self, asks: bool) -> Box<dyn Adapter> {
        match self {
            Self::Claude => Box::new(claude::Claude),
            Self::Codex => Box::new(codex::Codex),
            Self::Gemini => Box::new(gemini::Gemini { asks }),
            Self::Opencode => Box::new(opencode::Opencode),
        }
    }
}

fn folder_of(payload: &Value) -> Option<&Path> {
    payload["cwd"].as_str().map(Path::new).filter(|folder| folder.is_absolute())
}

/// The parts that every agent's payload has. A subagent has a conversation of its own.
fn event_of(payload: &Value, moment: Moment, call: &Value) -> Option<Event> {
    let (session, subagent) =
        (payload["session_id"].as_str()?, payload["agent_id"].as_str().unwrap_or_default());
    Some(Event {
        moment,
        began: Instant::now(),
        conversation: format!("{session} {subagent}"),
        call: call.as_str().unwrap_or_default().into(),
        running: Vec::new(),
        has_earlier_edit: false,
        folder: folder_of(payload)?.into(),
        start_folder: None,
    })
}

fn turn_end(payload: &Value) -> Moment {
    Moment::TurnEnd { was_continued: payload["stop_hook_active"] == true }
}

fn path_in(variable: &str) -> Option<PathBuf> {
    std::env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute())
}

/// Whether `path` lies in `below` of the folder that `variable` names, which is by default `default` in the home folder.
fn is_in(path: &Path, (variable, default): (&str, &str), below: &[&str]) -> bool {
    let folder = path_in(variable).or_else(|| Some(std::env::home_dir()?.join(default)));
    let folder = folder.and_then(|folder| guard::resolve(&folder).ok());
    folder.is_some_and(|folder| below.iter().any(|below| path.starts_with(folder.join(below))))
}

/// Whether some folder above `path` ends in `folders`.
fn is_below(path: &Path, folders: &str) -> bool {
    path.ancestors().skip(1).any(|above| above.ends_with(folders))
}
