//! Disks that lack locks, modes or syncs. The kernel gives redline the error that such a disk would.
#![cfg(target_os = "linux")]

use std::fs::{self, File};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::time::{Duration, SystemTime};

use libc::{SYS_fchmod, SYS_flock, SYS_fsync, SYS_syncfs};

use crate::support::agent::Agent;
use crate::support::document::Persona;
use crate::support::editor::Editor;
use crate::support::*;

/// Has each of the system calls `calls` fail with `error` in `command`.
fn refusing(mut command: Command, calls: &[libc::c_long], error: i32) -> Command {
    use libc::{BPF_ABS, BPF_JEQ, BPF_JMP, BPF_LD, BPF_RET, BPF_W};
    let step = |code: u32, k, jf| libc::sock_filter { code: code as u16, jt: 0, jf, k };
    let mut filter = vec![step(BPF_LD | BPF_W | BPF_ABS, 0, 0)];
    for call in calls {
        filter.push(step(BPF_JMP | BPF_JEQ, *call as u32, 1));
        filter.push(step(BPF_RET, libc::SECCOMP_RET_ERRNO | error as u32, 0));
    }
    filter.push(step(BPF_RET, libc::SECCOMP_RET_ALLOW, 0));
    // SAFETY: `prctl` is safe between fork and exec, and the filter outlives the call that copies it.
    unsafe {
        command.pre_exec(move || {
            let program = libc::sock_fprog { len: filter.len() as u16, filter: filter.as_mut_ptr() };
            let is_set = libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1_u64, 0_u64, 0_u64, 0_u64) == 0
                && libc::prctl(libc::PR_SET_SECCOMP, u64::from(libc::SECCOMP_MODE_FILTER), &program) == 0;
            if is_set { Ok(()) } else { Err(std::io::Error::last_os_error()) }
        });
    }
    command
}

fn project_of(count: usize) -> Project {
    let project = Project::new(&[]);
    (0..count).for_each(|index| project.write(&index.to_string(), "x\n"));
    project
}

const SUB: &[&str] = &["sub", "--yes", "--json", "x", "y", "."];

#[test]
fn an_edit_and_its_undo_need_no_locks_modes_or_syncs() {
    for (calls, error) in [
        (&[SYS_flock][..], libc::ENOLCK),
        (&[SYS_flock], libc::ENOSYS),
        (&[SYS_fchmod], libc::EPERM),
        (&[SYS_fchmod], libc::ENOTSUP),
        (&[SYS_fsync, SYS_syncfs], libc::ENOTSUP),
        (&[SYS_fsync, SYS_syncfs], libc::EINVAL),
    ] {
        // Many files are synced in another way than few.
        for count in [1, 20] {
            let project = project_of(count);
            let run = |args| finish(start(&mut refusing(project.command(args), calls, error), ""));
            fs::set_permissions(project.path("0"), fs::Permissions::from_mode(0o754)).unwrap();
            let before = project.tree();
            assert_ends(&run(SUB).outcome(), "applied");
            assert_eq!(project.tree().len(), before.len());
            assert!((0..count).all(|index| project.read(&index.to_string()) == "y\n"));
            assert_eq!(project.path("0").metadata().unwrap().mode() & 0o777, 0o754);
            run(&["undo", "--yes"]).succeeds();
            assert_eq!(project.tree(), before, "{calls:?} failed with {error}");
        }
    }
}

#[test]
fn a_sync_or_a_chmod_that_goes_wrong_still_stops_the_change() {
    for calls in [&[SYS_fsync, SYS_syncfs][..], &[SYS_fchmod]] {
        for count in [1, 20] {
            let project = project_of(count);
            let before = project.tree();
            assert_ends(
                &finish(start(&mut refusing(project.command(SUB), calls, libc::EIO), "")).outcome(),
                "io",
            );
            assert_eq!(project.tree(), before);
        }
    }
}

