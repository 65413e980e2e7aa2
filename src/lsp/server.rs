//! The parts of the server, and its life.

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Weak};

use tower_lsp_server::gen_lsp_types::InitializeParams;

use super::announcer::Announcer;
use super::change_marks::ChangeMarks;
use super::client::Client;
use super::comment_files::CommentFiles;
use super::disk_watch;
use super::editor::LspEditor;
use super::marks::Marks;
use super::orphans::Orphans;
use super::panels::Panels;
use super::progress::Progress;
use super::roots::Roots;
use super::saves::Saves;
use super::views::Views;
use super::window::EditorWindow;
use crate::link::{Listener, RunningEditors};
use crate::present::Mistakes;
use crate::session::{Observer, Reversals, Session};
use crate::workspace::buffers::Buffers;
use crate::workspace::private;

pub struct Server {
    pub client: Client,
    pub session: Arc<Session>,
    pub roots: Arc<Roots>,
    pub window: Arc<EditorWindow>,
    pub views: Arc<Views>,
    pub announcer: Arc<Announcer>,
    pub change_marks: Arc<ChangeMarks>,
    pub comment_files: CommentFiles,
    pub panels: Panels,
    /// Whether `browsing::register` has asked for definitions and symbols in our own files.
    pub has_registered: AtomicBool,
    pub reversals: Reversals,
    pub saves: Arc<Saves>,
    pub progress: Arc<Progress>,
    pub mistakes: Mistakes,
    pub listener: std::io::Result<Arc<Listener>>,
}

impl Server {
    pub fn new(client: Client, params: &InitializeParams) -> Arc<Self> {
        let (profile, token) = (client.profile.clone(), private::token());
        tracing::info!(
            editor = profile.name,
            token,
            version = env!("CARGO_PKG_VERSION"),
            "the language server starts"
        );
        let (roots, window) = (Arc::new(Roots::new(params)), Arc::new(EditorWindow::new(client.clone())));
        let editor = Box::new(LspEditor { client: client.clone(), window: window.clone() });
        let session = Session::new(
            token.clone(),
            Buffers::new(profile.dialect),
            Some(editor),
            RunningEditors::besides(&token),
        );
        let marks = Arc::new(Marks::new(client.clone()));
        let views = Views::new(client.clone(), session.clone(), roots.clone(), marks.clone(), window.clone());
        let change_marks = ChangeMarks::new(client.clone(), session.clone(), roots.clone(), marks.clone());
        let orphans = Orphans {
            client: client.clone(),
            session: session.clone(),
            roots: roots.clone(),
            window: window.clone(),
        };
        let announcer = Arc::new(Announcer {
            client: client.clone(),
            session: session.clone(),
            views: views.clone(),
            marks,
            orphans: orphans.into(),
        });
        session.observe(Arc::downgrade(&announcer) as Weak<dyn Observer>);
        let listener =
            Listener::start(session.clone(), window.clone(), &profile.name, &roots.reach(&profile));
        let (progress, mistakes) = (Progress::new(client.clone()), Mistakes::default());
        let (comment_files, panels, has_registered, reversals, saves) = Default::default();
        Arc::new(Self {
            client,
            session,
            roots,
            window,
            views,
            announcer,
            change_marks,
            comment_files,
            panels,
            has_registered,
            reversals,
            saves,
            progress,
            mistakes,
            listener,
        })
    }

    /// The editor is ready for messages.
    pub fn start(self: &Arc<Self>) {
        self.client.profile.complaint.iter().for_each(|complaint| self.client.warn(complaint));
        if let Err(error) = &self.listener {
            self.client.warn(&format!("Agents cannot reach this editor: {error}"));
        }
        self.views.files.sweep();
        tokio::spawn(disk_watch::run(
            self.session.clone(),
            self.client.clone(),
            self.announcer.marks.clone(),
            self.views.clone(),
            self.saves.clone(),
            self.roots.clone(),
        ));
        tokio::spawn(self.change_marks.clone().run());
        tokio::spawn(self.announcer.orphans.clone().announce());
        if self.client.profile.answers_ping {
            let server = self.clone();
            tokio::spawn(async move {
                server.announcer.orphans.until_replaced().await;
                tracing::warn!("the window has crashed, and another editor takes over");
                server.client.hang_up();
            });
        }
    }

    pub async fn close(&self) {
        self.session.close().await;
        if let Ok(listener) = &self.listener {
            listener.stop().await;
        }
        self.comment_files.remove(|_| true);
        self.panels.all().iter().for_each(|panel| panel.end());
        self.views.files.close_all();
    }
}
