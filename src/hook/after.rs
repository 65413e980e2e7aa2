//! After an edit: checks what the agent wrote, records it for undo, and gathers the editor's new errors.

use std::path::PathBuf;

use super::editors::Editor;
use super::event::{Event, Names};
use super::pending::{Approved, AwaitedEdit, Intent, Pending, Took};
use super::project::Project;
use super::written::{self, Change, Whose, WrittenFile};
use super::{meaning, words};
use crate::present::model;
use crate::session::{BareWrite, Written, difference};
use crate::text::words::{counted, listed};
use crate::workspace::history::Recorder;
use crate::workspace::outside_write::{self, Snapshot};

#[derive(Default)]
pub struct Settled {
    /// What the model must hear.
    pub news: Vec<String>,
    /// Some of `news` was left by an earlier hook.
    pub has_untold: bool,
    /// The changes to each file are in the order in which they were made.
    pub changes: Vec<Change>,
    /// The stores that watch the command which has just run, in folders that the agent has left.
    pub other_stores: Vec<PathBuf>,
    /// The tokens of the editors that have told their new errors.
    pub asked: Vec<String>,
}

/// Settles the conversation's earlier edits.
pub async fn settle(event: &Event, project: &Project, names: &Names) -> Settled {
    let mut settled = Settled::default();
    for (pending, took) in Pending::take(event) {
        match pending {
            Pending::Edit(edit) => settled.add_edit(*edit, took, event, project, names).await,
            Pending::Command(stores) => settled
                .other_stores
                .extend(stores.into_iter().filter(|root| took.is_some() && !project.stores.contains(root))),
            Pending::Untold(untold) => {
                settled.news.push(untold);
                settled.has_untold = true;
            }
        }
    }
    settled
}

/// `None` for a file that can no longer be read as text.
fn written_file(edit: &AwaitedEdit, then: &Snapshot, took: Took) -> Option<WrittenFile> {
    let now = Snapshot::take(&then.path)?;
    let wanted = match &edit.intent {
        Intent::Edit(_) if written::is_prompt(took) => None,
        Intent::Edit(edit) => meaning::text_after(edit, then.text()).map(|text| then.with_text(text)),
        Intent::Writes(writes) => {
            let concerned = writes
                .iter()
                .filter(|write| write.path == then.path || write.destination.as_ref() == Some(&then.path));
            let result = |write: &BareWrite| {
                let source = edit.before.iter().find(|file| file.path == write.path)?;
                let text = write.on(source)?.results().into_iter().find(|(path, _)| *path == then.path)?.1;
                let (text, encoding) = (text.map(Into::into), write.encoding.clone());
                let mode = if source.path == then.path { now.mode } else { source.mode };
                Some(Snapshot { text, encoding, has_bom: write.has_bom, mode, ..then.clone() })
            };
            // One file may be moved away, and another to its place.
            concerned.filter_map(result).max_by_key(|wanted| wanted.text.is_some())
        }
    };
    Some(WrittenFile { then: then.clone(), wanted, now })
}

impl Settled {
    async fn add_edit(
        &mut self,
        edit: AwaitedEdit,
        took: Took,
        event: &Event,
        project: &Project,
        names: &Names,
    ) {
        let Some(approved) = &edit.approved else {
            let files = edit.before.iter().filter_map(|then| written_file(&edit, then, took));
            let made: Vec<_> = files.filter_map(|file| self.add_file(&file, false, took)).collect();
            let place = match &made[..] {
                [(file, _)] => project.name_of(&file.path),
                _ => counted(made.len(), "file"),
            };
            let summary = format!("Changed {place} ({}, not reviewed)", names.agent);
            return outside_write::record(Recorder::new(summary), &made);
        };
        let mut editor = Editor::connect(approved.editor.as_ref()).await;
        let saved = editor.saved_since_verdict(&approved.id).await;
        let written = self.check(&edit, approved, &saved, took, project, names);
        self.news
            .extend(model::new_errors(&editor.new_errors(event, Some((approved.id.clone(), written))).await));
        self.asked.extend(approved.editor.iter().map(|editor| editor.token.clone()));
    }

    /// Returns the file before and after the edit, for the undo history. What may be the person's stays out of that.
    fn add_file(
        &mut self,
        file: &WrittenFile,
        is_reviewed: bool,
        took: Took,
    ) -> Option<(Snapshot, Snapshot)> {
        let changes = file.changes(is_reviewed, took);
        let last =
            changes.iter().rfind(|change| is_reviewed || change.whose != Whose::Unsure).or(changes.last());
        let made = last.map(|last| (file.then.clone(), last.after.clone()));
        self.changes.extend(changes);
        made
    }

    fn check(
        &mut self,
        edit: &AwaitedEdit,
        approved: &Approved,
        saved: &[Snapshot],
        took: Took,
        project: &Project,
        names: &Names,
    ) -> Written {
        let (mut made, mut unwritten, mut differences, mut overwritten) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for then in &edit.before {
            let name = project.name_of(&then.path);
            let Some(mut file) = written_file(edit, then, took) else {
                differences.push(words::differs(&name, None));
                continue;
            };
            if file.mend(saved.iter().find(|saved| saved.path == then.path), took) {
                overwritten.push(words::overwritten(&name));
            }
            match self.add_file(&file, approved.is_reviewed, took) {
                None if !file.is_as_wanted() => unwritten.push(name),
                Some(change) if took.is_some() && !file.is_as_wanted() => {
                    let diff =
                        difference(&name, file.wanted.as_ref().map_or("", Snapshot::text), file.now.text());
                    differences
                        .push(words::differs(&name, diff.as_deref().filter(|_| !approved.has_secrets)));
                    made.push(change);
                }
                change => made.extend(change),
            }
        }
        let is_alike = differences.is_empty() && overwritten.is_empty();
        let written = match (made.is_empty() && is_alike, is_alike && unwritten.is_empty()) {
            (true, _) => Written::NotAtAll,
            (_, true) => Written::AsAccepted,
            _ => Written::Otherwise,
        };
        let caveat = match written {
            _ if !approved.is_reviewed => ", not reviewed",
            Written::Otherwise => ", not as reviewed",
            _ => "",
        };
        let summary = format!("{} ({}{caveat})", approved.summary, names.agent);
        outside_write::record(Recorder::new(summary).with_id(approved.history_id.clone()), &made);
        self.news.extend(approved.untold.iter().cloned().chain(overwritten));
        // With no review, the model has its own tool's word on what was written.
        if approved.is_reviewed {
            self.news.extend(differences);
            self.news.extend(
                (!unwritten.is_empty()).then(|| words::not_written(&listed(&unwritten, unwritten.len()))),
            );
        }
        written
    }
}
