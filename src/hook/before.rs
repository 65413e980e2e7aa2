//! Before an edit: has it reviewed, and tells the agent what to write.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::json;

use super::event::{Adapter, Edit, Event, Reply};
use super::pending::{self, Accepted, Pending};
use super::project::Project;
use super::{swap, words};
use crate::control::Control;
use crate::failure::{Code, Result};
use crate::link::wire::{Ask, Reply as Answer};
use crate::link::{self, Connection, EditorInfo};
use crate::session::report::Ending;
use crate::session::{Approval, CallerId, Policy, Report, Request, paths_in_patch, secrets};
use crate::text::endings::{LfView, to_lf};
use crate::text::{BOM, lines};
use crate::tools::Call;
use crate::tools::definition::{APPLY_PATCH, REPLACE, WRITE_TO_FILE};
use crate::workspace::guard::{self, Access, Guard};
use crate::workspace::outside_write::Snapshot;
use crate::workspace::{modes, private};

/// The time-out that setup gives each agent is a day longer. Gemini CLI would make the edit when that runs out.
const LONGEST_REVIEW: Duration = Duration::from_secs(22 * 24 * 3600);

/// An acceptance takes `news` along to the model.
pub async fn run(
    adapter: &dyn Adapter,
    event: &Event,
    project: &Project,
    edit: &Edit,
    news: &mut Vec<String>,
) -> Result<Reply> {
    let named = paths_of(edit, event, project);
    let resolved = |path: &PathBuf| guard::resolve(path).unwrap_or_else(|_| path.clone());
    let (paths, others): (Vec<_>, Vec<_>) =
        named.iter().map(resolved).partition(|path| project.holds(path) && !adapter.is_own_file(path));
    if paths.is_empty() && !others.is_empty() {
        return Ok(Reply::StepAside);
    }
    let guard = Guard::new(Access::Edit);
    let is_allowed = |path: &&PathBuf| guard.vet(&project.roots, &path.to_string_lossy()).is_ok();
    let snapshots: Vec<_> = paths.iter().filter(is_allowed).filter_map(|path| Snapshot::take(path)).collect();
    let step_aside = |snapshots: Vec<Snapshot>| {
        Pending::Unreviewed(snapshots).leave(event);
        Ok(Reply::StepAside)
    };
    // A patch that cannot be read names no file, and is refused if it could have been reviewed.
    let places = if paths.is_empty() { std::slice::from_ref(&event.folder) } else { &paths };
    let editor = link::route(EditorInfo::all()?, &Vec::from_iter(places.iter().map(resolved)), None).await?;
    let Some(editor) = editor else { return step_aside(snapshots) };
    let Some(mut connection) = Connection::open(&editor).await? else { return step_aside(snapshots) };
    if let Some(other) = others.first() {
        return Err(Code::OutsideWorkspace.because(format!(
            "{} is no file of the project, whose changes a person reviews. Send it in a patch of its own.",
            other.display()
        )));
    }

    if let Some(file) = snapshots.iter().find(|file| !file.is_utf8() && !adapter.keeps_utf16()) {
        let name = project.name_of(&file.path);
        return Err(Code::NotATextFile.because(format!("{name} is in UTF-16, which your tool would damage.")));
    }

    let whole_lines = snapshots
        .first()
        .filter(|_| adapter.deletes_line_break())
        .and_then(|file| with_line_break(edit, file));
    let meant = whole_lines.as_ref().unwrap_or(edit);
    let call = call_of(meant, event, snapshots.first(), false);
    let mut report = review(&mut connection, call.clone(), event, project).await;
    if report.as_ref().is_err_and(|failure| failure.code == Code::Omission) && pending::was_refused(&call) {
        report =
            review(&mut connection, call_of(meant, event, snapshots.first(), true), event, project).await;
    }
    let Some(mut report) = report? else { return step_aside(snapshots) };
    secrets::withhold(&mut report);
    let writes = match &mut report.ending {
        Ending::Accepted(writes) => std::mem::take(writes),
        Ending::AwaitingVerdict => {
            return Err(Code::Timeout.because("No one has reviewed it. Ask the person."));
        }
        _ => return Ok(Reply::Refuse(words::refusal(&report, adapter.names()))),
    };

    let text_then =
        |path: &Path| snapshots.iter().find(|it| it.path == path).and_then(|it| it.text.as_deref());
    let have_changed =
        writes.iter().filter(|write| text_then(&write.path).unwrap_or_default() != *write.change.old);
    let have_changed: Vec<_> = have_changed.map(|write| &*write.change.name).collect();
    let is_as_proposed = report.review.is_none()
        && have_changed.is_empty()
        && words::has_no_remark(&report)
        && writes.iter().all(|write| write.saved_along.is_none());
    let swap = swap::for_writes(edit, &writes, is_as_proposed);
    let told = words::joined(news.drain(..).chain(words::acceptance(&report, &writes, &have_changed)));
    let (context, untold) = if adapter.takes_context_early() { (told, None) } else { (None, told) };
    Pending::Accepted(Box::new(Accepted {
        editor,
        id: report.id.unwrap_or_default(),
        history_id: report.history_id.unwrap_or_default(),
        summary: report.action.done(&report.place),
        modes: writes.iter().map(|write| modes::of(&write.path)).collect(),
        writes,
        has_secrets: report.has_secrets,
        untold,
    }))
    .leave(event);
    Ok(Reply::Accept {
        swap,
        context,
        is_in_own_folder: paths.iter().all(|path| project.is_in_own_folder(path)),
    })
}

