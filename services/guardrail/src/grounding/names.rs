//! People, businesses, places, sources, medicines and reference numbers must come from the evidence.

use std::{ops::Range, sync::LazyLock};

use super::Grounds;
use crate::{
    findings::Findings,
    reading::{Reading, Shape, Term, Token, data_lines, marks::*},
};

static COMMON: LazyLock<Vec<Term>> = LazyLock::new(|| sorted_terms(include_str!("../../language/common.txt")));
static EVERYDAY: LazyLock<Vec<Term>> = LazyLock::new(|| sorted_terms(include_str!("../../language/everyday.txt")));

/// An unknown word that ends like this is English, and no name.
const WORD_ENDINGS: [&str; 14] =
    ["ing", "ed", "ly", "tion", "sion", "ment", "ness", "ity", "ers", "ts", "es", "able", "ive", "ful"];

/// The endings of generic medicines' names.
const MEDICINE_ENDINGS: [&str; 16] = [
    "statin",
    "sartan",
    "pril",
    "olol",
    "dipine",
    "formin",
    "azole",
    "mycin",
    "cillin",
    "floxacin",
    "gliptin",
    "piride",
    "cetamol",
    "profen",
    "thyroxine",
    "tirizine",
];

pub fn check(grounds: &Grounds, findings: &mut Findings) {
    let text = grounds.text;
    let mut at = 0;
    while at < text.tokens.len() {
        let length = (at..text.tokens.len()).take_while(|at| is_name(grounds, *at)).count();
        let name = at..at + length;
        if length > 0 {
            let is_known = text.terms(name.clone()).all(|term| grounds.evidence.mentions(term))
                || has_known_initials(grounds, &name);
            grounds.judge(name, if is_known { Ok(()) } else { Err("is not named in the evidence") }, findings);
        }
        at += length.max(1);
    }
}

fn is_name(grounds: &Grounds, at: usize) -> bool {
    let (text, token) = (grounds.text, &grounds.text.tokens[at]);
    let Some(term) = token.term.filter(|_| !token.spent && (!token.listed || token.has(NAME))) else { return false };
    let word = text.word(at);
    if token.has(NAME) || token.shape == Shape::Code {
        return true;
    }
    if !word.starts_with(|letter: char| letter.is_ascii()) {
        let heads_business = text.has(at + 1, BUSINESS) && !text.has(at.wrapping_sub(1), OWN);
        let is_paper = |paper: &Token| paper.is(const { Term::of("report") }) || paper.is(const { Term::of("study") });
        let publishes = ["की", "के"].contains(&text.word(at + 1))
            && text.tokens.get(at + 2).is_some_and(is_paper)
            && text.has(at + 3, SOURCE_AFTER);
        return publishes
            || heads_business
            || is_introduced(text, at)
            || is_addressed(grounds, at)
            || text.has(at + 1, REPORTS);
    }
    if !text.is_capitalised(at) {
        return word.len() > 7 && MEDICINE_ENDINGS.iter().any(|ending| word.ends_with(ending));
    }
    if word.len() == 1 || is_keyword(text, at) {
        return false;
    }
    let heads_business = text.has(at + 1, BUSINESS) && text.is_capitalised(at + 1);
    let run_end = (at + 1..at + 4).find(|next| !text.is_capitalised(*next)).unwrap_or(at + 1);
    let is_cited = text.has(at.wrapping_sub(1), SOURCE_BEFORE) || text.has(run_end, SOURCE_AFTER);
    let opens = opens_sentence(text, at);
    let is_acronym = word.bytes().all(|byte| byte.is_ascii_uppercase());
    if COMMON.binary_search(&term).is_ok() {
        let publishes = is_acronym
            && (text.has(at + 1, REPORTS) || ["data", "report", "survey", "study"].contains(&text.word(at + 1)));
        return is_cited || publishes || (heads_business && !opens) || text.has(at.wrapping_sub(1), TITLE);
    }
    let is_ordinary =
        || EVERYDAY.binary_search(&term).is_ok() || WORD_ENDINGS.iter().any(|ending| word.ends_with(ending));
    let acts = text.has(at + 1, REPORTS | SAY | AUXILIARY | AHEAD | PAST)
        || ["will", "gave", "led", "ko", "ka", "ki"].contains(&text.word(at + 1))
        || text.word(at + 1).ends_with("ed")
        || word.ends_with("'s")
        || word.ends_with("’s");
    let is_source = text.tokens.get(at + 1).is_some_and(|next| next.is(const { Term::of("study") })) && !is_ordinary();
    let is_marked = word.bytes().skip(1).any(|byte| byte.is_ascii_uppercase())
        || is_source
        || (text.has(run_end, REPORTS) && run_end > at + 1)
        || is_cited
        || heads_business
        || text.has(at + 1, HONORIFIC);
    !opens || is_marked || (!is_ordinary() && (acts || run_end > at + 1 || is_addressed(grounds, at)))
}

/// A title, a greeting or "ji" marks a person, and "ke mutabik" a source.
fn is_introduced(text: &Reading, at: usize) -> bool {
    let title_at = at.wrapping_sub(if text.is_sign(at.wrapping_sub(1), ".") { 2 } else { 1 });
    text.has(title_at, TITLE) || text.has(at.wrapping_sub(1), GREETING) || text.has(at + 1, HONORIFIC | SOURCE_AFTER)
}

/// "Farhan, your…" at the very start, or "शेरू का…" where none of the known names appears.
fn is_addressed(grounds: &Grounds, at: usize) -> bool {
    let text = grounds.text;
    let mut names = grounds.evidence.documents.iter().flat_map(|document| &document.names).peekable();
    let is_used = |name: &Term| text.terms(1..text.tokens.len()).any(|term| term.matches(*name));
    let is_possessor = ["का", "की"].contains(&text.word(1)) && !text.word(0).ends_with("ने");
    at == 0 && names.peek().is_some() && (text.is_sign(1, ",") || (is_possessor && !names.any(is_used)))
}

/// "Reply REFILL" and "REFILL likhiye".
fn is_keyword(text: &Reading, at: usize) -> bool {
    text.word(at).bytes().all(|byte| byte.is_ascii_uppercase()) && text.sentence(at).marks.has(REPLY)
}

/// A capital here is only grammar.
fn opens_sentence(text: &Reading, at: usize) -> bool {
    text.before(at).is_none_or(|before| match before.shape {
        Shape::Sign('.') => before.clause != text.tokens[at].clause,
        Shape::Sign(sign) => !",(&@/+".contains(sign),
        _ => false,
    })
}

/// "Indian Dental Association", where the evidence says "IDA".
fn has_known_initials(grounds: &Grounds, name: &Range<usize>) -> bool {
    let text = grounds.text;
    let in_title = |at: &usize| text.is_capitalised(*at) || text.word(*at) == "of";
    let start = (name.start.saturating_sub(4)..name.start).rev().take_while(in_title).last().unwrap_or(name.start);
    let words = (start..start + 8).take_while(in_title).filter(|at| text.is_capitalised(*at));
    let initials: String = words.filter_map(|at| text.word(at).chars().next()).collect();
    initials.len() >= 3 && grounds.evidence.mentions(Term::of(&initials))
}

/// Builds the word list, so that no request waits for it.
pub fn warm_up() {
    LazyLock::force(&COMMON);
    LazyLock::force(&EVERYDAY);
}

fn sorted_terms(source: &str) -> Vec<Term> {
    let mut terms: Vec<_> = data_lines(source).flat_map(|line| line.split(' ')).map(Term::of).collect();
    terms.sort_unstable();
    terms
}
