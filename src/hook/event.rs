//! What an agent tells its hook and what the hook answers, in no agent's own terms.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// A call of an agent's own edit tool.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Edit {
    /// An empty `old` makes a new file.
    Replace {
        path: PathBuf,
        old: String,
        new: String,
        is_all: bool,
    },
    Write {
        path: PathBuf,
        content: String,
    },
    /// The `*** Begin Patch` form.
    Patch(String),
}

pub enum Moment {
    BeforeEdit(Edit),
    /// The agent may take the edit's path for another file than redline would. The text says why.
    BeforeUnclearEdit(String),
    BeforeCommand,
    /// The tool is neither an edit nor a shell command, or is an edit that the agent's plan mode decides.
    BeforeOtherTool,
    AfterTool {
        /// It has left its shell command running in the background.
        goes_on: bool,
    },
    /// The model has finished a text, which may or may not end its turn. News would have it go on.
    AfterText,
    TurnStart,
    /// The model has finished, and news would have it go on.
    TurnEnd {
        /// A hook has kept this turn going before.
        was_continued: bool,
    },
    /// The turn has ended, and nothing can be said until the next one.
    Idle,
    ConversationEnd,
}

pub struct Event {
    pub moment: Moment,
    /// When this hook began.
    pub began: Instant,
    pub conversation: String,
    /// It is the same before and after one call of a tool.
    pub call: String,
    /// The other calls that are known to be under way.
    pub running: Vec<String>,
    /// One of those is an edit that began before this one.
    pub has_earlier_edit: bool,
    /// Relative paths start here.
    pub folder: PathBuf,
    /// Where the agent was started, if it can leave that folder.
    pub start_folder: Option<PathBuf>,
}

pub enum Reply {
    /// The agent's own mode decides.
    StepAside,
    Refuse(String),
    Accept {
        /// What to run in place of the model's own call.
        swap: Option<Edit>,
        context: Option<String>,
        /// The files lie where the agent was started, so its own question would only repeat the review.
        is_in_own_folder: bool,
    },
    /// The hook is to be run again once the edits that began before this one have ended.
    AwaitEarlierEdits,
    Tell(String),
    /// The turn is to go on with this news.
    Continue(String),
}

/// What an agent's model calls things.
pub struct Names {
    pub agent: &'static str,
    pub edit_tool: &'static str,
    pub write_tool: &'static str,
    /// The parameters for the path, the old text, the new text, and replacing every match.
    pub parameters: [&'static str; 4],
}

impl Names {
    /// Reads a call of the agent's edit tool or its write tool.
    pub fn edit_in(&self, tool: &str, input: &Value, folder: &Path) -> Option<Edit> {
        let [path, old, new, all] = self.parameters.map(|name| &input[name]);
        let (text, path) = (|value: &Value| value.as_str().map(String::from), folder.join(path.as_str()?));
        if tool == self.edit_tool {
            Some(Edit::Replace {
                path,
                old: text(old)?,
                new: text(new)?,
                is_all: all == true || all == "true",
            })
        } else {
            (tool == self.write_tool).then_some(Edit::Write { path, content: text(&input["content"])? })
        }
    }

    /// The tool's `input`, changed to make `edit`. A patch goes in the parameter `patch_parameter`.
    pub fn swapped(&self, mut input: Value, edit: Edit, patch_parameter: &str) -> Value {
        let [path_name, old_name, new_name, all_name] = self.parameters;
        match edit {
            Edit::Replace { path, old, new, is_all } => {
                (input[old_name], input[new_name]) = (old.into(), new.into());
                input[path_name] = path.to_string_lossy().into();
                if !input[all_name].is_null() {
                    input[all_name] = is_all.into();
                }
            }
            Edit::Write { path, content } => {
                (input[path_name], input["content"]) = (path.to_string_lossy().into(), content.into());
            }
            Edit::Patch(patch) => input[patch_parameter] = patch.into(),
        }
        input
    }
}

pub trait Adapter {
    fn names(&self) -> &'static Names;

    /// `None` for a payload that is not known.
    fn event(&self, payload: &Value) -> Option<Event>;

    /// `None` where nothing is to be printed.
    fn answer(&self, payload: Value, reply: Reply) -> Option<Value>;

    /// Whether the resolved `path` is one of the agent's own plan or memory files.
    fn is_own_file(&self, path: &Path) -> bool;

    /// Whether `Reply::Accept` can carry context. Otherwise that waits until the tool has run.
    fn takes_context_early(&self) -> bool {
        false
    }

    /// Whether its edit tool, when it deletes a text, takes the line break after that along.
    fn deletes_line_break(&self) -> bool {
        false
    }

    /// Whether its tools keep a file in UTF-16. The others read it as UTF-8, and damage it.
    fn keeps_utf16(&self) -> bool {
        false
    }

    /// Whether the model is sure to see a reply to `payload` that comes after `waited`. If not, it goes with the next one.
    fn is_heard(&self, _payload: &Value, _waited: Duration) -> bool {
        true
    }

    /// For an agent that leaves its hook running: a check, to be repeated, of whether the person has interrupted it.
    fn interrupt_check(&self, _payload: &Value) -> Option<Box<dyn FnMut() -> bool>> {
        None
    }
}
