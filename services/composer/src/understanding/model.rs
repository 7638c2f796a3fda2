//! The intent model: the message's words and cues, weighed by a linear classifier.

use vera_classifier::{Example, Features, Options, Trained, corpus::Line};
use vera_domain::text;

use super::cues::{Cue, Lexicon, Message, Sign};

/// Where `vera train` writes the model, from the root of the repository.
pub const MODEL_PATH: &str = "services/composer/models/intents.bin";
pub const MODEL: &[u8] = include_bytes!("../../models/intents.bin");
const CUE_WEIGHT: f32 = 0.6;
const ORDER_WEIGHT: f32 = 0.3;

/// Fits the model to a corpus whose labels are the names of intents.
pub fn train(lines: &[Line]) -> Result<Trained, crate::Error> {
    let lexicon = Lexicon::new()?;
    let example = |line: &Line| {
        let mut features = Features::of(&text::fold(&line.text));
        add_cues(&mut features, &lexicon.scan(&line.text));
        Example { features, label: line.label.clone(), weight: 1.0 }
    };
    let examples: Vec<_> = lines.iter().map(example).collect();
    Ok(vera_classifier::train(&examples, Options { bits: 14, ..Options::default() })?)
}

pub fn add_cues(features: &mut Features, message: &Message) {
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
        _ => return None,
    })
}
