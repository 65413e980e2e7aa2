//! An entry as a file: one line of JSON, and then the bytes that it counts.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::entry::{Body, Entry, Event};
use crate::change::unreviewed::{Hunk, MarkedText};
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

pub fn encode(Entry { name, event, body, mode }: &Entry) -> Vec<u8> {
    let mut parts: Vec<&[u8]> = Vec::new();
    let body = match body {
        Body::Text(marked) => {
            parts.push(marked.text.as_bytes());
            StoredBody::Text(marked.hunks.clone())
        }
        Body::Whole { old, new } => {
            let [old, new] = [old, new].map(|content| {
                content.as_ref().map(|content| match content {
                    Content::Bytes(bytes) => {
                        parts.push(bytes);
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
    parts.iter().for_each(|part| bytes.extend_from_slice(part));
    bytes
}

pub fn decode(bytes: &[u8]) -> Option<Entry> {
    let (head, mut rest) = bytes.split_at(memchr::memchr(b'\n', bytes)? + 1);
    let Head { name, event, mode, body } = serde_json::from_slice(head).ok()?;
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
            Body::Text(MarkedText { text: simdutf8::basic::from_utf8(rest).ok()?.to_string().into(), hunks })
        }
    };
    Some(Entry { name, event, body, mode })
}
