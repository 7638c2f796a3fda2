//! From a reply's text to its intent. Exact rules settle what must never be missed, and a small model the rest.

mod cues;
mod model;
mod when;

use vera_classifier::{Features, Model, Prediction, language};
use vera_domain::{emergency, opt_out, text};
use vera_proto::{Intent, Language};

pub use self::{
    cues::{Adviser, Cue, Edit, Lexicon, Message, Sign, Topic, Wanted},
    model::{MODEL, MODEL_PATH, train},
    when::When,
};
use crate::Error;

/// Below this, the model's best guess is not acted on.
const SURE_ENOUGH: f32 = 0.3;
/// A yes has effects, so it needs more, unless it is said outright.
const SURE_OF_YES: f32 = 0.55;
/// What the model needs to act alone on something that binds or alarms.
const SURE_ALONE: f32 = 0.75;
/// An opt-out is honoured on less than an even chance.
const MAY_BE_LEAVING: f32 = 0.3;
/// No canned greeting, and no scam worth a warning, is shorter.
const SENTENCE: usize = 6;

pub struct Reader {
    pub lexicon: Lexicon,
    model: Model<'static>,
}

/// What is known of a message besides its text.
#[derive(Clone, Copy, Default)]
pub struct Setting {
    pub from_customer: bool,
    /// How many times in a row they have already sent this very text.
    pub repeats: u32,
    /// The scam screen's probability, when it can say what gave the message away.
    pub scam: f64,
}

pub struct Reading<'a> {
    pub message: Message<'a>,
    pub intent: Intent,
    /// From 0 to 1. An exact rule gives 1.
    pub confidence: f32,
    /// Unspecified when the message does not tell.
    pub language: Language,
    /// It describes an emergency, although its intent may be to opt out.
    pub urgent: bool,
}

impl Reader {
    /// With a model file such as [`MODEL`].
    pub fn new(model: &'static [u8]) -> Result<Self, Error> {
        Ok(Self { lexicon: Lexicon::new()?, model: Model::read(model)? })
    }

    pub fn read<'a>(&self, text: &'a str, setting: Setting) -> Reading<'a> {
        let (message, folded) = (self.lexicon.scan(text), text::fold(text));
        let mut features = Features::of(&folded);
        let language = match language::detect_with(&folded, Some(&features)) {
            Some(language::Language::English) => Language::English,
            Some(language::Language::Hinglish) => Language::Hinglish,
            Some(language::Language::Hindi) => Language::Hindi,
            None => Language::Unspecified,
        };
        model::add_cues(&mut features, &message);
        let evidence = Evidence { message: &message, odds: self.model.predict(&features), setting };
        let urgent = evidence.is_emergency();
        let (intent, confidence) = evidence.by_rule(urgent).map_or_else(|| evidence.by_model(), |intent| (intent, 1.0));
        Reading { message, intent, confidence, language, urgent }
    }
}

struct Evidence<'a> {
    message: &'a Message<'a>,
    odds: Prediction<'static>,
    setting: Setting,
}

