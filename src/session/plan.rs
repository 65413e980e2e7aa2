//! From a request to the change set that it asks for. Nothing changes here.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::context::Context;
use super::editor::Saving;
use super::folder::FolderSearch;
use super::loader::{Loader, Purpose};
use super::report::Note;
use super::request::{Approval, Direction, Knowledge, Policy, Request, Seen, Task};
use super::selection::Selection;
use super::snapshot::{FileEdit, Loaded, Placement, place_of};
use super::unreviewed::Unreviewed;
use super::{conversion, folder, patching, rebasing, secrets, seen, undo};
use crate::change::{Action, FileChange, Operation};
use crate::control::Control;
use crate::failure::{Code, Result};
use crate::limits;
use crate::review::Proposal;
use crate::tools::patch::Patch;
use crate::tools::{Job, Tool};
use crate::workspace::guard::{self, Access, Guard};
use crate::workspace::history::Entry;
use crate::workspace::transaction;

pub enum Work {
    Tool {
        job: Job,
        more_paths: Vec<String>,
    },
    Patch(Patch),
    Changes(Vec<Arc<FileChange>>),
    /// `root` is the resolved folder that the files are named from.
    Revert {
        direction: Direction,
        entry: Entry,
        root: PathBuf,
    },
    Unreviewed {
        unreviewed: Unreviewed,
        selection: Selection,
    },
}

/// A request whose task has been checked.
pub struct CheckedRequest {
    pub work: Work,
    pub roots: Vec<PathBuf>,
    pub policy: Policy,
}

impl CheckedRequest {
    pub fn new(context: &Context, Request { task, roots, mut policy }: Request) -> Result<Self> {
        transaction::recover();
        let work = match task {
            Task::Tool { call, .. } if call.is_patch() => Work::Patch(Patch::new(call)?),
            Task::Tool { call, more_paths } if policy.is_typed => {
                Work::Tool { job: Job::typed(call)?, more_paths }
            }
            Task::Tool { call, more_paths } => Work::Tool { job: Job::new(call)?, more_paths },
            Task::Changes(changes) => Work::Changes(changes),
            Task::Unreviewed(selection) => {
                Work::Unreviewed { unreviewed: Unreviewed::of(context, &roots[0], &selection)?, selection }
            }
            Task::Revert { direction, id } => {
                let (entry, root) = undo::find_current(
                    &Loader::new(context, &roots, Purpose::Proposing),
                    &roots,
                    direction,
                    id.as_deref(),
                    &policy,
                )?;
                Work::Revert { direction, entry, root }
            }
        };
        if matches!(
            &work,
            Work::Tool { job: Job { dry_run: true, .. }, .. } | Work::Patch(Patch { dry_run: true, .. })
        ) {
            policy.approval = Approval::DryRun;
        }
        Ok(Self { work, roots, policy })
    }

    pub fn is_of_unreviewed(&self) -> bool {
        matches!(self.work, Work::Unreviewed { .. })
    }

    pub fn job(&self) -> Option<&Job> {
        match &self.work {
            Work::Tool { job, .. } => Some(job),
            _ => None,
        }
    }

    pub fn action(&self, files: &[FileEdit], replacements: usize) -> Action {
        match &self.work {
            Work::Tool { job: Job { tool: Tool::Write(_), .. }, .. } => {
                if files.iter().all(|file| file.change.is_new()) { Action::Create } else { Action::Rewrite }
            }
            Work::Tool { .. } => Action::Replace(replacements),
            Work::Patch(_) => Action::of(files.iter().map(|file| &file.change.operation)),
            Work::Changes(_) => Action::Change,
            Work::Unreviewed { .. } => Action::Revert,
            Work::Revert { direction: Direction::Undo, entry, .. } => Action::Undo(entry.summary().into()),
            Work::Revert { entry, .. } => Action::Redo(entry.summary().into()),
        }
    }

    fn run_tool(
        &self,
        job: &Job,
        loader: &Loader,
        loaded: Loaded,
        control: &Control,
    ) -> Result<(FileEdit, Vec<String>)> {
        let (knowledge, is_rewrite) = (self.policy.knowledge, matches!(job.tool, Tool::Write(_)));
        let is_own = || {
            matches!(knowledge, Knowledge::Tracked(Some(Seen { is_whole: true, .. })))
                && seen::check_rewrite(&loaded, knowledge).is_ok()
        };
        if self.policy.hides_secrets && secrets::are_in(&loaded, &Guard::new(Access::Edit)) && !is_own() {
            let code = if is_rewrite { Code::Conflict } else { Code::Ignored };
            return Err(secrets::uneditable(code, loaded.snapshot.target.name()));
        }
        if is_rewrite {
            seen::check_rewrite(&loaded, knowledge)?;
        }
        conversion::run(loader, job, loaded, control)
    }

