//! Typed messages to the editor.

use std::sync::{Arc, mpsc};

use serde::Serialize;
use serde_json::json;
use tower_lsp_server::gen_lsp_types::{
    self as lsp, MessageActionItem, MessageType, ShowMessageNotification, ShowMessageParams,
    ShowMessageRequest, ShowMessageRequestParams,
};
use tower_lsp_server::jsonrpc::{Request, Response};
use tower_service::Service;

use super::profile::Profile;
use crate::failure::Failure;
use crate::present::person;
use crate::text::words::{shortened, visible};

#[derive(Serialize)]
#[serde(untagged)]
pub enum Outgoing {
    Request(Request),
    Response(Response),
}

/// `None` ends the output.
pub type Outbox = mpsc::Sender<Option<Outgoing>>;

#[derive(Clone)]
pub struct Client {
    pub requests: tower_lsp_server::Client,
    pub outbox: Outbox,
    pub profile: Arc<Profile>,
}

/// `text`, escaped where Markdown would act on it. It leaves an underscore inside a word alone.
fn as_markdown(text: &str) -> String {
    let mut escaped = String::new();
    for (at, c) in text.char_indices() {
        let is_in_word = text[..at].ends_with(char::is_alphanumeric)
            && text[at + c.len_utf8()..].starts_with(char::is_alphanumeric);
        if "\\`*[]<&~".contains(c) || (c == '_' && !is_in_word) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}

impl Client {
    /// It never waits, so that notifications keep their order and can be sent from anywhere.
    pub fn notify<N: lsp::Notification>(&self, params: N::Params) {
        let notification = Request::build(N::METHOD.as_str()).params(json!(params)).finish();
        let _ = self.outbox.send(Some(Outgoing::Request(notification)));
    }

    /// Ends the output, and with it the server, just as when the editor quits.
    pub fn hang_up(&self) {
        let _ = self.outbox.send(None);
    }

    /// An error holds the editor's reason, or says why there was no usable answer.
    pub async fn request<R: lsp::Request>(&self, params: R::Params) -> Result<R::Result, String> {
        let id = self.requests.next_request_id();
        let request = Request::build(R::METHOD.as_str()).params(json!(params)).id(id).finish();
        drop(params);
        match self.requests.clone().call(request).await {
            Ok(Some(response)) => {
                let result = response.into_parts().1.map_err(|error| error.message.into_owned())?;
                serde_json::from_value(result).map_err(|error| error.to_string())
            }
            _ => Err("the connection has ended".into()),
        }
    }

    /// The first line of `text`, in a form that the editor shows and does not act on.
    pub fn as_message(&self, text: &str) -> String {
        let line = visible(text.lines().next().unwrap_or_default());
        // No character is wider than two columns, and none before the CJK ranges is wider than one.
        let mut columns = 0;
        let fits = |c: &char| {
            columns += if *c < '\u{1100}' { 1 } else { 2 };
            columns < self.profile.message_columns
        };
        let line = shortened(&line, line.chars().take_while(fits).count());
        match () {
            () if self.profile.renders_markdown => as_markdown(&line),
            () if self.profile.links_in_messages => line.replace("](", "] ("),
            () => line.into(),
        }
    }

    pub fn show_message(&self, kind: MessageType, text: &str) {
        let message = self.as_message(&self.profile.vocabulary.translate(text));
        self.notify::<ShowMessageNotification>(ShowMessageParams { kind, message });
    }

    /// As `show_message`, for one that must stay until the person has seen it.
    pub fn show_lasting(&self, kind: MessageType, text: &str) {
        if !self.profile.hides_messages {
            return self.show_message(kind, text);
        }
        let (client, message) = (self.clone(), self.as_message(&self.profile.vocabulary.translate(text)));
        tokio::spawn(async move { client.prompt(kind, message, &["OK"]).await });
    }

    /// Shows `text`, which tells the person where their adjustments are kept.
    pub fn say_kept(&self, text: &str) {
        self.show_lasting(MessageType::Warning, text);
    }

    pub fn say(&self, text: &str) {
        self.show_message(MessageType::Info, text);
    }

    pub fn warn(&self, text: &str) {
        self.show_message(MessageType::Warning, text);
    }

    pub fn say_failed(&self, failure: &Failure) {
        self.show_message(MessageType::Error, &person::failure_line(failure));
    }

    /// The button that the person picked. `message` is shown as it is.
    pub async fn ask(&self, message: String, buttons: &[&str]) -> Option<String> {
        self.prompt(MessageType::Info, message, buttons).await
    }

    async fn prompt(&self, kind: MessageType, message: String, buttons: &[&str]) -> Option<String> {
        let button =
            |title: &&str| MessageActionItem { title: (*title).into(), ..MessageActionItem::default() };
        let actions = Some(buttons.iter().map(button).collect());
        let choice = self.request::<ShowMessageRequest>(ShowMessageRequestParams { kind, message, actions });
        Some(choice.await.ok()??.title)
    }
}
