//! Filling patterns, and fitting the result to a length by leaving out whole clauses.

use std::{borrow::Cow, ops::Range};

use vera_proto::{Fact, Language};

use super::{
    Given, Variant, Wording, column,
    pattern::{Part, Pattern, Placeholder},
};
use crate::facts::{Sheet, Style, Value};

/// A message being put together. A call that returns false has added nothing.
pub struct Writer<'a, 's> {
    wording: &'a Wording,
    sheet: &'a Sheet<'s>,
    given: Given<'a>,
    language: Language,
    pieces: Vec<Piece<'a>>,
    clauses: Vec<Clause>,
}

struct Piece<'a> {
    text: Cow<'a, str>,
    states: Option<&'a Placeholder>,
    dropped: bool,
}

struct Clause {
    weakness: usize,
    pieces: Range<usize>,
}

impl<'a, 's> Writer<'a, 's> {
    pub fn new(wording: &'a Wording, sheet: &'a Sheet<'s>, given: Given<'a>) -> Self {
        Self { wording, sheet, given, language: sheet.language, pieces: Vec::with_capacity(48), clauses: Vec::new() }
    }

    pub fn in_english(self) -> Self {
        Self { language: Language::English, ..self }
    }

    pub fn variant(&mut self, variant: &'a Variant) -> bool {
        let wordings = &variant.wordings[column(self.language)];
        variant.when.hold(self.sheet, self.given) && self.pattern(&wordings[self.sheet.seed as usize % wordings.len()])
    }

    pub fn pattern(&mut self, pattern: &'a Pattern) -> bool {
        let start = self.pieces.len();
        let complete = pattern.0.iter().all(|part| self.part(part));
        if !complete {
            self.rewind(start);
        }
        complete
    }

    pub fn line(&mut self, name: &str) -> bool {
        self.wording.index.get(name).is_some_and(|line| self.line_at(*line))
    }

    fn line_at(&mut self, line: usize) -> bool {
        self.wording.lines[line].variants.iter().any(|variant| self.variant(variant))
    }

    pub fn space(&mut self) -> bool {
        self.pieces.push(Piece { text: " ".into(), states: None, dropped: false });
        true
    }

    /// Where the next piece will go, for `text_of`.
    pub fn position(&self) -> usize {
        self.pieces.len()
    }

    pub fn part(&mut self, part: &'a Part) -> bool {
        let (text, states) = match part {
            Part::Text(text) => (Some(Cow::Borrowed(text.as_str())), None),
            Part::Value(placeholder) => (self.value(placeholder), Some(placeholder)),
            Part::Plural(count, [one, many]) => {
                let size = count.read(self.sheet, self.given).as_ref().and_then(Value::size);
                (size.map(|size| Cow::Borrowed(if size == 1.0 { one } else { many }.as_str())), None)
            }
            Part::Line(line) => return self.line_at(*line),
            Part::Clause { weakness, pattern } => {
                self.clause(*weakness, pattern);
                return true;
            }
        };
        text.map(|text| self.pieces.push(Piece { text, states, dropped: false })).is_some()
    }

