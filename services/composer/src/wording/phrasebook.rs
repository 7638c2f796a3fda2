//! Retelling an English sentence from the contexts in Hinglish or Hindi, by the shapes in `[phrasebook]`.

use std::{cmp::Reverse, collections::BTreeMap};

use vera_runtime::files::FileError;

use super::File;
use crate::facts::phrases::is_one_of;

const LONGEST_GAP: usize = 6;
/// A gap that holds one of these is more than a noun phrase, and moving it could change what the sentence means.
#[rustfmt::skip]
const GRAMMAR: &[&str] = &[
    "if", "when", "unless", "that", "which", "who", "not", "no", "never", "but", "only", "except", "is", "are", "was",
    "were", "has", "have", "will", "may", "must", "can", "do", "does", "don't", "you", "it", "for", "in", "with", "on",
    "to", "from", "by", "at", "as", "of", "before", "after", "than", "without", "until", "up", "down", "-", "—",
];

/// The shapes, those with the most fixed words first.
pub(crate) struct Phrasebook(Vec<Shape>);

struct Shape {
    /// `*` is a gap.
    words: Vec<String>,
    retellings: [String; 2],
}

impl Phrasebook {
    pub(super) fn compile(files: &[File]) -> Result<Self, FileError> {
        let mut shapes = BTreeMap::new();
        for file in files {
            for (english, retellings) in &file.phrasebook {
                let words: Vec<String> = english.split_whitespace().map(str::to_owned).collect();
                let gaps = words.iter().filter(|word| *word == "*").count();
                let is_whole = |retelling: &String| {
                    retelling.matches('$').count() == gaps
                        && (1..=gaps).all(|gap| retelling.contains(&format!("${gap}")))
                };
                if !retellings.iter().all(is_whole) {
                    return Err(
                        file.error(format!("phrase `{english}`: each `*` must come back once, as $1, $2 and so on"))
                    );
                }
                shapes.insert(english, Shape { words, retellings: retellings.clone() });
            }
        }
        let mut shapes: Vec<Shape> = shapes.into_values().collect();
        shapes.sort_by_key(|shape| Reverse(shape.words.iter().filter(|word| *word != "*").count()));
        Ok(Self(shapes))
    }

    /// Absent unless every clause has a shape. Column 0 is Hinglish and 1 is Hindi.
    pub(crate) fn retell(&self, sentence: &str, column: usize) -> Option<String> {
        let clauses = sentence.split("; ").map(|clause| self.retell_clause(clause, column));
        Some(clauses.collect::<Option<Vec<_>>>()?.join(", "))
    }

    fn retell_clause(&self, clause: &str, column: usize) -> Option<String> {
        let words: Vec<&str> = clause.split(' ').filter(|word| !is_one_of(word, &["a", "an", "the", "your"])).collect();
        let mut gaps = Vec::new();
        let is_likely = |shape: &&Shape| shape.words.iter().all(|word| word == "*" || is_one_of(word, &words));
        let shape = self.0.iter().filter(is_likely).find(|shape| fits(&shape.words, &words, &mut gaps))?;
        let mut parts = shape.retellings[column].split('$');
        let mut retold = parts.next()?.to_owned();
        for part in parts {
            let (number, rest) = part.split_at_checked(1)?;
            let gap = gaps.get(number.parse::<usize>().ok()?.checked_sub(1)?)?;
            let gap: Vec<&str> = gap.iter().map(|word| small_word(word, column)).collect();
            retold.extend([&gap.join(" "), rest]);
        }
        Some(retold)
    }
}

/// Leaves `gaps` as it was unless the words fit.
fn fits<'w>(shape: &[String], words: &'w [&'w str], gaps: &mut Vec<&'w [&'w str]>) -> bool {
    let Some((first, rest)) = shape.split_first() else { return words.is_empty() };
    if first != "*" {
        return words.first().is_some_and(|word| word.eq_ignore_ascii_case(first)) && fits(rest, &words[1..], gaps);
    }
    for length in 1..=words.len().min(LONGEST_GAP) {
        if is_one_of(words[length - 1], GRAMMAR) {
            break;
        }
        gaps.push(&words[..length]);
        if fits(rest, &words[length..], gaps) {
            return true;
        }
        gaps.pop();
    }
    false
}

fn small_word(word: &str, column: usize) -> &str {
    match word {
        "and" | "+" => ["aur", "और"][column],
        "or" => ["ya", "या"][column],
        "Maximum" => ["max", "अधिकतम"][column],
        "Minimum" => ["minimum", "न्यूनतम"][column],
        _ => word,
    }
}
