//! Answering a question from the contexts. When the answer is not there, Vera says so and asks a person.

use vera_domain::text::{OPENER_LIMIT, REPLY_LIMIT};
use vera_proto::{Intent, Move, Stage, TaskKind, Work};

use super::{
    Turn,
    particulars::is_sum,
    retrieval::{self, Found},
    translation,
};
use crate::{
    facts::{
        Value,
        phrases::{holds_phrase, mentions, sentences, shared},
    },
    understanding::{Sign, Topic},
};

const FROM_RECORDS: &str =
    "They asked a question that the records answer. Answering it, then returning to the one ask.";
/// A question about a sum that names nothing but these is about the trigger's own.
const OF_A_BILL: &[&str] = &["owe", "pay", "due", "left", "pending", "balance", "outstanding", "remain"];

impl<'a> Turn<'a> {
    pub(super) fn answer(&mut self) -> Option<Move> {
        let message = &self.reading.message;
        let is_customer = self.sheet.is_for_customer();
        let mut topics: Vec<Topic> = message.topics().collect();
        topics.sort_unstable();
        if is_customer && (topics.contains(&Topic::Medical) || message.shows(&[Sign::Symptom])) {
            return self.refer_to_a_person();
        }
        if message.shows(&[Sign::Fraud]) && topics.is_empty() {
            return self.scam_warning(None);
        }
        if self.foreign_subject().is_some() {
            return self.off_topic();
        }
        if self.plain {
            return self.hand_over();
        }
        let requested = self.wanted_work().filter(|work| !is_customer && topics.is_empty() && *work != Work::Renewal);
        if let Some(work) = requested {
            return self.switch_to(work);
        }
        self.give("about", Value::list(topics.iter().map(|topic| Value::text(topic.name()))));
        // A loose topic that does not apply gives way to the next, and the first firm one settles what is asked.
        let (loose, rest) = topics.split_at(topics.partition_point(|topic| *topic < Topic::Rival));
        let (firm, wide) = rest.split_at(rest.partition_point(|topic| *topic < Topic::Process));
        let is_bare = message.subjects().is_empty();
        // In "why was it rejected?", the last word only names the event.
        let kind = self.sheet.situation.trigger().kind();
        let names_the_event = !is_bare && message.subjects().iter().all(|subject| holds_phrase(kind, subject));
        let of_the_event = wide.iter().filter(|topic| names_the_event && firm.is_empty() && **topic == Topic::Cause);
        (loose.iter().chain(firm.first()).chain(of_the_event).find_map(|topic| self.answer_on(*topic)))
            // A wide topic gives way to a record that has the question's own words.
            .or_else(|| self.answer_from_records())
            .or_else(|| wide.iter().filter(|_| firm.is_empty()).find_map(|topic| self.answer_on(*topic)))
            .or_else(|| (is_customer && message.names_a_time()).then(|| self.answer_on(Topic::Slots))?)
            .or_else(|| (is_bare && topics.is_empty()).then(|| self.say_more())?)
            .or_else(|| self.hand_over())
    }

    fn answer_on(&mut self, topic: Topic) -> Option<Move> {
        let is_steps = matches!(self.work(), Work::Checklist | Work::Verification) && self.stage() == Stage::Proposed;
        match topic {
            Topic::Status => self.status(),
            Topic::Price => self.price(),
            Topic::More => self.say_more(),
            Topic::Preview => self.preview(),
            Topic::Process if is_steps => self.preview(),
            Topic::Advice => (self.suggest_offer())
                .or_else(|| is_steps.then(|| self.preview())?)
                .or_else(|| self.say("answer.advice", FROM_RECORDS)),
            Topic::Slots if self.sheet.is_for_customer() => self.answer_about_times(),
            Topic::Cause => self.tell(self.particulars(|item| self.is_cause(item))),
            Topic::Amount => self.tell(self.particulars(is_sum)),
            Topic::When if self.stage() != Stage::Requested && self.names_hours() => {
                self.tell(self.particulars(|item| self.is_ahead(item)))
            }
            Topic::When => self
                .say("answer.when", FROM_RECORDS)
                .or_else(|| self.tell(self.particulars(|item| self.is_ahead(item)))),
            Topic::Haggle => {
                self.fill("answer.haggle", OPENER_LIMIT)?;
                self.pass_on(TaskKind::Handoff, "They ask for better terms");
                self.say("answer.haggle", "Only a person can agree to other terms, so one is asked.")
            }
            _ => self.say(&format!("answer.{}", topic.name()), FROM_RECORDS),
        }
    }

    pub(super) fn bargains(&self) -> bool {
        let has_terms = self.sheet.is_for_customer() || self.needs_no_draft();
        has_terms
            && self.reading.message.topics().any(|topic| matches!(topic, Topic::Haggle | Topic::Payment))
            && (self.reading.intent == Intent::Unclear || !self.reading.message.shows(&[Sign::Yes, Sign::Okay]))
    }

