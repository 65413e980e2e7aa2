//! How a file spells its text in bytes. Nothing is guessed, and nothing is converted with loss.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use crate::failure::{Code, Result};
use crate::text::Edits;

/// It reads each byte as one character, so that a binary file can be reverted as any other. No caller can name it.
pub static BYTES: &Encoding = encoding_rs::X_USER_DEFINED;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    pub encoding: &'static Encoding,
    pub has_bom: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Undecodable {
    Invalid,
    /// Some character has two byte forms, as many have in Shift_JIS, and the file has the one that is not written.
    Lossy,
}

impl Format {
    /// By BOM, else as `named`, else UTF-8.
    pub fn of(bytes: &[u8], named: Option<&'static Encoding>) -> Self {
        match Encoding::for_bom(bytes).filter(|_| named != Some(BYTES)) {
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

    /// It fails unless encoding the text again gives exactly `bytes`.
    pub fn decode(self, mut bytes: Vec<u8>) -> Result<String, Undecodable> {
        let body = bytes.strip_prefix(self.bom()).ok_or(Undecodable::Invalid)?;
        if self.encoding == UTF_8 {
            simdutf8::basic::from_utf8(body).map_err(|_| Undecodable::Invalid)?;
            bytes.drain(..self.bom().len());
            // SAFETY: what is left is `body`, which was just validated.
            return Ok(unsafe { String::from_utf8_unchecked(bytes) });
        }
        let text = self.encoding.decode_without_bom_handling_and_without_replacement(body);
        let text = text.ok_or(Undecodable::Invalid)?;
        if !self.is_utf16() && self.encoding.encode(&text).0 != body {
            return Err(Undecodable::Lossy);
        }
        Ok(text.into_owned())
    }

    /// Refuses a named encoding that has read `text` from a UTF-8 file, and so garbled it.
    pub fn check_reading(self, name: &str, text: &str) -> Result<()> {
        // UTF-16 and ISO-2022-JP can be valid UTF-8, but then hold control characters.
        let is_control = |c: char| c < ' ' && !c.is_ascii_whitespace();
        let is_utf8 = |bytes: Cow<[u8]>| {
            simdutf8::basic::from_utf8(&bytes)
                .is_ok_and(|plain| self.encoding.is_ascii_compatible() || !plain.contains(is_control))
        };
        if self.is_self_evident() || text.is_ascii() || !self.encode(text).is_some_and(is_utf8) {
            return Ok(());
        }
        Err(Code::InvalidParameter.because(format!(
            "{name} is valid UTF-8, and {} would garble it. Drop `encoding`.",
            self.encoding.name()
        )))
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
        let (bytes, _, has_no_bytes) = self.encoding.encode(unfit);
        let problem = match self.encoding.decode_without_bom_handling(&bytes).0 {
            other if !has_no_bytes && other != unfit => format!("would turn \"{unfit}\" into \"{other}\""),
            _ => format!("cannot hold {unfit:?}"),
        };
        Err(Code::NotATextFile.because(format!(
            "{} {problem}, and {name} is in that encoding. Use other text, or open the file in the editor and convert it. If that is not its encoding, correct `encoding`.",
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
