//! Before an edit: has it reviewed or lets it through, by the project's mode, and tells the agent what to write.

use std::path::PathBuf;
use std::time::Duration;

use super::event::{Adapter, Edit, Event, Reply};
use super::meaning::{call_of, paths_of, with_line_break};
use super::pending::{self, Approved, AwaitedEdit, Intent, Pending};
use super::project::Project;
use super::{stores, swap, words};
use crate::control::Control;
use crate::failure::{Code, Result};
use crate::link::wire::{Ask, Reply as Answer};
use crate::link::{self, Connection, Dispatcher, EditorInfo};
use crate::session::report::Ending;
use crate::session::{AgentWrite, Approval, BareWrite, CallerId, Policy, Report, Request, secrets};
use crate::tools::Call;
use crate::workspace::guard::{self, Access, Guard};
use crate::workspace::outside_write::Snapshot;
use crate::workspace::private;
use crate::workspace::unreviewed::Mode;

/// The time-out that setup gives each agent is a day longer. Gemini CLI would make the edit when that runs out.
const LONGEST_REVIEW: Duration = Duration::from_secs(22 * 24 * 3600);

/// An edit that the agent is about to make.
struct IncomingEdit<'a> {
    adapter: &'a dyn Adapter,
    event: &'a Event,
    project: &'a Project,
    edit: &'a Edit,
    /// The project's files that it names, resolved.
    paths: Vec<PathBuf>,
    /// Those that are text, and that the guard allows.
    snapshots: Vec<Snapshot>,
    /// The guard allows another one, which is not text.
    has_other_file: bool,
}

/// Whether the hook decides an edit in the agent's folder, and does not step aside.
pub fn decides_in(event: &Event, project: &Project) -> bool {
    match mode_for(&[], event, project) {
        Mode::Before => !project.editors().is_empty(),
        mode => mode == Mode::After,
    }
}

/// Where the files have several modes, the strictest counts.
fn mode_for(paths: &[PathBuf], event: &Event, project: &Project) -> Mode {
    let is_concerned =
        |root: &&PathBuf| paths.is_empty() || paths.iter().any(|path| project.store_of(path) == Some(root));
    let modes =
        Vec::from_iter(project.stores.iter().filter(is_concerned).map(|root| stores::mode(event, root)));
    [Mode::Before, Mode::After, Mode::Off].into_iter().find(|mode| modes.contains(mode)).unwrap_or_default()
}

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
    let approval = match mode_for(&paths, event, project) {
        Mode::Before => Approval::Review,
        Mode::After => Approval::Given,
        Mode::Off => return Ok(Reply::StepAside),
    };
    // A patch that cannot be read names no file, and is refused if it could have been reviewed.
    let places = if paths.is_empty() { vec![resolved(&event.folder)] } else { paths.clone() };
    let mut connection = match link::route(EditorInfo::all()?, &places, None).await? {
        Some(editor) => Connection::open(&editor).await?,
        None => None,
    };
    // Of two writes at once, neither hook could tell which part is its own. Reviews are put in order by the editor.
    if event.has_earlier_edit && (approval == Approval::Given || connection.is_none()) {
        return Ok(Reply::AwaitEarlierEdits);
    }
    let incoming = IncomingEdit::new(adapter, event, project, edit, paths);
    if approval == Approval::Review && connection.is_none() {
        return Ok(incoming.step_aside().await);
    }
    if let Some(other) = others.first() {
        return Err(Code::OutsideWorkspace.because(format!(
            "{} is no file of the project, whose changes a person reviews. Send it in a patch of its own.",
            other.display()
        )));
    }
    let Some(mut report) = incoming.decide(approval, &mut connection).await? else {
        return Ok(incoming.step_aside().await);
    };
    secrets::withhold(&mut report);
    match &mut report.ending {
        Ending::Accepted(writes) => {
            let (writes, editor) = (std::mem::take(writes), connection.map(|connection| connection.editor));
            incoming.accept(report, writes, editor, news)
        }
        Ending::AwaitingVerdict => Err(Code::Timeout.because("No one has reviewed it. Ask the person.")),
        _ => Ok(Reply::Refuse(words::refusal(&report, adapter.names()))),
    }
}

impl<'a> IncomingEdit<'a> {
    fn new(
        adapter: &'a dyn Adapter,
        event: &'a Event,
        project: &'a Project,
        edit: &'a Edit,
        paths: Vec<PathBuf>,
    ) -> Self {
        let guard = Guard::new(Access::Edit);
        let is_allowed = |path: &&PathBuf| guard.vet(&project.roots, &path.to_string_lossy()).is_ok();
        let files: Vec<_> = paths.iter().filter(is_allowed).map(|path| Snapshot::take(path)).collect();
        let (has_other_file, snapshots) = (files.contains(&None), files.into_iter().flatten().collect());
        Self { adapter, event, project, edit, paths, snapshots, has_other_file }
    }

    /// The agent's own mode decides, and whatever it then writes is unreviewed.
    async fn step_aside(self) -> Reply {
        if self.has_other_file {
            stores::begin_command(self.event, self.project);
        }
        let intent = match self.edit {
            Edit::Patch(_) => {
                let call = call_of(self.edit, self.event, None, true);
                match self.submit(call, Approval::Given, &mut None).await {
                    Ok(Some(Report { ending: Ending::Accepted(writes), .. })) => Intent::Writes(writes),
                    _ => Intent::Writes(Vec::new()),
                }
            }
            edit => Intent::Edit(edit.clone()),
        };
        self.expect_write(AwaitedEdit { before: self.snapshots.clone(), intent, approved: None });
        Reply::StepAside
    }

