//! What this editor can do and what it gets wrong, worked out once. No other code tests an editor's name.

use std::time::Duration;

use serde_json::Value;
use tower_lsp_server::gen_lsp_types::{
    FailureHandlingKind, InitializeParams, PositionEncodingKind, ResourceOperationKind,
};

use crate::present::Vocabulary;
use crate::session::Saving;
use crate::text::positions::{Counting, Units};
use crate::workspace::buffer::Dialect;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum View {
    Diff,
    Preview,
    File,
}

/// Where an editor is to ask us for something that a file's own language server has too.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Offering {
    /// In any file. It merges the answers, and ours is `null` outside our own files.
    Everywhere,
    InOwnFiles,
    Nowhere,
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
    pub deletes_files: bool,
    pub shows_documents: bool,
    pub resolves_edits: bool,
    pub shows_progress: bool,
    /// Neovim 0.12 checks the version of only a request's first document, and never a version of 0.
    pub checks_versions_loosely: bool,
    /// Neovim 0.12 creates a file at once, even if its edit needs confirmation.
    pub creates_unasked: bool,
    /// Neovim 0.12 closes the buffer of a file that an edit deletes, which nothing else can make it do.
    pub closes_deleted: bool,
    /// VS Code 1.114 does so too, with its tab. It is how the replace panel is closed.
    pub closes_panel: bool,
    /// How the person closes the replace panel, in an editor where we cannot.
    pub how_to_close: &'static str,
    /// Neovim's workspace folders are all the projects that it has a file of.
    pub gathers_projects: bool,
    pub definitions: Offering,
    /// In Neovim 0.12 one server's symbols take the place of another's, even if there are none.
    pub symbols: Offering,
    pub nests_symbols: bool,
    /// Neovim 0.12 sends typing up to 150 ms late; our plugin turns that off.
    pub typing_lag: Duration,
    /// Neovim 0.12 stops at "Press ENTER", deaf to requests, for a message wider than the screen.
    pub message_columns: usize,
    /// Helix 25.07 takes version 0 for "untouched since loading", also where it has not announced the file.
    pub version_of_closed: Option<i32>,
    /// Helix 25.07 and Zed 0.226 show no error of a command.
    pub hides_errors: bool,
    /// Zed 0.226 takes a message away after five seconds, unless it has a button.
    pub hides_messages: bool,
    /// Helix 25.07 announces only files of listed languages, and reloads none.
    pub hides_stale_files: bool,
    /// Only Zed's command line opens its diff tab. It opens other files too in Zed 0.226, which has no `showDocument`.
    pub opens_by_zed: bool,
    /// Zed 0.226 closes and reopens documents at will.
    pub reopens_documents: bool,
    /// Zed 0.226 fits an edit for an older version into the current text, and may report that long after its answer.
    pub rebases_edits: bool,
    /// Zed 0.226 renders messages as Markdown.
    pub renders_markdown: bool,
    /// A buffer with no unsaved text follows its file, by itself or through our plugin.
    pub reloads_buffers: bool,
    pub saving: Saving,
    pub answers_ping: bool,
    /// Its plugin passes on the errors of other language servers.
    pub reports_errors: bool,
    /// Its plugin colours unreviewed changes, and asks for comments.
    pub shows_changes: bool,
    pub refreshes_lenses: bool,
    /// A waiting proposal is announced in a prompt, which blocks nothing there and has a button for the review.
    pub announces_by_prompt: bool,
    /// Its plugin tells the person what waits, from `redline/status`.
    pub announces_itself: bool,
    /// VS Code 1.114 turns `[text](command:...)` in a message into a live link.
    pub links_in_messages: bool,
    /// Neovim 0.12 prints an edit's label over our last message.
    pub prints_labels: bool,
    /// Helix 25.07 names the folder of a language's project, such as the one with `go.mod`, and not its own.
    pub names_inner_folders: bool,
    /// In VS Code and Zed nobody types the name of a parameter.
    pub vocabulary: Vocabulary,
    /// The commands that save and reload, for messages.
    pub save_key: Option<&'static str>,
    pub reload_key: Option<&'static str>,
    /// What is wrong with the options, for the person.
    pub complaint: Option<String>,
}

