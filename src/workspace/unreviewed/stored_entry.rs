//! An entry as a file: one line of JSON, and then the bytes that it counts.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::entry::{Body, Entry, Event};
use crate::change::unreviewed::{Hunk, MarkedText};
use crate::workspace::blob::Blob;
use crate::workspace::format::Format;
use crate::workspace::version::Content;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Side {
    Bytes(usize),
    Link(PathBuf),
    Unknown,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum StoredBody {
    Text(Vec<Hunk>),
    Whole { old: Option<Side>, new: Option<Side> },
}

#[derive(Serialize, Deserialize)]
struct Head {
    name: String,
    event: Option<Event>,
    mode: Option<u32>,
    body: StoredBody,
}

/// The file's bytes, in pieces.
pub fn encode(Entry { name, event, body, mode }: &Entry) -> Vec<Blob> {
    let mut parts: Vec<Blob> = Vec::new();
    let body = match body {
        Body::Text(marked) => {
            parts.push(marked.text.clone().into());
            StoredBody::Text(marked.hunks.clone())
        }
        Body::Whole { old, new } => {
            let [old, new] = [old, new].map(|content| {
                content.as_ref().map(|content| match content {
                    Content::Bytes(bytes) => {
                        parts.push(bytes.clone());
                        Side::Bytes(bytes.len())
                    }
                    Content::Link(to) if to.to_str().is_some() => Side::Link(to.clone()),
                    _ => Side::Unknown,
                })
            });
            StoredBody::Whole { old, new }
        }
    };
    let head = Head { name: name.clone(), event: event.clone(), mode: *mode, body };
    let mut bytes = serde_json::to_vec(&head).expect("it has only strings and numbers");
    bytes.push(b'\n');
    parts.insert(0, bytes.into());
    parts
}

pub fn decode(mut bytes: Vec<u8>) -> Option<Entry> {
    let (head, mut rest) = bytes.split_at(memchr::memchr(b'\n', &bytes)? + 1);
    let (head_len, Head { name, event, mode, body }) = (head.len(), serde_json::from_slice(head).ok()?);
    let mut content = |side: Side| match side {
        Side::Bytes(length) => {
            rest.split_off(..length).map_or(Content::Unknown, |bytes| Content::Bytes(bytes.to_vec().into()))
        }
        Side::Link(to) => Content::Link(to),
        Side::Unknown => Content::Unknown,
    };
    let body = match body {
        StoredBody::Whole { old, new } => {
            Body::Whole { old: old.map(&mut content), new: new.map(&mut content) }
        }
        StoredBody::Text(hunks) => {
            bytes.drain(..head_len);
            Body::Text(MarkedText { text: Format::for_new_file(None).decode(bytes).ok()?.into(), hunks })
        }
    };
    Some(Entry { name, event, body, mode })
}
