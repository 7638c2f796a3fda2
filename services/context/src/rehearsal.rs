//! Cases for a conversation that is played and never stored, as if the recipient had never been messaged.

use vera_domain::{Loose, Trigger};
use vera_proto::{
    Cases, Conversation, LoadTickRequest, LoadTickResponse, Person, Rehearsal, RehearsedTurn, Scope, StoredContext,
};

use crate::{
    Context, Error, conversations, erasure,
    keys::{self, Place},
    policy::{self, Freshness},
    store::Change,
};

const ID: &str = "rehearsal";

impl Context {
    /// `skipped` says why a real tick would not send the trigger, whether or not there is a case.
    pub(crate) async fn rehearse_opener(&self, rehearsal: Rehearsal) -> Result<LoadTickResponse, Error> {
        let stored = self.store.get::<StoredContext>(keys::context(Scope::Trigger, &rehearsal.trigger_id)).await?;
        let stored = stored.ok_or(Error::NotFound("no trigger has this id"))?;
        let json = erasure::parse(&stored);
        let trigger = Trigger(Loose(&json));
        // An expired trigger is played as of the time when it was live.
        let now = match policy::freshness(trigger, stored.delivered_at, rehearsal.now) {
            Freshness::Expired => stored.delivered_at.or(trigger.expires_at().map(|expiry| expiry.as_second())),
            _ => None,
        };
        let real = LoadTickRequest {
            now: rehearsal.now,
            trigger_ids: vec![rehearsal.trigger_id],
            limit: 1,
            ..LoadTickRequest::default()
        };
        let played = LoadTickRequest { now: now.unwrap_or(real.now), rehearsal: true, ..real.clone() };
        let mut loaded = self.load_tick(played).await?;
        if loaded.skipped.is_empty() {
            loaded.skipped = self.load_tick(real).await?.skipped;
        }
        Ok(loaded)
    }

    /// The case that their next message would meet, had the turns so far been committed.
    pub(crate) async fn rehearse_reply(&self, rehearsal: Rehearsal) -> Result<Cases, Error> {
        let place = Place { id: ID, recipient: &rehearsal.recipient.unwrap_or_default() };
        let mut conversation =
            Conversation { reference: Some(place.reference()), trigger_id: rehearsal.trigger_id, ..Default::default() };
        let (mut person, mut never_committed) = (Person::default(), Change::default());
        for played in rehearsal.turns {
            let language = played.language();
            let RehearsedTurn { turn: Some(turn), dialogue, .. } = played else { continue };
            match turn.inbound {
                Some(_) => policy::note_reply(&mut person, ID, &turn, language),
                None => policy::note_opener(&mut person, ID, &turn),
            }
            if dialogue.is_some() {
                conversation.thread.get_or_insert_default().dialogue = dialogue;
            }
            conversations::append(&mut never_committed, place, &mut conversation, &turn);
        }
        let (case, _) = self.case_for(&mut conversation, &person, rehearsal.now).await?;
        self.batch(rehearsal.now, vec![case]).await
    }
}