    fn value(&self, placeholder: &Placeholder) -> Option<Cow<'a, str>> {
        let value = placeholder.read(self.sheet, self.given)?;
        let value = if placeholder.is_given() { value } else { self.sheet.quotable(value)? };
        Some(value.render(Style { language: self.language, today: self.sheet.today(), wording: Some(self.wording) }))
    }

    fn clause(&mut self, weakness: usize, pattern: &'a Pattern) {
        let start = self.pieces.len();
        if !self.pattern(pattern) {
            return;
        }
        let (before, added) = self.pieces.split_at(start);
        let is_old = |piece: &Piece| before.iter().any(|old| old.states.is_some() && old.text == piece.text);
        let mut stated = added.iter().filter(|piece| piece.states.is_some()).peekable();
        if weakness > 0 && stated.peek().is_some() && stated.all(is_old) {
            self.rewind(start);
        } else {
            self.clauses.push(Clause { weakness, pieces: start..self.pieces.len() });
        }
    }

    fn rewind(&mut self, length: usize) {
        self.pieces.truncate(length);
        self.clauses.retain(|clause| clause.pieces.end <= length);
    }

    /// Leaves out clauses, the weakest and latest first, until the text fits. Then restores those that still do.
    pub fn fit(&mut self, limit: usize) -> bool {
        if self.length() <= limit {
            return true;
        }
        self.clauses.sort_by_key(|clause| (clause.weakness, clause.pieces.start));
        let mut kept = self.clauses.len();
        while self.length() > limit {
            let Some(fewer) = kept.checked_sub(1) else { return false };
            kept = fewer;
            self.drop_clauses(|index| index >= kept);
        }
        let mut dropped: Vec<bool> = (0..self.clauses.len()).map(|index| index >= kept).collect();
        for index in kept + 1..dropped.len() {
            dropped[index] = false;
            self.drop_clauses(|index| dropped[index]);
            dropped[index] = self.length() > limit;
        }
        self.drop_clauses(|index| dropped[index]);
        true
    }

    pub fn drop_weak_clauses(&mut self) {
        for clause in self.clauses.extract_if(.., |clause| clause.weakness > 0) {
            self.pieces[clause.pieces].fill_with(|| Piece { text: "".into(), states: None, dropped: false });
        }
    }

    fn drop_clauses(&mut self, is_dropped: impl Fn(usize) -> bool) {
        self.pieces.iter_mut().for_each(|piece| piece.dropped = false);
        for (_, clause) in self.clauses.iter().enumerate().filter(|(index, _)| is_dropped(*index)) {
            self.pieces[clause.pieces.clone()].iter_mut().for_each(|piece| piece.dropped = true);
        }
    }

    fn kept(&self) -> impl Iterator<Item = &Piece<'a>> {
        self.pieces.iter().filter(|piece| !piece.dropped)
    }

    /// In characters, before spare spaces are taken out.
    fn length(&self) -> usize {
        self.kept().map(|piece| piece.text.chars().count()).sum()
    }

    pub fn text(&self) -> String {
        self.text_of(0..self.pieces.len())
    }

    /// The pieces joined, with no doubled space and a capital letter wherever one of them begins a sentence.
    pub fn text_of(&self, span: Range<usize>) -> String {
        let pieces = self.pieces[span].iter().filter(|piece| !piece.dropped);
        let mut text = String::with_capacity(pieces.clone().map(|piece| piece.text.len()).sum());
        for piece in pieces {
            let is_spaced = text.is_empty() || text.ends_with([' ', '\n']);
            let words = if is_spaced { piece.text.trim_start_matches(' ') } else { &piece.text };
            // "5 मई को" is right, but a time of day takes no "को".
            let words =
                words.strip_prefix(" को ").filter(|_| text.ends_with("बजे")).map_or(words, |_| &words[" को".len()..]);
            let first = text.len() + words.len() - words.trim_start_matches(' ').len();
            text.push_str(words);
            let (head, tail) = text.split_at_mut(first);
            capitalise_after(head, tail);
        }
        text.truncate(text.trim_end().len());
        text
    }

    /// Each placeholder in the text, with its value.
    pub fn stated(&self) -> impl Iterator<Item = (&str, &str)> {
        self.kept().filter_map(|piece| Some((piece.states?.name.as_str(), &*piece.text)))
    }

    pub fn evidence(&self) -> Vec<Fact> {
        let mut facts: Vec<Fact> = Vec::new();
        for piece in self.kept() {
            if let Some((subject, source)) = piece.states.and_then(|placeholder| placeholder.provenance(self.sheet))
                && !facts.iter().any(|fact| fact.subject == subject && fact.value == piece.text)
            {
                facts.push(Fact { subject, value: piece.text.to_string(), source });
            }
        }
        facts
    }
}

/// Gives the text a capital letter if what goes before it ends a sentence.
pub fn capitalise_after(head: &str, text: &mut str) {
    let begins_sentence = head.strip_suffix(' ').is_some_and(|head| head.ends_with(['.', '?', '!']));
    if begins_sentence && let Some(letter) = text.get_mut(..1) {
        letter.make_ascii_uppercase();
    }
}
