//! The sweep that deletes whatever has outlived the retention period.

use futures_util::future::try_join_all;
use vera_domain::{Trigger, dates::DAY};
use vera_proto::{ConversationRef, Erased, Receipt, Scope};

use crate::{
    Context, Error, SECOND,
    keys::{Place, Table},
    stamp,
    store::{Change, Partition, Range, decode, until_settled},
};

/// How long a tick can be repeated under its idempotency key.
const RECEIPT_LIFE: i64 = 2 * DAY;

impl Context {
    pub(crate) async fn sweep(&self) -> Result<Erased, Error> {
        let cutoff = stamp() - self.retention_days * DAY * SECOND;
        let mut erased = Erased::default();
        for partition in Partition::all() {
            erased.conversations += self.sweep_conversations(partition, cutoff).await?;
            erased.conversations += self.sweep_honeypots(partition, cutoff).await?;
            self.sweep_receipts(partition).await?;
            self.sweep_jobs(partition, cutoff).await?;
            self.sweep_addresses(partition, cutoff).await?;
        }
        let long_expired = |trigger: Trigger| trigger.expires_at().is_some_and(|at| at.as_microsecond() < cutoff);
        erased.contexts = self.delete_contexts(Scope::Trigger, self.find_triggers(cutoff, long_expired).await?).await?;
        Ok(erased)
    }

    async fn sweep_conversations(&self, partition: Partition, cutoff: i64) -> Result<u32, Error> {
        let mut old =
            Range::under(Table::Timeline.at(partition), 100).before(Table::Timeline.at(partition).number(cutoff));
        let mut deleted = 0;
        loop {
            let page = self.store.walk(&old).await?;
            let Some((last, _)) = page.last() else { return Ok(deleted) };
            old.start = last.clone().next();
            let deletions = page.iter().map(|(_, reference)| async move {
                let reference: ConversationRef = decode(reference)?.unwrap_or_default();
                until_settled(|| self.try_delete_conversation(Place::of(&reference), Some(cutoff))).await
            });
            deleted += try_join_all(deletions).await?.into_iter().map(u32::from).sum::<u32>();
        }
    }

    async fn sweep_receipts(&self, partition: Partition) -> Result<(), Error> {
        let cutoff = stamp() - RECEIPT_LIFE * SECOND;
        let mut receipts = self.store.scan(Table::Receipt.at(partition));
        while let Some(page) = receipts.next_page().await? {
            let mut change = Change::default();
            for (key, receipt) in page {
                if decode::<Receipt>(&receipt)?.is_some_and(|receipt| receipt.stored_at < cutoff) {
                    change.delete(key);
                }
            }
            self.store.commit(change).await?;
        }
        Ok(())
    }
}
