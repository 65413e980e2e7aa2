//! A file's bytes, shared between their holders.

use std::ops::Deref;
use std::sync::Arc;

/// Bytes that are a text's stay that text, so that a large one is neither copied nor checked again.
#[derive(Clone, Debug, Eq)]
pub enum Blob {
    Text(Arc<String>),
    Raw(Arc<Vec<u8>>),
}

impl Blob {
    /// `None` where it is not UTF-8.
    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            Self::Raw(bytes) => simdutf8::basic::from_utf8(bytes).ok(),
        }
    }

    pub fn to_text(&self) -> Option<Arc<String>> {
        match self {
            Self::Text(text) => Some(text.clone()),
            Self::Raw(_) => Some(self.as_str()?.to_string().into()),
        }
    }
}

impl Deref for Blob {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Text(text) => text.as_bytes(),
            Self::Raw(bytes) => bytes,
        }
    }
}

impl PartialEq for Blob {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq::<[u8]>(&**self, &**other) || **self == **other
    }
}

impl From<Vec<u8>> for Blob {
    fn from(bytes: Vec<u8>) -> Self {
        Self::Raw(bytes.into())
    }
}

impl From<Arc<String>> for Blob {
    fn from(text: Arc<String>) -> Self {
        Self::Text(text)
    }
}

impl From<String> for Blob {
    fn from(text: String) -> Self {
        Self::Text(text.into())
    }
}
