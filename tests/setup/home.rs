//! A temporary home folder, and the checks that every target must pass.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;

pub const REDLINE: &str = env!("CARGO_BIN_EXE_redline");

/// Paths under the home folder and their text, in which `REDLINE` stands for the binary's path.
pub type Files<'a> = &'a [(&'a str, &'a str)];

pub struct Home {
    pub folder: tempfile::TempDir,
    pub binary: PathBuf,
    pub variables: Vec<(&'static str, PathBuf)>,
}

impl Home {
    pub fn with(files: Files) -> Self {
        let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let home = Self { folder, binary: fs::canonicalize(REDLINE).unwrap(), variables: Vec::new() };
        for (name, text) in home.expand(files) {
            home.write(&name, &text);
        }
        home
    }

    pub fn expand(&self, files: Files) -> BTreeMap<String, String> {
        let binary = self.binary.to_str().unwrap();
        files.iter().map(|(name, text)| (name.to_string(), text.replace("REDLINE", binary))).collect()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn install_in(&mut self, folder: &str) {
        fs::create_dir(self.path(folder)).unwrap();
        self.binary = self.path(folder).canonicalize().unwrap().join("redline");
        fs::hard_link(REDLINE, &self.binary).unwrap();
    }

    pub fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command.env_clear().env("HOME", self.folder.path()).envs(self.variables.clone());
        // SAFETY: setsid is async-signal-safe. It keeps questions off the developer's terminal.
        unsafe { command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?)) };
        command
    }

    /// Returns all that was printed.
    #[track_caller]
    pub fn setup(&self, args: &str, code: i32) -> String {
        let mut command = self.command(&self.binary);
        let output = command.arg("setup").args(args.split(' ')).stdin(Stdio::null()).output().unwrap();
        let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert_eq!(output.status.code(), Some(code), "{printed}");
        assert!(!printed.contains("SECRET"), "{printed}");
        printed
    }

    /// What `redline doctor` says of `target`, run in the folder `project`.
    pub fn health(&self, target: &str) -> String {
        fs::create_dir_all(self.path("project")).unwrap();
        let mut command = self.command(&self.binary);
        let output =
            command.args(["doctor", "--root", "."]).current_dir(self.path("project")).output().unwrap();
        let printed = String::from_utf8(output.stdout).unwrap();
        let line =
            printed.lines().find(|line| line.trim().trim_start_matches("PROBLEM: ").starts_with(target));
        assert_eq!(output.status.success(), !printed.contains("PROBLEM"), "{printed}");
        line.unwrap().split_once(target).unwrap().1.trim_start_matches([':', ' ']).into()
    }

    /// All that `redline doctor` prints, run in the home folder.
    pub fn doctor(&self) -> String {
        let output = self.command(&self.binary).arg("doctor").current_dir(self.path("")).output().unwrap();
        String::from_utf8(output.stdout).unwrap()
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    /// Writes the receipt of the config file `name`, as an earlier release left it.
    pub fn write_receipt(&self, name: &str, receipt: &str) {
        let hash = xxhash_rust::xxh3::xxh3_64(self.path(name).as_os_str().as_encoded_bytes());
        self.write(&format!(".redline/setup/{hash:016x}.json"), receipt);
    }

    /// Every text file but setup's own receipts.
    pub fn files(&self) -> BTreeMap<String, String> {
        let entries = ignore::WalkBuilder::new(self.folder.path()).standard_filters(false).build().flatten();
        let files = entries.filter_map(|entry| {
            let name = entry.path().strip_prefix(self.folder.path()).ok()?.to_str()?;
            Some((name.to_owned(), fs::read_to_string(entry.path()).ok()?))
        });
        files.filter(|(name, _)| !name.starts_with(".redline/")).collect()
    }

    pub fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.files()[name]).unwrap()
    }
}

#[track_caller]
pub fn check_refused(agent: &str, file: &str, text: &str, reason: &str) {
    let home = Home::with(&[(file, text)]);
    let printed = home.setup(&format!("{agent} --yes"), 1);
    assert!([reason, file, "run this again"].iter().all(|part| printed.contains(part)), "{printed}");
    assert_eq!(home.files(), home.expand(&[(file, text)]));
}
