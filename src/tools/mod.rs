//! The tools: parameters and text in, edits or a failure out. No I/O.

pub mod arguments;
mod call;
mod case;
mod cleanup;
mod clue;
pub mod definition;
mod language;
mod miss;
mod omission;
pub mod patch;
pub mod pattern;
mod range;
mod read;
mod replace;
mod result;
mod search;
mod styles;
mod write;

use encoding_rs::Encoding;

pub use self::call::Call;
pub use self::clue::Clue;
pub use self::read::Read;
pub use self::search::Search;

use self::definition::{REPLACE, SEARCH_AND_REPLACE, WRITE_TO_FILE};
use self::replace::Replace;
use self::write::Write;
use crate::control::Control;
use crate::failure::{Code, Result};
use crate::limits;
use crate::text::endings::{Endings, to_lf};
use crate::text::{BOM, Edits};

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
            Code::FileNotFound
                .because(format!(
                    "{} does not exist. Check the path, or create the file with write_to_file.",
                    self.name
                ))
                .or_to_person(format!("There is no file {}. Check the path.", self.name))
        })
    }

    /// A caller that read the raw file sends its BOM back, which the text does not hold.
    fn without_bom<'t>(&self, argument: &'t str) -> &'t str {
        argument.strip_prefix(BOM).filter(|_| self.has_bom).unwrap_or(argument)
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

/// A call of a tool that names its path, with its parameters checked.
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
            name if name == WRITE_TO_FILE.name => Tool::Write(Write::new(&mut arguments)),
            name => {
                return Err(Code::InvalidParameter.because(format!("{name} does not work on a single text.")));
            }
        };
        Ok(Self {
            path: arguments.take_text(definition.parameters[0].name),
            dry_run: arguments.flag("dry_run"),
            encoding: arguments.encoding()?,
            modified_by_user: arguments.flag("modified_by_user"),
            tool,
        })
    }

    pub fn is_raw(&self) -> bool {
        matches!(&self.tool, Tool::Write(Write { raw: true, .. }) | Tool::Replace(Replace { raw: true, .. }))
    }

    /// Whether it sets line endings or a BOM other than those that `source` keeps by itself.
    pub fn converts(&self, source: Source) -> bool {
        match &self.tool {
            Tool::Replace(replace) => replace.sets_endings() || replace.sets_bom(),
            Tool::Search(_) => false,
            Tool::Write(write) => write.converts(source),
        }
    }

    /// Whether the file's BOM is to go. The tool must then get it as the first character of the text.
    pub fn drops_bom(&self) -> bool {
        match &self.tool {
            Tool::Replace(replace) => replace.drops_bom(),
            Tool::Search(_) => false,
            Tool::Write(write) => write.drops_bom(),
        }
    }

    /// As `new`, for a call that a person typed, where a regex's replacement has escapes.
    pub fn typed(call: Call) -> Result<Self> {
        let mut job = Self::new(call)?;
        if let Tool::Search(search) = &mut job.tool {
            search.read_as_typed()?;
        }
        Ok(job)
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
    result::checked(source, edited)
}

/// States what a diff hides, and what a caller who set `raw` for another reason would not expect.
fn conversion_notes(old: &str, edits: &Edits) -> Vec<String> {
    let new = edits.apply(old);
    let endings = |text| match Endings::of(text) {
        Endings::None => None,
        Endings::Lf => Some("LF"),
        Endings::Crlf => Some("CRLF"),
        Endings::Mixed => Some("mixed"),
    };
    let endings = match (endings(old), endings(&new)) {
        (Some(from), Some(to)) if from != to => Some(format!("The line endings change from {from} to {to}.")),
        _ => (old != new && to_lf(old) == to_lf(&new)).then(|| "Only line endings change.".into()),
    };
    let bom = match (old.starts_with(BOM), new.starts_with(BOM)) {
        (true, false) => Some("The BOM is removed.".into()),
        (false, true) => Some("A BOM is added.".into()),
        _ => None,
    };
    endings.into_iter().chain(bom).collect()
}
