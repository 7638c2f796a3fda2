//! A Hindi or Hinglish question's words, as the English records have them.

use std::{collections::HashMap, sync::LazyLock};

use vera_domain::{Loose, phrases::split};

use crate::{
    facts::{Sheet, phrases::topics},
    understanding::sound,
};

const CONSONANTS: usize = 6;
/// A sound of fewer than three consonants fits too many words.
const SHORTEST_SOUND: u32 = 1 << 10;
const DEPTH: u8 = 2;

static MEANINGS: LazyLock<HashMap<String, &str>> = LazyLock::new(|| {
    let lines = include_str!("../../phrases/meanings.txt").lines().filter_map(|line| line.split_once(" = "));
    lines.flat_map(|(english, words)| split(words).into_iter().map(move |word| (word.key, english))).collect()
});

/// A Hindi word is looked up, and an English one in Devanagari is found in the records by its sound.
pub fn in_english<'a>(sheet: &Sheet<'a>, subjects: Vec<&'a str>) -> Vec<&'a str> {
    let mut known = Vec::new();
    if !subjects.iter().all(|subject| subject.is_ascii()) {
        known.extend(sheet.live_offers().flat_map(|offer| topics(offer.title)));
        [sheet.payload(), sheet.digest_item()].into_iter().for_each(|record| gather(record, DEPTH, &mut known));
    }
    let borrowed = |subject: &str| {
        let heard =
            Some(sound::of(subject, CONSONANTS)).filter(|heard| *heard >= SHORTEST_SOUND && !subject.is_ascii())?;
        known.iter().copied().find(|word| {
            let word = word.to_ascii_lowercase();
            word.is_ascii()
                && [&*word, word.trim_end_matches('s')].iter().any(|form| sound::of(form, CONSONANTS) == heard)
        })
    };
    subjects
        .into_iter()
        .map(|subject| MEANINGS.get(subject).copied().or_else(|| borrowed(subject)).unwrap_or(subject))
        .collect()
}

fn gather<'a>(record: Loose<'a>, depth: u8, words: &mut Vec<&'a str>) {
    for item in record.items() {
        words.extend(item.text().into_iter().flat_map(topics));
        for (name, value) in item.fields().filter(|_| depth > 0) {
            words.extend(topics(name));
            gather(value, depth - 1, words);
        }
    }
}
