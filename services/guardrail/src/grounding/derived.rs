//! Figures that follow from others: differences, sums, shares, products and rates.
//!
//! Only values that belong together are combined, and only in ways that the words beside the figure hint at. That
//! bounds the work, and keeps an invented number from matching by luck.

use super::{
    Audience, Objection,
    binding::{Claim, WRONG_DIRECTION},
    evidence::{Amount, Fact, Origin},
    focus::Shared,
    spans, trends,
};
use crate::reading::{Bound, Unit, marks::*};

/// How many values may be combined for one claim.
const POOL: usize = 16;

/// The error says what is wrong with a derivation that has the right value, if one has.
pub type Outcome = Result<(), Option<Objection>>;

pub fn follows(claim: &Claim) -> Outcome {
    let outcome = if claim.figure.unit == Unit::Time { spans::follows(claim) } else { Err(None) };
    // Among many values, something is always a little over or under any figure.
    let is_loose = match claim.figure.bound {
        Bound::Many => true,
        Bound::Over | Bound::Under => !claim.grounds.evidence.is_small(),
        Bound::Exact | Bound::About => claim.figure.is_free(),
    };
    if outcome.is_ok() || is_loose {
        return outcome;
    }
    let (text, tokens) = (claim.grounds.text, &claim.figure.tokens);
    let beside = text.leading(tokens).take(4).chain(text.trailing(tokens).take(4)).chain(text.span(tokens.clone()));
    let hints = beside.fold(Marks::default(), |marks, token| marks | token.marks);
    let pool = pool(claim);
    let mut search = Search { claim, pool: &pool, hints, small: claim.grounds.evidence.is_small(), outcome };
    if search.is_on_record() {
        return outcome;
    }
    for first in &pool {
        search.alone(first);
        pool.iter().filter(|second| !first.fact.is(&second.fact)).for_each(|second| search.together(first, second));
    }
    search.outcome
}

/// A value that may be combined, and how the text points to it.
struct Operand<'a> {
    fact: Fact<'a, Amount>,
    /// The text gives it as another figure.
    quoted: bool,
    /// The terms of the claim's sentence that name its field.
    named: Shared,
    /// Those that name its field or its record.
    described: Shared,
}

impl Operand<'_> {
    fn is_meant(&self) -> bool {
        self.quoted || self.named != 0
    }

    fn is_open(&self) -> bool {
        matches!(self.fact.what.unit, Unit::Plain | Unit::Money | Unit::Unknown)
    }
}

/// The values that the text quotes or talks about, those that it quotes first.
fn pool<'a>(claim: &Claim<'a>) -> Vec<Operand<'a>> {
    let (grounds, tokens) = (claim.grounds, &claim.figure.tokens);
    let (small, sentence) = (grounds.evidence.is_small(), claim.sentence());
    let others: Vec<_> = grounds.text.figures_near(tokens.start).filter(|other| other.tokens != *tokens).collect();
    let operand = |fact: Fact<'a, Amount>| {
        let is_hidden = fact.is_private() && grounds.audience == Audience::Customer;
        let is_usable = fact.origin() != Origin::Said
            && fact.what.value > 0.0
            && !is_hidden
            && (small || fact.what.unit != Unit::Time || !fact.in_prose())
            && !(fact.what.implied && fact.has(AVERAGE));
        let is_same_kind = |unit| unit == fact.what.unit || unit == Unit::Plain || fact.what.unit == Unit::Unknown;
        let quoted = is_usable && others.iter().any(|other| is_same_kind(other.unit) && other.states(fact.what.value));
        if !is_usable || !(quoted || fact.origin() == Origin::Record || fact.has(PEER)) {
            return None;
        }
        let named = sentence.among(fact.own_terms());
        let described = named | sentence.among(fact.context());
        let is_own = fact.origin() == Origin::Record;
        // The length of a list is a figure only where the text speaks of that list.
        let is_count = fact.what.implied && !fact.has(TOTAL) && fact.what.unit == Unit::Plain;
        let belongs = if is_count {
            named != 0
        } else {
            small || named != 0 || (quoted && (is_own || described != 0)) || (is_own && described != 0)
        };
        belongs.then_some(Operand { fact, quoted, named, described })
    };
    let mut pool: Vec<_> = grounds.evidence.amounts().filter_map(operand).take(8 * POOL).collect();
    pool.sort_by_key(|operand| (!operand.quoted, operand.named == 0));
    pool.truncate(POOL);
    pool
}

