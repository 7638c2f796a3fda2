//! Weighing the model's odds against the cues. The costlier a mistake, the more an intent needs.

use vera_classifier::Prediction;
use vera_domain::{emergency, opt_out, phrases::Hit, text::SHORTEST_SCAM};
use vera_proto::Intent;

use super::{Cue, Message, Sense, Setting, Sign, Topic};

const FAINT: f32 = 0.04;
const POSSIBLE: f32 = 0.15;
/// Below this, the model's best guess is not acted on.
const LIKELY: f32 = 0.3;
const EVEN: f32 = 0.5;
/// What the model needs to act with no cue behind it, or against one.
const SURE: f32 = 0.75;
const CERTAIN: f32 = 0.9;
/// Few canned greetings have fewer words.
const SENTENCE: usize = 6;

pub struct Evidence<'a> {
    pub message: &'a Message<'a>,
    pub odds: Prediction<'static>,
    pub setting: Setting,
}

impl Evidence<'_> {
    pub fn by_rule(&self, urgent: bool) -> Option<Intent> {
        match () {
            // Despair can sound like a goodbye, so beside an emergency only a request in so many words counts.
            () if urgent && !self.shows(&[Sign::Leave]) => Some(Intent::Emergency),
            () if self.is_opt_out() => Some(Intent::OptOut),
            () if urgent => Some(Intent::Emergency),
            () if opt_out::is_opt_in(self.message.text) => Some(Intent::OptIn),
            () if self.has_no_text() => Some(Intent::Unclear),
            () if self.is_scam() => Some(Intent::ScamCheck),
            () if self.is_canned() => Some(Intent::AutoReply),
            () => None,
        }
    }

    pub fn is_emergency(&self) -> bool {
        // A clinic's away message may well name the symptoms that cannot wait.
        let is_notice = self.shows(&[Sign::Canned]) && self.chance(&["auto_reply"]) > EVEN;
        (self.chance(&["emergency"]) >= EVEN && self.message.words.len() > 2)
            || (!is_notice && emergency::is_described(&self.message.words))
    }

    /// In doubt, it is honoured. The words set how much doubt that takes.
    fn is_opt_out(&self) -> bool {
        let (message, chance) = (self.message, self.chance(&["opt_out"]));
        let (leaves, for_good) = (self.shows(&[Sign::Leave]), self.shows(&[Sign::Forever]));
        // "Don't remove me" has every word of a request to leave.
        let goes_on = leaves || self.shows(&[Sign::But]) || (for_good && chance >= EVEN);
        if self.shows(&[Sign::NoObjection]) && !goes_on {
            return false;
        }
        let is_negative = self.shows(&[Sign::Leave, Sign::Stop, Sign::Negation, Sign::No, Sign::Refuse])
            || message.means(&[Sense::Not, Sense::Halt, Sense::Remove, Sense::Bother, Sense::Threat]);
        if (is_negative || chance > 0.01) && opt_out::is_requested(&message.words) {
            let names_a_pause =
                self.shows(&[Sign::Later]) || (self.shows(&[Sign::Until, Sign::Busy]) && self.is_timed());
            // "Not later" rules a pause out.
            return for_good || !names_a_pause || self.shows(&[Sign::NoObjection]) || self.chance(&["later"]) < SURE;
        }
        if leaves {
            // "Don't message today" asks for less, and a footer, a question or an edit can use the same words.
            let other_uses = ["auto_reply", "scam_check", "question", "edit", "later", "wants_human", "reschedule"];
            let is_plain = (for_good || self.leaves_without_limit()) && self.chance(&other_uses) < SURE;
            return (is_plain || chance >= LIKELY) && !self.is_scam();
        }
        let is_about_us = for_good
            || self.shows(&[Sign::Contact])
            || message.means(&[Sense::Messages, Sense::Writing, Sense::Record, Sense::Bother, Sense::Threat]);
        let is_narrowed = self.shows(&[Sign::Work, Sign::Later, Sign::Human, Sign::Fraud]) || self.is_timed();
        let is_other_use =
            self.has(Cue::NotOurMessages) || self.has(Cue::ForAWhile) || self.shows(&[Sign::Quoted, Sign::Canned]);
        let may_mean_the_work =
            self.setting.has_work_to_send && message.words.len() <= 3 && !for_good && !self.shows(&[Sign::Contact]);
        // "How far is it from the bus stop?"
        let asks_of_business =
            message.asks() && message.topics().any(|topic| (Topic::Rival..Topic::Process).contains(&topic));
        let needed = match (is_negative, is_about_us) {
            _ if may_mean_the_work => return false,
            _ if is_other_use => SURE,
            (true, true) if !is_narrowed && !asks_of_business => POSSIBLE,
            (true, true) => EVEN,
            // "Send the message" and "who gets these messages?" have our words, and nothing against them.
            (false, _) if self.shows(&[Sign::Go]) && message.words.len() <= 4 => return false,
            (false, _) if message.asks() => CERTAIN,
            (true, false) | (false, true) if !is_narrowed && !message.means(&[Sense::ThisOne]) => EVEN,
            _ => SURE,
        };
        chance >= needed && !self.is_scam()
    }

    /// Some clause asks to be left alone, and names neither a time nor the work.
    fn leaves_without_limit(&self) -> bool {
        let message = self.message;
        let limits = |hit: &Hit<Cue>| hit.cue.names_a_time() || matches!(hit.cue, Cue::Sign(Sign::Later | Sign::Work));
        let is_free = |leave: &Hit<Cue>| {
            // The "stop" of "stop, don't post that" is about the post.
            (leave.words.len() > 1 || !self.shows(&[Sign::Work]))
                && !message.hits.iter().any(|hit| limits(hit) && message.clause_of(hit) == message.clause_of(leave))
        };
        message.hits.iter().any(|hit| hit.cue == Cue::Sign(Sign::Leave) && is_free(hit))
    }

    /// They may have meant to leave, though that is not the best reading.
    pub fn hints_at_leaving(&self) -> bool {
        self.chance(&["opt_out"]) >= FAINT
    }

    /// A channel writes "[image]" for a message with none.
    pub fn has_no_text(&self) -> bool {
        let Message { text, words, .. } = self.message;
        words.is_empty() || (words.len() <= 2 && text.starts_with('[') && text.ends_with(']'))
    }

    /// The screen can be wrong on an ordinary reply, so its finding needs some support.
    fn is_scam(&self) -> bool {
        let has_bait = self.shows(&[Sign::Bait, Sign::Fraud]);
        let is_ordinary = !matches!(self.odds.best(), ("scam_check" | "off_topic" | "inform", _) | (_, ..EVEN));
        let is_supported = !is_ordinary || (has_bait && self.chance(&["auto_reply"]) < CERTAIN);
        self.setting.scam >= f64::from(if has_bait { EVEN } else { CERTAIN })
            && self.message.words.len() >= SHORTEST_SCAM
            && (is_supported || self.chance(&["scam_check"]) > LIKELY)
    }

    fn is_canned(&self) -> bool {
        let phrases = self.message.signs().filter(|sign| *sign == Sign::Canned).count();
        let is_stuck = self.setting.repeats >= 2 && self.message.words.len() >= SENTENCE && !self.has(Cue::Personal);
        // One personal word, such as "but", turns set phrases into courtesies. Nobody types three of them.
        let courtesies = self.message.signs().filter(|sign| *sign == Sign::Courtesy).count();
        let is_formula = courtesies >= 3 && !self.message.says_yes() && !self.message.asks();
        is_stuck || is_formula || (phrases >= 2 && self.chance(&["auto_reply"]) > LIKELY)
    }

    pub fn by_model(&self) -> (Intent, f32) {
        let mut chances: Vec<(Intent, f32)> = Vec::with_capacity(8);
        for (label, chance) in self.odds.iter().filter(|(_, chance)| *chance > 0.02) {
            let named = Intent::from_str_name(&format!("INTENT_{}", label.to_ascii_uppercase()));
            let intent = self.allowed(named.unwrap_or(Intent::Unclear), chance);
            match chances.iter_mut().find(|(known, _)| *known == intent) {
                Some((_, sum)) => *sum += chance,
                None => chances.push((intent, chance)),
            }
        }
        let (intent, chance) = chances.into_iter().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default();
        let is_guess = chance < LIKELY || intent == Intent::Unclear;
        let intent = match intent {
            _ if is_guess && self.message.asks() && self.message.words.len() > 1 => Intent::Question,
            _ if is_guess && self.shows(&[Sign::Later]) && !self.shows(&[Sign::Now]) => Intent::Later,
            _ if is_guess => Intent::Unclear,
            Intent::Accept if self.is_clear_yes(chance) => Intent::Accept,
            Intent::Accept if self.message.asks() => Intent::Question,
            Intent::Accept => Intent::Unclear,
            intent => intent,
        };
        (intent, chance)
    }

    /// The intent that a label stands for, given who is writing and what the rules have already ruled out.
    fn allowed(&self, intent: Intent, chance: f32) -> Intent {
        let (customer, asks) = (self.setting.from_customer, self.message.asks());
        let lacks = |sign| !self.shows(&[sign]) && chance < SURE;
        match intent {
            Intent::OptOut if self.is_timed() || self.shows(&[Sign::Later]) => self.instead_of_later(chance),
            Intent::OptOut => Intent::Decline,
            Intent::Emergency => Intent::Inform,
            Intent::WrongPerson if lacks(Sign::WrongPerson) || self.has(Cue::NotOurMessages) => Intent::Unclear,
            Intent::AutoReply if self.shows(&[Sign::Quoted]) && asks => Intent::ScamCheck,
            Intent::AutoReply if self.has(Cue::Personal) && !self.has(Cue::Footer) && (asks || chance < CERTAIN) => {
                Intent::Unclear
            }
            Intent::AutoReply if self.message.words.len() < SENTENCE && lacks(Sign::Canned) => Intent::Unclear,
            Intent::Later => self.instead_of_later(chance),
            Intent::Inform | Intent::OffTopic if self.shows(&[Sign::Later]) && !asks && chance < SURE => Intent::Later,
            Intent::SlotPick if !customer && self.shows(&[Sign::Yes, Sign::Go]) => Intent::Accept,
            Intent::SlotPick | Intent::Reschedule if !customer && self.is_timed() => self.instead_of_later(chance),
            Intent::SlotPick | Intent::Reschedule if !customer && self.shows(&[Sign::Later]) => Intent::Later,
            Intent::SlotPick | Intent::Reschedule if !customer => Intent::Inform,
            Intent::Edit if customer && self.is_timed() => Intent::Reschedule,
            intent => intent,
        }
    }

    /// A wait answers nothing, so a day or an hour in a message is not enough to bring one.
    fn instead_of_later(&self, chance: f32) -> Intent {
        let (defers, busy, asks) = (self.shows(&[Sign::Later]), self.shows(&[Sign::Busy]), self.message.asks());
        let gets_back = self.has(Cue::GetBack);
        let wants_a_time = self.shows(&[Sign::Rebook, Sign::Pick]) || asks || (self.is_timed() && !busy && !defers);
        match () {
            () if self.setting.from_customer && wants_a_time && !gets_back => Intent::Reschedule,
            () if self.says_go_now() => Intent::Accept,
            () if !defers && !busy && self.shows(&[Sign::Go]) && self.has(Cue::ForAWhile) => Intent::Accept,
            () if defers || busy => Intent::Later,
            () if asks && !gets_back && chance < CERTAIN => Intent::Question,
            () if self.shows(&[Sign::Change]) => Intent::Edit,
            () if self.is_timed() || chance >= EVEN => Intent::Later,
            () => Intent::Unclear,
        }
    }

    /// "Do it now", or "send it, I'll read it later".
    fn says_go_now(&self) -> bool {
        let message = self.message;
        let is_alone = |go: &Hit<Cue>| {
            let mut beside = message.hits.iter().filter(|hit| message.clause_of(hit) == message.clause_of(go));
            go.words.len() > 1
                && !beside.any(|hit| {
                    hit.cue.names_a_time() || matches!(hit.cue, Cue::Sign(Sign::Later | Sign::Until) | Cue::GetBack)
                })
        };
        let is_go = |hit: &&Hit<Cue>| hit.cue == Cue::Sign(Sign::Go);
        let gives_an_order = message.hits.iter().filter(is_go).any(|go| is_alone(go) && message.clause_of(go) == 0);
        (self.shows(&[Sign::Now]) && !self.shows(&[Sign::Refuse, Sign::Busy]) && !self.shows(&[Sign::Later]))
            || (gives_an_order
                && self.has(Cue::GetBack)
                && !self.shows(&[Sign::But, Sign::Busy, Sign::Negation])
                && !self.is_timed())
    }

    /// Doubt is never taken for a yes.
    fn is_clear_yes(&self, chance: f32) -> bool {
        let hedges = [Sign::Doubt, Sign::Condition, Sign::Refuse, Sign::No, Sign::Negation, Sign::Stop];
        chance >= [EVEN, SURE, CERTAIN][usize::from(!self.message.says_yes()) + usize::from(self.shows(&hedges))]
    }

    fn is_timed(&self) -> bool {
        self.message.names_a_time()
    }

    fn has(&self, cue: Cue) -> bool {
        self.message.find(cue).is_some()
    }

    fn shows(&self, signs: &[Sign]) -> bool {
        self.message.shows(signs)
    }

    /// That it is one of these.
    fn chance(&self, labels: &[&str]) -> f32 {
        labels.iter().map(|label| self.odds.probability(label)).sum()
    }
}
