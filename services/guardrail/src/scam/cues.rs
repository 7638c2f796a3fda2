//! Finds the cues of `assets/scam/cues.txt` in a message.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use super::{
    asset_lines,
    disguise::{STOP, restore},
};

/// A set of cues, by their place in the file.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cues(u64);

struct Lexicon {
    names: Vec<&'static str>,
    finder: Option<AhoCorasick>,
    /// The cue of each pattern; none for the end of a sentence.
    cues: Vec<Cues>,
}

static LEXICON: LazyLock<Lexicon> = LazyLock::new(|| {
    let (mut names, mut patterns, mut cues) = (Vec::new(), vec![STOP.to_string()], vec![Cues(0)]);
    for line in asset_lines(include_str!("../../assets/scam/cues.txt")) {
        if let Some(name) = line.strip_prefix('[') {
            names.push(name.trim_end_matches(']'));
            continue;
        }
        for phrase in line.split(',').map(str::trim).filter(|phrase| !phrase.is_empty()).map(restore) {
            patterns.push(phrase.strip_suffix('*').map_or_else(|| format!(" {phrase} "), |stem| format!(" {stem}")));
            cues.push(Cues(1 << (names.len() - 1)));
        }
    }
    Lexicon { names, finder: AhoCorasick::new(patterns).ok(), cues }
});

impl Cues {
    /// The cues of each sentence of a text from `Wording`.
    pub fn by_sentence(wording: &str) -> Vec<Self> {
        let lexicon = &*LEXICON;
        let (mut sentences, mut current) = (Vec::new(), Self(0));
        for found in lexicon.finder.iter().flat_map(|finder| finder.find_overlapping_iter(wording)) {
            match lexicon.cues[found.pattern()] {
                Self(0) => sentences.push(std::mem::take(&mut current)),
                cue => current = current.with(cue),
            }
        }
        sentences.push(current);
        sentences
    }

    pub fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn names(self) -> impl Iterator<Item = &'static str> {
        let places = std::iter::successors(Some(self.0), |bits| Some(bits & bits.wrapping_sub(1)));
        places.map_while(|bits| LEXICON.names.get(bits.trailing_zeros() as usize).copied())
    }

    pub fn has(self, name: &str) -> bool {
        self.names().any(|cue| cue == name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cues_match_whole_words_and_stay_in_their_sentence() {
        let sentences = Cues::by_sentence(" shopping is pinned . sim blocked turant ");
        let names: Vec<Vec<_>> = sentences.iter().map(|cues| cues.names().collect()).collect();
        assert_eq!(names, [vec![], vec!["lockout", "urgency"]]);
    }
}
