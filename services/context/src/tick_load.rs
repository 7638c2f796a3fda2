//! The first half of a tick: which triggers and follow-ups may be sent, with their contexts.

use std::{cmp::Reverse, collections::HashSet, sync::Arc};

use futures_util::future::{try_join, try_join_all};
use vera_domain::{
    Customer, Json, Loose, Trigger,
    consent::{self, Refusal},
};
use vera_proto::{
    Case, Conversation, Document, LoadTickRequest, LoadTickResponse, Person, Recipient, Scope, Skip, SkipReason,
    StoredContext, Withheld,
};
use vera_runtime::situation;

use crate::{
    Context, Error,
    keys::{self, Place, Table},
    policy::{self, Freshness},
    store::{Change, Key, Partition, Range, decode},
};

/// A listed trigger that exists and has not expired.
struct Listed {
    document: Document,
    json: Arc<Json>,
    replay: bool,
}

/// A case, and the conversation that it would open.
type Admitted = (Case, Conversation);

impl Listed {
    fn trigger(&self) -> Trigger<'_> {
        Trigger(Loose(&self.json))
    }
}

impl Context {
    pub(crate) async fn load_tick(&self, request: LoadTickRequest) -> Result<LoadTickResponse, Error> {
        let (now, limit) = (request.now, request.limit as usize);
        let mut skipped = Vec::new();
        let due = Range::under(Table::FollowUp.at(Partition::FIRST), if request.follow_ups { limit } else { 0 });
        let due = due.before(Table::FollowUp.at(Partition::FIRST).number(now.saturating_add(1)));
        let (listed, due) = try_join(self.listed(&request, &mut skipped), self.store.walk(&due)).await?;

        let (mut admitted, mut rest) = (Vec::new(), listed.as_slice());
        while admitted.len() < limit && !rest.is_empty() {
            let (next, later) = rest.split_at(rest.len().min(limit - admitted.len()));
            for (listed, outcome) in
                next.iter().zip(try_join_all(next.iter().map(|one| self.admit(one, &request))).await?)
            {
                match outcome {
                    Ok((case, _))
                        if request.deliver
                            && let Some(reason) = Box::pin(self.undeliverable(&case)).await? =>
                    {
                        skipped.push(Skip::new(&listed.document.id, reason));
                    }
                    Ok(case) => admitted.push(case),
                    Err(reason) => skipped.push(Skip::new(&listed.document.id, reason)),
                }
            }
            rest = later;
        }
        for (pointer, recipient) in due.into_iter().take(limit - admitted.len()) {
            let recipient = decode::<Recipient>(&recipient)?.unwrap_or_default();
            // Someone who gets an opener in this tick gets their follow-up in a later one.
            if admitted.iter().all(|(case, _)| case.recipient.as_ref() != Some(&recipient)) {
                admitted.extend(Box::pin(self.follow_up(pointer, recipient, now)).await?);
            }
        }

        let (mut cases, conversations): (Vec<Case>, _) = admitted.into_iter().unzip();
        vary(&mut cases);
        let deferred = rest.iter().map(|listed| listed.document.id.clone()).collect();
        Ok(LoadTickResponse { cases: Some(self.batch(now, cases).await?), conversations, skipped, deferred })
    }

    /// The live triggers, most urgent first and otherwise in the caller's order.
    async fn listed(&self, request: &LoadTickRequest, skipped: &mut Vec<Skip>) -> Result<Vec<Listed>, Error> {
        let mut seen = HashSet::new();
        let ids: Vec<_> = request.trigger_ids.iter().filter(|id| seen.insert(*id)).collect();
        let keys: Vec<_> = ids.iter().map(|id| keys::context(Scope::Trigger, id)).collect();
        let mut listed = Vec::new();
        for (id, stored) in ids.into_iter().zip(self.store.read(&keys).await?) {
            let Some(StoredContext { document: Some(document), delivered_at, .. }) = decode(&stored)? else {
                skipped.push(Skip::new(id, SkipReason::UnknownTrigger));
                continue;
            };
            let json = situation::parse(Some(&document));
            match policy::freshness(Trigger(Loose(&json)), delivered_at, request.now) {
                Freshness::Expired => skipped.push(Skip::new(id, SkipReason::Expired)),
                freshness => listed.push(Listed { document, json, replay: freshness == Freshness::Replay }),
            }
        }
        listed.sort_by_cached_key(|listed| Reverse(listed.trigger().urgency()));
        Ok(listed)
    }

