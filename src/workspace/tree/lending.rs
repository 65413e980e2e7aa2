//! Finds the files whose very bytes git already holds, so that they need no copy.

use std::path::{Path, PathBuf};

use super::files::Source;
use super::listing::Kind;
use super::walk::Suspect;
use crate::workspace::git::repository::{Repository, prefix_of};
use crate::workspace::git::staged::{self, Conversion, Staged};
use crate::workspace::real_path;

/// Fewer files and bytes than this are quicker to copy than to ask git about.
const FEW_FILES: usize = 200;
const FEW_BYTES: u64 = 4 << 20;

/// A blob that may hold a file's bytes.
#[derive(Clone)]
pub struct Loan {
    pub source: Source,
    /// Git's index vouches for it. Otherwise the file has to be hashed.
    pub is_certain: bool,
}

/// One answer for each suspect. New git folders are added to `lenders`.
pub fn loans(root: &Path, suspects: &[Suspect], lenders: &mut Vec<PathBuf>) -> Vec<Option<Loan>> {
    let mut loans = vec![None; suspects.len()];
    let mut groups: Vec<(&Repository, Vec<usize>)> = Vec::new();
    for (index, suspect) in suspects.iter().enumerate() {
        let is_file = suspect.stat.is_some_and(|stat| stat.kind == Kind::File);
        let Some(lender) = suspect.lender.as_ref().filter(|_| is_file) else { continue };
        match groups.iter_mut().rfind(|(known, _)| std::ptr::eq(*known, &lender.repository)) {
            Some((_, members)) => members.push(index),
            None => groups.push((&lender.repository, vec![index])),
        }
    }
    for (repository, members) in groups {
        let bytes: u64 = members.iter().flat_map(|&index| suspects[index].stat).map(|stat| stat.size).sum();
        if members.len() < FEW_FILES && bytes < FEW_BYTES {
            continue;
        }
        // The usual `../.git/modules/NAME` of a submodule stops resolving once its folder is gone.
        let folder = real_path::of(&repository.common).ok();
        // The record holds paths as text.
        let Some(folder) = folder.filter(|folder| folder.to_str().is_some()) else { continue };
        let lender = lenders.iter().position(|known| *known == folder).unwrap_or_else(|| {
            lenders.push(folder);
            lenders.len() - 1
        });
        let files: Vec<_> = members.iter().map(|&index| &suspects[index]).collect();
        for (index, loan) in
            members.into_iter().zip(ask(root, repository, lender as u32, &files).unwrap_or_default())
        {
            loans[index] = loan;
        }
    }
    loans
}

fn ask(root: &Path, repository: &Repository, lender: u32, files: &[&Suspect]) -> Option<Vec<Option<Loan>>> {
    let (above, below) = (prefix_of(root, &repository.top), prefix_of(&repository.top, root));
    let names: Vec<_> = files.iter().map(|file| [&above, &file.path[below.len()..]].concat()).collect();
    let (staged, (conversions, settings)) = rayon::join(
        || Staged::read(repository),
        || (staged::conversions(repository, names.iter().map(Vec::as_slice)), repository.settings()),
    );
    let (staged, conversions) = (staged?, conversions?);
    let blobs = staged.committed_blobs();

    let mut to_measure = Vec::new();
    let mut loans = Vec::with_capacity(files.len());
    for (file, name) in files.iter().zip(&names) {
        let conversion = conversions.get(name);
        let blob = blobs.get(name.as_slice()).filter(|_| !matches!(conversion, Some(Conversion::Other)));
        let loan = blob.zip(file.stat).map(|(blob, stat)| {
            let is_certain = !blob.is_racy && stat.is(&blob.indexed);
            if is_certain && (conversion.is_some() || settings.converts_endings) {
                to_measure.push((loans.len(), blob.id, stat.size));
            }
            Loan { source: Source::Git { lender, id: from_hex(blob.id), size: stat.size }, is_certain }
        });
        loans.push(loan);
    }
    // Git only ever takes carriage returns out, so a blob of the file's size is the file.
    if !to_measure.is_empty() {
        let sizes = staged::sizes(repository, to_measure.iter().map(|(_, id, _)| *id))?;
        for (position, (index, _, size)) in to_measure.into_iter().enumerate() {
            if sizes.get(position) != Some(&Some(size)) {
                loans[index] = None;
            }
        }
    }
    Some(loans)
}

/// Whether `id` is the name that git gives to these bytes.
pub fn is_blob(id: &[u8], bytes: &[u8]) -> bool {
    use sha2::Digest;
    let header = format!("blob {}\0", bytes.len());
    if id.len() == 32 {
        return sha2::Sha256::new().chain_update(header).chain_update(bytes).finalize().as_slice() == id;
    }
    let mut hasher = sha1_smol::Sha1::from(header);
    hasher.update(bytes);
    hasher.digest().bytes() == id
}

fn from_hex(id: &str) -> Vec<u8> {
    let digit = |byte: u8| char::from(byte).to_digit(16).unwrap_or(0) as u8;
    id.as_bytes().chunks_exact(2).map(|pair| digit(pair[0]) << 4 | digit(pair[1])).collect()
}

pub fn to_hex(id: &[u8]) -> String {
    id.iter().map(|byte| format!("{byte:02x}")).collect()
}
