//! Reads English, Hinglish and Hindi far enough to see what a text claims. Drafts and evidence are read alike.

pub mod cues;
mod figures;
mod lexicon;
pub mod marks;
mod moments;
mod nearby;
mod scan;
mod term;

use std::{borrow::Cow, ops::Range};

pub use figures::{Bound, Figure};
pub use lexicon::{ByHash, Role, Unit, data_lines};
use lexicon::{LEXICON, Sense};
use marks::*;
pub use moments::{Mention, Moment};
pub use scan::Shape;
use scan::{Lexeme, Lexemes, chain};
pub use term::Term;
use unicode_normalization::UnicodeNormalization;

/// Room for most strings of a context, so that a reading which is reused seldom grows.
const USUAL_TOKENS: usize = 16;

/// A word, a listed phrase, a number or a sign.
#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub marks: Marks,
    pub role: Role,
    pub shape: Shape,
    pub term: Option<Term>,
    pub metrics: u32,
    pub start: usize,
    pub end: usize,
    pub clause: usize,
    /// The lexicon knows it.
    pub listed: bool,
    pub hyphened: bool,
    pub quoted: bool,
    /// Part of a figure or a date.
    pub spent: bool,
}

impl Token {
    pub fn has(&self, any: Marks) -> bool {
        self.marks.has(any)
    }

    pub fn is_sign(&self, any: &str) -> bool {
        matches!(self.shape, Shape::Sign(sign) if any.contains(sign))
    }

    pub fn is(&self, term: Term) -> bool {
        self.term == Some(term)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Clause {
    pub tokens: Range<usize>,
    pub marks: Marks,
    pub metrics: u32,
    pub sentence: usize,
}

#[derive(Clone, Debug, Default)]
pub struct Sentence {
    pub tokens: Range<usize>,
    pub marks: Marks,
    pub question: bool,
}

#[derive(Debug, Default)]
pub struct Reading<'a> {
    pub text: &'a str,
    pub tokens: Vec<Token>,
    pub clauses: Vec<Clause>,
    pub sentences: Vec<Sentence>,
    pub figures: Vec<Figure>,
    pub mentions: Vec<Mention>,
    /// Every mark in the text.
    pub marks: Marks,
    /// The colon or line break after which a draft is shown.
    pub draft_start: Option<usize>,
    /// Each lexeme, before phrases were joined, with its token.
    lexemes: Vec<(Lexeme, usize)>,
}

/// Builds the tables that reading needs, so that no request waits for them.
pub fn warm_up() {
    cues::find(&Reading::of("ready"));
}

/// The text without invisible characters or look-alike letters and digits, which would hide a word from the checks.
pub fn unmasked(text: &str) -> Cow<'_, str> {
    let invisible = |letter: char| matches!(letter, '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}' | '\u{ad}');
    let lookalike = |letter: char| matches!(letter, '\u{ff01}'..='\u{ff5e}' | '\u{1d400}'..='\u{1d7ff}');
    if text.is_ascii() || !text.chars().any(|letter| invisible(letter) || lookalike(letter)) {
        return Cow::Borrowed(text);
    }
    text.nfkc().filter(|letter| !invisible(*letter)).collect()
}

impl<'a> Reading<'a> {
    pub fn of(text: &'a str) -> Self {
        let mut reading = Self::default();
        reading.read(text);
        reading
    }

    /// Reads another text, reusing the buffers.
    pub fn read(&mut self, text: &'a str) {
        self.read_words(text);
        self.parse();
    }

    /// Like `read`, but leaves a text of plain words undivided.
    pub fn skim(&mut self, text: &'a str) {
        self.read_words(text);
        let is_plain = |token: &Token| {
            token.role == Role::None && matches!(token.shape, Shape::Word | Shape::Code | Shape::Sign(_))
        };
        if self.tokens.iter().all(is_plain) && !self.marks.has(UP | DOWN | STATE | DEED | FREE) {
            self.figures.clear();
            self.mentions.clear();
        } else {
            self.parse();
        }
    }

    /// Finds the clauses, dates and figures among the words that were read.
    fn parse(&mut self) {
        self.divide();
        moments::find(self);
        figures::find(self);
        self.gather_marks();
        self.draft_start = self.marks.has(DRAFT).then(|| self.find_draft()).flatten();
    }

