//! Length, links, pasted data, identity numbers and the number of asks.

use std::ops::Range;

use vera_domain::text::{OPENER_LIMIT, REPLY_LIMIT};

use crate::{
    findings::Findings,
    reading::{Reading, Sentence, Shape, marks::*},
};

/// The one address that a reply may give: where a scam is reported.
const CYBERCRIME_PORTAL: &str = "cybercrime.gov.in";
const PLACEHOLDERS: [&str; 3] = ["null", "NaN", "undefined"];
const PASTED: &str = "raw data or an unfilled placeholder";
const DOMAIN_ENDINGS: [&str; 16] =
    ["com", "in", "org", "net", "co", "io", "me", "ly", "app", "gl", "info", "biz", "xyz", "link", "site", "online"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Limits {
    Opener,
    Reply,
}

pub fn check_form(text: &Reading, limits: Limits, findings: &mut Findings) {
    let limit = if limits == Limits::Opener { OPENER_LIMIT } else { REPLY_LIMIT };
    let length = text.text.chars().count();
    if length > limit {
        findings.error("length", 0..0, format!("{length} characters, where the limit is {limit}"));
    } else if text.tokens.is_empty() || text.text.trim().is_empty() {
        findings.error("length", 0..0, "the text is empty");
    }
    for bytes in words_with_signs(text.text) {
        let word = &text.text[bytes.clone()];
        if is_link(word) && !(limits == Limits::Reply && bare(word) == CYBERCRIME_PORTAL) {
            findings.error("link", bytes, "messages carry no links");
        } else if is_pasted(word) {
            findings.error("jargon", bytes, PASTED);
        }
    }
    for at in 0..text.tokens.len() {
        if text.has(at, TITLE) && text.is_sign(at + 1, ".") && text.word(at) == text.word(at + 2) {
            findings.error("jargon", text.bytes(at..at + 3), "a doubled title");
        } else if PLACEHOLDERS.contains(&text.word(at)) {
            findings.error("jargon", text.bytes(at..at + 1), PASTED);
        } else if let Some(tokens) = identity_number(text, at) {
            findings.error("private_data", text.bytes(tokens), "looks like a card, Aadhaar or PAN number");
        }
    }
    if limits == Limits::Opener
        && let Some(second) = second_ask(text)
    {
        findings.error("multiple_asks", text.bytes(second.tokens.clone()), "an opener makes one ask");
    }
}

/// Only these can be links or pasted data.
fn words_with_signs(text: &str) -> impl Iterator<Item = Range<usize>> {
    let (bytes, mut end) = (text.as_bytes(), 0);
    let is_space = |byte: &u8| matches!(byte, b' ' | b'\n');
    std::iter::from_fn(move || {
        let sign =
            end + bytes[end..].iter().position(|byte| matches!(byte, b'.' | b':' | b'_' | b'{' | b'}' | b'['))?;
        let start = bytes[..sign].iter().rposition(is_space).map_or(0, |space| space + 1);
        end = bytes[sign..].iter().position(is_space).map_or(bytes.len(), |length| sign + length);
        Some(start..end)
    })
}

fn bare(word: &str) -> &str {
    word.trim_matches(|letter: char| !letter.is_alphanumeric())
}

fn is_link(word: &str) -> bool {
    let word = bare(word);
    let Some((name, ending)) = word.split('/').next().and_then(|host| host.rsplit_once('.')) else {
        return word.contains("://");
    };
    let has_path = word.contains('/') && ending.len() >= 2 && ending.bytes().all(|byte| byte.is_ascii_lowercase());
    let is_domain =
        DOMAIN_ENDINGS.iter().any(|known| ending == *known || (ending.eq_ignore_ascii_case(known) && known.len() > 2));
    let is_host =
        name.len() >= 2 && !name.contains('@') && name.ends_with(|letter: char| letter.is_ascii_alphanumeric());
    word.contains("://")
        || name.get(..3).is_some_and(|start| start.eq_ignore_ascii_case("www"))
        || (is_host && (is_domain || has_path))
}

fn is_pasted(word: &str) -> bool {
    let is_key = word.as_bytes().windows(3).any(
        |three| matches!(three, [left, b'_', right] if left.is_ascii_alphabetic() && right.is_ascii_alphanumeric()),
    );
    let is_timestamp = matches!(bare(word).as_bytes(), [b'2', _, _, _, b'-', _, _, b'-', _, _, b'T', ..]);
    let is_blank = word.contains(['{', '}'])
        || (word.starts_with('[') && word.contains(|letter: char| letter.is_ascii_alphabetic()));
    (is_key && !word.contains('@')) || is_timestamp || is_blank
}

/// Three or more groups of four digits, or five letters, four digits and a letter.
fn identity_number(text: &Reading, at: usize) -> Option<Range<usize>> {
    let is_group = |at: usize| {
        matches!(text.tokens.get(at).map(|token| token.shape), Some(Shape::Number { .. }))
            && text.word(at).len() == 4
            && !text.word(at).contains('.')
    };
    let is_pan = |word: &str| {
        word.len() == 10
            && word
                .bytes()
                .enumerate()
                .all(|(at, byte)| if (5..9).contains(&at) { byte.is_ascii_digit() } else { byte.is_ascii_uppercase() })
    };
    match text.tokens.get(at)?.shape {
        Shape::Number { value, .. } if (1e14..1e16).contains(&value) => Some(at..at + 1),
        Shape::Number { .. } if (at..at + 3).all(is_group) && !is_group(at.wrapping_sub(1)) => Some(at..at + 3),
        Shape::Code if is_pan(text.word(at)) => Some(at..at + 1),
        _ => None,
    }
}

/// A question with "Reply YES" after it is one ask. Two questions, or two things to reply, are two.
fn second_ask<'a>(text: &'a Reading) -> Option<&'a Sentence> {
    let is_question = |sentence: &&Sentence| {
        sentence.question && sentence.tokens.len() > 1 && !text.tokens[sentence.tokens.end - 1].quoted
    };
    let is_command = |sentence: &&Sentence| {
        let keyword = text.word(sentence.tokens.start + 1);
        text.word(sentence.tokens.start) == "Reply"
            && !keyword.contains(char::is_lowercase)
            && !text.words(sentence.tokens.clone()).contains("STOP")
    };
    text.sentences.iter().filter(is_question).nth(1).or_else(|| text.sentences.iter().filter(is_command).nth(1))
}
