//! Messages to the editor.

use serde::Serialize;
use serde_json::Value;
use tokio::sync::mpsc;
use tower_lsp_server::Client;
use tower_lsp_server::jsonrpc::{Error, Request, Response};
use tower_service::Service;

#[derive(Serialize)]
#[serde(untagged)]
pub enum Outgoing {
    Request(Request),
    Response(Response),
}

pub type Outbox = mpsc::UnboundedSender<Outgoing>;

#[derive(Clone)]
pub struct Peer {
    pub client: Client,
    pub outbox: Outbox,
}

impl Peer {
    /// Never waits, so that notifications keep their order and can be sent from anywhere.
    pub fn notify(&self, method: &'static str, params: Value) {
        let _ = self.outbox.send(Outgoing::Request(Request::build(method).params(params).finish()));
    }

    pub async fn request(&self, method: &'static str, params: Value) -> Result<Value, Error> {
        let request = Request::build(method).params(params).id(self.client.next_request_id()).finish();
        match self.client.clone().call(request).await {
            Ok(Some(response)) => response.into_parts().1,
            _ => Err(Error::internal_error()),
        }
    }
}
