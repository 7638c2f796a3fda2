//! The `when` of a variant: tests on facts, separated by spaces, all of which must hold.

use super::{
    Given,
    pattern::{Placeholder, Scope},
};
use crate::facts::Sheet;

#[derive(Default)]
pub struct Conditions(Vec<Condition>);

struct Condition {
    negated: bool,
    fact: Placeholder,
    test: Test,
}

enum Test {
    Present,
    Above(f64),
    Below(f64),
    /// Some word of the value starts with one of these.
    Mentions(Vec<String>),
    /// Some word of the value is one of these.
    Has(Vec<String>),
}

impl Conditions {
    pub fn parse(text: &str, scope: &Scope) -> Result<Self, String> {
        text.split_whitespace().map(|text| Condition::parse(text, scope)).collect::<Result<_, _>>().map(Self)
    }

    pub fn hold(&self, sheet: &Sheet, given: Given) -> bool {
        self.0.iter().all(|condition| condition.holds(sheet, given))
    }

    /// Whether one of them asks for this very word.
    pub fn name(&self, word: &str) -> bool {
        let mut wanted = self.0.iter().filter(|condition| !condition.negated);
        wanted.any(|condition| matches!(&condition.test, Test::Has(words) if words.iter().any(|own| own == word)))
    }
}

impl Condition {
    fn parse(text: &str, scope: &Scope) -> Result<Self, String> {
        let bare = text.trim_start_matches('!');
        let (name, test) = bare.split_at(bare.find(['>', '<', '~', '=']).unwrap_or(bare.len()));
        let number = |digits: &str| digits.parse().map_err(|_| format!("`{text}` must compare with a number"));
        let test = match test.split_at_checked(1) {
            None => Test::Present,
            Some((">", bound)) => Test::Above(number(bound)?),
            Some(("<", bound)) => Test::Below(number(bound)?),
            Some(("=", words)) => Test::Has(words.split('|').map(str::to_owned).collect()),
            Some((_, stems)) => Test::Mentions(stems.split('|').map(str::to_lowercase).collect()),
        };
        Ok(Self { negated: bare.len() < text.len(), fact: Placeholder::parse(name, scope)?, test })
    }

    fn holds(&self, sheet: &Sheet, given: Given) -> bool {
        let passes = self.fact.read(sheet, given).is_some_and(|value| match &self.test {
            Test::Present => true,
            Test::Above(bound) => value.size().is_some_and(|size| size > *bound),
            Test::Below(bound) => value.size().is_some_and(|size| size < *bound),
            Test::Mentions(stems) => value.mentions(stems),
            Test::Has(words) => value.has_word(&|word| words.iter().any(|own| own.eq_ignore_ascii_case(word))),
        });
        passes != self.negated
    }
}
