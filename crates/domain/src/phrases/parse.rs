//! Reading a phrasebook's text.

use std::collections::HashMap;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{Pattern, Phrasebook, Step, WordId, WordSet, signature, words};

const COMMON: &str = include_str!("../../phrases/common.txt");
/// Bounds on `*` and `..` keep matching linear in the length of the message.
const MOST_REPEATS: usize = 6;
const LONGEST_GAP: usize = 3;
const MISTYPED: &str = "@mistyped";
const LONG_WORD: usize = 6;

#[derive(Debug, thiserror::Error)]
#[error("{problem} in the phrase line `{line}`")]
pub struct PhraseError {
    line: String,
    problem: &'static str,
}

type Sets<'a> = HashMap<&'a str, WordSet>;

impl<Cue: Copy + DeserializeOwned> Phrasebook<Cue> {
    /// A section names a variant of `Cue`, with its value if it has one: `[weekday 3]`.
    pub fn parse(files: &[&str]) -> Result<Self, PhraseError> {
        let (mut book, mut sets, mut cue) = (Self::default(), Sets::new(), None);
        let lines = [COMMON].iter().chain(files).flat_map(|file| file.lines()).map(str::trim);
        for line in lines.filter(|line| !line.is_empty() && !line.starts_with("//")) {
            book.read(line, &mut sets, &mut cue).map_err(|problem| PhraseError { line: line.to_owned(), problem })?;
        }
        book.forgive_slips(sets.get(MISTYPED).map_or(&[], |set| set));
        Ok(book)
    }

    /// Reads a word with two letters swapped, or a long one with a letter left out, as the word itself.
    fn forgive_slips(&mut self, set: &[WordId]) {
        let mut meant: Vec<_> =
            self.words.iter().filter(|(_, id)| set.contains(id)).map(|(word, id)| (*id, word.clone())).collect();
        meant.sort_unstable();
        for (id, word) in meant {
            let letters: Vec<char> = word.chars().collect();
            for at in 1..letters.len() {
                let (mut swapped, mut shortened) = (letters.clone(), letters.clone());
                swapped.swap(at, (at + 1).min(letters.len() - 1));
                shortened.remove(at);
                for slip in [swapped].into_iter().chain((letters.len() >= LONG_WORD).then_some(shortened)) {
                    self.words.entry(slip.into_iter().collect()).or_insert(id);
                }
            }
        }
    }

    fn read<'a>(&mut self, line: &'a str, sets: &mut Sets<'a>, cue: &mut Option<Cue>) -> Result<(), &'static str> {
        if let Some(section) = line.strip_prefix('[') {
            *cue = Some(read_cue(section.trim_end_matches(']')).ok_or("an unknown cue")?);
        } else if let Some((name, members)) = line.split_once(" = ") {
            let earlier = sets.contains_key(name).then_some(name);
            sets.insert(name, self.set(members.split_whitespace().chain(earlier), sets)?);
        } else {
            let steps = line.split_whitespace().map(|step| self.step(step, sets)).collect::<Result<Vec<_>, _>>()?;
            for word in first_words(&steps).ok_or("no word to begin at")? {
                self.beginning_at[word as usize].push(self.patterns.len());
            }
            let needs = steps.iter().filter_map(|step| match step {
                Step::Words { set: Some(set), least: 1.., .. } => Some(signature(set.iter())),
                _ => None,
            });
            self.patterns.push(Pattern { cue: cue.ok_or("no cue")?, needs: needs.collect(), steps });
        }
        Ok(())
    }

    fn step(&mut self, text: &str, sets: &Sets) -> Result<Step, &'static str> {
        let (choices, least, most) = match (text, text.strip_suffix('?'), text.strip_suffix('*')) {
            ("^", ..) => return Ok(Step::Start),
            ("$", ..) => return Ok(Step::End),
            ("..", ..) => return Ok(Step::Words { set: None, least: 0, most: LONGEST_GAP }),
            (_, Some(choices), _) => (choices, 0, 1),
            (_, _, Some(choices)) => (choices, 0, MOST_REPEATS),
            _ => (text, 1, 1),
        };
        let set = self.set(choices.trim_start_matches('!').split('|'), sets)?;
        Ok(if text.starts_with('!') { Step::Not(set) } else { Step::Words { set: Some(set), least, most } })
    }

    fn set<'a>(&mut self, members: impl Iterator<Item = &'a str>, sets: &Sets) -> Result<WordSet, &'static str> {
        let mut ids = Vec::new();
        for member in members {
            if member.starts_with('@') {
                ids.extend_from_slice(sets.get(member).ok_or("an unknown set")?);
            } else {
                ids.push(self.id(words::key(member))?);
            }
        }
        ids.sort_unstable();
        ids.dedup();
        Ok(ids.into())
    }

    fn id(&mut self, word: String) -> Result<WordId, &'static str> {
        if let Some(id) = self.words.get(word.as_str()) {
            return Ok(*id);
        }
        let id = self.beginning_at.len() as WordId;
        if let Some(stem) = word.strip_suffix('~') {
            if self.stems.iter().any(|(other, _)| other.starts_with(stem) || stem.starts_with(other.as_str())) {
                return Err("a stem that overlaps another");
            }
            self.stems.insert(self.stems.partition_point(|(other, _)| **other < *stem), (stem.into(), id));
        }
        self.beginning_at.push(Vec::new());
        self.words.insert(word.into(), id);
        Ok(id)
    }
}

fn read_cue<Cue: DeserializeOwned>(section: &str) -> Option<Cue> {
    let value = |text: &str| text.parse::<i64>().map_or_else(|_| Value::from(text), Value::from);
    let cue = section.split_once(' ').map_or_else(|| Value::from(section), |(name, text)| json!({ name: value(text) }));
    serde_json::from_value(cue).ok()
}

/// The words at which a match can begin. None if that could be any word.
fn first_words(steps: &[Step]) -> Option<Vec<WordId>> {
    let mut words = Vec::new();
    for step in steps {
        let Step::Words { set, least, .. } = step else { continue };
        words.extend_from_slice(set.as_ref()?);
        if *least > 0 {
            words.sort_unstable();
            words.dedup();
            return Some(words);
        }
    }
    None
}
