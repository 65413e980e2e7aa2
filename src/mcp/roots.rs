//! The folders that the client works in. They are asked for at each call, since Claude Code enters a worktree
//! without notice.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use rmcp::service::RequestContext;
use rmcp::{Peer, RoleServer};
use url::Url;

use crate::failure::{Code, Result};
use crate::link::Dispatcher;
use crate::tools::Call;
use crate::workspace::guard;

/// Clients answer within milliseconds, with no person involved.
const ANSWER_WAIT: Duration = Duration::from_secs(3);

pub struct Roots {
    /// `--root`, or else the folder that the server started in.
    own: PathBuf,
    /// `--root` was given, so nothing outside it counts.
    confines: bool,
    has_named_folders: AtomicBool,
    /// A request is unanswered.
    is_silent: Arc<AtomicBool>,
}

impl Roots {
    pub fn new(own: PathBuf, confines: bool) -> Self {
        Self { own, confines, has_named_folders: false.into(), is_silent: Arc::default() }
    }

    /// `dispatcher`, in the root that `call` is for. A relative path starts from the client's first root.
    pub async fn enter(
        &self,
        dispatcher: &Dispatcher,
        call: &mut Call,
        context: &RequestContext<RoleServer>,
    ) -> Result<Dispatcher> {
        let roots = self.usable(self.ask(context).await?);
        let current = dispatcher.in_root(roots[0].clone());
        if roots.len() == 1 {
            return Ok(current);
        }
        let paths = current.paths_of_call(call);
        let holds_all = |root: &&PathBuf| paths.iter().all(|path| is_inside(path, root));
        let is_in_a_root = |path: &PathBuf| roots.iter().any(|root| is_inside(path, root));
        if paths.iter().all(is_in_a_root) && !roots.iter().any(|root| holds_all(&root)) {
            return Err(Code::OutsideWorkspace.because(
                "The patch has files in several roots, and one patch stays within one root, so nothing changed. Send one patch for each root.",
            ));
        }
        let Some(root) = roots.iter().find(holds_all).filter(|root| **root != roots[0]) else {
            return Ok(current);
        };
        for key in ["path", "file_path"] {
            if let Some(path) = call.arguments.get(key).and_then(|path| path.as_str()) {
                call.arguments[key] = roots[0].join(path).to_string_lossy().into();
            }
        }
        // A patch's relative paths would lead elsewhere from another root.
        let other = dispatcher.in_root(root.clone());
        Ok(if other.paths_of_call(call) == paths { other } else { current })
    }

    /// At least one root, and the current one first.
    fn usable(&self, mut roots: Vec<PathBuf>) -> Vec<PathBuf> {
        let real = |path: &Path| guard::resolve(path).unwrap_or(path.into());
        if self.confines {
            roots.truncate(1);
            roots.retain(|root| is_inside(&real(root), &self.own) && real(root) != real(&self.own));
        }
        if self.confines || roots.is_empty() {
            roots.push(self.own.clone());
        }
        // A repeat of a call is known by its root as spelled, so the same folder keeps one spelling.
        roots
            .into_iter()
            .map(|root| if real(&root) == real(&self.own) { self.own.clone() } else { root })
            .collect()
    }

    /// Empty for a client that has never named a folder. One that has may have moved, so its silence is no answer.
    async fn ask(&self, context: &RequestContext<RoleServer>) -> Result<Vec<PathBuf>> {
        let has_named_folders = self.has_named_folders.load(Relaxed);
        let has_roots = context.client_capabilities().is_some_and(|client| client.roots.is_some());
        if !has_roots || !has_named_folders && self.is_silent.load(Relaxed) {
            return Ok(Vec::new());
        }
        // The request outlives the wait, so that a late answer still ends the silence.
        let (peer, is_silent) = (context.peer.clone(), self.is_silent.clone());
        let listing = tokio::spawn(async move {
            let roots = list(&peer).await;
            is_silent.store(false, Relaxed);
            roots
        });
        let answer = tokio::time::timeout(ANSWER_WAIT, listing).await;
        let is_answered = answer.is_ok();
        self.is_silent.store(!is_answered, Relaxed);
        // A client on another machine names folders that are not here.
        match answer
            .ok()
            .and_then(|listed| listed.ok())
            .filter(|roots| roots.iter().any(|root| root.is_dir()))
        {
            Some(roots) => {
                self.has_named_folders.store(true, Relaxed);
                Ok(roots)
            }
            None if has_named_folders && is_answered => Err(Code::OutsideWorkspace.because(
                "The client no longer names a folder that exists here, so nothing changed. Open a folder in the client, then repeat the call.",
            )),
            None if has_named_folders => Err(Code::Timeout.because(
                "The client did not say which folder it works in now, so nothing changed. Repeat the call.",
            )),
            None => Ok(Vec::new()),
        }
    }
}

#[allow(
    deprecated,
    reason = "roots are deprecated only in protocol versions that this server does not speak"
)]
async fn list(peer: &Peer<RoleServer>) -> Vec<PathBuf> {
    let roots = peer.list_roots().await.map(|listed| listed.roots).unwrap_or_default();
    let urls =
        roots.iter().filter_map(|root| Url::parse(&root.uri).ok().filter(|url| url.scheme() == "file"));
    let paths = urls.filter_map(|url| url.to_file_path().ok());
    paths.filter(|path| path.to_str().is_some()).collect()
}

/// `path` is resolved.
fn is_inside(path: &Path, root: &Path) -> bool {
    guard::resolve(root).is_ok_and(|root| path.starts_with(root))
}
