//! A message on its way out: queued with its turn, checked again as it leaves, then followed by its reports.

use vera_domain::{
    Customer, Loose, Trigger,
    consent::{self as agreed, Purpose},
    dates::{self, DAY},
    text,
};
use vera_proto::{
    Case, Contact, Conversation, Delivery, DeliveryStatus, Dispatch, Intent, Named, Outgoing, Person, Queue, Recipient,
    Report, SkipReason, Trace, Turn, TurnRef, job::Work,
};
use vera_runtime::situation;

use super::{
    address_in,
    consent::{self, is_stopped},
};
use crate::{
    Context, Error, SECOND,
    jobs::Lane,
    keys::{self, Address, Place},
    policy::{self, Freshness},
    stamp,
    store::{Change, decode, until_settled},
};

/// WhatsApp's 24 hours, less a margin for the journey and for Meta's clock.
const WINDOW: i64 = DAY - 300;
/// Meta refuses messages to one user that keep coming faster than this, in seconds.
const OPENER_GAP: u32 = 6;
const TAKEN_OVER_WAIT: u32 = 60;
const RECENT_MESSAGES: usize = 8;
/// Meta's codes for free text outside the window, and for marketing that the user has stopped.
const WINDOW_CLOSED: u32 = 131_047;
const MARKETING_STOPPED: u32 = 131_050;
/// Words that are wrong a day later.
const DAY_WORDS: [&str; 8] = ["today", "tonight", "tomorrow", "yesterday", "aaj", "kal", "आज", "कल"];

pub fn lane(queue: Queue, recipient: &Recipient) -> Lane {
    Lane {
        queue,
        partition: keys::home(recipient),
        name: format!("{}\n{}", recipient.merchant_id, recipient.customer_id),
    }
}

/// Queues the turn's message, if it has one. `person` is as the turn leaves them.
pub fn add(change: &mut Change, place: Place, turn: &Turn, person: &Person) {
    if turn.draft.is_some() {
        let outgoing = Outgoing {
            turn: Some(TurnRef { conversation: Some(place.reference()), number: turn.number }),
            despite_opt_out: policy::has_opted_out(person)
                || matches!(turn.intent(), Intent::OptIn | Intent::Emergency),
        };
        let queue = if is_opener(turn) { Queue::Openers } else { Queue::Answers };
        lane(queue, place.recipient).add(change, 0, Work::Outgoing(outgoing));
        change.put(place.delivery(turn.number), &Delivery { queued_at: stamp() / SECOND, ..Delivery::default() });
    }
}

fn is_opener(turn: &Turn) -> bool {
    turn.inbound.is_none() && !turn.by_operator
}

/// A queued message, and how things stand now.
struct Leaving {
    turn: Turn,
    person: Person,
    case: Case,
    freshness: Freshness,
    contact: Contact,
    now: i64,
}

impl Leaving {
    fn is_window_open(&self) -> bool {
        self.now - self.contact.last_inbound_at < WINDOW
    }

    /// Why it may no longer be sent.
    fn objection(&self, outgoing: &Outgoing, queued_at: i64) -> Option<String> {
        let Self { turn, now, .. } = self;
        let draft = turn.draft.as_ref()?;
        // Only what they write after a STOP is still answered.
        let stopped = self
            .contact
            .messages
            .is_some_and(|consent| consent.stopped && (turn.inbound.is_none() || turn.at <= consent.at));
        let names_the_day = || text::words(&text::fold(&draft.body)).any(|word| DAY_WORDS.contains(&word));
        let overnight = dates::day_number(*now) != dates::day_number(queued_at);
        if !outgoing.despite_opt_out && (stopped || policy::has_opted_out(&self.person)) {
            Some(SkipReason::OptedOut.name())
        } else if is_opener(turn) && self.freshness != Freshness::Live {
            Some(SkipReason::Expired.name())
        } else if is_opener(turn) && !is_wanted(&self.case, &self.contact) {
            Some(SkipReason::NoConsent.name())
        } else if now - queued_at > DAY || (is_opener(turn) && overnight && names_the_day()) {
            Some("stale".into())
        } else if !self.is_window_open() && draft.template.is_none() {
            Some("window_closed".into())
        } else {
            None
        }
    }
}

/// Whether they consent to this opener. Any opener to an owner is taken to be marketing.
fn is_wanted(case: &Case, contact: &Contact) -> bool {
    let (customer, trigger) = (situation::parse(case.customer.as_ref()), situation::parse(case.trigger.as_ref()));
    let (customer, trigger) = (Customer(Loose(&customer)), Trigger(Loose(&trigger)));
    let is_service = case.is_for_customer() && agreed::purpose(customer, trigger) == Purpose::Service;
    (is_service || !is_stopped(contact.marketing))
        && (!case.is_for_customer() || agreed::check(customer, trigger).is_ok())
}

