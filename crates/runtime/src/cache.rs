//! A bounded cache of things derived from pushed contexts, which a teardown empties.

use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering},
};

use quick_cache::{Weighter, sync::Cache};

/// Keyed by a hash of the source's content, and bounded by the total size of the sources.
pub struct DerivedCache<T> {
    epoch: AtomicU64,
    entries: Cache<u64, (Arc<T>, usize), BySource>,
}

#[derive(Clone)]
struct BySource;

impl<T> Weighter<u64, (Arc<T>, usize)> for BySource {
    fn weight(&self, _: &u64, (_, bytes): &(Arc<T>, usize)) -> u64 {
        *bytes as u64 + 1
    }
}

impl<T> DerivedCache<T> {
    pub fn new(source_bytes: u64) -> Self {
        // Estimating few items keeps the shards few, so that one 500 KB source still fits a shard.
        Self { epoch: AtomicU64::new(0), entries: Cache::with_weighter(64, source_bytes, BySource) }
    }

    /// Drops everything when the teardown epoch has changed.
    pub fn enter(&self, epoch: u64) {
        if self.epoch.load(Ordering::Relaxed) != epoch {
            self.epoch.store(epoch, Ordering::Relaxed);
            self.entries.clear();
        }
    }

    pub fn get(&self, digest: u64) -> Option<Arc<T>> {
        self.entries.get(&digest).map(|(value, _)| value)
    }

    pub fn insert(&self, digest: u64, source_bytes: usize, value: T) -> Arc<T> {
        let value = Arc::new(value);
        self.entries.insert(digest, (value.clone(), source_bytes));
        value
    }

    pub fn get_or_derive(&self, digest: u64, source_bytes: usize, derive: impl FnOnce() -> T) -> Arc<T> {
        self.get(digest).unwrap_or_else(|| self.insert(digest, source_bytes, derive()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_epoch_empties_the_cache() {
        let cache = DerivedCache::new(4 << 20);
        cache.insert(7, 500_000, "parsed");
        cache.enter(0);
        assert!(cache.get(7).is_some());
        cache.enter(1);
        assert!(cache.get(7).is_none());
    }
}
