//! "Calls are down" and "you are above the average" must be true, with or without a figure.

use std::ops::Range;

use super::{
    Grounds, Objection,
    binding::WRONG_DIRECTION,
    evidence::{Amount, Fact, Origin},
    focus::Focus,
};
use crate::{
    findings::Findings,
    reading::{Clause, Reading, Token, Unit, marks::*},
};

/// How many values are compared with each other for one clause.
const POOL: usize = 24;

pub fn check(grounds: &Grounds, findings: &mut Findings) {
    let text = grounds.text;
    for clause in text.clauses.iter().filter(|clause| clause.marks.direction() != 0 && !clause.marks.has(NOT)) {
        let directs = |at: &usize| text.has(*at, UP | DOWN) && !text.tokens[*at].spent;
        let Some(at) = clause.tokens.clone().find(directs).filter(|at| text.asserts(*at) && !grounds.is_drafted(*at))
        else {
            continue;
        };
        let subject = Subject::of(grounds, clause, at);
        let names_others =
            text.sentence(at).marks.has(PEER | AVERAGE) || grounds.evidence.amounts().any(|fact| fact.has(RIVAL));
        let outcome = match against_others(text, at).filter(|_| names_others) {
            Some(reader_is_subject) => {
                subject.compared(if reader_is_subject { subject.direction } else { -subject.direction })
            }
            None if clause.tokens.clone().all(|at| !text.has(at, UP | DOWN) || text.has(at, WEAK))
                && !clause.marks.has(PRIOR) =>
            {
                None
            }
            None => subject.moved(),
        };
        if let Some(outcome) = outcome {
            grounds.judge(clause.tokens.clone(), outcome, findings);
        }
    }
}

/// Whether `second` is the one that `first` is measured against, when the evidence and the wording settle that.
pub fn yardstick(text: &Reading, at: usize, first: &Fact<Amount>, second: &Fact<Amount>) -> Option<bool> {
    if first.is_about_others() != second.is_about_others() {
        return against_others(text, at).map(|reader_is_subject| reader_is_subject == second.is_about_others());
    }
    first.is_later_than(second)
}

/// For a comparison with other businesses in the clause at this token, whether it is the reader who is more or less.
fn against_others(text: &Reading, at: usize) -> Option<bool> {
    let clause = text.clause(at).tokens.clone();
    let party = |tokens: &mut dyn Iterator<Item = &Token>| {
        let marks = tokens
            .take_while(|token| !token.has(JOINT))
            .take(5)
            .fold(Marks::default(), |marks, token| marks | token.marks);
        marks.has(PEER | AVERAGE | OWN).then(|| marks.has(PEER | AVERAGE))
    };
    let near = clause.start.max(at.saturating_sub(12))..clause.end.min(at + 12);
    near.into_iter().find_map(|link| match text.tokens[link] {
        token if token.has(THAN_AFTER) => {
            let reach = if text.has(link, OWN) { 0 } else { 3 };
            let own = text.has(link, OWN).then_some(false);
            own.or_else(|| {
                party(&mut text.span(clause.start..link).iter().rev().filter(|token| !token.spent).take(reach))
            })
        }
        token if token.has(THAN) && !token.spent => party(&mut text.span(link + 1..clause.end).iter()),
        _ => None,
    })
}

struct Subject<'a> {
    grounds: &'a Grounds<'a>,
    clause: &'a Clause,
    focus: Focus,
    metrics: u32,
    direction: i8,
}

impl<'a> Subject<'a> {
    fn of(grounds: &'a Grounds<'a>, clause: &'a Clause, at: usize) -> Self {
        let text = grounds.text;
        let mut subject = Self {
            grounds,
            clause,
            focus: Focus::clause(text, &(at..at + 1)),
            metrics: clause.metrics,
            direction: clause.marks.direction(),
        };
        // "Your CTR is 2.1%, below the average."
        let previous = text
            .clauses
            .get(text.tokens[at].clause.wrapping_sub(1))
            .filter(|previous| previous.sentence == clause.sentence);
        if let Some(previous) = previous.filter(|_| subject.metrics == 0 && subject.focus.specific == 0) {
            subject.metrics = previous.metrics;
        }
        subject
    }

    fn is_about<T>(&self, fact: &Fact<T>) -> bool {
        match self.metrics {
            0 => self.focus.among(fact.own_terms()) != 0 || self.focus.among(fact.context()) & self.focus.specific != 0,
            _ if fact.metrics() == 0 => self.focus.shared(fact) & self.focus.specific != 0,
            metrics => metrics & fact.metrics() != 0 && fact.metrics() != u32::MAX,
        }
    }

