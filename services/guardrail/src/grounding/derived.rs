//! Figures that follow from the evidence: differences, sums, shares, products and spans of time.
//!
//! Only related values are combined, and only in ways that the sentence hints at. That bounds the work, and keeps an
//! invented number from matching by luck.

use jiff::civil::Date;
use vera_domain::dates::days_between;

use super::{
    Audience, Objection,
    binding::{Claim, WRONG_DIRECTION, WRONG_SUBJECT},
    evidence::{Amount, Fact, Origin},
    focus::Focus,
    trends,
};
use crate::reading::{Moment, Unit, marks::*};

/// How many values may be combined for one claim.
const POOL: usize = 20;

/// The error says what is wrong with a derivation that has the right value, if one has.
type Outcome = Result<(), Option<Objection>>;

pub fn follows(claim: &Claim) -> Outcome {
    if claim.figure.is_free() {
        return Err(None);
    }
    let mut search = Search { claim, pool: &[], outcome: Err(None) };
    if claim.figure.unit == Unit::Time {
        search.spans_of_time();
    }
    if search.outcome.is_err() {
        let pool = search.pool();
        let mut search = Search { pool: &pool, ..search };
        for a in &pool {
            search.alone(a);
            pool.iter().filter(|b| !a.is(b)).for_each(|b| search.together(a, b));
        }
        return search.outcome;
    }
    search.outcome
}

struct Search<'a> {
    claim: &'a Claim<'a>,
    pool: &'a [Fact<'a, Amount>],
    outcome: Outcome,
}

