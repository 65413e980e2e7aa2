//! `read_file`.

use std::ops::Range;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::context::Context;
use super::loader::{Loader, Purpose};
use super::secrets;
use crate::failure::Result;
use crate::text::Digest;
use crate::tools::Read;
use crate::workspace::guard::{Access, Guard};
use crate::workspace::transaction;

#[derive(Debug, Serialize, Deserialize)]
pub struct Reading {
    pub path: PathBuf,
    pub text: String,
    pub note: Option<String>,
    /// Where `text` lies in the file's whole text, which has `file_len` bytes and this `digest`.
    pub bytes: Range<usize>,
    pub file_len: usize,
    pub digest: Digest,
}

pub fn read(context: &Context, roots: &[PathBuf], arguments: Map<String, Value>) -> Result<Reading> {
    transaction::recover();
    let read = Read::new(arguments)?;
    let guard = Guard::new(Access::Read);
    let target = guard.vet(roots, &read.path)?;
    let loaded = Loader::new(context, roots, Purpose::Reading).load(target, read.encoding)?;
    if loaded.text.is_some() && loaded.is_secret(&guard) {
        return Err(secrets::unreadable(loaded.snapshot.target.name()));
    }
    let whole = loaded.text.as_deref().unwrap_or_default();
    loaded.check_reading()?;
    let (bytes, note) = read.run(loaded.source())?;
    Ok(Reading {
        path: loaded.snapshot.target.real().into(),
        text: whole[bytes.clone()].into(),
        note,
        bytes,
        file_len: whole.len(),
        digest: Digest::of(whole),
    })
}
