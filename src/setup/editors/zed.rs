//! Zed needs an extension to attach a server, a setting to find the binary, and tasks for the tools.

mod extension;
mod keys;
mod list;
mod tasks;

use std::path::PathBuf;

use serde_json::json;

use self::extension::Extension;
use crate::failure::{Code, Result};
use crate::setup::config::{Config, Format};
use crate::setup::{Integration, Machine, Offer, Step, Target, needs_setup};

const PATH: &[&str] = &["lsp", "redline", "binary", "path"];
const ARGUMENTS: &[&str] = &["lsp", "redline", "binary", "arguments"];

pub struct Zed;

impl Integration for Zed {
    fn title(&self) -> &'static str {
        "Zed"
    }

    /// By its folders, as a `zed` on PATH may be ZFS's.
    fn is_installed(&self, machine: &Machine) -> bool {
        config_folder(machine).exists() || data_folder(machine).exists()
    }

    fn is_set_up(&self, machine: &Machine) -> Result<bool> {
        let (settings, extension) = (settings(machine)?, extension(machine));
        let problem = match settings.get_as::<String>(PATH, "a path")? {
            None if !extension.is_installed() => return Ok(false),
            Some(path) if !machine.is_redline(&path) => format!("Zed starts {path}, not this redline"),
            Some(_) if settings.get(ARGUMENTS).is_none_or(|arguments| arguments[0] != "lsp") => {
                "Zed starts redline without the argument `lsp`".into()
            }
            _ if !extension.is_installed() => "Zed lacks the redline extension".into(),
            _ if !extension.is_current()? => "Zed has another version of the redline extension".into(),
            _ => {
                return match exclusions(&settings) {
                    Some(advice) => Err(Code::InvalidParameter.because(advice)),
                    None => Ok(true),
                };
            }
        };
        Err(needs_setup(Target::Zed, problem))
    }

    fn set_up(&self, machine: &Machine) -> Result<Vec<Step>> {
        let mut settings = settings(machine)?;
        settings.set(PATH, machine.redline.as_str())?;
        settings.set(ARGUMENTS, json!(["lsp"]))?;
        // Otherwise Zed would replace ours with any published extension of that name.
        settings.set_default(&["auto_update_extensions", "redline"], false)?;
        let advice = exclusions(&settings).map(Step::Manual);
        let tasks = tasks::add(tasks_file(machine), &machine.redline)?;
        // The build can fail, and so comes before any change to the user's files.
        let extension = extension(machine).install(machine)?;
        Ok(extension.into_iter().chain(settings.into_step()).chain(tasks).chain(advice).collect())
    }

    fn offer(&self, machine: &Machine) -> Result<Option<Offer>> {
        let steps = Vec::from_iter(keys::add(keymap_file(machine))?);
        Ok(Some(Offer { purpose: "keep, revert and comment on changes", steps }))
    }

    fn remove(&self, machine: &Machine) -> Result<Vec<Step>> {
        let mut settings = settings(machine)?;
        settings.undo()?;
        let tasks = tasks::remove(tasks_file(machine))?;
        let keys = keys::remove(keymap_file(machine))?;
        Ok(settings
            .into_step()
            .into_iter()
            .chain(tasks)
            .chain(keys)
            .chain(extension(machine).remove())
            .collect())
    }
}

/// Advice on the user's lists of servers that leave ours out, as any list without "..." does.
fn exclusions(settings: &Config) -> Option<String> {
    let excludes = |keys: &[&str]| {
        let list = settings.get(keys).and_then(|list| list.as_array());
        list.is_some_and(|list| {
            !list.iter().any(|name| name == "..." || name == "redline" || name == "!redline")
        })
    };
    let languages = settings.get(&["languages"]).and_then(|languages| languages.as_object());
    let lists = languages.into_iter().flatten().map(|(name, _)| vec!["languages", name, "language_servers"]);
    let lists: Vec<String> = [vec!["language_servers"]]
        .into_iter()
        .chain(lists)
        .filter(|keys| excludes(keys))
        .map(|keys| format!("`{}`", keys.join(".")))
        .collect();
    (!lists.is_empty()).then(|| {
        format!(
            "Zed does not start redline where a list of servers leaves it out. In {}, add \"redline\" (or \"!redline\", to leave it off) to {}.",
            settings.path().display(),
            lists.join(", ")
        )
    })
}

fn config_folder(machine: &Machine) -> PathBuf {
    match std::env::consts::OS {
        "windows" => machine.folder("APPDATA", "AppData/Roaming").join("Zed"),
        "macos" => machine.home.join(".config/zed"),
        _ => machine.folder("XDG_CONFIG_HOME", ".config").join("zed"),
    }
}

fn data_folder(machine: &Machine) -> PathBuf {
    match std::env::consts::OS {
        "windows" => machine.folder("LOCALAPPDATA", "AppData/Local").join("Zed"),
        "macos" => machine.home.join("Library/Application Support/Zed"),
        _ => machine.folder("XDG_DATA_HOME", ".local/share").join("zed"),
    }
}

fn settings(machine: &Machine) -> Result<Config> {
    Config::open(machine, config_folder(machine).join("settings.json"), Format::Jsonc)
}

fn tasks_file(machine: &Machine) -> PathBuf {
    config_folder(machine).join("tasks.json")
}

fn keymap_file(machine: &Machine) -> PathBuf {
    config_folder(machine).join("keymap.json")
}

fn extension(machine: &Machine) -> Extension {
    Extension {
        sources: machine.home.join(crate::workspace::private::FOLDER).join("zed"),
        installed: data_folder(machine).join("extensions/installed/redline"),
        build_cache: machine.path_in("CARGO_TARGET_DIR"),
    }
}
