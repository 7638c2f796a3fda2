//! English terms from the contexts in Hinglish and Hindi, by the entries in `[glossary]`.

use std::borrow::Cow;

use foldhash::HashMap;
use serde::Deserialize;

use super::File;

/// A longer phrase is more than a compound of nouns, and its words would not keep their order.
const LONGEST_COMPOUND: usize = 4;

#[derive(Deserialize)]
#[serde(untagged, expecting = "the Hindi, or a list of the Hinglish and the Hindi")]
pub(crate) enum Entry {
    Hindi(String),
    Both([String; 2]),
}

pub(super) struct Glossary(HashMap<String, [String; 2]>);

impl Glossary {
    pub fn compile(files: &[File]) -> Self {
        let entries = files.iter().flat_map(|file| &file.glossary).map(|(english, entry)| match entry {
            Entry::Hindi(hindi) => (english.clone(), [english.clone(), hindi.clone()]),
            Entry::Both(both) => (english.clone(), both.clone()),
        });
        Self(entries.collect())
    }

    /// The term, or each part of a compound, the longest first. Column 0 is Hinglish and 1 is Hindi.
    pub fn translate(&self, term: &str, column: usize) -> Option<Cow<'_, str>> {
        if let Some(whole) = self.0.get(term) {
            return Some(whole[column].as_str().into());
        }
        let words: Vec<&str> = term.split(' ').collect();
        let (mut rest, mut parts) = (Some(&words[..]).filter(|words| words.len() <= LONGEST_COMPOUND)?, Vec::new());
        while !rest.is_empty() {
            let known = |length| Some((length, self.phrase(&rest[..length].join(" "), column)?));
            let (length, part) = (1..=rest.len()).rev().find_map(known)?;
            parts.push(part);
            rest = &rest[length..];
        }
        Some(parts.join(" ").into())
    }

    /// Hindi does not mark the plural of a borrowed noun, and Hinglish keeps the English one.
    fn phrase(&self, phrase: &str, column: usize) -> Option<String> {
        let of_singular = || {
            let singular = self.0.get(phrase.strip_suffix('s')?).or_else(|| self.0.get(phrase.strip_suffix("es")?))?;
            Some(if column == 0 { phrase.to_owned() } else { singular[column].clone() })
        };
        self.0.get(phrase).map(|known| known[column].clone()).or_else(of_singular)
    }
}
