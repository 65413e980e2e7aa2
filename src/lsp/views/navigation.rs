//! Moves the editor to a proposal's file, back to its target, and to any other place.

use std::path::{Path, PathBuf};
use std::time::Duration;

use tower_lsp_server::gen_lsp_types::{
    DeleteFile, DeleteFileOptions, DocumentChange, Position, Range, ShowDocumentParams, ShowDocumentRequest,
    WorkspaceEdit,
};

use super::file::FileView;
use super::proposal_file::{Form, ProposalFile};
use super::proposal_files::Location;
use super::zed;
use crate::lsp::{editor, uri, workspace_edit};
use crate::session::report::FileState;
use crate::session::{FileEdit, Report};
use crate::text::endings::to_lf;
use crate::workspace::private;

/// An editor that waits for a key press answers nothing meanwhile.
const SHOW_PATIENCE: Duration = Duration::from_secs(3);

impl FileView {
    /// Returns whether the editor shows `file` now.
    pub async fn open(&self, file: &ProposalFile) -> bool {
        let root = self.root_of(&file.review.plan);
        if file.form != Form::Copy && !self.needs_zed_program() {
            return self.show_document(&uri::from_path(&file.path), file.written.first_change).await;
        }
        if file.form != Form::Copy {
            return zed::open_at(&root, &file.path, file.written.first_change + 1).await;
        }
        let Some(old) = self.write_sides(&root, file) else { return false };
        zed::open_diff(&root, &old, &file.path, file.review.shown.changes[0].first_changed_line()).await
    }

    fn needs_zed_program(&self) -> bool {
        self.client.profile.opens_by_zed && !self.client.profile.shows_documents
    }

    /// Readies both sides of Zed's diff tab, and names the old one.
    fn write_sides(&self, root: &Path, file: &ProposalFile) -> Option<PathBuf> {
        // Zed drops a closed diff tab's unsaved adjustments without asking.
        if self.session.buffers().revision(&file.path).is_none() {
            private::write_file(&file.path, &file.edited(self.session.buffers()).ok()?.text).ok()?;
        }
        // Against the target itself, later typing there would look like part of the proposal.
        let location = Location { root, id: &file.id, number: file.number, name: "before" };
        self.files.write_beside(location, &to_lf(&file.review.shown.changes[0].old)).ok()
    }

    /// Puts the cursor on `line`, from 0, of the file at `path`.
    pub async fn show_place(&self, path: &Path, line: usize) -> bool {
        if self.needs_zed_program() {
            let root = self.roots.holding(path).unwrap_or_default();
            return zed::open_at(&root, path, line + 1).await;
        }
        self.show_document(&self.uri_at(path), line).await
    }

    /// As `show_place`, at `column`, from 0. One past the line's end stands for that end.
    pub async fn show_column(&self, path: &Path, line: usize, column: usize) -> bool {
        if self.needs_zed_program() {
            let place = format!("{}:{}:{}", path.display(), line + 1, column + 1);
            return zed::open(&self.roots.holding(path).unwrap_or_default(), Path::new(&place)).await;
        }
        self.show(&self.uri_at(path), Some(Position { line: line as u32, character: column as u32 })).await
    }

    /// Leaves the cursor where it last was in that file.
    pub async fn show_file(&self, path: &Path) -> bool {
        self.show(&self.uri_at(path), None).await
    }

    pub(super) fn uri_at(&self, path: &Path) -> String {
        self.session.buffers().get(path).map_or_else(|| uri::from_path(path), |buffer| buffer.uri.to_string())
    }

    async fn show_document(&self, uri: &str, line: usize) -> bool {
        self.show(uri, Some(Position { line: line as u32, character: 0 })).await
    }

    /// Helix opens a new split unless the document takes the focus.
    async fn show(&self, uri: &str, at: Option<Position>) -> bool {
        if !self.client.profile.shows_documents {
            return false;
        }
        let params = ShowDocumentParams {
            uri: uri.into(),
            external: None,
            take_focus: Some(true),
            selection: at.map(|at| Range { start: at, end: at }),
        };
        let shown = tokio::time::timeout(SHOW_PATIENCE, self.client.request::<ShowDocumentRequest>(params));
        shown.await.map_or(true, |answer| answer.is_ok_and(|answer| answer.success))
    }

    /// Has the editor delete one of our own files, which closes its buffer in some.
    pub async fn close_document(&self, path: &Path) {
        if !self.client.profile.deletes_files {
            return;
        }
        let options = Some(DeleteFileOptions { recursive: None, ignore_if_not_exists: Some(true) });
        let delete = DocumentChange::DeleteFile(DeleteFile {
            uri: self.uri_at(path).into(),
            options,
            annotation_id: None,
        });
        let edit = WorkspaceEdit { document_changes: Some(vec![delete]), ..WorkspaceEdit::default() };
        let _ = tokio::time::timeout(SHOW_PATIENCE, editor::apply(&self.client, "Close", edit)).await;
    }

    /// After a verdict given in `file`, puts the editor back on the target.
    pub async fn leave(&self, file: &ProposalFile, report: &Report) {
        let plan = &file.review.plan;
        let is_unsaved = |edit: &&FileEdit| {
            report
                .files
                .iter()
                .any(|file| matches!(file.state, FileState::Unsaved(_)) && file.name == edit.change.name)
        };
        let is_there =
            |edit: &&FileEdit| self.session.buffers().revision(edit.path()).is_some() || edit.path().exists();
        let unsaved = report.edits.iter().filter(|edit| edit.snapshot.buffer.is_some()).find(is_unsaved);
        let moved_to = |edit: &FileEdit| {
            let to =
                edit.placement.destination.as_ref().filter(|to| to.real().exists() && !edit.path().exists());
            to.map(|to| to.written().to_path_buf())
        };
        // Of a file that was open, the person would otherwise be left with the buffer of its old name.
        let followed = report
            .edits
            .iter()
            .filter(|edit| moved_to(edit).is_some())
            .min_by_key(|edit| edit.snapshot.revision.is_none());
        let was_open = followed.filter(|edit| edit.snapshot.revision.is_some());
        let stays = plan.files.iter().filter(is_there).min_by_key(|edit| edit.change.operation.removes());
        if let Some(target) = unsaved.or(was_open).or(stays).or(followed) {
            let new_path = moved_to(target);
            if self.needs_zed_program() {
                let path = new_path.as_deref().unwrap_or(target.snapshot.target.written());
                zed::open(&self.root_of(plan), path).await;
            } else {
                let uri =
                    new_path.map_or_else(|| workspace_edit::uri_of(target), |path| uri::from_path(&path));
                self.show_document(&uri, target.change.first_changed_line()).await;
            }
        }
        // A changed buffer left behind would stop the person from quitting.
        let is_changed = || {
            self.session
                .buffers()
                .get(&file.path)
                .is_some_and(|buffer| buffer.sync_state().has_unsaved_text())
        };
        if self.client.profile.closes_deleted && is_changed() {
            self.close_document(&file.path).await;
        }
    }
}
