//! The scam screen: is a message a scam, of what type, what gave it away, and how can its sender be reached or paid?

mod cues;
mod decoy;
mod disguise;
mod extract;
mod links;
mod reading;
pub mod training;

use vera_classifier::{Model, language};
use vera_domain::text::fold;
use vera_proto::{Language, Screening, Suspect};

pub use self::decoy::check_decoys;
use self::reading::Reading;

const SCAM: &str = "scam";
/// How many earlier messages are read together with a new one.
const EARLIER_READ: usize = 3;
/// Bytes read of one message: 5,000 characters of Hindi.
const READ_LIMIT: usize = 15_000;

pub struct Screen<'a> {
    detector: Model<'a>,
    types: Model<'a>,
}

impl<'a> Screen<'a> {
    pub fn built_in() -> Result<Self, vera_classifier::Error> {
        Self::read(include_bytes!("../../assets/scam/detector.bin"), include_bytes!("../../assets/scam/types.bin"))
    }

    pub fn read(detector: &'a [u8], types: &'a [u8]) -> Result<Self, vera_classifier::Error> {
        Ok(Self { detector: Model::read(detector)?, types: Model::read(types)? })
    }

    pub fn screen(&self, suspect: &Suspect) -> Screening {
        let text = bounded(&suspect.text);
        let (reading, confidence) = self.weigh_conversation(text, &suspect.earlier);
        let mut screening = Screening { scam: confidence >= 0.5, confidence, ..Screening::default() };
        if screening.scam {
            screening.scam_type = self.types.predict(&reading.features).best().0.to_owned();
            screening.signs = reading.signs().map(Into::into).collect();
        }
        if suspect.extract {
            screening.identifiers = extract::identifiers(text);
            screening.set_language(language_of(text));
        }
        screening
    }

    /// A scam may introduce itself in one message and ask in the next. Earlier messages count only towards one that
    /// shows a sign itself, so that "thanks" after a forwarded scam stays innocent.
    fn weigh_conversation(&self, text: &str, earlier: &[String]) -> (Reading, f64) {
        let alone = self.weigh(text);
        if earlier.is_empty() || alone.0.signs().next().is_none() {
            return alone;
        }
        let recent = earlier.iter().skip(earlier.len().saturating_sub(EARLIER_READ)).map(|text| bounded(text));
        let together = self.weigh(&recent.chain([text]).collect::<Vec<_>>().join("\n"));
        if together.1 > alone.1 { together } else { alone }
    }

    fn weigh(&self, text: &str) -> (Reading, f64) {
        let reading = Reading::of(text);
        let probability = self.detector.predict(&reading.features).probability(SCAM);
        (reading, probability.into())
    }
}

fn bounded(text: &str) -> &str {
    &text[..text.floor_char_boundary(READ_LIMIT)]
}

fn language_of(text: &str) -> Language {
    match language::detect(&fold(text)) {
        Some(language::Language::English) => Language::English,
        Some(language::Language::Hinglish) => Language::Hinglish,
        Some(language::Language::Hindi) => Language::Hindi,
        None => Language::Unspecified,
    }
}

/// The lines of an asset, without comments.
fn asset_lines(asset: &'static str) -> impl Iterator<Item = &'static str> {
    asset.lines().filter(|line| !line.is_empty() && !line.starts_with('#'))
}