    async fn admit(&self, listed: &Listed, request: &LoadTickRequest) -> Result<Result<Admitted, SkipReason>, Error> {
        let (trigger, now) = (listed.trigger(), request.now);
        let mut case = Case { replay: listed.replay, ..Case::default() };
        let mut merchant_id = trigger.merchant_id().map(str::to_owned);
        if trigger.customer_id().is_some() || trigger.has_scope("customer") {
            case.customer = self.document(Scope::Customer, trigger.customer_id().unwrap_or_default()).await?;
            let customer = situation::parse(case.customer.as_ref());
            let customer = Customer(Loose(&customer));
            let theirs = customer.merchant_id();
            if theirs.is_none() || merchant_id.as_deref().is_some_and(|id| Some(id) != theirs) {
                return Ok(Err(SkipReason::UnknownCustomer));
            }
            merchant_id = theirs.map(str::to_owned);
            case.set_withheld(consent::check(customer, trigger).map_or_else(withheld, |()| Withheld::Unspecified));
        }
        let mut recipient = Recipient {
            merchant_id: merchant_id.unwrap_or_default(),
            customer_id: case.customer.as_ref().map(|customer| customer.id.clone()).unwrap_or_default(),
        };
        if case.withheld() != Withheld::Unspecified {
            // The owner is not nudged about someone who has asked us to stop.
            if self.store.get(keys::person(&recipient)).await?.is_some_and(|person| policy::has_opted_out(&person)) {
                return Ok(Err(SkipReason::OptedOut));
            }
            recipient = recipient.owner();
        }

        let suppression_key = trigger.suppression_key().unwrap_or(&listed.document.id);
        let keys = [
            keys::context(Scope::Merchant, &recipient.merchant_id),
            keys::person(&recipient),
            keys::suppression(&recipient, suppression_key),
        ];
        let [merchant, person, suppression] = self.store.read_array(&keys).await?;
        let [person, suppression] = if request.rehearsal { [None, None] } else { [person, suppression] };
        let person: Person = decode(&person)?.unwrap_or_default();
        case.merchant = decode::<StoredContext>(&merchant)?.and_then(|merchant| merchant.document);
        if case.merchant.is_none() {
            return Ok(Err(SkipReason::UnknownMerchant));
        } else if suppression.is_some() {
            return Ok(Err(SkipReason::AlreadySent));
        }
        let urgent = trigger.urgency() >= 4;
        if let Err(reason) = self.policy.may_open(&person, now, urgent) {
            return Ok(Err(reason));
        }
        let conversation = Conversation {
            reference: Some(Place { id: "", recipient: &recipient }.reference()),
            trigger_id: listed.document.id.clone(),
            kind: trigger.kind().chars().take(80).collect(),
            suppression_key: suppression_key.to_owned(),
            urgent,
            ..Conversation::default()
        };
        if recipient.is_customer() {
            case.taken_slots = self.taken_slots(&recipient).await?;
        }
        case.history = Some(policy::history(&person, now));
        (case.recipient, case.trigger) = (Some(recipient), Some(listed.document.clone()));
        Ok(Ok((case, conversation)))
    }

    /// The case that a pointer leads to. A pointer that leads nowhere any more is deleted.
    async fn follow_up(&self, pointer: Key, recipient: Recipient, now: i64) -> Result<Option<Admitted>, Error> {
        let person: Person = self.store.get(keys::person(&recipient)).await?.unwrap_or_default();
        let due = self.policy.due_follow_up(&person, now).filter(|due| keys::follow_up(due.due, &recipient) == pointer);
        let old = match due {
            Some(due) => self.store.get(Place { id: &due.conversation_id, recipient: &recipient }.head()).await?,
            None => None::<Conversation>,
        };
        if let Some(mut old) = old {
            let (case, freshness) = self.case_for(&mut old, &person, now).await?;
            if freshness != Freshness::Expired && case.merchant.is_some() && may_follow_up(&case) {
                let follows = Place::of(&old.reference).id.to_owned();
                let conversation = Conversation {
                    reference: Some(Place { id: "", recipient: &recipient }.reference()),
                    suppression_key: format!("follow_up:{follows}:{}", old.turns),
                    follows,
                    trigger_id: old.trigger_id,
                    kind: old.kind,
                    ..Conversation::default()
                };
                return Ok(Some((case, conversation)));
            }
        }
        let mut change = Change::default();
        change.delete(pointer);
        self.store.commit(change).await.map(|_| None)
    }
}

/// Consent may have been withdrawn since they said "later".
fn may_follow_up(case: &Case) -> bool {
    let (customer, trigger) = (situation::parse(case.customer.as_ref()), situation::parse(case.trigger.as_ref()));
    !case.is_for_customer() || consent::check(Customer(Loose(&customer)), Trigger(Loose(&trigger))).is_ok()
}

/// Counts a recipient's earlier cases in this batch as sent, so that the composer words them differently.
fn vary(cases: &mut [Case]) {
    for index in 1..cases.len() {
        let earlier = cases[..index].iter().filter(|case| case.recipient == cases[index].recipient).count();
        cases[index].history.get_or_insert_default().openers += earlier as u32;
    }
}

fn withheld(refusal: Refusal) -> Withheld {
    match refusal {
        Refusal::NoConsent => Withheld::NoConsent,
        Refusal::RemindersOff => Withheld::RemindersOff,
        Refusal::NoMarketingConsent => Withheld::NoMarketingConsent,
    }
}
