//! Whether a figure is said of the thing that its value belongs to: the same unit, metric, party, period and direction.

use std::cell::OnceCell;

use super::{
    Grounds, Objection,
    evidence::{Amount, Fact, Origin},
    focus::Focus,
    parties,
};
use crate::reading::{Bound, Figure, Role, Term, Unit, marks::*};

pub const WRONG_SUBJECT: Objection = "is the figure for something else";
pub const WRONG_DIRECTION: Objection = "moved the other way";

/// A figure of the text, with what its neighbours say of it.
pub struct Claim<'a> {
    pub grounds: &'a Grounds<'a>,
    pub figure: &'a Figure,
    pub clause: Focus,
    sentence: OnceCell<Focus>,
    passage: OnceCell<Focus>,
    /// The metric that it directly counts.
    pub counted: u32,
    pub direction: i8,
    /// No value further from its number can be meant. Most claims are exact, and most values are nowhere near.
    reach: f64,
}

impl<'a> Claim<'a> {
    pub fn new(grounds: &'a Grounds<'a>, figure: &'a Figure) -> Self {
        let (text, tokens) = (grounds.text, &figure.tokens);
        let denied = text.leading(tokens).take(3).any(|token| token.has(NOT));
        let said = if denied { 0 } else { text.direction_near(tokens) };
        let is_simple =
            figure.bound == Bound::Exact && figure.size == 1.0 && figure.share.is_none() && figure.unit != Unit::Times;
        Self {
            reach: if is_simple { figure.step } else { f64::INFINITY },
            grounds,
            figure,
            clause: Focus::clause(text, tokens).with_days(text, tokens),
            sentence: OnceCell::new(),
            passage: OnceCell::new(),
            counted: if figure.unit == Unit::Plain { text.counted(tokens) } else { 0 },
            direction: if figure.sign == 0 { said } else { figure.sign },
        }
    }

    pub fn at(&self) -> usize {
        self.figure.tokens.start
    }

    #[inline]
    pub fn has_value_of(&self, amount: &Amount) -> bool {
        (amount.value - self.figure.number).abs() <= self.reach && self.states(amount)
    }

