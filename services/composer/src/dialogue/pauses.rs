//! The moves that step back: waiting, closing and leaving.

use jiff::{ToSpan, civil::DateTime};
use vera_domain::dates::{self, DAY, HOUR};
use vera_proto::{Move, Stage, TaskKind};

use super::Turn;
use crate::understanding::{Sign, When};

const SHORTEST_WAIT: i64 = 5 * 60;
const LONGEST_WAIT: i64 = 90 * DAY;
/// The hours in which a follow-up may come, unless they named another.
const WORKING_HOURS: std::ops::Range<i8> = 9..21;

impl Turn<'_> {
    pub(super) fn opt_out(&mut self) -> Move {
        if self.reading.message.shows(&[Sign::Human]) {
            self.pass_on(TaskKind::CallBack, "They want no messages, but may want a call");
        }
        self.enter(Stage::Closed);
        self.end("They asked for no more messages. Nothing more is sent until they write START.")
    }

    pub(super) fn auto_reply(&mut self) -> Move {
        match self.history.auto_replies {
            0 => self.wait(4 * HOUR, "This is an automatic reply. Waiting 4 hours for a person to see the message."),
            1 => self.wait(DAY, "A second automatic reply, so nobody is at the phone. Waiting a day."),
            _ => self.end("Three automatic replies in a row and no person. Closing rather than talking to a machine."),
        }
    }

    pub(super) fn later(&mut self) -> Move {
        let message = &self.reading.message;
        let now = dates::in_india(self.sheet.situation.now);
        let when = When::read(message, |_| true);
        let (until, why) = match when.moment(now) {
            Some(moment) => (moment, "the time that they named"),
            None if when.days_ahead == Some(0) && message.shows(&[Sign::Busy, Sign::Later, Sign::Negation]) => {
                (in_working_hours(now.date().at(23, 0, 0, 0)), "since today does not suit them")
            }
            None => {
                let hours = if message.shows(&[Sign::Busy]) { 3 } else { 4 };
                (in_working_hours(now.saturating_add(hours.hours())), "as they named no time")
            }
        };
        let seconds = until.duration_since(now).as_secs().clamp(SHORTEST_WAIT, LONGEST_WAIT);
        let until = now.saturating_add(seconds.seconds()).strftime("%a %-d %b, %-I:%M%P");
        self.wait(seconds, &format!("They asked for time. Waiting until {until}, {why}, then following up once."))
    }

    pub(super) fn decline(&mut self) -> Option<Move> {
        let stage = self.stage();
        self.enter(Stage::Closed);
        match stage {
            Stage::Closed => Some(self.end("They have said no again, so the conversation ends without another word.")),
            Stage::Requested => {
                let booked = self.dialogue.chosen.take().map(|slot| format!("They cancel {}", slot.label));
                let what = booked.as_deref().unwrap_or("Withdraw the request made in this conversation");
                self.pass_on(TaskKind::Handoff, what).cancels_booking = booked.is_some();
                self.say("reply.withdrawn", "They took back a request, so a person is asked to withdraw it.")
            }
            _ => self.say("reply.declined", "They said no. Confirming that nothing goes ahead, with no second pitch."),
        }
    }

    pub(super) fn thanks(&mut self) -> Option<Move> {
        let why = "They said thanks, which is not a yes. Acknowledging once.";
        let answer = if self.stage() == Stage::Closed { None } else { self.say_once("reply.welcome", why) };
        answer.or_else(|| Some(self.end("They signed off, and another message would only be noise.")))
    }

    pub(super) fn clarify(&mut self) -> Option<Move> {
        if self.reading.message.shows(&[Sign::Greeting])
            && let Some(greeting) =
                self.say_once("reply.hello", "They said hello. Greeting them and restating the ask.")
        {
            return Some(greeting);
        }
        self.say_once("reply.unclear", "The reply could mean several things. Asking, since doubt is not a yes.")
            .or_else(|| {
                self.pass_on(TaskKind::Handoff, "Read a reply that was not understood");
                self.say_once(
                    "reply.still_unclear",
                    "A second reply was not understood, so a person is asked to read it.",
                )
            })
    }
}

fn in_working_hours(time: DateTime) -> DateTime {
    match time.hour() {
        hour if WORKING_HOURS.contains(&hour) => time,
        hour => time.date().saturating_add(i8::from(hour >= WORKING_HOURS.end).days()).at(10, 0, 0, 0),
    }
}