impl Context {
    /// Spares a tick from using up a trigger on an opener that could not be delivered.
    pub(crate) async fn undeliverable(&self, case: &Case) -> Result<Option<SkipReason>, Error> {
        if case.replay {
            return Ok(Some(SkipReason::Expired));
        }
        let Some(address) = address_in(case) else { return Ok(Some(SkipReason::NoPhone)) };
        let contact = self.contact(Address(&address)).await?;
        Ok(if is_stopped(contact.messages) {
            Some(SkipReason::OptedOut)
        } else {
            (!is_wanted(case, &contact)).then_some(SkipReason::NoConsent)
        })
    }

    /// Marks the message as being sent before it is, so that no crash can have it sent twice.
    pub(crate) async fn start_delivery(&self, outgoing: Outgoing) -> Result<Dispatch, Error> {
        until_settled(|| self.try_start(&outgoing)).await
    }

    async fn try_start(&self, outgoing: &Outgoing) -> Result<Option<Dispatch>, Error> {
        let reference = outgoing.turn.clone().unwrap_or_default();
        let (place, number, mut change) = (Place::of(&reference.conversation), reference.number, Change::default());
        let [delivery, person] =
            self.store.watch(&mut change, [place.delivery(number), keys::person(place.recipient)]).await?;
        let mut delivery: Delivery = decode(&delivery)?.ok_or(Error::NotFound("the message was erased"))?;
        let mut dispatch = Dispatch::default();
        match delivery.status() {
            DeliveryStatus::Queued => {
                dispatch =
                    self.dispatch(outgoing, &reference, decode(&person)?.unwrap_or_default(), &mut delivery).await?;
            }
            // The worker that began it never came back.
            DeliveryStatus::Sending => delivery.set_status(DeliveryStatus::Unknown),
            _ => {}
        }
        change.put(place.delivery(number), &delivery);
        Ok(self.store.commit(change).await?.then_some(Dispatch { delivery: Some(delivery), ..dispatch }))
    }

    /// Moves a queued delivery on to sending or withheld, unless it has to wait.
    async fn dispatch(
        &self,
        outgoing: &Outgoing,
        reference: &TurnRef,
        person: Person,
        delivery: &mut Delivery,
    ) -> Result<Dispatch, Error> {
        let (place, now, queued_at) = (Place::of(&reference.conversation), stamp() / SECOND, delivery.queued_at);
        let [head, turn] = self.store.read_array(&[place.head(), place.turn(reference.number)]).await?;
        let mut conversation: Conversation = decode(&head)?.unwrap_or_default();
        let (case, freshness) = self.case_for(&mut conversation, &person, now).await?;
        let mut withhold = |reason| {
            delivery.set_status(DeliveryStatus::Withheld);
            delivery.reason = reason;
            Ok(Dispatch::default())
        };
        let Some(address) = address_in(&case) else { return withhold(SkipReason::NoPhone.name()) };
        let (contact, turn) = (self.contact(Address(&address)).await?, decode(&turn)?.unwrap_or_default());
        let leaving = Leaving { turn, person, case, freshness, contact, now };
        if let Some(reason) = leaving.objection(outgoing, queued_at) {
            return withhold(reason);
        }
        let (opener, token) = (is_opener(&leaving.turn), format!("{:016x}", fastrand::u64(..)));
        if opener && leaving.person.taken_over {
            return Ok(Dispatch { wait_seconds: TAKEN_OVER_WAIT, ..Dispatch::default() });
        } else if !self.take_turn(Address(&address), reference, &token, opener).await? {
            return Ok(Dispatch { wait_seconds: OPENER_GAP, ..Dispatch::default() });
        }
        delivery.set_status(DeliveryStatus::Sending);
        let as_template = !leaving.is_window_open();
        // The thread holds the slots of its latest turn alone.
        let thread = leaving.case.thread.filter(|_| conversation.turns == reference.number);
        let slots = thread.and_then(|thread| thread.dialogue?.proposal).unwrap_or_default().slots;
        Ok(Dispatch { address, token, draft: leaving.turn.draft, slots, as_template, ..Dispatch::default() })
    }