impl<'a> Search<'a> {
    /// The values that the text quotes or talks about.
    fn pool(&self) -> Vec<Fact<'a, Amount>> {
        let (grounds, tokens) = (self.claim.grounds, &self.claim.figure.tokens);
        let (small, sentence) = (grounds.evidence.is_small(), Focus::sentence(grounds.text, tokens));
        let usable = grounds.evidence.amounts().filter(|fact| {
            fact.origin() != Origin::Said
                && fact.what.value > 0.0
                && !(fact.what.implied && fact.has(AVERAGE))
                && !(fact.is_private() && grounds.audience == Audience::Customer)
        });
        let relevance = |fact: &Fact<Amount>| {
            let named = sentence.among(fact.own_terms()) != 0
                || (fact.origin() == Origin::Record && sentence.among(fact.context()) != 0);
            let quoted = self.is_quoted(fact) && (named || fact.origin() == Origin::Record || fact.has(PEER));
            let eligible = fact.origin() == Origin::Record || fact.has(PEER) || quoted;
            u8::from(quoted) * 2 + u8::from(named && eligible) + u8::from(small)
        };
        let mut pool: Vec<_> = usable
            .map(|fact| (relevance(&fact), fact))
            .filter(|(relevance, _)| *relevance > 0)
            .take(8 * POOL)
            .collect();
        pool.sort_by_key(|(relevance, _)| std::cmp::Reverse(*relevance));
        pool.into_iter().take(POOL).map(|(_, fact)| fact).collect()
    }

    fn is_quoted(&self, fact: &Fact<Amount>) -> bool {
        let near =
            self.claim.grounds.text.figures.iter().filter(|figure| figure.tokens.start.abs_diff(self.claim.at()) < 80);
        near.filter(|figure| figure.tokens != self.claim.figure.tokens).any(|figure| figure.states(fact.what.value))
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

    fn alone(&mut self, fact: &Fact<Amount>) {
        let (claim, pool, Amount { value, unit, direction, period, .. }) = (self.claim, self.pool, *fact.what);
        if claim.has_value_of(fact.what) {
            return;
        }
        // "Five sessions come to ₹3,500."
        if claim.figure.unit == Unit::Money && matches!(unit, Unit::Money | Unit::Unknown) && !fact.what.implied {
            let text = claim.grounds.text;
            let counts = text.figures.iter().filter(|count| {
                matches!(count.unit, Unit::Plain | Unit::Time)
                    && text.sentence(claim.at()).tokens.contains(&count.tokens.start)
            });
            counts.take(4).for_each(|count| self.offer(value * count.number, Unit::Money, 0, 0));
        }
        if unit == Unit::Percent
            && direction == 0
            && (claim.sentence_has(NOT | GAP | OPPOSITE)
                || (claim.grounds.evidence.is_small()
                    && claim.clause.among(fact.own_terms()) == 0
                    && claim.direction == 0))
        {
            self.offer(100.0 - value, unit, 0, 0);
        }
        if let Some(days) =
            claim.grounds.text.rate(&claim.figure.tokens).filter(|_| !matches!(unit, Unit::Percent | Unit::Time))
        {
            let periods = period.map_or(vec![30.0, 90.0, 365.0], |known| vec![known]);
            for known in periods {
                self.offer(value / in_periods(known, days), unit, fact.metrics(), 0);
            }
        }
        if let Some(today) =
            claim.grounds.evidence.today.filter(|_| unit == Unit::Unknown && (1900.0..2100.0).contains(&value))
        {
            self.offer((f64::from(today.year()) - value) * 365.0, Unit::Time, 0, 0);
        }
        if claim.sentence_has(TOTAL) && unit != Unit::Percent {
            let siblings =
                pool.iter().filter(|other| other.shares_record(fact) && other.what.unit == unit && !other.what.implied);
            self.offer(siblings.map(|other| other.what.value).sum(), unit, 0, 0);
        }
    }

    fn together(&mut self, first: &Fact<Amount>, second: &Fact<Amount>) {
        let (a, b) = (first.what, second.what);
        // A total and one of its parts would only give the other parts again.
        let is_total = |fact: &Fact<Amount>| fact.what.implied && fact.has(TOTAL);
        let is_part_and_total = (is_total(first) || is_total(second))
            && first.shares_document(second)
            && first.is_listed()
            && second.is_listed();
        let is_share =
            first.shares_field(second) && self.claim.figure.unit == Unit::Percent && self.claim.direction == 0;
        let are_items =
            first.is_listed() && second.is_listed() && first.shares_document(second) && !first.shares_record(second);
        if (is_part_and_total && !is_share) || (are_items && !is_part_and_total && !self.are_both_named(first, second))
        {
            return;
        }
        let is_open = |unit| matches!(unit, Unit::Plain | Unit::Money | Unit::Unknown);
        let same_unit =
            a.unit == b.unit || (is_open(a.unit) && is_open(b.unit) && [a.unit, b.unit].contains(&Unit::Unknown));
        let same_thing = first.metrics() & second.metrics() != 0
            || first.shares_field(second)
            || first.own_terms().iter().any(|term| second.own_terms().contains(term));
        let neighbours = first.shares_record(second) || self.claim.grounds.evidence.is_small();
        let is_money = a.unit == Unit::Money || b.unit == Unit::Money;
        if same_unit && (same_thing || neighbours || is_money) {
            let comparable = first.metrics() == 0 || second.metrics() == 0 || first.metrics() & second.metrics() != 0;
            self.like_with_like(first, second, comparable);
        }
        let is_related = same_thing
            || neighbours
            || (self.is_quoted(first) && self.is_quoted(second))
            || (is_money && b.unit == Unit::Percent);
        if !is_related || self.claim.has_value_of(a) || self.claim.has_value_of(b) {
            return;
        }
        if b.unit == Unit::Percent && is_open(a.unit) && (second.metrics() == 0 || same_thing || b.direction == 0) {
            let (part, metrics) = (b.value / 100.0, first.metrics() | second.metrics());
            let signed = if b.direction < 0 { -part } else { part };
            let results = match b.direction {
                0 if a.unit == Unit::Plain => [a.value * part, a.value * (1.0 - part), f64::NAN],
                0 => [a.value * part, a.value * (1.0 - part), a.value * (1.0 + part)],
                _ => [a.value * part, a.value * (1.0 + signed), a.value / (1.0 + signed)],
            };
            results.into_iter().for_each(|value| self.offer(value, a.unit, metrics, 0));
        } else if a.unit != Unit::Percent && !matches!(b.unit, Unit::Percent | Unit::Money) {
            self.rates(first, second);
        }
    }

    /// Whether the text picks out each of two items of a list.
    fn are_both_named(&self, first: &Fact<Amount>, second: &Fact<Amount>) -> bool {
        let passage = Focus::passage(self.claim.grounds.text, &self.claim.figure.tokens);
        let (one, other) = (passage.shared(first), passage.shared(second));
        (one & !other != 0 || self.is_quoted(first)) && (other & !one != 0 || self.is_quoted(second))
    }

    fn like_with_like(&mut self, first: &Fact<Amount>, second: &Fact<Amount>, comparable: bool) {
        let (claim, a, b) = (self.claim, first.what.value, second.what.value);
        let unit = if first.what.unit == Unit::Unknown { second.what.unit } else { first.what.unit };
        let metrics = first.metrics() | second.metrics();
        let compares = claim.sentence_has(GAP | UP | DOWN | THAN | THAN_AFTER)
            || (first.has(TOTAL) && first.shares_record(second) && !first.what.implied);
        // Where one of the two is the yardstick, only the comparison with it is true.
        let yardstick = trends::yardstick(claim.grounds.text, claim.at(), first, second);
        if comparable && compares && yardstick != Some(false) {
            let direction = if yardstick.is_some() { (a - b).signum() as i8 } else { 0 };
            self.offer(a - b, unit, metrics, direction);
            // A rise in price, over all that is bought.
            for count in self.pool.iter().filter(|count| {
                yardstick.is_some() && unit == Unit::Money && matches!(count.what.unit, Unit::Plain | Unit::Unknown)
            }) {
                self.offer((a - b) * count.what.value, unit, 0, direction);
            }
            if claim.figure.unit == Unit::Percent {
                self.offer(100.0 * (a - b) / b, Unit::Percent, metrics, direction);
            }
        }
        if comparable && claim.figure.unit == Unit::Times && first.what.direction == 0 && yardstick != Some(false) {
            self.offer(a / b, Unit::Times, metrics, 0);
        }
        if unit == Unit::Percent && !(comparable && claim.figure.spelled) {
            return;
        }
        let is_change = claim.direction != 0 && !claim.figure.spelled;
        if (claim.figure.unit == Unit::Percent || claim.figure.share.is_some()) && !is_change && a < b {
            self.offer(100.0 * a / b, Unit::Percent, 0, 0);
        }
        let are_parts = comparable && yardstick.is_none() && unit != Unit::Percent;
        if are_parts && first.shares_record(second) && !is_change {
            self.offer(100.0 * a / (a + b), Unit::Percent, 0, 0);
        }
        let both_named = || {
            [first, second].iter().all(|fact| {
                self.is_quoted(fact) || Focus::sentence(claim.grounds.text, &claim.figure.tokens).shared(fact) != 0
            })
        };
        if yardstick.is_none() && (claim.sentence_has(TOTAL) || (are_parts && (both_named() || unit == Unit::Money))) {
            self.offer(a + b, unit, metrics, 0);
        }
    }

    /// A price times a count, an amount for each of several, or stock divided by daily use.
    fn rates(&mut self, first: &Fact<Amount>, second: &Fact<Amount>) {
        let (claim, a, b) = (self.claim, first.what, second.what);
        let is_rate = claim.sentence_has(PER | AVERAGE);
        if b.unit == Unit::Time {
            let days = claim.grounds.text.rate(&claim.figure.tokens);
            self.offer(days.map_or(f64::NAN, |days| a.value / in_periods(b.value, days)), a.unit, first.metrics(), 0);
            self.offer(
                a.period.map_or(f64::NAN, |period| a.value * in_periods(b.value, period)),
                a.unit,
                first.metrics(),
                0,
            );
        } else if claim.figure.unit == Unit::Money && a.unit != Unit::Plain && a.unit != Unit::Time {
            self.offer(a.value * b.value, Unit::Money, 0, 0);
            self.offer(if is_rate { a.value / b.value } else { f64::NAN }, Unit::Money, 0, 0);
        } else if let Some(period) = b.period.filter(|_| claim.figure.unit == Unit::Time && second.has(PER)) {
            self.offer(a.value / b.value * period, Unit::Time, 0, 0);
        }
    }

    /// Days from today to a date or between two dates, and hours between two times.
    fn spans_of_time(&mut self) {
        let (claim, today) = (self.claim, self.claim.grounds.evidence.today);
        let relevant = |fact: &Fact<Moment>| fact.origin() != Origin::Background || claim.is_about(fact);
        let moments: Vec<_> = claim
            .grounds
            .evidence
            .moments()
            .filter(|fact| fact.what.day.is_some() || fact.what.minute.is_some())
            .filter(relevant)
            .take(2 * POOL)
            .collect();
        let (text, tokens) = (claim.grounds.text, &claim.figure.tokens);
        let is_relative = text.has(tokens.end, AGO | AHEAD)
            || ["mein", "में"].contains(&text.word(tokens.end))
            || text.word(tokens.start.wrapping_sub(1)) == "in";
        let from_today = today.is_some() && is_relative && !text.has(tokens.start.wrapping_sub(1), THAN_AFTER);
        let date_of = |fact: &Fact<Moment>| fact.what.date(today);
        // A date that the text gives is checked in its own right.
        for date in text
            .mentions
            .iter()
            .filter(|mention| text.sentence(claim.at()).tokens.contains(&mention.tokens.start))
            .filter_map(|mention| mention.moment.date(today))
        {
            if !moments.iter().any(|fact| date_of(fact) == Some(date)) {
                self.offer(today.map_or(0, |today| days_between(today, date)) as f64, Unit::Time, 0, 0);
            }
        }
        for fact in &moments {
            if let Some((today, date)) = today.zip(date_of(fact)) {
                self.since_or_until(fact, today, date, &moments);
            }
            for other in moments.iter().filter(|other| {
                !from_today && other.shares_record(fact) && !other.has(CLOCK_KEY) && !fact.has(CLOCK_KEY)
            }) {
                if let Some(days) =
                    date_of(fact).zip(date_of(other)).map(|(from, to)| days_between(from, to)).filter(|days| *days > 0)
                {
                    self.offer(days as f64, Unit::Time, 0, 0);
                    // A run of days counts both its ends.
                    self.offer(
                        if claim.sentence_has(AGO | AHEAD) { f64::NAN } else { days as f64 + 1.0 },
                        Unit::Time,
                        0,
                        0,
                    );
                }
                if let Some((from, to)) = fact.what.minute.zip(other.what.minute).filter(|_| claim.figure.size < 1.0) {
                    self.offer(f64::from(to - from) / 1440.0, Unit::Time, 0, 0);
                }
            }
        }
    }

    fn since_or_until(&mut self, fact: &Fact<Moment>, today: Date, date: Date, moments: &[Fact<Moment>]) {
        let (claim, days) = (self.claim, days_between(today, date));
        if self.outcome.is_ok() || days == 0 || !claim.figure.states(days as f64) {
            return;
        }
        let (text, tokens) = (claim.grounds.text, &claim.figure.tokens);
        let next = text.trailing(tokens).next().map(|token| token.marks).unwrap_or_default();
        let says_ahead = next.has(AHEAD)
            || (text.word(tokens.start.wrapping_sub(1)) == "in" && !text.clause(claim.at()).marks.has(NOT));
        let is_other = |rival: &Fact<Moment>| {
            rival.what.day.is_some() && rival.what.date(Some(today)) != Some(date) && rival.shares_document(fact)
        };
        self.outcome = if (days > 0 && next.has(AGO)) || (days < 0 && says_ahead) {
            Err(Some("is on the other side of today"))
        } else if moments
            .iter()
            .any(|rival| is_other(rival) && !rival.has(CLOCK_KEY) && claim.clause.prefers(rival, fact))
        {
            Err(Some(WRONG_SUBJECT))
        } else {
            Ok(())
        };
    }
}

/// How many periods of `days` make `whole`: a year has 12 months, not 12.17.
fn in_periods(whole: f64, days: f64) -> f64 {
    let (exact, rounded) =
        (whole / days, if whole < days { 1.0 / (days / whole).round() } else { (whole / days).round() });
    if (exact / rounded - 1.0).abs() < 0.02 { rounded } else { exact }
}
