//! The intent model: the message's words and cues, weighed by a linear classifier.

use vera_classifier::{Example, Features, Options, Trained, corpus::Line};
use vera_domain::text;

use super::{
    cues::{Cue, Lexicon, Message, Sign},
    sound,
};

/// Where `vera train` writes the model, from the root of the repository.
pub const MODEL_PATH: &str = "services/composer/models/intents.bin";
pub const MODEL: &[u8] = include_bytes!("../../models/intents.bin");
const CUE_WEIGHT: f32 = 0.6;
const ORDER_WEIGHT: f32 = 0.3;
const SENSE_WEIGHT: f32 = 0.3;
/// Each of these is shared among the features of its kind.
const SOUND_WEIGHT: f32 = 0.7;
const PAIR_WEIGHT: f32 = 0.4;
/// Later consonants are mostly inflection.
const CONSONANTS: usize = 4;

/// Fits the model to a corpus whose labels are the names of intents.
pub fn train(lines: &[Line]) -> Result<Trained, crate::Error> {
    let lexicon = Lexicon::new()?;
    let example = |line: &Line| {
        let mut features = Features::of(&text::fold(&line.text));
        add_cues(&mut features, &lexicon.scan(&line.text));
        Example { features, label: line.label.clone(), weight: 1.0 }
    };
    let examples: Vec<_> = lines.iter().map(example).collect();
    Ok(vera_classifier::train(&examples, Options { bits: 16, ..Options::default() })?)
}

pub fn add_cues(features: &mut Features, message: &Message) {
    add_sounds(features, message);
    add_senses(features, message);
    let mut cues: Vec<(&str, u32)> = message.hits.iter().filter_map(|hit| feature(hit.cue)).collect();
    cues.sort_unstable();
    cues.dedup();
    cues.iter().for_each(|(name, number)| features.add_numbered(name, *number, CUE_WEIGHT));
    features.add_numbered("length", message.words.len().max(1).ilog2(), ORDER_WEIGHT);

    // In a mixed message the order tells: "yes but not today" is no yes.
    let mut signs: Vec<Sign> = message.signs().filter(|sign| !matches!(sign, Sign::Contact | Sign::Work)).collect();
    signs.dedup();
    for pair in signs.windows(2).take(6) {
        features.add_numbered("then", (pair[0] as u32) << 8 | pair[1] as u32, ORDER_WEIGHT);
    }
    let last = signs.last().map_or(u32::MAX, |sign| *sign as u32);
    features.add_numbered("last", last, ORDER_WEIGHT);
    if message.names_a_time() {
        signs.iter().take(6).for_each(|sign| features.add_numbered("timed", *sign as u32, ORDER_WEIGHT));
    }
}

/// What is learnt of a word in one script or spelling then holds for the others.
fn add_sounds(features: &mut Features, message: &Message) {
    let share = (message.words.len() as f32).sqrt().recip();
    let mut previous = 0_u32;
    for sound in message.words.iter().map(|word| sound::of(&word.key, CONSONANTS)) {
        features.add_numbered("sound", sound, SOUND_WEIGHT * share);
        features.add_numbered("sounds", previous.wrapping_mul(0x9e37_79b1) ^ sound, PAIR_WEIGHT * share);
        previous = sound;
    }
}

/// Each sense, and each two that share a clause: "remove" beside "record" is a wish to leave in any words.
fn add_senses(features: &mut Features, message: &Message) {
    let members = |set: u32| (0..u32::BITS).filter(move |sense| set >> sense & 1 == 1);
    let (mut all, mut pairs) = (0, Vec::new());
    for clause in message.senses.chunk_by(|a, b| message.clause_of(a) == message.clause_of(b)) {
        let set = clause
            .iter()
            .fold(0, |set, hit| if let Cue::Sense(sense) = hit.cue { set | 1 << sense as u32 } else { set });
        pairs.extend(members(set).flat_map(|a| members(set).take_while(move |b| *b < a).map(move |b| a << 8 | b)));
        all |= set;
    }
    pairs.sort_unstable();
    pairs.dedup();
    members(all).for_each(|sense| features.add_numbered("sense", sense, SENSE_WEIGHT));
    let share = (pairs.len() as f32).sqrt().recip();
    pairs.into_iter().for_each(|pair| features.add_numbered("senses", pair, PAIR_WEIGHT * share));
}

fn feature(cue: Cue) -> Option<(&'static str, u32)> {
    Some(match cue {
        Cue::Sign(sign) => ("sign", sign as u32),
        Cue::Topic(_) => ("topic", 0),
        Cue::Edit(_) => ("edit", 0),
        Cue::Elsewhere(_) => ("elsewhere", 0),
        Cue::Wants(_) => ("wants", 0),
        Cue::Weekday(_) | Cue::Weekend | Cue::Date | Cue::Month(_) => ("day", 0),
        Cue::DaysAhead(days) => ("days ahead", u32::from(days > 0)),
        Cue::Clock | Cue::HourOfDay(_) => ("hour", 0),
        Cue::Minutes(_) | Cue::Next => ("span", 0),
        Cue::Nth(_) | Cue::AnyTime => ("choice", 0),
        Cue::GetBack => ("get back", 0),
        Cue::Personal => ("personal", 0),
        Cue::ForAWhile => ("for a while", 0),
        Cue::NotOurMessages => ("not our messages", 0),
        Cue::Footer => ("footer", 0),
        _ => return None,
    })
}
