//! Shows the progress of a long search, and lets the person cancel it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde::Serialize;
use tokio::sync::watch;
use tower_lsp_server::gen_lsp_types::{
    ProgressNotification, ProgressParams, ProgressToken, WorkDoneProgressBegin, WorkDoneProgressCreateParams,
    WorkDoneProgressCreateRequest, WorkDoneProgressEnd, WorkDoneProgressReport,
};

use super::client::Client;
use crate::control::Control;
use crate::tasks::OnDrop;
use crate::workspace::private;

const PERIOD: Duration = Duration::from_millis(300);

pub struct Progress {
    client: Client,
    /// The calls whose progress is on show.
    running: Mutex<HashMap<ProgressToken, Control>>,
}

impl Progress {
    pub fn new(client: Client) -> Arc<Self> {
        Arc::new(Self { client, running: Mutex::default() })
    }

    pub fn cancel(&self, token: &ProgressToken) {
        self.running.lock().unwrap().get(token).into_iter().for_each(Control::cancel);
    }

    pub async fn show<T>(self: &Arc<Self>, control: &Control, work: impl Future<Output = T>) -> T {
        let (mut reporting, (reports, statuses)) = (None, watch::channel(String::new()));
        let tell = |status| {
            reports.send_replace(status);
            if self.client.profile.shows_progress {
                reporting.get_or_insert_with(|| {
                    tokio::spawn(self.clone().report(statuses.clone(), control.clone()))
                });
            }
        };
        control.watch(PERIOD, work, tell).await
    }

    fn send(&self, token: &ProgressToken, value: impl Serialize) {
        self.client.notify::<ProgressNotification>(ProgressParams {
            token: token.clone(),
            value: serde_json::json!(value),
        });
    }

    /// It runs until the sender of `statuses` is dropped.
    async fn report(self: Arc<Self>, mut statuses: watch::Receiver<String>, control: Control) {
        let token = ProgressToken::String(format!("redline-{}", private::token()));
        let create = WorkDoneProgressCreateParams { token: token.clone() };
        if self.client.request::<WorkDoneProgressCreateRequest>(create).await.is_err() {
            return;
        }
        self.running.lock().unwrap().insert(token.clone(), control);
        let _end = OnDrop(Some(|| {
            self.running.lock().unwrap().remove(&token);
            self.send(&token, WorkDoneProgressEnd::default());
        }));
        let title = "Search and replace".into();
        self.send(
            &token,
            WorkDoneProgressBegin { title, cancellable: Some(true), ..WorkDoneProgressBegin::default() },
        );
        while statuses.changed().await.is_ok() {
            let message = Some(statuses.borrow().clone());
            self.send(&token, WorkDoneProgressReport { message, cancellable: None, percentage: None });
        }
    }
}
