//! An address's own STOP and START, and Meta's switch for marketing messages.

use vera_proto::{Consent, Contact, Preference};

use crate::{Context, Error, keys::Address};

pub fn is_stopped(consent: Option<Consent>) -> bool {
    consent.is_some_and(|consent| consent.stopped)
}

/// Webhooks arrive out of order. A stop always holds; a resume, only if it was not said before the stop.
pub fn note(consent: &mut Option<Consent>, stop: bool, at: i64) {
    let held = consent.unwrap_or_default();
    if stop || at >= held.at {
        *consent = Some(Consent { stopped: stop, at: at.max(held.at) });
    }
}

pub fn inherit(contact: &mut Contact, from: &Contact) {
    for (own, other) in [(&mut contact.messages, from.messages), (&mut contact.marketing, from.marketing)] {
        if let Some(Consent { stopped: true, at }) = other {
            note(own, true, at);
        }
    }
}

impl Context {
    /// The address's own record is what stops a send. Its recipients are opted out too, so that the stop shows in
    /// their conversations and follows them to another number.
    pub(super) async fn prefer(&self, preference: &Preference) -> Result<(), Error> {
        let Preference { stop, at, .. } = *preference;
        let address = self.resolve(preference.user.as_ref()).await?;
        let address = Address(&address);
        if preference.marketing_only {
            return self.amend_contact(address, |contact, _| note(&mut contact.marketing, stop, at)).await;
        }
        let mut binds = Vec::new();
        if stop {
            for recipient in self.recipients_at(address).await? {
                // One who had already opted out, perhaps as a wrong number, is not this address's to bring back.
                if Some(&recipient) == preference.recipient.as_ref() || !self.has_opted_out(&recipient).await? {
                    binds.push(recipient);
                }
            }
        }
        let amend = |contact: &mut Contact, _: &mut _| {
            note(&mut contact.messages, stop, at);
            contact.bound.retain(|recipient| !binds.contains(recipient));
            contact.bound.extend(binds.iter().cloned());
            (is_stopped(contact.messages), contact.bound.clone())
        };
        let (stopped, bound) = self.amend_contact(address, amend).await?;
        for recipient in &bound {
            self.amend_person(recipient, |person| {
                person.history.get_or_insert_default().opted_out = stopped;
                person.follow_up = None;
            })
            .await?;
        }
        if !stopped && !bound.is_empty() {
            self.amend_contact(address, |contact, _| contact.bound.retain(|_| is_stopped(contact.messages))).await?;
        }
        Ok(())
    }
}
