//! Pushed contexts: versions, counts, and gathering them into cases.

use vera_domain::{Json, Loose, Merchant, Trigger};
use vera_proto::{
    Case, Cases, ContextCounts, Document, PendingTrigger, PushRequest, PushResponse, Queue, Scope, StoredContext,
    job::Work,
};
use vera_runtime::situation;
use xxhash_rust::xxh3::xxh3_64;

use crate::{
    Context, Error,
    jobs::Lane,
    keys, stamp,
    store::{Change, Partition, decode, decode_count, until_settled},
};

impl Context {
    pub(crate) async fn push(&self, push: PushRequest) -> Result<PushResponse, Error> {
        let (id, payload) = (push.id.clone(), push.payload.clone());
        let document = Document { id, version: push.version, digest: xxh3_64(&payload), payload };
        let json =
            situation::accept(push.scope(), &document).map_err(|cause| Error::Invalid(format!("payload: {cause}")))?;
        // The pointer is in another partition, so it goes first; it is harmless if the push is then refused.
        if push.note_phone && matches!(push.scope(), Scope::Merchant | Scope::Customer) {
            Box::pin(self.point_phone(push.scope(), &push.id, &json)).await?;
        }
        until_settled(|| self.try_push(&push, &document, &json)).await
    }

    async fn try_push(
        &self,
        push: &PushRequest,
        document: &Document,
        json: &Json,
    ) -> Result<Option<PushResponse>, Error> {
        let (key, mut change) = (keys::context(push.scope(), &push.id), Change::default());
        let [stored] = self.store.watch(&mut change, [key.clone()]).await?;
        match decode::<StoredContext>(&stored)? {
            Some(StoredContext { document: Some(held), stored_at, .. }) if held.version >= push.version => {
                // Key order and spacing do not make another payload.
                let accepted = held.version == push.version
                    && (held.payload == push.payload || Json::parse(&held.payload) == Json::parse(&push.payload));
                return Ok(Some(PushResponse { accepted, version: held.version, digest: held.digest, stored_at }));
            }
            Some(_) => {}
            None => change.add(keys::context_count(key.partition(), push.scope()), 1),
        }
        let (version, digest, stored_at) = (document.version, document.digest, stamp());
        if push.schedule && push.scope() == Scope::Trigger {
            schedule(&mut change, &push.id, Trigger(Loose(json)));
        }
        change
            .put(key, &StoredContext { document: Some(document.clone()), stored_at, delivered_at: push.delivered_at });
        Ok(self.store.commit(change).await?.then_some(PushResponse { accepted: true, version, digest, stored_at }))
    }

    pub(crate) async fn count_contexts(&self) -> Result<ContextCounts, Error> {
        const SCOPES: [Scope; 4] = [Scope::Category, Scope::Merchant, Scope::Customer, Scope::Trigger];
        let keys: Vec<_> = Partition::all().flat_map(|at| SCOPES.map(|scope| keys::context_count(at, scope))).collect();
        let mut totals = [0; 4];
        for (index, count) in self.store.read(&keys).await?.into_iter().enumerate() {
            totals[index % SCOPES.len()] += decode_count(&count.unwrap_or_default());
        }
        let [categories, merchants, customers, triggers] = totals;
        Ok(ContextCounts { categories, merchants, customers, triggers })
    }

    pub(crate) async fn document(&self, scope: Scope, id: &str) -> Result<Option<Document>, Error> {
        Ok(self.store.get::<StoredContext>(keys::context(scope, id)).await?.and_then(|stored| stored.document))
    }

    /// Adds each merchant's category, once for the batch, and the teardown epoch.
    pub(crate) async fn batch(&self, now: i64, mut items: Vec<Case>) -> Result<Cases, Error> {
        let slug_of = |case: &Case| {
            let merchant = situation::parse(case.merchant.as_ref());
            Merchant(Loose(&merchant)).category_slug().map(str::to_owned)
        };
        let slugs: Vec<_> = items.iter().map(slug_of).collect();
        let mut keys: Vec<_> = slugs.iter().flatten().map(|slug| keys::context(Scope::Category, slug)).collect();
        keys.sort();
        keys.dedup();
        keys.push(keys::epoch());
        let mut stored = self.store.read(&keys).await?;
        let epoch = decode::<u64>(&stored.pop().flatten())?.unwrap_or_default();
        situation::enter(epoch);
        let mut categories = Vec::new();
        for category in &stored {
            categories.extend(decode::<StoredContext>(category)?.and_then(|category| category.document));
        }
        for (case, slug) in items.iter_mut().zip(slugs) {
            let index = categories.iter().position(|category| Some(&category.id) == slug.as_ref());
            case.category = index.map(|index| index as u32);
        }
        Ok(Cases { now, epoch, categories, items, llm_paused: false })
    }

    pub(crate) async fn teardown(&self) -> Result<(), Error> {
        self.store.clear().await?;
        let (epoch, mut change) = (stamp().unsigned_abs(), Change::default());
        situation::enter(epoch);
        change.put(keys::epoch(), &epoch);
        self.store.commit(change).await.map(drop)
    }
}

fn schedule(change: &mut Change, id: &str, trigger: Trigger) {
    let expires_at = trigger.expires_at().map(|at| at.as_second());
    let lane = Lane { queue: Queue::Triggers, partition: Partition::of(id), name: id.to_owned() };
    lane.add(change, 0, Work::Trigger(PendingTrigger { id: id.to_owned(), expires_at }));
}
