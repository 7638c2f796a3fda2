//! Splits a text into words and runs of digits, reading spelled-out digits as digits.

use std::borrow::Cow;

use vera_domain::text::is_word_part;

/// A lone "one" or "do" is a word. This many digits in a row are a number.
const SPELLED_RUN: usize = 3;
const DIGIT_WORDS: [&[&str]; 10] = [
    &["zero", "oh", "shunya", "sunya", "शून्य", "जीरो"],
    &["one", "ek", "एक", "वन"],
    &["two", "do", "दो", "टू"],
    &["three", "teen", "तीन", "थ्री"],
    &["four", "char", "chaar", "चार", "फोर"],
    &["five", "panch", "paanch", "पांच", "फाइव"],
    &["six", "chhe", "che", "chhah", "cheh", "chah", "छह", "छः", "छे", "छ", "सिक्स"],
    &["seven", "saat", "sat", "सात", "सेवन"],
    &["eight", "aath", "ath", "आठ"],
    &["nine", "nau", "नौ", "नाइन"],
];

#[derive(Clone, Debug)]
pub struct Token<'a> {
    /// What lies between the previous token and this one.
    pub gap: &'a str,
    pub text: Cow<'a, str>,
}

impl Token<'_> {
    pub fn is_number(&self) -> bool {
        self.text.starts_with(|first: char| first.is_ascii_digit())
    }

    /// Whether the gap is one that people leave inside a long number or code.
    pub fn continues(&self) -> bool {
        matches!(self.gap, "" | " " | "  " | "-" | " - " | "." | ") " | ")" | " (" | ")-" | "_")
    }
}

pub fn of(text: &str) -> Vec<Token<'_>> {
    let (mut tokens, mut rest) = (Vec::new(), text);
    while let Some(start) = rest.find(is_word_part) {
        let (gap, from) = rest.split_at(start);
        let digits = from.starts_with(|first: char| first.is_ascii_digit());
        let end = from.find(|letter| !is_word_part(letter) || letter.is_ascii_digit() != digits);
        let (word, after) = from.split_at(end.unwrap_or(from.len()));
        tokens.push(Token { gap, text: word.into() });
        rest = after;
    }
    let is_digits = |token: &Token| token.is_number() || digit(token).is_some() || repeats(token).is_some();
    let runs = tokens.chunk_by(|one, next| is_digits(one) && is_digits(next) && (next.continues() || next.gap == ", "));
    runs.flat_map(spelled).collect()
}

/// The run with its digit words as digits, if it is long enough to be a number read aloud.
fn spelled<'a>(run: &[Token<'a>]) -> Vec<Token<'a>> {
    if run.iter().filter(|token| !token.is_number()).count() < SPELLED_RUN {
        return run.to_vec();
    }
    let (mut text, mut times) = (String::new(), 1);
    for token in run {
        match (repeats(token), digit(token)) {
            (Some(_), _) => {}
            (_, Some(digit)) => text.push_str(&digit.to_string().repeat(times)),
            _ => text.push_str(&token.text.repeat(times)),
        }
        times = repeats(token).unwrap_or(1);
    }
    run.first()
        .filter(|_| !text.is_empty())
        .map(|first| Token { gap: first.gap, text: text.into() })
        .into_iter()
        .collect()
}

fn digit(token: &Token) -> Option<usize> {
    DIGIT_WORDS.iter().position(|words| words.contains(&&*token.text))
}

fn repeats(token: &Token) -> Option<usize> {
    match &*token.text {
        "double" | "डबल" => Some(2),
        "triple" | "ट्रिपल" => Some(3),
        _ => None,
    }
}
