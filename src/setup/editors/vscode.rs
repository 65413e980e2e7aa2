//! VS Code and its forks. The extension is on no marketplace, so this binary holds it, built or as
//! sources, and setup installs it with each editor's own command.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use xxhash_rust::xxh3::Xxh3;

use super::bundled;
use crate::failure::Result;
use crate::setup::config::{Config, Format};
use crate::setup::step::read;
use crate::setup::{FileChange, Integration, Machine, Step, Target, needs_setup};
use crate::workspace::private;
use crate::workspace::write::replace_file;

const EXTENSION: &str = "redline.redline";
const SETTING: &[&str] = &["redline.path"];
const PACKAGE: &str = "redline.vsix";
/// The name of the build's stamp. An editor's stamp has the name of its command.
const BUILD: &str = "build";

macro_rules! embedded {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../../../editors/vscode/", $name)))),*] };
}

const SOURCES: &[(&str, &str)] = &embedded![
    "package.json",
    "package-lock.json",
    "package.mjs",
    "src/activity.ts",
    "src/clashes.ts",
    "src/comments.ts",
    "src/controls.ts",
    "src/documents.ts",
    "src/draft.ts",
    "src/errors.ts",
    "src/extension.ts",
    "src/guard.ts",
    "src/marks.ts",
    "src/messages.ts",
    "src/moved.ts",
    "src/panel.ts",
    "src/prompts.ts",
    "src/proposalFiles.ts",
    "src/protocol.ts",
    "src/review.ts",
    "src/reviews.ts",
    "src/saving.ts",
    "src/tabs.ts",
    "src/undo.ts",
    "src/unreviewed.ts",
    "src/verdicts.ts",
    "src/waiting.ts"
];

/// The command of each editor, and the name of its data folder.
const EDITORS: &[(&str, &str)] = &[
    ("code", "Code"),
    ("code-insiders", "Code - Insiders"),
    ("code-oss", "Code - OSS"),
    ("codium", "VSCodium"),
    ("cursor", "Cursor"),
    ("windsurf", "Windsurf"),
    ("code-server", "code-server"),
];

struct Editor {
    command: &'static str,
    program: Option<PathBuf>,
    data: PathBuf,
    settings: PathBuf,
}

impl Editor {
    fn new(machine: &Machine, (command, name): (&'static str, &str)) -> Self {
        let program = machine.program(command);
        // Over SSH, in WSL and in containers, `code` is a link to the window, and the extension runs here.
        let remote = program.as_deref().filter(|program| program.iter().any(|part| part == "remote-cli"));
        let remote = remote
            .and_then(|program| program.ancestors().find(|folder| folder.join("data/Machine").is_dir()));
        let data = match remote {
            Some(server) => server.join("data"),
            None if command == "code-server" => machine.folder("XDG_DATA_HOME", ".local/share").join(name),
            None if cfg!(windows) => machine.folder("APPDATA", "AppData/Roaming").join(name),
            None if cfg!(target_os = "macos") => machine.home.join("Library/Application Support").join(name),
            None => machine.folder("XDG_CONFIG_HOME", ".config").join(name),
        };
        // A server ignores the user's settings for what is a matter of its own machine.
        let scope = if remote.is_some() || command == "code-server" { "Machine" } else { "User" };
        Self { command, program, settings: data.join(scope).join("settings.json"), data }
    }

    fn config(&self, machine: &Machine) -> Result<Config> {
        Config::open(machine, self.settings.clone(), Format::Jsonc)
    }

    /// Asks the editor, which may create its folders to answer. `None` if it has no command.
    fn has_extension(&self) -> Option<bool> {
        let output =
            Command::new(self.program.as_ref()?).arg("--list-extensions").stdin(Stdio::null()).output();
        Some(output.is_ok_and(|output| {
            String::from_utf8_lossy(&output.stdout).lines().any(|line| line == EXTENSION)
        }))
    }

    fn has_current_extension(&self, machine: &Machine) -> Result<bool> {
        Ok(stamp(machine, self.command)?.is_none() && self.has_extension() == Some(true))
    }
}

/// Those that have a command or a data folder here.
fn editors(machine: &Machine) -> Vec<Editor> {
    let all = EDITORS.iter().map(|names| Editor::new(machine, *names));
    all.filter(|editor| editor.program.is_some() || editor.data.is_dir()).collect()
}

fn folder(machine: &Machine) -> PathBuf {
    machine.home.join(private::FOLDER).join("vscode")
}

fn write(path: PathBuf, text: &str) -> Result<Option<Step>> {
    let old = read(&path)?;
    Ok(FileChange::new(path, old, Some(text.into())).map(Step::own))
}

/// The step that records `name` as done for these sources, unless it is.
fn stamp(machine: &Machine, name: &str) -> Result<Option<Step>> {
    let mut digest = Xxh3::new();
    SOURCES.iter().for_each(|(_, text)| digest.update(text.as_bytes()));
    write(folder(machine).join(format!("{name}.done")), &format!("{:016x}\n", digest.digest()))
}

fn run(program: &Path, args: &[&str]) -> Step {
    Step::Run { program: program.into(), args: args.iter().map(|arg| arg.to_string()).collect() }
}

/// The steps that make the package, and whether it is there after them.
fn build(machine: &Machine) -> Result<(Vec<Step>, bool)> {
    let (folder, done) = (folder(machine), stamp(machine, BUILD)?);
    if done.is_none() && folder.join(PACKAGE).exists() {
        return Ok((Vec::new(), true));
    }
    if let Some(bytes) = bundled::VSCODE {
        let path = folder.join(PACKAGE);
        let says = format!("Write the extension to {}", path.display());
        let unpack = Step::Work { says, does: Box::new(move || replace_file(&path, bytes)) };
        return Ok(([unpack].into_iter().chain(done).collect(), true));
    }
    let mut steps = Vec::new();
    for (name, text) in SOURCES {
        steps.extend(write(folder.join(name), text)?);
    }
    let prefix = folder.to_string_lossy();
    let commands: [&[&str]; 2] = [
        &["ci", "--prefix", &prefix, "--omit=dev", "--ignore-scripts", "--no-audit"],
        &["run", "--prefix", &prefix, "package"],
    ];
    let Some(npm) = machine.program("npm") else {
        let commands = commands.map(|args| format!("\n    npm {}", shell_words::join(args))).concat();
        steps.push(Step::Todo(format!(
            "- Install Node.js with npm. Then run this again, or build the extension:{commands}"
        )));
        return Ok((steps, false));
    };
    steps.extend(commands.map(|args| run(&npm, args)));
    steps.push(Step::RemoveFolder(folder.join("node_modules")));
    steps.extend(done);
    Ok((steps, true))
}

pub struct VsCode;

impl Integration for VsCode {
    fn title(&self) -> &'static str {
        "VS Code"
    }

