//! Turns a text into hashed features. Every model file depends on these hashes: change them, and retrain.

use vera_domain::text::is_word_part;

const WORD: u64 = 1;
const PAIR: u64 = 2;
const GRAM: u64 = 3;
const NAMED: u64 = 4;
const EDGE: char = ' ';
/// Longer words are ids and tracking codes, whose letters say nothing.
const GRAMS_PER_WORD: usize = 16;

/// A sparse vector. Each feature of the text counts once, however often it occurs.
#[derive(Clone, Debug, Default)]
pub struct Features {
    words: Vec<u32>,
    grams: Vec<u32>,
    named: Vec<(u32, f32)>,
}

impl Features {
    /// The words, word pairs, and runs of three and four characters of a text from `vera_domain::text::fold`.
    /// All digits look alike. A question mark, a currency sign or an emoji is a word.
    pub fn of(folded: &str) -> Self {
        let mut seen = [0; 1024];
        let mut reader = Reader::new(folded.len(), &mut seen);
        for letter in folded.chars().filter(|letter| *letter != '\'') {
            if is_word_part(letter) {
                reader.extend_word(if letter.is_ascii_digit() { '0' } else { letter });
                continue;
            }
            reader.end_word();
            if matches!(letter, '?' | '$' | '£' | '₹' | '%' | '\u{2600}'..) {
                reader.extend_word(letter);
                reader.end_word();
            }
        }
        reader.finish()
    }

    /// Adds a feature of the caller's own. At a value of 1 it weighs as much as all the words together.
    pub fn add(&mut self, name: &str, value: f32) {
        self.add_numbered(name, 0, value);
    }

    /// Adds one of a family of features, such as a length band or a pair of cues.
    pub fn add_numbered(&mut self, name: &str, number: u32, value: f32) {
        self.named.push((short(mix(named(name), number.into())), value));
    }

    /// Adds each name and each pair of names, so that the model can learn what two cues mean together.
    /// The names must come in a fixed order.
    pub fn add_set(&mut self, names: &[&str], value: f32, pair_value: f32) {
        let hashes: Vec<u64> = names.iter().map(|name| named(name)).collect();
        self.named.reserve(hashes.len() * (hashes.len() + 1) / 2);
        for (index, hash) in hashes.iter().enumerate() {
            self.named.push((short(*hash), value));
            self.named.extend(hashes[..index].iter().map(|other| (short(mix(*hash, *other)), pair_value)));
        }
    }

    /// Each hash with its value. Words and character runs are each scaled to unit length.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (u32, f32)> {
        unit_length(&self.words).chain(unit_length(&self.grams)).chain(self.named.iter().copied())
    }
}

fn unit_length(hashes: &[u32]) -> impl Iterator<Item = (u32, f32)> {
    let value = (hashes.len() as f32).sqrt().recip();
    hashes.iter().map(move |hash| (*hash, value))
}

struct Reader<'a> {
    features: Features,
    /// One bit for each value of a hash's top 16 bits.
    seen: &'a mut [u64; 1024],
    word: u64,
    length: usize,
    previous_word: u64,
    /// The word's last three characters, of 21 bits each.
    tail: u64,
}

impl<'a> Reader<'a> {
    fn new(bytes: usize, seen: &'a mut [u64; 1024]) -> Self {
        let (words, grams) = (Vec::with_capacity(bytes / 2 + 2), Vec::with_capacity(bytes * 2));
        let features = Features { words, grams, named: Vec::new() };
        Self { features, seen, word: WORD, length: 0, previous_word: 0, tail: EDGE.into() }
    }

    fn extend_word(&mut self, letter: char) {
        self.word = mix(self.word, letter.into());
        self.push_grams(letter);
    }

    fn push_grams(&mut self, letter: char) {
        self.length += 1;
        let before = self.tail;
        self.tail = (before << 21 | u64::from(letter)) & (u64::MAX >> 1);
        if (2..=GRAMS_PER_WORD).contains(&self.length) {
            let three = self.unseen(mix(GRAM, self.tail));
            self.features.grams.extend(three);
        }
        if (3..=GRAMS_PER_WORD).contains(&self.length) {
            let four = self.unseen(mix(mix(GRAM, before), letter.into()));
            self.features.grams.extend(four);
        }
    }

    fn end_word(&mut self) {
        if self.length == 0 {
            return;
        }
        self.push_grams(EDGE);
        self.push_word(self.word);
        self.push_pair(self.word);
        (self.word, self.length, self.tail) = (WORD, 0, EDGE.into());
    }

    fn push_pair(&mut self, word: u64) {
        self.push_word(mix(mix(PAIR, self.previous_word), word));
        self.previous_word = word;
    }

    fn push_word(&mut self, hash: u64) {
        let hash = self.unseen(hash);
        self.features.words.extend(hash);
    }

    fn unseen(&mut self, hash: u64) -> Option<u32> {
        let hash = short(hash);
        let (slot, bit) = (&mut self.seen[(hash >> 22) as usize], 1 << (hash >> 16 & 63));
        let fresh = *slot & bit == 0;
        *slot |= bit;
        fresh.then_some(hash)
    }

    fn finish(mut self) -> Features {
        self.end_word();
        self.push_pair(0);
        self.features
    }
}

fn mix(hash: u64, value: u64) -> u64 {
    let product = u128::from(hash.rotate_left(29) ^ value ^ 0x2545_f491_4f6c_dd1d) * 0x9e37_79b9_7f4a_7c15;
    (product >> 64) as u64 ^ product as u64
}

fn named(name: &str) -> u64 {
    name.bytes().fold(NAMED, |hash, byte| mix(hash, byte.into()))
}

fn short(hash: u64) -> u32 {
    (hash >> 32) as u32 ^ hash as u32
}

#[cfg(test)]
mod tests {
    use super::*;

    fn vector(text: &str) -> Vec<(u32, f32)> {
        Features::of(text).iter().collect()
    }

    #[test]
    fn digits_spacing_and_apostrophes_do_not_matter() {
        assert_eq!(vector("don't pay 4500"), vector("  dont, pay   9999!"));
    }

    #[test]
    fn order_questions_and_emoji_do() {
        for (one, other) in [("not now", "now not"), ("done", "done?"), ("👍", "👎")] {
            assert_ne!(vector(one), vector(other));
        }
    }

    #[test]
    fn repeating_a_word_adds_no_weight() {
        assert_eq!(vector("win win"), vector(&"win ".repeat(500)));
    }
}
