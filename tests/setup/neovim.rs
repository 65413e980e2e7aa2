//! Neovim.

use std::fs;
use std::path::Path;

use crate::home::{Home, check_refused};

const DATA: &str = ".local/share/nvim";
const LOADER: &str = ".local/share/nvim/site/plugin/redline.lua";
const SERVER: &str = ".local/share/nvim/redline/lsp/redline.lua";

fn doctor(home: &Home) -> String {
    home.doctor().lines().find(|line| line.contains(" neovim")).unwrap().into()
}

#[test]
fn installs_every_file_of_the_plugin_and_only_names_their_folder() {
    let home = Home::with(&[]);
    let printed = home.setup("neovim --yes", 0);
    assert!(printed.contains(LOADER) && !printed.contains("vim.api"), "{printed}");
    assert_eq!(printed.matches("Create ").count(), 2, "{printed}");
    let (source, installed) = (Path::new(env!("CARGO_MANIFEST_DIR")).join("editors/neovim"), home.files());
    for file in ignore::Walk::new(&source).flatten().filter(|entry| entry.path().is_file()) {
        let name = file.path().strip_prefix(&source).unwrap().display();
        let text = fs::read_to_string(file.path()).unwrap();
        let text = text.replace("{ 'redline',", &format!("{{ '{}',", home.binary.display()));
        assert!(installed[&format!("{DATA}/redline/{name}")].ends_with(&text), "{name}");
    }
}

#[test]
fn runs_twice_and_removes_only_its_own() {
    let own =
        [(".config/nvim/init.lua", "-- mine\n"), (".local/share/nvim/site/plugin/mine.lua", "-- mine\n")];
    let home = Home::with(&own);
    home.setup("neovim --yes", 0);
    assert!(home.setup("neovim --yes", 0).contains("already set up"));
    home.setup("neovim --remove --yes", 0);
    assert_eq!(home.files(), home.expand(&own));
    assert!(!home.path(DATA).join("redline").exists());
    assert!(home.setup("neovim --remove --yes", 0).contains("Nothing to remove"));
}

#[test]
fn leaves_a_users_file_of_the_same_name() {
    check_refused("neovim", LOADER, "-- mine\n", "not written by redline");
}

#[test]
fn follows_neovims_variables() {
    let mut home = Home::with(&[]);
    home.variables = vec![("XDG_DATA_HOME", home.path("data")), ("NVIM_APPNAME", "lazyvim".into())];
    home.setup("neovim --yes", 0);
    assert!(home.path("data/lazyvim/site/plugin/redline.lua").exists());
    assert!(home.files().keys().all(|name| name.starts_with("data/lazyvim/")));
}

#[test]
fn the_binarys_path_stays_text() {
    let mut home = Home::with(&[]);
    home.install_in("it's a\\b\n1");
    home.setup("neovim --yes", 0);
    assert!(home.files()[SERVER].contains(r"/it\'s a\\b\0101/redline', 'lsp' }"));
}

#[test]
fn doctor_notices_a_moved_binary_and_setup_mends_it() {
    let mut home = Home::with(&[(".local/share/nvim/other", "")]);
    assert!(doctor(&home).contains("not set up"));
    home.setup("neovim --yes", 0);
    assert!(doctor(&home).ends_with("  set up"));
    home.install_in("elsewhere");
    assert!(doctor(&home).contains("another copy of redline"));
    home.setup("neovim --yes", 0);
    assert!(doctor(&home).ends_with("  set up"));
}
