//! Finds and loads the files of a patch, and has it played over them or says why it cannot be.

use std::collections::{HashMap, HashSet};
use std::iter;
use std::path::{Path, PathBuf};

use super::loader::Loader;
use super::patch_paths::{self, SectionPaths};
use super::patch_player::{Content, File, Player, Step, applied_before};
use super::request::Policy;
use super::secrets;
use super::snapshot::FileEdit;
use crate::control::Control;
use crate::failure::{Code, Result};
use crate::tools::patch::{Dialect, Kind, Patch, Side, cut_off};
use crate::workspace::disk::Unreadable;
use crate::workspace::guard::{Guard, Target};

/// Returns the change set with its notes.
pub fn plan(
    loader: &Loader,
    guard: &Guard,
    patch: &Patch,
    roots: &[PathBuf],
    policy: &Policy,
    control: &Control,
) -> Result<(Vec<FileEdit>, Vec<String>)> {
    let paths = patch_paths::locate(patch, roots);
    let rivals = patch_paths::locate_rivals(patch, roots, &paths);
    let load = |paths| load(loader, guard, patch, paths, roots, policy, control);
    let (mut player, steps) = load(paths)?;
    player.notes.extend(patch_paths::note_on_top(patch, roots));
    let Some((rival, rival_steps)) = rivals.and_then(|paths| load(paths).ok()) else {
        return play_all(player, steps);
    };
    match (player.has_named_texts(&steps), rival.has_named_texts(&rival_steps)) {
        (true, false) => return play_all(player, steps),
        (false, true) => return play_all(rival, rival_steps),
        _ => {}
    }
    let [name, other] = [&player, &rival].map(|player| player.files[0].target().name().to_string());
    let planned = play_all(player, steps)?;
    if play_all(rival, rival_steps).is_err_and(|failure| failure.code != Code::NoChange) {
        return Ok(planned);
    }
    let what = format!(
        "The patch fits both {name} and {other}, so nothing changed. Let its paths count from the top of the repository, and"
    );
    Err(Code::CountMismatch
        .because(format!("{what} set `directory` to that folder."))
        .or_to_person(format!("{what} apply it in that folder.")))
}

/// Whether `patch` would fit if each file had the text that `text_of` gives for it, if it gives one.
pub fn would_fit(
    loader: &Loader,
    guard: &Guard,
    patch: &Patch,
    roots: &[PathBuf],
    policy: &Policy,
    text_of: impl Fn(&Path) -> Option<String>,
    control: &Control,
) -> bool {
    let paths = patch_paths::locate(patch, roots);
    let Ok((mut player, steps)) = load(loader, guard, patch, paths, roots, policy, control) else {
        return false;
    };
    let mut has_other_text = false;
    for (index, file) in player.files.iter_mut().enumerate() {
        if let Some(content) = text_of(file.target().real()).map(|text| Content::new(Some(index), text)) {
            (file.first, file.now, has_other_text) = (Some(content.text()), Some(content), true);
        }
    }
    has_other_text && play_all(player, steps).is_ok()
}

