//! The files of one folder. They stay packed as in the record unless one has changed, which few have.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

#[derive(Clone)]
pub struct File {
    pub name: Vec<u8>,
    /// `None` if it has to be read again.
    pub stamp: Option<u64>,
    pub mode: Option<u32>,
    pub source: Source,
}

/// Where a file's bytes are.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub enum Source {
    Git {
        lender: u32,
        id: Vec<u8>,
        size: u64,
    },
    Copy(Place),
    Link(Vec<u8>),
    /// They were read, but there was no room for them.
    Hash(u64),
    Unread,
}

/// A range of the file of copies.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Place {
    pub offset: u64,
    pub size: u64,
    pub hash: u64,
}

/// A file's name, its stamp, and the rest still encoded.
type Packed<'a> = (&'a [u8], Option<[u8; 8]>, &'a [u8]);

/// The files are sorted by name. At most one of `packed` and `open` holds any.
#[derive(Default)]
pub struct Files {
    packed: Vec<u8>,
    count: usize,
    copied_bytes: u64,
    open: Vec<File>,
}

impl Files {
    fn packed(&self) -> impl Iterator<Item = Packed<'_>> {
        let mut rest = self.packed.as_slice();
        std::iter::from_fn(move || {
            let packed;
            (packed, rest) = postcard::take_from_bytes(rest).ok()?;
            Some(packed)
        })
    }

    pub fn count(&self) -> usize {
        self.count + self.open.len()
    }

    pub fn copied_bytes(&self) -> u64 {
        let size = |file: &File| if let Source::Copy(place) = file.source { place.size } else { 0 };
        self.copied_bytes + self.open.iter().map(size).sum::<u64>()
    }

    pub fn get(&self, name: &[u8]) -> Option<File> {
        let packed = self.packed().find(|packed| packed.0 == name).map(unpack);
        packed.or_else(|| self.open.iter().find(|file| file.name == name).cloned())
    }

    pub fn open(&mut self) -> &mut Vec<File> {
        if self.count > 0 {
            *self = Self { open: self.packed().map(unpack).collect(), ..Self::default() };
        }
        &mut self.open
    }

    pub fn put(&mut self, file: File) {
        let files = self.open();
        match files.binary_search_by(|other| other.name.cmp(&file.name)) {
            Ok(index) => files[index] = file,
            Err(index) => files.insert(index, file),
        }
    }

    /// Takes out the files for which `check`, given a name and a stamp, returns something.
    pub fn take_where<T>(&mut self, check: impl Fn(&[u8], Option<u64>) -> Option<T>) -> Vec<(File, T)> {
        let packed = self.packed().map(|(name, stamp, _)| (name, stamp.map(u64::from_le_bytes)));
        let all = packed.chain(self.open.iter().map(|file| (file.name.as_slice(), file.stamp)));
        let found = all.enumerate().filter_map(|(index, (name, stamp))| Some((index, check(name, stamp)?)));
        let (indexes, results): (Vec<_>, Vec<_>) = found.unzip();
        if indexes.is_empty() {
            return Vec::new();
        }
        let mut next = 0..;
        let is_found = |_: &mut File| next.next().is_some_and(|index| indexes.binary_search(&index).is_ok());
        let taken: Vec<_> = self.open().extract_if(.., is_found).collect();
        taken.into_iter().zip(results).collect()
    }

    /// Call it before the files are hashed or written.
    pub fn pack(&mut self) {
        (self.count, self.copied_bytes) = (self.count(), self.copied_bytes());
        let mut rest = Vec::new();
        for File { name, stamp, mode, source } in self.open.drain(..) {
            rest.clear();
            rest = append(rest, &(mode, source));
            self.packed =
                append(std::mem::take(&mut self.packed), &(name, stamp.map(u64::to_le_bytes), &rest));
        }
    }
}

pub fn append(bytes: Vec<u8>, value: &impl Serialize) -> Vec<u8> {
    postcard::to_extend(value, bytes).expect("plain data can be encoded")
}

fn unpack((name, stamp, rest): Packed) -> File {
    let (mode, source) = postcard::from_bytes(rest).unwrap_or((None, Source::Unread));
    File { name: name.into(), stamp: stamp.map(u64::from_le_bytes), mode, source }
}

impl std::hash::Hash for Files {
    fn hash<H: std::hash::Hasher>(&self, hasher: &mut H) {
        self.packed.hash(hasher);
    }
}

/// Serde would write a slice byte by byte.
struct Bytes<'a>(&'a [u8]);

impl Serialize for Bytes<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(self.0)
    }
}

impl Serialize for Files {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (Bytes(&self.packed), self.count, self.copied_bytes).serialize(serializer)
    }
}

impl<'a> Deserialize<'a> for Files {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        let (packed, count, copied_bytes) = <(&[u8], _, _)>::deserialize(deserializer)?;
        Ok(Self { packed: packed.into(), count, copied_bytes, open: Vec::new() })
    }
}