fn paths_of(edit: &Edit, event: &Event, project: &Project) -> Vec<PathBuf> {
    match edit {
        Edit::Replace { path, .. } | Edit::Write { path, .. } => vec![path.clone()],
        Edit::Patch(_) => {
            let mut paths = paths_in_patch(&call_of(edit, event, None, false), &project.roots);
            paths.sort();
            paths.dedup();
            paths.into_iter().map(PathBuf::from).collect()
        }
    }
}

/// A deletion of whole lines, with their last line break. Inside a line, taking that would join two lines.
fn with_line_break(edit: &Edit, file: &Snapshot) -> Option<Edit> {
    let Edit::Replace { path, old, new, is_all } = edit else { return None };
    if !new.is_empty() || old.is_empty() || old.ends_with('\n') {
        return None;
    }
    let (text, old) = (to_lf(file.text.as_ref()?), to_lf(old));
    let is_whole = |(at, _)| lines::is_start(&text, at) && text[at + old.len()..].starts_with('\n');
    let old =
        (text.contains(&*old) && text.match_indices(&*old).all(is_whole)).then(|| format!("{old}\n"))?;
    Some(Edit::Replace { path: path.clone(), old, new: String::new(), is_all: *is_all })
}

/// The call of redline's own tool that means the same. `file` is the edit's file, and `raw` skips the check for placeholders.
fn call_of(edit: &Edit, event: &Event, file: Option<&Snapshot>, raw: bool) -> Call {
    let text = file.and_then(|file| file.text.as_deref()).unwrap_or_default();
    let write = |path: &Path, content: &str| {
        // `raw` would also write the line endings as they were sent.
        let content = match file.filter(|_| raw && !text.is_empty()) {
            Some(file) => {
                let bom = if file.has_bom { BOM } else { "" };
                bom.to_string()
                    + &LfView::new(text).rewrite(&to_lf(content.trim_start_matches(BOM))).apply(text)
            }
            None => content.into(),
        };
        let line_count = lines::count(&content);
        Call::new(
            &WRITE_TO_FILE,
            json!({ "path": path, "content": content, "line_count": line_count, "raw": raw }),
        )
    };
    match edit {
        Edit::Write { path, content } => write(path, content),
        Edit::Replace { path, old, new, .. } if old.is_empty() && text.is_empty() => write(path, new),
        Edit::Replace { path, old, new, is_all } => {
            let (old, new) = (to_lf(old), to_lf(new));
            let count =
                if *is_all && !old.is_empty() { to_lf(text).matches(&*old).count().max(1) } else { 1 };
            let arguments = json!({
                "file_path": path, "old_string": old, "new_string": new, "expected_replacements": count, "raw": raw,
            });
            Call::new(&REPLACE, arguments)
        }
        Edit::Patch(patch) => {
            Call::new(&APPLY_PATCH, json!({ "patch": patch, "directory": event.folder, "raw": raw }))
        }
    }
}

/// `None` where the editor's window is gone. The proposal is withdrawn when this process ends.
async fn review(
    connection: &mut Connection,
    call: Call,
    event: &Event,
    project: &Project,
) -> Result<Option<Report>> {
    let policy = Policy {
        joins_repeats: false,
        applies: false,
        conversation: Some(event.conversation.clone()),
        diff_bytes: 0,
        ..Policy::agent(Approval::Review, CallerId::Process(private::token()))
    };
    let request = Request { task: call.into(), roots: project.roots.clone(), policy }.into();
    let ask = Ask::Run { request, wait: LONGEST_REVIEW, has_other_reviewer: false };
    match connection.ask(&ask, &Control::default()).await? {
        Answer::Report(report) => Ok(Some(*report)),
        Answer::Unavailable => Ok(None),
        _ => Err(connection.unexpected()),
    }
}
