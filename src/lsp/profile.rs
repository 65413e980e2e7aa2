//! What this editor can do and what it gets wrong, worked out once. No other code tests an editor's name.

use std::time::Duration;

use serde_json::Value;

use crate::text::positions::{Counting, Units};
use crate::workspace::buffers::Dialect;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum View {
    Diff,
    Preview,
    File,
}

pub struct Profile {
    pub name: String,
    pub view: View,
    /// `"review": "none"`. Proposals from outside the editor still get `view`.
    pub skips_review: bool,
    pub dialect: Dialect,
    pub applies_edits: bool,
    pub takes_versions: bool,
    pub creates_files: bool,
    pub resolves_edits: bool,
    pub shows_progress: bool,
    /// Neovim 0.12 checks the version of only a request's first document, and never a version of 0.
    pub checks_versions_loosely: bool,
    /// Neovim 0.12 creates a file at once, even if its edit needs confirmation.
    pub creates_unasked: bool,
    /// Neovim 0.12 closes the buffer of a file that an edit deletes, which nothing else can make it do.
    pub closes_deleted: bool,
    /// Neovim 0.12 sends typing up to 150 ms late; our plugin turns that off.
    pub typing_lag: Duration,
    /// Neovim 0.12 stops at "Press ENTER", deaf to requests, for a message wider than the screen.
    pub message_columns: usize,
    /// Helix 25.07 takes version 0 for "untouched since loading", also where it has not announced the file.
    pub version_of_closed: Option<i32>,
    /// Helix 25.07 and Zed 0.226 show no error of a command, and announce only files of listed languages.
    pub hides_errors_and_files: bool,
    /// Zed 0.226 has no `showDocument`, closes and reopens documents at will, and renders messages as Markdown.
    pub is_zed: bool,
    /// Its prompts block nothing, and are the handiest way to a review.
    pub announces_by_prompt: bool,
    /// VS Code 1.114 turns `[text](command:...)` in a message into a live link.
    pub links_in_messages: bool,
    /// Neovim 0.12 prints an edit's label over our last message.
    pub prints_labels: bool,
    /// Helix 25.07 names the folder of a language's project, such as the one with `go.mod`, and not its own.
    pub names_inner_folders: bool,
    pub saves_by_colon_w: bool,
    /// What is wrong with the options, for the person.
    pub complaint: Option<String>,
}

impl Profile {
    pub fn new(params: &Value) -> Self {
        let name = params["clientInfo"]["name"].as_str().unwrap_or("an editor");
        let is_named = |editor: &str| name.to_lowercase().split(' ').next() == Some(editor);
        let (is_neovim, is_helix, is_zed) = (is_named("neovim"), is_named("helix"), is_named("zed"));
        let capabilities = &params["capabilities"];
        let (workspace_edit, code_action) =
            (&capabilities["workspace"]["workspaceEdit"], &capabilities["textDocument"]["codeAction"]);
        let lists = |list: &Value, item: &str| {
            list.as_array().is_some_and(|list| list.iter().any(|listed| listed == item))
        };

        let has_plugin = capabilities["experimental"]["redlineReview"] == true;
        // Without this, an edit that needs confirmation would simply be applied.
        let confirms_edits = workspace_edit["changeAnnotationSupport"].is_object()
            && workspace_edit["documentChanges"] != false;
        // VS Code and its forks go by many names.
        let is_vs_code = confirms_edits && workspace_edit["failureHandling"] == "textOnlyTransactional";
        let automatic = match () {
            () if has_plugin => View::Diff,
            () if is_vs_code => View::Preview,
            () => View::File,
        };
        let review = &params["initializationOptions"]["review"];
        let (view, complaint) = match review.as_str() {
            Some("diff") => (View::Diff, None),
            Some("file") => (View::File, None),
            Some("preview") if confirms_edits => (View::Preview, None),
            Some("preview") => {
                (View::File, Some("This editor has no preview: using review \"file\".".into()))
            }
            Some("auto" | "none") => (automatic, None),
            _ => {
                (automatic, (!review.is_null()).then(|| format!("Unknown review {review}: using \"auto\".")))
            }
        };

        let units =
            capabilities["general"]["positionEncodings"].as_array().into_iter().flatten().find_map(|name| {
                match name.as_str()? {
                    "utf-8" => Some(Units::Utf8),
                    "utf-16" => Some(Units::Utf16),
                    "utf-32" => Some(Units::Utf32),
                    _ => None,
                }
            });
        let counting = Counting {
            units: units.unwrap_or_default(),
            lone_cr_is_text: is_neovim || is_helix,
            every_cr_is_text: false,
        };
        let is_plain_neovim = is_neovim && !has_plugin;
        Self {
            name: name.into(),
            view,
            skips_review: review == "none",
            dialect: Dialect { counting, holds_lines: is_neovim },
            applies_edits: capabilities["workspace"]["applyEdit"] == true,
            // Neovim takes them without saying so, and an edit with no version is not safe.
            takes_versions: workspace_edit["documentChanges"] != false,
            creates_files: lists(&workspace_edit["resourceOperations"], "create")
                && workspace_edit["documentChanges"] != false,
            resolves_edits: code_action["dataSupport"] == true
                && lists(&code_action["resolveSupport"]["properties"], "edit"),
            shows_progress: capabilities["window"]["workDoneProgress"] == true,
            checks_versions_loosely: is_neovim,
            creates_unasked: is_neovim,
            closes_deleted: is_neovim,
            typing_lag: Duration::from_millis(if is_plain_neovim { 200 } else { 0 }),
            message_columns: if is_plain_neovim { 54 } else { 300 },
            version_of_closed: is_helix.then_some(0),
            hides_errors_and_files: is_helix || is_zed,
            is_zed,
            announces_by_prompt: is_zed || (is_vs_code && has_plugin),
            links_in_messages: is_vs_code,
            prints_labels: is_neovim,
            names_inner_folders: is_helix,
            saves_by_colon_w: is_neovim || is_helix,
            complaint,
        }
    }

    pub fn position_encoding(&self) -> &'static str {
        match self.dialect.counting.units {
            Units::Utf8 => "utf-8",
            Units::Utf16 => "utf-16",
            Units::Utf32 => "utf-32",
        }
    }
}
