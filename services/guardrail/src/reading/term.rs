//! The identity of a word, across inflections and scripts.

use std::cell::Cell;

use vera_domain::text::is_devanagari;

/// A word as a subject or a name. One in Devanagari matches by its consonants, so that "टॉमी" is "Tommy".
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Term {
    /// The first consonants, five bits each.
    sound: u32,
    /// A hash of the stem, or 0 when only the sound is known.
    spelling: u32,
}

const LONGEST_STEM: usize = 24;
const RECALLED: usize = 1024;

thread_local! {
    /// The latest term for each few bits of a word's hash.
    static RECENT: [Cell<(u64, Term)>; RECALLED] = const { [const { Cell::new((0, Term::of(""))) }; RECALLED] };
}

impl Term {
    /// For an ASCII word. It is `const` so that code can name a term of the lexicon.
    pub const fn of(word: &str) -> Self {
        let (mut letters, mut length, mut at) = ([0; LONGEST_STEM], 0, 0);
        let bytes = word.as_bytes();
        while at < bytes.len() && length < LONGEST_STEM && bytes[at] != b'\'' && bytes[at] != 0xe2 {
            if bytes[at] != b'-' && bytes[at] != b' ' {
                letters[length] = bytes[at].to_ascii_lowercase();
                length += 1;
            }
            at += 1;
        }
        let word = letters.split_at(length).0;
        let stem = stem(word);
        let (mut spelling, mut at) = (0x811c_9dc5_u32, 0);
        while at < stem.len() {
            spelling = (spelling ^ stem[at] as u32).wrapping_mul(0x0100_0193);
            at += 1;
        }
        Self { sound: latin_sound(word), spelling: spelling | 1 }
    }

    /// `None` for a word too short to be told from others by its sound.
    pub fn in_any_script(word: &str) -> Option<Self> {
        if !word.starts_with(is_devanagari) {
            return Some(Self::of(word));
        }
        let mut sound = Sound::EMPTY;
        let mut letters = word.chars().filter(|letter| *letter != '़').peekable();
        while let Some(letter) = letters.next() {
            sound.push(consonant(letter));
            // A consonant carries a vowel unless a virama takes it away.
            if letters.next_if_eq(&'्').is_none() && !matches!(letter, 'ं' | 'ँ') {
                sound.push(VOWEL);
            }
        }
        (sound.length >= 2).then(|| Self { sound: sound.finish(), spelling: 0 })
    }

    /// As `in_any_script`, for a word with this lexeme's hash. Words recur, and sounding one out is slow.
    pub fn recalled(word: &str, hash: u64) -> Option<Self> {
        if !word.is_ascii() {
            return Self::in_any_script(word);
        }
        RECENT.with(|recent| {
            let slot = &recent[(hash >> 32) as usize % RECALLED];
            if slot.get().0 != hash {
                slot.set((hash, Self::of(word)));
            }
            Some(slot.get().1)
        })
    }

    pub fn matches(self, other: Self) -> bool {
        self.sound == other.sound && (self.spelling == other.spelling || self.spelling == 0 || other.spelling == 0)
    }

    /// One of 64 bits, the same for any two terms that match.
    pub fn signature(self) -> u64 {
        1 << (self.sound.wrapping_mul(0x9e37_79b1) >> 26)
    }

    /// Whether a sorted list holds a match.
    pub fn is_in(self, sorted: &[Self]) -> bool {
        let first_alike = sorted.get(sorted.partition_point(|term| term.sound < self.sound));
        first_alike.is_some_and(|term| self.matches(*term)) || sorted.binary_search(&self).is_ok()
    }
}

const fn stem(word: &[u8]) -> &[u8] {
    let word = match word {
        [.., b's', b's'] => word,
        [rest @ .., b's'] if rest.len() >= 3 => rest,
        _ => word,
    };
    match word {
        [rest @ .., b'i', b'n', b'g'] | [rest @ .., b'i', b'e', b'd'] if rest.len() >= 4 => rest,
        [rest @ .., b'e', b'd'] | [rest @ .., b'i', b'e'] if rest.len() >= 4 => rest,
        [rest @ .., b'e' | b'y'] if rest.len() >= 4 => rest,
        _ => word,
    }
}

