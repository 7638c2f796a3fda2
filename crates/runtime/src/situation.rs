//! From the documents in a call to parsed contexts. The parts of one process share the parsing.

use std::sync::{Arc, LazyLock};

use vera_domain::{Json, Situation, dates};
use vera_proto::{Case, Cases, Document};

use crate::cache::DerivedCache;

static CATEGORIES: LazyLock<DerivedCache<Json>> = LazyLock::new(|| DerivedCache::new(16 << 20));
/// Only has to outlast one request, and is kept small so that what it frees is still in the processor's cache.
static RECORDS: LazyLock<DerivedCache<Json>> = LazyLock::new(|| DerivedCache::new(128 << 10));
/// The most that one record counts for, so that a rare large one still fits.
const HEAVIEST_RECORD: usize = 8 << 10;

/// The parsed contexts of one case of the batch.
pub fn of(cases: &Cases, case: &Case) -> Situation {
    enter(cases.epoch);
    Situation {
        now: dates::from_seconds(cases.now),
        replay: case.replay,
        category: parse_with(&CATEGORIES, usize::MAX, category(cases, case)),
        merchant: parse(case.merchant.as_ref()),
        customer: parse(case.customer.as_ref()),
        trigger: parse(case.trigger.as_ref()),
    }
}

pub fn category<'a>(cases: &'a Cases, case: &Case) -> Option<&'a Document> {
    cases.categories.get(case.category? as usize)
}

/// A merchant, customer or trigger. An absent one is null.
pub fn parse(document: Option<&Document>) -> Arc<Json> {
    parse_with(&RECORDS, HEAVIEST_RECORD, document)
}

/// Forgets what was parsed before the latest teardown.
pub fn enter(epoch: u64) {
    CATEGORIES.enter(epoch);
    RECORDS.enter(epoch);
}

fn parse_with(cache: &DerivedCache<Json>, heaviest: usize, document: Option<&Document>) -> Arc<Json> {
    let Some(Document { digest, payload, .. }) = document else { return Arc::default() };
    // The context service refused anything unreadable when it was pushed.
    cache.get_or_derive(*digest, payload.len().min(heaviest), || Json::parse(payload))
}
