//! `redline hook`.

use std::io::{self, Read, Write};

use crate::hook::{self, Agent};
use crate::limits;

#[derive(clap::Args)]
pub struct Args {
    /// The agent whose payload is on stdin
    agent: Agent,
    /// Have Gemini CLI ask about whatever is not reviewed; setup passes this where it has turned that question off
    #[arg(long)]
    ask: bool,
}

/// It always succeeds, as some agents take a failure for a refusal and others for consent.
pub async fn run(args: Args) {
    let mut payload = Vec::new();
    let _ = io::stdin().lock().take(limits::MESSAGE_BYTES as u64).read_to_end(&mut payload);
    if let Some(answer) = hook::answer(args.agent, args.ask, &payload).await {
        let _ = writeln!(io::stdout(), "{answer}");
    }
}