    fn subjects(&self) -> Vec<&'a str> {
        translation::in_english(&self.sheet, self.reading.message.subjects())
    }

    fn tell(&mut self, particulars: Option<Value<'a>>) -> Option<Move> {
        self.give("found", particulars?);
        self.say("answer.particulars", FROM_RECORDS)
    }

    pub(super) fn answer_from_records(&mut self) -> Option<Move> {
        self.retrieve(|_| true)
    }

    fn retrieve(&mut self, is_answer: impl Fn(&str) -> bool) -> Option<Move> {
        let subjects = Some(self.subjects()).filter(|subjects| !subjects.is_empty() && !self.plain)?;
        // One word in common with a statement, or with a long question, is chance.
        let is_short_question = self.reading.message.asks() && subjects.len() <= 4;
        let is_good = |found: &Found| {
            let text = found.given.first().and_then(|(_, value)| value.as_ref()?.as_text());
            found.score > usize::from(!is_short_question) && text.is_some_and(&is_answer)
        };
        let Some(found) = retrieval::search(&self.sheet, &subjects).filter(is_good) else {
            return self.tell(self.particulars_of(&subjects).filter(|_| is_short_question));
        };
        found.given.into_iter().for_each(|(name, value)| self.give(name, value));
        self.say(found.line, FROM_RECORDS)
    }

    fn price(&mut self) -> Option<Move> {
        let subjects = self.subjects();
        let is_about_the_ask = subjects.is_empty() || matches!(self.work(), Work::Renewal | Work::Registration);
        let named = self.sheet.text("service").is_some_and(|service| shared(&service, &subjects) > 0);
        let is_about_the_bill = subjects.iter().all(|subject| mentions(subject, OF_A_BILL));
        let has_no_price = matches!(self.work(), Work::Checklist | Work::CallBack | Work::Confirmation);
        let is_about_the_event = is_about_the_bill && (has_no_price || self.is_for_some());
        (is_about_the_event.then(|| self.tell(self.particulars(is_sum))).flatten())
            .or_else(|| (is_about_the_ask || named).then(|| self.say("answer.price", FROM_RECORDS))?)
            .or_else(|| self.retrieve(|text| text.contains(['₹', '%']) || mentions(text, &["free", "rs"])))
            .or_else(|| is_about_the_bill.then(|| self.tell(self.particulars(is_sum)))?)
            .or_else(|| {
                self.pass_on(TaskKind::Handoff, "Answer a question about a price");
                self.say("answer.price_unknown", "That price is not in the records. Saying so, and asking a person.")
            })
    }

    pub(super) fn status(&mut self) -> Option<Move> {
        let is_done = |kind| !matches!(kind, TaskKind::Handoff | TaskKind::CallBack);
        let closed = self.sheet.case.thread.as_ref().is_some_and(|thread| thread.closed_tasks().any(is_done));
        self.give("closed", Value::when(closed));
        self.say("answer.status", "Saying where the request stands. It is called done only once its task is closed.")
    }

    /// Showing the work commits them to nothing.
    fn preview(&mut self) -> Option<Move> {
        if self.sheet.is_for_customer() || self.needs_no_draft() || self.stage() == Stage::Requested {
            return None;
        }
        match self.work() {
            Work::Summary => self.deliver(),
            _ => self.show_draft("reply.draft", "They want to see the work before they decide, so here it is."),
        }
    }

    /// Each time that they ask for more, they get something that they have not had.
    fn say_more(&mut self) -> Option<Move> {
        let why = "They want to know more, so they get a fact that they have not had yet.";
        let lines = ["answer.more", "answer.reason", "answer.process"];
        let unsaid: Vec<_> = lines.into_iter().filter(|line| self.is_news(line)).collect();
        let limit = if self.work() == Work::Summary { REPLY_LIMIT / 2 } else { OPENER_LIMIT };
        (unsaid.into_iter().find_map(|line| self.say_within(line, why, limit)))
            .or_else(|| (self.stage() == Stage::Proposed).then(|| self.preview())?)
    }

    /// Neither the line nor, under another name, its first sentence has been said.
    fn is_news(&mut self, line: &str) -> bool {
        let said = if self.has_said(line) { None } else { self.fill(line, REPLY_LIMIT) };
        let recent = self.sheet.case.thread.iter().flat_map(|thread| &thread.recent);
        let opening = said.as_ref().and_then(|said| sentences(&said.text).next());
        opening.is_some_and(|opening| !recent.into_iter().any(|earlier| earlier.text.starts_with(opening)))
    }

    fn hand_over(&mut self) -> Option<Move> {
        self.pass_on(TaskKind::Handoff, "Answer a question that the records do not");
        self.say("answer.unknown", "The records do not hold the answer. Saying so, and asking a person.")
    }
}
