//! A benchmark or a competitor's figure must not be given as the reader's own, nor theirs as a benchmark.

use super::{
    Objection,
    binding::Claim,
    evidence::{Amount, Fact, Origin},
    focus::Focus,
};
use crate::reading::{Token, Unit, marks::*};

const SOMEONE_ELSES: Objection = "is someone else's figure";

pub fn check(claim: &Claim, fact: &Fact<Amount>) -> Result<(), Objection> {
    let (text, tokens) = (claim.grounds.text, &claim.figure.tokens);
    let is_party = |token: &&Token| token.has(OWN | PEER | AVERAGE);
    let before = text.leading(tokens).find(is_party).map(|token| token.marks).unwrap_or_default();
    let after = text.trailing(tokens).take(3).take_while(|token| !token.has(THAN | UP | DOWN)).find(is_party);
    let after = after.map(|token| token.marks).unwrap_or_default();
    if fact.is_about_others() {
        let is_claimed = before.has(OWN)
            && !after.has(PEER | AVERAGE)
            && !text.leading(tokens).any(|token| token.has(PEER | AVERAGE));
        let is_theirs = !fact.in_prose() || fact.has(RIVAL);
        let is_aim = text.clause(claim.at()).marks.has(GAP | IF);
        let is_wrong = is_theirs && !is_aim && !names_them(claim, fact) && (is_claimed || is_unattributed(claim, fact));
        return if is_wrong { Err(SOMEONE_ELSES) } else { Ok(()) };
    }
    if is_published_and_said_of_reader(claim, fact) {
        return Err(SOMEONE_ELSES);
    }
    let is_called_benchmark = before.has(PEER | AVERAGE)
        && !after.has(OWN)
        && !text.leading(tokens).any(|token| token.has(OWN | THAN | THAN_AFTER));
    let is_own_level = !fact.has(AVERAGE) && fact.origin() == Origin::Record && claim.figure.unit != Unit::Time;
    if is_called_benchmark && is_own_level && has_counterpart(claim, fact) {
        Err("is the merchant's own figure, not a benchmark")
    } else {
        Ok(())
    }
}

/// The other party has a figure for the same thing, and it is a different one.
fn has_counterpart(claim: &Claim, fact: &Fact<Amount>) -> bool {
    claim.grounds.evidence.amounts().any(|other| {
        other.is_about_others() != fact.is_about_others()
            && other.what.unit == fact.what.unit
            && other.metrics() == fact.metrics()
            && !claim.figure.states(other.what.value)
    })
}

/// A benchmark that counts something, in a clause that does not say whose it is.
fn is_unattributed(claim: &Claim, fact: &Fact<Amount>) -> bool {
    let (text, clause) = (claim.grounds.text, claim.grounds.text.clause(claim.at()));
    let is_attributed = clause.marks.has(PEER | AVERAGE | THAN | THAN_AFTER)
        || claim.clause.among(fact.context()) & claim.clause.specific != 0;
    let follows_attribution = text.leading_in_sentence(&claim.figure.tokens).any(|token| token.has(PEER | AVERAGE));
    !fact.has(RIVAL) && claim.counted != 0 && !is_attributed && !follows_attribution && has_counterpart(claim, fact)
}

/// The clause has the competitor's name.
fn names_them(claim: &Claim, fact: &Fact<Amount>) -> bool {
    let text = claim.grounds.text;
    let names = Focus::of(text, text.clause(claim.at()).tokens.clone().take(32).filter(|at| text.is_capitalised(*at)));
    fact.has(RIVAL) && names.among(fact.context()) & !names.among(fact.own_terms()) != 0
}

/// "68% of your payments", where 68% is from a survey and the reader has a figure of their own.
fn is_published_and_said_of_reader(claim: &Claim, fact: &Fact<Amount>) -> bool {
    let (text, end) = (claim.grounds.text, claim.figure.tokens.end);
    let is_readers = |own: Fact<Amount>| {
        own.source().is_empty() && own.what.unit == fact.what.unit && claim.clause.shared(&own) != 0
    };
    !fact.source().is_empty()
        && text.word(end) == "of"
        && text.has(end + 1, OWN)
        && text.asserts(end)
        && claim.grounds.evidence.amounts().any(is_readers)
}
