//! Against a stand-in for Helix's binary, which holds a small `languages.toml` among other bytes.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::home::{Files, Home};

const LANGUAGES: &str = ".config/helix/languages.toml";
const SETTINGS: &str = ".config/helix/config.toml";
const ACCEPT: &str = r#"redline.accept {"close":true}"#;

const BUILT_IN: &str = r#"
[language-server]
clangd = { command = "clangd" }

[[language]]
name = "c"
scope = "source.c"
file-types = ["c", { glob = "*.c.in" }]
language-servers = [{ name = "clangd", except-features = ["format"] }, "lint"]

[[language]]
name = "diff"
scope = "source.diff"
file-types = ["diff"]
"#;

const ENTRIES: &str = r#"[[language]]
name = "plain-text"
scope = "text.plain"
file-types = ["txt", "text"]
language-servers = ["redline"]
[[language]]
name = "c"
scope = "source.c"
file-types = ["c", { glob = "*.c.in" }]
language-servers = [{ name = "clangd", except-features = ["format"] }, "lint", "redline"]
[[language]]
name = "diff"
scope = "source.diff"
file-types = ["diff"]
language-servers = ["redline"]
# redline: end
"#;

fn install(home: &Home, languages: &str) {
    fs::create_dir_all(home.path("bin")).unwrap();
    let bytes = [b"\x7fELF\xff\0# Languages", languages.as_bytes(), b"Could not parse it\n more\0\xff"];
    fs::write(home.path("bin/hx"), bytes.concat()).unwrap();
    fs::set_permissions(home.path("bin/hx"), fs::Permissions::from_mode(0o755)).unwrap();
}

fn with_helix(files: Files) -> Home {
    let mut home = Home::with(files);
    install(&home, BUILT_IN);
    home.variables.push(("PATH", home.path("bin")));
    home
}

fn edit(home: &Home, name: &str, old: &str, new: &str) {
    let text = &home.files()[name];
    assert!(text.contains(old), "{text}");
    fs::write(home.path(name), text.replacen(old, new, 1)).unwrap();
}

fn doctor(home: &Home) -> String {
    home.doctor().lines().rfind(|line| line.contains(" helix")).unwrap().into()
}

/// Returns the files as setup left them, having checked a second run and `--remove`.
#[track_caller]
fn round_trip(before: Files) -> (String, String) {
    let home = with_helix(before);
    home.setup("helix --yes --keys", 0);
    let after = home.files();
    assert!(home.setup("helix --yes --keys", 0).contains("already set up"));
    assert_eq!(home.files(), after);
    assert!(doctor(&home).ends_with("  set up"), "{}", doctor(&home));
    home.setup("helix --remove --yes", 0);
    assert_eq!(home.files(), home.expand(before));
    let text = |name: &str| after[name].replace(home.binary.to_str().unwrap(), "REDLINE");
    (text(LANGUAGES), text(SETTINGS))
}

#[test]
fn every_language_keeps_its_servers_and_their_options() {
    let (languages, settings) = round_trip(&[]);
    assert!(languages.starts_with("[language-server.redline]\ncommand = \"REDLINE\"\nargs = [\"lsp\"]\n\n"));
    assert!(languages.ends_with(ENTRIES), "{languages}");
    let by_hand = include_str!("../../editors/helix/config.toml");
    assert!(by_hand.ends_with(&settings.replace("REDLINE", "redline")), "{settings}");
}

#[test]
fn the_users_entries_come_last_and_gain_redline() {
    let mine = "use-grammars = { only = ['c'] }\n\n# Mine.\n[[language]]\nname = 'c'\nlanguage-servers = [\n  \
                { name = 'ccls', only-features = ['hover'] }, # SECRET\n]\n\n[[language]]\nname = 'diff'\n\
                rulers = [72]\n\n[[language]]\nname = 'own'\nscope = 'SECRET'\nfile-types = []\n";
    let (languages, _) = round_trip(&[(LANGUAGES, mine)]);
    let gained = mine[mine.find("\n# Mine").unwrap()..].replace("SECRET\n]", "SECRET\n  \"redline\",\n]");
    assert!(
        languages.contains(&format!("{ENTRIES}{gained}language-servers = [\"redline\"]\n")),
        "{languages}"
    );
}

