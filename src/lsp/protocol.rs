//! Our own messages to and from a plugin. `docs/protocol.md` makes them public.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tower_lsp_server::gen_lsp_types::{
    LspNotificationMethod, LspRequestMethod, MessageDirection, Notification, Request, Uri,
};

use crate::review::offer::{Answer, LineComment, Offer};
use crate::session::Diagnostic;
use crate::workspace::unreviewed::Mode;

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
request!(CommentRequest, "redline/comment", CommentParams, Option<CommentAnswer>);
notification!(ChangesNotification, "redline/changes", ChangesParams);
notification!(UnreviewedNotification, "redline/unreviewed", UnreviewedParams);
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

#[derive(Serialize, Deserialize)]
pub struct CommentParams {
    pub uri: Option<String>,
    pub line: Option<usize>,
}

#[derive(Serialize, Deserialize)]
pub struct CommentAnswer {
    pub text: String,
}

#[derive(Serialize, Deserialize)]
pub struct MarkedChange {
    pub line: usize,
    pub count: usize,
    pub removed: Vec<String>,
    pub note: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct ChangesParams {
    pub uri: Uri,
    pub version: Option<i32>,
    pub changes: Vec<MarkedChange>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct UnreviewedParams {
    pub mode: Mode,
    pub changes: usize,
    pub files: usize,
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
    pub reason: Option<String>,
    pub comments: Option<Vec<LineComment>>,
}
