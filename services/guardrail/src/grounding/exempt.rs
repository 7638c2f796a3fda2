//! Numbers that claim nothing.

use super::{Audience, Grounds, Origin, focus::Focus};
use crate::reading::{Figure, Reading, Shape, Term, Token, Unit, marks::*};

/// India's emergency, ambulance and cybercrime lines.
const HELPLINES: [f64; 3] = [112.0, 108.0, 1930.0];
/// The most items that a message numbers, or that we offer to write.
const MOST_ITEMS: f64 = 10.0;
/// The most minutes that a guess at the reader's effort may name.
const MOST_EFFORT: f64 = 15.0;

/// A helpline, the number of a list item or a choice, or a count of what the message itself holds.
pub fn is_no_claim(grounds: &Grounds, figure: &Figure) -> bool {
    let (text, tokens) = (grounds.text, &figure.tokens);
    if figure.is_free() {
        let clause = text.clause(tokens.start);
        let is_denied = text.leading(tokens).take(3).chain(text.trailing(tokens).take(2)).any(|token| token.has(NOT));
        let is_spare_time = clause.marks.has(OWN)
            && text.sentence(tokens.start).question
            && text.trailing(tokens).next().is_none_or(|next| next.term.is_none() && next.has(BE));
        let is_person = text.leading(tokens).take(4).any(|token| token.has(TITLE | HONORIFIC))
            || ["hain", "हैं"].contains(&text.word(tokens.end))
            || (text.has(tokens.start.wrapping_sub(1), BE)
                && text.is_capitalised(tokens.start.wrapping_sub(2))
                && text.before(tokens.start - 1).is_some_and(|name| !name.listed));
        let has_time = text.trailing(tokens).all(|token| token.term.is_none())
            && text.mentions.iter().any(|mention| {
                mention.moment.day.is_some() | mention.moment.weekday.is_some() | mention.moment.minute.is_some()
                    && text.sentence(tokens.start).tokens.contains(&mention.tokens.start)
            });
        return is_denied || is_spare_time || (is_person && has_time) || text.sentence(tokens.start).marks.has(WARNING);
    }
    let counts = text.has(tokens.end, METRIC | PEOPLE | PEER) && !text.has(tokens.end, WORK);
    if figure.unit != Unit::Plain || figure.step != 1.0 {
        return false;
    }
    if HELPLINES.contains(&figure.number) {
        let is_dialled = text
            .leading(tokens)
            .chain(text.trailing(tokens))
            .any(|token| matches!(text.text.get(token.start..token.end), Some("call" | "Call" | "dial" | "कॉल")));
        return is_dialled || text.sentence(tokens.start).marks.has(WARNING | EMERGENCY);
    }
    figure.number <= MOST_ITEMS && (numbers_an_item(text, figure) || (!counts && is_choice(text, figure)))
}

fn numbers_an_item(text: &Reading, figure: &Figure) -> bool {
    let (start, end) = (figure.tokens.start, figure.tokens.end);
    let opens = text.before(start).is_none_or(|before| {
        matches!(before.shape, Shape::Sign(sign) if sign != '#') || before.has(JOINT) || before.spent
    });
    let is_bracketed = text.is_sign(start.wrapping_sub(1), "(")
        && text.before(start.wrapping_sub(1)).is_some_and(|word| word.has(METRIC));
    (opens && !is_bracketed && text.is_sign(end, ").:=\u{20e3}-–") && end + 1 < text.tokens.len())
        || (text.is_sign(end, ")") && !text.is_sign(start.wrapping_sub(1), "("))
        || (text.has(start.wrapping_sub(1), LABEL) && !text.has(end, METRIC | PEOPLE))
}

fn is_choice(text: &Reading, figure: &Figure) -> bool {
    let at = figure.tokens.start;
    text.sentence(at).marks.has(REPLY)
        && text.tokens.get(figure.tokens.end).is_none_or(|next| next.term.is_none() || next.spent || next.has(REPLY))
}