/// Consonants as they are heard. Those that transliteration drops or swaps (h, v, w, y) count as vowels.
struct Sound {
    heard: [u8; LONGEST_STEM],
    length: usize,
    previous: u8,
}

const VOWEL: u8 = 0;

impl Sound {
    const EMPTY: Self = Self { heard: [0; LONGEST_STEM], length: 0, previous: VOWEL };

    const fn push(&mut self, consonant: u8) {
        // The nasal of "mb" and "mp" is written in several ways.
        if self.previous == b'm' && matches!(consonant, b'b' | b'p') {
            self.heard[self.length - 1] = b'n';
        }
        if consonant != VOWEL && consonant != self.previous && self.length < LONGEST_STEM {
            self.heard[self.length] = consonant;
            self.length += 1;
        }
        self.previous = consonant;
    }

    /// Without the endings that inflection adds, so that all forms of a word sound alike.
    const fn finish(&self) -> u32 {
        let mut heard = self.heard.split_at(self.length).0;
        while let [rest @ .., b'n', b'g'] | [rest @ .., b's' | b'd'] = heard {
            if rest.is_empty() {
                break;
            }
            heard = rest;
        }
        let (mut packed, mut at) = (0, 0);
        while at < heard.len() && at < 6 {
            packed = packed << 5 | (heard[at] & 31) as u32;
            at += 1;
        }
        packed
    }
}

const fn latin_sound(word: &[u8]) -> u32 {
    let (mut sound, mut rest) = (Sound::EMPTY, word);
    while let [letter, after @ ..] = rest {
        let consonant = match (*letter, after) {
            (b'c', [b'h', ..]) => b'c',
            (b'c', [b'e' | b'i' | b'y', ..]) | (b't', [b'i', b'o', b'n', ..]) | (b'j' | b'z', _) => b's',
            (b'g', [b'h', b't', ..]) => VOWEL,
            (b'p', [b'h', ..]) => b'f',
            (b'c' | b'q', _) => b'k',
            (b'x', _) => {
                sound.push(b'k');
                b's'
            }
            (b'b' | b'd' | b'f' | b'g' | b'k' | b'l' | b'm' | b'n' | b'p' | b'r' | b's' | b't', _) => *letter,
            _ => VOWEL,
        };
        sound.push(consonant);
        rest = after;
    }
    sound.finish()
}

fn consonant(letter: char) -> u8 {
    match letter {
        'क' | 'ख' | '\u{958}' | '\u{959}' => b'k',
        'ग' | 'घ' | '\u{95a}' => b'g',
        'च' | 'छ' => b'c',
        'ज' | 'झ' | 'श' | 'ष' | 'स' | '\u{95b}' => b's',
        'ट' | 'ठ' | 'त' | 'थ' => b't',
        'ड' | 'ढ' | 'द' | 'ध' | '\u{95c}' | '\u{95d}' => b'd',
        'ङ' | 'ञ' | 'ण' | 'न' | 'ं' | 'ँ' => b'n',
        'प' => b'p',
        'फ' | '\u{95e}' => b'f',
        'ब' | 'भ' => b'b',
        'म' => b'm',
        'र' | 'ऋ' | 'ृ' => b'r',
        'ल' | 'ळ' => b'l',
        _ => VOWEL,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn same(left: &str, right: &str) -> bool {
        Term::in_any_script(left).unwrap().matches(Term::in_any_script(right).unwrap())
    }

    #[test]
    fn inflections_and_transliterations_match() {
        let pairs = [
            ("Facials", "facial"),
            ("polishing", "polished"),
            ("Imran's", "imran"),
            ("टॉमी", "Tommy"),
            ("शर्मा", "Sharma"),
            ("लक्ष्मी", "Lakshmi"),
            ("स्केलिंग", "scaling"),
            ("संजय", "Sanjay"),
            ("नंदिनी", "Nandini"),
            ("सिम्बा", "Simba"),
            ("अंबिका", "Ambika"),
            ("मेटफॉर्मिन", "metformin"),
        ];
        for (left, right) in pairs {
            assert!(same(left, right), "{left} {right}");
        }
    }

    #[test]
    fn different_words_do_not() {
        for (left, right) in [("Rohan", "Rohini"), ("वर्मा", "Sharma"), ("GM5-2207", "GM5-2270"), ("cool", "call")]
        {
            assert!(!same(left, right), "{left} {right}");
        }
    }
}
