//! The meanings of words, from `language/lexicon.txt`.

use std::{
    collections::HashMap,
    hash::{BuildHasherDefault, Hasher},
    sync::LazyLock,
};

use super::{
    Term,
    marks::{METRIC, Marks},
    scan::{Lexemes, chain},
};

pub static LEXICON: LazyLock<Lexicon> = LazyLock::new(|| Lexicon::parse(SOURCE));
const SOURCE: &str = include_str!("../../language/lexicon.txt");

/// What a figure measures. Time is in days, length in metres, mass in grams and volume in millilitres.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Plain,
    Money,
    Foreign,
    Percent,
    Times,
    Time,
    Length,
    Mass,
    Volume,
    Degrees,
    /// A field whose name does not tell.
    Unknown,
}

/// The part that a word can play in a figure or a date.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Role {
    #[default]
    None,
    Number(f64),
    /// Changes the number after it: "saadhe".
    Adds(f64),
    Scale(f64),
    Multiple(f64),
    /// In percent.
    Fraction(f64),
    /// "Hundreds", with the least that it can mean.
    Many(f64),
    Unit(Unit, f64),
    /// In days.
    Period(f64),
    Month(i8),
    /// From Monday, which is 1.
    Weekday(i8),
    /// Days from today.
    Relative(i8),
    /// Hours to add on a twelve-hour clock.
    Meridiem(i16),
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Sense {
    pub marks: Marks,
    pub role: Role,
    pub term: Option<Term>,
    /// One bit for each metric that the word can name.
    pub metrics: u32,
    pub listed: bool,
    /// A longer phrase begins with this.
    pub continues: bool,
}

/// A map whose keys are hashes already.
pub type ByHash<T> = HashMap<u64, T, BuildHasherDefault<Unhashed>>;

#[derive(Default)]
pub struct Unhashed(u64);

impl Hasher for Unhashed {
    fn finish(&self) -> u64 {
        self.0
    }

    fn write(&mut self, bytes: &[u8]) {
        self.0 = bytes.iter().fold(self.0, |hash, byte| chain(hash, u64::from(*byte)));
    }

    fn write_u64(&mut self, hash: u64) {
        self.0 = hash ^ (hash >> 29);
    }
}

pub struct Lexicon(ByHash<Sense>);

impl Lexicon {
    pub fn get(&self, hash: u64) -> Option<&Sense> {
        self.0.get(&hash)
    }

    fn parse(source: &str) -> Self {
        let mut lexicon = Self(ByHash::default());
        let mut metrics = 0;
        for (head, phrases) in data_lines(source).filter_map(|line| line.split_once(": ")) {
            let Some(mut sense) = parse_head(head) else { continue };
            if sense.marks.has(METRIC) {
                sense.metrics = 1 << metrics;
                metrics += 1;
            }
            let own_terms = head.split(' ').any(|part| part == "=");
            for phrase in phrases.split(", ") {
                lexicon.add(
                    phrase,
                    Sense { term: if own_terms { Term::in_any_script(phrase) } else { sense.term }, ..sense },
                );
            }
        }
        lexicon
    }

    fn add(&mut self, phrase: &str, added: Sense) {
        let mut hashes = Lexemes::new(phrase).map(|lexeme| lexeme.hash);
        let Some(mut hash) = hashes.next() else { return };
        for next in hashes {
            self.0.entry(hash).or_default().continues = true;
            hash = chain(hash, next);
        }
        let sense = self.0.entry(hash).or_default();
        sense.listed = true;
        sense.marks |= added.marks;
        sense.metrics |= added.metrics;
        sense.term = added.term.or(sense.term);
        if added.role != Role::None {
            sense.role = added.role;
        }
    }
}

/// The lines of a language file that are neither blank nor comments.
pub fn data_lines(source: &str) -> impl Iterator<Item = &str> {
    source.lines().filter(|line| !line.is_empty() && !line.starts_with('#'))
}

fn parse_head(head: &str) -> Option<Sense> {
    let mut sense = Sense::default();
    for part in head.split(' ') {
        if let Some(term) = part.strip_prefix('=') {
            sense.term = Some(Term::of(term));
        } else if let Some((role, size)) = part.split_once('/') {
            sense.role = parse_role(role, size.parse().ok()?)?;
        } else {
            sense.marks |= Marks::named(part)?;
        }
    }
    Some(sense)
}

fn parse_role(name: &str, size: f64) -> Option<Role> {
    Some(match name {
        "number" => Role::Number(size),
        "adds" => Role::Adds(size),
        "scale" => Role::Scale(size),
        "multiple" => Role::Multiple(size),
        "fraction" => Role::Fraction(size),
        "many" => Role::Many(size),
        "period" => Role::Period(size),
        "month" => Role::Month(size as i8),
        "weekday" => Role::Weekday(size as i8),
        "relative" => Role::Relative(size as i8),
        "meridiem" => Role::Meridiem(size as i16),
        "money" => Role::Unit(Unit::Money, size),
        "foreign" => Role::Unit(Unit::Foreign, size),
        "percent" => Role::Unit(Unit::Percent, size),
        "times" => Role::Unit(Unit::Times, size),
        "time" => Role::Unit(Unit::Time, size),
        "length" => Role::Unit(Unit::Length, size),
        "mass" => Role::Unit(Unit::Mass, size),
        "volume" => Role::Unit(Unit::Volume, size),
        "degrees" => Role::Unit(Unit::Degrees, size),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_line_of_the_lexicon_is_understood() {
        for line in data_lines(SOURCE) {
            assert!(line.split_once(": ").and_then(|(head, _)| parse_head(head)).is_some(), "{line}");
        }
    }
}