    /// Fills only `tokens` and `marks`.
    pub fn read_words(&mut self, text: &'a str) {
        self.text = text;
        self.marks = Marks::default();
        self.lexemes.clear();
        self.lexemes.reserve(USUAL_TOKENS.max(text.len() / 3));
        self.lexemes.extend(Lexemes::new(text).map(|lexeme| (lexeme, 0)));
        self.tokens.clear();
        self.tokens.reserve(USUAL_TOKENS.max(self.lexemes.len()));
        let lexicon = &*LEXICON;
        let mut rest = self.lexemes.as_mut_slice();
        while let Some(&(first, _)) = rest.first() {
            let (mut hash, mut longest) = (first.hash, None);
            for length in 1..=rest.len() {
                let Some(sense) = lexicon.get(hash) else { break };
                longest = if sense.listed { Some((sense, length)) } else { longest };
                let Some((next, _)) = rest.get(length).filter(|_| sense.continues) else { break };
                hash = chain(hash, next.hash);
            }
            let (sense, length) =
                longest.map_or_else(|| (unlisted(text, first), 1), |(sense, length)| (*sense, length));
            let (phrase, after) = rest.split_at_mut(length);
            phrase.iter_mut().for_each(|(_, token)| *token = self.tokens.len());
            self.marks |= sense.marks;
            self.tokens.push(Token {
                marks: sense.marks,
                role: sense.role,
                shape: first.shape,
                term: sense.term,
                metrics: sense.metrics,
                start: first.start,
                end: phrase.last().map_or(first.end, |(last, _)| last.end),
                clause: 0,
                listed: sense.listed,
                hyphened: first.hyphened,
                quoted: false,
                spent: false,
            });
            rest = after;
        }
    }

    pub fn span(&self, tokens: Range<usize>) -> &[Token] {
        self.tokens.get(tokens).unwrap_or_default()
    }

