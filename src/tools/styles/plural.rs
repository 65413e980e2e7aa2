//! English plurals, so that `userNames` follows `userName`.

const IRREGULAR: [(&str, &str); 2] = [("child", "children"), ("person", "people")];
/// These only look like the plural of a shorter word.
const LOOK_ALIKES: [&str; 11] =
    ["bus", "does", "has", "https", "its", "less", "news", "plus", "this", "was", "yes"];

/// `word` is in lower case. One that is a plural already stays as it is.
pub fn of(word: &str) -> String {
    let ends_in = |endings: &[&str]| endings.iter().any(|ending| word.ends_with(ending));
    if let Some((_, many)) = IRREGULAR.iter().find(|(one, many)| word == *one || word == *many) {
        (*many).into()
    } else if let Some(stem) = word.strip_suffix("sis") {
        format!("{stem}ses")
    } else if ends_in(&["ss", "us", "alias", "canvas", "x", "z", "ch", "sh"]) {
        format!("{word}es")
    } else if ends_in(&["s", "data"]) {
        word.into()
    } else if ends_in(&["y"]) && word.len() > 1 && !ends_in(&["ay", "ey", "oy", "uy"]) {
        format!("{}ies", &word[..word.len() - 1])
    } else {
        format!("{word}s")
    }
}

/// The plural that a search for `word` also finds.
pub fn to_find(word: &str) -> Option<String> {
    let is_noun = word.len() > 1 && word.chars().all(|c| c.is_ascii_lowercase());
    Some(of(word)).filter(|many| is_noun && many != word && !LOOK_ALIKES.contains(&many.as_str()))
}
