//! Keys: a partition, a table, then parts that sort as they were written.

use xxhash_rust::xxh3::{xxh3_64, xxh3_128};

/// Part of the stored format: changing it would strand every record.
const PARTITIONS: u8 = 32;
/// Neither byte occurs in UTF-8, so no id can pose as the end of a part or as a shortened one.
const END_OF_TEXT: u8 = 0xfe;
const SHORTENED: u8 = 0xff;
const LONGEST_TEXT: usize = 512;

/// A share of the state that one commit can cover: one Redis hash slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Partition(pub(crate) u8);

impl Partition {
    /// Holds the few things that belong to no merchant.
    pub const FIRST: Self = Self(0);

    pub fn of(id: &str) -> Self {
        Self::numbered(xxh3_64(id.as_bytes()))
    }

    pub fn numbered(number: u64) -> Self {
        Self((number % u64::from(PARTITIONS)) as u8)
    }

    pub fn all() -> impl Iterator<Item = Self> {
        (0..PARTITIONS).map(Self)
    }

    /// The prefix of every key here.
    pub fn key(self) -> Key {
        let mut bytes = Vec::with_capacity(128);
        bytes.push(self.0);
        Key(bytes)
    }
}

/// A key, or a prefix of keys.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key(Vec<u8>);

impl Key {
    /// For bytes that a store returned, which start with their partition.
    pub fn from_stored(bytes: Vec<u8>) -> Self {
        Self(bytes)
    }

    pub fn tag(mut self, tag: u8) -> Self {
        self.0.push(tag);
        self
    }

    /// Appends bytes as they are: part of another key, or the start of a text.
    pub fn extend(mut self, bytes: &[u8]) -> Self {
        self.0.extend(bytes);
        self
    }

    pub fn text(mut self, text: &str) -> Self {
        if text.len() <= LONGEST_TEXT {
            self.0.extend(text.as_bytes());
        } else {
            self.0.push(SHORTENED);
            self.0.extend(format!("{:032x}", xxh3_128(text.as_bytes())).as_bytes());
        }
        self.tag(END_OF_TEXT)
    }

    /// Numbers sort by value. A negative one is written as zero.
    pub fn number(mut self, number: impl TryInto<u64>) -> Self {
        self.0.extend(number.try_into().unwrap_or_default().to_be_bytes());
        self
    }

    pub fn partition(&self) -> Partition {
        Partition(self.0.first().copied().unwrap_or_default())
    }

    pub fn moved_to(mut self, partition: Partition) -> Self {
        self.0.iter_mut().take(1).for_each(|first| *first = partition.0);
        self
    }

    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    /// The key without its partition: what entries from several partitions are ordered by.
    pub fn within_partition(&self) -> &[u8] {
        self.0.get(1..).unwrap_or_default()
    }

    /// The texts that follow the first `skip` bytes.
    pub fn texts(&self, skip: usize) -> impl Iterator<Item = String> {
        let parts = self.0.get(skip..).unwrap_or_default().split(|byte| *byte == END_OF_TEXT);
        parts.map(|part| String::from_utf8_lossy(part).into_owned())
    }

    /// The first key after this one.
    pub fn next(self) -> Self {
        self.tag(0)
    }

    /// The first key after every key with this prefix.
    pub fn end(mut self) -> Self {
        while let Some(last) = self.0.pop() {
            if let Some(raised) = last.checked_add(1) {
                return self.tag(raised);
            }
        }
        self
    }
}

/// The keys of one partition from `start` up to, but not including, `end`.
#[derive(Clone, Debug)]
pub struct Range {
    pub start: Key,
    pub end: Key,
    pub limit: usize,
    pub reverse: bool,
}

impl Range {
    pub fn under(prefix: Key, limit: usize) -> Self {
        Self { start: prefix.clone(), end: prefix.end(), limit, reverse: false }
    }

    pub fn before(self, end: Key) -> Self {
        Self { end, ..self }
    }

    pub fn reversed(self) -> Self {
        Self { reverse: true, ..self }
    }
}
