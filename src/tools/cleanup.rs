//! Removes what a model wraps round a file's content, only where it cannot be meant.

use std::borrow::Cow;
use std::collections::HashSet;

use crate::text::lines;

#[derive(Clone, Copy, PartialEq, Eq)]
enum FileKind {
    Markdown,
    Markup,
    Prose,
    Table,
    Source,
}

fn kind_of(name: &str) -> FileKind {
    let file = name.rsplit('/').next().unwrap_or(name).to_lowercase();
    // Every suffix counts, as in `page.html.j2` or `notes.md.tmpl`.
    let has_suffix =
        |known: &str| file.split('.').skip(1).any(|suffix| known.split(' ').any(|known| known == suffix));
    let is_script =
        ["makefile", "dockerfile", "justfile", "gemfile", "rakefile", "jenkinsfile"].contains(&file.as_str());
    if has_suffix("md markdown mdx mdc mdown mkd rmd qmd") {
        FileKind::Markdown
    } else if has_suffix(
        "html htm xhtml shtml xml xsl xslt xsd svg xaml plist resx csproj rss atom xlf xliff vue svelte astro jsx tsx php \
         erb ejs hbs mustache njk j2 jinja jinja2 twig liquid tmpl tpl jsp aspx cshtml razor pug haml slim dtd ent",
    ) {
        FileKind::Markup
    } else if has_suffix("csv tsv psv tab dat") {
        FileKind::Table
    } else if has_suffix("txt text rst adoc asciidoc org tex wiki textile po srt vtt log")
        || (!file.contains('.') && !is_script)
    {
        FileKind::Prose
    } else {
        FileKind::Source
    }
}

/// Cleans `content`, which is to replace `old`, and returns a note for each thing removed.
pub fn clean(name: &str, old: &str, content: &mut Cow<str>) -> Vec<String> {
    let kind = kind_of(name);
    let mut notes = Vec::new();
    let mut cleaned = |content: &mut Cow<str>, text: String, what: &str| {
        *content = text.into();
        notes.push(format!("{what} Set `raw` to write content as it is."));
    };
    if let Some(inside) =
        inside_fence(content).filter(|_| kind != FileKind::Markdown && fence_of(old.trim_start()).is_none())
    {
        cleaned(content, inside.into(), "Removed the code fence round the content.");
    }
    if let Some(bare) = without_gutter(content).filter(|bare| gutter_cannot_be_meant(kind, old, bare)) {
        cleaned(content, bare, "Removed the line numbers before each line.");
    }
    let old_has_entities = || old.match_indices('&').any(|(at, _)| entity_at(&old[at..]).is_some());
    if let Some(plain) =
        (kind == FileKind::Source).then(|| unescaped(content)).flatten().filter(|_| !old_has_entities())
    {
        cleaned(content, plain, "Turned HTML entities back into characters.");
    }
    notes
}

/// The backticks or tildes that `line` starts with, where they open or close a fence.
fn fence_of(line: &str) -> Option<&str> {
    let mark = line.chars().next().filter(|c| matches!(c, '`' | '~'))?;
    Some(&line[..line.len() - line.trim_start_matches(mark).len()]).filter(|fence| fence.len() >= 3)
}

/// The text inside one code fence that wraps all of `text`.
pub fn inside_fence(text: &str) -> Option<&str> {
    let fence = fence_of(text.trim_start())?;
    let (opening, rest) = text.trim().split_once('\n')?;
    let (inside, closing) = rest.split_at(lines::start(rest, rest.len()));
    if closing.trim_start() != fence || opening[fence.len()..].contains(&fence[..1]) {
        return None;
    }
    // A bare fence that closes no inner block ends the first one early: there are several.
    let mut in_inner_block = false;
    for info in inside.lines().filter_map(|line| line.strip_prefix(fence)) {
        if info.trim().is_empty() && !in_inner_block {
            return None;
        }
        in_inner_block = !in_inner_block;
    }
    Some(inside)
}

/// A line's number and what follows it, in the forms that agents' read tools print.
fn numbered(line: &str) -> Option<(usize, &str)> {
    let line = line.trim_start_matches(' ');
    let rest = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let number = line[..line.len() - rest.len()].parse().ok()?;
    let after_bar = rest.trim_start_matches(' ').strip_prefix(['|', '│']);
    Some((
        number,
        after_bar.map(|text| text.strip_prefix(' ').unwrap_or(text)).or(rest.strip_prefix(['→', '\t']))?,
    ))
}

fn without_gutter(content: &str) -> Option<String> {
    let (first, _) = numbered(content).filter(|_| lines::are_several(content))?;
    lines::split(content)
        .enumerate()
        .map(|(index, line)| {
            numbered(line)
                .filter(|(number, _)| number.checked_sub(first) == Some(index))
                .map(|(_, text)| text)
        })
        .collect()
}

fn gutter_cannot_be_meant(kind: FileKind, old: &str, bare: &str) -> bool {
    let old_lines = || old.lines().filter(|line| !line.trim().is_empty());
    if old_lines().take(2).any(|line| numbered(line).is_some()) {
        return false;
    }
    match kind {
        FileKind::Source | FileKind::Markup => true,
        FileKind::Table => false,
        // Numbered lines may be a list, unless they are the old lines read back.
        FileKind::Markdown | FileKind::Prose => {
            let known: HashSet<&str> = old_lines().collect();
            bare.lines().any(|line| known.contains(line))
        }
    }
}

fn entity_at(text: &str) -> Option<(&'static str, char)> {
    const ENTITIES: [(&str, char); 9] = [
        ("&lt;", '<'),
        ("&gt;", '>'),
        ("&amp;", '&'),
        ("&quot;", '"'),
        ("&#34;", '"'),
        ("&apos;", '\''),
        ("&#39;", '\''),
        ("&#039;", '\''),
        ("&#x27;", '\''),
    ];
    ENTITIES.into_iter().find(|(entity, _)| text.starts_with(entity))
}

/// `None` unless all of `content` was escaped: it has entities, and nothing that escaping would have changed.
fn unescaped(content: &str) -> Option<String> {
    if !content.contains('&') || content.contains(['<', '>', '"', '\'']) {
        return None;
    }
    let (mut plain, mut rest) = (String::new(), content);
    while let Some(at) = rest.find('&') {
        let (entity, character) = entity_at(&rest[at..])?;
        plain.push_str(&rest[..at]);
        plain.push(character);
        rest = &rest[at + entity.len()..];
    }
    Some(plain + rest)
}
