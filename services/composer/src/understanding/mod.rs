//! From a reply's text to its intent. Exact rules settle what must never be missed, and a small model the rest.

mod cues;
mod evidence;
mod model;
pub(crate) mod sound;
mod when;

use vera_classifier::{Features, Model, language};
use vera_domain::text;
use vera_proto::{Intent, Language};

use self::evidence::Evidence;
pub use self::{
    cues::{Adviser, Cue, Edit, Lexicon, Message, Sense, Sign, Topic, Wanted},
    model::{MODEL, MODEL_PATH, train},
    when::When,
};
use crate::Error;

pub struct Reader {
    pub lexicon: Lexicon,
    model: Model<'static>,
}

/// What is known of a message besides its text.
#[derive(Clone, Copy, Default)]
pub struct Setting {
    pub from_customer: bool,
    /// A draft or an order is waiting to be sent, so "don't send" may well mean that.
    pub has_work_to_send: bool,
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
    /// It could be a wish to hear no more, so the answer should say how to leave.
    pub hints_at_leaving: bool,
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
        let language = if evidence.has_no_text() { Language::Unspecified } else { language };
        let urgent = evidence.is_emergency();
        let (intent, confidence) = evidence.by_rule(urgent).map_or_else(|| evidence.by_model(), |intent| (intent, 1.0));
        let hints_at_leaving = evidence.hints_at_leaving();
        Reading { message, intent, confidence, language, urgent, hints_at_leaving }
    }
}
