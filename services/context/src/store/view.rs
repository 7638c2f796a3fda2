//! What readers of the store on disk see: whole commits only, and the keys in recent use from memory.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{PoisonError, RwLock},
};

use bytes::Bytes;
use fjall::{Keyspace, Readable, Snapshot};
use quick_cache::{Weighter, sync::Cache};

use super::{Entry, Key, Range};

const RECENT_BYTES: u64 = 64 << 20;
/// What an entry costs besides its key and its value.
const OVERHEAD: usize = 200;
/// A longer read lets commits in between, so it may see some keys later than others.
const KEYS_AT_ONCE: usize = 64;

pub struct View {
    records: Keyspace,
    /// `recent` is only touched under this lock, so the two always agree.
    latest: RwLock<Snapshot>,
    /// A flow reads the same keys when it loads, when it commits and when its guards are checked.
    recent: Cache<Key, Option<Bytes>, BySize>,
}

/// What the commits of one group have written so far.
#[derive(Default)]
pub struct Pending {
    /// `None` is a deletion.
    pub values: BTreeMap<Key, Option<Bytes>>,
    pub read_soon: BTreeSet<Key>,
}

#[derive(Clone)]
struct BySize;

impl Weighter<Key, Option<Bytes>> for BySize {
    fn weight(&self, key: &Key, value: &Option<Bytes>) -> u64 {
        (OVERHEAD + key.bytes().len() + value.as_ref().map_or(0, Bytes::len)) as u64
    }
}

impl View {
    pub fn new(records: Keyspace, snapshot: Snapshot) -> Self {
        Self { records, latest: RwLock::new(snapshot), recent: Cache::with_weighter(1 << 16, RECENT_BYTES, BySize) }
    }

    pub fn read(&self, keys: &[Key]) -> fjall::Result<Vec<Option<Bytes>>> {
        let mut values = Vec::with_capacity(keys.len());
        for keys in keys.chunks(KEYS_AT_ONCE) {
            let latest = self.latest.read().unwrap_or_else(PoisonError::into_inner);
            for key in keys {
                values.push(self.recent.get(key).map_or_else(|| self.fetch(&latest, key), Ok)?);
            }
        }
        Ok(values)
    }

    fn fetch(&self, latest: &Snapshot, key: &Key) -> fjall::Result<Option<Bytes>> {
        let value = latest.get(&self.records, key.bytes())?.map(|value| Bytes::copy_from_slice(&value));
        self.recent.insert(key.clone(), value.clone());
        Ok(value)
    }

    pub fn walk(&self, range: &Range) -> fjall::Result<Vec<Entry>> {
        let bounds = range.start.bytes()..range.end.bytes();
        let entries = self.latest.read().unwrap_or_else(PoisonError::into_inner).range(&self.records, bounds);
        let entries = entries.map(|entry| {
            let (key, value) = entry.into_inner()?;
            Ok((Key::from_stored(key.to_vec()), Bytes::copy_from_slice(&value)))
        });
        if range.reverse { entries.rev().take(range.limit).collect() } else { entries.take(range.limit).collect() }
    }

    /// Moves on to a snapshot that differs by these writes.
    pub fn advance(&self, snapshot: Snapshot, writes: Pending) {
        let mut latest = self.latest.write().unwrap_or_else(PoisonError::into_inner);
        for (key, value) in writes.values {
            // Most of what is written, such as a turn, is seldom read.
            if self.recent.remove(&key).is_some() || writes.read_soon.contains(&key) {
                self.recent.insert(key, value);
            }
        }
        *latest = snapshot;
    }

    /// Moves on to a snapshot that may differ in anything.
    pub fn reset(&self, snapshot: Snapshot) {
        let mut latest = self.latest.write().unwrap_or_else(PoisonError::into_inner);
        self.recent.clear();
        *latest = snapshot;
    }
}
