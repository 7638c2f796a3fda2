//! An ordered key-value store with guarded commits, on disk or in Redis. It knows no business rule.

mod embedded;
mod key;
mod record;
mod redis;
mod view;

use std::path::Path;

use bytes::Bytes;
use futures_util::future::try_join_all;
pub use key::{Key, Partition, Range};
pub use record::{decode, decode_count};

use self::{embedded::Embedded, redis::Redis};
use crate::Error;

/// How many entries a scan holds at a time.
const PAGE: usize = 500;

pub type Entry = (Key, Bytes);

pub enum Store {
    Embedded(Embedded),
    Redis(Redis),
}

/// Writes to one partition that happen together, and only if the keys that they rest on are unchanged.
#[derive(Debug, Default)]
pub struct Change {
    guards: Vec<(Key, Option<Bytes>)>,
    writes: Vec<(Key, Write)>,
    read_soon: Vec<Key>,
}

#[derive(Debug)]
enum Write {
    Put(Bytes),
    Delete,
    /// To a counter, which is stored in decimal.
    Add(i64),
}

impl Change {
    /// Requires `key` to hold what was read.
    pub fn guard(&mut self, key: Key, read: Option<Bytes>) {
        self.guards.push((key, read));
    }

    pub fn put(&mut self, key: Key, record: &impl prost::Message) {
        self.put_raw(key, record::encode(record));
    }

    pub fn put_raw(&mut self, key: Key, value: Bytes) {
        self.writes.push((key, Write::Put(value)));
    }

    pub fn delete(&mut self, key: Key) {
        self.writes.push((key, Write::Delete));
    }

    /// A counter is read as the sum of its key in every partition, so a store may add to any of them.
    pub fn add(&mut self, key: Key, amount: i64) {
        self.writes.push((key, Write::Add(amount)));
    }

    /// Says that a key which this change writes is worth keeping in memory.
    pub fn expect_read(&mut self, key: Key) {
        self.read_soon.push(key);
    }
}

impl Store {
    pub fn on_disk(folder: &Path) -> Result<Self, Error> {
        Embedded::open(folder).map(Self::Embedded)
    }

    /// An embedded store in a temporary folder, which goes when the store does.
    pub fn throw_away() -> Result<Self, Error> {
        Embedded::temporary().map(Self::Embedded)
    }

    /// A single server or any node of a cluster. Refuses one that could lose data, unless it is `throw_away`.
    pub async fn redis(url: &str, throw_away: bool) -> Result<Self, Error> {
        Redis::connect(url, throw_away).await.map(Self::Redis)
    }

    /// The keys may be from any partitions.
    pub async fn read(&self, keys: &[Key]) -> Result<Vec<Option<Bytes>>, Error> {
        match self {
            Self::Embedded(store) => store.read(keys),
            Self::Redis(store) => Box::pin(store.read(keys)).await,
        }
    }

    /// Durable once it returns true. False when a guard failed, and then nothing was written.
    pub async fn commit(&self, change: Change) -> Result<bool, Error> {
        let mut partitions = change.guards.iter().map(|(key, _)| key).chain(change.writes.iter().map(|(key, _)| key));
        let Some(partition) = partitions.next().map(Key::partition) else { return Ok(true) };
        debug_assert!(partitions.all(|key| key.partition() == partition), "a commit covers one partition");
        match self {
            Self::Embedded(store) => store.commit(change).await,
            Self::Redis(store) => Box::pin(store.commit(partition, change)).await,
        }
    }

    pub async fn walk(&self, range: &Range) -> Result<Vec<Entry>, Error> {
        match self {
            _ if range.start >= range.end || range.limit == 0 => Ok(Vec::new()),
            Self::Embedded(store) => store.walk(range),
            Self::Redis(store) => Box::pin(store.walk(range)).await,
        }
    }

    pub async fn clear(&self) -> Result<(), Error> {
        match self {
            Self::Embedded(store) => store.clear().await,
            Self::Redis(store) => store.clear().await,
        }
    }

    pub async fn get<R: prost::Message + Default>(&self, key: Key) -> Result<Option<R>, Error> {
        decode(&self.read(&[key]).await?.pop().flatten())
    }

    /// Reads keys that `change` will rest on, and guards them.
    pub async fn watch<const N: usize>(
        &self,
        change: &mut Change,
        keys: [Key; N],
    ) -> Result<[Option<Bytes>; N], Error> {
        let values = self.read_array(&keys).await?;
        change.guards.extend(keys.into_iter().zip(values.clone()));
        Ok(values)
    }

    pub async fn read_array<const N: usize>(&self, keys: &[Key; N]) -> Result<[Option<Bytes>; N], Error> {
        let mut values = self.read(keys).await?.into_iter();
        Ok(std::array::from_fn(|_| values.next().flatten()))
    }

    /// The same walk in every partition, merged in order. Each gives up to the range's limit.
    pub async fn walk_all(&self, range: impl Fn(Partition) -> Range) -> Result<Vec<Entry>, Error> {
        let ranges: Vec<_> = Partition::all().map(range).collect();
        let mut entries = try_join_all(ranges.iter().map(|range| self.walk(range))).await?.concat();
        entries.sort_by(|(one, _), (other, _)| one.within_partition().cmp(other.within_partition()));
        if ranges.first().is_some_and(|range| range.reverse) {
            entries.reverse();
        }
        Ok(entries)
    }

    /// Every entry under a prefix, a page at a time.
    pub fn scan(&self, prefix: Key) -> Scan<'_> {
        Scan { store: self, rest: Range::under(prefix, PAGE) }
    }
}

pub struct Scan<'a> {
    store: &'a Store,
    rest: Range,
}

impl Scan<'_> {
    pub async fn next_page(&mut self) -> Result<Option<Vec<Entry>>, Error> {
        // A long scan must not keep requests waiting.
        tokio::task::yield_now().await;
        let page = self.store.walk(&self.rest).await?;
        let Some((last, _)) = page.last() else { return Ok(None) };
        self.rest.start = last.clone().next();
        Ok(Some(page))
    }

    pub async fn collect(mut self) -> Result<Vec<Entry>, Error> {
        let mut entries = Vec::new();
        while let Some(page) = self.next_page().await? {
            entries.extend(page);
        }
        Ok(entries)
    }
}

/// Repeats a read, decide and commit until no other writer gets in between. `attempt` gives `None` when one did.
pub async fn until_settled<T, F>(mut attempt: impl FnMut() -> F) -> Result<T, Error>
where
    F: Future<Output = Result<Option<T>, Error>>,
{
    // One writer wins each round, so only a crowd on one key can use these up.
    for _ in 0..256 {
        if let Some(outcome) = attempt().await? {
            return Ok(outcome);
        }
    }
    Err(Error::Contended)
}
