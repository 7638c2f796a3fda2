//! What WhatsApp tells us: storing each message once, and finding the conversation that it belongs to.

use std::collections::HashMap;

use futures_util::future::{try_join, try_join_all};
use vera_domain::opt_out;
use vera_proto::{
    Contact, ConversationRef, Delivery, DeliveryStatus, Events, Queue, Received, Recipient, Trace, TurnRef, job::Work,
};
use xxhash_rust::xxh3::xxh3_128;

use super::{STRANGER, consent, is_stranger};
use crate::{
    Context, Error,
    jobs::Lane,
    keys::{Address, Place},
    stamp,
    store::{Change, decode, until_settled},
};

pub fn lane(address: Address) -> Lane {
    Lane { queue: Queue::Inbox, partition: address.home(), name: address.0.to_owned() }
}

impl Context {
    /// Reports and preferences take effect at once. Messages are queued, since an answer takes time.
    pub(crate) async fn record_events(&self, events: Events) -> Result<(), Error> {
        let mut by_user = HashMap::<_, Vec<_>>::new();
        events.messages.iter().for_each(|message| by_user.entry(&message.user).or_default().push(message));
        let stored = by_user.iter().map(|(user, messages)| async move {
            let address = self.resolve(user.as_ref()).await?;
            until_settled(|| self.try_receive(Address(&address), messages)).await
        });
        try_join(try_join_all(stored), try_join_all(events.reports.iter().map(|report| self.report(report)))).await?;
        for preference in &events.preferences {
            self.prefer(preference).await?;
        }
        Ok(())
    }

    async fn try_receive(&self, address: Address<'_>, messages: &[&Received]) -> Result<Option<()>, Error> {
        let mut change = Change::default();
        // Every new mark changes the contact too, so this one guard covers them all.
        let [contact] = self.store.watch(&mut change, [address.contact()]).await?;
        let mut contact: Contact = decode(&contact)?.unwrap_or_default();
        let marks: Vec<_> = messages.iter().map(|message| address.trace(&message.id)).collect();
        let mut fresh = Vec::new();
        for ((message, mark), seen) in messages.iter().zip(&marks).zip(self.store.read(&marks).await?) {
            if seen.is_some() || fresh.contains(&mark) {
                continue;
            }
            fresh.push(mark);
            contact.last_inbound_at = contact.last_inbound_at.max(message.at);
            // It holds from this commit, however long the messages ahead of it take to answer.
            if opt_out::is_opt_out(&message.text) {
                consent::note(&mut contact.messages, true, message.at);
            }
            change.put(mark.clone(), &Trace { turn: None, stored_at: stamp() });
            lane(address).add(&mut change, message.at, Work::Received((*message).clone()));
        }
        if fresh.is_empty() {
            return Ok(Some(()));
        }
        change.put(address.contact(), &Contact { stored_at: stamp().max(contact.stored_at + 1), ..contact });
        Ok(self.store.commit(change).await?.then_some(()))
    }

    /// The choice is stored, so that a second try at the message finds the answer of the first.
    pub(crate) async fn route_message(&self, message: Received) -> Result<ConversationRef, Error> {
        let address = self.resolve(message.user.as_ref()).await?;
        let address = Address(&address);
        let keys = [address.contact(), address.trace(&message.id), address.trace(&message.quoted_id)];
        let [contact, mark, quoted] = self.store.read_array(&keys).await?;
        let contact: Contact = decode(&contact)?.unwrap_or_default();
        let overtaken = contact.messages.is_some_and(|consent| consent.stopped && message.at < consent.at);
        if overtaken && opt_out::is_opt_in(&message.text) {
            return Err(Error::Refused("they wrote STOP after this START"));
        } else if let Some(chosen) = decode::<Trace>(&mark)?.and_then(|mark| mark.turn?.conversation) {
            return Ok(chosen);
        }
        let quoted = decode::<Trace>(&quoted)?.and_then(|quoted| quoted.turn);
        let chosen = self.choose(address, quoted.into_iter().chain(contact.recent.into_iter().rev()).collect()).await?;
        let (turn, mut change) = (TurnRef { conversation: Some(chosen.clone()), number: 0 }, Change::default());
        change.put(address.trace(&message.id), &Trace { turn: Some(turn), stored_at: stamp() });
        change.put(address.pointer(Place::of(&chosen).recipient), Place::of(&chosen).recipient);
        self.store.commit(change).await.map(|_| chosen)
    }

    /// The conversation of the first of these messages that can have reached them, or else one that they begin.
    async fn choose(&self, address: Address<'_>, sent: Vec<TurnRef>) -> Result<ConversationRef, Error> {
        use DeliveryStatus::{Failed, Queued, Withheld};
        for turn in sent {
            let place = Place::of(&turn.conversation);
            let delivery: Delivery = self.store.get(place.delivery(turn.number)).await?.unwrap_or_default();
            // Number zero is one of their own messages.
            let seen = turn.number == 0 || !matches!(delivery.status(), Queued | Failed | Withheld);
            if seen && !is_stranger(place.recipient) && self.is_reached_at(place.recipient, address).await? {
                return Ok(place.reference());
            }
        }
        let stranger = || Recipient { merchant_id: format!("{STRANGER}{}", address.0), customer_id: String::new() };
        let recipient = self.recipients_at(address).await?.into_iter().next().unwrap_or_else(stranger);
        let id = format!("chat_{:024x}", xxh3_128(crate::keys::ledger(&recipient).bytes()) >> 32);
        Ok(ConversationRef { id, recipient: Some(recipient) })
    }
}
