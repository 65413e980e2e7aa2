//! The hook as a child of its agent.

use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

/// A shell may stand between the agent and its hook.
const GENERATIONS: usize = 2;

/// Whether the agent has ended, so that no one would read the reply. On Windows the hook ends with it.
pub fn has_agent_ended() -> bool {
    #[cfg(unix)]
    {
        use rustix::event::{PollFd, PollFlags, Timespec, poll};
        let stdout = std::io::stdout();
        let mut watched = [PollFd::new(&stdout, PollFlags::OUT)];
        poll(&mut watched, Some(&Timespec::default())).is_ok()
            && watched[0].revents().intersects(PollFlags::ERR | PollFlags::HUP)
    }
    #[cfg(not(unix))]
    false
}

pub fn arguments_of_ancestors() -> Vec<String> {
    let Ok(mut system) = System::new() else { return Vec::new() };
    let (mut arguments, mut next) = (Vec::new(), sysinfo::get_current_pid().ok());
    let wanted = ProcessRefreshKind::nothing().without_tasks().with_cmd(UpdateKind::Always);
    for _ in 0..=GENERATIONS {
        let Some(id) = next else { break };
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[id]), false, wanted);
        let Some(process) = system.process(id) else { break };
        arguments.extend(process.cmd().iter().map(|argument| argument.to_string_lossy().into_owned()));
        next = process.parent();
        if process.name().to_string_lossy().to_lowercase().starts_with("node") {
            break;
        }
    }
    arguments
}