/// The five of "five sessions cost ₹3,500", which the price answers for.
fn is_quantity(grounds: &Grounds, figure: &Figure) -> bool {
    let sentence = &grounds.text.sentence(figure.tokens.start).tokens;
    let mut prices = grounds
        .text
        .figures
        .iter()
        .filter(|price| price.unit == Unit::Money && !price.is_free() && sentence.contains(&price.tokens.start))
        .take(4);
    prices.any(|price| {
        grounds.evidence.amounts().any(|each| {
            each.origin() == Origin::Record
                && matches!(each.what.unit, Unit::Money | Unit::Unknown)
                && price.states(each.what.value * figure.number)
        })
    })
}

fn is_counted_in_evidence(grounds: &Grounds, figure: &Figure) -> bool {
    let noun = Focus::of(grounds.text, figure.tokens.end..figure.tokens.end + 1);
    grounds
        .evidence
        .amounts()
        .any(|fact| fact.origin() == Origin::Record && !fact.in_prose() && noun.among(fact.own_terms()) != 0)
}

/// A figure that the evidence lacks, but that the text only puts forward.
pub fn is_proposal(grounds: &Grounds, figure: &Figure) -> bool {
    let (text, tokens) = (grounds.text, &figure.tokens);
    let (clause, sentence) = (text.clause(tokens.start), text.sentence(tokens.start));
    let is_presumed = text.leading(tokens).take(4).any(|token| token.has(OWN | PRIOR))
        && (!clause.marks.has(SUGGEST) || text.has(tokens.start.wrapping_sub(1), OWN));
    let is_ours = (grounds.proposes(tokens.start) && !text.asserts(tokens.start))
        || clause.marks.has(DRAFT | HARMLESS)
        || grounds.is_drafted(tokens.start);
    let mut noun = text.trailing(tokens).take(3).take_while(|token| matches!(token.shape, Shape::Word));
    // Our own drafts take even a suggested price from the contexts.
    let is_suggested = grounds.audience == Audience::Unknown
        && text.leading_in_sentence(tokens).chain(text.trailing(tokens)).any(|token| token.has(SUGGEST));
    let is_outcome = text.direction_near(tokens) != 0 || clause.marks.has(PEER | SOURCE_BEFORE | SOURCE_AFTER);
    let is_supposed = text
        .span(clause.tokens.start..tokens.start)
        .iter()
        .take(3)
        .any(|token| matches!(text.text.get(token.start..token.end), Some("If" | "if" | "Agar" | "agar" | "अगर")));
    match figure.unit {
        Unit::Plain | Unit::Time if is_supposed || is_quantity(grounds, figure) => !is_presumed,
        Unit::Plain if figure.number <= MOST_ITEMS && figure.step == 1.0 => {
            let is_reported = |token: &Token| token.has(FLOW | PEOPLE | PEER) || token.is(const { Term::of("slot") });
            match noun.find(|token| token.has(WORK | METRIC | PEOPLE | PEER)) {
                Some(noun) if noun.has(WORK) => is_ours || !noun.has(METRIC) || clause.marks.has(IF),
                Some(noun) if is_reported(noun) => {
                    is_suggested
                        || (sentence.marks.has(VOLUNTEER)
                            && !is_presumed
                            && !noun.has(PEER)
                            && grounds.audience != Audience::Customer
                            && !noun.has(METRIC))
                }
                _ => {
                    (figure.spelled && !is_counted_in_evidence(grounds, figure))
                        || is_suggested
                        || (is_ours && !is_presumed)
                }
            }
        }
        Unit::Time if figure.size < 0.01 => {
            figure.value() * 1440.0 <= MOST_EFFORT + 0.01
                && (is_ours
                    || sentence.marks.has(EFFORT)
                    || text.has(tokens.end, AGO)
                    || (figure.spelled && figure.number <= 2.0))
        }
        // How long to run something, or when to come back to it.
        Unit::Time => {
            let is_reported = clause.marks.has(EVENT | PRIOR | PAST | NOT) || text.has(tokens.end, AGO);
            !is_presumed && !is_reported && (is_suggested || clause.marks.has(VOLUNTEER))
        }
        _ => is_suggested && !is_presumed && !is_outcome,
    }
}