    fn place(&self, guard: &Guard, loader: &Loader, change: &Arc<FileChange>) -> Result<Option<FileEdit>> {
        let destination = match &change.operation {
            Operation::Move { to } => Some(guard.vet(&self.roots, to)?),
            _ => None,
        };
        let (target, placement) =
            (guard.vet(&self.roots, &change.name)?, Placement { destination, ..Placement::default() });
        rebasing::carry_over(
            change,
            &placement,
            rebasing::load_for(loader, target, None, &change.operation, &placement)?,
        )
    }
}

/// A change set, with where each of its texts came from.
pub struct Plan {
    pub request: Arc<CheckedRequest>,
    pub proposal: Proposal,
    /// They are in the order of the proposal's changes.
    pub files: Vec<FileEdit>,
    /// Matches that already have their new text, in files that do not change.
    pub idle_matches: usize,
    pub notes: Vec<Note>,
    /// One of the files may hold secrets.
    pub has_secrets: bool,
}

impl Plan {
    /// `waiting` are the plans that wait for a verdict.
    pub fn new(
        context: &Context,
        request: Arc<CheckedRequest>,
        id: String,
        waiting: &[Arc<Plan>],
        control: &Control,
    ) -> Result<Self> {
        let approval = request.policy.approval;
        let purpose = match approval {
            Approval::DryRun => Purpose::Reading,
            _ if !request.policy.applies => Purpose::FollowingAgent,
            Approval::Given => Purpose::Writing,
            Approval::Review => Purpose::Proposing,
        };
        let cannot_save = context.editor.as_ref().is_some_and(|editor| editor.saving() == Saving::ByPerson);
        let prefers_disk = request.policy.never_waits && cannot_save;
        let (guard, loader) = (
            Guard::new(Access::Edit),
            Loader::new(context, &request.roots, purpose).preferring_disk(prefers_disk),
        );
        let (mut notes, mut action) = (Vec::new(), None);
        let (mut files, idle_matches, remarks) = match &request.work {
            Work::Tool { job, more_paths } => {
                let paths = std::iter::once(&job.path).chain(more_paths);
                let mut targets =
                    paths.map(|path| guard.vet(&request.roots, path)).collect::<Result<Vec<_>>>()?;
                match &job.tool {
                    Tool::Search(search) if !folder::is_one_file(search, &targets)? => {
                        let (encoding, hides_secrets) = (job.encoding, request.policy.hides_secrets);
                        let search = FolderSearch {
                            loader: &loader,
                            guard: &guard,
                            search,
                            encoding,
                            hides_secrets,
                            control,
                        };
                        let (files, searched) = search.all(targets)?;
                        (files, searched.idle_matches, searched.notes)
                    }
                    _ => {
                        let loaded = loader.load(targets.swap_remove(0), job.encoding)?;
                        let (file, remarks) = request.run_tool(job, &loader, loaded, control)?;
                        (vec![file], 0, remarks)
                    }
                }
            }
            Work::Patch(patch) => {
                let (files, remarks) =
                    patching::plan(&loader, &guard, patch, &request.roots, &request.policy, control)?;
                (files, 0, remarks)
            }
            Work::Changes(changes) => {
                let files =
                    changes.iter().filter_map(|change| request.place(&guard, &loader, change).transpose());
                (files.collect::<Result<_>>()?, 0, Vec::new())
            }
            Work::Unreviewed { unreviewed, .. } => {
                action = approval.needs_verdict().then(|| Action::Review(unreviewed.count()));
                (unreviewed.as_files(&request.roots[0])?, 0, unreviewed.notes())
            }
            Work::Revert { direction, entry, root } => {
                let names: Vec<_> =
                    entry.unrecorded_buffers().iter().map(|path| guard::name_in(root, path)).collect();
                notes.extend((!names.is_empty()).then_some(Note::BuffersNotReverted(names)));
                (undo::plan(&loader, entry, root, *direction, &request.policy)?, 0, Vec::new())
            }
        };
        if files.is_empty() {
            return Err(Code::NoChange.because("The files have this change already. There is nothing to do."));
        }
        if approval.needs_verdict() || request.policy.diff_bytes > 0 {
            check_memory_for_diff(&files)?;
        }
        if purpose == Purpose::FollowingAgent || prefers_disk {
            files.iter_mut().for_each(|file| file.placement.prefers_disk = true);
        }
        share_texts(&mut files, waiting);
        let action = action.unwrap_or_else(|| request.action(&files, idle_matches + replacements(&files)));
        notes.extend(remarks.iter().filter(|_| !request.is_of_unreviewed()).cloned().map(Note::Remark));
        let mut proposal = Proposal::new(id, action.asked(&place_of(&files)), remarks, changes(&files));
        proposal.is_unreviewed = request.is_of_unreviewed();
        if approval == Approval::Review {
            // Every view needs the hunks, and here is the place for slow work.
            proposal.size();
        }
        let has_secrets = holds_secrets(&guard, &files);
        Ok(Self { request, proposal, files, idle_matches, notes, has_secrets })
    }

