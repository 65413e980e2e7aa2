//! An outcome as a tool's result. Some agents show their model the text and others `structuredContent`, so each
//! has all that is news to the model, and neither repeats what the model wrote.

use rmcp::model::{CallToolResult, ContentBlock};
use serde_json::{Value, json};

use crate::present::{self, Mistakes, Outcome, Reader, Status};
use crate::session::Report;
use crate::text::words::shortened;
use crate::tools::Call;

const DRY_RUN_DIFF_BYTES: usize = 64 << 10;
const SAMPLE_DIFF_BYTES: usize = 1 << 10;
/// With the other fields, a plain success then stays under 300 bytes.
const MOST_PLAIN_TEXT_BYTES: usize = 80;
/// A longer list of files says nothing where all of them are saved.
const MOST_LISTED_FILES: usize = 20;

/// How much of a diff `call` needs: all for a dry run, and a sample where redline works out the new text.
pub fn diff_bytes(call: &Call) -> usize {
    let has_groups =
        call.arguments.get("replace").and_then(Value::as_str).is_some_and(|text| text.contains('$'));
    match () {
        _ if call.flag("dry_run") => DRY_RUN_DIFF_BYTES,
        _ if call.flag("use_regex") && has_groups || call.flag("preserve_case") => SAMPLE_DIFF_BYTES,
        _ => 0,
    }
}

pub fn new(mut report: Report, mistakes: &Mistakes) -> CallToolResult {
    let (status, has_whole_adjustments) =
        (present::status(&report), present::quotes_adjustments_whole(&report));
    let is_as_asked = report.review.is_none() && !report.files.iter().any(|file| file.operation.removes());
    if status != Status::Proposed {
        // The diffs are cut below, with no note of it.
        report.diff_bytes = 0;
    }
    let mut outcome = mistakes.count(Outcome::new(report, Reader::Model));
    let sample =
        if status == Status::Proposed { String::new() } else { std::mem::take(&mut outcome.return_display) };
    if status == Status::Applied && !sample.is_empty() {
        outcome.llm_content += &format!("\n{}", shortened(sample.trim_end(), SAMPLE_DIFF_BYTES));
    } else if status == Status::Applied && outcome.saved && outcome.notes.is_empty() && is_as_asked {
        return plain_success(outcome);
    }
    if status == Status::Pending {
        outcome.llm_content += " Call wait_for_review with that id.";
    }
    if !has_whole_adjustments {
        outcome.llm_content += "\nThe diff of their changes is cut short. Read the file for the rest.";
        outcome.user_edits = outcome.user_edits.as_deref().map(present::model::quoted);
    }
    if outcome.saved && outcome.files.len() > MOST_LISTED_FILES {
        outcome.files.clear();
    }
    let mut fields = json!(outcome);
    if let Some(fields) = fields.as_object_mut().filter(|_| status != Status::Proposed) {
        fields.shift_remove("returnDisplay");
    }
    result(outcome.llm_content, fields, status)
}

fn plain_success(outcome: Outcome) -> CallToolResult {
    let Outcome { status, id, llm_content: text, replacements, modified_by_user, saved, .. } = outcome;
    let is_short = json!(text).to_string().len() <= MOST_PLAIN_TEXT_BYTES;
    let fields = json!({
        "status": status, "id": id, "replacements": replacements, "modifiedByUser": modified_by_user, "saved": saved
    });
    result(if is_short { text } else { "The edit is applied and saved.".into() }, fields, status)
}

fn result(text: String, fields: Value, status: Status) -> CallToolResult {
    let mut result = CallToolResult::success(vec![ContentBlock::text(text)]);
    result.is_error = Some(status == Status::Failed);
    result.structured_content = Some(fields);
    result
}
