//! Builds the screen's two models: scam or not, and which type.

use vera_classifier::{Error, Example, Options, Trained, corpus::Line, train};

use super::{SCAM, reading::Reading};

/// Where `vera train` writes the models, from the root of the repository.
pub const DETECTOR_PATH: &str = "services/guardrail/assets/scam/detector.bin";
pub const TYPES_PATH: &str = "services/guardrail/assets/scam/types.bin";

/// Lines without a topic are bulk data: old chat, short replies and near copies of a few campaigns.
const BULK_WEIGHT: f32 = 0.5;
/// A scammer's "how are you?" reads like anyone's, and would teach the model to suspect small talk.
const SIGNLESS_SCAM_WEIGHT: f32 = 0.4;

/// Any label but "scam" is innocent. Scams and innocent messages count equally in all.
pub fn detector(lines: &[Line]) -> Result<Trained, Error> {
    let example = |line: &Line| {
        let (reading, scam) = (Reading::of(&line.text), line.label == SCAM);
        let weight = match reading.signs().next() {
            None if scam => SIGNLESS_SCAM_WEIGHT,
            _ if line.topic.is_empty() => BULK_WEIGHT,
            _ => 1.0,
        };
        Example { features: reading.features, label: if scam { SCAM } else { "innocent" }.to_owned(), weight }
    };
    let (mut scams, innocent): (Vec<_>, Vec<_>) = lines.iter().map(example).partition(|example| example.label == SCAM);
    let total = |examples: &[Example]| examples.iter().map(|example| example.weight).sum::<f32>();
    let balance = total(&innocent) / total(&scams);
    scams.iter_mut().for_each(|example| example.weight *= balance);
    train(&[scams, innocent].concat(), Options { bits: 17, rate: 0.08, dropout: 0.2, ..Options::default() })
}

/// Learns from the scams that have a topic, which is their type.
pub fn types(lines: &[Line]) -> Result<Trained, Error> {
    let typed = lines.iter().filter(|line| line.label == SCAM && !line.topic.is_empty());
    let example =
        |line: &Line| Example { features: Reading::of(&line.text).features, label: line.topic.clone(), weight: 1.0 };
    train(&typed.map(example).collect::<Vec<_>>(), Options { bits: 14, rate: 0.3, ..Options::default() })
}
