//! Replies that set the topic aside: emergencies, scams, anger, and requests that are for someone else.

use vera_proto::{Move, Named, Screening, Stage, TaskKind};

use super::Turn;
use crate::{
    facts::Value,
    understanding::{Adviser, Cue, Sign, Topic},
};

impl Turn<'_> {
    pub(super) fn emergency(&mut self) -> Option<Move> {
        self.pass_on(TaskKind::Handoff, "Possible medical emergency; call them now").urgent = true;
        self.say(
            "reply.emergency",
            "This may be a medical emergency. Pointing to 112 and alerting a person, with no advice.",
        )
    }

    pub(super) fn scam_warning(&mut self, screening: Option<&Screening>) -> Option<Move> {
        let message = &self.reading.message;
        if message.find(Cue::Topic(Topic::Secret)).is_some()
            && !message.shows(&[Sign::Forwarded])
            && message.words.len() <= 8
        {
            return self.say("answer.secret", "They offer a secret code. Telling them to give it to nobody.");
        }
        if let Some(screening) = screening.filter(|screening| screening.scam) {
            let reasons = screening.signs().filter_map(|sign| self.fill(&format!("scam.{}", sign.name()), 100));
            let reasons = Value::list(reasons.take(2).map(|reason| Value::text(reason.text)));
            self.give("reasons", reasons);
            return self
                .say("reply.scam", "The message has the marks of a scam. Warning them, with the reason and 1930.");
        }
        if self.has_said("reply.scam") {
            return self.say("reply.scam", "They ask about the scam that they forwarded. Repeating the warning.");
        }
        match message.shows(&[Sign::Forwarded, Sign::Bait]) || message.words.len() > 8 {
            true => self.say("reply.maybe_scam", "They ask about a possible scam. Giving the safe course and 1930."),
            false => self.say("reply.is_this_real", "They doubt that a message is real. Saying what we never ask for."),
        }
    }

    /// A channel writes a message that has no text as "[voice note]", "[image]" or "[attachment]".
    pub(super) fn unreadable(&mut self) -> Option<Move> {
        let text = self.reading.message.text;
        let line = match text {
            "[voice note]" => "reply.voice_note",
            "[image]" | "[attachment]" => "reply.attachment",
            _ => return None,
        };
        if self.history.last_inbound == vera_domain::text::fingerprint(text) {
            return Some(self.end("Another message with no text, and they have already been asked to type."));
        }
        if line == "reply.attachment" {
            self.pass_on(TaskKind::Handoff, "Look at what they sent");
        }
        self.say(line, "The message has no text, so they are asked to type.")
    }

    pub(super) fn wrong_person(&mut self) -> Option<Move> {
        self.enter(Stage::Closed);
        self.pass_on(TaskKind::Handoff, "Correct this contact, which reaches someone else");
        self.say_once("reply.wrong_person", "This number reaches someone else. Apologising once, and writing no more.")
    }

    pub(super) fn call_back(&mut self) -> Option<Move> {
        self.pass_on(TaskKind::CallBack, "Call back");
        self.say("reply.call_back", "They want a person, so a call back is requested.")
    }

    pub(super) fn apologise(&mut self) -> Option<Move> {
        let apology = self.say_once("reply.sorry", "They are angry but did not ask us to stop. One apology, no pitch.");
        apology.or_else(|| Some(self.end("They are still angry after an apology, so the conversation ends.")))
    }

    pub(super) fn off_topic(&mut self) -> Option<Move> {
        self.answer_from_records().or_else(|| self.turn_down())
    }

    /// Declines by name what Vera does not do.
    pub(super) fn turn_down(&mut self) -> Option<Move> {
        let why = "The request is outside what Vera does. Declining it plainly and returning to the topic.";
        let Some((adviser, subject)) = self.foreign_subject() else {
            let is_request = self.reading.message.asks() || !self.reading.message.shows(&[Sign::Greeting]);
            return if is_request { self.say("reply.off_topic", why) } else { self.clarify() };
        };
        self.give("foreign", Value::text(subject));
        self.give("adviser", Value::text(format!("{adviser:?}")));
        self.say("reply.off_topic", why)
    }

    pub(super) fn foreign_subject(&self) -> Option<(Adviser, String)> {
        let message = &self.reading.message;
        message.hits.iter().find_map(|hit| {
            let Cue::Elsewhere(adviser) = hit.cue else { return None };
            let subject = message.quote(hit.words.clone());
            let is_acronym = adviser == Adviser::Accountant && !subject.to_lowercase().contains(['a', 'e']);
            Some((adviser, if is_acronym { subject.to_uppercase() } else { subject.to_owned() }))
        })
    }
}
