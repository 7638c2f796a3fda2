//! What a stretch of text is about, and how much of that a fact shares.

use std::ops::Range;

use super::evidence::Fact;
use crate::reading::{Reading, Role, Term, Token, Unit, marks::*};

const CAPACITY: usize = 32;
/// How many tokens on each side of a claim are looked at, however long its clause or sentence.
const REACH: usize = 24;

/// A set of the terms of one [`Focus`].
pub type Shared = u32;

pub struct Focus {
    terms: [Term; CAPACITY],
    count: usize,
    /// The signatures of the terms, which rule out most others at once.
    signatures: u64,
    /// The terms that name a thing, rather than a metric, a state or people in general.
    pub specific: Shared,
    marks: Marks,
    names_period: bool,
}

impl Focus {
    /// The clause around these tokens, without what they are compared with.
    pub fn clause(text: &Reading, tokens: &Range<usize>) -> Self {
        let near = around(&text.clause(tokens.start).tokens, tokens);
        let is_yardstick =
            |at: usize| text.has(at, PRIOR) && (text.has(at.wrapping_sub(1), THAN) || text.has(at + 1, THAN_AFTER));
        // In "4 reviews short of 100" the reviews belong to the 4.
        let is_counted_by_another = |at: usize| {
            at != tokens.end
                && text.has(at, METRIC)
                && text.figures.iter().any(|other| other.tokens.end == at && other.unit == Unit::Plain)
        };
        let opens_window = |at: usize| {
            text.has(at, PRIOR)
                && text.figures.iter().any(|span| span.tokens.start == at + 1 && span.unit == Unit::Time)
        };
        Self::of(text, near.filter(|at| !is_yardstick(*at) && !opens_window(*at) && !is_counted_by_another(*at)))
    }

    pub fn sentence(text: &Reading, tokens: &Range<usize>) -> Self {
        Self::of(text, around(&text.sentence(tokens.start).tokens, tokens))
    }

    /// The sentence around these tokens and its neighbours.
    pub fn passage(text: &Reading, tokens: &Range<usize>) -> Self {
        Self::of(text, tokens.start.saturating_sub(2 * REACH)..text.tokens.len().min(tokens.end + 2 * REACH))
    }

    pub fn of(text: &Reading, tokens: impl Iterator<Item = usize>) -> Self {
        let mut focus = Self {
            terms: [const { Term::of("") }; CAPACITY],
            count: 0,
            signatures: 0,
            specific: 0,
            marks: Marks::default(),
            names_period: false,
        };
        tokens.filter_map(|at| text.tokens.get(at)).filter(|token| !token.spent).for_each(|token| focus.add(token));
        focus
    }

    /// Also the weekdays and months of the clause, which tell Monday's figure from Friday's.
    pub fn with_days(mut self, text: &Reading, tokens: &Range<usize>) -> Self {
        let clause = text.span(around(&text.clause(tokens.start).tokens, tokens));
        clause
            .iter()
            .filter(|token| token.spent && matches!(token.role, Role::Weekday(_) | Role::Month(_)))
            .for_each(|token| self.add(token));
        self
    }

    fn add(&mut self, token: &Token) {
        self.marks |= token.marks;
        self.names_period |= matches!(token.role, Role::Period(_));
        let Some(term) = token.term.filter(|term| self.count < CAPACITY && !self.has(*term)) else { return };
        let is_generic = token.spent || token.has(METRIC | PEOPLE | STATE | PRIOR | OFFER_KEY | MONEY_KEY | TASK);
        self.terms[self.count] = term;
        self.specific |= u32::from(!is_generic) << self.count;
        self.signatures |= term.signature();
        self.count += 1;
    }

    pub fn terms(&self) -> &[Term] {
        &self.terms[..self.count]
    }

    pub fn has(&self, term: Term) -> bool {
        self.signatures & term.signature() != 0 && self.terms().contains(&term)
    }

    pub fn among(&self, terms: &[Term]) -> Shared {
        let mut shared = 0;
        for term in terms.iter().filter(|term| self.signatures & term.signature() != 0) {
            for (bit, own) in self.terms().iter().enumerate() {
                shared |= u32::from(own.matches(*term)) << bit;
            }
        }
        shared
    }

    pub fn shared<T>(&self, fact: &Fact<T>) -> Shared {
        self.among(fact.own_terms()) | self.among(fact.context())
    }

    /// Whether these words describe `rival` in every way that they describe `fact`, and in one more.
    pub fn prefers<T>(&self, rival: &Fact<T>, fact: &Fact<T>) -> bool {
        let (theirs, ours) = (self.among(rival.own_terms()), self.among(fact.own_terms()));
        if theirs & ours != ours {
            return false;
        }
        let (all_theirs, all_ours) = (theirs | self.among(rival.context()), ours | self.among(fact.context()));
        // "Last month" may well be the latest month, unless the evidence calls that one "this month".
        let is_current =
            || fact.own_terms().iter().chain(fact.context()).any(|term| *term == const { Term::of("current") });
        let is_earlier = (all_theirs ^ all_ours) | (theirs ^ ours) == self.among(&[const { Term::of("last") }]);
        let is_timely = match (rival.has(PRIOR), fact.has(PRIOR)) {
            (true, false) => self.marks.has(PRIOR | PAST) && (!is_earlier || !self.names_period || is_current()),
            (true, true) => !is_earlier,
            (false, true) => true,
            (false, false) => (all_theirs ^ all_ours) | (theirs ^ ours) != self.among(&[const { Term::of("current") }]),
        };
        let covers = is_timely && all_theirs & all_ours == all_ours;
        // What a record is about tells it from another record, but only a field tells it from its neighbour.
        covers && (all_theirs != all_ours || (theirs != ours && (rival.shares_record(fact) || self.marks.has(OWN))))
    }
}

fn around(whole: &Range<usize>, tokens: &Range<usize>) -> Range<usize> {
    whole.start.max(tokens.start.saturating_sub(REACH))..whole.end.min(tokens.end + REACH)
}
