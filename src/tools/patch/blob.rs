//! Git's `index` line, which tells for certain whether a file is as before a patch or as after it.

use crate::text::BOM;
use crate::text::endings::to_lf;
use crate::tools::Source;

/// Fewer digits than git ever writes could match by chance.
const LEAST_DIGITS: usize = 7;
/// How the id of an empty file starts, with SHA-1 and with SHA-256.
const EMPTY: [&str; 2] = ["e69de29", "473a0f4"];

#[derive(Debug)]
pub struct BlobIds {
    old: String,
    new: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Old,
    New,
}

impl BlobIds {
    /// `range` is like `3b18e51..a042389`.
    pub fn parse(range: &str) -> Option<Self> {
        let (old, new) = range.split_once("..")?;
        (old.len().min(new.len()) >= LEAST_DIGITS).then(|| Self { old: old.into(), new: new.into() })
    }

    pub fn ends_empty(&self) -> bool {
        EMPTY.iter().any(|id| self.new.starts_with(id))
    }

    /// The side that `source` is, as it stands or with the LF endings that git may have stored.
    pub fn side_of(&self, source: Source) -> Option<Side> {
        let (bom, text) = (if source.has_bom { BOM } else { "" }, source.text?);
        let side = |text: &str| {
            let mut hash = sha1_smol::Sha1::from(format!("blob {}\0{bom}", bom.len() + text.len()));
            hash.update(text.as_bytes());
            let id = hash.digest().to_string();
            [(&self.old, Side::Old), (&self.new, Side::New)]
                .into_iter()
                .find_map(|(known, side)| id.starts_with(known).then_some(side))
        };
        side(text).or_else(|| side(&Some(to_lf(text)).filter(|lf| lf.len() < text.len())?))
    }
}