    /// Notes the message at its address, for reports and replies to find. False when an opener comes too soon.
    async fn take_turn(&self, address: Address<'_>, turn: &TurnRef, token: &str, opener: bool) -> Result<bool, Error> {
        let recipient = Place::of(&turn.conversation).recipient;
        self.amend_contact(address, |contact, change| {
            let (now, is_retry) = (stamp(), contact.recent.last() == Some(turn));
            if opener && !is_retry && now - contact.last_sent_at < i64::from(OPENER_GAP) * SECOND {
                return false;
            }
            contact.last_sent_at = now;
            contact.recent.retain(|other| other != turn);
            policy::push_bounded(&mut contact.recent, turn.clone(), RECENT_MESSAGES);
            change.put(address.trace(token), &Trace { turn: Some(turn.clone()), stored_at: now });
            change.put(address.pointer(recipient), recipient);
            true
        })
        .await
    }

    /// A report on a message that is not ours, or was erased, is ignored.
    pub(super) async fn report(&self, report: &Report) -> Result<(), Error> {
        let address = self.resolve(report.user.as_ref()).await?;
        let address = Address(&address);
        let by_id = address.trace(&report.message_id);
        let [named, tokened] = self.store.read_array(&[by_id.clone(), address.trace(&report.token)]).await?;
        let Some(trace) = decode::<Trace>(named.as_ref().or(tokened.as_ref()))? else { return Ok(()) };
        if named.is_none() && !report.message_id.is_empty() {
            let mut change = Change::default();
            change.put(by_id, &trace);
            self.store.commit(change).await?;
        }
        // Only if they have said nothing since the send: a report can arrive again, days later.
        let sent_at = trace.stored_at / SECOND;
        let learn = |contact: &mut Contact, _: &mut _| match report.error_code {
            WINDOW_CLOSED if contact.last_inbound_at <= sent_at => contact.last_inbound_at = 0,
            MARKETING_STOPPED if contact.marketing.is_none_or(|consent| consent.at <= sent_at) => {
                consent::note(&mut contact.marketing, true, sent_at);
            }
            _ => {}
        };
        if matches!(report.error_code, WINDOW_CLOSED | MARKETING_STOPPED) {
            self.amend_contact(address, learn).await?;
        }
        let turn = trace.turn.unwrap_or_default();
        until_settled(|| self.try_advance(&turn, report)).await
    }

    async fn try_advance(&self, turn: &TurnRef, report: &Report) -> Result<Option<()>, Error> {
        let (key, mut change) = (Place::of(&turn.conversation).delivery(turn.number), Change::default());
        let [stored] = self.store.watch(&mut change, [key.clone()]).await?;
        let moves = |held: &Delivery| {
            report.status > held.status
                || (report.status(), held.status()) == (DeliveryStatus::Queued, DeliveryStatus::Sending)
        };
        let Some(held) = decode(&stored)?.filter(moves) else { return Ok(Some(())) };
        change.put(key, &Delivery { status: report.status, error_code: report.error_code, ..held });
        Ok(self.store.commit(change).await?.then_some(()))
    }
}

#[cfg(test)]
mod tests {
    use vera_proto::{Draft, Template};

    use super::*;

    #[tokio::test]
    async fn an_opener_waits_after_any_other_message_to_that_phone() {
        let (context, phone) = (Context::empty(), Address("915550000001"));
        // A send that is dated ahead stays recent, however slowly this runs.
        context.amend_contact(phone, |contact, _| contact.last_sent_at = stamp() + DAY * SECOND).await.unwrap();
        let may_go = async |opener| context.take_turn(phone, &TurnRef::default(), "token", opener).await.unwrap();
        assert_eq!([may_go(true).await, may_go(false).await], [false, true]);
    }

    #[test]
    fn an_opener_that_names_the_day_does_not_outlive_it() {
        let evening = dates::parse_instant("2026-04-26T20:59:00").unwrap().as_second();
        let objection = |body: &str, hours_later: i64| {
            let draft = Draft { body: body.into(), template: Some(Template::default()), ..Draft::default() };
            let leaving = Leaving {
                turn: Turn { draft: Some(draft), ..Turn::default() },
                person: Person::default(),
                case: Case::default(),
                freshness: Freshness::Live,
                contact: Contact::default(),
                now: evening + hours_later * dates::HOUR,
            };
            leaving.objection(&Outgoing::default(), evening)
        };
        assert_eq!(objection("Your visit is tomorrow.", 1), None);
        assert_eq!(objection("Your visit is tomorrow.", 12).as_deref(), Some("stale"));
        assert_eq!(objection("Your visit is on 30 Apr.", 12), None);
        assert_eq!(objection("Your visit is on 30 Apr.", 25).as_deref(), Some("stale"));
    }
}