    pub fn facts_with_its_value(&self) -> impl Iterator<Item = Fact<'a, Amount>> {
        self.grounds.evidence.amounts_within(self.reach, self.figure.number).filter(|fact| self.states(fact.what))
    }

    fn states(&self, amount: &Amount) -> bool {
        let figure = self.figure;
        match (figure.unit, amount.unit) {
            (_, Unit::Money | Unit::Time) if figure.bound == Bound::Many && figure.unit != amount.unit => false,
            (claimed, known) if claimed == known => figure.states(amount.value),
            (_, Unit::Unknown) => !figure.is_free() && figure.states(amount.value * figure.size),
            (Unit::Plain, Unit::Percent) if self.grounds.text.word(figure.tokens.end).starts_with("point") => {
                figure.states(amount.value)
            }
            (Unit::Plain, Unit::Percent) => figure.share.is_some_and(|share| is_near_share(share, amount.value)),
            // A unit can go unsaid, but not before a noun: "18 calls" is no price.
            (Unit::Plain, Unit::Money | Unit::Degrees | Unit::Time | Unit::Times) => {
                self.counted == 0
                    && !self.grounds.text.has(figure.tokens.end, PEOPLE | PEER)
                    && figure.states(amount.value)
            }
            (Unit::Times, Unit::Percent) => amount.direction > 0 && figure.states(1.0 + amount.value / 100.0),
            _ => false,
        }
    }

    /// The error is `None` when the fact has nothing to do with the text, and the values agree by chance.
    pub fn fits(&self, fact: &Fact<Amount>) -> Result<(), Option<Objection>> {
        if self.agrees_by_chance(fact) {
            return Err(None);
        }
        self.free_thing_fits(fact)?;
        self.metric_fits(fact.metrics())?;
        if fact.origin() == Origin::Said {
            return Ok(());
        }
        let counts_people =
            fact.metrics() == 0 && fact.has(PEOPLE) && !fact.in_prose() && self.clause.shared(fact) == 0;
        if (self.counted != 0 && counts_people) || self.has_better_subject(fact) {
            return Err(Some(WRONG_SUBJECT));
        }
        parties::check(self, fact)?;
        self.period_fits(fact)?;
        self.order_fits(fact)?;
        let is_change = fact.what.direction != 0 && (self.figure.unit != Unit::Time || !fact.in_prose());
        if is_change && self.direction == -fact.what.direction {
            return Err(Some(WRONG_DIRECTION));
        }
        Ok(())
    }

    /// The more figures the evidence holds, the more the text must do to point at one.
    fn agrees_by_chance(&self, fact: &Fact<Amount>) -> bool {
        let (small, clause) = (self.grounds.evidence.is_small(), self.grounds.text.clause(self.at()));
        let is_named = || self.clause.among(fact.own_terms()) != 0;
        if fact.what.implied && fact.has(AVERAGE) && fact.is_listed() {
            return !self.sentence_has(AVERAGE | PER);
        }
        if fact.what.implied && fact.what.unit == Unit::Plain {
            let is_plausible = small && (self.counted == 0 || self.counted & fact.metrics() != 0);
            return !is_plausible && if fact.has(TOTAL) { !self.sentence_has(TOTAL) } else { !is_named() };
        }
        if small && fact.origin() == Origin::Record {
            return false;
        }
        let is_metric_elsewhere = || {
            let metrics = if self.figure.unit == Unit::Percent && clause.metrics.count_ones() == 1 {
                clause.metrics
            } else {
                self.counted
            };
            let is_it = |own: Fact<Amount>| {
                own.origin() == Origin::Record && own.what.unit == self.figure.unit && own.metrics() & metrics != 0
            };
            let is_bare_count = fact.has(COUNT_KEY) && fact.own_terms().is_empty();
            fact.metrics() == 0
                && metrics != 0
                && !is_bare_count
                && self.clause.shared(fact) & self.clause.specific == 0
                && self.grounds.evidence.amounts().any(is_it)
        };
        match (fact.origin(), self.figure.unit, fact.what.unit) {
            (_, Unit::Plain, Unit::Time | Unit::Times | Unit::Degrees) => !is_named(),
            (Origin::Said, ..) => false,
            (Origin::Background, ..) => !self.is_about(fact) || is_metric_elsewhere(),
            (_, Unit::Plain | Unit::Money, _) => is_metric_elsewhere(),
            (_, _, unit) => (unit == Unit::Unknown && !self.is_about(fact)) || is_metric_elsewhere(),
        }
    }

    pub fn sentence_has(&self, any: Marks) -> bool {
        self.grounds.text.sentence(self.at()).marks.has(any)
    }

    pub fn is_about<T>(&self, fact: &Fact<T>) -> bool {
        if (fact.has(PEER) && self.sentence_has(PEER | AVERAGE)) || self.clause.shared(fact) & self.clause.specific != 0
        {
            return true;
        }
        let (sentence, text) = (self.sentence(), self.grounds.text);
        let shared = sentence.shared(fact);
        shared & sentence.specific != 0
            || (shared != 0 && (fact.has(PEER) || !text.clause(self.at()).marks.has(OWN)))
            || (self.passage().shared(fact) & self.passage().specific).count_ones() >= 2
    }

    pub fn sentence(&self) -> &Focus {
        let (text, tokens) = (self.grounds.text, &self.figure.tokens);
        self.sentence.get_or_init(|| Focus::sentence(text, tokens).with_days(text, tokens))
    }

    pub fn passage(&self) -> &Focus {
        self.passage.get_or_init(|| Focus::passage(self.grounds.text, &self.figure.tokens))
    }

    pub fn metric_fits(&self, known: u32) -> Result<(), Objection> {
        let text = self.grounds.text;
        let mut said = text.clause(self.at()).metrics;
        // "Calls fell this week, by 18%."
        if said == 0 && self.clause.specific == 0 && self.figure.unit == Unit::Percent {
            let previous = text.clauses.get(text.tokens[self.at()].clause.wrapping_sub(1));
            said = previous
                .filter(|previous| previous.sentence == text.clause(self.at()).sentence)
                .map_or(0, |previous| previous.metrics);
        }
        let claimed = match self.figure.unit {
            Unit::Plain if self.counted != 0 => self.counted,
            // "310 people called."
            Unit::Plain if text.has(self.figure.tokens.end, PEOPLE) && text.has(self.figure.tokens.end + 1, FLOW) => {
                said
            }
            Unit::Plain if text.trailing(&self.figure.tokens).take(2).any(|token| token.has(PEOPLE)) => 0,
            Unit::Plain | Unit::Percent | Unit::Times if said.count_ones() == 1 => said,
            _ => 0,
        };
        if claimed != 0 && known != 0 && claimed & known == 0 { Err(WRONG_SUBJECT) } else { Ok(()) }
    }

    /// "Free delivery" in the evidence does not make a dessert free.
    fn free_thing_fits(&self, fact: &Fact<Amount>) -> Result<(), Option<Objection>> {
        if !self.figure.is_free() || fact.has(MONEY_KEY) {
            return Ok(());
        }
        let (text, tokens) = (self.grounds.text, &self.figure.tokens);
        let named = text.trailing(tokens).take_while(|token| token.term.is_some()).count();
        let thing = if named > 0 { &Focus::of(text, tokens.end..tokens.end + named) } else { &self.clause };
        let is_unnamed = (fact.own_terms().is_empty() && fact.context().is_empty()) || thing.terms().is_empty();
        if is_unnamed || thing.shared(fact) != 0 {
            Ok(())
        } else {
            Err(Some("is promised for something that is not free"))
        }
    }

    /// Whether the clause points at a neighbour of this fact that has another value.
    fn has_better_subject(&self, fact: &Fact<Amount>) -> bool {
        let (evidence, text) = (&self.grounds.evidence, self.grounds.text);
        if self.clause.terms().is_empty() || fact.what.implied || (fact.in_prose() && fact.what.unit == Unit::Time) {
            return false;
        }
        // A field called only "count" counts whatever its record is about, and has no name to be preferred by.
        if fact.has(COUNT_KEY)
            && fact.own_terms().is_empty()
            && !fact.is_listed()
            && self.clause.among(fact.context()) != 0
        {
            return false;
        }
        // A target is named by what it counts, so it is wrong only when it is said to be reached.
        if fact.own_terms().contains(&const { Term::of("target") }) {
            return self.claims_unmet_target(fact);
        }
        let small = evidence.is_small();
        let is_kin = |rival: &Fact<Amount>| small || rival.shares_record(fact) || rival.shares_field(fact);
        let is_alike = |rival: &Amount| {
            let counts = |unit| matches!(unit, Unit::Plain | Unit::Unknown);
            rival.unit == fact.what.unit
                || rival.unit == self.figure.unit
                || (counts(rival.unit) && counts(fact.what.unit))
        };
        let is_quoted_too = |rival: &Amount| {
            text.figures_in(&text.clause(self.at()).tokens).iter().any(|figure| figure.states(rival.value))
        };
        fact.neighbours().any(|rival| {
            is_alike(rival.what)
                && !rival.what.implied
                && (!rival.in_prose() || fact.in_prose() || matches!(rival.what.unit, Unit::Money | Unit::Percent))
                && is_kin(&rival)
                && (rival.is_about_others() == fact.is_about_others()
                    || (rival.has(RIVAL) && !text.clause(self.at()).marks.has(OWN)))
                && rival.origin() == fact.origin()
                && self.clause.prefers(&rival, fact)
                && !is_quoted_too(rival.what)
        })
    }

    fn claims_unmet_target(&self, target: &Fact<Amount>) -> bool {
        let (text, tokens) = (self.grounds.text, &self.figure.tokens);
        let mut near =
            text.span(tokens.clone()).iter().chain(text.leading(tokens).take(4)).chain(text.trailing(tokens).take(4));
        let is_reached =
            near.any(|token| token.has(REACHED)) && text.asserts(self.at()) && !self.sentence_has(NOT | AHEAD | IF);
        let is_tally = |actual: &Fact<Amount>| {
            !actual.is(target)
                && !actual.what.implied
                && actual.what.value >= target.what.value / 2.0
                && (actual.shares_record(target) || self.grounds.evidence.is_small())
        };
        let best = target.neighbours().filter(is_tally).map(|actual| actual.what.value).reduce(f64::max);
        is_reached && best.is_some_and(|best| best < target.what.value)
    }

    fn period_fits(&self, fact: &Fact<Amount>) -> Result<(), Objection> {
        let (text, tokens) = (self.grounds.text, &self.figure.tokens);
        let mut near = text.leading(tokens).chain(text.trailing(tokens));
        if fact.what.period.is_none()
            && self.is_running_total(fact)
            && text.asserts(self.at())
            && near.any(|token| matches!(token.role, Role::Period(days) if days > 1.0))
        {
            return Err("is a total, and not the figure for a period");
        }
        let Some(known) = fact.what.period.filter(|_| self.figure.unit != Unit::Time) else { return Ok(()) };
        let agrees = |days: f64| (days - known).abs() <= 0.25 * known;
        let fits = match text.rate(tokens) {
            Some(days) => agrees(days),
            None if fact.metrics() == 0 || !text.asserts(self.at()) => true,
            None => {
                let clause = text.tokens[self.at()].clause;
                let near = text.leading(tokens).chain(text.trailing(tokens));
                let named =
                    near.filter_map(|token| if let Role::Period(days) = token.role { Some(days) } else { None });
                let is_window = |figure: &&Figure| {
                    figure.unit == Unit::Time
                        && figure.bound == Bound::Exact
                        && text.tokens[figure.tokens.start].clause == clause
                };
                let mut periods = named.chain(text.figures.iter().filter(is_window).map(Figure::value)).peekable();
                periods.peek().is_none() || periods.any(agrees)
            }
        };
        if fits { Ok(()) } else { Err("is the figure for another period") }
    }

    /// A count with no period that is called a total, or is on its way to a target. One may be reached "this month".
    fn is_running_total(&self, fact: &Fact<Amount>) -> bool {
        let is_target = |other: &Fact<Amount>| other.own_terms().contains(&const { Term::of("target") });
        let is_tally = || {
            fact.has(TOTAL | COUNT_KEY) || fact.neighbours().any(|other| other.shares_record(fact) && is_target(&other))
        };
        self.counted != 0
            && !fact.in_prose()
            && !fact.what.implied
            && !self.sentence_has(REACHED)
            && !is_target(fact)
            && self.grounds.text.trailing(&self.figure.tokens).take(1).any(|noun| noun.has(FLOW))
            && is_tally()
    }

    /// In "from 40 to 28" and "40 se 28", the earlier value comes first.
    fn order_fits(&self, fact: &Fact<Amount>) -> Result<(), Objection> {
        let (text, start) = (self.grounds.text, self.at());
        let follows_another = |link: usize| {
            text.has(link, RANGE)
                && text.figures.iter().any(|other| other.tokens.end == link && other.unit == self.figure.unit)
        };
        let is_destination = follows_another(start.wrapping_sub(1))
            || (text.has(start.wrapping_sub(1), UP | DOWN) && follows_another(start.wrapping_sub(2)));
        if is_destination && fact.has(PRIOR) && !fact.in_prose() {
            Err("is the earlier figure, not the later")
        } else {
            Ok(())
        }
    }
}

/// "1 in 3" is a fair way to say 31%.
pub fn is_near_share(share: f64, percent: f64) -> bool {
    (share - percent).abs() <= (0.12 * percent).min(5.0)
}
