//! Titles that tell waiting proposals apart.

use std::sync::Arc;

use super::plan::Plan;
use crate::text::hunks::Sign;
use crate::text::words::{shortened, visible};

const MOST_QUOTED_CHARS: usize = 40;
const MOST_NAME_CHARS: usize = 24;

/// The line where `plan` starts, with the first text that it adds there, or else removes.
fn first_change(plan: &Plan) -> Option<String> {
    let change = plan.proposal.changes.first()?;
    let hunk = change.diff().hunks.first()?;
    let line = change.first_changed_line() + 1;
    let place = match plan.files.len() {
        1 => format!("line {line}"),
        _ => format!("{}:{line}", change.name),
    };
    let first = |wanted: Sign| {
        let mut rows = change.diff().rows(&change.old, hunk).map(|(sign, row)| (sign, row.trim()));
        let (_, row) = rows.find(|(sign, row)| *sign == wanted && !row.is_empty())?;
        Some(format!("{place}: {}{}", wanted.mark(), visible(&shortened(row, MOST_QUOTED_CHARS))))
    };
    // An agent can list the proposals too.
    let quoted = (!plan.has_secrets).then(|| first(Sign::Added).or_else(|| first(Sign::Removed)));
    Some(quoted.flatten().unwrap_or(place))
}

fn agent_name(plan: &Plan) -> String {
    let name = plan.request.policy.agent_name.as_deref().unwrap_or_default();
    match name.trim().trim_end_matches("-mcp-client") {
        "" => "agent".into(),
        name => visible(&shortened(name, MOST_NAME_CHARS)).to_string(),
    }
}

/// The name of agent `at`, with a number where others have the same. Each of `agents` is one's first proposal.
fn label(agents: &[&Plan], at: usize) -> String {
    let name = agent_name(agents[at]);
    let namesakes = |agents: &[&Plan]| agents.iter().filter(|plan| agent_name(plan) == name).count();
    if namesakes(agents) > 1 { format!("{name} {}", namesakes(&agents[..=at])) } else { name }
}

/// One title for each of `plans`, starting with what `start` gives. A proposal that waits alone needs no more.
pub fn titles(plans: &[Arc<Plan>], start: impl Fn(&Plan) -> String) -> Vec<String> {
    let mut agents: Vec<&Plan> = Vec::new();
    let agent_of = |agents: &[&Plan], plan: &Plan| {
        agents.iter().position(|first| first.request.policy.is_same_agent(&plan.request.policy))
    };
    for plan in plans {
        if plan.request.policy.is_agents() && agent_of(&agents, plan).is_none() {
            agents.push(plan);
        }
    }
    let title = |plan: &Arc<Plan>| {
        let change = (plans.len() > 1).then(|| first_change(plan)).flatten();
        let agent = agent_of(&agents, plan).filter(|_| agents.len() > 1).map(|at| label(&agents, at));
        [start(plan)].into_iter().chain(agent).chain(change).collect::<Vec<_>>().join(", ")
    };
    let titles: Vec<String> = plans.iter().map(title).collect();
    let unique = |(title, plan): (&String, &Arc<Plan>)| match titles.iter().filter(|it| *it == title).count()
    {
        1 => title.clone(),
        _ => format!("{title} ({})", plan.proposal.id),
    };
    titles.iter().zip(plans).map(unique).collect()
}
