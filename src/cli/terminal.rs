//! Prints for people and reads their answers. Users' text is shown, never obeyed.

use std::fmt::Write as _;
use std::fs::{File, OpenOptions};
use std::io::{BufRead, BufReader, IsTerminal, Read, Write};
use std::time::{Duration, Instant};

use anstream::AutoStream;
use anstyle::{AnsiColor, Style};
use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

use crate::failure::{Code, Failure, Result};
use crate::text::lines;
use crate::text::words::{is_word_char, visible};

const REMOVED: Style = AnsiColor::Red.on_default();
const ADDED: Style = AnsiColor::Green.on_default();
const HUNK: Style = AnsiColor::Cyan.on_default();
pub const BOLD: Style = Style::new().bold();

/// The controlling terminal, which is there even when stdin is a pipe.
pub struct Terminal {
    input: BufReader<Input>,
    output: AutoStream<Output>,
}

type Input = Box<dyn Read + Send>;
type Output = Box<dyn Write + Send>;

#[cfg(not(windows))]
fn as_utf8(input: File, output: File) -> (Input, AutoStream<Output>) {
    let colors = AutoStream::choice(&output);
    (Box::new(input), AutoStream::new(Box::new(output), colors))
}

#[cfg(windows)]
fn as_utf8(input: File, output: File) -> (Input, AutoStream<Output>) {
    use super::console::{Keyboard, Screen, enable_styles};
    let has_colors = AutoStream::choice(&output) != anstream::ColorChoice::Never && enable_styles(&output);
    let stream = if has_colors { AutoStream::always_ansi } else { AutoStream::never };
    (Box::new(Keyboard::new(input)), stream(Box::new(Screen(output)) as Output))
}

impl Terminal {
    fn devices() -> Option<(File, File)> {
        let (input, output) = if cfg!(windows) { ("CONIN$", "CONOUT$") } else { ("/dev/tty", "/dev/tty") };
        let open = |device| OpenOptions::new().read(true).write(true).open(device).ok();
        open(input).zip(open(output))
    }

    pub fn open() -> Option<Self> {
        let (input, output) = Self::devices().map(|(input, output)| as_utf8(input, output))?;
        Some(Self { input: BufReader::with_capacity(1, input), output })
    }

    /// `text` may hold our own styles, so users' text in it must have been made `visible`.
    pub fn print(&mut self, text: &str) {
        let _ = self.output.write_all(text.as_bytes());
    }

    /// `None` at the end of the input.
    pub fn ask(&mut self, question: &str) -> Option<String> {
        self.print(&format!("{BOLD}{question}{BOLD:#} "));
        let mut answer = String::new();
        if !self.input.read_line(&mut answer).is_ok_and(|read| read > 0) {
            self.print("\n");
            return None;
        }
        Some(answer.trim().into())
    }

    /// Runs a program such as an editor on this terminal.
    pub fn run(&self, command: &mut std::process::Command) -> std::io::Result<std::process::ExitStatus> {
        let (input, output) = Self::devices().ok_or(std::io::ErrorKind::NotConnected)?;
        command.stdin(input).stdout(output).status()
    }
}

pub fn confirm(question: &str) -> Result<bool> {
    let mut terminal = Terminal::open().ok_or_else(|| {
        Code::NoReviewer
            .because("There is no terminal to ask in, so nothing changed. Pass --yes to go ahead.")
    })?;
    let answer = terminal.ask(&format!("{} [y/N]", visible(question))).unwrap_or_default();
    Ok(["y", "yes"].contains(&answer.to_lowercase().as_str()))
}

fn safe(text: &str) -> String {
    text.split('\n').map(visible).collect::<Vec<_>>().join("\n")
}

pub fn say(text: &str) {
    let _ = writeln!(std::io::stdout(), "{}", safe(text));
}

/// On stderr, where no pipe takes it for output.
pub fn warn(text: &str) {
    let _ = writeln!(std::io::stderr(), "{}", safe(text));
}

pub fn print_failure(failure: &Failure) {
    print_error(failure.code, failure.to_person());
}

pub fn print_error(code: Code, message: &str) {
    let style = REMOVED.bold();
    let _ = writeln!(anstream::stderr(), "{style}error ({code}):{style:#} {}", safe(message));
}

