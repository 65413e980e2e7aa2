//! Each tool, defined once. Checking, JSON schemas, help and the reference page derive from this.

use serde_json::{Map, Value, json};

use crate::failure::{Code, Result};
use crate::text::words::shortened;

pub struct Definition {
    pub name: &'static str,
    pub title: &'static str,
    pub description: &'static str,
    pub parameters: &'static [Parameter],
}

pub struct Parameter {
    pub name: &'static str,
    pub kind: Kind,
    pub need: Need,
    pub description: &'static str,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Text,
    /// A string, or a list of them.
    Globs,
    Flag,
    Count {
        least: u64,
    },
    Line,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Need {
    Required,
    /// Required, but its tool reports it missing, with advice that depends on the file.
    RequiredByTool,
    Optional,
    /// Accepted and left out of the schema.
    Unlisted,
}

const fn required(name: &'static str, description: &'static str) -> Parameter {
    Parameter { name, kind: Kind::Text, need: Need::Required, description }
}

const fn optional(name: &'static str, kind: Kind, description: &'static str) -> Parameter {
    Parameter { name, kind, need: Need::Optional, description }
}

const PATH: Parameter = required("path", "The file, absolute or relative to the workspace root.");
const START_LINE: Parameter = optional("start_line", Kind::Line, "First line, from 1.");
const END_LINE: Parameter = optional("end_line", Kind::Line, "Last line, inclusive.");
const DRY_RUN: Parameter = optional("dry_run", Kind::Flag, "Return the diff and change nothing.");
const ENCODING: Parameter = optional(
    "encoding",
    Kind::Text,
    "Only for a file that is not UTF-8 or UTF-16, such as gbk or windows-1252.",
);
/// Gemini CLI's models send this with every edit.
const INSTRUCTION: Parameter =
    Parameter { name: "instruction", kind: Kind::Text, need: Need::Unlisted, description: "" };

pub static REPLACE: Definition = Definition {
    name: "replace",
    title: "Edit",
    description: "Replace exact text in an existing file. Copy old_string from the file, whitespace included and \
                  nothing escaped, with enough lines round it to match one place only. A person may review and \
                  adjust the edit; the result says what was applied.",
    parameters: &[
        required("file_path", "Absolute path of the file."),
        required("old_string", "The exact text to replace. Not empty."),
        required("new_string", "The exact text to put there, with no placeholder. Empty deletes."),
        optional(
            "expected_replacements",
            Kind::Count { least: 1 },
            "How many places match; all are replaced. Default 1.",
        ),
        optional(
            "raw",
            Kind::Flag,
            "Skip the check for placeholders. If either text holds a CRLF, write line endings as sent.",
        ),
        optional("modified_by_user", Kind::Flag, "Only sets modifiedByUser in the result."),
        DRY_RUN,
        ENCODING,
        INSTRUCTION,
    ],
};

pub static SEARCH_AND_REPLACE: Definition = Definition {
    name: "search_and_replace",
    title: "Search and replace",
    description: "Replace every match in a file, or in all files of a folder. Literal on both sides unless \
                  use_regex is set. A person may review and adjust the edit; the result says what was applied.",
    parameters: &[
        required("path", "A file or folder, absolute or relative to the workspace root."),
        required("search", "The text to find, or with use_regex a JavaScript pattern without slashes."),
        required("replace", "The new text. With use_regex: $1, $<name>, $& and $$ expand."),
        START_LINE,
        END_LINE,
        optional("use_regex", Kind::Flag, "Read search as a regular expression."),
        optional("ignore_case", Kind::Flag, "Match in any letter case."),
        optional(
            "multiline",
            Kind::Flag,
            "^ and $ match at every line, not just at the ends of the file or range.",
        ),
        optional("whole_word", Kind::Flag, "Match only whole words."),
        optional(
            "preserve_case",
            Kind::Flag,
            "Match in any case and keep each match's: userName, UserName, USERNAME.",
        ),
        optional(
            "case_styles",
            Kind::Flag,
            "Rename in every style: userName, user_name, USER_NAME, user-name, getUserName.",
        ),
        optional("glob", Kind::Globs, "Only files that match, such as *.rs. A leading ! excludes."),
        DRY_RUN,
        ENCODING,
        INSTRUCTION,
    ],
};

pub static WRITE_TO_FILE: Definition = Definition {
    name: "write_to_file",
    title: "Write file",
    description: "Create a file with its folders, or rewrite one whole. Send the complete content: no placeholder \
                  for unchanged parts, no code fence, no line numbers. To change part of a file use replace. A \
                  person may review and adjust the edit; the result says what was applied.",
    parameters: &[
        PATH,
        required("content", "The whole new text of the file."),
        Parameter {
            name: "line_count",
            kind: Kind::Count { least: 0 },
            need: Need::RequiredByTool,
            description: "How many lines content has, blank ones included. It reveals content that was cut off.",
        },
        optional(
            "raw",
            Kind::Flag,
            "Write content exactly as sent, line endings and BOM included, with no cleanup and no check for placeholders.",
        ),
        DRY_RUN,
        ENCODING,
        INSTRUCTION,
    ],
};

pub static APPLY_PATCH: Definition = Definition {
    name: "apply_patch",
    title: "Apply patch",
    description: "Edit, create, move and delete files as one change. Context must match exactly; line numbers and \
                  counts are only hints. A person may review and adjust the change; the result says what was applied.",
    parameters: &[
        required("patch", "A git diff, a unified diff, or the *** Begin Patch form."),
        optional(
            "directory",
            Kind::Text,
            "The folder that its paths start from. Default: the workspace root.",
        ),
        optional("raw", Kind::Flag, "Skip the check for placeholders."),
        DRY_RUN,
        ENCODING,
        INSTRUCTION,
    ],
};

pub static READ_FILE: Definition = Definition {
    name: "read_file",
    title: "Read file",
    description: "Read a text file as the person's editor has it, unsaved changes included. Use it before an edit.",
    parameters: &[PATH, START_LINE, END_LINE, ENCODING],
};

pub static WAIT_FOR_REVIEW: Definition = Definition {
    name: "wait_for_review",
    title: "Wait for review",
    description: "Wait for the verdict on an edit whose status was pending. Call it again while that stays pending.",
    parameters: &[required("id", "The id in the pending result.")],
};

pub static EDIT_TOOLS: [&Definition; 4] = [&REPLACE, &SEARCH_AND_REPLACE, &WRITE_TO_FILE, &APPLY_PATCH];
/// The edit tools whose first parameter is a file or a folder.
pub static PATH_TOOLS: [&Definition; 3] = [&REPLACE, &SEARCH_AND_REPLACE, &WRITE_TO_FILE];

pub fn edit_tool(name: &str) -> Result<&'static Definition> {
    EDIT_TOOLS.into_iter().find(|tool| tool.name == name).ok_or_else(|| {
        let name = shortened(name, 60);
        let known = EDIT_TOOLS.map(|tool| tool.name).join(", ");
        Code::InvalidParameter.because(format!("There is no tool `{name}`. Use one of: {known}."))
    })
}

