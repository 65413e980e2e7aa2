//! `redline apply` on what the real git writes.

use std::fs;

use crate::patches::files;
use crate::support::*;

pub fn git(project: &Project, arguments: &str) -> String {
    project.git(arguments).succeeds()
}

pub fn repository(files: &[(&str, &str)]) -> Project {
    let project = Project::new(files);
    git(&project, "init --quiet");
    commit(&project);
    project
}

fn commit(project: &Project) {
    git(project, "add --all");
    git(project, "commit --quiet --allow-empty --message=subject --message=-\ta\tbullet\n@@\tnot\ta\thunk");
}

fn apply_in(project: &Project, folder: &str, patch: &str) -> Ran {
    finish(start(project.command(&["apply", "--yes", "--json"]).current_dir(project.path(folder)), patch))
}

const NAMES: [&str; 8] =
    ["f", "a/g", "b/h", "with space", "dir x/y b/z", "é 😀", "deep/er/file.txt", "-dash"];
/// Few enough to repeat, and some that look like a diff's own lines.
const LINES: [&str; 14] = [
    "x",
    "x",
    "y",
    "",
    "",
    "}",
    "- ",
    "-- a/f",
    "++ b/f",
    "@@ -1 +1 @@",
    "\\ z",
    "\té ",
    "diff --git a/f b/f",
    "*** Begin Patch",
];

/// A file's endings and BOM go by its name's group, as a patch changes neither.
fn spelled(name: &str, lines: &[String], is_ended: bool) -> String {
    let (bom, ending) = if name.contains('/') { ("", "\n") } else { ("\u{feff}", "\r\n") };
    [bom, &lines.join(ending), if is_ended && !lines.is_empty() { ending } else { "" }].concat()
}

fn change_files(project: &Project, rng: &mut fastrand::Rng) {
    let line = |rng: &mut fastrand::Rng| match rng.u8(..3) {
        0 => format!("line {}", rng.u32(..1000)),
        _ => LINES[rng.usize(..LINES.len())].to_string(),
    };
    for name in NAMES {
        let old = fs::read_to_string(project.path(name)).ok();
        let twin = NAMES
            .into_iter()
            .find(|other| other.contains('/') == name.contains('/') && !project.path(other).exists());
        let mut lines = Vec::from_iter(
            old.iter().flat_map(|old| old.trim_start_matches('\u{feff}').lines()).map(String::from),
        );
        let target = match (old.is_some(), rng.u8(..8)) {
            (_, 0 | 1) => continue,
            (true, 2) => {
                fs::remove_file(project.path(name)).unwrap();
                continue;
            }
            (true, 3) => {
                fs::remove_file(project.path(name)).unwrap();
                twin.unwrap_or(name)
            }
            (true, 4) => twin.unwrap_or(name),
            _ => name,
        };
        if old.is_none() {
            lines.extend((0..rng.usize(..40)).map(|_| line(rng)));
        }
        for _ in 0..rng.usize(..4) {
            let at = rng.usize(..=lines.len());
            let new = Vec::from_iter((0..rng.usize(..3)).map(|_| line(rng)));
            lines.splice(at..lines.len().min(at + rng.usize(..3)), new);
        }
        if !target.contains('/') && lines.len() < 2 {
            lines.extend(["x".into(), "y".into()]);
        }
        project.write(target, spelled(target, &lines, rng.u8(..4) > 0));
    }
}

#[test]
#[cfg_attr(windows, ignore = "Wine has no git.exe")]
fn any_diff_of_gits_gives_gits_files_once_and_can_be_undone() {
    const FORMS: [&str; 9] = [
        "diff HEAD~2 HEAD",
        "diff -U0 HEAD~2 HEAD",
        "diff -U1 --no-renames HEAD~2 HEAD",
        "diff --no-prefix HEAD~2 HEAD",
        "diff --color=always HEAD~2 HEAD",
        "diff --find-copies-harder --irreversible-delete HEAD~2 HEAD",
        "-c diff.mnemonicPrefix=true -c core.quotePath=false diff HEAD~2",
        "-c diff.suppressBlankEmpty=true diff --patience --stat --patch HEAD~2 HEAD",
        "format-patch --stdout -C HEAD~2",
    ];
    let seeds = std::env::var("PATCH_SEEDS").map_or(45, |seeds| seeds.parse().unwrap());
    for seed in 0..seeds {
        let (mut rng, project) = (fastrand::Rng::with_seed(seed), repository(&[]));
        let mut states = Vec::new();
        for _ in 0..3 {
            change_files(&project, &mut rng);
            commit(&project);
            states.push(files(&project));
        }
        let form = FORMS[seed as usize % FORMS.len()];
        let patch = git(&project, form);
        let context = format!("seed {seed}, git {form}:\n{patch}");
        let twice = apply_in(&project, "", &patch).outcome();
        assert_eq!((&twice["status"], &files(&project)), (&"failed".into(), &states[2]), "{context}");
        if !form.starts_with("format-patch") {
            assert_eq!(ending(&twice), "no_change", "{twice:#}\n{context}");
        }
        git(&project, "checkout --quiet HEAD~2");
        let outcome = apply_in(&project, "", &patch).outcome();
        assert_eq!(ending(&outcome), "applied", "{outcome:#}\n{context}");
        assert_eq!(files(&project), states[2], "{context}");
        project.run(&["undo", "--yes"], "").succeeds();
        assert_eq!(files(&project), states[0], "{context}");
        // The diff that redline prints is one that git takes.
        let printed = outcome["returnDisplay"].as_str().unwrap();
        let applied = finish(start(project.program("git").arg("apply"), printed));
        assert_eq!((applied.code, files(&project)), (Some(0), states[2].clone()), "{applied:?}\n{printed}");
    }
}