impl Profile {
    pub fn new(params: &InitializeParams) -> Self {
        let name = params.client_info.as_ref().map_or("an editor", |client| &client.name);
        let is_named = |editor: &str| name.to_lowercase().split(' ').next() == Some(editor);
        let (is_neovim, is_helix, is_zed) = (is_named("neovim"), is_named("helix"), is_named("zed"));
        let capabilities = &params.capabilities;
        let workspace = capabilities.workspace.clone().unwrap_or_default();
        let workspace_edit = workspace.workspace_edit.unwrap_or_default();
        let code_action =
            capabilities.text_document.as_ref().and_then(|document| document.code_action.as_ref());
        let declares = |name: &str| capabilities.experimental.as_ref().is_some_and(|all| all[name] == true);

        let has_plugin = declares("redlineReview");
        // Neovim 0.12 takes them without saying so, and an edit with no version is not safe.
        let takes_versions = workspace_edit.document_changes.unwrap_or(is_neovim);
        let operations = workspace_edit.resource_operations.filter(|_| takes_versions).unwrap_or_default();
        let window = capabilities.window.unwrap_or_default();
        // Without this, an edit that needs confirmation would simply be applied.
        let confirms_edits = workspace_edit.change_annotation_support.is_some() && takes_versions;
        // VS Code and its forks go by many names.
        let is_vs_code = confirms_edits
            && workspace_edit.failure_handling == Some(FailureHandlingKind::TextOnlyTransactional);
        let automatic = match () {
            () if has_plugin => View::Diff,
            () if is_vs_code => View::Preview,
            () => View::File,
        };
        let review =
            params.initialization_options.as_ref().map_or(&Value::Null, |options| &options["review"]);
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

        let encodings =
            capabilities.general.iter().flat_map(|general| general.position_encodings.iter().flatten());
        let units = encodings.into_iter().find_map(|encoding| match encoding {
            PositionEncodingKind::UTF8 => Some(Units::Utf8),
            PositionEncodingKind::UTF16 => Some(Units::Utf16),
            PositionEncodingKind::UTF32 => Some(Units::Utf32),
            PositionEncodingKind::Custom(_) => None,
        });
        let saving = match () {
            () if declares("redlineWrite") => Saving::GivenText,
            () if view == View::Diff => Saving::WholeBuffer,
            () => Saving::ByPerson,
        };
        let counting = Counting {
            units: units.unwrap_or_default(),
            lone_cr_is_text: is_neovim || is_helix,
            every_cr_is_text: false,
        };
        let document = capabilities.text_document.clone().unwrap_or_default();
        let (definition, symbol) =
            (document.definition.unwrap_or_default(), document.document_symbol.unwrap_or_default());
        // Zed 0.226 takes a registration for all files, whichever it names.
        let offering = |is_dynamic, otherwise| {
            if is_dynamic == Some(true) && !is_zed { Offering::InOwnFiles } else { otherwise }
        };
        let is_plain_neovim = is_neovim && !has_plugin;
        Self {
            name: name.into(),
            view,
            skips_review: review == "none",
            vocabulary: if is_vs_code || is_zed { Vocabulary::Labels } else { Vocabulary::Parameters },
            dialect: Dialect { counting, holds_lines: is_neovim },
            applies_edits: workspace.apply_edit == Some(true),
            takes_versions,
            creates_files: operations.contains(&ResourceOperationKind::Create),
            deletes_files: operations.contains(&ResourceOperationKind::Delete),
            // Helix 25.07 shows them without saying so.
            shows_documents: window.show_document.map_or(is_helix, |showing| showing.support),
            resolves_edits: code_action.is_some_and(|action| {
                action.data_support == Some(true)
                    && action
                        .resolve_support
                        .as_ref()
                        .is_some_and(|support| support.properties.iter().any(|name| name == "edit"))
            }),
            shows_progress: window.work_done_progress == Some(true),
            checks_versions_loosely: is_neovim,
            creates_unasked: is_neovim,
            closes_deleted: is_neovim,
            closes_panel: is_neovim || is_vs_code,
            how_to_close: if is_helix {
                "Close this panel with :bc!"
            } else {
                "Close this panel without saving it"
            },
            gathers_projects: is_neovim,
            definitions: offering(definition.dynamic_registration, Offering::Everywhere),
            symbols: offering(
                symbol.dynamic_registration,
                if is_neovim { Offering::Nowhere } else { Offering::Everywhere },
            ),
            nests_symbols: symbol.hierarchical_document_symbol_support == Some(true),
            typing_lag: Duration::from_millis(if is_plain_neovim { 200 } else { 0 }),
            message_columns: if is_plain_neovim { 54 } else { 300 },
            version_of_closed: is_helix.then_some(0),
            hides_errors: is_helix || is_zed,
            hides_messages: is_zed,
            hides_stale_files: is_helix,
            opens_by_zed: is_zed,
            reopens_documents: is_zed,
            rebases_edits: is_zed,
            renders_markdown: is_zed,
            reloads_buffers: is_zed || is_vs_code || saving == Saving::GivenText,
            saving,
            answers_ping: declares("redlinePing"),
            reports_errors: declares("redlineErrors"),
            shows_changes: declares("redlineChanges"),
            refreshes_lenses: workspace.code_lens.is_some_and(|lenses| lenses.refresh_support == Some(true)),
            announces_by_prompt: is_zed || (is_vs_code && has_plugin && !declares("redlineAnnounce")),
            announces_itself: declares("redlineAnnounce"),
            links_in_messages: is_vs_code,
            prints_labels: is_neovim,
            names_inner_folders: is_helix,
            save_key: (is_neovim || is_helix).then_some(":w"),
            reload_key: is_helix.then_some(":reload").or(is_neovim.then_some(":edit")),
            complaint,
        }
    }

    pub fn position_encoding(&self) -> PositionEncodingKind {
        match self.dialect.counting.units {
            Units::Utf8 => PositionEncodingKind::UTF8,
            Units::Utf16 => PositionEncodingKind::UTF16,
            Units::Utf32 => PositionEncodingKind::UTF32,
        }
    }
}
