//! Paths that nobody means as they are written, and that would leave a stray file or folder.

use std::path::{Component, Path, is_separator};

use crate::failure::{Code, Result};
use crate::text::words::{shortened, visible};

/// Refuses `path`, which is `absolute` in full, for a name that only a shell, a URL or another system gives
/// meaning to. A name that exists already is taken as it is, unless Windows reads it as another.
pub fn check(path: &str, absolute: &Path) -> Result<()> {
    let ends_like_folder = matches!(path.rsplit(is_separator).next(), Some("" | "." | ".."));
    let problem_of = |part: &Path| {
        let problem = problem(part.file_name()?.to_str()?, part != absolute)?;
        part.symlink_metadata().is_err().then_some(problem)
    };
    // The outermost name is the cause, as `file:` is in a URL.
    let problem = absolute
        .ancestors()
        .filter_map(problem_of)
        .last()
        .or_else(|| {
            (cfg!(windows) && absolute.components().any(is_alias_on_windows))
                .then_some("Windows has no such file names")
        })
        .or_else(|| {
            (ends_like_folder && !absolute.is_dir())
                .then_some("There is no such folder, and a file's path ends in its name")
        });
    problem.map_or(Ok(()), |problem| {
        let path = visible(&shortened(path, 200).replace('\n', "\\n")).into_owned();
        Err(Code::InvalidParameter
            .because(format!("{problem}: \"{path}\". Give the plain path of a file in the workspace.")))
    })
}

/// Whether Windows takes `part` for another file than the one that the ignore rules see. A colon names a stream of
/// a file, dots and blanks at the end are dropped, and a name such as `NUL` is a device.
fn is_alias_on_windows(part: Component) -> bool {
    let Component::Normal(name) = part else { return false };
    let (path, name) = (Path::new(r"C:\").join(name), name.to_string_lossy());
    name.contains(':') || name.ends_with(['.', ' ']) || std::path::absolute(&path).ok() != Some(path)
}

fn problem(name: &str, is_folder: bool) -> Option<&'static str> {
    let is_plain = |text: &str| text.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
    let is_variable = |text: &str| !text.is_empty() && is_plain(text);
    let between = |opening: &str, closing: char| name.strip_prefix(opening)?.strip_suffix(closing);
    // Web routers name files and folders like `$id`, so only capitals make a variable.
    let has_variable = name.strip_prefix('$').is_some_and(|rest| {
        is_folder && is_variable(rest) && !rest.contains(char::is_lowercase) || rest.starts_with("env:")
    }) || [between("${", '}'), between("$(", ')'), between("%", '%')]
        .into_iter()
        .flatten()
        .any(is_variable);
    let has_drive = matches!(name.as_bytes(), [letter, b':'] | [letter, b':', b'\\' | b'\t', ..] if letter.is_ascii_alphabetic());
    Some(match () {
        () if name.contains(|c: char| c.is_control() && c != '\t') => {
            "The path holds a line break or another control character"
        }
        () if name.trim() != name => "A name in the path starts or ends with a blank",
        () if name == "~" || is_folder && name.strip_prefix('~').is_some_and(is_plain) => {
            "Only a shell expands ~ in a path"
        }
        () if has_variable => "Only a shell expands a variable in a path",
        () if has_drive => "This system has no drive letters",
        () if is_folder && name.ends_with(':') => "This is a URL, not a path",
        // No path of Windows holds a quote.
        () if name.contains('\\') && !name.contains('"') => "This system separates folders with /, not \\",
        () if name.starts_with(['"', '\'', '`']) => "A path takes no quotes",
        () if name.contains('*') => "A path takes no wildcards",
        () => return None,
    })
}