    fn is_installed(&self, machine: &Machine) -> bool {
        !editors(machine).is_empty()
    }

    fn is_set_up(&self, machine: &Machine) -> Result<bool> {
        let mut is_set_up = false;
        for editor in editors(machine) {
            let Some(path) = editor.config(machine)?.get_as::<String>(SETTING, "a path")? else { continue };
            let is_outdated = || {
                let is_stamped = folder(machine).join(format!("{}.done", editor.command)).exists();
                Ok(is_stamped && stamp(machine, editor.command)?.is_some())
            };
            let fault = if !machine.is_redline(&path) {
                format!("`redline.path` in {} is {path}, not this redline", editor.settings.display())
            } else if editor.has_extension() == Some(false) {
                format!("`{}` lacks the extension", editor.command)
            } else if is_outdated()? {
                format!("`{}` has the extension of another version of redline", editor.command)
            } else {
                is_set_up = true;
                continue;
            };
            return Err(needs_setup(Target::Vscode, fault));
        }
        Ok(is_set_up)
    }

    fn set_up(&self, machine: &Machine) -> Result<Vec<Step>> {
        let mut editors = editors(machine);
        if editors.is_empty() {
            editors.push(Editor::new(machine, EDITORS[0]));
        }
        let (mut steps, is_built) = build(machine)?;
        let package = folder(machine).join(PACKAGE).to_string_lossy().into_owned();
        for editor in editors {
            let mut config = editor.config(machine)?;
            config.set(SETTING, machine.redline.as_str())?;
            steps.extend(config.into_step());
            match &editor.program {
                Some(_) if editor.has_current_extension(machine)? => {}
                Some(program) if is_built => {
                    steps.push(run(program, &["--install-extension", &package, "--force"]));
                    steps.extend(stamp(machine, editor.command)?);
                }
                _ => steps.push(Step::Todo(format!(
                    "- Install the extension, unless you have: choose \"Extensions: Install from VSIX\" in the editor, or run\n    {}",
                    shell_words::join([editor.command, "--install-extension", &package])
                ))),
            }
        }
        Ok(steps)
    }

    fn remove(&self, machine: &Machine) -> Result<Vec<Step>> {
        let mut steps = Vec::new();
        for editor in editors(machine) {
            let mut config = editor.config(machine)?;
            let was_set_up = config.get(SETTING).is_some();
            config.undo()?;
            config.remove(SETTING)?;
            match &editor.program {
                Some(program) if editor.has_extension() == Some(true) => {
                    steps.push(run(program, &["--uninstall-extension", EXTENSION]));
                }
                None if was_set_up => steps.push(Step::Todo(format!(
                    "- Uninstall Redline in the editor's Extensions view, or run\n    {} --uninstall-extension {EXTENSION}",
                    editor.command
                ))),
                _ => {}
            }
            steps.extend(config.into_step());
        }
        steps.extend(Some(folder(machine)).filter(|folder| folder.exists()).map(Step::RemoveFolder));
        Ok(steps)
    }
}