#[test]
#[cfg_attr(windows, ignore = "Wine has no git.exe")]
fn gits_paths_count_from_the_top_and_others_from_here() {
    let project = repository(&[("f", "a\n"), ("sub/f", "a\n")]);
    project.write("f", "top\n");
    project.write("new", "n\n");
    git(&project, "add --intent-to-add new");
    let from_top = git(&project, "-C sub diff");
    let same_tree = finish(start(project.command(&["apply"]).current_dir(project.path("sub")), &from_top));
    assert_eq!(same_tree.code, Some(1));
    assert_says(same_tree.err, "The patch is already applied to f, new, so nothing changed.");
    git(&project, "reset --quiet --hard");

    // Only the `index` line can tell the two files apart, and here it names both.
    assert_says(apply_in(&project, "sub", &from_top).outcome()["error"].clone(), "fits both f and sub/f");
    project.write("sub/f", "a\nb\n");
    apply_in(&project, "sub", &from_top).succeeds();
    project.write("sub/f", "a\n");
    apply_in(&project, "sub", "--- f\n+++ f\n@@ -1 +1 @@\n-a\n+here\n").succeeds();
    assert_eq!(files(&project), ["f: top\n", "new: n\n", "sub/f: here\n"]);

    // An agent keeps to its folder, and its file of the same name is not the one that git meant.
    git(&project, "reset --quiet --hard");
    let call = crate::patches::patch(&from_top);
    assert_ends(&project.call(&["--yes", "--root", "sub"], &call), "outside_workspace");
    project.write("sub/f", "b\n");
    let call = crate::patches::patch(&git(&project, "diff"));
    git(&project, "reset --quiet --hard");
    assert_ends(&project.call(&["--yes", "--root", "sub"], &call), "applied");
    assert_eq!(project.read("sub/f"), "b\n");
}

#[test]
#[cfg_attr(windows, ignore = "Wine has no git.exe")]
fn a_diff_that_is_cut_off_gives_the_whole_text_or_nothing() {
    for (old, new) in [(Some("a\nb\nc\n"), "a\nB\nlimit = 10000\n"), (None, "one\ntwo\n")] {
        let project = repository(&Vec::from_iter(old.map(|old| ("f", old))));
        let before = files(&project);
        project.write("f", new);
        commit(&project);
        let patch = git(&project, "diff HEAD~ HEAD");
        git(&project, "checkout --quiet HEAD~");
        for end in patch.find("@@").unwrap()..patch.len() - 1 {
            let outcome = apply_in(&project, "", &patch[..end]).outcome();
            assert_eq!(
                (&outcome["status"], &files(&project)),
                (&"failed".into(), &before),
                "{}",
                &patch[..end]
            );
        }
        assert_ends(&apply_in(&project, "", &patch[..patch.len() - 3]).outcome(), "truncated");
        // A shell's `$(…)` takes off the final line break.
        apply_in(&project, "", patch.trim_end()).succeeds();
        assert_eq!(project.read("f"), new);
    }
}

#[test]
#[cfg_attr(windows, ignore = "Wine has no git.exe")]
fn a_series_lands_once() {
    let project = repository(&[("back", "x\n"), ("f", "1\n2\n3\n")]);
    for (back, text) in [("y\n", "1\n2\n3\n4\n"), ("x\n", "1\n2\n3\n5\n")] {
        project.write("back", back);
        project.write("f", text);
        commit(&project);
    }
    let series = git(&project, "format-patch --stdout -2");
    git(&project, "checkout --quiet HEAD~2");
    for expected in ["applied", "no_change"] {
        assert_ends(&apply_in(&project, "", &series).outcome(), expected);
        assert_eq!(files(&project), ["back: x\n", "f: 1\n2\n3\n5\n"]);
    }
}

#[test]
#[cfg_attr(windows, ignore = "Wine has no git.exe")]
fn a_relative_diff_never_edits_the_namesake_at_the_top() {
    for (top, expected, text) in [("a\n", "count_mismatch", "a\n"), ("a\nb\n", "applied", "A\n")] {
        let project = repository(&[("f", top), ("sub/f", "a\n")]);
        project.write("sub/f", "A\n");
        let relative = git(&project, "-C sub diff --relative");
        assert_eq!(apply_in(&project, "sub", &relative).outcome()["status"], "failed");
        project.write("sub/f", "a\n");
        assert_ends(&apply_in(&project, "sub", &relative).outcome(), expected);
        assert_eq!([project.read("f"), project.read("sub/f")], [top, text]);
    }
}