#[test]
fn a_repeated_language_keeps_its_last_list() {
    let mine = "[[language]]\nname = 'c'\nlanguage-servers = ['ccls']\n[[language]]\nname = 'c'\n";
    let (languages, _) = round_trip(&[(LANGUAGES, mine)]);
    assert!(
        languages.contains(&format!("{mine}language-servers = [\"ccls\", \"redline\"]\n")),
        "{languages}"
    );
}

#[test]
fn any_layout_comes_back_byte_for_byte() {
    for text in [
        "",
        "# Only a comment",
        "\n\n[[language]]\nname = 'c'",
        "\u{feff}[[language]]\r\nname = 'c'\r\n\r\n\r\n",
        "[language-server]\nx = { command = 'SECRET' }\n\n# The end.\n",
        "language-server = { x = { command = 'SECRET' } }",
        "[language-server.x]\ncommand = 'x'\n[[language]]\nname = 'c'\n[language.auto-pairs]\n'(' = ')'\n",
    ] {
        round_trip(&[(LANGUAGES, text), (SETTINGS, "theme = 'SECRET'")]);
    }
}

#[test]
fn the_generated_entries_are_one_line_of_the_diff() {
    let home = with_helix(&[]);
    let printed = home.setup("helix --yes", 0);
    assert!(printed.contains("+<18 lines: 3 languages") && !printed.contains("clangd"), "{printed}");
    assert!(printed.contains("--keys") && !home.path(SETTINGS).exists());
}

#[test]
fn a_second_run_follows_an_upgrade_and_the_users_new_entries() {
    let home = with_helix(&[]);
    assert!(doctor(&home).contains("not set up"));
    home.setup("helix --yes", 0);
    install(&home, &BUILT_IN.replace("\"lint\"", "\"newer\"").replace('\n', "\r\n"));
    assert!(doctor(&home).contains("another version of Helix"));
    home.setup("helix --yes", 0);
    assert!(home.files()[LANGUAGES].ends_with(&ENTRIES.replace("\"lint\"", "\"newer\"")));

    let mine = "[[language]]\nname = 'c'\nlanguage-servers = ['ccls']\n";
    edit(&home, LANGUAGES, "# redline: end\n", &format!("# redline: end\n{mine}"));
    assert!(doctor(&home).contains("a language without redline"));
    home.setup("helix --yes", 0);
    assert!(home.files()[LANGUAGES].ends_with("['ccls', \"redline\"]\n"));
    home.setup("helix --remove --yes", 0);
    assert_eq!(home.files()[LANGUAGES].trim_start(), mine);
}

#[test]
fn generated_entries_may_be_reformatted_but_an_edit_there_is_never_lost() {
    let home = with_helix(&[]);
    home.setup("helix --yes", 0);
    edit(&home, LANGUAGES, "[\"txt\", \"text\"]", "[\n  'txt',\n  'text',\n]\n");
    assert!(home.setup("helix --yes", 0).contains("already set up"));
    edit(&home, LANGUAGES, "name = \"c\"\n", "name = \"c\"\nauto-format = true\n");
    let edited = home.files();
    for args in ["helix --yes", "helix --remove --yes"] {
        assert!(home.setup(args, 1).contains("Move your changes below it"));
        assert_eq!(home.files(), edited);
    }
}

#[test]
fn the_users_keys_stay() {
    let (_, settings) = round_trip(&[(SETTINGS, "[keys.normal]\nspace = { v = 'vsplit', S-a = 'hover' }\n")]);
    assert!(settings.contains("v = 'vsplit'") && settings.contains("redline.reject"), "{settings}");
    assert!(!settings.contains("redline.review") && !settings.contains(ACCEPT), "{settings}");

    let (_, settings) =
        round_trip(&[(SETTINGS, "[keys.normal]\nA-j = 'join_selections'\nA-S-r = 'hover'\n")]);
    assert!(settings.contains("key previous") && !settings.contains("key next"), "{settings}");
    assert!(!settings.contains("A-R"), "{settings}");

    let mine = "[keys.normal]\nspace = 'file_picker'\n";
    let home = with_helix(&[(SETTINGS, mine)]);
    assert!(home.setup("helix --yes --keys", 0).contains("Space A is yours and was kept"));
    assert!(home.files()[SETTINGS].starts_with(mine) && !home.files()[SETTINGS].contains(ACCEPT));
}