struct Search<'a> {
    claim: &'a Claim<'a>,
    pool: &'a [Operand<'a>],
    /// The marks of the words beside the figure.
    hints: Marks,
    small: bool,
    outcome: Outcome,
}

impl Search<'_> {
    /// Whether the evidence states this very figure, so that another value for it is wrong however it could be reached.
    fn is_on_record(&self) -> bool {
        let (claim, clause) = (self.claim, self.claim.grounds.text.clause(self.claim.at()));
        let is_it = |fact: &Fact<Amount>| match claim.figure.unit {
            Unit::Percent => {
                fact.what.direction != 0
                    && claim.direction != 0
                    && !clause.marks.has(PEER | AVERAGE | THAN)
                    && fact.metrics() & clause.metrics != 0
            }
            Unit::Plain => {
                !self.small
                    && !self.hints.has(GAP | UP | DOWN | TOTAL | PER | PRIOR)
                    && fact.metrics() & claim.counted != 0
            }
            _ => false,
        };
        self.pool.iter().any(|Operand { fact, .. }| {
            fact.what.unit == claim.figure.unit && !fact.what.implied && fact.origin() == Origin::Record && is_it(fact)
        })
    }

    /// Accepts a worked-out value if the claim states it, of the right metric and in the right direction.
    fn offer(&mut self, value: f64, unit: Unit, metrics: u32, direction: i8) {
        let amount = Amount { value: value.abs(), unit, direction, period: None, implied: true };
        if self.outcome.is_ok() || !value.is_finite() || value == 0.0 || !self.claim.has_value_of(&amount) {
            return;
        }
        let opposed = direction != 0 && self.claim.direction == -direction;
        self.outcome =
            self.claim.metric_fits(metrics).and(if opposed { Err(WRONG_DIRECTION) } else { Ok(()) }).map_err(Some);
    }

    fn alone(&mut self, operand: &Operand) {
        let (claim, fact, text) = (self.claim, &operand.fact, self.claim.grounds.text);
        let Amount { value, unit, direction, period, implied } = *fact.what;
        if claim.has_value_of(fact.what) || !(self.small || operand.is_meant()) {
            return;
        }
        // "Five sessions come to ₹3,500."
        if claim.figure.unit == Unit::Money
            && matches!(unit, Unit::Money | Unit::Unknown)
            && !implied
            && (self.small || claim.sentence_has(TOTAL))
        {
            let counts = text
                .figures_in(&text.sentence(claim.at()).tokens)
                .iter()
                .filter(|count| matches!(count.unit, Unit::Plain | Unit::Time));
            counts.take(4).for_each(|count| self.offer(value * count.number, Unit::Money, 0, 0));
        }
        let is_the_rest = text.clause(claim.at()).marks.has(NOT | GAP | OPPOSITE)
            || (self.small && operand.named == 0 && claim.direction == 0);
        if unit == Unit::Percent && direction == 0 && is_the_rest {
            self.offer(100.0 - value, unit, 0, 0);
        }
        if let Some(days) = text.rate(&claim.figure.tokens).filter(|_| operand.is_open()) {
            for known in period.as_slice().iter().chain([30.0, 90.0, 365.0].iter().filter(|_| period.is_none())) {
                self.offer(value / in_periods(*known, days), unit, fact.metrics(), 0);
            }
        }
        if let Some(today) =
            claim.grounds.evidence.today.filter(|_| unit == Unit::Unknown && (1900.0..2100.0).contains(&value))
        {
            self.offer((f64::from(today.year()) - value) * 365.0, Unit::Time, 0, 0);
        }
        if operand.is_open() && (self.small || self.hints.has(TOTAL)) {
            let siblings = self
                .pool
                .iter()
                .map(|other| &other.fact)
                .filter(|other| other.shares_record(fact) && other.what.unit == unit && !other.what.implied);
            let (sum, count) = siblings.fold((0.0, 0), |(sum, count), other| (sum + other.what.value, count + 1));
            self.offer(if count > 2 { sum } else { 0.0 }, unit, 0, 0);
            self.offer(
                if count > 2 && self.hints.has(AVERAGE | PER) { sum / f64::from(count) } else { 0.0 },
                unit,
                0,
                0,
            );
        }
    }

    fn belong_together(&self, first: &Operand, second: &Operand) -> bool {
        let (a, b) = (&first.fact, &second.fact);
        let are_listed = a.is_listed() && b.is_listed() && a.shares_document(b);
        // A total and one of its parts would only give the other parts again.
        if are_listed && [a, b].iter().any(|fact| fact.what.implied && fact.has(TOTAL)) {
            return a.shares_field(b) && self.claim.figure.unit == Unit::Percent && self.claim.direction == 0;
        }
        if are_listed && !a.shares_record(b) {
            let is_singled_out = |one: &Operand, other: &Operand| one.quoted || one.described & !other.described != 0;
            return is_singled_out(first, second) && is_singled_out(second, first);
        }
        let same_thing =
            a.metrics() & b.metrics() != 0 || a.own_terms().iter().any(|term| b.own_terms().contains(term));
        let is_near = same_thing || a.shares_record(b);
        self.small
            || (first.quoted && second.quoted)
            || (is_near && (first.is_meant() || second.is_meant()) && first.described != 0 && second.described != 0)
            || (is_near && (first.quoted || second.quoted))
    }

    fn together(&mut self, first: &Operand, second: &Operand) {
        let (claim, a, b) = (self.claim, first.fact.what, second.fact.what);
        if !self.belong_together(first, second) {
            return;
        }
        if a.unit == b.unit || (first.is_open() && second.is_open() && [a.unit, b.unit].contains(&Unit::Unknown)) {
            self.like_with_like(first, second);
        }
        let are_both_meant = self.small || (first.is_meant() && second.is_meant());
        if !are_both_meant || claim.has_value_of(a) || claim.has_value_of(b) || !first.is_open() {
            return;
        }
        let (metrics, other_metrics) = (first.fact.metrics(), second.fact.metrics());
        if b.unit != Unit::Percent {
            self.rates(&first.fact, &second.fact);
        } else if b.direction == 0 {
            let part = a.value * b.value / 100.0;
            let with_tax = if a.unit == Unit::Plain { 0.0 } else { a.value + part };
            [part, a.value - part, with_tax]
                .into_iter()
                .for_each(|value| self.offer(value, a.unit, metrics | other_metrics, 0));
        } else if first.fact.shares_record(&second.fact)
            || (self.small && (metrics == 0 || metrics & other_metrics != 0))
        {
            let growth = 1.0 + f64::from(b.direction) * b.value / 100.0;
            let other_end = if first.fact.has(PRIOR) { a.value * growth } else { a.value / growth };
            [other_end, other_end - a.value]
                .into_iter()
                .for_each(|value| self.offer(value, a.unit, metrics | other_metrics, 0));
        }
    }

    fn like_with_like(&mut self, first: &Operand, second: &Operand) {
        let (claim, one, other) = (self.claim, &first.fact, &second.fact);
        let (a, b, metrics) = (one.what.value, other.what.value, one.metrics() | other.metrics());
        let unit = if one.what.unit == Unit::Unknown { other.what.unit } else { one.what.unit };
        let comparable = one.metrics() == 0 || other.metrics() == 0 || one.metrics() & other.metrics() != 0;
        // Where one of the two is the yardstick, only the comparison with it is true.
        let yardstick = trends::yardstick(claim.grounds.text, claim.at(), one, other);
        let is_remainder = one.has(TOTAL) && one.shares_record(other) && !one.what.implied;
        let is_hinted = self.hints.has(GAP | UP | DOWN | THAN | THAN_AFTER)
            || (self.small && (unit == Unit::Money || is_remainder || claim.sentence_has(GAP | UP | DOWN)));
        if comparable && is_hinted && yardstick != Some(false) && one.what.direction == 0 && other.what.direction == 0 {
            let direction = if yardstick.is_some() { (a - b).signum() as i8 } else { 0 };
            self.offer(a - b, unit, metrics, direction);
            if claim.figure.unit == Unit::Percent {
                self.offer(100.0 * (a - b) / b, Unit::Percent, metrics, direction);
            }
            // A rise in price, over all that is bought.
            let is_count =
                |count: &&Operand| matches!(count.fact.what.unit, Unit::Plain | Unit::Unknown) && count.is_meant();
            for count in self.pool.iter().filter(|_| yardstick.is_some() && unit == Unit::Money).filter(is_count) {
                self.offer((a - b) * count.fact.what.value, unit, 0, direction);
            }
        }
        if comparable && claim.figure.unit == Unit::Times && one.what.direction == 0 && yardstick != Some(false) {
            self.offer(a / b, Unit::Times, metrics, 0);
        }
        let is_change = claim.direction != 0 && !claim.figure.spelled;
        let is_share = (claim.figure.unit == Unit::Percent || claim.figure.share.is_some()) && !is_change;
        if is_share
            && a < b
            && (unit != Unit::Percent || (comparable && claim.figure.spelled))
            && (self.small || (first.is_meant() && second.is_meant()))
            && unit != Unit::Time
        {
            self.offer(100.0 * a / b, Unit::Percent, 0, 0);
        }
        let are_parts =
            yardstick.is_none() && unit != Unit::Percent && one.is_about_others() == other.is_about_others();
        if are_parts && comparable && is_share && one.shares_record(other) {
            self.offer(100.0 * a / (a + b), Unit::Percent, 0, 0);
        }
        let are_added = self.small || one.shares_record(other) && first.is_meant() && second.is_meant();
        let are_both_named = comparable
            && are_added
            && (unit == Unit::Money || [first, second].iter().all(|part| part.quoted || part.described != 0));
        if are_parts && (self.hints.has(TOTAL) || (self.small && claim.sentence_has(TOTAL)) || are_both_named) {
            self.offer(a + b, unit, metrics, 0);
        }
    }

    /// A price times a count, an amount for each of several, or stock divided by daily use.
    fn rates(&mut self, first: &Fact<Amount>, second: &Fact<Amount>) {
        let (claim, a, b) = (self.claim, first.what, second.what);
        if b.unit == Unit::Time {
            let days = claim.grounds.text.rate(&claim.figure.tokens);
            self.offer(days.map_or(0.0, |days| a.value / in_periods(b.value, days)), a.unit, first.metrics(), 0);
            self.offer(
                a.period.map_or(0.0, |period| a.value * in_periods(b.value, period)),
                a.unit,
                first.metrics(),
                0,
            );
        } else if claim.figure.unit == Unit::Money && a.unit != Unit::Plain && b.unit != Unit::Money {
            self.offer(a.value * b.value, Unit::Money, 0, 0);
            self.offer(
                if self.small || self.hints.has(PER | AVERAGE) { a.value / b.value } else { 0.0 },
                Unit::Money,
                0,
                0,
            );
        } else if let Some(period) = b.period.filter(|_| claim.figure.unit == Unit::Time && second.has(PER)) {
            self.offer(a.value / b.value * period, Unit::Time, 0, 0);
        }
    }
}

/// How many periods of `days` make `whole`: a year has 12 months, not 12.17.
fn in_periods(whole: f64, days: f64) -> f64 {
    let (exact, rounded) =
        (whole / days, if whole < days { 1.0 / (days / whole).round() } else { (whole / days).round() });
    if (exact / rounded - 1.0).abs() < 0.02 { rounded } else { exact }
}