    fn expect_write(&self, edit: AwaitedEdit) {
        stores::expect_write(self.project, &Vec::from_iter(edit.before.iter().map(|file| &file.path)));
        Pending::Edit(edit.into()).leave(self.event);
    }

    /// `None` where a review is wanted and the editor's window is gone.
    async fn decide(
        &self,
        approval: Approval,
        connection: &mut Option<Connection>,
    ) -> Result<Option<Report>> {
        if let Some(file) = self.snapshots.iter().find(|file| !file.is_utf8() && !self.adapter.keeps_utf16())
        {
            let name = self.project.name_of(&file.path);
            return Err(
                Code::NotATextFile.because(format!("{name} is in UTF-16, which your tool would damage."))
            );
        }
        let file = self.snapshots.first();
        let whole_lines = file
            .filter(|_| self.adapter.deletes_line_break())
            .and_then(|file| with_line_break(self.edit, file));
        let call = |raw| call_of(whole_lines.as_ref().unwrap_or(self.edit), self.event, file, raw);
        match self.submit(call(false), approval, connection).await {
            Err(failure) if failure.code == Code::Omission && pending::was_refused(&call(false)) => {
                self.submit(call(true), approval, connection).await
            }
            report => report,
        }
    }

    /// Runs `call` in the editor, or with none in this process. A proposal is withdrawn when this process ends.
    async fn submit(
        &self,
        call: Call,
        approval: Approval,
        editor: &mut Option<Connection>,
    ) -> Result<Option<Report>> {
        let policy = Policy {
            joins_repeats: false,
            applies: false,
            is_unreviewed: approval == Approval::Given,
            conversation: Some(self.event.conversation.clone()),
            agent_name: Some(self.adapter.names().agent.into()),
            diff_bytes: 0,
            ..Policy::agent(approval, CallerId::Process(private::token()))
        };
        let mut request = Box::new(Request { task: call.into(), roots: self.project.roots.clone(), policy });
        if let Some(connection) = editor {
            let ask = Ask::Run { request, wait: LONGEST_REVIEW, has_other_reviewer: false };
            match (connection.ask(&ask, &Control::default()).await?, ask) {
                (Answer::Report(report), _) => return Ok(Some(*report)),
                (Answer::Unavailable, Ask::Run { request: unused, .. }) => {
                    (request, *editor) = (unused, None)
                }
                _ => return Err(connection.unexpected()),
            }
        }
        if approval.needs_verdict() {
            return Ok(None);
        }
        let dispatcher = Dispatcher::new(self.event.folder.clone());
        dispatcher.run(*request, LONGEST_REVIEW, None, &Control::default()).await.map(Some)
    }

    /// The write with the text that it was made for, and its file. That may have changed during the review.
    fn with_text(&self, write: &BareWrite) -> Result<(AgentWrite, Snapshot)> {
        let on = |file: Snapshot| Some((write.on(&file)?, file));
        let earlier = self.snapshots.iter().find(|file| file.path == write.path).cloned();
        earlier.and_then(on).or_else(|| Snapshot::take(&write.path).and_then(on)).ok_or_else(|| {
            let name = self.project.name_of(&write.path);
            Code::Conflict.because(format!("{name} has changed just now. Read it again and redo the edit."))
        })
    }

    fn accept(
        &self,
        report: Report,
        bare: Vec<BareWrite>,
        editor: Option<EditorInfo>,
        news: &mut Vec<String>,
    ) -> Result<Reply> {
        let (writes, mut before): (Vec<_>, Vec<_>) =
            bare.iter().map(|write| self.with_text(write)).collect::<Result<_>>()?;
        let is_as_read = |file: &Snapshot| {
            self.snapshots.iter().any(|read| read.path == file.path && read.text == file.text)
        };
        let have_changed = writes.iter().zip(&before).filter(|(_, file)| !is_as_read(file));
        let have_changed: Vec<_> = have_changed.map(|(write, _)| &*write.change.name).collect();
        let is_as_proposed = report.review.is_none()
            && have_changed.is_empty()
            && words::has_no_remark(&report)
            && writes.iter().all(|write| write.saved_along.is_none());
        let swap = swap::for_writes(self.edit, &writes, is_as_proposed);
        let told = words::joined(news.drain(..).chain(words::acceptance(&report, &writes, &have_changed)));
        let (context, untold) = if self.adapter.takes_context_early() { (told, None) } else { (None, told) };
        for to in writes.iter().filter_map(|write| write.destination.as_ref()) {
            if before.iter().all(|file| file.path != *to) {
                before.extend(Snapshot::take(to));
            }
        }
        let approved = Approved {
            is_reviewed: !report.is_unreviewed,
            editor,
            summary: report.history_summary,
            id: report.id.unwrap_or_default(),
            history_id: report.history_id.unwrap_or_default(),
            has_secrets: report.has_secrets,
            untold,
        };
        self.expect_write(AwaitedEdit { before, intent: Intent::Writes(bare), approved: Some(approved) });
        let is_in_own_folder = self.paths.iter().all(|path| self.project.is_in_own_folder(path));
        Ok(Reply::Accept { swap, context, is_in_own_folder })
    }
}
