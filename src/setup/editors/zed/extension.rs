//! Installs the extension that a release carries. Any other build writes out its sources, and builds them where a
//! toolchain can.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::failure::{Code, Result};
use crate::setup::editors::bundled;
use crate::setup::step::read;
use crate::setup::{Machine, Step};
use crate::workspace::io_failure;
use crate::workspace::write::replace_file;

const MANIFEST_NAME: &str = "extension.toml";
const WASM_NAME: &str = "extension.wasm";
const MANIFEST: &str = include_str!("../../../../editors/zed/extension.toml");
const SOURCES: [(&str, &str); 4] = [
    (MANIFEST_NAME, MANIFEST),
    ("Cargo.toml", include_str!("../../../../editors/zed/Cargo.template.toml")),
    ("Cargo.lock", include_str!("../../../../editors/zed/Cargo.lock")),
    ("src/lib.rs", include_str!("../../../../editors/zed/src/lib.rs")),
];
/// Zed's own target, then one that distributions have more often.
const TARGETS: [&str; 2] = ["wasm32-wasip2", "wasm32-unknown-unknown"];

pub struct Extension {
    pub sources: PathBuf,
    /// A folder, or for a dev extension Zed's link to `sources`.
    pub installed: PathBuf,
    /// Where the user has cargo keep its output. Without one, the output is thrown away.
    pub build_cache: Option<PathBuf>,
}

impl Extension {
    pub fn is_installed(&self) -> bool {
        self.installed.join(WASM_NAME).exists()
    }

    pub fn is_current(&self) -> Result<bool> {
        Ok(self.is_installed() && read(&self.installed.join(MANIFEST_NAME))?.as_deref() == Some(MANIFEST))
    }

    pub fn install(self, machine: &Machine) -> Result<Vec<Step>> {
        if let Some(wasm) = bundled::ZED {
            let says = format!("Install the extension in {}", self.installed.display());
            let is_due = !self.is_current()?;
            return Ok(Vec::from_iter(
                is_due.then(|| Step::Work { says, does: Box::new(move || self.place(wasm)) }),
            ));
        }
        let mut steps = Vec::new();
        for (name, text) in SOURCES {
            steps.extend(Step::write_own(self.sources.join(name), text)?);
        }
        if self.is_current()? {
            return Ok(steps);
        }
        steps.push(match Toolchain::find(machine) {
            Some(toolchain) => Step::Work {
                says: format!(
                    "Build the extension with {} for {} (it fetches crates, and takes a minute) into {}",
                    toolchain.cargo.display(),
                    toolchain.target,
                    self.installed.display()
                ),
                does: Box::new(move || self.build(&toolchain)),
            },
            None => Step::Todo(format!(
                "Install the extension, which needs Rust from rustup. Either run `rustup target add {}` and then this again, or in Zed run \"zed: install dev extension\" and choose {}",
                TARGETS[0],
                self.sources.display()
            )),
        });
        Ok(steps)
    }

    pub fn remove(self) -> impl Iterator<Item = Step> {
        [self.installed, self.sources]
            .into_iter()
            .filter(|folder| folder.symlink_metadata().is_ok())
            .map(Step::RemoveFolder)
    }

    fn build(&self, toolchain: &Toolchain) -> Result<()> {
        let failed = |error| io_failure("install the extension in", self.installed.display(), &error);
        let scratch = tempfile::tempdir_in(&self.sources).map_err(failed)?;
        let output = self.build_cache.as_deref().unwrap_or(scratch.path());
        toolchain.build(&self.sources, output)?;
        self.place(&fs::read(output.join(toolchain.target).join("debug/redline_zed.wasm")).map_err(failed)?)
    }

    /// The manifest comes last, as it says that the build is current.
    fn place(&self, wasm: &[u8]) -> Result<()> {
        replace_file(&self.installed.join(WASM_NAME), wasm)?;
        replace_file(&self.installed.join(MANIFEST_NAME), MANIFEST.as_bytes())
    }
}

struct Toolchain {
    cargo: PathBuf,
    rustc: PathBuf,
    target: &'static str,
    /// Makes the component that Zed loads, where the target's own linker would make a bare module.
    linker: PathBuf,
}

impl Toolchain {
    fn find(machine: &Machine) -> Option<Self> {
        let (cargo, rustc) = (machine.program("cargo")?, machine.program("rustc")?);
        let libraries = |target: &[&str]| {
            let mut command = Command::new(&rustc);
            // A project's `rust-toolchain.toml` must not choose, or start a download.
            command.args(["--print", "target-libdir"]).args(target).current_dir(&machine.home);
            let printed = String::from_utf8(command.output().ok()?.stdout).ok()?;
            Some(PathBuf::from(printed.trim_end())).filter(|folder| folder.is_dir())
        };
        let target = TARGETS.into_iter().find(|target| libraries(&["--target", target]).is_some())?;
        let own_linker = libraries(&[])?.with_file_name("bin").join("wasm-component-ld");
        let linker = which::which(own_linker).ok().or_else(|| machine.program("wasm-component-ld"))?;
        Some(Self { cargo, rustc, target, linker })
    }

    fn build(&self, sources: &Path, output: &Path) -> Result<()> {
        let status = Command::new(&self.cargo)
            .args(["build", "--quiet", "--locked", "--target", self.target, "--target-dir"])
            .arg(output)
            .current_dir(sources)
            .env("RUSTC", &self.rustc)
            .env(
                format!("CARGO_TARGET_{}_LINKER", self.target.to_uppercase().replace('-', "_")),
                &self.linker,
            )
            .stdin(Stdio::null())
            .status()
            .map_err(|error| io_failure("run", self.cargo.display(), &error))?;
        if status.success() {
            return Ok(());
        }
        Err(Code::Io
            .because("The extension did not build. Fix what cargo reports above, then run this again."))
    }
}
