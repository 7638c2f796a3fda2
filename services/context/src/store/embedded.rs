//! The store on disk. One thread writes, so all the commits that arrive during one `fsync` share the next.

use std::{
    fs::DirBuilder,
    os::unix::fs::DirBuilderExt,
    path::Path,
    sync::{Arc, mpsc},
    thread,
    time::Duration,
};

use bytes::Bytes;
use fjall::{
    CompressionType, Database, Keyspace, KeyspaceCreateOptions, PersistMode,
    config::{CompressionPolicy, PinningPolicy},
};
use tempfile::TempDir;
use tokio::sync::oneshot;

use super::{
    Change, Entry, Key, Partition, Range, Write, decode_count,
    view::{Pending, View},
};
use crate::Error;

const BLOCK_CACHE: u64 = 64 << 20;
const LARGEST_GROUP: usize = 1024;
/// An `fsync` costs as much processor time as a request, so the next group gets a moment to gather: this long for each
/// commit that the last one had besides its first, up to a limit.
const GATHER: Duration = Duration::from_micros(120);
const LONGEST_GATHER: Duration = Duration::from_micros(1600);

type Answer = oneshot::Sender<Result<bool, Error>>;

enum Order {
    Commit(Change, Answer),
    Clear(Answer),
}

/// Fields drop in order: the queue closes, the writer finishes, and only then does a temporary folder go.
pub struct Embedded {
    view: Arc<View>,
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
        let options = || {
            KeyspaceCreateOptions::default()
                // Most reads are for keys that do not exist yet, which a filter in memory answers.
                .filter_block_pinning_policy(PinningPolicy::all(true))
                // Commits wait behind a new table's `fsync`, and a smaller table takes less time.
                .data_block_compression_policy(CompressionPolicy::all(CompressionType::Lz4))
        };
        let records = database.keyspace("records", options)?;
        let (orders, inbox) = mpsc::channel();
        let view = Arc::new(View::new(records.clone(), database.snapshot()));
        let writer = Writer { database, records, view: view.clone() };
        let writer = thread::Builder::new().name("store".into()).spawn(move || writer.run(&inbox))?;
        Ok(Self { view, orders, _writer: Joined(Some(writer)), _folder: None })
    }

    pub fn temporary() -> Result<Self, Error> {
        let folder = tempfile::Builder::new().prefix("vera-").tempdir()?;
        let mut store = Self::open(&folder.path().join("store"))?;
        store._folder = Some(folder);
        Ok(store)
    }

    pub fn read(&self, keys: &[Key]) -> Result<Vec<Option<Bytes>>, Error> {
        Ok(self.view.read(keys)?)
    }

    pub fn walk(&self, range: &Range) -> Result<Vec<Entry>, Error> {
        Ok(self.view.walk(range)?)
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
    view: Arc<View>,
}

impl Writer {
    fn run(&self, inbox: &mpsc::Receiver<Order>) {
        while let Ok(first) = inbox.recv() {
            let (mut pending, mut answers) = (Pending::default(), Vec::new());
            for order in [first].into_iter().chain(inbox.try_iter().take(LARGEST_GROUP)) {
                answers.push(match order {
                    Order::Commit(change, answer) => (answer, self.stage(change, &mut pending)),
                    Order::Clear(answer) => (answer, self.clear(&mut pending)),
                });
            }
            let (flushed, crowd) = (self.flush(pending).map_err(Arc::new), answers.len() as u32 - 1);
            for (answer, outcome) in answers {
                // The caller may have stopped waiting.
                let _ = answer.send(flushed.clone().and(outcome.map_err(Arc::new)).map_err(Error::Disk));
            }
            thread::sleep(LONGEST_GATHER.min(GATHER * crowd));
        }
    }

    fn stage(&self, change: Change, pending: &mut Pending) -> fjall::Result<bool> {
        for (key, expected) in &change.guards {
            if self.current(key, pending)? != *expected {
                return Ok(false);
            }
        }
        // Every read comes first, so that one that fails leaves no half of the change behind.
        let mut writes = Vec::with_capacity(change.writes.len());
        for (key, write) in change.writes {
            writes.push(match write {
                Write::Put(bytes) => (key, Some(bytes)),
                Write::Delete => (key, None),
                Write::Add(amount) => {
                    // In one partition, a whole group of commits leaves one new version of a counter.
                    let key = key.moved_to(Partition::FIRST);
                    let earlier =
                        writes.iter().rfind(|(written, _)| *written == key).map(|(_, count)| Option::clone(count));
                    let count = earlier.map_or_else(|| self.current(&key, pending), Ok)?.unwrap_or_default();
                    (key, Some(decode_count(&count).saturating_add(amount).to_string().into()))
                }
            });
        }
        pending.values.extend(writes);
        pending.read_soon.extend(change.read_soon);
        Ok(true)
    }

    fn current(&self, key: &Key, pending: &Pending) -> fjall::Result<Option<Bytes>> {
        match pending.values.get(key) {
            Some(value) => Ok(value.clone()),
            None => Ok(self.view.read(std::slice::from_ref(key))?.pop().flatten()),
        }
    }

    /// Readers see a batch only once it is on disk.
    fn flush(&self, pending: Pending) -> fjall::Result<()> {
        let mut batch = self.database.batch().durability(Some(PersistMode::SyncData));
        for (key, value) in &pending.values {
            match value {
                Some(value) => batch.insert(&self.records, key.bytes(), &value[..]),
                None => batch.remove(&self.records, key.bytes()),
            }
        }
        batch.commit().map(|()| self.view.advance(self.database.snapshot(), pending))
    }

    fn clear(&self, pending: &mut Pending) -> fjall::Result<bool> {
        *pending = Pending::default();
        self.records.clear()?;
        self.view.reset(self.database.snapshot());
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
