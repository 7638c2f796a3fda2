//! Finding set phrases in chat messages, in any script, by patterns kept in text files.
//!
//! A line `[cue]` starts a section, and each later line is a pattern for that cue. A pattern matches within one clause.
//!
//! | Syntax | Matches |
//! |---|---|
//! | `a\|b\|@name` | One of these words, or a word of the set made by `@name = ...` (repeat the line to add more) |
//! | `bhej~` | Any word that starts so |
//! | `#` | A number |
//! | `a?`, `a*` | At most one, or a few |
//! | `..` | Up to three words |
//! | `!a` | A place where the next word is not `a` |
//! | `^`, `$` | The start and the end of the clause |
//!
//! The sets in `phrases/common.txt` are known to every file. The words of `@mistyped` are also found with a slip of
//! the thumb. `//` starts a comment line.

mod parse;
mod words;

use std::{ops::Range, sync::Arc};

use compact_str::CompactString;
use foldhash::HashMap;
pub use parse::PhraseError;
pub use words::{Word, split};

type WordId = u32;
const NUMBER: WordId = 0;
/// Sorted.
type WordSet = Arc<[WordId]>;

/// Patterns, each of which signals a cue.
pub struct Phrasebook<Cue> {
    words: HashMap<CompactString, WordId>,
    /// Sorted, and none starts with another.
    stems: Vec<(CompactString, WordId)>,
    patterns: Vec<Pattern<Cue>>,
    /// The patterns that can begin at each word.
    beginning_at: Vec<Vec<usize>>,
}

struct Pattern<Cue> {
    cue: Cue,
    steps: Vec<Step>,
    /// For each step that needs a word, the signature of its set. These rule out most clauses at once.
    needs: Vec<Signature>,
}

/// One bit for each word of a set, which several words share.
type Signature = u128;

fn signature<'a>(words: impl IntoIterator<Item = &'a WordId>) -> Signature {
    words.into_iter().fold(0, |bits, id| bits | 1 << (id % Signature::BITS))
}

enum Step {
    Start,
    End,
    Not(WordSet),
    /// With no set, any words.
    Words {
        set: Option<WordSet>,
        least: usize,
        most: usize,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Hit<Cue> {
    pub cue: Cue,
    /// Indexes into the message's words.
    pub words: Range<usize>,
}

/// A word as itself, and as its stem.
type Known = [Option<WordId>; 2];

impl<Cue> Default for Phrasebook<Cue> {
    fn default() -> Self {
        let words = HashMap::from_iter([("#".into(), NUMBER)]);
        Self { words, stems: Vec::new(), patterns: Vec::new(), beginning_at: vec![Vec::new()] }
    }
}

impl<Cue: Copy> Phrasebook<Cue> {
    /// Every match, in the order of their first words.
    pub fn find(&self, words: &[Word]) -> Vec<Hit<Cue>> {
        let known: Vec<Known> = words.iter().map(|word| self.look_up(word)).collect();
        let (mut hits, mut offset) = (Vec::new(), 0);
        for length in words.chunk_by(|a, b| a.clause == b.clause).map(<[Word]>::len) {
            let clause = &known[offset..offset + length];
            let present = signature(clause.iter().flatten().flatten());
            for (at, ids) in clause.iter().enumerate() {
                for &pattern in ids.iter().flatten().flat_map(|&id| &self.beginning_at[id as usize]) {
                    let Pattern { cue, steps, needs } = &self.patterns[pattern];
                    if needs.iter().any(|needed| needed & present == 0) {
                        continue;
                    }
                    hits.extend(
                        end_of(steps, clause, at).map(|end| Hit { cue: *cue, words: offset + at..offset + end }),
                    );
                }
            }
            offset += length;
        }
        hits
    }

    fn look_up(&self, word: &Word) -> Known {
        let exact = |key: &str| self.words.get(key).copied();
        if word.is_number() {
            return [exact(&word.key), Some(NUMBER)];
        }
        let nearest = self.stems[..self.stems.partition_point(|(stem, _)| stem.bytes().le(word.key.bytes()))].last();
        let stem = nearest.filter(|(stem, _)| word.key.starts_with(stem.as_str())).map(|(_, id)| *id);
        [exact(&word.key).or_else(|| exact(&undrawled(&word.key)?)), stem]
    }
}

/// "stoppp" is "stop" and "okk" is "ok". A doubled letter inside a word is spelling, and stays.
fn undrawled(word: &str) -> Option<String> {
    let bytes = word.as_bytes();
    let drawled =
        matches!(bytes, [.., a, b] if a == b) || bytes.windows(3).any(|run| run[0] == run[1] && run[1] == run[2]);
    (drawled && word.is_ascii()).then(|| bytes.chunk_by(|a, b| a == b).map(|run| char::from(run[0])).collect())
}

/// Where the longest match from `at` ends.
fn end_of(steps: &[Step], clause: &[Known], at: usize) -> Option<usize> {
    let Some((step, rest)) = steps.split_first() else { return Some(at) };
    let within = |set: &WordSet, word: &Known| word.iter().flatten().any(|id| set.binary_search(id).is_ok());
    let holds = match step {
        Step::Start => at == 0,
        Step::End => at == clause.len(),
        Step::Not(set) => !clause.get(at).is_some_and(|word| within(set, word)),
        Step::Words { set, least, most } => {
            let run =
                clause[at..].iter().take(*most).take_while(|word| set.as_ref().is_none_or(|set| within(set, word)));
            return (*least..=run.count()).rev().find_map(|taken| end_of(rest, clause, at + taken));
        }
    };
    holds.then(|| end_of(rest, clause, at))?
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Clone, Copy, Debug, PartialEq, serde::Deserialize)]
    #[serde(rename_all = "snake_case")]
    enum Cue {
        Tea,
        Cups(u8),
    }

    fn found(book: &str, message: &str) -> Vec<(Cue, Range<usize>)> {
        let hits = Phrasebook::parse(&[book]).unwrap().find(&split(message));
        hits.into_iter().map(|hit| (hit.cue, hit.words)).collect()
    }

    #[test]
    fn a_pattern_stays_inside_its_clause() {
        let book = "@tea = chai tea\n[tea]\n@tea .. bana~ !mat";
        assert_eq!(found(book, "ek CHAIII jaldi banao"), [(Cue::Tea, 1..4)]);
        assert_eq!(found(book, "chai, banao"), []);
        assert_eq!(found(book, "chai banana mat"), []);
    }

    #[test]
    fn anchors_numbers_and_cues_with_a_value() {
        let book = "[cups 2]\n^ just? two|2 cups? $\n[tea]\n# teas";
        assert_eq!(
            found(book, "hi, just two. 2 cups. 3 teas"),
            [(Cue::Cups(2), 1..3), (Cue::Cups(2), 3..5), (Cue::Tea, 5..7)]
        );
        assert_eq!(found(book, "two mugs"), []);
    }

    #[test]
    fn a_mistake_is_reported_with_its_line() {
        for (book, line) in
            [("[coffee]", "[coffee]"), ("[tea]\n@none", "@none"), ("chai", "chai"), ("[tea]\n.. a", ".. a")]
        {
            let error = Phrasebook::<Cue>::parse(&[book]).err().unwrap().to_string();
            assert!(error.contains(line), "{error}");
        }
    }
}
