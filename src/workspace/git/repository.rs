//! Finds a repository's folders, and runs git there so that it only reads.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// A git hook or alias that started the agent may have left these, and they would name another repository.
const INHERITED: [&str; 5] =
    ["GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_NAMESPACE", "GIT_PREFIX"];

#[derive(Clone)]
pub struct Repository {
    /// The top folder of the working tree.
    pub top: PathBuf,
    /// The folder with this working tree's `HEAD` and index.
    pub own: PathBuf,
    /// The folder with the refs and objects, which linked worktrees share.
    pub common: PathBuf,
}

/// The settings that decide what git ignores and converts.
#[derive(Default)]
pub struct Settings {
    pub excludes_file: Option<PathBuf>,
    pub ignores_case: bool,
    pub converts_endings: bool,
}

impl Repository {
    /// The repository whose top folder is `top`.
    pub fn at(top: &Path) -> Option<Self> {
        let line_of = |path: &Path| Some(fs::read_to_string(path).ok()?.trim_end().to_owned());
        let marker = top.join(".git");
        let own =
            if marker.is_file() { top.join(line_of(&marker)?.strip_prefix("gitdir: ")?) } else { marker };
        fs::symlink_metadata(own.join("HEAD")).ok()?;
        let common = line_of(&own.join("commondir")).map_or_else(|| own.clone(), |path| own.join(path));
        Some(Self { top: top.into(), own, common })
    }

    /// The repository that `folder` is in.
    pub fn around(folder: &Path) -> Option<Self> {
        folder.ancestors().find_map(Self::at)
    }

    /// Whether its objects are outside its working tree, as those of a submodule are.
    pub fn is_linked(&self) -> bool {
        self.own != self.top.join(".git")
    }

    /// What git prints, or `None` if it fails.
    pub fn run(&self, arguments: &[&str]) -> Option<Vec<u8>> {
        let output = command(&self.top, arguments).output().ok()?;
        output.status.success().then_some(output.stdout)
    }

    pub fn run_for_text(&self, arguments: &[&str]) -> Option<String> {
        self.run(arguments).map(|output| String::from_utf8_lossy(&output).trim_end().into())
    }

    pub fn run_with_input(&self, arguments: &[&str], input: &[u8]) -> Option<Vec<u8>> {
        let mut child = command(&self.top, arguments).stdin(Stdio::piped()).spawn().ok()?;
        let mut stdin = child.stdin.take()?;
        let output = std::thread::scope(|scope| {
            scope.spawn(move || stdin.write_all(input));
            child.wait_with_output().ok()
        })?;
        output.status.success().then_some(output.stdout)
    }

    pub fn settings(&self) -> Settings {
        let mut settings = Settings::default();
        let output =
            self.run(&["config", "-z", "--get-regexp", r"^core\.(excludesfile|ignorecase|autocrlf)$"]);
        for field in fields(&output.unwrap_or_default()).map(String::from_utf8_lossy) {
            let (key, value) = field.split_once('\n').unwrap_or((&field, "true"));
            let is_on = !["false", "no", "off", "0", ""].contains(&value.to_lowercase().as_str());
            match key {
                "core.ignorecase" => settings.ignores_case = is_on,
                "core.autocrlf" => settings.converts_endings = is_on,
                _ => {
                    let in_home =
                        value.strip_prefix("~/").and_then(|rest| Some(std::env::home_dir()?.join(rest)));
                    settings.excludes_file = Some(in_home.unwrap_or_else(|| self.top.join(value)));
                }
            }
        }
        settings.excludes_file = settings.excludes_file.or_else(|| user_file("ignore"));
        settings
    }

    /// The usual files that the settings come from.
    pub fn settings_files(&self) -> impl Iterator<Item = PathBuf> {
        let own = [self.common.join("config"), self.own.join("config.worktree")];
        own.into_iter()
            .chain(std::env::home_dir().map(|home| home.join(".gitconfig")))
            .chain(user_file("config"))
    }
}

pub fn command(folder: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new("git");
    for name in INHERITED {
        command.env_remove(name);
    }
    // Git finds the repository itself, and so applies its own check of the owner.
    command.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").current_dir(folder);
    command.envs([("GIT_OPTIONAL_LOCKS", "0"), ("GIT_NO_LAZY_FETCH", "1"), ("GIT_NO_REPLACE_OBJECTS", "1")]);
    command.args(["-c", "core.fsmonitor=", "-c", "log.showSignature=false"]).args(arguments);
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
    command
}

fn user_file(name: &str) -> Option<PathBuf> {
    let folder = std::env::var_os("XDG_CONFIG_HOME").filter(|folder| !folder.is_empty()).map(PathBuf::from);
    Some(folder.or_else(|| Some(std::env::home_dir()?.join(".config")))?.join("git").join(name))
}

/// The parts of what git prints with `-z`.
pub fn fields(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split_inclusive(|byte| *byte == 0).map(|field| field.strip_suffix(&[0]).unwrap_or(field))
}

/// A name from git or from a folder's listing as a path.
pub fn as_path(name: &[u8]) -> std::borrow::Cow<'_, Path> {
    #[cfg(unix)]
    return Path::new(<std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(name)).into();
    #[cfg(not(unix))]
    PathBuf::from(String::from_utf8_lossy(name).into_owned()).into()
}

/// The name of `path` from `top`, with `/` after each of its parts.
pub fn prefix_of(path: &Path, top: &Path) -> Vec<u8> {
    let parts = path.strip_prefix(top).into_iter().flatten();
    parts.flat_map(|part| [part.as_encoded_bytes(), b"/"]).flatten().copied().collect()
}
