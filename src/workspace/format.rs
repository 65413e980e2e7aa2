//! How a file spells its text in bytes. Nothing is guessed, and nothing is converted with loss.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use crate::failure::{Code, Result};
use crate::text::Edits;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    pub encoding: &'static Encoding,
    pub has_bom: bool,
}

impl Format {
    /// By BOM, else as `named`, else UTF-8.
    pub fn of(bytes: &[u8], named: Option<&'static Encoding>) -> Self {
        match Encoding::for_bom(bytes) {
            Some((encoding, _)) => Self { encoding, has_bom: true },
            None => Self { encoding: named.unwrap_or(UTF_8), has_bom: false },
        }
    }

    pub fn for_new_file(named: Option<&'static Encoding>) -> Self {
        let plain = Self::of(&[], named);
        Self { has_bom: plain.is_utf16(), ..plain }
    }

    fn is_utf16(self) -> bool {
        self.encoding == UTF_16LE || self.encoding == UTF_16BE
    }

    /// Whether every editor reads it as we do.
    pub fn is_self_evident(self) -> bool {
        self.encoding == UTF_8 || self.has_bom
    }

    pub fn bom(self) -> &'static [u8] {
        match self.encoding {
            _ if !self.has_bom => b"",
            encoding if encoding == UTF_16LE => b"\xff\xfe",
            encoding if encoding == UTF_16BE => b"\xfe\xff",
            _ => b"\xef\xbb\xbf",
        }
    }

    /// `None` unless encoding the text again gives exactly `bytes`.
    pub fn decode(self, mut bytes: Vec<u8>) -> Option<String> {
        let body = bytes.strip_prefix(self.bom())?;
        if self.encoding == UTF_8 {
            simdutf8::basic::from_utf8(body).ok()?;
            bytes.drain(..self.bom().len());
            // SAFETY: what is left is `body`, which was just validated.
            return Some(unsafe { String::from_utf8_unchecked(bytes) });
        }
        let text = self.encoding.decode_without_bom_handling_and_without_replacement(body)?;
        (self.is_utf16() || self.encoding.encode(&text).0 == body).then(|| text.into_owned())
    }

    /// `text` without a BOM, or `None` where it would not read back the same.
    fn encode(self, text: &str) -> Option<Cow<'_, [u8]>> {
        if self.is_utf16() {
            let unit = if self.encoding == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes };
            return Some(text.encode_utf16().flat_map(unit).collect());
        }
        let bytes = self.encoding.encode(text).0;
        (self.encoding == UTF_8 || self.encoding.decode_without_bom_handling(&bytes).0 == text)
            .then_some(bytes)
    }

    pub fn check_holds(self, name: &str, text: &str) -> Result<()> {
        if self.is_self_evident() || self.encode(text).is_some() {
            return Ok(());
        }
        let unfit = text
            .matches(|c: char| !c.is_ascii())
            .find(|c| self.encode(c).is_none())
            .unwrap_or("some of the new text");
        Err(Code::NotATextFile.because(format!(
            "{} cannot hold {unfit:?}, and {name} is in that encoding. Use other text, or open the file in the editor and convert it. If that is not its encoding, correct `encoding`.",
            self.encoding.name()
        )))
    }

    /// Hands `sink` the bytes of `old` with `edits` applied, in order.
    pub fn spell(
        self,
        old: &str,
        edits: &Edits,
        mut sink: impl FnMut(&[u8]) -> std::io::Result<()>,
    ) -> std::io::Result<()> {
        sink(self.bom())?;
        if self.encoding == UTF_8 {
            return edits.pieces(old).try_for_each(|piece| sink(piece.as_bytes()));
        }
        let unfit = || std::io::Error::other(format!("{} cannot hold the new text", self.encoding.name()));
        sink(&self.encode(&edits.apply(old)).ok_or_else(unfit)?)
    }
}