    /// The text of these tokens.
    pub fn words(&self, tokens: Range<usize>) -> &'a str {
        self.text.get(self.bytes(tokens)).unwrap_or_default()
    }

    pub fn word(&self, at: usize) -> &'a str {
        self.tokens.get(at).and_then(|token| self.text.get(token.start..token.end)).unwrap_or_default()
    }

    pub fn bytes(&self, tokens: Range<usize>) -> Range<usize> {
        let span = self.span(tokens);
        span.first().zip(span.last()).map_or(0..0, |(first, last)| first.start..last.end)
    }

    pub fn has(&self, at: usize, any: Marks) -> bool {
        self.tokens.get(at).is_some_and(|token| token.has(any))
    }

    pub fn role(&self, at: usize) -> Role {
        self.tokens.get(at).map_or(Role::None, |token| token.role)
    }

    pub fn is_sign(&self, at: usize, any: &str) -> bool {
        self.tokens.get(at).is_some_and(|token| token.is_sign(any))
    }

    pub fn is_capitalised(&self, at: usize) -> bool {
        self.word(at).starts_with(|letter: char| letter.is_ascii_uppercase())
    }

    pub fn before(&self, at: usize) -> Option<&Token> {
        self.tokens.get(at.checked_sub(1)?)
    }

    pub fn clause(&self, at: usize) -> &Clause {
        &self.clauses[self.tokens[at].clause]
    }

    pub fn sentence(&self, at: usize) -> &Sentence {
        &self.sentences[self.clause(at).sentence]
    }

    pub fn terms(&self, tokens: Range<usize>) -> impl Iterator<Item = Term> {
        self.span(tokens).iter().filter(|token| !token.spent).filter_map(|token| token.term)
    }

    /// Whether the clause at this token says how things are, rather than asking, wishing or proposing.
    pub fn asserts(&self, at: usize) -> bool {
        !self.asks(at) && !self.clause(at).marks.has(IF | SUGGEST | VOLUNTEER)
    }

    /// Whether this token is in the last clause of a question. The clauses before it may well state things.
    pub fn asks(&self, at: usize) -> bool {
        self.sentence(at).question && self.clause(at).tokens.end == self.sentence(at).tokens.end
    }

    /// Into sentences and clauses, noting what is inside quotation marks.
    fn divide(&mut self) {
        self.clauses.clear();
        self.sentences.clear();
        self.clauses.reserve(self.tokens.len() / 4);
        self.sentences.reserve(self.tokens.len() / 8);
        let (mut clause_start, mut sentence_start, mut quoted) = (0, 0, false);
        for at in 0..self.tokens.len() {
            let ends_sentence = self.ends_sentence(at) || at + 1 == self.tokens.len();
            let ends_clause = ends_sentence || self.ends_clause(at);
            quoted = match self.tokens[at].shape {
                Shape::Sign('"') => !quoted,
                Shape::Sign('“' | '‘') => true,
                Shape::Sign('”' | '’') => false,
                Shape::Sign('\'') => self.before(at).is_none_or(|word| word.end < self.tokens[at].start) && !quoted,
                _ => quoted,
            };
            (self.tokens[at].clause, self.tokens[at].quoted) = (self.clauses.len(), quoted);
            if ends_clause {
                let sentence = self.sentences.len();
                self.clauses.push(Clause { tokens: clause_start..at + 1, sentence, ..Clause::default() });
                clause_start = at + 1;
            }
            if ends_sentence {
                let question = self.is_sign(at, "?");
                self.sentences.push(Sentence { tokens: sentence_start..at + 1, question, ..Sentence::default() });
                sentence_start = at + 1;
            }
        }
    }

    fn ends_sentence(&self, at: usize) -> bool {
        match self.tokens[at].shape {
            Shape::Sign('!' | '?' | '।' | '\n') => true,
            Shape::Sign('.') => {
                let shortened =
                    |word: &Token| word.has(ABBREVIATION) || (word.shape == Shape::Word && word.end - word.start == 1);
                // The "L" of "1L" is no initial, and nor is the "C" of "44°C".
                let before_it = self.before(at.saturating_sub(1)).map(|token| token.shape);
                let is_unit = matches!(before_it, Some(Shape::Number { .. } | Shape::Sign('°')));
                !self.before(at).is_some_and(|word| shortened(word) && (word.has(ABBREVIATION) || !is_unit))
            }
            _ => false,
        }
    }

    fn ends_clause(&self, at: usize) -> bool {
        let Some(next) = self.tokens.get(at + 1) else { return true };
        // In "Calls: 18" and "cleaning (₹299)" the figure belongs with what came before.
        let figure_follows = matches!(next.shape, Shape::Number { .. } | Shape::Sign('₹'));
        match self.tokens[at].shape {
            Shape::Sign(',' | ';' | '|' | '•' | '·') => true,
            Shape::Sign(':' | '(' | '—' | '–' | '-') => !figure_follows,
            _ => next.has(JOINT),
        }
    }

    fn gather_marks(&mut self) {
        for token in self.tokens.iter().filter(|token| !token.spent) {
            let clause = &mut self.clauses[token.clause];
            clause.marks |= token.marks;
            clause.metrics |= token.metrics;
            self.sentences[clause.sentence].marks |= token.marks;
        }
    }

    fn find_draft(&self) -> Option<usize> {
        let named = self.tokens.iter().position(|token| token.has(DRAFT))?;
        (named..=self.sentence(named).tokens.end).find(|at| self.is_sign(*at, ":\n"))
    }

    fn spend(&mut self, tokens: Range<usize>) {
        self.tokens.get_mut(tokens).into_iter().flatten().for_each(|token| token.spent = true);
    }
}

fn unlisted(text: &str, lexeme: Lexeme) -> Sense {
    let word = text.get(lexeme.start..lexeme.end).unwrap_or_default();
    if !matches!(lexeme.shape, Shape::Word | Shape::Code) {
        return Sense::default();
    }
    if word.len() > 5 && is_future(word) {
        return Sense { marks: IF, ..Sense::default() };
    }
    Sense { term: Term::recalled(word, lexeme.hash), ..Sense::default() }
}

fn is_future(word: &str) -> bool {
    let ends_in = |endings: &[&str]| endings.iter().any(|ending| word.ends_with(ending));
    match word.as_bytes() {
        [.., b'g', _] => {
            ends_in(&["ega", "egi", "enge", "engi", "unga", "ungi", "oonga", "oongi"]) && !word.ends_with("llenge")
        }
        _ if word.is_ascii() => false,
        _ => ends_in(&["ेगा", "ेगी", "ेंगे", "ेंगी", "एगा", "एगी", "एंगे", "एँगे", "ंगा", "ँगा", "ंगी", "ँगी", "होगा", "होगी", "होंगे"]),
    }
}
