//! The server's state, its life, and the table of what it answers.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Instant;

use serde_json::{Value, json};
use tower_lsp_server::gen_lsp_types::{InitializeParams, InitializeResult, InitializedParams};
use tower_lsp_server::jsonrpc::{Error, Result};
use tower_lsp_server::{ClientSocket, LanguageServer, LspService};

use super::commands::{self, Running};
use super::editor::Client;
use super::peer::{Outbox, Peer};
use super::profile::Profile;
use super::views::Views;
use super::{actions, sync, uri};
use crate::link::Listener;
use crate::session::{Mistakes, Session};
use crate::workspace::buffers::Buffers;

pub struct Server {
    pub peer: Peer,
    pub profile: Arc<Profile>,
    pub session: Arc<Session>,
    pub roots: Mutex<Vec<PathBuf>>,
    pub views: Views,
    pub mistakes: Mistakes,
    pub running: Running,
    pub last_close: Mutex<Option<Instant>>,
    pub listener: std::io::Result<Arc<Listener>>,
}

type Notified = fn(&Arc<Server>, Value);

/// What tower-lsp calls. There is a `Server` from `initialize` on.
pub struct Backend {
    peer: Peer,
    pub server: Arc<OnceLock<Arc<Server>>>,
}

impl Backend {
    pub fn service(outbox: Outbox) -> (LspService<Self>, ClientSocket) {
        let backend = |client| Self { peer: Peer { client, outbox }, server: Arc::default() };
        // Each takes raw JSON: a change that does not parse must put its document in doubt, not vanish.
        let notifications: [(&str, Notified); 6] = [
            (sync::DID_OPEN, Server::did_open),
            (sync::DID_CHANGE, Server::did_change),
            ("textDocument/didSave", Server::did_save),
            ("textDocument/didClose", Server::did_close),
            ("workspace/didChangeWorkspaceFolders", Server::did_change_folders),
            ("window/workDoneProgress/cancel", |server, params| server.running.cancel(&params["token"])),
        ];
        let service = notifications.into_iter().fold(
            LspService::build_with_lifecycle_methods(backend),
            |service, (method, handle)| {
                service.custom_method(method, move |backend: &Self, params: Value| {
                    handle(&backend.in_use(), params);
                    std::future::ready(())
                })
            },
        );
        #[cfg(debug_assertions)]
        let service = service
            .custom_method("redline/panic", |_: &Self, _: Value| -> std::future::Ready<Result<()>> {
                panic!("a test asked for this")
            });
        service
            .custom_method("workspace/executeCommand", |backend: &Self, params| {
                backend.in_use().execute(params)
            })
            .custom_method("textDocument/codeAction", |backend: &Self, params| {
                backend.in_use().code_actions(params)
            })
            .custom_method("codeAction/resolve", |backend: &Self, action| {
                backend.in_use().resolve_action(action)
            })
            .finish()
    }

    /// Any message but the lifecycle's shows that the person is at work here.
    fn in_use(&self) -> Arc<Server> {
        let server = self.server.get().expect("tower-lsp routes nothing before `initialize`");
        server.listener.iter().for_each(|listener| listener.mark_used());
        server.clone()
    }
}

impl LanguageServer for Backend {
    async fn initialize(&self, params: InitializeParams) -> Result<InitializeResult> {
        let params = serde_json::to_value(params).map_err(|_| Error::internal_error())?;
        let server = self.server.get_or_init(|| Server::start(self.peer.clone(), &params));
        let result = json!({
            "serverInfo": { "name": "redline", "version": env!("CARGO_PKG_VERSION") },
            "capabilities": {
                "positionEncoding": server.profile.position_encoding(),
                "textDocumentSync": { "openClose": true, "change": 2, "save": { "includeText": true } },
                "executeCommandProvider": { "commands": commands::names() },
                "codeActionProvider": { "codeActionKinds": [actions::REVIEW_KIND, actions::REWRITE_KIND], "resolveProvider": true },
                "workspace": { "workspaceFolders": { "supported": true, "changeNotifications": true } },
            },
        });
        serde_json::from_value(result).map_err(|_| Error::internal_error())
    }

    async fn initialized(&self, _: InitializedParams) {
        let server = self.in_use();
        server.profile.complaint.iter().for_each(|complaint| server.warn(complaint));
        if let Err(error) = &server.listener {
            server.warn(&format!("Agents cannot reach this editor: {error}"));
        }
        server.sweep();
    }

    async fn shutdown(&self) -> Result<()> {
        // Some editors kill the server as soon as this is answered.
        self.in_use().close().await;
        Ok(())
    }
}

fn folders(list: &Value) -> Vec<PathBuf> {
    list.as_array().into_iter().flatten().filter_map(|folder| uri::to_path(folder["uri"].as_str()?)).collect()
}

/// The folders whose files this editor reviews. A call from outside brings its own root.
fn reach(profile: &Profile, roots: &[PathBuf]) -> Vec<PathBuf> {
    let is_workspace =
        |folder: &&Path| [".git", ".svn", ".jj", ".helix"].iter().any(|mark| folder.join(mark).exists());
    let widened = |root: &PathBuf| {
        root.ancestors().filter(|_| profile.names_inner_folders).find(is_workspace).unwrap_or(root).into()
    };
    roots.iter().map(widened).collect::<BTreeSet<_>>().into_iter().collect()
}

impl Server {
    fn start(peer: Peer, params: &Value) -> Arc<Self> {
        let mut roots = folders(&params["workspaceFolders"]);
        if roots.is_empty() {
            let named = params["rootUri"]
                .as_str()
                .and_then(uri::to_path)
                .or(params["rootPath"].as_str().map(PathBuf::from));
            roots.extend(named.filter(|root| root.is_absolute()).or_else(|| std::env::current_dir().ok()));
        }
        let profile = Arc::new(Profile::new(params));
        Arc::new_cyclic(|server| {
            let session = Arc::new(Session::with_editor(
                Buffers::new(profile.dialect),
                Box::new(Client(server.clone())),
            ));
            let listener = Listener::start(session.clone(), &profile.name, &reach(&profile, &roots));
            let (views, mistakes, running, last_close) = Default::default();
            Self {
                peer,
                profile,
                session,
                roots: roots.into(),
                views,
                mistakes,
                running,
                last_close,
                listener,
            }
        })
    }

    fn did_change_folders(self: &Arc<Self>, params: Value) {
        let (added, removed) = (folders(&params["event"]["added"]), folders(&params["event"]["removed"]));
        let mut roots = self.roots.lock().unwrap();
        roots.retain(|root| !removed.contains(root) && !added.contains(root));
        roots.extend(added);
        if let Some(Err(error)) =
            self.listener.as_ref().ok().map(|listener| listener.set_roots(&reach(&self.profile, &roots)))
        {
            self.warn(&format!("Agents cannot see the new folders: {error}"));
        }
    }

    pub fn roots(&self) -> Vec<PathBuf> {
        self.roots.lock().unwrap().clone()
    }

    pub async fn close(&self) {
        self.session.close().await;
        if let Ok(listener) = &self.listener {
            listener.stop().await;
        }
        self.views.files.forget_all();
        self.sweep();
    }
}
