//! The file names in a diff's headers: quoting, time stamps and prefixes.

const NO_FILE: &str = "/dev/null";

/// What a `---` or `+++` line says.
pub struct Label {
    /// `None` for /dev/null.
    pub name: Option<String>,
    /// `diff -N` dates a missing file at the start of 1970, in local time.
    pub is_dated_zero: bool,
}

impl Label {
    pub fn parse(text: &str) -> Self {
        let (name, stamp) = unquoted(text).unwrap_or_else(|| {
            let (name, stamp) = text.split_once('\t').unwrap_or_else(|| split_at_date(text.trim_end()));
            (name.into(), stamp)
        });
        let is_dated_zero =
            ["1970-01-01 ", "1969-12-31 "].iter().any(|day| stamp.trim_start().starts_with(day))
                || (stamp.contains("Jan  1 ") && stamp.trim_end().ends_with(" 1970"));
        Self { name: Some(name).filter(|name| name != NO_FILE), is_dated_zero }
    }
}

/// Copying from a terminal turns the tab before a time stamp into spaces.
fn split_at_date(text: &str) -> (&str, &str) {
    let is_date = |rest: &[u8]| {
        let shape = b" 0000-00-00 00:00";
        let fits = |(byte, wanted): (&u8, &u8)| byte == wanted || (*wanted == b'0' && byte.is_ascii_digit());
        rest.len() >= shape.len() && rest.iter().zip(shape).all(fits)
    };
    let at = (0..text.len()).find(|at| is_date(&text.as_bytes()[*at..])).unwrap_or(text.len());
    (text[..at].trim_end(), &text[at..])
}

/// The name in C's quotes that `text` starts with, and what follows it.
fn unquoted(text: &str) -> Option<(String, &str)> {
    let (mut rest, mut name) = (text.strip_prefix('"')?.as_bytes(), Vec::new());
    loop {
        let (byte, length) = match rest {
            [b'"', after @ ..] => {
                return Some((String::from_utf8(name).ok()?, &text[text.len() - after.len()..]));
            }
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', ..] => {
                ((a - b'0') << 6 | (b - b'0') << 3 | (c - b'0'), 4)
            }
            [b'\\', letter, ..] => {
                let control = b"abtnvfr".iter().position(|known| known == letter);
                (control.map_or(*letter, |index| 7 + index as u8), 2)
            }
            [byte, ..] => (*byte, 1),
            [] => return None,
        };
        name.push(byte);
        rest = &rest[length..];
    }
}

/// A name that stands alone, as after `rename to`.
pub fn whole(text: &str) -> String {
    unquoted(text).map_or_else(|| text.into(), |(name, _)| name)
}

/// Whether git has quoted a name whose bytes are not UTF-8.
pub fn is_unreadable(text: &str) -> bool {
    text.starts_with('"') && unquoted(text).is_none()
}

/// The two names after `diff --git`. They may hold spaces, so the split is where they agree.
pub fn pair(text: &str) -> Option<(String, String)> {
    if let Some((old, rest)) = unquoted(text) {
        return Some((old, whole(rest.trim_start())));
    }
    let splits = || text.match_indices(' ').take(1000).map(|(at, _)| (&text[..at], &text[at + 1..]));
    let agrees = |(old, new): &(&str, &str)| old == new || below_top(old) == below_top(new);
    let split = splits().find(agrees).or_else(|| splits().find(|(_, new)| new.starts_with(['"', 'b'])));
    split.or_else(|| splits().next()).map(|(old, new)| (old.into(), whole(new)))
}

fn below_top(name: &str) -> &str {
    name.split_once('/').map_or(name, |(_, rest)| rest)
}

/// Both names without `a/` and `b/`, or the letters that `diff.mnemonicPrefix` puts in their place.
pub fn without_letters<'a>(old: &'a str, new: &'a str) -> Option<(&'a str, &'a str)> {
    let ((from, old), (to, new)) = (old.split_once('/')?, new.split_once('/')?);
    let is_letter = |prefix: &str| prefix.len() == 1 && "abciow12".contains(prefix);
    (from != to && is_letter(from) && is_letter(to)).then_some((old, new))
}

/// Whether `old` is named as a copy of `new` that was kept from before, or lies outside the project.
fn is_backup(old: &str, new: &str) -> bool {
    fn words(path: &str) -> impl Iterator<Item = &str> {
        path.rsplit('/')
            .next()
            .unwrap_or(path)
            .split(|c: char| !c.is_alphanumeric())
            .filter(|word| !word.is_empty())
    }
    words(new).all(|word| words(old).any(|own| own == word))
        || words(old).any(|word| ["orig", "original", "old", "bak", "backup"].contains(&word))
        || old.starts_with('/')
        || old.starts_with("../")
}

/// As `candidates`, for an edit. Of two unrelated names, the hunks were made to fit the old one.
pub fn edited(old: &str, new: &str) -> Vec<String> {
    if is_backup(old, new) { candidates(old, new) } else { vec![old.into(), new.into()] }
}

/// The paths that a diff from `old` to `new` may be meant for, the likeliest first.
pub fn candidates(old: &str, new: &str) -> Vec<String> {
    if old == new {
        return vec![new.into()];
    }
    let shared = old.rsplit('/').zip(new.rsplit('/')).take_while(|(a, b)| a == b);
    let tail = &new[new.len() - shared.map(|(part, _)| part.len() + 1).sum::<usize>().saturating_sub(1)..];
    // As in `patch`, the shorter name is the file, and the longer one its copy.
    let mut names = vec![old, new];
    names.sort_by_key(|name| (name.starts_with(['/', '.']) && !name.starts_with("./"), name.len()));
    if !tail.is_empty() {
        let are_trees = old.matches('/').count() == new.matches('/').count();
        names.insert(if are_trees { 0 } else { names.len() }, tail);
    }
    names.into_iter().map(String::from).collect()
}
