//! Our own messages to and from a plugin. `docs/protocol.md` makes them public.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tower_lsp_server::gen_lsp_types::{
    LspNotificationMethod, LspRequestMethod, MessageDirection, Notification, Request, Uri,
};

use crate::review::offer::{Answer, Offer};
use crate::session::Diagnostic;

macro_rules! request {
    ($name:ident, $method:literal, $params:ty, $result:ty) => {
        pub enum $name {}

        impl Request for $name {
            type Params = $params;
            type Result = $result;
            const METHOD: LspRequestMethod<'static> = LspRequestMethod::Custom($method);
            const MESSAGE_DIRECTION: MessageDirection = MessageDirection::ServerToClient;
        }
    };
}

macro_rules! notification {
    ($name:ident, $method:literal, $params:ty) => {
        pub enum $name {}

        impl Notification for $name {
            type Params = $params;
            const METHOD: LspNotificationMethod<'static> = LspNotificationMethod::Custom($method);
            const MESSAGE_DIRECTION: MessageDirection = MessageDirection::ServerToClient;
        }
    };
}

request!(ReviewRequest, "redline/review", Offer, Answer);
request!(WriteRequest, "redline/write", WriteParams, Value);
request!(CheckRequest, "redline/check", CheckParams, Value);
request!(PingRequest, "redline/ping", Empty, Value);
notification!(StatusNotification, "redline/status", StatusParams);
notification!(SaveNotification, "redline/save", Uris);
notification!(MovedNotification, "redline/moved", MovedParams);
notification!(ReloadNotification, "redline/reload", Uris);

pub const DRAFT: &str = "redline/draft";
pub const ERRORS: &str = "redline/errors";
pub const ACTIVE: &str = "redline/active";

#[derive(Serialize, Deserialize)]
pub struct Empty {}

#[derive(Serialize, Deserialize)]
pub struct Uris {
    pub uris: Vec<Uri>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct MovedParams {
    pub uri: Uri,
    pub new_uri: Uri,
}

#[derive(Serialize, Deserialize)]
pub struct Waiting {
    pub id: String,
    pub title: String,
}

#[derive(Serialize, Deserialize)]
pub struct StatusParams {
    pub waiting: Vec<Waiting>,
}

#[derive(Serialize, Deserialize)]
pub struct DiskStamp {
    pub size: u64,
    pub seconds: u64,
    pub nanoseconds: u32,
}

#[derive(Serialize, Deserialize)]
pub struct WriteParams {
    pub uri: Uri,
    pub text: String,
    pub disk: Option<DiskStamp>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CheckParams {
    pub uris: Vec<Uri>,
    pub is_edited: bool,
}

#[derive(Deserialize)]
pub struct ErrorsParams {
    pub uri: String,
    pub errors: Vec<Diagnostic>,
}

#[derive(Deserialize)]
pub struct DraftParams {
    pub id: String,
    pub texts: Vec<Option<String>>,
}
