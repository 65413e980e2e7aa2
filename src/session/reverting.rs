//! The edit that takes a file from what an agent left to what the person wants.

use std::path::Path;
use std::sync::Arc;

use super::loader::Loader;
use super::rebasing::{carry_over, load_for};
use super::snapshot::{FileEdit, Placement};
use crate::change::{FileChange, Operation};
use crate::failure::{Code, Result};
use crate::text::endings::Endings;
use crate::text::{BOM, Edits, diff};
use crate::workspace::format::{BYTES, Format};
use crate::workspace::guard::{self, Guard};
use crate::workspace::unreviewed::{Entry, text_of};
use crate::workspace::version::Version;
use crate::workspace::{io_failure, modes, write};

/// `wanted` is the file's name and content afterwards, or `None` for no file. Returns `None` where that takes no edit.
pub fn edit_to(
    loader: &Loader,
    root: &Path,
    entry: &Entry,
    wanted: Option<(&str, &Version)>,
    prefers_disk: bool,
) -> Result<Option<FileEdit>> {
    let (name, now) = (&entry.name, entry.now());
    let sides = [now.as_ref(), wanted.map(|(_, version)| version)];
    let operation = match (&now, wanted) {
        (None, _) => Operation::Create,
        (_, None) => Operation::Delete,
        (_, Some((to, _))) if to != name => Operation::Move { to: to.into() },
        _ if sides[0].map(|it| &it.content) == sides[1].map(|it| &it.content)
            && entry.changed_mode().is_some() =>
        {
            return Ok(None);
        }
        _ => Operation::Edit,
    };
    let path = guard::path_in(root, wanted.map_or(name, |(name, _)| name));
    if let Some(file) =
        path.ancestors().skip(1).find(|folder| folder.is_file()).or(path.is_dir().then_some(&path))
        && !path.is_symlink()
    {
        let obstacle = guard::name_in(root, file);
        return Err(Code::Conflict.because(format!(
            "Revert once more to bring {name} back: the agent's {obstacle} was in its way."
        )));
    }
    if is_link_only(entry, wanted) {
        return Ok(None);
    }
    if sides.iter().flatten().any(|version| version.bytes().is_none()) {
        return Err(Code::NotATextFile.because(format!(
            "{name} cannot be reverted: it is too large, or a link has taken a file's place or a file a link's. Mend it by hand, then keep it."
        )));
    }
    let is_text = sides.iter().flatten().all(|version| text_of(Some(version)).is_some());
    let format = Format::for_new_file((!is_text).then_some(BYTES));
    let [mut old, mut new] = sides.map(|version| {
        let bytes = version.and_then(Version::bytes).unwrap_or_default();
        format.decode(bytes.into()).expect("the format was picked to fit")
    });
    let has_bom = is_text && old.starts_with(BOM) && (wanted.is_none() || new.starts_with(BOM));
    for text in [&mut old, &mut new].into_iter().filter(|text| has_bom && !text.is_empty()) {
        text.drain(..BOM.len());
    }
    // VS Code and Zed make a file's line endings alike when they save it.
    let is_mixed = [&old, &new].into_iter().any(|text| Endings::of(text) == Endings::Mixed);
    let edits =
        if is_text || old == new { diff::between(&old, &new) } else { Edits::one(0..old.len(), &new) };
    let change = Arc::new(FileChange::new(name.clone(), operation, old.into(), edits).with_bom(has_bom));

    let vet = |name: &str| Guard::vet_recorded(root, &guard::path_in(root, name));
    let placement = Placement {
        destination: change.operation.destination().map(vet).transpose()?,
        mode: sides[1].and_then(|version| version.mode).filter(|_| change.is_new()),
        prefers_disk: prefers_disk || change.is_new() || is_mixed,
        needs_disk: !is_text || change.converts(),
        ..Placement::default()
    };
    let mut loaded = load_for(loader, vet(name)?, Some(format.encoding), &change.operation, &placement)?;
    if change.shows_bom() {
        loaded.show_bom();
    }
    carry_over(&change, &placement, loaded)
}

fn is_link_only(entry: &Entry, wanted: Option<(&str, &Version)>) -> bool {
    let is_link = |version: &Version| version.link().is_some();
    entry.now().as_ref().is_none_or(is_link) && wanted.is_none_or(|(_, version)| is_link(version))
}

/// Does what no edit can, once that of `edit_to` has landed. `refused` has the changes that are taken back.
pub fn finish(root: &Path, refused: &Entry, wanted: Option<(&str, &Version)>) -> Result<()> {
    let path = guard::path_in(root, &refused.name);
    let failed = |error| io_failure("restore", &refused.name, &error);
    if is_link_only(refused, wanted) {
        if Version::read(&path) != refused.now() {
            return Err(Code::Conflict.because(format!("{} has changed in the meantime.", refused.name)));
        }
        let to = wanted.and_then(|(_, version)| version.link());
        Guard::vet_recorded(root, path.parent().unwrap_or(root))?;
        write::set_link(&path, to).map_err(failed)?;
    }
    if wanted.is_none_or(|(name, _)| name != refused.name) {
        // As git does, it takes the folders that the file has left empty.
        let _ =
            path.ancestors().skip(1).take_while(|folder| *folder != root).try_for_each(std::fs::remove_dir);
    }
    let restore = |((name, _), mode)| modes::set(&guard::path_in(root, name), mode).map_err(failed);
    wanted.zip(refused.changed_mode()).map_or(Ok(()), restore)
}
