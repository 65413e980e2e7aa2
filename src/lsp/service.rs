//! The table of what the server answers.

use std::sync::{Arc, OnceLock};

use serde_json::Value;
use tower_lsp_server::gen_lsp_types::{
    ChangeNotifications, CodeActionOptions, CodeActionProvider, CodeLensOptions,
    DidChangeWorkspaceFoldersParams, ExecuteCommandOptions, InitializeParams, InitializeResult,
    InitializedParams, Save, SaveOptions, ServerCapabilities, ServerInfo, TextDocumentSync,
    TextDocumentSyncKind, TextDocumentSyncOptions, WorkDoneProgressCancelParams,
    WorkspaceFoldersServerCapabilities, WorkspaceOptions,
};
use tower_lsp_server::jsonrpc::Result;
use tower_lsp_server::{ClientSocket, LanguageServer, LspService};

use super::client::{Client, Outbox};
use super::command_names::{self, REVIEW_KIND, REWRITE_KIND};
use super::profile::{Offering, Profile};
use super::server::Server;
use super::{actions, browsing, change_actions, commands, protocol, rewrites, sync};

type Notified = fn(&Arc<Server>, Value);

/// What tower-lsp calls. There is a `Server` from `initialize` on.
pub struct Backend {
    requests: tower_lsp_server::Client,
    outbox: Outbox,
    pub server: Arc<OnceLock<Arc<Server>>>,
}

impl Backend {
    pub fn service(outbox: Outbox) -> (LspService<Self>, ClientSocket) {
        let backend = |requests| Self { requests, outbox, server: Arc::default() };
        let notifications: [(&str, Notified); 8] = [
            (sync::DID_OPEN, sync::did_open),
            (sync::DID_CHANGE, sync::did_change),
            ("textDocument/didSave", sync::did_save),
            ("textDocument/didClose", sync::did_close),
            ("workspace/didChangeWorkspaceFolders", change_folders),
            ("window/workDoneProgress/cancel", |server, params| {
                serde_json::from_value(params)
                    .iter()
                    .for_each(|it: &WorkDoneProgressCancelParams| server.progress.cancel(&it.token));
            }),
            (protocol::ERRORS, sync::errors),
            (protocol::DRAFT, |server, params| {
                serde_json::from_value(params)
                    .into_iter()
                    .for_each(|draft| server.views.plugin.take_draft(draft))
            }),
        ];
        let service = notifications.into_iter().fold(
            LspService::build_with_lifecycle_methods(backend),
            |service, (method, handle)| {
                service.custom_method(method, move |backend: &Self, params: Value| {
                    handle(backend.server(), params);
                    std::future::ready(())
                })
            },
        );
        #[cfg(debug_assertions)]
        let service = service.custom_method(
            "redline/panic",
            |_: &Self, params: Value| -> std::future::Ready<Result<()>> {
                panic!("a test asked for this: {params}")
            },
        );
        service
            .custom_method(protocol::ACTIVE, |backend: &Self, _: Value| {
                backend.server().window.mark_active();
                std::future::ready(())
            })
            .custom_method("workspace/executeCommand", |backend: &Self, params| {
                commands::execute(backend.server().clone(), params)
            })
            .custom_method("textDocument/codeAction", |backend: &Self, params| {
                actions::code_actions(backend.server().clone(), params)
            })
            .custom_method("textDocument/codeLens", |backend: &Self, params| {
                std::future::ready(Result::Ok(change_actions::lenses(backend.server(), &params)))
            })
            .custom_method("codeAction/resolve", |backend: &Self, action| {
                rewrites::resolve(backend.server().clone(), action)
            })
            .custom_method(browsing::DEFINITION, |backend: &Self, params| {
                browsing::definition(backend.server().clone(), params)
            })
            .custom_method(browsing::SYMBOLS, |backend: &Self, params| {
                browsing::symbols(backend.server().clone(), params)
            })
            .finish()
    }

    fn server(&self) -> &Arc<Server> {
        self.server.get().expect("tower-lsp routes nothing before `initialize`")
    }
}

fn change_folders(server: &Arc<Server>, params: Value) {
    let Ok(DidChangeWorkspaceFoldersParams { event }) = serde_json::from_value(params) else { return };
    server.roots.change(&event);
    if let Ok(listener) = &server.listener
        && let Err(error) = listener.set_roots(&server.roots.reach(&server.client.profile))
    {
        server.client.warn(&format!("Agents cannot see the new folders: {error}"));
    }
}

fn capabilities(profile: &Profile) -> ServerCapabilities {
    ServerCapabilities {
        position_encoding: Some(profile.position_encoding()),
        text_document_sync: Some(TextDocumentSync::Options(TextDocumentSyncOptions {
            open_close: Some(true),
            change: Some(TextDocumentSyncKind::Incremental),
            save: Some(Save::SaveOptions(SaveOptions { include_text: Some(true) })),
            ..Default::default()
        })),
        execute_command_provider: Some(ExecuteCommandOptions {
            commands: command_names::all(),
            ..Default::default()
        }),
        code_action_provider: Some(CodeActionProvider::CodeActionOptions(CodeActionOptions {
            code_action_kinds: Some(vec![REVIEW_KIND, REWRITE_KIND]),
            resolve_provider: Some(true),
            ..Default::default()
        })),
        definition_provider: (profile.definitions == Offering::Everywhere).then_some(true.into()),
        document_symbol_provider: (profile.symbols == Offering::Everywhere).then_some(true.into()),
        // An editor that cannot be told to ask again would show old lenses.
        code_lens_provider: profile.refreshes_lenses.then(CodeLensOptions::default),
        workspace: Some(WorkspaceOptions {
            workspace_folders: Some(WorkspaceFoldersServerCapabilities {
                supported: Some(true),
                change_notifications: Some(ChangeNotifications::Bool(true)),
            }),
            ..Default::default()
        }),
        ..Default::default()
    }
}

impl LanguageServer for Backend {
    async fn initialize(&self, params: InitializeParams) -> Result<InitializeResult> {
        let server = self.server.get_or_init(|| {
            let profile = Arc::new(Profile::new(&params));
            Server::new(
                Client { requests: self.requests.clone(), outbox: self.outbox.clone(), profile },
                &params,
            )
        });
        let server_info =
            Some(ServerInfo { name: "redline".into(), version: Some(env!("CARGO_PKG_VERSION").into()) });
        Ok(InitializeResult { capabilities: capabilities(&server.client.profile), server_info })
    }

    async fn initialized(&self, _: InitializedParams) {
        self.server().start();
        tokio::spawn(super::keys::serve(self.server().clone()));
        tokio::spawn(super::panel::serve_keys(self.server().clone()));
    }

    async fn shutdown(&self) -> Result<()> {
        // Some editors kill the server as soon as this is answered.
        self.server().close().await;
        Ok(())
    }
}
