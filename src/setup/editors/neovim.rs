//! Neovim gets the plugin in its data folder, so the user's own config is never touched.

use std::path::PathBuf;

use crate::failure::{Code, Result};
use crate::setup::{Integration, Machine, Step};

macro_rules! embedded {
    ($name:literal) => {
        ($name, include_str!(concat!("../../../editors/neovim/", $name)))
    };
}

const SERVER: (&str, &str) = embedded!("lsp/redline.lua");
const HELP: (&str, &str) = embedded!("doc/redline.txt");
const PLUGIN: &[(&str, &str)] = &[
    embedded!("plugin/redline.lua"),
    embedded!("lua/redline/adjust.lua"),
    embedded!("lua/redline/changes.lua"),
    embedded!("lua/redline/clash.lua"),
    embedded!("lua/redline/column.lua"),
    embedded!("lua/redline/command.lua"),
    embedded!("lua/redline/draft.lua"),
    embedded!("lua/redline/errors.lua"),
    embedded!("lua/redline/header.lua"),
    embedded!("lua/redline/health.lua"),
    embedded!("lua/redline/hidden.lua"),
    embedded!("lua/redline/keys.lua"),
    embedded!("lua/redline/layout.lua"),
    embedded!("lua/redline/message.lua"),
    embedded!("lua/redline/mode.lua"),
    embedded!("lua/redline/moved.lua"),
    embedded!("lua/redline/paint.lua"),
    embedded!("lua/redline/pair.lua"),
    embedded!("lua/redline/panel.lua"),
    embedded!("lua/redline/presses.lua"),
    embedded!("lua/redline/protocol.lua"),
    embedded!("lua/redline/reload.lua"),
    embedded!("lua/redline/remarks.lua"),
    embedded!("lua/redline/review.lua"),
    embedded!("lua/redline/save.lua"),
    embedded!("lua/redline/server.lua"),
    embedded!("lua/redline/status.lua"),
    embedded!("lua/redline/stepping.lua"),
    embedded!("lua/redline/text.lua"),
    embedded!("lua/redline/tools.lua"),
    embedded!("lua/redline/unreviewed.lua"),
    embedded!("lua/redline/waiting.lua"),
];

const FIRST_LINE: &str = "-- Written by `redline setup neovim`, which overwrites it.\n";
/// Not a package under `pack/`, as lazy.nvim empties 'packpath'.
const LOADER: &str = "\
local folder = vim.fn.stdpath('data') .. '/redline'
vim.o.runtimepath = vim.fn.escape(folder, ',') .. ',' .. vim.o.runtimepath
dofile(folder .. '/plugin/redline.lua')
";

pub struct Neovim;

impl Integration for Neovim {
    fn title(&self) -> &'static str {
        "Neovim"
    }

    fn is_installed(&self, machine: &Machine) -> bool {
        machine.program("nvim").is_some() || data_folder(machine).exists()
    }

    fn is_set_up(&self, machine: &Machine) -> Result<bool> {
        if !loader_file(machine).exists() {
            return Ok(false);
        }
        if self.set_up(machine)?.iter().any(|step| matches!(step, Step::File(_))) {
            return Err(Code::Conflict.because(
                "Its plugin is incomplete, or belongs to another copy of redline. Run `redline setup neovim`.",
            ));
        }
        Ok(true)
    }

    fn set_up(&self, machine: &Machine) -> Result<Vec<Step>> {
        let mut steps = steps(files(machine), Step::write_own)?;
        steps.push(Step::Manual("In Neovim, :Redline opens a waiting proposal; see :help redline.".into()));
        Ok(steps)
    }

    fn remove(&self, machine: &Machine) -> Result<Vec<Step>> {
        steps(files(machine).into_iter().rev(), Step::remove_own)
    }
}

fn steps(
    files: impl IntoIterator<Item = (PathBuf, String)>,
    step: fn(PathBuf, &str) -> Result<Option<Step>>,
) -> Result<Vec<Step>> {
    files.into_iter().filter_map(|(path, text)| step(path, &text).transpose()).collect()
}

/// Neovim's `stdpath('data')`.
fn data_folder(machine: &Machine) -> PathBuf {
    let name = std::env::var("NVIM_APPNAME").ok().filter(|name| !name.is_empty()).unwrap_or("nvim".into());
    if cfg!(windows) {
        let base =
            machine.path_in("XDG_DATA_HOME").unwrap_or(machine.folder("LOCALAPPDATA", "AppData/Local"));
        base.join(format!("{name}-data"))
    } else {
        machine.folder("XDG_DATA_HOME", ".local/share").join(name)
    }
}

fn loader_file(machine: &Machine) -> PathBuf {
    data_folder(machine).join("site/plugin/redline.lua")
}

/// The loader is last, so that it never finds half a plugin.
fn files(machine: &Machine) -> Vec<(PathBuf, String)> {
    let folder = data_folder(machine).join("redline");
    let server = SERVER.1.replacen("{ 'redline',", &format!("{{ {},", lua_string(&machine.redline)), 1);
    let lua = PLUGIN.iter().copied().chain([(SERVER.0, server.as_str())]);
    lua.map(|(name, code)| (folder.join(name), format!("{FIRST_LINE}{code}")))
        .chain([
            (folder.join(HELP.0), HELP.1.into()),
            (folder.join("doc/tags"), help_tags()),
            (loader_file(machine), format!("{FIRST_LINE}{LOADER}")),
        ])
        .collect()
}

fn lua_string(text: &str) -> String {
    let escaped = |c: char| match c {
        '\\' | '\'' => format!("\\{c}"),
        _ if c.is_ascii_control() => format!("\\{:03}", c as u8),
        _ => c.into(),
    };
    format!("'{}'", text.chars().map(escaped).collect::<String>())
}

/// What `:helptags` would write.
fn help_tags() -> String {
    let mut tags: Vec<_> =
        HELP.1.split_whitespace().filter_map(|word| word.strip_prefix('*')?.strip_suffix('*')).collect();
    tags.sort_unstable();
    tags.iter().map(|tag| format!("{tag}\tredline.txt\t/*{tag}*\n")).collect()
}
