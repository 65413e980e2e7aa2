//! Keeps the docs true: the parameter tables come from the tools' definition, and the code keeps its layers.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use redline::tools::definition::{EDIT_TOOLS, READ_FILE, WAIT_FOR_REVIEW};

fn path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(name)
}

fn files(folder: &str, extension: &str) -> Vec<(PathBuf, String)> {
    let paths = ignore::Walk::new(path(folder)).flatten().map(ignore::DirEntry::into_path);
    paths
        .filter(|path| path.extension().is_some_and(|found| found == extension))
        .map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
        .collect()
}

#[test]
fn the_reference_lists_the_defined_parameters() {
    let mut page = String::from(
        "# Parameters\n\n<!-- Made from src/tools/definition.rs by `UPDATE_DOCS=1 cargo test --test docs`. -->\n",
    );
    page += "[Tools](tools.md) says how each behaves. The last two are for MCP only.\n";
    for tool in EDIT_TOOLS.into_iter().chain([&READ_FILE, &WAIT_FOR_REVIEW]) {
        write!(
            page,
            "\n## `{}`\n\n{}\n\n| Parameter | Type | Meaning |\n|---|---|---|\n",
            tool.name, tool.description
        )
        .unwrap();
        for parameter in tool.listed() {
            let (need, meaning) = (
                if parameter.is_required() { ", required" } else { "" },
                parameter.description.replace('<', "&lt;").replace('$', "\\$"),
            );
            writeln!(page, "| `{}` | {}{need} | {meaning} |", parameter.name, parameter.json_type()).unwrap();
        }
    }
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(path("docs/parameters.md"), &page).unwrap();
    }
    assert_eq!(fs::read_to_string(path("docs/parameters.md")).unwrap(), page);
}

#[test]
fn each_folder_imports_only_from_rows_below_its_own() {
    let page = fs::read_to_string(path("docs/architecture.md")).unwrap();
    let rows: Vec<&str> =
        page.lines().filter_map(|line| line.strip_prefix("| `")?.split(" | ").next()).collect();
    let row_of = |module: &str| {
        rows.iter().position(|row| {
            row.split('`').any(|name| name.trim_end_matches('/').trim_end_matches(".rs") == module)
        })
    };
    let import = regex::Regex::new(r"crate::(\w+)").unwrap();
    for (file, source) in
        files("src", "rs").iter().filter(|(file, _)| !file.ends_with("lib.rs") && !file.ends_with("main.rs"))
    {
        let own = file
            .strip_prefix(path("src"))
            .unwrap()
            .iter()
            .next()
            .unwrap()
            .to_str()
            .unwrap()
            .trim_end_matches(".rs");
        let own_row = row_of(own).unwrap_or_else(|| panic!("{own} is not on the architecture page"));
        for used in import.captures_iter(source).map(|found| found[1].to_string()).filter(|used| used != own)
        {
            assert!(row_of(&used) > Some(own_row), "{} uses {used}", file.display());
        }
        assert!(
            (own == "lsp" || !source.contains("tower_lsp")) && (own == "mcp" || !source.contains("rmcp::")),
            "{}",
            file.display()
        );
    }
}

/// The anchors that GitHub gives the headings of `page`.
fn anchors(page: &Path) -> impl Iterator<Item = String> {
    let anchor = |heading: &str| {
        let heading = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        heading.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
    };
    let text = fs::read_to_string(page).unwrap();
    Vec::from_iter(text.lines().filter(|line| line.starts_with('#')).map(anchor)).into_iter()
}

#[test]
fn links_between_pages_lead_somewhere() {
    let link = regex::Regex::new(r"\]\(([\w./-]*)(?:#([\w-]+))?\)").unwrap();
    for (page, text) in files(".", "md") {
        for target in link.captures_iter(&text) {
            let file = if target[1].is_empty() { page.clone() } else { page.with_file_name(&target[1]) };
            let has_heading = |anchor: regex::Match| anchors(&file).any(|found| found == anchor.as_str());
            assert!(
                file.exists() && target.get(2).is_none_or(has_heading),
                "{} links to {}",
                page.display(),
                &target[0]
            );
        }
    }
}

/// The files that `source` imports from its own folder `top`, as far as their paths name them.
fn imported_files(file: &Path, source: &str, top: &Path) -> Vec<PathBuf> {
    let folder = file.parent().unwrap();
    let name = top.file_name().unwrap().to_str().unwrap();
    let import =
        regex::Regex::new(&format!(r"(?m)^(?:pub )?use (super|crate::{name})::(?:(\w+)|\{{([^;]*)\}};)"))
            .unwrap();
    let source = source.split("#[cfg(all(test").next().unwrap().split("#[cfg(test)]").next().unwrap();
    let mut files = Vec::new();
    for found in import.captures_iter(source).filter(|_| !file.ends_with("mod.rs")) {
        let base = if &found[1] == "super" { folder } else { top };
        let names = found
            .get(2)
            .or(found.get(3))
            .unwrap()
            .as_str()
            .split(',')
            .map(|name| name.trim().split("::").next().unwrap());
        for name in names {
            let inside = base.join(name).read_dir().into_iter().flatten().map(|entry| entry.unwrap().path());
            files.extend(inside.chain([base.join(name).with_extension("rs")]).filter(|path| path.is_file()));
            let is_item = name.starts_with(char::is_uppercase) && name != "Self";
            assert!(!is_item, "{} takes {name} from its parent, which hides where it is", file.display());
        }
    }
    files
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    for top in ["src/lsp", "src/link", "src/present", "src/session", "src/workspace"] {
        let mut left: Vec<_> = files(top, "rs")
            .into_iter()
            .map(|(file, source)| (imported_files(&file, &source, &path(top)), file))
            .collect();
        assert!(left.iter().any(|(imports, _)| !imports.is_empty()));
        while let Some(leaf) =
            left.iter().position(|(imports, _)| left.iter().all(|(_, other)| !imports.contains(other)))
        {
            left.remove(leaf);
        }
        assert!(left.is_empty(), "a circle among {:#?}", Vec::from_iter(left.iter().map(|(_, file)| file)));
    }
}