impl Definition {
    pub fn parameter(&self, name: &str) -> Option<&'static Parameter> {
        self.parameters.iter().find(|parameter| parameter.name == name)
    }

    pub fn listed(&self) -> impl Iterator<Item = &'static Parameter> + use<> {
        self.parameters.iter().filter(|parameter| parameter.need != Need::Unlisted)
    }

    pub fn schema(&self) -> Map<String, Value> {
        let properties: Map<String, Value> =
            self.listed().map(|parameter| (parameter.name.into(), parameter.schema())).collect();
        let required: Vec<&str> = self
            .listed()
            .filter(|parameter| parameter.is_required())
            .map(|parameter| parameter.name)
            .collect();
        Map::from_iter([
            ("type".into(), "object".into()),
            ("properties".into(), properties.into()),
            ("required".into(), required.into()),
        ])
    }
}

impl Parameter {
    pub fn is_required(&self) -> bool {
        matches!(self.need, Need::Required | Need::RequiredByTool)
    }

    pub fn json_type(&self) -> &'static str {
        match self.kind {
            Kind::Text | Kind::Globs => "string",
            Kind::Flag => "boolean",
            Kind::Count { .. } | Kind::Line => "integer",
        }
    }

    fn schema(&self) -> Value {
        let mut schema = json!({ "type": self.json_type(), "description": self.description });
        match self.kind {
            Kind::Count { least } => schema["minimum"] = least.into(),
            Kind::Line => schema["minimum"] = 1.into(),
            _ => {}
        }
        schema
    }
}
