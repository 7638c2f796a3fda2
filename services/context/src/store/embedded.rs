//! The store on disk. One thread writes, so all the commits that arrive during one `fsync` share the next.

use std::{
    collections::BTreeMap,
    fs::DirBuilder,
    os::unix::fs::DirBuilderExt,
    path::Path,
    sync::{Arc, mpsc},
    thread,
    time::Duration,
};

use bytes::Bytes;
use fjall::{Database, Keyspace, KeyspaceCreateOptions, PersistMode, config::PinningPolicy};
use tempfile::TempDir;
use tokio::sync::oneshot;

use super::{Change, Entry, Key, Range, Write, decode_count};
use crate::Error;

const BLOCK_CACHE: u64 = 128 << 20;
const LARGEST_GROUP: usize = 1024;
/// An `fsync` costs as much processor time as a request, so under load the next group gets a moment to gather.
const GATHER: Duration = Duration::from_micros(800);

type Answer = oneshot::Sender<Result<bool, Error>>;

enum Order {
    Commit(Change, Answer),
    Clear(Answer),
}

/// Fields drop in order: the queue closes, the writer finishes, and only then does a temporary folder go.
pub struct Embedded {
    records: Keyspace,
    orders: mpsc::Sender<Order>,
    _writer: Joined,
    _folder: Option<TempDir>,
}

impl Embedded {
    pub fn open(folder: &Path) -> Result<Self, Error> {
        let refused = |cause: String| Error::Open(format!("cannot open the data folder {}: {cause}", folder.display()));
        // It holds people's messages, so other users of the machine may not read it.
        DirBuilder::new().recursive(true).mode(0o700).create(folder).map_err(|error| refused(error.to_string()))?;
        let opened = Database::builder(folder).cache_size(BLOCK_CACHE).max_journaling_size(128 << 20).open();
        let database = opened.map_err(|error| match error {
            fjall::Error::Locked => refused("another Vera is using it".into()),
            fjall::Error::Io(error) => refused(error.to_string()),
            other => refused(other.to_string()),
        })?;
        // Most reads are for keys that do not exist yet, which a filter in memory answers.
        let options = || KeyspaceCreateOptions::default().filter_block_pinning_policy(PinningPolicy::all(true));
        let records = database.keyspace("records", options)?;
        let (orders, inbox) = mpsc::channel();
        let writer = Writer { database, records: records.clone() };
        let writer = thread::Builder::new().name("store".into()).spawn(move || writer.run(&inbox))?;
        Ok(Self { records, orders, _writer: Joined(Some(writer)), _folder: None })
    }

    pub fn temporary() -> Result<Self, Error> {
        let folder = tempfile::Builder::new().prefix("vera-").tempdir()?;
        let mut store = Self::open(&folder.path().join("store"))?;
        store._folder = Some(folder);
        Ok(store)
    }

    pub fn read(&self, keys: &[Key]) -> Result<Vec<Option<Bytes>>, Error> {
        keys.iter().map(|key| Ok(self.records.get(key.bytes())?.map(Bytes::from))).collect()
    }

    pub fn walk(&self, range: &Range) -> Result<Vec<Entry>, Error> {
        let entries = self.records.range(range.start.bytes()..range.end.bytes()).map(|entry| {
            let (key, value) = entry.into_inner()?;
            Ok((Key::from_stored(key.to_vec()), value.into()))
        });
        if range.reverse { entries.rev().take(range.limit).collect() } else { entries.take(range.limit).collect() }
    }

    pub async fn commit(&self, change: Change) -> Result<bool, Error> {
        self.order(|answer| Order::Commit(change, answer)).await
    }

    pub async fn clear(&self) -> Result<(), Error> {
        self.order(Order::Clear).await.map(drop)
    }

    async fn order(&self, order: impl FnOnce(Answer) -> Order) -> Result<bool, Error> {
        let (answer, answered) = oneshot::channel();
        self.orders.send(order(answer)).map_err(|_| Error::Stopped)?;
        answered.await.map_err(|_| Error::Stopped)?
    }
}

struct Writer {
    database: Database,
    records: Keyspace,
}

/// What the commits of one group have written so far. `None` is a deletion.
type Pending = BTreeMap<Key, Option<Bytes>>;

impl Writer {
    fn run(&self, inbox: &mpsc::Receiver<Order>) {
        while let Ok(first) = inbox.recv() {
            let (mut pending, mut answers) = (Pending::new(), Vec::new());
            for order in [first].into_iter().chain(inbox.try_iter().take(LARGEST_GROUP)) {
                answers.push(match order {
                    Order::Commit(change, answer) => (answer, self.stage(change, &mut pending)),
                    Order::Clear(answer) => (answer, self.clear(&mut pending)),
                });
            }
            let (flushed, crowded) = (self.flush(pending).map_err(Arc::new), answers.len() > 1);
            for (answer, outcome) in answers {
                // The caller may have stopped waiting.
                let _ = answer.send(flushed.clone().and(outcome.map_err(Arc::new)).map_err(Error::Disk));
            }
            if crowded {
                thread::sleep(GATHER);
            }
        }
    }

    fn stage(&self, change: Change, pending: &mut Pending) -> fjall::Result<bool> {
        for (key, expected) in &change.guards {
            if self.current(key, pending)? != *expected {
                return Ok(false);
            }
        }
        // Every read comes first, so that one that fails leaves no half of the change behind.
        let mut counters = Pending::new();
        for (key, _) in change.writes.iter().filter(|(_, write)| matches!(write, Write::Add(_))) {
            counters.insert(key.clone(), self.current(key, pending)?);
        }
        pending.extend(counters);
        for (key, write) in change.writes {
            let value = pending.entry(key).or_default();
            *value = match write {
                Write::Put(bytes) => Some(bytes),
                Write::Delete => None,
                Write::Add(amount) => {
                    Some(decode_count(value.as_deref().unwrap_or_default()).saturating_add(amount).to_string().into())
                }
            };
        }
        Ok(true)
    }

    fn current(&self, key: &Key, pending: &Pending) -> fjall::Result<Option<Bytes>> {
        match pending.get(key) {
            Some(value) => Ok(value.clone()),
            None => Ok(self.records.get(key.bytes())?.map(Bytes::from)),
        }
    }

    /// Readers see a batch only once it is on disk.
    fn flush(&self, pending: Pending) -> fjall::Result<()> {
        let mut batch = self.database.batch().durability(Some(PersistMode::SyncData));
        for (key, value) in pending {
            match value {
                Some(value) => batch.insert(&self.records, key.bytes(), value),
                None => batch.remove(&self.records, key.bytes()),
            }
        }
        batch.commit()
    }

    fn clear(&self, pending: &mut Pending) -> fjall::Result<bool> {
        pending.clear();
        self.records.clear()?;
        self.database.persist(PersistMode::SyncData).map(|()| true)
    }
}

struct Joined(Option<thread::JoinHandle<()>>);

impl Drop for Joined {
    fn drop(&mut self) {
        if let Some(Err(_)) = self.0.take().map(thread::JoinHandle::join) {
            tracing::error!("the store's writer panicked");
        }
    }
}
