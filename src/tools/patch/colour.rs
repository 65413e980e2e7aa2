//! Takes the colour out of `git diff --color=always` and `diff --color=always`.

use std::borrow::Cow;

use super::malformed;
use crate::failure::Result;
use crate::text::lines;

const ESCAPE: &str = "\x1b[";

pub fn removed(patch: &str) -> Result<Cow<'_, str>> {
    // In a plain patch, a file's own codes come after the line's sign.
    if !patch.starts_with(ESCAPE) && !patch.contains("\n\x1b[") {
        return Ok(patch.into());
    }
    let mut plain = String::with_capacity(patch.len());
    for (index, row) in lines::split(patch).enumerate() {
        let (mut parts, mut is_coloured) = (row.split(ESCAPE), false);
        plain.extend(parts.next());
        for part in parts {
            let (code, rest) =
                part.split_at(part.find(|c: char| !c.is_ascii_digit() && c != ';').unwrap_or(0));
            let sets_colour = !matches!(code, "" | "0");
            // Diff tools end each colour before the next begins.
            let rest = rest.strip_prefix('m').filter(|_| !(is_coloured && sets_colour)).ok_or_else(|| {
                malformed(index, "has colour codes that may be the file's own. Make it with --color=never.")
            })?;
            is_coloured = sets_colour;
            plain.push_str(rest);
        }
    }
    Ok(plain.into())
}
