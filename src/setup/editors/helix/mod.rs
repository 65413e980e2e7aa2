//! Helix attaches servers language by language, in `languages.toml`, and keeps keys in `config.toml`.

mod built_in;
mod keys;
mod languages;

use std::path::PathBuf;

use crate::failure::Result;
use crate::setup::config::{Config, Format};
use crate::setup::{Integration, Machine, Offer, Step};

const LANGUAGES: &str = "languages.toml";
const SETTINGS: &str = "config.toml";

pub struct Helix;

impl Integration for Helix {
    fn title(&self) -> &'static str {
        "Helix"
    }

    fn is_installed(&self, machine: &Machine) -> bool {
        built_in::programs(machine).next().is_some() || folder(machine).exists()
    }

    fn is_set_up(&self, machine: &Machine) -> Result<bool> {
        let is_set_up = languages::check(open(machine, LANGUAGES)?, machine)?;
        if is_set_up {
            keys::check(&open(machine, SETTINGS)?, machine)?;
        }
        Ok(is_set_up)
    }

    fn set_up(&self, machine: &Machine) -> Result<Vec<Step>> {
        let mut config = open(machine, LANGUAGES)?;
        languages::add(&mut config, machine)?;
        let upgrade = "Run this again after you upgrade Helix, to take up its new languages and servers.";
        Ok(config.into_step().into_iter().chain([Step::Manual(upgrade.into())]).collect())
    }

    fn offer(&self, machine: &Machine) -> Result<Option<Offer>> {
        let mut config = open(machine, SETTINGS)?;
        let legend = Step::Manual(keys::bind(&mut config, machine)?);
        Ok(Some(Offer {
            purpose: "review an agent's edits",
            steps: config.into_step().into_iter().chain([legend]).collect(),
        }))
    }

    fn remove(&self, machine: &Machine) -> Result<Vec<Step>> {
        let (mut languages, mut settings) = (open(machine, LANGUAGES)?, open(machine, SETTINGS)?);
        languages::remove(&mut languages)?;
        settings.undo()?;
        Ok([languages, settings].into_iter().filter_map(Config::into_step).collect())
    }
}

fn folder(machine: &Machine) -> PathBuf {
    let base = match cfg!(windows) {
        true => machine.folder("APPDATA", "AppData/Roaming"),
        false => machine.folder("XDG_CONFIG_HOME", ".config"),
    };
    base.join("helix")
}

fn open(machine: &Machine, name: &str) -> Result<Config> {
    Config::open(machine, folder(machine).join(name), Format::Toml)
}
