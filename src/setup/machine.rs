//! Where things are on this machine.

use std::env;
use std::path::{Path, PathBuf};

use crate::failure::{Code, Result};

pub struct Machine {
    pub home: PathBuf,
    /// The running binary's absolute path, as editors and agents may lack the user's `PATH`.
    pub redline: String,
}

impl Machine {
    pub fn current() -> Result<Self> {
        let home = env::home_dir()
            .filter(|home| home.is_absolute())
            .ok_or_else(|| Code::Io.because("Cannot find your home folder. Set HOME to an absolute path."))?;
        let running = env::current_exe().map_err(|error| {
            Code::Io.because(format!("Cannot find redline's own path: {error}. Reinstall it."))
        })?;
        // A package manager's link on PATH outlives the versioned folder that it points into.
        let linked =
            which::which("redline").ok().filter(|link| link.is_absolute() && same_file(link, &running));
        let path = linked.unwrap_or(running);
        let redline = dunce::simplified(&path).to_str().ok_or_else(|| {
            Code::Io.because(format!("{} is not valid Unicode. Move redline elsewhere.", path.display()))
        })?;
        Ok(Self { home, redline: redline.into() })
    }

    /// The path in an environment variable, unless that is unset or empty.
    pub fn path_in(&self, variable: &str) -> Option<PathBuf> {
        std::path::absolute(env::var_os(variable)?).ok()
    }

    /// Whether an environment variable is set to `1` or `true`.
    pub fn is_on(&self, variable: &str) -> bool {
        env::var(variable).is_ok_and(|value| value == "1" || value.eq_ignore_ascii_case("true"))
    }

    /// The path in `variable`, else `default` under the home folder.
    pub fn folder(&self, variable: &str, default: &str) -> PathBuf {
        self.path_in(variable).unwrap_or_else(|| self.home.join(default))
    }

    /// Looks `command` up as a shell would: on `PATH`, unless it is a path.
    pub fn program(&self, command: &str) -> Option<PathBuf> {
        which::which(command).ok()
    }

    /// Whether `command` starts the running binary whatever `PATH` holds.
    pub fn is_redline(&self, command: &str) -> bool {
        Path::new(command).is_absolute() && same_file(command.as_ref(), self.redline.as_ref())
    }
}

fn same_file(a: &Path, b: &Path) -> bool {
    matches!((a.canonicalize(), b.canonicalize()), (Ok(a), Ok(b)) if a == b)
}
