//! Finds the turns of phrase listed in `language/cues.txt`.

use std::{ops::Range, sync::LazyLock};

use super::{
    Reading, Shape, Term, data_lines,
    lexicon::ByHash,
    marks::{Marks, NOT, WARNING},
    scan::Lexemes,
};

static CUES: LazyLock<Cues> = LazyLock::new(|| Cues::parse(SOURCE));
const SOURCE: &str = include_str!("../../language/cues.txt");
const LONGEST_GAP: usize = 4;

#[derive(Debug, PartialEq)]
pub enum Cue {
    InvestmentAdvice,
    MedicalAdvice,
    Guarantee,
    SecretRequest,
    /// Other businesses are said to do something.
    Bandwagon,
    /// A claim that needs one of these terms in the evidence.
    Claim {
        what: &'static str,
        backing: Vec<Term>,
    },
}

pub struct Found {
    pub cue: &'static Cue,
    pub tokens: Range<usize>,
}

enum Step {
    Word(Vec<u64>),
    Marked(Marks),
    Number,
    Gap,
}

struct Pattern {
    cue: usize,
    /// After the first word.
    steps: Vec<Step>,
}

#[derive(Default)]
struct Cues {
    cues: Vec<Cue>,
    patterns: Vec<Pattern>,
    by_first_word: ByHash<Vec<usize>>,
}

/// The cues that a text means: not those that it denies, or quotes to warn of a scam. Each is given once a sentence.
pub fn find(reading: &Reading) -> Vec<Found> {
    let cues = &*CUES;
    let mut found: Vec<Found> = Vec::new();
    for (at, (lexeme, first)) in reading.lexemes.iter().enumerate() {
        for pattern in cues.by_first_word.get(&lexeme.hash).into_iter().flatten().map(|index| &cues.patterns[*index]) {
            let Some(last) = follow(reading, &pattern.steps, at) else { continue };
            let (cue, tokens) = (&cues.cues[pattern.cue], *first..last + 1);
            let sentence = reading.sentence(*first);
            let repeats = found
                .iter()
                .rev()
                .take_while(|other| other.tokens.start >= sentence.tokens.start)
                .any(|other| other.cue == cue);
            if !repeats && !sentence.marks.has(WARNING) && !is_denied(reading, &tokens) {
                found.push(Found { cue, tokens });
            }
        }
    }
    found
}

/// English negates before the phrase and Hindi just after it; a "no" that is part of the phrase does not count.
fn is_denied(reading: &Reading, tokens: &Range<usize>) -> bool {
    let clause = &reading.clause(tokens.start).tokens;
    let before = clause.start.max(tokens.start.saturating_sub(6))..tokens.start;
    let after = tokens.end..clause.end.min(tokens.end + 3);
    let inside = tokens.start + 1..tokens.end - 1;
    before.chain(inside).chain(after).any(|at| reading.has(at, NOT))
}

/// The last token of a match whose steps follow the lexeme at `matched`.
fn follow(reading: &Reading, steps: &[Step], matched: usize) -> Option<usize> {
    let (_, current) = reading.lexemes.get(matched)?;
    let Some((step, rest)) = steps.split_first() else { return Some(*current) };
    let (next, token) = reading.lexemes.get(matched + 1)?;
    let fits = match step {
        Step::Word(hashes) => hashes.contains(&next.hash),
        Step::Marked(marks) => reading.has(*token, *marks),
        Step::Number => matches!(next.shape, Shape::Number { .. }),
        Step::Gap => {
            let end = reading.sentence(*current).tokens.end;
            return (matched..=matched + LONGEST_GAP)
                .find_map(|skipped| follow(reading, rest, skipped))
                .filter(|last| *last < end);
        }
    };
    if fits { follow(reading, rest, matched + 1) } else { None }
}

impl Cues {
    fn parse(source: &'static str) -> Self {
        let mut cues = Self::default();
        for line in data_lines(source) {
            if line.starts_with('[') {
                cues.cues.extend(parse_header(line));
            } else if let Some((Step::Word(firsts), steps)) = parse_pattern(line) {
                for first in firsts {
                    cues.by_first_word.entry(first).or_default().push(cues.patterns.len());
                }
                cues.patterns.push(Pattern { cue: cues.cues.len().saturating_sub(1), steps });
            }
        }
        cues
    }
}

fn parse_header(line: &'static str) -> Option<Cue> {
    Some(match line {
        "[investment_advice]" => Cue::InvestmentAdvice,
        "[medical_advice]" => Cue::MedicalAdvice,
        "[guarantee]" => Cue::Guarantee,
        "[secret_request]" => Cue::SecretRequest,
        "[bandwagon]" => Cue::Bandwagon,
        _ => {
            let (what, backing) = line.strip_prefix("[claim] ")?.split_once(" | ")?;
            let term = |word| Reading::of(word).terms(0..1).next().unwrap_or(Term::of(word));
            Cue::Claim { what, backing: backing.split(", ").map(term).collect() }
        }
    })
}

fn parse_pattern(line: &str) -> Option<(Step, Vec<Step>)> {
    let mut steps = line.split(' ').map(|step| match step {
        "*" => Some(Step::Gap),
        "#" => Some(Step::Number),
        _ => match step.strip_prefix('@') {
            Some(mark) => Marks::named(mark).map(Step::Marked),
            None => {
                step.split('|').map(|word| Some(Lexemes::new(word).next()?.hash)).collect::<Option<_>>().map(Step::Word)
            }
        },
    });
    Some((steps.next()??, steps.collect::<Option<_>>()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_line_of_the_cues_is_understood() {
        assert_eq!(CUES.cues.len() + CUES.patterns.len(), data_lines(SOURCE).count());
    }
}
