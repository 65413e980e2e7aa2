//! Sorts a folder's listing into files, subfolders and what is left out.

use std::path::Path;

use super::files::File;
use super::index::{Folder, Name, Subfolder};
use super::listing::Kind;
use super::rules::{Rules, Verdict, is_never_covered};
use crate::workspace::git::repository::as_path;

/// How a folder's new listing differs from its old one.
#[derive(Default)]
pub struct Changes {
    /// Each says whether it was there before, but ignored.
    pub new_files: Vec<(Name, bool)>,
    pub gone_files: Vec<File>,
    pub leaving_files: Vec<File>,
    /// The subfolders that are ignored from now on.
    pub leaving: Vec<Name>,
    /// The subfolders that were ignored until now.
    pub unhidden: Vec<Name>,
}

/// Sorts a new listing into `folder`. With `has_same_rules`, a known name is not matched again.
pub fn sort(
    own_folder: &Path,
    path: &Path,
    mut entries: Vec<(Name, Kind)>,
    rules: &Rules,
    has_same_rules: bool,
    folder: &mut Folder,
) -> Changes {
    entries.retain(|(name, kind)| *kind != Kind::Other && !is_never_covered(name));
    entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
    let mut changes = Changes::default();
    let mut old_files = std::mem::take(folder.files.open()).into_iter().peekable();
    let (old_folders, old_left_out) =
        (std::mem::take(&mut folder.folders), std::mem::take(&mut folder.left_out));
    let mut has_match = has_same_rules && folder.tracked.is_some();
    for (name, kind) in entries {
        let is_folder = kind == Kind::Folder;
        changes.gone_files.extend(std::iter::from_fn(|| old_files.next_if(|file| file.name < name)));
        let old_file = old_files.next_if(|file| file.name == name && !is_folder);
        let old_folder = old_folders.binary_search_by(|it| it.name.cmp(&name)).ok().filter(|_| is_folder);
        let entry = (name, is_folder);
        let was_left_out = old_left_out.binary_search(&entry).is_ok();
        let verdict = match old_folder {
            Some(index) if has_same_rules && !old_folders[index].is_ignored => Verdict::Covered,
            Some(_) if has_same_rules => Verdict::Tracked,
            _ if has_same_rules && was_left_out => Verdict::Ignored,
            _ if has_same_rules && old_file.is_some() => Verdict::Covered,
            _ => match path.join(as_path(&entry.0)) {
                path if path == own_folder => continue,
                path => rules.verdict(&path, is_folder),
            },
        };
        has_match |= verdict != Verdict::Covered;
        let was_hidden = was_left_out || folder.is_unread;
        if verdict == Verdict::Ignored {
            changes.leaving_files.extend(old_file);
            changes.leaving.extend(old_folder.map(|_| entry.0.clone()));
            folder.left_out.push(entry);
        } else if is_folder {
            changes.unhidden.extend(was_hidden.then(|| entry.0.clone()));
            folder.folders.push(Subfolder { name: entry.0, is_ignored: verdict == Verdict::Tracked });
        } else if let Some(file) = old_file {
            folder.files.open().push(file);
        } else {
            changes.new_files.push((entry.0, was_hidden));
        }
    }
    changes.gone_files.extend(old_files);
    (folder.tracked, folder.is_unread) = (has_match.then(|| rules.tracked_hash()), false);
    changes
}
