//! Tells English, Hinglish and Hindi apart.

use vera_domain::text::{fold, is_devanagari, words};

use crate::{Error, Example, Features, Model, Options, Trained, corpus::Line};

/// Where `vera train` writes the model, from the root of the repository.
pub const MODEL_PATH: &str = "crates/classifier/models/language.bin";
const MODEL: &[u8] = include_bytes!("../models/language.bin");
/// Below this probability a text of a few words is left undecided.
const SURE: f32 = 0.8;
const FEW_WORDS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    English,
    /// Hindi in Latin letters, usually mixed with English.
    Hinglish,
    Hindi,
}

/// The language of a text from `vera_domain::text::fold`. `None` when it does not tell: "ok", digits, emoji or
/// another script.
pub fn detect(folded: &str) -> Option<Language> {
    detect_with(folded, None)
}

/// As [`detect`], for a caller that already has `Features::of(folded)`.
pub fn detect_with(folded: &str, features: Option<&Features>) -> Option<Language> {
    let (latin, devanagari, other) = scripts(folded);
    // Hindi borrows English nouns freely, so a quarter of the words is enough.
    if devanagari > 0 && devanagari * 3 >= latin && devanagari >= other {
        return Some(Language::Hindi);
    }
    if latin == 0 || other > latin {
        return None;
    }
    let model = Model::read(MODEL).ok()?;
    let (label, probability) = match features {
        Some(features) => model.predict(features).best(),
        None => model.predict(&Features::of(folded)).best(),
    };
    let language = if label == "en" { Language::English } else { Language::Hinglish };
    (probability >= SURE || latin > FEW_WORDS).then_some(language)
}

/// Fits the model to the lines whose language is "en" or "hinglish".
pub fn train(lines: &[Line]) -> Result<Trained, Error> {
    let latin = || lines.iter().filter(|line| matches!(line.language.as_str(), "en" | "hinglish"));
    let english = latin().filter(|line| line.language == "en").count() as f32;
    let english_weight = (latin().count() as f32 - english) / english;
    let example = |line: &Line| {
        let folded = fold(&line.text);
        let weight = if line.language == "en" { english_weight } else { 1.0 };
        let telling = scripts(&folded).0 > 0;
        telling.then(|| Example { features: Features::of(&folded), label: line.language.clone(), weight })
    };
    crate::train(&latin().filter_map(example).collect::<Vec<_>>(), Options { bits: 15, ..Options::default() })
}

/// How many telling words are in Latin letters, in Devanagari and in any other script.
fn scripts(folded: &str) -> (usize, usize, usize) {
    let (mut latin, mut devanagari, mut other) = (0, 0, 0);
    for word in words(folded).filter(|word| !is_neutral(word)) {
        match word.chars().next() {
            Some(letter) if is_devanagari(letter) => devanagari += 1,
            Some(..'\u{250}') => latin += 1,
            _ => other += 1,
        }
    }
    (latin, devanagari, other)
}

/// Numbers, and the words that people type whatever their language.
fn is_neutral(word: &str) -> bool {
    word.len() == 1
        || word.bytes().any(|byte| byte.is_ascii_digit())
        || matches!(word, "ok" | "okay" | "okk" | "okey" | "kk" | "hm" | "hmm" | "hmmm" | "yes" | "no" | "done")
        || matches!(word, "hi" | "hii" | "hello" | "thanks" | "thank" | "you" | "thx" | "sorry" | "please" | "pls")
        || matches!(word, "sir" | "madam" | "stop" | "start" | "confirm" | "cancel" | "am" | "pm" | "rs")
}

#[cfg(test)]
mod tests {
    use super::{Language::*, *};

    #[test]
    fn each_language_is_told_from_the_others() {
        for (text, language) in [
            ("Can you move my booking to the main branch?", English),
            ("Priya Sharma will visit Lajpat Nagar on Diwali", English),
            ("how much", English),
            ("haan", Hinglish),
            ("mujhe listing update karwani hai", Hinglish),
            ("Aapke profile views is hafte 20% badhe hain. Draft bhej doon?", Hinglish),
            ("मेरा Google profile update कर दो", Hindi),
            ("हाँ", Hindi),
        ] {
            assert_eq!(detect(&fold(text)), Some(language), "{text}");
        }
    }

    #[test]
    fn a_text_that_does_not_tell_is_undecided() {
        for text in ["", "ok", "OK sir, thanks", "2", "5 pm", "👍🙏", "?", "நாளை வருகிறேன்"]
        {
            assert_eq!(detect(&fold(text)), None, "{text}");
        }
    }
}
