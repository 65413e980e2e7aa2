use crate::failure::{Code, Result};
use crate::setup::{Integration, Machine, Step};

pub struct Helix;

impl Integration for Helix {
    fn title(&self) -> &'static str {
        "Helix"
    }
    fn is_installed(&self, _: &Machine) -> bool {
        false
    }
    fn is_set_up(&self, _: &Machine) -> Result<bool> {
        Ok(false)
    }
    fn set_up(&self, _: &Machine) -> Result<Vec<Step>> {
        Err(Code::NotApplied.because("This editor has no setup yet."))
    }
    fn remove(&self, machine: &Machine) -> Result<Vec<Step>> {
        self.set_up(machine)
    }
}