#[test]
#[cfg_attr(not(debug_assertions), ignore = "only a debug build takes faults")]
fn with_no_locks_a_killed_change_is_rolled_back_once_its_writer_cannot_be_alive() {
    let project = project_of(2);
    let without_locks = |args| refusing(project.command(args), &[SYS_flock], libc::ENOLCK);
    let after_a_run = || {
        finish(start(&mut without_locks(&["undo", "--list"]), "")).succeeds();
        ["0", "1"].map(|name| project.read(name))
    };
    finish(start(without_locks(SUB).env("REDLINE_FAULT", "kill:6"), ""));
    assert_eq!(after_a_run(), ["y\n", "x\n"]);
    for journal in fs::read_dir(project.home.join(".redline/history/pending")).unwrap() {
        let an_hour_ago = SystemTime::now() - Duration::from_secs(3600);
        File::open(journal.unwrap().path()).unwrap().set_modified(an_hour_ago).unwrap();
    }
    assert_eq!(after_a_run(), ["x\n", "x\n"]);
}

#[test]
#[cfg_attr(not(debug_assertions), ignore = "only a debug build takes faults")]
fn with_a_home_and_a_project_that_have_no_locks_an_editor_is_found_until_it_dies() {
    let mut project = Project::new(&[("a", "x\n")]);
    project.fault = Some(format!("no-locks:{}", project.home.parent().unwrap().display()));
    let mut editor = Editor::start(&project, Persona::Helix, "auto");
    editor.sync();
    let call = project.start_call(&[], &search("a", "x", "y"));
    editor.told("To review");
    editor.command("redline.review", serde_json::json!([]));
    let proposal = editor.next_shown();
    editor.choose(&proposal, "#", "Accept");
    assert_ends(&editor.finish(call).outcome(), "applied");
    assert_eq!(project.read("a"), "y\n");

    drop(editor);
    assert_ends(&project.call(&[], &search("a", "y", "z")), "no_reviewer");
    assert_eq!(fs::read_dir(project.home.join(".redline/editors")).unwrap().count(), 0);
}

#[test]
fn a_file_that_cannot_be_read_for_a_while_keeps_its_unreviewed_changes() {
    const DAC_OVERRIDE_AND_READ_SEARCH: [u64; 2] = [1, 2];
    for locked in ["in", "in/a"] {
        let project = Project::new(&[("in/a", "top\nx\n")]);
        let mut agent = Agent::start(&project, &["--yes"]);
        assert_ends(&agent.tool(&search("in/a", "x", "y")), "applied");
        let changes = || {
            let mut command = project.command(&["changes"]);
            // SAFETY: `prctl` is safe between fork and exec. Only root has these rights to drop.
            unsafe {
                command.pre_exec(|| {
                    let _ = DAC_OVERRIDE_AND_READ_SEARCH.map(|it| libc::prctl(libc::PR_CAPBSET_DROP, it));
                    Ok(())
                });
            }
            let ran = finish(start(&mut command, ""));
            (ran.err.clone(), ran.succeeds())
        };
        let (before, permissions) = (changes(), project.path(locked).metadata().unwrap().permissions());
        assert_says(&*before.1, "-x\n+y\n");
        fs::set_permissions(project.path(locked), fs::Permissions::from_mode(0o000)).unwrap();
        let meanwhile = changes();
        fs::set_permissions(project.path(locked), permissions).unwrap();
        assert_eq!([&meanwhile, &changes()], [&before; 2]);
    }
}

#[test]
#[ignore = "it needs the right to mount, in a namespace of its own"]
fn a_file_that_is_a_mount_point_is_written_in_place() {
    let project = Project::new(&[("a", "hidden\n"), ("../mounted", "x and a long tail\n")]);
    let mut mounting = project.program("unshare");
    let script = "mount --bind ../mounted a && exec \"$0\" sub --yes --json -E x.* y a";
    mounting.args(["--mount", "--map-root-user", "sh", "-fc", script, env!("CARGO_BIN_EXE_redline")]);
    let entries = project.tree().len();
    assert_ends(&finish(start(&mut mounting, "")).outcome(), "applied");
    assert_eq!(["a", "../mounted"].map(|name| project.read(name)), ["hidden\n", "y\n"]);
    assert_eq!(project.tree().len(), entries);
}
