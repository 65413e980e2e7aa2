//! The names that a person sees for the tools' parameters.

use crate::tools::definition::EDIT_TOOLS;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Vocabulary {
    /// They type the parameters' own names, as in Neovim's and Helix's commands.
    Parameters,
    /// They use the flags of `redline sub`.
    Flags,
    /// They answer VS Code's prompts, or pick a code action.
    Labels,
    /// They answer the questions of `redline ask`.
    Questions,
    /// They fill in the fields of the replace panel.
    Panel,
}

type Names = &'static [(&'static str, &'static str)];

const FLAGS: Names = &[
    ("`use_regex`", "--regex"),
    ("`ignore_case`", "-i"),
    ("`whole_word`", "-w"),
    ("`case_styles`", "--case-styles"),
    ("`glob`", "--glob"),
    ("`encoding`", "--encoding"),
    ("`raw`", "--raw"),
    ("`start_line` and `end_line`", "--lines"),
    ("Use a path inside it.", "Use a path inside it, or name another with --root."),
];
const LABELS: Names = &[
    ("`use_regex`", "\"Regular expression\""),
    ("`ignore_case`", "\"Ignore case\""),
    ("`whole_word`", "\"Whole word\""),
    ("`case_styles`", "\"Case styles\""),
    ("`glob`", "\"Files to include\""),
    ("`start_line` and `end_line`", "the selection"),
];
const PANEL: Names = &[
    ("`search`", "The search"),
    ("`replace`", "The replacement"),
    ("`use_regex`", "regex"),
    ("`ignore_case`", "ignore-case"),
    ("`whole_word`", "whole-word"),
    ("`preserve_case`", "preserve-case"),
    ("`case_styles`", "case-styles"),
    ("`glob`", "This glob"),
    ("`start_line`", "The first line"),
    ("`end_line`", "the last line"),
];
const QUESTIONS: Names = &[("`expected_replacements`", "\"Places that match\"")];

/// It stands for the quoted text while the rest is translated. No message holds one.
const QUOTE_MARK: &str = "\0";

fn names_parameter(sentence: &str) -> bool {
    let mut parameters = EDIT_TOOLS.iter().flat_map(|tool| tool.listed());
    parameters.any(|parameter| sentence.contains(&format!("`{}`", parameter.name)))
}

impl Vocabulary {
    /// Renames the parameters in `message`, and drops advice to use one that the person cannot reach.
    /// Their own text in double quotes stays as it is, and so do later lines, which quote a file.
    pub fn translate(self, message: &str) -> String {
        let names = match self {
            Self::Parameters => return message.into(),
            Self::Flags => FLAGS,
            Self::Labels => LABELS,
            Self::Questions => QUESTIONS,
            Self::Panel => PANEL,
        };
        let (line, later_lines) = message.split_at(message.find('\n').unwrap_or(message.len()));
        let quote = line.find('"').zip(line.rfind('"')).map_or(0..0, |(first, last)| first..last + 1);
        let masked = [&line[..quote.start], QUOTE_MARK, &line[quote.end..]].concat();
        let renamed = names.iter().fold(masked, |line, (name, seen)| line.replace(name, seen));
        let sentences = renamed.split_inclusive(". ").enumerate();
        let kept: String = sentences
            .filter(|(index, sentence)| *index == 0 || !names_parameter(sentence))
            .map(|(_, kept)| kept)
            .collect();
        kept.trim_end().replacen(QUOTE_MARK, &line[quote], 1) + later_lines
    }
}
