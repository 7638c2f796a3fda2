//! The dialogue state machine: from what they meant, and the stage of the conversation, to the next move.
//!
//! A conversation goes from Proposed through Drafted to Requested, or to Closed. `docs/conversations.md` has the table.

mod answers;
mod booking;
mod care;
mod edits;
mod particulars;
mod pauses;
mod retrieval;
mod slots;
mod translation;
mod turn;
mod work;

use vera_domain::text;
use vera_proto::{Case, Cases, History, Intent, Language, Move, Screening, Stage, Work};
use vera_runtime::situation;

use self::turn::Turn;
use crate::{
    Composer,
    facts::{Sheet, Value},
    understanding::{Cue, Edit, Reading, Setting, Sign, Topic},
};

impl Composer {
    /// What the case's inbound message means.
    pub(crate) fn understand<'a>(&self, case: &'a Case, screening: Option<&Screening>) -> Reading<'a> {
        let text = case.inbound.as_ref().map_or("", |inbound| &inbound.text);
        let repeated = case.history.as_ref().filter(|history| history.last_inbound == text::fingerprint(text));
        let dialogue = case.thread.as_ref().and_then(|thread| thread.dialogue.as_ref());
        let setting = Setting {
            from_customer: case.is_for_customer(),
            has_work_to_send: dialogue.is_some_and(|dialogue| {
                dialogue.stage() == Stage::Drafted
                    || dialogue.proposal.iter().any(|proposal| proposal.work() == Work::Order)
            }),
            repeats: repeated.map_or(0, |history| history.last_inbound_count),
            scam: screening.filter(|found| found.signs().next().is_some()).map_or(0.0, |found| found.confidence),
        };
        self.reader.read(text, setting)
    }

    /// The move that answers a reading.
    pub(crate) fn decide(
        &self,
        cases: &Cases,
        case: &Case,
        reading: &Reading,
        screening: Option<&Screening>,
        plain: bool,
    ) -> Move {
        let (situation, no_history) = (situation::of(cases, case), History::default());
        let history = case.history.as_ref().unwrap_or(&no_history);
        let mut sheet = Sheet::new(&situation, case);
        let spoken = [reading.language, history.language()].into_iter().find(|known| *known != Language::Unspecified);
        sheet.language = spoken.unwrap_or(sheet.language);
        let mut turn = Turn {
            reading,
            lexicon: &self.reader.lexicon,
            library: self.library(case),
            sheet,
            history,
            plain,
            dialogue: case.thread.as_ref().and_then(|thread| thread.dialogue.clone()).unwrap_or_default(),
            given: Vec::with_capacity(12),
            task: None,
        };
        turn.give("plain", Value::when(plain));
        turn.give("opted_out", Value::when(history.opted_out));
        turn.give("leaving", Value::when(reading.hints_at_leaving));
        turn.give("wrote", Value::text(reading.message.text));
        turn.recover_proposal();
        turn.next_move(screening).unwrap_or_else(|| turn.end("Nothing new is left to say, so the conversation rests."))
    }
}

impl Turn<'_> {
    fn next_move(&mut self, screening: Option<&Screening>) -> Option<Move> {
        if self.reading.urgent {
            return self.emergency();
        }
        if let Some(answer) = self.unreadable() {
            return Some(answer);
        }
        match (self.reading.intent, self.stage()) {
            (Intent::OptOut, _) => Some(self.opt_out()),
            // From someone who never left, "start" answers the ask.
            (Intent::OptIn, Stage::Proposed | Stage::Drafted) if !self.history.opted_out => self.accept(),
            (Intent::OptIn, _) => self.say("reply.welcome_back", "They wrote START, so messages may resume."),
            (Intent::AutoReply, _) => Some(self.auto_reply()),
            (Intent::Later, _) => Some(self.later()),
            (Intent::Emergency, _) => self.emergency(),
            (Intent::ScamCheck, _) => self.scam_warning(screening),
            (Intent::WrongPerson, _) => self.wrong_person(),
            (Intent::WantsHuman, _) => self.call_back(),
            (Intent::Abuse, _) => self.apologise(),
            (Intent::Decline | Intent::Inform | Intent::OffTopic | Intent::Unclear, _) if self.orders_other_work() => {
                self.accept()
            }
            (Intent::OffTopic, _) => self.off_topic(),
            (Intent::Question, _) => self.answer(),
            // "Can you do it for 6500" is a counter-offer, and no yes.
            (Intent::Accept | Intent::SlotPick | Intent::Unclear, _) if self.bargains() => self.answer(),
            (Intent::Thanks, _) => self.thanks(),
            _ if self.sheet.is_for_customer() => self.serve_customer(),
            (Intent::Decline, _) => self.decline(),
            (Intent::Accept, _) => self.accept(),
            (Intent::Edit, _) => self.edit(),
            (Intent::Inform, _) => self.take_note(),
            (Intent::SlotPick | Intent::Reschedule | Intent::Unclear | Intent::Unspecified, _) => self.clarify(),
        }
    }

    fn accept(&mut self) -> Option<Move> {
        if self.sheet.is_for_customer() {
            return self.customer_accepts();
        }
        let message = &self.reading.message;
        let commits = self.stage() == Stage::Drafted || self.needs_no_draft();
        match (self.stage(), self.wanted_work()) {
            _ if message.find(Cue::Edit(Edit::About)).or(message.find(Cue::Edit(Edit::AboutBefore))).is_some()
                && !commits =>
            {
                self.edit()
            }
            (_, Some(work)) => self.switch_to(work),
            (Stage::Drafted, None) if message.find(Cue::Topic(Topic::Preview)).is_some() => self.answer(),
            // Nothing is requested on the strength of "could you do that?", or of an "ok" to something else.
            _ if commits && message.asks() && !message.says_yes() => self.answer(),
            _ if commits && self.has_just_digressed() && !message.shows(&[Sign::Yes, Sign::Go]) => self.thanks(),
            (Stage::Unspecified | Stage::Proposed | Stage::Closed, None) => self.deliver(),
            (Stage::Drafted, None) => self.confirm(),
            (Stage::Requested, None) => self.status_once(),
        }
    }
}
