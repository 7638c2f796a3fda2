//! The phrases that a trade must not use.

use aho_corasick::AhoCorasick;
use vera_domain::{Category, text::is_word_part};

use crate::findings::Findings;

#[derive(Default)]
pub struct Taboos(Option<AhoCorasick>);

impl Taboos {
    pub fn of(category: Category) -> Self {
        let spellings =
            category.taboos().flat_map(|taboo| [taboo.to_owned(), taboo.replace('-', " "), taboo.replace(' ', "-")]);
        let mut spellings: Vec<_> = spellings.collect();
        spellings.sort_unstable();
        spellings.dedup();
        let build = |spellings| AhoCorasick::builder().ascii_case_insensitive(true).build(spellings).ok();
        Self(Some(spellings).filter(|spellings| !spellings.is_empty()).and_then(build))
    }

    pub fn check(&self, text: &str, findings: &mut Findings) {
        for found in self.0.iter().flat_map(|taboos| taboos.find_overlapping_iter(text)) {
            let (Some(before), Some(after)) = (text.get(..found.start()), text.get(found.end()..)) else { continue };
            let after = after.strip_prefix('s').unwrap_or(after);
            if !before.ends_with(is_word_part) && !after.starts_with(is_word_part) {
                findings.error("taboo", found.range(), "the category forbids this phrase");
            }
        }
    }
}
