//! What Codex says of itself with each call.

use rmcp::RoleServer;
use rmcp::service::RequestContext;
use serde_json::Value;

use crate::failure::{Code, Result};
use crate::tools::Call;

fn turn(context: &RequestContext<RoleServer>) -> Option<&Value> {
    context.meta.get("x-codex-turn-metadata")
}

pub fn is_calling(context: &RequestContext<RoleServer>) -> bool {
    turn(context).is_some()
}

/// Codex's sandbox does not cover its MCP servers, so a server has to keep to it by itself.
pub fn check_sandbox(call: &Call, context: &RequestContext<RoleServer>) -> Result<()> {
    if turn(context).is_some_and(|turn| turn["sandbox_mode"] == "read-only") && !call.flag("dry_run") {
        return Err(Code::NotApplied.because(
            "Codex is in read-only mode, so nothing changed. Ask the person to allow edits, or set `dry_run` for the diff.",
        ));
    }
    Ok(())
}
