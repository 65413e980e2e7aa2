//! `redline hook`: has an agent's own edits and shell commands reviewed, before or afterwards, and tells its model
//! what the person has said. The agent does the writing.

mod after;
mod agents;
mod before;
mod editors;
mod event;
mod meaning;
mod pending;
mod process;
mod project;
mod stores;
mod swap;
mod words;
mod written;

use std::time::Duration;

use serde_json::Value;

pub use self::agents::Agent;

use self::after::Settled;
use self::event::{Adapter, Edit, Event, Moment, Reply};
use self::pending::Pending;
use self::project::Project;
use crate::failure::Code;
use crate::tasks::contained;

const INTERRUPT_PERIOD: Duration = Duration::from_millis(100);
/// Claude Code ignores a hook that would keep one turn going more often.
const MOST_CONTINUATIONS: usize = 8;

/// The reply to `payload`, if it needs one. One that is not known needs none. `asks` is for Gemini CLI.
pub async fn answer(agent: Agent, asks: bool, payload: &[u8]) -> Option<Value> {
    let (adapter, payload) = (agent.adapter(asks), parse(payload)?);
    let event = adapter.event(&payload)?;
    let reply =
        contained(reply(&*adapter, &event, &payload)).await.unwrap_or_else(|failure| match event.moment {
            Moment::BeforeEdit(_) => Reply::Refuse(words::failure(&failure, adapter.names())),
            _ => Reply::StepAside,
        });
    if let Reply::Refuse(news) = &reply
        && !adapter.is_heard(&payload, event.began.elapsed())
    {
        let news = news.trim_start_matches("About an earlier edit: ");
        Pending::Untold(format!("About an earlier edit: {news}")).leave(&event);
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
    let project = Project::of(event);
    match &event.moment {
        Moment::BeforeEdit(edit) => before_edit(adapter, event, &project, payload, edit).await,
        Moment::BeforeUnclearEdit(reason) if before::decides_in(event, &project) => {
            Reply::Refuse(words::failure(&Code::InvalidParameter.because(reason), adapter.names()))
        }
        Moment::BeforeUnclearEdit(_) | Moment::BeforeCommand => {
            if project.stores.len() > 1 {
                Pending::Command(project.stores.clone()).leave(event);
            }
            stores::begin_command(event, &project);
            Reply::StepAside
        }
        _ => tell(adapter, event, &project, payload).await,
    }
}

async fn before_edit(
    adapter: &dyn Adapter,
    event: &Event,
    project: &Project,
    payload: &Value,
    edit: &Edit,
) -> Reply {
    let Settled { mut news, changes, .. } = after::settle(event, project, adapter.names()).await;
    if !changes.is_empty() {
        news.extend(stores::visit(event, project, &changes, false));
    }
    let mut is_interrupted = adapter.interrupt_check(payload);
    let interrupt = async {
        tokio::time::sleep(INTERRUPT_PERIOD).await;
        while !process::has_agent_ended() && !is_interrupted.as_mut().is_some_and(|check| check()) {
            tokio::time::sleep(INTERRUPT_PERIOD).await;
        }
    };
    let reply = tokio::select! {
        reply = before::run(adapter, event, project, edit, &mut news) => reply,
        () = interrupt => {
            keep_for_later(news, event);
            let failure = Code::NotApplied.because("The turn was interrupted before the person had decided.");
            return Reply::Refuse(words::failure(&failure, adapter.names()));
        }
    };
    match reply.unwrap_or_else(|failure| Reply::Refuse(words::failure(&failure, adapter.names()))) {
        // No hook follows a refusal, and a revert may be its cause.
        Reply::Refuse(reason) => {
            let is_heard = adapter.is_heard(payload, event.began.elapsed());
            news.extend(stores::visit(event, project, &[], is_heard));
            Reply::Refuse(words::joined(news.into_iter().chain([reason])).unwrap_or_default())
        }
        reply => {
            keep_for_later(news, event);
            reply
        }
    }
}

/// Records what the agent has done, and gives its model the news if it would hear them.
async fn tell(adapter: &dyn Adapter, event: &Event, project: &Project, payload: &Value) -> Reply {
    let Settled { mut news, has_untold, changes, other_stores, asked } =
        after::settle(event, project, adapter.names()).await;
    stores::end_command_in(&other_stores, event, project);
    let continuations = match event.moment {
        Moment::TurnEnd { was_continued: true } => pending::continuations(event),
        _ => 0,
    };
    let is_heard = !matches!(event.moment, Moment::Idle | Moment::ConversationEnd)
        && continuations < MOST_CONTINUATIONS
        && adapter.is_heard(payload, event.began.elapsed())
        && !project.is_left_alone();
    let from_stores = stores::visit(event, project, &changes, is_heard);
    let is_at_end = matches!(event.moment, Moment::TurnEnd { .. } | Moment::AfterText);
    // Only what was waiting to be said is worth going on for, so that the turn comes to an end.
    let is_told = is_heard && (!is_at_end || has_untold || !from_stores.is_empty());
    news.extend(from_stores);
    if !is_told {
        keep_for_later(news, event);
        return Reply::StepAside;
    }
    news.extend(editors::late_errors(event, project, &asked).await);
    let Some(news) = words::joined(news) else { return Reply::StepAside };
    if is_at_end {
        pending::set_continuations(event, continuations + 1);
        return Reply::Continue(news);
    }
    Reply::Tell(news)
}

fn keep_for_later(news: Vec<String>, event: &Event) {
    words::joined(news).into_iter().for_each(|news| Pending::Untold(news).leave(event));
}
