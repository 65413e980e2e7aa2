//! An outcome as a tool's result. Some agents show their model the text and others `structuredContent`, so each
//! has all that is news to the model, and neither repeats what the model wrote.

use rmcp::model::{CallToolResult, ContentBlock};
use serde_json::{Value, json};

use crate::present::{self, Mistakes, Outcome, Reader, Status};
use crate::session::Report;
use crate::text::words::shortened;
use crate::tools::Call;

const SAMPLE_CHARS: usize = 1024;
/// With the other fields, a plain success then stays under 300 bytes.
const MOST_PLAIN_TEXT_BYTES: usize = 80;
/// A longer list of files is left out where all of them are saved.
const MOST_LISTED_FILES: usize = 20;

/// Whether redline works out the call's new text, so that a sample of the diff is news to the caller.
pub fn needs_sample(call: &Call) -> bool {
    let has_groups =
        call.arguments.get("replace").and_then(Value::as_str).is_some_and(|text| text.contains('$'));
    call.flag("use_regex") && has_groups || call.flag("preserve_case") || call.flag("case_styles")
}

pub fn new(mut report: Report, needs_sample: bool, mistakes: &Mistakes) -> CallToolResult {
    let (status, has_whole_adjustments) =
        (present::status(&report), present::quotes_adjustments_whole(&report));
    let is_as_asked = report.review.is_none() && !report.files.iter().any(|file| file.operation.removes());
    if status != Status::Proposed {
        // No note is needed of a cut in a diff that is not sent.
        report.diff_bytes = 0;
    }
    let mut outcome = mistakes.count(Outcome::new(report, Reader::Model));
    if status == Status::Applied && needs_sample && !outcome.return_display.is_empty() {
        outcome.llm_content += &format!("\n{}", shortened(outcome.return_display.trim_end(), SAMPLE_CHARS));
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
