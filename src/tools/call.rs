//! A tool call as text: JSON, or the XML form that models write in chats.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::cleanup;
use super::definition::{self, APPLY_PATCH, Definition, EDIT_TOOLS, PATH_TOOLS};
use crate::failure::{Code, Failure, Result};
use crate::text::words::shortened;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Call {
    pub tool: String,
    #[serde(default)]
    pub arguments: Map<String, Value>,
}

impl Call {
    /// `arguments` is an object.
    pub fn new(tool: &Definition, arguments: Value) -> Self {
        let arguments = if let Value::Object(arguments) = arguments { arguments } else { Map::new() };
        Self { tool: tool.name.into(), arguments }
    }

    /// Whether the flag `name` is set, before any checking.
    pub fn flag(&self, name: &str) -> bool {
        let is_true = |text: &str| text.trim().eq_ignore_ascii_case("true");
        self.arguments.get(name).is_some_and(|value| value == true || value.as_str().is_some_and(is_true))
    }

    pub fn is_patch(&self) -> bool {
        self.tool == APPLY_PATCH.name
    }

    pub fn parse(text: &str) -> Result<Self> {
        let text = cleanup::inside_fence(text).unwrap_or(text).trim();
        if text.starts_with('<') {
            return parse_xml(text);
        }
        serde_json::from_str(text).map_err(|error| malformed(&shortened(&error.to_string(), 200)))
    }

    /// The file or folder that the call names, before any checking.
    pub fn path(&self) -> Option<&str> {
        let tool = PATH_TOOLS.iter().find(|tool| tool.name == self.tool);
        self.arguments.get(tool.map_or("path", |tool| tool.parameters[0].name))?.as_str()
    }
}

fn malformed(cause: &str) -> Failure {
    Code::InvalidParameter.because(format!(
        "The tool call cannot be read: {cause}. Send one call, as {{\"tool\": \"replace\", \"arguments\": {{...}}}} or as <tool><parameter>value</parameter></tool>."
    ))
}

/// The name of the tag that `text` opens with, after any blanks, and what follows the tag.
fn opening_tag(text: &str) -> Option<(&str, &str)> {
    let text = text.trim_start().strip_prefix('<')?;
    let (name, rest) =
        text.split_at(text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '-')?);
    Some((name, rest.strip_prefix('>')?)).filter(|_| (1..=60).contains(&name.len()))
}

fn parse_xml(text: &str) -> Result<Call> {
    let (name, rest) = opening_tag(text).ok_or_else(|| malformed("it does not start with a tool's tag"))?;
    let tool = definition::edit_tool(name)?;
    let closing = format!("</{name}>");
    let mut body =
        rest.strip_suffix(&closing).ok_or_else(|| malformed(&format!("it does not end with {closing}")))?;
    let opens_call =
        |text| opening_tag(text).is_some_and(|(next, _)| EDIT_TOOLS.iter().any(|tool| tool.name == next));
    if body.match_indices(&closing).any(|(at, _)| opens_call(&body[at + closing.len()..])) {
        return Err(malformed("it holds more than one call"));
    }
    let mut arguments = Map::new();
    while !body.trim_start().is_empty() {
        let (parameter, rest) = opening_tag(body).ok_or_else(|| {
            malformed(&format!("{:?} is not a parameter's tag", shortened(body.trim_start(), 30)))
        })?;
        let value;
        (value, body) = split_value(tool, parameter, rest)
            .ok_or_else(|| malformed(&format!("<{parameter}> is never closed")))?;
        if arguments.insert(parameter.into(), value.into()).is_some() {
            return Err(malformed(&format!("<{parameter}> comes twice")));
        }
        // An unknown name is reported when the call is checked, and what follows it cannot matter.
        if tool.parameter(parameter).is_none() {
            break;
        }
    }
    Ok(Call { tool: name.into(), arguments })
}

/// Values are raw text and may hold their own closing tag, so the end is the one that a parameter follows.
fn split_value<'a>(tool: &Definition, parameter: &str, text: &'a str) -> Option<(&'a str, &'a str)> {
    let closing = format!("</{parameter}>");
    let split = |at: usize| (&text[..at], &text[at + closing.len()..]);
    if matches!(parameter, "content" | "patch") {
        let (value, rest) = split(text.rfind(&closing)?);
        return Some((value.strip_prefix('\n').or(value.strip_prefix("\r\n")).unwrap_or(value), rest));
    }
    let mut ends = text.match_indices(&closing).map(|(at, _)| split(at)).peekable();
    let first = *ends.peek()?;
    // A misspelt parameter after the first end must be reported, not taken into the value.
    let unclosed = |value: &str| value.contains(&format!("<{parameter}>"));
    if !unclosed(first.0) && opening_tag(first.1).is_some() {
        return Some(first);
    }
    let is_end = |rest: &str| {
        opening_tag(rest).map_or(rest.trim_start().is_empty(), |(next, _)| tool.parameter(next).is_some())
    };
    ends.find(|(_, rest)| is_end(rest)).or(Some(first))
}
