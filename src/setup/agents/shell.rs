//! A program's path as the first word of a shell command.

#[derive(Clone, Copy)]
pub enum Shell {
    Posix,
    PowerShell,
}

/// PowerShell takes the curly quotes for plain ones.
const POWERSHELL_QUOTES: [char; 5] = ['\'', '‘', '’', '‚', '‛'];

impl Shell {
    /// What Codex and Gemini CLI run a hook with.
    pub const NATIVE: Self = if cfg!(windows) { Self::PowerShell } else { Self::Posix };

    /// Gemini CLI replaces `$NAME` in its settings even between quotes, so the quotes end after each `$`.
    pub fn quote(self, program: &str) -> String {
        let is_plain = |also: &str| program.chars().all(|c| c.is_ascii_alphanumeric() || also.contains(c));
        match self {
            Self::Posix if is_plain("/._-") => program.into(),
            Self::Posix => format!("'{}'", program.replace('\'', r"'\''").replace('$', "$''")),
            // This form also runs in cmd.exe.
            Self::PowerShell if is_plain(r"\:._-") => program.into(),
            Self::PowerShell => {
                let doubled = |text: String, quote| text.replace(quote, &format!("{quote}{quote}"));
                let text = POWERSHELL_QUOTES.into_iter().fold(program.into(), doubled);
                format!("& ('{}')", text.replace('$', "$'+'"))
            }
        }
    }

    /// The program, if `quoted` names one and nothing else.
    pub fn unquote(self, quoted: &str) -> Option<String> {
        match self {
            Self::Posix => <[String; 1]>::try_from(shell_words::split(quoted).ok()?).ok().map(|[word]| word),
            Self::PowerShell if !quoted.contains(' ') => Some(quoted.into()),
            Self::PowerShell => {
                let text = quoted.strip_prefix("& ('")?.strip_suffix("')")?.replace("$'+'", "$");
                let halved =
                    |text: String, quote| text.replace(&format!("{quote}{quote}"), &format!("{quote}"));
                Some(POWERSHELL_QUOTES.into_iter().fold(text, halved))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_quoted_for_its_shell_and_read_back() {
        for (shell, program, quoted) in [
            (Shell::Posix, "/usr/bin/redline", "/usr/bin/redline"),
            (Shell::Posix, r#"/it's "a" $HOME/redline"#, r#"'/it'\''s "a" $''HOME/redline'"#),
            (Shell::PowerShell, r"C:\bin\redline.exe", r"C:\bin\redline.exe"),
            (
                Shell::PowerShell,
                r"C:\Jo O'Day’s\$PATH\redline.exe",
                r"& ('C:\Jo O''Day’’s\$'+'PATH\redline.exe')",
            ),
        ] {
            assert_eq!(shell.quote(program), quoted);
            assert_eq!(shell.unquote(quoted).as_deref(), Some(program));
        }
        assert_eq!(Shell::Posix.unquote("env A=1 redline"), None);
    }
}
