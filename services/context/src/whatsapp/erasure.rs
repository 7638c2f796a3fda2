//! Deleting what is kept under addresses. A stop always stays.

use vera_domain::dates::DAY;
use vera_proto::{Contact, Queue, Recipient, Trace};

use super::{consent::is_stopped, inbox, is_blank, is_stranger, outbox};
use crate::{
    Context, Error, SECOND,
    keys::{self, Address, Place, Table},
    stamp,
    store::{Change, Key, Partition, decode},
};

/// Meta repeats a webhook for up to seven days, so a duplicate's mark must last that long.
const SHORTEST_TRACE_LIFE: i64 = 8 * DAY * SECOND;

impl Context {
    /// Reads every pointer, since they may have had other numbers. Erasing is rare.
    pub(crate) async fn erase_addresses(&self, recipient: &Recipient) -> Result<(), Error> {
        let mut change = Change::default();
        for queue in [Queue::Openers, Queue::Answers] {
            self.empty_lane(&mut change, &outbox::lane(queue, recipient)).await?;
        }
        self.store.commit(change).await?;
        for partition in Partition::all() {
            let mut pointers = self.store.scan(Table::Pointer.at(partition));
            while let Some(page) = pointers.next_page().await? {
                for (pointer, to) in page {
                    if decode(&to)?.as_ref() == Some(recipient) {
                        self.erase_at(Address(&address_in(&pointer)), recipient).await?;
                    }
                }
            }
        }
        Ok(())
    }

    /// The pointer goes with the last commit, so that an erasure that was cut short can be run again.
    async fn erase_at(&self, address: Address<'_>, recipient: &Recipient) -> Result<(), Error> {
        let shared = self.recipients_at(address).await?.iter().any(|other| other != recipient);
        let (alias, mut change) = (self.contact(address).await?.alias, Change::default());
        if !shared && !alias.is_empty() {
            self.amend_contact(Address(&alias), |contact, _| contact.alias.clear()).await?;
        }
        for (key, trace) in self.store.scan(address.traces()).collect().await? {
            let turn = decode::<Trace>(&trace)?.and_then(|trace| trace.turn).unwrap_or_default();
            if !shared || Place::of(&turn.conversation).recipient == recipient {
                change.delete(key);
            }
        }
        if !shared {
            self.empty_lane(&mut change, &inbox::lane(address)).await?;
        }
        self.store.commit(change).await?;
        self.amend_contact(address, |contact, change| {
            change.delete(address.pointer(recipient));
            contact.recent.retain(|turn| Place::of(&turn.conversation).recipient != recipient);
            if !shared {
                *contact = only_stops(contact);
            }
        })
        .await
    }

    pub(crate) async fn sweep_addresses(&self, partition: Partition, cutoff: i64) -> Result<(), Error> {
        let cutoff = cutoff.min(stamp() - SHORTEST_TRACE_LIFE);
        for table in [Table::Trace, Table::Contact, Table::Pointer] {
            let mut scan = self.store.scan(table.at(partition));
            while let Some(page) = scan.next_page().await? {
                let mut change = Change::default();
                for (key, stored) in page {
                    let is_spent = match table {
                        Table::Trace => decode::<Trace>(&stored)?.is_some_and(|trace| trace.stored_at < cutoff),
                        Table::Contact => decode::<Contact>(&stored)?
                            .is_some_and(|contact| contact.stored_at < cutoff && is_blank(&only_stops(&contact))),
                        _ => self.leads_nowhere(&key, &decode(&stored)?.unwrap_or_default()).await?,
                    };
                    if is_spent {
                        change.guard(key.clone(), Some(stored));
                        change.delete(key);
                    }
                }
                // A page that changed meanwhile is left for the next sweep.
                self.store.commit(change).await?;
            }
        }
        Ok(())
    }

    /// An erasure finds an address through its pointer, so that stays for as long as the address has a record.
    async fn leads_nowhere(&self, pointer: &Key, recipient: &Recipient) -> Result<bool, Error> {
        let address = address_in(pointer);
        let address = Address(&address);
        let is_theirs = !is_stranger(recipient) && self.is_reached_at(recipient, address).await?;
        Ok(!is_theirs && self.store.get::<Contact>(address.contact()).await?.is_none())
    }
}

fn address_in(pointer: &Key) -> String {
    pointer.texts(keys::TABLE_BYTES).next().unwrap_or_default()
}

fn only_stops(contact: &Contact) -> Contact {
    let [messages, marketing] = [contact.messages, contact.marketing].map(|held| held.filter(|_| is_stopped(held)));
    Contact { messages, marketing, bound: contact.bound.clone(), ..Contact::default() }
}

#[cfg(test)]
mod tests {
    use vera_proto::{Consent, PushRequest, Scope};

    use super::*;

    #[tokio::test]
    async fn a_sweep_keeps_only_stops_fresh_marks_and_current_numbers() {
        let (context, long_ago) = (Context::empty(), stamp() - 9 * DAY * SECOND);
        let (old, current, stopped) = (Address("915550000001"), Address("915550000002"), Address("915550000003"));
        for (version, phone) in [(1, old), (2, current)] {
            let payload = format!(r#"{{"identity": {{"phone": "{}"}}}}"#, phone.0).into();
            let push =
                PushRequest { scope: Scope::Merchant.into(), id: "m".into(), version, payload, ..Default::default() };
            context.push(PushRequest { note_phone: true, ..push }).await.unwrap();
        }
        for (address, stopped) in [(old, false), (stopped, true)] {
            let (mut change, messages) = (Change::default(), Some(Consent { stopped, at: 1 }));
            change.put(address.contact(), &Contact { messages, stored_at: long_ago, ..Contact::default() });
            change.put(address.trace("old"), &Trace { turn: None, stored_at: long_ago });
            change.put(address.trace("repeatable"), &Trace { turn: None, stored_at: stamp() - 6 * DAY * SECOND });
            context.store.commit(change).await.unwrap();
        }
        context.sweep().await.unwrap();

        let owner = Recipient { merchant_id: "m".into(), customer_id: String::new() };
        let kept = [stopped.contact(), old.trace("repeatable"), current.pointer(&owner)];
        let gone = [old.contact(), old.trace("old"), old.pointer(&owner)];
        let present = async |keys| context.store.read_array(keys).await.unwrap().map(|stored| stored.is_some());
        assert_eq!([present(&kept).await, present(&gone).await], [[true; 3], [false; 3]]);
    }
}
