//! Answering a question from the contexts. When the answer is not there, Vera says so and asks a person.

use vera_domain::text::{OPENER_LIMIT, REPLY_LIMIT};
use vera_proto::{Move, Stage, TaskKind, Work};

use super::{Turn, retrieval};
use crate::{
    facts::{
        Value,
        phrases::{sentences, shared},
    },
    understanding::{Sign, Topic},
};

const FROM_RECORDS: &str =
    "They asked a question that the records answer. Answering it, then returning to the one ask.";

impl Turn<'_> {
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
        // A wide topic gives way to a record that has the question's own words.
        let (narrow, wide) = topics.split_at(topics.partition_point(|topic| *topic < Topic::Process));
        let is_bare = message.subjects().is_empty();
        // A loose topic that does not apply gives way to the next, and any other settles what is asked.
        let tried = narrow.iter().position(|topic| !matches!(topic, Topic::Undo | Topic::Advice | Topic::Fee));
        (narrow.iter().take(tried.map_or(narrow.len(), |last| last + 1)).find_map(|topic| self.answer_on(*topic)))
            .or_else(|| self.answer_from_records())
            .or_else(|| wide.iter().filter(|_| narrow.is_empty()).find_map(|topic| self.answer_on(*topic)))
            .or_else(|| (is_customer && message.names_a_time()).then(|| self.answer_on(Topic::Slots))?)
            .or_else(|| (is_bare && topics.is_empty()).then(|| self.say_more())?)
            .or_else(|| self.hand_over())
    }

    fn answer_on(&mut self, topic: Topic) -> Option<Move> {
        match topic {
            Topic::Status => self.status(),
            Topic::Price => self.price(),
            Topic::More => self.say_more(),
            Topic::Preview => self.preview(),
            Topic::Slots if self.sheet.is_for_customer() => self.answer_about_times(),
            _ => self.say(&format!("answer.{}", format!("{topic:?}").to_lowercase()), FROM_RECORDS),
        }
    }

    pub(super) fn answer_from_records(&mut self) -> Option<Move> {
        let subjects = self.reading.message.subjects();
        // One word in common with a statement, or with a long question, is chance.
        let least = if self.reading.message.asks() && subjects.len() <= 4 { 1 } else { 2 };
        let found = retrieval::search(&self.sheet, &subjects).filter(|found| found.score >= least && !self.plain)?;
        let line = found.line;
        found.given.into_iter().for_each(|(name, value)| self.give(name, value));
        self.say(line, FROM_RECORDS)
    }

    fn price(&mut self) -> Option<Move> {
        let subjects = self.reading.message.subjects();
        let is_about_the_ask = subjects.is_empty() || matches!(self.work(), Work::Renewal | Work::Registration);
        let named = self.sheet.text("service").is_some_and(|service| shared(&service, &subjects) > 0);
        let known = if is_about_the_ask || named { self.say("answer.price", FROM_RECORDS) } else { None };
        known.or_else(|| self.answer_from_records()).or_else(|| {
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
        let needs_no_draft = matches!(self.work(), Work::Renewal | Work::Registration | Work::CallBack);
        if self.sheet.is_for_customer() || needs_no_draft || self.stage() == Stage::Requested {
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