/// Vets and reads the files at `paths`, which has one entry for each section.
fn load<'a>(
    loader: &Loader,
    guard: &Guard,
    patch: &'a Patch,
    paths: Vec<SectionPaths>,
    roots: &[PathBuf],
    policy: &Policy,
    control: &'a Control,
) -> Result<(Player<'a>, Vec<Step<'a>>)> {
    // Each file comes with whether a section removes it.
    let (mut targets, mut index_of) = (Vec::<(Target, bool)>::new(), HashMap::new());
    let mut enter = |path: &str, is_removed: bool| {
        let target = guard.vet(roots, path)?;
        if is_removed && target.written().is_symlink() {
            return Err(Code::NotATextFile.because(format!(
                "{path} is a symbolic link, which a patch cannot delete or move. Use the shell."
            )));
        }
        let index = *index_of.entry(target.real().to_path_buf()).or_insert(targets.len());
        targets.extend((index == targets.len()).then_some((target, false)));
        targets[index].1 |= is_removed;
        Ok(index)
    };
    let all =
        Vec::from_iter(paths.iter().flat_map(|paths| iter::once(&paths.file).chain(&paths.destination)));
    let files: HashSet<&Path> = all.iter().map(Path::new).collect();
    if let Some(inner) = all.iter().find(|path| {
        Path::new(path).ancestors().skip(1).any(|folder| files.contains(folder) && folder != Path::new(""))
    }) {
        return Err(Code::Conflict.because(format!(
            "The patch has a file and a folder of the same name on the path {inner}, so nothing changed. Make two patches of it."
        )));
    }
    let mut steps = Vec::new();
    for (section, SectionPaths { file: path, destination }) in patch.sections.iter().zip(paths) {
        let file = enter(&path, matches!(section.kind, Kind::Delete | Kind::Move { .. }))?;
        let to = destination.as_ref().map(|to| enter(to, false)).transpose()?;
        if let Some(to) = destination.filter(|name| to == Some(file) && Path::new(name) != Path::new(&path)) {
            return Err(Code::Conflict.because(format!(
                "{path} and {to} are one file here, so nothing changed. Move it by way of a third name, in two patches."
            )));
        }
        steps.push((section, file, to));
    }
    let load = |(index, (target, is_removed)): (usize, (Target, bool))| {
        control.check()?;
        let load = if is_removed { Loader::load_preferring_disk } else { Loader::load };
        let name = target.name().to_string();
        let mut loaded = load(loader, target, patch.encoding).map_err(|failure| {
            if !is_removed || failure.message != Unreadable::Binary.failure(&name).message {
                return failure;
            }
            Code::NotATextFile.because(format!(
                "{name} is a binary file, which a patch cannot delete or move. Use the shell."
            ))
        })?;
        if policy.hides_secrets && secrets::are_in(&loaded, guard) {
            return Err(secrets::uneditable(Code::Ignored, loaded.snapshot.target.name()));
        }
        loaded.check_reading()?;
        let now = loaded.text.take().map(|text| Content::new(Some(index), text));
        Ok(File { loaded, first: now.as_ref().map(Content::text), now, before_commit: None })
    };
    let files = targets.into_iter().enumerate().map(load).collect::<Result<_>>()?;
    let (may_rewrite, notes, displaced) = (!policy.applies, patch.notes.clone(), HashMap::new());
    Ok((Player { patch, control, may_rewrite, files, displaced, notes }, steps))
}

/// The commit and the file, where `step` is a rename of git's.
fn git_move_from(&(section, index, _): &Step) -> Option<(usize, usize)> {
    (section.dialect == Dialect::Git && matches!(section.kind, Kind::Move { .. }))
        .then_some((section.commit, index))
}

fn play_all(mut player: Player, steps: Vec<Step>) -> Result<(Vec<FileEdit>, Vec<String>)> {
    let patch = player.patch;
    player.check_series(&steps)?;
    let (mut already, mut obstacles) = (Vec::new(), Vec::new());
    let mut leaving: HashSet<_> = steps.iter().filter_map(git_move_from).collect();
    for step @ (section, index, destination) in steps {
        if let Some(from) = git_move_from(&step) {
            leaving.remove(&from);
        }
        // Git's renames in one commit happen at once, so a file may take the name of one that a later section moves.
        if let Some(to) = destination.filter(|to| leaving.contains(&(section.commit, *to))) {
            player.displace(to);
        }
        let played = player.play(section, index, destination);
        let is_about_text = played.as_ref().err().is_none_or(|failure| failure.code == Code::NoMatch);
        if section.may_be_cut
            && is_about_text
            && player.side_of(section, destination.unwrap_or(index)) != Some(Side::New)
        {
            return Err(cut_off());
        }
        let result = player.files[destination.unwrap_or(index)].target();
        match played {
            Ok(true) => continue,
            Ok(false) => {}
            // A copy that was made differs from its source once that has been patched too.
            Err(failure)
                if failure.code == Code::Conflict
                    && matches!(section.kind, Kind::Copy { .. })
                    && !section.has_hunks() =>
            {
                obstacles.push(failure)
            }
            Err(failure) => return Err(failure),
        }
        already.push((section, result.clone()));
    }
    let is_all_made = already.len() == patch.sections.len() && obstacles.len() < already.len();
    match obstacles.into_iter().next().filter(|_| !is_all_made) {
        Some(failure) => Err(failure),
        None if already.is_empty() => player.finish(),
        None => Err(applied_before(patch, &already)),
    }
}
