//! The cues that the files in `phrases/` find in a message.

use std::ops::Range;

use serde::Deserialize;
use vera_domain::phrases::{self, Hit, PhraseError, Phrasebook, Word};

use crate::facts::phrases::topics;

const FILES: [&str; 4] = [
    include_str!("../../phrases/senses.txt"),
    include_str!("../../phrases/time.txt"),
    include_str!("../../phrases/intents.txt"),
    include_str!("../../phrases/topics.txt"),
];
/// Cues are looked for in this many words at each end of a very long message.
const WORDS_AT_EACH_END: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cue {
    Sign(Sign),
    Sense(Sense),
    Topic(Topic),
    Edit(Edit),
    /// A subject that is not Vera's, and who could help with it.
    Elsewhere(Adviser),
    Wants(Wanted),
    /// Narrows a wish to hear no more to a pause.
    ForAWhile,
    /// Shows that what should stop or go is not our messages to them.
    NotOurMessages,
    /// They will be in touch, or ask us to be.
    GetBack,
    /// A machine's greeting would not say it.
    Personal,
    /// "Reply STOP": an instruction for leaving someone else's messages.
    Footer,
    /// "Don't send", which may mean the work or our messages.
    DontSend,
    /// They will come, but after the time arranged.
    RunningLate,
    Filler,
    Padding,
    /// Monday is 1.
    Weekday(i8),
    Weekend,
    DaysAhead(i8),
    Month(i8),
    /// "15th", "15 tarikh".
    Date,
    /// "6pm", "chhe baje".
    Clock,
    /// A part of the day, by its usual hour.
    HourOfDay(i8),
    /// A unit of time, by its length.
    Minutes(u32),
    /// A number in words.
    Count(u32),
    Next,
    /// One of the offered times, from the end when negative.
    Nth(i8),
    AnyTime,
    /// "4 people", which is no time and no choice.
    Headcount,
    /// The time beside it does not suit.
    RuledOut,
}

/// The model knows a sign by its position here: add to the end, and retrain.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Sign {
    Yes,
    Okay,
    Go,
    NoObjection,
    No,
    Refuse,
    Negation,
    Leave,
    Stop,
    Forever,
    Later,
    Busy,
    Until,
    Canned,
    Ask,
    But,
    Condition,
    Doubt,
    Change,
    Rebook,
    Pick,
    Thanks,
    Greeting,
    Insult,
    WrongPerson,
    Human,
    Fraud,
    Bait,
    Forwarded,
    Symptom,
    Contact,
    Work,
    Now,
    /// Any sign inside quotation marks, which is someone else's.
    Quoted,
    /// A canned phrase in a message that a person wrote.
    Courtesy,
}

/// What a question is about. When it touches several, the earliest here is answered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Topic {
    Medical,
    Secret,
    Privacy,
    Identity,
    Status,
    Haggle,
    Inaction,
    Affected,
    Payment,
    Undo,
    Advice,
    Fee,
    Rival,
    Batches,
    Plan,
    Duration,
    Price,
    Source,
    Results,
    Preview,
    Peers,
    Reviews,
    Customers,
    Performance,
    Offers,
    Slots,
    Place,
    Process,
    Cause,
    When,
    Amount,
    More,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Edit {
    Shorter,
    Reword,
    Hindi,
    English,
    Hinglish,
    Add,
    AddAfter,
    Remove,
    InsteadOf,
    InItsPlace,
    Replace,
    About,
    AboutBefore,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Adviser {
    Accountant,
    Bank,
    Lawyer,
    Nobody,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Wanted {
    Post,
    Note,
    Checklist,
    ReviewReply,
    Renewal,
}

/// What a word means, roughly. The model knows a sense by its position here.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Sense {
    Messages,
    Writing,
    Arriving,
    Not,
    Halt,
    Remove,
    Record,
    Me,
    Again,
    Everything,
    Bother,
    Threat,
    Others,
    Proposal,
    ThisOne,
    Keep,
}

pub struct Lexicon(Phrasebook<Cue>);

/// A message, with the cues found in it.
pub struct Message<'a> {
    pub text: &'a str,
    pub words: Vec<Word>,
    pub hits: Vec<Hit<Cue>>,
    /// Kept apart from the hits, since nearly every word has one.
    pub senses: Vec<Hit<Cue>>,
}

impl Lexicon {
    pub fn new() -> Result<Self, PhraseError> {
        Phrasebook::parse(&FILES).map(Self)
    }

    pub fn scan<'a>(&self, text: &'a str) -> Message<'a> {
        let mut words = phrases::split(text);
        if words.len() > 2 * WORDS_AT_EACH_END {
            words.drain(WORDS_AT_EACH_END..words.len() - WORDS_AT_EACH_END);
        }
        let mut found = self.0.find(&words);
        let senses = found.extract_if(.., |hit| matches!(hit.cue, Cue::Sense(_))).collect();
        let kept = found.iter().filter(|hit| !found.iter().any(|other| overrides(other, hit)));
        let hits = kept.map(|hit| Hit { cue: in_context(hit, &found, &words), words: hit.words.clone() }).collect();
        Message { text, words, hits, senses }
    }
}

