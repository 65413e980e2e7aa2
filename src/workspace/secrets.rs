//! The files whose text is kept from agents unless a person allows it: those that hold keys and passwords.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

const NAMES: [&str; 10] = [
    ".envrc",
    ".dev.vars",
    ".netrc",
    "_netrc",
    ".npmrc",
    ".pypirc",
    ".pgpass",
    ".htpasswd",
    ".git-credentials",
    "credentials.json",
];
const ENDINGS: [&str; 9] =
    [".env", ".pem", ".key", ".ppk", ".p8", ".p12", ".tfvars", ".tfstate", ".tfvars.json"];
const STARTS: [&str; 9] =
    [".envrc.", ".dev.vars.", ".env.", ".env-", ".env_", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"];
/// A backup is as secret as its original.
const COPIES: [&str; 5] = ["bak", "backup", "old", "orig", "save"];
/// Pairs of a folder and a file in it.
const IN_FOLDERS: [(&str, &str); 3] =
    [(".aws", "credentials"), (".docker", "config.json"), (".kube", "config")];
/// A name with one of these parts is made to be shared, as `.env.example` and `id_rsa.pub` are.
const PUBLIC_PARTS: [&str; 5] = ["example", "sample", "template", "dist", "pub"];
/// A key file starts with its key, or has it after a certificate or a few JSON fields.
const KEY_WITHIN_BYTES: usize = 8 << 10;

/// `name` without the suffixes of a backup, such as `.bak`, `.1` and `.2024-05-01`.
fn original_of(name: &str) -> &str {
    let is_copy = |suffix: &str| {
        let word = suffix.trim_matches(|c: char| c.is_ascii_digit() || matches!(c, '-' | '_' | '~'));
        word.is_empty() || COPIES.contains(&word)
    };
    name.rsplit_once('.').filter(|(_, suffix)| is_copy(suffix)).map_or(name, |(name, _)| original_of(name))
}

pub fn has_secret_name(path: &Path) -> bool {
    let name_of = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let (name, folder) = (name_of(path), path.parent().map(name_of).unwrap_or_default());
    // Windows drops dots and blanks at the end of a name, and editors add `~` to a backup's.
    let name = name.trim_end_matches(['.', ' ', '~']).trim_matches('#');
    let name = original_of(name);
    let is_variant = name.starts_with("secrets.")
        && [".json", ".toml", ".yaml", ".yml"].iter().any(|ending| name.ends_with(ending));
    let is_listed = NAMES.contains(&name)
        || is_variant
        || ENDINGS.iter().any(|ending| name.ends_with(ending))
        || STARTS.iter().any(|start| name.starts_with(start))
        || IN_FOLDERS.contains(&(&folder, name));
    // In `example.com.key` the word is a host's.
    let is_public = |part: &str| PUBLIC_PARTS.contains(&part);
    let is_shared = name.rsplit(['.', '-', '_']).next().is_some_and(is_public)
        || (is_variant && name.split('.').any(is_public))
        || name.strip_suffix(".env").is_some_and(|stem| is_public(stem.trim_start_matches('.')));
    is_listed && !is_shared
}

/// Code that only names the header does not count: the key's own digits must follow.
pub fn holds_private_key(text: &str) -> bool {
    static KEY: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(concat!(
            r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----",
            // Line breaks, the key's own fields, and what joins strings or starts a comment in code.
            r#"(?:[ \t\r\n"'`+,.;&()\\#*>]|\\[rn]|// |[A-Za-z-]+: .*(?:\n|\\n))*"#,
            // The start of a statement that adds the next string.
            r#"(?:[A-Za-z_][A-Za-z0-9_.]*[ +=.(<]*["'`])?"#,
            r"[A-Za-z0-9+/]{40}",
        ))
        .expect("the pattern is valid")
    });
    let start = &text[..text.floor_char_boundary(KEY_WITHIN_BYTES)];
    start.contains("PRIVATE KEY") && KEY.is_match(start)
}
