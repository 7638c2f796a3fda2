//! From the documents in a call to parsed contexts. The parts of one process share the parsing.

use std::sync::{Arc, LazyLock};

use vera_domain::{Json, Situation, dates, payload};
use vera_proto::{Case, Cases, Document, Scope};

use crate::cache::DerivedCache;

static CATEGORIES: LazyLock<DerivedCache<Json>> = LazyLock::new(|| DerivedCache::new(16 << 20));
/// A push, the tick that it brings and the replies to that all read the same records. Parsed, they take five times
/// the bytes that they count for here.
static RECORDS: LazyLock<DerivedCache<Json>> = LazyLock::new(|| DerivedCache::new(24 << 20));

/// The parsed contexts of one case of the batch.
pub fn of(cases: &Cases, case: &Case) -> Situation {
    enter(cases.epoch);
    Situation {
        now: dates::from_seconds(cases.now),
        replay: case.replay,
        category: parse_with(&CATEGORIES, category(cases, case)),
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
    parse_with(&RECORDS, document)
}

/// Parses a context that is being pushed, or says why it cannot be read.
pub fn accept(scope: Scope, document: &Document) -> Result<Arc<Json>, String> {
    let text = str::from_utf8(&document.payload).map_err(|error| error.to_string())?;
    let json: Json = serde_json::from_str(text).map_err(|error| error.to_string())?;
    if !json.is_object() {
        return Err("must be a JSON object".into());
    }
    let cache = if scope == Scope::Category { &CATEGORIES } else { &RECORDS };
    Ok(cache.insert(document.digest, document.payload.len(), payload::decoded(json)))
}

/// Forgets what was parsed before the latest teardown.
pub fn enter(epoch: u64) {
    CATEGORIES.enter(epoch);
    RECORDS.enter(epoch);
}

fn parse_with(cache: &DerivedCache<Json>, document: Option<&Document>) -> Arc<Json> {
    let Some(Document { digest, payload: pushed, .. }) = document else { return Arc::default() };
    // The context service refused anything unreadable when it was pushed.
    cache.get_or_derive(*digest, pushed.len(), || payload::decoded(Json::parse(pushed)))
}