/// In colour on a terminal. Into a pipe it goes exactly, for `git apply`, unless it holds control characters.
pub fn print_diff(diff: &str) {
    let stdout = std::io::stdout();
    // A form feed is a page break in much source code, and to a terminal only a new line.
    let is_plain =
        || diff.lines().flat_map(|line| line.split('\x0c')).all(|part| visible(part).len() == part.len());
    let _ = if stdout.is_terminal() {
        anstream::stdout().write_all(painted(diff).as_bytes())
    } else if is_plain() {
        stdout.lock().write_all(diff.as_bytes())
    } else {
        // Indented, so that nothing takes the spelled-out characters for a patch.
        let shown: String = diff.lines().map(|line| format!("  {}\n", visible(line))).collect();
        warn("Control characters in the diff are spelled out; --json has the exact diff.");
        stdout.lock().write_all(shown.as_bytes())
    };
}

/// A unified diff in colour, with the changed words of paired lines marked.
pub fn painted(diff: &str) -> String {
    let rows: Vec<&str> = lines::split(diff).map(lines::content).collect();
    let (mut out, mut rest) = (String::new(), &rows[..]);
    while let [row, after @ ..] = rest {
        let is_header = matches!(after, [new, hunk, ..] if row.starts_with("--- ") && new.starts_with("+++ ") && hunk.starts_with("@@"));
        let run = |rows: &[&str], mark: char| rows.iter().take_while(|row| row.starts_with(mark)).count();
        let removed = run(rest, '-');
        let added = run(&rest[removed..], '+');
        let taken = if is_header {
            rest[..2].iter().for_each(|row| _ = writeln!(out, "{BOLD}{}{BOLD:#}", visible(row)));
            2
        } else if removed + added > 0 {
            paint_block(&mut out, &rest[..removed], &rest[removed..removed + added]);
            removed + added
        } else {
            let style = if row.starts_with("@@") { HUNK } else { Style::new() };
            let _ = writeln!(out, "{style}{}{style:#}", visible(row));
            1
        };
        rest = &rest[taken..];
    }
    out
}

fn words(line: &str) -> Vec<&str> {
    let mut rest = line;
    std::iter::from_fn(|| {
        let first = rest.chars().next()?;
        let len = if is_word_char(first) {
            rest.len() - rest.trim_start_matches(is_word_char).len()
        } else {
            first.len_utf8()
        };
        let word;
        (word, rest) = rest.split_at(len);
        Some(word)
    })
    .collect()
}

fn paint_block(out: &mut String, removed: &[&str], added: &[&str]) {
    let mut new_side = String::new();
    let paint = |out: &mut String, style: Style, text: &str| {
        if !text.is_empty() {
            let _ = write!(out, "{style}{}{style:#}", visible(text));
        }
    };
    let paired = removed.len().min(added.len());
    for (old, new) in removed.iter().zip(added) {
        let (old, new) = (words(&old[1..]), words(&new[1..]));
        paint(out, REMOVED, "-");
        paint(&mut new_side, ADDED, "+");
        let ops = capture_diff_slices_deadline(
            Algorithm::Myers,
            &old,
            &new,
            Some(Instant::now() + Duration::from_millis(20)),
        );
        // Between unlike lines, marks would be noise.
        let are_alike = similar::diff_ratio(&ops, old.len(), new.len()) >= 0.4;
        for op in ops {
            let marked =
                |style: Style| if op.tag() != DiffTag::Equal && are_alike { style.invert() } else { style };
            paint(out, marked(REMOVED), &old[op.old_range()].concat());
            paint(&mut new_side, marked(ADDED), &new[op.new_range()].concat());
        }
        out.push('\n');
        new_side.push('\n');
    }
    for (out, style, rows) in
        [(&mut *out, REMOVED, &removed[paired..]), (&mut new_side, ADDED, &added[paired..])]
    {
        for row in rows {
            paint(out, style, row);
            out.push('\n');
        }
    }
    out.push_str(&new_side);
}

/// The first word of an answer in lower case, and what follows it.
pub fn choice_and_words(answer: &str) -> (String, Option<String>) {
    let (choice, words) = answer.split_once(' ').map_or((answer, None), |(a, b)| (a, Some(b.into())));
    (choice.to_lowercase(), words)
}