impl Evidence<'_> {
    fn by_rule(&self, urgent: bool) -> Option<Intent> {
        let rules = [
            (Intent::OptOut, Self::is_opt_out as fn(&Self) -> bool),
            (Intent::OptIn, |this| opt_out::is_opt_in(this.message.text)),
            (Intent::Unclear, |this| this.message.words.is_empty() || this.is_stand_in()),
            (Intent::ScamCheck, Self::is_scam),
            (Intent::AutoReply, Self::is_canned),
        ];
        let found = rules.into_iter().find(|(_, holds)| holds(self)).map(|(intent, _)| intent);
        if urgent && found != Some(Intent::OptOut) { Some(Intent::Emergency) } else { found }
    }

    fn is_emergency(&self) -> bool {
        let needed = if self.shows(&[Sign::Symptom]) { 0.5 } else { SURE_ALONE };
        // A clinic's away message may well name the symptoms that cannot wait.
        let is_notice = self.shows(&[Sign::Canned]) && self.chance("auto_reply") > 0.5;
        self.chance("emergency") >= needed || (emergency::is_described(&self.message.words) && !is_notice)
    }

    fn is_opt_out(&self) -> bool {
        let for_good = self.shows(&[Sign::Forever]);
        if opt_out::is_requested(&self.message.words) {
            return for_good || !self.names_a_pause() || self.chance("opt_out") > self.chance("later");
        }
        let mut leaving = self.message.hits.iter().filter(|hit| hit.cue == Cue::Sign(Sign::Leave)).peekable();
        if leaving.peek().is_none() {
            let grounds = [Sign::Stop, Sign::Forever, Sign::Negation, Sign::Refuse, Sign::Insult];
            let needed = if self.shows(&grounds) { 0.45 } else { 0.6 };
            return self.chance("opt_out") >= needed && !self.shows(&[Sign::NoObjection]);
        }
        let is_limited = |clause| {
            let mut others = self.message.hits.iter().filter(|hit| self.message.clause_of(hit) == clause);
            others.any(|hit| hit.cue.names_a_time() || matches!(hit.cue, Cue::Sign(Sign::Later)))
        };
        if !for_good && leaving.all(|hit| is_limited(self.message.clause_of(hit))) {
            return self.chance("opt_out") >= 0.5;
        }
        // Someone else's footer, a question about leaving, or an edit can use the same words.
        let other_uses = ["auto_reply", "scam_check", "question", "edit", "later", "accept", "inform", "wants_human"];
        let is_other_use = other_uses.iter().any(|label| self.chance(label) > 0.5) || self.is_scam();
        self.chance("opt_out") >= MAY_BE_LEAVING || !is_other_use
    }

    /// "[image]" stands for a message with no text.
    fn is_stand_in(&self) -> bool {
        self.message.words.len() <= 2 && self.message.text.starts_with('[') && self.message.text.ends_with(']')
    }

    fn names_a_pause(&self) -> bool {
        self.shows(&[Sign::Later]) || (self.shows(&[Sign::Until, Sign::Busy]) && self.message.names_a_time())
    }

    /// The screen can be wrong on an ordinary reply, so its flag needs some support.
    fn is_scam(&self) -> bool {
        let has_bait = self.shows(&[Sign::Bait, Sign::Fraud]);
        let is_ordinary = !matches!(self.odds.best(), ("scam_check" | "off_topic" | "inform", _) | (_, ..0.6));
        self.setting.scam >= if has_bait { 0.5 } else { 0.9 }
            && self.message.words.len() >= SENTENCE
            && (self.chance("scam_check") > 0.2 || !is_ordinary || (has_bait && self.chance("auto_reply") < 0.9))
    }

    fn is_canned(&self) -> bool {
        let phrases = self.message.signs().filter(|sign| *sign == Sign::Canned).count();
        let is_stuck = self.setting.repeats >= 2 && self.message.words.len() >= SENTENCE;
        is_stuck || (phrases >= 2 && self.chance("auto_reply") > 0.2)
    }

    fn by_model(&self) -> (Intent, f32) {
        let mut chances: Vec<(Intent, f32)> = Vec::with_capacity(20);
        for (label, chance) in self.odds.iter() {
            let intent = self.allowed(intent_named(label), chance);
            match chances.iter_mut().find(|(known, _)| *known == intent) {
                Some((_, sum)) => *sum += chance,
                None => chances.push((intent, chance)),
            }
        }
        let (intent, chance) = chances.into_iter().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default();
        let is_guess = chance < SURE_ENOUGH || intent == Intent::Unclear;
        match intent {
            _ if is_guess && self.message.asks() && self.message.words.len() > 1 => (Intent::Question, chance),
            _ if is_guess => (Intent::Unclear, chance),
            Intent::Accept => (self.checked_yes(chance), chance),
            _ => (intent, chance),
        }
    }

    /// The intent that a label stands for, given who is writing and what the rules have already ruled out.
    fn allowed(&self, intent: Intent, chance: f32) -> Intent {
        let (customer, timed) = (self.setting.from_customer, self.message.names_a_time());
        let lacks = |sign| !self.shows(&[sign]) && chance < SURE_ALONE;
        match intent {
            Intent::OptOut if timed || self.shows(&[Sign::Later]) => Intent::Later,
            Intent::OptOut => Intent::Decline,
            Intent::Emergency => Intent::Inform,
            Intent::WrongPerson if lacks(Sign::WrongPerson) => Intent::Unclear,
            Intent::AutoReply if self.message.words.len() < SENTENCE && lacks(Sign::Canned) => Intent::Unclear,
            Intent::SlotPick if !customer && self.shows(&[Sign::Yes, Sign::Go]) => Intent::Accept,
            Intent::SlotPick | Intent::Reschedule if !customer && timed => Intent::Later,
            Intent::SlotPick | Intent::Reschedule if !customer => Intent::Inform,
            Intent::Edit if customer && timed => Intent::Reschedule,
            intent => intent,
        }
    }

    /// Doubt is never taken for a yes.
    fn checked_yes(&self, chance: f32) -> Intent {
        let is_outright = self.shows(&[Sign::Yes, Sign::Go, Sign::Okay, Sign::NoObjection]);
        let is_hedged = self.shows(&[Sign::Doubt, Sign::Condition, Sign::Refuse, Sign::No, Sign::Negation]);
        let needed = match (is_outright, is_hedged) {
            (true, false) => SURE_ENOUGH,
            (false, false) | (true, true) => SURE_OF_YES,
            (false, true) => SURE_ALONE,
        };
        if chance >= needed && !self.shows(&[Sign::Doubt]) { Intent::Accept } else { Intent::Unclear }
    }

    fn shows(&self, signs: &[Sign]) -> bool {
        self.message.shows(signs)
    }

    fn chance(&self, label: &str) -> f32 {
        self.odds.probability(label)
    }
}

fn intent_named(label: &str) -> Intent {
    Intent::from_str_name(&format!("INTENT_{}", label.to_ascii_uppercase())).unwrap_or(Intent::Unclear)
}
