//! Finds the UPI ids, bank accounts, IFSC codes, phones and phishing links in a message.
//!
//! Each step blanks out what it has read, so that the digits of a link or an id are not read again as a number.

mod ifsc;
mod numbers;
#[cfg(test)]
mod tests;
mod tokens;
mod upi;

use std::ops::Range;

use vera_proto::{Identifier, IdentifierKind};

use super::{
    disguise::restore,
    links::{self, Destination},
};

/// Confidences: a form that nothing else has, or a label that says so; a usual form; a guess from the context.
const CERTAIN: f64 = 0.99;
const LIKELY: f64 = 0.9;
const GUESSED: f64 = 0.6;

pub fn identifiers(text: &str) -> Vec<Identifier> {
    let mut found = Found::default();
    let mut text = restore(text);
    upi::take_payment_links(&mut text, &mut found);
    take_links(&mut text, &mut found);
    text.make_ascii_lowercase();
    let mut text = close_up(&text);
    upi::take_ids(&mut text, &mut found);
    let mut tokens = tokens::of(&text);
    ifsc::take(&mut tokens, &mut found);
    numbers::read(&tokens, &mut found);
    found.0
}

#[derive(Default)]
struct Found(Vec<Identifier>);

impl Found {
    fn add(&mut self, kind: IdentifierKind, value: String, confidence: f64) {
        match self.0.iter_mut().find(|known| known.kind() == kind && known.value == value) {
            Some(known) => known.confidence = known.confidence.max(confidence),
            None => self.0.push(Identifier { kind: kind.into(), value, confidence }),
        }
    }

    fn has(&self, kind: IdentifierKind) -> bool {
        self.0.iter().any(|known| known.kind() == kind)
    }
}

fn take_links(text: &mut String, found: &mut Found) {
    for link in links::find(text) {
        let confidence = match link.destination {
            Destination::Official => None,
            Destination::Suspicious => Some(CERTAIN),
            Destination::Chat | Destination::Shortened => Some(LIKELY),
            Destination::Unknown => Some(GUESSED),
        };
        if let Some(confidence) = confidence {
            let (site, path) = (&text[link.place.start..link.path], &text[link.path..link.place.end]);
            found.add(IdentifierKind::PhishingLink, site.to_ascii_lowercase() + path, confidence);
            if let Some(phone) = numbers::mobile(path.trim_start_matches(['/', '+']))
                && link.destination == Destination::Chat
            {
                found.add(IdentifierKind::PhoneNumber, phone, LIKELY);
            }
        }
        blank(text, link.place);
    }
}

/// Closes up an id that is typed a letter at a time, and reads an "o" between digits as a zero.
fn close_up(text: &str) -> String {
    let spaced = |word: &str| matches!(word.as_bytes(), [_] | [_, b'@', _]);
    let words: Vec<&str> = text.split(' ').collect();
    let runs = words.chunk_by(|one, next| spaced(one) && spaced(next));
    let mut text = runs
        .map(|run| run.join(if run.iter().any(|word| word.contains('@')) { "" } else { " " }))
        .collect::<Vec<_>>()
        .join(" ");
    let is_zero = |three: &[u8]| matches!(three, [b'0'..=b'9', b'o', b'0'..=b'9']);
    while let Some(place) = text.as_bytes().windows(3).position(is_zero) {
        text.replace_range(place + 1..place + 2, "0");
    }
    text
}

/// Keeps the length, so that other places stay true.
fn blank(text: &mut String, place: Range<usize>) {
    let filler = "|".repeat(place.len());
    text.replace_range(place, &filler);
}

/// Every number in a lower-case text as bare digits, whether it is grouped, spaced or spelled out.
pub fn digit_runs(text: &str) -> Vec<String> {
    let tokens = tokens::of(text);
    let runs =
        tokens.chunk_by(|one, next| one.is_number() && next.is_number() && (next.continues() || next.gap == ","));
    runs.filter(|run| run[0].is_number()).map(|run| run.iter().map(|token| &*token.text).collect()).collect()
}
