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

    pub fn has(&self, term: &str) -> bool {
        self.0.contains_key(term)
    }

    /// The term, or each part of a compound, the longest first. Column 0 is Hinglish and 1 is Hindi.
    pub fn translate(&self, term: &str, column: usize) -> Option<Cow<'_, str>> {
        if let Some(whole) = self.0.get(term) {
            return Some(whole[column].as_str().into());
        }
        // Hinglish keeps an English compound whole: "summer camp", never "garmi camp".
        let words: Vec<&str> = term.split(' ').collect();
        let is_compound = |words: &&[&str]| column > 0 && words.len() <= LONGEST_COMPOUND;
        let (mut rest, mut parts) = (Some(&words[..]).filter(is_compound)?, Vec::new());
        while !rest.is_empty() {
            let known = |length| Some((length, self.hindi(&rest[..length].join(" "))?));
            let (length, part) = (1..=rest.len()).rev().find_map(known)?;
            parts.push(part);
            rest = &rest[length..];
        }
        Some(parts.join(" ").into())
    }

    /// Hindi does not mark the plural of a borrowed noun, and keeps an acronym as it is.
    fn hindi(&self, phrase: &str) -> Option<Cow<'_, str>> {
        let forms = [Some(phrase), phrase.strip_suffix('s'), phrase.strip_suffix("es")];
        let listed = forms.into_iter().flatten().find_map(|form| self.0.get(form)).map(|[_, hindi]| hindi.into());
        listed.or_else(|| (!phrase.contains(char::is_lowercase)).then(|| phrase.to_owned().into()))
    }
}
