//! The three tools: parameters and text in, edits or a failure out. No I/O.

pub mod arguments;
mod call;
mod cleanup;
pub mod definition;
mod language;
mod miss;
mod omission;
pub mod pattern;
mod range;
mod read;
mod replace;
mod search;
mod write;

use encoding_rs::Encoding;

pub use self::call::Call;
pub use self::read::Read;
pub use self::search::Search;

use self::definition::{REPLACE, SEARCH_AND_REPLACE};
use self::replace::Replace;
use self::write::Write;
use crate::control::Control;
use crate::failure::{Code, Result};
use crate::limits;
use crate::text::Edits;
use crate::text::endings::to_lf;

/// The file that a tool works on.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub name: &'a str,
    /// `None` where the file does not exist.
    pub text: Option<&'a str>,
    pub has_bom: bool,
}

impl<'a> Source<'a> {
    fn existing_text(&self) -> Result<&'a str> {
        self.text.ok_or_else(|| {
            Code::FileNotFound.because(format!(
                "{} does not exist. Check the path, or create the file with write_to_file.",
                self.name
            ))
        })
    }

    /// A caller that read the raw file sends its BOM back, which the text does not hold.
    fn without_bom<'t>(&self, argument: &'t str) -> &'t str {
        argument.strip_prefix('\u{feff}').filter(|_| self.has_bom).unwrap_or(argument)
    }

    /// New text with LF endings, unless the file has no line break to say how its lines end.
    fn new_text<'t>(&self, argument: &'t str) -> std::borrow::Cow<'t, str> {
        if self.text.is_some_and(|text| text.contains('\n')) { to_lf(argument) } else { argument.into() }
    }
}

/// What a tool would do to one file.
#[derive(Debug, Default)]
pub struct Edited {
    pub edits: Edits,
    pub replacements: usize,
    pub notes: Vec<String>,
}

/// A call whose parameters have been checked.
pub struct Job {
    pub path: String,
    pub dry_run: bool,
    pub encoding: Option<&'static Encoding>,
    pub modified_by_user: bool,
    pub tool: Tool,
}

pub enum Tool {
    Replace(Replace),
    Search(Box<Search>),
    Write(Write),
}

impl Job {
    pub fn new(call: Call) -> Result<Self> {
        let definition = definition::edit_tool(&call.tool)?;
        let mut arguments = definition.check(call.arguments)?;
        let tool = match definition.name {
            name if name == REPLACE.name => Tool::Replace(Replace::new(&mut arguments)?),
            name if name == SEARCH_AND_REPLACE.name => Tool::Search(Box::new(Search::new(&mut arguments)?)),
            _ => Tool::Write(Write::new(&mut arguments)),
        };
        Ok(Self {
            path: arguments.take_text(definition.path_parameter()),
            dry_run: arguments.flag("dry_run"),
            encoding: arguments.encoding()?,
            modified_by_user: arguments.flag("modified_by_user"),
            tool,
        })
    }

    pub fn run(&self, source: Source, control: &Control) -> Result<Edited> {
        let edited = match &self.tool {
            Tool::Replace(replace) => replace.run(source)?,
            Tool::Search(search) => search.run(source, control)?,
            Tool::Write(write) => write.run(source)?,
        };
        within_limit(source, edited)
    }
}

fn within_limit(source: Source, edited: Edited) -> Result<Edited> {
    if edited.edits.result_len(source.text.map_or(0, str::len)) > limits::FILE_BYTES {
        return Err(limits::file_too_large(&format!("The new text of {}", source.name)));
    }
    Ok(edited)
}
