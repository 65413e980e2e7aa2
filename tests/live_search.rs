//! A search that remembers earlier ones finds just what a fresh one does.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use redline::control::Control;
use redline::failure::{Code, Result};
use redline::session::{LiveSearch, OtherEditors, SearchMemory, Session, UnsavedFile, UnsavedText};
use redline::tools::Call;
use redline::tools::definition::SEARCH_AND_REPLACE;
use redline::workspace::buffers::Buffers;
use redline::workspace::stamp::Stamp;
use serde_json::{Value, json};

struct NoEditors;

impl OtherEditors for NoEditors {
    fn unsaved_files(&self, _: &[PathBuf]) -> Result<Vec<UnsavedFile>> {
        Ok(Vec::new())
    }

    fn unsaved_texts(&self, _: &Path) -> Vec<UnsavedText> {
        Vec::new()
    }
}

struct Project {
    _folder: tempfile::TempDir,
    root: PathBuf,
    session: Arc<Session>,
    memory: SearchMemory,
}

impl Project {
    fn new(files: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = dunce::canonicalize(folder.path()).unwrap();
        let session = Session::new("test".into(), Buffers::default(), None, Box::new(NoEditors));
        let project = Self { _folder: folder, root, session, memory: SearchMemory::default() };
        files.iter().for_each(|(name, text)| project.write(name, text));
        project
    }

    /// It returns once the file is old enough to be remembered.
    fn write(&self, name: &str, text: &str) {
        let path = self.root.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        while !Stamp::of(&path).unwrap().is_settled() {
            std::thread::sleep(std::time::Duration::from_millis(5));
        }
    }

    fn request(&self, search: &str, mut arguments: Value, memory: &SearchMemory) -> LiveSearch {
        for (name, value) in [("path", "."), ("search", search), ("replace", "zz")] {
            arguments[name] = value.into();
        }
        let call = Call::new(&SEARCH_AND_REPLACE, arguments);
        LiveSearch { roots: vec![self.root.clone()], call, more_paths: Vec::new(), memory: memory.clone() }
    }

    /// The names of the files that change, after a check against a fresh search.
    async fn search(&self, search: &str, options: Value) -> String {
        let mut results = Vec::new();
        for memory in [&self.memory, &SearchMemory::default()] {
            let files = Arc::new(Mutex::new(BTreeMap::new()));
            let (request, found) = (self.request(search, options.clone(), memory), files.clone());
            let searched = self.session.search(request, Control::default(), move |file| {
                assert!(
                    found.lock().unwrap().insert(file.change.name.clone(), file.change.new_text()).is_none()
                );
            });
            let ending = searched.await.map(|searched| searched.notes).map_err(|failure| failure.message);
            results.push((files.lock().unwrap().clone(), ending));
        }
        assert_eq!(results[0], results[1], "{search} {options}");
        results.remove(0).0.into_keys().collect::<Vec<_>>().join(" ")
    }
}

#[tokio::test]
async fn no_order_of_patterns_and_options_hides_a_match() {
    let texts =
        ["use", "user", "USER_NAME", "users\r\nx", "superuser", "entries", "GRÖSSE", "\0user", "people"];
    let project = Project::new(&[]);
    texts.iter().enumerate().for_each(|(index, text)| project.write(&index.to_string(), text));
    let patterns =
        ["us", "use", "user", "USER", "userName", "users\nx", "user|entr", "entry", "größe", "person", "\n"];
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..250 {
        let flags = ["use_regex", "ignore_case", "whole_word", "case_styles"];
        let options = Value::from_iter(flags.map(|flag| (flag, random.u8(..3) == 0)));
        project.search(random.choice(patterns).unwrap(), options).await;
    }
    assert_eq!(project.search("user", json!({})).await, "1 3 4");
}

#[tokio::test]
async fn what_changes_between_two_keys_is_found() {
    let project = Project::new(&[
        ("a", "use"),
        ("lib/b", "none"),
        ("lib/c", "\0"),
        ("lib/d", "user"),
        ("lib/.gitignore", "d"),
        ("open", "none"),
    ]);
    let search = async || project.search("user", json!({})).await;
    assert_eq!(project.search("use", json!({})).await, "a");
    project.write("lib/b", "user");
    project.write("lib/c", "user");
    assert_eq!(search().await, "lib/b lib/c");
    project.write("lib/.gitignore", "b");
    assert_eq!(search().await, "lib/c lib/d");
    project.write("lib/new/e", "user");
    fs::remove_file(project.root.join("lib/c")).unwrap();
    assert_eq!(search().await, "lib/d lib/new/e");
    project.write(".redlineignore", "lib");
    assert_eq!(search().await, "");
    for name in ["open", "unsaved"] {
        project.session.buffers().open(name, &project.root.join(name), 1, "user");
    }
    assert_eq!(search().await, "open unsaved");
    assert_eq!(project.search("user", json!({ "glob": "open" })).await, "open");
}

#[tokio::test]
async fn a_file_comes_before_the_end_and_cancelling_stops_the_rest() {
    let project = Project::new(&[("a/x", "user"), ("b/x", "user")]);
    let mut request = project.request("user", json!({}), &project.memory);
    (request.call.arguments["path"], request.more_paths) = ("a".into(), vec!["b".into()]);
    let control = Control::default();
    let ended = project.session.search(request, control.clone(), move |file| {
        assert_eq!(file.change.name, "a/x");
        control.cancel();
    });
    assert_eq!(ended.await.err().unwrap().code, Code::NotApplied);
    assert_eq!(project.search("user", json!({})).await, "a/x b/x");
}
