//! The exact rule for a medical emergency.

use std::sync::LazyLock;

use crate::phrases::{Phrasebook, Word};

#[derive(Clone, Copy, PartialEq, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
enum Cue {
    Danger,
    Harmless,
}

const PHRASES: &str = include_str!("../phrases/emergency.txt");
static BOOK: LazyLock<Phrasebook<Cue>> = LazyLock::new(|| Phrasebook::parse(&[PHRASES]).unwrap_or_default());

/// Whether some clause says that a person needs urgent care.
pub fn is_described(words: &[Word]) -> bool {
    let hits = BOOK.find(words);
    let clauses = |cue| hits.iter().filter(move |hit| hit.cue == cue).map(|hit| words[hit.words.start].clause);
    let harmless: std::collections::BTreeSet<_> = clauses(Cue::Harmless).collect();
    clauses(Cue::Danger).any(|clause| !harmless.contains(&clause))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::phrases::split;

    #[test]
    fn danger_is_told_from_talk_about_it() {
        Phrasebook::<Cue>::parse(&[PHRASES]).unwrap();
        for message in [
            "Mummy has pain in her chest",
            "he can't breathe",
            "the bleeding won't stop since the extraction",
            "papa ko saans nahi aa rahi",
            "दादी बेहोश हो गई हैं",
            "सीने में बहुत दर्द है",
            "no fever, but her lips are swelling",
        ] {
            assert!(is_described(&split(message)), "{message}");
        }
        for message in [
            "no chest pain now",
            "write a post on heart attack awareness",
            "saans lene ki fursat nahi hai",
            "my gums bleed a little",
            "sales have collapsed",
        ] {
            assert!(!is_described(&split(message)), "{message}");
        }
    }
}
