//! Erasing one person's data, and the deletions that retention shares. An opt-out always stays.

use bytes::Bytes;
use futures_util::future::try_join_all;
use vera_domain::{Json, Loose, Trigger};
use vera_proto::{Conversation, Erased, History, Person, Recipient, Scope, StoredContext, Task};

use crate::{
    Context, Error, conversations,
    keys::{self, Place, Table},
    policy,
    store::{Change, Partition, decode, until_settled},
    tasks,
};

impl Context {
    pub(crate) async fn erase(&self, recipient: Recipient) -> Result<Erased, Error> {
        let about_them = |trigger: Trigger| match trigger.customer_id() {
            Some(customer) => {
                customer == recipient.customer_id && trigger.merchant_id().is_none_or(|id| id == recipient.merchant_id)
            }
            None => !recipient.is_customer() && trigger.merchant_id() == Some(&recipient.merchant_id),
        };
        let triggers = self.find_triggers(i64::MAX, about_them).await?;
        let mut erased = Erased::default();
        // The owner may have been told about this customer.
        for reader in [recipient.clone(), recipient.owner()] {
            for (_, head) in self.store.scan(keys::conversations(&reader)).collect().await? {
                let conversation: Conversation = decode(&head)?.unwrap_or_default();
                if reader == recipient || triggers.iter().any(|(id, _)| *id == conversation.trigger_id) {
                    until_settled(|| self.try_delete_conversation(Place::of(&conversation.reference), None)).await?;
                    erased.conversations += 1;
                }
            }
        }
        self.erase_addresses(&recipient).await?;
        until_settled(|| self.try_forget(&recipient)).await?;
        erased.contexts = self.delete_contexts(Scope::Trigger, triggers).await?;
        erased.contexts += self.delete_record_of(&recipient).await?;
        Ok(erased)
    }

    async fn try_forget(&self, recipient: &Recipient) -> Result<Option<()>, Error> {
        let mut change = Change::default();
        let [person] = self.store.watch(&mut change, [keys::person(recipient)]).await?;
        let person: Person = decode(&person)?.unwrap_or_default();
        for (key, _) in self.store.scan(keys::ledger(recipient)).collect().await? {
            change.delete(key);
        }
        if policy::has_opted_out(&person) {
            let history = Some(History { opted_out: true, ..History::default() });
            change.put(keys::person(recipient), &Person { history, ..Person::default() });
        }
        Ok(self.store.commit(change).await?.then_some(()))
    }

    async fn delete_record_of(&self, recipient: &Recipient) -> Result<u32, Error> {
        let (scope, id) = if recipient.is_customer() {
            (Scope::Customer, &recipient.customer_id)
        } else {
            (Scope::Merchant, &recipient.merchant_id)
        };
        let [Some(stored)] = self.store.read_array(&[keys::context(scope, id)]).await? else { return Ok(0) };
        let json = parse(&decode(&stored)?.unwrap_or_default());
        if Loose(&json)
            .get("merchant_id")
            .text()
            .is_some_and(|owner| recipient.is_customer() && owner != recipient.merchant_id)
        {
            return Ok(0);
        }
        self.delete_contexts(scope, vec![(id.clone(), stored)]).await
    }

    /// With a cutoff, spares a conversation that has changed since then or still has an open task.
    pub(crate) async fn try_delete_conversation(
        &self,
        place: Place<'_>,
        cutoff: Option<i64>,
    ) -> Result<Option<bool>, Error> {
        let mut change = Change::default();
        let [head] = self.store.watch(&mut change, [place.head()]).await?;
        let conversation = decode::<Conversation>(&head)?;
        let Some(mut conversation) = conversation.filter(|held| cutoff.is_none_or(|cutoff| held.stored_at < cutoff))
        else {
            return Ok(Some(false));
        };
        let mut doomed = vec![place.head(), place.by_id(), place.on_timeline(conversation.stored_at)];
        let mut held = Vec::new();
        for (_, id) in self.store.scan(place.tasks()).collect().await? {
            let id: String = decode(&id)?.unwrap_or_default();
            let keys = [tasks::key(Table::OpenTask, &id), tasks::key(Table::ClosedTask, &id)];
            doomed.extend(keys.clone());
            let [open, closed] = self.store.watch(&mut change, keys).await?;
            if open.is_some() && cutoff.is_some() {
                conversations::touch(&mut change, place, &mut conversation);
                return Ok(self.store.commit(change).await?.then_some(false));
            }
            held.extend(decode::<Task>(&open.or(closed))?);
        }
        for task in &held {
            tasks::free_slot(&mut change, task);
            self.empty_lane(&mut change, &tasks::events(task)).await?;
        }
        doomed.extend(self.store.scan(place.body()).collect().await?.into_iter().map(|(key, _)| key));
        doomed.into_iter().for_each(|key| change.delete(key));
        Ok(self.store.commit(change).await?.then_some(true))
    }

    /// Reads every trigger stored before a time. Deleting is rare, and an index would slow every push.
    pub(crate) async fn find_triggers(
        &self,
        stored_before: i64,
        wanted: impl Fn(Trigger) -> bool,
    ) -> Result<Vec<(String, Bytes)>, Error> {
        let mut found = Vec::new();
        for partition in Partition::all() {
            let mut triggers = self.store.scan(keys::contexts(partition, Scope::Trigger));
            while let Some(page) = triggers.next_page().await? {
                for (_, raw) in page {
                    let stored: StoredContext = decode(&raw)?.unwrap_or_default();
                    if stored.stored_at < stored_before && wanted(Trigger(Loose(&parse(&stored)))) {
                        found.push((stored.document.unwrap_or_default().id, raw));
                    }
                }
            }
        }
        Ok(found)
    }

    /// Leaves a context that was pushed again after it was read.
    pub(crate) async fn delete_contexts(&self, scope: Scope, contexts: Vec<(String, Bytes)>) -> Result<u32, Error> {
        let mut deleted = 0;
        for some in contexts.chunks(500) {
            let deletions = some.iter().map(|(id, stored)| {
                let (key, mut change) = (keys::context(scope, id), Change::default());
                change.guard(key.clone(), Some(stored.clone()));
                change.add(keys::context_count(key.partition(), scope), -1);
                change.delete(key);
                self.store.commit(change)
            });
            deleted += try_join_all(deletions).await?.into_iter().map(u32::from).sum::<u32>();
        }
        Ok(deleted)
    }
}

/// Past the shared cache, which a scan would only flush.
pub fn parse(stored: &StoredContext) -> Json {
    stored.document.as_ref().map(|document| Json::parse(&document.payload)).unwrap_or_default()
}