#[test]
fn a_shell_without_here_documents_never_gets_a_files_name() {
    for (shell, has_name) in [("/usr/bin/fish", false), ("nu", false), ("/bin/zsh", true)] {
        let (_, settings) = round_trip(&[(SETTINGS, &format!("[editor]\nshell = ['{shell}', '-c']\n"))]);
        assert_eq!((settings.contains("buffer_name"), settings.contains(ACCEPT)), (has_name, true));
    }
}

#[test]
fn the_keys_of_the_first_release_are_upgraded_and_removed() {
    let (home, fresh) = (with_helix(&[]), with_helix(&[]));
    let send = |command| format!(":lsp-workspace-command redline.{command}");
    let close = format!(":buffer-close! %sh{{{} decided}}", home.binary.display());
    let verdict = |verb| json!([send(format!(r#"{verb} {{"close":true}}"#)), close]);
    let keys = json!({ "v": send("review".into()), "A": verdict("accept"), "X": verdict("reject") });
    let lines = keys.as_object().unwrap().iter().map(|(key, commands)| format!("{key} = {commands}\n"));
    home.write(SETTINGS, &format!("[keys.normal.space]\n{}", String::from_iter(lines)));
    let menu = ["keys", "normal", "space"];
    let tables = (1..=3).map(|depth| json!({ "keys": menu[..depth], "before": null, "after": {} }));
    let bindings = keys.as_object().unwrap().iter().map(|(key, commands)| {
        json!({ "keys": ["keys", "normal", "space", key], "before": null, "after": commands })
    });
    let receipt = json!({ "created_file": true, "entries": Vec::from_iter(tables.chain(bindings)) });
    home.write_receipt(SETTINGS, &receipt.to_string());

    for home in [&home, &fresh] {
        assert!(!home.setup("helix --yes --keys", 0).contains("is yours"));
    }
    let count = |home: &Home| home.files()[SETTINGS].matches("%sh").count();
    assert_eq!(count(&home), count(&fresh));
    home.setup("helix --remove --yes", 0);
    assert_eq!(home.files(), home.expand(&[]));
}

#[test]
fn a_moved_binary_is_reported_and_followed_and_an_odd_path_never_reaches_a_shell() {
    let mut home = with_helix(&[]);
    home.install_in("first");
    home.setup("helix --yes --keys", 0);
    fs::remove_file(&home.binary).unwrap();
    home.install_in("it's $odd}");
    assert!(doctor(&home).contains("which does not exist"));
    home.setup("helix --yes", 0);
    assert!(doctor(&home).contains("they leave proposals open"));
    home.setup("helix --yes --keys", 0);
    assert_eq!(home.files()[SETTINGS].matches("%sh{redline decided}").count(), 9);
    home.setup("helix --remove --yes", 0);
    assert_eq!(home.files(), home.expand(&[]));
}

#[test]
fn nothing_is_written_without_helixs_whole_list_or_into_a_file_that_cannot_take_it() {
    let home = Home::with(&[]);
    assert!(home.setup("helix --yes", 1).contains("Neither hx nor helix is on PATH"));

    let home = with_helix(&[]);
    install(&home, &BUILT_IN.replace("language-servers =", "a future syntax"));
    assert!(home.setup("helix --yes", 1).contains("does not hold Helix's list"));
    assert_eq!(home.files(), home.expand(&[]));

    for (text, reason) in
        [("language = [{ name = 'c' }]\n", "[[language]] tables"), ("[[language\n", "does not parse")]
    {
        let home = with_helix(&[(LANGUAGES, text)]);
        assert!(home.setup("helix --yes", 1).contains(reason));
        assert_eq!(home.files()[LANGUAGES], text);
    }
}
