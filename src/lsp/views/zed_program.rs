//! Finds the command line of the Zed that started this server.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

/// Linux distributions rename it, as ZFS has a `zed` too.
const NAMES: [&str; 3] = ["zeditor", "zedit", "zed"];
const DATA_FOLDER_OPTION: &str = "--user-data-dir";

#[derive(Debug, PartialEq)]
pub struct Program {
    pub path: PathBuf,
    /// Without its data folder, the command line would start a second Zed.
    pub options: Vec<String>,
}

pub fn program() -> Option<&'static Program> {
    static FOUND: OnceLock<Option<Program>> = OnceLock::new();
    let search = || {
        let (parent, arguments) = parent().unwrap_or_default();
        find(&parent, &arguments, std::env::var_os("PATH"))
    };
    FOUND.get_or_init(search).as_ref()
}

fn find(parent: &Path, arguments: &[String], search_path: Option<OsString>) -> Option<Program> {
    let parent_name = parent.file_name().unwrap_or_default().to_string_lossy();
    // A command line on the remote machine cannot reach the person's window.
    if parent_name.starts_with("zed-remote-server") {
        return None;
    }
    // The name may end in " (deleted)" after an update, or be wrapped as Nix does.
    let is_zed = parent_name == "zed" || parent_name.contains("zed-editor");
    let beside = parent.parent().filter(|_| is_zed).into_iter().flat_map(|folder| {
        // From an app bundle or a build folder, from `libexec`, and from `lib/zed`.
        let prefixes = folder.ancestors().skip(1).take(2);
        let installed = prefixes.flat_map(|prefix| NAMES.map(|name| prefix.join("bin").join(name)));
        [folder.join("cli")].into_iter().chain(installed).filter(|path| path.is_file())
    });
    let on_path = NAMES.iter().flat_map(|name| which::which_in_global(name, search_path.clone())).flatten();
    let path = beside.chain(on_path).find(|path| !is_zfs_daemon(path))?;
    let data_folder = arguments.iter().enumerate().find_map(|(at, argument)| {
        match argument.strip_prefix(DATA_FOLDER_OPTION)? {
            "" => arguments.get(at + 1).map(String::as_str),
            joined => joined.strip_prefix('='),
        }
    });
    let options = data_folder.filter(|_| is_zed).map(|folder| format!("{DATA_FOLDER_OPTION}={folder}"));
    Some(Program { path, options: Vec::from_iter(options) })
}

/// Told by a word of its usage text, since running it might start it.
fn is_zfs_daemon(path: &Path) -> bool {
    const MOST_BYTES: u64 = 2 << 20;
    cfg!(unix)
        && path.metadata().is_ok_and(|file| file.len() < MOST_BYTES)
        && std::fs::read(path).is_ok_and(|bytes| memchr::memmem::find(&bytes, b"ZEDLET").is_some())
}

/// The parent process's program and arguments.
#[cfg(target_os = "linux")]
fn parent() -> Option<(PathBuf, Vec<String>)> {
    let process = PathBuf::from(format!("/proc/{}", std::os::unix::process::parent_id()));
    let arguments = std::fs::read_to_string(process.join("cmdline")).unwrap_or_default();
    Some((process.join("exe").read_link().ok()?, arguments.split('\0').map(String::from).collect()))
}

#[cfg(target_os = "macos")]
fn parent() -> Option<(PathBuf, Vec<String>)> {
    let id = std::os::unix::process::parent_id().to_string();
    let listed = std::process::Command::new("/bin/ps").args(["-o", "comm=", "-p", &id]).output().ok()?;
    Some((String::from_utf8(listed.stdout).ok()?.trim().into(), Vec::new()))
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
fn parent() -> Option<(PathBuf, Vec<String>)> {
    None
}

#[cfg(all(test, unix))]
mod tests {
    use std::fs;
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    #[test]
    fn the_parents_command_line_comes_first_and_zfs_never() {
        let root = tempfile::tempdir().unwrap();
        let at = |name: &str| root.path().join(name);
        for (name, text) in [
            ("app/bin/zed", ""),
            ("Zed.app/Contents/MacOS/cli", ""),
            ("usr/bin/zeditor", ""),
            ("zfs/bin/zed", "Read enabled ZEDLETs from DIR."),
            ("other/zed", ""),
        ] {
            fs::create_dir_all(at(name).parent().unwrap()).unwrap();
            fs::write(at(name), text).unwrap();
            fs::set_permissions(at(name), fs::Permissions::from_mode(0o755)).unwrap();
        }
        let search_path = std::env::join_paths([at("zfs/bin"), at("other")]).ok();
        for (parent, expected) in [
            ("app/libexec/zed-editor", Some("app/bin/zed")),
            ("app/libexec/zed-editor (deleted)", Some("app/bin/zed")),
            ("Zed.app/Contents/MacOS/zed", Some("Zed.app/Contents/MacOS/cli")),
            ("usr/lib/zed/zed-editor", Some("usr/bin/zeditor")),
            ("zfs/libexec/zed-editor", Some("other/zed")),
            ("app/libexec/sh", Some("other/zed")),
            ("app/libexec/zed-remote-server-stable-0.226.4", None),
        ] {
            let found = find(&at(parent), &[], search_path.clone());
            assert_eq!(found.map(|program| program.path), expected.map(at), "{parent}");
        }
        let arguments = ["zed-editor", "--user-data-dir", "/my data"].map(String::from);
        let found = find(&at("app/libexec/zed-editor"), &arguments, None).unwrap();
        assert_eq!(found.options, ["--user-data-dir=/my data"]);
    }
}
