//! `redline hook`: has an agent's own edits reviewed. The agent does the writing.

mod after;
mod agents;
mod before;
mod event;
mod pending;
mod process;
mod project;
mod swap;
mod words;

use std::time::{Duration, Instant};

use serde_json::Value;

pub use self::agents::Agent;

use self::event::{Adapter, Event, Moment, Reply};
use self::pending::Pending;
use self::project::Project;
use crate::failure::Code;
use crate::tasks::contained;

const INTERRUPT_PERIOD: Duration = Duration::from_millis(100);

/// The reply to `payload`, if it needs one. One that is not known needs none. `asks` is for Gemini CLI.
pub async fn answer(agent: Agent, asks: bool, payload: &[u8]) -> Option<Value> {
    let (adapter, payload) = (agent.adapter(asks), parse(payload)?);
    let event = adapter.event(&payload)?;
    let started = Instant::now();
    let reply = reply(&*adapter, &event, &payload).await;
    if let Reply::Refuse(news) | Reply::Tell(news) = &reply
        && !adapter.is_heard(&payload, started.elapsed())
    {
        Pending::Untold(format!(
            "About an earlier edit: {}",
            news.trim_start_matches("About an earlier edit: ")
        ))
        .leave(&event);
    }
    adapter.answer(payload, reply)
}

/// JavaScript escapes half of a surrogate pair in JSON, and writes U+FFFD for it to a file.
fn parse(payload: &[u8]) -> Option<Value> {
    serde_json::from_slice(payload).ok().or_else(|| {
        let escape =
            regex::bytes::Regex::new(r"(\\\\)|\\u[dD][89a-fA-F][0-9a-fA-F]{2}").expect("it is valid");
        let mended = escape.replace_all(payload, |found: &regex::bytes::Captures| match found.get(1) {
            Some(_) => r"\\",
            None => r"\ufffd",
        });
        serde_json::from_slice(&mended).ok()
    })
}

async fn reply(adapter: &dyn Adapter, event: &Event, payload: &Value) -> Reply {
    if matches!(event.moment, Moment::BeforeOtherTool) {
        return Reply::StepAside;
    }
    let (project, names) = (Project::of(event), adapter.names());
    if let Moment::BeforeUnclearEdit(reason) = &event.moment {
        let refusal = words::failure(&Code::InvalidParameter.because(reason), names);
        return if project.editors().is_empty() { Reply::StepAside } else { Reply::Refuse(refusal) };
    }
    let mut news = after::settle(event, &project, names).await;
    let Moment::BeforeEdit(edit) = &event.moment else {
        news.extend(after::late_errors(event, &project).await);
        return words::joined(news).map_or(Reply::StepAside, Reply::Tell);
    };
    let mut is_interrupted = adapter.interrupt_check(payload);
    let interrupt = async {
        tokio::time::sleep(INTERRUPT_PERIOD).await;
        while !process::has_agent_ended() && !is_interrupted.as_mut().is_some_and(|check| check()) {
            tokio::time::sleep(INTERRUPT_PERIOD).await;
        }
    };
    let reply = tokio::select! {
        reply = contained(before::run(adapter, event, &project, edit, &mut news)) => reply.flatten(),
        () = interrupt => Err(Code::NotApplied.because("The turn was interrupted before the person had decided.")),
    };
    match reply.unwrap_or_else(|failure| Reply::Refuse(words::failure(&failure, names))) {
        Reply::Refuse(reason) => {
            Reply::Refuse(words::joined(news.into_iter().chain([reason])).unwrap_or_default())
        }
        reply => {
            words::joined(news).into_iter().for_each(|news| Pending::Untold(news).leave(event));
            reply
        }
    }
}
