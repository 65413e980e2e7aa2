//! The names that a person sees for the tools' parameters.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Vocabulary {
    /// They type the parameters' own names, as in an editor's command.
    Parameters,
    /// They use the flags of `redline sub`.
    Flags,
}

const FLAGS: [(&str, &str); 10] = [
    ("`search`", "PATTERN"),
    ("`replace`", "REPLACEMENT"),
    ("`use_regex`", "--regex"),
    ("`ignore_case`", "-i"),
    ("`whole_word`", "-w"),
    ("`glob`", "--glob"),
    ("Use a path inside it.", "Use a path inside it, or name another with --root."),
    ("`encoding`", "--encoding"),
    ("`start_line` and `end_line`", "--lines"),
    ("`start_line`", "The first line"),
];

impl Vocabulary {
    /// Only the first line is advice. The lines after it quote a file, and stay as they are.
    pub fn translate(self, message: &str) -> String {
        let (advice, quoted) = message.split_at(message.find('\n').unwrap_or(message.len()));
        let names: &[_] = if self == Self::Flags { &FLAGS } else { &[] };
        names.iter().fold(advice.to_string(), |advice, (name, seen)| advice.replace(name, seen)) + quoted
    }
}