    /// The same plan for other states of its files.
    pub fn with_files(&self, files: Vec<FileEdit>) -> Self {
        let Proposal { id, title, notes, .. } = &self.proposal;
        let mut proposal = Proposal::new(id.clone(), title.clone(), notes.clone(), changes(&files));
        proposal.is_unreviewed = self.proposal.is_unreviewed;
        Self {
            request: self.request.clone(),
            proposal,
            files,
            idle_matches: self.idle_matches,
            notes: self.notes.clone(),
            has_secrets: self.has_secrets,
        }
    }

    /// Runs the tool again on the text that `file` has now. `None` where one of several files no longer matches.
    pub fn run_again(
        &self,
        job: &Job,
        loader: &Loader,
        file: &FileEdit,
        control: &Control,
    ) -> Result<Option<FileEdit>> {
        let loaded = rebasing::reload(loader, file)?;
        match &job.tool {
            Tool::Search(_) if self.files.len() > 1 && loaded.text.is_none() => Ok(None),
            Tool::Search(search) if self.files.len() > 1 => {
                let edited = search.scan(loaded.source(), control)?;
                loaded.check_holds(&edited.edits)?;
                Ok((!edited.edits.is_empty()).then(|| loaded.with_edits(edited.edits, edited.replacements)))
            }
            _ => Ok(Some(self.request.run_tool(job, loader, loaded, control)?.0)),
        }
    }
}

pub fn replacements(files: &[FileEdit]) -> usize {
    files.iter().map(|file| file.replacements).sum()
}

pub fn holds_secrets(guard: &Guard, files: &[FileEdit]) -> bool {
    files.iter().any(|file| guard.is_secret(&file.snapshot.target, &file.change.old))
}

fn changes(files: &[FileEdit]) -> Vec<Arc<FileChange>> {
    files.iter().map(|file| file.change.clone()).collect()
}

/// Refuses a change whose diff would abort the process, while nothing has been applied yet.
fn check_memory_for_diff(files: &[FileEdit]) -> Result<()> {
    /// An edit brings its line and a few round it into the diff.
    const BYTES_AN_EDIT: usize = 256;
    /// The new lines are held once, and a patch has the old and the new in a string that doubles.
    const COPIES: usize = 5;
    const UNMEASURED_BYTES: usize = 1 << 20;
    let shown = |file: &FileEdit| {
        let FileChange { old, edits, .. } = &*file.change;
        old.len().min(edits.len().saturating_mul(BYTES_AN_EDIT)).max(edits.inserted().len())
    };
    match files.iter().map(shown).sum::<usize>() {
        ..UNMEASURED_BYTES => Ok(()),
        bytes => limits::check_memory("The diff of this change", bytes.saturating_mul(COPIES)),
    }
}

/// Many proposals may wait on one large file, and those made for the same text need it only once.
fn share_texts(files: &mut [FileEdit], waiting: &[Arc<Plan>]) {
    let latest: HashMap<&Path, &Arc<String>> =
        waiting.iter().flat_map(|plan| &plan.files).map(|file| (file.path(), &file.change.old)).collect();
    for file in files {
        let same = latest.get(file.path()).filter(|text| ***text == file.change.old);
        if let (Some(same), Some(change)) = (same, Arc::get_mut(&mut file.change)) {
            change.old = Arc::clone(same);
        }
    }
}
