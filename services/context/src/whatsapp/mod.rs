//! The WhatsApp channel's state. WhatsApp knows addresses, not recipients: one phone may be the owner of one merchant
//! and a customer of several, and its 24-hour window and its STOP hold for them all.

mod consent;
mod erasure;
mod inbox;
pub mod outbox;

use vera_domain::{Customer, Json, Loose, phone};
use vera_proto::{Case, Contact, Document, Recipient, Scope, User};
use vera_runtime::situation;

use crate::{
    Context, Error,
    keys::{self, Address},
    stamp,
    store::{Change, Range, decode, until_settled},
};

/// A sender whom no context names is known by their address, behind this.
const STRANGER: &str = "whatsapp:";
/// How many of a phone's recipients are looked at. Its own record stops messages to any others.
const MOST_RECIPIENTS: usize = 100;

/// Where the case's recipient is reached now.
fn address_in(case: &Case) -> Option<String> {
    let recipient = case.recipient.as_ref()?;
    address_of(recipient, if recipient.is_customer() { case.customer.as_ref() } else { case.merchant.as_ref() })
}

fn address_of(recipient: &Recipient, record: Option<&Document>) -> Option<String> {
    let Some(record) = record else { return recipient.merchant_id.strip_prefix(STRANGER).map(str::to_owned) };
    let record = situation::parse(Some(record));
    let theirs = !recipient.is_customer() || Customer(Loose(&record)).merchant_id() == Some(&recipient.merchant_id);
    phone::of(Loose(&record)).filter(|_| theirs)
}

impl Context {
    /// Points the phone of a merchant or customer at them, so that they are known if they write first.
    pub(crate) async fn point_phone(&self, scope: Scope, id: &str, record: &Json) -> Result<(), Error> {
        let (merchant_id, customer_id) = match (scope, Customer(Loose(record)).merchant_id()) {
            (Scope::Merchant, _) => (id.to_owned(), String::new()),
            (Scope::Customer, Some(merchant_id)) => (merchant_id.to_owned(), id.to_owned()),
            _ => return Ok(()),
        };
        let Some(phone) = phone::of(Loose(record)) else { return Ok(()) };
        let (recipient, mut change) = (Recipient { merchant_id, customer_id }, Change::default());
        let pointer = Address(&phone).pointer(&recipient);
        if self.store.get::<Recipient>(pointer.clone()).await?.is_none() {
            change.put(pointer, &recipient);
        }
        self.store.commit(change).await.map(drop)
    }

    /// A pointer only suggests; the context has the last word, since a number can pass to someone else.
    async fn is_reached_at(&self, recipient: &Recipient, address: Address<'_>) -> Result<bool, Error> {
        let record = if recipient.is_customer() {
            self.document(Scope::Customer, &recipient.customer_id).await?
        } else {
            self.document(Scope::Merchant, &recipient.merchant_id).await?
        };
        Ok(address_of(recipient, record.as_ref()).as_deref() == Some(address.0))
    }

    /// Everyone who has this address, owners first.
    async fn recipients_at(&self, address: Address<'_>) -> Result<Vec<Recipient>, Error> {
        let mut recipients = Vec::new();
        for (_, recipient) in self.store.walk(&Range::under(address.pointers(), MOST_RECIPIENTS)).await? {
            let recipient: Recipient = decode(&recipient)?.unwrap_or_default();
            if self.is_reached_at(&recipient, address).await? {
                recipients.push(recipient);
            }
        }
        recipients.sort_by_key(|recipient| (is_stranger(recipient), recipient.is_customer()));
        Ok(recipients)
    }

    async fn contact(&self, address: Address<'_>) -> Result<Contact, Error> {
        Ok(self.store.get(address.contact()).await?.unwrap_or_default())
    }

    /// `amend` may add other writes to the address's partition.
    async fn amend_contact<T>(
        &self,
        address: Address<'_>,
        amend: impl Fn(&mut Contact, &mut Change) -> T,
    ) -> Result<T, Error> {
        until_settled(|| async {
            let mut change = Change::default();
            let [stored] = self.store.watch(&mut change, [address.contact()]).await?;
            let mut contact = decode(&stored)?.unwrap_or_default();
            let outcome = amend(&mut contact, &mut change);
            if is_blank(&contact) {
                change.delete(address.contact());
            } else {
                change.put(address.contact(), &Contact { stored_at: stamp(), ..contact });
            }
            Ok(self.store.commit(change).await?.then_some(outcome))
        })
        .await
    }

    /// The user's phone if it was ever seen beside their id, and otherwise the id.
    async fn resolve(&self, user: Option<&User>) -> Result<String, Error> {
        let Some(User { phone, id }) = user.filter(|user| !user.id.is_empty()) else {
            return Ok(user.map(|user| user.phone.clone()).unwrap_or_default());
        };
        let known = self.contact(Address(id)).await?;
        if phone.is_empty() || *phone == known.alias {
            return Ok(if known.alias.is_empty() { id.clone() } else { known.alias });
        }
        // What they said while we knew only their id holds for their phone.
        self.amend_contact(Address(phone), |contact, _| {
            contact.alias.clone_from(id);
            consent::inherit(contact, &known);
        })
        .await?;
        self.amend_contact(Address(id), |contact, _| *contact = Contact { alias: phone.clone(), ..Contact::default() })
            .await?;
        Ok(phone.clone())
    }

    async fn has_opted_out(&self, recipient: &Recipient) -> Result<bool, Error> {
        Ok(self.store.get(keys::person(recipient)).await?.is_some_and(|person| crate::policy::has_opted_out(&person)))
    }
}

fn is_stranger(recipient: &Recipient) -> bool {
    recipient.merchant_id.starts_with(STRANGER)
}

fn is_blank(contact: &Contact) -> bool {
    *contact == Contact { stored_at: contact.stored_at, ..Contact::default() }
}
