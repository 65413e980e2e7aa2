//! A scratch workspace and home, and a client for each frontend.

pub mod agent;
pub mod document;
pub mod editor;
pub mod hook;
mod person;

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

/// Only a failing test waits this long.
pub const PATIENCE: Duration = Duration::from_secs(40);

pub struct Project {
    _scratch: tempfile::TempDir,
    pub root: PathBuf,
    pub home: PathBuf,
    /// The `REDLINE_FAULT` of every process that is started from here on.
    pub fault: Option<String>,
}

impl Project {
    pub fn new(files: &[(&str, &str)]) -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let base = dunce::canonicalize(scratch.path()).unwrap();
        let project = Self {
            _scratch: scratch,
            root: base.join("outer").join("project"),
            home: base.join("home"),
            fault: None,
        };
        fs::create_dir_all(&project.root).unwrap();
        fs::create_dir_all(&project.home).unwrap();
        files.iter().for_each(|(name, text)| project.write(name, text));
        project
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// The folder that has its unreviewed changes.
    pub fn store(&self) -> PathBuf {
        fs::read_dir(self.home.join(".redline/projects")).unwrap().next().unwrap().unwrap().path()
    }

    /// Every file, link and folder in the workspace and beside it.
    pub fn tree(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        fn walk(folder: &Path, tree: &mut BTreeMap<PathBuf, Vec<u8>>) {
            for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
                let (path, kind) = (entry.path(), entry.file_type().unwrap());
                let content = match () {
                    () if kind.is_symlink() => format!("link to {:?}", fs::read_link(&path).unwrap()).into(),
                    () if kind.is_file() => fs::read(&path).unwrap(),
                    () => b"folder".into(),
                };
                if kind.is_dir() {
                    walk(&path, tree);
                }
                tree.insert(path, content);
            }
        }
        let mut tree = BTreeMap::new();
        walk(self.root.parent().unwrap(), &mut tree);
        tree
    }

    /// `program` with this home alone, and no terminal to ask in.
    pub fn program(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(&self.root)
            .env("HOME", &self.home)
            .env("USERPROFILE", &self.home)
            .env_remove("XDG_CONFIG_HOME");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        #[cfg(unix)]
        // SAFETY: `setsid` is safe between fork and exec.
        unsafe {
            std::os::unix::process::CommandExt::pre_exec(&mut command, || {
                Ok(rustix::process::setsid().map(drop)?)
            });
        }
        #[cfg(windows)]
        std::os::windows::process::CommandExt::creation_flags(
            &mut command,
            windows_sys::Win32::System::Threading::DETACHED_PROCESS,
        );
        command
    }

    /// Runs this build, or the one that `REDLINE_BINARY` names.
    pub fn command(&self, args: &[&str]) -> Command {
        let binary = std::env::var_os("REDLINE_BINARY").unwrap_or(env!("CARGO_BIN_EXE_redline").into());
        let mut command = self.program(binary);
        command.args(args).envs(self.fault.iter().map(|fault| ("REDLINE_FAULT", fault)));
        command
    }

    pub fn run(&self, args: &[&str], stdin: impl AsRef<[u8]>) -> Ran {
        finish(start(&mut self.command(args), stdin))
    }

    /// `arguments` are split at blanks.
    pub fn git(&self, arguments: &str) -> Ran {
        let mut command = self.program("git");
        command.env("GIT_CONFIG_NOSYSTEM", "1").args(["-c", "user.name=A", "-c", "user.email=a@example.org"]);
        finish(start(command.args(arguments.split(' ')), ""))
    }

    /// Starts `redline call --json`.
    pub fn start_call(&self, flags: &[&str], call: &Value) -> Child {
        start(self.command(&["call", "--json"]).args(flags), call.to_string())
    }

    pub fn call(&self, flags: &[&str], call: &Value) -> Value {
        finish(self.start_call(flags, call)).outcome()
    }

    pub fn replace(&self, name: &str, old: &str, new: &str) -> Value {
        tool("replace", json!({ "file_path": self.path(name), "old_string": old, "new_string": new }))
    }
}

pub fn tool(name: &str, arguments: Value) -> Value {
    json!({ "tool": name, "arguments": arguments })
}

pub fn search(path: &str, search: &str, replace: &str) -> Value {
    tool("search_and_replace", json!({ "path": path, "search": search, "replace": replace }))
}

pub fn write_to_file(path: &str, content: &str) -> Value {
    tool("write_to_file", json!({ "path": path, "content": content, "line_count": content.lines().count() }))
}

pub fn wait_for(id: &Value) -> Value {
    tool("wait_for_review", json!({ "id": id }))
}

/// A call that would match again after it was applied.
pub fn growing(path: &str) -> Value {
    search(path, "one", "one more")
}

/// `call` with more arguments.
pub fn with(mut call: Value, more: Value) -> Value {
    call["arguments"].as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    call
}

pub fn start(command: &mut Command, stdin: impl AsRef<[u8]>) -> Child {
    let mut child = command.spawn().unwrap();
    let _ = child.stdin.take().unwrap().write_all(stdin.as_ref());
    child
}

pub fn finish(child: Child) -> Ran {
    let Output { status, stdout, stderr } = child.wait_with_output().unwrap();
    Ran {
        code: status.code(),
        out: String::from_utf8(stdout).unwrap(),
        err: String::from_utf8(stderr).unwrap(),
    }
}

#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub out: String,
    pub err: String,
}

impl Ran {
    /// Also holds the exit code to the status.
    #[track_caller]
    pub fn outcome(&self) -> Value {
        let outcome: Value = serde_json::from_str(&self.out).unwrap_or_else(|_| panic!("{self:?}"));
        let code = match outcome["status"].as_str().unwrap() {
            "applied" | "proposed" => 0,
            "failed" => 1,
            "rejected" => 3,
            _ => 4,
        };
        assert_eq!(self.code, Some(code), "{self:?}");
        outcome
    }

    #[track_caller]
    pub fn succeeds(self) -> String {
        assert_eq!(self.code, Some(0), "{self:?}");
        self.out
    }
}

/// The status, or for a failure its code.
pub fn ending(outcome: &Value) -> &str {
    outcome["error"]["code"].as_str().or(outcome["status"].as_str()).unwrap_or("no outcome")
}

#[track_caller]
pub fn assert_ends(outcome: &Value, expected: &str) {
    assert_eq!(ending(outcome), expected, "{outcome:#}");
}

#[track_caller]
pub fn assert_says(value: impl Into<Value>, part: &str) {
    let value = value.into();
    let text = value.as_str().map_or_else(|| value.to_string(), String::from);
    assert!(text.contains(part), "{part:?} is not in: {text}");
}

#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < PATIENCE, "never happened: {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// `line 1` to `line COUNT`.
pub fn numbered(count: usize) -> String {
    (1..=count).map(|number| format!("line {number}\n")).collect()
}

/// Changes lines 2 and 20 of a `numbered` file `a`.
pub fn two_hunks() -> Value {
    with(search("a", "line (2|20)$", "new $1"), json!({ "use_regex": true, "multiline": true }))
}
