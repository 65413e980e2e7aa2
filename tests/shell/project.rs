//! A project in a temporary folder, and the look before and after a command in it.

use std::path::{Path, PathBuf};
use std::process::Command;

use redline::workspace::tree::{Tree, Untracked};
use redline::workspace::version::{Content, Difference, Version};
use tempfile::TempDir;

/// Enough files for the tree to lean on git.
pub const MANY_FILES: &str = "mkdir many; for n in $(seq 250); do echo \"file $n\" > many/$n; done";
pub const COMMIT_ALL: &str = "git add -A; git commit -qm all";

pub struct Project {
    pub root: PathBuf,
    pub cache: PathBuf,
    folder: TempDir,
}

impl Project {
    pub fn new(script: &str) -> Self {
        let folder = TempDir::new().unwrap();
        let top = folder.path().canonicalize().unwrap();
        let settings = "[user]\nname = A\nemail = a@example.com\n[init]\ndefaultBranch = main\n\
                        [protocol \"file\"]\nallow = always\n[maintenance]\nauto = false\n";
        std::fs::write(top.join("gitconfig"), settings).unwrap();
        std::fs::create_dir(top.join("root")).unwrap();
        let project = Self { root: top.join("root"), cache: top.join("cache"), folder };
        project.run(script);
        project
    }

    /// `edit FILE OLD NEW` stands for `sed -i`, which differs between platforms.
    pub fn run(&self, script: &str) -> String {
        let script = format!(
            "umask 022; edit() {{ sed \"s/$2/$3/\" \"$1\" > \"$1.new\"; mv \"$1.new\" \"$1\"; }}\n{script}"
        );
        let mut shell = Command::new("sh");
        shell.args(["-ec", &script]).current_dir(&self.root).env("GIT_EDITOR", "true");
        shell.env("GIT_CONFIG_GLOBAL", self.folder.path().join("gitconfig")).env("GIT_CONFIG_NOSYSTEM", "1");
        let output = shell.output().unwrap();
        assert!(output.status.success(), "{script}\n{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).into()
    }

    pub fn with_tree<T>(&self, work: impl FnOnce(&mut Tree) -> T) -> T {
        let mut tree = Tree::open(&self.root, &self.cache);
        let result = work(&mut tree);
        tree.save().unwrap();
        result
    }

    pub fn scan(&self) -> Result<Vec<Difference>, Untracked> {
        self.with_tree(Tree::scan)
    }

    pub fn differences(&self, script: &str) -> Vec<Difference> {
        self.with_tree(Tree::refresh).unwrap();
        self.run(script);
        self.scan().unwrap()
    }

    /// Each difference as `name: before -> after`.
    pub fn changes(&self, script: &str) -> Vec<String> {
        let line = |it: Difference| format!("{}: {} -> {}", it.name, show(&it.before), show(&it.after));
        self.differences(script).into_iter().map(line).collect()
    }

    pub fn copied_bytes(&self) -> u64 {
        let files = self.cache.read_dir().unwrap().map(|entry| entry.unwrap().path());
        files.filter(|path| !path.ends_with("index")).map(|path: PathBuf| size(&path)).sum()
    }
}

fn size(path: &Path) -> u64 {
    path.metadata().unwrap().len()
}

/// Lines are joined by spaces, and a mode is shown unless it is 644.
pub fn show(version: &Option<Version>) -> String {
    let Some(Version { content, mode }) = version else { return "none".into() };
    let text = match content {
        Content::Bytes(bytes) => String::from_utf8_lossy(bytes).trim_end_matches('\n').replace('\n', " "),
        Content::Link(target) => format!("link to {}", target.display()),
        Content::Unknown => "unknown".into(),
    };
    mode.filter(|mode| *mode != 0o644).map_or(text.clone(), |mode| format!("{text} ({mode:o})"))
}