    /// The direction from each yardstick to the value that it measures.
    fn gaps(&self, is_measured_against: impl Fn(&Fact<Amount>, &Fact<Amount>) -> bool) -> Vec<i8> {
        let is_level = |fact: &Fact<Amount>| {
            fact.what.direction == 0
                && !fact.what.implied
                && (fact.origin() == Origin::Record || fact.is_about_others())
                && fact.what.unit != Unit::Time
        };
        let about: Vec<_> =
            self.grounds.evidence.amounts().filter(|fact| is_level(fact) && self.is_about(fact)).take(POOL).collect();
        let alike = |value: &Fact<Amount>, yardstick: &Fact<Amount>| {
            let near = value.shares_record(yardstick) || value.shares_field(yardstick) || yardstick.is_about_others();
            let units = [value.what.unit, yardstick.what.unit];
            near && value.origin() == Origin::Record
                && (units[0] == units[1] || (units.contains(&Unit::Unknown) && !units.contains(&Unit::Percent)))
        };
        let pairs = about.iter().flat_map(|value| about.iter().map(move |yardstick| (value, yardstick)));
        let pairs = pairs.filter(|(value, yardstick)| is_measured_against(value, yardstick) && alike(value, yardstick));
        pairs.map(|(value, yardstick)| value.what.value.total_cmp(&yardstick.what.value) as i8).collect()
    }

    fn compared(&self, direction: i8) -> Option<Result<(), Objection>> {
        let gaps = self.gaps(|own, others| !own.is_about_others() && others.is_about_others());
        let is_signalled = || {
            self.grounds
                .evidence
                .trends()
                .any(|trend| trend.has(PEER | AVERAGE) && trend.what.0 == direction && self.is_about(&trend))
        };
        let has_benchmark = || {
            self.grounds.evidence.amounts().any(|fact| fact.has(PEER | AVERAGE) && !fact.what.implied)
                || self.grounds.evidence.trends().any(|trend| trend.has(PEER | AVERAGE))
        };
        match gaps.is_empty() {
            false if gaps.contains(&direction) => Some(Ok(())),
            false => Some(Err("is the wrong way round")),
            true if is_signalled() => Some(Ok(())),
            true => (self.metrics != 0 && !has_benchmark())
                .then_some(Err("compares with others, of whom the evidence says nothing")),
        }
    }

    fn moved(&self) -> Option<Result<(), Objection>> {
        let text = self.grounds.text;
        let is_theirs = self.clause.marks.has(OWN);
        let bears = |origin| origin == Origin::Record || (origin == Origin::Background && !is_theirs);
        let trends = self
            .grounds
            .evidence
            .trends()
            .filter(|trend| bears(trend.origin()) && !(trend.has(PEER) && is_theirs) && self.is_about(trend));
        let mut known: Vec<_> = trends
            .take(POOL)
            .map(|trend| (trend.what.0, trend.origin(), self.focus.shared(&trend) & self.focus.specific))
            .collect();
        if !known.iter().any(|(direction, ..)| *direction == self.direction) {
            let gaps = self.gaps(|now, then| now.is_later_than(then) == Some(true));
            known.extend(gaps.into_iter().map(|direction| (direction, Origin::Record, 0)));
        }
        // Of "ORS demand" and "syrup demand", only the one that the clause names counts.
        let closest = known
            .iter()
            .filter(|(_, origin, _)| *origin == Origin::Record)
            .map(|(.., shared)| shared.count_ones())
            .max();
        known.retain(|(_, origin, shared)| *origin != Origin::Record || Some(shared.count_ones()) == closest);
        if known.iter().any(|(direction, ..)| *direction == self.direction) {
            return Some(Ok(()));
        }
        if closest.is_some() && (is_theirs || self.metrics != 0 || self.grounds.evidence.is_small()) {
            return Some(Err(WRONG_DIRECTION));
        }
        let is_hinted = || {
            self.grounds.evidence.trends().any(|trend| {
                trend.origin() == Origin::Record
                    && trend.what.0 == self.direction
                    && (trend.metrics() == 0 || !is_theirs)
            })
        };
        let is_reported = (if self.grounds.evidence.is_small() {
            is_theirs && self.focus.specific != 0 || self.clause.marks.has(FLOW)
        } else {
            is_theirs && self.clause.marks.has(FLOW)
        }) && !has_figure(text, &self.clause.tokens);
        (is_reported && !is_hinted()).then_some(Err("is a change that the evidence does not show"))
    }
}

/// A figure answers for its own clause.
fn has_figure(text: &Reading, tokens: &Range<usize>) -> bool {
    text.figures_in(tokens).iter().any(|figure| figure.unit != Unit::Time)
}