/// What a sign means, given the words around it.
fn in_context(hit: &Hit<Cue>, hits: &[Hit<Cue>], words: &[Word]) -> Cue {
    let Cue::Sign(sign) = hit.cue else { return hit.cue };
    let first = &words[hit.words.start];
    let is_beside = |cue| hits.iter().any(|other| other.cue == cue && words[other.words.start].clause == first.clause);
    let is_personal = || hits.iter().any(|other| other.cue == Cue::Personal && !words[other.words.start].quoted);
    Cue::Sign(match sign {
        Sign::Bait | Sign::Symptom => sign,
        _ if first.quoted => Sign::Quoted,
        Sign::Canned if is_personal() => Sign::Courtesy,
        Sign::Leave if is_beside(Cue::Footer) => Sign::Canned,
        Sign::Leave if is_beside(Cue::Sign(Sign::NoObjection)) => Sign::NoObjection,
        Sign::Leave if is_beside(Cue::Sign(Sign::Forever)) => sign,
        // "Don't message till Monday."
        Sign::Leave if is_beside(Cue::ForAWhile) => Sign::Later,
        // "Take my number off the post", "the listing shows a wrong number".
        Sign::Leave | Sign::WrongPerson if is_beside(Cue::NotOurMessages) => Sign::Change,
        _ => sign,
    })
}

/// A longer phrase gives the words inside it another meaning: "no problem", "day after tomorrow".
fn overrides(longer: &Hit<Cue>, hit: &Hit<Cue>) -> bool {
    let inside =
        longer.words.start <= hit.words.start && hit.words.end <= longer.words.end && longer.words != hit.words;
    inside
        && match (longer.cue, hit.cue) {
            // A refusal or a delay that runs on into "no more messages" must not hide it.
            (Cue::Sign(sign), Cue::Sign(Sign::Leave)) => matches!(sign, Sign::NoObjection | Sign::Canned),
            (_, Cue::Sign(Sign::Forever | Sign::Work))
            | (Cue::Sign(Sign::Now), Cue::Sign(Sign::Go))
            | (Cue::Sign(Sign::Contact), _) => false,
            (Cue::Sign(_), Cue::Sign(_)) | (Cue::Edit(_), Cue::Edit(_)) | (Cue::Elsewhere(_), Cue::Elsewhere(_)) => {
                true
            }
            (Cue::DaysAhead(_) | Cue::Minutes(_), Cue::DaysAhead(_) | Cue::Minutes(_)) => true,
            (Cue::Sign(Sign::Forever | Sign::Greeting | Sign::NoObjection), cue) if cue.names_a_time() => true,
            (Cue::Sign(Sign::Rebook), Cue::Nth(_)) | (Cue::Nth(_), Cue::Date | Cue::Sign(Sign::Later)) => true,
            _ => false,
        }
}

impl<'a> Message<'a> {
    pub fn signs(&self) -> impl Iterator<Item = Sign> + Clone {
        self.hits.iter().filter_map(|hit| if let Cue::Sign(sign) = hit.cue { Some(sign) } else { None })
    }

    pub fn shows(&self, wanted: &[Sign]) -> bool {
        self.signs().any(|sign| wanted.contains(&sign))
    }

    /// Some word has one of these senses.
    pub fn means(&self, wanted: &[Sense]) -> bool {
        self.senses.iter().any(|hit| matches!(hit.cue, Cue::Sense(sense) if wanted.contains(&sense)))
    }

    pub fn find(&self, cue: Cue) -> Option<&Hit<Cue>> {
        self.hits.iter().find(|hit| hit.cue == cue)
    }

    pub fn topics(&self) -> impl Iterator<Item = Topic> {
        self.hits.iter().filter_map(|hit| if let Cue::Topic(topic) = hit.cue { Some(topic) } else { None })
    }

    pub fn asks(&self) -> bool {
        self.shows(&[Sign::Ask]) || self.words.iter().any(|word| word.key == "?")
    }

    /// It has a word of agreement, whatever else it says.
    pub fn says_yes(&self) -> bool {
        self.shows(&[Sign::Yes, Sign::Go, Sign::Okay, Sign::NoObjection, Sign::Now])
    }

    pub fn names_a_time(&self) -> bool {
        self.hits.iter().any(|hit| hit.cue.names_a_time())
    }

    /// The words that say what the message is about.
    pub fn subjects(&self) -> Vec<&str> {
        let is_frame = |hit: &&Hit<Cue>| match hit.cue {
            Cue::Filler | Cue::Topic(Topic::Price | Topic::More) => true,
            Cue::Sign(sign) => hit.words.len() == 1 && !matches!(sign, Sign::Symptom | Sign::Bait | Sign::Work),
            _ => false,
        };
        let is_subject = |at: &usize| !self.hits.iter().filter(is_frame).any(|hit| hit.words.contains(at));
        (0..self.words.len()).filter(is_subject).flat_map(|at| topics(&self.words[at].key)).collect()
    }

    pub fn clause_of(&self, hit: &Hit<Cue>) -> usize {
        self.words[hit.words.start].clause
    }

    /// The words of the clause that a hit is in.
    pub fn clause_around(&self, hit: &Hit<Cue>) -> Range<usize> {
        let clause = self.clause_of(hit);
        self.words.partition_point(|word| word.clause < clause)
            ..self.words.partition_point(|word| word.clause <= clause)
    }

    /// These words as they were typed.
    pub fn quote(&self, words: Range<usize>) -> &'a str {
        let words = self.words.get(words).unwrap_or_default();
        words.first().zip(words.last()).map_or("", |(first, last)| &self.text[first.span.start..last.span.end])
    }
}

impl Topic {
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

impl Cue {
    pub fn names_a_time(self) -> bool {
        use Cue::*;
        matches!(self, Weekday(_) | Weekend | DaysAhead(_) | Month(_) | Date | Clock | HourOfDay(_) | Minutes(_))
    }
}
