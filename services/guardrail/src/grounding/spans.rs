//! Lengths of time that follow from dates: "in 12 days", "6 months since", "three hours".

use jiff::civil::Date;
use vera_domain::dates::days_between;

use super::{
    binding::{Claim, WRONG_SUBJECT},
    dates::after,
    derived::Outcome,
    evidence::{Fact, Origin},
};
use crate::reading::{Moment, Unit, marks::*};

/// How many dates may be compared for one claim.
const POOL: usize = 32;

pub fn follows(claim: &Claim) -> Outcome {
    let (text, tokens, evidence) = (claim.grounds.text, &claim.figure.tokens, &claim.grounds.evidence);
    let passage = claim.passage();
    let is_relevant = |fact: &Fact<Moment>| match fact.origin() {
        _ if fact.has(CLOCK_KEY) || (fact.what.day.is_none() && fact.what.minute.is_none()) => false,
        Origin::Background => claim.is_about(fact),
        _ => {
            evidence.is_small()
                || passage.among(fact.own_terms()) != 0
                || (passage.shared(fact) != 0 && !fact.is_listed())
                || is_mentioned(claim, fact)
        }
    };
    let moments: Vec<_> = evidence.moments().filter(is_relevant).take(POOL).collect();
    let is_relative = text.has(tokens.end, AGO | AHEAD)
        || ["mein", "में"].contains(&text.word(tokens.end))
        || text.word(tokens.start.wrapping_sub(1)) == "in";
    // "A 3-month recall" is no distance from today.
    let is_attribute = text.tokens[tokens.end - 1].hyphened;
    let mut outcome = Err(None);
    if let Some(today) = evidence.today.filter(|_| !is_attribute) {
        for fact in &moments {
            outcome =
                outcome.or_else(|why| since_or_until(claim, today, fact, &moments).map_err(|closer| closer.or(why)));
        }
        if worked_out(claim, &moments)
            .any(|date| date != today && claim.figure.states(days_between(today, date) as f64))
        {
            return Ok(());
        }
        if is_relative && !text.has(tokens.start.wrapping_sub(1), THAN_AFTER) {
            return outcome;
        }
    }
    let pairs = moments.iter().flat_map(|from| moments.iter().map(move |to| (from, to)));
    let mut neighbours = pairs.filter(|(from, to)| from.shares_record(to) && from.origin() != Origin::Said);
    if neighbours.any(|(from, to)| is_between(claim, from.what, to.what)) { Ok(()) } else { outcome }
}

fn is_mentioned(claim: &Claim, fact: &Fact<Moment>) -> bool {
    let text = claim.grounds.text;
    text.mentions_in(&text.sentence(claim.at()).tokens)
        .iter()
        .any(|mention| (mention.moment.day, mention.moment.month) == (fact.what.day, fact.what.month))
}

/// Dates that are not in the evidence as such: a start plus a length, and those that the text gives, which are checked
/// in their own right.
fn worked_out<'a>(claim: &'a Claim, moments: &'a [Fact<Moment>]) -> impl Iterator<Item = Date> {
    let (text, evidence) = (claim.grounds.text, &claim.grounds.evidence);
    let given = text
        .mentions_in(&text.sentence(claim.at()).tokens)
        .iter()
        .filter_map(|mention| mention.moment.date(evidence.today));
    let lengths = evidence
        .amounts()
        .filter(|length| {
            length.what.unit == Unit::Time && !length.in_prose() && !length.what.implied && !length.has(AGO | AHEAD)
        })
        .take(POOL);
    let ends = lengths.flat_map(move |length| {
        let starts = moments
            .iter()
            .filter(move |start| start.shares_record(&length))
            .filter_map(|start| start.what.date(evidence.today));
        starts
            .filter(|start| Some(*start) < evidence.today)
            .flat_map(move |start| after(start, length.what.value as i64))
            .flatten()
    });
    given.filter(|date| !moments.iter().any(|fact| fact.what.date(evidence.today) == Some(*date))).chain(ends)
}

fn is_between(claim: &Claim, from: &Moment, to: &Moment) -> bool {
    let today = claim.grounds.evidence.today;
    let days = from.date(today).zip(to.date(today)).map_or(0, |(from, to)| days_between(from, to));
    let minutes = from.minute.zip(to.minute).map_or(0, |(from, to)| to - from);
    // A run of days counts both its ends.
    let is_run = !claim.sentence_has(AGO | AHEAD) && claim.figure.states(days as f64 + 1.0);
    (days > 0 && (claim.figure.states(days as f64) || is_run))
        || (minutes > 0 && claim.figure.size < 1.0 && claim.figure.states(f64::from(minutes) / 1440.0))
}

fn since_or_until(claim: &Claim, today: Date, fact: &Fact<Moment>, moments: &[Fact<Moment>]) -> Outcome {
    let date = fact.what.date(Some(today)).ok_or(None)?;
    let days = days_between(today, date);
    if days == 0 || !claim.figure.states(days as f64) {
        return Err(None);
    }
    let (text, tokens) = (claim.grounds.text, &claim.figure.tokens);
    let next = text.trailing(tokens).find(|token| !token.has(THAN_AFTER)).map(|token| token.marks).unwrap_or_default();
    let says_ahead =
        next.has(AHEAD) || (text.word(tokens.start.wrapping_sub(1)) == "in" && !text.clause(claim.at()).marks.has(NOT));
    let is_other = |rival: &Fact<Moment>| {
        rival.what.day.is_some() && rival.what.date(Some(today)) != Some(date) && rival.shares_document(fact)
    };
    if (days > 0 && next.has(AGO)) || (days < 0 && says_ahead) {
        Err(Some("is on the other side of today"))
    } else if moments.iter().any(|rival| is_other(rival) && claim.clause.prefers(rival, fact)) {
        Err(Some(WRONG_SUBJECT))
    } else {
        Ok(())
    }
}
