//! A change of line endings or of the BOM. Editors hide both or keep their own, so only the disk can take it.

use encoding_rs::UTF_8;

use super::loader::Loader;
use super::rebasing::load_for;
use super::snapshot::{FileEdit, Loaded, Placement};
use crate::change::Operation;
use crate::control::Control;
use crate::failure::{Code, Failure, Result};
use crate::text::endings::to_lf;
use crate::tools::{Edited, Job, Source};
use crate::workspace::disk::{self, Stored};

/// Runs `job` on `loaded`, or on the disk's text if it converts the file. Returns the edit and its notes.
pub fn run(
    loader: &Loader,
    job: &Job,
    mut loaded: Loaded,
    control: &Control,
) -> Result<(FileEdit, Vec<String>)> {
    let placement = Placement { needs_disk: job.is_raw() && converts(job, &loaded), ..Placement::default() };
    if placement.needs_disk && loaded.snapshot.buffer.is_some() {
        loaded = load_for(loader, loaded.snapshot.target, job.encoding, &Operation::Edit, &placement)?;
    }
    loaded.check_reading()?;
    if job.drops_bom() {
        loaded.show_bom();
    }
    let Edited { edits, replacements, mut notes } =
        job.run(loaded.source(), control).map_err(|failure| true_of_disk(job, &loaded, failure, control))?;
    loaded.check_holds(&edits)?;
    if placement.needs_disk && loaded.snapshot.revision.is_some() {
        notes.push(
            "This edit goes to the disk. The editor must reload the file, or a save there may undo it."
                .into(),
        );
    }
    Ok((FileEdit { placement, ..loaded.with_edits(edits, replacements) }, notes))
}

/// The file under a buffer. Zed shows a CRLF file with LF, so only the disk knows the endings.
fn under_buffer(job: &Job, Loaded { snapshot, .. }: &Loaded) -> Option<Stored> {
    snapshot.buffer.as_ref()?;
    disk::read(snapshot.path(), snapshot.target.name(), job.encoding).ok()?
}

fn converts(job: &Job, loaded: &Loaded) -> bool {
    let (stored, source) = (under_buffer(job, loaded), loaded.source());
    let (text, format) = match &stored {
        Some(stored) => (Some(stored.text.as_str()), stored.format),
        None => (source.text, loaded.snapshot.format),
    };
    // A UTF-16 file cannot be read without its BOM, and so keeps it.
    job.converts(Source { text, has_bom: format.has_bom && format.encoding == UTF_8, ..source })
}

/// A buffer may have the content already while its file has other line endings.
fn true_of_disk(job: &Job, loaded: &Loaded, failure: Failure, control: &Control) -> Failure {
    let stored = (failure.code == Code::NoChange).then(|| under_buffer(job, loaded)).flatten();
    let same_lines = stored.filter(|stored| loaded.text.as_deref().map(to_lf) == Some(to_lf(&stored.text)));
    same_lines
        .and_then(|stored| job.run(Source { text: Some(&stored.text), ..loaded.source() }, control).err())
        .unwrap_or(failure)
}
