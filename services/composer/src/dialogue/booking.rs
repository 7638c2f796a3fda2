//! A customer's side: visits, confirmations and orders. Only an offered time that is still free is ever requested.

use vera_domain::dates;
use vera_domain::text::OPENER_LIMIT;
use vera_proto::{Intent, Move, Slot, Stage, TaskKind, Work};

use super::{
    Turn,
    slots::{self, Choice},
};
use crate::{
    facts::Value,
    understanding::{Cue, Sign, Topic},
};

impl Turn<'_> {
    fn offered(&self) -> &[Slot] {
        self.dialogue.proposal.as_ref().map_or(&[], |proposal| &proposal.slots)
    }

    fn is_open(&self, slot: &Slot) -> bool {
        let has_passed = self.sheet.today().is_some()
            && slot.key.parse().is_ok_and(|start: i64| start < self.sheet.situation.now.as_second());
        !has_passed && !self.sheet.case.taken_slots.contains(&slot.key)
    }

    fn open_slots(&self) -> impl Iterator<Item = (usize, &Slot)> {
        self.offered().iter().enumerate().filter(|(_, slot)| self.is_open(slot))
    }

    /// Each slot keeps the number under which it was first offered.
    pub(super) fn list_open_slots(&mut self) {
        let is_only = self.open_slots().count() == 1;
        let label = |(index, slot): (usize, &Slot)| match is_only {
            true => Value::text(slot.label.clone()),
            false => Value::text(format!("{}) {}", index + 1, slot.label)),
        };
        self.give("open_slots", Value::list(self.open_slots().map(label)));
        self.give("named_time", Value::when(self.has_said("customer.other_time")));
        self.give("chosen", self.dialogue.chosen.clone().map(|slot| Value::text(slot.label)));
    }

    fn choice(&self) -> Choice {
        slots::choose(
            &self.reading.message,
            self.offered(),
            self.lexicon,
            dates::day_in_india(self.sheet.situation.now),
        )
    }

    /// Asking about a time books nothing.
    pub(super) fn answer_about_times(&mut self) -> Option<Move> {
        match self.choice() {
            Choice::Another => self.pass_time_on(),
            _ if self.stage() == Stage::Requested => self.status(),
            _ => self.say("answer.slots", "They ask about times, so the open ones are given."),
        }
    }

    pub(super) fn serve_customer(&mut self) -> Option<Move> {
        let (message, intent) = (&self.reading.message, self.reading.intent);
        let is_choosing = match intent {
            Intent::SlotPick | Intent::Accept | Intent::Reschedule => true,
            _ => !message.shows(&[Sign::Doubt]) && message.words.len() <= 3,
        };
        match (intent, self.choice()) {
            _ if self.is_expected() && message.find(Cue::RunningLate).is_some() => {
                self.pass_on(TaskKind::Handoff, "The customer is running late");
                self.say("customer.late", "They are running late, so the business is told.")
            }
            (Intent::Decline, _) => self.customer_declines(),
            // "Send me the address" is no yes.
            (_, Choice::None)
                if message.find(Cue::Topic(Topic::Place)).is_some()
                    && message.words.len() <= 5
                    && !message.shows(&[Sign::Yes, Sign::Change])
                    && self.work() != Work::Order =>
            {
                self.answer()
            }
            (Intent::Reschedule | Intent::Unclear, Choice::None)
                if self.is_expected() && message.shows(&[Sign::Refuse]) && !message.shows(&[Sign::Rebook]) =>
            {
                self.customer_declines()
            }
            (_, Choice::Slot(index)) if is_choosing => self.book(index),
            (_, Choice::Any) if is_choosing => self.book_first_open(),
            (_, Choice::Several) if is_choosing => self.ask_which(),
            // "Yes, see you tomorrow" confirms what is arranged, and "yes, send it tomorrow" is an order with a wish.
            (Intent::Accept | Intent::SlotPick, _) if self.work() != Work::Booking => self.customer_accepts(),
            (_, Choice::Another) if is_choosing && message.names_a_time() => self.pass_time_on(),
            (Intent::Reschedule, _) => self.ask_for_a_time(),
            (Intent::Accept | Intent::SlotPick, Choice::None) => self.customer_accepts(),
            (Intent::Accept | Intent::SlotPick, _) => self.ask_which(),
            _ if message.shows(&[Sign::Symptom]) => self.refer_to_a_person(),
            // "Less chilli, please" is a wish about what they have asked for. After an emergency, nobody is asked to
            // explain themselves.
            _ if matches!(intent, Intent::Inform | Intent::Edit)
                || self.has_said("reply.emergency")
                || (self.is_expected() && message.shows(&[Sign::Change])) =>
            {
                self.pass_on(TaskKind::Handoff, "The customer wrote");
                self.say("reply.passed_on", "They told us something that the business should know, so it is passed on.")
            }
            _ => self.clarify(),
        }
    }

    /// Something is arranged, or has been asked for.
    fn is_expected(&self) -> bool {
        self.stage() == Stage::Requested || self.work() == Work::Confirmation
    }

    pub(super) fn customer_accepts(&mut self) -> Option<Move> {
        // The record's list is not repeated to someone who may have changed it.
        let is_amended = ["reply.passed_on", "reply.no_medical_advice"].iter().any(|line| self.has_said(line))
            || self.reading.message.shows(&[Sign::But, Sign::Change, Sign::Stop, Sign::Negation]);
        self.give("amended", Value::when(is_amended));
        let (kind, what) = match (self.stage(), self.work(), self.open_slots().count()) {
            (Stage::Requested, ..) => return self.status_once(),
            (_, Work::Booking, 1) => return self.book_first_open(),
            (_, Work::Booking, 2..) => return self.ask_which(),
            (_, Work::Booking, _) => (TaskKind::Book, "Agree a time for a visit"),
            (_, Work::Confirmation, _) => (TaskKind::Book, "The customer confirms"),
            (_, Work::Order, _) if is_amended => (TaskKind::Order, "Read the chat for changes, then prepare the order"),
            (_, Work::Order, _) => (TaskKind::Order, "Prepare the order"),
            _ => (TaskKind::CallBack, "Call back"),
        };
        let about = self.proposal().subject.clone();
        self.pass_on(kind, &if about.is_empty() { what.to_owned() } else { format!("{what} ({about})") });
        self.enter(Stage::Requested);
        self.say("customer.requested", "They said yes. A task is recorded, and it is called requested, not done.")
    }

    fn customer_declines(&mut self) -> Option<Move> {
        if self.work() == Work::Confirmation
            && self.stage() == Stage::Proposed
            && self.fill("customer.not_agreed", OPENER_LIMIT).is_some()
        {
            let about = self.proposal().subject.clone();
            self.pass_on(TaskKind::Handoff, &format!("The customer said no ({about}). Ask what they would like"));
            self.enter(Stage::Closed);
            return self.say(
                "customer.not_agreed",
                "They said no to a notice. A person takes it up, and nothing is called off.",
            );
        }
        // Something already arranged has to be called off by a person.
        if self.work() == Work::Confirmation && self.stage() != Stage::Closed {
            self.enter(Stage::Requested);
        }
        self.decline()
    }

    fn book_first_open(&mut self) -> Option<Move> {
        let first = self.open_slots().next().map(|(index, _)| index);
        match first {
            Some(index) => self.book(index),
            None => self.pass_time_on(),
        }
    }

    fn book(&mut self, index: usize) -> Option<Move> {
        let slot = self.offered().get(index)?.clone();
        if self.dialogue.chosen.as_ref() == Some(&slot) {
            return self.status_once();
        }
        if !self.is_open(&slot) {
            self.give("gone", Value::text(slot.label));
            return self.say("customer.slot_gone", "That time is no longer free. Offering what is left.");
        }
        let earlier = self.dialogue.chosen.replace(slot.clone());
        let instead = earlier.map(|earlier| format!(", instead of {}", earlier.label)).unwrap_or_default();
        self.request(TaskKind::Book, format!("Book {}{instead}", slot.label)).slot = Some(slot.clone());
        self.give("chosen", Value::text(slot.label));
        self.enter(Stage::Requested);
        self.say("customer.requested", "They chose an offered time. It is held for them, and a booking is requested.")
    }

    fn ask_which(&mut self) -> Option<Move> {
        self.say("customer.which_slot", "They want to come, but did not single out an offered time. Asking which.")
            .or_else(|| self.ask_for_a_time())
    }

    fn ask_for_a_time(&mut self) -> Option<Move> {
        self.pass_on(TaskKind::Handoff, "The customer needs another time");
        self.say(
            "customer.ask_time",
            "They need another time but named none. Telling the business, and asking for one.",
        )
    }

    fn pass_time_on(&mut self) -> Option<Move> {
        self.pass_on(TaskKind::Handoff, "The customer asks for a time that was not offered");
        self.say("customer.other_time", "That time was not offered, so it is passed to the business and not promised.")
    }

    pub(super) fn refer_to_a_person(&mut self) -> Option<Move> {
        self.pass_on(TaskKind::Handoff, "A health question, which needs a qualified person");
        self.say(
            "reply.no_medical_advice",
            "This is a health question. No advice is given, and a person is asked to answer.",
        )
    }
}
